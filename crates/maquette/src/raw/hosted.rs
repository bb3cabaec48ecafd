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

use super::{Batch, Bits, Block};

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

    /// Makes a value.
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

#[derive(Clone)]
pub(crate) struct HostComponent {
    id: ComponentId,
    ty: Arc<dyn HostType>,
    layout: Layout,
    needs_drop: bool,
}

impl HostComponent {
    pub fn register(world: &mut World, ty: Arc<dyn HostType>) -> Self {
        let id = world.register_component_with_descriptor(ty.descriptor());
        let info = world.components().get_info(id).expect("it has just been registered");
        assert!(info.layout().align() <= align_of::<Block>());
        Self { id, ty, layout: info.layout(), needs_drop: info.drop().is_some() }
    }

    pub fn id(&self) -> ComponentId {
        self.id
    }

    pub fn check(&self, packed: &[u8]) -> Result<(), Box<Diagnostic>> {
        let refused = |why| Box::new(Diagnostic::error(Code::InvalidValue, why).hint("change the value"));
        self.ty.refusal(packed).map(refused).map_or(Ok(()), Err)
    }

    pub fn read(&self, entity: EntityRef, out: &mut Vec<u8>) -> Option<()> {
        // SAFETY: the ID was registered with this type's descriptor.
        unsafe { self.ty.pack(entity.get_by_id(self.id).ok()?.into(), out) }
    }

    pub fn assign(&self, entity: &mut EntityWorldMut, packed: &[u8]) {
        if let Ok(value) = entity.get_mut_by_id(self.id) {
            // SAFETY: as in `read`, and the entity is borrowed alone.
            unsafe { self.ty.assign(packed, value.into_inner().into()) }
        }
    }

    /// Keeps a value among `bits`, if its bits are a copy of it, and gives its offset.
    pub fn keep(&self, bits: &mut Bits, packed: &[u8]) -> Option<usize> {
        (!self.needs_drop).then(|| self.create(bits, packed))
    }

    fn create(&self, bits: &mut Bits, packed: &[u8]) -> usize {
        let at = bits.make_room(self.layout);
        // SAFETY: there is room at that offset, aligned.
        unsafe { self.ty.create(packed, NonNull::new_unchecked(bits.start_mut().add(at))) };
        at
    }
}

impl Batch<'_> {
    pub fn add_hosted(&mut self, component: &HostComponent, packed: &[u8]) {
        self.value.len = 0;
        component.create(self.value, packed);
        // SAFETY: a new value starts the blocks, and they never drop what they hold.
        unsafe {
            let value = NonNull::new_unchecked(self.value.start_mut());
            self.take(component.id, value, component.layout);
        }
    }

    /// Adds a copy of the value that [`HostComponent::keep`] put `at`.
    #[inline]
    pub fn add_hosted_bits(&mut self, component: &HostComponent, bits: &Bits, at: usize) {
        // SAFETY: a value of this component lies there, aligned, and its bits make a copy.
        unsafe { self.take(component.id, NonNull::from(&bits.blocks[..]).cast::<u8>().add(at), component.layout) }
    }
}
