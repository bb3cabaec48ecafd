//! Puts prototypes into the world, and takes trees out of it.

mod arguments;
mod check;
mod despawn;
pub(crate) mod field_instances;
mod placement;
mod ready;
mod shared;
mod stream;
mod write;

use std::sync::{Arc, Mutex, PoisonError};

use bevy_ecs::prelude::*;
pub(crate) use check::{CheckedBatch, CheckedPlacement};
pub(crate) use despawn::Despawner;
#[cfg(feature = "behaviours")]
pub(crate) use despawn::DespawningTree;
pub use placement::Placement;
pub(crate) use ready::{
    AroundReady, AssetState, WaitingInstances, announce, announce_those_waiting, announce_within, argument_state,
    asset_state,
};
pub use ready::{Ready, ReadyFailed};
pub(crate) use shared::provide_shared;
pub(crate) use stream::Stream;
pub(crate) use write::InstanceWriter;
use write::WriteBuffers;

use crate::instance::Membership;

/// Keeps the buffers from one spawn to the next. They are taken out while in use, since an observer may spawn a scene in
/// turn. The mutex only makes them `Sync`.
#[derive(Resource, Default)]
pub(crate) struct Spawner(Option<Box<Mutex<WriteBuffers>>>);

/// A batch is written a chunk at a time, and a chunk one step at a time across its instances, which keeps both the
/// same code path and the new entities in the cache.
const CHUNK_ENTITIES: usize = 1024;
const CHUNK_INSTANCES: usize = 64;

/// Spawns one instance. `root` is an entity that exists and is empty, if the caller has reserved one.
pub(crate) fn spawn(world: &mut World, placement: CheckedPlacement, root: Option<Entity>) -> Entity {
    provide_shared(world, &placement.prepared);
    let mut writer = InstanceWriter::new(world, placement, root);
    write(world, &mut writer);
    let root = writer.root();
    announce(world, writer);
    root
}

/// Creates and writes one instance's entities. The caller provides its shared instances before, and announces it after.
#[inline]
pub(crate) fn write(world: &mut World, writer: &mut InstanceWriter) {
    writer.create_entities(world);
    write_created(world, std::slice::from_mut(writer));
}

/// Spawns several instances. `reserved` is empty, or has a root for each.
pub(crate) fn spawn_batch(world: &mut World, batch: CheckedBatch, reserved: &[Entity]) -> Vec<Entity> {
    let mut roots = Vec::with_capacity(batch.len());
    let mut chunk: Vec<InstanceWriter> = Vec::new();
    let mut placements = batch.into_placements().peekable();
    while let Some(placement) = placements.next() {
        let is_last_of_scene = placements.peek().is_none_or(|next| !Arc::ptr_eq(&next.prepared, &placement.prepared));
        let entities_each = placement.prepared.steps.len();
        if chunk.is_empty() {
            provide_shared(world, &placement.prepared);
        }
        let writer = InstanceWriter::new(world, placement, reserved.get(roots.len()).copied());
        roots.push(writer.root());
        chunk.push(writer);
        if is_last_of_scene || chunk.len() == CHUNK_INSTANCES || chunk.len() * entities_each >= CHUNK_ENTITIES {
            spawn_chunk(world, &mut chunk);
        }
    }
    roots
}

/// Spawns instances of one prototype, and empties the chunk.
fn spawn_chunk(world: &mut World, chunk: &mut Vec<InstanceWriter>) {
    let prepared = chunk[0].prepared().clone();
    for step in prepared.steps.iter().rev() {
        for writer in chunk.iter().rev() {
            writer.create_entity(world, step);
        }
    }
    write_created(world, chunk);
    for writer in chunk.drain(..) {
        announce(world, writer);
    }
}

/// Writes instances of one prototype, whose entities exist.
pub(crate) fn write_created(world: &mut World, chunk: &mut [InstanceWriter]) {
    let prepared = &*chunk[0].prepared().clone();
    for writer in &mut *chunk {
        writer.forget_despawned(world);
    }
    let mut membership = world.resource_mut::<Membership>();
    for writer in &*chunk {
        writer.record_members(&mut membership);
    }

    let spare = world.resource_mut::<Spawner>().0.take();
    let mut spare = spare.unwrap_or_else(|| Box::new(Mutex::new(WriteBuffers::new(world))));
    let buffers = spare.get_mut().unwrap_or_else(PoisonError::into_inner);
    for writer in &mut *chunk {
        writer.write_resources(world, prepared, buffers);
    }
    for step in &prepared.steps {
        for writer in &mut *chunk {
            writer.write_entity(world, prepared, buffers, step);
        }
    }
    for writer in chunk {
        for (row, deferred) in &prepared.deferred {
            writer.write_deferred(world, prepared, buffers, *row, deferred);
        }
        writer.write_remaining_inserts(world, buffers);
    }
    world.resource_mut::<Spawner>().0 = Some(spare);
}
