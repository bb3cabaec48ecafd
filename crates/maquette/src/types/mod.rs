//! The schema of a world, with the component behind each of its definitions.

mod engine;
mod filter;
mod gather;
mod requirements;

use std::sync::Arc;

use bevy_ecs::{
    component::{ComponentId, ComponentInfo},
    entity::Entity,
    relationship::RelationshipAccessor,
    world::{EntityRef, World},
};
use bevy_reflect::{Reflect, ReflectFromPtr};
pub(crate) use engine::{ANIMATED, SHOWN};
pub use filter::TypeFilter;
pub(crate) use gather::Gathered;
use hashbrown::HashMap;
use maquette_core::schema::{self, DefinitionRef, Provider, Role, Schema};

use crate::{
    Data, ReflectComputedReferences,
    native::{NativeRef, Natives, Packer, PlainLayout},
    relation::ReflectRelation,
};

pub(crate) struct Types {
    pub schema: Arc<Schema>,
    pub natives: Natives,
    /// One for each definition.
    bindings: Vec<Binding>,
    by_component: HashMap<ComponentId, DefinitionRef>,
    /// `Transform`, then the other components that pass down the hierarchy, which a gap in it would cut off.
    pub propagated: Vec<DefinitionRef>,
    /// Whether any type has an `instantiate` field.
    pub has_grafts: bool,
    /// For each definition, its Rust type if one of its values can be packed in several ways.
    loosely_packed: Vec<Option<NativeRef>>,
}

/// How well a packed value stands for a live one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fidelity {
    Exact,
    /// A handle that code made is packed as unset.
    NamelessHandle,
}

/// How the world holds a definition's values.
pub(crate) enum Binding {
    /// A Rust component or resource.
    Native(NativeComponent),
    /// A declared component or resource, held as [`Data`].
    Declared(ComponentId),
    /// A component or a resource in a host language's layout.
    Hosted(crate::raw::HostComponent),
    /// With the component that holds the pairs.
    NativeRelation(NativeRef, ReflectRelation, ComponentId),
    DeclaredRelation(ComponentId),
    /// A Rust type of data asset.
    Asset(NativeRef, std::any::TypeId),
    /// A Rust type that files cannot spell, or a declared type of data asset.
    Unsupported,
}

pub(crate) struct NativeComponent {
    pub id: ComponentId,
    pub native: NativeRef,
    pub layout: std::alloc::Layout,
    pub from_ptr: ReflectFromPtr,
    pub needs_drop: bool,
    /// With a sample, whose ignored fields and padding every value starts from.
    pub plain: Option<(PlainLayout, Box<dyn Reflect>)>,
    pub relationship: Option<RelationshipAccessor>,
    /// How many components it requires. Those that require more go first in a bundle, so that their values win.
    pub rank: usize,
    /// The components whose required values only the world itself can tell.
    pub unprobed: Vec<DefinitionRef>,
    /// Whether it is immutable, or has hooks that must see a change.
    pub is_reinserted: bool,
    pub computed: Option<ReflectComputedReferences>,
}

impl NativeComponent {
    /// The references that a value computes.
    pub fn computed_by(&self, value: &dyn Reflect) -> Vec<(String, schema::Usage)> {
        let all = self.computed.iter().filter_map(|computed| computed.get(value)).flat_map(|value| value.references());
        all.map(|(asset, usage)| (asset, schema::Usage::ALL[usage as usize])).collect()
    }
}

impl Binding {
    pub fn component_id(&self) -> Option<ComponentId> {
        match self {
            Self::Native(component) => Some(component.id),
            Self::Declared(id) => Some(*id),
            Self::Hosted(component) => Some(component.id()),
            _ => None,
        }
    }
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

    pub fn loosely_packed(&self, definition: DefinitionRef) -> Option<NativeRef> {
        self.loosely_packed[definition.index()]
    }

    /// Whether live values of it are read back into files.
    pub fn is_saved(&self, definition: DefinitionRef) -> bool {
        self.schema[definition].refused.is_none() && !self.schema[definition].metadata.transient
    }

