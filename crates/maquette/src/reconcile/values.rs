//! Applies a change in a file to one live component, pair or resource.

use bevy_ecs::{component::ComponentId, prelude::*};
use maquette_core::{
    Diagnostic,
    internal::{SpawnedValue, ValueChange},
    schema::DefinitionRef,
    value::Packed,
};

use crate::{
    context::{SceneContext, log_failure},
    hierarchy, instance,
    types::Live,
};

type Outcome = Result<(), Box<Diagnostic>>;

/// Space that is reused from one value to the next.
#[derive(Default)]
pub(super) struct Buffers {
    old: Packed<Live>,
    new: Packed<Live>,
    live: Packed<Live>,
    merged: Packed<Live>,
    patch: Packed<Live>,
}

/// Changes the values of one instance.
pub(super) struct Reconciler<'a> {
    pub context: &'a SceneContext,
    /// The instance's entities, by row.
    pub entities: &'a [Entity],
    pub buffers: &'a mut Buffers,
}

impl Reconciler<'_> {
    /// With `keeps_live`, a field that both the game and the file have changed stays the game's.
    pub fn apply(&mut self, world: &mut World, entity: Entity, change: &ValueChange, keeps_live: bool) {
        if !hierarchy::is_alive(world, entity) {
            return;
        }
        let Self { context, entities, buffers } = self;
        let has_old = fill_in(context, entities, change.definition, change.old.as_ref(), &mut buffers.old);
        let has_new = fill_in(context, entities, change.definition, change.new.as_ref(), &mut buffers.new);
        let outcome = match (change.target, has_old, has_new) {
            (_, false, false) => Ok(()),
            (Some(target), ..) => {
                let pair = [entity, entities[target as usize]];
                self.change_pair(world, pair, change.definition, [has_old, has_new], keeps_live)
            }
            (None, true, true) => self.change_component(world, entity, change, keeps_live),
            (None, false, true) => self.add_component(world, entity, change, keeps_live),
            (None, true, false) => {
                self.remove_component(world, entity, change, keeps_live);
                Ok(())
            }
        };
        log_failure(outcome);
    }

    fn change_pair(
        &mut self,
        world: &mut World,
        pair @ [source, target]: [Entity; 2],
        relation: DefinitionRef,
        [has_old, has_new]: [bool; 2],
        keeps_live: bool,
    ) -> Outcome {
        let types = &self.context.types;
        let Buffers { old, new, live, merged, .. } = self.buffers;
        if !(has_old && has_new) {
            return self.context.set_pair(world, pair, relation, has_new.then_some(new));
        }
        // A pair that the game has removed stays gone.
        if types.read_pair(world.entity(source), relation, target, live).is_none() {
            return Ok(());
        }
        merged.set_to_merge(&types.schema, types.schema[relation].ty, [old, new, live], keeps_live);
        if merged == live { Ok(()) } else { self.context.set_pair(world, pair, relation, Some(merged)) }
    }

    fn change_component(
        &mut self,
        world: &mut World,
        entity: Entity,
        change: &ValueChange,
        keeps_live: bool,
    ) -> Outcome {
        let types = &self.context.types;
        let ty = types.schema[change.definition].ty;
        let Buffers { old, new, live, merged, patch } = self.buffers;
        // A component that the game has removed stays gone.
        if types.read(world, entity, change.definition, live).is_none() {
            return Ok(());
        }
        // Most instances still have the old value, and then the file's own patch will do.
        if old == live && !types.schema[ty].contains.entities {
            patch.refill().extend_from_slice(&change.patch);
            return self.context.assign(&mut world.entity_mut(entity), change.definition, patch, new);
        }
        merged.set_to_merge(&types.schema, ty, [old, new, live], keeps_live);
        self.assign_merged(world, entity, change.definition)
    }

    fn add_component(&mut self, world: &mut World, entity: Entity, change: &ValueChange, keeps_live: bool) -> Outcome {
        let types = &self.context.types;
        let ty = types.schema[change.definition].ty;
        let Buffers { old, new, live, merged, .. } = self.buffers;
        if types.read(world, entity, change.definition, live).is_none() {
            return self.context.insert(&mut world.entity_mut(entity), change.definition, new);
        }
        // The game has added it already. Only what a file writes may change that.
        if !change.new.as_ref().is_some_and(|new| new.is_written) {
            return Ok(());
        }
        // To keep what the game set, its value counts as a change to the default.
        let default = types.schema[ty].default_value().filter(|_| keeps_live && !types.schema[ty].contains.entities);
        old.refill().extend_from_slice(default.unwrap_or(live));
        merged.set_to_merge(&types.schema, ty, [old, new, live], keeps_live);
        self.assign_merged(world, entity, change.definition)
    }

    /// Writes the fields in which the merged value differs from the live one.
    fn assign_merged(&mut self, world: &mut World, entity: Entity, definition: DefinitionRef) -> Outcome {
        let schema = &*self.context.types.schema;
        let Buffers { live, merged, patch, .. } = self.buffers;
        if !patch.set_to_diff(schema, schema[definition].ty, live, merged) {
            return Ok(());
        }
        self.context.assign(&mut world.entity_mut(entity), definition, patch, merged)
    }

    fn remove_component(&mut self, world: &mut World, entity: Entity, change: &ValueChange, keeps_live: bool) {
        let types = &self.context.types;
        let Some(id) = types.binding(change.definition).component_id() else { return };
        let Buffers { old, live, .. } = self.buffers;
        let is_changed_by_game = types.read(world, entity, change.definition, live).is_some()
            && old != live
            && !types.schema[change.definition].metadata.transient;
        let was_written = change.old.as_ref().is_some_and(|old| old.is_written);
        if is_changed_by_game && (keeps_live || !was_written) {
            return;
        }
        let is_propagated = types.propagated.contains(&change.definition);
        if is_required(world, entity, id) || (is_propagated && is_on_added_child(world, entity, id)) {
            return;
        }
        world.entity_mut(entity).remove_by_id(id);
    }
}

/// Puts a value into `out` as an instance with these entities has it. Gives `false` if it is one that spawning leaves out.
fn fill_in(
    context: &SceneContext,
    entities: &[Entity],
    definition: DefinitionRef,
    value: Option<&SpawnedValue>,
    out: &mut Packed<Live>,
) -> bool {
    let Some(SpawnedValue { value, is_whole: true, .. }) = value else { return false };
    let schema = &*context.types.schema;
    let ty = schema[definition].ty;
    if schema[ty].contains.entities {
        let entity = |row: Option<u32>| Some(row.map_or(Entity::PLACEHOLDER, |row| entities[row as usize]));
        let Some(linked) = value.map_whole(schema, ty, entity) else { return false };
        *out = linked;
    } else {
        out.refill().extend_from_slice(value);
    }
    context.normalize(definition, out);
    true
}

/// Whether another of an entity's components requires this one.
fn is_required(world: &World, entity: Entity, id: ComponentId) -> bool {
    let entity = world.entity(entity);
    let mut others = entity.archetype().iter_components().filter_map(|other| world.components().get_info(other));
    others.any(|other| other.required_components().iter_ids().any(|required| required == id))
}

/// Whether a child that does not belong to an entity's instance has a component.
fn is_on_added_child(world: &World, entity: Entity, id: ComponentId) -> bool {
    hierarchy::children(world, entity).iter().any(|&child| {
        instance::root_of(world, child) != instance::root_of(world, entity)
            && world.get_entity(child).is_ok_and(|child| child.contains_id(id))
    })
}
