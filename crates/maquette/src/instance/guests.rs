//! Tells what goes with a part of an instance from what the game has only put there.

use bevy_ecs::{entity::EntityHashSet, prelude::*};

use super::{Instance, Member, member_of};
use crate::{components::SpawnedScene, hierarchy};

/// The topmost entities below `top` that do not go with it. What goes is each member that `is_own` accepts, and the
/// instance that a `SceneInstance` or an `instantiate` field has brought to an entity that goes.
pub(crate) fn guests_below(world: &World, top: Entity, is_own: impl Fn(Member) -> bool) -> Vec<Entity> {
    let mut brought = EntityHashSet::new();
    let mut guests = Vec::new();
    hierarchy::walk(world, &[top], |entity| {
        let id = entity.id();
        if id != top && is_brought(world, id) {
            brought.insert(id);
        }
        let goes = id == top || member_of(world, id).is_some_and(|it| is_own(it) || brought.contains(&it.root()));
        if !goes && !brought.contains(&id) {
            guests.push(id);
        }
        goes || brought.contains(&id)
    });
    guests
}

fn is_brought(world: &World, root: Entity) -> bool {
    let holder = hierarchy::parent(world, root).and_then(|parent| world.get::<SpawnedScene>(parent));
    holder.is_some_and(|holder| holder.root == Some(root)) || is_in_field(world, root)
}

/// Whether an instance of its own stands for a field of its parent, and has not been dropped somewhere else.
pub(crate) fn is_in_field(world: &World, root: Entity) -> bool {
    let Some(instance) = Instance::at(world, root).filter(|it| it.field_key().is_some()) else { return false };
    let types = &instance.prepared.context.types;
    let owner = hierarchy::parent(world, root).and_then(|parent| world.get_entity(parent).ok());
    owner.is_some_and(|owner| types.instantiating.iter().any(|&component| types.is_on(owner, component)))
}

/// The key of the `instantiate` field that an instance of its own stands for.
fn field_key(world: &World, root: Entity) -> Option<&str> {
    Instance::at(world, root)?.field_key().filter(|_| hierarchy::parent(world, root).is_some())
}

/// The child that is an instance of its own, and stands for the field with this key.
pub(crate) fn field_child(world: &World, owner: Entity, key: &str) -> Option<Entity> {
    hierarchy::children(world, owner).iter().copied().find(|&child| field_key(world, child) == Some(key))
}
