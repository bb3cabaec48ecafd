//! Systems do not see a disabled entity, and by the time that it is enabled they take its components for old. So one that
//! was spawned, loaded or duplicated disabled would never get its mesh or its collider.

use bevy_ecs::{entity_disabling::Disabled, prelude::*, world::DeferredWorld};

use crate::{components::Unseen, prototype::PrototypeCache};

/// Makes the saved components that no system has seen count as new when `Disabled` goes.
pub(crate) fn mark_as_added(enabled: On<Remove<Disabled>>, mut world: DeferredWorld) {
    let now = world.read_change_tick();
    let Some(cache) = PrototypeCache::get(&world).cloned() else { return };
    let Some(disabled) = world.entity(enabled.entity).get_change_ticks::<Disabled>() else { return };
    let types = &cache.context.types;
    let ids: Vec<_> = types.saved_on(&world, enabled.entity).into_iter().filter_map(|it| types.holder(it)).collect();
    let is_unseen = world.entity(enabled.entity).contains::<Unseen>();
    if is_unseen {
        world.commands().entity(enabled.entity).try_remove::<Unseen>();
    }
    let mut entity = world.entity_mut(enabled.entity);
    for id in ids {
        if let Ok(mut component) = entity.get_mut_by_id(id)
            && (is_unseen || !disabled.added.is_newer_than(component.added(), now))
        {
            component.set_added();
        }
    }
}
