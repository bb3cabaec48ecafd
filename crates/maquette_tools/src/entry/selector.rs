//! Selects a part of what a file says of one entity, to pick it out or take it away.

use maquette_core::{
    Report,
    internal::format::{self, Topic},
    schema::{DefinitionRef, Role, Schema},
    value::{
        FieldPathBuf,
        json::{self, Remainder},
    },
};
use serde_json::{Value, json};

use crate::{
    Part, Property,
    entry::{self, items, members, removal},
};

/// A [`Part`] that has been checked.
#[derive(Clone, Copy)]
pub(crate) enum Selector<'a> {
    All,
    Property(Property),
    Value(ValueSelector<'a>),
}

/// A component, a relation, a pair or a resource, or with `field` a part of its value.
#[derive(Clone, Copy)]
pub(crate) struct ValueSelector<'a> {
    pub name: &'a str,
    pub role: Role,
    pub target: Option<&'a str>,
    pub field: &'a str,
}

impl<'a> ValueSelector<'a> {
    /// Checks a part of `entity` that must be a value.
    pub fn of(entity: &str, part: &'a Part) -> Result<Self, Report> {
        match Selector::of(entity, part)? {
            Selector::Value(selector) => Ok(selector),
            _ => Err(Report::invalid_call("this names no value", "give `component`, `relation` or `resource`")),
        }
    }

    fn pick(self, schema: &Schema, written: &Value) -> Value {
        let mut picked = json!({});
        let mut rest = json!({ "remove": written["remove"] });
        if self.field.is_empty() && entry::unremove(schema, &mut rest, (self.name, self.target)) {
            let is_picked = |item: &&Value| !items(&rest["remove"]).any(|other| other == *item);
            picked["remove"] = items(&written["remove"]).filter(is_picked).cloned().collect();
        }
        for section in format::sections() {
            let Some(key) = entry::key_in(schema, &written[section], self.name) else { continue };
            let Some(value) = self.pick_field(schema, &written[section][&key]) else { continue };
            picked[section][key] = match self.target {
                Some(target) => json!({ target: value }),
                None => value,
            };
        }
        picked
    }

    /// The selected part of what a section has for the type. A value of an unknown type is only taken whole.
    fn pick_field(self, schema: &Schema, mut value: &Value) -> Option<Value> {
        if let Some(target) = self.target {
            value = value.get(target)?;
        }
        match schema.find(self.name) {
            Some(definition) => {
                json::pick(schema, schema[definition].ty, value, FieldPathBuf::parse(self.field).steps())
            }
            None => Some(value.clone()),
        }
    }

    pub fn definition(self, schema: &Schema) -> Result<DefinitionRef, Report> {
        schema.usable(self.name, &[self.role]).ok_or_else(|| schema.explain_unusable(self.name, &[self.role]).into())
    }
}

impl<'a> Selector<'a> {
    /// Checks a part of `entity`.
    pub fn of(entity: &str, part: &'a Part) -> Result<Self, Report> {
        let names = Role::ALL.into_iter().zip([&part.component, &part.relation, &part.resource]);
        let names: Vec<_> = names.filter_map(|(role, name)| Some((role, name.as_deref()?))).collect();
        let target = part.target.as_deref();
        let field = part.field.as_deref().unwrap_or_default();
        match (&names[..], part.property) {
            (&[(role, name)], None) if role == Role::Relation || target.is_none() => {
                if role == Role::Relation && target.is_none() && !field.is_empty() {
                    return Err(Report::invalid_call(
                        "a relation's `field` needs a `target`",
                        "name the pair's target",
                    ));
                }
                if role == Role::Resource && entity != "." {
                    return Err(Report::invalid_call("a resource belongs to no entity", "leave out `entity`"));
                }
                Ok(Self::Value(ValueSelector { name, role, target, field }))
            }
            ([], property) if target.is_none() && field.is_empty() => Ok(property.map_or(Self::All, Self::Property)),
            _ => Err(Report::invalid_call(
                "this names no single part of an entity",
                "give one of `component`, `relation`, `resource` and `property`; `target` goes with `relation`",
            )),
        }
    }

    /// What `written` says of this part, as an entry of its own.
    pub fn pick(self, schema: &Schema, written: &Value) -> Value {
        let member = |key: &'static str| Some((key, written.get(key)?.clone()));
        match self {
            Self::All => {
                let keys = format::about(&[Topic::Placement, Topic::Source, Topic::Existence, Topic::Values]);
                keys.filter(|key| *key != "overrides").filter_map(member).collect()
            }
            Self::Property(property) => member(property.key()).into_iter().collect(),
            Self::Value(selector) => selector.pick(schema, written),
        }
    }

    /// Takes this part out of `written`.
    pub fn take_from(self, schema: &Schema, written: &mut Value) {
        match self {
            Self::Value(selector) if selector.field.is_empty() => {
                entry::unwrite(schema, written, (selector.name, selector.target));
                entry::unremove(schema, written, (selector.name, selector.target));
            }
            Self::Value(_) => subtract(schema, written, &self.pick(schema, written)),
            Self::All | Self::Property(_) => {
                let picked = self.pick(schema, written);
                entry::take_all(written, members(&picked).map(|(key, _)| &**key));
            }
        }
    }
}

/// Takes out of `written` whatever would hide `changes`, if those stood in a layer below.
pub(crate) fn subtract(schema: &Schema, written: &mut Value, changes: &Value) {
    entry::take_all(written, format::about(&[Topic::Placement]).filter(|key| changes.get(key).is_some()));
    if changes.get("instance").is_some() {
        entry::take(written, "instance");
    }
    if let Some(arguments) = written.get_mut("args") {
        entry::take_all(arguments, members(&changes["args"]).map(|(name, _)| &**name));
    }
    for item in items(&changes["remove"]) {
        entry::unwrite(schema, written, removal(item.as_str().unwrap_or_default()));
    }
    for (name, change) in format::sections().flat_map(|section| members(&changes[section])) {
        let Some(ty) = schema.find(name).map(|definition| schema[definition].ty) else { continue };
        for section in format::sections() {
            let Some(key) = entry::key_in(schema, &written[section], name) else { continue };
            let stays = |value: &mut Value, change: &Value| match json::subtract(schema, ty, value, change) {
                Remainder::Nothing => false,
                Remainder::EmptyStruct => section != "patch",
                Remainder::Parts => true,
            };
            let value = &mut written[section][&key];
            if section == "relations" {
                entry::object(value).retain(|target, data| change.get(target).is_none_or(|change| stays(data, change)));
            } else if !stays(value, change) {
                entry::take(&mut written[section], &key);
            }
        }
    }
}
