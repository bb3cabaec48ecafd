//! Maquette for C and C++: the functions of `include/maquette.h`, which is generated from this crate.
//!
//! The crate is a thin layer over [`maquette`]. Rust can call the same functions, as the tests and the benchmark do:
//!
//! ```
//! use std::mem::MaybeUninit;
//!
//! use maquette_capi::{mq_status::MQ_OK, *};
//!
//! let mut world = MaybeUninit::uninit();
//! assert_eq!(mq_open(c"../../examples/dungeon".into(), None, Some(&mut world)), MQ_OK);
//! // SAFETY: every call writes its results.
//! let world = unsafe { world.assume_init() };
//!
//! assert_eq!(mq_switch_level(world, mq_text::default(), None), MQ_OK);
//! assert_eq!(mq_tick(world, 1.0 / 60.0), MQ_OK);
//! assert_eq!(mq_close(world), MQ_OK);
//! ```
#![expect(unsafe_code, reason = "every function is exported by name, and takes C's pointers")]
#![expect(non_camel_case_types, reason = "the names are those of the header")]

// Each module uses only those above it.

// How a call ends.
mod status;

// What C passes and gets back: IDs, pointers, and checked descriptions of its types.
mod ids;
mod pointers;
mod shape;

// C structs in memory. All offsets are applied here.
mod layout;

// What the API keeps for each world.
mod declared;
mod input;
mod listeners;
mod mirror;

// The open worlds, and who may use one when.
mod engine;

// The calls on types, components and entities.
mod arguments;
mod assets;
mod callbacks;
mod changes;
mod components;
mod declare;
mod transform;
mod tree;

// The calls that build on those.
mod json;
mod levels;
mod query;
mod spawn;
mod world;

// The calls that work in the background.
mod requests;
mod slots;

pub use arguments::*;
pub use assets::*;
pub use callbacks::*;
pub use changes::*;
pub use components::*;
pub use declare::*;
pub use ids::*;
pub use json::*;
pub use levels::*;
pub use listeners::mq_asset_callback;
pub use mirror::{mq_change, mq_change_kind};
pub use pointers::*;
pub use query::*;
pub use requests::*;
pub use shape::{MQ_MAX_STRUCT_SIZE, mq_color, mq_list};
pub use slots::*;
pub use spawn::*;
pub use status::*;
pub use transform::*;
pub use tree::*;
pub use world::*;
