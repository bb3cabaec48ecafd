//! Turns a project into what players get: decoded assets, packs and exports.
//!
//! ```
//! use maquette_core::{Library, Memory, Project};
//! use maquette_tools::ship::{PackOptions, pack};
//!
//! let files = Memory::default().with("main.scene.json", r#"{ "maquette": 2, "entities": { "a": {} } }"#);
//! let out = tempfile::tempdir().unwrap();
//! pack(&Library::open(Project::from_source(files)?)?, out.path(), &PackOptions::default())?;
//! let packed = Library::open(Project::open(out.path())?)?;
//! assert_eq!(packed.load("main.scene.json")?.scene.entity_count(), 2);
//! # Ok::<(), maquette_core::Report>(())
//! ```

mod convert;
mod export;
mod pack;

pub use convert::{AssetData, Channel, Clip, Material, Mesh, Skin, extract_png, load_asset};
pub use export::{ExportOptions, Target, export};
pub use pack::{PackOptions, Packed, pack};
