//! Tells the game when an instance can be used: once it is attached, and its assets have loaded.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use hashbrown::HashMap;
use maquette_core::{Report, Row, internal::Problems};

use crate::{prototype::Prepared, spawn::Writing, store::Store};

/// Triggered once for each entity of an instance, children before their parents, when all of it is in the world and its
/// assets have loaded.
#[derive(EntityEvent, Debug)]
pub struct Ready {
    /// The entity.
    pub entity: Entity,
}

/// Stands on the root of an instance that is still streaming in, or waiting for assets.
#[derive(Component, Debug, Default)]
#[component(storage = "SparseSet")]
pub struct Unready;

/// Triggered, and logged, when an instance that was spawned at once turns out to have an asset that does not load.
/// The instance stays [`Unready`] until the asset or the scene is mended.
#[derive(EntityEvent, Debug)]
pub struct ReadyFailed {
    /// The instance's root.
    pub entity: Entity,
    /// The assets, with the fields that asked for them.
    pub report: Report,
}

/// The instances that wait for assets, oldest first, each with whether its failure has been told.
#[derive(Resource, Default)]
pub(crate) struct Waiting(Vec<(Writing, bool)>);

/// How far the assets of a scene, and of those that it needs, have come.
#[derive(Clone)]
pub(crate) enum Assets {
    Loaded,
    Loading { done: usize, total: usize },
    Failed(Report),
}

pub(crate) fn assets_of(store: &Store, prepared: &Arc<Prepared>) -> Assets {
    if prepared.needs.are_loaded() {
        return Assets::Loaded;
    }
    let (all, mut problems) = (store.with_needs(prepared.clone()), Problems::default());
    let counts = all.iter().map(|one| one.needs.count(&store.stage.handles, &mut problems));
    let (done, total) = counts.fold((0, 0), |sum, count| (sum.0 + count.0, sum.1 + count.1));
    if problems.has_errors() {
        return Assets::Failed(store.stage.library.locate(problems));
    }
    if done < total {
        return Assets::Loading { done, total };
    }
    all.iter().for_each(|one| one.needs.mark_loaded());
    Assets::Loaded
}

/// Readies what has been written, now or once its assets are there.
#[inline]
pub(crate) fn announce(world: &mut World, writing: Writing) {
    let is_loaded = |store: &Arc<Store>| matches!(assets_of(store, writing.prepared()), Assets::Loaded);
    if writing.prepared().needs.are_loaded() || Store::peek(world).is_some_and(is_loaded) {
        return trigger(world, &writing);
    }
    for top in writing.tops() {
        _ = world.get_entity_mut(top).map(|mut top| _ = top.insert(Unready));
    }
    world.resource_mut::<Waiting>().0.push((writing, false));
}

#[inline]
fn trigger(world: &mut World, writing: &Writing) {
    if world.event_key::<Ready>().is_none() {
        return;
    }
    // The steps go parents first. An entity is due once the next step is no descendant of it.
    let mut open: Vec<Row> = Vec::new();
    for step in writing.prepared().steps.iter().map(Some).chain([None]) {
        while let Some(row) = open.pop_if(|row| step.is_none_or(|step| step.parent != *row)) {
            if let Some(entity) = writing.written(row).filter(|&entity| world.entities().contains_spawned(entity)) {
                world.trigger(Ready { entity });
                world.flush();
            }
        }
        open.extend(step.map(|step| step.row));
    }
}

pub(crate) fn ready_those_waiting(world: &mut World) {
    let Some(store) = Store::peek(world).filter(|_| !world.resource::<Waiting>().0.is_empty()).cloned() else { return };
    let mut states = HashMap::new();
    let mut still = Vec::new();
    for (writing, mut is_told) in std::mem::take(&mut world.resource_mut::<Waiting>().0) {
        let tops: Vec<Entity> = writing.tops().filter(|&top| world.entities().contains_spawned(top)).collect();
        let latest = writing.prototype().latest();
        match states.entry(Arc::as_ptr(&latest)).or_insert_with(|| assets_of(&store, &latest)) {
            _ if tops.is_empty() => continue,
            Assets::Loaded => {
                tops.into_iter()
                    .for_each(|top| _ = world.get_entity_mut(top).map(|mut top| _ = top.remove::<Unready>()));
                trigger(world, &writing);
                continue;
            }
            Assets::Failed(report) if !is_told => {
                log::error!("{report}");
                world.trigger(ReadyFailed { entity: tops[0], report: report.clone() });
                is_told = true;
            }
            _ => {}
        }
        still.push((writing, is_told));
    }
    let waiting = &mut world.resource_mut::<Waiting>().0;
    still.append(waiting);
    *waiting = still;
}
