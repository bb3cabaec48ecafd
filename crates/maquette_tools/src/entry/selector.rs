//! Selects a part of what a file says of one entity, to pick it out or take it away.

use maquette_core::{
    Report,
    internal::format::{self, Topic},
    schema::{DefinitionRef, Role, Schema},
};
use serde_json::{Value, json};

use crate::{
    Part, Property,
    entry::{self, items, members},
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
        if entry::unremove(schema, &mut rest, (self.name, self.target)) {
            let is_picked = |item: &&Value| !items(&rest["remove"]).any(|other| other == *item);
            picked["remove"] = items(&written["remove"]).filter(is_picked).cloned().collect();
        }
        for section in format::sections() {
            let Some(key) = entry::key_in(schema, &written[section], self.name) else { continue };
            let value = &written[section][&key];
            let Some(value) = self.target.map_or(Some(value), |target| value.get(target)).cloned() else { continue };
            picked[section][key] = match self.target {
                Some(target) => json!({ target: value }),
                None => value,
            };
        }
        picked
    }

    /// What one section of an entry has for the whole value.
    pub fn value_in<'v>(self, schema: &Schema, entry: &'v mut Value, section: &str) -> Option<&'v mut Value> {
        let key = entry::key_in(schema, &entry[section], self.name)?;
        let value = &mut entry[section][key];
        match self.target {
            Some(target) => value.get_mut(target),
            None => Some(value),
        }
    }

    /// Takes the whole value out of one section of an entry.
    pub fn take_value_from(self, schema: &Schema, entry: &mut Value, section: &str) {
        match (self.target, entry::key_in(schema, &entry[section], self.name)) {
            (Some(target), Some(key)) => entry::take(&mut entry[section][key], target),
            _ => entry::take_value(schema, entry, section, self.name),
        };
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

    /// What `written` says of this part, as an entry of its own. A value is picked whole, whatever its `field`.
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

    /// The value, if this is only a part of it.
    pub fn with_field(self) -> Option<ValueSelector<'a>> {
        match self {
            Self::Value(selector) if !selector.field.is_empty() => Some(selector),
            _ => None,
        }
    }

    /// Takes out of `written` what [`pick`](Self::pick) gives.
    pub fn take_from(self, schema: &Schema, written: &mut Value) {
        match self {
            Self::Value(selector) => {
                entry::unwrite(schema, written, (selector.name, selector.target));
                entry::unremove(schema, written, (selector.name, selector.target));
            }
            Self::All | Self::Property(_) => {
                let picked = self.pick(schema, written);
                entry::take_all(written, members(&picked).map(|(key, _)| &**key));
            }
        }
    }
}
