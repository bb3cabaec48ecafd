//! Turns other engines' scenes into Maquette's, keeping instances and overrides as such.
//!
//! ```
//! use maquette_import::{Engine, Options, import};
//!
//! let old_game = tempfile::tempdir()?;
//! let new_game = tempfile::tempdir()?;
//! std::fs::write(old_game.path().join("main.cubos"), r##"{ "#hero": { "Position": { "x": 2 } } }"##)?;
//!
//! let imported = import(Engine::Cubos, old_game.path(), new_game.path(), Options::default());
//! assert!(imported.report.is_success(), "{}", imported.report);
//! assert_eq!(imported.scenes[0].scene, "main.scene.json");
//! # Ok::<(), std::io::Error>(())
//! ```

// Each module uses only those above it.

// Reading the source, holding its values, and counting what happens.
mod datum;
mod progress;
mod source;
mod tally;

// Types for those values, and writing files into the project.
mod infer;
mod output;

// Scenes and images on their way to files.
mod draft;
mod picture;

// One module for each engine.
mod crabby;
mod cubos;
mod rhea;
mod unity;

use std::path::Path;

pub use maquette_core::files::Existing;
use maquette_core::{Code, Diagnostic};
pub use output::{Imported, ImportedScene};
use progress::Progress;
pub use tally::{Count, Fate};

/// An engine whose files can be imported.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Engine {
    /// Cubos, in both forms of its `.cubos` files.
    Cubos,
    /// Unity from version 5 on, with assets serialized as text.
    Unity,
    /// Rhea's `.scene` files.
    Rhea,
    /// The worlds and prefabs of Crabby, which is also called Ponko.
    Crabby,
}

/// How to import.
#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    /// What to do about files that the project has already.
    pub existing: Existing,
    /// A listener that is told, from any thread, how many steps are done and how many are known.
    pub progress: Option<&'a (dyn Fn(usize, usize) + Sync)>,
}

/// Imports every scene below the folder `source`, which is only read, into `project`, which is created if need be.
pub fn import(engine: Engine, source: &Path, project: &Path, options: Options) -> Imported {
    let refused = |message: String, hint: &str| Imported {
        report: Diagnostic::error(Code::InvalidCall, message).hint(hint).into(),
        ..Imported::default()
    };
    if !source.is_dir() {
        let missing = format!("there is no folder `{}`", source.display());
        return refused(missing, "name the folder that holds the other engine's project");
    }
    if source.canonicalize().ok() == project.canonicalize().ok() {
        return refused(
            format!("`{}` is the source, which is only read", project.display()),
            "import into another folder",
        );
    }
    let progress = Progress::new(options.progress);
    let output = match engine {
        Engine::Cubos => cubos::convert(source),
        Engine::Unity => unity::convert(source, &progress),
        Engine::Rhea => rhea::convert(source),
        Engine::Crabby => crabby::convert(source),
    };
    output.write(project, options.existing, &progress)
}
