//! A part of what a file says of one entity: picking it out, and taking it away.

use maquette_core::{
    Report,
    schema::{DefinitionRef, Kind, Role, Schema, TypeRef},
};
use serde_json::{Value, json};

use crate::{
    Part, Property,
    entry::{self, SECTIONS, members, removal},
    operation::refuse,
    values,
};

/// A [`Part`] that has been checked.
#[derive(Clone, Copy)]
pub(crate) enum Aim<'a> {
    All,
    Property(Property),
    Value(ValueAim<'a>),
}

#[derive(Clone, Copy)]
pub(crate) struct ValueAim<'a> {
    pub name: &'a str,
    pub role: Role,
    pub target: Option<&'a str>,
    pub field: &'a str,
}

impl ValueAim<'_> {
    pub fn definition(self, schema: &Schema) -> Result<DefinitionRef, Report> {
        schema.usable(self.name, &[self.role]).ok_or_else(|| schema.explain_unusable(self.name, &[self.role]).into())
    }
}

impl<'a> Aim<'a> {
    pub fn of(part: &'a Part) -> Result<Self, Report> {
        let names = Role::ALL.into_iter().zip([&part.component, &part.relation, &part.resource]);
        let names: Vec<_> = names.filter_map(|(role, name)| Some((role, name.as_deref()?))).collect();
        let (target, field) = (part.target.as_deref(), part.field.as_deref().unwrap_or_default());
        match (&names[..], part.property) {
            (&[(role, name)], None) if role == Role::Relation || target.is_none() => {
                if role == Role::Relation && target.is_none() && !field.is_empty() {
                    return refuse("a relation's `field` needs a `target`", "name the pair's target");
                }
                Ok(Self::Value(ValueAim { name, role, target, field }))
            }
            ([], property) if target.is_none() && field.is_empty() => Ok(property.map_or(Self::All, Self::Property)),
            _ => refuse(
                "this names no single part of an entity",
                "give one of `component`, `relation`, `resource` and `property`; `target` goes with `relation`",
            ),
        }
    }

    /// What `written` says of this part, as an entry of its own.
    pub fn pick(self, schema: &Schema, written: &Value) -> Value {
        let mut picked = json!({});
        match self {
            Self::All => {
                let keys = ["name", "parent", "before", "removed", "remove"].into_iter().chain(SECTIONS);
                picked = keys.filter_map(|key| Some((key, written.get(key)?.clone()))).collect();
            }
            Self::Property(property) => {
                written.get(property.key()).into_iter().for_each(|value| picked[property.key()] = value.clone());
            }
            Self::Value(aim) => {
                let mut rest = json!({ "remove": written["remove"] });
                if aim.field.is_empty() && entry::unremove(schema, &mut rest, (aim.name, aim.target)) {
                    let stays = |item: &Value| rest["remove"].as_array().is_some_and(|rest| rest.contains(item));
                    picked["remove"] =
                        written["remove"].as_array().into_iter().flatten().filter(|it| !stays(it)).cloned().collect();
                }
                for section in SECTIONS {
                    let Some(key) = entry::key_in(schema, &written[section], aim.name) else { continue };
                    let value = aim.target.map_or(Some(&written[section][&key]), |to| written[section][&key].get(to));
                    let ty = schema.find(aim.name).map(|definition| schema[definition].ty);
                    if let Some(value) =
                        value.and_then(|value| pick_field(schema, ty, value, &values::steps(aim.field)))
                    {
                        picked[section][key] = aim.target.map_or(value.clone(), |target| json!({ target: value }));
                    }
                }
            }
        }
        picked
    }

    /// Takes this part out of `written`.
    pub fn take_from(self, schema: &Schema, written: &mut Value) {
        match self {
            Self::Value(aim) if aim.field.is_empty() => {
                entry::unwrite(schema, written, (aim.name, aim.target));
                entry::unremove(schema, written, (aim.name, aim.target));
            }
            Self::Value(_) => subtract(schema, written, &self.pick(schema, written)),
            _ => members(&self.pick(schema, written)).for_each(|(key, _)| _ = entry::take(written, key)),
        }
    }
}

/// Whether a layer can set a part of this and leave the rest.
pub(crate) fn patched_kind(schema: &Schema, ty: TypeRef) -> Option<&Kind> {
    let ty = &schema[schema.inside_options(ty)];
    Some(&ty.kind).filter(|kind| matches!(kind, Kind::Struct(_) | Kind::Enum(_)) && ty.colour.is_none())
}

/// A field inside what is replaced whole stands for all of that.
fn pick_field(schema: &Schema, ty: Option<TypeRef>, value: &Value, steps: &[&str]) -> Option<Value> {
    let (Some(kind), [step, rest @ ..]) = (ty.and_then(|ty| patched_kind(schema, ty)), steps) else {
        return Some(value.clone());
    };
    let key = values::key_in(kind, value.as_object()?, step)?;
    let inner = pick_field(schema, kind.step(values::present(kind, step)).map(|(ty, _)| ty), &value[&key], rest)?;
    Some(json!({ key: inner }))
}

/// Takes out of `written` whatever would hide `changes`, if those stood in a layer below.
pub(crate) fn subtract(schema: &Schema, written: &mut Value, changes: &Value) {
    for key in ["name", "parent", "before"].into_iter().filter(|key| changes.get(key).is_some()) {
        entry::take(written, key);
    }
    for item in changes["remove"].as_array().into_iter().flatten() {
        entry::unwrite(schema, written, removal(item.as_str().unwrap_or_default()));
    }
    for (name, change) in SECTIONS.iter().flat_map(|section| members(&changes[section])) {
        let Some(ty) = schema.find(name).map(|definition| schema[definition].ty) else { continue };
        for section in SECTIONS {
            let Some(key) = entry::key_in(schema, &written[section], name) else { continue };
            let value = &mut written[section][&key];
            if section == "relations" {
                entry::object(value)
                    .retain(|target, data| change.get(target).is_none_or(|it| keeps(schema, ty, data, it, true)));
            } else if !keeps(schema, ty, value, change, section != "patch") {
                entry::take(&mut written[section], &key);
            }
        }
    }
}

/// Gives whether anything is left of `value`. With `adds`, even an empty struct is something.
fn keeps(schema: &Schema, ty: TypeRef, value: &mut Value, change: &Value, adds: bool) -> bool {
    let (Some(kind), Value::Object(fields), Value::Object(changed)) = (patched_kind(schema, ty), value, change) else {
        return false;
    };
    let is_struct = matches!(kind, Kind::Struct(_));
    fields.retain(|key, inner| match (values::key_in(kind, changed, key), kind.step(values::present(kind, key))) {
        (Some(changed_key), Some((ty, _))) => keeps(schema, ty, inner, &changed[&changed_key], false),
        _ => is_struct,
    });
    !fields.is_empty() || (adds && is_struct)
}

/// The patch that turns `old` into `new`, where `new` only adds to it or replaces parts of it.
pub(crate) fn patch_between(schema: &Schema, ty: Option<TypeRef>, old: &Value, new: &Value) -> Value {
    let Some(kind) = ty.and_then(|ty| patched_kind(schema, ty)).filter(|_| old.is_object() && new.is_object()) else {
        return new.clone();
    };
    let inner = |key| kind.step(values::present(kind, key)).map(|(ty, _)| ty);
    let changed = members(new).filter(|(key, value)| old.get(key) != Some(value));
    changed.map(|(key, value)| (key, patch_between(schema, inner(key), &old[key], value))).collect()
}
