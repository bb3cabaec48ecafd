//! Reads a spawned scene back from the world, as JSON.

use std::collections::BTreeMap;

use bevy_ecs::prelude::*;
use bevy_transform::components::Transform;

use maquette_core::{
    schema::{DefinitionRef, Provider, Role},
    value::{self, Packed},
};
use serde::Serialize;
use serde_json::value::RawValue;

use crate::{
    instance::{self, Instance},
    prototype::Prepared,
    types::PropagatedSet,
};

/// Whole values as JSON, by name.
pub type Values = BTreeMap<String, Box<RawValue>>;

/// The live tree below an instance's root. Addresses count from that root. An entity that is not one of the instance's
/// own has its ID behind a `+` for an address.
pub struct Snapshot<'w> {
    world: &'w World,
    root: Entity,
    prepared: &'w Prepared,
    relations: Vec<DefinitionRef>,
    /// By row, the components that the entity got only for the sake of its descendants.
    supplied: Vec<PropagatedSet>,
}

/// One live entity.
#[derive(Debug, Serialize)]
pub struct EntitySnapshot {
    /// Its address.
    pub address: String,
    /// Its display name.
    pub name: String,
    /// Its parent's address. The root has none.
    pub parent: Option<String>,
    /// Its components, without the name, the hierarchy and what the engine derives.
    pub components: Values,
    /// For each relation that it has pairs of, their data by the target's address.
    pub relations: BTreeMap<String, Values>,
    /// How far below the root it stands.
    #[serde(skip)]
    pub depth: usize,
    /// The entity itself.
    #[serde(skip)]
    pub entity: Entity,
}

impl<'w> Snapshot<'w> {
    /// `None` if `root` is not the root of an instance.
    pub fn of(world: &'w World, root: Entity) -> Option<Self> {
        let prepared = &*Instance::at(world, root)?.prepared;
        let supplied = prepared.supplied_by_row();
        Some(Self { world, root, prepared, relations: prepared.context.types.relations().collect(), supplied })
    }

    /// The entities, depth first and siblings in order.
    pub fn entities(&self) -> impl Iterator<Item = EntitySnapshot> {
        let mut stack = vec![(self.root, 0)];
        std::iter::from_fn(move || {
            let (entity, depth) = stack.pop()?;
            let entity = self.world.get_entity(entity).ok()?;
            if let Some(children) = entity.get::<Children>() {
                stack.extend(children.iter().rev().map(|child| (child, depth + 1)));
            }
            Some(self.entity(entity, depth))
        })
    }

    /// The live values of the resources that the scene sets.
    pub fn resources(&self) -> Values {
        let types = &self.prepared.context.types;
        let resources = self.prepared.resources.iter().filter_map(|resource| {
            let holder = self.world.get_entity(types.resource_entity(self.world, resource.definition)?).ok()?;
            self.value(holder, resource.definition)
        });
        resources.collect()
    }

    fn entity(&self, entity: EntityRef, depth: usize) -> EntitySnapshot {
        let types = &self.prepared.context.types;
        let definitions = entity.archetype().iter_components().filter_map(|id| types.definition_of(id));
        let mut relations = BTreeMap::<_, Values>::new();
        for &relation in &self.relations {
            for (target, data) in types.read_pairs(entity, relation) {
                if let Some(json) = self.json(relation, &data) {
                    relations
                        .entry(types.schema[relation].name.clone())
                        .or_default()
                        .insert(self.address(target), json);
                }
            }
        }
        EntitySnapshot {
            address: self.address(entity.id()),
            name: entity.get::<Name>().map(Name::to_string).unwrap_or_default(),
            parent: entity.get::<ChildOf>().filter(|_| depth > 0).map(|parent| self.address(parent.parent())),
            components: definitions
                .filter(|&of| self.is_shown(entity, of))
                .filter_map(|of| self.value(entity, of))
                .collect(),
            relations,
            depth,
            entity: entity.id(),
        }
    }

    fn is_shown(&self, entity: EntityRef, of: DefinitionRef) -> bool {
        let types = &self.prepared.context.types;
        let definition = &types.schema[of];
        if definition.role != Role::Component || definition.refused.is_some() {
            return false;
        }
        let Some(row) = self.row(entity.id()) else {
            return definition.provider != Provider::Engine || !definition.metadata.transient;
        };
        if types.propagated.contains(&of) {
            let is_supplied = types.propagated_in(self.supplied[row as usize]).any(|supplied| supplied == of);
            return !is_supplied
                || (Some(of) == types.transform && entity.get::<Transform>() != Some(&Transform::IDENTITY));
        }
        let is_derived = definition.provider == Provider::Engine && definition.metadata.transient;
        !is_derived || self.prepared.scene.values(row).any(|value| value.definition() == of)
    }

    fn row(&self, entity: Entity) -> Option<u32> {
        instance::member_of(self.world, entity).filter(|member| member.root() == self.root).map(|member| member.row)
    }

    fn address(&self, entity: Entity) -> String {
        self.row(entity).map_or_else(|| format!("+{entity}"), |row| self.prepared.scene.address(row))
    }

    fn value(&self, entity: EntityRef, of: DefinitionRef) -> Option<(String, Box<RawValue>)> {
        let types = &self.prepared.context.types;
        let mut packed = Packed::default();
        types.read(self.world, entity.id(), of, &mut packed)?;
        Some((types.schema[of].name.clone(), self.json(of, &packed)?))
    }

    fn json(&self, of: DefinitionRef, packed: &[u8]) -> Option<Box<RawValue>> {
        let schema = &self.prepared.context.types.schema;
        let mut json = Vec::new();
        let is_alive = |&entity: &Entity| self.world.entities().contains_spawned(entity);
        let address = &mut |bits| Entity::try_from_bits(bits).filter(is_alive).map(|entity| self.address(entity));
        value::write_json(schema, schema[of].ty, packed, address, &mut json);
        RawValue::from_string(String::from_utf8(json).ok()?).ok()
    }
}
