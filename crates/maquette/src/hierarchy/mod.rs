//! Walks, searches and changes the live hierarchy, whatever spawned it. Nothing here recurses, since a scene may be
//! deeper than the stack allows.

mod order;
mod search;
mod walk;

#[cfg(feature = "behaviours")]
pub(crate) use order::{Ancestry, in_tree_order, visit_in_tree_order};
pub(crate) use search::{
    entities_with, entities_with_id, find_named, find_path, find_with, has, in_group, named_roots,
};
pub(crate) use walk::{
    ancestors, children, children_first, descendants, despawn_if_alive, global_transform, is_alive, is_within, parent,
    path, reparent_in_place, self_and_ancestors, walk,
};
