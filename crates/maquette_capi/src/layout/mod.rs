//! C structs as components: the way from Maquette's encoded values to C's memory, and back.
//!
//! The library never frees a pointer that it finds in a struct, since C may have changed it. A struct with text or
//! lists is stored behind a header that owns all that was allocated for it.
//!
//! What the `unsafe` code here relies on:
//! - Offsets and sizes come only from a [`Structure`](crate::shape::Structure), whose constructor has checked them.
//! - A component's ID comes only from a [`StructComponent`], which has registered it and knows in which world.
//! - Encoded bytes are not trusted. Reading past their end panics, and leaves a live value as it was.

mod component;
mod decode;
mod encode;
mod memory;
mod stored;

pub(crate) use component::StructComponent;
pub(crate) use encode::read_defaults;
pub(crate) use memory::AlignedBytes;

const _: () = assert!(cfg!(target_endian = "little"), "encoded numbers are copied as they are");
