//! Components whose types are known only at run time: reading them, copying their bits, and writing several at once.
//!
//! What its unsafe code relies on from the rest of the crate:
//! - A [`NativeComponent`] describes one Rust type, and its `id` is that type's in the world that it is used with.
//! - The ID in a `Binding::Declared` came from [`register_declared`] on that world.
//!
//! Both hold because `Types` is built from one world, and a prototype refuses any other.
#![expect(unsafe_code, reason = "Bevy writes and reads components of run-time types only through pointers")]

mod hosted;

use std::{
    alloc::Layout,
    any::Any,
    mem::{ManuallyDrop, MaybeUninit},
    ptr::NonNull,
};

use bevy_ecs::{
    bundle::{BundleScratch, BundleWriter},
    component::{ComponentCloneBehavior, ComponentDescriptor, ComponentId, StorageType},
    prelude::*,
    ptr::OwningPtr,
    relationship::RelationshipHookMode,
};
use bevy_reflect::Reflect;
pub(crate) use hosted::HostComponent;
pub use hosted::HostType;

use crate::{Data, native::PlainLayout, types::NativeComponent};

/// Registers a new component that holds [`Data`].
pub(crate) fn register_declared(world: &mut World, name: &str) -> ComponentId {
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
    // SAFETY: the layout and the drop function are those of `Data`, which is `Send` and `Sync`.
    let descriptor = unsafe {
        let layout = Layout::new::<Data>();
        ComponentDescriptor::new_with_layout(
            name.to_owned(),
            StorageType::Table,
            layout,
            Some(drop_data),
            true,
            clone,
            None,
        )
    };
    world.register_component_with_descriptor(descriptor)
}

pub(crate) fn data(entity: EntityRef<'_>, declared: ComponentId) -> Option<&Data> {
    // SAFETY: a declared component's content is `Data`.
    entity.get_by_id(declared).ok().map(|value| unsafe { value.deref() })
}

pub(crate) fn reflect<'w>(entity: EntityRef<'w>, component: &NativeComponent) -> Option<&'w dyn Reflect> {
    // SAFETY: `id` and `from_ptr` are of the same type.
    entity.get_by_id(component.id).ok().map(|value| unsafe { component.from_ptr.as_reflect(value) })
}

pub(crate) fn data_mut<'w>(entity: &'w mut EntityWorldMut, declared: ComponentId) -> Option<&'w mut Data> {
    // SAFETY: a declared component's content is `Data`.
    entity.get_mut_by_id(declared).ok().map(|value| unsafe { value.into_inner().deref_mut() })
}

/// It marks the component as changed. `None` for one that is immutable.
#[inline]
pub(crate) fn reflect_mut<'w>(
    entity: &'w mut EntityWorldMut,
    component: &NativeComponent,
) -> Option<&'w mut dyn Reflect> {
    // SAFETY: `id` and `from_ptr` are of the same type.
    entity
        .get_mut_by_id(component.id)
        .ok()
        .map(|value| unsafe { component.from_ptr.as_reflect_mut(value.into_inner()) })
}

/// Appends a component that is only scalars and entity fields, packed, without reflection.
#[inline]
pub(crate) fn read_plain(entity: EntityRef, component: &NativeComponent, out: &mut Vec<u8>) -> Option<()> {
    let (plain, _) = component.plain.as_ref()?;
    let (value, start) = (entity.get_by_id(component.id).ok()?.as_ptr(), out.len());
    out.extend_from_slice(&plain.blank);
    for (run, offset) in &plain.runs {
        // SAFETY: the layout was measured on this type, so the run covers scalar fields, which have no padding.
        out[start..][run.clone()].copy_from_slice(unsafe { std::slice::from_raw_parts(value.add(*offset), run.len()) });
    }
    for &(at, offset) in &plain.entities {
        // SAFETY: likewise, an `Entity` field lies at this offset.
        let target: Entity = unsafe { value.add(offset).cast::<Entity>().read() };
        out[start + at..][..size_of::<u64>()].copy_from_slice(&target.to_bits().to_le_bytes());
    }
    Some(())
}

