//! Puts some entities into the order of the tree, looking only at them and at their ancestors.

use bevy_ecs::{entity::EntityHashMap, entity_disabling::Disabled, prelude::*};

use super::{children, parent};
use crate::components::{ProcessMode, TreeHooks};

/// The ancestors that an order was worked out from.
#[derive(Default)]
pub(crate) struct Ancestry {
    parents: Vec<Entity>,
    roots: Vec<Entity>,
}

#[cfg(feature = "behaviours")]
impl Ancestry {
    /// Whether any of them has got other children, or a root has got a parent, since a tick.
    pub fn has_changed(&self, world: &World, since: bevy_ecs::change_detection::Tick) -> bool {
        let now = world.read_change_tick();
        let has_other_children = |&parent: &Entity| {
            let ticks = world.get_entity(parent).ok().and_then(|parent| parent.get_change_ticks::<Children>());
            ticks.is_none_or(|ticks| ticks.is_changed(since, now))
        };
        if self.parents.iter().any(has_other_children) {
            return true;
        }
        let Some(child_of) = world.component_id::<ChildOf>() else { return false };
        self.roots.iter().any(|&root| world.get_entity(root).is_ok_and(|root| root.contains_id(child_of)))
    }
}

/// An entity that is wanted, or that stands above one that is.
#[derive(Clone, Copy)]
struct Node {
    is_wanted: bool,
    /// How many of its children are nodes too.
    child_count: u32,
    /// One of those children. If it is the only one, the entity's `Children` need not be searched.
    some_child: Entity,
}

/// The wanted entities and their ancestors. Each root is added to `roots` as it first turns up.
fn collect_nodes(world: &World, wanted: &[Entity], roots: &mut Vec<Entity>) -> EntityHashMap<Node> {
    let mut nodes = EntityHashMap::<Node>::with_capacity(wanted.len());
    for &entity in wanted {
        let mut at = entity;
        let mut came_from = None;
        loop {
            let mut is_new = false;
            let node = nodes.entry(at).or_insert_with(|| {
                is_new = true;
                Node { is_wanted: false, child_count: 0, some_child: at }
            });
            match came_from {
                Some(child) => {
                    node.child_count += 1;
                    node.some_child = child;
                }
                None => node.is_wanted = true,
            }
            if !is_new {
                break;
            }
            let Some(above) = parent(world, at) else {
                roots.push(at);
                break;
            };
            came_from = Some(at);
            at = above;
        }
    }
    nodes
}

/// Calls `visit` once with each of `wanted`: children before their parent, siblings in order, and roots as they first
/// turn up, but those with [`TreeHooks`] last. `visit` also gets the process mode that applies, and whether the entity's
/// root has `TreeHooks`.
pub(crate) fn visit_in_tree_order(
    world: &World,
    wanted: &[Entity],
    mut visit: impl FnMut(Entity, ProcessMode, bool),
) -> Ancestry {
    let mut ancestry = Ancestry::default();
    let nodes = collect_nodes(world, wanted, &mut ancestry.roots);
    let (hook_roots, other_roots): (Vec<Entity>, Vec<Entity>) =
        ancestry.roots.iter().partition(|&&root| world.get::<TreeHooks>(root).is_some());
    let mut stack = Vec::new();
    for (number, &root) in other_roots.iter().chain(&hook_roots).enumerate() {
        let has_tree_hooks = number >= other_roots.len();
        stack.push((root, ProcessMode::Pausable, false));
        while let Some((at, inherited, are_children_done)) = stack.pop() {
            let (Ok(entity), Some(node)) = (world.get_entity(at), nodes.get(&at)) else { continue };
            let mode = match entity.get::<ProcessMode>() {
                None | Some(ProcessMode::Inherit) => inherited,
                Some(&own) => own,
            };
            if node.child_count > 0 && !are_children_done {
                ancestry.parents.push(at);
                stack.push((at, mode, true));
                let children = if node.child_count == 1 { &[node.some_child][..] } else { children(world, at) };
                for &child in children.iter().rev().filter(|child| nodes.contains_key(*child)) {
                    stack.push((child, mode, false));
                }
            } else if node.is_wanted {
                visit(at, if entity.contains::<Disabled>() { ProcessMode::Disabled } else { mode }, has_tree_hooks);
            }
        }
    }
    ancestry
}

/// Children before their parent, and siblings in order.
pub(crate) fn in_tree_order(world: &World, entities: &[Entity]) -> Vec<Entity> {
    let mut ordered = Vec::with_capacity(entities.len());
    visit_in_tree_order(world, entities, |entity, _, _| ordered.push(entity));
    ordered
}
