//! A saved `Transform` counts from the parent that the entity had. Where an update has given it another, or has removed that
//! one, this keeps it where the player left it in space.

use bevy_ecs::{entity::EntityHashMap, prelude::*};
use bevy_math::{Quat, Vec3};
use bevy_transform::components::{GlobalTransform, Transform};
use maquette_core::Scene;

use crate::{
    context::SceneContext,
    hierarchy::{self, is_alive},
    instance,
    record::Record,
};

/// The parent that an entity had when it was saved.
#[derive(Clone, Copy)]
enum Former {
    Present(Entity),
    /// With the place that it had in space.
    Gone(GlobalTransform),
}

/// `entities` goes by the rows of the save.
pub(super) fn keep_in_place(
    world: &mut World,
    context: &SceneContext,
    (save, record): (&Scene, &Record),
    entities: &[Entity],
) {
    let (Some(transform), Some(parents)) = (context.types.transform, &record.parents) else { return };
    let find = |address: &String| Some(entities[save.find(Scene::ROOT, address)? as usize]);
    let former_parent =
        |address| find(address).map_or_else(|| Former::Gone(saved_place(record, address)), Former::Present);
    let former: EntityHashMap<_> =
        parents.iter().filter_map(|(entity, parent)| Some((find(entity)?, former_parent(parent)))).collect();
    // Parents come first, so that each entity is placed below one that is in its place already.
    for (row, _) in save.walk() {
        let entity = entities[row as usize];
        let parent = hierarchy::parent(world, entity);
        // What the scene says of it now. An entity that the game has made or spawned has none of that.
        let member = instance::member_of(world, entity).filter(|member| member.row != Scene::ROOT);
        let is_saved = save.values(row).any(|value| value.definition() == transform && value.is_own());
        if member.is_some() && !is_saved {
            continue;
        }
        let authored_parent =
            member.and_then(|it| Some(it.instance.entities[it.instance.scene().parent(it.row)? as usize]));
        let from = match former.get(&entity).copied().or(member.map(|member| Former::Present(member.root()))) {
            Some(Former::Gone(place)) => place,
            // The save itself names the parent of an entity that the game has put below another.
            Some(Former::Present(former))
                if parent.is_some()
                    && parent == authored_parent
                    && parent != Some(former)
                    && is_alive(world, former) =>
            {
                hierarchy::global_transform(world, former)
            }
            _ => continue,
        };
        let to = parent.map(|parent| hierarchy::global_transform(world, parent)).unwrap_or_default();
        let authored = member.map(|it| {
            it.instance
                .scene()
                .whole(it.row, transform)
                .and_then(|whole| context.build_transform(&whole))
                .unwrap_or_default()
        });
        if let Some(mut local) = world.get_mut::<Transform>(entity) {
            let converted = from.mul_transform(*local).reparented_to(&to);
            // What the save does not set is the update's, and counts from the new parent already.
            if authored.is_none_or(|authored| local.translation != authored.translation) {
                local.translation = converted.translation;
            }
            if authored.is_none_or(|authored| local.rotation != authored.rotation) {
                local.rotation = converted.rotation;
            }
            if authored.is_none_or(|authored| local.scale != authored.scale) {
                local.scale = converted.scale;
            }
        }
    }
}

fn saved_place(record: &Record, address: &str) -> GlobalTransform {
    let Some(&(translation, rotation, scale)) = record.places.get(address) else { return GlobalTransform::IDENTITY };
    Transform { translation: Vec3::from(translation), rotation: Quat::from_array(rotation), scale: Vec3::from(scale) }
        .into()
}
