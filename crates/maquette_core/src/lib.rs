//! Maquette's scene files, their types and their composition, with no ECS.
//!
//! A [`Library`] reads the files of a [`Project`], checks them against a [`Schema`](schema::Schema), and composes them
//! into [`Scene`]s. Whatever is wrong comes back in a [`Report`].
//!
//! ```
//! use maquette_core::{Library, Memory, Project, Scene};
//!
//! let files = Memory::default()
//!     .with("gun.scene.json", r#"{ "maquette": 2, "entities": { "muzzle": {} } }"#)
//!     .with("guard.scene.json", r#"{ "maquette": 2, "entities": {
//!         "gun": { "instance": "gun.scene.json", "overrides": { "muzzle": { "name": "Flash" } } } } }"#);
//! let library = Library::open(Project::from_source(files)?)?;
//! let scene = library.load("guard.scene.json")?.scene;
//! assert_eq!(scene.find(Scene::ROOT, "gun/muzzle").map(|row| scene.name(row)), Some("Flash"));
//! # Ok::<(), maquette_core::Report>(())
//! ```

// What the format fixes, and small helpers. These use nothing else.
pub mod address;
mod format;
pub mod limits;
mod order;
mod span;

// Problems, the JSON reader that finds their places, and lists of those not yet placed.
mod diagnostics;
mod json;
mod problems;

// Files: how they are written, what assets are called, and where bytes come from.
pub mod files;
mod reference;
mod source;

// The description of types, and the values that follow it.
mod types;
pub mod value;

// What is known of the engine's own types, by name.
mod engine;

// A project, in a folder or in a pack.
pub mod pack;
mod project;

// A scene file as text to edit, and types files to and from a schema.
pub mod document;
pub mod schema;

// One scene file, read and checked.
mod layer;

// All of a scene's files applied over each other, and the public view of the result.
mod compose;
mod scene;

// The difference between two composed scenes, and the whole pipeline for a project, with each file read once.
mod diff;
mod library;

pub use compose::{Parameter, Target};
pub use diagnostics::{Code, Diagnostic, Report, Severity, Status, Via};
pub use library::{Checked, Library, Loaded};
pub use project::{
    AssetId, Budgets, CATALOG, Catalog, MANIFEST, Manifest, Model, ModelPart, Project, Record, TYPES_EXTENSION,
};
pub use reference::{AssetKind, DATA_EXTENSION, Reference, SCENE_EXTENSION};
pub use scene::{Row, Scene, Value, Values};
pub use source::{Folder, Memory, Source, Stamp};
#[doc(hidden)]
pub use {
    diagnostics::{did_you_mean, printable},
    library::{Fault, LenientScene},
    project::{LAST_OPEN, read_file},
};

/// What the other Maquette crates need and users do not. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::{
        compose::FileArgument,
        diff::{EntityValues, SceneDiff, SpawnedValue, ValueChange},
        engine::{is_engine_type, is_physics_bookkeeping, spelling_of},
        format::LEVEL_KEY,
        problems::{Origin, Problems},
        project::read_if_present,
        types::is_only_in_saves,
    };

    /// The keys of a scene file.
    pub mod format {
        pub use crate::format::*;
    }

    /// Reading JSON as people write it.
    pub mod json {
        pub use crate::json::*;
    }

    /// How to say an order of siblings with few changes.
    pub mod order {
        pub use crate::order::*;
    }
}
