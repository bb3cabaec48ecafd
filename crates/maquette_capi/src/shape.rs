//! Checked descriptions of C types, and the schema types that stand for them. The constructors of `Structure` and
//! `Enumeration` check every size and offset, so `layout` can rely on them.

use std::{
    ffi::c_void,
    mem::MaybeUninit,
    sync::{Arc, OnceLock},
};

use hashbrown::HashMap;
use maquette_core::{
    AssetKind,
    schema::{Colour, Field, Initial, Kind, Metadata, Scalar, SchemaBuilder, Spelling, TypeRef, Usage, Variant},
};

use crate::status::{Outcome, mq_status::*};

/// The most bytes that a struct may have.
pub const MQ_MAX_STRUCT_SIZE: usize = 1048576;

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

/// The type of a struct's member.
#[derive(Clone)]
pub(crate) enum Shape {
    Scalar(Scalar),
    Text,
    Entity,
    Colour,
    Quaternion,
    Asset(AssetKind, Usage),
    Enum(Arc<Enumeration>),
    Struct(Arc<Structure>),
    Array(Arc<Shape>, usize),
    List(Arc<Shape>),
}

/// A C enum of 1, 2, 4 or 8 bytes, with at least one variant.
pub(crate) struct Enumeration {
    name: String,
    size: usize,
    variants: Vec<EnumVariant>,
}

pub(crate) struct EnumVariant {
    pub name: String,
    pub number: i64,
    pub former_name: Option<String>,
}

impl Enumeration {
    pub fn new(name: &str, size: usize, variants: Vec<EnumVariant>) -> Outcome<Self> {
        // C does not say whether an enum is signed, so a number may fit either way.
        let fits =
            |variant: &EnumVariant| size == 8 || (-1 << (8 * size - 1)..1 << (8 * size)).contains(&variant.number);
        if ![1, 2, 4, 8].contains(&size) || !variants.iter().all(fits) {
            return Err(MQ_WRONG_SIZE.because(format!("`{name}` cannot have {size} bytes"), "pass the enum's `sizeof`"));
        }
        if variants.is_empty() {
            return Err(MQ_INVALID.because(format!("`{name}` has no variants"), "add one"));
        }
        Ok(Self { name: name.into(), size, variants })
    }

    pub fn variants(&self) -> &[EnumVariant] {
        &self.variants
    }

    /// The index of the variant that these bytes of a C value stand for.
    pub fn index_of(&self, bytes: &[u8]) -> Option<usize> {
        self.variants.iter().position(|variant| variant.number.to_le_bytes()[..self.size] == *bytes)
    }
}

/// A C struct of at most [`MQ_MAX_STRUCT_SIZE`] bytes, whose members lie inside it and do not overlap.
pub(crate) struct Structure {
    name: String,
    members: Vec<StructField>,
    /// The bytes that a new value starts from. They show wherever no member covers them.
    template: Box<[MaybeUninit<u8>]>,
    /// The encoded default value, or `None` if each member has its own type's default.
    default: Option<Arc<[u8]>>,
    has_pointers: bool,
    /// The member that tells the items apart in any list of this struct.
    key: OnceLock<String>,
}

impl Structure {
    pub fn new(name: &str, size: usize, members: Vec<StructField>) -> Outcome<Self> {
        if size > MQ_MAX_STRUCT_SIZE {
            return Err(MQ_WRONG_SIZE.because(format!("`{name}` is over {MQ_MAX_STRUCT_SIZE} bytes"), "use a list"));
        }
        let mut by_offset: Vec<&StructField> = members.iter().collect();
        by_offset.sort_by_key(|member| member.offset);
        for (index, member) in by_offset.iter().enumerate() {
            let end = by_offset.get(index + 1).map_or(size, |next| next.offset.min(size));
            if member.offset.saturating_add(member.shape.size()) > end {
                let message = format!("`{name}.{}` reaches into the next field, or out of the struct", member.name);
                return Err(MQ_WRONG_SIZE.because(message, "check the offsets, and the struct's `size`"));
            }
            if !member.shape.is_bounded() {
                let message = format!("`{name}.{}` has an array that no struct could hold", member.name);
                return Err(MQ_WRONG_SIZE.because(message, "check its `count`"));
            }
        }
        let has_pointers = members.iter().any(|member| member.shape.has_pointers());
        let template = vec![MaybeUninit::new(0); size].into();
        Ok(Self { name: name.into(), members, template, default: None, has_pointers, key: OnceLock::new() })
    }

