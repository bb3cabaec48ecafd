//! Spawns the instances that exist once for the whole world.

use bevy_ecs::prelude::*;
use maquette_core::Reference;

use super::{CheckedPlacement, InstanceWriter, announce, write};
use crate::{
    components::Shared,
    hierarchy::is_alive,
    instance::Membership,
    prototype::{Dependencies, Prepared, PrototypeCache},
};

/// A shared instance that waits for those that it needs in turn.
struct Pending {
    placement: CheckedPlacement,
    root: Entity,
    /// How many of its own shared scenes have been seen to.
    done: usize,
}

/// Spawns the shared instances that a scene needs and the world lacks, each after those that it needs in turn.
#[inline]
pub(crate) fn provide_shared(world: &mut World, prepared: &Prepared) {
    provide_all(world, &prepared.dependencies);
}

#[inline]
pub(super) fn provide_all(world: &mut World, dependencies: &Dependencies) {
    for scene in &dependencies.shared {
        provide(world, scene);
    }
}

fn provide(world: &mut World, scene: &Reference) {
    let mut stack = Vec::from_iter(reserve(world, scene));
    while let Some(pending) = stack.last_mut() {
        if let Some(inner) = pending.placement.prepared.dependencies.shared.get(pending.done) {
            pending.done += 1;
            let inner = reserve(world, inner);
            stack.extend(inner);
        } else if let Some(Pending { placement, root, .. }) = stack.pop() {
            let mut writer = InstanceWriter::new(world, placement, Some(root));
            write(world, &mut writer);
            if let Ok(mut root) = world.get_entity_mut(root) {
                root.insert(Shared);
            }
            announce(world, writer);
        }
    }
}

/// Gives a scene a root, unless it has one. That comes before its own shared scenes are followed, since they may lead
/// back to it.
fn reserve(world: &mut World, scene: &Reference) -> Option<Pending> {
    if world.resource::<Membership>().shared.get(scene).is_some_and(|&root| is_alive(world, root)) {
        return None;
    }
    let prototype = PrototypeCache::get(world)?.prepared(scene)?;
    let root = world.spawn_empty().id();
    world.resource_mut::<Membership>().shared.insert(scene.clone(), root);
    Some(Pending { placement: CheckedPlacement::plain(prototype), root, done: 0 })
}
