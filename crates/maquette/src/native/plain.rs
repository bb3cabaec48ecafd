//! Where the fields of a type lie in its memory, so that values can be made without reflection.

use std::ops::Range;

use bevy_reflect::{PartialReflect, Reflect};

use super::{NativeRef, Natives, Record, Shape, part};

/// The layout of a type that is only scalars and entity fields, at any depth.
#[derive(Default)]
pub(crate) struct PlainLayout {
    /// Runs of a whole packed value, and the offset in memory that each goes to.
    pub runs: Vec<(Range<usize>, usize)>,
    /// The position of each entity field in a whole packed value, and its offset in memory.
    pub entities: Vec<(usize, usize)>,
    /// Some whole packed value, for the bytes between those.
    pub blank: Vec<u8>,
    packed_len: usize,
}

impl PlainLayout {
    /// Measures the fields of `sample`.
    pub fn of(natives: &Natives, native: NativeRef, sample: &dyn Reflect) -> Option<Self> {
        let mut layout = Self::default();
        layout.add(natives, native, sample.as_partial_reflect(), sample)?;
        super::Packer::new(natives, &mut |_| 0, &mut layout.blank).value(native, sample.as_partial_reflect())?;
        cfg!(target_endian = "little").then_some(layout)
    }

    fn add(
        &mut self,
        natives: &Natives,
        native: NativeRef,
        value: &dyn PartialReflect,
        whole: &dyn Reflect,
    ) -> Option<()> {
        match &natives[native].shape {
            Shape::Leaf(leaf) => {
                let size = leaf.scalar?.size();
                let offset = offset_in(whole, value).filter(|_| size_of_val(value) == size)?;
                match self.runs.last_mut() {
                    Some((run, at)) if run.end == self.packed_len && *at + run.len() == offset => run.end += size,
                    _ => self.runs.push((self.packed_len..self.packed_len + size, offset)),
                }
                self.packed_len += size;
            }
            Shape::Entity => {
                self.entities.push((self.packed_len, offset_in(whole, value)?));
                self.packed_len += size_of::<u64>();
            }
            Shape::Record(Record { parts, is_object, .. }) => {
                self.packed_len += if *is_object { parts.len().div_ceil(8) } else { 0 };
                for field in parts {
                    self.add(natives, field.native, part(value, field.index)?, whole)?;
                }
            }
            _ => return None,
        }
        Some(())
    }
}

impl Natives {
    /// The offset in memory of each entity field of `whole`, in packed order. `None` if one lies behind a pointer.
    pub fn entity_offsets(&self, native: NativeRef, whole: &dyn Reflect) -> Option<Vec<usize>> {
        let mut offsets = Vec::new();
        self.add_entity_offsets(native, whole.as_partial_reflect(), whole, &mut offsets)?;
        Some(offsets)
    }

    fn add_entity_offsets(
        &self,
        native: NativeRef,
        value: &dyn PartialReflect,
        whole: &dyn Reflect,
        offsets: &mut Vec<usize>,
    ) -> Option<()> {
        let record = match &self[native].shape {
            Shape::Entity => return offset_in(whole, value).map(|offset| offsets.push(offset)),
            Shape::Option(inner) => {
                return part(value, 0)
                    .map_or(Some(()), |content| self.add_entity_offsets(*inner, content, whole, offsets));
            }
            Shape::Record(record) => Some(record),
            Shape::Enum(variants) => {
                let name = value.reflect_ref().as_enum().ok()?.variant_name();
                variants.iter().find(|(known, _)| *known == name)?.1.as_ref()
            }
            Shape::List(_) | Shape::Set(_) | Shape::Map(..) => return None,
            _ => None,
        };
        let mut parts = record.into_iter().flat_map(|record| &record.parts);
        parts.try_for_each(|field| self.add_entity_offsets(field.native, part(value, field.index)?, whole, offsets))
    }
}

/// Where `field` starts in `whole`, if it lies inside.
fn offset_in(whole: &dyn Reflect, field: &dyn PartialReflect) -> Option<usize> {
    let offset = std::ptr::from_ref(field).addr().checked_sub(std::ptr::from_ref(whole).addr())?;
    (offset + size_of_val(field) <= size_of_val(whole)).then_some(offset)
}
