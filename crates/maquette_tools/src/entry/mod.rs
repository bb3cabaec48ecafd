//! An entry, which is the root, an entity or an override, as JSON: reading and changing its keys, and merging one into
//! another.

mod home;
mod pointer;
pub(crate) mod references;
pub(crate) mod selector;
pub(crate) mod steps;
pub(crate) mod versions;

pub(crate) use home::{Home, is_version_1, only};
use maquette_core::{
    Report,
    internal::format::{self, Topic},
    schema::{DefinitionRef, Schema},
    value::{default_json, json::Layering},
};
pub(crate) use pointer::{pointer, split_path};
use serde_json::{Map, Value};

/// The items of an array. Anything else has none.
pub(crate) fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// The members of an object. Anything else has none.
pub(crate) fn members(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// The items of an array, to change them.
pub(crate) fn items_mut(array: Option<&mut Value>) -> impl Iterator<Item = &mut Value> {
    array.and_then(Value::as_array_mut).into_iter().flatten()
}

/// The members of an object, to change them.
pub(crate) fn members_mut(object: Option<&mut Value>) -> impl Iterator<Item = (&String, &mut Value)> {
    object.and_then(Value::as_object_mut).into_iter().flatten()
}

/// A value as an object to change. Anything else is replaced by an empty one.
pub(crate) fn object(value: &mut Value) -> &mut Map<String, Value> {
    if !value.is_object() {
        *value = Map::new().into();
    }
    value.as_object_mut().expect("it has just been made an object")
}

/// An entry's member, which is added in its usual place if need be.
pub(crate) fn member<'a>(entry: &'a mut Value, key: &str) -> &'a mut Value {
    let entry = object(entry);
    if !entry.contains_key(key) {
        let place = entry.keys().position(|other| format::rank(other) > format::rank(key)).unwrap_or(entry.len());
        entry.shift_insert(place, key.into(), Value::Null);
    }
    &mut entry[key]
}

/// Removes a member, and keeps the order of the rest.
pub(crate) fn take(value: &mut Value, key: &str) -> Option<Value> {
    value.as_object_mut()?.shift_remove(key)
}

/// Removes several members.
pub(crate) fn take_all<'a>(value: &mut Value, keys: impl IntoIterator<Item = &'a str>) {
    for key in keys {
        take(value, key);
    }
}

fn is_empty(value: &Value) -> bool {
    value.as_object().is_some_and(Map::is_empty) || value.as_array().is_some_and(Vec::is_empty)
}

/// Removes the sections, relations and overrides that a change from `old` has emptied.
pub(crate) fn tidy(entry: &mut Value, old: &Value) {
    for section in ["relations", "overrides"] {
        if let Some(Value::Object(all)) = entry.get_mut(section) {
            all.retain(|key, one| {
                if section == "overrides" {
                    tidy(one, &old[section][key]);
                }
                !is_empty(one) || is_empty(&old[section][key])
            });
        }
    }
    object(entry).retain(|key, value| !(is_empty(value) || value.is_null()) || old.get(key) == Some(value));
}

/// The key under which a section has a type, by any of its names.
pub(crate) fn key_in(schema: &Schema, section: &Value, name: &str) -> Option<String> {
    members(section).map(|(key, _)| key).find(|key| is_same_type(schema, key, name)).cloned()
}

fn is_same_type(schema: &Schema, a: &str, b: &str) -> bool {
    a == b || schema.find(a).is_some_and(|a| schema.find(b) == Some(a))
}

/// Takes a type's value out of one of an entry's sections.
pub(crate) fn take_value(schema: &Schema, entry: &mut Value, section: &str, name: &str) -> Option<Value> {
    let key = key_in(schema, &entry[section], name)?;
    take(&mut entry[section], &key)
}

/// A type and, for one pair, its target, as `remove` lists them.
pub(crate) fn removal(text: &str) -> (&str, Option<&str>) {
    text.split_once('@').map_or((text, None), |(name, target)| (name, Some(target)))
}

