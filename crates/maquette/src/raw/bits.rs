//! Keeps the values whose bits are a copy of them, which is the fastest way to spawn them.

use std::{alloc::Layout, mem::MaybeUninit, ptr::NonNull};

use bevy_ecs::{component::ComponentId, world::WorldId};
use bevy_reflect::{Reflect, ReflectFromPtr};
use hashbrown::HashMap;
use smallvec::SmallVec;

use super::{NativeComponent, WorldComponentId, layout::Fields};

#[derive(Clone, Copy)]
#[repr(align(16))]
struct Block(#[expect(dead_code, reason = "it is only read through pointers")] [MaybeUninit<u8>; 16]);

/// Bytes in which values of any type can lie. It never drops them.
#[derive(Default)]
pub(super) struct AlignedBytes {
    blocks: Vec<Block>,
    len: usize,
}

impl AlignedBytes {
    pub const ALIGNMENT: usize = align_of::<Block>();

    pub fn clear(&mut self) {
        self.len = 0;
    }

    /// Appends room for a value. Gives its offset, and a pointer that is good until the next call.
    #[inline]
    pub fn grow(&mut self, layout: Layout) -> (usize, NonNull<u8>) {
        assert!(layout.align() <= Self::ALIGNMENT);
        let offset = self.len.next_multiple_of(layout.align());
        self.len = offset + layout.size();
        let block_count = self.len.div_ceil(size_of::<Block>());
        if block_count > self.blocks.len() {
            self.blocks.resize(block_count, Block([MaybeUninit::uninit(); 16]));
        }
        // SAFETY: the blocks now reach `len`.
        (offset, unsafe { NonNull::from(&mut self.blocks[..]).cast::<u8>().add(offset) })
    }
}

/// The number of a value in [`Bits`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct BitsIndex(u32);

type EntityOffsets = Vec<usize>;

/// What the values of one component with entity fields in the same places have in common.
pub(super) struct Shape {
    pub id: WorldComponentId,
    pub layout: Layout,
    /// `None` for a host's type.
    pub from_ptr: Option<ReflectFromPtr>,
    pub entity_offsets: EntityOffsets,
}

/// Values of the components of one world. Each knows its own component, so no index can pass one off as another.
pub(crate) struct Bits {
    world: WorldId,
    bytes: AlignedBytes,
    /// Each value's offset in `bytes`, and its number in `shapes`.
    values: Vec<(u32, u32)>,
    shapes: Vec<Shape>,
    shape_numbers: HashMap<ComponentId, SmallVec<u32, 2>>,
}

impl Bits {
    pub fn new(world: WorldId) -> Self {
        Self {
            world,
            bytes: AlignedBytes::default(),
            values: Vec::new(),
            shapes: Vec::new(),
            shape_numbers: HashMap::new(),
        }
    }

    /// Keeps a value, if its bits are a copy of it and it has `entity_count` entity fields.
    pub fn push(&mut self, component: &NativeComponent, value: &dyn Reflect, entity_count: usize) -> Option<BitsIndex> {
        component.assert_is_type_of(value);
        if component.needs_drop || value.reflect_clone().is_err() {
            return None;
        }
        let fields = Fields::of(value).filter(|fields| fields.are_all)?;
        let entity_offsets: EntityOffsets = fields.entity_offsets().collect();
        if entity_offsets.len() != entity_count {
            return None;
        }
        self.push_copy(component, value, entity_offsets).map(|(index, _)| index)
    }

    /// Keeps a whole packed value of a flat type, if its bits are a copy of it. Its entity fields are left to be filled in.
    pub fn push_flat(&mut self, component: &NativeComponent, packed: &[u8]) -> Option<BitsIndex> {
        let flat = component.flat.as_ref().filter(|flat| flat.is_plain)?;
        let entity_offsets = flat.layout.entities.iter().map(|(_, offset)| *offset).collect();
        let (index, copy) = self.push_copy(component, &*flat.sample, entity_offsets)?;
        // SAFETY: this is a copy of the sample that the layout was measured on.
        unsafe { flat.layout.write_scalars(copy, packed) };
        Some(index)
    }

    /// The callers have checked that `value` is of this component, and that its bits are a copy of it.
    fn push_copy(
        &mut self,
        component: &NativeComponent,
        value: &dyn Reflect,
        entity_offsets: EntityOffsets,
    ) -> Option<(BitsIndex, NonNull<u8>)> {
        let copy_into = |place: NonNull<u8>| {
            // SAFETY: the value is readable, and the place writable, for the size of this component.
            unsafe { place.copy_from_nonoverlapping(NonNull::from(value).cast(), component.layout.size()) }
        };
        // SAFETY: `copy_into` leaves a value whose bits are a copy of it, and the offsets were measured on that value.
        unsafe { self.push_with(component.id, component.layout, Some(&component.from_ptr), entity_offsets, copy_into) }
    }

    /// Keeps the value that `write` makes. `None` if it needs too much alignment, or there is no room.
    ///
    /// # Safety
    /// `write` leaves a value of the component `id`, with this layout and of the type of `from_ptr`, whose bits are a copy
    /// of it. An `Entity` field of that value lies at each of `entity_offsets`.
    pub(super) unsafe fn push_with(
        &mut self,
        id: WorldComponentId,
        layout: Layout,
        from_ptr: Option<&ReflectFromPtr>,
        entity_offsets: EntityOffsets,
        write: impl FnOnce(NonNull<u8>),
    ) -> Option<(BitsIndex, NonNull<u8>)> {
        if layout.align() > AlignedBytes::ALIGNMENT {
            return None;
        }
        let index = BitsIndex(u32::try_from(self.values.len()).ok()?);
        let offset = u32::try_from(self.bytes.len.next_multiple_of(layout.align())).ok()?;
        let numbers = self.shape_numbers.entry(id.in_world(self.world)).or_default();
        let known = numbers.iter().copied().find(|&it| self.shapes[it as usize].entity_offsets == entity_offsets);
        let shape = known.unwrap_or(self.shapes.len() as u32);
        if known.is_none() {
            numbers.push(shape);
            self.shapes.push(Shape { id, layout, from_ptr: from_ptr.cloned(), entity_offsets });
        }
        let (_, place) = self.bytes.grow(layout);
        write(place);
        self.values.push((offset, shape));
        Some((index, place))
    }

    /// A value, which may be read for as long as `self` is borrowed, and its shape.
    #[inline]
    pub(super) fn get(&self, index: BitsIndex) -> (NonNull<u8>, &Shape) {
        let (offset, shape) = self.values[index.0 as usize];
        // SAFETY: `push_with` made room at this offset, and the bytes never shrink.
        let value = unsafe { NonNull::from(&self.bytes.blocks[..]).cast::<u8>().add(offset as usize) };
        (value, &self.shapes[shape as usize])
    }

    pub fn shrink_to_fit(&mut self) {
        self.bytes.blocks.shrink_to_fit();
        self.values.shrink_to_fit();
    }
}
