//! Calls `enter`, `ready` and `exit`, each once and at its time.

use bevy_ecs::{prelude::*, world::DeferredWorld};

use super::{
    here::Call,
    registry::{BehaviourRegistry, KindNumber, State},
};
use crate::{
    components::{SceneTree, Streaming, Unready},
    hierarchy::{self, has},
};

/// Hooks may spawn more behaviours, whose hooks may do so in turn. What is left after this many rounds waits.
const MOST_ROUNDS: usize = 64;

/// The instance that a behaviour waits for, by its root.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Obstacle {
    /// The instance is not whole yet, so the behaviour cannot enter.
    Streaming(Entity),
    /// The instance's assets have not loaded, so the behaviour enters but is not ready.
    Assets(Entity),
}

impl Obstacle {
    fn of(world: &World, entity: Entity) -> Option<Self> {
        let unready = hierarchy::self_and_ancestors(world, entity).find(|&at| has::<Unready>(world, at))?;
        let streaming = hierarchy::self_and_ancestors(world, entity).find(|&at| has::<Streaming>(world, at));
        Some(streaming.map_or(Self::Assets(unready), Self::Streaming))
    }

    fn is_gone(self, world: &World) -> bool {
        match self {
            Self::Streaming(root) => !has::<Unready>(world, root) || !has::<Streaming>(world, root),
            Self::Assets(root) => !has::<Unready>(world, root),
        }
    }
}

/// Enters and readies the behaviours that are due.
pub(crate) fn enter_pending(world: &mut World) {
    for _ in 0..MOST_ROUNDS {
        if world.resource::<SceneTree>().is_frozen {
            return;
        }
        let due = take_due(world);
        if due.is_empty() {
            return;
        }
        let due: Vec<_> =
            hierarchy::in_tree_order(world, &due).into_iter().map(|it| (it, Obstacle::of(world, it))).collect();
        for &(entity, obstacle) in &due {
            if !matches!(obstacle, Some(Obstacle::Streaming(_))) {
                call_all(world, entity, [State::Added, State::Entered], Call::Enter);
            }
        }
        for (entity, obstacle) in due {
            let mut registry = world.resource_mut::<BehaviourRegistry>();
            let Some(obstacle) = obstacle else {
                registry.readied.push(entity);
                call_all(world, entity, [State::Entered, State::Ready], Call::Ready);
                continue;
            };
            match registry.waiting.iter_mut().rev().find(|(other, _)| *other == obstacle) {
                Some((_, waiting)) => waiting.push(entity),
                None => registry.waiting.push((obstacle, vec![entity])),
            }
        }
    }
}

/// The entities whose behaviours are new, or whose obstacles have gone.
fn take_due(world: &mut World) -> Vec<Entity> {
    let registry = world.resource::<BehaviourRegistry>();
    let gone: Vec<Obstacle> =
        registry.waiting.iter().map(|(obstacle, _)| *obstacle).filter(|it| it.is_gone(world)).collect();
    if registry.added.is_empty() && gone.is_empty() {
        return Vec::new();
    }
    let registry = &mut *world.resource_mut::<BehaviourRegistry>();
    let freed = registry.waiting.extract_if(.., |(obstacle, _)| gone.contains(obstacle));
    let mut due: Vec<Entity> = freed.flat_map(|(_, entities)| entities).collect();
    due.append(&mut registry.added);
    due.retain(|entity| registry.by_entity.contains_key(entity));
    due
}

/// Moves each of an entity's behaviours from one state to the next, and calls a hook of it.
fn call_all(world: &mut World, entity: Entity, [from, to]: [State; 2], call: Call) {
    // The behaviours are counted first, since a hook may remove its own and add it anew.
    let count = world.resource::<BehaviourRegistry>().by_entity.get(&entity).map_or(0, |behaviours| behaviours.len());
    for _ in 0..count {
        let Some(hooks) = world.resource_mut::<BehaviourRegistry>().advance(entity, |_, state| state == from, to)
        else {
            return;
        };
        if hooks(world.into(), entity, &call).has_commands {
            world.flush();
        }
    }
}

/// Lets a subtree exit as its top is despawned. Bevy despawns a parent before its children, but children exit first.
pub(super) fn exit_on_despawn(world: DeferredWorld, top: Entity) {
    let behaviours = world.resource::<BehaviourRegistry>().by_entity.get(&top);
    if behaviours.is_some_and(|behaviours| behaviours.iter().any(|(_, state)| state.is_in_tree())) {
        exit_subtree(world, top);
    }
}

/// Calls `exit` of every behaviour at or below `top`, children first.
pub(super) fn exit_subtree(mut world: DeferredWorld, top: Entity) {
    let by_entity = &world.resource::<BehaviourRegistry>().by_entity;
    if by_entity.is_empty() {
        return;
    }
    let mut below = hierarchy::children_first(&world, top);
    below.retain(|entity| by_entity.contains_key(entity));
    for entity in below {
        let is_due = |_, state: State| state.is_in_tree();
        while let Some(hooks) = world.resource_mut::<BehaviourRegistry>().advance(entity, is_due, State::Exited) {
            hooks(world.reborrow(), entity, &Call::Exit);
        }
    }
}

/// Lets one behaviour exit as its component is removed, and forgets it.
pub(super) fn exit_on_remove(mut world: DeferredWorld, entity: Entity, kind: KindNumber) {
    let is_due = |other, state: State| other == kind && state.is_in_tree();
    if let Some(hooks) = world.resource_mut::<BehaviourRegistry>().advance(entity, is_due, State::Exited) {
        hooks(world.reborrow(), entity, &Call::Exit);
    }
    world.resource_mut::<BehaviourRegistry>().remove(entity, kind);
}
