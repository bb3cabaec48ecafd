//! The form in which a world stores a C struct: a [`Header`] if the struct has text or lists, and then the struct.

use std::{alloc::Layout, ptr::NonNull, slice, sync::Arc};

use bevy_ecs::{
    component::{ComponentCloneBehavior, ComponentDescriptor, StorageType},
    entity::{ComponentCloneCtx, SourceComponent},
    ptr::{OwningPtr, Ptr},
};
use hashbrown::HashMap;
use maquette::host::HostType;
use maquette_core::schema::{Definition, Metadata, Provider, Role, SchemaBuilder, TypeRef};

use super::{decode::decode, encode::encode, memory::AlignedBytes};
use crate::{
    shape::{Shape, Structure},
    status::{Failure, PendingReports, mq_status::MQ_INVALID},
};

/// Owns what the struct behind it points to.
#[repr(C, align(16))]
struct Header {
    of: Arc<Structure>,
    allocations: Vec<AlignedBytes>,
}

/// Where the struct starts in a stored value.
#[inline]
pub(super) fn struct_offset(of: &Structure) -> usize {
    if of.has_pointers() { size_of::<Header>() } else { 0 }
}

pub(super) fn stored_layout(of: &Structure) -> Layout {
    let size = struct_offset(of) + of.size();
    // C99 cannot tell a struct's alignment, but the alignment divides the size.
    let align = if of.has_pointers() { align_of::<Header>() } else { 1 << size.trailing_zeros().min(4) };
    Layout::from_size_align(size, align).expect("a struct's size is limited").pad_to_align()
}

/// A value of a struct outside of any world. It owns its texts and lists.
pub(super) struct OwnedStruct {
    of: Arc<Structure>,
    bytes: AlignedBytes,
    allocations: Vec<AlignedBytes>,
}

impl OwnedStruct {
    /// Copies a struct with its texts and lists. Fails for a value that no file could hold.
    ///
    /// # Safety
    /// `value` is readable for the struct's size, and its text and list fields are null or valid.
    pub unsafe fn copy_of(of: &Arc<Structure>, value: *const u8) -> Result<Self, Failure> {
        let mut encoded = Vec::new();
        // SAFETY: the caller's promise.
        if unsafe { encode(of, value, &mut encoded) }.is_none() {
            let hint = "give each enum one of its variants, keep text UTF-8, and give each list its items";
            return Err(MQ_INVALID.because(format!("this is no value of `{}`", of.name()), hint));
        }
        // SAFETY: the caller's promise.
        Ok(unsafe { Self::decode_over(of, value, &encoded) })
    }

    /// Takes the members from `encoded`, and all other bytes from `base`.
    ///
    /// # Safety
    /// `base` is readable for the struct's size.
    unsafe fn decode_over(of: &Arc<Structure>, base: *const u8, encoded: &[u8]) -> Self {
        // SAFETY: the caller's promise.
        let mut bytes = AlignedBytes::copy_of(unsafe { slice::from_raw_parts(base.cast(), of.size()) });
        // SAFETY: the copy has the struct's size.
        let allocations = unsafe { decode(of, encoded, bytes.as_mut_ptr()) }.allocations;
        Self { of: of.clone(), bytes, allocations }
    }

    /// Replaces a stored value, and frees its texts and lists.
    ///
    /// # Safety
    /// `stored` is a stored value of this struct that nothing else borrows.
    pub unsafe fn overwrite(self, stored: NonNull<u8>) {
        // SAFETY: the caller's promise.
        unsafe {
            stored.as_ptr().add(struct_offset(&self.of)).copy_from_nonoverlapping(self.bytes.as_ptr(), self.of.size());
            if self.of.has_pointers() {
                stored.cast::<Header>().as_mut().allocations = self.allocations;
            }
        }
    }

    /// Lends the value in its stored form. Its texts and lists leak unless `take` moves it somewhere.
    pub fn into_stored(self, take: impl FnOnce(NonNull<u8>)) {
        let Self { of, bytes, allocations } = self;
        let mut stored = AlignedBytes::zeroed(stored_layout(&of).size());
        let start = stored.as_mut_ptr();
        // SAFETY: the new memory is aligned and long enough for the stored layout.
        unsafe {
            start.add(struct_offset(&of)).copy_from_nonoverlapping(bytes.as_ptr(), of.size());
            if of.has_pointers() {
                start.cast::<Header>().write(Header { of, allocations });
            }
            take(NonNull::new_unchecked(start));
        }
    }
}

