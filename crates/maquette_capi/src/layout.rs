//! C structs as components: from packed values to their memory, and back.
//!
//! The library never frees a pointer that it finds in a struct, since C may have changed it. A struct with text or lists
//! is stored behind an [`Owner`], which has all that was allocated for it.

use std::{
    alloc::Layout,
    ffi::{CStr, c_char},
    mem::MaybeUninit,
    ptr::NonNull,
    sync::Arc,
};

use bevy_ecs::{
    component::{ComponentCloneBehavior, ComponentDescriptor, StorageType},
    entity::{ComponentCloneCtx, Entity, SourceComponent},
    ptr::{OwningPtr, Ptr},
};
use hashbrown::HashMap;
use maquette::host::HostType;
use maquette_core::{
    schema::{Definition, Metadata, Provider, Role, Scalar, SchemaBuilder, TypeRef},
    value::{Reader, Writer},
};

use crate::shape::{Shape, Structure, mq_color, mq_list};

const _: () = assert!(cfg!(target_endian = "little"), "packed numbers are copied as they are");

#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub(crate) struct Block(MaybeUninit<[u8; 16]>);

pub(crate) fn zeroed(bytes: usize) -> Vec<Block> {
    vec![Block(MaybeUninit::zeroed()); bytes.div_ceil(size_of::<Block>())]
}

#[repr(C, align(16))]
struct Owner {
    of: Arc<Structure>,
    memory: Vec<Vec<Block>>,
}

/// Appends a value, packed. `None` for text that is not UTF-8, a number that is no variant, or a list with no items.
///
/// # Safety
/// `at` is readable for the shape's size, and so is all that its text and list fields point to.
pub(crate) unsafe fn pack(shape: &Shape, at: *const u8, out: &mut Writer) -> Option<()> {
    // SAFETY: the caller's promise. Declaring has checked that each member lies inside its struct.
    unsafe {
        match shape {
            Shape::Scalar(Scalar::Bool) => out.flag(at.read() != 0),
            Shape::Scalar(scalar) => out.raw(std::slice::from_raw_parts(at, scalar.size())),
            Shape::Colour => {
                out.raw(&[0b1111]);
                out.raw(std::slice::from_raw_parts(at, size_of::<mq_color>()));
            }
            Shape::Text | Shape::Asset(..) => {
                let text = at.cast::<*const c_char>().read_unaligned();
                out.text(if text.is_null() { "" } else { CStr::from_ptr(text).to_str().ok()? });
            }
            Shape::Entity => {
                let entity = Entity::try_from_bits(at.cast::<u64>().read_unaligned());
                out.flag(entity.is_some());
                entity.into_iter().for_each(|entity| out.entity(entity.to_bits()));
            }
            Shape::Enum(of) => {
                let mut number = 0u64;
                at.copy_to_nonoverlapping((&raw mut number).cast(), of.size);
                out.count(of.variants.iter().position(|variant| variant.1 == number)?);
            }
            Shape::Struct(of) => pack_struct(of, at, out)?,
            Shape::Array(item, count) => {
                (0..*count).try_for_each(|index| pack(item, at.add(index * item.size()), out))?
            }
            Shape::List(item) => {
                let mq_list { items, count } = at.cast::<mq_list>().read_unaligned();
                (count == 0 || (!items.is_null() && u32::try_from(count).is_ok())).then(|| out.count(count))?;
                (0..count).try_for_each(|index| pack(item, items.cast::<u8>().add(index * item.size()), out))?;
            }
        }
    }
    Some(())
}

/// # Safety
/// As for [`pack`].
pub(crate) unsafe fn pack_struct(of: &Structure, at: *const u8, out: &mut Writer) -> Option<()> {
    let mask = out.mask(of.members.len());
    of.members.iter().enumerate().try_for_each(|(index, member)| {
        out.mark(mask, index);
        // SAFETY: the caller's promise.
        unsafe { pack(&member.shape, at.add(member.offset), out) }
    })
}

struct Unpacker<'a> {
    packed: Reader<'a>,
    memory: Vec<Vec<Block>>,
    /// Whether some text holds a zero, at which C would take it to end.
    is_cut: bool,
}

