//! Work that goes on in the background, over several frames.

mod job;
mod ticket;
mod work;

use std::{collections::VecDeque, time::Duration};

use bevy_ecs::prelude::*;
use job::Job;
use maquette_core::{Code, Diagnostic, Report};

pub use ticket::{Finished, Phase, Progress, Ticket};

use crate::{
    capture::{Frozen, Scope},
    gc::{Sweep, sweep},
    level::LoadMode,
    prototype::{PrototypeCache, SceneSource},
    save::Slot,
    spawn::Placement,
};

/// Something to do in the background. Pass it to `request` on `World` or `Commands`.
///
/// Files are read and prepared off the main thread, and the assets are loaded, before the world is touched. The change
/// is made in Bevy's `SpawnScene` schedule, after the frame's gameplay systems.
///
/// ```
/// # use {bevy_ecs::prelude::*, maquette::prelude::*, std::time::Duration};
/// # fn system(mut commands: Commands) {
/// let city = Request::spawn("city.scene.json").streamed(Duration::from_millis(2));
/// let ticket = commands.request(city.then(|_world, finished| println!("{:?}", finished.root)));
/// # }
/// ```
#[must_use]
pub struct Request {
    goal: Goal,
    budget: Option<Duration>,
    callback: Option<Callback>,
}

type Callback = Box<dyn FnOnce(&mut World, &Finished) + Send + Sync>;

/// Called just before a spawn is written. It gives an empty entity for the root.
pub(crate) type ReserveRoot = Box<dyn FnOnce(&mut World) -> Entity + Send + Sync>;

enum Goal {
    Load(SceneSource),
    Prepare(SceneSource),
    Spawn(Placement, Option<ReserveRoot>),
    Enter(LoadMode, SceneSource),
    Startup(Option<String>),
    NewGame(SceneSource),
    /// With the header as JSON, unless that could not be made.
    Save(Slot, Result<String, Report>),
    Despawn(Entity),
}

impl Request {
    fn to(goal: Goal) -> Self {
        Self { goal, budget: None, callback: None }
    }

    /// Only reads, composes and checks a scene. It is kept until it is [released](crate::WorldScenes::release).
    pub fn load(scene: impl Into<SceneSource>) -> Self {
        Self::to(Goal::Load(scene.into()))
    }

    /// Makes a scene ready to be spawned at once, with its assets loaded. It is kept until it is
    /// [released](crate::WorldScenes::release).
    pub fn prepare(scene: impl Into<SceneSource>) -> Self {
        Self::to(Goal::Prepare(scene.into()))
    }

    /// Loads, prepares and spawns. It is cancelled if its parent is despawned meanwhile, or, with no parent, if the
    /// level is replaced.
    pub fn spawn(placement: impl Into<Placement>) -> Self {
        Self::to(Goal::Spawn(placement.into(), None))
    }

    /// Like [`spawn`](Self::spawn), for a caller that must know the root before any observer does. It cannot be streamed.
    pub(crate) fn spawn_on_reserved(placement: Placement, reserve_root: ReserveRoot) -> Self {
        Self::to(Goal::Spawn(placement, Some(reserve_root)))
    }

    /// Replaces the level with a scene, or with a level's [saved state](crate::WorldSaves::save_level_state).
    /// Only one replacement can be pending.
    pub fn level(scene: impl Into<SceneSource>) -> Self {
        Self::to(Goal::Enter(LoadMode::Replace, scene.into()))
    }

    /// Loads a level beside the current one. Its resources do not apply.
    pub fn additive(scene: impl Into<SceneSource>) -> Self {
        Self::to(Goal::Enter(LoadMode::Additive, scene.into()))
    }

    /// Loads the first level, and removes nothing for it: the scene asked for, else the project's `default_scene`, else
    /// the last that was open in the editor, else the first.
    pub fn startup(asked: Option<&str>) -> Self {
        Self::to(Goal::Startup(asked.map(String::from)))
    }

    /// Replaces the level, and the persistent and shared entities, with a [saved game](crate::WorldSaves::save_game).
    pub fn game(save: impl Into<SceneSource>) -> Self {
        Self::to(Goal::Enter(LoadMode::Game, save.into()))
    }

    /// Starts a new game in a level. The persistent entities, the resources and the data assets become what they were before
    /// the app's first level. The UI and the game's states stay as they are.
    pub fn new_game(level: impl Into<SceneSource>) -> Self {
        Self::to(Goal::NewGame(level.into()))
    }

