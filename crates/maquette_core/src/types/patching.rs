//! The rules of patching, as far as they follow from a type: what a layer replaces whole, what it changes by parts, and
//! which member a name means.
//!
//! Packed values (`value::patch`, `value::compare`), JSON values (`value::json`) and the tools' merge all ask here, so
//! a new way of patching is a new variant of [`Patching`], and the compiler then shows each place that must follow.

use super::{Field, Kind, Metadata, Scalar, Schema, TypeRef, Variant};

/// How a layer's value changes the one below it.
#[derive(Clone, Copy, Debug)]
pub enum Patching<'a> {
    /// The value is replaced.
    Whole,
    /// The fields that the layer writes are patched, and the rest stay.
    ByField(&'a [Field]),
    /// The payload is patched if the variant is the same. Another variant starts from its default.
    WithinVariant(&'a [Variant]),
    /// The content is patched if both have one. After `null` it starts from its default.
    WithinOption(TypeRef),
}

impl<'a> Patching<'a> {
    /// The rule for what a file writes. A colour is patched by channel, and its short spellings set every channel.
    #[inline]
    pub fn of(schema: &'a Schema, ty: TypeRef) -> Self {
        match &schema[ty].kind {
            Kind::Struct(fields) => Self::ByField(fields),
            Kind::Enum(variants) => Self::WithinVariant(variants),
            Kind::Option(inner) => Self::WithinOption(*inner),
            Kind::Scalar(_)
            | Kind::Text
            | Kind::Entity
            | Kind::Any
            | Kind::Asset(..)
            | Kind::List(_)
            | Kind::Map { .. }
            | Kind::Array(..)
            | Kind::Tuple(_) => Self::Whole,
        }
    }

    /// The rule for a change that is worked out rather than written, as in a save, a reload or a merge. It differs from
    /// [`of`](Self::of) only where the type [changes as one](changes_as_one).
    #[inline]
    pub fn of_change(schema: &'a Schema, ty: TypeRef) -> Self {
        if changes_as_one(schema, ty) { Self::Whole } else { Self::of(schema, ty) }
    }

    /// Whether nothing of the value below shows through.
    pub fn is_whole(self) -> bool {
        matches!(self, Self::Whole)
    }
}

/// How a file's object changes the parts of a value that a packed patch holds [whole](Patching::Whole).
#[derive(Clone, Copy, Debug)]
pub enum Editing<'a> {
    /// The items of an array or a tuple, by [position](position_in).
    Positions,
    /// The items of a list: removed, patched by their key if they have one, and added.
    Items {
        /// The type of the items.
        item: TypeRef,
        /// Their key.
        key: Option<KeyField<'a>>,
    },
    /// The entries of a map, by key.
    Entries {
        /// The type of the keys.
        key: TypeRef,
        /// The type of the values.
        value: TypeRef,
    },
    /// An inline data asset of this type, over the inherited one or the content of the inherited file.
    Inline(TypeRef),
}

/// The field that is the key of a list's items.
#[derive(Clone, Copy, Debug)]
pub struct KeyField<'a> {
    /// The field.
    pub field: &'a Field,
    /// Its position among the item's fields.
    pub index: usize,
    /// All of the item's fields.
    pub among: &'a [Field],
}

impl<'a> Editing<'a> {
    /// `None` for a type that is only replaced, or that a packed patch can hold by parts.
    pub fn of(schema: &'a Schema, ty: TypeRef) -> Option<Self> {
        match &schema[ty].kind {
            Kind::Array(..) | Kind::Tuple(_) => schema[ty].spelling.is_none().then_some(Self::Positions),
            Kind::List(item) => Some(Self::Items { item: *item, key: key_field(schema, ty) }),
            Kind::Map { key, value } => Some(Self::Entries { key: *key, value: *value }),
            Kind::Asset(..) => schema.asset_type(ty).map(|of| Self::Inline(schema[of].ty)),
            Kind::Scalar(_) | Kind::Text | Kind::Entity | Kind::Any => None,
            Kind::Option(_) | Kind::Struct(_) | Kind::Enum(_) => None,
        }
    }
}

