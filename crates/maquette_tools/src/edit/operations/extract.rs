//! `extract`: moves a subtree into a scene of its own.

use hashbrown::HashMap;
use maquette_core::{
    Reference, Report, address,
    document::{Document, Matching, value_of},
    internal::format::{self, Topic},
    limits,
    schema::{Schema, TRANSFORM_PATH},
    value,
};
use serde_json::{Value, json};

use super::{Outcome, swappers::Swappers};
use crate::{
    edit::{
        SceneEdit, Workspace,
        arguments::{Argument, changes_component},
        keys::rebased,
        present_address, vacant,
    },
    entry::{
        self, Home, members,
        references::{self, ReferenceKind, Replacement},
    },
    raise::{is_version_1, raise},
};

pub(crate) fn extract(
    workspace: &mut impl Workspace,
    scene: &Reference,
    entity: &str,
    to: &str,
) -> Result<Outcome, Report> {
    let mut outcome = Outcome::default();
    let to = vacant(workspace, to)?;
    let before = workspace.edit(scene, |edit| edit.compose_usable())?;
    let swappers = Swappers::of(workspace.current_library(), scene);
    let document = workspace.edit(scene, |edit| edit.split_off(entity, &to, &mut outcome.warnings))?;
    workspace.create(&to, document)?;
    workspace.edit(scene, |edit| edit.ensure_same_as(&before))?;
    let hint =
        "a swap would replace all that is extracted: extract the children one by one, or take that swap out first";
    outcome.warnings.merge(swappers.ensure_same(workspace.current_library(), hint)?);
    Ok(outcome)
}

impl SceneEdit<'_> {
    /// The key in the new scene of each entity that moves there. Each keeps its own, unless the top is an instance
    /// whose source has that key too.
    fn extracted_keys(&mut self, top: &str, moving: &[String]) -> HashMap<String, String> {
        let base = self.source(&self.entry(Some(top)));
        let is_in_base = |key: &str| base.as_ref().is_some_and(|base| base.has_key(key));
        let mut keys: HashMap<String, String> = [(top.into(), ".".into())].into();
        for key in moving {
            let mut new = key.clone();
            let mut number = 1;
            while is_in_base(&new) || (new != *key && self.document.item(&new).is_some()) {
                number += 1;
                new = format!("{key}.{number}");
            }
            keys.insert(key.clone(), new);
        }
        keys
    }

    /// An argument that points out of the subtree stays behind, where it would win over the overrides that move. So if
    /// the entry overrides its target, it becomes an override itself.
    fn expand_overridden_arguments(&mut self, key: &str, keys: &HashMap<String, String>) -> Result<(), Report> {
        let entry = self.entry(Some(key));
        let Some(source) = self.source(&entry) else { return Ok(()) };
        let all = Argument::all_in(&entry, &source);
        let mut chosen = Vec::new();
        for (index, argument) in all.iter().enumerate() {
            let mut is_hidden = all[index + 1..].iter().any(|later| later.overlaps(argument));
            for target in &argument.targets {
                let written = self.written(&address::join(key, &source.address(target.row)));
                is_hidden |= changes_component(self.schema, &written, target.component);
            }
            if is_hidden && self.points_outside(&entry, &source.address(argument.owner), argument, keys) {
                chosen.push((argument.owner, &argument.name));
            }
        }
        self.expand_arguments(Some(key), &|it| chosen.contains(&(it.owner, &it.name)))
    }

    /// Whether an argument that an entry gives to its entity `owner` names an entity that `keys` does not cover.
    fn points_outside(&self, entry: &Value, owner: &str, argument: &Argument, keys: &HashMap<String, String>) -> bool {
        let mut alone = entry::only(entry, &["instance"]);
        let holder = if owner == "." { &mut alone } else { &mut alone["overrides"][owner] };
        holder["args"][&argument.name] = argument.value.clone();
        references::addresses(self.home(), alone).iter().any(|(_, at)| rebased(keys, at).is_none())
    }

    /// What [`left_behind`] gives, in this file's version.
    fn rest_of(&self, whole: &Value, kept: &Value) -> Value {
        let [whole, kept] = [whole, kept].map(|entry| {
            let mut entry = entry.clone();
            self.raise_written(&mut entry);
            entry
        });
        let rest = left_behind(self.schema, &whole, &kept);
        if !is_version_1(self.document) {
            return rest;
        }
        // Maps were raised to `$replace`, and so are repeated whole. The caller checks that the scene stays the same.
        entry::versions::lower_values(self.schema, rest.clone(), true).unwrap_or(rest)
    }

    /// Leaves an instance of `to` in the subtree's place, and gives the content of that scene. What points out of the
    /// subtree stays behind as overrides. The order of siblings is left to the caller.
    fn split_off(&mut self, top: &str, to: &Reference, warnings: &mut Report) -> Result<Document, Report> {
        if top == "." || !self.place(top).is_own() {
            return Err(Report::invalid_call(
                format!("`{top}` is not one of this file's own entities"),
                "unpack its instance, or open its scene",
            ));
        }
        let (scene, rows) = self.subtrees(&[top], false)?;
        let mut moving: Vec<String> =
            rows[1..].iter().map(|&row| scene.address(row)).filter(|at| self.place(at).is_own()).collect();
        self.document.sort_like(&mut moving, |key| key);
        let keys = self.extracted_keys(top, &moving);
        for key in keys.keys() {
            self.expand_overridden_arguments(key, &keys)?;
        }
        let to_outer = |at: &str| rebased(&keys, at).map(|inner| address::join(top, &inner));

        // Each entry is split into `inner`, which goes into the new scene, and a rest that `outer` keeps as an
        // override.
        let home = self.home();
        let mut outer = json!({});
        let mut items = Vec::new();
        for key in [top].into_iter().chain(moving.iter().map(String::as_str)) {
            let item = self.document.item(key).cloned().unwrap_or_default();
            let whole = value_of(&item.value);
            let mut inner = whole.clone();
            references::rewrite_for_layer_below(home, &mut inner, &mut |kind, at| {
                if kind == ReferenceKind::Asset || rebased(&keys, at).is_some() {
                    Replacement::Keep
                } else {
                    Replacement::Drop
                }
            });
            if key == top {
                leave_place_behind(self.schema, &mut inner);
            }
            let source = self.source(&whole);
            let places = members(&whole["overrides"]).map(|(inside, it)| (&**inside, it, &inner["overrides"][inside]));
            for (inside, whole, kept) in [(".", &whole, &inner)].into_iter().chain(places) {
                let rest = self.rest_of(whole, kept);
                match &*address::join(&keys[key], &present_address(source.as_ref(), inside)) {
                    "." => outer = rest,
                    _ if members(&rest).next().is_none() => {}
                    at => entry::member(&mut outer, "overrides")[at] = rest,
                }
            }
            entry::tidy(&mut inner, &whole);
            references::rebase_references(home, &mut inner, to);
            references::readdress(Home { file: to, ..home }, &mut inner, |at| rebased(&keys, at));
            entry::object(&mut inner).retain(|key, value| key != "parent" || value != ".");
            if key != top && keys[key] != key && inner.get("name").is_none() {
                *entry::member(&mut inner, "name") = key.into();
            }
            items.push((keys[key].clone(), item, inner));
        }

        let (_, item, mut root) = items.remove(0);
        *entry::member(&mut root, "maquette") = if home.is_version_1 { 1 } else { limits::FORMAT_VERSION }.into();
        let mut document = Document::read(item.value.as_bytes(), to.as_str())?;
        document.set_entry(None, &root, Matching::Keys);
        SceneEdit::new(self.library, to, &mut document).insert_all(items, None);
        // One with a value of unknown type cannot be raised, and means the same in version 1.
        if let Err(refusal) = raise(self.library, to, &mut document) {
            warnings.merge(refusal.into_warnings());
        }

        *entry::member(&mut outer, "instance") = to.as_str().into();
        self.document.set_entry(Some(top), &outer, Matching::Keys);
        self.document.remove_all(&moving.iter().map(String::as_str).collect::<Vec<_>>());
        for user in self.mentioning(moving.iter().map(String::as_str)) {
            self.change_entry(user.as_deref(), |_, entry| references::readdress(home, entry, to_outer));
        }
        self.note_moves(moving.iter().filter_map(|key| Some((key.clone(), to_outer(key)?))));
        warnings.merge(self.notes_on_copied_assets());
        Document::read(&document.formatted(), to.as_str())
    }
}

