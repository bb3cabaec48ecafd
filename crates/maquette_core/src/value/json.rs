//! The rules of patching for values as files write them, so that tools can change a file and keep its spellings.
//!
//! A test holds [`merge`] equal to the patching of packed values. Unknown members are carried along untouched.

use serde_json::{Map, Value, json};

pub use super::raise::{Below, holds_object, raise};
use super::{Dialect, Standalone, default_json, encode, to_json};
use crate::{
    Code, Diagnostic, Report, did_you_mean,
    json::parse,
    types::{
        Kind, Schema, TypeRef,
        patching::{self, Patching},
    },
};

/// The key under which an object has a field or a variant, by any of its names.
pub fn key_in(kind: &Kind, members: &Map<String, Value>, step: &str) -> Option<String> {
    let name = kind.present_name(step);
    members.keys().find(|key| kind.present_name(key) == name).cloned()
}

/// The object that a short spelling stands for, such as the channels of `"#ff8800"`. `None` if `value` is none.
fn expanded(schema: &Schema, ty: TypeRef, value: &Value) -> Option<Value> {
    let ty = schema.inside_options(ty);
    if schema[ty].colour.is_none() || value.is_object() {
        return None;
    }
    // A faulty spelling is left as it is, for the check of the file to report.
    let parsed = parse(&value.to_string()).ok()?;
    let mut packed = Vec::new();
    let outcome = encode(schema, ty, parsed.tape.root(), Dialect::Whole, &mut packed, &mut Standalone);
    outcome.has_value.then(|| to_json(schema, ty, &packed, &mut |_| None))
}

/// Makes `old` say what `new` patched over it would, whatever lies below both.
pub fn merge(schema: &Schema, ty: TypeRef, old: &mut Value, new: Value) {
    match (Patching::of(schema, ty), new) {
        (Patching::WithinOption(inner), new) => {
            // After `null`, patching starts from the default, and what lies below must not show again.
            if old.is_null() {
                *old = default_json(schema, inner).unwrap_or_default();
            }
            merge(schema, inner, old, new);
        }
        (Patching::ByField(_) | Patching::WithinVariant(_), Value::Object(new)) => {
            let mut members = match expanded(schema, ty, old).unwrap_or_else(|| old.take()) {
                Value::Object(members) => members,
                _ => Map::new(),
            };
            for (step, value) in new {
                merge_member(schema, &schema[ty].kind, &mut members, step, value);
            }
            *old = members.into();
        }
        (Patching::Whole | Patching::ByField(_) | Patching::WithinVariant(_), new) => *old = new,
    }
}

fn merge_member(schema: &Schema, kind: &Kind, members: &mut Map<String, Value>, step: String, value: Value) {
    let ty = kind.type_at(&step);
    // Another variant starts from its default, and what lies below must not show again.
    if matches!(kind, Kind::Enum(_)) && (ty.is_none() || key_in(kind, members, &step).is_none()) {
        members.clear();
        if let Some(default) = ty.and_then(|ty| default_json(schema, ty)) {
            members.insert(step.clone(), default);
        }
    }
    if let (Some(ty), Some(key)) = (ty, key_in(kind, members, &step)) {
        merge(schema, ty, &mut members[&key], value);
    } else {
        members.insert(step, value);
    }
}

/// What a written value says of the part at `steps`, as a patch of its own. `None` if it says nothing of that.
///
/// A part inside what is replaced whole stands for all of that.
pub fn pick(schema: &Schema, ty: TypeRef, written: &Value, steps: &[String]) -> Option<Value> {
    let (Some(kind), [step, rest @ ..]) = (patching::by_parts(schema, ty), steps) else {
        return Some(written.clone());
    };
    let expanded = expanded(schema, ty, written);
    let members = expanded.as_ref().unwrap_or(written).as_object()?;
    let key = key_in(kind, members, step)?;
    let inner = match kind.type_at(step) {
        Some(ty) => pick(schema, ty, &members[&key], rest)?,
        None => members[&key].clone(),
    };
    Some(json!({ key: inner }))
}

/// Takes out of `written` whatever would hide `change`, if that stood in a layer below.
pub fn subtract(schema: &Schema, ty: TypeRef, written: &mut Value, change: &Value) -> Remainder {
    let Some(kind) = patching::by_parts(schema, ty) else { return Remainder::Nothing };
    if let Some(change) = expanded(schema, ty, change) {
        return subtract(schema, ty, written, &change);
    }
    if let Some(whole) = expanded(schema, ty, written) {
        let mut rest = whole.clone();
        let remainder = subtract(schema, ty, &mut rest, change);
        // The short spelling stays unless it has lost a part.
        if rest != whole {
            *written = rest;
        }
        return remainder;
    }
    let (Value::Object(members), Value::Object(changed)) = (written, change) else { return Remainder::Nothing };
    let is_struct = matches!(kind, Kind::Struct(_));
    members.retain(|key, inner| match (key_in(kind, changed, key), kind.type_at(key)) {
        (Some(changed_key), Some(ty)) => subtract(schema, ty, inner, &changed[&changed_key]) == Remainder::Parts,
        // Another field hides nothing, but another variant does.
        _ => is_struct,
    });
    if !members.is_empty() {
        Remainder::Parts
    } else if is_struct {
        Remainder::EmptyStruct
    } else {
        Remainder::Nothing
    }
}

