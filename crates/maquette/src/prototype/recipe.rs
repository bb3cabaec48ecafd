//! The values of a prototype, each kept in the form that is fastest to copy.

use std::ops::Range;

use bevy_asset::UntypedHandle;
use bevy_ecs::{entity::Entity, world::World};
use bevy_reflect::Reflect;
use maquette_core::{
    Code, Diagnostic, Row,
    schema::DefinitionRef,
    value::{self, EntityWord, Leaf},
};

use super::Item;
use crate::{
    Data, declared,
    native::{NativeRef, Unpacker},
    raw::{Batch, Bits, Modify},
    stage::Stage,
    types::{Binding, NativeComponent},
};

/// Where a value is kept in a [`Stock`].
#[derive(Clone, Copy, Debug)]
pub(crate) enum Recipe {
    /// Copy the bits at this offset.
    Bits(u32),
    /// See this one of `others`.
    Other(u32),
}

enum Other {
    /// Copy the bits, then fill in entity fields.
    Bits {
        at: usize,
        links: Range<u32>,
    },
    /// Clone through reflection, which uses `Clone` where the type reflects that.
    Cloned(Box<dyn Reflect>),
    /// Make it anew from this packed value: it cannot be cloned, or has entities in collections.
    Rebuilt(Box<[u8]>),
    Declared {
        data: Data,
        links: Range<u32>,
    },
}

/// The entities of one instance, as one of them sees them.
#[derive(Clone, Copy)]
pub(crate) struct Targets<'a> {
    pub entities: &'a [Entity],
    pub row: Row,
}

impl Targets<'_> {
    #[inline]
    pub fn at(self, offset: i32) -> Entity {
        self.entities[self.row.wrapping_add_signed(offset) as usize]
    }

    pub fn of_word(self, word: u64) -> Entity {
        if let EntityWord::Offset(offset) = EntityWord::decode(word) { self.at(offset) } else { Entity::PLACEHOLDER }
    }
}

#[derive(Default)]
pub(crate) struct Stock {
    bits: Bits,
    others: Vec<Other>,
    /// Where an entity field lies in its value, and the target's row minus the owner's.
    links: Vec<(usize, i32)>,
    /// Those that the values have asked the asset server for.
    pub handles: Vec<UntypedHandle>,
}

impl Stock {
    /// Keeps a whole packed value.
    pub(super) fn add(
        &mut self,
        stage: &Stage,
        definition: DefinitionRef,
        packed: &[u8],
    ) -> Result<Recipe, Box<Diagnostic>> {
        let types = &stage.types;
        let (ty, first_link) = (types.schema[definition].ty, self.links.len());
        if types.schema[ty].contains.entities {
            value::visit(&types.schema, ty, packed, |leaf, _| {
                if let Leaf::Entity { at, word, .. } = leaf {
                    let offset = if let EntityWord::Offset(offset) = EntityWord::decode(word) { offset } else { 0 };
                    self.links.push((at, offset));
                }
            });
        }
        let links = first_link as u32..self.links.len() as u32;
        let other = match types.binding(definition) {
            Binding::Native(component) => self.native(stage, component, packed, links)?,
            Binding::NativeRelation(native, ..) => {
                let value = self.build(stage, *native, packed)?;
                if links.is_empty() && value.reflect_clone().is_ok() {
                    Other::Cloned(value)
                } else {
                    Other::Rebuilt(packed.into())
                }
            }
            Binding::Hosted(component) => {
                component.check(packed)?;
                match links.is_empty().then(|| component.keep(&mut self.bits, packed)).flatten() {
                    Some(at) => Other::Bits { at, links },
                    None => Other::Declared { data: Data::new(packed), links },
                }
            }
            _ => Other::Declared { data: Data::new(packed), links },
        };
        if let Other::Bits { at, links } = &other
            && let (true, Ok(at)) = (links.is_empty(), u32::try_from(*at))
        {
            return Ok(Recipe::Bits(at));
        }
        self.others.push(other);
        Ok(Recipe::Other(self.others.len() as u32 - 1))
    }

    fn native(
        &mut self,
        stage: &Stage,
        component: &NativeComponent,
        packed: &[u8],
        links: Range<u32>,
    ) -> Result<Other, Box<Diagnostic>> {
        let own_links = links.start as usize..;
        if let Some(bevy_ecs::relationship::RelationshipAccessor::Relationship {
            allow_self_referential: false, ..
        }) = component.relationship
            && matches!(self.links[own_links.clone()], [(_, 0)])
        {
            let error = Diagnostic::error(Code::InvalidValue, "this relationship cannot point at its own entity");
            return Err(Box::new(error.hint("name another entity")));
        }
        if let Some(plain) = component.plain.as_ref().filter(|_| Bits::suits(component)) {
            self.links[own_links].iter_mut().zip(&plain.0.entities).for_each(|(link, (_, offset))| link.0 = *offset);
            return Ok(Other::Bits { at: self.bits.push_plain(component, plain, packed), links });
        }
        let value = self.build(stage, component.native, packed)?;
        if value.reflect_clone().is_err() {
            return Ok(Other::Rebuilt(packed.into()));
        }
        let offsets = Bits::suits(component).then(|| stage.types.natives.entity_offsets(component.native, &*value));
        Ok(match offsets.flatten().filter(|offsets| offsets.len() == links.len()) {
            Some(offsets) => {
                self.links[own_links].iter_mut().zip(offsets).for_each(|(link, offset)| link.0 = offset);
                Other::Bits { at: self.bits.push(component, &*value), links }
            }
            None if links.is_empty() => Other::Cloned(value),
            None => Other::Rebuilt(packed.into()),
        })
    }

