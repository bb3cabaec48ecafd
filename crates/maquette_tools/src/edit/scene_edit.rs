//! One scene file in hand, with the project around it: finds the entry that an address belongs to, and changes entries.

use std::{cell::RefCell, collections::BTreeSet};

use hashbrown::HashMap;
use maquette_core::{
    Library, Reference, Scene, address,
    document::{Document, Matching},
    schema::{DefinitionRef, Schema},
};
use serde_json::Value;

use crate::entry::{
    self, Home, members,
    references::{self, Replacer},
};

/// Changes one document by the addresses of its entities, own and inherited alike.
pub struct SceneEdit<'a> {
    pub(crate) library: &'a Library,
    pub(crate) schema: &'a Schema,
    pub(crate) scene: &'a Reference,
    pub(crate) document: &'a mut Document,
    /// The scenes that entries are instances of, by their references as written, or with swaps by all of those.
    sources: HashMap<String, Option<Scene>>,
    /// Each entity whose reference to an asset has become a copy, with that reference.
    pub(super) copied_assets: RefCell<BTreeSet<(String, String)>>,
}

/// The entry that an address belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Place<'a> {
    /// `None` for the root.
    pub key: Option<&'a str>,
    /// The address in the entry's source, or `.` for the entry itself.
    pub inside: &'a str,
}

impl Place<'_> {
    pub fn is_own(&self) -> bool {
        self.inside == "."
    }
}

impl<'a> SceneEdit<'a> {
    /// `document` is, or is to become, the file `scene`.
    pub fn new(library: &'a Library, scene: &'a Reference, document: &'a mut Document) -> Self {
        Self {
            library,
            schema: library.schema(),
            scene,
            document,
            sources: HashMap::new(),
            copied_assets: RefCell::default(),
        }
    }

