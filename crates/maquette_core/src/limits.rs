//! The limits of the format. Past one, a file is refused before the memory is spent.
//!
//! ```
//! use maquette_core::{Code, Library, Memory, Project, limits};
//!
//! let too_deep = "[".repeat(limits::JSON_DEPTH as usize + 1);
//! let library = Library::open(Project::from_source(Memory::default().with("deep.scene.json", too_deep))?)?;
//! assert!(library.load("deep.scene.json").unwrap_err().has(Code::Limit));
//! # Ok::<(), maquette_core::Report>(())
//! ```

/// The newest version of scenes, saves and data assets. New files get it.
pub const FORMAT_VERSION: u64 = 2;
/// The version of types files.
pub const TYPES_VERSION: u64 = 1;
/// The version of the catalog.
pub const CATALOG_VERSION: u64 = 1;
/// Fields that one parameter sets, counting those of the parameters that it passes on.
pub const PARAMETER_TARGETS: usize = 100_000;
/// Instances inside instances.
pub const INSTANCE_DEPTH: u32 = 64;
/// Ancestors of one entity.
pub const PARENT_DEPTH: u32 = 1024;
/// Arrays and objects inside each other.
pub const JSON_DEPTH: u32 = 128;
/// Entities of a scene, with every instance expanded.
pub const ENTITIES: u64 = 10_000_000;
/// Bytes of a scene's values, with every instance expanded.
pub const VALUE_BYTES: u64 = 4 << 30;
/// Bytes in one file.
pub const FILE_BYTES: u64 = 1 << 30;
/// Bytes in the default of one type.
pub const DEFAULT_BYTES: usize = 16 << 20;
/// Diagnostics in one report.
pub const DIAGNOSTICS: usize = 1000;
