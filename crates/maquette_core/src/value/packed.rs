//! Packed values that say in their type what their entity fields hold.

use std::{fmt, marker::PhantomData, ops::Deref};

use super::{EntityWord, FieldPath, Rewrite, diff, merge3, rewrite};
use crate::types::{Schema, TypeRef};

/// One meaning of the eight bytes of an entity field.
pub trait EntityField {
    /// What such a field names.
    type Target;

    /// The bytes for a target.
    fn encode(target: Self::Target) -> u64;

    /// The target for some bytes.
    fn decode(word: u64) -> Self::Target;
}

/// Entity fields count from their owner's row, as in a composed scene.
#[derive(Debug)]
pub enum Offsets {}

impl EntityField for Offsets {
    type Target = EntityWord;

    fn encode(target: EntityWord) -> u64 {
        target.encode()
    }

    fn decode(word: u64) -> EntityWord {
        EntityWord::decode(word)
    }
}

/// Entity fields hold rows of one scene, or `None` for a target that it lacks.
#[derive(Debug)]
pub enum Rows {}

impl EntityField for Rows {
    type Target = Option<u32>;

    fn encode(target: Option<u32>) -> u64 {
        target.map_or(u64::MAX, u64::from)
    }

    fn decode(word: u64) -> Option<u32> {
        u32::try_from(word).ok()
    }
}

/// A packed value whose entity fields have the meaning `E`, so that values of two meanings cannot be compared or merged
/// by mistake.
pub struct Packed<E>(Vec<u8>, PhantomData<fn() -> E>);

impl<E: EntityField> Packed<E> {
    /// Takes bytes whose entity fields have this meaning already, or that have none.
    pub fn from_bytes(bytes: impl Into<Vec<u8>>) -> Self {
        Self(bytes.into(), PhantomData)
    }

    /// Empties it and gives its buffer, to write another value into.
    #[inline]
    pub fn refill(&mut self) -> &mut Vec<u8> {
        self.0.clear();
        &mut self.0
    }

    /// A copy whose entity fields have another meaning. Where `map` gives `None`, the field is left out as
    /// [`Rewrite::entity`] describes. The result is `None` if the value is not whole.
    pub fn map_whole<F: EntityField>(
        &self,
        schema: &Schema,
        ty: TypeRef,
        map: impl FnMut(E::Target) -> Option<F::Target>,
    ) -> Option<Packed<F>> {
        self.map(schema, ty, false, map)
    }

    /// Like [`map_whole`](Self::map_whole), for a value whose structs may lack fields.
    pub fn map_patch<F: EntityField>(
        &self,
        schema: &Schema,
        ty: TypeRef,
        map: impl FnMut(E::Target) -> Option<F::Target>,
    ) -> Option<Packed<F>> {
        self.map(schema, ty, true, map)
    }

    fn map<F: EntityField>(
        &self,
        schema: &Schema,
        ty: TypeRef,
        is_patch: bool,
        mut map: impl FnMut(E::Target) -> Option<F::Target>,
    ) -> Option<Packed<F>> {
        let entity = &mut |word, _: &FieldPath| map(E::decode(word)).map(F::encode);
        let mut mapped = Packed::default();
        rewrite(schema, ty, &self.0, Rewrite { is_patch, ..Rewrite::whole(entity) }, &mut mapped.0).then_some(mapped)
    }

    /// Becomes the smallest patch from `old` to `new`. Gives whether they differ.
    #[inline]
    pub fn set_to_diff(&mut self, schema: &Schema, ty: TypeRef, old: &Self, new: &Self) -> bool {
        diff(schema, ty, old, new, self.refill())
    }

    /// Becomes `live` with the change from `old` to `new` made to it. Where both changed one field, `keeps_live` decides.
    pub fn set_to_merge(&mut self, schema: &Schema, ty: TypeRef, [old, new, live]: [&Self; 3], keeps_live: bool) {
        merge3(schema, ty, [old, new, live], keeps_live, self.refill());
    }
}

impl<E> Deref for Packed<E> {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.0
    }
}

// Deriving these would ask the same traits of `E`, which is only a tag.
impl<E> Default for Packed<E> {
    fn default() -> Self {
        Self(Vec::new(), PhantomData)
    }
}

impl<E> Clone for Packed<E> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), PhantomData)
    }
}

impl<E> PartialEq for Packed<E> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<E> fmt::Debug for Packed<E> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Packed").field(&self.0).finish()
    }
}
