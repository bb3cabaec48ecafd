//! Reads and writes the parts of a packed value.

use crate::types::{Kind, Schema, TypeRef};

/// What an entity field holds in a scene.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntityWord {
    /// The target's row minus the owner's. An instance's rows stay together, so this holds wherever it is placed.
    Offset(i32),
    /// No layer has set the field.
    Unset,
    /// The target was removed, or its address is an orphan.
    Gone,
    /// An address that is not looked up yet, by its number in the file.
    Written(u32),
}

impl EntityWord {
    /// The row that it names, in a value of the entity at `row`.
    pub fn row_from(self, row: u32) -> Option<u32> {
        if let Self::Offset(offset) = self { Some(row.wrapping_add_signed(offset)) } else { None }
    }

    /// Its packed form.
    pub fn encode(self) -> u64 {
        match self {
            Self::Offset(offset) => u64::from(offset as u32),
            Self::Unset => 1 << 32,
            Self::Gone => 2 << 32,
            Self::Written(index) => 3 << 32 | u64::from(index),
        }
    }

    /// Undoes [`encode`](Self::encode).
    pub fn decode(word: u64) -> Self {
        match word >> 32 {
            0 => Self::Offset(word as i32),
            1 => Self::Unset,
            2 => Self::Gone,
            _ => Self::Written(word as u32),
        }
    }
}

/// Which fields of a struct are set.
#[derive(Clone, Copy, Debug)]
pub struct Mask<'a>(&'a [u8]);

impl Mask<'_> {
    /// Whether the field at `index` is set.
    #[inline]
    pub fn has(self, index: usize) -> bool {
        self.0[index / 8] >> (index % 8) & 1 == 1
    }
}

/// A cursor over a packed value. Its methods panic on bytes that are not of the type that the caller follows.
#[derive(Clone, Copy, Debug)]
pub struct Reader<'a> {
    rest: &'a [u8],
}

impl<'a> Reader<'a> {
    /// Starts at the first byte.
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes }
    }

    /// How many bytes are left.
    pub(crate) fn remaining(&self) -> usize {
        self.rest.len()
    }

    /// The bytes that are left.
    pub(crate) fn rest(&self) -> &'a [u8] {
        self.rest
    }

    /// The next `len` bytes.
    #[inline]
    pub fn raw(&mut self, len: usize) -> &'a [u8] {
        let (taken, rest) = self.rest.split_at(len);
        self.rest = rest;
        taken
    }

    /// The next `N` bytes.
    #[inline]
    pub fn array<const N: usize>(&mut self) -> [u8; N] {
        let mut bytes = [0; N];
        bytes.copy_from_slice(self.raw(N));
        bytes
    }

    /// A boolean, or whether an option holds a value.
    #[inline]
    pub fn flag(&mut self) -> bool {
        self.raw(1)[0] != 0
    }

    /// A list's length, or a variant's index.
    #[inline]
    pub fn count(&mut self) -> usize {
        u32::from_le_bytes(self.array()) as usize
    }

    /// An entity field.
    #[inline]
    pub fn entity(&mut self) -> u64 {
        u64::from_le_bytes(self.array())
    }

    /// A string, an asset reference, or the JSON of an `any`.
    pub fn text(&mut self) -> &'a str {
        let len = self.count();
        str::from_utf8(self.raw(len)).expect("packed text is UTF-8")
    }

    /// The start of a struct with this many fields.
    #[inline]
    pub fn mask(&mut self, fields: usize) -> Mask<'a> {
        Mask(self.raw(fields.div_ceil(8)))
    }

    /// The bytes of a whole value.
    pub fn value(&mut self, schema: &Schema, ty: TypeRef) -> &'a [u8] {
        let start = self.rest;
        self.skip(schema, ty);
        &start[..start.len() - self.rest.len()]
    }

    fn skip(&mut self, schema: &Schema, ty: TypeRef) {
        match &schema[ty].kind {
            Kind::Scalar(scalar) => {
                self.raw(scalar.size());
            }
            Kind::Entity => {
                self.entity();
            }
            Kind::Text | Kind::Any | Kind::Asset(..) => {
                let len = self.count();
                self.raw(len);
            }
            Kind::Option(inner) => {
                if self.flag() {
                    self.skip(schema, *inner);
                }
            }
            Kind::List(item) => {
                let len = self.count();
                self.skip_items(schema, *item, len);
            }
            Kind::Array(item, len) => self.skip_items(schema, *item, *len as usize),
            Kind::Map { key, value } => {
                for _ in 0..self.count() {
                    self.skip(schema, *key);
                    self.skip(schema, *value);
                }
            }
            Kind::Tuple(items) => {
                for item in items.iter() {
                    self.skip(schema, *item);
                }
            }
            Kind::Struct(fields) => {
                let mask = self.mask(fields.len());
                for (_, field) in fields.iter().enumerate().filter(|(index, _)| mask.has(*index)) {
                    self.skip(schema, field.ty);
                }
            }
            Kind::Enum(variants) => {
                if let Some(payload) = variants[self.count()].payload {
                    self.skip(schema, payload);
                }
            }
        }
    }

    fn skip_items(&mut self, schema: &Schema, item: TypeRef, len: usize) {
        match schema[item].kind {
            Kind::Scalar(scalar) => {
                self.raw(scalar.size() * len);
            }
            _ => {
                for _ in 0..len {
                    self.skip(schema, item);
                }
            }
        }
    }
}

/// Appends the parts of a packed value. Its methods mirror [`Reader`]'s.
#[derive(Debug)]
pub struct Writer<'a> {
    bytes: &'a mut Vec<u8>,
}

#[expect(missing_docs, reason = "each mirrors the documented method of `Reader`")]
impl<'a> Writer<'a> {
    #[inline]
    pub fn new(bytes: &'a mut Vec<u8>) -> Self {
        Self { bytes }
    }

    #[inline]
    pub fn raw(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    #[inline]
    pub fn flag(&mut self, flag: bool) {
        self.bytes.push(flag.into());
    }

    #[inline]
    pub fn count(&mut self, count: usize) {
        self.raw(&(count as u32).to_le_bytes());
    }

    #[inline]
    pub fn entity(&mut self, word: u64) {
        self.raw(&word.to_le_bytes());
    }

    pub fn text(&mut self, text: &str) {
        self.count(text.len());
        self.raw(text.as_bytes());
    }

    /// Starts a struct with no field set, and gives the place to [`mark`](Self::mark) fields in.
    #[inline]
    pub fn mask(&mut self, fields: usize) -> usize {
        let at = self.bytes.len();
        for _ in 0..fields.div_ceil(8) {
            self.bytes.push(0);
        }
        at
    }

    /// Says that the field at `index` is set.
    #[inline]
    pub fn mark(&mut self, mask: usize, index: usize) {
        self.bytes[mask + index / 8] |= 1 << (index % 8);
    }

    /// Where the next byte goes.
    #[inline]
    pub fn position(&self) -> usize {
        self.bytes.len()
    }

    /// What has been written from `position` on.
    pub fn since(&self, position: usize) -> &[u8] {
        &self.bytes[position..]
    }

    /// Takes back everything from `position` on.
    pub(crate) fn rewind(&mut self, position: usize) {
        self.bytes.truncate(position);
    }

    /// Changes a count that was written at `position`.
    pub(crate) fn recount(&mut self, position: usize, count: usize) {
        self.bytes[position..position + 4].copy_from_slice(&(count as u32).to_le_bytes());
    }
}
