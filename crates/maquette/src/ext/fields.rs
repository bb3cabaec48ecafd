//! Components by name, from a [`World`].

use bevy_ecs::prelude::*;
use maquette_core::{Report, schema::Role};
use serde_json::Value;

use crate::{fields::Field, prototype::PrototypeCache};

/// Components by name, as JSON, for native and declared types alike: for consoles, scripts and inspectors.
///
/// A path is a type's name and then any fields, indices and keys, joined with dots: `"Health"`, `"Health.max"`,
/// `"Transform.translation.y"`. An entity field holds an address in the owner's instance, or else `+` and an ID.
pub trait WorldFields {
    /// The value at a path of an entity's component.
    fn field(&mut self, entity: Entity, path: &str) -> Result<Value, Report>;

    /// Patches the value at a path, as a file would. A component that the entity lacks is added.
    fn set_field(&mut self, entity: Entity, path: &str, value: Value) -> Result<(), Report>;

    /// The value at a path of a resource.
    fn resource_field(&mut self, path: &str) -> Result<Value, Report>;

    /// Patches the value at a path of a resource. One that the world lacks is added.
    fn set_resource_field(&mut self, path: &str, value: Value) -> Result<(), Report>;

    /// The value at a path of a pair's data. The path starts with the relation's name.
    fn pair_field(&self, source: Entity, target: Entity, path: &str) -> Result<Value, Report>;

    /// Patches the value at a path of a pair's data. A pair that is not there is added.
    fn set_pair_field(&mut self, source: Entity, target: Entity, path: &str, value: Value) -> Result<(), Report>;

    /// Removes a pair, if it is there.
    fn remove_pair(&mut self, source: Entity, target: Entity, relation: &str) -> Result<(), Report>;
}

impl WorldFields for World {
    fn field(&mut self, entity: Entity, path: &str) -> Result<Value, Report> {
        Field::parse(&PrototypeCache::of(self)?.context, path, Role::Component)?.get(self, Some(entity))
    }

    fn set_field(&mut self, entity: Entity, path: &str, value: Value) -> Result<(), Report> {
        Field::parse(&PrototypeCache::of(self)?.context, path, Role::Component)?.set(self, Some(entity), value)
    }

    fn resource_field(&mut self, path: &str) -> Result<Value, Report> {
        Field::parse(&PrototypeCache::of(self)?.context, path, Role::Resource)?.get(self, None)
    }

    fn set_resource_field(&mut self, path: &str, value: Value) -> Result<(), Report> {
        Field::parse(&PrototypeCache::of(self)?.context, path, Role::Resource)?.set(self, None, value)
    }

    fn pair_field(&self, source: Entity, target: Entity, path: &str) -> Result<Value, Report> {
        Field::parse(&PrototypeCache::require(self)?.context, path, Role::Relation)?.get_of_pair(self, [source, target])
    }

    fn set_pair_field(&mut self, source: Entity, target: Entity, path: &str, value: Value) -> Result<(), Report> {
        Field::parse(&PrototypeCache::of(self)?.context, path, Role::Relation)?.set_of_pair(
            self,
            [source, target],
            value,
        )
    }

    fn remove_pair(&mut self, source: Entity, target: Entity, relation: &str) -> Result<(), Report> {
        Field::parse(&PrototypeCache::of(self)?.context, relation, Role::Relation)?.remove_pair(self, [source, target])
    }
}
