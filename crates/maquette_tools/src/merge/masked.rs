//! Finds the arguments that one side has written, and that the other side's changes leave without effect.

use maquette_core::{Library, Reference, Scene, address, document::Document, internal::SceneDiff};
use serde_json::{Map, Value};

use super::text::Broken;
use crate::entry::{self, Home, members, references};

/// Marks the entries of `result` that have such an argument. `changed` has each entry that `side` has changed, as it
/// was and as it is.
pub(super) fn find<'a>(
    library: &Library,
    scene: &Reference,
    result: &Document,
    changed: impl Iterator<Item = (&'a str, Value, Value)>,
    broken: &mut Broken,
) {
    for (address, old, new) in changed {
        let key = Some(address).filter(|it| *it != ".");
        let merged = result.entry(key).unwrap_or_default();
        if merged == new || merged.is_null() {
            continue;
        }
        let compose = |entry: &Value| compose_entry(library, scene, result, key, entry);
        let differ = |a: &Value, b: &Value| compose(a).zip(compose(b)).is_none_or(|(a, b)| is_different(&a, &b));
        for inside in [None].into_iter().chain(members(&new["overrides"]).map(|(inside, _)| Some(&**inside))) {
            let arguments = |entry: &Value| inside.map_or(entry, |it| &entry["overrides"][it])["args"].clone();
            let [before, after, kept] = [&old, &new, &merged].map(arguments);
            for (name, _) in members(&after).filter(|(name, it)| before[name] != **it && kept.get(name).is_some()) {
                let has_effect = |entry: &Value| {
                    let mut without = entry.clone();
                    let written = match inside {
                        Some(inside) => &mut without["overrides"][inside],
                        None => &mut without,
                    };
                    entry::take(&mut written["args"], name);
                    differ(entry, &without)
                };
                if !has_effect(&merged) && has_effect(&new) && differ(&new, &merged) {
                    let why = format!("one side set the argument `{name}`, and the other left it without effect");
                    broken.entry(address.into()).or_insert(why);
                }
            }
        }
    }
}

/// The file as if the entry `key` said `entry`, with only those other entries that it points at.
pub(super) fn compose_entry(
    library: &Library,
    scene: &Reference,
    file: &Document,
    key: Option<&str>,
    entry: &Value,
) -> Option<Scene> {
    let mut root = if key.is_some() { file.entry(None)? } else { entry.clone() };
    let mut entries = Map::new();
    for (_, at) in references::addresses(Home::of(library, scene, file), entry.clone()) {
        let other = address::split(&at).0;
        entries.extend(file.entry(Some(other)).map(|written| (other.into(), written)));
    }
    entries.extend(key.map(|key| (key.into(), entry.clone())));
    root.as_object_mut()?.insert("entities".into(), entries.into());
    library.compose_lenient(scene, Some(root.to_string().into())).scene
}

fn is_different(a: &Scene, b: &Scene) -> bool {
    SceneDiff::between(a, b).first_difference(|_| true).is_some()
}
