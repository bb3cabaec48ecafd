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
mod capture;
mod commands;
mod declared;
mod detached;
mod duplicate;
mod fields;
pub mod host;
mod instance;
mod level;
mod lifecycle;
mod live;
mod native;
mod plugin;
mod project;
mod prototype;
mod raw;
mod ready;
mod relation;
mod reload;
mod remains;
mod request;
mod save;
mod search;
mod shared;
mod snapshot;
mod source;
mod spawn;
mod stage;
mod store;
mod sweep;
mod tree;
mod types;
mod world;

pub use annotations::{Annotation, Called, Doc, Saved, Transient, Usage, Was};
pub use assets::{AssetRef, ComputedReferences, ReflectComputedReferences, SceneRef};
pub use commands::{CommandsScenes, InstantiateFailed};
use declared::Data;
pub use detached::Detached;
pub use fields::WorldFields;
pub use instance::{Instance, Instances, Member};
pub use level::Entered;
pub use level::{AdditiveLevel, CarriedFrom, Level, Persistent};
pub use lifecycle::{Behaviour, BehaviourSystems, Frame, Here, Input, ProcessMode, SceneTree, TreeHooks, TreeWindow};
pub use maquette_core::{Checked, Code, Diagnostic, Memory, Reference, Report, Scene, Severity, Source, Status};
pub use plugin::{AppScenes, MaquettePlugin, MaquetteSystems};
pub use prototype::Prototype;
pub use ready::{Ready, ReadyFailed, Unready};
pub use relation::{ReflectRelation, Relate, RelatedFrom, Relations};
pub use reload::{Change, ChangeKind, Reloaded};
pub use request::{Finished, Phase, Progress, Request, Ticket};
pub use save::{Save, WorldSaves};
pub use search::{Groups, WorldTree};
pub use serde_json::json;
pub use shared::Shared;
pub use snapshot::{EntitySnapshot, Snapshot, Values};
pub use source::SceneSource;
pub use spawn::Placement;
pub use types::TypeFilter;
pub use world::WorldScenes;

/// What most games use.
pub mod prelude {
    pub use crate::{
        AppScenes, AssetRef, Behaviour, CommandsScenes, ComputedReferences, Doc, Finished, Frame, Groups, Here, Input,
        Instance, Instances, Level, MaquettePlugin, Persistent, Placement, ProcessMode, Prototype, Ready,
        ReflectComputedReferences, ReflectRelation, Relate, RelatedFrom, Relations, Report, Request, Save, Saved,
        SceneRef, SceneSource, SceneTree, Ticket, Transient, TreeHooks, TypeFilter, Usage, Was, WorldFields,
        WorldSaves, WorldScenes, WorldTree,
    };
}

/// The manual's examples run as tests.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../../../docs/spawning.md")]
    struct Spawning;
    #[doc = include_str!("../../../docs/types.md")]
    struct Types;
    #[doc = include_str!("../../../docs/loading.md")]
    struct Loading;
    #[doc = include_str!("../../../docs/levels.md")]
    struct Levels;
    #[doc = include_str!("../../../docs/assets.md")]
    struct Assets;
    #[doc = include_str!("../../../docs/behaviours.md")]
    struct Behaviours;
}
