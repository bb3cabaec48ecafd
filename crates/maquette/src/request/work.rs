//! The phases of a request, and the way from each to the next.

use bevy_ecs::prelude::*;
use bevy_platform::time::Instant;
use bevy_reflect::TypePath;
use bevy_tasks::{Task, futures::check_ready};
use maquette_core::{Loaded, Report, Scene};

use super::{Finished, Goal, Jobs, Phase, ReserveRoot, Ticket, job::Job};
use crate::{
    annotations::Transient,
    capture::Scope,
    components::AdditiveLevel,
    hierarchy::is_alive,
    level::{self, LoadMode, PreparedLevel, Replaying, ReturningEntities},
    prototype::{PrototypeCache, SceneSource, task_pool},
    reconcile,
    save::{self, Writing},
    spawn::{self, AssetState, CheckedPlacement, Despawner, Placement, Stream},
};

pub(super) enum Work {
    Loading(Task<Result<Loaded, Report>>),
    Preparing(Task<Result<PreparedLevel, Report>>, Purpose),
    WaitingForAssets(PreparedLevel, Purpose),
    WaitingForArguments(Box<CheckedSpawn>),
    Streaming(Box<StreamedSpawn>),
    Saving(Writing),
    StartDespawn(Entity),
    /// With the report to end on.
    Despawning(Despawner, Report),
    Done(Box<Finished>),
}

/// What to do with a scene once it is prepared.
pub(super) enum Purpose {
    Keep,
    Spawn(Box<Placement>, Option<ReserveRoot>),
    /// A spawn that a hook has asked for while a save was loaded. Unless the scene is transient, the save has it already.
    SpawnAgain(Box<Placement>),
    Enter(LoadMode),
}

pub(super) struct CheckedSpawn {
    placement: CheckedPlacement,
    reserve_root: Option<ReserveRoot>,
    report: Report,
}

pub(super) struct StreamedSpawn {
    stream: Stream,
    report: Report,
    /// For an additive level, the persistent entities that take their places in it.
    returning: Option<ReturningEntities>,
}

pub(super) enum Turn {
    /// Go on with this now.
    Next(Work),
    /// Go on with this in the next frame.
    Wait(Work),
}

impl Work {
    /// The end of a request that has nothing but a report to show.
    pub fn ended(report: Report) -> Self {
        Self::done(Finished { report, ..Finished::default() })
    }

    fn done(finished: Finished) -> Self {
        Self::Done(Box::new(finished))
    }

    pub fn start(world: &mut World, goal: Goal, replaying: Replaying, ticket: &Ticket) -> Result<Self, Report> {
        let cache = PrototypeCache::of(world)?;
        let mut start = None;
        let (source, purpose) = match goal {
            Goal::Load(source) => return Ok(Self::Loading(task_pool().spawn(async move { cache.load(source) }))),
            Goal::Despawn(root) => return Ok(Self::StartDespawn(root)),
            Goal::Save(slot, header) => {
                return Ok(Self::Saving(Writing::start(super::freeze(world, Scope::Game)?, header?, slot)));
            }
            Goal::Enter(..) | Goal::NewGame(_) | Goal::Startup(_) if replaying == Replaying::Transitions => {
                return Err(Report::cancelled());
            }
            Goal::NewGame(source) => {
                start = save::start(world);
                (source, Purpose::Enter(LoadMode::Replace))
            }
            Goal::Prepare(source) => (source, Purpose::Keep),
            Goal::Spawn(mut placement, reserve_root) => {
                let source = std::mem::replace(&mut placement.scene, SceneSource::from(""));
                match reserve_root {
                    None if replaying != Replaying::No => (source, Purpose::SpawnAgain(Box::new(placement))),
                    _ => (source, Purpose::Spawn(Box::new(placement), reserve_root)),
                }
            }
            Goal::Enter(mode, source) => (source, Purpose::Enter(mode)),
            Goal::Startup(asked) => {
                let scene = cache.context.library.project().startup_scene(asked.as_deref())?;
                (scene.into(), Purpose::Enter(LoadMode::Startup))
            }
        };
        let mode = if let Purpose::Enter(mode) = purpose { Some(mode) } else { None };
        if mode.is_some_and(|mode| mode != LoadMode::Additive) {
            ticket.begin_pending_switch(world)?;
        }
        let jobs = world.resource::<Jobs>().all.iter().filter(|_| mode == Some(LoadMode::Game));
        let saves: Vec<Ticket> = jobs.filter_map(Job::ticket_if_saving).collect();
        let prepare = async move {
            // One of these may be writing the very slot that is to be loaded.
            for save in saves {
                save.await;
            }
            let mut level = PreparedLevel::prepare(&cache, source, mode)?;
            if let Some(start) = start {
                level.report.merge(start.report.clone());
                level.start = Some(Box::new(PreparedLevel::prepare(&cache, start.into(), Some(LoadMode::Game))?));
            }
            let latest = level.prototype.latest();
            if !latest.dependencies.are_loaded() {
                for prepared in cache.with_dependencies(latest) {
                    prepared.dependencies.retry(&cache.context.handles);
                }
            }
            Ok(level)
        };
        Ok(Self::Preparing(task_pool().spawn(prepare), purpose))
    }

