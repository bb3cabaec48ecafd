//! Saves live entities: into the project as scenes, or anywhere as save games.

use std::{io::Write, path::PathBuf, sync::Arc};

use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use maquette_core::{
    Code, Diagnostic, Library, Reference, Report, SCENE_EXTENSION, Scene, address, document::Document,
};
use maquette_tools::internal::SceneEdit;

use crate::{
    AdditiveLevel, Persistent, SceneSource, Shared, Transient,
    capture::{Capture, Scope},
    instance, level,
    reload::{self, Adoptions},
    store::Store,
    tree,
};

/// Saves what is in the world. Instances are saved as instances, with only what differs from their scenes.
///
/// A call that succeeds has warnings for each component that could not be saved, and for each reference that points
/// outside what was. A call that fails has written nothing.
pub trait WorldSaves {
    /// Writes the level, and the game's other entities but the persistent ones, as a scene of the project.
    fn save_level(&mut self, scene: &str) -> Result<Report, Report>;

    /// Writes an entity and all below it as a scene of the project, without its position.
    fn save_prefab(&mut self, root: Entity, scene: &str) -> Result<Report, Report>;

    /// Captures every entity and resource of the game.
    fn save_game(&mut self) -> Result<Save, Report>;

    /// Captures the level and the entities that would go with it. Load it as a level to come back.
    fn save_level_state(&mut self) -> Result<Save, Report>;
}

/// A save game or a level's state, in memory.
#[derive(Clone, Debug)]
pub struct Save {
    /// The content of its file.
    pub bytes: Vec<u8>,
    /// What could not be saved.
    pub report: Report,
}

impl Save {
    /// Writes it to a file in one step, creating its folders.
    pub fn write_file(&self, path: impl Into<PathBuf>) -> Result<(), Report> {
        maquette_core::files::write(path, &self.bytes)
    }

    /// Writes it to anything else.
    pub fn write(&self, mut writer: impl Write) -> Result<(), Report> {
        writer.write_all(&self.bytes).and_then(|()| writer.flush()).map_err(|error| {
            let unwritten = Diagnostic::error(Code::Io, "the save could not be written").caused_by(&error);
            unwritten.hint("keep the save before it, and try again").into()
        })
    }
}

impl From<Save> for SceneSource {
    fn from(save: Save) -> Self {
        Self::bytes(save.bytes)
    }
}

impl From<&Save> for SceneSource {
    fn from(save: &Save) -> Self {
        Self::bytes(&*save.bytes)
    }
}

impl WorldSaves for World {
    fn save_level(&mut self, scene: &str) -> Result<Report, Report> {
        save_scene(self, Scope::Level, scene)
    }

    fn save_prefab(&mut self, root: Entity, scene: &str) -> Result<Report, Report> {
        save_scene(self, Scope::Prefab(root), scene)
    }

    fn save_game(&mut self) -> Result<Save, Report> {
        save(self, Scope::Game)
    }

    fn save_level_state(&mut self) -> Result<Save, Report> {
        save(self, Scope::LevelState)
    }
}

fn save(world: &mut World, scope: Scope) -> Result<Save, Report> {
    let store = Store::of(world)?;
    let Capture { text, report, .. } = Capture::of(world, &store.stage, scope).within_limits(world)?;
    Ok(Save { bytes: text, report })
}

