//! Writes a packed value as a file of version 2 has it, where an object patches a map or an inline asset.

use hashbrown::HashMap;

use super::{Inline, Reader, parts, write_json};
use crate::{
    format::{REMOVE, REPLACE, SET},
    json::quote,
    types::{Kind, Schema, TypeRef},
};

/// What a written value will be read over.
#[derive(Clone, Copy, Debug)]
pub enum Below<'a> {
    /// The type's default. Maps are written whole.
    Default,
    /// Any value. Maps are written whole.
    Unknown,
    /// This whole value. Of a map, only the entries that differ are written, each of them whole.
    Inherited(&'a [u8]),
}

/// Appends a patch or a whole value as JSON on one line, so that reading it over `below` gives what [`complete`](super::complete)
/// would. `address` is as for [`write_json`].
#[inline]
pub fn write_for_file(
    schema: &Schema,
    ty: TypeRef,
    (value, below): (&[u8], Below),
    address: &mut dyn FnMut(u64) -> Option<String>,
    out: &mut Vec<u8>,
) {
    let mut writer = FileWriter { schema, address, out, hides_unknown: matches!(below, Below::Unknown) };
    match below {
        Below::Default | Below::Unknown => writer.value(ty, value, None, false),
        Below::Inherited(below) => writer.value(ty, value, Some(below), true),
    }
}

struct FileWriter<'a> {
    schema: &'a Schema,
    address: &'a mut dyn FnMut(u64) -> Option<String>,
    out: &'a mut Vec<u8>,
    hides_unknown: bool,
}

