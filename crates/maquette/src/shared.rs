//! Instances that exist once for the whole world.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use maquette_core::Reference;

use crate::{
    prototype::Prepared,
    ready,
    spawn::{self, Order, Spawner, Writing},
    store::Store,
};

/// Stands on the root of an instance that a field with [`Usage::Shared`](crate::Usage::Shared) asked for.
#[derive(Component, Debug, Default)]
pub struct Shared;

pub(crate) fn find(
    spawner: &Spawner,
    store: &Store,
    entities: &bevy_ecs::entity::Entities,
    scene: &str,
) -> Option<Entity> {
    let root = *spawner.shared.get(&store.named(scene).ok()?)?;
    entities.contains_spawned(root).then_some(root)
}

/// Spawns the shared instances that a scene needs and the world lacks, each after those that it needs in turn.
#[inline]
pub(crate) fn provide(world: &mut World, prepared: &Prepared) {
    if !prepared.needs.shared.is_empty() {
        provide_all(world, prepared);
    }
}

fn provide_all(world: &mut World, prepared: &Prepared) {
    let Some(store) = Store::peek(world).cloned() else { return };
    // A root is noted before its own needs are followed, since they may lead back to it.
    let reserve = |world: &mut World, scene: &Reference| {
        let known = world.resource::<Spawner>().shared.get(scene);
        let prototype =
            store.prepared(scene).filter(|_| !known.is_some_and(|&root| world.entities().contains_spawned(root)))?;
        let root = world.spawn_empty().id();
        world.resource_mut::<Spawner>().shared.insert(scene.clone(), root);
        Some((Order::plain(prototype), root, 0))
    };
    for scene in &prepared.needs.shared {
        let mut open: Vec<(Order, Entity, usize)> = reserve(world, scene).into_iter().collect();
        while let Some((order, root, next)) = open.pop() {
            let prepared = Arc::clone(&order.prepared);
            if let Some(inner) = prepared.needs.shared.get(next) {
                open.push((order, root, next + 1));
                open.extend(reserve(world, inner));
            } else {
                let mut writing = Writing::new(world, order, Some(root));
                spawn::write(world, &mut writing);
                _ = world.get_entity_mut(root).map(|mut root| _ = root.insert(Shared));
                ready::announce(world, writing);
            }
        }
    }
}