fn save_scene(world: &mut World, scope: Scope, scene: &str) -> Result<Report, Report> {
    let store = Store::of(world)?;
    let (library, project) = (&store.stage.library, store.stage.library.project());
    let target = Reference::parse(scene, None).map_err(|diagnostic| *diagnostic)?;
    if !target.as_str().ends_with(SCENE_EXTENSION) {
        let wrong = Diagnostic::error(Code::InvalidReference, format!("`{target}` cannot be the name of a scene"));
        return Err(wrong.hint("end it in `.scene.json`").into());
    }
    // What is edited in the files comes into the world first, or saving would undo it.
    let reloaded = reload::now(world);
    let top = scope.subtree().or_else(|| level::current(world));
    if let Some(top) = top.filter(|&top| !world.entities().contains_spawned(top)) {
        return Err(Diagnostic::error(Code::InvalidCall, format!("{top} does not exist"))
            .hint("save an entity that is alive")
            .into());
    }
    let is_part = |&top: &Entity| {
        instance::member_of(world, top).is_some_and(|it| it.root() != top && it.source() == Some(&target))
    };
    let scope = scope.subtree().filter(is_part).map_or(scope, Scope::Part);
    top.filter(|_| scope == Scope::Level).into_iter().for_each(|level| gather_roots(world, &store, level));
    let capture = Capture::of(world, &store.stage, scope).within_limits(world)?;
    let captured = Document::read(&capture.text, target.as_str())?;
    let is_own_file = capture.base().is_some_and(|base| *base.reference() == target);
    let mut document = match capture.base().filter(|_| is_own_file || scope == Scope::Level) {
        Some(base) if base.files().any(|(file, stamp)| project.stamp(file) != stamp) => {
            return Err(reloaded.map(|it| it.report).filter(|it| !it.is_success()).unwrap_or_else(|| changed(base)));
        }
        Some(base) => {
            let mut document = read(library, base.reference())?.ok_or_else(|| changed(base))?;
            let mut sheet = SceneEdit::new(library, base.reference(), &mut document);
            sheet.merge_variant(&captured)?;
            if capture.is_restructured {
                sheet.arrange(&capture.sibling_lists(world))?;
            }
            if !is_own_file {
                SceneEdit::new(library, &target, &mut document).copied_from(base.reference());
            }
            document
        }
        None => Document::read(&captured.formatted(), target.as_str())?,
    };
    if let Some(mut existing) = if is_own_file { None } else { read(library, &target)? } {
        SceneEdit::new(library, &target, &mut existing).overwrite(&document)?;
        document = existing;
    }
    check(library, &target, &document)?;
    let path = project.path_of(&target).map_err(|diagnostic| *diagnostic)?;
    project.source().write(&[(path, Some(Arc::new(document.bytes())))])?;
    library.forget([target]);

    if let Some(home) = top.filter(|_| is_own_file).and_then(|top| instance::member_of(world, top)) {
        let (root, at) = (home.root(), home.address());
        let added = capture.additions().map(|(inside, entity)| (address::join(&at, &inside), entity)).collect();
        world.resource_mut::<Adoptions>().0.insert(root, added);
    }
    reload::now(world);
    Ok(capture.report)
}

/// The game's other roots will load below the level's. If that is not at the origin they go there now, to stay in place.
fn gather_roots(world: &mut World, store: &Store, level: Entity) {
    if world.get::<Transform>(level).is_some_and(|transform| *transform != Transform::IDENTITY) {
        for root in level::game_roots(world, &store.stage) {
            let is_apart = |it: EntityRef| {
                it.contains::<Persistent>()
                    || it.contains::<Transient>()
                    || it.contains::<Shared>()
                    || it.contains::<AdditiveLevel>()
            };
            if world.get_entity(root).is_ok_and(|root| !is_apart(root)) {
                tree::reparent_in_place(world, root, Some((level, usize::MAX)));
            }
        }
    }
}

fn changed(base: &Scene) -> Report {
    let message = format!("`{}`, or a scene in it, has changed since it was read", base.reference());
    Diagnostic::error(Code::Conflict, message).hint("save again").into()
}

/// `None` if there is no such file.
fn read(library: &Library, scene: &Reference) -> Result<Option<Document>, Report> {
    match Document::of_scene(library.project(), scene) {
        Err(report) if report.has(Code::NotFound) && library.project().path_of(scene).is_ok() => Ok(None),
        read => read.map(Some),
    }
}

/// Refuses a file that would not load. Unknown data was there before, and stays.
fn check(library: &Library, target: &Reference, document: &Document) -> Result<(), Report> {
    let examined = library.compose_lenient(target, Some(document.text().into()));
    if examined.scene.is_some_and(|scene| scene.files().any(|(file, _)| file == target)) {
        let message = format!("what is saved holds an instance of `{target}`, so that scene would contain itself");
        return Err(Diagnostic::error(Code::InstanceCycle, message).hint("save it under another name").into());
    }
    let is_new =
        |found: &&Diagnostic| found.is_error() && !matches!(found.code, Code::UnknownType | Code::UnknownField);
    let mut report = Report::default();
    report.extend(examined.report.diagnostics().iter().filter(is_new).cloned());
    report.into_result(())
}