/// Takes the name, the parent and the position out of a new prefab's root, since those belong to each instance.
fn leave_place_behind(schema: &Schema, entry: &mut Value) {
    entry::take_all(entry, format::about(&[Topic::Placement]));
    for section in format::component_sections() {
        if let Some(key) = entry::key_in(schema, &entry[section], TRANSFORM_PATH) {
            entry::take(&mut entry[section][key], "translation");
        }
    }
}

/// The override that makes `kept` say all of `whole` again.
fn left_behind(schema: &Schema, whole: &Value, kept: &Value) -> Value {
    let mut rest = json!({});
    for key in format::about(&[Topic::Placement]).filter(|key| whole.get(key) != kept.get(key)) {
        rest[key] = whole[key].clone();
    }
    for (name, value) in members(&whole["args"]).filter(|(name, _)| kept["args"].get(name).is_none()) {
        entry::member(&mut rest, "args")[name] = value.clone();
    }
    for section in format::sections() {
        for (name, value) in members(&whole[section]).filter(|(name, value)| kept[section].get(name) != Some(value)) {
            let patch_between = |old: &Value, new: &Value| match schema.find(name) {
                Some(definition) => value::json::patch_between(schema, schema[definition].ty, old, new),
                None => new.clone(),
            };
            match kept[section].get(name) {
                Some(pairs) if section == "relations" => {
                    let changed = members(value).filter(|(target, data)| pairs.get(target) != Some(data));
                    let changed = changed.map(|(target, data)| (target, patch_between(&pairs[target], data)));
                    entry::member(&mut rest, section)[name] = changed.collect();
                }
                Some(part) => entry::member(&mut rest, "patch")[name] = patch_between(part, value),
                None => entry::member(&mut rest, section)[name] = value.clone(),
            }
        }
    }
    rest
}
