//! Which entities belong to the game, and so go with a level and into a save.

use bevy_ecs::{archetype::Archetype, prelude::*};
use maquette_core::schema::{Provider, Role};

use crate::{
    components::{AdditiveLevel, Level, Persistent},
    context::SceneContext,
    hierarchy::{self, entities_with, has},
    instance::{self, Instance},
};

/// The components that make an entity a part of the app, whatever else it has.
const APP_PARTS: [&str; 5] = [
    "bevy_ecs::resource::IsResource",
    "bevy_ecs::observer::distributed_storage::Observer",
    "bevy_ecs::system::system_registry::SystemIdMarker",
    "bevy_window::window::Window",
    "bevy_ui::ui_node::Node",
];

/// The root of the current level.
pub(crate) fn current(world: &World) -> Option<Entity> {
    entities_with::<Level>(world).first().copied()
}

/// The roots of the current level and of the additive ones.
pub(crate) fn all_levels(world: &World) -> Vec<Entity> {
    [entities_with::<Level>(world), entities_with::<AdditiveLevel>(world)].concat()
}

/// Whether an entity is the root of the current level or of an additive one.
pub(crate) fn is_level(world: &World, entity: Entity) -> bool {
    has::<Level>(world, entity) || has::<AdditiveLevel>(world, entity)
}

/// The entities with no parent that a scene spawned, or that are no part of the app and have a `Transform`, a component
/// of the game's own, or an instance below them. Oldest index first.
pub(crate) fn game_roots(world: &World, context: &SceneContext) -> Vec<Entity> {
    let types = &context.types;
    let is_app_part = |archetype: &Archetype| {
        let mut names = archetype.iter_components().filter_map(|id| world.components().get_name(id));
        names.any(|name| APP_PARTS.contains(&&*name))
    };
    let is_games = |id| {
        let definition = types.definition_of(id).map(|definition| &types.schema[definition]);
        definition.is_some_and(|it| it.role == Role::Component && it.provider != Provider::Engine)
            || id == context.transform.get()
            || Some(id) == world.component_id::<Persistent>()
    };

    let mut roots = Vec::new();
    for archetype in world.archetypes().iter() {
        if archetype.is_empty() || archetype.component_count() == 0 || archetype.contains(context.child_of.get()) {
            continue;
        }
        let are_all_games = archetype.iter_components().any(is_games) && !is_app_part(archetype);
        let entities = archetype.entities().iter().map(|entity| entity.id());
        roots.extend(entities.filter(|&entity| are_all_games || instance::member_of(world, entity).is_some()));
    }
    let instances = entities_with::<Instance>(world).into_iter();
    let mut tops: Vec<Entity> = instances.filter_map(|root| hierarchy::ancestors(world, root).last()).collect();
    tops.dedup();
    roots.extend(tops.into_iter().filter(|&top| world.get_entity(top).is_ok_and(|top| !is_app_part(top.archetype()))));
    roots.extend(all_levels(world).into_iter().filter(|&root| hierarchy::parent(world, root).is_none()));
    roots.sort_unstable_by_key(|root| root.index_u32());
    roots.dedup();
    roots
}
