//! Gives files the standard layout, as `maquette fmt` does.

use std::path::Path;

use maquette_core::{Folder, Project, Report};

use crate::batch::{WriteMode, documents_by_path, rewrite_all};

/// Gives a project's scenes and types files the standard layout, and gives the paths of those that lacked it.
pub fn format_project(project: &Project, mode: WriteMode) -> Result<Vec<String>, Report> {
    let paths = [documents_by_path(project)?.into_keys().collect::<Vec<_>>(), project.types_files()?].concat();
    rewrite_all(project.source(), paths, mode, |file, _| Ok(file.formatted()))
}

/// Like [`format_project`], for one file. Gives whether it lacked the layout.
pub fn format_file(path: &Path, mode: WriteMode) -> Result<bool, Report> {
    let paths = vec![path.to_string_lossy().into()];
    let changed = rewrite_all(&Folder(".".into()), paths, mode, |file, _| Ok(file.formatted()))?;
    Ok(!changed.is_empty())
}