#[derive(Clone, Copy)]
#[repr(align(16))]
struct Block(#[expect(dead_code, reason = "it is only read through pointers")] [MaybeUninit<u8>; 16]);

/// Values that can be copied bit by bit, each at an offset that suits its alignment.
#[derive(Default)]
pub(crate) struct Bits {
    blocks: Vec<Block>,
    len: usize,
}

impl Bits {
    /// Whether values of this component can be kept here, provided that they can be cloned at all.
    pub fn suits(component: &NativeComponent) -> bool {
        !component.needs_drop && component.layout.align() <= align_of::<Block>()
    }

    /// Adds a copy of a value of a component that [`suits`](Self::suits), and gives its offset.
    pub fn push(&mut self, component: &NativeComponent, value: &dyn Reflect) -> usize {
        assert!(Self::suits(component) && value.as_any().type_id() == component.from_ptr.type_id());
        // SAFETY: a value is readable for the size of its type.
        unsafe { self.push_from(std::ptr::from_ref(value).cast(), component.layout) }
    }

    /// Like [`push`](Self::push), with the scalars of `sample` taken from a whole packed value.
    pub fn push_plain(
        &mut self,
        component: &NativeComponent,
        (plain, sample): &(PlainLayout, Box<dyn Reflect>),
        packed: &[u8],
    ) -> usize {
        let at = self.push(component, &**sample);
        for (run, offset) in &plain.runs {
            let run = &packed[run.clone()];
            // SAFETY: the layout was measured on this sample, so the run covers scalar fields inside the copy. Any bits
            // are a valid number, and a packed `bool` is 0 or 1.
            unsafe { self.start_mut().add(at + offset).copy_from_nonoverlapping(run.as_ptr(), run.len()) }
        }
        at
    }

    /// # Safety
    /// `value` is readable for `layout.size()` bytes, and does not point into `self`.
    unsafe fn push_from(&mut self, value: *const u8, layout: Layout) -> usize {
        let at = self.make_room(layout);
        // SAFETY: the blocks now reach `len`.
        unsafe { self.start_mut().add(at).copy_from_nonoverlapping(value, layout.size()) };
        at
    }

    fn make_room(&mut self, layout: Layout) -> usize {
        let at = self.len.next_multiple_of(layout.align());
        self.len = at + layout.size();
        self.blocks.resize(self.len.div_ceil(size_of::<Block>()), Block([MaybeUninit::uninit(); 16]));
        at
    }

    fn start_mut(&mut self) -> *mut u8 {
        self.blocks.as_mut_ptr().cast()
    }

    pub fn shrink_to_fit(&mut self) {
        self.blocks.shrink_to_fit();
    }
}

/// A change to a component on its way into the world.
pub(crate) type Modify<'a> = Option<&'a mut dyn FnMut(&mut dyn Any)>;

/// Space that is reused from one entity to the next.
#[derive(Default)]
pub(crate) struct Scratch {
    bundle: BundleScratch,
    value: Bits,
}

/// The components for one entity. None may be added twice.
pub(crate) struct Batch<'a> {
    writer: BundleWriter<'a>,
    value: &'a mut Bits,
}

/// The ID of the component `T`.
pub(crate) struct IdOf<T>(ComponentId, std::marker::PhantomData<fn(T)>);

impl<T: Component> IdOf<T> {
    pub fn new(world: &mut World) -> Self {
        Self(world.register_component::<T>(), std::marker::PhantomData)
    }

    pub fn get(&self) -> ComponentId {
        self.0
    }
}

/// A name that borrows its text for good, so that its bits are a copy of it.
pub(crate) struct LastingName(Name);

impl LastingName {
    pub fn new(text: &'static str) -> Self {
        Self(Name::new(text))
    }
}

/// A component of any type, with the ID of that type.
pub(crate) struct Boxed {
    id: ComponentId,
    value: Box<dyn Any + Send + Sync>,
}

