//! Which behaviours there are, and their way from entering to exit.

use std::sync::Arc;

use bevy_ecs::{
    change_detection::Tick, component::ComponentId, entity::EntityHashMap, prelude::*, world::DeferredWorld,
};
use bevy_math::Vec2;
use smallvec::SmallVec;

use super::{
    ProcessMode, SceneTree,
    here::{Call, Hooks},
    order::{self, Spine, in_tree_order},
};
use crate::{Unready, spawn::InTransit, tree};

/// Hooks may spawn more behaviours, whose hooks may do so in turn. What is left after this many rounds waits.
const MOST_ROUNDS: usize = 64;

/// A type of behaviour, by the order in which it was added.
pub(super) type KindNumber = u16;

pub(super) struct Kind {
    id: ComponentId,
    pub run: Hooks,
    /// Which of the hooks that are called again and again it has turned out not to have.
    pub lacks: [bool; 3],
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum State {
    Added,
    Entered,
    Ready,
    Exited,
}

#[derive(Resource, Default)]
pub(super) struct Roster {
    pub kinds: Vec<Kind>,
    /// Each entity's behaviours, sorted by kind.
    members: EntityHashMap<SmallVec<[(KindNumber, State); 2]>>,
    /// Those with a behaviour that has not been looked at.
    arrivals: Vec<Entity>,
    /// Those that wait for an instance above them, by that one's root and by whether it is still streaming in.
    waiting: Vec<((Entity, bool), Vec<Entity>)>,
    /// Those that have been readied, oldest first. Some may be gone.
    readied: Vec<Entity>,
    /// `None` once it is out of date.
    pub order: Option<(Arc<Order>, Tick)>,
    /// What the hooks were last told.
    pub is_paused: bool,
    pub size: Vec2,
}

/// The ready behaviours, as the tree calls them.
#[derive(Default)]
pub(super) struct Order {
    pub steps: Vec<Step>,
    /// How many of them, at the end, are the tree's own.
    pub own: usize,
    spine: Spine,
}

#[derive(Clone, Copy)]
pub(super) struct Step {
    pub entity: Entity,
    pub kind: KindNumber,
    pub mode: ProcessMode,
}

impl Roster {
    /// `None` if it has been added before.
    pub fn add_kind(&mut self, id: ComponentId, run: Hooks) -> Option<KindNumber> {
        let number = self.kinds.iter().all(|kind| kind.id != id).then_some(self.kinds.len() as KindNumber)?;
        self.kinds.push(Kind { id, run, lacks: [false; 3] });
        Some(number)
    }

    pub fn arrive(&mut self, entity: Entity, kind: KindNumber) {
        let behaviours = self.members.entry(entity).or_default();
        behaviours.insert(behaviours.partition_point(|(other, _)| *other < kind), (kind, State::Added));
        self.arrivals.push(entity);
    }

    /// Moves an entity's first behaviour that `is_due` on to a state, and gives its hooks.
    fn advance(&mut self, entity: Entity, is_due: impl Fn(KindNumber, State) -> bool, to: State) -> Option<Hooks> {
        let (kind, state) = self.members.get_mut(&entity)?.iter_mut().find(|(kind, state)| is_due(*kind, *state))?;
        if to == State::Ready || *state == State::Ready {
            self.order = None;
        }
        *state = to;
        Some(self.kinds[*kind as usize].run.clone())
    }

    /// The order as the tree is now.
    pub fn order(world: &mut World) -> Arc<Order> {
        let known =
            world.resource::<Self>().order.clone().filter(|(order, since)| !order.spine.has_changed(world, *since));
        let order = known.map_or_else(|| Arc::new(Self::new_order(world)), |(order, _)| order);
        // What changes from here on has a later tick.
        let now = world.increment_change_tick();
        world.resource_mut::<Self>().order = Some((order.clone(), now));
        order
    }

