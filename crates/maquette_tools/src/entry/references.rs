//! Finds and rewrites the addresses and asset references in an entry.

use maquette_core::{
    Reference,
    internal::format,
    schema::{Kind, Schema, TypeRef},
};
use serde_json::{Map, Value};

use super::{removal, take};

/// Where an address or a reference stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ReferenceKind {
    Parent,
    Before,
    /// An entity field, or the target of a pair.
    Target,
    /// An asset field, `instance` or `depends`.
    Asset,
}

/// What is to become of an address or a reference.
pub(crate) enum Replacement {
    Keep,
    With(String),
    /// Removes it, with the smallest thing that holds it.
    Drop,
}

/// Decides on each address and reference, from its kind and its text.
pub(crate) type Replacer<'a> = &'a mut dyn FnMut(ReferenceKind, &str) -> Replacement;

/// Rewrites an entry and its overrides. Gives the names of the values that had to go whole.
pub(crate) fn rewrite(schema: &Schema, entry: &mut Value, replacer: Replacer) -> Vec<String> {
    let mut rewriter = Rewriter { schema, replacer, omits_fields: false, lost: Vec::new() };
    rewriter.entry(entry);
    rewriter.lost
}

/// Like [`rewrite`], but a dropped field of a struct is just left out, for another file to set.
pub(crate) fn rewrite_leaving_gaps(schema: &Schema, entry: &mut Value, replacer: Replacer) {
    Rewriter { schema, replacer, omits_fields: true, lost: Vec::new() }.entry(entry);
}

/// The addresses in an entry and its overrides.
pub(crate) fn addresses(schema: &Schema, mut entry: Value) -> Vec<(ReferenceKind, String)> {
    let mut found = Vec::new();
    rewrite(schema, &mut entry, &mut |kind, text| {
        if kind != ReferenceKind::Asset {
            found.push((kind, text.into()));
        }
        Replacement::Keep
    });
    found
}

/// Spells anew each reference that would mean something else once the entry has gone from `file` to `to`.
pub(crate) fn rebase_references(schema: &Schema, entry: &mut Value, file: &Reference, to: &Reference) {
    rewrite(schema, entry, &mut |kind, written| match Reference::parse(written, Some(file)) {
        Ok(asset)
            if kind == ReferenceKind::Asset && Reference::parse(written, Some(to)).ok().as_ref() != Some(&asset) =>
        {
            Replacement::With(asset.to_string())
        }
        _ => Replacement::Keep,
    });
}

/// Rewrites the addresses alone.
pub(crate) fn readdress(schema: &Schema, entry: &mut Value, mut map: impl FnMut(&str) -> Option<String>) {
    rewrite(schema, entry, &mut |kind, address| match kind {
        ReferenceKind::Asset => Replacement::Keep,
        _ => map(address).map_or(Replacement::Keep, Replacement::With),
    });
}

struct Rewriter<'a> {
    schema: &'a Schema,
    replacer: Replacer<'a>,
    omits_fields: bool,
    lost: Vec<String>,
}

impl Rewriter<'_> {
    /// Rewrites one address or reference, and gives whether it stays.
    fn text(&mut self, kind: ReferenceKind, value: &mut Value) -> bool {
        let Value::String(text) = value else { return true };
        if text.is_empty() {
            return true;
        }
        match (self.replacer)(kind, text) {
            Replacement::Keep => {}
            Replacement::With(other) => *text = other,
            Replacement::Drop => return false,
        }
        true
    }

    fn entry(&mut self, entry: &mut Value) {
        for (key, kind) in
            [("parent", ReferenceKind::Parent), ("before", ReferenceKind::Before), ("instance", ReferenceKind::Asset)]
        {
            if entry.get_mut(key).is_some_and(|value| !self.text(kind, value)) {
                take(entry, key);
            }
        }
        if let Some(Value::Array(items)) = entry.get_mut("depends") {
            items.retain_mut(|item| self.text(ReferenceKind::Asset, item));
        }
        if let Some(Value::Array(items)) = entry.get_mut("remove") {
            items.retain_mut(|item| {
                let (name, Some(target)) = removal(item.as_str().unwrap_or_default()) else { return true };
                let mut target = target.into();
                let stays = self.text(ReferenceKind::Target, &mut target);
                *item = format!("{name}@{}", target.as_str().unwrap_or_default()).into();
                stays
            });
        }
        // The file is a data asset.
        if let Some((of, value)) =
            entry["type"].as_str().and_then(|of| self.schema.find(of)).zip(entry.get_mut("value"))
        {
            self.value(self.schema[of].ty, value, false);
        }
        for section in format::sections() {
            let Some(Value::Object(values)) = entry.get_mut(section) else { continue };
            values.retain(|name, value| {
                let ty = self.schema.find(name).map(|definition| self.schema[definition].ty);
                if let ("relations", Value::Object(pairs)) = (section, &mut *value) {
                    self.keyed(pairs, true, ty, self.omits_fields);
                    return true;
                }
                let stays = ty.is_none_or(|ty| self.value(ty, value, self.omits_fields));
                if !stays {
                    self.lost.push(name.clone());
                }
                stays
            });
        }
        if let Some(Value::Object(overrides)) = entry.get_mut("overrides") {
            for entry in overrides.values_mut() {
                self.entry(entry);
            }
        }
    }

    /// Rewrites a map, or the pairs of a relation.
    fn keyed(&mut self, members: &mut Map<String, Value>, are_addresses: bool, ty: Option<TypeRef>, omits: bool) {
        for (key, mut value) in std::mem::take(members) {
            let mut key = Value::from(key);
            if (!are_addresses || self.text(ReferenceKind::Target, &mut key))
                && ty.is_none_or(|ty| self.value(ty, &mut value, omits))
            {
                members.insert(key.as_str().unwrap_or_default().into(), value);
            }
        }
    }

    /// Rewrites a value, and gives whether it stays. With `omits`, a struct stays without the fields that do not.
    fn value(&mut self, ty: TypeRef, value: &mut Value, omits: bool) -> bool {
        let schema = self.schema;
        let kind = &schema[ty].kind;
        match (kind, value) {
            _ if !(schema[ty].contains.entities || schema[ty].contains.assets) => {}
            (Kind::Entity, value) => return self.text(ReferenceKind::Target, value),
            (Kind::Asset(..), value) if let Some(of) = schema.asset_type(ty).filter(|_| !value.is_string()) => {
                return self.value(schema[of].ty, value, false);
            }
            (Kind::Asset(..), value) => return self.text(ReferenceKind::Asset, value),
            (Kind::Option(inner), value) => {
                let stays = self.value(*inner, value, false);
                if !stays {
                    *value = Value::Null;
                }
            }
            (Kind::List(item), Value::Array(items)) => items.retain_mut(|value| self.value(*item, value, false)),
            (Kind::Map { key, value }, Value::Object(members)) => {
                self.keyed(members, matches!(schema[*key].kind, Kind::Entity), Some(*value), false);
            }
            (Kind::Array(..) | Kind::Tuple(_), Value::Array(items)) => {
                let mut stays = true;
                for (index, item) in items.iter_mut().enumerate() {
                    if let Some(ty) = kind.type_at(&index.to_string()) {
                        stays &= self.value(ty, item, false);
                    }
                }
                return stays;
            }
            (Kind::Struct(_) | Kind::Enum(_), Value::Object(members)) => {
                let len = members.len();
                members.retain(|key, value| kind.type_at(key).is_none_or(|ty| self.value(ty, value, omits)));
                return members.len() == len || (omits && matches!(kind, Kind::Struct(_)));
            }
            _ => {}
        }
        true
    }
}
