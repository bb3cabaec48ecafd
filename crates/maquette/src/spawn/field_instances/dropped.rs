//! An instance that the game has moved away from its field's owner, as a dropped weapon, is a thing of its own. It must not
//! change with the owner's scene, so it leaves that before a reconcile or a save.

use bevy_ecs::prelude::*;
use maquette_core::{Code, Diagnostic, schema::DefinitionRef, value};

use super::{authored, followed};
use crate::{
    hierarchy::{self, is_alive},
    instance::{self, Instance},
    prototype::PrototypeCache,
};

fn separate_from(world: &mut World, cache: &PrototypeCache, owner: Entity, component: DefinitionRef) {
    let Some(member) = instance::member_of(world, owner) else { return };
    let Instance { entities, .. } = member.instance;
    let scene = member.instance.scene();
    let mut dropped = Vec::new();
    for field in authored(scene, member.row, component) {
        let Some(row) = scene.field_instance(member.row, component, &field) else { continue };
        let root = entities[row as usize];
        // A file may have put it elsewhere too.
        let is_as_authored =
            hierarchy::parent(world, root) == scene.parent(row).map(|parent| entities[parent as usize]);
        if is_alive(world, root) && !is_as_authored && !hierarchy::is_within(world, root, owner) {
            dropped.push(root);
        }
    }
    for root in dropped {
        instance::separate(world, cache, root);
    }
}

/// Call it before the instance at `root` is reconciled.
pub(crate) fn separate_dropped(world: &mut World, root: Entity) {
    let Some(cache) = PrototypeCache::get(world).filter(|it| !it.context.types.instantiating.is_empty()).cloned()
    else {
        return;
    };
    let Some(entities) = Instance::at(world, root).map(|instance| instance.entities.clone()) else { return };
    let types = &cache.context.types;
    for &owner in entities.iter() {
        for &component in &types.instantiating {
            if world.get_entity(owner).is_ok_and(|owner| types.is_on(owner, component)) {
                separate_from(world, &cache, owner, component);
            }
        }
    }
}

/// Brings every field's instance up to date for a save. Gives a warning for each field whose scene did not load.
pub(crate) fn prepare_for_save(world: &mut World) -> Vec<Diagnostic> {
    super::follow_changes(world);
    let mut warnings = Vec::new();
    let Some(cache) = PrototypeCache::get(world).cloned() else { return warnings };
    let types = &cache.context.types;
    let mut whole = value::Packed::default();
    for &component in &types.instantiating {
        for owner in types.holder(component).map(|id| hierarchy::entities_with_id(world, id)).unwrap_or_default() {
            separate_from(world, &cache, owner, component);
            if types.read(world, owner, component, &mut whole).is_none() {
                continue;
            }
            let followed = followed(world, owner, component);
            for field in value::field_instances(&types.schema, component, &whole) {
                if !followed.contains(&field) {
                    let message = format!(
                        "`{}` asks for `{}`, which has not been spawned",
                        hierarchy::path(world, owner),
                        field.scene
                    );
                    let warning =
                        Diagnostic::warning(Code::Unsaved, message).with_consequence("what it holds may not come back");
                    warnings.push(
                        warning.at_component(&types.schema[component].name).hint("set the field to a scene that loads"),
                    );
                }
            }
        }
    }
    warnings
}
