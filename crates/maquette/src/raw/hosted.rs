//! Components whose memory a host language lays out.

use std::{alloc::Layout, ptr::NonNull, sync::Arc};

use bevy_ecs::{
    component::{ComponentDescriptor, ComponentId},
    prelude::*,
};
use hashbrown::HashMap;
use maquette_core::{
    Code, Diagnostic,
    schema::{Definition, Role, SchemaBuilder, TypeRef},
};

use super::{Batch, Bits, BitsIndex, WorldComponentId, bits::AlignedBytes};

/// A type of the host's, with the way between its values and [packed](maquette_core::value) ones. Packed values are
/// whole, and their entity fields hold the entities' bits.
///
/// # Safety
/// [`create`](Self::create) must leave a value that fits the descriptor. If that has no drop function, the value's bits
/// must be a copy of it.
pub unsafe trait HostType: Send + Sync + 'static {
    /// Where files may write it.
    fn role(&self) -> Role;

    /// Describes it to a schema. `named` is for sharing the types that several definitions use.
    fn define(&self, schema: &mut SchemaBuilder, named: &mut HashMap<String, TypeRef>) -> Definition;

    /// How the world stores it. The alignment is at most 16.
    fn descriptor(&self) -> ComponentDescriptor;

    /// Why the type cannot hold a value, if it cannot.
    fn refusal(&self, packed: &[u8]) -> Option<String>;

    /// Makes a value from a packed one that it does not refuse.
    ///
    /// # Safety
    /// `place` is aligned, and writable for the descriptor's size.
    unsafe fn create(&self, packed: &[u8], place: NonNull<u8>);

    /// Changes a value, and keeps what files cannot spell of it.
    ///
    /// # Safety
    /// `value` is a value of this type that nothing else borrows.
    unsafe fn assign(&self, packed: &[u8], value: NonNull<u8>);

    /// Appends a value, packed. `None` if files cannot spell it.
    ///
    /// # Safety
    /// `value` is a value of this type.
    unsafe fn pack(&self, value: NonNull<u8>, out: &mut Vec<u8>) -> Option<()>;
}

/// The component of a host's type in one world.
#[derive(Clone)]
pub(crate) struct HostComponent {
    id: WorldComponentId,
    ty: Arc<dyn HostType>,
    layout: Layout,
    needs_drop: bool,
}

impl HostComponent {
    pub fn register(world: &mut World, ty: Arc<dyn HostType>) -> Self {
        let id = world.register_component_with_descriptor(ty.descriptor());
        let info = world.components().get_info(id).expect("it has just been registered");
        assert!(info.layout().align() <= AlignedBytes::ALIGNMENT);
        Self { id: WorldComponentId::new(world, id), ty, layout: info.layout(), needs_drop: info.drop().is_some() }
    }

    pub fn id(&self) -> ComponentId {
        self.id.id
    }

    /// An error if the type cannot hold a value.
    pub fn check(&self, packed: &[u8]) -> Result<(), Box<Diagnostic>> {
        match self.ty.refusal(packed) {
            Some(reason) => Err(Box::new(Diagnostic::error(Code::InvalidValue, reason).hint("change the value"))),
            None => Ok(()),
        }
    }

    /// Appends the component, packed. `None` if the entity lacks it, or files cannot hold its value.
    pub fn read(&self, world: &World, entity: Entity, out: &mut Vec<u8>) -> Option<()> {
        let value = self.id.get(world, entity)?;
        // SAFETY: the ID was registered with this type's descriptor.
        unsafe { self.ty.pack(value.into(), out) }
    }

    pub fn assign(&self, entity: &mut EntityWorldMut, packed: &[u8]) {
        if let Some(value) = self.id.get_mut(entity) {
            // SAFETY: the ID was registered with this type's descriptor, and nothing else borrows the entity.
            unsafe { self.ty.assign(packed, value.into()) }
        }
    }
}

impl Bits {
    /// Keeps a value of a host's type with no entity fields, if its bits are a copy of it.
    pub fn push_hosted(&mut self, component: &HostComponent, packed: &[u8]) -> Option<BitsIndex> {
        if component.needs_drop {
            return None;
        }
        // SAFETY: `push_with` gives an aligned place of the descriptor's size.
        let create = |place| unsafe { component.ty.create(packed, place) };
        // SAFETY: by the contract of `HostType`, `create` leaves a value whose bits are a copy of it.
        let pushed = unsafe { self.push_with(component.id, component.layout, None, Default::default(), create) };
        pushed.map(|(index, _)| index)
    }
}

impl Batch<'_> {
    pub fn add_hosted(&mut self, component: &HostComponent, packed: &[u8]) {
        let place = self.room(component.layout);
        // SAFETY: the place is aligned and of the descriptor's size, and it never drops the value that the world takes.
        unsafe {
            component.ty.create(packed, place);
            self.take(component.id, place, component.layout);
        }
    }
}
