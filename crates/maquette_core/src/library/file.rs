//! One scene file's way from bytes to a composed scene. Each step happens once, whoever asks first.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::{
    Library,
    binary::{self, Decoded},
};
use crate::{
    Reference, Report, Stamp,
    compose::{self, Composed, Composition},
    layer::{self, Layer, Link, ReadContext, Reading},
    problems::{FileId, Origin, Problems},
};

pub(super) struct SceneFile {
    pub reference: Reference,
    pub id: FileId,
    /// Its content, if that is not in the project.
    pub given: Option<Arc<Vec<u8>>>,
    /// The links that its arguments make, as far as they are known.
    argument_links: Vec<Link>,
    read: OnceLock<Read>,
    composed: OnceLock<Option<Finished>>,
    /// Takes its place if composing finds that arguments make further links.
    successor: OnceLock<Arc<SceneFile>>,
}

pub(super) struct Finished {
    pub scene: Arc<Composed>,
    pub problems: Problems,
    pub argument_assets: Vec<Reference>,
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
    pub has_swaps: bool,
    pub has_arguments: bool,
    pub problems: Problems,
    pub stamp: Option<Stamp>,
}

enum Content {
    Layer(Box<Layer>),
    /// From a pack, with the link to each of its sources.
    Composed(Box<Composed>, Vec<u32>),
}

impl From<Reading> for Read {
    fn from(Reading { layer, links, assets, value_bytes, problems, .. }: Reading) -> Self {
        let entries = layer.iter().flat_map(|layer| layer.entities.iter().chain([&layer.root]));
        let entities = entries.filter(|entry| !matches!(entry.instance, layer::Instance::Of(_))).count() as u64;
        let has_swaps = layer.as_ref().is_some_and(|layer| layer.has_swaps);
        let has_arguments = layer.as_ref().is_some_and(|layer| !layer.arguments.is_empty());
        let content = Mutex::new(layer.map(|layer| Content::Layer(layer.into())));
        Self { content, links, assets, entities, value_bytes, has_swaps, has_arguments, problems, stamp: None }
    }
}

impl SceneFile {
    pub fn new(reference: Reference, id: FileId, given: Option<Arc<Vec<u8>>>) -> Self {
        Self {
            reference,
            id,
            given,
            argument_links: Vec::new(),
            read: OnceLock::new(),
            composed: OnceLock::new(),
            successor: OnceLock::new(),
        }
    }

    /// Itself, or the last that has taken its place.
    pub fn latest(self: &Arc<Self>) -> &Arc<Self> {
        self.successor.get().map_or(self, Self::latest)
    }

    pub fn is_outdated(&self) -> bool {
        self.successor.get().is_some()
    }

    /// The data assets whose content is part of it, if it has been composed.
    pub fn patched_assets(&self) -> impl Iterator<Item = &(Reference, Stamp)> {
        self.composed.get().into_iter().flatten().flat_map(|finished| &finished.scene.patched_assets)
    }

    fn context<'a>(&'a self, library: &'a Library) -> ReadContext<'a> {
        let Library { project, schema, skips_unknown, .. } = library;
        ReadContext { project, schema, skips_unknown: *skips_unknown, reference: &self.reference, file: self.id }
    }

    pub fn read(&self, library: &Library) -> &Read {
        self.read.get_or_init(|| {
            // The stamp is taken first, so that a change while the file is read shows later.
            let stamp = self.given.is_none().then(|| library.project.stamp(&self.reference));
            let mut read = self.reading(library).unwrap_or_else(|report| {
                let mut read = Read::default();
                for it in report.diagnostics().iter() {
                    read.problems.push(self.nowhere(), it.clone());
                }
                read
            });
            read.links.extend(self.argument_links.iter().cloned());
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
        let context = self.context(library);
        let ReadContext { project, reference, file, .. } = context;
        let bytes = self.bytes(library)?;
        if self.given.is_some() || !project.is_pack() || !bytes.starts_with(crate::pack::SCENE_MAGIC) {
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
    ) -> Option<&Finished> {
        let compose = || {
            let read = self.read(library);
            let content = read.content.lock().unwrap_or_else(PoisonError::into_inner).take()?;
            let sources = sources();
            match content {
                Content::Layer(layer) => {
                    let context = self.context(library);
                    let file =
                        compose::File { context, stamp: read.stamp, layer: *layer, value_bytes: read.value_bytes };
                    let Composition { scene, problems, new_links, argument_assets } =
                        compose::compose(file, &read.links, &sources);
                    if new_links.is_empty() {
                        return Some(Finished { scene: Arc::new(scene), problems, argument_assets });
                    }
                    let argument_links = [self.argument_links.clone(), new_links].concat();
                    let fresh = Self::new(self.reference.clone(), self.id, self.given.clone());
                    self.successor.get_or_init(|| Arc::new(Self { argument_links, ..fresh }));
                    None
                }
                Content::Composed(mut composed, links) => {
                    let own: Option<Vec<_>> = links.iter().map(|&link| sources.get(link as usize)?.clone()).collect();
                    composed.stamp = read.stamp;
                    let scene =
                        composed.with_sources(own?, sources.into_iter().flatten().collect(), read.value_bytes)?;
                    Some(Finished {
                        scene: Arc::new(scene),
                        problems: Problems::default(),
                        argument_assets: Vec::new(),
                    })
                }
            }
        };
        self.composed.get_or_init(compose).as_ref()
    }
}
