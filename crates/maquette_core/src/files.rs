//! Writing files so that none is ever half written.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use tempfile::NamedTempFile;

use crate::{Code, Diagnostic, Report};

/// What to do about a file that is there already.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Existing {
    /// Write nothing, and report it. A file that already holds the same bytes is no obstacle.
    #[default]
    Refuse,
    /// Replace it.
    Replace,
}

/// Writes one file, creating its folders. It replaces an older one in a single step.
pub fn write(path: impl Into<PathBuf>, bytes: impl AsRef<[u8]>) -> Result<(), Report> {
    write_all([(path.into(), bytes)], Existing::Replace)
}

/// Writes several files, creating their folders. All are written out in full before the first takes its place, so a
/// full disk or a refusal changes none.
pub fn write_all(
    files: impl IntoIterator<Item = (PathBuf, impl AsRef<[u8]>)>,
    existing: Existing,
) -> Result<(), Report> {
    let mut report = Report::default();
    let changed = files.into_iter().filter(|(path, bytes)| !fs::read(path).is_ok_and(|old| old == bytes.as_ref()));
    let files: Vec<_> = changed.collect();
    for (path, _) in files.iter().filter(|(path, _)| existing == Existing::Refuse && path.exists()) {
        let exists = Diagnostic::error(Code::Exists, format!("`{}` exists already", path.display()));
        report.push(exists.hint("move it away, or choose another place"));
    }
    report.into_result(())?;
    let mut staged = Vec::new();
    for (path, bytes) in &files {
        // Through a link, write the file that it leads to.
        let path = fs::canonicalize(path).unwrap_or_else(|_| path.clone());
        staged.push((stage(&path, bytes.as_ref()).map_err(|error| unwritable(&path, &error))?.into_temp_path(), path));
    }
    for (file, path) in staged {
        file.persist(&path).map_err(|failed| unwritable(&path, &failed.error))?;
    }
    Ok(())
}

fn stage(path: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    // Opened like any new file, since a temporary file's own permissions would hide it from other users.
    let mut file = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
    if let Ok(old) = fs::metadata(path) {
        if old.is_dir() {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        file.as_file().set_permissions(old.permissions())?;
    }
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    Ok(file)
}

fn unwritable(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::error(Code::Io, format!("`{}` could not be written", path.display()))
        .caused_by(error)
        .hint("check the folder's permissions and the free space")
}
