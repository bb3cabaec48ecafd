//! Collects the components of one entity, and writes them in a single step.

use std::{alloc::Layout, any::Any, marker::PhantomData, mem::ManuallyDrop, ptr::NonNull};

use bevy_ecs::{
    bundle::{BundleScratch, BundleWriter},
    component::ComponentId,
    prelude::*,
    ptr::{OwningPtr, PtrMut},
    relationship::RelationshipHookMode,
    world::WorldId,
};
use bevy_reflect::Reflect;

use super::{Bits, BitsIndex, Data, DeclaredId, NativeComponent, WorldComponentId, bits::AlignedBytes};

/// A change to a component on its way into the world.
pub(crate) type Modify<'a> = Option<&'a mut dyn FnMut(&mut dyn Any)>;

/// Space that is reused from one entity to the next.
#[derive(Default)]
pub(crate) struct Scratch {
    bundle: BundleScratch,
    value: AlignedBytes,
}

/// The ID of the component `T` in one world.
pub(crate) struct IdOf<T>(WorldComponentId, PhantomData<fn(T) -> T>);

impl<T: Component> IdOf<T> {
    pub fn new(world: &mut World) -> Self {
        let id = world.register_component::<T>();
        Self(WorldComponentId::new(world, id), PhantomData)
    }

    #[inline]
    pub fn get(&self) -> ComponentId {
        self.0.id
    }

    /// The component of each of these entities that has it. This spares looking its ID up each time.
    #[inline]
    pub fn of_each<'w>(&self, world: &'w World, entities: &'w [Entity]) -> impl Iterator<Item = &'w T> {
        let id = self.0;
        // SAFETY: `new` looked the ID up by the type `T`.
        entities.iter().filter_map(move |&entity| Some(unsafe { id.get(world, entity)?.deref::<T>() }))
    }
}

/// A name that borrows its text for good, so that its bits are a copy of it.
pub(crate) struct StaticName(Name);

impl StaticName {
    pub fn new(text: &'static str) -> Self {
        Self(Name::new(text))
    }
}

/// A component of any type, with the ID of that type.
pub(crate) struct Boxed {
    id: WorldComponentId,
    value: Box<dyn Any + Send + Sync>,
}

impl Boxed {
    /// `None` if the value is not a registered component.
    pub fn new(world: &World, value: Box<dyn Any + Send + Sync>) -> Option<Self> {
        let id = world.components().get_valid_id((*value).type_id())?;
        Some(Self { id: WorldComponentId::new(world, id), value })
    }

    pub fn id(&self) -> ComponentId {
        self.id.id
    }

    pub fn value_mut(&mut self) -> &mut dyn Any {
        &mut *self.value
    }
}

/// The components for one entity. Bevy panics if one is added twice.
pub(crate) struct Batch<'a> {
    world: WorldId,
    writer: BundleWriter<'a>,
    /// Room for a value that is made or changed before it is added.
    value: &'a mut AlignedBytes,
}

impl<'a> Batch<'a> {
    #[inline]
    pub fn new(world: WorldId, scratch: &'a mut Scratch) -> Self {
        Self { world, writer: scratch.bundle.writer(), value: &mut scratch.value }
    }

    /// Room for one value, until the next call.
    #[inline]
    pub(super) fn room(&mut self, layout: Layout) -> NonNull<u8> {
        self.value.clear();
        self.value.grow(layout).1
    }

    /// # Safety
    /// `value` points to a valid value of the component `id`, with this layout. The caller does not drop it.
    #[inline]
    pub(super) unsafe fn take(&mut self, id: WorldComponentId, value: NonNull<u8>, layout: Layout) {
        let id = id.in_world(self.world);
        // SAFETY: the caller's promise. The writer only reads the value, to copy it.
        unsafe { self.writer.push_component_by_id(id, OwningPtr::new(value), layout) }
    }

