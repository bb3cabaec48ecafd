//! Finds where two changes merge as text, and yet break the scene.

use hashbrown::HashSet;
use maquette_core::{Code, Library, Reference, address, document::Document, schema::Schema};
use serde_json::Value;

use super::text::Broken;
use crate::{
    entry::{SECTIONS, members},
    mentions::{self, Mention},
    sheet::split_path,
};

pub(super) fn find(library: &Library, scene: &Reference, [base, ours, theirs]: [&Document; 3], merged: &str) -> Broken {
    let mut broken = Broken::new();
    let Ok(result) = Document::read(merged.as_bytes(), "") else { return broken };
    for (deleter, user) in [(ours, theirs), (theirs, ours)] {
        let mut gone: HashSet<String> = base
            .keys()
            .filter(|key| result.item(key).is_none() && deleter.item(key).is_none())
            .map(String::from)
            .collect();
        for (key, old, new) in changed(base, deleter) {
            let is_removed = |entry: &Value, inside: &String| entry["overrides"][inside]["removed"] == true;
            let removed =
                members(&new["overrides"]).filter(|(inside, _)| is_removed(&new, inside) && !is_removed(&old, inside));
            gone.extend(removed.map(|(inside, _)| address::join(key, inside)));
        }
        for (key, old, new) in changed(base, user).take(if gone.is_empty() { 0 } else { usize::MAX }) {
            let known = addresses(library.schema(), old);
            for address in addresses(library.schema(), new).difference(&known) {
                let ends = address.match_indices('/').map(|(end, _)| end).chain([address.len()]);
                if let Some(target) = ends.map(|end| &address[..end]).find(|start| gone.contains(*start)) {
                    let why = format!("one side deleted `{target}`, and the other made `{key}` refer to it");
                    let holder = Some(address::split(target).0).filter(|key| base.item(key).is_some()).unwrap_or(".");
                    broken.extend([(key.into(), why.clone()), (holder.into(), why)]);
                }
            }
        }
    }

    let errors = |text: String| {
        library.compose_lenient(scene, Some(text.into())).faults.into_iter().filter(|it| it.diagnostic.is_error())
    };
    let mut new: Vec<_> = errors(merged.into()).collect();
    for side in [ours, theirs].into_iter().take(if new.is_empty() { 0 } else { 2 }) {
        let known: HashSet<_> = errors(side.text()).map(|fault| (fault.diagnostic.code, fault.path)).collect();
        new.retain(|fault| !known.contains(&(fault.diagnostic.code, fault.path.clone())));
    }
    for fault in new {
        let (message, is_circle) = (&fault.diagnostic.message, fault.diagnostic.code == Code::ParentCycle);
        let circle =
            message.split_once(": ").filter(|_| is_circle).into_iter().flat_map(|(_, circle)| circle.split(" → "));
        let keys = circle.map(|address| Some(address::split(address).0).filter(|key| result.item(key).is_some()));
        for key in keys.chain([split_path(&fault.path).0]) {
            broken
                .entry(key.unwrap_or(".").into())
                .or_insert_with(|| format!("together, the two sides break the scene: {message}"));
        }
    }
    broken
}

/// Each entry that a side has added or changed, as it was and as it is.
fn changed<'a>(base: &'a Document, side: &'a Document) -> impl Iterator<Item = (&'a str, Value, Value)> {
    let text = |document: &'a Document, key| document.item(key).map(|item| &item.value);
    let keys = side.keys().filter(move |key| text(base, key) != text(side, key)).map(Some);
    [None]
        .into_iter()
        .chain(keys)
        .map(|key| (key.unwrap_or("."), base.entry(key).unwrap_or_default(), side.entry(key).unwrap_or_default()))
}

/// In a value of an unknown type, any text may be an address.
fn addresses(schema: &Schema, entry: Value) -> HashSet<String> {
    let mut found = HashSet::new();
    let entries = [&entry].into_iter().chain(members(&entry["overrides"]).map(|(_, written)| written));
    let values = entries.flat_map(|written| SECTIONS.iter().flat_map(|section| members(&written[section])));
    let mut unknown: Vec<&Value> =
        values.filter(|(name, _)| schema.find(name).is_none()).map(|(_, value)| value).collect();
    while let Some(value) = unknown.pop() {
        found.extend(value.as_str().map(String::from));
        unknown.extend(value.as_array().into_iter().flatten().chain(members(value).map(|(_, inner)| inner)));
    }
    found.extend(
        mentions::addresses(schema, entry).into_iter().filter(|(how, _)| *how != Mention::Before).map(|(_, at)| at),
    );
    found
}
