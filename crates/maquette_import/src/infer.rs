//! Works out a declared type from the values that another engine's files hold, so that every one of them fits.

use indexmap::{IndexMap, IndexSet};
use maquette_core::{AssetKind, Reference};
use serde_json::{Map, Value, json};

use crate::datum::{Datum, Link, Target};

/// A declaration takes up to three levels of JSON for each of the value's, so deeper values are `any`.
const DEEPEST: u32 = 32;
/// More different texts than this are not the variants of an enum.
const MOST_WORDS: usize = 64;

/// The narrowest type that holds every value seen so far.
#[derive(Clone, Debug, Default)]
pub(crate) struct Inferred {
    shape: Shape,
    references: References,
    is_optional: bool,
}

#[derive(Clone, Debug, Default)]
enum Shape {
    #[default]
    Unseen,
    Bool,
    Number {
        has_fraction: bool,
        least: i128,
        most: i128,
        is_untyped: bool,
    },
    /// Text, or an enum once a variant with content has been seen.
    Words(IndexSet<String>, IndexMap<String, Inferred>),
    List(Box<Inferred>),
    Struct(IndexMap<String, Inferred>),
    Any,
}

/// Which kinds of reference have been seen.
#[derive(Clone, Debug, Default)]
struct References {
    has_other_values: bool,
    entity: bool,
    missing: bool,
    /// The kind and the usage that suit all references to assets.
    asset: Option<(AssetKind, &'static str)>,
    part: Option<(AssetKind, &'static str)>,
}

impl References {
    fn widen(&mut self, target: &Target) {
        let widen = |seen: &mut Option<(AssetKind, &'static str)>, link: &Link| {
            let new = (Reference::from_canonical(&link.reference).kind().unwrap_or(AssetKind::Any), link.usage);
            let old = seen.unwrap_or(new);
            let kind = if old.0 == new.0 { new.0 } else { AssetKind::Any };
            *seen = Some((kind, if old == new { new.1 } else { "lazy" }));
        };
        match target {
            Target::Entity(_) => self.entity = true,
            Target::Missing(_) => self.missing = true,
            Target::Asset(link) => widen(&mut self.asset, link),
            Target::Part(link, _) => widen(&mut self.part, link),
            Target::Nothing => {}
        }
    }

    /// How many kinds there are, or zero if the place does not hold references.
    fn kinds(&self) -> usize {
        let present = [self.entity, self.asset.is_some(), self.part.is_some()].into_iter().filter(|it| *it).count();
        if present == 0 || self.has_other_values { 0 } else { present + usize::from(self.missing) }
    }

    fn declaration(&self) -> Value {
        let asset = |(kind, usage): (AssetKind, &str)| json!({ "asset": kind.name(), "usage": usage });
        let kinds = [
            ("Entity", self.entity.then(|| json!({ "option": "entity" }))),
            ("Asset", self.asset.map(asset)),
            ("Part", self.part.map(|part| json!({ "struct": { "asset": asset(part), "name": "string" } }))),
            ("Missing", self.missing.then(|| "string".into())),
        ];
        let kinds: Map<_, _> = kinds.into_iter().filter_map(|(name, ty)| Some((name.into(), ty?))).collect();
        if kinds.len() == 1 { kinds.into_values().next().into() } else { json!({ "enum": kinds }) }
    }

    fn to_json(&self, target: &Target) -> Value {
        let (kind, value) = match target {
            Target::Entity(address) => ("Entity", json!(address)),
            Target::Asset(link) => ("Asset", json!(link.reference)),
            Target::Part(link, name) => ("Part", json!({ "asset": link.reference, "name": name })),
            Target::Missing(text) => ("Missing", json!(text)),
            Target::Nothing => return Value::Null,
        };
        if self.kinds() == 1 { value } else { json!({ kind: value }) }
    }
}

impl Inferred {
    pub fn widen(&mut self, value: &Datum) {
        self.widen_within(value, "", DEEPEST);
    }

    fn widen_within(&mut self, value: &Datum, field: &str, levels: u32) {
        match value {
            Datum::Null => self.is_optional = true,
            Datum::Reference(target, otherwise) => {
                self.references.widen(target);
                self.is_optional |= *target == Target::Nothing;
                self.shape.widen(otherwise, field, levels);
            }
            _ => {
                self.references.has_other_values = true;
                self.shape.widen(value, field, levels);
            }
        }
    }

    /// The type as a types file declares it.
    pub fn declaration(&self) -> Value {
        const EXACT_IN_FLOAT: i128 = 1 << f64::MANTISSA_DIGITS;
        let each = |fields: &IndexMap<String, Inferred>| -> Map<String, Value> {
            fields.iter().map(|(name, field)| (name.clone(), field.declaration())).collect()
        };
        let plain = match &self.shape {
            _ if self.references.kinds() == 1 && self.references.entity => return self.references.declaration(),
            _ if self.references.kinds() > 0 => self.references.declaration(),
            Shape::Bool => "bool".into(),
            Shape::Number { has_fraction: true, least, most, .. } if least.abs().max(*most) <= EXACT_IN_FLOAT => {
                "f64".into()
            }
            Shape::Number { has_fraction: false, most, .. } if *most <= i64::MAX.into() => "i64".into(),
            Shape::Number { has_fraction: false, least: 0, .. } => "u64".into(),
            Shape::Words(_, variants) if variants.is_empty() => "string".into(),
            Shape::Words(words, variants)
                if words.len() <= MOST_WORDS && words.iter().all(|word| !variants.contains_key(word)) =>
            {
                let units = words.iter().map(|word| (word.clone(), Value::Null));
                json!({ "enum": units.chain(each(variants)).collect::<Value>() })
            }
            Shape::List(item) => json!({ "list": item.declaration() }),
            Shape::Struct(fields) => json!({ "struct": each(fields) }),
            Shape::Unseen | Shape::Any | Shape::Number { .. } | Shape::Words(..) => return "any".into(),
        };
        if self.is_optional { json!({ "option": plain }) } else { plain }
    }

    /// The types of its fields, if it is a struct. Only those are patched one by one.
    pub fn fields(&self) -> Option<&IndexMap<String, Inferred>> {
        if let Shape::Struct(fields) = &self.shape { Some(fields) } else { None }
    }

    /// A value as a scene writes it in a field of this type.
    pub fn to_json(&self, value: &Datum) -> Value {
        let member = |types: &IndexMap<String, Inferred>, name: &String, value: &Datum| {
            (name.clone(), types.get(name).map_or_else(|| value.to_json(), |ty| ty.to_json(value)))
        };
        match (&self.shape, value) {
            (_, Datum::Reference(target, _)) if self.references.kinds() > 0 => self.references.to_json(target),
            (_, Datum::Reference(_, otherwise)) => self.to_json(otherwise),
            (Shape::Words(..), Datum::Untyped(text)) => text.as_str().into(),
            (Shape::Words(_, types), Datum::Variant(name, content)) => {
                [member(types, name, content)].into_iter().collect()
            }
            (Shape::List(item), Datum::List(items)) => items.iter().map(|value| item.to_json(value)).collect(),
            (Shape::Struct(types), Datum::Map(members)) => {
                members.iter().map(|(name, value)| member(types, name, value)).collect()
            }
            _ => value.to_json(),
        }
    }
}

impl Shape {
    fn widen(&mut self, value: &Datum, field: &str, levels: u32) {
        let Some(levels) = levels.checked_sub(1) else {
            *self = Self::Any;
            return;
        };
        let untyped = if let Datum::Untyped(text) = value { Datum::number(text) } else { None };
        let is_untyped = untyped.is_some();
        let value = match &untyped {
            Some(number) if !matches!(self, Self::Words(..)) => number,
            _ => value,
        };
        if let (Self::Unseen, _) | (Self::Number { is_untyped: true, .. }, Datum::Text(_) | Datum::Untyped(_)) =
            (&self, value)
        {
            // The axes of a vector or a colour are not integers just because they have been whole so far.
            let has_fraction = is_untyped && matches!(field, "x" | "y" | "z" | "w" | "r" | "g" | "b" | "a");
            *self = match value {
                Datum::Bool(_) => Self::Bool,
                Datum::Integer(_) | Datum::Float(_) => Self::Number { has_fraction, least: 0, most: 0, is_untyped },
                Datum::Text(_) | Datum::Untyped(_) | Datum::Variant(..) => {
                    Self::Words(IndexSet::new(), IndexMap::new())
                }
                Datum::List(_) => Self::List(Box::default()),
                Datum::Map(_) => Self::Struct(IndexMap::new()),
                Datum::Null | Datum::Reference(..) => Self::Any,
            };
        }
        let widen_member = |types: &mut IndexMap<String, Inferred>, name: &String, value| {
            let number =
                types.get_index_of(name).unwrap_or_else(|| types.insert_full(name.clone(), Inferred::default()).0);
            types[number].widen_within(value, name, levels);
        };
        match (&mut *self, value) {
            (Self::Bool, Datum::Bool(_)) => {}
            (Self::Number { least, most, .. }, Datum::Integer(whole)) => {
                (*least, *most) = (*whole.min(least), *whole.max(most))
            }
            (Self::Number { has_fraction, .. }, Datum::Float(_)) => *has_fraction = true,
            (Self::Words(words, _), Datum::Text(text) | Datum::Untyped(text)) => {
                if words.len() <= MOST_WORDS {
                    words.insert(text.clone());
                }
            }
            (Self::Words(_, types), Datum::Variant(name, content)) => widen_member(types, name, content),
            (Self::List(item), Datum::List(items)) => {
                for it in items.iter() {
                    item.widen_within(it, field, levels);
                }
            }
            (Self::Struct(types), Datum::Map(members)) => {
                for (name, value) in members.iter() {
                    widen_member(types, name, value);
                }
            }
            _ => *self = Self::Any,
        }
    }
}