    fn build(&mut self, stage: &Stage, native: NativeRef, packed: &[u8]) -> Result<Box<dyn Reflect>, Box<Diagnostic>> {
        let placeholder = &mut |_| Entity::PLACEHOLDER;
        let mut unpacker = Unpacker::new(&stage.types.natives, &stage.handles, placeholder, packed);
        let value = unpacker.value(native)?;
        self.handles.append(&mut unpacker.loading);
        Ok(value)
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.bits.shrink_to_fit();
        self.others.shrink_to_fit();
    }

    /// Adds a copy of a component or a resource to a batch.
    #[inline]
    pub fn add_to(&self, batch: &mut Batch, stage: &Stage, item: &Item, targets: Targets, modify: Modify) {
        match (item.recipe, stage.types.binding(item.definition), modify) {
            (Recipe::Bits(at), Binding::Native(component), None) => batch.add_bits(component, &self.bits, at as usize),
            (Recipe::Bits(at), Binding::Native(component), modify) => {
                batch.add_changed_bits(component, (&self.bits, at as usize), std::iter::empty(), modify);
            }
            (Recipe::Bits(at), Binding::Hosted(component), _) => {
                batch.add_hosted_bits(component, &self.bits, at as usize)
            }
            (Recipe::Other(other), binding, modify) => {
                self.add_other_to(batch, stage, binding, &self.others[other as usize], targets, modify)
            }
            (Recipe::Bits(_), ..) => unreachable!("packed data is not kept as bits"),
        }
    }

    fn add_other_to(
        &self,
        batch: &mut Batch,
        stage: &Stage,
        binding: &Binding,
        other: &Other,
        targets: Targets,
        modify: Modify,
    ) {
        match (binding, other) {
            (Binding::Native(component), Other::Bits { at, links }) => {
                batch.add_changed_bits(component, (&self.bits, *at), self.linked(links, targets), modify);
            }
            (Binding::Native(component), _) => {
                let mut value = copy(stage, component.native, other, targets);
                modify.into_iter().for_each(|modify| modify(value.as_any_mut()));
                batch.add_reflected(component, value);
            }
            (Binding::Declared(id), Other::Declared { data, links }) => {
                batch.add_data(*id, self.data(data, links, targets))
            }
            (Binding::Hosted(component), Other::Bits { at, .. }) => batch.add_hosted_bits(component, &self.bits, *at),
            (Binding::Hosted(component), Other::Declared { data, links }) => {
                batch.add_hosted(component, self.data(data, links, targets).bytes())
            }
            _ => unreachable!("a component's value is kept as its binding asks"),
        }
    }

    /// Gives `source` a copy of a pair.
    pub fn relate(&self, world: &mut World, stage: &Stage, item: &Item, targets: Targets, offset: i32) {
        let Recipe::Other(other) = item.recipe else { unreachable!("pairs are not kept as bits") };
        let (source, target) = (targets.at(0), targets.at(offset));
        match (stage.types.binding(item.definition), &self.others[other as usize]) {
            (Binding::NativeRelation(native, relation, _), other) => {
                (relation.relate)(world, source, target, copy(stage, *native, other, targets));
            }
            (_, Other::Declared { data, links }) => {
                declared::relate(world, source, target, item.definition, self.data(data, links, targets));
            }
            _ => unreachable!("a pair's data is kept as its binding asks"),
        }
    }

    fn linked(&self, links: &Range<u32>, targets: Targets) -> impl Iterator<Item = (usize, Entity)> {
        self.links[links.start as usize..links.end as usize].iter().map(move |&(at, offset)| (at, targets.at(offset)))
    }

    fn data(&self, data: &Data, links: &Range<u32>, targets: Targets) -> Data {
        let mut data = data.clone();
        self.linked(links, targets).for_each(|(at, entity)| data.set_entity(at, entity));
        data
    }
}

fn copy(stage: &Stage, native: NativeRef, other: &Other, targets: Targets) -> Box<dyn Reflect> {
    let copy = match other {
        Other::Cloned(value) => value.reflect_clone().ok(),
        Other::Rebuilt(packed) => {
            Unpacker::new(&stage.types.natives, &stage.handles, &mut |word| targets.of_word(word), packed)
                .value(native)
                .ok()
        }
        _ => None,
    };
    copy.expect("preparing has copied this value in the same way")
}
