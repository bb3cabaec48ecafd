//! Maquette's scenes on screen, with Bevy's renderer and avian's physics.
//!
//! Scenes use Bevy's own components wherever it has one. This crate adds those that a file cannot do without:
//! [`Shape`], [`Collider`], [`Environment`], [`LookAt`], [`DrawOrder`], [`Model`] and [`Clip`].
//!
//! ```no_run
//! use bevy::prelude::*;
//! use maquette::prelude::*;
//! use maquette_view::ViewPlugin;
//!
//! App::new()
//!     .add_plugins((MaquettePlugin::default(), DefaultPlugins, ViewPlugin))
//!     .add_systems(Startup, |mut commands: Commands| {
//!         commands.request(Request::startup(None));
//!     })
//!     .run();
//! ```

// Each module uses only those above it.

// Components and systems that stand alone.
mod attach;
mod budget;
mod environment;
mod log;
mod look;
mod model;
mod order;
mod shape;
mod topology;
mod ui;

// What builds on shapes, models and lights.
mod collider;
mod saving;

mod clip;
mod framing;
mod textures;

// What covers all the components.
mod dormant;
mod types;

// The plugin.
mod plugin;

// Whole apps around it.
#[cfg(not(target_arch = "wasm32"))]
mod offscreen;
mod player;

pub use attach::Attachment;
pub use avian3d;
pub use bevy;

pub use budget::OverBudget;
pub use clip::Clip;
pub use collider::Collider;
pub use environment::{Environment, Fog};
pub use framing::FramingPlugin;

pub use look::LookAt;
pub use model::{Model, PartOf};
#[cfg(not(target_arch = "wasm32"))]
pub use offscreen::Offscreen;
pub use order::DrawOrder;
pub use player::play;
pub use plugin::ViewPlugin;
pub use shape::Shape;
pub use types::known_types;

/// What the editor shares with this crate. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::log::logging;
}

/// The manual's examples run as tests.
#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
#[doc = include_str!("../../../docs/drawing.md")]
#[doc = include_str!("../../../docs/tutorial.md")]
struct Manual;