impl<'a> Unpacker<'a> {
    fn new(packed: &'a [u8]) -> Self {
        Self { packed: Reader::new(packed), memory: Vec::new(), is_cut: false }
    }

    fn allocate(&mut self, bytes: usize) -> *mut u8 {
        let mut blocks = zeroed(bytes);
        let start = blocks.as_mut_ptr().cast();
        self.memory.push(blocks);
        start
    }

    /// # Safety
    /// `at` is writable for the shape's size.
    unsafe fn value(&mut self, shape: &Shape, at: *mut u8) {
        // SAFETY: the caller's promise, and new memory is as long as what is put there.
        unsafe {
            match shape {
                Shape::Scalar(scalar) => {
                    at.copy_from_nonoverlapping(self.packed.raw(scalar.size()).as_ptr(), scalar.size())
                }
                Shape::Colour => {
                    let mask = self.packed.mask(4);
                    (0..4)
                        .filter(|&it| mask.has(it))
                        .for_each(|it| self.value(&Shape::Scalar(Scalar::F32), at.add(4 * it)));
                }
                Shape::Text | Shape::Asset(..) => {
                    let (text, mut copy) = (self.packed.text(), c"".as_ptr());
                    if !text.is_empty() {
                        self.is_cut |= text.contains('\0');
                        let memory = self.allocate(text.len() + 1);
                        memory.copy_from_nonoverlapping(text.as_ptr(), text.len());
                        copy = memory.cast();
                    }
                    at.cast::<*const c_char>().write_unaligned(copy);
                }
                Shape::Entity => {
                    let bits = self.packed.flag().then(|| self.packed.entity());
                    at.cast::<u64>()
                        .write_unaligned(bits.filter(|&it| it != Entity::PLACEHOLDER.to_bits()).unwrap_or(0));
                }
                Shape::Enum(of) => {
                    at.copy_from_nonoverlapping((&raw const of.variants[self.packed.count()].1).cast(), of.size)
                }
                Shape::Struct(of) => self.members(of, at),
                Shape::Array(item, count) => {
                    (0..*count).for_each(|index| self.value(item, at.add(index * item.size())))
                }
                Shape::List(item) => {
                    let count = self.packed.count();
                    let items = if count == 0 { std::ptr::null_mut() } else { self.allocate(count * item.size()) };
                    for place in (0..count).map(|index| items.add(index * item.size())) {
                        if let Shape::Struct(of) = &**item {
                            place.copy_from_nonoverlapping(of.blank.as_ptr().cast(), of.blank.len());
                        }
                        self.value(item, place);
                    }
                    at.cast::<mq_list>().write_unaligned(mq_list { items: items.cast(), count });
                }
            }
        }
    }

    /// # Safety
    /// As for [`value`](Self::value).
    unsafe fn members(&mut self, of: &Structure, at: *mut u8) {
        let mask = self.packed.mask(of.members.len());
        for (index, member) in of.members.iter().enumerate() {
            // SAFETY: the caller's promise. No pointer from before may stay, since its memory goes.
            unsafe {
                match mask.has(index) {
                    true => self.value(&member.shape, at.add(member.offset)),
                    false if member.shape.has_pointers() => at.add(member.offset).write_bytes(0, member.shape.size()),
                    false => {}
                }
            }
        }
    }
}

/// A struct that the world stores.
pub(crate) struct Stored {
    pub of: Arc<Structure>,
    pub role: Role,
    pub metadata: Metadata,
}

impl Structure {
    /// Where the struct starts in what the world stores.
    pub fn start(&self) -> usize {
        if self.has_pointers { size_of::<Owner>() } else { 0 }
    }

    /// C99 cannot tell an alignment, but it divides the size.
    pub fn stored_layout(&self) -> Layout {
        let size = self.start() + self.blank.len();
        let align = if self.has_pointers { align_of::<Owner>() } else { 1 << size.trailing_zeros().min(4) };
        Layout::from_size_align(size, align).expect("a struct's size is limited").pad_to_align()
    }
}

