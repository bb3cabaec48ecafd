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
    level::{LevelState, LoadMode, Replaying},
    prototype::PrototypeCache,
    spawn::Placement,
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
        let replaying = world.get_resource::<LevelState>().map_or(Replaying::No, |state| state.replaying);
        let owner = match &goal {
            Goal::Spawn(Placement { parent: None, .. }, _) if replaying == Replaying::Transitions => Owner::App,
            Goal::Spawn(placement, _) => placement.parent.map_or(Owner::current_level(world), Owner::Parent),
            Goal::Enter(LoadMode::Additive, _) => Owner::current_level(world),
            _ => Owner::App,
        };
        let work = Work::start(world, goal, replaying, &promise.ticket).unwrap_or_else(Work::ended);
        Self { promise, budget, owner, work }
    }

    pub fn id(&self) -> u64 {
        self.promise.ticket.id()
    }

    /// Its ticket, if it is writing a save.
    pub fn ticket_if_saving(&self) -> Option<Ticket> {
        matches!(self.work, Work::Saving(_)).then(|| self.promise.ticket.clone())
    }

    pub fn has_yet_to_spawn(&self) -> bool {
        self.work.has_yet_to_spawn() && !self.promise.ticket.is_cancelled()
    }

    /// Writes all that is left of a tree that is streaming in.
    pub fn finish_streaming(mut self, world: &mut World) -> Option<Self> {
        if !matches!(self.work, Work::Streaming(_)) {
            return Some(self);
        }
        self.budget = Some(Duration::from_hours(24));
        let mut job = self.advance(world)?;
        // Each turn also ends where a large table has to grow.
        while matches!(job.work, Work::Streaming(_)) {
            job = job.advance(world)?;
        }
        Some(job)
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