    /// [Saves the game](crate::WorldSaves::save_game) into a slot. The game is copied as the request is handed in, and is
    /// written in the background. [`Slot::header`] gives `header` back.
    pub fn save(slot: Slot, header: impl serde::Serialize) -> Self {
        let header = serde_json::to_string(&header).map_err(|error| {
            let unfit = Diagnostic::error(Code::InvalidCall, "the header of a save cannot be written as JSON");
            unfit.caused_by(&error).hint("give its maps keys that are text").into()
        });
        Self::to(Goal::Save(slot, header))
    }

    /// Despawns an entity with all below it, and frees what only they used.
    pub fn despawn(root: Entity) -> Self {
        Self::to(Goal::Despawn(root))
    }

    /// Spreads a spawn, an additive load or a despawn over frames, with this much time in each. The tree is hidden
    /// until it is whole. A level's replacement always takes one frame.
    pub fn streamed(self, budget: Duration) -> Self {
        Self { budget: Some(budget), ..self }
    }

    /// Calls this once, however the request ends. Without one, a failure is logged.
    pub fn then(self, callback: impl FnOnce(&mut World, &Finished) + Send + Sync + 'static) -> Self {
        Self { callback: Some(Box::new(callback)), ..self }
    }

    /// Hands the request in now.
    pub(crate) fn start(self, world: &mut World) -> Ticket {
        let (ticket, command) = self.into_command();
        command(world);
        ticket
    }

    /// Hands the request in when the commands are applied.
    pub(crate) fn queue(self, commands: &mut Commands) -> Ticket {
        let (ticket, command) = self.into_command();
        commands.queue(command);
        ticket
    }

    fn into_command(self) -> (Ticket, impl FnOnce(&mut World) + Send + Sync) {
        let ticket = Ticket::new();
        let promise = job::Promise { ticket: ticket.clone(), callback: self.callback };
        let command = move |world: &mut World| {
            let job = Job::start(world, self.goal, self.budget, promise);
            if let Some(mut jobs) = world.get_resource_mut::<Jobs>() {
                jobs.add(job);
            } else {
                // Without the plugin the job has failed already, and no frame will come to report that.
                job.advance(world);
            }
        };
        (ticket, command)
    }
}

/// The requests that have not finished.
#[derive(Resource, Default)]
pub(crate) struct Jobs {
    /// By rising ID.
    all: VecDeque<Job>,
    /// Whether one has despawned a tree in this frame, which may have left scenes unused.
    has_despawned: bool,
}

/// Does this frame's share of every request.
pub(crate) fn advance_all(world: &mut World) {
    if world.resource::<Jobs>().all.is_empty() {
        return;
    }
    advance_each(world, Job::advance);
    if std::mem::take(&mut world.resource_mut::<Jobs>().has_despawned) {
        sweep(world, Sweep::Soon);
    }
}

fn advance_each(world: &mut World, advance: fn(Job, &mut World) -> Option<Job>) {
    // Each job is taken out for its turn, since callbacks and observers may hand in more, or save the game.
    let last = world.resource::<Jobs>().all.back().map(Job::id);
    let mut done = None;
    loop {
        let all = &mut world.resource_mut::<Jobs>().all;
        let next = all.partition_point(|job| Some(job.id()) <= done);
        let Some(job) = all.get(next).is_some_and(|job| Some(job.id()) <= last).then(|| all.remove(next)).flatten()
        else {
            return;
        };
        done = Some(job.id());
        if let Some(job) = advance(job, world) {
            world.resource_mut::<Jobs>().add(job);
        }
    }
}

impl Jobs {
    fn add(&mut self, job: Job) {
        self.all.insert(self.all.partition_point(|other| other.id() < job.id()), job);
    }
}

/// Copies the world for a save. Trees that are streaming in are finished first, since half of one is no state to go on from.
pub(crate) fn freeze(world: &mut World, scope: Scope) -> Result<Frozen, Report> {
    let cache = PrototypeCache::of(world)?;
    advance_each(world, Job::finish_streaming);
    let mut frozen = Frozen::of(world, &cache.context, scope);
    if world.resource::<Jobs>().all.iter().any(Job::has_yet_to_spawn) {
        let pending = Diagnostic::warning(Code::Unsaved, "a requested scene is still loading, and is not saved");
        frozen.warnings.push(pending.hint("save when its request has finished, or spawn it with a `SceneInstance`"));
    }
    Ok(frozen)
}
