//! Gives the entities of an instance their components, pairs and resources.

use bevy_ecs::{archetype::ArchetypeId, prelude::*, relationship::RelationshipHookMode};
use maquette_core::{
    Diagnostic, Row, Scene,
    schema::DefinitionRef,
    value::{self, EntityWord},
};

use super::{InstanceWriter, family};
use crate::{
    context::log_failure,
    instance::Instance,
    prototype::{DeferredWrite, Prepared, Step, Targets},
    raw::{Batch, IdOf, Scratch},
    spawn::arguments,
    types::{Binding, Decoder, Encoder},
};

/// What writing reuses from one entity to the next.
pub(crate) struct WriteBuffers {
    scratch: Scratch,
    instance: IdOf<Instance>,
}

impl WriteBuffers {
    pub fn new(world: &mut World) -> Self {
        Self { scratch: Scratch::default(), instance: IdOf::new(world) }
    }
}

// These take `prepared` beside the writer that holds it, so that they can borrow the writer's placement to change.
impl InstanceWriter {
    #[inline]
    pub fn write_resources(&self, world: &mut World, prepared: &Prepared, buffers: &mut WriteBuffers) {
        if !self.placement.applies_resources {
            return;
        }
        let context = &*prepared.context;
        let targets = Targets { entities: &self.entities, row: Scene::ROOT };
        for resource in &prepared.resources {
            let Some(holder) = context.resource_holder(world, resource.definition) else { continue };
            let mut batch = Batch::new(context.world, &mut buffers.scratch);
            prepared.values.add_to(&mut batch, context, resource, targets, None);
            batch.write(&mut world.entity_mut(holder), RelationshipHookMode::Run);
        }
    }

    /// Writes all of one entity's components, with its name and its place in the hierarchy, in a single step.
    #[inline]
    pub fn write_entity(&mut self, world: &mut World, prepared: &Prepared, buffers: &mut WriteBuffers, step: &Step) {
        if self.is_present(step.row) {
            return;
        }
        let context = &*prepared.context;
        let is_root = step.row == Scene::ROOT;
        let id = self.entities[step.row as usize];
        let mut parent = if is_root { self.placement.parent } else { Some(self.entities[step.parent as usize]) };
        // A parent that is being written lists its children itself. Any other must be told.
        if is_root || self.is_present(step.parent) {
            parent = parent.filter(|&parent| parent != Entity::PLACEHOLDER);
            if let Some(parent) = parent {
                family::add_to_children(world, id, parent);
            }
        }
        let child_rows = prepared.children_of(step).iter();
        let mut children: Vec<Entity> = if self.is_present.is_empty() {
            child_rows.map(|&child| self.entities[child as usize]).collect()
        } else {
            child_rows.filter_map(|&child| self.new_entity(child)).collect()
        };

        let Ok(mut entity) = world.get_entity_mut(id) else {
            return family::tidy_after_early_despawn(world, id, parent, children);
        };
        if entity.location().archetype_id != ArchetypeId::EMPTY {
            family::keep_early_changes(&mut entity, &mut parent, &mut children);
            if entity.is_despawned() {
                return;
            }
        }

        let mut batch = Batch::new(context.world, &mut buffers.scratch);
        let targets = Targets { entities: &self.entities, row: step.row };
        if is_root || !self.placement.edits.is_empty() {
            self.placement.add_edited_entity(&mut batch, prepared, step, targets);
        } else {
            for item in prepared.items_of(step) {
                prepared.values.add_to(&mut batch, context, item, targets, None);
            }
            if step.supplied != 0 {
                for item in prepared.supplied_to(step) {
                    prepared.values.add_to(&mut batch, context, item, targets, None);
                }
            }
            prepared.add_name(&mut batch, step);
        }
        if is_root {
            batch.add(&buffers.instance, self.instance_component());
        }
        if let Some(parent) = parent {
            batch.add(&context.child_of, ChildOf(parent));
        }
        if !children.is_empty() {
            batch.add(&context.children, Children::from_collection_risky(children));
        }
        // The hierarchy's hooks would move each parent to another table for its first child.
        batch.write(&mut entity, RelationshipHookMode::Skip);
    }

