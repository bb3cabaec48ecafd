//! `maquette migrate`.

use std::{io::Write, process::ExitCode};

use maquette_core::{Code, Diagnostic, Library};
use maquette_tools::{WriteMode, migrate};

use super::ProjectFolder;
use crate::outcome::{Format, Outcome, counted, printable};

/// Raise all scenes to the present format, rewrite former names, and say which `was` the project no longer needs
#[derive(clap::Args)]
pub struct Migrate {
    #[command(flatten)]
    project: ProjectFolder,
    /// Write nothing, and fail if a file would change
    #[arg(long)]
    check: bool,
}

impl Migrate {
    pub fn execute(self, format: Format) -> ExitCode {
        let mode = if self.check { WriteMode::Check } else { WriteMode::Write };
        let mut migrated =
            match self.project.sources().and_then(Library::open).and_then(|library| migrate(&library, mode)) {
                Ok(migrated) => migrated,
                Err(report) => return Outcome::new(report).print(format),
            };
        let mut report = std::mem::take(&mut migrated.report);
        if self.check {
            for file in &migrated.files {
                let outdated = Diagnostic::error(Code::Unformatted, "this file has an older version or former names");
                report.push(outdated.in_file(file).hint("run `maquette migrate`"));
            }
        }
        if !report.is_success() {
            migrated.unneeded.clear();
        }
        let text = |out: &mut dyn Write| {
            let verb = if self.check { "Would change" } else { "Changed" };
            writeln!(out, "{verb} {}.", counted(migrated.files.len(), "file", "files"))?;
            if !migrated.unneeded.is_empty() {
                writeln!(
                    out,
                    "No file in the project needs these any more. Shipped saves and other branches still may."
                )?;
            }
            for former in &migrated.unneeded {
                writeln!(out, "  {}", printable(&format!("{} was {}", former.name, former.was)))?;
            }
            Ok(())
        };
        Outcome::new(report).with_details(&migrated).with_text(text).print(format)
    }
}
