//! The world as a view of the open scene, and playing it.

use bevy::prelude::*;
use maquette::{
    Level, Prototype, Reference, Report, Save, Scene, SceneTree, WorldFields, WorldSaves, WorldScenes, WorldTree,
};
use maquette_view::Attachment;
use serde_json::Value;

use crate::{playback::Playback, session::Session};

/// Takes back a change that was only shown.
pub(crate) type Undo = Box<dyn FnOnce(&mut World) + Send + Sync>;

/// Keeps the open scene spawned in the world.
pub(crate) struct Preview {
    /// The game's resources and lasting entities, before any scene.
    baseline: Save,
    /// The scene that was last asked for.
    wanted: Option<Reference>,
    /// That scene's prototype and root, or `None` if it cannot be read.
    shown: Option<(Prototype, Entity)>,
    /// The session's revision that the world has.
    revision: u64,
    /// A counter that goes up whenever the shown scene may have changed.
    pub version: u64,
    /// The frames since the scene was spawned and its assets loaded.
    pub frames_ready: u32,
    pub report: Report,
    /// The game's window, and the UI that was there before it.
    game: Option<(Entity, Vec<Entity>)>,
    /// Whether the scene must be spawned again.
    is_outdated: bool,
    /// What takes back the values that were only shown. It runs before the next reload.
    pub pending_undos: Vec<Undo>,
}

fn ui_roots(world: &mut World) -> Vec<Entity> {
    world.query_filtered::<Entity, (With<Node>, Without<ChildOf>)>().iter(world).collect()
}

impl Preview {
    pub fn new(world: &mut World) -> Result<Self, Report> {
        world.insert_resource(Attachment::Detached);
        Ok(Self {
            baseline: world.save_game()?,
            wanted: None,
            shown: None,
            revision: 0,
            version: 0,
            frames_ready: 0,
            report: Report::default(),
            game: None,
            is_outdated: false,
            pending_undos: Vec::new(),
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

    /// Shows a value on a live entity while it is being dragged or typed. Gives what takes it back, or `None` if the
    /// entity cannot take the value. A wrong value is reported when it is written to the scene.
    pub fn show_value(world: &mut World, entity: Entity, path: String, value: Value) -> Option<Undo> {
        let old = world.field(entity, &path).ok()?;
        world.set_field(entity, &path, value).ok()?;
        // The old value fits, so restoring it fails only if the entity has lost the component or is gone.
        Some(Box::new(move |world| _ = world.set_field(entity, &path, old)))
    }

    /// Brings the world up to date with the documents, and with the disk if the session `has_checked_disk` at that.
    pub fn follow(&mut self, world: &mut World, session: &mut Session, has_checked_disk: bool) {
        let is_ready = self.root().is_some_and(|root| world.is_ready(root));
        self.frames_ready = self.frames_ready.saturating_add(is_ready.into());
        for undo in self.pending_undos.drain(..) {
            undo(world);
        }
        let is_edited = std::mem::replace(&mut self.revision, session.revision) != session.revision;
        if is_edited || has_checked_disk {
            // Asking for the library writes the edited documents to the overlay, which the runtime reads.
            session.editor.library();
            if let Some(reloaded) = world.reload_changed()
                && let Some((prototype, _)) = &self.shown
            {
                self.report = if reloaded.report.is_success() { prototype.report() } else { reloaded.report };
                self.version += 1;
            }
        }
        if self.wanted != session.scene() {
            self.stop(world);
        }
        let is_lost = match self.root() {
            Some(root) => world.get::<Level>(root).is_none(),
            // A scene that could not be read is tried again after each change.
            None => self.wanted.is_some() && (is_edited || has_checked_disk),
        };
        if self.wanted != session.scene() || self.is_outdated || (is_lost && !self.is_in_game()) {
            self.spawn(world, session.scene());
        }
    }

    /// Spawns a scene over the baseline, so that nothing is left of another scene or of a game.
    fn spawn(&mut self, world: &mut World, scene: Option<Reference>) {
        // Loading fails while a level switch of the game's is pending, and is then tried again in the next frame.
        self.is_outdated = world.load_game(&self.baseline).is_err();
        if self.is_outdated {
            return;
        }
        let former = std::mem::replace(&mut self.wanted, scene.clone());
        if let Some(former) = former
            && Some(&former) != scene.as_ref()
        {
            world.release(former.as_str());
        }
        self.shown = None;
        self.report = Report::default();
        if let Some(scene) = scene
            && let Err(report) = self.enter(world, &scene)
        {
            self.report = report;
        }
        world.free_unused();
        self.version += 1;
        self.frames_ready = 0;
    }

    fn enter(&mut self, world: &mut World, scene: &Reference) -> Result<(), Report> {
        let prototype = world.prepare(scene.as_str())?;
        if let Some(root) = world.replace_level(&prototype)?.root {
            self.report = prototype.report();
            self.shown = Some((prototype, root));
        }
        Ok(())
    }

    /// The game gets a window of its own, so that its cameras, UI and input work as they will for players.
    pub fn play(&mut self, world: &mut World) {
        world.insert_resource(if self.game.is_none() { Playback::Starting } else { Playback::Playing });
        if self.game.is_none() {
            let window = Window { title: "Playing".into(), resolution: (960, 540).into(), ..default() };
            let window = world.spawn(window).id();
            let root = self.root();
            let others = ui_roots(world).into_iter().filter(|&it| Some(it) != root).collect();
            world.insert_resource(Attachment::Window(window));
            self.game = Some((window, others));
            self.is_outdated = true;
        }
    }

    pub fn stop(&mut self, world: &mut World) {
        let Some((window, others)) = self.game.take() else { return };
        let made: Vec<Entity> = ui_roots(world).into_iter().filter(|root| !others.contains(root)).collect();
        for entity in made.into_iter().chain([window]) {
            if let Ok(entity) = world.get_entity_mut(entity) {
                entity.despawn();
            }
        }
        world.insert_resource(Attachment::Detached);
        world.insert_resource(Playback::Editing);
        world.resource_mut::<SceneTree>().wants_pause = false;
        self.is_outdated = true;
    }
}
