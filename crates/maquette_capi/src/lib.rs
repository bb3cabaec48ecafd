//! Maquette for C and C++: the functions of `include/maquette.h`, which is generated from this crate.
//!
//! It is a thin layer over [`maquette`]. Only `layout` has logic of its own: the way between C structs and packed values.
#![expect(unsafe_code, reason = "every function is exported by name, and takes C's pointers")]
#![expect(non_camel_case_types, reason = "the names are those of the header")]

mod assets;
mod callbacks;
mod changes;
mod components;
mod declare;
mod engine;
mod ids;
mod json;
mod layout;
mod levels;
mod pointers;
mod query;
mod requests;
mod shape;
mod spawn;
mod status;
mod transform;
mod tree;
mod world;

pub use assets::*;
pub use callbacks::*;
pub use changes::*;
pub use components::*;
pub use declare::*;
pub use ids::*;
pub use json::*;
pub use levels::*;
pub use pointers::*;
pub use query::*;
pub use requests::*;
pub use shape::{mq_color, mq_list};
pub use spawn::*;
pub use status::*;
pub use transform::*;
pub use tree::*;
pub use world::*;
