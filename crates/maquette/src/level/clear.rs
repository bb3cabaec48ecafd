//! Which entities belong to the game, and so go with a level and into a save.

use bevy_ecs::{archetype::Archetype, entity::EntityHashSet, prelude::*};
use maquette_core::schema::{Provider, Role};

use super::{Level, Persistent, carry, marked};
use crate::{Shared, Transient, instance, stage::Stage, store::Store, tree};

/// What makes an entity a part of the app, whatever else it has.
const APP_PARTS: [&str; 5] = [
    "bevy_ecs::resource::IsResource",
    "bevy_ecs::observer::distributed_storage::Observer",
    "bevy_ecs::system::system_registry::SystemIdMarker",
    "bevy_window::window::Window",
    "bevy_ui::ui_node::Node",
];

/// The entities with no parent that a scene spawned, or that have a `Transform` or a component of the game's own and
/// are no part of the app. Oldest index first.
pub(crate) fn game_roots(world: &World, stage: &Stage) -> Vec<Entity> {
    let types = &stage.types;
    let is_of_game = |archetype: &Archetype| {
        let is_own = |id| {
            let definition = types.definition_of(id).map(|definition| &types.schema[definition]);
            definition.is_some_and(|it| it.role == Role::Component && it.provider != Provider::Engine)
        };
        let is_app_part = |id| world.components().get_name(id).is_some_and(|name| APP_PARTS.contains(&&*name));
        let is_marked =
            |id| id == stage.transform.get() || Some(id) == world.component_id::<Persistent>() || is_own(id);
        archetype.iter_components().any(is_marked) && !archetype.iter_components().any(is_app_part)
    };
    let mut roots = Vec::new();
    for archetype in world.archetypes().iter().filter(|it| !it.is_empty() && !it.contains(stage.child_of.get())) {
        let (are_all, entities) = (is_of_game(archetype), archetype.entities().iter().map(|entity| entity.id()));
        let is_written = archetype.component_count() > 0;
        roots
            .extend(entities.filter(|&entity| are_all || (is_written && instance::member_of(world, entity).is_some())));
    }
    roots.extend(
        marked::<Level>(world)
            .into_iter()
            .chain(marked::<super::AdditiveLevel>(world))
            .filter(|&root| tree::parent(world, root).is_none()),
    );
    roots.sort_unstable_by_key(|root| root.index_u32());
    roots.dedup();
    roots
}

/// Despawns the game's entities. For a save game, so do the persistent and the shared ones that a save holds.
pub(super) fn clear(world: &mut World, store: &Store, is_for_game: bool) {
    let stays = |entity: Entity| {
        let entity = world.entity(entity);
        match is_for_game {
            true => entity.contains::<Persistent>() && entity.contains::<Transient>(),
            false => entity.contains::<Persistent>() || entity.contains::<Shared>(),
        }
    };
    let levels = marked::<Level>(world);
    let mut doomed = game_roots(world, &store.stage);
    // A level may have been put below something that stays.
    doomed.extend(levels.iter().copied().chain(marked::<super::AdditiveLevel>(world)));
    doomed.retain(|&root| !stays(root));
    let doomed_set: EntityHashSet = doomed.iter().copied().collect();
    let mut staying: Vec<Entity> = marked::<Persistent>(world).into_iter().filter(|&entity| stays(entity)).collect();
    let nearest = |entity| tree::ancestors(world, entity).find(|&up| stays(up) || doomed_set.contains(&up));
    staying.retain(|&entity| nearest(entity).is_none_or(|up| !stays(up)));
    let stranded: Vec<Entity> = staying.iter().copied().filter(|&entity| nearest(entity).is_some()).collect();

    stranded.into_iter().for_each(|entity| tree::reparent_in_place(world, entity, None));
    carry::out_of_their_instances(world, store, &staying);
    doomed.into_iter().for_each(|root| _ = world.try_despawn(root));
    levels.into_iter().for_each(|level| _ = world.get_entity_mut(level).map(|mut level| _ = level.remove::<Level>()));
}
