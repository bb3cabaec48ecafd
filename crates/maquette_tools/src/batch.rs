//! Rewrites many files at once, or none.

use std::{collections::BTreeMap, sync::Arc};

use maquette_core::{
    Code, DATA_EXTENSION, Diagnostic, Project, Reference, Report, Source, document::Document, internal::read_if_present,
};
use rayon::prelude::*;

/// Whether to write what has been worked out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WriteMode {
    /// Write the files.
    Write,
    /// Only say which files would change.
    Check,
}

/// A file as it was read and as it is to be. `None` stands for no file.
pub(crate) struct FileChange {
    pub path: String,
    pub old: Option<Arc<Vec<u8>>>,
    pub new: Option<Arc<Vec<u8>>>,
}

/// Writes all of the files, or none if one is no longer as it was read.
pub(crate) fn write_unless_changed(source: &dyn Source, files: &[FileChange]) -> Result<(), Report> {
    let mut report = Report::default();
    for file in files {
        if read_if_present(source, &file.path)? != file.old {
            let message = format!("`{}` has changed on disk since it was read", file.path);
            let changed = Diagnostic::error(Code::Conflict, message).in_file(&file.path);
            report.push(changed.hint("open it again, and repeat the change"));
        }
    }
    report.into_result(())?;
    source.write(&files.iter().map(|file| (file.path.clone(), file.new.clone())).collect::<Vec<_>>())
}

/// Whether an asset is a scene or a data asset.
pub(crate) fn is_document(asset: &Reference) -> bool {
    asset.is_scene_file() || asset.as_str().ends_with(DATA_EXTENSION)
}

/// A project's scenes and data assets, by their paths.
pub(crate) fn documents_by_path(project: &Project) -> Result<BTreeMap<String, Reference>, Report> {
    let mut report = Report::default();
    let mut documents = BTreeMap::new();
    for asset in project.assets(&mut report).into_iter().filter(is_document) {
        documents.insert(project.path_of(&asset)?, asset);
    }
    report.into_result(documents)
}

/// Gives the paths of the files that `change` alters. If any cannot be read or changed, none is written.
pub(crate) fn rewrite_all(
    source: &dyn Source,
    paths: Vec<String>,
    mode: WriteMode,
    change: impl Fn(Document, &str) -> Result<Vec<u8>, Report> + Sync,
) -> Result<Vec<String>, Report> {
    let rewrite = |path: String| {
        let old = maquette_core::read_file(source, &path)?;
        let new = Arc::new(change(Document::read(&old, &path)?, &path)?);
        Ok((old != new).then_some(FileChange { path, old: Some(old), new: Some(new) }))
    };
    let outcomes: Vec<Result<_, Report>> = paths.into_par_iter().map(rewrite).collect();
    let mut files = Vec::new();
    let mut report = Report::default();
    for outcome in outcomes {
        match outcome {
            Ok(Some(file)) => files.push(file),
            Ok(None) => {}
            Err(failed) => report.merge(failed),
        }
    }
    report.into_result(())?;
    if mode == WriteMode::Write {
        write_unless_changed(source, &files)?;
    }
    Ok(files.into_iter().map(|file| file.path).collect())
}
