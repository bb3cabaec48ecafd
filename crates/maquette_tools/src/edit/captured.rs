//! Puts what was captured from a running game into an authored file.

use hashbrown::{HashMap, HashSet};
use maquette_core::{
    Code, Diagnostic, Fault, Reference, Report,
    document::{Document, Matching},
    internal::format::{self, Topic},
};
use serde_json::Value;

use super::SceneEdit;
use crate::entry::{self, Home, members, pointer, references, split_path};

impl SceneEdit<'_> {
    /// Makes the file say what `variant`, a variant of it, does. The order of siblings is left to
    /// [`arrange`](Self::arrange).
    pub fn merge_variant(&mut self, variant: &Document) -> Result<(), Report> {
        self.raise_for_arguments_in(&variant.entry(None))?;
        let mut variant = variant.clone();
        self.match_version(self.scene, &mut variant, &HashSet::new())?;
        let mut root = variant.entry(None).unwrap_or_default();
        let overrides = entry::take(&mut root, "overrides").unwrap_or_default();
        let unordered = |mut entry: Value| {
            entry::take(&mut entry, "before");
            entry
        };
        for key in variant.keys() {
            self.document.set_entry(
                Some(key),
                &unordered(variant.entry(Some(key)).unwrap_or_default()),
                Matching::Keys,
            );
        }
        let overrides = members(&overrides).map(|(address, changes)| (address.clone(), unordered(changes.clone())));
        let mut changes: Vec<_> = overrides.chain([(".".into(), root)]).collect();
        for (_, written) in &mut changes {
            self.raise_written(written);
        }
        self.merge_overrides(changes)
    }

    /// Whether an argument in the overrides of `variant` would lose against something else in this file, once merged. It
    /// tries them out, so call it on a copy of the document.
    pub fn hides_arguments_of(&mut self, variant: &Document) -> bool {
        let root = variant.entry(None).unwrap_or_default();
        for (address, written) in members(&root["overrides"]) {
            for (name, value) in members(&written["args"]) {
                // An instance that is not in the file yet has nothing that could hide its arguments.
                if self
                    .set_argument(address, name, "", value.clone())
                    .is_ok_and(|notes| !notes.diagnostics().is_empty())
                {
                    return true;
                }
            }
        }
        false
    }

    /// Makes a copy of the file `from` fit to stand in this one's folder.
    pub fn copied_from(&mut self, from: &Reference) {
        let home = Home { file: from, ..self.home() };
        for key in self.all_entries() {
            self.change_entry(key.as_deref(), |this, entry| references::rebase_references(home, entry, this.scene));
        }
        let folder = |scene: &Reference| scene.as_str().rsplit_once('/').map(|(folder, _)| folder.to_owned());
        if folder(from) != folder(self.scene) {
            self.change_entry(None, |_, root| entry::take(root, "$schema"));
        }
    }

    /// Makes the file say what `new` does, and keeps its comments and whatever the game could not have seen of it.
    pub fn overwrite(&mut self, new: &Document) -> Result<(), Report> {
        let mut new = new.clone();
        self.match_version(self.scene, &mut new, &HashSet::new())?;
        let unseen = self.unseen()?;
        let gone: Vec<String> = self.document.keys().filter(|key| new.item(key).is_none()).map(String::from).collect();
        self.document.remove_all(&gone.iter().map(String::as_str).collect::<Vec<_>>());
        let mut unseen_by_entry = HashMap::<Option<&str>, Vec<_>>::new();
        for (path, value) in &unseen {
            let (key, path) = split_path(path);
            unseen_by_entry.entry(key).or_default().push((path, value));
        }
        for key in [None].into_iter().chain(new.keys().map(Some)) {
            let old = self.entry(key);
            let mut entry = new.entry(key).unwrap_or_default();
            for kept in format::about(&[Topic::Authoring]).filter(|kept| old.get(kept).is_some()) {
                *entry::member(&mut entry, kept) = old[kept].clone();
            }
            for (path, value) in unseen_by_entry.remove(&key).unwrap_or_default() {
                restore(&mut entry, false, path, value);
            }
            self.document.set_entry(key, &entry, Matching::Keys);
        }
        let places: HashMap<&str, usize> = new.keys().zip(0..).collect();
        let wanted: Vec<usize> = self.document.keys().map(|key| places[key]).collect();
        self.document.sort_by_key(|place| wanted[place]);
        Ok(())
    }

    /// The unknown data and the orphans, each with the way to it.
    fn unseen(&self) -> Result<Vec<(Vec<String>, Value)>, Report> {
        let lenient = self.compose_lenient();
        if lenient.report.is_truncated() {
            let message = format!("`{}` has too many problems to be saved over without loss", self.scene);
            return Err(Diagnostic::error(Code::Limit, message).hint("mend it, or save under another name").into());
        }
        let is_unseen = |code| matches!(code, Code::UnknownType | Code::UnknownField | Code::Orphan);
        let mut unseen = Vec::new();
        for Fault { diagnostic, path } in lenient.faults {
            let (key, inside) = split_path(&path);
            if is_unseen(diagnostic.code)
                && let Some(value) = self.entry(key).pointer(&pointer(inside)).cloned()
            {
                unseen.push((path, value));
            }
        }
        Ok(unseen)
    }
}

/// Puts a value back, unless something else stands there or what held it is gone.
fn restore(entry: &mut Value, is_override: bool, path: &[String], value: &Value) {
    let is_instance = entry.get("instance").is_some();
    match path {
        [section, inside, rest @ ..] if section == "overrides" && is_instance => {
            let overrides = entry::object(entry::member(entry, section));
            let written =
                overrides.entry(inside).or_insert(if rest.is_empty() { value.clone() } else { serde_json::json!({}) });
            restore(written, true, rest, value);
        }
        [section, name] if section == "args" && (is_instance || is_override) => {
            entry::object(entry::member(entry, section)).entry(name).or_insert(value.clone());
        }
        [section, _] if section == "remove" => entry::list(entry, section, value.clone()),
        [section, name] if format::is_section(section) => {
            entry::object(entry::member(entry, section)).entry(name).or_insert(value.clone());
        }
        [section, inside @ .., last] if format::is_section(section) => {
            // A value that equals what it inherits is not captured, so the objects on the way may be missing too.
            let may_add =
                |step: &String| step.parse::<usize>().is_err() && (section != "components" || *step != inside[0]);
            if section != "components" {
                entry::object(entry::member(entry, section));
            }
            let mut holder = entry.get_mut(section);
            for step in inside {
                if let Some(Value::Object(members)) = holder.as_deref_mut().filter(|_| may_add(step)) {
                    members.entry(step).or_insert(serde_json::json!({}));
                }
                holder = holder.and_then(|holder| holder.pointer_mut(&pointer(std::slice::from_ref(step))));
            }
            if let Some(Value::Object(members)) = holder
                && members.get(last).is_none_or(Value::is_null)
            {
                members.insert(last.clone(), value.clone());
            }
        }
        _ => {}
    }
}
