//! One scene file's way from bytes to a composed scene. Each step happens once, whoever asks first.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::{
    Library,
    binary::{self, Decoded},
};
use crate::{
    Reference, Report, Stamp,
    compose::{self, Composed},
    layer::{self, Layer, Link, ReadContext, Reading},
    problems::{FileId, Origin, Problems},
};

pub(super) struct SceneFile {
    pub reference: Reference,
    pub id: FileId,
    /// Its content, if that is not in the project.
    pub given: Option<Arc<Vec<u8>>>,
    read: OnceLock<Read>,
    composed: OnceLock<Option<(Arc<Composed>, Problems)>>,
}

#[derive(Default)]
pub(super) struct Read {
    /// What the file says, until composing takes it.
    content: Mutex<Option<Content>>,
    pub links: Vec<Link>,
    pub assets: Vec<Reference>,
    /// The file's own entities, less those that are instances.
    pub entities: u64,
    pub value_bytes: u64,
    pub problems: Problems,
    pub stamp: Option<Stamp>,
}

enum Content {
    Layer(Box<Layer>),
    /// From a pack, with the link to each of its sources.
    Composed(Box<Composed>, Vec<u32>),
}

impl From<Reading> for Read {
    fn from(Reading { layer, links, assets, value_bytes, problems }: Reading) -> Self {
        let entries = layer.iter().flat_map(|layer| layer.entities.iter().chain([&layer.root]));
        let entities = entries.filter(|entry| !matches!(entry.instance, layer::Instance::Of(_))).count() as u64;
        let content = Mutex::new(layer.map(|layer| Content::Layer(layer.into())));
        Self { content, links, assets, entities, value_bytes, problems, stamp: None }
    }
}

impl SceneFile {
    pub fn new(reference: Reference, id: FileId, given: Option<Arc<Vec<u8>>>) -> Self {
        Self { reference, id, given, read: OnceLock::new(), composed: OnceLock::new() }
    }

    pub fn read(&self, library: &Library) -> &Read {
        self.read.get_or_init(|| {
            // The stamp is taken first, so that a change while the file is read shows later.
            let stamp = self.given.is_none().then(|| library.project.stamp(&self.reference));
            let read = self.reading(library).unwrap_or_else(|report| {
                let mut read = Read::default();
                for it in report.diagnostics().iter() {
                    read.problems.push(self.nowhere(), it.clone());
                }
                read
            });
            Read { stamp, ..read }
        })
    }

    fn nowhere(&self) -> Origin {
        Origin { file: self.id, token: crate::json::Token::NONE }
    }

    pub fn bytes(&self, library: &Library) -> Result<Arc<Vec<u8>>, Report> {
        match &self.given {
            Some(bytes) => Ok(bytes.clone()),
            None => library.project.scene_text(&self.reference),
        }
    }

    /// What has been read of it so far.
    pub fn peek(&self) -> Option<&Read> {
        self.read.get()
    }

    pub fn is_composed(&self) -> bool {
        self.composed.get().is_some()
    }

    fn reading(&self, library: &Library) -> Result<Read, Report> {
        let Library { project, schema, skips_unknown, .. } = library;
        let reference = &self.reference;
        let file = self.id;
        let skips_unknown = *skips_unknown;
        let context = ReadContext { project, schema, skips_unknown, reference, file };
        let bytes = self.bytes(library)?;
        if self.given.is_some() || !project.is_pack() || !bytes.starts_with(binary::MAGIC) {
            return Ok(layer::read(context, &bytes).into());
        }
        let Decoded { head, composed } = binary::decode(library, (reference, file), &bytes)?;
        Ok(Read {
            links: head.links(),
            problems: head.problems(file).ok_or_else(|| binary::unreadable(reference))?,
            entities: head.entities,
            value_bytes: head.value_bytes,
            content: Mutex::new(Some(Content::Composed(composed.into(), head.sources))),
            ..Read::default()
        })
    }

    /// The scenes that it is made of, if it has been read.
    pub fn nested(&self) -> impl Iterator<Item = &Reference> {
        self.read.get().into_iter().flat_map(|read| &read.links).filter(|link| link.kind.nests()).map(|link| &link.to)
    }

    /// Composes the file, unless that has been done. `sources` gives the composed scene for each link.
    pub fn compose(
        &self,
        library: &Library,
        sources: impl FnOnce() -> Vec<Option<Arc<Composed>>>,
    ) -> Option<&(Arc<Composed>, Problems)> {
        let compose = || {
            let read = self.read(library);
            let (composed, problems) = match read.content.lock().unwrap_or_else(PoisonError::into_inner).take()? {
                Content::Layer(layer) => compose::compose(
                    &library.schema,
                    (&self.reference, self.id, read.stamp),
                    *layer,
                    &read.links,
                    &sources(),
                ),
                Content::Composed(mut composed, links) => {
                    let sources = sources();
                    let own: Option<Vec<_>> = links.iter().map(|&link| sources.get(link as usize)?.clone()).collect();
                    composed.stamp = read.stamp;
                    (composed.with_sources(own?)?, Problems::default())
                }
            };
            Some((Arc::new(composed), problems))
        };
        self.composed.get_or_init(compose).as_ref()
    }
}
