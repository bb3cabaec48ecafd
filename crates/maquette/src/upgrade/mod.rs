//! A game's own upgrades: functions that bring the JSON of a type from one version of the game to the next.

mod removals;

use std::{cell::RefCell, sync::Arc};

use bevy_ecs::prelude::*;
use hashbrown::HashMap;
use maquette_core::{
    Library, Reference, Report, Scene,
    internal::{
        format::{ADD, REMOVE, REPLACE, SET},
        json,
    },
    schema::{Kind, Schema, TypeRef},
};
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Clone)]
pub(crate) struct Upgrade {
    /// The first version of the game that has the new shape.
    pub version: u32,
    /// The name of the type, without its modules.
    pub of: Arc<str>,
    pub change: Arc<dyn Fn(&mut Value) + Send + Sync>,
}

/// In a save: the field that a parameter set then. An upgrade of that field applies to the parameter's arguments.
#[derive(Debug, Deserialize, serde::Serialize)]
pub(crate) struct SavedParameter {
    pub scene: String,
    pub name: String,
    pub field: Vec<String>,
}

/// The game's version, and the upgrades that lead to it.
#[derive(Resource, Clone, Default)]
pub(crate) struct Upgrades {
    pub version: u32,
    /// By rising version.
    all: Vec<Upgrade>,
}

impl Upgrades {
    pub fn add(&mut self, upgrade: Upgrade) {
        // Otherwise a new save would count as old, and be upgraded although it has the new shape.
        self.version = self.version.max(upgrade.version);
        self.all.insert(self.all.partition_point(|other| other.version <= upgrade.version), upgrade);
    }

    /// The text of an older save with the upgrades made to it. Any other file stays as it is.
    pub fn of_save(&self, library: &Library, name: &Reference, bytes: Arc<Vec<u8>>) -> Result<Arc<Vec<u8>>, Report> {
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Head {
            save: bool,
            record: Versioned,
        }
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Versioned {
            version: u32,
        }
        let Some(last) = self.all.last() else { return Ok(bytes) };
        let is_current = |head: &Head| !head.save || head.record.version >= last.version;
        // Most saves are current, and this much tells so without building their whole tree.
        if serde_json::from_slice(&bytes).is_ok_and(|head| is_current(&head)) {
            return Ok(bytes);
        }
        let mut file = json::read(&bytes, name.as_str())?;
        let Some(head) = Head::deserialize(&file).ok().filter(|head| !is_current(head)) else { return Ok(bytes) };
        self.of_entry(library, name, head.record.version, &mut file);
        Ok(Arc::new(file.to_string().into_bytes()))
    }

    /// Upgrades the values in a file, or in one of its entries, that was written at the version `from`.
    pub fn of_entry(&self, library: &Library, file: &Reference, from: u32, entry: &mut Value) {
        let parameters =
            entry.pointer("/record/parameters").and_then(|it| Vec::deserialize(it).ok()).unwrap_or_default();
        let due = &self.all[self.all.partition_point(|upgrade| upgrade.version <= from)..];
        for upgrade in due {
            Walk {
                library,
                schema: library.schema(),
                file,
                upgrade,
                due,
                parameters: &parameters,
                scenes: RefCell::default(),
            }
            .entry(entry, None);
        }
    }
}

fn members(json: Option<&mut Value>) -> impl Iterator<Item = (&String, &mut Value)> {
    json.and_then(Value::as_object_mut).into_iter().flatten()
}

fn items(json: Option<&mut Value>) -> impl Iterator<Item = &mut Value> {
    json.and_then(Value::as_array_mut).into_iter().flatten()
}

/// Finds the values of one type. It follows the present types, and skips whatever does not fit them.
struct Walk<'a> {
    library: &'a Library,
    schema: &'a Schema,
    file: &'a Reference,
    /// The scenes that entries are instances of, as they write them.
    scenes: RefCell<HashMap<String, Option<Scene>>>,
    upgrade: &'a Upgrade,
    /// All upgrades that the file gets, of which that is one.
    due: &'a [Upgrade],
    parameters: &'a [SavedParameter],
}

