//! Maquette's scene files, their types and their composition, with no ECS.
//!
//! A [`Library`] reads the files of a [`Project`], checks them against a [`Schema`](schema::Schema), and composes them
//! into [`Scene`]s. Whatever is wrong comes back in a [`Report`].
//!
//! ```
//! use maquette_core::{Library, Memory, Project, Scene};
//!
//! let files = Memory::default()
//!     .with("gun.scene.json", r#"{ "maquette": 1, "entities": { "muzzle": {} } }"#)
//!     .with("guard.scene.json", r#"{ "maquette": 1, "entities": {
//!         "gun": { "instance": "gun.scene.json", "overrides": { "muzzle": { "name": "Flash" } } } } }"#);
//! let library = Library::open(Project::from_source(files)?)?;
//! let scene = library.load("guard.scene.json")?.scene;
//! assert_eq!(scene.find(Scene::ROOT, "gun/muzzle").map(|row| scene.name(row)), Some("Flash"));
//! # Ok::<(), maquette_core::Report>(())
//! ```

pub mod address;
mod compose;
mod diagnostics;
mod diff;
pub mod document;
mod engine;
pub mod files;
mod json;
mod layer;
mod library;
pub mod limits;
mod model;
mod order;
pub mod pack;
mod project;
mod scene;
pub mod schema;
mod span;
pub mod value;

pub use diagnostics::{Code, Diagnostic, Report, Severity, Status, Via, did_you_mean, printable};
pub use library::{Checked, Fault, LenientScene, Library, Loaded};
pub use model::{Model, ModelPart};
pub use project::{
    AssetId, AssetKind, Budgets, CATALOG, Catalog, DATA_EXTENSION, Folder, LAST_OPEN, MANIFEST, Manifest, Memory,
    Project, Record, Reference, SCENE_EXTENSION, Source, Stamp, TYPES_EXTENSION, read_file,
};
pub use scene::{Row, Scene, Value, Values};

/// What the other Maquette crates need and users do not. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::{
        diagnostics::{Origin, Problems},
        diff::{EntityValues, SceneDiff, SpawnedValue, ValueChange},
        engine::{is_engine_type, is_physics_bookkeeping},
        scene::LEVEL_KEY,
    };

    /// Reading JSON as people write it.
    pub mod json {
        pub use crate::json::*;
    }

    /// How to say an order of siblings with few changes.
    pub mod order {
        pub use crate::order::*;
    }
}
