//! Applies changes to an instance's entities, names, parents and order.

use bevy_ecs::{
    entity::{EntityHashMap, EntityHashSet},
    prelude::*,
};
use maquette_core::{Scene, internal::SceneDiff};

use crate::{
    context::log_failure,
    hierarchy::{self, is_alive},
    instance::{self, Instance},
    prototype::Prepared,
};

/// For the root of an instance, the live entities that have been saved into its files, with their new addresses.
/// The next reload makes them members, rather than spawning them a second time.
#[derive(Resource, Default)]
pub(crate) struct Adoptions(pub EntityHashMap<Vec<(String, Entity)>>);

/// For each new row, the entity that it has already. A new row below one that the game has despawned gets the
/// placeholder, and so is left out.
pub(super) fn present_entities(
    world: &mut World,
    root: Entity,
    (new, diff): (&Prepared, &SceneDiff),
    old_entities: &[Entity],
) -> Vec<Option<Entity>> {
    let mut present: Vec<_> = diff.old_row.iter().map(|row| row.map(|row| old_entities[row as usize])).collect();
    for (address, entity) in world.resource_mut::<Adoptions>().0.remove(&root).unwrap_or_default() {
        if let Some(row) = new.scene.find(Scene::ROOT, &address)
            && present[row as usize].is_none_or(|former| !is_alive(world, former))
        {
            present[row as usize] = Some(entity);
            if let Ok(mut entity) = world.get_entity_mut(entity) {
                entity.remove::<Instance>();
            }
        }
    }
    // An adopted entity is not written, but may now need a `Transform` for the sake of its descendants.
    for step in new.steps.iter().filter(|step| step.supplied != 0 && diff.old_row[step.row as usize].is_none()) {
        let Some(mut entity) = present[step.row as usize].and_then(|it| world.get_entity_mut(it).ok()) else {
            continue;
        };
        for definition in new.context.types.propagated_in(step.supplied) {
            log_failure(new.context.insert_default(&mut entity, definition));
        }
    }
    for &row in &diff.added {
        let parent = new.scene.parent(row).and_then(|parent| present[parent as usize]);
        if parent.is_some_and(|parent| !is_alive(world, parent)) {
            present[row as usize].get_or_insert(Entity::PLACEHOLDER);
        }
    }
    present
}

/// Moves, renames and reorders entities as the file has.
pub(super) fn rearrange(world: &mut World, diff: &SceneDiff, entities: &[Entity]) {
    for &row in &diff.moved {
        let entity = entities[row as usize];
        let parent = entities[diff.new.parent(row).unwrap_or(Scene::ROOT) as usize];
        if is_alive(world, parent)
            && !hierarchy::is_within(world, parent, entity)
            && hierarchy::parent(world, entity) != Some(parent)
            && let Ok(mut entity) = world.get_entity_mut(entity)
        {
            entity.insert(ChildOf(parent));
        }
    }
    for &row in &diff.renamed {
        // A name that the game gave stays.
        let old_name = diff.old_row[row as usize].map(|old_row| diff.old.name(old_row));
        if let Ok(mut entity) = world.get_entity_mut(entities[row as usize])
            && entity.get::<Name>().map(Name::as_str) == old_name
        {
            entity.insert(Name::new(diff.new.name(row).to_owned()));
        }
    }
    // The authored children take each other's places, and those that the game added keep theirs.
    for &row in &diff.rearranged {
        let parent = entities[row as usize];
        let authored = diff.new.children(row).map(|child| entities[child as usize]);
        let authored: Vec<Entity> = authored.filter(|&child| hierarchy::parent(world, child) == Some(parent)).collect();
        let is_authored: EntityHashSet = authored.iter().copied().collect();
        if let Some(mut children) = world.get_mut::<Children>(parent) {
            let places = children.collection_mut_risky().iter_mut().filter(|child| is_authored.contains(*child));
            for (place, child) in places.zip(authored) {
                *place = child;
            }
        }
    }
}

/// Despawns what the file has dropped. What the game has put below it moves up.
pub(super) fn despawn_removed(world: &mut World, diff: &SceneDiff, old_entities: &[Entity]) {
    for &row in diff.removed.iter().rev() {
        let entity = old_entities[row as usize];
        // One that is still a member has been adopted at another address.
        if instance::member_of(world, entity).is_some() {
            continue;
        }
        let heir = hierarchy::parent(world, entity).unwrap_or(old_entities[Scene::ROOT as usize]);
        for child in instance::guests_below(world, entity, |_| false) {
            let place = if hierarchy::is_within(world, heir, child) { None } else { Some((heir, usize::MAX)) };
            hierarchy::reparent_in_place(world, child, place);
        }
        hierarchy::despawn_if_alive(world, entity);
    }
}
