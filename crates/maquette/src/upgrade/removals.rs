//! A patch lists the keys that it drops under `$remove`. An upgrade sees each as an entry of its own instead, so one that
//! renames a key renames its removal too, and does not bring back what the player has used up.

use maquette_core::internal::format::{REMOVE, escape_key};
use serde_json::{Value, json};

/// What the entry of a dropped key holds meanwhile.
fn marker() -> Value {
    json!({ REMOVE: true })
}

pub(super) fn spread(json: &mut Value) {
    let Some(members) = json.as_object_mut() else { return };
    for inner in members.values_mut() {
        spread(inner);
    }
    let keys: Option<Vec<String>> = members.get(REMOVE).and_then(|keys| serde_json::from_value(keys.clone()).ok());
    // A key that is dropped and set anew, or that needs an escape, stays in the list.
    if let Some(keys) = keys.filter(|keys| keys.iter().all(|key| !members.contains_key(key) && escape_key(key) == *key))
    {
        members.shift_remove(REMOVE);
        members.extend(keys.into_iter().map(|key| (key, marker())));
    }
}

pub(super) fn gather(json: &mut Value) {
    let Some(members) = json.as_object_mut() else { return };
    let keys: Vec<String> = members.iter().filter(|(_, it)| **it == marker()).map(|(key, _)| key.clone()).collect();
    members.retain(|key, _| !keys.contains(key));
    for inner in members.values_mut() {
        gather(inner);
    }
    if !keys.is_empty() {
        members.shift_insert(0, REMOVE.into(), keys.into());
    }
}
