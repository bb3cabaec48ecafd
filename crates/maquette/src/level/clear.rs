//! Which entities belong to the game, and so go with a level and into a save.

use bevy_ecs::{archetype::Archetype, entity::EntityHashSet, prelude::*};
use maquette_core::schema::{Provider, Role};

use super::{AdditiveLevel, Level, Persistent, carry, marked};
use crate::{
    Instance, Shared, Transient, instance,
    remains::Remains,
    spawn::{InTransit, Teardown},
    stage::Stage,
    store::Store,
    tree,
};

/// What makes an entity a part of the app, whatever else it has.
const APP_PARTS: [&str; 5] = [
    "bevy_ecs::resource::IsResource",
    "bevy_ecs::observer::distributed_storage::Observer",
    "bevy_ecs::system::system_registry::SystemIdMarker",
    "bevy_window::window::Window",
    "bevy_ui::ui_node::Node",
];

/// The entities with no parent that a scene spawned, or that are no part of the app and have a `Transform`, a component
/// of the game's own, or an instance below them. Oldest index first.
pub(crate) fn game_roots(world: &World, stage: &Stage) -> Vec<Entity> {
    let types = &stage.types;
    let is_app_part = |archetype: &Archetype| {
        archetype
            .iter_components()
            .any(|id| world.components().get_name(id).is_some_and(|name| APP_PARTS.contains(&&*name)))
    };
    let is_marked = |id| {
        let definition = types.definition_of(id).map(|definition| &types.schema[definition]);
        let is_own = definition.is_some_and(|it| it.role == Role::Component && it.provider != Provider::Engine);
        is_own || id == stage.transform.get() || Some(id) == world.component_id::<Persistent>()
    };
    let mut roots = Vec::new();
    for archetype in world.archetypes().iter().filter(|it| !it.is_empty() && !it.contains(stage.child_of.get())) {
        let are_all = archetype.iter_components().any(is_marked) && !is_app_part(archetype);
        let is_spawned = |entity| archetype.component_count() > 0 && instance::member_of(world, entity).is_some();
        roots.extend(
            archetype.entities().iter().map(|entity| entity.id()).filter(|&entity| are_all || is_spawned(entity)),
        );
    }
    let mut tops: Vec<Entity> =
        marked::<Instance>(world).into_iter().filter_map(|it| tree::ancestors(world, it).last()).collect();
    tops.dedup();
    roots.extend(tops.into_iter().filter(|&top| world.get_entity(top).is_ok_and(|top| !is_app_part(top.archetype()))));
    roots.extend(levels(world).into_iter().filter(|&root| tree::parent(world, root).is_none()));
    roots.sort_unstable_by_key(|root| root.index_u32());
    roots.dedup();
    roots
}

fn levels(world: &World) -> Vec<Entity> {
    [marked::<Level>(world), marked::<AdditiveLevel>(world)].concat()
}

/// Despawns the game's entities. For a save game, so do the persistent and the shared ones that a save holds.
pub(super) fn clear(world: &mut World, store: &Store, is_for_game: bool) {
    // Observers may spawn more as entities go, and those may do so in turn.
    const MOST_PASSES: usize = 8;
    Remains::tend_survivors(world);
    for _ in 0..MOST_PASSES {
        if !clear_once(world, store, is_for_game) {
            break;
        }
    }
    marked::<Level>(world)
        .into_iter()
        .for_each(|level| _ = world.get_entity_mut(level).map(|mut it| _ = it.remove::<Level>()));
    Remains::tend_survivors(world);
}

/// Gives whether there was anything to despawn.
fn clear_once(world: &mut World, store: &Store, is_for_game: bool) -> bool {
    let stays = |entity: Entity| {
        world.get_entity(entity).is_ok_and(|entity| match is_for_game {
            true => entity.contains::<Persistent>() && entity.contains::<Transient>(),
            false => entity.contains::<Persistent>() || entity.contains::<Shared>(),
        })
    };
    // A level may have been put below something that stays.
    let mut doomed = [game_roots(world, &store.stage), levels(world)].concat();
    doomed.retain(|&root| !stays(root));
    let doomed_set: EntityHashSet = doomed.iter().copied().collect();
    let is_whole = |&entity: &Entity| !tree::ancestors(world, entity).any(|up| world.get::<InTransit>(up).is_some());
    let mut staying: Vec<Entity> =
        marked::<Persistent>(world).into_iter().filter(|&it| stays(it)).filter(is_whole).collect();
    let nearest = |entity| tree::ancestors(world, entity).find(|&up| stays(up) || doomed_set.contains(&up));
    let stranded: Vec<Entity> =
        staying.iter().copied().filter(|&entity| nearest(entity).is_some_and(|up| !stays(up))).collect();
    staying.retain(|&entity| nearest(entity).is_none_or(|up| !stays(up) || world.get::<Persistent>(up).is_none()));

    carry::note_origins(world, &staying);
    stranded.into_iter().for_each(|entity| tree::reparent_in_place(world, entity, None));
    doomed.iter().for_each(|&root| Teardown::at_once(world, root));
    !doomed.is_empty()
}