    fn instance_component(&mut self) -> Instance {
        let mut placed = self.placement.edits.placed.take();
        if let Some(placed) = &mut placed {
            for given in &mut placed.arguments {
                arguments::link(&self.placement.prepared.context, given.ty, &mut given.value, &self.entities);
            }
        }
        if self.placement.applies_resources {
            placed.get_or_insert_default().applies_resources = true;
        }
        Instance {
            prototype: self.placement.prototype.clone(),
            prepared: self.placement.prepared.clone(),
            entities: self.entities.clone(),
            placed,
        }
    }

    pub fn write_deferred(
        &mut self,
        world: &mut World,
        prepared: &Prepared,
        buffers: &mut WriteBuffers,
        row: Row,
        deferred: &DeferredWrite,
    ) {
        if self.is_present(row) {
            return;
        }
        let context = &*prepared.context;
        let targets = Targets { entities: &self.entities, row };
        match deferred {
            DeferredWrite::Pair(item, target) => prepared.values.relate(world, context, item, targets, *target),
            DeferredWrite::Relationship(item) => {
                if let Ok(mut entity) = world.get_entity_mut(targets.owner()) {
                    let mut batch = Batch::new(context.world, &mut buffers.scratch);
                    self.placement.add_edited_item(&mut batch, prepared, item, targets);
                    batch.write(&mut entity, RelationshipHookMode::Run);
                }
            }
            DeferredWrite::OverRequired(definition) => {
                log_failure(self.patch_required(world, prepared, buffers, targets, *definition));
            }
        }
    }

    /// Patches what the files wrote over the value that Bevy has just given a required component.
    fn patch_required(
        &self,
        world: &mut World,
        prepared: &Prepared,
        buffers: &mut WriteBuffers,
        targets: Targets,
        definition: DefinitionRef,
    ) -> Result<(), Box<Diagnostic>> {
        let context = &*prepared.context;
        let types = &context.types;
        let Binding::Native(binding) = types.binding(definition) else { return Ok(()) };
        let written = prepared.scene.values(targets.row).find(|value| value.definition() == definition);
        let live = binding.component.get(world, targets.owner());
        let (Some(written), Some(live)) = (written, live) else { return Ok(()) };
        let edits = &self.placement.edits;
        if edits.replaces(targets.row, binding.component.id())
            || edits.argument_value(targets.row, definition).is_some()
        {
            return Ok(());
        }

        let mut required = Vec::new();
        let unset = &mut |_| EntityWord::Unset.encode();
        let is_encoded =
            Encoder::new(&types.natives, unset, &mut required).value(binding.native, live.as_partial_reflect());
        let ty = types.schema[definition].ty;
        let start = if is_encoded.is_some() { Some(&required[..]) } else { types.schema[ty].default_value() };
        let mut whole = Vec::new();
        value::complete(&types.schema, ty, start, written.written(), &mut whole);
        let entity = &mut |word| targets.of_word(word);
        let value = Decoder::new(&types.natives, &context.handles, entity, &whole).value(binding.native)?;

        let mut batch = Batch::new(context.world, &mut buffers.scratch);
        batch.add_reflected(&binding.component, value);
        batch.write(&mut world.entity_mut(targets.owner()), RelationshipHookMode::Run);
        Ok(())
    }

    /// Writes the placement's components that could not go in with the rest of their entities.
    #[inline]
    pub fn write_remaining_inserts(&mut self, world: &mut World, buffers: &mut WriteBuffers) {
        let edits = &mut self.placement.edits;
        while let Some(mut insert) = edits.inserts.pop() {
            edits.modify(insert.row, insert.value.id(), insert.value.value_mut());
            let mut batch = Batch::new(world.id(), &mut buffers.scratch);
            if let Ok(mut entity) = world.get_entity_mut(self.entities[insert.row as usize]) {
                batch.add_boxed(insert.value);
                batch.write(&mut entity, RelationshipHookMode::Run);
            }
        }
    }
}
