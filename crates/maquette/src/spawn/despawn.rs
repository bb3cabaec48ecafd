//! Despawns a tree, at once or a slice of time in each frame.

use bevy_ecs::prelude::*;
use bevy_platform::time::Instant;

use super::stream::{STEPS_PER_CLOCK_READ, Visibility};
use crate::{components::Streaming, context::SceneContext, hierarchy};

/// Triggered while a tree is still whole, before a [`Despawner`] takes it apart from its leaves.
#[derive(EntityEvent)]
pub(crate) struct DespawningTree {
    pub entity: Entity,
}

/// A tree on its way out. Leaves go first, so that no single despawn takes long.
pub(crate) struct Despawner {
    /// The entities still to go. The last is despawned next, after its children.
    stack: Vec<Entity>,
    pub despawned: usize,
}

impl Despawner {
    /// For entities that are despawned from the last to the first.
    pub(super) fn of(stack: Vec<Entity>) -> Self {
        Self { stack, despawned: 0 }
    }

    /// Hides a tree, to despawn it over several frames.
    pub fn begin(world: &mut World, context: &SceneContext, root: Entity) -> Self {
        announce_despawn(world, root);
        if let Some(visibility) = Visibility::of(context) {
            visibility.hide(world, root, true);
        }
        if let Ok(mut root) = world.get_entity_mut(root) {
            root.insert(Streaming::default());
        }
        Self::of(vec![root])
    }

    /// Despawns a whole tree now. Bevy's own despawn recurses, and can overflow the stack on a tree as deep as a scene
    /// may be.
    pub fn at_once(world: &mut World, root: Entity) {
        announce_despawn(world, root);
        Self::of(vec![root]).advance(world, None);
    }

    /// Works until the deadline, if there is one. Gives whether everything is gone.
    pub fn advance(&mut self, world: &mut World, deadline: Option<Instant>) -> bool {
        for step in 1.. {
            let Some(&entity) = self.stack.last() else { return true };
            // A stack longer than this can only come from a circle of parents.
            let is_in_circle = self.stack.len() > 2 * world.entities().len() as usize;
            match hierarchy::children(world, entity).last().copied() {
                Some(child) if hierarchy::parent(world, child) == Some(entity) && !is_in_circle => {
                    self.stack.push(child)
                }
                // A child that is listed but not written yet has no `ChildOf` whose hook would unlist it.
                Some(child) if hierarchy::parent(world, child).is_none() => {
                    if let Some(mut siblings) = world.get_mut::<Children>(entity) {
                        siblings.collection_mut_risky().pop();
                    }
                    self.stack.push(child);
                }
                _ => {
                    self.stack.pop();
                    if entity != Entity::PLACEHOLDER && world.try_despawn(entity).is_ok() {
                        self.despawned += 1;
                    }
                }
            }
            if step % STEPS_PER_CLOCK_READ == 0 && deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                break;
            }
        }
        false
    }
}

fn announce_despawn(world: &mut World, root: Entity) {
    if world.event_key::<DespawningTree>().is_some() {
        world.trigger(DespawningTree { entity: root });
        world.flush();
    }
}
