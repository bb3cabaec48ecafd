//! Which behaviours there are, what state each is in, and the order that they are called in.

use std::sync::Arc;

use bevy_ecs::{
    change_detection::Tick,
    component::ComponentId,
    entity::{EntityHashMap, EntityHashSet},
    prelude::*,
};
use bevy_math::Vec2;
use smallvec::SmallVec;

use super::{
    here::{Hooks, RepeatedHook},
    lifecycle::Obstacle,
};
use crate::{
    components::ProcessMode,
    hierarchy::{self, Ancestry},
};

/// A type of behaviour, by the order in which it was added.
pub(super) type KindNumber = u16;

struct Kind {
    id: ComponentId,
    hooks: Hooks,
    /// The hooks that it has turned out not to have, and so is not asked for again.
    missing: Vec<RepeatedHook>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum State {
    Added,
    Entered,
    Ready,
    Exited,
}

impl State {
    /// Whether `enter` has been called, and `exit` has not.
    pub fn is_in_tree(self) -> bool {
        matches!(self, Self::Entered | Self::Ready)
    }
}

#[derive(Resource, Default)]
pub(super) struct BehaviourRegistry {
    kinds: Vec<Kind>,
    /// Each entity's behaviours, sorted by kind.
    pub by_entity: EntityHashMap<SmallVec<(KindNumber, State), 2>>,
    /// The entities with a behaviour that has not been looked at yet.
    pub added: Vec<Entity>,
    /// The entities that wait for an instance above them.
    pub waiting: Vec<(Obstacle, Vec<Entity>)>,
    /// The entities that have been readied, oldest first. Some may be gone.
    pub readied: Vec<Entity>,
    /// With the tick at which it was last right. `None` once it is known to be out of date.
    order: Option<(Arc<CallOrder>, Tick)>,
    /// Whether the hooks were last told that the tree is paused.
    pub is_paused: bool,
    /// The size that the hooks were last told.
    pub size: Vec2,
}

/// The ready behaviours, in the order that the tree calls them.
#[derive(Default)]
pub(super) struct CallOrder {
    pub steps: Vec<Step>,
    /// How many of the steps, at the end, are below a root with `TreeHooks`.
    pub tree_hook_count: usize,
    ancestry: Ancestry,
}

#[derive(Clone, Copy)]
pub(super) struct Step {
    pub entity: Entity,
    pub kind: KindNumber,
    pub mode: ProcessMode,
}

impl BehaviourRegistry {
    /// `None` if the component has been added before.
    pub fn add_kind(&mut self, id: ComponentId, hooks: Hooks) -> Option<KindNumber> {
        if self.kinds.iter().any(|kind| kind.id == id) {
            return None;
        }
        self.kinds.push(Kind { id, hooks, missing: Vec::new() });
        Some(self.kinds.len() as KindNumber - 1)
    }

    /// Each kind's hooks, unless it is known to lack this one.
    pub fn hooks_for(&self, hook: Option<RepeatedHook>) -> Vec<Option<Hooks>> {
        let has_it = |kind: &Kind| hook.is_none_or(|hook| !kind.missing.contains(&hook));
        self.kinds.iter().map(|kind| has_it(kind).then(|| kind.hooks.clone())).collect()
    }

    pub fn note_missing(&mut self, kind: KindNumber, hook: RepeatedHook) {
        self.kinds[kind as usize].missing.push(hook);
    }

    pub fn add(&mut self, entity: Entity, kind: KindNumber) {
        let behaviours = self.by_entity.entry(entity).or_default();
        behaviours.insert(behaviours.partition_point(|(other, _)| *other < kind), (kind, State::Added));
        self.added.push(entity);
    }

    pub fn remove(&mut self, entity: Entity, kind: KindNumber) {
        let Some(behaviours) = self.by_entity.get_mut(&entity) else { return };
        behaviours.retain(|(other, _)| *other != kind);
        if behaviours.is_empty() {
            self.by_entity.remove(&entity);
        }
    }

    /// Moves an entity's first behaviour that `is_due` on to a state, and gives its hooks.
    pub fn advance(&mut self, entity: Entity, is_due: impl Fn(KindNumber, State) -> bool, to: State) -> Option<Hooks> {
        let (kind, state) = self.by_entity.get_mut(&entity)?.iter_mut().find(|(kind, state)| is_due(*kind, *state))?;
        if to == State::Ready || *state == State::Ready {
            self.order = None;
        }
        *state = to;
        Some(self.kinds[*kind as usize].hooks.clone())
    }

    pub fn forget_order(&mut self) {
        self.order = None;
    }

    /// The order as the tree is now.
    pub fn order(world: &mut World) -> Arc<CallOrder> {
        let order = match &world.resource::<Self>().order {
            Some((order, since)) if !order.ancestry.has_changed(world, *since) => order.clone(),
            _ => Arc::new(Self::new_order(world)),
        };
        // What changes from here on has a later tick.
        let now = world.increment_change_tick();
        world.resource_mut::<Self>().order = Some((order.clone(), now));
        order
    }

    fn new_order(world: &mut World) -> CallOrder {
        let Self { readied, by_entity, .. } = &mut *world.resource_mut::<Self>();
        readied.retain(|entity| by_entity.contains_key(entity));

        let registry = world.resource::<Self>();
        let mut order = CallOrder::default();
        let mut entity_count = 0;
        order.ancestry = hierarchy::visit_in_tree_order(world, &registry.readied, |entity, mode, has_tree_hooks| {
            entity_count += 1;
            for &(kind, _) in registry.by_entity[&entity].iter().filter(|(_, state)| *state == State::Ready) {
                order.steps.push(Step { entity, kind, mode });
                order.tree_hook_count += usize::from(has_tree_hooks);
            }
        });
        // An entity that keeps losing and gaining a behaviour is listed each time, and the list must not grow for ever.
        if registry.readied.len() > 2 * entity_count {
            let mut seen = EntityHashSet::new();
            world.resource_mut::<Self>().readied.retain(|entity| seen.insert(*entity));
        }
        order
    }
}
