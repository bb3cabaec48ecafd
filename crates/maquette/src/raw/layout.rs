//! Finds out where the fields of a reflected value lie in its memory, and whether those fields are all that it has.

use std::{any::TypeId, ops::Range, ptr::NonNull};

use bevy_color::Color;
use bevy_ecs::entity::Entity;
use bevy_math::{Affine3A, Mat3A, Vec3A};
use bevy_reflect::{PartialReflect, Reflect, ReflectRef, enums::VariantType};
use bevy_transform::components::Transform;

#[derive(Clone, Copy, PartialEq)]
enum FieldKind {
    Number,
    Bool,
    Entity,
}

impl FieldKind {
    fn of(id: TypeId) -> Option<Self> {
        macro_rules! is_one_of {
            ($($ty:ty),*) => { $(id == TypeId::of::<$ty>())||* };
        }
        // Only types for which any bits are valid may count as numbers, so `char` must not.
        if is_one_of!(f32, f64, i8, i16, i32, i64, isize, u8, u16, u32, u64, usize) {
            Some(Self::Number)
        } else if is_one_of!(bool) {
            Some(Self::Bool)
        } else if is_one_of!(Entity) {
            Some(Self::Entity)
        } else {
            None
        }
    }
}

/// The engine's common types that are `Copy`, but whose padding or variants keep reflection from showing it.
fn is_known_copy(id: TypeId) -> bool {
    fn copy<T: Copy + 'static>() -> TypeId {
        TypeId::of::<T>()
    }
    [copy::<Transform>(), copy::<Color>(), copy::<Vec3A>(), copy::<Mat3A>(), copy::<Affine3A>()].contains(&id)
}

/// A value that is only numbers, booleans and entities, as far as reflection shows.
pub(super) struct Fields {
    /// Each field's kind and its bytes in the value, in the order of reflection.
    all: Vec<(FieldKind, Range<usize>)>,
    /// Whether the value has no other content. Reflection does not tell of a field that it ignores, so any byte that no
    /// reflected field covers may be one, and could be a reference or an ID that must not be copied.
    pub are_all: bool,
    /// Whether some lie in an enum, so that another value of the type may have other fields.
    has_enum: bool,
}

impl Fields {
    /// `None` if the value holds anything else, or holds a field behind a pointer.
    pub fn of(value: &dyn Reflect) -> Option<Self> {
        let mut fields = Self { all: Vec::new(), are_all: true, has_enum: false };
        fields.are_all = fields.add(value, value.as_partial_reflect())?;
        Some(fields)
    }

    /// Adds the fields of one part of `whole`, and gives whether that part has no other content.
    fn add(&mut self, whole: &dyn Reflect, part: &dyn PartialReflect) -> Option<bool> {
        let start = std::ptr::from_ref(part).addr().checked_sub(std::ptr::from_ref(whole).addr())?;
        let bytes = start..start + size_of_val(part);
        if bytes.end > size_of_val(whole) {
            return None;
        }
        let id = type_id(part.try_as_reflect()?);
        if let Some(kind) = FieldKind::of(id) {
            self.all.push((kind, bytes));
            return Some(true);
        }
        let (inner, hides_nothing): (Vec<_>, _) = match part.reflect_ref() {
            ReflectRef::Struct(value) => ((0..value.field_len()).filter_map(|at| value.field_at(at)).collect(), false),
            ReflectRef::TupleStruct(value) => (value.iter_fields().collect(), false),
            ReflectRef::Tuple(value) => (value.iter_fields().collect(), true),
            ReflectRef::Array(value) => (value.iter().collect(), true),
            ReflectRef::Enum(value) => {
                self.has_enum = true;
                let is_option = part.reflect_type_path().starts_with("core::option::Option<");
                let inner = value.iter_fields().map(|field| field.value()).collect();
                (inner, is_option || value.variant_type() == VariantType::Unit)
            }
            _ => return None,
        };
        let covered: usize = inner.iter().map(|field| size_of_val(*field)).sum();
        let mut are_all = hides_nothing || covered == bytes.len();
        for field in inner {
            are_all &= self.add(whole, field)?;
        }
        Some(are_all || is_known_copy(id))
    }

