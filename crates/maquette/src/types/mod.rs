//! The schema of a world, with the component behind each of its definitions, and the reading of live values by it.

mod bevy_classes;
mod binding;
pub(crate) mod declared;
mod engine;
mod gather;
mod keeping;
mod order;
mod reflect;
mod requirements;

use std::sync::Arc;

use bevy_ecs::{component::ComponentId, prelude::*};
use bevy_reflect::Reflect;
pub(crate) use binding::{Binding, HostTypes, NativeBinding};
pub(crate) use engine::{ANIMATED_BY_PATH, EngineClasses};
pub use engine::{Class, Classified};
pub(crate) use gather::{CodeTypes, has_change_hooks};
use hashbrown::HashMap;
pub(crate) use keeping::{DerivedParts, StandIn, StandIns, components};
use maquette_core::{
    Diagnostic,
    schema::{DefinitionRef, Role, Schema},
    value::{EntityField, Packed},
};
pub(crate) use reflect::{Decoder, Encoder, Names, NativeRef, Natives, part_mut};
pub(crate) use requirements::RunTimeRequirements;

/// Entity fields hold live entities.
pub(crate) enum Live {}

impl EntityField for Live {
    type Target = Entity;

    fn encode(target: Entity) -> u64 {
        target.to_bits()
    }

    fn decode(word: u64) -> Entity {
        Entity::try_from_bits(word).unwrap_or(Entity::PLACEHOLDER)
    }
}

/// How well a packed value stands for a live one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fidelity {
    Exact,
    /// A handle that code made is packed as unset.
    NamelessHandle,
}

/// Some of [`Types::propagated`], with a bit for each.
pub(crate) type PropagatedSet = u8;

/// All types that the scenes of one world may use.
pub(crate) struct Types {
    pub schema: Arc<Schema>,
    pub natives: Natives,
    /// One for each definition.
    bindings: Vec<Binding>,
    by_component: HashMap<ComponentId, DefinitionRef>,
    pub transform: Option<DefinitionRef>,
    /// `None` in an app without Bevy's cameras.
    pub visibility: Option<DefinitionRef>,
    /// Those two. They pass down the hierarchy, so an ancestor that lacks one would cut it off.
    pub propagated: Vec<DefinitionRef>,
    pub keeping: keeping::Keeping,
    /// The components that have `instantiate` fields.
    pub instantiating: Vec<DefinitionRef>,
    /// For each definition, its Rust type if equal values of it can be packed as different bytes.
    without_one_encoding: Vec<Option<NativeRef>>,
}

impl Types {
    #[inline]
    pub fn binding(&self, definition: DefinitionRef) -> &Binding {
        &self.bindings[definition.index()]
    }

    pub fn definition_of(&self, id: ComponentId) -> Option<DefinitionRef> {
        self.by_component.get(&id).copied()
    }

    /// The component that holds a definition's values or pairs.
    pub fn holder(&self, definition: DefinitionRef) -> Option<ComponentId> {
        match self.binding(definition) {
            Binding::NativeRelation(.., id) | Binding::DeclaredRelation(id) => Some(*id),
            other => other.component_id(),
        }
    }

    /// Whether an entity has the component that holds a definition's values or pairs.
    pub fn is_on(&self, entity: EntityRef, definition: DefinitionRef) -> bool {
        self.holder(definition).is_some_and(|id| entity.contains_id(id))
    }

    /// The definitions in a set of propagated ones.
    pub fn propagated_in(&self, set: PropagatedSet) -> impl Iterator<Item = DefinitionRef> {
        let numbered = self.propagated.iter().copied().enumerate();
        numbered.filter(move |(bit, _)| set >> bit & 1 == 1).map(|(_, definition)| definition)
    }

    /// A definition's Rust type, if equal values of it can be packed as different bytes.
    pub fn without_one_encoding(&self, definition: DefinitionRef) -> Option<NativeRef> {
        self.without_one_encoding[definition.index()]
    }

    /// Whether a definition is one of the resources that hold a game's `States`.
    pub fn is_state(&self, definition: DefinitionRef) -> bool {
        self.schema[definition].path.as_ref().is_some_and(|path| path.starts_with("bevy_state::state::resources::"))
    }

    /// Whether one of `among` requires a component with a value that only the world knows.
    pub fn is_required_at_run_time(
        &self,
        definition: DefinitionRef,
        mut among: impl Iterator<Item = DefinitionRef>,
    ) -> bool {
        among.any(
            |other| matches!(self.binding(other), Binding::Native(it) if it.required_at_run_time.contains(&definition)),
        )
    }

    /// The saved components that some of `present` require, and that are not among them. The game has removed those.
    pub fn lacking(&self, present: &[DefinitionRef]) -> Vec<DefinitionRef> {
        let required =
            present.iter().flat_map(|&definition| &self.schema[definition].requires).map(|(required, _)| *required);
        let mut lacking: Vec<_> =
            required.filter(|required| self.is_saved(*required) && !present.contains(required)).collect();
        lacking.sort_unstable();
        lacking.dedup();
        lacking
    }

