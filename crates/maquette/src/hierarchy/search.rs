//! Finds live entities by component, name and group.

use bevy_ecs::{archetype::Archetype, component::ComponentId, prelude::*};

use super::{children, descendants, order::in_tree_order, parent};
use crate::components::Groups;

/// The entities with a component, disabled ones too, oldest index first.
pub(crate) fn entities_with<T: Component>(world: &World) -> Vec<Entity> {
    world.component_id::<T>().map_or_else(Vec::new, |id| entities_with_id(world, id))
}

/// Like [`entities_with`], for a component that is known at run time.
pub(crate) fn entities_with_id(world: &World, id: ComponentId) -> Vec<Entity> {
    let archetypes = world.archetypes().iter().filter(|archetype| archetype.contains(id));
    let mut all: Vec<Entity> = archetypes.flat_map(Archetype::entities).map(|entity| entity.id()).collect();
    all.sort_unstable_by_key(|entity| entity.index_u32());
    all
}

/// Whether an entity exists and has a component. The component is not read.
pub(crate) fn has<T: Component>(world: &World, entity: Entity) -> bool {
    world.get_entity(entity).is_ok_and(|entity| entity.contains::<T>())
}

fn is_named(world: &World, entity: Entity, name: &str) -> bool {
    world.get::<Name>(entity).is_some_and(|own| own.as_str() == name)
}

pub(crate) fn find_named(world: &World, from: Entity, name: &str) -> Option<Entity> {
    descendants(world, from).find(|&entity| is_named(world, entity, name))
}

pub(crate) fn find_path(world: &World, from: Entity, path: &str) -> Option<Entity> {
    let mut steps = path.split('/').filter(|step| !matches!(*step, "" | "."));
    let mut at = if path.starts_with('/') {
        let name = steps.next()?;
        named_roots(world).into_iter().find(|&root| is_named(world, root, name))?
    } else {
        world.get_entity(from).ok()?.id()
    };
    for step in steps {
        at = match step {
            ".." => parent(world, at)?,
            name => children(world, at).iter().copied().find(|&child| is_named(world, child, name))?,
        };
    }
    Some(at)
}

pub(crate) fn find_with<T: Component>(world: &World, from: Entity) -> Vec<Entity> {
    descendants(world, from).filter(|&entity| has::<T>(world, entity)).collect()
}

/// The entities with a name and no parent, oldest index first.
pub(crate) fn named_roots(world: &World) -> Vec<Entity> {
    let contains = |archetype: &Archetype, id: Option<ComponentId>| id.is_some_and(|id| archetype.contains(id));
    let mut roots = Vec::new();
    for archetype in world.archetypes().iter() {
        if contains(archetype, world.component_id::<Name>()) && !contains(archetype, world.component_id::<ChildOf>()) {
            roots.extend(archetype.entities().iter().map(|root| root.id()));
        }
    }
    roots.sort_unstable_by_key(|root| root.index_u32());
    roots
}

pub(crate) fn in_group(world: &World, group: &str) -> Vec<Entity> {
    let mut members = entities_with::<Groups>(world);
    members.retain(|&entity| world.get::<Groups>(entity).is_some_and(|groups| groups.0.iter().any(|it| it == group)));
    in_tree_order(world, &members)
}
