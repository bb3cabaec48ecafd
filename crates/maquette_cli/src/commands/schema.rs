//! `maquette schema`.

use std::process::ExitCode;

use maquette_core::{
    Project, Report, files,
    schema::{SchemaBuilder, to_json_schema},
};
use serde_json::json;

use super::ProjectFolder;
use crate::outcome::{Format, Outcome};

pub const FILE: &str = "scene.schema.json";

/// Write `scene.schema.json` from a project's types, so that text editors complete and validate its scenes
#[derive(clap::Args)]
pub struct Schema {
    #[command(flatten)]
    project: ProjectFolder,
}

impl Schema {
    pub fn execute(self, format: Format) -> ExitCode {
        let path = self.project.folder.join(FILE);
        match self.project.open().and_then(|project| files::write(&path, text(&project)?)) {
            Ok(()) => Outcome::new(Report::default())
                .with_details(json!({ "files": [FILE] }))
                .with_text(|out| writeln!(out, "Wrote {}.", path.display()))
                .print(format),
            Err(report) => Outcome::new(report).print(format),
        }
    }
}

pub fn text(project: &Project) -> Result<String, Report> {
    Ok(to_json_schema(&SchemaBuilder::default().with_view_types().build(project)?))
}
