//! `unpack`: makes an instance's entities the file's own.

use hashbrown::{HashMap, HashSet};
use maquette_core::{
    Reference, Report, Scene, address,
    document::{Document, Matching, value_of},
    internal::format::{self, Topic},
};
use serde_json::Value;

use super::{Outcome, swappers::Swappers, unpack_swaps::drop_what_swaps_have_orphaned};
use crate::{
    edit::{SceneEdit, Workspace, keys::rebased, present_address},
    entry::{self, Home, members, references},
};

pub(crate) fn unpack(workspace: &mut impl Workspace, scene: &Reference, entity: &str) -> Result<Outcome, Report> {
    let swappers = Swappers::of(workspace.current_library(), scene);
    let mut warnings = workspace.edit(scene, |edit| edit.unpack(entity).map(|()| edit.notes_on_copied_assets()))?;
    let hint = "a swap replaces only what an instance brings: leave this an instance, or take that swap out first";
    warnings.merge(swappers.ensure_same(workspace.current_library(), hint)?);
    Ok(warnings.into())
}

impl SceneEdit<'_> {
    fn unpack(&mut self, address: &str) -> Result<(), Report> {
        let place = self.place(address);
        if !place.is_own() {
            return Err(Report::invalid_call(
                format!("`{address}` is inherited"),
                "unpack the instance that it is in first",
            ));
        }
        self.keeping_the_same(|this| this.unpack_entry(place.key, true).map(drop))
    }

    /// A free key for each entity of `inner`, the source of the entry `key`. A variant's entities keep theirs.
    fn unpacked_keys(&mut self, key: Option<&str>, inner: &Document) -> HashMap<String, String> {
        let Some(key) = key else { return inner.keys().map(|inside| (inside.into(), inside.into())).collect() };
        let is_free = self.free_keys();
        let mut taken = HashSet::new();
        let mut keys = HashMap::new();
        for inside in inner.keys() {
            let mut new = format!("{key}.{inside}");
            let mut number = 1;
            while !(is_free(self, &new) && taken.insert(new.clone())) {
                number += 1;
                new = format!("{key}.{inside}.{number}");
            }
            keys.insert(inside.into(), new);
        }
        keys
    }
    /// Unpacks an entry, or with `None` a variant's root, and leaves the order of siblings. Gives the former and the
    /// present address of each new entry. Without `keeps_orphans`, overrides that apply to nothing are dropped.
    pub(super) fn unpack_entry(
        &mut self,
        key: Option<&str>,
        keeps_orphans: bool,
    ) -> Result<Vec<(String, String)>, Report> {
        let at = key.unwrap_or(".");
        let entry = self.entry(key);
        let Some(source) = self.source(&entry) else {
            return Err(Report::invalid_call(
                format!("`{at}` is no instance of a scene that can be read"),
                "`maquette check` tells more",
            ));
        };
        let from: Reference = source.reference().clone();
        let mut inner = Document::of_scene(self.library.project(), &from)?;
        let is_orphan = |inside: &str| !inside.contains('@') && source.find(Scene::ROOT, inside).is_none();
        if keeps_orphans && let Some((inside, _)) = members(&entry["overrides"]).find(|(inside, _)| is_orphan(inside)) {
            let problem = format!("the override of `{}` is an orphan, and would be lost", address::join(at, inside));
            return Err(Report::invalid_call(problem, "mend it, or use `drop_orphans` first"));
        }
        self.raise_for_arguments_in([&entry])?;
        drop_what_swaps_have_orphaned(self.library, &source, &mut inner);
        self.expand_arguments_for_unpacking(key, &source, &inner, keeps_orphans)?;
        let slots = source.swaps().map(|(inside, _)| inside.to_owned()).collect();
        self.match_version(&from, &mut inner, &slots)?;
        let keys = self.unpacked_keys(key, &inner);
        // An address changes in one way if the source wrote it, and in another if this file did.
        let from_inner = |inside: &str| rebased(&keys, inside).unwrap_or_else(|| address::join(at, inside));
        let from_outer = |outer: &str| Some(from_inner(&present_address(Some(&source), address::within(at, outer)?)));

        let home = self.home();
        let old_text = key.and_then(|key| self.document.item(key)).cloned();
        let mut users = HashSet::<_>::from_iter(if key.is_some() { self.mentioning([at]) } else { self.all_entries() });
        users.insert(key.map(String::from));
        for user in users {
            self.change_entry(user.as_deref(), |_, entry| references::readdress(home, entry, from_outer));
        }
        let mut outer = self.entry(key);
        let overrides = entry::take(&mut outer, "overrides").unwrap_or_default();
        let bring = |mut entry: Value| {
            references::rebase_references(Home { file: &from, ..home }, &mut entry, self.scene);
            references::readdress(home, &mut entry, |inside| Some(from_inner(inside)));
            entry
        };
        let inner_root = bring(inner.entry(None).unwrap_or_default());
        let mut items = Vec::new();
        for inside in inner.keys() {
            let Some(item) = inner.item(inside) else { continue };
            let mut entry = bring(value_of(&item.value));
            // The default name and parent came from the old key and the old root, so they are written out now.
            for (property, value) in [("name", inside), ("parent", at)] {
                if key.is_some() && entry.get(property).is_none() {
                    *entry::member(&mut entry, property) = value.into();
                }
            }
            items.push((keys[inside].clone(), item.clone(), entry));
        }

        self.take_over_parameters(at, &source, &inner_root);

        // The entry starts from its source's root, and what it said itself is then merged over that.
        let mut fresh = outer.clone();
        for section in format::about(&[Topic::Source, Topic::Values]) {
            match inner_root.get(section).filter(|_| section != "resources" || key.is_none()) {
                Some(value) => *entry::member(&mut fresh, section) = value.clone(),
                None => {
                    entry::take(&mut fresh, section);
                }
            }
        }
        if key.is_none()
            && let Some(parameters) = self.entry(None).get("params")
        {
            *entry::member(&mut fresh, "params") = parameters.clone();
        }
        self.document.set_entry(key, &fresh, Matching::Keys);
        entry::take(&mut outer, "instance");
        self.insert_all(items, Some(key.and_then(|key| self.document.place_of(key)).map_or(0, |place| place + 1)));
        let overrides = members(&overrides).filter(|(inside, _)| !is_orphan(inside));
        let overrides =
            overrides.filter_map(|(inside, written)| Some((from_outer(&address::join(at, inside))?, written.clone())));
        let mut changes: Vec<_> = [(at.to_owned(), outer)].into_iter().chain(overrides).collect();
        for (_, written) in &mut changes {
            self.raise_written(written);
        }
        self.merge_overrides(changes)?;

        let moves: Vec<_> = inner.keys().map(|inside| (address::join(at, inside), keys[inside].clone())).collect();
        let earlier = members(&inner_root["moved"])
            .filter_map(|(former, to)| Some((address::join(at, former), from_inner(to.as_str()?))));
        self.note_moves(moves.iter().cloned().chain(earlier));
        self.change_entry(None, |_, root| {
            for asset in entry::items(&inner_root["depends"]) {
                entry::list(root, "depends", asset.clone());
            }
        });
        if let (Some(key), Some(old)) = (key, old_text) {
            self.document.rescue_comments(key, &old);
        }
        Ok(moves)
    }
}
