//! Respells the values of one entry between version 1 and the present version.

use maquette_core::{
    internal::format,
    schema::{DefinitionRef, Schema},
    value::json::{self, Below},
};
use serde_json::Value;

use super::members;

/// Calls `visit` with each component, resource and pair's value that an entry has of a known type.
fn each_value(schema: &Schema, entry: &mut Value, mut visit: impl FnMut(DefinitionRef, &mut Value)) {
    for section in format::sections() {
        let Some(Value::Object(values)) = entry.get_mut(section) else { continue };
        for (name, written) in values {
            match (schema.find(name), written) {
                (Some(of), Value::Object(pairs)) if section == "relations" => {
                    for data in pairs.values_mut() {
                        visit(of, data);
                    }
                }
                (Some(of), written) => visit(of, written),
                (None, _) => {}
            }
        }
    }
}

fn below(of: DefinitionRef, inherits: bool) -> Below {
    if inherits { Below::Anything } else { Below::Start(of) }
}

/// Raises the values of an entry, but not its arguments or its overrides. What has an unknown type stays as it is.
pub(crate) fn raise_values(schema: &Schema, entry: &mut Value, inherits: bool) {
    each_value(schema, entry, |of, value| {
        json::raise(schema, schema[of].ty, value, below(of, inherits));
    });
}

/// Undoes [`raise_values`]. `None` if version 1 cannot say the same.
pub(crate) fn lower_values(schema: &Schema, mut entry: Value, inherits: bool) -> Option<Value> {
    let mut is_lowered = true;
    each_value(schema, &mut entry, |of, value| match json::lower(schema, schema[of].ty, value, below(of, inherits)) {
        Some(lowered) => *value = lowered,
        None => is_lowered = false,
    });
    is_lowered.then_some(entry)
}

/// Whether an entry or one of its overrides has an argument that may hold a map.
pub(crate) fn has_object_arguments(entry: &Value) -> bool {
    members(&entry["args"]).any(|(_, argument)| json::holds_object(argument))
        || members(&entry["overrides"]).any(|(_, written)| has_object_arguments(written))
}

/// The name of an unknown type whose value in this entry may hold a map, and so mean another thing in the other version.
pub(crate) fn unknown_with_parts<'a>(schema: &Schema, entry: &'a Value) -> Option<&'a str> {
    let mut values = format::sections().flat_map(|section| members(&entry[section]));
    let may_differ = |value| members(value).any(|(key, inner)| key.starts_with('$') || json::holds_object(inner));
    values.find(|(name, value)| schema.find(name).is_none() && may_differ(value)).map(|(name, _)| name.as_str())
}

/// A whole entry with its overrides as version 1 says it, if that can.
pub(crate) fn lower_entry(schema: &Schema, entry: Value, inherits: bool) -> Option<Value> {
    // Only composing tells the type of an argument.
    if has_object_arguments(&entry) || unknown_with_parts(schema, &entry).is_some() {
        return None;
    }
    let inherits = inherits || entry.get("instance").is_some();
    let mut entry = lower_values(schema, entry, inherits)?;
    if let Some(Value::Object(overrides)) = entry.get_mut("overrides") {
        for written in overrides.values_mut() {
            *written = lower_entry(schema, written.take(), true)?;
        }
    }
    Some(entry)
}
