//! Hot reload of what the asset server has read: images, models, data assets and the rest.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use maquette_core::{
    DATA_EXTENSION, Model, Reference, Row,
    value::{self, FieldPath, Inline, Leaf, Packed, Rewrite},
};

use crate::{
    arguments::{self, Affected},
    assets::asset_path,
    context::{SceneContext, log_failure},
    hierarchy,
    instance::Instance,
    prototype::PrototypeCache,
    types::{Binding, Live},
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

/// An argument that sets one field of a data asset has made an inline copy of it. This makes those copies again.
pub(super) fn follow_arguments(world: &mut World, changed: &[ChangedAsset], roots: &[Entity]) {
    if !changed.iter().any(|asset| asset.file.as_str().ends_with(DATA_EXTENSION)) {
        return;
    }
    for &root in roots {
        let Some(instance) = Instance::at(world, root).filter(|it| it.placed.is_some()).cloned() else { continue };
        let (scene, context) = (instance.scene(), &*instance.prepared.context);
        let schema = &*context.types.schema;
        let given = instance.placed.as_ref().map_or(&[][..], |placed| &placed.arguments);
        let entity_at = |row: Row| instance.entities[row as usize];
        for Affected { row, component, with } in arguments::affected(context, scene, entity_at, given, drop) {
            let ty = schema[component].ty;
            let has_asset = |value: &[u8], is_wanted: &dyn Fn(&str) -> bool| {
                let mut is_found = false;
                value::visit(schema, ty, value, |leaf, _| {
                    is_found |= matches!(leaf, Leaf::Asset(it, ..) if is_wanted(it))
                });
                is_found
            };
            let authored = arguments::authored(scene, row, component, entity_at);
            let [mut live, mut patch, mut whole]: [Packed<Live>; 3] = Default::default();
            if has_asset(&authored, &|asset| changed.iter().any(|it| it.file.as_str() == asset))
                && hierarchy::is_alive(world, entity_at(row))
                && context.types.read(world, entity_at(row), component, &mut live).is_some()
                && has_asset(&live, &|asset| Inline::parse(asset).is_some())
                && patch.set_to_diff(schema, ty, &authored, &with)
            {
                value::complete(schema, ty, Some(&live), &patch, whole.refill());
                log_failure(context.assign(&mut world.entity_mut(entity_at(row)), component, &patch, &whole));
            }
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
