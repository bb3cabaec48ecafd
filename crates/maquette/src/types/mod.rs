//! The schema of a world, with the component behind each of its definitions.

mod engine;
mod filter;
mod gather;
mod requirements;

use std::sync::Arc;

use bevy_ecs::{
    component::ComponentId,
    entity::Entity,
    relationship::RelationshipAccessor,
    world::{EntityRef, World},
};
use bevy_reflect::{Reflect, ReflectFromPtr};
pub use filter::TypeFilter;
pub(crate) use gather::Gathered;
use hashbrown::HashMap;
use maquette_core::schema::{DefinitionRef, Role, Schema};

use crate::{
    Data,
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
}

/// How the world holds a definition's values.
pub(crate) enum Binding {
    /// A Rust component or resource.
    Native(NativeComponent),
    /// A declared component or resource, held as [`Data`].
    Declared(ComponentId),
    NativeRelation(NativeRef, ReflectRelation),
    DeclaredRelation,
    /// A Rust type that files cannot spell.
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
}

impl Binding {
    pub fn component_id(&self) -> Option<ComponentId> {
        match self {
            Self::Native(component) => Some(component.id),
            Self::Declared(id) => Some(*id),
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
    pub fn read(&self, entity: EntityRef, definition: DefinitionRef, out: &mut Vec<u8>) -> Option<()> {
        match self.binding(definition) {
            Binding::Native(component) => self.pack(component.native, crate::raw::reflect(entity, component)?, out),
            Binding::Declared(id) => crate::raw::data(entity, *id).map(|data| out.extend_from_slice(data.bytes())),
            _ => None,
        }
    }

    /// Calls `found` with the target and the packed data of each of an entity's pairs of a relation.
    pub fn read_pairs(&self, entity: EntityRef, relation: DefinitionRef, found: &mut dyn FnMut(Entity, &[u8])) {
        match self.binding(relation) {
            Binding::NativeRelation(native, reflect) => (reflect.pairs)(entity, &mut |target, data| {
                let mut packed = Vec::new();
                if self.pack(*native, data, &mut packed).is_some() {
                    found(target, &packed);
                }
            }),
            _ => crate::declared::pairs(entity, relation)
                .for_each(|(target, data): (_, &Data)| found(target, data.bytes())),
        }
    }

    fn pack(&self, native: NativeRef, value: &dyn Reflect, out: &mut Vec<u8>) -> Option<()> {
        Packer::new(&self.natives, &mut Entity::to_bits, out).value(native, value.as_partial_reflect())
    }
}
