//! Makes an instance's entities the file's own.

use hashbrown::{HashMap, HashSet};
use maquette_core::{
    Reference, Report, Scene, address,
    document::{Document, Matching, value_of},
};
use serde_json::{Value, json};

use super::{SceneEdit, clipboard::rebased, present_address};
use crate::{
    entry::{self, members},
    mentions,
    operation::refuse,
};

impl SceneEdit<'_> {
    /// `None` unpacks the root of a variant. It leaves the order of siblings to the caller, and gives the former and the
    /// present address of each new entry. Without `keeps_orphans`, overrides that apply to nothing are dropped.
    pub(crate) fn unpack(&mut self, key: Option<&str>, keeps_orphans: bool) -> Result<Vec<(String, String)>, Report> {
        let (at, entry) = (key.unwrap_or("."), self.entry(key));
        let Some(source) = self.source(&entry) else {
            return refuse(format!("`{at}` is no instance of a scene that can be read"), "`maquette check` tells more");
        };
        let from: Reference = source.reference().clone();
        let inner = Document::of_scene(self.library.project(), &from)?;
        let is_orphan = |inside: &str| !inside.contains('@') && source.find(Scene::ROOT, inside).is_none();
        if let Some((inside, _)) = members(&entry["overrides"]).find(|(inside, _)| keeps_orphans && is_orphan(inside)) {
            let problem = format!("the override of `{}` is an orphan, and would be lost", address::join(at, inside));
            return refuse(problem, "mend it, or use `drop_orphans` first");
        }
        let (is_free, mut taken) = (self.free_keys(), HashSet::new());
        let mut new_key = |inside: &str| {
            let numbered = (1..)
                .map(|number| if number == 1 { format!("{at}.{inside}") } else { format!("{at}.{inside}.{number}") });
            numbered.into_iter().find(|new| is_free(self, new) && taken.insert(new.clone())).unwrap_or_default()
        };
        let keys: HashMap<String, String> = inner
            .keys()
            .map(|inside| (inside.into(), if key.is_some() { new_key(inside) } else { inside.into() }))
            .collect();
        let from_inner = |inside: &str| rebased(&keys, inside).unwrap_or_else(|| address::join(at, inside));
        let from_outer = |outer: &str| Some(from_inner(&present_address(Some(&source), address::within(at, outer)?)));

        let old_text = key.and_then(|key| self.document.item(key)).cloned();
        for user in if key.is_some() { self.mentioning([at]) } else { self.all_entries() }
            .into_iter()
            .chain([key.map(String::from)])
            .collect::<HashSet<_>>()
        {
            self.change_entry(user.as_deref(), |this, entry| mentions::readdress(this.schema, entry, from_outer));
        }
        let mut outer = self.entry(key);
        let overrides = entry::take(&mut outer, "overrides").unwrap_or_default();
        let bring = |mut entry: Value| {
            mentions::anchor(self.schema, &mut entry, &from, self.scene);
            mentions::readdress(self.schema, &mut entry, |inside| Some(from_inner(inside)));
            entry
        };
        let inner_root = bring(inner.entry(None).unwrap_or_default());
        let items = inner.keys().filter_map(|inside| {
            let (item, new) = (inner.item(inside)?, &keys[inside]);
            let mut entry = bring(value_of(&item.value));
            for (key, value) in [("name", inside), ("parent", at)].into_iter().filter(|_| key.is_some()) {
                *entry::member(&mut entry, key) = entry.get(key).cloned().unwrap_or(value.into());
            }
            Some((new.clone(), item.clone(), entry))
        });
        let items = items.collect();

        // The entry starts from its source's root, and then takes in what it said over that.
        let mut fresh = outer.clone();
        for section in ["instance", "remove", "patch", "components", "relations", "overrides", "resources"] {
            match inner_root.get(section).filter(|_| section != "resources" || key.is_none()) {
                Some(value) => *entry::member(&mut fresh, section) = value.clone(),
                None => _ = entry::take(&mut fresh, section),
            }
        }
        self.document.set_entry(key, &fresh, Matching::Keys);
        self.insert_all(items, Some(key.and_then(|key| self.document.place_of(key)).map_or(0, |place| place + 1)));
        let overrides = members(&overrides).filter(|(inside, _)| !is_orphan(inside));
        let overrides =
            overrides.filter_map(|(inside, written)| Some((from_outer(&address::join(at, inside))?, written.clone())));
        self.take_in([(at.to_owned(), outer)].into_iter().chain(overrides).collect())?;

        let moves: Vec<_> = inner.keys().map(|inside| (address::join(at, inside), keys[inside].clone())).collect();
        let earlier = members(&inner_root["moved"])
            .filter_map(|(former, to)| Some((address::join(at, former), from_inner(to.as_str()?))));
        self.note_moves(moves.iter().cloned().chain(earlier));
        self.change_entry(None, |_, root| {
            inner_root["depends"]
                .as_array()
                .into_iter()
                .flatten()
                .for_each(|asset| entry::list(root, "depends", asset.clone()));
        });
        key.zip(old_text).into_iter().for_each(|(key, old)| self.document.rescue_comments(key, &old));
        Ok(moves)
    }

    /// Makes this file say what a variant of it would with these overrides, the removal of entities included.
    pub(crate) fn take_in(&mut self, mut changes: Vec<(String, Value)>) -> Result<(), Report> {
        let mut removed = Vec::new();
        for (address, written) in &mut changes {
            removed.extend((entry::take(written, "removed") == Some(json!(true))).then(|| address.clone()));
        }
        self.untie(
            &changes
                .iter()
                .filter(|(at, it)| it.get("parent").is_some() && self.moves(at, &it["parent"]))
                .map(|(at, _)| &**at)
                .collect(),
        );
        self.absorb(changes.iter().map(|(address, written)| (address, written)));
        let scene = super::view::composed(self.view(removed.iter().map(String::as_str)))?;
        removed.retain(|address| scene.find(Scene::ROOT, address).is_some());
        self.delete(&removed.iter().map(String::as_str).collect::<Vec<_>>())
    }

    /// Whether a parent may be another than the one that an entity has.
    fn moves(&self, address: &str, parent: &Value) -> bool {
        !self.place(address).is_own() || self.entry(Some(address))["parent"] != *parent
    }
}
