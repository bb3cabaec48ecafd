//! The order of the entities on one side of a relationship or a relation.

use bevy_ecs::prelude::*;
use maquette_core::schema::DefinitionRef;

use super::{Binding, Types, declared};
use crate::{raw, relation::Side};

impl Types {
    /// Each saved relationship and relation, with each side that has an order.
    pub fn ordered(&self) -> Vec<(DefinitionRef, Side)> {
        let mut ordered = Vec::new();
        let mut has_declared = false;
        for (definition, _) in self.schema.definitions().filter(|&(definition, _)| self.is_saved(definition)) {
            let sides: &[Side] = match self.binding(definition) {
                Binding::Native(binding) if binding.is_relationship => &[Side::Sources],
                Binding::NativeRelation(..) => &[Side::Sources, Side::Targets],
                // All declared relations share one order.
                Binding::DeclaredRelation(_) if !std::mem::replace(&mut has_declared, true) => {
                    &[Side::Sources, Side::Targets]
                }
                _ => &[],
            };
            ordered.extend(sides.iter().map(|&side| (definition, side)));
        }
        ordered
    }

    /// The sources or the targets that an entity has, in order. `None` if it lacks the component that holds them.
    pub fn order(&self, world: &World, entity: Entity, (of, side): (DefinitionRef, Side)) -> Option<Vec<Entity>> {
        match self.binding(of) {
            Binding::Native(binding) => {
                let target =
                    world.components().get_info(binding.component.id())?.relationship_accessor()?.counterpart_id();
                raw::related(world, entity, target)
            }
            Binding::NativeRelation(_, reflect, _) => (reflect.order)(world.get_entity(entity).ok()?, side),
            _ => declared::order(world.get_entity(entity).ok()?, side),
        }
    }

    /// Puts `wanted` in that order, behind any others.
    pub fn arrange(&self, world: &mut World, entity: Entity, (of, side): (DefinitionRef, Side), wanted: &[Entity]) {
        if self.order(world, entity, (of, side)).is_none_or(|present| present == wanted) {
            return;
        }
        match self.binding(of) {
            Binding::Native(binding) => {
                for &source in wanted {
                    // Bevy's hooks take the source out of its target's list, and append it again.
                    if let Ok(mut source) = world.get_entity_mut(source) {
                        source.modify_component_by_id(binding.component.id(), |_| {});
                    }
                    world.flush();
                }
            }
            Binding::NativeRelation(_, reflect, _) => (reflect.arrange)(world, entity, side, wanted),
            _ => declared::arrange(world, entity, side, wanted),
        }
    }
}
