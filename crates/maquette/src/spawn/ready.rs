//! Tells the game when an instance can be used: once it is attached, and its assets have loaded.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use hashbrown::HashMap;
use maquette_core::{Report, Row, internal::Problems};

use super::{CheckedPlacement, InstanceWriter};
use crate::{
    components::Unready,
    hierarchy::is_alive,
    prototype::{Prepared, PrototypeCache},
};

/// Triggered once for each entity of an instance, children before their parents, when all of it is in the world and its
/// assets have loaded.
#[derive(EntityEvent, Debug)]
pub struct Ready {
    /// The entity.
    pub entity: Entity,
}

/// Triggered, and logged, when an instance that was spawned at once turns out to have an asset that does not load.
/// The instance stays [`Unready`] until the asset or the scene is mended.
///
/// It is also triggered on an entity whose [`SceneInstance`](crate::SceneInstance) could not be loaded, or whose
/// `instantiate` field code has set to a scene that does not load.
#[derive(EntityEvent, Debug)]
pub struct ReadyFailed {
    /// The instance's root, or the entity with the `SceneInstance` or the field.
    pub entity: Entity,
    /// What did not load, and which field asked for it.
    pub report: Report,
}

/// The instances that wait for assets, oldest first.
#[derive(Resource, Default)]
pub(crate) struct WaitingInstances(Vec<Waiting>);

struct Waiting {
    writer: InstanceWriter,
    has_reported_failure: bool,
    around: Option<AroundReady>,
}

/// Is given what triggers [`Ready`], to do something before and after that.
pub(crate) type AroundReady = Box<dyn FnOnce(&mut World, &dyn Fn(&mut World)) + Send + Sync>;

/// How far the assets of a scene, and of those that it needs, have come.
#[derive(Clone)]
pub(crate) enum AssetState {
    Loaded,
    Loading { done: usize, total: usize },
    Failed(Report),
}

impl AssetState {
    fn is_loaded(&self) -> bool {
        matches!(self, Self::Loaded)
    }
}

pub(crate) fn asset_state(cache: &PrototypeCache, prepared: &Arc<Prepared>) -> AssetState {
    if prepared.dependencies.are_loaded() {
        return AssetState::Loaded;
    }
    let all = cache.with_dependencies(prepared.clone());
    let mut problems = Problems::default();
    let done = all.iter().map(|one| one.dependencies.loaded_count(&cache.context.handles, &mut problems)).sum();
    let total = all.iter().map(|one| one.dependencies.asset_count()).sum();
    if problems.has_errors() {
        return AssetState::Failed(cache.context.library.locate(problems));
    }
    if done < total {
        return AssetState::Loading { done, total };
    }
    for one in all {
        one.dependencies.mark_loaded();
    }
    AssetState::Loaded
}

/// How far the assets that a placement's arguments name have come.
pub(crate) fn argument_state(cache: &PrototypeCache, placement: &CheckedPlacement) -> AssetState {
    let Some(assets) = &placement.edits.assets else { return AssetState::Loaded };
    let mut problems = Problems::default();
    let done = assets.dependencies.loaded_count(&cache.context.handles, &mut problems);
    let total = assets.dependencies.asset_count();
    if problems.has_errors() {
        return AssetState::Failed(cache.context.library.locate(problems));
    }
    if done < total {
        return AssetState::Loading { done, total };
    }
    let mut of_scenes = assets.scenes.iter().map(|scene| asset_state(cache, &scene.latest()));
    of_scenes.find(|state| !state.is_loaded()).unwrap_or(AssetState::Loaded)
}

/// Triggers [`Ready`] for what has been written, now or once its assets are there.
#[inline]
pub(crate) fn announce(world: &mut World, writer: InstanceWriter) {
    announce_within(world, writer, None);
}

/// Like [`announce`], with something to do around it if it has to wait.
#[inline]
pub(crate) fn announce_within(world: &mut World, writer: InstanceWriter, around: Option<AroundReady>) {
    writer.follow_edits(world);
    let placement = writer.placement();
    let is_loaded = |cache: &Arc<PrototypeCache>| {
        asset_state(cache, &placement.prepared).is_loaded() && argument_state(cache, placement).is_loaded()
    };
    let has_nothing_to_load = placement.prepared.dependencies.are_loaded() && placement.edits.assets.is_none();
    if has_nothing_to_load || PrototypeCache::get(world).is_some_and(is_loaded) {
        return trigger_ready(world, &writer);
    }
    for top in writer.new_tops() {
        if let Ok(mut top) = world.get_entity_mut(top) {
            top.insert(Unready);
        }
    }
    world.resource_mut::<WaitingInstances>().0.push(Waiting { writer, has_reported_failure: false, around });
}

#[inline]
fn trigger_ready(world: &mut World, writer: &InstanceWriter) {
    if world.event_key::<Ready>().is_none() {
        return;
    }
    let mut trigger = |row: Row| {
        if let Some(entity) = writer.new_entity(row)
            && is_alive(world, entity)
        {
            world.trigger(Ready { entity });
            world.flush();
        }
    };
    // The steps go parents first. An entity is due once the next step is no descendant of it.
    let mut ancestors: Vec<Row> = Vec::new();
    for step in &writer.prepared().steps {
        while let Some(row) = ancestors.pop_if(|row| *row != step.parent) {
            trigger(row);
        }
        ancestors.push(step.row);
    }
    while let Some(row) = ancestors.pop() {
        trigger(row);
    }
}

/// Readies the instances whose assets have loaded since the last frame.
pub(crate) fn announce_those_waiting(world: &mut World) {
    let Some(cache) = PrototypeCache::get(world).cloned() else { return };
    let mut states = HashMap::new();
    let mut still_waiting = Vec::new();
    for mut waiting in std::mem::take(&mut world.resource_mut::<WaitingInstances>().0) {
        let mut tops = waiting.writer.new_tops();
        tops.retain(|&top| is_alive(world, top));
        if tops.is_empty() {
            continue;
        }
        let placement = waiting.writer.placement();
        let latest = placement.prototype.latest();
        let of_scene = states.entry(Arc::as_ptr(&latest)).or_insert_with(|| asset_state(&cache, &latest));
        let state = if of_scene.is_loaded() { argument_state(&cache, placement) } else { of_scene.clone() };
        match state {
            AssetState::Loaded => {
                for top in tops {
                    if let Ok(mut top) = world.get_entity_mut(top) {
                        top.remove::<Unready>();
                    }
                }
                let trigger = |world: &mut World| trigger_ready(world, &waiting.writer);
                match waiting.around {
                    Some(around) => around(world, &trigger),
                    None => trigger(world),
                }
                continue;
            }
            AssetState::Failed(report) if !waiting.has_reported_failure => {
                log::error!("{report}");
                world.trigger(ReadyFailed { entity: tops[0], report });
                waiting.has_reported_failure = true;
            }
            _ => {}
        }
        still_waiting.push(waiting);
    }
    // Observers may have spawned more meanwhile.
    let all = &mut world.resource_mut::<WaitingInstances>().0;
    still_waiting.append(all);
    *all = still_waiting;
}
