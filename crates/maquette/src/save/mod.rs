//! Reads the live world back: as save games, as scenes of the project, and as JSON.

#[cfg_attr(not(feature = "authoring"), expect(dead_code, reason = "only saving a scene uses some of it"))]
mod capture;
mod game;
#[cfg(feature = "authoring")]
mod scene;
mod snapshot;

pub(crate) use capture::Scope;
pub use game::Save;
#[cfg(feature = "authoring")]
pub(crate) use scene::save_scene;
pub use snapshot::{EntitySnapshot, Snapshot, Values};
