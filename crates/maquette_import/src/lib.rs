//! Turns other engines' scenes into Maquette's, keeping instances and overrides as such.
//!
//! ```no_run
//! use maquette_import::{Engine, Options, import};
//!
//! let imported = import(Engine::Cubos, "old_game".as_ref(), "new_game".as_ref(), Options::default());
//! println!("{} scenes\n{}", imported.scenes.len(), imported.report);
//! ```

mod cubos;
mod infer;
mod output;

use std::path::Path;

pub use maquette_core::files::Existing;
use maquette_core::{Code, Diagnostic, Report};

/// An engine whose files can be imported.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Engine {
    /// Cubos, in both forms of its `.cubos` files.
    Cubos,
}

/// How to import.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// What to do about files that the project has already.
    pub existing: Existing,
}

/// One scene that was written.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct ImportedScene {
    /// The file that it came from, counted from the source folder.
    pub source: String,
    /// Its reference in the project.
    pub scene: String,
}

/// What an import did.
#[derive(Clone, Debug, Default)]
pub struct Imported {
    /// The scenes that were written. A file that cannot be read is reported, and does not stop the others.
    pub scenes: Vec<ImportedScene>,
    /// Its problems: those of the source files, then those that a check finds in the written scenes.
    pub report: Report,
}

/// Imports every scene below the folder `source`, which is only read, into `project`, which is created if need be.
pub fn import(engine: Engine, source: &Path, project: &Path, options: Options) -> Imported {
    if !source.is_dir() {
        let missing = Diagnostic::error(Code::InvalidCall, format!("there is no folder `{}`", source.display()));
        return Imported {
            report: missing.hint("name the folder that holds the other engine's project").into(),
            ..Imported::default()
        };
    }
    let output = match engine {
        Engine::Cubos => cubos::convert(source),
    };
    output.write(project, options.existing)
}
