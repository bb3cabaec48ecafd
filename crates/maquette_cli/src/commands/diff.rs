//! `maquette diff`.

use std::{
    io::Write,
    path::{Path, PathBuf},
    process::ExitCode,
};

use maquette_core::{Report, document::Document};
use maquette_tools::{Difference, changed_since, diff, read_revision};
use serde::Serialize;
use serde_json::json;

use super::{existing, read};
use crate::outcome::{Format, Outcome, counted, printable};

/// Show what differs, by entity and field: between two files, or since a git revision
#[derive(clap::Args)]
pub struct Diff {
    /// The old file; or, alone, a scene or a folder to compare with the revision
    #[arg(default_value = ".")]
    path: PathBuf,
    /// The new file
    new: Option<PathBuf>,
    /// The git revision
    #[arg(long, default_value = "HEAD", conflicts_with = "new")]
    rev: String,
}

#[derive(Serialize)]
struct InFile {
    file: String,
    #[serde(flatten)]
    difference: Difference,
}

impl Diff {
    pub fn execute(self, format: Format) -> ExitCode {
        let changes = match self.changes() {
            Ok(changes) => changes,
            Err(report) => return Outcome::new(report).print(format),
        };
        let text = |out: &mut dyn Write| {
            for in_file in changes.chunk_by(|a, b| a.file == b.file) {
                writeln!(out, "{}", printable(&in_file[0].file))?;
                for it in in_file.iter() {
                    writeln!(out, "  {}", printable(&it.difference.to_string()))?;
                }
            }
            writeln!(out, "{}.", counted(changes.len(), "change", "changes"))
        };
        let details = if format == Format::Json { json!({ "changes": changes }) } else { json!({}) };
        Outcome::new(Report::default()).with_details(details).with_text(text).print(format)
    }

    fn changes(&self) -> Result<Vec<InFile>, Report> {
        if let Some(new) = &self.new {
            return compare(Some(read(&self.path)?), &self.path.display().to_string(), Some(read(new)?), new);
        }
        let (folder, files) = if existing(&self.path)?.is_dir() {
            (&*self.path, changed_since(&self.path, &self.rev)?)
        } else {
            (
                self.path.parent().unwrap_or(Path::new(".")),
                self.path.file_name().into_iter().map(PathBuf::from).collect(),
            )
        };
        let mut changes = Vec::new();
        for file in files {
            let old = read_revision(folder, &file, &self.rev)?;
            let path = folder.join(&file);
            let path = path.strip_prefix(".").unwrap_or(&path);
            let new = path.exists().then(|| read(path)).transpose()?;
            changes.extend(compare(old, &format!("{}:{}", self.rev, path.display()), new, path)?);
        }
        Ok(changes)
    }
}

/// Compares two versions of a file. A version that does not exist counts as an empty scene.
fn compare(old: Option<Vec<u8>>, old_name: &str, new: Option<Vec<u8>>, path: &Path) -> Result<Vec<InFile>, Report> {
    let file = path.display().to_string();
    let document = |bytes: Option<Vec<u8>>, name: &str| Document::read(bytes.as_deref().unwrap_or(b"{}"), name);
    let differences = diff(&document(old, old_name)?, &document(new, &file)?);
    Ok(differences.into_iter().map(|difference| InFile { file: file.clone(), difference }).collect())
}
