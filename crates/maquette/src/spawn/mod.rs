//! Puts prototypes into the world.

mod order;
mod placement;
mod write;

use std::sync::{Mutex, PoisonError};

use bevy_ecs::prelude::*;
use maquette_core::Report;
pub(crate) use order::Order;
pub use placement::Placement;
use write::Writing;

use crate::{instance::Membership, raw::Scratch};

/// What spawning keeps from one call to the next.
#[derive(Resource, Default)]
pub(crate) struct Spawner {
    pub membership: Membership,
    /// Taken out while in use, since an observer may spawn a scene in turn. The mutex only makes it `Sync`.
    spare: Option<Box<Mutex<Scratch>>>,
}

/// Spawns one instance. `root` is an entity that exists and is empty, if the caller has reserved one.
pub(crate) fn spawn(world: &mut World, order: Order, root: Option<Entity>) -> Entity {
    let entities = write::allocate(world, &order.prototype.0, root);
    let root = entities[0];
    let mut spawner = world.resource_mut::<Spawner>();
    for step in &order.prototype.0.steps {
        spawner.membership.record(entities[step.row as usize], root, step.row);
    }
    let mut scratch = spawner.spare.take().unwrap_or_default();
    Writing::new(order, &entities, scratch.get_mut().unwrap_or_else(PoisonError::into_inner)).finish(world);
    world.resource_mut::<Spawner>().spare = Some(scratch);
    root
}

/// Checks every placement before it spawns the first.
pub(crate) fn check_all(world: &mut World, placements: impl Iterator<Item = Placement>) -> Result<Vec<Order>, Report> {
    placements.map(|placement| Order::check(world, placement)).collect()
}
