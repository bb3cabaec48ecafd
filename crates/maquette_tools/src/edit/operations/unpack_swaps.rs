//! What `unpack` does about swaps. What the unpacked scene says of the scenes that were swapped out applied to nothing,
//! and drew no warning. As this file's own it would be an orphan or an error, so it is not taken over.

use hashbrown::HashSet;
use maquette_core::{
    Library, Scene, address,
    document::{Document, Matching},
};
use serde_json::Value;

use crate::entry::{
    self, Home,
    references::{self, ReferenceKind, Replacement},
};

/// `inner` is a copy of the text of `source`, which is composed with the swaps.
pub(super) fn drop_what_swaps_have_orphaned(library: &Library, source: &Scene, inner: &mut Document) {
    if source.swaps().len() == 0 {
        return;
    }
    let is_swapped = |at: &str| source.swaps().any(|(swapped, _)| address::within(swapped, at).is_some());
    let rows = 0..source.row_count() as u32;
    let removed: HashSet<String> = rows.filter(|&row| source.is_removed(row)).map(|row| source.address(row)).collect();
    let is_gone = |at: &str| is_swapped(at) && source.find(Scene::ROOT, at).is_none() && !removed.contains(at);
    let home = Home::of(library, source.reference(), inner);
    for key in [None].into_iter().chain(inner.keys().map(|key| Some(key.to_owned()))).collect::<Vec<_>>() {
        let old = inner.entry(key.as_deref()).unwrap_or_default();
        let mut entry = old.clone();
        references::rewrite_leaving_gaps(home, &mut entry, &mut |kind, at| match kind {
            ReferenceKind::Target | ReferenceKind::Before if is_gone(at) => Replacement::Drop,
            _ => Replacement::Keep,
        });
        let at = key.as_deref().unwrap_or(".");
        // An own entity stays below the part of its parent's address that is left.
        if entry["parent"].as_str().is_some_and(is_gone)
            && let Some(parent) = source.find(Scene::ROOT, at).and_then(|row| source.parent(row))
        {
            entry["parent"] = source.address(parent).into();
        }
        if is_swapped(at) {
            drop_unapplied_values(source, at, &mut entry);
        }
        if let Some(Value::Object(overrides)) = entry.get_mut("overrides") {
            overrides.retain(|inside, written| {
                let at = address::join(at, inside);
                if written["parent"].as_str().is_some_and(is_gone) {
                    entry::take(written, "parent");
                }
                if is_swapped(&at) {
                    drop_unapplied_values(source, &at, written);
                }
                !is_gone(&at)
            });
        }
        entry::tidy(&mut entry, &old);
        inner.set_entry(key.as_deref(), &entry, Matching::Keys);
    }
}

/// Drops the arguments and the patches that the entity at `at` has nothing for.
fn drop_unapplied_values(source: &Scene, at: &str, written: &mut Value) {
    let Some(row) = source.find(Scene::ROOT, at) else { return };
    let scene = source.source_scene(row);
    if let Some(Value::Object(arguments)) = written.get_mut("args") {
        arguments.retain(|name, _| scene.as_ref().is_some_and(|scene| scene.parameter(name).is_ok()));
    }
    if let Some(Value::Object(patches)) = written.get_mut("patch") {
        patches.retain(|name, _| source.schema().find(name).is_none_or(|it| source.has_component(row, it)));
    }
}
