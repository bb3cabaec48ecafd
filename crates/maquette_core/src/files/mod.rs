//! Writing files so that none is ever half written.
//!
//! ```
//! use maquette_core::{Code, files::{self, Existing}};
//!
//! let folder = tempfile::tempdir().unwrap();
//! let (old, new) = (folder.path().join("old.txt"), folder.path().join("new.txt"));
//! files::write(&old, "kept")?;
//! let refused = files::write_all([(new.clone(), "new"), (old, "changed")], Existing::Refuse);
//! assert!(refused.unwrap_err().has(Code::Exists) && !new.exists());
//! # Ok::<(), maquette_core::Report>(())
//! ```

mod journal;

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

#[doc(hidden)]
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

/// Writes one file, creating its folders. An older one is replaced in a single step.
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
    for (path, bytes) in &files {
        if existing == Existing::Refuse && path.exists() && !has_content(path, bytes.as_ref()) {
            let exists = Diagnostic::error(Code::Exists, format!("`{}` exists already", path.display()));
            report.push(exists.hint("move it away, or choose another place"));
        }
    }
    report.into_result(())?;
    change_all(None, files.iter().map(|(path, bytes)| (path.clone(), Some(bytes.as_ref()))))
}

/// Like [`write_all`], replacing files, and deleting those that get no bytes. If one cannot take its place, those
/// before it are put back. In a `project`'s folder, the change is also [finished](finish_interrupted) after a crash.
#[doc(hidden)]
pub fn change_all<'a>(
    project: Option<&Path>,
    files: impl IntoIterator<Item = (PathBuf, Option<&'a [u8]>)>,
) -> Result<(), Report> {
    let is_change = |(path, bytes): &(PathBuf, Option<&[u8]>)| match bytes {
        Some(bytes) => !has_content(path, bytes),
        None => path.exists(),
    };
    let files: Vec<_> = files.into_iter().filter(is_change).collect();
    let mut staged = Vec::new();
    for (number, (path, bytes)) in files.iter().enumerate() {
        // The last file never has to be put back.
        let keeps_old = number + 1 < files.len();
        staged.push(Staged::new(path, *bytes, keeps_old).map_err(|error| unwritable(path, &error))?);
    }
    let _journal = match project {
        // Within `rename_all`, this journal takes the place of the one that would put all back.
        Some(project) if staged.len() > 1 || Journal::exists(project) => {
            let steps = staged.iter().map(|file| Step::replace(file.new.as_deref(), &file.path));
            Some(Journal::write(project, steps).map_err(|error| unwritable(project, &error))?)
        }
        _ => None,
    };
    let mut done: Vec<(Option<TempPath>, PathBuf)> = Vec::new();
    for Staged { path, old, new } in staged {
        if let Err(error) = put(new, &path) {
            let mut report = Report::from(unwritable(&path, &error));
            for (old, path) in done.into_iter().rev() {
                if let Err(error) = put(old, &path) {
                    report.push(not_put_back(&path, &error));
                }
            }
            return Err(report);
        }
        done.push((old, path));
    }
    Ok(())
}

/// A change to one file, written out beside it.
struct Staged {
    path: PathBuf,
    /// A copy to put back if a later file fails. `None` if there was no file.
    old: Option<TempPath>,
    /// `None` deletes the file.
    new: Option<TempPath>,
}

impl Staged {
    fn new(path: &Path, bytes: Option<&[u8]>, keeps_old: bool) -> io::Result<Self> {
        // Writing through a link changes the file that it leads to. Deleting removes the link.
        let path = match fs::canonicalize(path) {
            Ok(target) if bytes.is_some() => target,
            _ => path.to_owned(),
        };
        let stage = |bytes: &[u8]| stage(&path, bytes).map(NamedTempFile::into_temp_path);
        let old = if keeps_old && path.is_file() { Some(stage(&fs::read(&path)?)?) } else { None };
        let new = bytes.map(stage).transpose()?;
        Ok(Self { path, old, new })
    }
}

fn not_put_back(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::error(Code::Io, format!("`{}` could not be put back as it was", path.display()))
        .caused_by(error)
        .hint("restore it from version control")
}

/// Puts a staged file in its place, or with none deletes what is there.
fn put(file: Option<TempPath>, path: &Path) -> io::Result<()> {
    match file {
        Some(file) => Ok(file.persist(path)?),
        None => fs::remove_file(path),
    }
}

fn has_content(path: &Path, bytes: &[u8]) -> bool {
    fs::metadata(path).is_ok_and(|file| file.len() == bytes.len() as u64)
        && fs::read(path).is_ok_and(|old| old == bytes)
}

/// Writes `bytes` to a temporary file beside `path`, and waits until they are on the disk.
fn stage(path: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    // The file is opened like any new one, since a temporary file's own permissions would hide it from other users.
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
#[doc(hidden)]
pub fn unwritable(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::error(Code::Io, format!("`{}` could not be written", path.display()))
        .caused_by(error)
        .hint("check the folder's permissions and the free space")
}

/// Renames files or folders in order, creating the folders that they go into, and then calls `commit`, which is to
/// [change](change_all) files of the same project. If anything fails or crashes before that has begun, all are put
/// back.
#[doc(hidden)]
pub fn rename_all(
    project: &Path,
    pairs: &[(PathBuf, PathBuf)],
    commit: impl FnOnce() -> Result<(), Report>,
) -> Result<(), Report> {
    let steps = pairs.iter().rev().map(|(from, to)| Step::put_back(from, to));
    let _journal = Journal::write(project, steps).map_err(|error| unwritable(project, &error))?;
    for (done, (from, to)) in pairs.iter().enumerate() {
        let renamed = to.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::rename(from, to));
        if let Err(error) = renamed {
            return Err(rename_back(&pairs[..done], unwritable(to, &error).into()));
        }
    }
    commit().map_err(|report| rename_back(pairs, report))
}

/// Takes back renames after a failure, and adds to its report those that cannot be taken back.
fn rename_back(pairs: &[(PathBuf, PathBuf)], mut report: Report) -> Report {
    for (from, to) in pairs.iter().rev() {
        if let Err(error) = fs::rename(to, from) {
            report.push(not_put_back(from, &error));
        }
    }
    report
}
