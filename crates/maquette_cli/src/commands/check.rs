//! `maquette check`.

use std::process::ExitCode;

use maquette::WorldScenes;

use super::ProjectFolder;
use crate::outcome::{Format, Outcome, counted, summarise};

/// Report every problem in a project's scenes
#[derive(clap::Args)]
pub struct Check {
    #[command(flatten)]
    project: ProjectFolder,
    /// Make unknown types and fields warnings
    #[arg(long)]
    skip_unknown: bool,
}

impl Check {
    pub fn execute(self, format: Format) -> ExitCode {
        let checked = match self.project.app(self.skip_unknown) {
            Ok(mut app) => app.world_mut().check_project(),
            Err(report) => return Outcome::new(report).print(format),
        };
        let summary =
            format!("Checked {}: {}.", counted(checked.scenes, "scene", "scenes"), summarise(&checked.report));
        Outcome::new(checked.report).with_text(|out| writeln!(out, "{summary}")).print(format)
    }
}
