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
//!     .add_systems(Startup, |mut commands: Commands| _ = commands.request(Request::startup(None)))
//!     .run();
//! ```

mod attach;
mod budget;
mod clip;
mod collider;
mod dormant;
mod environment;
mod framing;
mod log;
mod look;
mod model;
#[cfg(not(target_arch = "wasm32"))]
mod offscreen;
mod order;
mod player;
mod shape;
mod textures;
mod topology;
mod types;
mod ui;

pub use attach::Attachment;
pub use avian3d;
pub use bevy;
use bevy::{app::AnimationSystems, camera::CameraUpdateSystems, prelude::*, ui::UiSystems};
pub use budget::OverBudget;
pub use clip::Clip;
pub use collider::Collider;
pub use environment::{Environment, Fog};
pub use framing::FramingPlugin;
pub use log::logging;
pub use look::LookAt;
use maquette::MaquetteSystems;
pub use model::{Model, PartOf};
#[cfg(not(target_arch = "wasm32"))]
pub use offscreen::Offscreen;
pub use order::DrawOrder;
pub use player::play;
pub use shape::Shape;
pub use types::known_types;

/// Draws what scenes hold, and gives them physics. Add it after `DefaultPlugins`.
pub struct ViewPlugin;

impl Plugin for ViewPlugin {
    fn build(&self, app: &mut App) {
        if !app.is_plugin_added::<avian3d::schedule::PhysicsSchedulePlugin>() {
            app.add_plugins(avian3d::PhysicsPlugins::default());
        }
        let meshes = (
            model::dress,
            model::tint,
            shape::provide_meshes,
            collider::provide,
            dormant::follow_mode,
            textures::suit_slots,
            textures::add_tangents,
        )
            .chain();
        let others =
            (clip::link_nodes, clip::play, clip::follow_pause, collider::follow_pause, environment::apply, ui::bridge);
        let attach = attach::aim_cameras.before(CameraUpdateSystems).before(UiSystems::Prepare);
        app.add_plugins((types::plugin, topology::plugin, shape::plugin, order::plugin))
            .init_resource::<Attachment>()
            .add_observer(model::undress_on_reload)
            .add_systems(SpawnScene, (meshes, others.chain()).chain().after(MaquetteSystems))
            .add_systems(PostUpdate, (attach, look::turn.after(AnimationSystems).before(TransformSystems::Propagate)))
            .add_systems(Last, budget::watch);
    }
}

/// The manual's examples run as tests.
#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
#[doc = include_str!("../../../docs/drawing.md")]
#[doc = include_str!("../../../docs/tutorial.md")]
struct Manual;
