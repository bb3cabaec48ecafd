//! Writes an encoded value into a C struct.

use std::{ffi::c_char, ptr};

use bevy_ecs::entity::Entity;
use maquette_core::{schema::Scalar, value::Reader};

use super::memory::AlignedBytes;
use crate::shape::{Shape, Structure, mq_list};

/// What decoding has made besides the struct.
#[derive(Default)]
pub(super) struct Decoded {
    /// The texts and lists that the struct points to. They must live as long as it does.
    pub allocations: Vec<AlignedBytes>,
    /// Whether some text holds a zero, at which C would take it to end.
    pub has_zero_in_text: bool,
}

/// Writes the struct's members, and leaves its other bytes alone. No pointer that a member held before stays.
///
/// # Safety
/// `at` is writable for the struct's size.
pub(super) unsafe fn decode(of: &Structure, encoded: &[u8], at: *mut u8) -> Decoded {
    let mut decoder = Decoder { encoded: Reader::new(encoded), decoded: Decoded::default() };
    // SAFETY: the caller's promise.
    unsafe { decoder.members(of, at) };
    decoder.decoded
}

struct Decoder<'a> {
    encoded: Reader<'a>,
    decoded: Decoded,
}

impl Decoder<'_> {
    fn allocate(&mut self, len: usize) -> *mut u8 {
        let mut bytes = AlignedBytes::zeroed(len);
        let start = bytes.as_mut_ptr();
        self.decoded.allocations.push(bytes);
        start
    }

    /// # Safety
    /// `at` is writable for the struct's size.
    unsafe fn members(&mut self, of: &Structure, at: *mut u8) {
        let mask = self.encoded.mask(of.members().len());
        for (index, member) in of.members().iter().enumerate() {
            // SAFETY: the caller's promise. Each member of a `Structure` lies inside it.
            unsafe {
                let at = at.add(member.offset);
                if mask.has(index) {
                    self.value(&member.shape, at);
                } else if member.shape.has_pointers() {
                    // What the old pointers lead to is about to be freed.
                    at.write_bytes(0, member.shape.size());
                }
            }
        }
    }

    /// # Safety
    /// `at` is writable for the shape's size.
    unsafe fn value(&mut self, shape: &Shape, at: *mut u8) {
        // SAFETY: the caller's promise. No write goes past the shape's size, and an enum has at most 8 bytes.
        unsafe {
            match shape {
                Shape::Scalar(_) | Shape::Quaternion => {
                    let bytes = self.encoded.raw(shape.size());
                    at.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
                }
                Shape::Colour => {
                    let mask = self.encoded.mask(4);
                    for channel in 0..4 {
                        if mask.has(channel) {
                            self.value(&Shape::Scalar(Scalar::F32), at.add(channel * size_of::<f32>()));
                        }
                    }
                }
                Shape::Text | Shape::Asset(..) => at.cast::<*const c_char>().write_unaligned(self.text()),
                Shape::Entity => at.cast::<u64>().write_unaligned(self.entity()),
                Shape::Enum(of) => {
                    let number = of.variants()[self.encoded.count()].number.to_le_bytes();
                    at.copy_from_nonoverlapping(number.as_ptr(), shape.size());
                }
                Shape::Struct(of) => self.members(of, at),
                Shape::Array(item, count) => {
                    for index in 0..*count {
                        self.value(item, at.add(index * item.size()));
                    }
                }
                Shape::List(item) => at.cast::<mq_list>().write_unaligned(self.list(item)),
            }
        }
    }

    fn text(&mut self) -> *const c_char {
        let text = self.encoded.text();
        if text.is_empty() {
            return c"".as_ptr();
        }
        self.decoded.has_zero_in_text |= text.contains('\0');
        let copy = self.allocate(text.len() + 1);
        // SAFETY: the new memory is one byte longer than the text, and that byte is zero.
        unsafe { copy.copy_from_nonoverlapping(text.as_ptr(), text.len()) };
        copy.cast()
    }

    /// The bits of an entity, or 0 for none.
    fn entity(&mut self) -> u64 {
        if !self.encoded.flag() {
            return 0;
        }
        let bits = self.encoded.entity();
        if bits == Entity::PLACEHOLDER.to_bits() { 0 } else { bits }
    }

    fn list(&mut self, item: &Shape) -> mq_list {
        let count = self.encoded.count();
        if count == 0 {
            return mq_list { items: ptr::null_mut(), count };
        }
        let items = self.allocate(count.checked_mul(item.size()).expect("a list fits into memory"));
        for index in 0..count {
            // SAFETY: the new memory has room for `count` items.
            unsafe {
                let at = items.add(index * item.size());
                if let Shape::Struct(of) = item {
                    at.copy_from_nonoverlapping(of.template().as_ptr().cast(), of.size());
                }
                self.value(item, at);
            }
        }
        mq_list { items: items.cast(), count }
    }
}
