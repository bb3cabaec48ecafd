//! Scenes and prefabs for Bevy: plain files that nest and override each other to any depth.
//!
//! Add [`MaquettePlugin`], [prepare](WorldScenes::prepare) a scene once, and [instantiate](WorldScenes::instantiate) it
//! as often as you like. Any component that derives `Reflect` and has `#[reflect(Component)]` can stand in a file.
//!
//! ```
//! use bevy_app::App;
//! use bevy_ecs::prelude::*;
//! use bevy_reflect::prelude::*;
//! use maquette::{Memory, prelude::*};
//!
//! #[derive(Component, Reflect, Default)]
//! #[reflect(Component, Default)]
//! struct Health {
//!     now: f32,
//!     max: f32,
//! }
//!
//! let files = Memory::default().with(
//!     "crab.scene.json",
//!     r#"{ "maquette": 1, "entities": { "claw": { "components": { "Health": { "max": 5 } } } } }"#,
//! );
//! let mut app = App::new();
//! app.add_plugins(MaquettePlugin::from_source(files)).register_type::<Health>();
//!
//! let world = app.world_mut();
//! let crab = world.prepare("crab.scene.json")?;
//! let root = world.instantiate(Placement::of(&crab).at([3.0, 0.0, 0.0]))?;
//! let claw = world.find(root, "claw").unwrap();
//! assert_eq!(world.get::<Health>(claw).unwrap().max, 5.0);
//! # Ok::<(), Report>(())
//! ```

mod annotations;
mod assets;
mod commands;
mod declared;
mod instance;
mod native;
mod plugin;
mod prototype;
mod raw;
mod relation;
mod snapshot;
mod spawn;
mod stage;
mod types;
mod world;

pub use annotations::{Annotation, Doc, Transient, Usage, Was};
pub use assets::{AssetRef, SceneRef};
pub use commands::{CommandsScenes, InstantiateFailed};
use declared::Data;
pub use instance::{Instance, Instances, Member};
pub use maquette_core::{Checked, Code, Diagnostic, Memory, Reference, Report, Scene, Severity, Source, Status};
pub use plugin::{AppScenes, MaquettePlugin};
pub use prototype::Prototype;
pub use relation::{ReflectRelation, Relate, RelatedFrom, Relations};
pub use serde_json::json;
pub use snapshot::{EntitySnapshot, Snapshot, Values};
pub use spawn::Placement;
pub use types::TypeFilter;
pub use world::WorldScenes;

/// What most games use.
pub mod prelude {
    pub use crate::{
        AppScenes, AssetRef, CommandsScenes, Doc, Instance, Instances, MaquettePlugin, Placement, Prototype,
        ReflectRelation, Relate, RelatedFrom, Relations, Report, SceneRef, Transient, TypeFilter, Usage, Was,
        WorldScenes,
    };
}

/// The manual's examples run as tests.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../../../README.md")]
    struct Readme;
    #[doc = include_str!("../../../docs/spawning.md")]
    struct Spawning;
    #[doc = include_str!("../../../docs/types.md")]
    struct Types;
}
