//! What differs between two versions of a scene file, by entity and part.

use std::fmt;

use hashbrown::HashMap;
use maquette_core::{
    address,
    document::{Document, same},
    internal::{format, order},
    value::FieldPathBuf,
};
use serde::Serialize;
use serde_json::{Value, json};

use crate::{entry::members, sequence::hunks};

/// One thing that differs.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Difference {
    /// How it differs.
    pub kind: DifferenceKind,
    /// The entity's address. For an override, it leads into the instance.
    pub entity: String,
    /// The format's key that it stands under, such as `name` or `patch`. `None` for the entity as a whole.
    pub key: Option<String>,
    /// The component, relation or resource.
    pub component: Option<String>,
    /// For a pair, its target.
    pub target: Option<String>,
    /// The part's path. Under `args` and `params` it starts with the parameter's name.
    pub field: Option<String>,
    /// What was written.
    pub old: Option<Value>,
    /// What is written.
    pub new: Option<Value>,
}

/// How something differs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum DifferenceKind {
    /// Only the new version has it.
    Added,
    /// Only the old version has it.
    Removed,
    /// Both have it.
    Changed,
    /// The entity stands elsewhere in the file.
    Reordered,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let pair = self.target.as_ref().map(|target| format!("@{target}")).unwrap_or_default();
        let name = self.component.as_ref().or(self.key.as_ref()).map(|name| format!("{name}{pair}"));
        let what = name.iter().chain(&self.field).cloned().collect::<Vec<_>>().join(".");
        let section = if self.key.as_deref() == Some("patch") { " (patch)" } else { "" };
        let what = if what.is_empty() { what } else { format!(" {what}{section}") };
        match (&self.old, &self.new) {
            (Some(old), Some(new)) => write!(f, "~ {}:{what} {old} → {new}", self.entity),
            (None, Some(new)) => write!(f, "+ {}:{what} {new}", self.entity),
            (Some(old), None) => write!(f, "- {}:{what} {old}", self.entity),
            (None, None) => write!(f, "~ {}: reordered", self.entity),
        }
    }
}

/// The differences between two versions of a file. Layout, comments and the spelling of numbers make no difference.
pub fn diff(old: &Document, new: &Document) -> Vec<Difference> {
    let mut found = Vec::new();
    let root = |document: &Document| document.entry(None).unwrap_or_default();
    entries(".", &root(old), &root(new), &mut found);
    let places: HashMap<&str, usize> = old.keys().zip(0..).collect();
    let mut stays = order::unmoved(&new.keys().filter_map(|key| places.get(key)).collect::<Vec<_>>()).into_iter();
    for key in new.keys() {
        let Some(item) = old.item(key) else {
            found.push(at(key).between(None, new.entry(Some(key)).as_ref()));
            continue;
        };
        if stays.next() == Some(false) {
            found.push(at(key));
        }
        if new.item(key).is_some_and(|new| new.value != item.value) {
            let [old, new] = [old, new].map(|document| document.entry(Some(key)).unwrap_or_default());
            entries(key, &old, &new, &mut found);
        }
    }
    for key in old.keys().filter(|key| new.item(key).is_none()) {
        found.push(at(key).between(old.entry(Some(key)).as_ref(), None));
    }
    found
}

/// A difference of an entity as a whole, which counts as a reordering until it is given values.
fn at(entity: &str) -> Difference {
    Difference {
        kind: DifferenceKind::Reordered,
        entity: entity.into(),
        key: None,
        component: None,
        target: None,
        field: None,
        old: None,
        new: None,
    }
}

impl Difference {
    fn inside(&self, step: &str) -> Self {
        let step = FieldPathBuf::from_iter([step]);
        let field = self.field.as_ref().map_or_else(|| step.to_string(), |above| format!("{above}.{step}"));
        Self { field: Some(field), ..self.clone() }
    }

    fn between(self, old: Option<&Value>, new: Option<&Value>) -> Self {
        let kind = match (old, new) {
            (None, _) => DifferenceKind::Added,
            (_, None) => DifferenceKind::Removed,
            _ => DifferenceKind::Changed,
        };
        Self { kind, old: old.cloned(), new: new.cloned(), ..self }
    }
}

