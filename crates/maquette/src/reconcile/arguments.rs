//! Keeps an instance's arguments through a change of its scene. They are taken out before it, and put in again after, so
//! they also follow a parameter to new targets.

use bevy_ecs::prelude::*;
use maquette_core::value::Packed;

use crate::{
    arguments::{self, Affected},
    context::log_failure,
    instance::Instance,
};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Direction {
    TakeOut,
    PutIn,
}

/// A field that the game has changed since stays as it is. Gives whether the instance has any arguments.
pub(super) fn shift(world: &mut World, root: Entity, direction: Direction) -> bool {
    let has_arguments = |it: &&Instance| it.placed.as_ref().is_some_and(|placed| !placed.arguments.is_empty());
    let Some(Instance { prepared, entities, placed: Some(placed), .. }) =
        Instance::at(world, root).filter(has_arguments).cloned()
    else {
        return false;
    };
    let context = &*prepared.context;
    let schema = &*context.types.schema;
    let warn = |report| {
        if direction == Direction::PutIn {
            log::warn!("an argument of {root} is skipped:\n{report}");
        }
    };
    let affected = arguments::affected(context, &prepared.scene, |row| entities[row as usize], &placed.arguments, warn);
    let [mut live, mut merged, mut patch] = Default::default();
    for Affected { row, component, mut without, mut with } in affected {
        let entity = entities[row as usize];
        if world.get_entity(entity).is_err() || context.types.read(world, entity, component, &mut live).is_none() {
            continue;
        }
        context.normalize(component, &mut without);
        context.normalize(component, &mut with);
        let ty = schema[component].ty;
        let (old, new) = if direction == Direction::PutIn { (&without, &with) } else { (&with, &without) };
        Packed::set_to_merge(&mut merged, schema, ty, [old, new, &live], true);
        if Packed::set_to_diff(&mut patch, schema, ty, &live, &merged) {
            log_failure(context.assign(&mut world.entity_mut(entity), component, &patch, &merged));
        }
    }
    true
}