/// A struct as the runtime sees it.
pub(super) struct StructType {
    pub of: Arc<Structure>,
    pub role: Role,
    pub metadata: Metadata,
}

// SAFETY: `create` fills the stored layout, and writes a header exactly if the descriptor drops one. A struct without
// a header has no pointers of the library's, so its bits are a copy of it.
unsafe impl HostType for StructType {
    fn role(&self) -> Role {
        self.role
    }

    fn define(&self, schema: &mut SchemaBuilder, named: &mut HashMap<String, TypeRef>) -> Definition {
        Definition {
            name: self.of.name().into(),
            path: None,
            role: self.role,
            ty: Shape::Struct(self.of.clone()).describe(schema, named),
            provider: Provider::Game,
            metadata: self.metadata.clone(),
            requires: Vec::new(),
            refused: None,
        }
    }

    fn descriptor(&self) -> ComponentDescriptor {
        // Bevy wants a safe function here. It is local, so that only this descriptor can reach it.
        fn clone(source: &SourceComponent, context: &mut ComponentCloneCtx) {
            // SAFETY: Bevy calls a descriptor's function only for the values of that descriptor.
            unsafe { clone_stored(source.ptr(), context) }
        }
        let name = self.of.name().to_owned();
        let layout = stored_layout(&self.of);
        let drop = self.of.has_pointers().then_some(drop_header as _);
        let clone = ComponentCloneBehavior::Custom(clone);
        // SAFETY: a header is `Send` and `Sync`, and the rest is bytes.
        unsafe {
            ComponentDescriptor::new_with_layout(name, StorageType::Table, layout, drop, true, false, clone, None)
        }
    }

    fn refusal(&self, encoded: &[u8]) -> Option<String> {
        if !self.of.has_pointers() {
            return None;
        }
        let mut scratch = AlignedBytes::zeroed(self.of.size());
        // SAFETY: the scratch memory has the struct's size.
        let decoded = unsafe { decode(&self.of, encoded, scratch.as_mut_ptr()) };
        decoded.has_zero_in_text.then(|| format!("text in `{}` holds a zero, which would end it in C", self.of.name()))
    }

    unsafe fn create(&self, encoded: &[u8], place: NonNull<u8>) {
        let of = &self.of;
        // SAFETY: the caller promises room for the stored layout.
        unsafe {
            let start = place.as_ptr().add(struct_offset(of));
            start.copy_from_nonoverlapping(of.template().as_ptr().cast(), of.size());
            let allocations = decode(of, encoded, start).allocations;
            if of.has_pointers() {
                place.cast::<Header>().write(Header { of: of.clone(), allocations });
            }
        }
    }

    unsafe fn assign(&self, encoded: &[u8], value: NonNull<u8>) {
        // SAFETY: the caller's promise. Decoding into a copy means that a panic leaves no dangling pointer behind.
        unsafe {
            OwnedStruct::decode_over(&self.of, value.as_ptr().add(struct_offset(&self.of)), encoded).overwrite(value);
        }
    }

    unsafe fn pack(&self, value: NonNull<u8>, out: &mut Vec<u8>) -> Option<()> {
        // SAFETY: the caller's promise. Pointers that C has put there are valid, as `mq_get_mut` asks.
        unsafe { encode(&self.of, value.as_ptr().add(struct_offset(&self.of)), out) }
    }
}

/// # Safety
/// `value` starts with a header.
unsafe fn drop_header(value: OwningPtr) {
    // SAFETY: the caller's promise.
    unsafe { value.drop_as::<Header>() }
}

/// # Safety
/// `source` is a stored struct of the component that `context` clones.
unsafe fn clone_stored(source: Ptr, context: &mut ComponentCloneCtx) {
    // SAFETY: the caller's promise. A stored struct starts with a header exactly if it has a drop function, and the
    // target takes over the copy.
    unsafe {
        if context.component_info().drop().is_none() {
            context.write_target_component_ptr(source);
            return;
        }
        let of = &source.deref::<Header>().of;
        match OwnedStruct::copy_of(of, source.as_ptr().add(struct_offset(of))) {
            Ok(copy) => copy.into_stored(|stored| context.write_target_component_ptr(Ptr::new(stored))),
            Err(Failure(_, report)) => {
                context.queue_deferred(move |world, _| world.get_resource_or_init::<PendingReports>().0.push(report));
            }
        }
    }
}
