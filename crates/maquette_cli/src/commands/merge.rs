//! `maquette merge`, and `maquette git-setup`.

use std::{
    path::{Path, PathBuf},
    process::ExitCode,
};

use maquette_core::{Library, Memory, Project, Reference, Report, files};
use maquette_tools::{merge::merge, set_up_git};

use super::{ProjectFolder, read};
use crate::outcome::{Format, Outcome, counted};

/// Merge two versions of a scene, as a git merge driver. The result goes to OURS, and a conflict gives status 1
#[derive(clap::Args)]
pub struct Merge {
    /// The common ancestor
    base: PathBuf,
    /// Our version, which is replaced
    ours: PathBuf,
    /// Their version
    theirs: PathBuf,
    /// Where the file stands in its project, whose types and prefabs help to check the result [default: OURS]
    path: Option<PathBuf>,
}

impl Merge {
    pub fn execute(self, format: Format) -> ExitCode {
        let report = self.merge().unwrap_or_else(|failed| failed);
        let summary = (!report.is_success())
            .then(|| format!("{}.\n", counted(report.diagnostics().len(), "conflict", "conflicts")));
        Outcome::new(report).with_text(|out| write!(out, "{}", summary.unwrap_or_default())).print(format)
    }

    fn merge(&self) -> Result<Report, Report> {
        let [base, ours, theirs] = [read(&self.base)?, read(&self.ours)?, read(&self.theirs)?];
        let path = self.path.as_ref().unwrap_or(&self.ours);
        // In the middle of a merge the types may be in conflict themselves, and the scene still merges without them.
        let (library, scene) = match in_project(path) {
            Some(found) => found,
            None => (Library::open(Project::from_source(Memory::default())?)?, name_of(path)),
        };
        let merged = merge(&library.skip_unknown(true), &scene, [&base, &ours, &theirs]);
        files::write(&self.ours, merged.bytes)?;
        Ok(merged.report)
    }
}

fn name_of(path: &Path) -> Reference {
    Reference::from_canonical(&path.file_name().unwrap_or_default().to_string_lossy())
}

fn in_project(path: &Path) -> Option<(Library, Reference)> {
    let project = Project::around(path)?;
    let scene = project.reference_to(path).unwrap_or_else(|| name_of(path));
    Some((Library::open(project).ok()?, scene))
}

/// Make git merge a project's scenes with `maquette merge`. Each clone needs this once
#[derive(clap::Args)]
pub struct GitSetup {
    #[command(flatten)]
    project: ProjectFolder,
}

impl GitSetup {
    pub fn execute(self, format: Format) -> ExitCode {
        match self.project.open().and_then(|_| set_up_git(&self.project.folder)) {
            Ok(()) => Outcome::new(Report::default())
                .with_text(|out| writeln!(out, "Git now merges scenes with `maquette merge`."))
                .print(format),
            Err(report) => Outcome::new(report).print(format),
        }
    }
}
