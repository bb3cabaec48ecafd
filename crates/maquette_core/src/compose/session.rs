//! What the composing of one file shares with that of the files which its swaps compose again.

use std::{cell::RefCell, sync::Arc};

use hashbrown::HashMap;

use super::Composed;
use crate::{
    Reference, Stamp,
    layer::{self, Link, ReadContext},
    schema::TypeRef,
};

/// Tells swapped scenes apart: the scene's address in memory, and each swap's address and scene.
pub(super) type SwapKey = (*const Composed, Vec<(String, Option<*const Composed>)>);

pub(super) struct Swapped {
    pub result: Arc<Composed>,
    /// Held so that no other scene can get its address in memory.
    pub _original: Arc<Composed>,
}

pub(super) struct Session<'a> {
    /// That of the outermost file.
    pub context: ReadContext<'a>,
    pub links: &'a [Link],
    pub sources: &'a [Option<Arc<Composed>>],
    pub swapped: RefCell<HashMap<SwapKey, Swapped>>,
    /// The links that arguments have made, and that the outermost file did not have.
    pub new_links: RefCell<Vec<Link>>,
    pub argument_assets: RefCell<Vec<Reference>>,
    pub data_assets: RefCell<HashMap<Reference, DataAsset>>,
}

/// The file of a data asset that an inline one patches.
pub(super) struct DataAsset {
    pub stamp: Stamp,
    pub written: Option<Vec<u8>>,
}

impl Session<'_> {
    /// A scene that the outermost file is made of.
    pub fn source(&self, scene: &Reference) -> Option<&Arc<Composed>> {
        self.sources.iter().flatten().find(|source| source.reference == *scene)
    }

    pub fn note_link(&self, link: Link) {
        let mut new_links = self.new_links.borrow_mut();
        if !self.links.iter().chain(&*new_links).any(|known| (&known.to, known.kind) == (&link.to, link.kind)) {
            new_links.push(link);
        }
    }

    pub fn data_asset(&self, asset: &Reference, of: TypeRef) -> Option<Vec<u8>> {
        let read = || DataAsset {
            stamp: self.context.project.stamp(asset),
            written: layer::read_data_asset(ReadContext { reference: asset, ..self.context }, of),
        };
        self.data_assets.borrow_mut().entry(asset.clone()).or_insert_with(read).written.clone()
    }
}
