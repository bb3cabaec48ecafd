//! Saves live entities into the project, as scenes.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;
use maquette_core::{
    Code, Diagnostic, Library, Reference, Report, SCENE_EXTENSION, Scene, address, document::Document,
};
use maquette_tools::internal::SceneEdit;

use crate::{
    annotations::Transient,
    capture::{Capture, Frozen, Scope},
    components::{AdditiveLevel, Persistent, Shared},
    context::SceneContext,
    hierarchy::{self, has, is_alive},
    instance::{self, Survivors},
    level,
    prototype::PrototypeCache,
    reconcile::Adoptions,
    reload, scene_instance,
};

pub(crate) fn save_scene(world: &mut World, mut scope: Scope, scene: &str) -> Result<Report, Report> {
    let context = &PrototypeCache::of(world)?.context.clone();
    let library = &context.library;
    let project = library.project();
    let target = Reference::parse(scene, None).map_err(|diagnostic| *diagnostic)?;
    if !target.as_str().ends_with(SCENE_EXTENSION) {
        let wrong = Diagnostic::error(Code::InvalidReference, format!("`{target}` cannot be the name of a scene"));
        return Err(wrong.hint("end it in `.scene.json`").into());
    }
    // What has been edited in the files comes into the world first, or saving would undo it.
    let failed_reload = reload::now(world).map(|reloaded| reloaded.report).filter(|report| !report.is_success());

    let top = scope.subtree().or_else(|| level::current(world));
    if let Some(top) = top {
        if !is_alive(world, top) {
            let gone = Diagnostic::error(Code::InvalidCall, format!("{top} does not exist"));
            return Err(gone.hint("save an entity that is alive").into());
        }
        if scope == Scope::Level {
            gather_roots(world, context, top);
        } else if instance::member_of(world, top).is_some_and(|it| it.root() != top && it.source() == Some(&target)) {
            scope = Scope::Part(top);
        }
    }

    let mut capture = Capture::of(Frozen::of(world, context, scope), None)?;
    if would_hide_arguments(library, &capture)? {
        let mut frozen = Frozen::of(world, context, scope);
        frozen.writes_arguments = false;
        capture = Capture::of(frozen, None)?;
    }
    Arc::make_mut(&mut world.resource_mut::<Survivors>().keys).extend(capture.keys());
    // A scene holds the instance and not the component, so it would lose what the component asks for.
    if let Some(&owner) = capture.entities().iter().find(|&&entity| scene_instance::is_outdated(world, entity)) {
        let message = format!("`{}` does not have what its `SceneInstance` names", hierarchy::path(world, owner));
        let hint = "wait for `SceneInstanceReady`, or remove the component if it is empty or its scene does not load";
        return Err(Diagnostic::error(Code::InvalidCall, message).hint(hint).into());
    }
    let captured = Document::read(&capture.text, target.as_str())?;
    let is_own_file = capture.base().is_some_and(|base| *base.reference() == target);
    let mut document = match capture.base() {
        // The capture is a variant of its base. Here the base's own text is wanted, with that variant merged into it.
        Some(base) if is_own_file || scope == Scope::Level => {
            if base.files().any(|(file, stamp)| project.stamp(file) != stamp) {
                return Err(failed_reload.unwrap_or_else(|| changed_on_disk(base)));
            }
            let mut document = read(library, base.reference())?.ok_or_else(|| changed_on_disk(base))?;
            let mut edit = SceneEdit::new(library, base.reference(), &mut document);
            edit.merge_variant(&captured)?;
            if capture.is_restructured {
                edit.arrange(&capture.sibling_addresses())?;
            }
            if !is_own_file {
                SceneEdit::new(library, &target, &mut document).copied_from(base.reference());
            }
            document
        }
        _ => Document::read(&captured.formatted(), target.as_str())?,
    };
    if !is_own_file && let Some(mut existing) = read(library, &target)? {
        SceneEdit::new(library, &target, &mut existing).overwrite(&document)?;
        document = existing;
    }

    check(library, &target, &document)?;
    let path = project.path_of(&target).map_err(|diagnostic| *diagnostic)?;
    project.source().write(&[(path, Some(Arc::new(document.bytes())))])?;
    library.forget([target]);
    if is_own_file && let Some(top) = top {
        note_adoptions(world, top, &capture);
    }
    reload::now(world);
    Ok(capture.report)
}

/// Whether the captured scene's own file has an override that would win over one of the captured arguments.
fn would_hide_arguments(library: &Library, capture: &Capture) -> Result<bool, Report> {
    let Some(base) = capture.base().filter(|base| capture.has_arguments() && base.is_project_file()) else {
        return Ok(false);
    };
    let Some(mut document) = read(library, base.reference())? else { return Ok(false) };
    let captured = Document::read(&capture.text, base.reference().as_str())?;
    Ok(SceneEdit::new(library, base.reference(), &mut document).hides_arguments_of(&captured))
}

/// The file of the instance at `top` now has entries for live entities. Reloading it must take those in, and not spawn them.
fn note_adoptions(world: &mut World, top: Entity, capture: &Capture) {
    let Some(member) = instance::member_of(world, top) else { return };
    let root = member.root();
    let top_address = member.address();
    let added = capture.additions().map(|(inside, entity)| (address::join(&top_address, &inside), entity)).collect();
    world.resource_mut::<Adoptions>().0.insert(root, added);
}

/// The game's other roots will load below the level's. If that is not at the origin they go there now, to stay in place.
fn gather_roots(world: &mut World, context: &SceneContext, level: Entity) {
    if world.get::<Transform>(level).is_none_or(|transform| *transform == Transform::IDENTITY) {
        return;
    }
    for root in level::Roots::replaced(world, context, false) {
        let is_left_out = has::<Persistent>(world, root)
            || has::<Transient>(world, root)
            || has::<Shared>(world, root)
            || has::<AdditiveLevel>(world, root);
        if !is_left_out {
            hierarchy::reparent_in_place(world, root, Some((level, usize::MAX)));
        }
    }
}

fn changed_on_disk(base: &Scene) -> Report {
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

/// Refuses a file that would not load. Unknown types and fields were in it before, and stay.
fn check(library: &Library, target: &Reference, document: &Document) -> Result<(), Report> {
    let composed = library.compose_lenient(target, Some(document.text().into()));
    if composed.scene.is_some_and(|scene| scene.files().any(|(file, _)| file == target)) {
        let message = format!("what is saved holds an instance of `{target}`, so that scene would contain itself");
        return Err(Diagnostic::error(Code::InstanceCycle, message).hint("save it under another name").into());
    }
    let is_new =
        |found: &&Diagnostic| found.is_error() && !matches!(found.code, Code::UnknownType | Code::UnknownField);
    let mut report = Report::default();
    report.extend(composed.report.diagnostics().iter().filter(is_new).cloned());
    report.into_result(())
}
