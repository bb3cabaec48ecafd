//! Finds and rewrites the addresses and asset references in an entry.

use maquette_core::{
    Reference,
    schema::{Kind, Schema, TypeRef},
};
use serde_json::{Map, Value};

use crate::{
    entry::{SECTIONS, removal, take},
    values::present,
};

/// Where an address or a reference stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mention {
    Parent,
    Before,
    /// An entity field, or the target of a pair.
    Target,
    /// An asset field, `instance` or `depends`.
    Asset,
}

/// What is to become of one.
pub(crate) enum Verdict {
    Keep,
    Become(String),
    /// It goes with the smallest thing that holds it.
    Drop,
}

pub(crate) type Judge<'a> = &'a mut dyn FnMut(Mention, &str) -> Verdict;

/// Rewrites an entry and its overrides. Gives the names of the values that had to go whole.
pub(crate) fn rewrite(schema: &Schema, entry: &mut Value, judge: Judge) -> Vec<String> {
    let mut rewriter = Rewriter { schema, judge, omits_fields: false, lost: Vec::new() };
    rewriter.entry(entry);
    rewriter.lost
}

/// Like [`rewrite`], but a dropped field of a struct is just left out, for another file to set.
pub(crate) fn rewrite_leaving_gaps(schema: &Schema, entry: &mut Value, judge: Judge) {
    Rewriter { schema, judge, omits_fields: true, lost: Vec::new() }.entry(entry);
}

/// The addresses in an entry and its overrides.
pub(crate) fn addresses(schema: &Schema, mut entry: Value) -> Vec<(Mention, String)> {
    let mut found = Vec::new();
    rewrite(schema, &mut entry, &mut |mention, text| {
        found.extend((mention != Mention::Asset).then(|| (mention, text.into())));
        Verdict::Keep
    });
    found
}

/// Spells anew each reference that would mean something else once the entry has gone from `file` to `to`.
pub(crate) fn anchor(schema: &Schema, entry: &mut Value, file: &Reference, to: &Reference) {
    rewrite(schema, entry, &mut |mention, written| match Reference::parse(written, Some(file)) {
        Ok(asset) if mention == Mention::Asset && Reference::parse(written, Some(to)).ok().as_ref() != Some(&asset) => {
            Verdict::Become(asset.to_string())
        }
        _ => Verdict::Keep,
    });
}

/// Rewrites the addresses alone.
pub(crate) fn readdress(schema: &Schema, entry: &mut Value, mut map: impl FnMut(&str) -> Option<String>) {
    rewrite(schema, entry, &mut |mention, address| match mention {
        Mention::Asset => Verdict::Keep,
        _ => map(address).map_or(Verdict::Keep, Verdict::Become),
    });
}

struct Rewriter<'a> {
    schema: &'a Schema,
    judge: Judge<'a>,
    omits_fields: bool,
    lost: Vec<String>,
}

impl Rewriter<'_> {
    /// Like the methods below, it gives whether the thing stays.
    fn text(&mut self, mention: Mention, value: &mut Value) -> bool {
        let Value::String(text) = value else { return true };
        match if text.is_empty() { Verdict::Keep } else { (self.judge)(mention, text) } {
            Verdict::Keep => {}
            Verdict::Become(other) => *text = other,
            Verdict::Drop => return false,
        }
        true
    }

    fn entry(&mut self, entry: &mut Value) {
        for (key, mention) in [("parent", Mention::Parent), ("before", Mention::Before), ("instance", Mention::Asset)] {
            if entry.get_mut(key).is_some_and(|value| !self.text(mention, value)) {
                take(entry, key);
            }
        }
        if let Some(Value::Array(items)) = entry.get_mut("depends") {
            items.retain_mut(|item| self.text(Mention::Asset, item));
        }
        if let Some(Value::Array(items)) = entry.get_mut("remove") {
            items.retain_mut(|item| {
                let (name, Some(target)) = removal(item.as_str().unwrap_or_default()) else { return true };
                let mut target = target.into();
                let stays = self.text(Mention::Target, &mut target);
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
        for section in SECTIONS {
            let Some(Value::Object(values)) = entry.get_mut(section) else { continue };
            values.retain(|name, value| {
                let ty = self.schema.find(name).map(|definition| self.schema[definition].ty);
                if let ("relations", Value::Object(pairs)) = (section, &mut *value) {
                    self.keyed(pairs, true, ty, self.omits_fields);
                    return true;
                }
                let stays = ty.is_none_or(|ty| self.value(ty, value, self.omits_fields));
                self.lost.extend((!stays).then(|| name.clone()));
                stays
            });
        }
        if let Some(Value::Object(overrides)) = entry.get_mut("overrides") {
            overrides.values_mut().for_each(|entry| self.entry(entry));
        }
    }

    fn keyed(&mut self, members: &mut Map<String, Value>, are_addresses: bool, ty: Option<TypeRef>, omits: bool) {
        for (key, mut value) in std::mem::take(members) {
            let mut key = Value::from(key);
            if (!are_addresses || self.text(Mention::Target, &mut key))
                && ty.is_none_or(|ty| self.value(ty, &mut value, omits))
            {
                members.insert(key.as_str().unwrap_or_default().into(), value);
            }
        }
    }

    fn value(&mut self, ty: TypeRef, value: &mut Value, omits: bool) -> bool {
        let schema = self.schema;
        let kind = &schema[ty].kind;
        match (kind, value) {
            _ if !(schema[ty].contains.entities || schema[ty].contains.assets) => {}
            (Kind::Entity, value) => return self.text(Mention::Target, value),
            (Kind::Asset(..), value) if let Some(of) = schema.asset_type(ty).filter(|_| !value.is_string()) => {
                return self.value(schema[of].ty, value, false);
            }
            (Kind::Asset(..), value) => return self.text(Mention::Asset, value),
            (Kind::Option(inner), value) => {
                let stays = self.value(*inner, value, false);
                *value = if stays { value.take() } else { Value::Null };
            }
            (Kind::List(item), Value::Array(items)) => items.retain_mut(|value| self.value(*item, value, false)),
            (Kind::Map { key, value }, Value::Object(members)) => {
                self.keyed(members, matches!(schema[*key].kind, Kind::Entity), Some(*value), false);
            }
            (Kind::Array(..) | Kind::Tuple(_), Value::Array(items)) => {
                let stays = |(index, item): (usize, &mut Value)| {
                    kind.step(&index.to_string()).is_none_or(|(ty, _)| self.value(ty, item, false))
                };
                return items.iter_mut().enumerate().map(stays).filter(|stays| !stays).count() == 0;
            }
            (Kind::Struct(_) | Kind::Enum(_), Value::Object(members)) => {
                let len = members.len();
                members.retain(|key, value| {
                    kind.step(present(kind, key)).is_none_or(|(ty, _)| self.value(ty, value, omits))
                });
                return members.len() == len || (omits && matches!(kind, Kind::Struct(_)));
            }
            _ => {}
        }
        true
    }
}
