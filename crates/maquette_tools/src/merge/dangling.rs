//! Finds where two changes merge as text, and yet break the scene.

use hashbrown::HashSet;
use maquette_core::{Code, Fault, Library, Reference, address, document::Document, internal::format};
use serde_json::Value;

use super::{masked, removed, text::Broken};
use crate::entry::{
    self, Home, items, members,
    references::{self, ReferenceKind},
    split_path,
};

/// The entries of the `merged` text that the two sides break together.
pub(super) fn find(library: &Library, scene: &Reference, [base, ours, theirs]: [&Document; 3], merged: &str) -> Broken {
    let mut broken = Broken::new();
    let result = match Document::read(merged.as_bytes(), scene.as_str()) {
        Ok(result) => result,
        Err(unreadable) => {
            broken.extend(unreadable.diagnostics().first().map(|problem| (".".into(), together(&problem.message))));
            return broken;
        }
    };
    for (deleter, user) in [(ours, theirs), (theirs, ours)] {
        let gone = deleted(base, deleter, &result);
        if !gone.is_empty() {
            find_new_references(Home::of(library, scene, user), base, user, &gone, &mut broken);
        }
    }
    for side in [ours, theirs] {
        masked::find(library, scene, &result, changed(base, side), &mut broken);
    }
    for (address, old, new) in changed(base, ours) {
        let key = Some(address).filter(|it| *it != ".");
        if let Some(other) = theirs.entry(key).filter(|other| *other != old && !old.is_null())
            && let Some(why) = removed::find(library, scene, key, [(base, old), (ours, new), (theirs, other)])
        {
            broken.entry(address.into()).or_insert(why);
        }
    }

    let faults = |text: String| library.compose_lenient(scene, Some(text.into())).faults;
    let mut new = faults(merged.into());
    new.retain(|fault| fault.diagnostic.is_error() || is_lost_change(fault, [ours, theirs]));
    if !new.is_empty() {
        let known: HashSet<_> =
            [ours, theirs].iter().flat_map(|side| faults(side.text())).map(|it| identity(&it)).collect();
        new.retain(|fault| !known.contains(&identity(fault)));
    }
    for fault in new {
        let mut keys = vec![split_path(&fault.path).0];
        if fault.diagnostic.code == Code::ParentCycle {
            let holders = fault.diagnostic.cycle.iter().map(|address| address::split(address).0);
            keys.extend(holders.map(|key| result.item(key).is_some().then_some(key)));
        }
        for key in keys {
            broken.entry(key.unwrap_or(".").into()).or_insert_with(|| together(&fault.diagnostic.message));
        }
    }
    broken
}

/// Whether a fault is an orphan that an argument, a parameter or a swap of one side may have caused.
fn is_lost_change(fault: &Fault, sides: [&Document; 2]) -> bool {
    if fault.diagnostic.code != Code::Orphan {
        return false;
    }
    let (key, inside) = split_path(&fault.path);
    let inside = if let [overrides, _, rest @ ..] = inside
        && overrides == "overrides"
    {
        rest
    } else {
        inside
    };
    let [ours, theirs] = sides.map(|side| entry::only(&side.entry(key).unwrap_or_default(), &["instance", "args"]));
    inside.first().is_some_and(|key| matches!(&**key, "args" | "params")) || ours != theirs
}

/// What a fault of the result shares with the same fault of one side. Positions in arrays shift in a merge.
fn identity(fault: &Fault) -> (Code, Vec<String>, Option<String>) {
    let Fault { diagnostic, path } = fault;
    let (key, inside) = split_path(path);
    let steps = inside.iter().filter(|step| step.parse::<usize>().is_err()).cloned();
    let has_position = inside.iter().any(|step| step.parse::<usize>().is_ok());
    let message = has_position.then(|| diagnostic.message.clone());
    (diagnostic.code, key.map(String::from).into_iter().chain(steps).collect(), message)
}

fn together(problem: &str) -> String {
    format!("together, the two sides break the scene: {problem}")
}

/// The addresses of the entities that one side has deleted or removed, and that stay so in the result.
fn deleted(base: &Document, side: &Document, result: &Document) -> HashSet<String> {
    let is_deleted = |key: &&str| result.item(key).is_none() && side.item(key).is_none();
    let mut gone: HashSet<String> = base.keys().filter(is_deleted).map(String::from).collect();
    for (key, old, new) in changed(base, side) {
        for (inside, written) in members(&new["overrides"]) {
            if written["removed"] == true && old["overrides"][inside]["removed"] != true {
                gone.insert(address::join(key, inside));
            }
        }
    }
    gone
}

/// Marks each entry in which `side` has added a reference to something `gone`, and the entry that held the target.
fn find_new_references(home: Home, base: &Document, side: &Document, gone: &HashSet<String>, broken: &mut Broken) {
    for (key, old, new) in changed(base, side) {
        let known = addresses(home, old);
        for address in addresses(home, new).difference(&known) {
            let ends = address.match_indices('/').map(|(end, _)| end).chain([address.len()]);
            if let Some(target) = ends.map(|end| &address[..end]).find(|start| gone.contains(*start)) {
                let why = format!("one side deleted `{target}`, and the other made `{key}` refer to it");
                let holder = address::split(target).0;
                let holder = if base.item(holder).is_some() { holder } else { "." };
                broken.insert(key.into(), why.clone());
                broken.insert(holder.into(), why);
            }
        }
    }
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

/// The addresses that an entry needs. In a value of an unknown type, any text may be an address.
fn addresses(home: Home, entry: Value) -> HashSet<String> {
    let mut found = HashSet::new();
    let entries = [&entry].into_iter().chain(members(&entry["overrides"]).map(|(_, written)| written));
    let values = entries.flat_map(|written| format::sections().flat_map(|section| members(&written[section])));
    let mut unknown: Vec<&Value> =
        values.filter(|(name, _)| home.schema().find(name).is_none()).map(|(_, value)| value).collect();
    while let Some(value) = unknown.pop() {
        if let Some(text) = value.as_str() {
            found.insert(text.into());
        }
        unknown.extend(items(value).chain(members(value).map(|(_, inner)| inner)));
    }
    found.extend(
        references::addresses(home, entry)
            .into_iter()
            .filter(|(kind, _)| *kind != ReferenceKind::Before)
            .map(|(_, at)| at),
    );
    found
}
