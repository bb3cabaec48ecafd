//! The editor for Maquette's scenes: the program `maquette-editor`, and a plugin that opens it inside a game.
//!
//! The editor changes documents through [`maquette_tools::Editor`]. The world reads them with their unsaved changes,
//! and follows them by hot reload.
//!
//! ```no_run
//! # use {bevy::prelude::*, maquette::prelude::*};
//! # #[derive(Component)] struct Hero;
//! # impl Behaviour for Hero {}
//! fn main() -> AppExit {
//!     maquette_editor::edit(|app| {
//!         app.add_behaviour::<Hero>();
//!     })
//! }
//! ```

// Each module uses only those above it.

// Small parts that know nothing of a project.
mod background;
mod modifiers;
mod playback;
mod theme;
mod values;
mod view_camera;
mod widgets;

// The open project and its documents.
mod session;

// The world, as a view of the open scene.
mod preview;

// What panels and actions work with.
mod context;

// What menus and shortcuts offer, and the viewport, which has buttons for some of it.
mod actions;
mod viewport;

// The panels around the viewport.
mod ui;

// All of the above as one resource.
mod workbench;

// The real window.
mod window;

// The ways in: the plugin, and the program around it.
mod plugin;
mod program;

pub use egui;
pub use playback::is_playing;
pub use plugin::EditorPlugin;
pub use program::edit;
pub use workbench::show;

/// The manual's examples run as tests.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/editor.md")]
struct Manual;
