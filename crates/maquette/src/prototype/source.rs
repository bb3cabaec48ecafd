//! Where a scene or a save comes from.

use std::{
    io::Read,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
};

use maquette_core::{Code, Diagnostic, Library, Reference, Report, SCENE_EXTENSION, limits};
use serde_json::Value;

use super::Prototype;
use crate::references::SceneRef;

/// A scene or a save to load. A reference, a [`Prototype`] and a [`Save`](crate::Save) convert into one.
pub struct SceneSource(pub(crate) SourceKind);

pub(crate) enum SourceKind {
    Prototype(Prototype),
    Reference(String),
    Bytes(Arc<Vec<u8>>),
    /// The mutex only makes it `Sync`.
    Reader(Mutex<Box<dyn Read + Send>>),
    File(PathBuf),
    /// With the path that it goes by.
    Later(PathBuf, Box<Open>),
    Variant(String, Box<Value>),
}

type Open = dyn FnOnce() -> std::io::Result<Box<dyn Read>> + Send + Sync;

/// A source that has been read, unless it is one of the project's files.
pub(super) enum Opened {
    Prototype(Prototype),
    Reference(String),
    /// With the name that it goes by.
    Bytes(Reference, Arc<Vec<u8>>),
}

impl SceneSource {
    /// The content of a scene file. Its references count from the asset root.
    pub fn bytes(bytes: impl Into<Vec<u8>>) -> Self {
        Self(SourceKind::Bytes(Arc::new(bytes.into())))
    }

    /// Like [`bytes`](Self::bytes). A request reads it off the main thread.
    pub fn reader(reader: impl Read + Send + 'static) -> Self {
        Self(SourceKind::Reader(Mutex::new(Box::new(reader))))
    }

    /// A file outside the project, such as a save.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        Self(SourceKind::File(path.into()))
    }

    /// Like [`file`](Self::file), for something that `open` opens when it is needed.
    pub(crate) fn opened_later(
        path: PathBuf,
        open: impl FnOnce() -> std::io::Result<Box<dyn Read>> + Send + Sync + 'static,
    ) -> Self {
        Self(SourceKind::Later(path, Box::new(open)))
    }

    /// A variant of `scene` that code describes. `changes` holds what a variant's file may, such as `components`,
    /// `overrides` and `entities`. It is read as version 1 of the format, where a map replaces the inherited one, unless
    /// it has `"maquette": 2`.
    pub fn variant(scene: impl Into<String>, changes: Value) -> Self {
        Self(SourceKind::Variant(scene.into(), changes.into()))
    }

    /// If it is a file outside the project, makes the problems that are found in its bytes name that file.
    pub(crate) fn name_in_reports(&self) -> impl Fn(Report) -> Report + use<> {
        let names = match &self.0 {
            SourceKind::File(path) | SourceKind::Later(path, _) => {
                Some((Library::name_of_bytes(&named_after(path)), path.display().to_string()))
            }
            _ => None,
        };
        move |report| {
            let Some((bytes, path)) = &names else { return report };
            report.map(|mut diagnostic| {
                let outer = diagnostic.via.iter_mut().map(|via| &mut via.file);
                for file in outer.chain(&mut diagnostic.file).filter(|file| *file == bytes) {
                    file.clone_from(path);
                }
                diagnostic
            })
        }
    }

    pub(super) fn open(self, library: &Library) -> Result<Opened, Report> {
        Ok(match self.0 {
            SourceKind::Prototype(prototype) => Opened::Prototype(prototype),
            SourceKind::Reference(reference) => Opened::Reference(reference),
            SourceKind::Bytes(bytes) if bytes.len() as u64 > limits::FILE_BYTES => return Err(too_large()),
            SourceKind::Bytes(bytes) => Opened::Bytes(named("scene"), bytes),
            SourceKind::Variant(scene, changes) => {
                let reference = library.find(&scene)?;
                let Value::Object(mut variant) = *changes else {
                    let error = Diagnostic::error(Code::InvalidCall, "the changes of a variant must be a JSON object");
                    return Err(error.hint("write them as the top of a scene file").into());
                };
                variant.entry("maquette").or_insert(1.into());
                variant.insert("instance".into(), reference.as_str().into());
                Opened::Bytes(reference, Value::Object(variant).to_string().into_bytes().into())
            }
            SourceKind::Reader(reader) => {
                let reader = reader.into_inner().unwrap_or_else(PoisonError::into_inner);
                Opened::Bytes(named("scene"), read("the reader", Ok(reader))?)
            }
            SourceKind::Later(path, open) => {
                Opened::Bytes(named_after(&path), read(&format!("`{}`", path.display()), open())?)
            }
            SourceKind::File(path) if path.metadata().is_ok_and(|file| file.len() > limits::FILE_BYTES) => {
                return Err(too_large());
            }
            SourceKind::File(path) => {
                Opened::Bytes(named_after(&path), read(&format!("`{}`", path.display()), std::fs::File::open(&path))?)
            }
        })
    }
}

fn named(name: &str) -> Reference {
    Reference::from_canonical(&format!("{}{SCENE_EXTENSION}", name.replace('#', "")))
}

fn named_after(path: &Path) -> Reference {
    named(&path.file_prefix().unwrap_or_default().to_string_lossy())
}

fn read(what: &str, reader: std::io::Result<impl Read>) -> Result<Arc<Vec<u8>>, Report> {
    let mut bytes = Vec::new();
    match reader.and_then(|reader| reader.take(limits::FILE_BYTES + 1).read_to_end(&mut bytes)) {
        Ok(len) if len as u64 > limits::FILE_BYTES => Err(too_large()),
        Ok(_) => Ok(Arc::new(bytes)),
        Err(error) => {
            let code = if error.kind() == std::io::ErrorKind::NotFound { Code::NotFound } else { Code::Io };
            let unread = Diagnostic::error(code, format!("{what} could not be read")).caused_by(&error);
            Err(unread.hint("check that it exists and may be read").into())
        }
    }
}

fn too_large() -> Report {
    let message = format!("the scene is over {} GiB", limits::FILE_BYTES >> 30);
    Diagnostic::error(Code::Limit, message).hint("split it into several scenes").into()
}

impl From<Prototype> for SceneSource {
    fn from(prototype: Prototype) -> Self {
        Self(SourceKind::Prototype(prototype))
    }
}

impl From<&Prototype> for SceneSource {
    fn from(prototype: &Prototype) -> Self {
        prototype.clone().into()
    }
}

impl From<String> for SceneSource {
    fn from(reference: String) -> Self {
        Self(SourceKind::Reference(reference))
    }
}

impl From<&String> for SceneSource {
    fn from(reference: &String) -> Self {
        reference.clone().into()
    }
}

impl From<&str> for SceneSource {
    fn from(reference: &str) -> Self {
        reference.to_owned().into()
    }
}

impl From<&SceneRef> for SceneSource {
    fn from(reference: &SceneRef) -> Self {
        (&reference.0).into()
    }
}
