//! `drop_orphans`: deletes what no longer applies to anything.

use std::cmp::Reverse;

use hashbrown::{HashMap, HashSet};
use maquette_core::{Code, Report, Scene, address};
use serde_json::Value;

use crate::{
    edit::{SceneEdit, composed},
    entry::{
        self, Home, pointer,
        references::{self, ReferenceKind, Replacement},
        split_path,
    },
};

impl SceneEdit<'_> {
    pub(crate) fn drop_orphans(&mut self) -> Result<(), Report> {
        self.keeping_the_same(Self::drop_all_orphans)
    }

    fn drop_all_orphans(&mut self) -> Result<(), Report> {
        // A report holds a limited number of problems, so a file with more takes several rounds.
        loop {
            let mut lenient = self.compose_lenient();
            let faults = std::mem::take(&mut lenient.faults);
            let is_last = !lenient.report.is_truncated();
            let scene = composed(lenient)?;
            let mut by_entry = HashMap::<Option<&str>, Vec<Orphan>>::new();
            for fault in faults.iter().filter(|fault| fault.diagnostic.code == Code::Orphan) {
                let (key, path) = split_path(&fault.path);
                by_entry
                    .entry(key)
                    .or_default()
                    .push(Orphan { path, is_in_value: fault.diagnostic.component.is_some() });
            }
            let mut has_dropped = false;
            let home = self.home();
            for (key, orphans) in by_entry {
                has_dropped |= self.change_entry(key, |_, entry| {
                    let before = entry.clone();
                    drop_all(home, &scene, key.unwrap_or("."), entry, &orphans);
                    before != *entry
                });
            }
            if is_last || !has_dropped {
                return Ok(());
            }
        }
    }
}

/// What one diagnostic is about.
struct Orphan<'a> {
    /// The way to it in its entry.
    path: &'a [String],
    /// Whether it was found in applying a value to a component.
    is_in_value: bool,
}

/// Deletes the orphans of the entry `key`.
fn drop_all(home: Home, scene: &Scene, key: &str, entry: &mut Value, orphans: &[Orphan]) {
    let addresses = references::addresses(home, entry.clone());
    let is_gone = |text: &str| scene.find(Scene::ROOT, text).is_none() && addresses.iter().any(|(_, at)| at == text);
    let mut gone = HashSet::new();
    let mut paths = Vec::new();
    for &Orphan { path, is_in_value } in orphans {
        let (inside, steps) = match path {
            [overrides, inside, steps @ ..] if overrides == "overrides" => (&**inside, steps),
            steps => (".", steps),
        };
        let section = steps.first().map_or("", String::as_str);
        let text = entry.pointer(&pointer(path)).and_then(Value::as_str);
        if section == "params" {
            // The problem may be in the target's `entity`, and the whole target goes.
            paths.extend(path.get(..4));
        } else if let Some(text) = text.filter(|text| is_in_value && section != "remove" && is_gone(text)) {
            gone.insert(text.to_owned());
        } else if let ("args", Some(name), true) = (section, steps.get(1), is_in_value) {
            // An item that one target lacks may be there in another.
            let found = orphans.iter().filter(|other| other.path == path).count();
            if found >= reached_targets(scene, &address::join(key, inside), name) {
                paths.push(path);
            }
        } else {
            paths.push(path);
        }
    }
    // Items of an array go from its end, so that the others keep their indices.
    paths.sort_by_key(|path| (Reverse(path.last().and_then(|index| index.parse::<usize>().ok())), *path));
    paths.dedup();
    for path in paths {
        drop_one(scene, key, entry, path);
    }
    // Only its type tells whether a field that names no entity becomes `null`, or leaves its list.
    let mut mended = entry.clone();
    let lost = references::rewrite(home, &mut mended, &mut |kind, at| {
        if kind == ReferenceKind::Target && gone.contains(at) { Replacement::Drop } else { Replacement::Keep }
    });
    // A required field is an error, and no reason to lose the rest of its value.
    if lost.is_empty() {
        *entry = mended;
    }
}

/// How many fields an argument of the entity at `address` sets.
fn reached_targets(scene: &Scene, address: &str, name: &str) -> usize {
    let source = scene.find(Scene::ROOT, address).and_then(|row| scene.source_scene(row));
    let Some(source) = source else { return 0 };
    let targets = source.parameter(name).map(|parameter| &parameter.targets[..]).unwrap_or_default();
    targets.iter().filter(|target| source.has_component(target.row, target.component)).count()
}

/// Deletes the orphan at `path` in the entry `key`.
fn drop_one(scene: &Scene, key: &str, entry: &mut Value, path: &[String]) {
    let steps: Vec<&str> = path.iter().map(String::as_str).collect();
    let Some((last, above)) = path.split_last() else { return };
    let Some(holder) = entry.pointer_mut(&pointer(above)) else { return };
    // Inside an override, the keys mean what they do in an entry.
    let steps = match &steps[..] {
        ["overrides", _, inside @ ..] if !inside.is_empty() => inside,
        all => all,
    };
    match (steps, holder) {
        // An own entity stays below the part of its parent's address that is left.
        (["parent"], holder) if above.is_empty() => {
            let parent =
                scene.find(Scene::ROOT, key).and_then(|row| scene.parent(row)).filter(|&row| row != Scene::ROOT);
            holder[last] = parent.map(|row| scene.address(row)).into();
        }
        // Through `moved`, the entity has become the root.
        (["overrides", inside], holder)
            if scene.find(Scene::ROOT, &address::join(key, inside)) == Some(Scene::ROOT) =>
        {
            entry::take_all(&mut holder[last], ["removed", "parent"]);
        }
        (["remove", _] | ["params", _, "sets", _], Value::Array(items)) => {
            if let Ok(index) = last.parse() {
                items.remove(index);
            }
        }
        // An override, a patch, a pair, an argument or a keyed item.
        (_, holder) => {
            entry::take(holder, last);
        }
    }
}