    /// Sets the default value, as C's bytes and in its encoded form.
    pub fn set_default(&mut self, bytes: &[MaybeUninit<u8>], encoded: Vec<u8>) {
        self.template.copy_from_slice(bytes);
        self.default = Some(encoded.into());
    }

    /// Makes a member the key in every list of this struct.
    pub fn set_key(&self, key: &str) -> Outcome {
        let can_be_key = |member: &StructField| match member.shape {
            Shape::Scalar(scalar) => scalar.bounds().is_some(),
            Shape::Text | Shape::Enum(_) => true,
            _ => false,
        };
        if !self.members.iter().any(|member| member.name == key && can_be_key(member)) {
            let message = format!("`{key}` cannot be the key of `{}`", self.name);
            return Err(MQ_INVALID.because(message, "name one of its fields that is text, an integer or an enum"));
        }
        self.key
            .set(key.into())
            .map_err(|_| MQ_INVALID.because(format!("`{}` has a key already", self.name), "give it one"))
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    #[inline]
    pub fn size(&self) -> usize {
        self.template.len()
    }

    pub fn members(&self) -> &[StructField] {
        &self.members
    }

    pub fn template(&self) -> &[MaybeUninit<u8>] {
        &self.template
    }

    /// Whether a value points to text or to lists.
    #[inline]
    pub fn has_pointers(&self) -> bool {
        self.has_pointers
    }
}

pub(crate) struct StructField {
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
            Self::Quaternion => size_of::<[f32; 4]>(),
            Self::Enum(of) => of.size,
            Self::Struct(of) => of.size(),
            Self::Array(item, count) => item.size().saturating_mul(*count),
            Self::List(_) => size_of::<mq_list>(),
        }
    }

    /// Whether each array would fit into a struct. A member's own size says nothing of the arrays in a list, or of the
    /// length of an array of markers.
    fn is_bounded(&self) -> bool {
        match self {
            Self::Array(item, count) => self.size().max(*count) <= MQ_MAX_STRUCT_SIZE && item.is_bounded(),
            Self::List(item) => item.is_bounded(),
            _ => true,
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

    /// Adds the type to a schema, unless `named` has it already.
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
            Self::Quaternion => {
                initial = Initial::Packed([0f32, 0.0, 0.0, 1.0].into_iter().flat_map(f32::to_le_bytes).collect());
                Kind::Array(schema.add(Kind::Scalar(Scalar::F32)), 4)
            }
            Self::Colour => {
                let channel = schema.add(Kind::Scalar(Scalar::F32));
                initial = Initial::Packed([0b1111].into_iter().chain(1f32.to_le_bytes().repeat(4)).collect());
                Kind::Struct(
                    ["red", "green", "blue", "alpha"].map(|name| field(name, channel, Metadata::default())).into(),
                )
            }
            Self::Enum(of) => {
                let variant = |variant: &EnumVariant| Variant {
                    name: variant.name.clone(),
                    payload: None,
                    metadata: Metadata { was: variant.former_name.iter().cloned().collect(), ..Metadata::default() },
                };
                Kind::Enum(of.variants.iter().map(variant).collect())
            }
            Self::Struct(of) => {
                if let Some(default) = &of.default {
                    initial = Initial::Packed(default.clone());
                }
                let mut fields = Vec::new();
                for member in &of.members {
                    fields.push(field(&member.name, member.shape.describe(schema, named), member.metadata.clone()));
                }
                Kind::Struct(fields.into())
            }
        };
        let ty = schema.reserve(self.name().map(String::from));
        schema.fill(ty, kind, initial);
        match self {
            Self::Colour => schema.mark_colour(ty, Colour::Srgb),
            Self::Quaternion => schema.mark_spelling(ty, Spelling::Quaternion),
            Self::List(item) => {
                if let Self::Struct(of) = &**item
                    && let Some(key) = of.key.get()
                {
                    schema.mark_keyed(ty, key);
                }
            }
            _ => {}
        }
        if let Some(name) = self.name() {
            named.insert(name.into(), ty);
        }
        ty
    }
}
