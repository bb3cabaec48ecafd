//! Hot reload of what the asset server has read: images, models, data assets and the rest.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use maquette_core::{
    Model, Reference,
    value::{self, FieldPath, Rewrite},
};

use crate::{assets::asset_path, stage::Stage, store::Store, types::Binding};

pub(super) struct Changed {
    pub file: Reference,
    /// The old and the new version of a model whose parts have other numbers now.
    pub renumbered: Option<[Arc<Model>; 2]>,
}

pub(super) fn find(stage: &Stage) -> Vec<Changed> {
    let (project, served) = (stage.library.project(), stage.handles.served.files().clone());
    let is_changed = |file: &Reference| {
        served
            .get(file)
            .is_some_and(|it| project.path_of(file).is_ok_and(|path| project.source().stamp(&path) != it.stamp))
    };
    let mut changed: Vec<&Reference> = served.keys().filter(|file| is_changed(file)).collect();
    if !changed.is_empty() {
        let has_changed_buffer = |model: &Arc<Model>| model.files(project).iter().flatten().any(is_changed);
        changed.extend(served.iter().filter(|(_, it)| it.model.iter().any(has_changed_buffer)).map(|(file, _)| file));
    }
    changed.sort();
    changed.dedup();
    let describe = |file: &Reference| {
        let versions = served[file].model.clone().and_then(|old| Some([old, project.model(file).ok()?]));
        Changed { file: file.clone(), renumbered: versions.filter(|[old, new]| old.parts() != new.parts()) }
    };
    changed.into_iter().map(describe).collect()
}

pub(super) fn reload(world: &mut World, changed: &[Changed]) {
    let Some(stage) = Store::peek(world).map(|store| store.stage.clone()) else { return };
    let Some(server) = &stage.handles.server else { return };
    for Changed { file, renumbered } in changed {
        // It may be found twice: by a blocking reload and in the background.
        if stage.handles.served.files().remove(file).is_some() {
            server.reload(asset_path(file));
            renumbered.iter().for_each(|versions| follow_parts(world, &stage, file, versions));
        }
    }
}

/// Bevy's handles hold a model's parts by number. This points each live one at the part that it had by name.
fn follow_parts(world: &mut World, stage: &Stage, model: &Reference, [old, new]: &[Arc<Model>; 2]) {
    let (types, schema) = (&stage.types, &*stage.types.schema);
    let former_name = |text: &str| {
        let asset = Reference::from_canonical(text);
        let name = asset.part().filter(|_| asset.with_part(None) == *model);
        let part = name.and_then(|name| old.part(new.part(name).map_or(name, |part| &part.label)));
        Some(part.map_or(text.into(), |part| asset.with_part(Some(&part.name)).to_string()))
    };
    for (definition, about) in schema.definitions().filter(|(_, about)| schema[about.ty].contains.assets) {
        let Binding::Native(component) = types.binding(definition) else { continue };
        let holders = world.archetypes().iter().filter(|archetype| archetype.contains(component.id));
        for entity in holders.flat_map(|it| it.entities()).map(|it| it.id()).collect::<Vec<_>>() {
            let (mut live, mut whole, mut patch) = Default::default();
            let Ok(mut entity) = world.get_entity_mut(entity) else { continue };
            let same = &mut |word, _: &FieldPath| Some(word);
            let rule = Rewrite { asset: Some(&former_name), ..Rewrite::whole(same) };
            if types.read(entity.as_readonly(), definition, &mut live).is_some()
                && value::rewrite(schema, about.ty, &live, rule, &mut whole)
                && value::diff(schema, about.ty, &live, &whole, &mut patch)
            {
                _ = stage.assign(&mut entity, definition, &patch, &whole);
            }
        }
    }
}
