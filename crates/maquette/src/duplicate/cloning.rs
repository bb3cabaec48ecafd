//! Clones a component so that its entity fields point at the copies before any hook sees it. Bevy maps only those fields that
//! are marked for it.

use bevy_ecs::{
    entity::{ComponentCloneCtx, SourceComponent},
    prelude::*,
};
use bevy_reflect::{PartialReflect, ReflectMut};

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
        let part = match value.reflect_mut() {
            ReflectMut::Struct(value) => value.field_at_mut(index),
            ReflectMut::TupleStruct(value) => value.field_mut(index),
            ReflectMut::Tuple(value) => value.field_mut(index),
            ReflectMut::List(value) => value.get_mut(index),
            ReflectMut::Array(value) => value.get_mut(index),
            ReflectMut::Enum(value) => value.field_at_mut(index),
            _ => None,
        };
        let Some(part) = part else { return };
        repoint(part, mapper);
    }
}
