//! Values in packed form: the bytes that files are read into, that layers patch, and that declared components hold.
//!
//! ```
//! use maquette_core::{Library, Memory, Project, value};
//! use serde_json::json;
//!
//! let library = Library::open(Project::from_source(Memory::default())?)?;
//! let schema = library.schema();
//! let ty = schema[schema.find("Transform").unwrap()].ty;
//! let patch = library.encode_value(ty, &json!({ "translation": [1, 2, 3] }), None, &mut |_| None)?;
//! let mut whole = Vec::new();
//! value::complete(schema, ty, schema[ty].default_value(), &patch, &mut whole);
//! assert_eq!(value::to_json(schema, ty, &whole, &mut |_| None)["scale"], json!([1.0, 1.0, 1.0]));
//! # Ok::<(), maquette_core::Report>(())
//! ```
//!
//! A packed value makes sense only with its type. It is little-endian and has no padding.
//!
//! | kind | bytes |
//! |---|---|
//! | scalar | the number |
//! | string, asset, `any` | a `u32` length, then UTF-8 (for `any`, JSON) |
//! | entity | a `u64`: the offset to the target's row in a scene, the entity's bits in a world |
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
mod edit;
mod encode;
mod field_instances;
mod inline;
#[doc(hidden)]
pub mod json;
mod merge_parts;
mod packed;
#[doc(hidden)]
pub mod parts;
mod patch;
mod path;
mod raise;
mod rewrite;
mod spelling;
mod standalone;
mod to_file;
mod to_json;
mod visit;

pub use bytes::{Mask, Reader, Writer};
pub(crate) use check::is_well_formed;
pub(crate) use edit::{Edit, Part, Surroundings, lower};
pub(crate) use encode::{Context, Dialect, Outcome, Wanted, encode};
pub(crate) use patch::Patcher;
pub use patch::complete;
pub use path::FieldPathBuf;
pub(crate) use spelling::{generic_font, is_float_vector, missing_shape};
pub(crate) use standalone::{NoFiles, Standalone};
pub use to_json::{default_json, to_json, write_json};
#[doc(hidden)]
pub use {
    bytes::EntityWord,
    compare::{diff, merge3},
    field_instances::{FieldInstance, field_instances},
    inline::Inline,
    packed::{EntityField, Offsets, Packed, Rows},
    path::FieldPath,
    rewrite::{Rewrite, rewrite},
    spelling::quaternion_of_degrees,
    to_file::{Below, write_for_file},
    visit::{Holder, Leaf, visit},
};
