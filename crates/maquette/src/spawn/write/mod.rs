//! Writes one instance's entities, each in a single step.
//!
//! All entities exist, empty, before the first is written, and parents are written before their children. So hooks and
//! observers find every entity that a component names.

mod components;
mod edits;
mod family;

use std::sync::Arc;

use bevy_ecs::prelude::*;
pub(crate) use components::WriteBuffers;
use maquette_core::{Row, Scene};

use super::{CheckedPlacement, field_instances};
use crate::{
    hierarchy::is_alive,
    instance::Membership,
    prototype::{Prepared, Step},
};

/// One instance on its way into the world.
///
/// A row may be *present*: its entity is in the world already, and is not written. That is how hot reload adds entities
/// to a live instance, and how a persistent entity takes its place in a level.
pub(crate) struct InstanceWriter {
    placement: CheckedPlacement,
    /// By row.
    entities: Arc<[Entity]>,
    /// Whether the caller has spawned the root.
    is_root_reserved: bool,
    /// By row. It is empty if no row is present.
    is_present: Box<[bool]>,
    /// The present rows, less those whose entities are known to be gone.
    present_rows: Vec<Row>,
}

impl InstanceWriter {
    /// Allocates the IDs of all entities, but for a root that the caller has spawned.
    #[inline]
    pub fn new(world: &World, placement: CheckedPlacement, root: Option<Entity>) -> Self {
        let mut writer = Self::unallocated(placement, Entity::PLACEHOLDER, &[]);
        writer.is_root_reserved = root.is_some();
        let steps = &writer.placement.prepared.steps;
        let entities = Arc::make_mut(&mut writer.entities);
        let fresh = world.entity_allocator().alloc_many((steps.len() - usize::from(root.is_some())) as u32);
        for (step, entity) in steps.iter().zip(root.into_iter().chain(fresh)) {
            entities[step.row as usize] = entity;
        }
        writer
    }

    /// Writes only the rows for which `present` has nothing. The placeholder there leaves a row out, and its children then
    /// have no parent.
    pub fn around(world: &World, placement: CheckedPlacement, present: &[Option<Entity>]) -> Self {
        let mut writer = Self::unallocated(placement, Entity::PLACEHOLDER, present);
        writer.is_root_reserved = false;
        let entities = Arc::make_mut(&mut writer.entities);
        for step in &writer.placement.prepared.steps {
            if writer.is_present.get(step.row as usize) != Some(&true) {
                entities[step.row as usize] = world.entity_allocator().alloc();
            }
        }
        writer
    }

    /// For a caller that has spawned the root, and [allocates](Self::allocate) the other entities one by one.
    #[inline]
    pub(super) fn unallocated(placement: CheckedPlacement, root: Entity, present: &[Option<Entity>]) -> Self {
        let entity = |row: usize| match present.get(row) {
            Some(&Some(entity)) => entity,
            _ if row == Scene::ROOT as usize => root,
            _ => Entity::PLACEHOLDER,
        };
        let entities = (0..placement.prepared.scene.row_count()).map(entity).collect();
        let mut writer =
            Self { placement, entities, is_root_reserved: true, is_present: Box::default(), present_rows: Vec::new() };
        if present.iter().any(Option::is_some) {
            writer.is_present = present.iter().map(Option::is_some).collect();
            writer.present_rows = (0..present.len() as Row).filter(|&row| present[row as usize].is_some()).collect();
        }
        writer
    }

    /// Spawns a row's entity, empty, unless it is present.
    pub(super) fn allocate(&mut self, world: &mut World, row: Row) -> Option<Entity> {
        if row != Scene::ROOT && !self.is_present(row) {
            Arc::make_mut(&mut self.entities)[row as usize] = world.spawn_empty().id();
        }
        self.new_entity(row)
    }

    /// Brings the instances that the placement's changes ask for: the shared ones, and those of `instantiate` fields.
    #[inline]
    pub(super) fn follow_edits(&self, world: &mut World) {
        let edits = &self.placement.edits;
        if let Some(assets) = &edits.assets {
            super::shared::provide_all(world, &assets.dependencies);
        }
        for &(row, component) in &edits.instantiating {
            field_instances::follow_or_report(world, self.entities[row as usize], component);
        }
    }

    pub(super) fn placement(&self) -> &CheckedPlacement {
        &self.placement
    }

    pub fn prepared(&self) -> &Arc<Prepared> {
        &self.placement.prepared
    }

    pub fn entities(&self) -> &Arc<[Entity]> {
        &self.entities
    }

    pub fn root(&self) -> Entity {
        self.entities[0]
    }

    #[inline]
    fn is_present(&self, row: Row) -> bool {
        self.is_present.get(row as usize) == Some(&true)
    }

    /// The entity of a row, unless it is present.
    pub fn new_entity(&self, row: Row) -> Option<Entity> {
        (!self.is_present(row)).then(|| self.entities[row as usize])
    }

    /// The new entities whose parents are not new.
    pub fn new_tops(&self) -> Vec<Entity> {
        if self.is_present.is_empty() {
            return vec![self.root()];
        }
        let steps = self.prepared().steps.iter();
        let tops = steps.filter(|step| step.row == Scene::ROOT || self.is_present(step.parent));
        tops.filter_map(|step| self.new_entity(step.row)).collect()
    }

    /// Spawns the entities, empty. The last goes first: each then leaves Bevy's empty table from its end, where no other
    /// has to fill the gap.
    #[inline]
    pub fn create_entities(&self, world: &mut World) {
        for step in self.prepared().steps.iter().rev() {
            self.create_entity(world, step);
        }
    }

    #[inline]
    pub(super) fn create_entity(&self, world: &mut World, step: &Step) {
        let exists = (step.row == Scene::ROOT && self.is_root_reserved) || self.is_present(step.row);
        if !exists {
            world.spawn_empty_at(self.entities[step.row as usize]).expect("the entity has just been allocated");
        }
    }

    /// Drops despawned entities from `present_rows`, because Bevy may have reused their indices for another instance.
    #[inline]
    pub(super) fn forget_despawned(&mut self, world: &World) {
        self.present_rows.retain(|&row| is_alive(world, self.entities[row as usize]));
    }

    /// Notes each entity as a member of this instance, if it has a root. A save has none.
    pub(super) fn record_members(&self, membership: &mut Membership) {
        let root = self.root();
        if root == Entity::PLACEHOLDER {
            return;
        }
        for step in &self.prepared().steps {
            if !self.is_present(step.row) {
                membership.record(self.entities[step.row as usize], root, step.row);
            }
        }
        self.record_present(membership);
    }

    pub(super) fn record_present(&self, membership: &mut Membership) {
        for &row in &self.present_rows {
            membership.record(self.entities[row as usize], self.root(), row);
        }
    }
}
