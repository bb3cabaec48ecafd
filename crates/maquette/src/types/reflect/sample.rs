//! Makes some value of a type, for whoever must look at one to learn about the type.

use bevy_ecs::entity::Entity;
use bevy_reflect::{PartialReflect, Reflect};
use maquette_core::{
    limits,
    value::{EntityWord, Writer},
};

use super::{Decoder, Encoder, Leaf, NativeRef, Natives, Record, Shape};
use crate::{assets::Handles, raw::FlatEncoding};

impl Natives {
    /// Some value of a type: its default, if it has one.
    pub fn sample(&self, native: NativeRef) -> Option<Box<dyn Reflect>> {
        let packed = self.packed_sample(native)?;
        Decoder::new(self, &Handles::default(), &mut |_| Entity::PLACEHOLDER, &packed).value(native).ok()
    }

    /// The same value, also of a type that can only be made as a part of another.
    pub(super) fn partial_sample(&self, native: NativeRef) -> Option<Box<dyn PartialReflect>> {
        let packed = self.packed_sample(native)?;
        Decoder::new(self, &Handles::default(), &mut |_| Entity::PLACEHOLDER, &packed).build(native).ok()
    }

    /// The same value, packed, with its entity fields unset.
    pub fn packed_sample(&self, native: NativeRef) -> Option<Vec<u8>> {
        let mut packed = Vec::new();
        self.write_sample(native, limits::JSON_DEPTH, &mut packed)?;
        Some(packed)
    }

    /// `depth` ends the search in a type whose first variant holds the type itself.
    fn write_sample(&self, native: NativeRef, depth: u32, out: &mut Vec<u8>) -> Option<()> {
        let unset = EntityWord::Unset.encode();
        if let Some(default) = &self[native].default {
            return Encoder::new(self, &mut |_| unset, out).value(native, default.default().as_partial_reflect());
        }
        let mut writer = Writer::new(out);
        match &self[native].shape {
            Shape::Serde(..) if self[native].path.starts_with("core::num::NonZero") => writer.text("1"),
            Shape::Unsupported | Shape::Serde(..) => return None,
            Shape::Record(record) | Shape::Range(_, record) => self.write_record_sample(record, depth, out)?,
            Shape::Enum(variants) => {
                writer.count(0);
                if let (_, Some(payload)) = &variants[0] {
                    self.write_record_sample(payload, depth, out)?;
                }
            }
            Shape::Entity => writer.entity(unset),
            Shape::Option(_) => writer.flag(false),
            Shape::Leaf(Leaf { scalar: Some(scalar), .. }) => writer.raw(&[0; 8][..scalar.size()]),
            Shape::Leaf(_)
            | Shape::Handle(_)
            | Shape::List(_)
            | Shape::Set(_)
            | Shape::SortedSet(..)
            | Shape::Map(..) => writer.count(0),
        }
        Some(())
    }

    fn write_record_sample(&self, record: &Record, depth: u32, out: &mut Vec<u8>) -> Option<()> {
        record.write_full_mask(out);
        for part in &record.parts {
            self.write_sample(part.native, depth.checked_sub(1)?, out)?;
        }
        Some(())
    }

    /// Where the fields lie in a packed value. `None` unless the type is only scalars and entities, at any depth.
    pub fn flat_encoding(&self, native: NativeRef) -> Option<FlatEncoding> {
        let mut encoding = FlatEncoding::default();
        self.add_flat_fields(native, &mut encoding)?;
        Some(encoding)
    }

    fn add_flat_fields(&self, native: NativeRef, encoding: &mut FlatEncoding) -> Option<()> {
        let size = match &self[native].shape {
            Shape::Leaf(leaf) => leaf.scalar?.size(),
            Shape::Entity => size_of::<u64>(),
            Shape::Record(record) => {
                record.write_full_mask(&mut encoding.blank);
                return record.parts.iter().try_for_each(|part| self.add_flat_fields(part.native, encoding));
            }
            _ => return None,
        };
        let start = encoding.blank.len();
        encoding.fields.push(start..start + size);
        encoding.blank.resize(start + size, 0);
        Some(())
    }
}
