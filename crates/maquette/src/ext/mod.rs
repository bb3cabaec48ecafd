//! The traits that put Maquette on Bevy's `App`, `World` and `Commands`. Their methods only delegate.

mod app;
mod commands;
mod engine_types;
mod fields;
mod saves;
mod tree;
mod world;

pub use app::AppScenes;
pub(crate) use commands::despawn_abandoned;
pub use commands::{CommandsScenes, InstantiateFailed};
pub use engine_types::{AppEngineTypes, holds_game_state};
pub use fields::WorldFields;
pub use saves::WorldSaves;
pub use tree::WorldTree;
pub use world::WorldScenes;
