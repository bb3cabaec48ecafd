//! Brings a game's `States` to those of a save.

use bevy_ecs::prelude::*;
use bevy_state::state::StateTransition;
use maquette_core::{
    Scene, Value,
    schema::{DefinitionRef, Kind},
    value::{Offsets, Packed, Writer},
};

use crate::{
    context::{SceneContext, log_failure},
    types::Live,
};

const STATE: &str = "bevy_state::state::resources::State<";
const NEXT_STATE: &str = "bevy_state::state::resources::NextState<";
const PREVIOUS_STATE: &str = "bevy_state::state::resources::PreviousState<";

/// For the definition of a `State`, that of another of its resources. A computed state has no `NextState`.
fn beside(context: &SceneContext, state: DefinitionRef, other: &str) -> Option<DefinitionRef> {
    let schema = &context.types.schema;
    schema.find(&format!("{other}{}", schema[state].path.as_ref()?.strip_prefix(STATE)?))
}

fn insert(world: &mut World, context: &SceneContext, resource: DefinitionRef, whole: &[u8]) {
    if let Some(holder) = context.resource_holder(world, resource) {
        log_failure(context.insert(&mut world.entity_mut(holder), resource, &Packed::from_bytes(whole)));
    }
}

/// The systems of a transition may need a resource that only the saved game has, and may show its values. The save's entities
/// do not exist yet, so entity fields hold the placeholder until loading writes each resource for good.
fn lend_resources(world: &mut World, context: &SceneContext, save: &Scene) {
    let schema = &*context.types.schema;
    let is_lent = |it: &Value| context.types.is_saved(it.definition()) && !context.types.is_state(it.definition());
    for resource in save.resources().filter(is_lent) {
        let definition = resource.definition();
        let mut saved = Packed::<Offsets>::default();
        resource.complete(saved.refill());
        if let Some(whole) = saved.map_whole::<Live>(schema, schema[definition].ty, |_| Some(Entity::PLACEHOLDER)) {
            let holder = context
                .types
                .resource_entity(world, definition)
                .filter(|&it| context.types.is_on(world.entity(it), definition));
            // One that names entities stays as it is if it is there, since leaving a state may still need those.
            match holder {
                Some(_) if schema[schema[definition].ty].contains.entities => {}
                Some(holder) => log_failure(context.set_kept_fields(world, holder, definition, &whole)),
                None => insert(world, context, definition, &whole),
            }
        }
    }
}

/// Runs the transitions to each saved state that the game is not in.
pub(crate) fn enter(world: &mut World, context: &SceneContext, save: &Scene) {
    let schema = &context.types.schema;
    let mut has_states = false;
    for state in save.resources() {
        if let Some(next) = beside(context, state.definition(), NEXT_STATE)
            && let Kind::Enum(variants) = &schema[schema[next].ty].kind
            && let Some(variant) = variants.iter().position(|variant| variant.name == "PendingIfDifferent")
        {
            let mut pending = Vec::new();
            Writer::new(&mut pending).count(variant);
            state.complete(&mut pending);
            insert(world, context, next, &pending);
            has_states = true;
        }
    }
    if has_states {
        lend_resources(world, context, save);
    }
    if has_states && world.try_run_schedule(StateTransition).is_err() {
        log::warn!("a game was loaded during a state transition, so its own follow later; use `Request::game`");
        return;
    }
    // What was pending at the save is pending again, and the way here is no part of the game's past.
    for state in save.resources() {
        for other in [NEXT_STATE, PREVIOUS_STATE].into_iter().filter_map(|it| beside(context, state.definition(), it)) {
            if let Some(saved) = save.resources().find(|it| it.definition() == other) {
                let mut whole = Vec::new();
                saved.complete(&mut whole);
                insert(world, context, other, &whole);
            } else if schema[other].path.as_ref().is_some_and(|path| path.starts_with(PREVIOUS_STATE))
                && let Some(id) = context.types.holder(other)
            {
                world.remove_resource_by_id(id);
            }
        }
    }
}
