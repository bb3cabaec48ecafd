//! What a part of a scene file is, as far as merging must know.

use maquette_core::{
    document::{Container, Item, value_of},
    schema::{Kind, Schema, TypeRef},
};

use crate::{diff::variant_of, entry::SECTIONS, values::present};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Context {
    Root,
    Entities,
    Entry,
    Overrides,
    Override,
    /// Values by type. A patch that is left out is an empty one, where a component that is left out is gone.
    Section {
        is_patch: bool,
    },
    Relations,
    Pairs(Option<TypeRef>),
    /// A component, a pair or a resource, or a part of one. Its type may be unknown.
    Value {
        ty: Option<TypeRef>,
        is_thing: bool,
    },
    /// An array whose order does not count.
    Set,
    Moved,
    Plain,
}

impl Context {
    pub fn inner(self, schema: &Schema, key: &str) -> Self {
        let ty = || schema.find(key).map(|definition| schema[definition].ty);
        match (self, key) {
            (Self::Root, "entities") => Self::Entities,
            (Self::Root, "moved") => Self::Moved,
            (Self::Root | Self::Entry | Self::Override, _) => match key {
                "overrides" => Self::Overrides,
                "relations" => Self::Relations,
                "remove" | "depends" => Self::Set,
                _ if SECTIONS.contains(&key) => Self::Section { is_patch: key == "patch" },
                _ => Self::Plain,
            },
            (Self::Entities, _) => Self::Entry,
            (Self::Overrides, _) => Self::Override,
            (Self::Section { is_patch }, _) => Self::Value { ty: ty(), is_thing: !is_patch },
            (Self::Relations, _) => Self::Pairs(ty()),
            (Self::Pairs(ty), _) => Self::Value { ty, is_thing: true },
            (Self::Value { .. }, _) => {
                let inner = self.kind(schema).and_then(|kind| kind.step(present(kind, key))).map(|(ty, _)| ty);
                let is_field =
                    self.kind(schema).map_or(!key.starts_with(char::is_uppercase), |it| matches!(it, Kind::Struct(_)));
                Self::Value { ty: inner, is_thing: !is_field }
            }
            _ => Self::Plain,
        }
    }

    fn kind(self, schema: &Schema) -> Option<&Kind> {
        if let Self::Value { ty: Some(ty), .. } = self { Some(&schema[schema.inside_options(ty)].kind) } else { None }
    }

    /// What tells an item from its siblings, whichever of its names it goes by.
    pub fn identity(self, schema: &Schema, item: &Item) -> String {
        let key = item.key();
        match self {
            Self::Set => value_of(&item.value).to_string(),
            Self::Section { .. } | Self::Relations => {
                schema.find(&key).map_or(key.into(), |it| schema[it].name.clone())
            }
            _ => self.kind(schema).map_or(&*key, |kind| present(kind, &key)).into(),
        }
    }

    /// Whether leaving it out says the same as leaving it empty.
    pub fn is_optional(self) -> bool {
        !matches!(self, Self::Entry | Self::Plain | Self::Value { is_thing: true, .. })
    }

    /// Whether two versions of it can be merged item by item.
    pub fn has_parts(self, schema: &Schema, [ours, theirs]: [&Container; 2]) -> bool {
        let variant = |side: &Container| match (self.kind(schema), &side.items[..]) {
            (Some(Kind::Enum(_)), [only]) => Some(self.identity(schema, only)),
            (None, [only]) if matches!(self, Self::Value { .. }) => {
                variant_of(&serde_json::json!({ only.key(): 0 })).cloned()
            }
            _ => None,
        };
        let is_colour =
            matches!(self, Self::Value { ty: Some(ty), .. } if schema[schema.inside_options(ty)].colour.is_some());
        let is_one_variant = variant(ours).zip(variant(theirs)).is_none_or(|(ours, theirs)| ours == theirs);
        [ours, theirs].iter().all(|side| side.is_array == (self == Self::Set))
            && self != Self::Plain
            && is_one_variant
            && !is_colour
    }
}
