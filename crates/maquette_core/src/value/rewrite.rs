//! Copies a value with other entities, and without what cannot be kept.

use super::{FieldPath, Reader, Writer};
use crate::types::{Kind, Schema, TypeRef};

type MapAsset<'a> = &'a dyn Fn(&str) -> Option<String>;

/// How to [`rewrite`] a value.
pub struct Rewrite<'a> {
    /// The new content of an entity field. With `None`, the smallest thing that holds the field is left out: an option
    /// becomes `null`, and a list or a map loses that item.
    pub entity: &'a mut dyn FnMut(u64, &FieldPath) -> Option<u64>,
    /// Whether a struct can do without a field. Otherwise one that lacks a field is left out in turn.
    pub is_patch: bool,
    /// Whether to leave out transient fields, which makes the result a patch.
    pub drops_transients: bool,
    /// The new text of an asset field. With `None`, it is left out in the same way as an entity field.
    pub asset: Option<MapAsset<'a>>,
}

impl<'a> Rewrite<'a> {
    /// The rule for a whole value, which is left out if one of its fields is.
    pub fn whole(entity: &'a mut dyn FnMut(u64, &FieldPath) -> Option<u64>) -> Self {
        Self { entity, is_patch: false, drops_transients: false, asset: None }
    }

    /// The rule for a patch, which can do without any field.
    pub fn patch(entity: &'a mut dyn FnMut(u64, &FieldPath) -> Option<u64>) -> Self {
        Self { is_patch: true, ..Self::whole(entity) }
    }
}

/// Appends the copy. Gives `false`, and appends nothing, if the whole value must be left out.
pub fn rewrite(schema: &Schema, ty: TypeRef, value: &[u8], rule: Rewrite, out: &mut Vec<u8>) -> bool {
    Rewriter { schema, rule, reader: Reader::new(value), out: Writer::new(out) }.value(ty, &FieldPath::Root)
}

struct Rewriter<'a, 'b> {
    schema: &'a Schema,
    rule: Rewrite<'b>,
    reader: Reader<'a>,
    out: Writer<'a>,
}

impl Rewriter<'_, '_> {
    /// Reads the whole value, whatever becomes of it.
    fn value(&mut self, ty: TypeRef, path: &FieldPath) -> bool {
        let schema = self.schema;
        let start = self.out.position();
        let contains = schema[ty].contains;
        let may_change = contains.entities
            || contains.gaps
            || (contains.transients && self.rule.drops_transients)
            || (contains.assets && self.rule.asset.is_some());
        let is_kept = match &schema[ty].kind {
            Kind::Entity => match (self.rule.entity)(self.reader.entity(), path) {
                Some(word) => {
                    self.out.entity(word);
                    true
                }
                None => false,
            },
            Kind::Asset(..) if let Some(asset) = self.rule.asset => match asset(self.reader.text()) {
                Some(text) => {
                    self.out.text(&text);
                    true
                }
                None => false,
            },
            Kind::Option(inner) if may_change => {
                let is_some = self.reader.flag();
                self.out.flag(is_some);
                if is_some && !self.value(*inner, path) {
                    self.out.rewind(start);
                    self.out.flag(false);
                }
                true
            }
            Kind::List(item) if may_change => self.counted(&[*item], path),
            Kind::Map { key, value } if may_change => self.counted(&[*key, *value], path),
            Kind::Array(item, len) if may_change => self.all(std::iter::repeat_n(*item, *len as usize), path),
            Kind::Tuple(items) if may_change => self.all(items.iter().copied(), path),
            Kind::Struct(fields) if may_change => {
                let set = self.reader.mask(fields.len());
                let mask = self.out.mask(fields.len());
                let mut is_whole = true;
                for (index, field) in fields.iter().enumerate() {
                    if self.rule.drops_transients && field.metadata.transient && !field.required {
                        if set.has(index) {
                            self.reader.value(schema, field.ty);
                        }
                    } else if self.rule.drops_transients
                        && field.metadata.transient
                        && set.has(index)
                        && let Some(default) =
                            schema[field.ty].default_value().filter(|_| !schema[field.ty].contains.entities)
                    {
                        // The struct cannot do without the field, which therefore gets one value that is always the same.
                        self.reader.value(schema, field.ty);
                        self.out.raw(default);
                        self.out.mark(mask, index);
                    } else if set.has(index) && self.value(field.ty, &FieldPath::Name(path, &field.name)) {
                        self.out.mark(mask, index);
                    } else {
                        is_whole = false;
                    }
                }
                is_whole || self.rule.is_patch
            }
            Kind::Enum(variants) if may_change => {
                let index = self.reader.count();
                self.out.count(index);
                variants[index].payload.is_none_or(|ty| self.value(ty, &FieldPath::Name(path, &variants[index].name)))
            }
            _ => {
                self.out.raw(self.reader.value(schema, ty));
                true
            }
        };
        if !is_kept {
            self.out.rewind(start);
        }
        is_kept
    }

    /// The items of an array or a tuple. All are read, also after one that cannot be kept.
    fn all(&mut self, types: impl Iterator<Item = TypeRef>, path: &FieldPath) -> bool {
        let mut are_kept = true;
        for (index, ty) in types.enumerate() {
            are_kept &= self.value(ty, &FieldPath::Index(path, index));
        }
        are_kept
    }

    /// A list or a map, each of whose items has these parts.
    fn counted(&mut self, parts: &[TypeRef], path: &FieldPath) -> bool {
        let count_at = self.out.position();
        let mut count = 0;
        self.out.count(0);
        for index in 0..self.reader.count() {
            let start = self.out.position();
            let mut is_kept = true;
            for &ty in parts {
                is_kept &= self.value(ty, &FieldPath::Index(path, index));
            }
            if is_kept {
                count += 1;
            } else {
                self.out.rewind(start);
            }
        }
        self.out.recount(count_at, count);
        true
    }
}
