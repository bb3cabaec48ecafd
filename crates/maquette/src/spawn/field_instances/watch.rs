//! Finds the `instantiate` fields that systems have set, through Bevy's change detection.

use bevy_ecs::{
    change_detection::Tick, component::ComponentId, lifecycle::RemovedComponentEntity, message::MessageCursor,
    prelude::*,
};
use hashbrown::HashMap;
use maquette_core::schema::DefinitionRef;

use crate::{
    components::Streaming,
    hierarchy::{self, has},
    prototype::PrototypeCache,
};

#[derive(Resource, Default)]
pub(crate) struct FieldWatch {
    last_look: Option<Tick>,
    removals: HashMap<ComponentId, MessageCursor<RemovedComponentEntity>>,
    /// The changes in trees that were streaming in or out at the last look.
    postponed: Vec<(Entity, DefinitionRef)>,
}

/// Lets the instances follow each component that has been added, changed or removed since the last call.
pub(crate) fn follow_changes(world: &mut World) {
    let Some(cache) = PrototypeCache::get(world).filter(|it| !it.context.types.instantiating.is_empty()).cloned()
    else {
        return;
    };
    for (owner, component) in find_changes(world, &cache) {
        if is_streaming(world, owner) {
            world.resource_mut::<FieldWatch>().postponed.push((owner, component));
        } else {
            super::follow_or_report(world, owner, component);
        }
    }
}

fn is_streaming(world: &World, entity: Entity) -> bool {
    hierarchy::self_and_ancestors(world, entity).any(|at| has::<Streaming>(world, at))
}

fn find_changes(world: &mut World, cache: &PrototypeCache) -> Vec<(Entity, DefinitionRef)> {
    let types = &cache.context.types;
    let now = world.increment_change_tick();
    let mut watch = std::mem::take(&mut *world.resource_mut::<FieldWatch>());
    let last_look = watch.last_look.replace(now);
    let mut changes = std::mem::take(&mut watch.postponed);
    for &component in &types.instantiating {
        let Some(id) = types.holder(component) else { continue };
        for entity in hierarchy::entities_with_id(world, id) {
            let ticks = world.entity(entity).get_change_ticks_by_id(id);
            if last_look.is_none_or(|last| ticks.is_some_and(|ticks| ticks.is_changed(last, now))) {
                changes.push((entity, component));
            }
        }
        if let Some(removals) = world.removed_components().get(id) {
            let removed = watch.removals.entry(id).or_default().read(removals);
            changes.extend(removed.map(|entity| (entity.clone().into(), component)));
        }
    }
    *world.resource_mut::<FieldWatch>() = watch;
    changes
}
