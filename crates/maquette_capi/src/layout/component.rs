//! Reads and writes the C structs that a world holds. Only this file pairs a component's ID with a struct's layout.

use std::{ptr::NonNull, sync::Arc};

use bevy_ecs::{
    component::ComponentId,
    prelude::*,
    ptr::OwningPtr,
    resource::IsResource,
    world::{DeferredWorld, WorldId},
};
use maquette_core::schema::{Metadata, Role};

use super::stored::{OwnedStruct, StructType, stored_layout, struct_offset};
use crate::{shape::Structure, status::Outcome};

/// The component that holds the values of a C struct in one world.
#[derive(Clone)]
pub(crate) struct StructComponent {
    world: WorldId,
    id: ComponentId,
    of: Arc<Structure>,
}

impl StructComponent {
    /// Lets a world's files use a struct. Gives `None` for a relation, whose pairs are no component of their own.
    pub fn register(world: &mut World, of: Arc<Structure>, role: Role, metadata: Metadata) -> Outcome<Option<Self>> {
        let id = maquette::host::add_type(world, Arc::new(StructType { of: of.clone(), role, metadata }))?;
        Ok(id.map(|id| Self { world: world.id(), id, of }))
    }

    /// The component's ID. Panics for another world, in which the same ID would stand for another layout.
    #[inline]
    pub fn id_in(&self, world: &World) -> ComponentId {
        assert!(world.id() == self.world, "`{}` belongs to another world", self.of.name());
        self.id
    }

    /// The `sizeof` of the struct.
    #[inline]
    pub fn size(&self) -> usize {
        self.of.size()
    }

    /// The bytes from one value to the next in a table's column.
    pub fn stride(&self) -> usize {
        stored_layout(&self.of).size()
    }

    /// The address of an entity's struct, for C to use.
    #[inline]
    pub fn address(&self, world: &World, entity: Entity) -> Option<*mut u8> {
        let stored = world.get_by_id(entity, self.id_in(world))?;
        Some(stored.as_ptr().cast_mut().wrapping_add(struct_offset(&self.of)))
    }

    /// Copies a struct of C's, so that it can be written into the world now or later.
    ///
    /// # Safety
    /// `value` is readable for [`size`](Self::size) bytes, and its text and list fields are null or valid.
    pub unsafe fn copy_of(&self, value: NonNull<u8>) -> Outcome<StructValue> {
        // SAFETY: the caller's promise.
        let value = unsafe { OwnedStruct::copy_of(&self.of, value.as_ptr())? };
        Ok(StructValue { component: self.clone(), value })
    }
}

/// A value for a [`StructComponent`] that depends on none of the caller's memory.
pub(crate) struct StructValue {
    component: StructComponent,
    value: OwnedStruct,
}

impl StructValue {
    /// Replaces an entity's value in place. Hands this value back if the entity has none.
    pub fn overwrite(self, mut world: DeferredWorld, entity: Entity) -> Result<(), Self> {
        let id = self.component.id_in(&world);
        let Some(stored) = world.get_mut_by_id(entity, id) else { return Err(self) };
        // SAFETY: in this world, the ID is that of this struct.
        unsafe { self.value.overwrite(stored.into_inner().into()) };
        Ok(())
    }

    /// Adds the value to an entity, unless that is gone. With no entity, the value is a resource.
    pub fn insert(self, world: &mut World, entity: Option<Entity>) {
        let id = self.component.id_in(world);
        let entity = match entity.or_else(|| world.resource_entities().get(id)) {
            Some(entity) => entity,
            None => world.spawn(IsResource::new(id)).id(),
        };
        let Ok(mut entity) = world.get_entity_mut(entity) else { return };
        self.value.into_stored(|stored| {
            // SAFETY: in this world, the ID is that of this struct. The world takes over the value.
            unsafe { entity.insert_by_id(id, OwningPtr::new(stored)) };
        });
    }
}
