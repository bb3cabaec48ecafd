//! Finishes the loading of a save: undoes what hooks and observers have done a second time, and applies its record.

use std::sync::Arc;

use bevy_ecs::{change_detection::Tick, entity_disabling::Disabled, prelude::*};
use maquette_core::{
    Diagnostic, Row, Scene, Value,
    schema::Role,
    value::{Offsets, Packed},
};

use super::{
    LevelState, Roots, messages, regrouped::keep_in_place, restore::remember_idle_arguments, state::Replaying,
};
use crate::{
    components::Unseen,
    context::{SceneContext, log_failure},
    hierarchy,
    record::Record,
    replay::{self, LateHooks, Moment, Replay},
    spawn::{self, AroundReady, InstanceWriter, Ready, field_instances},
    types::Live,
};

/// Settles what has been written of a save, and announces it. `whole_game_since` is when the loading of a whole game began.
/// Gives the warnings.
pub(super) fn settle(
    world: &mut World,
    replay: &Replay,
    writer: InstanceWriter,
    record: &Record,
    whole_game_since: Option<Tick>,
) -> Vec<Diagnostic> {
    let context = replay.context;
    let has_ui = record.has_ui;
    let save = writer.prepared().scene.clone();
    let mut entities = writer.entities().to_vec();
    let rows: Vec<Row> =
        writer.prepared().steps.iter().map(|it| it.row).filter(|&row| writer.new_entity(row).is_some()).collect();
    let mut written: Vec<Entity> = rows.iter().map(|&row| entities[row as usize]).collect();

    world.flush();
    let has_reactions = replay::has_reactions(world, &written);
    if has_reactions {
        merge(world, replay, has_ui, &mut written);
        for (&row, &entity) in rows.iter().zip(&written) {
            entities[row as usize] = entity;
        }
        for &row in &rows {
            restore_entity(world, replay, &save, &entities, row);
        }
        for resource in save.resources().filter(|resource| !context.types.is_state(resource.definition())) {
            if let Some(holder) = context.types.resource_entity(world, resource.definition()) {
                restore_value(world, context, holder, resource, (&entities, Scene::ROOT));
            }
        }
    }
    apply_record(world, context, record, &save, &entities);
    remember_idle_arguments(world, context, record, &save, &entities);
    if !replay.is_exact {
        keep_in_place(world, context, (&save, record), &entities);
    }
    field_instances::note_as_followed(world, &context.types, &written);
    for (address, scene) in &record.fields {
        if let Some(row) = save.find(Scene::ROOT, address)
            && save.source(row).is_some_and(|source| !context.means(scene, source))
        {
            field_instances::renew(world, &context.types, entities[row as usize]);
        }
    }
    for entity in hierarchy::entities_with::<Disabled>(world) {
        if replay.start.precedes(world, entity) {
            world.entity_mut(entity).insert(Unseen);
        }
    }

    let warnings = whole_game_since.map(|start| messages::settle(world, start)).unwrap_or_default();

    // What the game changes once the save is ready stands, but what it spawns there has been saved too.
    // What hooks have made so far has had its turn, and must not be matched a second time.
    let replay = &Replay { start: Moment::now(world), ..*replay };
    let switches = world.resource::<LevelState>().switches;
    let later = when_ready_later(writer.prepared().context.clone(), replay, has_ui, written.clone());
    spawn::announce_within(world, writer, Some(later));
    let has_reactions = LateHooks::run(world) || has_reactions;
    world.resource_mut::<LevelState>().replaying = Replaying::No;
    // An observer may have gone on to another level.
    let is_still_there = world.resource::<LevelState>().switches == switches;
    if is_still_there && (has_reactions || world.event_key::<Ready>().is_some()) {
        merge(world, replay, has_ui, &mut written);
    }
    warnings
}

/// The same care for a save that becomes ready only once its assets have loaded.
fn when_ready_later(
    context: Arc<SceneContext>,
    replay: &Replay,
    has_ui: bool,
    mut written: Vec<Entity>,
) -> AroundReady {
    let Replay { is_exact, has_persistent, .. } = *replay;
    Box::new(move |world, trigger_ready| {
        let replay = Replay { context: &context, start: Moment::now(world), is_exact, has_persistent };
        let mut state = world.resource_mut::<LevelState>();
        state.replaying = if is_exact { Replaying::Observers } else { Replaying::No };
        let switches = state.switches;
        trigger_ready(world);
        LateHooks::run(world);
        let mut state = world.resource_mut::<LevelState>();
        state.replaying = Replaying::No;
        if state.switches == switches {
            merge(world, &replay, has_ui, &mut written);
        }
    })
}

fn merge(world: &mut World, replay: &Replay, has_ui: bool, written: &mut [Entity]) {
    let roots = Roots::replaced(world, replay.context, has_ui);
    replay.merge(world, written, roots, true);
}

fn restore_entity(world: &mut World, replay: &Replay, save: &Scene, entities: &[Entity], row: Row) {
    let context = replay.context;
    let entity = entities[row as usize];
    for value in save.values(row).filter(|value| value.target().is_none()) {
        // After an update, an entity may be new, and then its hooks have run for the first time.
        if (replay.is_exact || value.is_own()) && context.types.is_saved(value.definition()) {
            restore_value(world, context, entity, value, (entities, row));
        }
    }
    if replay.is_exact {
        replay.remove_others(world, entity, |definition| save.has_component(row, definition));
    }
}

fn restore_value(
    world: &mut World,
    context: &SceneContext,
    on: Entity,
    value: Value,
    (entities, row): (&[Entity], Row),
) {
    let schema = &*context.types.schema;
    let mut saved = Packed::<Offsets>::default();
    value.complete(saved.refill());
    let linked = saved
        .map_whole::<Live>(schema, schema[value.definition()].ty, |word| Some(entities[word.row_from(row)? as usize]));
    if let Some(whole) = linked.filter(|_| context.types.is_saved(value.definition())) {
        log_failure(context.set_kept_fields(world, on, value.definition(), &whole));
    }
}

fn apply_record(world: &mut World, context: &SceneContext, record: &Record, save: &Scene, entities: &[Entity]) {
    let types = &context.types;
    for name in &record.absent {
        if let Some(resource) = types.schema.usable(name, &[Role::Resource]).filter(|&it| types.is_saved(it))
            && let Some(id) = types.holder(resource)
        {
            world.remove_resource_by_id(id);
        }
    }
    let find = |address: &String| Some(entities[save.find(Scene::ROOT, address)? as usize]);
    for (address, names) in &record.lacking {
        for component in names.iter().filter_map(|name| types.schema.usable(name, &[Role::Component])) {
            types.remove(world, find(address).unwrap_or(Entity::PLACEHOLDER), component);
        }
    }
    let ordered = if record.orders.is_empty() { Vec::new() } else { types.ordered() };
    for order in &record.orders {
        if let Some(of) = types.schema.find(&order.of).map(|definition| (definition, order.side))
            && ordered.contains(&of)
            && let Some(entity) = find(&order.entity)
        {
            types.arrange(world, entity, of, &order.order.iter().filter_map(find).collect::<Vec<_>>());
        }
    }
}
