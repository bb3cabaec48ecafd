//! `maquette import`.

use std::{path::PathBuf, process::ExitCode};

use maquette_core::Code;
use maquette_import::{Existing, Imported, Options, import};
use serde_json::json;

use crate::outcome::{Format, Outcome, counted, tally};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Engine {
    Cubos,
}

/// Convert another engine's scenes, keeping instances and overrides
#[derive(clap::Args)]
pub struct Import {
    /// The engine that the files are from
    engine: Engine,
    /// The other engine's project. It is only read
    source: PathBuf,
    /// The Maquette project to write into. It is created if need be
    project: PathBuf,
    /// Replace files that the project has already
    #[arg(long, visible_alias = "overwrite")]
    force: bool,
}

impl Import {
    pub fn execute(self, format: Format) -> ExitCode {
        let engine = match self.engine {
            Engine::Cubos => maquette_import::Engine::Cubos,
        };
        let options = Options { existing: if self.force { Existing::Replace } else { Existing::Refuse } };
        let Imported { scenes, report } = import(engine, &self.source, &self.project, options);
        let summary = match report.has(Code::Exists) {
            true => "Nothing was written. `--force` replaces existing files.".into(),
            false => format!("Imported {}: {}.", counted(scenes.len(), "scene", "scenes"), tally(&report)),
        };
        Outcome::new(report)
            .with_details(json!({ "scenes": scenes }))
            .with_text(|out| writeln!(out, "{summary}"))
            .print(format)
    }
}