    /// This file, as its entries are read. That changes when the file is raised.
    pub(crate) fn home(&self) -> Home<'a> {
        Home::of(self.library, self.scene, self.document)
    }

    pub(crate) fn place<'b>(&self, address: &'b str) -> Place<'b> {
        match address::split(address) {
            (key, inside) if self.document.item(key).is_some() => Place { key: Some(key), inside },
            _ => Place { key: None, inside: address },
        }
    }

    pub(crate) fn entry(&self, key: Option<&str>) -> Value {
        self.document.entry(key).unwrap_or_default()
    }

    /// Changes an entry as a whole.
    pub(crate) fn change_entry<T>(&mut self, key: Option<&str>, change: impl FnOnce(&mut Self, &mut Value) -> T) -> T {
        let old = self.entry(key);
        let mut new = old.clone();
        let outcome = change(self, &mut new);
        entry::tidy(&mut new, &old);
        self.document.set_entry(key, &new, Matching::Keys);
        outcome
    }

    /// The scene that an entry is an instance of, with the swaps that the entry makes inside it.
    pub(crate) fn source(&mut self, entry: &Value) -> Option<Scene> {
        let library = self.library;
        let scene = self.scene;
        let written = entry["instance"].as_str()?;
        if members(&entry["overrides"]).any(|(_, written)| written.get("instance").is_some()) {
            let swaps = entry::only(entry, &["instance"]);
            let home = self.home();
            let load = || home.compose_alone(&swaps)?.source_scene(Scene::ROOT);
            return self.sources.entry(swaps.to_string()).or_insert_with(load).clone();
        }
        let load = || library.compose_lenient(&library.project().resolve(written, Some(scene)).ok()?, None).scene;
        self.sources.entry_ref(written).or_insert_with(load).clone()
    }

    /// The keys of an entry's overrides, by the present addresses of their entities.
    pub(crate) fn override_keys(&mut self, entry: &Value) -> HashMap<String, String> {
        let source = self.source(entry);
        members(&entry["overrides"]).map(|(key, _)| (present_address(source.as_ref(), key), key.clone())).collect()
    }

    /// What this file says of one entity: its entry, its override, or `null`.
    pub(crate) fn written(&mut self, address: &str) -> Value {
        let place = self.place(address);
        let mut entry = self.entry(place.key);
        match self.override_keys(&entry).get(place.inside) {
            _ if place.is_own() => entry,
            Some(key) => entry["overrides"][key].take(),
            None => Value::Null,
        }
    }

    /// Changes what this file says of several entities. Each entry is read and written once. `change` also gets the
    /// entity in the entry's source.
    pub(crate) fn change_each<T>(
        &mut self,
        changes: impl IntoIterator<Item = (impl AsRef<str>, T)>,
        mut change: impl FnMut(&Self, &mut Value, Inherited, T),
    ) {
        let mut by_entry: HashMap<Option<String>, Vec<(String, T)>> = HashMap::new();
        for (address, what) in changes {
            let Place { key, inside } = self.place(address.as_ref());
            by_entry.entry(key.map(String::from)).or_default().push((inside.into(), what));
        }
        for (key, changes) in by_entry {
            self.change_entry(key.as_deref(), |this, entry| {
                let source = this.source(entry);
                let keys = this.override_keys(entry);
                for (inside, what) in changes {
                    let below =
                        Inherited { source: source.as_ref(), key: key.as_deref().unwrap_or("."), inside: &inside };
                    let written = match &*inside {
                        "." => &mut *entry,
                        _ => entry::object(entry::member(entry, "overrides"))
                            .entry(keys.get(&inside).unwrap_or(&inside))
                            .or_insert(serde_json::Map::new().into()),
                    };
                    change(this, written, below, what);
                }
            });
        }
    }

    /// Changes what this file says of one entity.
    pub(crate) fn change<T: Default>(&mut self, address: &str, change: impl FnOnce(&Schema, &mut Value) -> T) -> T {
        let mut outcome = T::default();
        self.change_each([(address, change)], |this, written, _, change| outcome = change(this.schema, written));
        outcome
    }

    /// The entries that may mention an address with one of these first keys, the root among them.
    pub(crate) fn mentioning<'k>(&mut self, keys: impl IntoIterator<Item = &'k str>) -> Vec<Option<String>> {
        let found = self.document.mentioning(keys);
        [None].into_iter().chain(found.into_iter().map(Some)).collect()
    }

    /// Rewrites the addresses and references in some entries. Gives each entry that lost a whole value, with that
    /// value's name.
    pub(crate) fn rewrite(&mut self, keys: &[Option<String>], replacer: Replacer) -> Vec<(String, String)> {
        let home = self.home();
        let mut lost = Vec::new();
        for key in keys {
            let names = self.change_entry(key.as_deref(), |_, entry| references::rewrite(home, entry, replacer));
            lost.extend(names.into_iter().map(|name| (key.clone().unwrap_or(".".into()), name)));
        }
        lost
    }

    /// The keys of all entries. The root's is `None`.
    pub(crate) fn all_entries(&self) -> Vec<Option<String>> {
        [None].into_iter().chain(self.document.keys().map(|key| Some(key.into()))).collect()
    }
}

/// An entity as the source of its entry has it.
#[derive(Clone, Copy)]
pub(crate) struct Inherited<'a> {
    source: Option<&'a Scene>,
    key: &'a str,
    pub inside: &'a str,
}

impl Inherited<'_> {
    /// Its address in this file.
    pub fn address(&self) -> String {
        address::join(self.key, self.inside)
    }

    /// The scene that it is an instance of.
    pub fn source_of_entity(&self) -> Option<Scene> {
        let source = self.source?;
        if self.inside == "." {
            Some(source.clone())
        } else {
            source.source_scene(source.find(Scene::ROOT, self.inside)?)
        }
    }

    /// Whether it has a component, or a pair with a target that counts from this file.
    pub fn has(&self, definition: DefinitionRef, target: Option<&str>) -> bool {
        // What this file's own `instantiate` fields bring is in no source, and all of it is inherited.
        let Some((source, row)) = self.source.and_then(|source| Some((source, source.find(Scene::ROOT, self.inside)?)))
        else {
            return self.inside != ".";
        };
        let target = target.map(|target| source.find(Scene::ROOT, address::within(self.key, target)?));
        let is_target =
            |offset: Option<i32>| target.is_none_or(|to| to == offset.map(|by| row.wrapping_add_signed(by)));
        source.values(row).any(|value| value.definition() == definition && is_target(value.target()))
    }
}

/// An address as `scene` spells it today, after `moved` and former names.
pub(crate) fn present_address(scene: Option<&Scene>, address: &str) -> String {
    scene.and_then(|scene| Some(scene.address(scene.find(Scene::ROOT, address)?))).unwrap_or(address.into())
}
