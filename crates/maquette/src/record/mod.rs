//! What a save holds besides entities and resources, and the parts of the game that this stands for.

pub(crate) mod assets;
pub(crate) mod states;

use std::{
    collections::BTreeMap,
    hash::{DefaultHasher, Hash, Hasher},
};

use maquette_core::{Code, Diagnostic, Report, Scene, schema::Provider};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{context::SceneContext, relation::Side, upgrade::SavedParameter};

/// The start of the key of a save's entry that stands for an entity which is gone, or is not saved.
pub(crate) const GONE_KEY: &str = "+gone.";
/// The key of a save's entry that stands for `Entity::PLACEHOLDER`.
pub(crate) const PLACEHOLDER_KEY: &str = "+placeholder";

/// The `record` of a save. One of version 1 has the default.
#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub(crate) struct Record {
    /// The game's own version.
    pub version: u32,
    /// The [`fingerprint`] of what it was saved with.
    pub content: String,
    /// Whether it holds the UI that code made, and the game's states.
    pub has_ui: bool,
    /// The resources that the game knew, and did not have.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub absent: Vec<String>,
    /// Each address with the components that the game has removed there, and that loading adds since others require them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lacking: Vec<(String, Vec<String>)>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub orders: Vec<Order>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub assets: Vec<SavedAsset>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub parameters: Vec<SavedParameter>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub idle_arguments: Vec<IdleArgument>,
    /// By address, the scene that code had put into each `instantiate` field.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub fields: BTreeMap<String, String>,
    /// For each entity of an instance whose `Transform` is saved, its parent, unless that is the instance's
    /// root. Its saved `Transform` counts from there, wherever an update puts it. The same for each entity that the game
    /// has put below one of an instance.
    pub parents: Option<BTreeMap<String, String>>,
    /// Where each of those parents stood in space, for when an update removes it. One
    /// that had the identity is left out.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub places: BTreeMap<String, SavedPlace>,
}

/// A translation, a rotation and a scale.
pub(crate) type SavedPlace = ([f32; 3], [f32; 4], [f32; 3]);

/// An argument whose targets a swap has taken away. It applies again when another swap brings one back.
#[derive(Debug, Deserialize, Serialize)]
pub(crate) struct IdleArgument {
    pub entity: String,
    pub name: String,
    pub value: Value,
}

/// The sources or the targets of one entity, where loading would not give them this order by itself.
#[derive(Debug, Deserialize, Serialize)]
pub(crate) struct Order {
    pub entity: String,
    #[serde(rename = "type")]
    pub of: String,
    pub side: Side,
    pub order: Vec<String>,
}

/// All of an asset that code has made, or what code has changed of one that was loaded.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct SavedAsset {
    /// What an asset field holds for it.
    pub asset: String,
    #[serde(rename = "type")]
    pub of: String,
    pub value: Value,
    /// For an inline asset, the address of an entity that has it, and that entity's component. The asset goes by its content,
    /// which an update may change.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub holder: Option<(String, String)>,
}

impl Record {
    pub fn of(save: &Scene, context: &SceneContext) -> Result<Self, Report> {
        let record = save.record().map(Self::deserialize).transpose().map_err(|error| {
            let damaged = Diagnostic::error(Code::InvalidScene, "the `record` of this save is damaged");
            Report::from(damaged.caused_by(&error).hint("load an earlier save"))
        })?;
        let record = record.unwrap_or_default();
        let present = context.upgrades.version;
        if record.version > present {
            let message =
                format!("this save is from version {} of the game, and this is version {present}", record.version);
            return Err(Diagnostic::error(Code::InvalidScene, message).hint("update the game").into());
        }
        Ok(record)
    }
}

/// Tells whether a save is loaded with the game that made it: the same version and types, and scenes with the same
/// entities and parents. Then whatever the save lacks was really not there. Otherwise it may be new.
pub(crate) fn fingerprint<'a>(context: &SceneContext, scenes: impl Iterator<Item = &'a Scene>) -> String {
    let mut hasher = DefaultHasher::new();
    context.upgrades.version.hash(&mut hasher);
    for (_, definition) in context.types.schema.definitions().filter(|(_, it)| it.provider != Provider::Engine) {
        definition.name.hash(&mut hasher);
    }
    let mut distinct = BTreeMap::new();
    for scene in scenes {
        distinct.entry(scene.reference()).or_insert(scene);
    }
    for scene in distinct.into_values() {
        let values: usize = scene.walk().map(|(row, _)| scene.values(row).count()).sum();
        let parents: u64 = scene
            .walk()
            .map(|(row, _)| u64::from(row) * u64::from(scene.parent(row).unwrap_or_default()))
            .fold(0, u64::wrapping_add);
        (scene.entity_count() as u64, values as u64, parents).hash(&mut hasher);
    }
    format!("{:016x}", hasher.finish())
}