    /// # Safety
    /// The box holds a value of the component `id`.
    unsafe fn take_box<T: ?Sized>(&mut self, id: WorldComponentId, value: Box<T>) {
        let layout = Layout::for_value(&*value);
        // SAFETY: `ManuallyDrop<T>` has the layout of `T`. This box frees the memory and leaves the value to the world.
        let value = unsafe { Box::from_raw(Box::into_raw(value) as *mut ManuallyDrop<T>) };
        // SAFETY: the caller's promise.
        unsafe { self.take(id, NonNull::from(&*value).cast(), layout) }
    }

    #[inline]
    pub fn add<T: Component>(&mut self, id: &IdOf<T>, value: T) {
        let value = ManuallyDrop::new(value);
        // SAFETY: `id` is the ID of `T`.
        unsafe { self.take(id.0, NonNull::from(&value).cast(), Layout::new::<T>()) }
    }

    #[inline]
    pub fn add_name(&mut self, id: &IdOf<Name>, name: &StaticName) {
        // SAFETY: `id` is the ID of `Name`, and this one owns nothing.
        unsafe { self.take(id.0, NonNull::from(&name.0).cast(), Layout::new::<Name>()) }
    }

    #[inline]
    pub fn add_data(&mut self, declared: DeclaredId, value: Data) {
        let value = ManuallyDrop::new(value);
        // SAFETY: a declared component's content is `Data`.
        unsafe { self.take(declared.0, NonNull::from(&value).cast(), Layout::new::<Data>()) }
    }

    pub fn add_boxed(&mut self, boxed: Boxed) {
        // SAFETY: the ID was looked up by the value's type, which `dyn Any` cannot change in place.
        unsafe { self.take_box(boxed.id, boxed.value) }
    }

    pub fn add_reflected(&mut self, component: &NativeComponent, value: Box<dyn Reflect>) {
        component.assert_is_type_of(&*value);
        // SAFETY: the value has the component's type.
        unsafe { self.take_box(component.id, value) }
    }

    /// Adds a copy of a kept value.
    #[inline]
    pub fn add_bits(&mut self, bits: &Bits, index: BitsIndex) {
        let (value, shape) = bits.get(index);
        // SAFETY: `Bits` keeps only values whose bits are a copy of them, each with its own component and layout.
        unsafe { self.take(shape.id, value, shape.layout) }
    }

    /// Adds a copy of a kept value, with `entities` in its entity fields and then changed by `modify`.
    pub fn add_changed_bits(
        &mut self,
        bits: &Bits,
        index: BitsIndex,
        entities: impl Iterator<Item = Entity>,
        modify: Modify,
    ) {
        let (original, shape) = bits.get(index);
        let copy = self.room(shape.layout);
        // SAFETY: both places have this layout, and the bits of the value are a copy of it.
        unsafe { copy.copy_from_nonoverlapping(original, shape.layout.size()) };
        for (&offset, entity) in shape.entity_offsets.iter().zip(entities) {
            // SAFETY: an `Entity` field of this very value lies at the offset, so the value stays valid.
            unsafe { copy.add(offset).cast().write(entity) }
        }
        if let (Some(modify), Some(from_ptr)) = (modify, &shape.from_ptr) {
            // SAFETY: the copy is a value of the type of `from_ptr`, and nothing else borrows it.
            modify(unsafe { from_ptr.ptr_as_reflect_mut(PtrMut::new(copy)) }.as_any_mut());
        }
        // SAFETY: the copy is a value of this component, and its room never drops it.
        unsafe { self.take(shape.id, copy, shape.layout) }
    }

    /// Writes the components in one step, running their hooks and observers.
    #[inline]
    pub fn write(self, entity: &mut EntityWorldMut, mode: RelationshipHookMode) {
        assert!(entity.world().id() == self.world, "components were written to another world");
        // SAFETY: `take` has checked that every ID is of this world.
        unsafe { self.writer.write_with_relationship_hook_insert_mode(entity, mode) }
    }
}
