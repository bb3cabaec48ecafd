//! Makes a change to several files whole, also if the process is killed in the middle of it.
//!
//! Before the first file is touched, a journal says which renames would leave the project whole. Whoever next opens the
//! project carries out those that are still due.

use std::{
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use serde::{Deserialize, Serialize};

use crate::Report;

const NAME: &str = ".maquette-journal";

/// A file's size and time, or `None` if there is none.
type State = Option<(u64, Option<SystemTime>)>;

#[derive(Serialize, Deserialize)]
pub(super) struct Step {
    /// With `None`, the file is deleted.
    from: Option<PathBuf>,
    to: PathBuf,
    /// The step is due only while the file is so. One that has been edited since stays.
    expected: State,
}

#[derive(Serialize, Deserialize)]
struct Content {
    /// The journal's own place and time. One that came with a copy or a clone has others, and is not obeyed.
    origin: (PathBuf, SystemTime),
    steps: Vec<Step>,
}

fn state_of(path: &Path) -> State {
    path.symlink_metadata().ok().map(|file| (file.len(), file.modified().ok()))
}

impl Step {
    pub fn replace(from: Option<&Path>, to: &Path) -> io::Result<Self> {
        Ok(Self {
            from: from.map(std::path::absolute).transpose()?,
            to: std::path::absolute(to)?,
            expected: state_of(to),
        })
    }

    /// Takes back a rename, if that has been made.
    pub fn put_back(from: &Path, to: &Path) -> io::Result<Self> {
        Ok(Self { expected: None, ..Self::replace(Some(to), from)? })
    }
}

/// A journal on disk. The file is locked while this lives, and is deleted when this is dropped.
pub(super) struct Journal(PathBuf, #[allow(dead_code, reason = "it holds the lock")] File);

impl Journal {
    pub fn exists(project: &Path) -> bool {
        project.join(NAME).exists()
    }

    /// Writes a project's journal. An earlier one is replaced in a single step.
    pub fn write(project: &Path, steps: impl Iterator<Item = io::Result<Step>>) -> io::Result<Self> {
        let steps = steps.collect::<io::Result<_>>()?;
        // Some file systems keep times only to two seconds.
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        let path = project.canonicalize()?.join(NAME);
        let time = SystemTime::UNIX_EPOCH + Duration::from_secs(now / 2 * 2 - 2);
        let content = postcard::to_vec(&Content { origin: (path.clone(), time), steps }).map_err(io::Error::other)?;
        let file = super::stage(&path, &content)?;
        file.as_file().set_modified(time)?;
        // Not every file system has locks, and writing must work there too.
        _ = file.as_file().try_lock();
        Ok(Self(path.clone(), file.persist(path)?))
    }
}

impl Drop for Journal {
    fn drop(&mut self) {
        // A journal that stays behind has no step that is still due, and the next opening deletes it.
        _ = fs::remove_file(&self.0);
    }
}

/// Ends the change that a killed process has left in a project, if any. If that fails, the journal stays for another
/// try.
pub fn finish_interrupted(project: &Path) -> Result<(), Report> {
    let Some((lock, steps)) = open_abandoned(project) else { return Ok(()) };
    for Step { from, to, expected } in steps {
        let outcome = match from {
            _ if state_of(&to) != expected => continue,
            Some(from) if state_of(&from).is_some() => fs::rename(from, &to),
            None if expected.is_some() => fs::remove_file(&to),
            _ => continue,
        };
        outcome.map_err(|error| {
            super::unwritable(&to, &error)
                .hint("an interrupted change must be finished; check the folder's permissions")
        })?;
    }
    drop(Journal(project.join(NAME), lock));
    Ok(())
}

/// Locks and reads a project's journal. `None` if there is none, if its writer is still at work, or if it came with a
/// copy of the project.
fn open_abandoned(project: &Path) -> Option<(File, Vec<Step>)> {
    let mut file = File::open(project.join(NAME)).ok()?;
    file.try_lock().ok()?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).ok()?;
    let Content { origin, steps } = postcard::from_bytes(&bytes).ok()?;
    let path = project.canonicalize().ok()?.join(NAME);
    // The writer may have replaced or deleted the journal before the lock was free.
    let is_current = origin == (path.clone(), file.metadata().ok()?.modified().ok()?) && fs::read(&path).ok()? == bytes;
    is_current.then_some((file, steps))
}
