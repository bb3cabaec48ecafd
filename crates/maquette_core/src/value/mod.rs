//! Values in packed form: the bytes that files are read into, that layers patch, and that declared components hold.
//!
//! A packed value makes sense only with its type. It is little-endian and has no padding.
//!
//! | kind | bytes |
//! |---|---|
//! | scalar | the number |
//! | string, asset, `any` | a `u32` length, then UTF-8 (for `any`, JSON) |
//! | entity | a `u64`: an [`EntityWord`] in a scene, the entity's bits in a world |
//! | option | 0, or 1 and the value |
//! | list, map | a `u32` count, then the items, or each key and its value |
//! | array, tuple | the items |
//! | struct | one bit for each field that is set, then those fields in order |
//! | enum | the variant's `u32` index, then its payload |
//!
//! Since a struct may leave fields out, a patch and a whole value have the same form.

mod bytes;
mod check;
mod colour;
mod compare;
mod field_instances;
mod inline;
mod packed;
mod patch;
mod path;
mod read;
mod rewrite;
mod visit;
mod write;

pub use bytes::{EntityWord, Mask, Reader, Writer};
pub(crate) use check::is_well_formed;
pub use compare::{diff, merge3};
pub use field_instances::{FieldInstance, field_instances};
pub use inline::Inline;
#[doc(hidden)]
pub use packed::{EntityField, Offsets, Packed, Rows};
pub(crate) use patch::Patcher;
pub use patch::complete;
pub use path::FieldPath;
pub(crate) use read::{Context, Wanted, read};
pub use rewrite::{Rewrite, rewrite};
pub use visit::{Leaf, visit};
pub use write::{default_json, to_json, write_json};
