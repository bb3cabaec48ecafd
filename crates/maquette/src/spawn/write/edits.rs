//! Applies what a placement asks for to components on their way into the world. Each change is used up as it is applied.

use std::any::Any;

use bevy_ecs::component::ComponentId;
use bevy_transform::components::Transform;
use maquette_core::{Row, Scene, schema::DefinitionRef};

use crate::{
    context::{SceneContext, log_failure},
    prototype::{DeferredWrite, Item, Prepared, Step, Targets},
    raw::{Batch, Data},
    spawn::{
        CheckedPlacement,
        arguments::{self, ArgumentValue},
    },
};

impl CheckedPlacement {
    /// Adds an entity's components and its name.
    pub(super) fn add_edited_entity(&mut self, batch: &mut Batch, prepared: &Prepared, step: &Step, targets: Targets) {
        let context = &*prepared.context;
        let row = step.row;
        for item in prepared.items_of(step) {
            self.add_edited_item(batch, prepared, item, targets);
        }
        if step.supplied != 0 {
            for item in prepared.supplied_to(step) {
                self.add_edited_item(batch, prepared, item, targets);
            }
        }
        // What is left of the arguments is for components that another one requires.
        for index in 0..self.edits.argument_values.len() {
            let ArgumentValue { row: owner, component, .. } = self.edits.argument_values[index];
            if owner == row && !writes(prepared, step, component) {
                self.add_argument_value(batch, context, index, targets);
            }
        }
        while let Some(index) = self.edits.inserts.iter().position(|insert| insert.row == row && !insert.is_deferred) {
            let mut value = self.edits.inserts.swap_remove(index).value;
            self.change(row, value.id(), value.value_mut());
            batch.add_boxed(value);
        }
        // A change to the root's `Transform` that is still waiting has found none to apply to.
        if row == Scene::ROOT && self.has_change(row, context.transform.get()) {
            let mut transform = prepared.implied_transform;
            self.change(row, context.transform.get(), &mut transform);
            batch.add(&context.transform, transform);
        }
        match self.name.take_if(|_| row == Scene::ROOT) {
            Some(name) => batch.add(&context.name, name),
            None => prepared.add_name(batch, step),
        }
    }

    /// Adds one of the scene's components, unless the placement has its own in its place.
    #[inline]
    pub(super) fn add_edited_item(&mut self, batch: &mut Batch, prepared: &Prepared, item: &Item, targets: Targets) {
        let context = &*prepared.context;
        let Some(id) = context.types.binding(item.definition).component_id() else { return };
        if self.edits.replaces(targets.row, id) {
            return;
        }
        if let Some(index) = self.edits.argument_value(targets.row, item.definition) {
            self.add_argument_value(batch, context, index, targets);
        } else if self.has_change(targets.row, id) {
            let change = &mut |value: &mut dyn Any| self.change(targets.row, id, value);
            prepared.values.add_to(batch, context, item, targets, Some(change));
        } else {
            prepared.values.add_to(batch, context, item, targets, None);
        }
    }

    fn add_argument_value(&mut self, batch: &mut Batch, context: &SceneContext, index: usize, targets: Targets) {
        let ArgumentValue { component, whole, .. } = &mut self.edits.argument_values[index];
        let component = *component;
        let mut whole = std::mem::replace(whole, Data::new(&[]));
        let Some(id) = context.types.binding(component).component_id() else { return };
        if !self.edits.replaces(targets.row, id) {
            arguments::link(context, context.types.schema[component].ty, &mut whole, targets.entities);
            let change = &mut |value: &mut dyn Any| self.change(targets.row, id, value);
            log_failure(context.add_to(batch, component, whole.bytes(), Some(change)));
        }
    }

    #[inline]
    fn is_root_transform(&self, row: Row, id: ComponentId) -> bool {
        row == Scene::ROOT && id == self.prepared.context.transform.get()
    }

    /// Whether a change to a component is still waiting.
    #[inline]
    fn has_change(&self, row: Row, id: ComponentId) -> bool {
        (self.translation.is_some() && self.is_root_transform(row, id))
            || self.edits.modifiers.iter().any(|modifier| modifier.row == row && modifier.id == id)
    }

    fn change(&mut self, row: Row, id: ComponentId, value: &mut dyn Any) {
        if self.is_root_transform(row, id)
            && let Some(translation) = self.translation.take()
            && let Some(transform) = value.downcast_mut::<Transform>()
        {
            transform.translation = translation;
        }
        self.edits.modify(row, id, value);
    }
}

/// Whether spawning gives an entity a component from one of the prototype's items.
fn writes(prepared: &Prepared, step: &Step, component: DefinitionRef) -> bool {
    let mut items = prepared.items_of(step).iter().chain(prepared.supplied_to(step));
    let is_relationship = |(row, deferred): &(Row, DeferredWrite)| {
        *row == step.row && matches!(deferred, DeferredWrite::Relationship(item) if item.definition == component)
    };
    items.any(|item| item.definition == component) || prepared.deferred.iter().any(is_relationship)
}
