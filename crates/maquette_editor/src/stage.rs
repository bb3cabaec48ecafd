//! The world as a view of the open scene, and playing it.

use bevy::{prelude::*, time::TimeUpdateStrategy};
use maquette::{
    Level, Prototype, Reference, Report, Save, Scene, SceneTree, WorldFields, WorldSaves, WorldScenes, WorldTree,
};
use maquette_view::Attachment;
use serde_json::Value;

use crate::session::Session;

#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Playback {
    #[default]
    Editing,
    Playing,
    Paused,
    /// Playing after the next frame, in which the scene is spawned anew and gets its colliders.
    Starting,
    /// Paused, but for the next frame.
    Stepping,
}

/// A run condition for a game's systems. While a scene is edited or paused, time stands still and no behaviour is called,
/// but Bevy still runs every system. With no editor it is always true.
pub fn is_playing(tree: Res<SceneTree>) -> bool {
    !tree.is_frozen
}

pub(crate) fn keep_time(
    (mut playback, mut tree): (ResMut<Playback>, ResMut<SceneTree>),
    (mut time, fixed): (ResMut<Time<Virtual>>, Res<Time<Fixed>>),
    (mut strategy, mut usual): (ResMut<TimeUpdateStrategy>, Local<Option<TimeUpdateStrategy>>),
) {
    usual.take().into_iter().for_each(|usual| *strategy = usual);
    let is_frozen = matches!(*playback, Playback::Editing | Playback::Paused | Playback::Starting);
    // A game may pause its own time, so it is only touched at a change.
    match (std::mem::replace(&mut tree.is_frozen, is_frozen), is_frozen) {
        (false, true) => time.pause(),
        (true, false) => time.unpause(),
        _ => {}
    }
    if *playback == Playback::Starting {
        *playback = Playback::Playing;
    }
    if *playback == Playback::Stepping {
        *usual = Some(std::mem::replace(&mut *strategy, TimeUpdateStrategy::ManualDuration(fixed.timestep())));
        *playback = Playback::Paused;
    }
}

/// Takes back a change that was only shown.
pub(crate) type Undo = Box<dyn FnOnce(&mut World) + Send + Sync>;

pub(crate) struct Stage {
    /// The game's resources and lasting entities, before any scene.
    baseline: Save,
    wanted: Option<Reference>,
    /// `None` if the scene cannot be read.
    shown: Option<(Prototype, Entity)>,
    /// The session's revision that the world has.
    revision: u64,
    /// It goes up whenever the shown scene may have changed.
    pub version: u64,
    /// The frames since it was spawned and its assets loaded.
    pub frames_ready: u32,
    pub report: Report,
    /// The game's window, and the UI that was there before it.
    game: Option<(Entity, Vec<Entity>)>,
    is_outdated: bool,
    pub ended_previews: Vec<Undo>,
}

fn ui_roots(world: &mut World) -> Vec<Entity> {
    world.query_filtered::<Entity, (With<Node>, Without<ChildOf>)>().iter(world).collect()
}

impl Stage {
    pub fn new(world: &mut World) -> Result<Self, Report> {
        world.insert_resource(Attachment::Detached);
        let (wanted, shown, report, game, ended_previews) = default();
        Ok(Self {
            baseline: world.save_game()?,
            wanted,
            shown,
            revision: 0,
            version: 0,
            frames_ready: 0,
            report,
            game,
            is_outdated: false,
            ended_previews,
        })
    }

    pub fn scene(&self) -> Option<Scene> {
        self.shown.as_ref().map(|(prototype, _)| prototype.scene())
    }

    pub fn root(&self) -> Option<Entity> {
        self.shown.as_ref().map(|(_, root)| *root)
    }

    pub fn entity(&self, world: &World, address: &str) -> Option<Entity> {
        world.find(self.root()?, address)
    }

    pub fn is_in_game(&self) -> bool {
        self.game.is_some()
    }

