//! Changes a Maquette project without loss: edits with undo, diff, merge, formatting, migration, the asset
//! catalog and, with the feature `convert`, packs and exports. It needs no ECS.
//!
//! ```
//! use maquette_core::Memory;
//! use maquette_tools::{Editor, Operation};
//!
//! let files = Memory::default().with("main.scene.json", r#"{ "maquette": 1, "entities": { "a": {} } } // mine"#);
//! let mut editor = Editor::open(files)?;
//! let scene = editor.library().find("main.scene.json")?;
//! editor.apply(&scene, Operation::Rename { entity: "a".into(), name: "Anchor".into() })?;
//! assert!(editor.document(&scene)?.text().ends_with(r#""a": { "name": "Anchor" } } } // mine"#));
//! editor.save()?;
//! # Ok::<(), maquette_core::Report>(())
//! ```

mod aim;
pub mod assets;
mod compare;
mod diff;
mod editor;
mod entry;
mod git;
mod mentions;
pub mod merge;
mod migrate;
mod operation;
mod rewrite;
mod sheet;
#[cfg(feature = "convert")]
pub mod ship;
mod values;

pub use assets::{Assets, Uses, scan};
pub use diff::{Difference, DifferenceKind, diff};
pub use editor::{
    Applied, DiskChanges, Editor, Explanation, Layer, Overlay, Provenance, Side, UnappliedData, WholeValue,
};
pub use git::{GIT_ATTRIBUTES, changed_since, read_revision, set_up_git};
pub use migrate::{FormerName, Migrated, migrate};
pub use operation::{Edit, Operation, Part, Property};
pub use rewrite::{WriteMode, format_file, format_project};
#[cfg(feature = "convert")]
pub use ship::{PackOptions, load_asset, pack};
pub use values::{field_of, patch_for};

/// What the other Maquette crates need and users do not. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::{
        assets::folder_of,
        sheet::{SceneEdit, space::scene_space},
    };
}
