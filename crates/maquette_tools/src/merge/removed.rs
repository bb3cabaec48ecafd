//! Finds an item or an entry that one side removes and the other changes, where an argument does one of the two. The
//! text does not show that, since an argument stands apart from what it sets.

use hashbrown::{HashMap, HashSet};
use maquette_core::{Library, Reference, Scene, document::Document, schema::DefinitionRef, value::FieldPathBuf};
use serde_json::Value;

use super::masked::compose_entry;
use crate::{
    edit::{arguments::Argument, whole_json},
    entry,
};

/// The smallest parts of a value, by their paths.
type Leaves = HashMap<FieldPathBuf, Value>;

/// Says why the entry `key` is in conflict, if it is. `sides` has the base's, our and their file, each with that entry.
pub(super) fn find(
    library: &Library,
    scene: &Reference,
    key: Option<&str>,
    sides: [(&Document, Value); 3],
) -> Option<String> {
    let entries = sides.each_ref().map(|(_, entry)| entry);
    if entry::only(entries[1], &["args"]) == entry::only(entries[2], &["args"]) {
        return None;
    }
    let [base, ours, theirs] = sides.each_ref().map(|(file, entry)| compose_entry(library, scene, file, key, entry));
    let scenes = [base?, ours?, theirs?];
    for (address, component) in disputed_targets(&scenes[0], key, entries) {
        let [Some(base), Some(ours), Some(theirs)] =
            scenes.each_ref().map(|it| leaves(library, it, &address, component))
        else {
            continue;
        };
        if let Some(part) = removed_and_changed(&base, &ours, &theirs).or(removed_and_changed(&base, &theirs, &ours)) {
            let name = &library.schema()[component].name;
            return Some(format!("one side removed `{name}.{part}` of `{address}`, and the other changed it"));
        }
    }
    None
}

/// The components that are set by an argument in which the sides differ, each with the address of its entity.
fn disputed_targets(base: &Scene, key: Option<&str>, entries: [&Value; 3]) -> Vec<(String, DefinitionRef)> {
    let Some(row) = base.find(Scene::ROOT, key.unwrap_or(".")) else { return Vec::new() };
    let Some(source) = base.source_scene(row) else { return Vec::new() };
    let [old, ours, theirs] = entries.map(|entry| Argument::all_in(entry, &source));
    let value_in = |side: &[Argument], wanted: &Argument| {
        side.iter().find(|it| (it.owner, &it.name) == (wanted.owner, &wanted.name)).map(|it| it.value.clone())
    };
    let [our_patches, their_patches] = [entries[1], entries[2]].map(|it| entry::only(it, &["patch", "components"]));
    let mut found = Vec::new();
    for argument in ours.iter().chain(&theirs) {
        let [old, ours, theirs] = [&old, &ours, &theirs].map(|side| value_in(side, argument));
        // Two changes to one argument meet in the text, where a conflict is marked more narrowly.
        if ours != theirs && (old == ours || old == theirs || our_patches != their_patches) {
            found.extend(argument.targets.iter().map(|target| (base.address(row + target.row), target.component)));
        }
    }
    found.sort();
    found.dedup();
    found
}

fn leaves(library: &Library, scene: &Scene, address: &str, component: DefinitionRef) -> Option<Leaves> {
    let whole = whole_json(scene, scene.find(Scene::ROOT, address)?, component, None)?;
    let parts = library.layering(None).origins(scene.schema()[component].ty, &whole, Vec::new());
    Some(parts.into_iter().map(|part| (part.path, part.value)).collect())
}

/// A part of `base` that `remover` lacks, and that `changer` has with other content.
fn removed_and_changed(base: &Leaves, remover: &Leaves, changer: &Leaves) -> Option<FieldPathBuf> {
    let [in_base, in_remover, in_changer] = [base, remover, changer].map(paths);
    let changed = base.keys().chain(changer.keys()).filter(|path| base.get(*path) != changer.get(*path));
    let is_removed =
        |path: &&[String]| in_base.contains(path) && in_changer.contains(path) && !in_remover.contains(path);
    changed.flat_map(starts).filter(is_removed).min().map(FieldPathBuf::from_iter)
}

/// The paths of all parts, the larger ones too.
fn paths(leaves: &Leaves) -> HashSet<&[String]> {
    leaves.keys().flat_map(starts).collect()
}

fn starts(path: &FieldPathBuf) -> impl Iterator<Item = &[String]> {
    (1..=path.steps().len()).map(|len| &path.steps()[..len])
}
