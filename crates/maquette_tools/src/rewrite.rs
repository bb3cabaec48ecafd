//! Rewrites many files at once, or none.

use std::{path::Path, sync::Arc};

use maquette_core::{
    Code, DATA_EXTENSION, Diagnostic, Folder, Project, Reference, Report, SCENE_EXTENSION, Source, document::Document,
};
use rayon::prelude::*;

/// Whether to write what has been worked out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WriteMode {
    /// Write it.
    Write,
    /// Only say which files would change.
    Check,
}

/// A file as it was read and as it is to be. `None` stands for no file.
pub(crate) struct Rewritten {
    pub path: String,
    pub old: Option<Arc<Vec<u8>>>,
    pub new: Option<Arc<Vec<u8>>>,
}

pub(crate) fn write_unless_changed(source: &dyn Source, files: &[Rewritten]) -> Result<(), Report> {
    let mut report = Report::default();
    for file in files.iter().filter(|file| source.read(&file.path).ok() != file.old) {
        let changed =
            Diagnostic::error(Code::Conflict, format!("`{}` has changed on disk since it was read", file.path));
        report.push(changed.in_file(&file.path).hint("open it again, and repeat the change"));
    }
    report.into_result(())?;
    source.write(&files.iter().map(|file| (file.path.clone(), file.new.clone())).collect::<Vec<_>>())
}

/// Whether an asset is a scene or a data asset.
pub(crate) fn is_document(asset: &Reference) -> bool {
    [SCENE_EXTENSION, DATA_EXTENSION].iter().any(|ending| asset.as_str().ends_with(ending))
}

/// The paths of a project's scenes and data assets.
pub(crate) fn scene_paths(project: &Project) -> Result<Vec<String>, Report> {
    let mut report = Report::default();
    let paths = project
        .assets(&mut report)
        .into_iter()
        .filter(is_document)
        .filter_map(|scene| project.path_of(&scene).ok())
        .collect();
    report.into_result(paths)
}

/// Gives the paths of the files that `change` alters. If any cannot be read or changed, none is written.
pub(crate) fn rewrite_all(
    source: &dyn Source,
    paths: Vec<String>,
    writing: WriteMode,
    change: impl Fn(Document, &str) -> Result<Vec<u8>, Report> + Sync,
) -> Result<Vec<String>, Report> {
    let rewrite = |path: String| {
        let old = maquette_core::read_file(source, &path)?;
        let new = Arc::new(change(Document::read(&old, &path)?, &path)?);
        Ok((old != new).then_some(Rewritten { path, old: Some(old), new: Some(new) }))
    };
    let (outcomes, mut report): (Vec<Result<_, Report>>, _) =
        (paths.into_par_iter().map(rewrite).collect(), Report::default());
    let files: Vec<_> = outcomes.into_iter().filter_map(|it| it.map_err(|failed| report.merge(failed)).ok()?).collect();
    report.into_result(())?;
    if writing == WriteMode::Write {
        write_unless_changed(source, &files)?;
    }
    Ok(files.into_iter().map(|file| file.path).collect())
}

/// Gives a project's scenes and types files the standard layout, and gives the paths of those that lacked it.
pub fn format_project(project: &Project, writing: WriteMode) -> Result<Vec<String>, Report> {
    rewrite_all(project.source(), [scene_paths(project)?, project.types_files()?].concat(), writing, |file, _| {
        Ok(file.formatted())
    })
}

/// Like [`format_project`], for one file. Gives whether it lacked the layout.
pub fn format_file(path: &Path, writing: WriteMode) -> Result<bool, Report> {
    Ok(!rewrite_all(&Folder(".".into()), vec![path.to_string_lossy().into()], writing, |file, _| Ok(file.formatted()))?
        .is_empty())
}
