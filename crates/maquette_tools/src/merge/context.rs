//! What a part of a scene file is, as far as merging must know.

use maquette_core::{
    document::{Container, Item, value_of},
    internal::format::{self, Content},
    schema::{Kind, Schema, TypeRef, patching},
};

use crate::diff::variant_of;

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
        /// Whether `{}` says something here, as for a component or a variant, where for a field it changes nothing.
        counts_when_empty: bool,
    },
    /// An array whose order does not count.
    Set,
    Moved,
    Plain,
}

impl Context {
    /// The context of the member `key`.
    pub fn inner(self, schema: &Schema, key: &str) -> Self {
        let ty = || schema.find(key).map(|definition| schema[definition].ty);
        match self {
            Self::Root | Self::Entry | Self::Override => match format::key(key).map(|key| key.content) {
                Some(Content::Entities) if self == Self::Root => Self::Entities,
                Some(Content::Moves) if self == Self::Root => Self::Moved,
                Some(Content::Overrides) => Self::Overrides,
                Some(Content::Relations) => Self::Relations,
                Some(Content::Removals | Content::Assets) => Self::Set,
                Some(Content::Patches) => Self::Section { is_patch: true },
                Some(Content::Components | Content::Resources) => Self::Section { is_patch: false },
                _ => Self::Plain,
            },
            Self::Entities => Self::Entry,
            Self::Overrides => Self::Override,
            Self::Section { is_patch } => Self::Value { ty: ty(), counts_when_empty: !is_patch },
            Self::Relations => Self::Pairs(ty()),
            Self::Pairs(ty) => Self::Value { ty, counts_when_empty: true },
            Self::Value { .. } => {
                let inner = self.kind(schema).and_then(|kind| kind.type_at(key));
                let is_field =
                    self.kind(schema).map_or(!key.starts_with(char::is_uppercase), |it| matches!(it, Kind::Struct(_)));
                Self::Value { ty: inner, counts_when_empty: !is_field }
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
            _ => self.kind(schema).map_or(&*key, |kind| kind.present_name(&key)).into(),
        }
    }

    /// Whether leaving it out says the same as leaving it empty.
    pub fn is_optional(self) -> bool {
        !matches!(self, Self::Entry | Self::Plain | Self::Value { counts_when_empty: true, .. })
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
        let changes_as_one = matches!(self, Self::Value { ty: Some(ty), .. } if patching::changes_as_one(schema, schema.inside_options(ty)));
        let is_one_variant = variant(ours).zip(variant(theirs)).is_none_or(|(ours, theirs)| ours == theirs);
        [ours, theirs].iter().all(|side| side.is_array == (self == Self::Set))
            && self != Self::Plain
            && is_one_variant
            && !changes_as_one
    }
}
