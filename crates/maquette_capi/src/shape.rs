//! What a C type is made of, and what a schema makes of that.

use std::{ffi::c_void, mem::MaybeUninit, sync::Arc};

use hashbrown::HashMap;
use maquette_core::{
    AssetKind,
    schema::{Colour, Field, Initial, Kind, Metadata, Scalar, SchemaBuilder, TypeRef, Usage, Variant},
};

/// A list field. In a live component the library owns the items. Change them in place, or `mq_set` another list.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct mq_list {
    /// An array, or null if it is empty.
    pub items: *mut c_void,
    /// How many there are.
    pub count: usize,
}

/// A colour field, in sRGB from 0 to 1. Files may write it as `"#rrggbb"`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
#[expect(missing_docs, reason = "they are the channels")]
pub struct mq_color {
    pub red: f32,
    pub green: f32,
    pub blue: f32,
    pub alpha: f32,
}

#[derive(Clone)]
pub(crate) enum Shape {
    Scalar(Scalar),
    Text,
    Entity,
    Colour,
    Asset(AssetKind, Usage),
    Enum(Arc<Enumeration>),
    Struct(Arc<Structure>),
    Array(Arc<Shape>, usize),
    List(Arc<Shape>),
}

pub(crate) struct Enumeration {
    pub name: String,
    pub size: usize,
    /// Each with its number, cut to `size`, and its former name.
    pub variants: Vec<(String, u64, Option<String>)>,
}

pub(crate) struct Structure {
    pub name: String,
    pub members: Vec<Member>,
    /// A whole struct, for the bytes that no member covers.
    pub blank: Box<[MaybeUninit<u8>]>,
    /// Packed. `None` if the members' own defaults count.
    pub default: Option<Arc<[u8]>>,
    pub has_pointers: bool,
}

pub(crate) struct Member {
    pub name: String,
    pub offset: usize,
    pub shape: Shape,
    pub metadata: Metadata,
}

impl Shape {
    pub fn size(&self) -> usize {
        match self {
            Self::Scalar(scalar) => scalar.size(),
            Self::Text | Self::Asset(..) => size_of::<usize>(),
            Self::Entity => size_of::<u64>(),
            Self::Colour => size_of::<mq_color>(),
            Self::Enum(of) => of.size,
            Self::Struct(of) => of.blank.len(),
            Self::Array(item, count) => item.size().saturating_mul(*count),
            Self::List(_) => size_of::<mq_list>(),
        }
    }

    pub fn has_pointers(&self) -> bool {
        match self {
            Self::Text | Self::Asset(..) | Self::List(_) => true,
            Self::Struct(of) => of.has_pointers,
            Self::Array(item, _) => item.has_pointers(),
            _ => false,
        }
    }

    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Enum(of) => Some(&of.name),
            Self::Struct(of) => Some(&of.name),
            _ => None,
        }
    }

    /// Adds its type to a schema, unless `named` has it.
    pub fn describe(&self, schema: &mut SchemaBuilder, named: &mut HashMap<String, TypeRef>) -> TypeRef {
        if let Some(&known) = self.name().and_then(|name| named.get(name)) {
            return known;
        }
        let field = |name: &str, ty, metadata| Field { name: name.into(), ty, required: false, metadata };
        let mut initial = Initial::Derived;
        let kind = match self {
            Self::Scalar(scalar) => Kind::Scalar(*scalar),
            Self::Text => Kind::Text,
            Self::Entity => Kind::Option(schema.add(Kind::Entity)),
            Self::Asset(kind, usage) => Kind::Asset(*kind, *usage),
            Self::Array(item, count) => Kind::Array(item.describe(schema, named), *count as u32),
            Self::List(item) => Kind::List(item.describe(schema, named)),
            Self::Colour => {
                let channel = schema.add(Kind::Scalar(Scalar::F32));
                initial = Initial::Packed([0b1111].into_iter().chain(1f32.to_le_bytes().repeat(4)).collect());
                Kind::Struct(
                    ["red", "green", "blue", "alpha"].map(|name| field(name, channel, Metadata::default())).into(),
                )
            }
            Self::Enum(of) => {
                let variant = |(name, _, was): &(String, u64, Option<String>)| Variant {
                    name: name.clone(),
                    payload: None,
                    metadata: Metadata { was: was.iter().cloned().collect(), ..Metadata::default() },
                };
                Kind::Enum(of.variants.iter().map(variant).collect())
            }
            Self::Struct(of) => {
                initial = of.default.clone().map_or(initial, Initial::Packed);
                let members = of.members.iter();
                Kind::Struct(
                    members.map(|it| field(&it.name, it.shape.describe(schema, named), it.metadata.clone())).collect(),
                )
            }
        };
        let ty = schema.reserve(self.name().map(String::from));
        schema.fill(ty, kind, initial);
        if let Self::Colour = self {
            schema.mark_colour(ty, Colour::Srgb);
        }
        named.extend(self.name().map(|name| (name.into(), ty)));
        ty
    }
}
