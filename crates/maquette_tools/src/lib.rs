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
mod assets;
mod compare;
#[cfg(feature = "convert")]
mod convert;
mod diff;
mod editor;
mod entry;
#[cfg(feature = "convert")]
mod export;
mod git;
mod keys;
mod mentions;
mod merge;
mod migrate;
mod operation;
#[cfg(feature = "convert")]
mod pack;
mod rewrite;
mod sheet;
mod values;

pub use assets::{
    Assets, Descriptors, Done, GIT_FILES, Listed, Move, Scanned, Uses, count_descriptors, folder_of, list_assets, scan,
};
#[cfg(feature = "convert")]
pub use convert::{AssetData, Channel, Clip, Material, Mesh, Skin, extract_png, load_asset};
pub use diff::{Difference, DifferenceKind, diff};
pub use editor::{Applied, Editor, Explained, Followed, Layer, Overlay, Provenance, Side, Stray, WholeValue};
#[cfg(feature = "convert")]
pub use export::{ExportOptions, Target, export};
pub use git::{GIT_ATTRIBUTES, changed_since, read_revision, set_up_git};
pub use keys::KeyMaker;
pub use merge::{Merged, merge};
pub use migrate::{FormerName, Migrated, migrate};
pub use operation::{Edit, Operation, Part, Property};
#[cfg(feature = "convert")]
pub use pack::{PackOptions, Packed, pack};
pub use rewrite::{Writing, format_file, format_project};
pub use sheet::Sheet;
pub use sheet::space::scene_space;
pub use values::{field_of, patch_for};
