//! Patches packed values: one layer over another, and all layers over the defaults.

use super::{Reader, Writer};
use crate::types::{DefaultValue, Kind, Schema, TypeRef, patching::Patching};

/// Appends the whole value that results when `value` is patched over `start`, which is usually the type's default.
pub fn complete(schema: &Schema, ty: TypeRef, start: Option<&[u8]>, value: &[u8], out: &mut Vec<u8>) {
    Patcher::new(schema, out).complete(ty, start, value);
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    /// What neither side sets stays unset, for an outer file or the defaults to decide.
    Merge,
    /// What neither side sets comes from the defaults.
    Complete,
}

pub(crate) struct Patcher<'a> {
    schema: &'a Schema,
    out: Writer<'a>,
    pending: Option<TypeRef>,
    most: usize,
}

impl<'a> Patcher<'a> {
    pub fn new(schema: &'a Schema, out: &'a mut Vec<u8>) -> Self {
        Self { schema, out: Writer::new(out), pending: None, most: usize::MAX }
    }

    /// Stops filling in defaults past this many bytes, for a caller that refuses anything longer.
    pub fn up_to(self, most: usize) -> Self {
        Self { most, ..self }
    }

    /// A type whose default was needed, in a schema that is still working it out.
    pub fn pending(&self) -> Option<TypeRef> {
        self.pending
    }

    pub fn merge(&mut self, ty: TypeRef, inherited: &[u8], value: &[u8]) {
        self.patch(ty, Some(inherited), &mut Reader::new(value), Mode::Merge);
    }

    pub fn complete(&mut self, ty: TypeRef, start: Option<&[u8]>, value: &[u8]) {
        self.patch(ty, start, &mut Reader::new(value), Mode::Complete);
    }

    /// Patches over the type's own default. The result is whole, so nothing below it shows through again.
    fn restart(&mut self, ty: TypeRef, value: &mut Reader) {
        let schema = self.schema;
        if !Patching::of(schema, ty).is_whole() && matches!(schema[ty].default, DefaultValue::Pending) {
            self.pending.get_or_insert(ty);
        }
        let default = schema[ty].default_value().filter(|_| self.out.position() <= self.most);
        self.patch(ty, default, value, Mode::Complete);
    }

    fn patch(&mut self, ty: TypeRef, below: Option<&[u8]>, value: &mut Reader, mode: Mode) {
        let schema = self.schema;
        let mut below = below.map(Reader::new);
        match Patching::of(schema, ty) {
            Patching::ByField(fields) => {
                let written = value.mask(fields.len());
                let inherited = below.as_mut().map(|below| below.mask(fields.len()));
                let mask = self.out.mask(fields.len());
                for (index, field) in fields.iter().enumerate() {
                    let below = below.as_mut().filter(|_| inherited.is_some_and(|mask| mask.has(index)));
                    match (below.map(|below| below.value(schema, field.ty)), written.has(index)) {
                        (None, false) => continue,
                        (Some(below), false) => self.out.raw(below),
                        (Some(below), true) => self.patch(field.ty, Some(below), value, mode),
                        (None, true) if mode == Mode::Merge => self.out.raw(value.value(schema, field.ty)),
                        (None, true) => self.restart(field.ty, value),
                    }
                    self.out.mark(mask, index);
                }
            }
            Patching::WithinOption(inner) => {
                let is_some = value.flag();
                self.out.flag(is_some);
                if is_some {
                    let below = below.and_then(|mut below| below.flag().then_some(below));
                    self.payload(inner, below, value, mode);
                }
            }
            Patching::WithinVariant(variants) => {
                let index = value.count();
                self.out.count(index);
                if let Some(payload) = variants[index].payload {
                    let below = below.and_then(|mut below| (below.count() == index).then_some(below));
                    self.payload(payload, below, value, mode);
                }
            }
            Patching::Whole if mode == Mode::Complete => self.replace(ty, value),
            Patching::Whole => self.out.raw(value.value(schema, ty)),
        }
    }

    /// Completes a value that replaces the one below it. Its items start from their own defaults.
    #[inline]
    fn replace(&mut self, ty: TypeRef, value: &mut Reader) {
        let schema = self.schema;
        match &schema[ty].kind {
            Kind::List(item) => {
                let len = value.count();
                self.out.count(len);
                self.items(*item, len, value);
            }
            Kind::Array(item, len) => self.items(*item, *len as usize, value),
            Kind::Tuple(items) => {
                for item in items.iter() {
                    self.restart(*item, value);
                }
            }
            Kind::Map { key, value: item } => {
                let len = value.count();
                self.out.count(len);
                for _ in 0..len {
                    self.out.raw(value.value(schema, *key));
                    self.restart(*item, value);
                }
            }
            _ => self.out.raw(value.value(schema, ty)),
        }
    }

    /// Patches the content of an option or a variant. `below` is `None` if the layer below had `null` or another
    /// variant.
    fn payload(&mut self, ty: TypeRef, below: Option<Reader>, value: &mut Reader, mode: Mode) {
        match below {
            Some(mut below) => self.patch(ty, Some(below.raw(below.remaining())), value, mode),
            None => self.restart(ty, value),
        }
    }

    fn items(&mut self, item: TypeRef, len: usize, value: &mut Reader) {
        match self.schema[item].kind {
            Kind::Scalar(scalar) => self.out.raw(value.raw(scalar.size() * len)),
            _ => {
                for _ in 0..len {
                    self.restart(item, value);
                }
            }
        }
    }
}