    fn new_order(world: &mut World) -> Order {
        let Self { readied, members, .. } = &mut *world.resource_mut::<Self>();
        readied.retain(|entity| members.contains_key(entity));
        let (roster, mut order) = (world.resource::<Self>(), Order::default());
        let mut count = 0;
        order.spine = order::walk(world, &roster.readied, |entity, mode, is_own| {
            count += 1;
            for &(kind, _) in roster.members[&entity].iter().filter(|(_, state)| *state == State::Ready) {
                order.steps.push(Step { entity, kind, mode });
                order.own += usize::from(is_own);
            }
        });
        // An entity that keeps losing and gaining a behaviour is listed each time.
        if roster.readied.len() > 2 * count {
            let mut seen = bevy_ecs::entity::EntityHashSet::new();
            world.resource_mut::<Self>().readied.retain(|entity| seen.insert(*entity));
        }
        order
    }
}

/// The root of the instance that an entity waits for, and whether that is still streaming in.
fn obstacle(world: &World, entity: Entity) -> Option<(Entity, bool)> {
    let line = || std::iter::once(entity).chain(tree::ancestors(world, entity));
    let unready = line().find(|&at| world.get::<Unready>(at).is_some())?;
    Some(line().find(|&at| world.get::<InTransit>(at).is_some()).map_or((unready, false), |root| (root, true)))
}

/// Enters and readies the behaviours that are due.
pub(crate) fn settle(world: &mut World) {
    for _ in 0..MOST_ROUNDS {
        let Some(roster) = world.get_resource::<Roster>().filter(|_| !world.resource::<SceneTree>().is_frozen) else {
            return;
        };
        let is_over = |(root, is_streaming): (Entity, bool)| {
            world.get::<Unready>(root).is_none() || (is_streaming && world.get::<InTransit>(root).is_none())
        };
        let freed: Vec<(Entity, bool)> =
            roster.waiting.iter().map(|(root, _)| *root).filter(|root| is_over(*root)).collect();
        if roster.arrivals.is_empty() && freed.is_empty() {
            return;
        }
        let roster = &mut *world.resource_mut::<Roster>();
        let mut due: Vec<Entity> =
            roster.waiting.extract_if(.., |(root, _)| freed.contains(root)).flat_map(|it| it.1).collect();
        due.append(&mut roster.arrivals);
        due.retain(|entity| roster.members.contains_key(entity));
        let due: Vec<_> = in_tree_order(world, &due).into_iter().map(|it| (it, obstacle(world, it))).collect();
        for &(entity, _) in due.iter().filter(|(_, obstacle)| obstacle.is_none_or(|(_, is_streaming)| !is_streaming)) {
            call_all(world, entity, State::Added, (State::Entered, Call::Enter));
        }
        for (entity, obstacle) in due {
            let roster = &mut *world.resource_mut::<Roster>();
            match (obstacle, roster.waiting.iter_mut().rev().find(|(root, _)| Some(*root) == obstacle)) {
                (_, Some((_, others))) => others.push(entity),
                (Some(root), None) => roster.waiting.push((root, vec![entity])),
                (None, None) => {
                    roster.readied.push(entity);
                    call_all(world, entity, State::Entered, (State::Ready, Call::Ready));
                }
            }
        }
    }
}

fn call_all(world: &mut World, entity: Entity, from: State, (to, call): (State, Call)) {
    // Counted first, since a hook may add its own behaviour anew.
    for _ in 0..world.resource::<Roster>().members.get(&entity).map_or(0, SmallVec::len) {
        let Some(run) = world.resource_mut::<Roster>().advance(entity, |_, state| state == from, to) else { return };
        if run(world.into(), entity, &call).has_commands {
            world.flush();
        }
    }
}

fn is_inside(state: State) -> bool {
    matches!(state, State::Entered | State::Ready)
}

/// Bevy despawns a parent before its children, so the parent's turn is when all below it exit.
pub(super) fn exit_subtree(world: DeferredWorld, top: Entity) {
    let members = &world.resource::<Roster>().members;
    if members.get(&top).is_none_or(|behaviours| !behaviours.iter().any(|(_, state)| is_inside(*state))) {
        return;
    }
    exit_each(world, top);
}

/// Lets a tree exit in order, for a caller that despawns it in another.
pub(crate) fn exit_now(world: &mut World, top: Entity) {
    if world.get_resource::<Roster>().is_some_and(|roster| !roster.members.is_empty()) {
        exit_each(world.into(), top);
        world.flush();
    }
}

fn exit_each(mut world: DeferredWorld, top: Entity) {
    let (members, mut below) = (&world.resource::<Roster>().members, tree::children_first(&world, top));
    below.retain(|entity| members.contains_key(entity));
    for entity in below {
        while let Some(run) = world.resource_mut::<Roster>().advance(entity, |_, state| is_inside(state), State::Exited)
        {
            run(world.reborrow(), entity, &Call::Exit);
        }
    }
}

pub(super) fn exit(mut world: DeferredWorld, entity: Entity, kind: KindNumber) {
    let is_due = |other, state| other == kind && is_inside(state);
    if let Some(run) = world.resource_mut::<Roster>().advance(entity, is_due, State::Exited) {
        run(world.reborrow(), entity, &Call::Exit);
    }
    let members = &mut world.resource_mut::<Roster>().members;
    let behaviours = members.entry(entity).or_default();
    behaviours.retain(|(other, _)| *other != kind);
    if behaviours.is_empty() {
        members.remove(&entity);
    }
}
