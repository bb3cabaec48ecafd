//! The components of declared types, which have no Rust type behind them.

use std::{alloc::Layout, mem::ManuallyDrop};

use bevy_ecs::{
    component::{ComponentCloneBehavior, ComponentDescriptor, ComponentId, StorageType},
    prelude::*,
    ptr::OwningPtr,
};
use smallvec::SmallVec;

use super::WorldComponentId;

/// A whole packed value, with entity fields as their entities' bits. Each declared type is a component of its own with
/// this content.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Data(SmallVec<u8, 24>);

impl Data {
    pub fn new(packed: &[u8]) -> Self {
        Self(packed.into())
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn set_entity(&mut self, at: usize, entity: Entity) {
        self.0[at..at + size_of::<u64>()].copy_from_slice(&entity.to_bits().to_le_bytes());
    }
}

/// A component whose content is [`Data`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct DeclaredId(pub(super) WorldComponentId);

impl DeclaredId {
    pub fn register(world: &mut World, name: &str) -> Self {
        /// # Safety
        /// `data` points to a `Data`.
        unsafe fn drop_data(data: OwningPtr) {
            // SAFETY: the caller's promise.
            unsafe { data.drop_as::<Data>() }
        }
        let clone = ComponentCloneBehavior::Custom(|source, context| {
            // SAFETY: Bevy calls this for this component only, whose content is `Data`.
            let copy = ManuallyDrop::new(unsafe { source.ptr().deref::<Data>() }.clone());
            // SAFETY: the target is the same component, and takes over the copy, which is not dropped here.
            unsafe { context.write_target_component_ptr((&*copy).into()) }
        });
        let layout = Layout::new::<Data>();
        // SAFETY: the layout and the drop function are those of `Data`, which is `Send` and `Sync`.
        let descriptor = unsafe {
            ComponentDescriptor::new_with_layout(
                name.to_owned(),
                StorageType::Table,
                layout,
                Some(drop_data),
                true,
                false,
                clone,
                None,
            )
        };
        let id = world.register_component_with_descriptor(descriptor);
        Self(WorldComponentId::new(world, id))
    }

    pub fn id(self) -> ComponentId {
        self.0.id
    }

    pub fn get(self, world: &World, entity: Entity) -> Option<&Data> {
        // SAFETY: `register` made this component with `Data` as its content.
        self.0.get(world, entity).map(|value| unsafe { value.deref() })
    }

    pub fn get_mut<'w>(self, entity: &'w mut EntityWorldMut) -> Option<&'w mut Data> {
        // SAFETY: `register` made this component with `Data` as its content.
        self.0.get_mut(entity).map(|value| unsafe { value.deref_mut() })
    }
}
