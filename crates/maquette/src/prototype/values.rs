//! The values of a prototype, each kept in the form that is fastest to copy.

use std::ops::Range;

use bevy_asset::UntypedHandle;
use bevy_ecs::{entity::Entity, relationship::RelationshipAccessor, world::World};
use bevy_reflect::Reflect;
use maquette_core::{
    Code, Diagnostic, Row,
    schema::DefinitionRef,
    value::{self, EntityWord, Leaf},
};

use super::Item;
use crate::{
    context::SceneContext,
    raw::{Batch, Bits, BitsIndex, Data, Modify},
    types::{Binding, Decoder, NativeBinding, NativeRef, declared},
};

/// Where a value is kept in a [`ValueStorage`].
#[derive(Clone, Copy, Debug)]
pub(crate) enum ValueSlot {
    /// Its bits are copied as they are.
    Bits(BitsIndex),
    /// It takes more work, which this one of `others` describes.
    Other(u32),
}

/// How a value is copied. `links` are its entity fields, as a range of [`ValueStorage::links`].
enum Stored {
    /// Copy the bits, then fill in the entity fields.
    Bits { index: BitsIndex, links: Range<u32> },
    /// Fill in the entity fields of the packed value. A declared component is just that; a host's type and a flat Rust
    /// type are made from it.
    Packed { data: Data, links: Range<u32> },
    /// Clone through reflection, which uses `Clone` where the type reflects that.
    Cloned(Box<dyn Reflect>),
    /// Build it anew from this packed value, because it cannot be cloned or has entity fields.
    Rebuilt(Box<[u8]>),
}

/// An entity field of a kept value.
#[derive(Clone, Copy)]
struct Link {
    /// Its position in the packed value.
    at: usize,
    /// The target's row minus the owner's.
    offset: i32,
}

/// The entities of one instance, as the one at `row` sees them.
#[derive(Clone, Copy)]
pub(crate) struct Targets<'a> {
    pub entities: &'a [Entity],
    pub row: Row,
}

impl Targets<'_> {
    #[inline]
    pub fn owner(self) -> Entity {
        self.at(0)
    }

    #[inline]
    pub fn at(self, offset: i32) -> Entity {
        self.entities[self.row.wrapping_add_signed(offset) as usize]
    }

    /// The entity that a scene's entity field names.
    pub fn of_word(self, word: u64) -> Entity {
        if let EntityWord::Offset(offset) = EntityWord::decode(word) { self.at(offset) } else { Entity::PLACEHOLDER }
    }
}

pub(crate) struct ValueStorage {
    bits: Bits,
    others: Vec<Stored>,
    links: Vec<Link>,
    /// The handles that the values have asked the asset server for.
    pub(super) handles: Vec<UntypedHandle>,
}

type Outcome<T> = Result<T, Box<Diagnostic>>;

impl ValueStorage {
    pub(super) fn new(context: &SceneContext) -> Self {
        Self { bits: Bits::new(context.world), others: Vec::new(), links: Vec::new(), handles: Vec::new() }
    }

    /// Keeps a whole packed value.
    pub(super) fn add(
        &mut self,
        context: &SceneContext,
        definition: DefinitionRef,
        packed: &[u8],
    ) -> Outcome<ValueSlot> {
        let links = self.add_links(context, definition, packed);
        let stored = match context.types.binding(definition) {
            Binding::Native(binding) => self.store_native(context, binding, packed, links)?,
            Binding::NativeRelation(native, ..) => {
                let value = self.build(context, *native, packed)?;
                cloned_or_rebuilt(value, packed, &links)
            }
            Binding::Hosted(component) => {
                component.check(packed)?;
                if links.is_empty()
                    && let Some(index) = self.bits.push_hosted(component, packed)
                {
                    Stored::Bits { index, links }
                } else {
                    Stored::Packed { data: Data::new(packed), links }
                }
            }
            _ => Stored::Packed { data: Data::new(packed), links },
        };
        if let Stored::Bits { index, links } = &stored
            && links.is_empty()
        {
            return Ok(ValueSlot::Bits(*index));
        }
        self.others.push(stored);
        Ok(ValueSlot::Other(self.others.len() as u32 - 1))
    }

    fn add_links(&mut self, context: &SceneContext, definition: DefinitionRef, packed: &[u8]) -> Range<u32> {
        let schema = &*context.types.schema;
        let first = self.links.len() as u32;
        if schema[schema[definition].ty].contains.entities {
            value::visit(schema, schema[definition].ty, packed, |leaf, _| {
                if let Leaf::Entity { at, word, .. } = leaf {
                    let offset = if let EntityWord::Offset(offset) = EntityWord::decode(word) { offset } else { 0 };
                    self.links.push(Link { at, offset });
                }
            });
        }
        first..self.links.len() as u32
    }

