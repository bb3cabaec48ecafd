//! What a part of a scene file is, as far as merging must know.

use hashbrown::{HashMap, HashSet};
use maquette_core::{
    document::{Container, Item, same, value_of},
    internal::format::{self, ADD, Content, REMOVE, REPLACE, SET, escape_key},
    schema::{
        Kind, Schema, Spelling, TypeRef,
        patching::{self, Editing},
    },
};
use serde_json::Value;

use crate::{
    diff::{is_short_vector, variant_of},
    entry::{items, members},
    sequence::fingerprint,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Context {
    Root,
    Entities,
    Entry,
    Overrides,
    Override,
    Arguments,
    Parameters,
    Parameter,
    /// Values by type. A patch that is left out is an empty one, where a component that is left out is gone.
    Section {
        is_patch: bool,
    },
    Relations,
    Pairs(Option<TypeRef>),
    /// A component, a pair or a resource, or a part of one. Its type may be unknown.
    Value {
        ty: Option<TypeRef>,
        /// Whether `{}` says something here, as for a component or a variant, where for a field it changes nothing.
        counts_when_empty: bool,
    },
    /// An array whose order does not count.
    Set,
    /// The `$add` of a list, or a parameter's `sets`. The list's type may be unknown.
    Added(Option<TypeRef>),
    /// The `$set` of a map.
    SetPairs,
    Moved,
    Plain,
}

/// How the items of three versions of a container find each other.
pub(super) enum Pairing {
    /// By these identities of each version's items.
    Identities([Vec<String>; 3]),
    /// As the lines of a file do.
    Lines,
}

impl Context {
    /// The context of the member or the item `key`.
    pub fn inner(self, schema: &Schema, key: &str) -> Self {
        let ty = || schema.find(key).map(|definition| schema[definition].ty);
        match self {
            Self::Root | Self::Entry | Self::Override => match format::key(key).map(|key| key.content) {
                Some(Content::Entities) if self == Self::Root => Self::Entities,
                Some(Content::Moves) if self == Self::Root => Self::Moved,
                Some(Content::Parameters) if self == Self::Root => Self::Parameters,
                Some(Content::Arguments) => Self::Arguments,
                Some(Content::Overrides) => Self::Overrides,
                Some(Content::Relations) => Self::Relations,
                Some(Content::Removals | Content::Assets) => Self::Set,
                Some(Content::Patches) => Self::Section { is_patch: true },
                Some(Content::Components | Content::Resources) => Self::Section { is_patch: false },
                _ => Self::Plain,
            },
            Self::Entities => Self::Entry,
            Self::Overrides => Self::Override,
            Self::Parameters => Self::Parameter,
            Self::Parameter if key == "was" => Self::Set,
            Self::Parameter if key == "sets" => Self::Added(None),
            Self::Section { is_patch } => Self::Value { ty: ty(), counts_when_empty: !is_patch },
            Self::Relations => Self::Pairs(ty()),
            Self::Pairs(ty) => Self::Value { ty, counts_when_empty: true },
            Self::Added(list) => {
                Self::Value { ty: list.and_then(|list| schema[list].kind.item_at(0)), counts_when_empty: true }
            }
            Self::Value { ty, .. } => self.part(schema, ty, key),
            _ => Self::Plain,
        }
    }

    fn part(self, schema: &Schema, written: Option<TypeRef>, key: &str) -> Self {
        let ty = self.ty(schema);
        let kind = ty.map(|ty| &schema[ty].kind);
        match (key, kind) {
            (REPLACE, _) => return Self::Value { ty: written, counts_when_empty: true },
            (REMOVE, None | Some(Kind::List(_) | Kind::Map { .. })) => return Self::Set,
            (ADD, None | Some(Kind::List(_))) => return Self::Added(ty),
            (SET, None | Some(Kind::Map { .. })) => return Self::SetPairs,
            _ => {}
        }
        let inner = match kind {
            // An item of its array is a pair.
            Some(Kind::Map { key, .. }) if !schema[*key].kind.is_map_key() => return Self::Plain,
            _ => kind.and_then(|kind| kind.type_at(key)),
        };
        let is_field = kind.map_or(!key.starts_with(char::is_uppercase), |it| matches!(it, Kind::Struct(_)));
        Self::Value { ty: inner, counts_when_empty: !is_field }
    }

    /// The type inside any options, or that of the data asset which may be written there.
    fn ty(self, schema: &Schema) -> Option<TypeRef> {
        let Self::Value { ty: Some(ty), .. } = self else { return None };
        let ty = schema.inside_options(ty);
        Some(schema.asset_type(ty).map_or(ty, |of| schema[of].ty))
    }

    fn kind(self, schema: &Schema) -> Option<&Kind> {
        self.ty(schema).map(|ty| &schema[ty].kind)
    }

    /// What tells a member from its siblings, whichever of its names it goes by.
    fn identity(self, schema: &Schema, item: &Item) -> String {
        let key = item.key();
        if matches!(self, Self::Section { .. } | Self::Relations) {
            return schema.find(&key).map_or(key.into(), |it| schema[it].name.clone());
        }
        match self.ty(schema).and_then(|ty| patching::position_in(schema, ty, &key)) {
            Some((index, _)) => index.to_string(),
            None => self.kind(schema).map_or(&*key, |kind| kind.present_name(&key)).into(),
        }
    }

    /// Whether leaving it out says the same as leaving it empty.
    pub fn is_optional(self) -> bool {
        !matches!(self, Self::Entry | Self::Parameter | Self::Plain | Self::Value { counts_when_empty: true, .. })
    }

    /// A vector that is written as one number, as an array. `None` for any other value.
    pub fn spread(self, schema: &Schema, text: &str) -> Option<String> {
        let ty = &schema[self.ty(schema)?];
        let Kind::Array(_, len @ 2..=4) = ty.kind else { return None };
        let is_number = ty.spelling.is_none() && value_of(text).is_number();
        is_number.then(|| format!("[{}]", (0..len).map(|_| text).collect::<Vec<_>>().join(", ")))
    }

    /// Whether it is always an array.
    pub fn is_array(self) -> bool {
        matches!(self, Self::Set | Self::Added(_) | Self::SetPairs)
    }

    /// How the base's, our and their version are merged item by item. `None` if they cannot be.
    pub fn pairing(self, schema: &Schema, sides: [&Container; 3]) -> Option<Pairing> {
        let [_, ours, theirs] = sides;
        let ty = self.ty(schema);
        let is_one_choice = ty.is_some_and(|ty| {
            patching::changes_as_one(schema, ty) || schema[ty].spelling.is_some_and(|it| it != Spelling::Sides)
        });
        if self == Self::Plain || is_one_choice || ours.is_array != theirs.is_array {
            return None;
        }
        if ours.is_array {
            return self.array_pairing(schema, sides);
        }
        let is_value = matches!(self, Self::Value { .. });
        if self.is_array() || (is_value && self.objects_clash(schema, sides)) {
            return None;
        }
        let identities = |side: &Container| side.items.iter().map(|item| self.identity(schema, item)).collect();
        Some(Pairing::Identities(sides.map(identities)))
    }

    fn array_pairing(self, schema: &Schema, sides: [&Container; 3]) -> Option<Pairing> {
        let values = sides.map(|side| side.items.iter().map(|item| value_of(&item.value)).collect::<Vec<_>>());
        let by_key = |list: Option<TypeRef>| unique(&values, |item| key_of(schema, list?, item));
        let identities = match (self, self.kind(schema)) {
            (Self::Set, _) => Some(values.each_ref().map(|side| numbered(side))),
            (Self::SetPairs, _) => unique(&values, |pair| pair.get(0).map(fingerprint)),
            (Self::Added(list), _) => by_key(list).or_else(|| {
                let identities = values.each_ref().map(|side| numbered(side));
                (!have_changed_one_item(&identities)).then_some(identities)
            }),
            (Self::Value { .. }, Some(Kind::Array(..) | Kind::Tuple(_))) => {
                let positions = values.each_ref().map(|side| (0..side.len()).map(|it| it.to_string()).collect());
                values.iter().all(|side| side.len() == values[0].len()).then_some(positions)
            }
            // With no type at hand, this may be a rotation or a colour.
            (Self::Value { .. }, None) if values.iter().all(|side| is_short_vector(side)) => None,
            (Self::Value { .. }, _) => {
                return Some(by_key(self.ty(schema)).map_or(Pairing::Lines, Pairing::Identities));
            }
            _ => None,
        };
        identities.map(Pairing::Identities)
    }

    /// Whether the members of the two sides' objects cannot stand in one.
    fn objects_clash(self, schema: &Schema, sides: [&Container; 3]) -> bool {
        let [base, ours, theirs] = sides;
        let variant = |side: &Container| match (self.kind(schema), &side.items[..]) {
            (Some(Kind::Enum(_)), [only]) => Some(self.identity(schema, only)),
            (None, [only]) => variant_of(&serde_json::json!({ only.key(): 0 })).cloned(),
            _ => None,
        };
        let has = |side: &Container, key: &str| side.items.iter().any(|item| item.key() == key);
        let replaces = has(ours, REPLACE);
        if variant(ours).zip(variant(theirs)).is_some_and(|(ours, theirs)| ours != theirs)
            || replaces != has(theirs, REPLACE)
            || (replaces && !base.items.is_empty() && !has(base, REPLACE))
        {
            return true;
        }
        if ![REMOVE, ADD].iter().any(|key| has(ours, key) || has(theirs, key)) {
            return false;
        }
        let [base, ours, theirs] = sides.map(|side| value_of(&side.join()));
        let ty = self.ty(schema);
        [[&base, &ours, &theirs], [&base, &theirs, &ours]]
            .into_iter()
            .any(|sides| removes_what_changed(schema, ty, sides) || adds_over_patch(schema, ty, sides))
    }
}

/// A key as it would be spelled as an object's.
fn key_text(key: &Value) -> String {
    key.as_str().map_or_else(|| fingerprint(key), String::from)
}

/// The key that an item of a keyed list writes.
fn key_of(schema: &Schema, list: TypeRef, item: &Value) -> Option<String> {
    let Some(Editing::Items { item: ty, key: Some(key) }) = Editing::of(schema, list) else { return None };
    let (_, written) = members(item).find(|(name, _)| schema[ty].kind.present_name(name) == key.field.name)?;
    Some(key_text(written))
}

/// The key of each item, if all have one and none stands twice in its array.
fn unique(sides: &[Vec<Value>; 3], key: impl Fn(&Value) -> Option<String>) -> Option<[Vec<String>; 3]> {
    let [base, ours, theirs] = sides.each_ref().map(|side| {
        let keys: Vec<String> = side.iter().map(&key).collect::<Option<_>>()?;
        let is_unique = keys.iter().collect::<HashSet<_>>().len() == keys.len();
        is_unique.then_some(keys)
    });
    Some([base?, ours?, theirs?])
}

/// Items as their own identities. Equal ones are told apart by their number.
fn numbered(items: &[Value]) -> Vec<String> {
    let mut counts = HashMap::<String, usize>::new();
    let mut identities = Vec::new();
    for print in items.iter().map(fingerprint) {
        let count = counts.entry(print.clone()).or_default();
        *count += 1;
        identities.push(if *count == 1 { print } else { format!("{print}~{count}") });
    }
    identities
}

/// Whether an item is gone from both sides, and they differ in what is new. Then one may have changed the item.
fn have_changed_one_item(identities: &[Vec<String>; 3]) -> bool {
    let [base, ours, theirs] = identities.each_ref().map(|side| side.iter().collect::<HashSet<_>>());
    base.iter().any(|item| !ours.contains(item) && !theirs.contains(item)) && &ours - &base != &theirs - &base
}

/// Whether one side's `$add` writes over a field that the other has patched by key. `$add` applies last.
fn adds_over_patch(schema: &Schema, ty: Option<TypeRef>, [base, adder, patcher]: [&Value; 3]) -> bool {
    let kind = ty.and_then(|list| schema[list].kind.item_at(0)).map(|item| &schema[item].kind);
    let present = |name: &str| kind.map_or(name, |kind| kind.present_name(name)).to_owned();
    items(&adder[ADD]).filter(|item| items(&patcher[ADD]).all(|known| known != *item)).any(|item| {
        // With no type at hand, any field may be the key.
        let keys: Vec<String> = match ty {
            Some(list) => key_of(schema, list, item).into_iter().collect(),
            None => members(item).map(|(_, value)| key_text(value)).collect(),
        };
        keys.iter().map(|key| escape_key(key)).any(|key| {
            members(&patcher[&key]).filter(|(name, value)| base[&key].get(name) != Some(value)).any(|(name, value)| {
                members(item).any(|(other, added)| present(other) == present(name) && !same(added, value))
            })
        })
    })
}

/// Whether one side has put a key into `$remove` whose entry or item the other has changed.
fn removes_what_changed(schema: &Schema, ty: Option<TypeRef>, [base, remover, changer]: [&Value; 3]) -> bool {
    let removed = |edit: &Value| items(&edit[REMOVE]).map(key_text).collect::<HashSet<_>>();
    let written = |edit: &Value| {
        let mut written: HashMap<String, String> =
            members(edit).map(|(key, it)| (key.clone(), fingerprint(it))).collect();
        for pair in items(&edit[SET]) {
            written.insert(key_text(&pair[0]), fingerprint(pair));
        }
        for item in items(&edit[ADD]) {
            written.extend(ty.and_then(|ty| key_of(schema, ty, item)).map(|key| (escape_key(&key), fingerprint(item))));
        }
        written
    };
    let [old, new] = [base, changer].map(written);
    let newly_removed = &(&removed(remover) - &removed(base)) - &removed(changer);
    newly_removed.iter().any(|key| new.get(key).is_some_and(|new| old.get(key) != Some(new)))
}
