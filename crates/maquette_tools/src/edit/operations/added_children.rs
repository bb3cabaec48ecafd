//! The part of `apply` that moves the entities which a file adds below an instance into the instance's scene.

use hashbrown::{HashMap, HashSet};
use maquette_core::{
    Reference, Report, Scene, address,
    document::{Document, Item, Matching},
};
use serde_json::json;

use super::apply::{Changes, translate};
use crate::{
    edit::{Layer, SceneEdit, Workspace, composed, keys::rebased},
    entry::{self, Home, references},
};

/// Entries that have left their file.
#[derive(Default)]
pub(super) struct AddedChildren {
    /// The text of each, by its new key.
    items: Vec<(String, Item)>,
    /// What they say, by their new keys, in the version and with the addresses of the file that they have left.
    entries: Document,
}

impl SceneEdit<'_> {
    /// The keys of the own entities that hang below `instance` in the part that comes from `target`, and of all below them.
    pub(super) fn added_subtrees(&mut self, instance: &str, target: &Layer) -> Result<Vec<String>, Report> {
        let mut tops = self.added_children(instance)?;
        let scene = composed(self.compose_partial(tops.iter().map(String::as_str)))?;
        tops.retain(|top| {
            let parent = scene.find(Scene::ROOT, top).and_then(|row| scene.parent(row));
            parent.is_some_and(|parent| address::within(&target.root, &scene.address(parent)).is_some())
        });
        let (scene, rows) = self.subtrees(&tops.iter().map(String::as_str).collect::<Vec<_>>(), false)?;
        let mut keys: Vec<String> =
            rows.into_iter().map(|row| scene.address(row)).filter(|at| self.place(at).is_own()).collect();
        self.document.sort_like(&mut keys, |key| key);
        Ok(keys)
    }
}

impl AddedChildren {
    /// Takes the entries `moving` out of the first layer, and points that file to their places in the last.
    pub fn take(workspace: &mut impl Workspace, layers: &[Layer], moving: &[String]) -> Result<Self, Report> {
        let ([outer, sources @ ..], Some(target), false) = (layers, layers.last(), moving.is_empty()) else {
            return Ok(Self::default());
        };
        // A variant in between must not have the key either.
        let mut keys: Vec<String> = Vec::new();
        for old in moving {
            let mut key = old.clone();
            for number in 2.. {
                let mut is_free = !keys.contains(&key) && (key == *old || !moving.contains(&key));
                for layer in sources.iter().filter(|layer| layer.root == target.root) {
                    is_free &= workspace.edit(&layer.scene, |edit| Ok(edit.free_keys()(edit, &key)))?;
                }
                if is_free {
                    break;
                }
                key = format!("{old}.{number}");
            }
            keys.push(key);
        }
        let addresses: HashMap<String, String> =
            moving.iter().cloned().zip(keys.iter().map(|key| address::join(&target.root, key))).collect();
        workspace.edit(&outer.scene, |edit| {
            let home = edit.home();
            for user in edit.mentioning(moving.iter().map(String::as_str)) {
                edit.change_entry(user.as_deref(), |_, entry| {
                    references::readdress(home, entry, |at| rebased(&addresses, at));
                });
            }
            let root = json!({ "maquette": edit.entry(None)["maquette"] }).to_string();
            let mut taken = Self { items: Vec::new(), entries: Document::read(root.as_bytes(), outer.scene.as_str())? };
            for (old, key) in moving.iter().zip(keys) {
                let mut entry = edit.entry(Some(old));
                // The name came from the key.
                if key != *old && entry.get("name").is_none() {
                    *entry::member(&mut entry, "name") = old.as_str().into();
                }
                taken.entries.set_entry(Some(&key), &entry, Matching::Keys);
                taken.items.push((key, edit.document.item(old).cloned().unwrap_or_default()));
            }
            edit.document.remove_all(&moving.iter().map(String::as_str).collect::<Vec<_>>());
            edit.note_moves(moving.iter().map(|old| (old.clone(), addresses[old].clone())));
            Ok(taken)
        })
    }

    /// Their keys in the scene that they go to.
    pub fn keys(&self) -> impl Iterator<Item = String> {
        self.items.iter().map(|(key, _)| key.clone())
    }

    /// Adds them to `target`, whose file `edit` has.
    pub fn put_into(&self, edit: &mut SceneEdit, from: &Reference, target: &Layer) -> Result<(), Report> {
        if self.items.is_empty() {
            return Ok(());
        }
        let mut entries = self.entries.clone();
        edit.match_version(from, &mut entries, &HashSet::new())?;
        let entry = |key: String| (address::join(&target.root, &key), entries.entry(Some(&key)).unwrap_or_default());
        let changes: Changes = self.keys().map(entry).collect();
        let mut items = Vec::new();
        for ((key, mut entry), (_, item)) in
            translate(Home { file: from, ..edit.home() }, &changes, target)?.into_iter().zip(&self.items)
        {
            entry::object(&mut entry).retain(|key, value| key != "parent" || value != ".");
            items.push((key, item.clone(), entry));
        }
        edit.insert_all(items, None);
        Ok(())
    }
}