    /// Whether it is loading a scene to add to the world.
    pub fn has_yet_to_spawn(&self) -> bool {
        match self {
            Self::Preparing(_, purpose) | Self::WaitingForAssets(_, purpose) => {
                matches!(purpose, Purpose::Spawn(_, None) | Purpose::Enter(LoadMode::Additive))
            }
            Self::WaitingForArguments(spawn) => spawn.reserve_root.is_none(),
            _ => false,
        }
    }

    pub fn cancel(self) -> Self {
        match self {
            Self::Streaming(spawn) => Self::Despawning(spawn.stream.cancel(), Report::cancelled()),
            Self::Despawning(..) | Self::Saving(_) | Self::Done(_) => self,
            _ => Self::ended(Report::cancelled()),
        }
    }

    pub fn advance(
        self,
        world: &mut World,
        cache: &PrototypeCache,
        ticket: &Ticket,
        deadline: Option<Instant>,
    ) -> Turn {
        let next = match self {
            Self::Loading(mut task) => match check_ready(&mut task) {
                Some(Ok(Loaded { scene, report })) => {
                    Self::done(Finished { scene: Some(scene), report, ..Finished::default() })
                }
                Some(Err(report)) => Self::ended(report),
                None => return Turn::Wait(Self::Loading(task)),
            },
            Self::Preparing(mut task, purpose) => match check_ready(&mut task) {
                Some(Ok(level)) => Self::WaitingForAssets(level, purpose),
                Some(Err(report)) => Self::ended(report),
                None => return Turn::Wait(Self::Preparing(task, purpose)),
            },
            Self::WaitingForAssets(level, purpose) => match spawn::asset_state(cache, &level.prototype.latest()) {
                AssetState::Loading { done, total } => {
                    ticket.set_progress(Phase::Assets, (done, total));
                    return Turn::Wait(Self::WaitingForAssets(level, purpose));
                }
                AssetState::Failed(failed) => {
                    let mut report = level.prototype.report();
                    report.merge(failed);
                    Self::ended(report)
                }
                AssetState::Loaded => {
                    // The new level's observers may ask for the next one.
                    ticket.end_pending_switch(world);
                    Self::carry_out(world, cache, level, purpose, deadline.is_some()).unwrap_or_else(Self::ended)
                }
            },
            Self::WaitingForArguments(mut spawn) => match spawn::argument_state(cache, &spawn.placement) {
                AssetState::Loading { done, total } => {
                    ticket.set_progress(Phase::Assets, (done, total));
                    return Turn::Wait(Self::WaitingForArguments(spawn));
                }
                AssetState::Failed(failed) => {
                    spawn.report.merge(failed);
                    Self::ended(spawn.report)
                }
                AssetState::Loaded => spawn.start(world, deadline.is_some()),
            },
            Self::Streaming(spawn) if !is_alive(world, spawn.stream.root()) => Self::Streaming(spawn).cancel(),
            Self::Streaming(mut spawn) => {
                let is_whole = spawn.stream.advance(world, deadline.unwrap_or_else(Instant::now));
                ticket.set_progress(Phase::Spawning, spawn.stream.progress());
                if !is_whole || !is_alive(world, spawn.stream.root()) {
                    return Turn::Wait(Self::Streaming(spawn));
                }
                Self::done(spawn.finish(world))
            }
            Self::Saving(mut writing) => match writing.outcome() {
                Some(report) => Self::ended(report),
                None => return Turn::Wait(Self::Saving(writing)),
            },
            Self::StartDespawn(root) => {
                Self::Despawning(Despawner::begin(world, &cache.context, root), Report::default())
            }
            Self::Despawning(mut despawner, report) => {
                let is_gone = despawner.advance(world, deadline);
                ticket.set_progress(Phase::Despawning, (despawner.despawned, 0));
                if !is_gone {
                    return Turn::Wait(Self::Despawning(despawner, report));
                }
                world.resource_mut::<Jobs>().has_despawned = true;
                Self::ended(report)
            }
            Self::Done(_) => self,
        };
        Turn::Next(next)
    }

