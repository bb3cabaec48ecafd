//! Puts some entities into the order of the tree, looking only at them and at what stands above them.

use bevy_ecs::{change_detection::Tick, entity::EntityHashMap, entity_disabling::Disabled, prelude::*};

use bevy_platform::collections::hash_map::Entry;

use super::{ProcessMode, TreeHooks};
use crate::tree;

/// The entities that an order depends on.
#[derive(Default)]
pub(super) struct Spine {
    parents: Vec<Entity>,
    roots: Vec<Entity>,
}

impl Spine {
    /// Whether any of them has got other children, or another parent, since a tick.
    pub fn has_changed(&self, world: &World, since: Tick) -> bool {
        let (now, child_of) = (world.read_change_tick(), world.component_id::<ChildOf>());
        let has_other_children = |&parent: &Entity| {
            let ticks = world.get_entity(parent).ok().and_then(|parent| parent.get_change_ticks::<Children>());
            ticks.is_none_or(|ticks| ticks.is_changed(since, now))
        };
        let has_parent =
            |&root: &Entity| child_of.zip(world.get_entity(root).ok()).is_some_and(|(id, it)| it.contains_id(id));
        self.parents.iter().any(has_other_children) || self.roots.iter().any(has_parent)
    }
}

#[derive(Clone, Copy)]
struct Spot {
    is_wanted: bool,
    /// How many of its children are wanted or stand above one that is, and the last of those.
    branches: u32,
    branch: Entity,
}

/// Calls `found` with each of `wanted` once: children before their parent, siblings in order, and roots as they first
/// turn up, but those of [`TreeHooks`] last. It also gets the mode that applies, and whether the root is such a one.
pub(super) fn walk(world: &World, wanted: &[Entity], mut found: impl FnMut(Entity, ProcessMode, bool)) -> Spine {
    let (mut spots, mut spine) = (EntityHashMap::<Spot>::with_capacity(wanted.len()), Spine::default());
    for &entity in wanted {
        let (mut at, mut below) = (entity, None);
        loop {
            let entry = spots.entry(at);
            let is_new = matches!(entry, Entry::Vacant(_));
            let spot = entry.or_insert(Spot { is_wanted: false, branches: 0, branch: at });
            match below {
                Some(branch) => (spot.branches, spot.branch) = (spot.branches + 1, branch),
                None => spot.is_wanted = true,
            }
            match is_new.then(|| tree::parent(world, at)) {
                Some(Some(parent)) => (at, below) = (parent, Some(at)),
                Some(None) => break spine.roots.push(at),
                None => break,
            }
        }
    }
    let is_the_trees = |root: Entity| world.get::<TreeHooks>(root).is_some();
    let (own, others): (Vec<Entity>, Vec<Entity>) = spine.roots.iter().partition(|&&root| is_the_trees(root));
    let mut open = Vec::new();
    for (root, is_own) in others.into_iter().map(|it| (it, false)).chain(own.into_iter().map(|it| (it, true))) {
        open.push((root, ProcessMode::Pausable, false));
        while let Some((at, inherited, has_opened)) = open.pop() {
            let (Ok(entity), Some(spot)) = (world.get_entity(at), spots.get(&at)) else { continue };
            let mode =
                entity.get::<ProcessMode>().copied().filter(|mode| *mode != ProcessMode::Inherit).unwrap_or(inherited);
            if spot.branches > 0 && !has_opened {
                spine.parents.push(at);
                open.push((at, mode, true));
                let children = if spot.branches == 1 { &[spot.branch][..] } else { tree::children(world, at) };
                open.extend(
                    children.iter().rev().filter(|child| spots.contains_key(*child)).map(|&child| (child, mode, false)),
                );
            } else if spot.is_wanted {
                found(at, if entity.contains::<Disabled>() { ProcessMode::Disabled } else { mode }, is_own);
            }
        }
    }
    spine
}

/// Children before their parent, and siblings in order.
pub(crate) fn in_tree_order(world: &World, entities: &[Entity]) -> Vec<Entity> {
    let mut ordered = Vec::with_capacity(entities.len());
    walk(world, entities, |entity, _, _| ordered.push(entity));
    ordered
}
