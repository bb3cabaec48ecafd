//! Puts prototypes into the world.

mod order;
mod placement;
mod stream;
mod write;

use std::sync::{Arc, Mutex, PoisonError};

use bevy_ecs::prelude::*;
use hashbrown::HashMap;
use maquette_core::{Reference, Report};
pub(crate) use order::{Order, Orders};
pub use placement::Placement;
pub(crate) use stream::{InTransit, Stream, Teardown};
pub(crate) use write::Writing;

use crate::{instance::Membership, raw::Scratch, ready, shared};

/// What spawning keeps from one call to the next.
#[derive(Resource, Default)]
pub(crate) struct Spawner {
    pub membership: Membership,
    /// The roots of the shared instances. One may have been despawned since.
    pub shared: HashMap<Reference, Entity>,
    /// Taken out while in use, since an observer may spawn a scene in turn. The mutex only makes it `Sync`.
    spare: Option<Box<Mutex<Scratch>>>,
}

/// A batch is written a chunk at a time, and a chunk one step at a time across its instances, which keeps both the
/// same code path and the new entities in the cache.
const CHUNK_ENTITIES: usize = 1024;
const CHUNK_INSTANCES: usize = 64;

/// Spawns one instance. `root` is an entity that exists and is empty, if the caller has reserved one.
pub(crate) fn spawn(world: &mut World, order: Order, root: Option<Entity>) -> Entity {
    shared::provide(world, &order.prepared);
    let mut writing = Writing::new(world, order, root);
    write(world, &mut writing);
    let root = writing.root();
    ready::announce(world, writing);
    root
}

/// Writes one instance, but neither provides what it shares nor readies it.
#[inline]
pub(crate) fn write(world: &mut World, writing: &mut Writing) {
    writing.create(world);
    fill(world, std::slice::from_mut(writing));
}

/// Spawns several instances. `reserved` is empty, or has a root for each.
pub(crate) fn spawn_all(world: &mut World, orders: Orders, reserved: &[Entity]) -> Vec<Entity> {
    let mut roots = Vec::with_capacity(orders.len());
    let mut chunk: Vec<Writing> = Vec::new();
    let mut orders = orders.in_turn().peekable();
    while let Some(order) = orders.next() {
        let is_last = orders.peek().is_none_or(|next| !Arc::ptr_eq(&next.prepared, &order.prepared));
        let is_full =
            chunk.len() + 1 == CHUNK_INSTANCES || (chunk.len() + 1) * order.prepared.steps.len() >= CHUNK_ENTITIES;
        if chunk.is_empty() {
            shared::provide(world, &order.prepared);
        }
        chunk.push(Writing::new(world, order, reserved.get(roots.len()).copied()));
        roots.push(chunk[chunk.len() - 1].root());
        if is_last || is_full {
            let prepared = chunk[0].prepared().clone();
            for step in prepared.steps.iter().rev() {
                chunk.iter().rev().for_each(|writing| writing.spawn_empty(world, step));
            }
            fill(world, &mut chunk);
            chunk.drain(..).for_each(|writing| ready::announce(world, writing));
        }
    }
    roots
}

/// Writes instances of one prototype, whose entities exist.
pub(crate) fn fill(world: &mut World, chunk: &mut [Writing]) {
    let prepared = &*chunk[0].prepared().clone();
    chunk.iter_mut().for_each(|writing| writing.forget_despawned(world));
    let mut spawner = world.resource_mut::<Spawner>();
    chunk.iter().for_each(|writing| writing.record(&mut spawner.membership));
    let mut spare = spawner.spare.take().unwrap_or_default();
    let scratch = spare.get_mut().unwrap_or_else(PoisonError::into_inner);
    chunk.iter_mut().for_each(|writing| writing.begin(world, prepared, scratch));
    for step in &prepared.steps {
        chunk.iter_mut().for_each(|writing| writing.write(world, prepared, scratch, step));
    }
    chunk.iter_mut().for_each(|writing| writing.finish(world, prepared, scratch));
    world.resource_mut::<Spawner>().spare = Some(spare);
}

/// Checks every placement before it spawns the first.
pub(crate) fn check_all(world: &mut World, placements: impl Iterator<Item = Placement>) -> Result<Orders, Report> {
    let mut orders = Orders::with_capacity(placements.size_hint().0);
    for placement in placements {
        orders.push(Order::check(world, placement)?);
    }
    Ok(orders)
}
