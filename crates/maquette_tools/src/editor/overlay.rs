//! A project as it would be if the open documents were saved.

use std::{io, path::Path, sync::Arc};

use maquette_core::{Memory, Source, Stamp};

/// A project's files, with an [`Editor`](super::Editor)'s unsaved changes over them. Clones share those.
#[derive(Clone)]
pub struct Overlay {
    pub(super) below: Arc<dyn Source>,
    /// An empty file stands for one that is deleted.
    pub(super) unsaved: Memory,
}

impl Overlay {
    /// An overlay with no changes yet.
    pub fn over(source: impl Source) -> Self {
        Self { below: Arc::new(source), unsaved: Memory::default() }
    }

    fn is_deleted(&self, folder: &str, name: &str) -> bool {
        let path = if folder.is_empty() { name.into() } else { format!("{folder}/{name}") };
        self.unsaved.read(&path).is_ok_and(|bytes| bytes.is_empty())
    }

    fn names(&self, folder: &str, list: impl Fn(&dyn Source) -> io::Result<Vec<String>>) -> io::Result<Vec<String>> {
        let unsaved = list(&self.unsaved)?;
        let mut names =
            list(&*self.below).or_else(|error| if unsaved.is_empty() { Err(error) } else { Ok(Vec::new()) })?;
        if !unsaved.is_empty() {
            names.extend(unsaved);
            names.sort();
            names.dedup();
            names.retain(|name| !self.is_deleted(folder, name));
        }
        Ok(names)
    }
}

impl Source for Overlay {
    fn read(&self, path: &str) -> io::Result<Arc<Vec<u8>>> {
        match self.unsaved.read(path) {
            Ok(bytes) if bytes.is_empty() => Err(io::ErrorKind::NotFound.into()),
            Ok(bytes) => Ok(bytes),
            Err(_) => self.below.read(path),
        }
    }

    fn list(&self, folder: &str) -> io::Result<Vec<String>> {
        self.names(folder, |source| source.list(folder))
    }

    fn walk(&self, folder: &str) -> io::Result<Vec<String>> {
        self.names(folder, |source| source.walk(folder))
    }

    fn walk_with_folders(&self, folder: &str) -> io::Result<Vec<String>> {
        self.names(folder, |source| source.walk_with_folders(folder))
    }

    fn stamp(&self, path: &str) -> Stamp {
        let unsaved = self.unsaved.stamp(path);
        if unsaved == Stamp::default() { self.below.stamp(path) } else { unsaved }
    }

    fn folder(&self) -> Option<&Path> {
        self.below.folder()
    }
}
