//! Walks up and down the live hierarchy, and moves an entity in it.

use bevy_ecs::prelude::*;
use bevy_transform::components::{GlobalTransform, Transform};

#[inline]
pub(crate) fn is_alive(world: &World, entity: Entity) -> bool {
    world.entities().contains_spawned(entity)
}

/// Despawns an entity with all below it. That an observer has done so already is no error.
pub(crate) fn despawn_if_alive(world: &mut World, entity: Entity) {
    if let Ok(entity) = world.get_entity_mut(entity) {
        entity.despawn();
    }
}

/// Whether `entity` is `top`, or stands below it.
pub(crate) fn is_within(world: &World, entity: Entity, top: Entity) -> bool {
    self_and_ancestors(world, entity).any(|at| at == top)
}

pub(crate) fn parent(world: &World, entity: Entity) -> Option<Entity> {
    world.get::<ChildOf>(entity).map(ChildOf::parent)
}

pub(crate) fn children(world: &World, entity: Entity) -> &[Entity] {
    world.get::<Children>(entity).map_or(&[], |children| children)
}

/// Nearest first. Bevy lets parents form a circle, so the walk is cut off where it must have met one.
pub(crate) fn ancestors(world: &World, entity: Entity) -> impl Iterator<Item = Entity> {
    std::iter::successors(parent(world, entity), |&at| parent(world, at)).take(world.entities().len() as usize)
}

/// An entity and its ancestors.
pub(crate) fn self_and_ancestors(world: &World, entity: Entity) -> impl Iterator<Item = Entity> {
    std::iter::once(entity).chain(ancestors(world, entity))
}

/// Where an entity is in space. It is worked out from each `Transform`, since `GlobalTransform` may be a frame behind.
pub(crate) fn global_transform(world: &World, entity: Entity) -> GlobalTransform {
    let locals = self_and_ancestors(world, entity).filter_map(|at| world.get::<Transform>(at));
    locals.fold(GlobalTransform::IDENTITY, |below, local| GlobalTransform::from(*local) * below)
}

/// Some entities and those below them, depth first, but for the subtrees that `enters` refuses.
pub(crate) fn walk(world: &World, tops: &[Entity], mut enters: impl FnMut(EntityRef) -> bool) -> Vec<Entity> {
    let mut all = Vec::new();
    let mut stack: Vec<Entity> = tops.iter().rev().copied().collect();
    // The count ends the walk in a circle of parents.
    while all.len() <= world.entities().len() as usize
        && let Some(entity) = stack.pop()
    {
        if let Ok(entity) = world.get_entity(entity)
            && enters(entity)
        {
            all.push(entity.id());
            if let Some(children) = entity.get::<Children>() {
                stack.extend(children.iter().rev());
            }
        }
    }
    all
}

/// The entities below one, depth first.
pub(crate) fn descendants(world: &World, top: Entity) -> impl Iterator<Item = Entity> {
    let mut open = vec![children(world, top).iter()];
    let next = move || loop {
        match open.last_mut()?.next() {
            Some(&entity) => {
                open.push(children(world, entity).iter());
                return Some(entity);
            }
            None => {
                open.pop();
            }
        }
    };
    std::iter::from_fn(next).take(world.entities().len() as usize)
}

/// An entity and those below it: children before their parent, and siblings in order.
pub(crate) fn children_first(world: &World, top: Entity) -> Vec<Entity> {
    let mut all = Vec::new();
    let mut open = vec![top];
    // The count ends the walk in a circle of parents.
    while all.len() <= world.entities().len() as usize
        && let Some(entity) = open.pop()
    {
        all.push(entity);
        open.extend_from_slice(children(world, entity));
    }
    all.reverse();
    all
}

/// The names from the top of the hierarchy down to an entity, each behind a `/`. One with no name shows its ID.
pub(crate) fn path(world: &World, entity: Entity) -> String {
    let upwards: Vec<Entity> = self_and_ancestors(world, entity).collect();
    let name = |at: Entity| world.get::<Name>(at).map_or_else(|| at.to_string(), Name::to_string);
    upwards.into_iter().rev().map(|at| format!("/{}", name(at))).collect()
}

/// Moves an entity below another, at an index among its children, or to the top, and leaves it where it is in space. Nothing happens if the other
/// is gone, or stands below it.
pub(crate) fn reparent_in_place(world: &mut World, entity: Entity, to: Option<(Entity, usize)>) {
    if let Some((parent, _)) = to
        && (!is_alive(world, parent) || is_within(world, parent, entity))
    {
        return;
    }
    let from = parent(world, entity).map(|old| global_transform(world, old)).unwrap_or_default();
    let into = to.map(|(new, _)| global_transform(world, new)).unwrap_or_default();
    if from != into
        && let Some(mut transform) = world.get_mut::<Transform>(entity)
    {
        *transform = from.mul_transform(*transform).reparented_to(&into);
    }
    let Ok(mut moved) = world.get_entity_mut(entity) else { return };
    let Some((parent, index)) = to else {
        moved.remove::<ChildOf>();
        return;
    };
    moved.insert(ChildOf(parent));
    // An observer may have despawned or moved either.
    if let Some(mut children) = world.get_mut::<Children>(parent).filter(|children| children.last() == Some(&entity)) {
        let children = children.collection_mut_risky();
        let index = index.min(children.len() - 1);
        children[index..].rotate_right(1);
    }
}
