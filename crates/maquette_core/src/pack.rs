//! A pack: a project's files, converted for loading and named by their IDs, with an index that lists them.
//!
//! `maquette pack` writes one, and [`Project::open`](crate::Project::open) opens it like the project that it was made
//! from. The [`Index`] is for programs that ship or fetch a pack's files themselves.
//!
//! ```
//! use maquette_core::{Memory, Project, pack};
//!
//! let index = pack::Index::default().bytes();
//! assert!(pack::Index::parse(&index)?.entries.is_empty());
//! assert!(Project::from_source(Memory::default().with(pack::INDEX, index))?.is_pack());
//! # Ok::<(), maquette_core::Report>(())
//! ```

use std::{io, sync::Arc};

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use crate::{Code, Diagnostic, Memory, Report, Source};

/// The name of a pack's index. A folder that has one is a pack.
pub const INDEX: &str = "maquette.pack";
/// The folder beside the index that holds the files.
pub const DATA: &str = "data";

const MAGIC: &[u8] = b"Maquette pack\n";
/// The first bytes of a binary scene. No text starts so.
pub(crate) const SCENE_MAGIC: &[u8] = b"\xffMaquette scene";
/// The version of the layout of the index and of the binary scenes.
const VERSION: u8 = 2;
/// What follows a scene's path in the entry that holds its text, which a swap of one of its entities reads.
pub const TEXT_SUFFIX: &str = "#text";

/// What tells a file's content from any other.
pub type Digest = [u8; 16];

/// The digest of some bytes.
pub fn digest(bytes: &[u8]) -> Digest {
    xxhash_rust::xxh3::xxh3_128(bytes).to_le_bytes()
}

/// All that a pack says of itself.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Index {
    /// The manifest, the types, the catalog and other small files, by their paths from the project.
    pub texts: Vec<(String, Vec<u8>)>,
    /// The assets, and the [texts](TEXT_SUFFIX) of scenes.
    pub entries: Vec<Entry>,
}

/// One asset in a pack.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    /// The path that it had from its project.
    pub path: String,
    /// Its file's name in [`DATA`].
    pub name: String,
    /// The digest of the file.
    pub digest: Digest,
    /// The digest of what the file was made from, so that it need not be made again.
    pub input: Digest,
}

fn damaged(file: &str, problem: &str) -> Diagnostic {
    Diagnostic::error(Code::InvalidPack, format!("the pack's `{file}` {problem}"))
        .in_file(file)
        .hint("pack the project again")
}

impl Index {
    /// The content of [`INDEX`].
    pub fn bytes(&self) -> Vec<u8> {
        let mut bytes = [MAGIC, &[VERSION]].concat();
        postcard::to_extend(self, &mut bytes).expect("an index always serializes to memory");
        [&bytes, &digest(&bytes)[..]].concat()
    }

    /// Undoes [`bytes`](Self::bytes).
    pub fn parse(bytes: &[u8]) -> Result<Self, Report> {
        let whole = bytes.split_last_chunk().filter(|(bytes, sum)| digest(bytes) == **sum);
        let index = match whole.and_then(|(bytes, _)| bytes.strip_prefix(MAGIC)?.split_first()) {
            Some((1..=VERSION, rest)) => postcard::from_bytes::<Self>(rest).ok(),
            Some(_) => return Err(damaged(INDEX, "is from another version of Maquette").into()),
            None => None,
        };
        let is_plain = |name: &str| {
            !name.starts_with('.') && name.bytes().all(|it| it.is_ascii_alphanumeric() || b"-.".contains(&it))
        };
        let index = index.filter(|index| index.entries.iter().all(|entry| is_plain(&entry.name)));
        index.ok_or_else(|| damaged(INDEX, "is damaged or cut short").into())
    }
}

/// A pack, seen as the project that it was made from. Each file is checked as it is read.
pub(crate) struct Pack {
    files: Box<dyn Source>,
    /// The project's listing: the texts, and an empty file for each entry.
    tree: Memory,
    entries: HashMap<String, Entry>,
}

impl Pack {
    pub fn open(files: impl Source, index: &[u8]) -> Result<Self, Report> {
        let Index { texts, entries } = Index::parse(index)?;
        let tree = Memory::default();
        for entry in entries.iter().filter(|entry| !entry.path.ends_with(TEXT_SUFFIX)) {
            tree.insert(&entry.path, []);
        }
        for (path, bytes) in texts {
            tree.insert(path, bytes);
        }
        Ok(Self {
            files: Box::new(files),
            tree,
            entries: entries.into_iter().map(|it| (it.path.clone(), it)).collect(),
        })
    }

    pub fn name_of(&self, path: &str) -> Option<&str> {
        self.entries.get(path).map(|entry| &*entry.name)
    }
}

impl Source for Pack {
    fn read(&self, path: &str) -> io::Result<Arc<Vec<u8>>> {
        let Some(entry) = self.entries.get(path) else { return self.tree.read(path) };
        let file = format!("{DATA}/{}", entry.name);
        let problem = match self.files.read(&file) {
            Ok(bytes) if digest(&bytes) == entry.digest => return Ok(bytes),
            Ok(_) => "is damaged or cut short",
            Err(error) if error.kind() == io::ErrorKind::NotFound => "is missing",
            Err(error) => return Err(error),
        };
        Err(io::Error::other(Report::from(damaged(&file, &format!("{problem}; it holds `{path}`")))))
    }

    fn list(&self, folder: &str) -> io::Result<Vec<String>> {
        self.tree.list(folder)
    }

    fn walk(&self, folder: &str) -> io::Result<Vec<String>> {
        self.tree.walk(folder)
    }
}
