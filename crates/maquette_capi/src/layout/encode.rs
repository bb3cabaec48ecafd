//! Reads a C struct into an encoded value.

use std::{
    ffi::{CStr, c_char},
    slice,
};

use bevy_ecs::entity::Entity;
use maquette_core::{schema::Scalar, value::Writer};

use crate::{
    shape::{Shape, Structure, mq_list},
    status::{Outcome, mq_status::MQ_INVALID},
};

/// Appends a struct to `out`. Gives `None` for what no file could hold: text that is not UTF-8, a number that is no
/// variant of its enum, or a list with a count but no items.
///
/// # Safety
/// `value` is readable for the struct's size, and its text and list fields are null or valid.
pub(super) unsafe fn encode(of: &Structure, value: *const u8, out: &mut Vec<u8>) -> Option<()> {
    // SAFETY: the caller's promise.
    unsafe { Encoder { out: Writer::new(out), allows_entities: true }.members(of, value) }
}

/// Makes a value of C's the struct's default.
///
/// # Safety
/// `defaults` is readable for the struct's size, and its text and list fields are null or valid.
pub(crate) unsafe fn read_defaults(of: &mut Structure, defaults: *const u8) -> Outcome {
    let mut encoded = Vec::new();
    // An entity in a default would be taken for a place in the scene that is spawned, at whatever depth it lies.
    let mut encoder = Encoder { out: Writer::new(&mut encoded), allows_entities: false };
    // SAFETY: the caller's promise.
    if unsafe { encoder.members(of, defaults) }.is_none() {
        let hint = "give each enum one of its variants, keep text UTF-8, and leave entities 0";
        return Err(MQ_INVALID.because(format!("files cannot spell the defaults of `{}`", of.name()), hint));
    }
    // SAFETY: the caller's promise.
    of.set_default(unsafe { slice::from_raw_parts(defaults.cast(), of.size()) }, encoded);
    Ok(())
}

struct Encoder<'a> {
    out: Writer<'a>,
    allows_entities: bool,
}

impl Encoder<'_> {
    /// # Safety
    /// `at` is readable for the struct's size, and its text and list fields are null or valid.
    unsafe fn members(&mut self, of: &Structure, at: *const u8) -> Option<()> {
        let mask = self.out.mask(of.members().len());
        for (index, member) in of.members().iter().enumerate() {
            self.out.mark(mask, index);
            // SAFETY: the caller's promise. Each member of a `Structure` lies inside it.
            unsafe { self.value(&member.shape, at.add(member.offset))? };
        }
        Some(())
    }

    /// # Safety
    /// `at` is readable for the shape's size, and its text and list fields are null or valid.
    unsafe fn value(&mut self, shape: &Shape, at: *const u8) -> Option<()> {
        // SAFETY: the caller's promise. No read goes past the shape's size, or past a list's count.
        unsafe {
            match shape {
                Shape::Scalar(Scalar::Bool) => self.out.flag(at.read() != 0),
                Shape::Scalar(_) | Shape::Quaternion => self.out.raw(slice::from_raw_parts(at, shape.size())),
                Shape::Colour => {
                    // The mask of a struct with all four fields set.
                    self.out.raw(&[0b1111]);
                    self.out.raw(slice::from_raw_parts(at, shape.size()));
                }
                Shape::Text | Shape::Asset(..) => {
                    let text = at.cast::<*const c_char>().read_unaligned();
                    self.out.text(if text.is_null() { "" } else { CStr::from_ptr(text).to_str().ok()? });
                }
                Shape::Entity => {
                    let bits = at.cast::<u64>().read_unaligned();
                    if bits != 0 && !self.allows_entities {
                        return None;
                    }
                    let is_set = Entity::try_from_bits(bits).is_some();
                    self.out.flag(is_set);
                    if is_set {
                        self.out.entity(bits);
                    }
                }
                Shape::Enum(of) => self.out.count(of.index_of(slice::from_raw_parts(at, shape.size()))?),
                Shape::Struct(of) => self.members(of, at)?,
                Shape::Array(item, count) => self.items(item, at, *count)?,
                Shape::List(item) => {
                    let mq_list { items, count } = at.cast::<mq_list>().read_unaligned();
                    if (count > 0 && items.is_null()) || u32::try_from(count).is_err() {
                        return None;
                    }
                    self.out.count(count);
                    self.items(item, items.cast(), count)?;
                }
            }
        }
        Some(())
    }

    /// # Safety
    /// `first` is readable for `count` items, whose text and list fields are null or valid.
    unsafe fn items(&mut self, item: &Shape, first: *const u8, count: usize) -> Option<()> {
        for index in 0..count {
            // SAFETY: the caller's promise.
            unsafe { self.value(item, first.add(index * item.size()))? };
        }
        Some(())
    }
}
