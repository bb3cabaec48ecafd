//! What the assets have become, for the objects that refer to them.

use std::collections::{BTreeMap, HashMap};

use glam::{Vec2, Vec4};

use super::{
    field::{Field, Guid, Id},
    index::{Asset, Kind},
};
use crate::datum::{Link, Target};

#[derive(Clone, Debug)]
pub(super) struct Sprite {
    pub name: String,
    /// The upper left corner, in pixels from that of the image. `None` stands for the whole image.
    pub corner: Option<Vec2>,
    pub size: Vec2,
    /// The pivot, from 0 to 1 and from the lower left.
    pub pivot: Vec2,
    /// The borders for slicing: left, bottom, right and top.
    pub border: Vec4,
    pub pixels_per_unit: f32,
}

/// Something inside of an asset.
#[derive(Clone, Debug)]
pub(super) enum Part {
    Sprite(Sprite),
    /// A reference for each of its materials' slots.
    Mesh(Vec<String>),
    Material(String),
}

#[derive(Debug)]
pub(super) struct Imports {
    pub assets: BTreeMap<Guid, Asset>,
    /// The reference of each asset in the new project. That of a model is the prefab made of it.
    pub references: HashMap<Guid, String>,
    pub parts: HashMap<(Guid, Id), Part>,
    pub layers: Vec<String>,
    /// The place of each sorting layer, counted from the default one.
    pub sorting_layers: HashMap<u32, i64>,
    /// Whether the project has more sprites than meshes.
    pub is_flat: bool,
}

impl Imports {
    pub fn kind(&self, guid: Guid) -> Option<Kind> {
        self.assets.get(&guid).map(|asset| asset.kind)
    }

    pub fn part(&self, pointer: &Field) -> Option<&Part> {
        self.parts.get(&pointer.asset()?)
    }

    /// The reference of an asset of this kind.
    pub fn reference(&self, pointer: &Field, kind: Kind) -> Option<&str> {
        let (guid, _) = pointer.asset().filter(|(guid, _)| self.kind(*guid) == Some(kind))?;
        self.references.get(&guid).map(String::as_str)
    }

    pub fn material(&self, pointer: &Field) -> Option<&str> {
        if let Some(Part::Material(it)) = self.part(pointer) {
            Some(it)
        } else {
            self.reference(pointer, Kind::Material)
        }
    }

    /// Where a field of a component that is kept as data leads.
    pub fn target(&self, guid: Guid, id: Id) -> Target {
        let asset = self.assets.get(&guid);
        let reference = self.references.get(&guid);
        // Unity numbers a file's main object by its class, followed by five zeros.
        let is_main = id % 100_000 == 0 || asset.is_some_and(|asset| asset.kind != Kind::Other);
        match (self.parts.get(&(guid, id)), reference) {
            (Some(Part::Mesh(slots)), _) if !slots.is_empty() => Target::Asset(Link::lazy(&slots[0])),
            (Some(Part::Material(material)), _) => Target::Asset(Link::lazy(material)),
            (Some(Part::Sprite(Sprite { name, corner: Some(_), .. })), Some(sheet)) => {
                Target::Part(Link::lazy(sheet), name.clone())
            }
            (None, Some(model)) if self.kind(guid) == Some(Kind::Model) && !super::model::is_root(id) => {
                Target::Part(Link::lazy(model), id.to_string())
            }
            (_, Some(reference)) if is_main => Target::Asset(Link::lazy(reference)),
            (_, Some(reference)) => Target::Part(Link::lazy(reference), id.to_string()),
            (_, None) => Target::Missing(match asset {
                Some(asset) if is_main => asset.source.clone(),
                Some(asset) => format!("{}#{id}", asset.source),
                None => format!("{guid}#{id}"),
            }),
        }
    }
}
