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
//!     r#"{ "maquette": 2, "entities": { "claw": { "components": { "Health": { "max": 5 } } } } }"#,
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
//!
//! To load a scene in the background instead, spawn a [`SceneInstance`] or make a [`Request`].
//!
//! | feature | on by default | gives |
//! |---|---|---|
//! | `authoring` | yes | Saving scenes into the project, and detached trees. It brings in `maquette_tools`. |
//! | `behaviours` | yes | Components with hooks. It brings in `bevy_input`, `bevy_time` and `bevy_window`. |

// The modules stand in layers, from the bottom up. Each uses only those that are declared before it.

// What needs nothing but Bevy: attributes on types, pointer work, and the plugin's options.
mod annotations;
mod raw;
mod references;
mod relation;
mod settings;

// The live world, whatever spawned it.
mod components;
mod hierarchy;

// What Bevy has queued for later.
mod delayed;

// The way to assets, and from Rust types to the schema.
mod assets;
mod types;
mod upgrade;

// One world's project and types together.
mod context;

// The values that code gives to parameters.
mod arguments;

// A scene made ready to spawn.
mod prototype;

// Spawned scenes, and spawning them.
mod instance;
mod spawn;

// Changing and freeing what has been spawned.
mod replay;

mod duplicate;
mod fields;
mod gc;
mod reconcile;

// Changing the arguments and the scenes of live instances.
mod live;

// Levels, and what a save holds besides entities.
mod record;

mod level;

// Reading the world back.
#[cfg_attr(not(feature = "authoring"), expect(dead_code, reason = "only saving a scene uses some of it"))]
mod capture;
mod save;

// Hot reload, and work in the background.
mod reload;
mod request;

// The features that build on those.
#[cfg(feature = "behaviours")]
mod behaviour;
#[cfg(feature = "authoring")]
mod detached;
mod scene_instance;
mod waking;

// Reading the world back as a scene of the project, and as JSON.
#[cfg(feature = "authoring")]
mod save_scene;
mod snapshot;

// The ways in.
mod ext;
pub mod host;
mod plugin;

pub use annotations::{Annotation, Bookkeeping, Called, Derives, Doc, Keyed, Saved, Transient, Usage, Was};
pub use arguments::{Argument, IntoArgument};
#[cfg(feature = "behaviours")]
pub use behaviour::{Behaviour, BehaviourSystems, Frame, Here, Input};
pub use components::{
    AdditiveLevel, CarriedFrom, Groups, Level, Persistent, ProcessMode, SceneInstance, SceneTree, Shared, SpawnedScene,
    TreeHooks, TreeWindow, Unready,
};
#[cfg(feature = "authoring")]
pub use detached::Detached;
pub use ext::{AppScenes, CommandsScenes, InstantiateFailed, WorldFields, WorldSaves, WorldScenes, WorldTree};
pub use instance::{Instance, Instances, Member};
pub use level::{Entered, OnLoad};
pub use maquette_core::{Checked, Code, Diagnostic, Memory, Reference, Report, Scene, Severity, Source, Status};
pub use plugin::{MaquettePlugin, MaquetteSystems};
pub use prototype::{Prototype, SceneSource};
pub use references::{AssetRef, ComputedReferences, ReflectComputedReferences, SceneRef};
pub use relation::{ReflectRelation, Relate, RelatedFrom, Relations};
pub use reload::{Change, ChangeKind, Reloaded};
pub use request::{Finished, Phase, Progress, Request, Ticket};
pub use save::{Picture, Save, Slot, Slots};
pub use scene_instance::SceneInstanceReady;
pub use serde_json::json;
pub use settings::TypeFilter;
pub use snapshot::{EntitySnapshot, Snapshot, Values};
pub use spawn::{Placement, Ready, ReadyFailed};

/// What most games use.
pub mod prelude {
    pub use crate::{
        AppScenes, AssetRef, CommandsScenes, ComputedReferences, Doc, Finished, Groups, Instance, Instances, Keyed,
        Level, MaquettePlugin, OnLoad, Persistent, Placement, ProcessMode, Prototype, Ready, ReadyFailed,
        ReflectComputedReferences, ReflectRelation, Relate, RelatedFrom, Relations, Report, Request, Save, Saved,
        SceneInstance, SceneInstanceReady, SceneRef, SceneSource, SceneTree, Slots, Ticket, Transient, TreeHooks,
        TypeFilter, Usage, Was, WorldFields, WorldSaves, WorldScenes, WorldTree,
    };
    #[cfg(feature = "behaviours")]
    pub use crate::{Behaviour, Frame, Here, Input};
}

/// What the other Maquette crates need and users do not. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::{
        annotations::{ProvidesVisibility, Settles},
        capture::BeforeSave,
        ext::{AppEngineTypes, holds_game_state},
        types::{Class, Classified},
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
    #[doc = include_str!("../../../docs/saves.md")]
    struct Saves;
    #[doc = include_str!("../../../docs/assets.md")]
    struct Assets;
    #[doc = include_str!("../../../docs/behaviours.md")]
    struct Behaviours;
}