    /// The offsets of the entity fields.
    pub fn entity_offsets(&self) -> impl Iterator<Item = usize> {
        self.all.iter().filter(|(kind, _)| *kind == FieldKind::Entity).map(|(_, bytes)| bytes.start)
    }
}

/// The type of the value itself, which no implementation of `Reflect` can misstate.
pub(super) fn type_id(value: &dyn Reflect) -> TypeId {
    (value as &dyn std::any::Any).type_id()
}

/// Where the fields of a flat type lie in its packed values.
#[derive(Default)]
pub(crate) struct FlatEncoding {
    /// The bytes of each field, in the order of reflection.
    pub fields: Vec<Range<usize>>,
    /// Any whole packed value, for the bytes between the fields.
    pub blank: Vec<u8>,
}

/// How to copy the fields of a flat type between its memory and its packed form, without reflection. A flat type is
/// structs, tuples and arrays of numbers, booleans and entities.
pub(super) struct FlatLayout {
    /// Runs of numbers and booleans: their bytes in a packed value, and their offset in memory.
    runs: Vec<(Range<usize>, usize)>,
    /// The offsets of the booleans in memory.
    bools: Vec<usize>,
    /// Each entity field's position in a packed value, and its offset in memory.
    pub entities: Vec<(usize, usize)>,
    blank: Vec<u8>,
}

impl FlatLayout {
    /// `None` unless the fields are flat and match the encoding one for one.
    pub fn new(fields: &Fields, encoding: FlatEncoding) -> Option<Self> {
        if fields.has_enum || fields.all.len() != encoding.fields.len() || cfg!(target_endian = "big") {
            return None;
        }
        let mut layout = Self { runs: Vec::new(), bools: Vec::new(), entities: Vec::new(), blank: encoding.blank };
        for ((kind, memory), packed) in fields.all.iter().zip(encoding.fields) {
            if memory.len() != packed.len() {
                return None;
            }
            if *kind == FieldKind::Entity {
                layout.entities.push((packed.start, memory.start));
                continue;
            }
            if *kind == FieldKind::Bool {
                layout.bools.push(memory.start);
            }
            match layout.runs.last_mut() {
                Some((run, offset)) if run.end == packed.start && *offset + run.len() == memory.start => {
                    run.end = packed.end;
                }
                _ => layout.runs.push((packed, memory.start)),
            }
        }
        Some(layout)
    }

    /// Appends a value, packed.
    ///
    /// # Safety
    /// `value` points to a value of the type that was measured.
    #[inline]
    pub unsafe fn read(&self, value: NonNull<u8>, out: &mut Vec<u8>) {
        let start = out.len();
        out.extend_from_slice(&self.blank);
        let packed = &mut out[start..];
        for (run, offset) in &self.runs {
            // SAFETY: the run covers numbers and booleans inside the value, which have no padding.
            let bytes = unsafe { std::slice::from_raw_parts(value.add(*offset).as_ptr(), run.len()) };
            packed[run.clone()].copy_from_slice(bytes);
        }
        for &(at, offset) in &self.entities {
            // SAFETY: an `Entity` field lies at this offset.
            let target = unsafe { value.add(offset).cast::<Entity>().read() };
            packed[at..at + size_of::<u64>()].copy_from_slice(&target.to_bits().to_le_bytes());
        }
    }

    /// Overwrites the numbers and booleans of a value with those of a whole packed one.
    ///
    /// # Safety
    /// `value` points to a value of the type that was measured, which nothing else borrows.
    #[inline]
    pub unsafe fn write_scalars(&self, value: NonNull<u8>, packed: &[u8]) {
        // Checked first, so that no panic can leave a boolean invalid.
        assert!(self.runs.iter().all(|(run, _)| run.end <= packed.len()));
        for (run, offset) in &self.runs {
            let bytes = &packed[run.clone()];
            // SAFETY: the run covers numbers, for which any bits are valid, and booleans, which are mended below.
            unsafe { value.add(*offset).as_ptr().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) }
        }
        for &offset in &self.bools {
            // SAFETY: the byte has just been written.
            unsafe { value.add(offset).write(u8::from(value.add(offset).read() != 0)) }
        }
    }
}