    /// Takes a component off an entity, if both are there.
    pub fn remove(&self, world: &mut World, entity: Entity, definition: DefinitionRef) {
        if let Some(id) = self.holder(definition)
            && let Ok(mut entity) = world.get_entity_mut(entity)
        {
            entity.remove_by_id(id);
        }
    }

    /// The saved components that an entity has, or the saved resource that it holds.
    pub fn saved_on(&self, world: &World, entity: Entity) -> Vec<DefinitionRef> {
        let Ok(entity) = world.get_entity(entity) else { return Vec::new() };
        entity
            .archetype()
            .iter_components()
            .filter_map(|id| self.definition_of(id))
            .filter(|&it| self.is_saved(it))
            .collect()
    }

    /// A warning for each field of a definition that saving drops, because files cannot spell it.
    pub fn unsaved_fields(&self, definition: DefinitionRef) -> Vec<Diagnostic> {
        self.binding(definition).native().map(|native| self.natives.unsaved_fields(native)).unwrap_or_default()
    }

    /// The relations that files may use.
    pub fn relations(&self) -> impl Iterator<Item = DefinitionRef> {
        let relations = self.schema.definitions().filter(|(_, it)| it.role == Role::Relation && it.refused.is_none());
        relations.map(|(definition, _)| definition)
    }

    /// The entity that holds a resource, if the world has the resource.
    pub fn resource_entity(&self, world: &World, definition: DefinitionRef) -> Option<Entity> {
        world.resource_entities().get(self.binding(definition).component_id()?)
    }

    /// Puts a live component into `out`. `None` if the entity lacks the component, or files cannot hold its value.
    #[inline]
    pub fn read(
        &self,
        world: &World,
        entity: Entity,
        definition: DefinitionRef,
        out: &mut Packed<Live>,
    ) -> Option<Fidelity> {
        self.append_live(world, entity, definition, None, out.refill())
    }

    /// Like [`read`](Self::read), but appends. After a failure, `out` may have a part of the value.
    #[inline]
    pub fn append_live(
        &self,
        world: &World,
        entity: Entity,
        definition: DefinitionRef,
        names: Names,
        out: &mut Vec<u8>,
    ) -> Option<Fidelity> {
        match self.binding(definition) {
            Binding::Native(binding) if binding.component.is_flat() => {
                binding.component.read_flat(world, entity, out)?
            }
            Binding::Native(binding) => {
                return self.append(binding.native, binding.component.get(world, entity)?, names, out);
            }
            Binding::Hosted(component) => component.read(world, entity, out)?,
            Binding::Declared(declared) => out.extend_from_slice(declared.get(world, entity)?.bytes()),
            _ => return None,
        }
        Some(Fidelity::Exact)
    }

    /// The target and the data of each of an entity's pairs of a relation.
    pub fn read_pairs(&self, entity: EntityRef, relation: DefinitionRef) -> Vec<(Entity, Packed<Live>)> {
        let Binding::NativeRelation(native, reflect, _) = self.binding(relation) else {
            let pairs = declared::pairs(entity, relation);
            return pairs.map(|(target, data)| (target, Packed::from_bytes(data.bytes()))).collect();
        };
        let mut pairs = Vec::new();
        (reflect.pairs)(entity, &mut |target, data| {
            let mut packed = Packed::default();
            if self.encode(*native, data, &mut packed).is_some() {
                pairs.push((target, packed));
            }
        });
        pairs
    }

    /// Puts the data of one pair into `out`. `None` if there is no such pair, or files cannot hold its data.
    pub fn read_pair(
        &self,
        entity: EntityRef,
        relation: DefinitionRef,
        target: Entity,
        out: &mut Packed<Live>,
    ) -> Option<Fidelity> {
        if let Binding::NativeRelation(native, reflect, _) = self.binding(relation) {
            return self.encode(*native, (reflect.pair)(entity, target)?, out);
        }
        out.refill().extend_from_slice(declared::pair(entity, relation, target)?.bytes());
        Some(Fidelity::Exact)
    }

    /// The entities that have `target` in a pair of a relation.
    pub fn sources(&self, world: &World, target: Entity, relation: DefinitionRef) -> Vec<Entity> {
        match self.binding(relation) {
            Binding::NativeRelation(_, reflect, _) => world.get_entity(target).map(reflect.sources).unwrap_or_default(),
            _ => declared::sources(world, target, relation),
        }
    }

    /// Puts a Rust value into `out`. `None` if files cannot hold it.
    pub fn encode(&self, native: NativeRef, value: &dyn Reflect, out: &mut Packed<Live>) -> Option<Fidelity> {
        self.append(native, value, None, out.refill())
    }

    /// Like [`encode`](Self::encode), but appends.
    pub fn append(&self, native: NativeRef, value: &dyn Reflect, names: Names, out: &mut Vec<u8>) -> Option<Fidelity> {
        let entity = &mut Live::encode;
        let mut encoder = Encoder::new(&self.natives, entity, out);
        encoder.names = names.map(|(made, named)| (made, &mut *named));
        encoder.value(native, value.as_partial_reflect())?;
        Some(if encoder.has_nameless_handle { Fidelity::NamelessHandle } else { Fidelity::Exact })
    }
}
