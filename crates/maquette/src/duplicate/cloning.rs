//! Clones a component so that its entity fields point at the copies before any hook sees it. Bevy maps only those fields that
//! are marked for it.

use bevy_ecs::{
    entity::{ComponentCloneCtx, SourceComponent},
    prelude::*,
};
use bevy_reflect::PartialReflect;

use crate::types::part_mut;

/// For a component that reflection can clone.
pub(super) fn clone_repointed(source: &SourceComponent, context: &mut ComponentCloneCtx) {
    let Some(registry) = context.type_registry().cloned() else { return };
    let copy = source.read_reflect(&registry.read()).and_then(|value| value.reflect_clone().ok());
    if let Some(mut copy) = copy {
        repoint(copy.as_partial_reflect_mut(), context.entity_mapper());
        context.write_target_component_reflect(copy);
    }
}

/// Sets and the keys of maps cannot be changed in place, and are mended once the copy is whole.
fn repoint(value: &mut dyn PartialReflect, mapper: &mut dyn EntityMapper) {
    if let Some(entity) = value.try_downcast_mut::<Entity>() {
        *entity = mapper.get_mapped(*entity);
        return;
    }
    for index in 0.. {
        let Some(part) = part_mut(value, index) else { return };
        repoint(part, mapper);
    }
}