impl Boxed {
    /// `None` if the value is not a registered component.
    pub fn new(world: &World, value: Box<dyn Any + Send + Sync>) -> Option<Self> {
        Some(Self { id: world.components().get_valid_id((*value).type_id())?, value })
    }

    pub fn id(&self) -> ComponentId {
        self.id
    }

    pub fn value_mut(&mut self) -> &mut dyn Any {
        &mut *self.value
    }
}

impl<'a> Batch<'a> {
    #[inline]
    pub fn new(scratch: &'a mut Scratch) -> Self {
        Self { writer: scratch.bundle.writer(), value: &mut scratch.value }
    }

    /// # Safety
    /// `value` points to a valid value of the component `id`, with this layout. The caller does not drop it.
    #[inline]
    unsafe fn take(&mut self, id: ComponentId, value: NonNull<u8>, layout: Layout) {
        // SAFETY: the caller's promise. The writer only reads the value, to copy it.
        unsafe { self.writer.push_component_by_id(id, OwningPtr::new(value), layout) }
    }

    /// # Safety
    /// The box holds a value of the component `id`.
    unsafe fn take_box<T: ?Sized>(&mut self, id: ComponentId, value: Box<T>) {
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
    pub fn add_name(&mut self, id: &IdOf<Name>, name: &LastingName) {
        // SAFETY: `id` is the ID of `Name`, and this one owns nothing.
        unsafe { self.take(id.0, NonNull::from(&name.0).cast(), Layout::new::<Name>()) }
    }

    #[inline]
    pub fn add_data(&mut self, declared: ComponentId, value: Data) {
        let value = ManuallyDrop::new(value);
        // SAFETY: a declared component's content is `Data`.
        unsafe { self.take(declared, NonNull::from(&value).cast(), Layout::new::<Data>()) }
    }

    pub fn add_boxed(&mut self, boxed: Boxed) {
        // SAFETY: the ID was looked up by the value's type, which `dyn Any` cannot change in place.
        unsafe { self.take_box(boxed.id, boxed.value) }
    }

    pub fn add_reflected(&mut self, component: &NativeComponent, value: Box<dyn Reflect>) {
        assert_eq!(value.as_any().type_id(), component.from_ptr.type_id());
        // SAFETY: the value has the component's type.
        unsafe { self.take_box(component.id, value) }
    }

    /// Adds a copy of the value that `bits.push` put `at` for this component.
    #[inline]
    pub fn add_bits(&mut self, component: &NativeComponent, bits: &Bits, at: usize) {
        // SAFETY: a value of this component lies there, aligned. It can be cloned and has nothing to drop, so its bits
        // make a copy.
        unsafe { self.take(component.id, NonNull::from(&bits.blocks[..]).cast::<u8>().add(at), component.layout) }
    }

    /// Like [`add_bits`](Self::add_bits), with an entity written at each offset that was measured on that value.
    pub fn add_changed_bits(
        &mut self,
        component: &NativeComponent,
        (bits, at): (&Bits, usize),
        entities: impl Iterator<Item = (usize, Entity)>,
        modify: Modify,
    ) {
        self.value.len = 0;
        // SAFETY: as in `add_bits` for the copy, which starts the aligned blocks. Each offset is that of an `Entity`
        // field of this very value, so writing one keeps the value valid.
        unsafe {
            self.value.push_from(bits.blocks.as_ptr().cast::<u8>().add(at), component.layout);
            let value = NonNull::new_unchecked(self.value.start_mut());
            entities.for_each(|(offset, entity)| value.add(offset).cast().write(entity));
            if let Some(modify) = modify {
                modify(component.from_ptr.as_reflect_mut(bevy_ecs::ptr::PtrMut::new(value)).as_any_mut());
            }
            self.take(component.id, value, component.layout);
        }
    }

    /// Writes the components in one step, running their hooks and observers.
    #[inline]
    pub fn write(self, entity: &mut EntityWorldMut, mode: RelationshipHookMode) {
        // SAFETY: every ID is of this world; see the module's contract.
        unsafe { self.writer.write_with_relationship_hook_insert_mode(entity, mode) }
    }
}
