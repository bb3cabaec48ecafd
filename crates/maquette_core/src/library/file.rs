//! One scene file's way from bytes to a composed scene. Each step happens once, whoever asks first.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::Library;
use crate::{
    Reference, Report, Stamp,
    compose::{self, Composed},
    diagnostics::{FileId, Origin, Problems},
    layer::{self, Layer, Link, Reading, Surroundings},
};

pub(super) struct SceneFile {
    pub reference: Reference,
    pub id: FileId,
    /// Its content, if that is not in the project.
    pub given: Option<Arc<Vec<u8>>>,
    read: OnceLock<Read>,
    composed: OnceLock<Option<(Arc<Composed>, Problems)>>,
}

pub(super) struct Read {
    /// Composing takes it.
    layer: Mutex<Option<Layer>>,
    pub links: Vec<Link>,
    /// The file's own entities, less those that are instances.
    pub entities: u64,
    pub value_bytes: u64,
    pub problems: Problems,
    pub stamp: Option<Stamp>,
}

impl SceneFile {
    pub fn new(reference: Reference, id: FileId, given: Option<Arc<Vec<u8>>>) -> Self {
        Self { reference, id, given, read: OnceLock::new(), composed: OnceLock::new() }
    }

    pub fn read(&self, library: &Library) -> &Read {
        self.read.get_or_init(|| {
            // Taken first, so that a change while it is read shows later.
            let stamp = self.given.is_none().then(|| library.project.stamp(&self.reference));
            let Reading { layer, links, value_bytes, problems } = self.reading(library);
            let entries = layer.iter().flat_map(|layer| layer.entities.iter().chain([&layer.root]));
            let entities = entries.filter(|entry| !matches!(entry.instance, layer::Instance::Of(_))).count() as u64;
            Read { layer: Mutex::new(layer), links, entities, value_bytes, problems, stamp }
        })
    }

    pub fn bytes(&self, library: &Library) -> Result<Arc<Vec<u8>>, Report> {
        let from_project =
            || library.project.read(&library.project.path_of(&self.reference).map_err(|unknown| *unknown)?);
        self.given.clone().map_or_else(from_project, Ok)
    }

    /// What has been read of it so far.
    pub fn peek(&self) -> Option<&Read> {
        self.read.get()
    }

    pub fn is_composed(&self) -> bool {
        self.composed.get().is_some()
    }

    fn reading(&self, library: &Library) -> Reading {
        let Library { project, schema, skips_unknown, .. } = library;
        match self.bytes(library) {
            Ok(bytes) => {
                let (reference, file, skips_unknown) = (&self.reference, self.id, *skips_unknown);
                layer::read(Surroundings { project, schema, skips_unknown, reference, file }, &bytes)
            }
            Err(report) => {
                let mut problems = Problems::default();
                for diagnostic in report.diagnostics() {
                    problems.push(Origin { file: self.id, token: crate::json::Token::NONE }, diagnostic.clone());
                }
                Reading { problems, ..Reading::default() }
            }
        }
    }

    /// The scenes that it is made of, if it has been read.
    pub fn nested(&self) -> impl Iterator<Item = &Reference> {
        self.read.get().into_iter().flat_map(|read| &read.links).filter(|link| link.kind.nests()).map(|link| &link.to)
    }

    /// `sources` gives the composed scene for each link.
    pub fn compose(
        &self,
        library: &Library,
        sources: impl FnOnce() -> Vec<Option<Arc<Composed>>>,
    ) -> Option<&(Arc<Composed>, Problems)> {
        let compose = || {
            let read = self.read(library);
            let layer = read.layer.lock().unwrap_or_else(PoisonError::into_inner).take()?;
            let (composed, problems) = compose::compose(
                &library.schema,
                (&self.reference, self.id, read.stamp),
                layer,
                &read.links,
                &sources(),
            );
            Some((Arc::new(composed), problems))
        };
        self.composed.get_or_init(compose).as_ref()
    }
}