    fn store_native(
        &mut self,
        context: &SceneContext,
        binding: &NativeBinding,
        packed: &[u8],
        links: Range<u32>,
    ) -> Outcome<Stored> {
        if let Some(RelationshipAccessor::Relationship { allow_self_referential: false, .. }) = binding.relationship
            && matches!(self.links(&links), [Link { offset: 0, .. }])
        {
            let error = Diagnostic::error(Code::InvalidValue, "this relationship cannot point at its own entity");
            return Err(Box::new(error.hint("name another entity")));
        }
        if binding.component.is_flat() {
            return Ok(match self.bits.push_flat(&binding.component, packed) {
                Some(index) => Stored::Bits { index, links },
                None => Stored::Packed { data: Data::new(packed), links },
            });
        }
        let value = self.build(context, binding.native, packed)?;
        Ok(match self.bits.push(&binding.component, &*value, links.len()) {
            Some(index) => Stored::Bits { index, links },
            None => cloned_or_rebuilt(value, packed, &links),
        })
    }

    fn build(&mut self, context: &SceneContext, native: NativeRef, packed: &[u8]) -> Outcome<Box<dyn Reflect>> {
        let placeholder = &mut |_| Entity::PLACEHOLDER;
        let mut decoder = Decoder::new(&context.types.natives, &context.handles, placeholder, packed);
        let value = decoder.value(native)?;
        self.handles.append(&mut decoder.loading);
        Ok(value)
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.bits.shrink_to_fit();
        self.others.shrink_to_fit();
    }

    /// Adds a copy of a component or a resource to a batch. `modify` changes only a Rust value.
    #[inline]
    pub fn add_to(&self, batch: &mut Batch, context: &SceneContext, item: &Item, targets: Targets, modify: Modify) {
        match item.slot {
            ValueSlot::Bits(index) if modify.is_none() => batch.add_bits(&self.bits, index),
            ValueSlot::Bits(index) => batch.add_changed_bits(&self.bits, index, std::iter::empty(), modify),
            ValueSlot::Other(other) => {
                self.add_other_to(batch, context, item.definition, &self.others[other as usize], targets, modify);
            }
        }
    }

    fn add_other_to(
        &self,
        batch: &mut Batch,
        context: &SceneContext,
        definition: DefinitionRef,
        stored: &Stored,
        targets: Targets,
        modify: Modify,
    ) {
        match (context.types.binding(definition), stored) {
            (_, Stored::Bits { index, links }) => {
                let entities = self.links(links).iter().map(|link| targets.at(link.offset));
                batch.add_changed_bits(&self.bits, *index, entities, modify);
            }
            (Binding::Native(binding), _) => {
                let mut value = match stored {
                    Stored::Packed { data, links } => {
                        let made = binding.component.make_flat(self.linked(data, links, targets).bytes());
                        made.expect("a flat type has a default, or has been cloned before")
                    }
                    _ => copy(context, binding.native, stored, targets),
                };
                if let Some(modify) = modify {
                    modify(value.as_any_mut());
                }
                batch.add_reflected(&binding.component, value);
            }
            (Binding::Declared(declared), Stored::Packed { data, links }) => {
                batch.add_data(*declared, self.linked(data, links, targets));
            }
            (Binding::Hosted(component), Stored::Packed { data, links }) => {
                batch.add_hosted(component, self.linked(data, links, targets).bytes());
            }
            _ => unreachable!("a component's value is kept as its binding asks"),
        }
    }

    /// Gives the owner of `targets` a copy of a pair, whose target is `offset` rows on.
    pub fn relate(&self, world: &mut World, context: &SceneContext, item: &Item, targets: Targets, offset: i32) {
        let ValueSlot::Other(other) = item.slot else { unreachable!("pairs are not kept as bits") };
        let source = targets.owner();
        let target = targets.at(offset);
        match (context.types.binding(item.definition), &self.others[other as usize]) {
            (Binding::NativeRelation(native, relation, _), stored) => {
                (relation.relate)(world, source, target, copy(context, *native, stored, targets));
            }
            (_, Stored::Packed { data, links }) => {
                declared::relate(world, source, target, item.definition, self.linked(data, links, targets));
            }
            _ => unreachable!("a pair's data is kept as its binding asks"),
        }
    }

    fn links(&self, links: &Range<u32>) -> &[Link] {
        &self.links[links.start as usize..links.end as usize]
    }

    /// A copy of a packed value with an instance's entities in its entity fields.
    fn linked(&self, data: &Data, links: &Range<u32>, targets: Targets) -> Data {
        let mut data = data.clone();
        for link in self.links(links) {
            data.set_entity(link.at, targets.at(link.offset));
        }
        data
    }
}

fn cloned_or_rebuilt(value: Box<dyn Reflect>, packed: &[u8], links: &Range<u32>) -> Stored {
    if links.is_empty() && value.reflect_clone().is_ok() {
        Stored::Cloned(value)
    } else {
        Stored::Rebuilt(packed.into())
    }
}

fn copy(context: &SceneContext, native: NativeRef, stored: &Stored, targets: Targets) -> Box<dyn Reflect> {
    let copy = match stored {
        Stored::Cloned(value) => value.reflect_clone().ok(),
        Stored::Rebuilt(packed) => {
            let entity = &mut |word| targets.of_word(word);
            Decoder::new(&context.types.natives, &context.handles, entity, packed).value(native).ok()
        }
        _ => None,
    };
    copy.expect("preparing has copied this value in the same way")
}
