//! Writing files so that none is ever half written.

mod journal;

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

pub use journal::finish_interrupted;
use journal::{Journal, Step};
use tempfile::{NamedTempFile, TempPath};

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
    let files: Vec<_> = files.into_iter().collect();
    let mut report = Report::default();
    for (path, bytes) in files.iter().filter(|(path, _)| existing == Existing::Refuse && path.exists()) {
        if !has_content(path, bytes.as_ref()) {
            let exists = Diagnostic::error(Code::Exists, format!("`{}` exists already", path.display()));
            report.push(exists.hint("move it away, or choose another place"));
        }
    }
    report.into_result(())?;
    change_all(None, files.iter().map(|(path, bytes)| (path.clone(), Some(bytes.as_ref()))))
}

/// Like [`write_all`], replacing files, and deleting those that get no bytes. If one cannot take its place, those
/// before it are put back. In a `project`'s folder, the change is also [finished](finish_interrupted) after a crash.
pub fn change_all<'a>(
    project: Option<&Path>,
    files: impl IntoIterator<Item = (PathBuf, Option<&'a [u8]>)>,
) -> Result<(), Report> {
    let changed =
        files.into_iter().filter(|(path, bytes)| bytes.map_or(path.exists(), |bytes| !has_content(path, bytes)));
    let files: Vec<_> = changed.collect();
    let mut staged = Vec::new();
    for (number, (path, bytes)) in files.iter().enumerate() {
        // Through a link, write the file that it leads to.
        let path = fs::canonicalize(path).ok().filter(|_| bytes.is_some()).unwrap_or_else(|| path.clone());
        let stage = |bytes: &[u8]| stage(&path, bytes).map(NamedTempFile::into_temp_path);
        let may_return = number + 1 < files.len() && path.is_file();
        let old = may_return.then(|| fs::read(&path).and_then(|old| stage(&old))).transpose();
        let both = old.and_then(|old| Ok((old, bytes.map(stage).transpose()?)));
        staged.push((both.map_err(|error| unwritable(&path, &error))?, path));
    }
    // Within `rename_all`, this journal takes the place of the one that would put all back.
    let journal = project.filter(|project| staged.len() > 1 || Journal::exists(project)).map(|project| {
        let steps =
            staged.iter().map(|((_, new), path)| Step::replace(new.as_deref(), path)).collect::<io::Result<_>>();
        steps
            .and_then(|steps| Journal::write(project, steps))
            .map_err(|error| Report::from(unwritable(project, &error)))
    });
    let (_journal, mut done) = (journal.transpose()?, Vec::new());
    for ((old, new), path) in staged {
        if let Err(error) = put(new, &path) {
            done.into_iter().rev().for_each(|(old, path): (_, PathBuf)| _ = put(old, &path));
            return Err(unwritable(&path, &error).into());
        }
        done.push((old, path));
    }
    Ok(())
}

fn put(file: Option<TempPath>, path: &Path) -> io::Result<()> {
    file.map_or_else(|| fs::remove_file(path), |file| Ok(file.persist(path)?))
}

fn has_content(path: &Path, bytes: &[u8]) -> bool {
    fs::metadata(path).is_ok_and(|file| file.len() == bytes.len() as u64)
        && fs::read(path).is_ok_and(|old| old == bytes)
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

/// Says that a file or a folder could not be written.
pub fn unwritable(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::error(Code::Io, format!("`{}` could not be written", path.display()))
        .caused_by(error)
        .hint("check the folder's permissions and the free space")
}

/// Renames files or folders in order, creating the folders that they go into, and then calls `commit`, which is to
/// [change](change_all) files of the same project. If anything fails or crashes before that has begun, all are put back.
pub fn rename_all(
    project: &Path,
    pairs: &[(PathBuf, PathBuf)],
    commit: impl FnOnce() -> Result<(), Report>,
) -> Result<(), Report> {
    let steps = pairs.iter().rev().map(|(from, to)| Step::put_back(from, to)).collect::<io::Result<_>>();
    let _journal =
        steps.and_then(|steps| Journal::write(project, steps)).map_err(|error| unwritable(project, &error))?;
    let mut done = 0;
    let outcome = pairs.iter().try_for_each(|(from, to)| {
        let renamed = to.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::rename(from, to));
        renamed.map(|()| done += 1).map_err(|error| unwritable(to, &error).into())
    });
    outcome
        .and_then(|()| commit())
        .inspect_err(|_| pairs[..done].iter().rev().for_each(|(from, to)| _ = fs::rename(to, from)))
}
