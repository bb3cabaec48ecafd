//! The editor for Maquette's scenes: the program `maquette-editor`, and a plugin that opens it inside a game.
//!
//! It changes documents through [`maquette_tools::Editor`]. The world reads them with their unsaved changes, and follows
//! them by hot reload.
//!
//! ```no_run
//! # use {bevy::prelude::*, maquette::prelude::*};
//! # #[derive(Component)] struct Hero;
//! # impl Behaviour for Hero {}
//! fn main() -> AppExit {
//!     maquette_editor::edit(|app| _ = app.add_behaviour::<Hero>())
//! }
//! ```

mod actions;
mod background;
mod cx;
mod modifiers;
mod plugin;
mod session;
mod stage;
mod ui;
mod viewport;
mod window;

pub use egui;
pub use plugin::{EditorPlugin, show};
pub use stage::is_playing;
pub use window::edit;

/// The manual's examples run as tests.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/editor.md")]
struct Manual;