/// The key of a keyed list, if its items have a field of that name that can be one.
pub fn key_field(schema: &Schema, list: TypeRef) -> Option<KeyField<'_>> {
    let name = schema[list].keyed.as_ref()?;
    let Kind::List(item) = schema[list].kind else { return None };
    let Kind::Struct(among) = &schema[item].kind else { return None };
    let index = position(among, 0, name)?;
    let kind = &schema[among[index].ty].kind;
    (kind.is_map_key() && !matches!(kind, Kind::Entity)).then(|| KeyField { field: &among[index], index, among })
}

/// The names of the axes of two to four numbers.
pub const AXES: [&str; 4] = ["x", "y", "z", "w"];

/// Whether a type is two to four numbers, whose positions go by the names of [`AXES`] too.
pub fn has_axes(schema: &Schema, ty: TypeRef) -> bool {
    let is_number = |item: &TypeRef| matches!(schema[*item].kind, Kind::Scalar(scalar) if scalar != Scalar::Bool);
    match &schema[ty].kind {
        Kind::Array(item, len) => (2..=4).contains(len) && is_number(item),
        Kind::Tuple(items) => (2..=4).contains(&items.len()) && items.iter().all(is_number),
        _ => false,
    }
}

/// The position in an array or a tuple that a name such as `"1"` or `"y"` means, and the type there.
pub fn position_in(schema: &Schema, ty: TypeRef, name: &str) -> Option<(usize, TypeRef)> {
    let axis = AXES.iter().position(|axis| *axis == name).filter(|_| has_axes(schema, ty));
    let index = axis.or_else(|| name.parse().ok().filter(|index: &usize| index.to_string() == name))?;
    Some((index, schema[ty].kind.item_at(index)?))
}

/// Whether the parts of a value are one choice, so that no tool may mix those of two values unasked. That holds for
/// colours: half of one over half of another would be a colour that nobody chose.
#[inline]
pub fn changes_as_one(schema: &Schema, ty: TypeRef) -> bool {
    schema[ty].colour.is_some()
}

/// The kind inside any options around `ty`, if a layer can set one of its members and leave the rest.
pub fn by_parts(schema: &Schema, ty: TypeRef) -> Option<&Kind> {
    let ty = schema.inside_options(ty);
    if Patching::of(schema, ty).is_whole() { None } else { Some(&schema[ty].kind) }
}

/// A field or a variant.
#[derive(Clone, Copy, Debug)]
pub struct FieldOrVariant<'a> {
    /// The present name.
    pub name: &'a str,
    /// The type of its value. `None` for a unit variant.
    pub ty: Option<TypeRef>,
    /// Former names and the like.
    pub metadata: &'a Metadata,
}

impl<'a> From<&'a Field> for FieldOrVariant<'a> {
    #[inline]
    fn from(field: &'a Field) -> Self {
        Self { name: &field.name, ty: Some(field.ty), metadata: &field.metadata }
    }
}

impl<'a> From<&'a Variant> for FieldOrVariant<'a> {
    #[inline]
    fn from(variant: &'a Variant) -> Self {
        Self { name: &variant.name, ty: variant.payload, metadata: &variant.metadata }
    }
}

/// Finds a field or a variant by any of its names. A present name beats another member's former one.
///
/// The search starts at `likely`, since files mostly keep the declared order.
#[inline]
pub(crate) fn position<'a, T>(members: &'a [T], likely: usize, name: &str) -> Option<usize>
where
    &'a T: Into<FieldOrVariant<'a>>,
{
    let member = |index: usize| -> FieldOrVariant<'a> { (&members[index]).into() };
    let present = (likely..members.len()).chain(0..likely).find(|&index| member(index).name == name);
    present.or_else(|| (0..members.len()).find(|&index| member(index).metadata.was.iter().any(|former| former == name)))
}

impl Kind {
    /// The field or the variant that has or had a name.
    #[doc(hidden)]
    pub fn member(&self, name: &str) -> Option<FieldOrVariant<'_>> {
        match self {
            Self::Struct(fields) => Some(FieldOrVariant::from(&fields[position(fields, 0, name)?])),
            Self::Enum(variants) => Some(FieldOrVariant::from(&variants[position(variants, 0, name)?])),
            _ => None,
        }
    }

    /// The present name of a field or a variant. Any other step of a path is its own name.
    pub fn present_name<'a>(&'a self, step: &'a str) -> &'a str {
        self.member(step).map_or(step, |member| member.name)
    }

    /// The type that one [step](Self::step) of a field's path leads to.
    pub fn type_at(&self, step: &str) -> Option<TypeRef> {
        self.step(step).map(|(ty, _)| ty)
    }
}
