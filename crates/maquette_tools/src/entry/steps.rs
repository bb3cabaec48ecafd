//! Follows one step of a path through a type.

use maquette_core::schema::{
    Schema, TypeRef,
    patching::{Editing, position_in},
};

/// The type inside any options, or that of the data asset which may be written there.
pub(crate) fn content_type(schema: &Schema, ty: TypeRef) -> TypeRef {
    let ty = schema.inside_options(ty);
    schema.asset_type(ty).map_or(ty, |of| schema[of].ty)
}

/// The present name of a field, a variant or a key, which may be a variant too, and the type that it leads to.
pub(crate) fn present_step<'a>(schema: &'a Schema, ty: TypeRef, step: &'a str) -> (&'a str, Option<TypeRef>) {
    let kind = &schema[ty].kind;
    match Editing::of(schema, ty) {
        Some(Editing::Entries { key, value }) => (schema[key].kind.present_name(step), Some(value)),
        Some(Editing::Items { item, key: Some(key) }) => (schema[key.field.ty].kind.present_name(step), Some(item)),
        Some(Editing::Positions) => (step, position_in(schema, ty, step).map(|(_, item)| item)),
        _ => (kind.present_name(step), kind.type_at(step)),
    }
}
