//! Writes a packed value as JSON.

use serde::Serialize;

use super::Reader;
use crate::types::{Kind, Scalar, Schema, TypeRef};

/// Appends a value as JSON on one line. `address` gives each entity field's text. A field with none is left out of its
/// struct, and is `null` elsewhere.
pub fn write_json(
    schema: &Schema,
    ty: TypeRef,
    value: &[u8],
    address: &mut dyn FnMut(u64) -> Option<String>,
    out: &mut Vec<u8>,
) {
    JsonWriter { schema, reader: Reader::new(value), address, out }.value(ty);
}

/// Like [`write_json`], as a tree.
pub fn to_json(
    schema: &Schema,
    ty: TypeRef,
    value: &[u8],
    address: &mut dyn FnMut(u64) -> Option<String>,
) -> serde_json::Value {
    let mut json = Vec::new();
    write_json(schema, ty, value, address, &mut json);
    crate::json::value_of(&String::from_utf8_lossy(&json))
}

/// A type's default as JSON, if it has one.
pub fn default_json(schema: &Schema, ty: TypeRef) -> Option<serde_json::Value> {
    schema[ty].default_value().map(|packed| to_json(schema, ty, packed, &mut |_| None))
}

struct JsonWriter<'a> {
    schema: &'a Schema,
    reader: Reader<'a>,
    address: &'a mut dyn FnMut(u64) -> Option<String>,
    out: &'a mut Vec<u8>,
}

impl JsonWriter<'_> {
    fn put(&mut self, value: &(impl Serialize + ?Sized)) {
        serde_json::to_writer(&mut *self.out, value).expect("scalars and text always serialize to memory");
    }

    fn value(&mut self, ty: TypeRef) {
        let schema = self.schema;
        match &schema[ty].kind {
            Kind::Scalar(scalar) => self.scalar(*scalar),
            Kind::Text | Kind::Asset(..) => {
                let text = self.reader.text();
                match super::Inline::parse(text).filter(|_| matches!(schema[ty].kind, Kind::Asset(..))) {
                    Some(inline) => self.out.extend_from_slice(inline.json.as_bytes()),
                    None => self.put(text),
                }
            }
            Kind::Any => self.out.extend_from_slice(self.reader.text().as_bytes()),
            Kind::Entity => {
                let address = (self.address)(self.reader.entity());
                self.put(&address);
            }
            Kind::Option(inner) if schema.is_nested_none(ty, self.reader.rest()) => {
                self.reader.flag();
                self.out.extend_from_slice(br#"{"Some":"#);
                self.value(*inner);
                self.out.push(b'}');
            }
            Kind::Option(inner) => {
                if self.reader.flag() {
                    self.value(*inner)
                } else {
                    self.put(&())
                }
            }
            Kind::List(item) => {
                let len = self.reader.count();
                self.items(std::iter::repeat_n(*item, len));
            }
            Kind::Array(item, len) => self.items(std::iter::repeat_n(*item, *len as usize)),
            Kind::Tuple(items) => self.items(items.iter().copied()),
            Kind::Map { key, value } if !schema[*key].kind.is_map_key() => {
                self.out.push(b'[');
                for _ in 0..self.reader.count() {
                    self.items([*key, *value].into_iter());
                    self.out.extend_from_slice(b", ");
                }
                self.close(b']');
            }
            Kind::Map { key, value } => {
                self.out.extend_from_slice(b"{ ");
                for _ in 0..self.reader.count() {
                    let start = self.out.len();
                    self.value(*key);
                    if self.out[start] != b'"' {
                        self.out.insert(start, b'"');
                        self.out.push(b'"');
                    }
                    self.out.extend_from_slice(b": ");
                    self.value(*value);
                    self.out.extend_from_slice(b", ");
                }
                self.close(b'}');
            }
            Kind::Struct(fields) => {
                let mask = self.reader.mask(fields.len());
                self.out.extend_from_slice(b"{ ");
                for (_, field) in fields.iter().enumerate().filter(|(index, _)| mask.has(*index)) {
                    let start = self.out.len();
                    self.member(&field.name, field.ty);
                    if matches!(schema[field.ty].kind, Kind::Entity) && self.out.ends_with(b": null, ") {
                        self.out.truncate(start);
                    }
                }
                self.close(b'}');
            }
            Kind::Enum(variants) => {
                let variant = &variants[self.reader.count()];
                let Some(payload) = variant.payload else { return self.put(&variant.name) };
                self.out.extend_from_slice(b"{ ");
                self.member(&variant.name, payload);
                self.close(b'}');
            }
        }
    }

    fn member(&mut self, name: &str, ty: TypeRef) {
        crate::json::quote(self.out, name);
        self.out.extend_from_slice(b": ");
        self.value(ty);
        self.out.extend_from_slice(b", ");
    }

    fn items(&mut self, types: impl Iterator<Item = TypeRef>) {
        self.out.push(b'[');
        for ty in types {
            self.value(ty);
            self.out.extend_from_slice(b", ");
        }
        self.close(b']');
    }

    fn close(&mut self, bracket: u8) {
        // This takes back the last `, `, or the space in an empty object, and leaves a space before a `}`.
        let is_empty = !self.out.ends_with(b", ");
        self.out.pop_if(|last| *last == b' ');
        self.out.pop_if(|last| *last == b',');
        if bracket == b'}' && !is_empty {
            self.out.push(b' ');
        }
        self.out.push(bracket);
    }

    fn scalar(&mut self, scalar: Scalar) {
        let mut reader = Reader::new(self.reader.raw(scalar.size()));
        match scalar {
            Scalar::Bool => self.put(&reader.flag()),
            Scalar::I8 => self.put(&i8::from_le_bytes(reader.array())),
            Scalar::I16 => self.put(&i16::from_le_bytes(reader.array())),
            Scalar::I32 => self.put(&i32::from_le_bytes(reader.array())),
            Scalar::I64 => self.put(&i64::from_le_bytes(reader.array())),
            Scalar::U8 => self.put(&u8::from_le_bytes(reader.array())),
            Scalar::U16 => self.put(&u16::from_le_bytes(reader.array())),
            Scalar::U32 => self.put(&u32::from_le_bytes(reader.array())),
            Scalar::U64 => self.put(&u64::from_le_bytes(reader.array())),
            Scalar::F32 => match f32::from_le_bytes(reader.array()) {
                number if number.to_bits() == 0 => self.out.extend_from_slice(b"0.0"),
                1.0 => self.out.extend_from_slice(b"1.0"),
                // Numbers are read as `f64` first. This is the one `f32` whose shortest spelling then rounds wrongly.
                number if number.is_finite() && number.abs().to_bits() != 0x15ae_43fd => self.put(&number),
                number => self.double(number.into()),
            },
            Scalar::F64 => self.double(f64::from_le_bytes(reader.array())),
        }
    }

    fn double(&mut self, number: f64) {
        match number {
            f64::INFINITY => self.put("inf"),
            f64::NEG_INFINITY => self.put("-inf"),
            _ if number.is_nan() => self.put("NaN"),
            _ => self.put(&number),
        }
    }
}