/// The members that differ. Either side may be no object.
fn differing<'a>(
    old: &'a Value,
    new: &'a Value,
) -> impl Iterator<Item = (&'a String, Option<&'a Value>, Option<&'a Value>)> {
    let present = members(new).map(|(key, value)| (key, old.get(key), Some(value)));
    let gone = members(old).filter(|(key, _)| new.get(key).is_none()).map(|(key, value)| (key, Some(value), None));
    present.chain(gone).filter(|(_, old, new)| !old.zip(*new).is_some_and(|(old, new)| same(old, new)))
}

/// Adds the differences between two versions of one entry.
pub(crate) fn entries(entity: &str, old: &Value, new: &Value, found: &mut Vec<Difference>) {
    for (key, before, after) in differing(old, new).filter(|(key, ..)| *key != "entities") {
        let under = || Difference { key: Some(key.clone()), ..at(entity) };
        for (name, before, after) in differing(&old[key], &new[key]) {
            let value = || Difference { component: Some(name.clone()), ..under() };
            let [old, new] = [before, after].map(|value| value.unwrap_or(&Value::Null));
            match &**key {
                "overrides" => entries(&address::join(entity, name), old, new, found),
                "moved" => found.push(Difference { field: Some(name.clone()), ..under() }.between(before, after)),
                "args" | "params" => fields(under().inside(name), before, after, found),
                "relations" => {
                    for (target, before, after) in differing(old, new) {
                        fields(Difference { target: Some(target.clone()), ..value() }, before, after, found);
                    }
                }
                // A patch that comes or goes does so field by field.
                "patch" if members(old).chain(members(new)).next().is_some() => {
                    fields(value(), before.or(Some(&json!({}))), after.or(Some(&json!({}))), found);
                }
                _ if format::is_section(key) => fields(value(), before, after, found),
                _ => {}
            }
        }
        if !(format::is_section(key) || matches!(&**key, "overrides" | "moved" | "args" | "params")) {
            found.push(under().between(before, after));
        }
    }
}

fn fields(place: Difference, old: Option<&Value>, new: Option<&Value>, found: &mut Vec<Difference>) {
    match (old, new) {
        (Some(old @ Value::Object(_)), Some(new @ Value::Object(_))) if !are_other_variants(old, new) => {
            for (name, old, new) in differing(old, new) {
                fields(place.inside(name), old, new, found);
            }
        }
        (Some(Value::Array(old)), Some(Value::Array(new))) if !(is_short_vector(old) && is_short_vector(new)) => {
            items(&place, old, new, found);
        }
        _ => found.push(place.between(old, new)),
    }
}

/// An item that is gone is named by its old position, and any other by its new one.
fn items(place: &Difference, old: &[Value], new: &[Value], found: &mut Vec<Difference>) {
    let at = |index: usize| place.inside(&index.to_string());
    for hunk in hunks(old, new) {
        if hunk.is_one_item() {
            fields(at(hunk.new.start), old.get(hunk.old.start), new.get(hunk.new.start), found);
        } else {
            found.extend(hunk.old.map(|index| at(index).between(old.get(index), None)));
            found.extend(hunk.new.map(|index| at(index).between(None, new.get(index))));
        }
    }
}

/// With no types at hand, two to four numbers are taken for a vector, a rotation or a colour.
pub(crate) fn is_short_vector(items: &[Value]) -> bool {
    (2..=4).contains(&items.len()) && items.iter().all(Value::is_number)
}

/// With no types at hand, an object with one capitalised key is taken for a variant.
pub(crate) fn variant_of(value: &Value) -> Option<&String> {
    value.as_object().filter(|members| members.len() == 1)?.keys().find(|key| key.starts_with(char::is_uppercase))
}

fn are_other_variants(old: &Value, new: &Value) -> bool {
    variant_of(old).zip(variant_of(new)).is_some_and(|(old, new)| old != new)
}
