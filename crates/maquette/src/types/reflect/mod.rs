//! Rust types as scenes see them, and the two ways between their values and packed ones.

mod container;
mod decode;
mod describe;
mod encode;
mod field_defaults;
mod leaf;
mod left_out;
mod recognize;
mod sample;

use std::ops::Index;

use bevy_asset::ReflectHandle;
use bevy_reflect::{
    PartialReflect, ReflectDeserialize, ReflectFromReflect, ReflectMut, ReflectRef, ReflectSerialize,
    serde::SkippedField, std_traits::ReflectDefault,
};
use container::Container;
pub(crate) use describe::Describer;
pub(crate) use encode::Encoder;
use leaf::Leaf;
use left_out::LeftOut;
use maquette_core::{schema::TypeRef, value::Writer};

pub(crate) use decode::Decoder;
pub(crate) use encode::Names;
pub(crate) use recognize::attributes;

/// A Rust type's number in [`Natives`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct NativeRef(u32);

/// Every Rust type that a component, relation or resource is made of.
#[derive(Default)]
pub(crate) struct Natives {
    all: Vec<Native>,
    /// Made at its first use, when all types are there.
    by_path: std::sync::OnceLock<hashbrown::HashMap<&'static str, NativeRef>>,
    /// For the names of a model's parts, which Bevy's handles know only by number.
    pub project: Option<maquette_core::Project>,
}

impl Index<NativeRef> for Natives {
    type Output = Native;

    fn index(&self, native: NativeRef) -> &Native {
        &self.all[native.0 as usize]
    }
}

pub(crate) struct Native {
    pub ty: TypeRef,
    path: &'static str,
    shape: Shape,
    default: Option<ReflectDefault>,
    from_reflect: Option<ReflectFromReflect>,
    /// Its fields and variants that files cannot spell.
    left_out: Vec<LeftOut>,
}

/// How a Rust value lines up with its packed form.
enum Shape {
    /// Files cannot spell it.
    Unsupported,
    Leaf(Leaf),
    Entity,
    Handle(ReflectHandle),
    /// An opaque type, held as its JSON.
    Serde(ReflectSerialize, ReflectDeserialize),
    Record(Record),
    /// A range, with its bounds.
    Range(Container, Record),
    /// A `BTreeSet`, with the type of its items.
    SortedSet(Container, NativeRef),
    Option(NativeRef),
    List(NativeRef),
    Set(NativeRef),
    Map(NativeRef, NativeRef),
    Enum(Vec<(&'static str, Option<Record>)>),
}

/// A fixed set of parts: a struct, a tuple, an array, or what a variant holds.
struct Record {
    kind: RecordKind,
    parts: Vec<Part>,
    /// Whether files write it as an object. A vector is a struct that they write as an array.
    is_object: bool,
    /// The fields with `skip_serializing` that have no part, each with the way to make it.
    skipped: Vec<(&'static str, SkippedField)>,
}

impl Record {
    fn new(kind: RecordKind, parts: Vec<Part>, is_object: bool) -> Self {
        Self { kind, parts, is_object, skipped: Vec::new() }
    }

    /// Starts a packed value in which every part is set.
    fn write_full_mask(&self, out: &mut Vec<u8>) {
        if self.is_object {
            let mut writer = Writer::new(out);
            let mask = writer.mask(self.parts.len());
            for index in 0..self.parts.len() {
                writer.mark(mask, index);
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum RecordKind {
    Struct,
    TupleStruct,
    Tuple,
    Array,
}

struct Part {
    /// Its position among the reflected fields. Those that files cannot spell have no part.
    index: usize,
    name: &'static str,
    native: NativeRef,
    is_transient: bool,
}

impl Part {
    fn new(index: usize, name: &'static str, native: NativeRef) -> Self {
        Self { index, name, native, is_transient: false }
    }
}

fn part(value: &dyn PartialReflect, index: usize) -> Option<&dyn PartialReflect> {
    match value.reflect_ref() {
        ReflectRef::Struct(value) => value.field_at(index),
        ReflectRef::TupleStruct(value) => value.field(index),
        ReflectRef::Tuple(value) => value.field(index),
        ReflectRef::Array(value) => value.get(index),
        ReflectRef::Enum(value) => value.field_at(index),
        _ => None,
    }
}

/// A field or an item, by its position.
pub(crate) fn part_mut(value: &mut dyn PartialReflect, index: usize) -> Option<&mut dyn PartialReflect> {
    match value.reflect_mut() {
        ReflectMut::Struct(value) => value.field_at_mut(index),
        ReflectMut::TupleStruct(value) => value.field_mut(index),
        ReflectMut::Tuple(value) => value.field_mut(index),
        ReflectMut::List(value) => value.get_mut(index),
        ReflectMut::Array(value) => value.get_mut(index),
        ReflectMut::Enum(value) => value.field_at_mut(index),
        _ => None,
    }
}

impl Natives {
    /// The type with a path, if a component is made of it.
    pub fn find(&self, path: &str) -> Option<NativeRef> {
        let numbered = || self.all.iter().zip(0..).map(|(native, number)| (native.path, NativeRef(number))).collect();
        self.by_path.get_or_init(numbered).get(path).copied()
    }

    /// Whether one value of a type can be packed in several ways: it holds a set, a map or an opaque type.
    pub fn has_several_encodings(&self, native: NativeRef) -> bool {
        self.inside(native, |_| true)
            .iter()
            .any(|it| matches!(it.shape, Shape::Set(_) | Shape::SortedSet(..) | Shape::Map(..) | Shape::Serde(..)))
    }

    /// Whether a type holds an `Entity`, at any depth.
    pub fn has_entities(&self, native: NativeRef) -> bool {
        self.inside(native, |_| true).iter().any(|it| matches!(it.shape, Shape::Entity))
    }

    /// A type and all that it holds, at any depth, but only through the parts that `follows` accepts.
    fn inside(&self, native: NativeRef, follows: impl Fn(&Part) -> bool) -> Vec<&Native> {
        let mut found = Vec::new();
        let mut open = vec![native];
        let mut seen = hashbrown::HashSet::new();
        let followed = |record: &Record| -> Vec<NativeRef> {
            record.parts.iter().filter(|part| follows(part)).map(|part| part.native).collect()
        };
        while let Some(native) = open.pop() {
            if !seen.insert(native.0) {
                continue;
            }
            found.push(&self[native]);
            match &self[native].shape {
                Shape::Option(inner) | Shape::List(inner) | Shape::Set(inner) | Shape::SortedSet(_, inner) => {
                    open.push(*inner);
                }
                Shape::Map(key, value) => open.extend([*key, *value]),
                Shape::Record(record) | Shape::Range(_, record) => open.extend(followed(record)),
                Shape::Enum(variants) => {
                    open.extend(variants.iter().filter_map(|(_, payload)| payload.as_ref()).flat_map(followed));
                }
                Shape::Unsupported | Shape::Leaf(_) | Shape::Entity | Shape::Handle(_) | Shape::Serde(..) => {}
            }
        }
        found
    }
}
