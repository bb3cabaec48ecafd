//! Carries one request through its phases.

use std::{sync::Arc, time::Duration};

use bevy_ecs::prelude::*;
use bevy_platform::time::Instant;
use bevy_tasks::{Task, futures::check_ready};
use maquette_core::{Loaded, Report, Status};

use super::{Callback, Finished, Goal, Jobs, Phase, Ticket, check_no_switch_is_pending};
use crate::{
    AdditiveLevel, Placement, SceneSource,
    level::{self, Arrival, Entry},
    ready::{self, Assets},
    reload,
    spawn::{self, Order, Stream, Teardown},
    stage::Scenes,
    store::{self, Store},
};

/// The duty to answer once.
pub(super) struct Promise {
    pub ticket: Ticket,
    pub callback: Option<Callback>,
}

impl Promise {
    fn keep(mut self, world: &mut World, finished: Finished) {
        let finished = Finished { id: self.ticket.id(), ..finished };
        self.leave_switch(world);
        self.ticket.finish(finished.clone());
        match self.callback.take() {
            Some(callback) => callback(world, &finished),
            None if finished.report.status() == Status::Failed => log::error!("{}", finished.report),
            None => {}
        }
        world.trigger(finished);
        world.flush();
    }

    fn leave_switch(&self, world: &mut World) {
        world.get_resource_mut::<Jobs>().map(|mut jobs| jobs.switch.take_if(|it| it.id() == self.ticket.id()));
    }
}

/// When the app ends, nothing may be left waiting.
impl Drop for Promise {
    fn drop(&mut self) {
        self.ticket.finish(Finished { id: self.ticket.id(), ..ended(Report::cancelled()) });
    }
}

fn ended(report: Report) -> Finished {
    Finished { report, ..Finished::default() }
}

pub(super) struct Job {
    promise: Promise,
    budget: Option<Duration>,
    owner: Owner,
    work: Work,
}

/// What a request's result would belong to. It is cancelled when that goes.
#[derive(Clone, Copy)]
enum Owner {
    App,
    Parent(Entity),
    /// The level after this many switches.
    Level(u64),
}

/// What to do with a scene once it is prepared.
enum Purpose {
    Keep,
    Spawn(Box<Placement>),
    Enter(Entry),
}

enum Work {
    Loading(Task<Result<Loaded, Report>>),
    Preparing(Task<Result<Arrival, Report>>, Purpose),
    Assets(Arrival, Purpose),
    /// With whether it is an additive level.
    Streaming(Box<Stream>, Report, bool),
    Despawn(Entity),
    Despawning(Teardown, Report),
    Done(Box<Finished>),
}

impl From<Report> for Work {
    fn from(report: Report) -> Self {
        Self::Done(ended(report).into())
    }
}

impl Job {
    pub fn start(world: &mut World, goal: Goal, budget: Option<Duration>, promise: Promise) -> Self {
        let level = Owner::Level(Scenes::of(world).map_or(0, |scenes| scenes.switches));
        let owner = match &goal {
            Goal::Spawn(placement) => placement.parent.map_or(level, Owner::Parent),
            Goal::Enter(Entry::Additive, _) => level,
            _ => Owner::App,
        };
        let work = Self::first_work(world, goal, &promise.ticket).unwrap_or_else(Work::from);
        Self { promise, budget, owner, work }
    }

    fn first_work(world: &mut World, goal: Goal, ticket: &Ticket) -> Result<Work, Report> {
        let store = Store::of(world)?;
        let (source, purpose) = match goal {
            Goal::Load(source) => return Ok(Work::Loading(store::pool().spawn(async move { store.load(source) }))),
            Goal::Despawn(root) => return Ok(Work::Despawn(root)),
            Goal::Prepare(source) => (source, Purpose::Keep),
            Goal::Spawn(mut placement) => {
                (std::mem::replace(&mut placement.scene, SceneSource::from("")), Purpose::Spawn(placement.into()))
            }
            Goal::Enter(entry, source) => (source, Purpose::Enter(entry)),
            Goal::Startup(asked) => {
                (store.stage.library.project().startup_scene(asked.as_deref())?.into(), Purpose::Enter(Entry::Startup))
            }
        };
        let entry = if let Purpose::Enter(entry) = purpose { Some(entry) } else { None };
        if entry.is_some_and(|entry| entry != Entry::Additive) {
            check_no_switch_is_pending(world)?;
            world.resource_mut::<Jobs>().switch = Some(ticket.clone());
        }
        let prepare = async move {
            let arrival = Arrival::prepare(&store, source, entry)?;
            let latest = Some(arrival.prototype.latest()).filter(|latest| !latest.needs.are_loaded());
            let all = latest.into_iter().flat_map(|latest| store.with_needs(latest));
            all.for_each(|one| one.needs.retry(&store.stage.handles));
            Ok(arrival)
        };
        Ok(Work::Preparing(store::pool().spawn(prepare), purpose))
    }

