//! Moves a subtree into a scene of its own.

use hashbrown::HashMap;
use maquette_core::{
    Reference, Report, address,
    document::{Document, Matching, value_of},
    limits,
    schema::{Schema, TRANSFORM_PATH},
};
use serde_json::{Value, json};

use super::{SceneEdit, clipboard::rebased, present_address};
use crate::{
    aim::patch_between,
    entry::{self, SECTIONS, members},
    mentions::{self, Mention, Verdict},
    operation::refuse,
};

impl SceneEdit<'_> {
    /// Leaves an instance of `to` in the subtree's place, and gives the content of that scene. What points out of the
    /// subtree stays behind as overrides. The order of siblings is left to the caller.
    pub(crate) fn extract(&mut self, top: &str, to: &Reference) -> Result<Document, Report> {
        if top == "." || !self.place(top).is_own() {
            return refuse(
                format!("`{top}` is not one of this file's own entities"),
                "unpack its instance, or open its scene",
            );
        }
        let (scene, rows) = self.subtrees(&[top], false)?;
        let mut moving: Vec<String> =
            rows[1..].iter().map(|&row| scene.address(row)).filter(|at| self.place(at).is_own()).collect();
        self.document.sort_like(&mut moving, |key| key);
        let base = self.source(&self.entry(Some(top)));
        let mut keys: HashMap<String, String> = [(top.into(), ".".into())].into();
        for key in &moving {
            let is_free = |new: &String| {
                (new == key || self.document.item(new).is_none())
                    && !base.as_ref().is_some_and(|base| base.has_key(new))
            };
            let numbered = (2..).map(|number| format!("{key}.{number}"));
            keys.insert(key.clone(), [key.clone()].into_iter().chain(numbered).find(is_free).unwrap_or_default());
        }
        let to_outer = |at: &str| rebased(&keys, at).map(|inner| address::join(top, &inner));

        let (mut outer, mut items) = (json!({}), Vec::new());
        for key in [top].into_iter().chain(moving.iter().map(String::as_str)) {
            let item = self.document.item(key).cloned().unwrap_or_default();
            let whole = value_of(&item.value);
            let mut inner = whole.clone();
            mentions::rewrite_leaving_gaps(self.schema, &mut inner, &mut |mention, at| {
                if mention == Mention::Asset || rebased(&keys, at).is_some() { Verdict::Keep } else { Verdict::Drop }
            });
            if key == top {
                leave_place_behind(self.schema, &mut inner);
            }
            let source = self.source(&whole);
            let places = members(&whole["overrides"]).map(|(inside, it)| (&**inside, it, &inner["overrides"][inside]));
            for (inside, whole, kept) in [(".", &whole, &inner)].into_iter().chain(places) {
                let rest = left_behind(self.schema, whole, kept);
                match &*address::join(&keys[key], &present_address(source.as_ref(), inside)) {
                    "." => outer = rest,
                    _ if members(&rest).next().is_none() => {}
                    at => entry::member(&mut outer, "overrides")[at] = rest,
                }
            }
            entry::tidy(&mut inner, &whole);
            mentions::anchor(self.schema, &mut inner, self.scene, to);
            mentions::readdress(self.schema, &mut inner, |at| rebased(&keys, at));
            entry::object(&mut inner).retain(|key, value| key != "parent" || value != ".");
            if key != top && keys[key] != key && inner.get("name").is_none() {
                *entry::member(&mut inner, "name") = key.into();
            }
            items.push((keys[key].clone(), item, inner));
        }

        let (_, item, mut root) = items.remove(0);
        *entry::member(&mut root, "maquette") = limits::FORMAT_VERSION.into();
        let mut document = Document::read(item.value.as_bytes(), to.as_str())?;
        document.set_entry(None, &root, Matching::Keys);
        SceneEdit::new(self.library, to, &mut document).insert_all(items, None);

        *entry::member(&mut outer, "instance") = to.as_str().into();
        self.document.set_entry(Some(top), &outer, Matching::Keys);
        self.document.remove_all(&moving.iter().map(String::as_str).collect::<Vec<_>>());
        for user in self.mentioning(moving.iter().map(String::as_str)) {
            self.change_entry(user.as_deref(), |this, entry| mentions::readdress(this.schema, entry, to_outer));
        }
        self.note_moves(moving.iter().filter_map(|key| Some((key.clone(), to_outer(key)?))));
        Document::read(&document.formatted(), to.as_str())
    }
}

/// A prefab has no name, parent or position of its own.
fn leave_place_behind(schema: &Schema, entry: &mut Value) {
    ["name", "parent", "before"].into_iter().for_each(|key| _ = entry::take(entry, key));
    for section in ["patch", "components"] {
        if let Some(key) = entry::key_in(schema, &entry[section], TRANSFORM_PATH) {
            entry::take(&mut entry[section][key], "translation");
        }
    }
}

/// The override that makes `kept` say all of `whole` again.
fn left_behind(schema: &Schema, whole: &Value, kept: &Value) -> Value {
    let mut rest = json!({});
    for key in ["name", "parent", "before"].into_iter().filter(|key| whole.get(key) != kept.get(key)) {
        rest[key] = whole[key].clone();
    }
    for section in SECTIONS {
        for (name, value) in members(&whole[section]).filter(|(name, value)| kept[section].get(name) != Some(value)) {
            let ty = schema.find(name).map(|definition| schema[definition].ty);
            match kept[section].get(name) {
                Some(pairs) if section == "relations" => {
                    let changed = members(value).filter(|(target, data)| pairs.get(target) != Some(data));
                    let changed =
                        changed.map(|(target, data)| (target, patch_between(schema, ty, &pairs[target], data)));
                    entry::member(&mut rest, section)[name] = changed.collect();
                }
                Some(part) => entry::member(&mut rest, "patch")[name] = patch_between(schema, ty, part, value),
                None => entry::member(&mut rest, section)[name] = value.clone(),
            }
        }
    }
    rest
}