/// What [`subtract`] has left of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Remainder {
    /// Nothing: the caller is to drop the value.
    Nothing,
    /// `{}`, which patches nothing, but still adds a component or a pair.
    EmptyStruct,
    /// Some of its parts.
    Parts,
}

/// The patch that turns `old` into `new`, where `new` only adds to it or replaces parts of it.
pub fn patch_between(schema: &Schema, ty: TypeRef, old: &Value, new: &Value) -> Value {
    let (Some(kind), Value::Object(old), Value::Object(members)) = (patching::by_parts(schema, ty), old, new) else {
        return new.clone();
    };
    let mut patch = Map::new();
    for (key, value) in members.iter().filter(|(key, value)| old.get(*key) != Some(value)) {
        let inner = match (kind.type_at(key), old.get(key)) {
            (Some(ty), Some(old)) => patch_between(schema, ty, old, value),
            _ => value.clone(),
        };
        patch.insert(key.clone(), inner);
    }
    patch.into()
}

/// What a written value does to one part of the value below it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// The value writes the part.
    Sets,
    /// The part starts from its default again, as after `null` or another variant.
    Resets,
    /// The part below shows through.
    Inherits,
}

/// What a written value does to the part at `steps`.
pub fn effect_on(schema: &Schema, ty: TypeRef, written: &Value, steps: &[String]) -> Effect {
    let (Some(kind), [step, rest @ ..]) = (patching::by_parts(schema, ty), steps) else { return Effect::Sets };
    let expanded = expanded(schema, ty, written);
    let Value::Object(members) = expanded.as_ref().unwrap_or(written) else { return Effect::Resets };
    match (key_in(kind, members, step), kind.type_at(step)) {
        (Some(key), Some(ty)) => effect_on(schema, ty, &members[&key], rest),
        (None, _) if matches!(kind, Kind::Enum(_)) => Effect::Resets,
        _ => Effect::Inherits,
    }
}

/// The part of a whole value at `steps`.
pub(crate) fn get<'a>(schema: &Schema, ty: TypeRef, whole: &'a Value, steps: &[String]) -> Result<&'a Value, Report> {
    let [step, rest @ ..] = steps else { return Ok(whole) };
    let (inner, step) = enter(schema, ty, whole, step)?;
    get(schema, inner, part(whole, &step).ok_or_else(|| no_such_part(whole, &step))?, rest)
}

/// The patch that sets the part of a whole value at `steps`. What is replaced whole, such as a list, is repeated in it.
pub(crate) fn patch_for(
    schema: &Schema,
    ty: TypeRef,
    whole: &Value,
    steps: &[String],
    value: Value,
) -> Result<Value, Report> {
    let [step, rest @ ..] = steps else { return Ok(value) };
    let (inner, step) = enter(schema, ty, whole, step)?;
    let old = part(whole, &step).unwrap_or(&Value::Null);
    let patch = patch_for(schema, inner, old, rest, value)?;
    if patching::by_parts(schema, ty).is_some() {
        return Ok(json!({ step: patch }));
    }
    // A new key of a map starts from the default.
    let mut item = part(whole, &step).cloned().or_else(|| default_json(schema, inner)).unwrap_or_default();
    merge(schema, inner, &mut item, patch);
    let mut whole = whole.clone();
    match (&mut whole, step.parse::<usize>()) {
        (Value::Array(items), Ok(index)) => items[index] = item,
        (members, _) => members[&step] = item,
    }
    Ok(whole)
}

/// One step into a whole value: the type there, and the present spelling of the step.
fn enter(schema: &Schema, ty: TypeRef, whole: &Value, step: &str) -> Result<(TypeRef, String), Report> {
    let kind = &schema[schema.inside_options(ty)].kind;
    let step = match ["x", "y", "z", "w"].iter().position(|axis| *axis == step) {
        Some(index) if matches!(kind, Kind::Array(..)) => index.to_string(),
        _ => kind.present_name(step).to_owned(),
    };
    let is_there = match whole {
        Value::Array(items) => step.parse().is_ok_and(|index: usize| index < items.len()),
        _ => !matches!(kind, Kind::List(_) | Kind::Array(..) | Kind::Tuple(_)),
    };
    match kind.type_at(&step) {
        Some(inner) if is_there => Ok((inner, step)),
        _ => Err(no_such_part(whole, &step)),
    }
}

fn part<'a>(whole: &'a Value, step: &str) -> Option<&'a Value> {
    whole.get(step).or_else(|| whole.get(step.parse::<usize>().ok()?))
}

fn no_such_part(whole: &Value, step: &str) -> Report {
    let hint = match whole {
        Value::Object(members) => did_you_mean(step, members.keys()).unwrap_or_else(|| {
            format!("there is: {}", members.keys().take(12).cloned().collect::<Vec<_>>().join(", "))
        }),
        Value::Array(items) => format!("it has {} items, counted from 0", items.len()),
        other => format!("the value there is `{other}`"),
    };
    Diagnostic::error(Code::UnknownField, format!("there is no `{step}` in this value")).hint(hint).into()
}
