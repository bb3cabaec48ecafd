//! Where a project's bytes come from.

use std::{
    collections::BTreeMap,
    fs,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash},
    io,
    path::{Path, PathBuf},
    sync::{
        Arc, PoisonError, RwLock,
        atomic::{AtomicU64, Ordering},
    },
};

use crate::{Code, Diagnostic, Report, files, limits};

/// The state of a file, which differs once the file has changed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Stamp(u64);

impl Stamp {
    /// A stamp for whatever tells one state from another, such as a time and a size.
    pub fn of(state: impl Hash) -> Self {
        Self(BuildHasherDefault::<DefaultHasher>::default().hash_one(state))
    }
}

/// A tree of files. Paths count from the project, use `/`, and are empty for the project itself.
pub trait Source: Send + Sync + 'static {
    /// A file's bytes. One over [`limits::FILE_BYTES`] gives [`io::ErrorKind::FileTooLarge`], and is not read.
    fn read(&self, path: &str) -> io::Result<Arc<Vec<u8>>>;

    /// The names in a folder. Those of folders end in `/`.
    fn list(&self, folder: &str) -> io::Result<Vec<String>>;

    /// Every file below a folder, counted from it, without those that are hidden or in hidden folders.
    fn walk(&self, folder: &str) -> io::Result<Vec<String>>;

    /// Like [`walk`](Self::walk), with the folders too if the source has any of its own. Their paths end in `/`.
    fn walk_with_folders(&self, folder: &str) -> io::Result<Vec<String>> {
        self.walk(folder)
    }

    /// The state of a file, for hot reload. A source whose files never change needs none.
    fn stamp(&self, _path: &str) -> Stamp {
        Stamp::default()
    }

    /// Replaces, creates or, with no bytes, deletes files: all of them or none.
    fn write(&self, _files: &[(String, Option<Arc<Vec<u8>>>)]) -> Result<(), Report> {
        Err(Diagnostic::error(Code::Io, "this project cannot be written to").hint("open it from its folder").into())
    }

    /// Where the project is on disk, if it is.
    fn folder(&self) -> Option<&Path> {
        None
    }
}

impl Source for Arc<dyn Source> {
    fn read(&self, path: &str) -> io::Result<Arc<Vec<u8>>> {
        (**self).read(path)
    }

    fn list(&self, folder: &str) -> io::Result<Vec<String>> {
        (**self).list(folder)
    }

    fn walk(&self, folder: &str) -> io::Result<Vec<String>> {
        (**self).walk(folder)
    }

    fn walk_with_folders(&self, folder: &str) -> io::Result<Vec<String>> {
        (**self).walk_with_folders(folder)
    }

    fn stamp(&self, path: &str) -> Stamp {
        (**self).stamp(path)
    }

    fn write(&self, files: &[(String, Option<Arc<Vec<u8>>>)]) -> Result<(), Report> {
        (**self).write(files)
    }

    fn folder(&self) -> Option<&Path> {
        (**self).folder()
    }
}

/// A folder on disk.
#[derive(Clone, Debug)]
pub struct Folder(pub PathBuf);

impl Source for Folder {
    fn read(&self, path: &str) -> io::Result<Arc<Vec<u8>>> {
        let path = self.0.join(path);
        if fs::metadata(&path)?.len() > limits::FILE_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        fs::read(path).map(Arc::new)
    }

    fn list(&self, folder: &str) -> io::Result<Vec<String>> {
        let mut names = Vec::new();
        for entry in fs::read_dir(self.0.join(folder))? {
            let entry = entry?;
            let mut kind = entry.file_type()?;
            if kind.is_symlink() {
                kind = fs::metadata(entry.path()).map_or(kind, |target| target.file_type());
            }
            match entry.file_name().into_string() {
                Ok(name) if kind.is_dir() => names.push(name + "/"),
                Ok(name) if kind.is_file() => names.push(name),
                _ => {}
            }
        }
        Ok(names)
    }

    fn walk(&self, folder: &str) -> io::Result<Vec<String>> {
        Ok(self.walk_with_folders(folder)?.into_iter().filter(|path| !path.ends_with('/')).collect())
    }

    fn walk_with_folders(&self, folder: &str) -> io::Result<Vec<String>> {
        let root = self.0.join(folder);
        let start = root.join("").as_os_str().len();
        let is_shown =
            |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
        let mut paths = Vec::new();
        for entry in walkdir::WalkDir::new(&root).follow_links(true).into_iter().filter_entry(is_shown) {
            match entry {
                Ok(entry) if entry.depth() > 0 && (entry.file_type().is_file() || entry.file_type().is_dir()) => {
                    let path = String::from_utf8_lossy(&entry.path().as_os_str().as_encoded_bytes()[start..]);
                    let path = path.replace(std::path::MAIN_SEPARATOR, "/");
                    paths.push(if entry.file_type().is_dir() { path + "/" } else { path });
                }
                // A link that dangles or loops holds no files.
                Err(error) if error.depth() == 0 || !error.path().is_some_and(Path::is_symlink) => {
                    return Err(error.into());
                }
                _ => {}
            }
        }
        Ok(paths)
    }