    /// Does what a scene was prepared for, now that its assets have loaded.
    fn carry_out(
        world: &mut World,
        cache: &PrototypeCache,
        level: PreparedLevel,
        purpose: Purpose,
        is_streamed: bool,
    ) -> Result<Self, Report> {
        let prototype = level.prototype.clone();
        let report = level.report.clone();
        let entered = match purpose {
            Purpose::Keep => {
                cache.pin(&prototype.scene());
                return Ok(Self::done(Finished { prototype: Some(prototype), report, ..Finished::default() }));
            }
            Purpose::SpawnAgain(placement) => {
                let scene = prototype.scene();
                let transient = scene.schema().find(Transient::type_path());
                if !transient.is_some_and(|transient| scene.has_component(Scene::ROOT, transient)) {
                    return Err(Report::cancelled());
                }
                return Self::carry_out(world, cache, level, Purpose::Spawn(placement, None), is_streamed);
            }
            Purpose::Spawn(placement, reserve_root) => {
                let placement = CheckedPlacement::check(world, Placement { scene: prototype.into(), ..*placement })?;
                return Ok(Self::WaitingForArguments(Box::new(CheckedSpawn { placement, reserve_root, report })));
            }
            Purpose::Enter(LoadMode::Additive) if is_streamed => {
                let placement = CheckedPlacement::plain(prototype);
                let returning = ReturningEntities::to_level(world, &placement.prepared.scene);
                let stream = Stream::new(world, placement, returning.by_row());
                return Ok(Self::Streaming(Box::new(StreamedSpawn { stream, report, returning: Some(returning) })));
            }
            Purpose::Enter(mode) => level::enter(world, cache, level, mode),
        };
        Ok(Self::done(Finished { root: entered.root, report: entered.report, ..Finished::default() }))
    }
}

impl CheckedSpawn {
    fn start(self, world: &mut World, is_streamed: bool) -> Work {
        let Self { placement, reserve_root, report } = self;
        if is_streamed {
            let stream = Stream::new(world, placement, &[]);
            return Work::Streaming(Box::new(StreamedSpawn { stream, report, returning: None }));
        }
        let root = reserve_root.map(|reserve| reserve(world));
        let root = spawn::spawn(world, placement, root);
        // The scene may have been reloaded while the assets of the arguments were loading.
        reconcile::catch_up(world, &[root]);
        Work::done(Finished { root: Some(root), report, ..Finished::default() })
    }
}

impl StreamedSpawn {
    fn finish(self, world: &mut World) -> Finished {
        let Self { stream, report, returning } = self;
        let root = stream.root();
        let is_level = returning.is_some();
        let mut former = Vec::new();
        let writer = stream.finish(world, |world, writer| former = returning.unwrap_or_default().rejoin(world, writer));
        if is_level && let Ok(mut root) = world.get_entity_mut(root) {
            root.insert(AdditiveLevel);
        }
        // Hot reload has left the tree alone while it streamed in.
        reconcile::catch_up(world, &[root]);
        level::take_over(world, &former);
        spawn::announce(world, writer);
        Finished { root: Some(root), report, ..Finished::default() }
    }
}
