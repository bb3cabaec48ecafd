//! `paste`: adds what was copied, under new keys.

use std::borrow::Cow;

use hashbrown::{HashMap, HashSet};
use maquette_core::{
    Code, Diagnostic, Report,
    address::{self, KeyMaker},
    document::{Document, Item, Matching, value_of},
};
use serde_json::{Value, json};

use super::{Clipboard, Outcome};
use crate::{
    edit::{Refuses, SceneEdit, keys::rebased, versions::set_version},
    entry::{
        self, Home, is_version_1,
        references::{self, ReferenceKind, Replacement},
    },
};

impl SceneEdit<'_> {
    /// Pastes each copy below `parent`. The first gets `key`, and is the outcome's entity.
    pub(crate) fn paste(
        &mut self,
        copies: &[Clipboard],
        parent: Option<&str>,
        key: Option<&str>,
    ) -> Result<Outcome, Report> {
        let [first, others @ ..] = copies else {
            return Err(Report::invalid_call("nothing has been copied", "use `copy` first"));
        };
        let parent = parent.unwrap_or(".");
        let mut outcome = self.paste_one(first, parent, None, key)?;
        for copy in others {
            outcome.warnings.merge(self.paste_one(copy, parent, None, None)?.warnings);
        }
        Ok(outcome)
    }

    /// Pastes one copy behind the entry `after`, or last. Whatever has to be left out draws a warning.
    pub(super) fn paste_one(
        &mut self,
        copy: &Clipboard,
        parent: &str,
        after: Option<&str>,
        key: Option<&str>,
    ) -> Result<Outcome, Report> {
        let copy = &*self.in_this_version(copy)?;
        let keys = self.keys_for(copy, key)?;
        let mut warnings = Report::default();
        let mut items = Vec::new();
        for (old, name, item) in &copy.entries {
            let is_top = *old == copy.top;
            let mut entry = value_of(&item.value);
            if is_top {
                entry::take_all(&mut entry, ["parent", "before"]);
            }
            for target in self.readdress_copy(copy, &keys, old, &mut entry) {
                let message = format!("`{name}` pointed at `{target}`, which was not copied");
                let lost =
                    Diagnostic::warning(Code::OutsideReference, message).with_consequence("what held that is left out");
                warnings.push(lost.at_entity(&keys[old]).hint("set it again"));
            }
            // A name that came from the key follows a key that the caller chose.
            if keys[old] != *name && !(is_top && key.is_some() && name == old) {
                *entry::member(&mut entry, "name") = name.as_str().into();
            }
            if is_top && parent != "." {
                *entry::member(&mut entry, "parent") = parent.into();
            }
            items.push((keys[old].clone(), item.clone(), entry));
        }
        let concerned: Vec<&str> = keys.values().map(String::as_str).collect();
        self.validated(&concerned, Refuses::Errors, |this| {
            this.insert_all(items, after.and_then(|after| this.document.place_of(after)).map(|place| place + 1));
            Ok(())
        })?;
        Ok(Outcome { entity: Some(keys[&copy.top].clone()), warnings })
    }

    /// The copy, spelled for this file, which is raised if it cannot say the same.
    fn in_this_version<'c>(&mut self, copy: &'c Clipboard) -> Result<Cow<'c, Clipboard>, Report> {
        if copy.is_version_1 == is_version_1(self.document) {
            return Ok(Cow::Borrowed(copy));
        }
        let mut document = Document::default();
        if copy.is_version_1 {
            set_version(&mut document, 1);
        }
        for (key, _, item) in &copy.entries {
            document.insert(key, item.clone(), None);
        }
        self.match_version(&copy.scene, &mut document, &HashSet::new())?;
        let mut respelled = Clipboard { is_version_1: is_version_1(self.document), ..copy.clone() };
        for (key, _, item) in &mut respelled.entries {
            *item = document.item(key).cloned().unwrap_or_default();
        }
        Ok(Cow::Owned(respelled))
    }

    /// A free key for each entry of a copy, by the key that it had. The top gets `asked`, if there is one.
    fn keys_for(&mut self, copy: &Clipboard, asked: Option<&str>) -> Result<HashMap<String, String>, Report> {
        let mut keys = HashMap::new();
        let mut taken = HashSet::new();
        if asked.is_some() {
            let key = self.choose_key(asked, "")?;
            taken.insert(key.clone());
            keys.insert(copy.top.clone(), key);
        }
        let is_free = self.free_keys();
        let mut maker = KeyMaker::default();
        for (old, name, _) in &copy.entries {
            while !keys.contains_key(old) {
                let key = maker.make("", name);
                if is_free(self, key) && taken.insert(key.into()) {
                    keys.insert(old.clone(), key.into());
                }
            }
        }
        Ok(keys)
    }

    /// Makes the copied entry `old` point into the pasted copy. Gives the targets that this file does not have, whose
    /// holders are left out.
    fn readdress_copy(
        &self,
        copy: &Clipboard,
        keys: &HashMap<String, String>,
        old: &str,
        entry: &mut Value,
    ) -> Vec<String> {
        let mut moved_out = Vec::new();
        for (inside, written) in entry.get_mut("overrides").map(entry::object).into_iter().flatten() {
            if copy.moved_out.contains(&address::join(old, inside)) && written.get("parent").is_some() {
                moved_out.push(inside.clone());
                *written = json!({});
            }
        }
        let mut lost = Vec::new();
        let home = self.home();
        references::rebase_references(Home { file: &copy.scene, ..home }, entry, self.scene);
        references::rewrite(home, entry, &mut |kind, at| match rebased(keys, at) {
            _ if kind == ReferenceKind::Asset => Replacement::Keep,
            Some(inner) if !copy.moved_out.contains(at) => Replacement::With(inner),
            _ if kind == ReferenceKind::Before => Replacement::Drop,
            _ if copy.scene == *self.scene => rebased(&copy.formers, at).map_or(Replacement::Keep, Replacement::With),
            _ => {
                lost.push(at.to_owned());
                Replacement::Drop
            }
        });
        // An instance brings all its entities, so those that were moved out of the subtree must be removed.
        for inside in moved_out {
            entry["overrides"][inside] = json!({ "parent": keys[&copy.top], "removed": true });
        }
        lost
    }

    /// Adds entries at a place, or last. Each is the text of an item, changed to say a value.
    pub(crate) fn insert_all(&mut self, items: Vec<(String, Item, Value)>, place: Option<usize>) {
        const FEW: usize = 16;
        let len = self.document.keys().len();
        let next =
            place.filter(|_| items.len() <= FEW).and_then(|place| self.document.keys().nth(place)).map(String::from);
        for (key, item, entry) in items {
            self.document.insert(&key, item, next.as_deref());
            self.document.set_entry(Some(&key), &entry, Matching::Keys);
        }
        if let Some(place) = place.filter(|place| *place < len && next.is_none()) {
            self.document.sort_by_key(|at| if at >= len { (place, 0, at) } else { (at, 1, 0) });
        }
    }
}