impl FileWriter<'_> {
    fn put(&mut self, text: &str) {
        self.out.extend_from_slice(text.as_bytes());
    }

    /// Starts a member of the object or an item of the array that was opened at `start`.
    fn next(&mut self, start: usize) {
        if self.out.len() > start + 1 {
            self.put(", ");
        } else if self.out[start] == b'{' {
            self.put(" ");
        }
    }

    fn open(&mut self, bracket: &str) -> usize {
        self.put(bracket);
        self.out.len() - 1
    }

    fn member(&mut self, start: usize, name: &str) {
        self.next(start);
        quote(self.out, name);
        self.put(": ");
    }

    fn close_object(&mut self, start: usize) {
        self.put(if self.out.len() > start + 1 { " }" } else { "}" });
    }

    fn value(&mut self, ty: TypeRef, value: &[u8], below: Option<&[u8]>, is_by_key: bool) {
        let schema = self.schema;
        if !(schema[ty].contains.maps || schema[ty].contains.assets) {
            return write_json(schema, ty, value, self.address, self.out);
        }
        let is_by_key = is_by_key && below.is_some();
        let below = below.or(schema[ty].default_value());
        match &schema[ty].kind {
            Kind::Struct(fields) => {
                let below: Vec<_> = below.map(|it| parts::fields(schema, fields, it).collect()).unwrap_or_default();
                let start = self.open("{");
                for (index, (field, inner)) in fields.iter().zip(parts::fields(schema, fields, value)).enumerate() {
                    let Some(inner) = inner else { continue };
                    let is_entity = matches!(schema[field.ty].kind, Kind::Entity);
                    if !is_entity || (self.address)(Reader::new(inner).entity()).is_some() {
                        self.member(start, &field.name);
                        self.value(field.ty, inner, below.get(index).copied().flatten(), is_by_key);
                    }
                }
                self.close_object(start);
            }
            Kind::Option(inner)
                if let (filled @ [1], content) = value.split_at(1)
                    && !schema.is_nested_none(ty, value) =>
            {
                self.value(*inner, content, below.and_then(|it| it.strip_prefix(filled)), is_by_key);
            }
            Kind::Enum(variants) if let Some(payload) = variants[Reader::new(value).count()].payload => {
                let (tag, content) = value.split_at(size_of::<u32>());
                let start = self.open("{");
                self.member(start, &variants[Reader::new(tag).count()].name);
                self.value(payload, content, below.and_then(|it| it.strip_prefix(tag)), is_by_key);
                self.close_object(start);
            }
            kind @ (Kind::List(_) | Kind::Array(..) | Kind::Tuple(_)) => {
                let start = self.open("[");
                for (item, ty) in parts::items(schema, ty, value).zip((0..).map_while(|index| kind.item_at(index))) {
                    self.next(start);
                    self.value(ty, item, None, false);
                }
                self.put("]");
            }
            Kind::Map { key, value: item } if is_by_key => {
                self.changed_entries((*key, *item), value, below.unwrap_or_default())
            }
            Kind::Map { key, value: item } => {
                let hides_entries = below.is_some_and(|it| Reader::new(it).count() > 0);
                let entries =
                    parts::entries(schema, *key, *item, value).map(|(key, value)| (key, value, None)).collect();
                if schema[*key].kind.is_map_key() {
                    self.replacing(hides_entries, |this| {
                        let start = this.open("{");
                        this.members(start, (*key, *item), entries);
                        this.close_object(start);
                    });
                } else {
                    self.pairs((*key, *item), entries);
                }
            }
            Kind::Asset(..)
                if let Some(inline) = Inline::parse(Reader::new(value).text())
                    && let Some(of) = schema.asset_type(ty).map(|of| schema[of].ty)
                    && let Some(packed) = inline.packed(schema, of) =>
            {
                let hides_asset = is_by_key || below.is_some_and(|it| !Reader::new(it).text().is_empty());
                self.replacing(hides_asset, |this| this.value(of, &packed, None, false));
            }
            _ => write_json(schema, ty, value, self.address, self.out),
        }
    }

    fn replacing(&mut self, is_needed: bool, write: impl FnOnce(&mut Self)) {
        if !(is_needed || self.hides_unknown) {
            return write(self);
        }
        let start = self.open("{");
        self.member(start, REPLACE);
        write(self);
        self.close_object(start);
    }

    fn changed_entries(&mut self, types @ (key_type, item): (TypeRef, TypeRef), map: &[u8], below: &[u8]) {
        let schema = self.schema;
        let mut inherited: HashMap<&[u8], &[u8]> = parts::entries(schema, key_type, item, below).collect();
        let mut changed = Vec::new();
        for (key, value) in parts::entries(schema, key_type, item, map) {
            let old = inherited.remove(key);
            if old != Some(value) {
                changed.push((key, value, old));
            }
        }
        let dropped = parts::entries(schema, key_type, item, below).filter(|(key, _)| inherited.contains_key(key));
        let dropped: Vec<Vec<u8>> = dropped.filter_map(|(key, _)| self.key(key_type, key)).collect();
        let start = self.open("{");
        if !dropped.is_empty() {
            self.member(start, REMOVE);
            self.put("[");
            self.out.extend(dropped.join(&b", "[..]));
            self.put("]");
        }
        if schema[key_type].kind.is_map_key() {
            self.members(start, types, changed);
        } else if !changed.is_empty() {
            self.member(start, SET);
            self.pairs(types, changed);
        }
        self.close_object(start);
    }

    /// A key as JSON, in quotes and with its escape if it can be text. `None` if it names an entity with no address.
    fn key(&mut self, ty: TypeRef, key: &[u8]) -> Option<Vec<u8>> {
        let mut json = Vec::new();
        let mut has_addresses = true;
        let address = &mut |word| {
            let address = (self.address)(word);
            has_addresses &= address.is_some();
            address
        };
        write_json(self.schema, ty, key, address, &mut json);
        if self.schema[ty].kind.is_map_key() {
            if json[0] != b'"' {
                json = [b"\"", &json[..], b"\""].concat();
            } else if json[1] == b'$' {
                json.insert(1, b'$');
            }
        }
        has_addresses.then_some(json)
    }

    fn members(&mut self, start: usize, (key_type, item): (TypeRef, TypeRef), entries: Vec<Entry>) {
        for (key, value, old) in entries {
            let Some(key) = self.key(key_type, key) else { continue };
            self.next(start);
            self.out.extend(key);
            self.put(": ");
            self.value(item, value, old, false);
        }
    }

    fn pairs(&mut self, (key_type, item): (TypeRef, TypeRef), entries: Vec<Entry>) {
        let start = self.open("[");
        for (key, value, old) in entries {
            let Some(key) = self.key(key_type, key) else { continue };
            self.next(start);
            self.put("[");
            self.out.extend(key);
            self.put(", ");
            self.value(item, value, old, false);
            self.put("]");
        }
        self.put("]");
    }
}

/// A key, its value, and the value that is inherited for it.
type Entry<'a> = (&'a [u8], &'a [u8], Option<&'a [u8]>);
