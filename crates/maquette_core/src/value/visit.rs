//! Finds the entity fields, asset references and gaps in a value.

use super::{FieldPath, Reader};
use crate::{
    AssetKind,
    types::{Kind, Schema, TypeRef, Usage},
};

/// Something in a value that points out of it, or is missing from it.
#[derive(Clone, Copy, Debug)]
pub enum Leaf<'a> {
    /// An entity field.
    Entity {
        /// The position of its eight bytes in the value.
        at: usize,
        /// What the field holds.
        word: u64,
        /// What it stands in directly.
        holder: Holder,
    },
    /// An asset reference that is set.
    Asset(&'a str, AssetKind, Usage),
    /// A field that is left out.
    Gap,
}

/// What an entity field stands in directly, which decides what becomes of it when its target is gone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holder {
    /// An option, whose flag is the byte before.
    Option,
    /// A list, whose count is at this position in the value.
    List(usize),
    /// Anything else.
    Other,
}

/// Calls `found` for each leaf of a value, in order. Gaps are not looked for in a type whose whole values have none.
pub fn visit<'a>(schema: &Schema, ty: TypeRef, value: &'a [u8], mut found: impl FnMut(Leaf<'a>, &FieldPath)) {
    Walk { schema, reader: Reader::new(value), len: value.len(), found: &mut found }.value(
        ty,
        &FieldPath::Root,
        Holder::Other,
    );
}

struct Walk<'a, 'b> {
    schema: &'b Schema,
    reader: Reader<'a>,
    len: usize,
    found: &'b mut dyn FnMut(Leaf<'a>, &FieldPath),
}

impl Walk<'_, '_> {
    fn value(&mut self, ty: TypeRef, path: &FieldPath, holder: Holder) {
        let schema = self.schema;
        let contains = schema[ty].contains;
        if !(contains.entities || contains.assets || contains.gaps) {
            self.reader.value(schema, ty);
            return;
        }
        match &schema[ty].kind {
            Kind::Scalar(_) | Kind::Text | Kind::Any => {
                self.reader.value(schema, ty);
            }
            Kind::Entity => {
                let at = self.len - self.reader.remaining();
                (self.found)(Leaf::Entity { at, word: self.reader.entity(), holder }, path);
            }
            Kind::Asset(kind, usage) => match self.reader.text() {
                "" => {}
                reference => (self.found)(Leaf::Asset(reference, *kind, *usage), path),
            },
            Kind::Option(inner) => {
                if self.reader.flag() {
                    self.value(*inner, path, Holder::Option);
                }
            }
            Kind::List(item) => {
                let holder = Holder::List(self.len - self.reader.remaining());
                for index in 0..self.reader.count() {
                    self.value(*item, &FieldPath::Index(path, index), holder);
                }
            }
            Kind::Array(item, len) => self.items(std::iter::repeat_n(*item, *len as usize), path),
            Kind::Tuple(items) => self.items(items.iter().copied(), path),
            Kind::Map { key, value } => {
                for index in 0..self.reader.count() {
                    let path = match schema[*key].kind {
                        Kind::Text => FieldPath::Name(path, self.reader.clone().text()),
                        _ => FieldPath::Index(path, index),
                    };
                    self.value(*key, &path, Holder::Other);
                    self.value(*value, &path, Holder::Other);
                }
            }
            Kind::Struct(fields) => {
                let mask = self.reader.mask(fields.len());
                for (index, field) in fields.iter().enumerate() {
                    let path = FieldPath::Name(path, &field.name);
                    if mask.has(index) {
                        self.value(field.ty, &path, Holder::Other)
                    } else {
                        (self.found)(Leaf::Gap, &path)
                    }
                }
            }
            Kind::Enum(variants) => {
                let variant = &variants[self.reader.count()];
                if let Some(payload) = variant.payload {
                    self.value(payload, &FieldPath::Name(path, &variant.name), Holder::Other);
                }
            }
        }
    }

    fn items(&mut self, types: impl Iterator<Item = TypeRef>, path: &FieldPath) {
        for (index, ty) in types.enumerate() {
            self.value(ty, &FieldPath::Index(path, index), Holder::Other);
        }
    }
}
