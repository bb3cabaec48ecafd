//! Hot reload of what the asset server has read: images, models, data assets and the rest.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use maquette_core::{
    Model, Reference,
    value::{self, FieldPath, Packed, Rewrite},
};

use crate::{
    assets::asset_path,
    context::{SceneContext, log_failure},
    hierarchy,
    prototype::PrototypeCache,
    types::Binding,
};

pub(super) struct ChangedAsset {
    pub file: Reference,
    /// The old and the new version of a model whose parts have other numbers now.
    pub renumbered: Option<[Arc<Model>; 2]>,
}

pub(super) fn find_changed(context: &SceneContext) -> Vec<ChangedAsset> {
    let project = context.library.project();
    let served = context.handles.served.files().clone();
    let is_changed = |file: &Reference| {
        let Some(read) = served.get(file) else { return false };
        project.path_of(file).is_ok_and(|path| project.source().stamp(&path) != read.stamp)
    };
    let mut changed: Vec<&Reference> = served.keys().filter(|file| is_changed(file)).collect();
    if !changed.is_empty() {
        // A model changes with its buffers and images.
        for (file, read) in &served {
            if read.model.as_ref().is_some_and(|model| model.files(project).iter().flatten().any(is_changed)) {
                changed.push(file);
            }
        }
    }
    changed.sort();
    changed.dedup();
    let describe = |file: &Reference| {
        let versions = served[file].model.clone().and_then(|old| Some([old, project.model(file).ok()?]));
        ChangedAsset { file: file.clone(), renumbered: versions.filter(|[old, new]| old.parts() != new.parts()) }
    };
    changed.into_iter().map(describe).collect()
}

pub(super) fn reload(world: &mut World, changed: &[ChangedAsset]) {
    let Some(context) = PrototypeCache::get(world).map(|cache| cache.context.clone()) else { return };
    let Some(server) = &context.handles.server else { return };
    for ChangedAsset { file, renumbered } in changed {
        // A change may be found twice: by a blocking reload, and in the background.
        if context.handles.served.files().remove(file).is_none() {
            continue;
        }
        server.reload(asset_path(file));
        if let Some(versions) = renumbered {
            follow_parts(world, &context, file, versions);
        }
    }
}

/// Bevy's handles hold a model's parts by number. This points each live one at the part that it had by name.
fn follow_parts(world: &mut World, context: &SceneContext, model: &Reference, [old, new]: &[Arc<Model>; 2]) {
    let types = &context.types;
    let schema = &*types.schema;
    // Reading a handle gives the name that its number has now. The old version tells which name that number had.
    let former_name = |text: &str| {
        let asset = Reference::from_canonical(text);
        let name = asset.part().filter(|_| asset.with_part(None) == *model);
        let part = name.and_then(|name| old.part(new.part(name).map_or(name, |part| &part.label)));
        Some(part.map_or(text.into(), |part| asset.with_part(Some(&part.name)).to_string()))
    };
    let mut live = Packed::default();
    let mut renamed = Packed::default();
    let mut patch = Packed::default();
    for (definition, about) in schema.definitions().filter(|(_, about)| schema[about.ty].contains.assets) {
        let Binding::Native(binding) = types.binding(definition) else { continue };
        for entity in hierarchy::entities_with_id(world, binding.component.id()) {
            let same = &mut |word, _: &FieldPath| Some(word);
            let rule = Rewrite { asset: Some(&former_name), ..Rewrite::whole(same) };
            if types.read(world, entity, definition, &mut live).is_some()
                && value::rewrite(schema, about.ty, &live, rule, renamed.refill())
                && patch.set_to_diff(schema, about.ty, &live, &renamed)
            {
                log_failure(context.assign(&mut world.entity_mut(entity), definition, &patch, &renamed));
            }
        }
    }
}