    /// Does this frame's share. Gives the job back unless it has finished.
    pub fn advance(self, world: &mut World) -> Option<Self> {
        let Self { promise, budget, owner, mut work } = self;
        let deadline = budget.and_then(|budget| Instant::now().checked_add(budget));
        loop {
            let is_ownerless = match owner {
                Owner::App => false,
                Owner::Parent(parent) => !world.entities().contains_spawned(parent),
                Owner::Level(switches) => Scenes::of(world).is_ok_and(|scenes| scenes.switches != switches),
            };
            if is_ownerless || promise.ticket.is_cancelled() {
                work = work.cancel();
            }
            let store = Store::peek(world).cloned();
            let turn = match (work, store) {
                (Work::Done(finished), _) => {
                    promise.keep(world, *finished);
                    return None;
                }
                (work, Some(store)) => work.advance(world, &store, &promise, deadline),
                (_, None) => Turn::Next(Report::cancelled().into()),
            };
            work = match turn {
                Turn::Next(work) => work,
                Turn::Wait(work) => return Some(Self { promise, budget, owner, work }),
            };
        }
    }
}

enum Turn {
    /// Go on with this now.
    Next(Work),
    /// Go on with this in the next frame.
    Wait(Work),
}

impl Work {
    fn cancel(self) -> Self {
        match self {
            Self::Streaming(stream, ..) => Self::Despawning(stream.unwind(), Report::cancelled()),
            Self::Despawning(..) | Self::Done(_) => self,
            _ => Report::cancelled().into(),
        }
    }

    fn advance(self, world: &mut World, store: &Arc<Store>, promise: &Promise, deadline: Option<Instant>) -> Turn {
        let (ticket, done) = (&promise.ticket, |finished: Finished| Self::Done(finished.into()));
        Turn::Next(match self {
            Self::Loading(mut task) => match check_ready(&mut task) {
                Some(Ok(Loaded { scene, report })) => done(Finished { scene: Some(scene), ..ended(report) }),
                Some(Err(report)) => report.into(),
                None => return Turn::Wait(Self::Loading(task)),
            },
            Self::Preparing(mut task, purpose) => match check_ready(&mut task) {
                Some(arrival) => arrival.map_or_else(Self::from, |arrival| Self::Assets(arrival, purpose)),
                None => return Turn::Wait(Self::Preparing(task, purpose)),
            },
            Self::Assets(arrival, purpose) => match ready::assets_of(store, &arrival.prototype.latest()) {
                Assets::Loading { done, total } => {
                    ticket.advance(Phase::Assets, (done, total));
                    return Turn::Wait(Self::Assets(arrival, purpose));
                }
                Assets::Failed(failed) => {
                    let mut report = arrival.prototype.report();
                    report.merge(failed);
                    report.into()
                }
                Assets::Loaded => {
                    // The new level's observers may ask for the next.
                    promise.leave_switch(world);
                    Self::carry_out(world, store, arrival, purpose, deadline.is_some()).unwrap_or_else(Self::from)
                }
            },
            Self::Streaming(stream, ..) if !world.entities().contains_spawned(stream.root()) => {
                Self::Despawning(stream.unwind(), Report::cancelled())
            }
            Self::Streaming(mut stream, report, is_additive) => {
                let is_whole = stream.advance(world, deadline.unwrap_or_else(Instant::now));
                ticket.advance(Phase::Spawning, stream.progress());
                if !is_whole || !world.entities().contains_spawned(stream.root()) {
                    return Turn::Wait(Self::Streaming(stream, report, is_additive));
                }
                let (root, writing) = (stream.root(), stream.finish(world));
                if let Some(mut root) = world.get_entity_mut(root).ok().filter(|_| is_additive) {
                    root.insert(AdditiveLevel);
                }
                reload::catch_up(world, &[root]);
                ready::announce(world, writing);
                done(Finished { root: Some(root), ..ended(report) })
            }
            Self::Despawn(root) => Self::Despawning(Teardown::new(world, &store.stage, root), Report::default()),
            Self::Despawning(mut teardown, report) => {
                let is_gone = teardown.advance(world, deadline);
                ticket.advance(Phase::Despawning, (teardown.done, 0));
                if !is_gone {
                    return Turn::Wait(Self::Despawning(teardown, report));
                }
                world.resource_mut::<Jobs>().has_despawned = true;
                report.into()
            }
            Self::Done(_) => self,
        })
    }

    fn carry_out(
        world: &mut World,
        store: &Store,
        arrival: Arrival,
        purpose: Purpose,
        is_streamed: bool,
    ) -> Result<Self, Report> {
        let (prototype, report) = (arrival.prototype.clone(), arrival.prototype.report());
        let finished = match purpose {
            Purpose::Keep => {
                store.pin(&prototype.scene());
                Finished { prototype: Some(prototype), ..ended(report) }
            }
            Purpose::Spawn(placement) => {
                let order = Order::check(world, Placement { scene: prototype.into(), ..*placement })?;
                if is_streamed {
                    return Ok(Self::Streaming(Stream::new(world, order, false).into(), report, false));
                }
                Finished { root: Some(spawn::spawn(world, order, None)), ..ended(report) }
            }
            Purpose::Enter(Entry::Additive) if is_streamed => {
                return Ok(Self::Streaming(Stream::new(world, Order::plain(prototype), true).into(), report, true));
            }
            Purpose::Enter(entry) => Finished { root: level::enter(world, store, arrival, entry), ..ended(report) },
        };
        Ok(Self::Done(finished.into()))
    }
}
