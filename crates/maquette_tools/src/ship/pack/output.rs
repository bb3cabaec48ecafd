//! The folder that a pack goes into. New files wait in a hidden folder until all are made.

use std::{
    collections::BTreeSet,
    fs, io,
    path::{Path, PathBuf},
};

use hashbrown::{HashMap, HashSet};
use maquette_core::{
    MANIFEST, Project, Report, SCENE_EXTENSION, TYPES_EXTENSION,
    files::{self, unwritable},
    pack::{DATA, Digest, Entry, INDEX, Index, TEXT_SUFFIX, digest},
};
use tempfile::TempDir;

const STAGING: &str = ".maquette-staging";

pub(super) struct Output {
    folder: PathBuf,
    staging: TempDir,
    /// The entries of the pack that is there already, by name.
    earlier: HashMap<String, Entry>,
}

/// Whether a project uses the folder. A folder with a pack in it is read only as that pack, so the project would lose
/// whatever it has there.
fn is_a_projects(project: &Project, folder: &Path) -> bool {
    let (Ok(folder), Ok(entries), manifest) = (folder.canonicalize(), folder.read_dir(), project.manifest()) else {
        return false;
    };
    let names: Vec<String> = entries.flatten().map(|entry| entry.file_name().to_string_lossy().into()).collect();
    let is_foreign = !names.is_empty() && !folder.join(INDEX).exists();
    let roots = manifest.realms.values().chain([&manifest.assets]);
    let mut roots = roots.filter_map(|root| project.folder()?.join(root).canonicalize().ok());
    names.iter().any(|name| name == MANIFEST || [SCENE_EXTENSION, TYPES_EXTENSION].iter().any(|it| name.ends_with(it)))
        || roots.any(|root| root == folder || root == folder.join(DATA) || (is_foreign && folder.starts_with(root)))
}

impl Output {
    pub fn open(project: &Project, folder: &Path) -> Result<Self, Report> {
        if is_a_projects(project, folder) {
            let message = format!("`{}` is a project, or a folder of this one's assets", folder.display());
            return Err(Report::invalid_call(message, "give the pack a folder of its own"));
        }
        files::finish_interrupted(folder)?;
        // A run that was killed has left its staging folder behind.
        if let Err(error) = fs::remove_dir_all(folder.join(STAGING))
            && error.kind() != io::ErrorKind::NotFound
        {
            return Err(unwritable(folder, &error).into());
        }
        let staging = fs::create_dir_all(folder)
            .and_then(|()| tempfile::Builder::new().prefix(STAGING).rand_bytes(0).tempdir_in(folder));
        // An index that is missing or damaged only means that every file is made again.
        let index = fs::read(folder.join(INDEX)).ok().and_then(|bytes| Index::parse(&bytes).ok()).unwrap_or_default();
        let earlier = index.entries.into_iter().map(|entry| (entry.name.clone(), entry)).collect();
        Ok(Self { folder: folder.into(), staging: staging.map_err(|error| unwritable(folder, &error))?, earlier })
    }

    fn place(&self, name: &str) -> PathBuf {
        self.folder.join(DATA).join(name)
    }

    /// The earlier pack's file, if that is whole and was made from the same input.
    pub fn made_from(&self, name: &str, input: Digest) -> Option<Vec<u8>> {
        let entry = self.earlier.get(name).filter(|entry| entry.input == input)?;
        fs::read(self.place(name)).ok().filter(|bytes| digest(bytes) == entry.digest)
    }

    pub fn stage(&self, name: &str, bytes: &[u8]) -> Result<(), Report> {
        if fs::read(self.place(name)).is_ok_and(|there| there == bytes) {
            return Ok(());
        }
        fs::write(self.staging.path().join(name), bytes).map_err(|error| unwritable(&self.place(name), &error).into())
    }

    /// Puts the new files in place, the index last. Gives how many assets are among them.
    pub fn finish(self, index: &Index) -> Result<usize, Report> {
        let staged = |name: &str| self.staging.path().join(name);
        let mut renames = Vec::new();
        let names: HashSet<&str> = index.entries.iter().map(|entry| &*entry.name).collect();
        let new: BTreeSet<&str> = names.iter().copied().filter(|name| staged(name).exists()).collect();
        let outdated = self.earlier.keys().map(String::as_str).filter(|name| !names.contains(name));
        for name in new.iter().copied().chain(outdated) {
            if self.place(name).is_file() {
                renames.push((self.place(name), staged("old").join(name)));
            }
            if names.contains(name) {
                renames.push((staged(name), self.place(name)));
            }
        }
        let commit = || files::change_all(Some(&self.folder), [(self.folder.join(INDEX), Some(&*index.bytes()))]);
        files::rename_all(&self.folder, &renames, commit)?;
        Ok(index.entries.iter().filter(|it| !it.path.ends_with(TEXT_SUFFIX) && new.contains(&*it.name)).count())
    }
}
