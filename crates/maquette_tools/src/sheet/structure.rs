//! Operations on the tree: adding, deleting, naming, moving and ordering.

use hashbrown::HashSet;
use maquette_core::{Code, Diagnostic, Reference, Report, Row, Scene, address, document::Matching};
use serde_json::{Value, json};

use super::{SceneEdit, guard::Refuses, space, view::composed};
use crate::{
    entry,
    mentions::{self, Mention},
    operation::refuse,
};
use maquette_core::address::KeyMaker;

impl SceneEdit<'_> {
    /// An entity's present address, or an error.
    pub(crate) fn resolve(&self, address: &str) -> Result<String, Report> {
        let mut scene = composed(self.view([address]))?;
        if scene.find(Scene::ROOT, address).is_none() {
            // It may have `moved` to another entry, and a hint should know them all.
            scene = composed(self.compose_lenient())?;
        }
        Ok(scene.address(scene.row(address)?))
    }

    /// A test for whether a new entity may have a key.
    pub(crate) fn free_keys(&mut self) -> impl Fn(&SceneEdit, &str) -> bool + use<> {
        let root = self.entry(None);
        let base = self.source(&root);
        move |this, key| {
            let is_taken = this.document.item(key).is_some() || root["moved"].get(key).is_some();
            !is_taken && !base.as_ref().is_some_and(|base| base.has_key(key))
        }
    }

    /// The key asked for if it is fit, and with none a new one.
    pub(crate) fn choose_key(&mut self, asked: Option<&str>, name: &str) -> Result<String, Report> {
        let (is_free, mut maker) = (self.free_keys(), KeyMaker::default());
        match asked {
            Some(key) if !address::is_key(key) => refuse(
                format!("`{key}` cannot be an entity's key"),
                "a key is any text without `/` or `@`, other than `.`",
            ),
            Some(key) if !is_free(self, key) => {
                let taken = Diagnostic::error(Code::DuplicateEntity, format!("the key `{key}` is taken"));
                Err(taken.hint("choose another, or give none").into())
            }
            Some(key) => Ok(key.into()),
            None => loop {
                let key = maker.make("", name);
                if is_free(self, key) {
                    return Ok(key.into());
                }
            },
        }
    }

    pub(crate) fn add(&mut self, key: Option<&str>, mut entry: Value, before: Option<&str>) -> Result<String, Report> {
        let source = entry["instance"]
            .as_str()
            .and_then(|written| self.library.project().resolve(written, Some(self.scene)).ok());
        let name = entry["name"].as_str().or(source.as_ref().map(Reference::stem)).unwrap_or("Entity").to_owned();
        if key.is_none() {
            *entry::member(&mut entry, "name") = name.as_str().into();
        }
        if let Some(parent) = entry["parent"].as_str() {
            entry["parent"] = self.resolve(parent)?.into();
        }
        entry::object(&mut entry).retain(|key, value| !(value.is_null() || (key == "parent" && value == ".")));
        let key = self.choose_key(key, &name)?;
        self.guarded(&[&key], Refuses::Anything, |this| {
            this.document.set_entry(Some(&key), &entry, Matching::Keys);
            Ok(())
        })?;
        before.map(|before| self.reorder(&key, Some(before))).transpose()?;
        Ok(key)
    }

    pub(crate) fn delete_entity(&mut self, address: &str) -> Result<(), Report> {
        let (scene, rows) = self.subtrees(&[address], true)?;
        let gone: Vec<String> = rows.into_iter().map(|row| scene.address(row)).collect();
        let users = self.document.mentioning(gone.iter().map(|address| address::split(address).0));
        let concerned: Vec<&str> = users.iter().map(String::as_str).chain([address]).collect();
        self.keeping_order(&gone, |this| this.guarded(&concerned, Refuses::Errors, |this| this.delete(&[address])))
    }

    pub(crate) fn rename(&mut self, address: &str, name: &str) {
        let is_default = self.place(address).key == Some(name) && address == name;
        self.change(address, |_, written| {
            *entry::member(written, "name") = if is_default { Value::Null } else { name.into() }
        });
    }

    pub(crate) fn reparent(&mut self, address: &str, parent: &str, keeps_world: bool) -> Result<(), Report> {
        let scene = composed(self.view([address, parent]))?;
        let (row, new) = (scene.row(address)?, scene.row(parent)?);
        if scene.self_and_ancestors(new).any(|at| at == row) {
            let circle = Diagnostic::error(
                Code::ParentCycle,
                format!("`{address}` cannot go below `{parent}`, which stands below it"),
            );
            return Err(circle.hint("move that one out first").into());
        }
        let Some(old) = scene.parent(row).filter(|&old| old != new) else { return Ok(()) };
        let is_default = self.place(address).is_own() && parent == ".";
        self.keeping_order(&[address.into()], |this| {
            this.change(address, |_, written| {
                *entry::member(written, "parent") = if is_default { Value::Null } else { parent.into() }
            });
            this.untie(&[address].into());
            Ok(())
        })?;
        match keeps_world.then(|| space::to_stay_in_place(&scene, row, old, new)).transpose()?.flatten() {
            Some(patch) => self.set_component(address, maquette_core::schema::TRANSFORM_PATH, patch),
            None => Ok(()),
        }
    }

    pub(crate) fn reorder(&mut self, address: &str, before: Option<&str>) -> Result<(), Report> {
        let before = before.map(|before| self.resolve(before)).transpose()?;
        let scene = composed(self.view([address].into_iter().chain(before.as_deref())))?;
        let parent = scene.parent(scene.row(address)?);
        let next = before.as_deref().map(|before| scene.row(before)).transpose()?;
        let Some(parent) = parent.filter(|_| next.is_none_or(|next| scene.parent(next) == parent)) else {
            return refuse(
                format!("`{address}` has no such sibling"),
                "name an entity with the same parent, or reparent it",
            );
        };
        if before.as_deref() == Some(address) {
            return Ok(());
        }
        if self.can_move_entry(address, before.as_deref()) {
            let item = self.document.remove(address).unwrap_or_default();
            self.document.insert(address, item, before.as_deref());
            return Ok(());
        }
        let parent = scene.address(parent);
        let family = match self.place(&parent).key {
            Some(key) => {
                let users = self.document.mentioning([key]);
                composed(self.ordered_view(users.iter().map(String::as_str).chain([key])))?
            }
            None => composed(self.compose_lenient())?,
        };
        let mut list = siblings(&family, family.row(&parent)?);
        list.retain(|sibling| sibling != address);
        list.insert(
            list.iter().position(|sibling| Some(sibling) == before.as_ref()).unwrap_or(list.len()),
            address.into(),
        );
        self.arrange_in_place(list)
    }

    /// Whether moving an entry in front of another, or to the end, moves its entity so and no other.
    fn can_move_entry(&mut self, key: &str, before: Option<&str>) -> bool {
        let both: Vec<String> = [key].into_iter().chain(before).map(String::from).collect();
        let is_free = |key: &String| self.place(key).is_own() && self.entry(Some(key)).get("before").is_none();
        if !both.iter().all(is_free) || self.is_named_by_a_before(&both) {
            return false;
        }
        let entry = self.entry(Some(key));
        if entry::members(&entry["overrides"]).any(|(_, it)| it.get("parent").is_some() || it.get("before").is_some()) {
            return false;
        }
        // What other entries put below its members stands before or behind those by the order of the entries.
        let has_grafts =
            || self.schema.definitions().any(|(_, definition)| self.schema[definition.ty].contains.instances);
        if entry.get("instance").is_none() && !has_grafts() {
            return true;
        }
        let (from, to) = (
            self.document.place_of(key),
            before.and_then(|before| self.document.place_of(before)).or(Some(usize::MAX)),
        );
        let users = self.document.mentioning([key]);
        let is_inside = |(how, at): &(Mention, String)| *how == Mention::Parent && address::split(at).0 == key;
        let is_below = |user: &String| mentions::addresses(self.schema, self.entry(Some(user))).iter().any(is_inside);
        !users.iter().any(|user| {
            user != key && is_below(user) && (from.min(to)..from.max(to)).contains(&self.document.place_of(user))
        })
    }

    /// All addresses in the entries that may mention these.
    fn mentions_of(&mut self, addresses: &[&str]) -> Vec<(Mention, String)> {
        let users = self.mentioning(addresses.iter().map(|address| address::split(address).0));
        users.iter().flat_map(|key| mentions::addresses(self.schema, self.entry(key.as_deref()))).collect()
    }

    fn is_named_by_a_before(&mut self, addresses: &[String]) -> bool {
        let named: HashSet<&str> = addresses.iter().map(String::as_str).collect();
        let all = self.mentions_of(&named.iter().copied().collect::<Vec<_>>());
        all.iter().any(|(how, at)| *how == Mention::Before && named.contains(&**at))
    }

    /// Does something that takes entities away from their siblings, and keeps the rest in order.
    pub(crate) fn keeping_order(
        &mut self,
        leaving: &[String],
        edit: impl FnOnce(&mut Self) -> Result<(), Report>,
    ) -> Result<(), Report> {
        if !self.is_named_by_a_before(leaving) {
            return edit(self);
        }
        let (mut lists, leaving): (_, HashSet<&String>) =
            (all_siblings(&composed(self.compose_lenient())?), leaving.iter().collect());
        lists.iter_mut().for_each(|list| list.retain(|address| !leaving.contains(address)));
        edit(self)?;
        self.arrange(&lists)
    }

    /// Makes `moved` lead on from former addresses.
    pub(crate) fn note_moves(&mut self, moves: impl IntoIterator<Item = (String, String)>) {
        self.change_entry(None, |_, root| {
            let moved = entry::object(entry::member(root, "moved"));
            moved.extend(
                moves.into_iter().filter(|(former, present)| former != present).map(|(from, to)| (from, json!(to))),
            );
        });
    }
}

fn siblings(scene: &Scene, parent: Row) -> Vec<String> {
    scene.children(parent).map(|child| scene.address(child)).collect()
}

/// Each set of two or more siblings.
pub(crate) fn all_siblings(scene: &Scene) -> Vec<Vec<String>> {
    scene.walk().filter(|(row, _)| scene.children(*row).nth(1).is_some()).map(|(row, _)| siblings(scene, row)).collect()
}
