//! Reads and sets one field of a value that is held as JSON.

use serde_json::{Map, Value, json};

use super::Library;
use crate::{
    Code, Diagnostic, Report, did_you_mean,
    schema::{Kind, Schema, TypeRef},
    value,
};

impl Library {
    /// The part of a whole value at a field's path: names, indices and keys, joined with dots.
    pub fn field_of(&self, ty: TypeRef, whole: &Value, field: &str) -> Result<Value, Report> {
        field_of(self.schema(), ty, whole, field).cloned()
    }

    /// The patch that sets one field of a whole value. What is replaced whole, such as a list, is repeated in it.
    pub fn patch_for(&self, ty: TypeRef, whole: &Value, field: &str, value: Value) -> Result<Value, Report> {
        patch_for(self, ty, whole, field, value)
    }
}

/// The present name of a field or a variant. Any other step is its own name.
fn present<'a>(kind: &'a Kind, step: &'a str) -> &'a str {
    let is_named = |name: &str, was: &[String]| name == step || was.iter().any(|former| former == step);
    let (fields, variants) = match kind {
        Kind::Struct(fields) => (&fields[..], &[][..]),
        Kind::Enum(variants) => (&[][..], &variants[..]),
        _ => return step,
    };
    let all =
        fields.iter().map(|f| (&f.name, &f.metadata.was)).chain(variants.iter().map(|v| (&v.name, &v.metadata.was)));
    // A present name beats another member's former one.
    let found =
        all.clone().find(|(name, _)| *name == step).or_else(|| all.clone().find(|(name, was)| is_named(name, was)));
    found.map_or(step, |(name, _)| name)
}

/// The key under which an object has a field or a variant, by any of its names.
fn key_in(kind: &Kind, members: &Map<String, Value>, step: &str) -> Option<String> {
    members.keys().find(|key| present(kind, key) == present(kind, step)).cloned()
}

/// Makes `old` say what `new` patched over it would, whatever lies below both.
fn merge(library: &Library, ty: TypeRef, old: &mut Value, new: Value) {
    let schema = &**library.schema();
    let inner = schema.inside_options(ty);
    let kind = &schema[inner].kind;
    if !matches!(kind, Kind::Struct(_) | Kind::Enum(_)) || !new.is_object() {
        return *old = new;
    }
    if schema[inner].colour.is_some()
        && !old.is_object()
        && let Ok(packed) = library.encode_value(inner, old, None, &mut |_| None)
    {
        *old = value::to_json(schema, inner, &packed, &mut |_| None);
    }
    // After `null` or another variant, patching starts from the default, and what lies below must not show again.
    let default = |ty: TypeRef| value::default_json(schema, ty);
    if !old.is_object() {
        *old = default(inner).filter(|_| old.is_null()).filter(Value::is_object).unwrap_or(json!({}));
    }
    let (Value::Object(members), Value::Object(new)) = (old, new) else { return };
    for (step, value) in new {
        let Some((ty, _)) = kind.step(present(kind, &step)) else {
            members.retain(|_, _| matches!(kind, Kind::Struct(_)));
            members.insert(step, value);
            continue;
        };
        if matches!(kind, Kind::Enum(_)) && key_in(kind, members, &step).is_none() {
            *members = default(ty).map(|default| (step.clone(), default)).into_iter().collect();
        }
        match key_in(kind, members, &step) {
            Some(key) => merge(library, ty, &mut members[&key], value),
            None => _ = members.insert(step, value),
        }
    }
}

/// The steps of a field's path, such as `stops.0.wait`.
fn steps(field: &str) -> Vec<&str> {
    field.split('.').filter(|step| !step.is_empty()).collect()
}

/// One step into a whole value: the type there, and the present spelling of the step.
fn enter(schema: &Schema, ty: TypeRef, whole: &Value, step: &str) -> Result<(TypeRef, String), Report> {
    let kind = &schema[schema.inside_options(ty)].kind;
    let axis = ["x", "y", "z", "w"].iter().position(|axis| *axis == step).filter(|_| matches!(kind, Kind::Array(..)));
    let step = axis.map_or_else(|| present(kind, step).to_owned(), |index| index.to_string());
    let is_there = match whole {
        Value::Array(items) => step.parse().is_ok_and(|index: usize| index < items.len()),
        _ => !matches!(kind, Kind::List(_) | Kind::Array(..) | Kind::Tuple(_)),
    };
    match kind.step(&step).filter(|_| is_there) {
        Some((inner, _)) => Ok((inner, step)),
        None => Err(no_field(whole, &step)),
    }
}

fn no_field(whole: &Value, step: &str) -> Report {
    let hint = match whole {
        Value::Object(members) => did_you_mean(step, members.keys()).unwrap_or_else(|| {
            format!("there is: {}", members.keys().take(12).cloned().collect::<Vec<_>>().join(", "))
        }),
        Value::Array(items) => format!("it has {} items, counted from 0", items.len()),
        other => format!("the value there is `{other}`"),
    };
    Diagnostic::error(Code::UnknownField, format!("there is no `{step}` in this value")).hint(hint).into()
}

fn part<'a>(whole: &'a Value, step: &str) -> Option<&'a Value> {
    whole.get(step).or_else(|| whole.get(step.parse::<usize>().ok()?))
}

/// The part of a whole value at a field's path: names, indices and keys, joined with dots.
fn field_of<'a>(schema: &Schema, mut ty: TypeRef, mut whole: &'a Value, field: &str) -> Result<&'a Value, Report> {
    for step in steps(field) {
        let (inner, step) = enter(schema, ty, whole, step)?;
        (ty, whole) = (inner, part(whole, &step).ok_or_else(|| no_field(whole, &step))?);
    }
    Ok(whole)
}

/// The patch that sets one field of a whole value. What is replaced whole, such as a list, is repeated in it.
fn patch_for(library: &Library, ty: TypeRef, whole: &Value, field: &str, value: Value) -> Result<Value, Report> {
    let Some((step, rest)) = Some(field.split_once('.').unwrap_or((field, ""))).filter(|_| !field.is_empty()) else {
        return Ok(value);
    };
    let schema = &**library.schema();
    let (inner, step) = enter(schema, ty, whole, step)?;
    let old = part(whole, &step);
    let patch = patch_for(library, inner, old.unwrap_or(&Value::Null), rest, value)?;
    if matches!(schema[schema.inside_options(ty)].kind, Kind::Struct(_) | Kind::Enum(_)) {
        return Ok(json!({ step: patch }));
    }
    let (mut whole, mut item) = (whole.clone(), old.cloned().unwrap_or_default());
    merge(library, inner, &mut item, patch);
    match (&mut whole, step.parse::<usize>()) {
        (Value::Array(items), Ok(index)) => items[index] = item,
        (members, _) => members[&step] = item,
    }
    Ok(whole)
}