/// # Safety
/// `place` is aligned and writable for the stored layout, and `bytes` is readable for the struct's size.
pub(crate) unsafe fn create(of: &Arc<Structure>, bytes: *const u8, packed: &[u8], place: *mut u8) {
    let mut unpacker = Unpacker::new(packed);
    // SAFETY: the caller's promise.
    unsafe {
        place.add(of.start()).copy_from_nonoverlapping(bytes, of.blank.len());
        unpacker.members(of, place.add(of.start()));
        if of.has_pointers {
            place.cast::<Owner>().write(Owner { of: of.clone(), memory: unpacker.memory });
        }
    }
}

fn clone(source: &SourceComponent, context: &mut ComponentCloneCtx) {
    let (value, mut packed) = (source.ptr().as_ptr(), Vec::new());
    // SAFETY: Bevy calls this for a stored struct, which starts with an owner if it has something to drop. The target
    // takes over the copy, and blocks never drop what they hold.
    unsafe {
        if context.component_info().drop().is_none() {
            return context.write_target_component_ptr(source.ptr());
        }
        let of = &(*value.cast::<Owner>()).of;
        if pack_struct(of, value.add(of.start()), &mut Writer::new(&mut packed)).is_some() {
            let mut copy = zeroed(of.stored_layout().size());
            create(of, value.add(of.start()), &packed, copy.as_mut_ptr().cast());
            context.write_target_component_ptr(Ptr::new(NonNull::from(&copy[..]).cast()));
        }
    }
}

/// # Safety
/// `value` starts with an owner.
unsafe fn drop_owner(value: OwningPtr) {
    // SAFETY: the caller's promise.
    unsafe { value.drop_as::<Owner>() }
}

// SAFETY: `create` fills the stored layout, and writes an owner just if the descriptor drops one. A struct without one
// has no pointers of the library's.
unsafe impl HostType for Stored {
    fn role(&self) -> Role {
        self.role
    }

    fn define(&self, schema: &mut SchemaBuilder, named: &mut HashMap<String, TypeRef>) -> Definition {
        let (name, ty) = (self.of.name.clone(), Shape::Struct(self.of.clone()).describe(schema, named));
        let (role, metadata) = (self.role, self.metadata.clone());
        Definition {
            name,
            path: None,
            role,
            ty,
            provider: Provider::Game,
            metadata,
            requires: Vec::new(),
            refused: None,
        }
    }

    fn descriptor(&self) -> ComponentDescriptor {
        let (name, layout) = (self.of.name.clone(), self.of.stored_layout());
        let (drop, clone) = (self.of.has_pointers.then_some(drop_owner as _), ComponentCloneBehavior::Custom(clone));
        // SAFETY: an owner is `Send` and `Sync`, and the rest is bytes.
        unsafe { ComponentDescriptor::new_with_layout(name, StorageType::Table, layout, drop, true, clone, None) }
    }

    fn refusal(&self, packed: &[u8]) -> Option<String> {
        self.of.has_pointers.then_some(())?;
        let (mut trial, mut unpacker) = (zeroed(self.of.blank.len()), Unpacker::new(packed));
        // SAFETY: the blocks are as long as the struct.
        unsafe { unpacker.members(&self.of, trial.as_mut_ptr().cast()) };
        unpacker.is_cut.then(|| format!("text in `{}` holds a zero, which would end it in C", self.of.name))
    }

    unsafe fn create(&self, packed: &[u8], place: NonNull<u8>) {
        // SAFETY: the caller's promise.
        unsafe { create(&self.of, self.of.blank.as_ptr().cast(), packed, place.as_ptr()) }
    }

    unsafe fn assign(&self, packed: &[u8], value: NonNull<u8>) {
        let mut unpacker = Unpacker::new(packed);
        // SAFETY: the caller's promise.
        unsafe {
            unpacker.members(&self.of, value.as_ptr().add(self.of.start()));
            if self.of.has_pointers {
                value.cast::<Owner>().as_mut().memory = unpacker.memory;
            }
        }
    }

    unsafe fn pack(&self, value: NonNull<u8>, out: &mut Vec<u8>) -> Option<()> {
        // SAFETY: the caller's promise. Pointers that C has put there are valid, as the header asks.
        unsafe { pack_struct(&self.of, value.as_ptr().add(self.of.start()), &mut Writer::new(out)) }
    }
}
