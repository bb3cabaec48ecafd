//! Changes a Maquette project without loss: edits with undo, diff, merge, formatting, migration, the asset
//! catalog and, with the feature `convert`, packs and exports. No ECS is needed.
//!
//! ```
//! use maquette_core::Memory;
//! use maquette_tools::{Editor, Operation};
//!
//! let files = Memory::default().with("main.scene.json", r#"{ "maquette": 2, "entities": { "a": {} } } // mine"#);
//! let mut editor = Editor::open(files)?;
//! let scene = editor.library().find("main.scene.json")?;
//! editor.apply(&scene, Operation::Rename { entity: "a".into(), name: "Anchor".into() })?;
//! assert!(editor.document(&scene)?.text().ends_with(r#""a": { "name": "Anchor" } } } // mine"#));
//! editor.save()?;
//! # Ok::<(), maquette_core::Report>(())
//! ```

// Helpers that know no operation: writing several files at once, composing a document on demand, asking git, the
// operations as plain data, and comparing arrays.
mod batch;
mod composed;
mod git;
mod operation;
mod sequence;

// The root, an entity or an override as JSON: its keys, its parts and its references.
mod entry;

// A file of version 1, respelled for the present version.
mod raise;

// Whole files, compared, laid out and migrated.

mod diff;
mod format;
mod migrate;
mod upgrade;

// The operations on scenes, and what they share.
mod edit;

// Two sets of changes to one file, as one.
pub mod merge;

// The catalog, and the operations on files.
pub mod assets;

// Open documents with their history, which the editor and `maquette edit` work through.
mod editor;

// Packs and exports.
#[cfg(feature = "convert")]
pub mod ship;

pub use assets::{Assets, Uses, scan};
pub use batch::WriteMode;
pub use diff::{Difference, DifferenceKind, diff};
pub use edit::Layer;
pub use editor::{
    Applied, Argument, DiskChanges, Editor, ExplainedParameter, Explanation, Overlay, Provenance, Side, UnappliedData,
    WholeValue,
};
pub use format::{format_file, format_project};
pub use git::{GIT_ATTRIBUTES, changed_since, read_revision, set_up_git};
pub use migrate::{FormerName, Migrated, migrate};
pub use operation::{Edit, Item, Operation, Part, Property};
#[cfg(feature = "convert")]
pub use ship::{PackOptions, load_asset, pack};

/// What the other Maquette crates need and users do not. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::{
        assets::folder_of,
        edit::{SceneEdit, scene_space},
        upgrade::upgrade_files,
    };
}
