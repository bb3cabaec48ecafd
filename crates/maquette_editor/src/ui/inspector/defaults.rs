//! The values that a new component, variant or list item starts from.

use maquette_core::schema::{Kind, Schema, TypeRef, Variant};
use serde_json::{Map, Value, json};

use crate::values::default_of;

/// A value for what has no default, with `entity` in the fields that must name one. `None` if the default will do.
pub(super) fn required_of(schema: &Schema, ty: TypeRef, entity: &str) -> Option<Value> {
    let kind = &schema[ty].kind;
    let initial_value = |ty| initial_value(schema, ty, entity);
    match kind {
        Kind::Entity => Some(entity.into()),
        Kind::Struct(fields) => {
            let mut needed = Map::new();
            for field in fields.iter() {
                let value =
                    if field.required { Some(initial_value(field.ty)) } else { required_of(schema, field.ty, entity) };
                if let Some(value) = value {
                    needed.insert(field.name.clone(), value);
                }
            }
            (!needed.is_empty()).then_some(Value::Object(needed))
        }
        Kind::Array(..) | Kind::Tuple(_) if schema[ty].contains.entities => {
            Some(items_of(kind).into_iter().map(initial_value).collect())
        }
        Kind::Enum(variants) if schema[ty].default_value().is_none() => {
            variants.first().map(|first| variant_value(schema, first, entity))
        }
        _ => None,
    }
}

/// A value to start from.
pub(super) fn initial_value(schema: &Schema, ty: TypeRef, entity: &str) -> Value {
    match (default_of(schema, ty), required_of(schema, ty, entity)) {
        (Value::Object(default), Some(Value::Object(required))) => default.into_iter().chain(required).collect(),
        (default, required) => required.unwrap_or(default),
    }
}

pub(super) fn variant_value(schema: &Schema, variant: &Variant, entity: &str) -> Value {
    variant
        .payload
        .map_or(variant.name.clone().into(), |payload| json!({ &variant.name: initial_value(schema, payload, entity) }))
}

fn items_of(kind: &Kind) -> Vec<TypeRef> {
    if let Kind::Array(item, count) = kind { vec![*item; *count as usize] } else { kind.parts() }
}
