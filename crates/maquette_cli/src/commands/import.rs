//! `maquette import`.

use std::{path::PathBuf, process::ExitCode};

use maquette_core::Code;
use maquette_import::{Count, Existing, Fate, Imported, Options, import};
use serde_json::json;

use crate::outcome::{Format, Outcome, counted, summarise};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Engine {
    Unity,
    Cubos,
    Rhea,
    #[value(alias = "ponko")]
    Crabby,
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
            Engine::Unity => maquette_import::Engine::Unity,
            Engine::Cubos => maquette_import::Engine::Cubos,
            Engine::Rhea => maquette_import::Engine::Rhea,
            Engine::Crabby => maquette_import::Engine::Crabby,
        };
        let existing = if self.force { Existing::Replace } else { Existing::Refuse };
        let Imported { scenes, counts, report } = format.with_progress(|progress| {
            import(engine, &self.source, &self.project, Options { existing, progress: Some(progress) })
        });
        let summary = if report.has(Code::Exists) {
            "Nothing was written. `--force` replaces existing files.".into()
        } else {
            format!("{}Imported {}: {}.", table(&counts), counted(scenes.len(), "scene", "scenes"), summarise(&report))
        };
        Outcome::new(report)
            .with_details(json!({ "scenes": scenes, "counts": counts }))
            .with_text(|out| writeln!(out, "{summary}"))
            .print(format)
    }
}

/// A line for each fate and reason.
fn table(counts: &[Count]) -> String {
    let mut counts: Vec<_> = counts.iter().collect();
    counts.sort_by_key(|it| (it.fate, it.why, std::cmp::Reverse(it.count)));
    let lines = counts.chunk_by(|a, b| (a.fate, a.why) == (b.fate, b.why)).map(|alike| {
        let fate = match alike[0].fate {
            Fate::Converted => "Converted",
            Fate::Kept => "Kept as data",
            Fate::LeftOut => "Left out",
        };
        let why = if alike[0].why.is_empty() { String::new() } else { format!(" ({})", alike[0].why) };
        let things: Vec<_> = alike.iter().map(|it| format!("{} {}", it.count, it.what)).collect();
        format!("{fate}: {}{why}.\n", things.join(", "))
    });
    lines.collect()
}
