//! `maquette migrate`.

use std::{io::Write, process::ExitCode};

use maquette_core::{Code, Diagnostic, Library, Report};
use maquette_tools::{WriteMode, migrate};

use super::ProjectFolder;
use crate::outcome::{Format, Outcome, counted, printable};

/// Rewrite former names in all scenes, and say which `was` the project no longer needs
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
        let writing = if self.check { WriteMode::Check } else { WriteMode::Write };
        let mut migrated =
            match self.project.sources().and_then(Library::open).and_then(|library| migrate(&library, writing)) {
                Ok(migrated) => migrated,
                Err(report) => return Outcome::new(report).print(format),
            };
        let mut report = Report::default();
        report.extend(migrated.files.iter().filter(|_| self.check).map(|file| {
            Diagnostic::error(Code::Unformatted, "this file has former names")
                .in_file(file)
                .hint("run `maquette migrate`")
        }));
        migrated.unneeded.retain(|_| report.is_success());
        let text = |out: &mut dyn Write| {
            let verb = if self.check { "Would change" } else { "Changed" };
            writeln!(out, "{verb} {}.", counted(migrated.files.len(), "file", "files"))?;
            if !migrated.unneeded.is_empty() {
                writeln!(
                    out,
                    "No file in the project needs these any more. Shipped saves and other branches still may."
                )?;
            }
            migrated
                .unneeded
                .iter()
                .try_for_each(|it| writeln!(out, "  {}", printable(&format!("{} was {}", it.name, it.was))))
        };
        Outcome::new(report).with_details(&migrated).with_text(text).print(format)
    }
}