    /// If a component holds something of the game's that saving loses, what to do about it.
    pub fn why_unsaved(&self, info: &ComponentInfo) -> Option<String> {
        let is_derived = matches!(info.relationship_accessor(), Some(RelationshipAccessor::RelationshipTarget { .. }));
        let name = info.name();
        match self.definition_of(info.id()).map(|definition| &self.schema[definition]) {
            _ if is_derived => None,
            Some(known) => known.refused.clone().filter(|_| known.provider != Provider::Engine && !known.metadata.transient),
            None if name.starts_with("maquette::relation::Relations<") => {
                let is_known = self.schema.definitions().any(|(relation, _)| self.holder(relation) == Some(info.id()));
                (!is_known).then(|| "give the relation `#[derive(Reflect)]` and `#[reflect(Relation)]`".into())
            }
            None => (!engine::is_engine(&name)).then(|| {
                "give it `#[derive(Reflect)]` and `#[reflect(Component)]`, with `@Transient` if it is not to be saved".into()
            }),
        }
    }

    /// The relations that files may use.
    pub fn relations(&self) -> impl Iterator<Item = DefinitionRef> {
        let relations = self.schema.definitions().filter(|(_, d)| d.role == Role::Relation && d.refused.is_none());
        relations.map(|(definition, _)| definition)
    }

    /// The entity that holds a resource, if the world has the resource.
    pub fn resource_entity(&self, world: &World, definition: DefinitionRef) -> Option<Entity> {
        world.resource_entities().get(self.binding(definition).component_id()?)
    }

    /// Appends a live component, packed, with entity fields as their bits. `None` if the entity lacks the component, or
    /// files cannot spell its value.
    pub fn read(&self, entity: EntityRef, definition: DefinitionRef, out: &mut Vec<u8>) -> Option<Fidelity> {
        match self.binding(definition) {
            Binding::Native(component) if component.plain.is_some() => {
                crate::raw::read_plain(entity, component, out).map(|()| Fidelity::Exact)
            }
            Binding::Native(component) => self.pack(component.native, crate::raw::reflect(entity, component)?, out),
            Binding::Hosted(component) => component.read(entity, out).map(|()| Fidelity::Exact),
            Binding::Declared(id) => crate::raw::data(entity, *id).map(|data| {
                out.extend_from_slice(data.bytes());
                Fidelity::Exact
            }),
            _ => None,
        }
    }

    /// Calls `found` with the target and the packed data of each of an entity's pairs of a relation.
    pub fn read_pairs(&self, entity: EntityRef, relation: DefinitionRef, found: &mut dyn FnMut(Entity, &[u8])) {
        match self.binding(relation) {
            Binding::NativeRelation(native, reflect, _) => (reflect.pairs)(entity, &mut |target, data| {
                let mut packed = Vec::new();
                if self.pack(*native, data, &mut packed).is_some() {
                    found(target, &packed);
                }
            }),
            _ => crate::declared::pairs(entity, relation)
                .for_each(|(target, data): (_, &Data)| found(target, data.bytes())),
        }
    }

    /// Appends the data of one pair. Gives whether there is that pair.
    pub fn read_pair(&self, entity: EntityRef, relation: DefinitionRef, target: Entity, out: &mut Vec<u8>) -> bool {
        match self.binding(relation) {
            Binding::NativeRelation(native, reflect, _) => {
                (reflect.pair)(entity, target).and_then(|data| self.pack(*native, data, out)).is_some()
            }
            _ => crate::declared::pair(entity, relation, target)
                .map(|data| out.extend_from_slice(data.bytes()))
                .is_some(),
        }
    }

    pub fn pack(&self, native: NativeRef, value: &dyn Reflect, out: &mut Vec<u8>) -> Option<Fidelity> {
        let bits = &mut Entity::to_bits;
        let mut packer = Packer::new(&self.natives, bits, out);
        packer.value(native, value.as_partial_reflect())?;
        Some(if packer.has_nameless_handle { Fidelity::NamelessHandle } else { Fidelity::Exact })
    }
}
