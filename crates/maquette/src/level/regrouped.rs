//! A saved `Transform` counts from the parent that the entity had. Where an update has given it another, this keeps it where
//! the player left it in space.

use std::collections::BTreeMap;

use bevy_ecs::{entity::EntityHashMap, prelude::*};
use bevy_transform::components::Transform;
use maquette_core::Scene;

use crate::{
    context::SceneContext,
    hierarchy::{self, is_alive},
    instance,
};

/// `parents` is the save's record of them, and `entities` goes by its rows.
pub(super) fn keep_in_place(
    world: &mut World,
    context: &SceneContext,
    (save, parents): (&Scene, &BTreeMap<String, String>),
    entities: &[Entity],
) {
    let Some(transform) = context.types.transform else { return };
    let find = |address: &String| Some(entities[save.find(Scene::ROOT, address)? as usize]);
    let former: EntityHashMap<_> =
        parents.iter().filter_map(|(entity, parent)| Some((find(entity)?, find(parent)))).collect();
    // Parents come first, so that each entity is placed below one that is in its place already.
    for (row, _) in save.walk() {
        let entity = entities[row as usize];
        if !save.values(row).any(|value| value.definition() == transform && value.is_own()) {
            continue;
        }
        let Some(member) = instance::member_of(world, entity) else { continue };
        let scene = member.instance.scene();
        let Some(authored_parent) = scene.parent(member.row).map(|row| member.instance.entities[row as usize]) else {
            continue;
        };
        let Some(parent) = hierarchy::parent(world, entity) else { continue };
        let Some(former) = former.get(&entity).copied().unwrap_or(Some(member.root())) else { continue };
        // The save itself names the parent of an entity that the game has put below another.
        let is_regrouped = parent == authored_parent && parent != former && is_alive(world, former);
        if !is_regrouped {
            continue;
        }
        let authored = scene.whole(member.row, transform).and_then(|whole| context.build_transform(&whole));
        let [from, to] = [former, parent].map(|parent| hierarchy::global_transform(world, parent));
        if let Some(mut local) = world.get_mut::<Transform>(entity) {
            let converted = from.mul_transform(*local).reparented_to(&to);
            // What the save does not set is the update's, and counts from the new parent already.
            let authored = authored.unwrap_or_default();
            if local.translation != authored.translation {
                local.translation = converted.translation;
            }
            if local.rotation != authored.rotation {
                local.rotation = converted.rotation;
            }
            if local.scale != authored.scale {
                local.scale = converted.scale;
            }
        }
    }
}
