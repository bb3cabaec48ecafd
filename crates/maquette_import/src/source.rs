//! Reading the other engine's folder.

use std::path::Path;

use maquette_core::{Code, Diagnostic, Folder, Report, Source, internal::json, read_file};

/// The files below `inside`, which is empty or ends in `/`, counted from `folder` and sorted.
pub(crate) fn paths(folder: &Path, inside: &str, report: &mut Report) -> Vec<String> {
    let mut paths = Folder(folder.into()).walk(inside).unwrap_or_else(|error| {
        let unread = Diagnostic::error(Code::Io, format!("`{}` could not be read", folder.join(inside).display()));
        report.push(unread.caused_by(&error));
        Vec::new()
    });
    for path in paths.iter_mut() {
        path.insert_str(0, inside);
    }
    paths.sort();
    paths
}

pub(crate) fn bytes(folder: &Path, path: &str) -> Result<Vec<u8>, Report> {
    read_file(&Folder(folder.into()), path).map(std::sync::Arc::unwrap_or_clone)
}

pub(crate) fn text(folder: &Path, path: &str) -> Result<String, Report> {
    Ok(json::decode(&bytes(folder, path)?).map_err(|undecoded| undecoded.in_file(path))?.into())
}

/// Says that there is nothing to import, unless the reason has been given.
pub(crate) fn report_none(folder: &Path, what: &str, engine: &str, report: &mut Report) {
    if report.is_success() {
        let none = Diagnostic::error(Code::NotFound, format!("there is no {what} below `{}`", folder.display()));
        report.push(none.hint(format!("name the folder of a {engine} project")));
    }
}
