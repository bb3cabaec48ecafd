//! Turns other engines' scenes into Maquette's, keeping instances and overrides as such.
//!
//! ```no_run
//! use maquette_import::{Engine, Options, import};
//!
//! let imported = import(Engine::Unity, "old_game".as_ref(), "new_game".as_ref(), Options::default());
//! println!("{} scenes\n{}", imported.scenes.len(), imported.report);
//! ```

mod crabby;
mod cubos;
mod datum;
mod draft;
mod infer;
mod output;
mod picture;
mod rhea;
mod source;
mod tally;
mod unity;

use std::{
    path::Path,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

pub use maquette_core::files::Existing;
use maquette_core::{Code, Diagnostic, Report};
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
    /// Is told, from any thread, how many steps are done and how many are known.
    pub progress: Option<&'a (dyn Fn(usize, usize) + Sync)>,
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
    /// What was converted, kept as data and left out.
    pub counts: Vec<Count>,
    /// Its problems: those of the source files, then those that a check finds in the written scenes.
    pub report: Report,
}

struct Progress<'a> {
    listener: Option<&'a (dyn Fn(usize, usize) + Sync)>,
    done: AtomicUsize,
    known: AtomicUsize,
}

impl Progress<'_> {
    fn expect(&self, steps: usize) {
        self.known.fetch_add(steps, Relaxed);
    }

    fn step<T>(&self, outcome: T) -> T {
        let done = self.done.fetch_add(1, Relaxed) + 1;
        self.listener.inspect(|listener| listener(done, self.known.load(Relaxed)));
        outcome
    }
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
    let progress = Progress { listener: options.progress, done: 0.into(), known: 0.into() };
    let output = match engine {
        Engine::Cubos => cubos::convert(source),
        Engine::Unity => unity::convert(source, &progress),
        Engine::Rhea => rhea::convert(source),
        Engine::Crabby => crabby::convert(source),
    };
    output.write(project, options.existing, &progress)
}
