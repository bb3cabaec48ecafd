//! Lists a file's overrides, and merges overrides into it.

use hashbrown::HashSet;
use maquette_core::{Report, Scene, address};
use serde_json::Value;

use super::{SceneEdit, arguments::merge_argument, composed, present_address};
use crate::entry::{
    self, members,
    references::{ReferenceKind, Replacement},
};

impl SceneEdit<'_> {
    /// The entities at and inside `address` that this file overrides, with what it says of each.
    pub(crate) fn overrides_within(&mut self, address: &str) -> Vec<(String, Value)> {
        let place = self.place(address);
        let entry = self.entry(place.key);
        let source = self.source(&entry);
        let outer = |inside: &str| address::join(place.key.unwrap_or("."), &present_address(source.as_ref(), inside));
        let mut found = Vec::new();
        if place.is_own() {
            found.push((address.to_owned(), entry.clone()));
        }
        for (inside, written) in members(&entry["overrides"]) {
            let at = outer(inside);
            if address::within(address, &at).is_some() {
                found.push((at, written.clone()));
            }
        }
        found
    }

    /// Merges each override, which is in the present version, into the entry at its address.
    /// It deletes no entity and mends no order: `removed` is copied
    /// like any other key. [`merge_overrides`](Self::merge_overrides) does the whole job.
    pub(crate) fn merge_entries<'v>(
        &mut self,
        changes: impl IntoIterator<Item = (impl AsRef<str>, &'v Value)>,
    ) -> Result<(), Report> {
        let layering = self.layering();
        self.change_values(changes, |this, written, below, changes| {
            let is_plain = below.inside == "." && written.get("instance").is_none();
            entry::merge_entry(&layering, written, changes, is_plain, &mut |of, target| below.has(of, target))?;
            let source = below.source_of_entity();
            for (name, value) in members(&changes["args"]) {
                merge_argument(&layering, source.as_ref(), written, name, value.clone())?;
            }
            this.record_copied_assets(&layering, &below.address());
            if below.inside == "." && changes["parent"] == "." {
                entry::take(written, "parent");
            }
            Ok(())
        })
    }

    /// Changes this file so that it spawns what a variant of it with these overrides would. Besides merging the entries,
    /// it deletes the entities that are `removed`, and drops the `before`s that a new parent makes wrong.
    pub(crate) fn merge_overrides(&mut self, mut changes: Vec<(String, Value)>) -> Result<(), Report> {
        self.raise_for_arguments_in(changes.iter().map(|(_, written)| written))?;
        let mut removed = Vec::new();
        for (address, written) in &mut changes {
            if entry::take(written, "removed") == Some(Value::Bool(true)) {
                removed.push(address.clone());
            }
        }
        let mut reparented = HashSet::new();
        for (address, written) in &changes {
            if written.get("parent").is_some_and(|parent| self.may_reparent(address, parent)) {
                reparented.insert(address.as_str());
            }
        }
        self.drop_befores(&reparented);
        self.merge_swaps(&changes);
        self.merge_entries(changes.iter().map(|(address, written)| (address, written)))?;
        let scene = composed(self.compose_partial(removed.iter().map(String::as_str)))?;
        removed.retain(|address| scene.find(Scene::ROOT, address).is_some());
        self.delete(&removed.iter().map(String::as_str).collect::<Vec<_>>())
    }

    /// Comes before the other changes, since those are about the new scenes. The root cannot be swapped.
    fn merge_swaps(&mut self, changes: &[(String, Value)]) {
        let swaps = changes.iter().filter(|(address, _)| address != ".");
        let swaps = swaps.filter_map(|(address, written)| Some((address, written.get("instance")?)));
        let mut emptied = HashSet::new();
        self.change_each(swaps, |_, written, below, instance| {
            let is_plain = below.inside == "." && instance == "";
            *entry::member(written, "instance") = if is_plain { Value::Null } else { instance.clone() };
            if is_plain {
                entry::take_all(written, ["args", "overrides"]);
                emptied.insert(below.address());
            }
        });
        // A swap makes orphans of the addresses that lead into it. Into a plain entity they would be errors.
        let users = self.mentioning(emptied.iter().map(String::as_str));
        self.rewrite(&users, &mut |kind, at| match address::split(at) {
            (key, inside) if kind == ReferenceKind::Asset || inside == "." || !emptied.contains(key) => {
                Replacement::Keep
            }
            (key, _) if kind == ReferenceKind::Parent => Replacement::With(key.into()),
            _ => Replacement::Drop,
        });
    }

    /// Whether a parent may be another than the one that an entity has.
    fn may_reparent(&self, address: &str, parent: &Value) -> bool {
        !self.place(address).is_own() || self.entry(Some(address))["parent"] != *parent
    }
}