    /// Whether the world has yet to catch up with the documents or the tabs.
    pub fn is_behind(&self, session: &Session) -> bool {
        self.revision != session.revision || self.wanted != session.scene()
    }

    /// Shows a value while it is being dragged or typed. Gives the way back, for [`ended_previews`](Self::ended_previews).
    pub fn preview(world: &mut World, entity: Entity, path: String, value: Value) -> Option<Undo> {
        let old = world.field(entity, &path).ok()?;
        world.set_field(entity, &path, value).ok()?;
        Some(Box::new(move |world| _ = world.set_field(entity, &path, old)))
    }

    /// Brings the world up to date with the documents, and with the disk if the session `has_looked` at that.
    pub fn follow(&mut self, world: &mut World, session: &mut Session, has_looked: bool) {
        let is_ready = self.root().is_some_and(|root| world.is_ready(root));
        self.frames_ready = self.frames_ready.saturating_add(is_ready.into());
        self.ended_previews.drain(..).for_each(|undo| undo(world));
        let is_edited = std::mem::replace(&mut self.revision, session.revision) != session.revision;
        if is_edited || has_looked {
            session.editor.library();
            if let Some(reloaded) = world.reload_changed().filter(|_| self.shown.is_some()) {
                let own = self.shown.as_ref().map(|(prototype, _)| prototype.report()).unwrap_or_default();
                self.report = if reloaded.report.is_success() { own } else { reloaded.report };
                self.version += 1;
            }
        }
        if self.wanted != session.scene() {
            self.stop(world);
        }
        let is_lost = self
            .root()
            .map_or(self.wanted.is_some() && (is_edited || has_looked), |root| world.get::<Level>(root).is_none());
        if self.wanted != session.scene() || self.is_outdated || (is_lost && !self.is_in_game()) {
            self.spawn(world, session.scene());
        }
    }

    /// Starts from the baseline, so nothing is left of another scene or of a game.
    fn spawn(&mut self, world: &mut World, scene: Option<Reference>) {
        // A switch that the game has asked for must end first.
        self.is_outdated = world.load_game(&self.baseline).is_err();
        if self.is_outdated {
            return;
        }
        let former = std::mem::replace(&mut self.wanted, scene.clone());
        former
            .into_iter()
            .filter(|former| Some(former) != scene.as_ref())
            .for_each(|former| world.release(former.as_str()));
        let enter = |scene: Reference| {
            let prototype = world.prepare(scene.as_str())?;
            Ok::<_, Report>(world.replace_level(&prototype)?.root.map(|root| (prototype, root)))
        };
        (self.shown, self.report) = match scene.map(enter).transpose().map(Option::flatten) {
            Ok(shown) => (shown.clone(), shown.map(|(prototype, _)| prototype.report()).unwrap_or_default()),
            Err(report) => (None, report),
        };
        world.free_unused();
        (self.version, self.frames_ready) = (self.version + 1, 0);
    }

    /// The game gets a window of its own, so that its cameras, UI and input work as they will for players.
    pub fn play(&mut self, world: &mut World) {
        world.insert_resource(if self.game.is_none() { Playback::Starting } else { Playback::Playing });
        if self.game.is_none() {
            let window = Window { title: "Playing".into(), resolution: (960, 540).into(), ..default() };
            let (window, root) = (world.spawn(window).id(), self.root());
            let others = ui_roots(world).into_iter().filter(|&it| Some(it) != root).collect();
            world.insert_resource(Attachment::Window(window));
            (self.game, self.is_outdated) = (Some((window, others)), true);
        }
    }

    pub fn stop(&mut self, world: &mut World) {
        let Some((window, others)) = self.game.take() else { return };
        let made: Vec<Entity> = ui_roots(world).into_iter().filter(|root| !others.contains(root)).collect();
        made.into_iter().chain([window]).for_each(|entity| _ = world.try_despawn(entity));
        world.insert_resource(Attachment::Detached);
        world.insert_resource(Playback::Editing);
        world.resource_mut::<SceneTree>().wants_pause = false;
        self.is_outdated = true;
    }
}
