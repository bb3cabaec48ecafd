//! Says how one whole value differs from another, part by part.

use serde_json::{Map, Value, json};

use super::raised;
use crate::{
    format::{ADD, REMOVE, escape_key},
    types::{
        Kind, Schema, TypeRef,
        patching::{self, AXES, KeyField},
    },
};

/// The patch that turns the whole value `old` into `new`, and names as little as it can, so that the rest goes on following
/// what lies below.
pub fn changed_parts(schema: &Schema, ty: TypeRef, old: &Value, new: &Value) -> Value {
    by_parts(schema, ty, old, new).unwrap_or_else(|| raised(schema, ty, new))
}

/// `None` if the value must be written whole.
fn by_parts(schema: &Schema, ty: TypeRef, old: &Value, new: &Value) -> Option<Value> {
    let ty = schema.inside_options(ty);
    if patching::changes_as_one(schema, ty) || schema[ty].spelling.is_some() {
        return None;
    }
    let mut patch = Map::new();
    match (&schema[ty].kind, old, new) {
        (Kind::Struct(fields), Value::Object(_), Value::Object(_)) => {
            for field in fields.iter().filter(|field| old[&field.name] != new[&field.name]) {
                patch.insert(field.name.clone(), changed_parts(schema, field.ty, &old[&field.name], &new[&field.name]));
            }
        }
        (Kind::Map { value: item, .. }, Value::Object(old), Value::Object(new)) => {
            let gone: Vec<_> = old.keys().filter(|key| !new.contains_key(*key)).map(|key| escape_key(key)).collect();
            if !gone.is_empty() {
                patch.insert(REMOVE.into(), json!(gone));
            }
            for (key, value) in new.iter().filter(|(key, value)| old.get(*key) != Some(value)) {
                let below = old.get(key).unwrap_or(&Value::Null);
                patch.insert(escape_key(key), changed_parts(schema, *item, below, value));
            }
        }
        (Kind::Array(item, _), Value::Array(old), Value::Array(new)) => {
            for (index, (old, new)) in old.iter().zip(new).enumerate().filter(|(_, (old, new))| old != new) {
                let name = if patching::has_axes(schema, ty) { AXES[index].into() } else { index.to_string() };
                patch.insert(name, changed_parts(schema, *item, old, new));
            }
        }
        (Kind::List(item), Value::Array(old), Value::Array(new)) => {
            patch = list_patch(schema, *item, patching::key_field(schema, ty), old, new)?;
        }
        _ => return None,
    }
    Some(patch.into())
}

fn list_patch(
    schema: &Schema,
    item: TypeRef,
    key: Option<KeyField>,
    old: &[Value],
    new: &[Value],
) -> Option<Map<String, Value>> {
    let identity = |value: &Value| key.map_or(value, |key| &value[&key.field.name]).clone();
    let (kept, gone): (Vec<&Value>, Vec<&Value>) =
        old.iter().partition(|old| new.iter().any(|new| identity(new) == identity(old)));
    let (same, added) = new.split_at_checked(kept.len())?;
    let is_plain = |value: &&Value| identity(value).is_string() || identity(value).is_number();
    // An edit can drop items and append them, and cannot reorder them.
    if kept.iter().zip(same).any(|(old, new)| identity(old) != identity(new)) || !gone.iter().all(is_plain) {
        return None;
    }
    let written_key = |value: &Value| match identity(value) {
        Value::String(text) if key.is_some() => escape_key(&text).into(),
        other => other,
    };
    let mut patch = Map::new();
    if !gone.is_empty() {
        patch.insert(REMOVE.into(), gone.into_iter().map(written_key).collect());
    }
    for (index, (old, new)) in kept.iter().zip(same).enumerate().filter(|(_, (old, new))| **old != *new) {
        // A key leads only to the first item that has it.
        if kept[..index].iter().any(|earlier| identity(earlier) == identity(old)) {
            return None;
        }
        let name = identity(old).as_str().map_or_else(|| identity(old).to_string(), escape_key);
        patch.insert(name, changed_parts(schema, item, old, new));
    }
    if key.is_some() && added.iter().any(|new| kept.iter().any(|old| identity(old) == identity(new))) {
        return None;
    }
    if !added.is_empty() {
        patch.insert(ADD.into(), added.iter().map(|value| raised(schema, item, value)).collect());
    }
    Some(patch)
}