    fn stamp(&self, path: &str) -> Stamp {
        Stamp::of(
            fs::metadata(self.0.join(path)).ok().map(|file| (file.len(), file.modified().ok(), file.created().ok())),
        )
    }

    fn write(&self, files: &[(String, Option<Arc<Vec<u8>>>)]) -> Result<(), Report> {
        files::change_all(
            Some(&self.0),
            files.iter().map(|(path, bytes)| (self.0.join(path), bytes.as_deref().map(Vec::as_slice))),
        )
    }

    fn folder(&self) -> Option<&Path> {
        Some(&self.0)
    }
}

/// Files in memory. Clones share them.
#[derive(Clone, Debug, Default)]
pub struct Memory(Arc<RwLock<BTreeMap<String, Held>>>);

#[derive(Debug)]
struct Held {
    bytes: Arc<Vec<u8>>,
    stamp: Stamp,
}

impl Held {
    fn new(bytes: Arc<Vec<u8>>) -> Self {
        static WRITES: AtomicU64 = AtomicU64::new(0);
        Self { bytes, stamp: Stamp::of(WRITES.fetch_add(1, Ordering::Relaxed)) }
    }
}

impl Memory {
    /// Adds a file, for chaining.
    pub fn with(self, path: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        self.insert(path, bytes);
        self
    }

    /// Adds or replaces a file.
    pub fn insert(&self, path: impl Into<String>, bytes: impl Into<Vec<u8>>) {
        self.0.write().unwrap_or_else(PoisonError::into_inner).insert(path.into(), Held::new(Arc::new(bytes.into())));
    }

    /// A copy of all the files of another source that are not hidden, such as those of a pack.
    pub fn copy_of(source: &dyn Source) -> io::Result<Self> {
        let copy = Self::default();
        for path in source.walk("")? {
            copy.insert(&path, source.read(&path)?.to_vec());
        }
        Ok(copy)
    }

    /// Deletes a file.
    pub fn remove(&self, path: &str) {
        self.0.write().unwrap_or_else(PoisonError::into_inner).remove(path);
    }

    fn below(&self, folder: &str) -> Vec<String> {
        let prefix = join(folder, "");
        let files = self.0.read().unwrap_or_else(PoisonError::into_inner);
        files.range(prefix.clone()..).map_while(|(path, _)| Some(path.strip_prefix(&prefix)?.to_owned())).collect()
    }
}

impl Source for Memory {
    fn stamp(&self, path: &str) -> Stamp {
        self.0.read().unwrap_or_else(PoisonError::into_inner).get(path).map(|held| held.stamp).unwrap_or_default()
    }

    fn write(&self, files: &[(String, Option<Arc<Vec<u8>>>)]) -> Result<(), Report> {
        let mut all = self.0.write().unwrap_or_else(PoisonError::into_inner);
        for (path, bytes) in files {
            match bytes {
                Some(bytes) if all.get(path).is_some_and(|held| held.bytes == *bytes) => {}
                Some(bytes) => {
                    all.insert(path.clone(), Held::new(bytes.clone()));
                }
                None => {
                    all.remove(path);
                }
            }
        }
        Ok(())
    }

    fn read(&self, path: &str) -> io::Result<Arc<Vec<u8>>> {
        match self.0.read().unwrap_or_else(PoisonError::into_inner).get(path) {
            Some(held) if held.bytes.len() as u64 > limits::FILE_BYTES => Err(io::ErrorKind::FileTooLarge.into()),
            Some(held) => Ok(held.bytes.clone()),
            None => Err(io::ErrorKind::NotFound.into()),
        }
    }

    fn list(&self, folder: &str) -> io::Result<Vec<String>> {
        let mut names = self.below(folder);
        for path in &mut names {
            path.truncate(path.find('/').map_or(path.len(), |slash| slash + 1));
        }
        names.dedup();
        Ok(names)
    }

    fn walk(&self, folder: &str) -> io::Result<Vec<String>> {
        Ok(self.below(folder).into_iter().filter(|path| !path.split('/').any(|step| step.starts_with('.'))).collect())
    }
}

/// The path of something in a folder of a [`Source`].
pub(crate) fn join(folder: &str, path: &str) -> String {
    if folder.is_empty() { path.into() } else { format!("{folder}/{path}") }
}
