//! Walks and changes the live hierarchy. Nothing here recurses.

use bevy_ecs::prelude::*;
use bevy_transform::components::{GlobalTransform, Transform};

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
pub(crate) fn line(world: &World, entity: Entity) -> impl Iterator<Item = Entity> {
    std::iter::once(entity).chain(ancestors(world, entity))
}

/// From the transforms themselves, since propagation may be a frame behind.
pub(crate) fn space(world: &World, entity: Entity) -> GlobalTransform {
    let locals = line(world, entity).filter_map(|at| world.get::<Transform>(at));
    locals.fold(GlobalTransform::IDENTITY, |below, local| GlobalTransform::from(*local) * below)
}

/// Some entities and those below them, depth first, but for the subtrees that `enters` refuses.
pub(crate) fn walk(world: &World, tops: &[Entity], mut enters: impl FnMut(EntityRef) -> bool) -> Vec<Entity> {
    let (mut all, mut open): (_, Vec<Entity>) = (Vec::new(), tops.iter().rev().copied().collect());
    while let Some(entity) = open.pop().filter(|_| all.len() <= world.entities().len() as usize) {
        if let Some(entity) = world.get_entity(entity).ok().filter(|entity| enters(*entity)) {
            all.push(entity.id());
            open.extend(entity.get::<Children>().into_iter().flat_map(|children| children.iter().rev()));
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
            None => _ = open.pop(),
        }
    };
    std::iter::from_fn(next).take(world.entities().len() as usize)
}

/// An entity and those below it: children before their parent, and siblings in order.
pub(crate) fn children_first(world: &World, top: Entity) -> Vec<Entity> {
    let (mut all, mut open) = (Vec::new(), vec![top]);
    while let Some(entity) = open.pop().filter(|_| all.len() <= world.entities().len() as usize) {
        all.push(entity);
        open.extend_from_slice(children(world, entity));
    }
    all.reverse();
    all
}

/// The names from the top of the hierarchy down to an entity, each behind a `/`. One with no name shows its ID.
pub(crate) fn path(world: &World, entity: Entity) -> String {
    let line: Vec<Entity> = line(world, entity).collect();
    let name = |at: Entity| world.get::<Name>(at).map_or_else(|| at.to_string(), Name::to_string);
    line.into_iter().rev().map(|at| format!("/{}", name(at))).collect()
}

/// Moves an entity below another, or to the top, and leaves it where it is in space. Nothing happens if the other
/// is gone, or stands below it.
pub(crate) fn reparent_in_place(world: &mut World, entity: Entity, to: Option<(Entity, usize)>) {
    let is_unfit = |up: Entity| {
        !world.entities().contains_spawned(up) || up == entity || ancestors(world, up).any(|it| it == entity)
    };
    if to.is_some_and(|(parent, _)| is_unfit(parent)) {
        return;
    }
    let space = |of: Option<Entity>| of.map(|of| space(world, of)).unwrap_or_default();
    let (from, into) = (space(parent(world, entity)), space(to.map(|(parent, _)| parent)));
    if let Some(mut transform) = world.get_mut::<Transform>(entity).filter(|_| from != into) {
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