impl Walk<'_> {
    /// `inherited` is what an override's entity is an instance of, unless the override swaps that.
    fn entry(&self, entry: &mut Value, inherited: Option<Scene>) {
        let has_source = ["args", "overrides"].iter().any(|key| entry.get(key).is_some());
        let source =
            entry.get("instance").and_then(Value::as_str).filter(|_| has_source).map_or(inherited, |it| self.scene(it));
        for (name, argument) in members(entry.get_mut("args")) {
            if let Some(source) = source.as_ref().filter(|_| std::ptr::eq(self.upgrade, &self.due[0])) {
                self.argument(source, name, argument);
            }
        }
        for section in ["patch", "components", "resources"] {
            for (name, value) in members(entry.get_mut(section)) {
                self.named(name, value);
            }
        }
        for (name, pairs) in members(entry.get_mut("relations")) {
            for (_, data) in members(Some(pairs)) {
                self.named(name, data);
            }
        }
        for (_, inner) in members(entry.get_mut("entities")) {
            self.entry(inner, None);
        }
        for (address, inner) in members(entry.get_mut("overrides")) {
            let source = source.as_ref().filter(|_| inner.get("args").is_some());
            let inherited = source.and_then(|source| source.source_scene(source.find(Scene::ROOT, address)?));
            self.entry(inner, inherited);
        }
        for asset in items(entry.pointer_mut("/record/assets")) {
            self.entry(asset, None);
        }
        // A data asset, in its own file or in a save.
        if let Some(name) = entry.get("type").and_then(Value::as_str).map(String::from)
            && let Some(value) = entry.get_mut("value")
        {
            self.named(&name, value);
        }
    }

    /// A scene in spite of its faults, since its own values may not have been upgraded yet.
    fn scene(&self, written: &str) -> Option<Scene> {
        let compose = || {
            self.library.compose_lenient(&self.library.project().resolve(written, Some(self.file)).ok()?, None).scene
        };
        self.scenes.borrow_mut().entry_ref(written).or_insert_with(compose).clone()
    }

    /// Upgrades an argument as the patch that it stands for.
    fn argument(&self, source: &Scene, name: &str, argument: &mut Value) {
        let Some(target) = source.parameter(name).ok().and_then(|parameter| parameter.targets.first()) else { return };
        let is_source =
            |scene: &str| self.library.project().resolve(scene, None).is_ok_and(|it| it == *source.reference());
        let saved = self.parameters.iter().find(|saved| saved.name == name && is_source(&saved.scene));
        let present = target.field().steps();
        let former = saved.map_or(present, |saved| &saved.field);
        let mut patch = former.iter().rev().fold(argument.clone(), |inner, step| json!({ step.as_str(): inner }));
        // All upgrades run on this one patch, since each may move the field.
        for upgrade in self.due {
            Walk { upgrade, scenes: RefCell::default(), ..*self }.value(self.schema[target.component].ty, &mut patch);
        }
        let find = |steps: &[String]| steps.iter().try_fold(&patch, |outer, step| outer.get(step));
        if let Some(upgraded) = find(present).or_else(|| find(former)) {
            *argument = upgraded.clone();
        }
    }

    fn named(&self, name: &str, value: &mut Value) {
        if let Some(definition) = self.schema.find(name) {
            self.value(self.schema[definition].ty, value);
        }
    }

    fn value(&self, ty: TypeRef, json: &mut Value) {
        let schema = self.schema;
        // A newtype is written as what it wraps.
        let mut layers = std::iter::successors(Some(ty), |&outer| schema[outer].wraps);
        if layers.any(|layer| schema[layer].name.as_deref() == Some(&*self.upgrade.of)) {
            removals::spread(json);
            (self.upgrade.change)(json);
            removals::gather(json);
        }
        if let Some(replacement) = json.get_mut(REPLACE) {
            return self.parts(ty, replacement);
        }
        self.parts(ty, json);
    }

    fn parts(&self, ty: TypeRef, json: &mut Value) {
        let schema = self.schema;
        match &schema[ty].kind {
            Kind::Option(inner) if !json.is_null() => self.value(*inner, json),
            Kind::Asset(..) if let Some(of) = schema.asset_type(ty).filter(|_| json.is_object()) => {
                self.value(schema[of].ty, json);
            }
            Kind::Map { key, value } if !schema[*key].kind.is_map_key() => {
                let pairs = if json.is_array() { Some(json) } else { json.get_mut(SET) };
                for pair in items(pairs) {
                    for (ty, part) in [*key, *value].into_iter().zip(items(Some(pair))) {
                        self.value(ty, part);
                    }
                }
            }
            Kind::Map { key, value } if let Some(entries) = json.as_object_mut() => {
                for (name, mut entry) in std::mem::take(entries) {
                    let mut upgraded = Value::String(name.clone());
                    if name == REMOVE {
                        for removed in items(Some(&mut entry)) {
                            self.value(*key, removed);
                        }
                    } else {
                        self.value(*key, &mut upgraded);
                        self.value(*value, &mut entry);
                    }
                    entries.insert(upgraded.as_str().map_or_else(|| upgraded.to_string(), String::from), entry);
                }
            }
            kind if json.is_array() => {
                for (index, item) in items(Some(json)).enumerate() {
                    if let Some(ty) = kind.item_at(index) {
                        self.value(ty, item);
                    }
                }
            }
            kind => {
                for (name, part) in members(Some(json)).filter(|(name, _)| *name != REMOVE) {
                    if name == ADD {
                        self.parts(ty, part);
                    } else if let Some((inner, _)) = kind.step(name) {
                        self.value(inner, part);
                    }
                }
            }
        }
    }
}
