//! Does the work of the hierarchy's hooks, which writing skips. An observer of one entity may despawn or reparent another
//! that is not written yet, and that must be respected too.

use bevy_ecs::{prelude::*, relationship::RelationshipTarget};

use crate::hierarchy;

/// Lists a child among the children of a parent that is not being written.
pub(super) fn add_to_children(world: &mut World, child: Entity, parent: Entity) {
    let Ok(mut parent) = world.get_entity_mut(parent) else {
        // An observer of an earlier instance has despawned the parent.
        return hierarchy::despawn_if_alive(world, child);
    };
    if let Some(mut children) = parent.get_mut::<Children>() {
        children.collection_mut_risky().push(child);
    } else {
        parent.insert(Children::from_collection_risky(vec![child]));
    }
}

fn remove_from_children(world: &mut World, child: Entity, parent: Option<Entity>) {
    let Some(mut parent) = parent.and_then(|parent| world.get_entity_mut(parent).ok()) else { return };
    let Some(mut siblings) = parent.get_mut::<Children>() else { return };
    siblings.collection_mut_risky().retain(|&sibling| sibling != child);
    if siblings.is_empty() {
        parent.remove::<Children>();
    }
}

/// Unlists an entity that was despawned before it was written, and despawns the children that it would have had.
#[cold]
pub(super) fn tidy_after_early_despawn(
    world: &mut World,
    entity: Entity,
    parent: Option<Entity>,
    children: Vec<Entity>,
) {
    remove_from_children(world, entity, parent);
    for child in children {
        if world.get::<ChildOf>(child).is_none() {
            hierarchy::despawn_if_alive(world, child);
        }
    }
}

/// Changes the planned `parent` and `children` so that an entity keeps those that it got before it was written.
#[cold]
pub(super) fn keep_early_changes(entity: &mut EntityWorldMut, parent: &mut Option<Entity>, children: &mut Vec<Entity>) {
    let id = entity.id();
    if let Some(given) = entity.get::<Children>() {
        let added: Vec<Entity> = given.iter().filter(|child| !children.contains(child)).collect();
        children.extend(added);
    }
    let Some(&ChildOf(given)) = entity.get() else { return };
    let planned = parent.take();
    entity.world_scope(|world| {
        if planned != Some(given) {
            return remove_from_children(world, id, planned);
        }
        // The planned parent lists it already, and the hook has listed it a second time.
        if let Some(mut siblings) = world.get_mut::<Children>(given)
            && let Some(last) = siblings.iter().rposition(|sibling| sibling == id)
        {
            siblings.collection_mut_risky().remove(last);
        }
    });
}
