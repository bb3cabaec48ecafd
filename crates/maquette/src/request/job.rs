//! Carries one request through its phases.

use std::time::Duration;

use bevy_ecs::prelude::*;
use bevy_platform::time::Instant;
use maquette_core::{Report, Status};

use super::{
    Callback, Finished, Goal, Ticket,
    work::{Turn, Work},
};
use crate::{
    hierarchy::is_alive,
    level::{LevelState, LoadMode},
    prototype::PrototypeCache,
};

/// The duty to answer a request exactly once.
pub(super) struct Promise {
    pub ticket: Ticket,
    pub callback: Option<Callback>,
}

impl Promise {
    fn fulfil(mut self, world: &mut World, finished: Finished) {
        let finished = Finished { id: self.ticket.id(), ..finished };
        self.ticket.end_pending_switch(world);
        self.ticket.finish(finished.clone());
        match self.callback.take() {
            Some(callback) => callback(world, &finished),
            None if finished.report.status() == Status::Failed => log::error!("{}", finished.report),
            None => {}
        }
        world.trigger(finished);
        world.flush();
    }
}

/// When the app ends, nothing may be left waiting on a ticket.
impl Drop for Promise {
    fn drop(&mut self) {
        self.ticket.finish(Finished { id: self.ticket.id(), report: Report::cancelled(), ..Finished::default() });
    }
}

/// A request that has been handed in.
pub(super) struct Job {
    promise: Promise,
    budget: Option<Duration>,
    owner: Owner,
    work: Work,
}

/// What a request's result would belong to. The request is cancelled when that goes.
#[derive(Clone, Copy)]
enum Owner {
    App,
    Parent(Entity),
    /// The level after this many switches.
    Level(u64),
}

impl Owner {
    fn current_level(world: &World) -> Self {
        Self::Level(world.get_resource::<LevelState>().map_or(0, |state| state.switches))
    }

    fn is_gone(self, world: &World) -> bool {
        match self {
            Self::App => false,
            Self::Parent(parent) => !is_alive(world, parent),
            Self::Level(switches) => world.get_resource::<LevelState>().is_some_and(|state| state.switches != switches),
        }
    }
}

impl Job {
    pub fn start(world: &mut World, goal: Goal, budget: Option<Duration>, promise: Promise) -> Self {
        let owner = match &goal {
            Goal::Spawn(placement, _) => placement.parent.map_or(Owner::current_level(world), Owner::Parent),
            Goal::Enter(LoadMode::Additive, _) => Owner::current_level(world),
            _ => Owner::App,
        };
        let work = Work::start(world, goal, &promise.ticket).unwrap_or_else(Work::ended);
        Self { promise, budget, owner, work }
    }

    /// Does this frame's share. Gives the job back unless it has finished.
    pub fn advance(self, world: &mut World) -> Option<Self> {
        let Self { promise, budget, owner, mut work } = self;
        let deadline = budget.and_then(|budget| Instant::now().checked_add(budget));
        loop {
            if owner.is_gone(world) || promise.ticket.is_cancelled() {
                work = work.cancel();
            }
            if let Work::Done(finished) = work {
                promise.fulfil(world, *finished);
                return None;
            }
            let turn = match PrototypeCache::get(world).cloned() {
                Some(cache) => work.advance(world, &cache, &promise.ticket, deadline),
                None => Turn::Next(Work::ended(Report::cancelled())),
            };
            work = match turn {
                Turn::Next(work) => work,
                Turn::Wait(work) => return Some(Self { promise, budget, owner, work }),
            };
        }
    }
}