/// Takes out what an entry writes for a type, or for one pair. Gives whether there was any.
pub(crate) fn unwrite(schema: &Schema, entry: &mut Value, (name, target): (&str, Option<&str>)) -> bool {
    match (target, key_in(schema, &entry["relations"], name)) {
        (Some(target), Some(key)) => take(&mut entry["relations"][key], target).is_some(),
        (Some(_), None) => false,
        (None, _) => {
            let mut was_written = false;
            for section in format::sections() {
                was_written |= take_value(schema, entry, section, name).is_some();
            }
            was_written
        }
    }
}

/// Takes a type, or one pair, out of an entry's `remove`. Gives whether it was there.
pub(crate) fn unremove(schema: &Schema, entry: &mut Value, (name, target): (&str, Option<&str>)) -> bool {
    let Some(Value::Array(items)) = entry.get_mut("remove") else { return false };
    let is_meant = |item: &mut Value| {
        let (other, other_target) = removal(item.as_str().unwrap_or_default());
        is_same_type(schema, other, name) && (target.is_none() || target == other_target)
    };
    items.extract_if(.., is_meant).count() > 0
}

/// Appends to one of an entry's arrays, unless the item is there.
pub(crate) fn list(entry: &mut Value, key: &str, item: Value) {
    match member(entry, key) {
        Value::Array(items) if items.contains(&item) => {}
        Value::Array(items) => items.push(item),
        other => *other = vec![item].into(),
    }
}

/// Makes one entry say what `changes` would as a layer above it. `inherits` tells whether a layer below has a type or
/// a pair. Both are in the present version, and `is_plain` tells that no scene lies below.
pub(crate) fn merge_entry(
    layering: &Layering,
    entry: &mut Value,
    changes: &Value,
    is_plain: bool,
    inherits: &mut dyn FnMut(DefinitionRef, Option<&str>) -> bool,
) -> Result<(), Report> {
    let schema = layering.schema;
    for key in format::about(&[Topic::Placement, Topic::Existence]) {
        if let Some(value) = changes.get(key) {
            *member(entry, key) = value.clone();
        }
    }
    for item in items(&changes["remove"]) {
        let (name, target) = removal(item.as_str().unwrap_or_default());
        let was_written = unwrite(schema, entry, (name, target));
        let is_removed = items(&entry["remove"]).any(|other| other == name);
        if !is_removed && (!was_written || schema.find(name).is_some_and(|definition| inherits(definition, target))) {
            unremove(schema, entry, (name, target));
            list(entry, "remove", item.clone());
        }
    }
    for section in format::sections() {
        for (name, value) in members(&changes[section]) {
            let is_own = section == "patch" && key_in(schema, &entry["components"], name).is_some();
            let values = member(entry, if is_own { "components" } else { section });
            let key = key_in(schema, values, name).unwrap_or(name.clone());
            if section == "relations" {
                let pairs = object(values).entry(key).or_insert(Map::new().into());
                for (target, data) in members(value) {
                    merge_value(layering, name, pairs, target, data, is_plain)?;
                }
            } else {
                merge_value(layering, name, values, &key, value, is_plain)?;
            }
        }
    }
    Ok(())
}

/// Patches the member `key` of `values` with a value of the type `name`. One of an unknown type is replaced.
fn merge_value(
    layering: &Layering,
    name: &str,
    values: &mut Value,
    key: &str,
    new: &Value,
    is_plain: bool,
) -> Result<(), Report> {
    let schema = layering.schema;
    let (Some(old), Some(of)) = (values.get_mut(key), schema.find(name)) else {
        object(values).insert(key.into(), new.clone());
        return Ok(());
    };
    // A component that requires this one may give it another value to start from.
    let is_required = || schema.definitions().any(|(_, it)| it.requires.iter().any(|(required, _)| *required == of));
    let below = if is_plain && !is_required() { default_json(schema, schema[of].ty) } else { None };
    layering.merge(schema[of].ty, old, new.clone(), below.as_ref())
}
