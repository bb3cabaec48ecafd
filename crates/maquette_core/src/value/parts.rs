//! Cuts a packed value into the values directly inside it, and spells keys.

use super::{Reader, Writer};
use crate::types::{
    Field, Kind, Scalar, Schema, TypeRef,
    patching::{KeyField, position},
};

/// Each field of a struct, if it is set.
pub fn fields<'a>(schema: &Schema, fields: &[Field], value: &'a [u8]) -> impl Iterator<Item = Option<&'a [u8]>> {
    let mut reader = Reader::new(value);
    let mask = reader.mask(fields.len());
    fields.iter().enumerate().map(move |(index, field)| mask.has(index).then(|| reader.value(schema, field.ty)))
}

/// A struct with one field as another value of its type has it.
pub fn with_field_of(schema: &Schema, of: &[Field], name: &str, [value, other]: [&[u8]; 2], out: &mut Vec<u8>) {
    let mut out = Writer::new(out);
    let mask = out.mask(of.len());
    for (index, (own, others)) in fields(schema, of, value).zip(fields(schema, of, other)).enumerate() {
        if let Some(field) = if of[index].name == name { others } else { own } {
            out.raw(field);
            out.mark(mask, index);
        }
    }
}

/// Each item of a list, an array or a tuple.
pub fn items<'a>(schema: &Schema, ty: TypeRef, value: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
    let kind = &schema[ty].kind;
    let mut reader = Reader::new(value);
    let len = if matches!(kind, Kind::List(_)) { reader.count() } else { usize::MAX };
    (0..len).map_while(move |index| Some(reader.value(schema, kind.item_at(index)?)))
}

/// Each key of a map, with its value.
pub fn entries<'a>(
    schema: &Schema,
    key: TypeRef,
    value: TypeRef,
    map: &'a [u8],
) -> impl Iterator<Item = (&'a [u8], &'a [u8])> {
    let mut reader = Reader::new(map);
    (0..reader.count()).map(move |_| (reader.value(schema, key), reader.value(schema, value)))
}

/// The key of a keyed list's item, unless the item leaves it out.
pub fn key_of<'a>(schema: &Schema, key: KeyField, item: &'a [u8]) -> Option<&'a [u8]> {
    fields(schema, key.among, item).nth(key.index)?
}

/// A key as a path spells it. `None` if keys of its type cannot stand in a path.
pub fn key_text(schema: &Schema, ty: TypeRef, key: &[u8]) -> Option<String> {
    let kind = &schema[ty].kind;
    if !kind.is_map_key() || matches!(kind, Kind::Entity) {
        return None;
    }
    let json = super::to_json(schema, ty, key, &mut |_| None);
    Some(json.as_str().map_or_else(|| json.to_string(), String::from))
}

/// Undoes [`key_text`].
pub fn key_from_text(schema: &Schema, ty: TypeRef, text: &str) -> Option<Vec<u8>> {
    let mut key = Vec::new();
    let mut out = Writer::new(&mut key);
    match &schema[ty].kind {
        Kind::Text => out.text(text),
        Kind::Scalar(Scalar::Bool) => out.flag(text.parse().ok()?),
        Kind::Scalar(scalar) => {
            let (least, most) = scalar.bounds()?;
            let number = text.parse().ok().filter(|it: &i128| (least..=most).contains(it) && it.to_string() == text)?;
            out.raw(&number.to_le_bytes()[..scalar.size()]);
        }
        kind @ Kind::Enum(variants) if kind.is_map_key() => out.count(position(variants, 0, text)?),
        _ => return None,
    }
    Some(key)
}
