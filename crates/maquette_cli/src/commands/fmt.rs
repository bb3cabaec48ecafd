//! `maquette fmt`.

use std::{path::PathBuf, process::ExitCode};

use maquette_core::{Code, Diagnostic, Report};
use maquette_tools::{WriteMode, format_file, format_project};
use serde_json::json;

use crate::outcome::{Format, Outcome, counted};

/// Give scenes and types files the standard layout. Comments and order stay
#[derive(clap::Args)]
pub struct Fmt {
    /// Projects, or single files
    #[arg(default_value = ".", value_name = "PROJECT")]
    paths: Vec<PathBuf>,
    /// Write nothing, and fail if a file would change
    #[arg(long)]
    check: bool,
}

impl Fmt {
    pub fn execute(self, format: Format) -> ExitCode {
        let files = match self.changed_files() {
            Ok(files) => files,
            Err(report) => return Outcome::new(report).print(format),
        };
        let mut report = Report::default();
        if self.check {
            for file in &files {
                let unformatted = Diagnostic::error(Code::Unformatted, "this file does not have the standard layout");
                report.push(unformatted.in_file(file).hint("run `maquette fmt`"));
            }
        }
        let summary = format!(
            "{} {}.",
            if self.check { "Would change" } else { "Changed" },
            counted(files.len(), "file", "files")
        );
        Outcome::new(report)
            .with_details(json!({ "files": files }))
            .with_text(|out| writeln!(out, "{summary}"))
            .print(format)
    }

    fn changed_files(&self) -> Result<Vec<String>, Report> {
        if self.check {
            return self.format(WriteMode::Check);
        }
        // With several paths, a fault in a later one must be found before an earlier one is written.
        if self.paths.len() > 1 {
            self.format(WriteMode::Check)?;
        }
        self.format(WriteMode::Write)
    }

    fn format(&self, mode: WriteMode) -> Result<Vec<String>, Report> {
        let mut files = Vec::new();
        for path in &self.paths {
            if path.is_dir() {
                files.extend(format_project(&super::ProjectFolder { folder: path.clone() }.sources()?, mode)?);
            } else if format_file(super::existing(path)?, mode)? {
                files.push(path.display().to_string());
            }
        }
        Ok(files)
    }
}
