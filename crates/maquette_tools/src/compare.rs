//! Whether two composed scenes would spawn alike.

use maquette_core::{Scene, internal::SceneDiff};

/// The address of an entity that `new` spawns differently, among those that `counts`.
pub(crate) fn first_difference(old: &Scene, new: &Scene, counts: impl Fn(&str) -> bool) -> Option<String> {
    SceneDiff::between(old, new).first_difference(counts)
}
