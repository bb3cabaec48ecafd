//! The order of the members that two sides have added and moved.

use hashbrown::{HashMap, HashSet};
use maquette_core::internal::order;

pub(super) fn places_of(keys: &[String]) -> HashMap<&str, usize> {
    keys.iter().map(String::as_str).zip(0..).collect()
}

/// The keys that one side has moved from their order in the base.
fn moved<'k>(keys: &'k [String], base_places: &HashMap<&str, usize>) -> HashSet<&'k str> {
    let mut common = Vec::new();
    let mut former_places = Vec::new();
    for key in keys {
        if let Some(&place) = base_places.get(key.as_str()) {
            common.push(key.as_str());
            former_places.push(place);
        }
    }
    let mut moved = HashSet::new();
    for (key, stays) in common.into_iter().zip(order::unmoved(&former_places)) {
        if !stays {
            moved.insert(key);
        }
    }
    moved
}

/// Our order, with what the other side added or moved behind what it follows there. What we deleted is listed too.
pub(super) fn merged_order<'k>(keys: &'k [Vec<String>; 3], places: &[HashMap<&str, usize>; 3]) -> Vec<&'k str> {
    let we_moved = moved(&keys[1], &places[0]);
    let they_moved = moved(&keys[2], &places[0]);
    let is_theirs = |key: &str| !places[1].contains_key(key) || (they_moved.contains(key) && !we_moved.contains(key));
    let mut behind = HashMap::<Option<&str>, Vec<&str>>::new();
    let mut anchor = None;
    for key in keys[2].iter().map(String::as_str) {
        if is_theirs(key) {
            behind.entry(anchor).or_default().push(key);
        } else if !we_moved.contains(key) {
            anchor = Some(key);
        }
    }
    // What we added at the same spot goes first.
    let mut order = Vec::new();
    let mut waiting = behind.remove(&None).unwrap_or_default();
    for key in keys[1].iter().map(String::as_str).filter(|key| !is_theirs(key)) {
        if places[0].contains_key(key) || places[2].contains_key(key) {
            order.append(&mut waiting);
        }
        order.push(key);
        waiting.extend(behind.remove(&Some(key)).unwrap_or_default());
    }
    order.append(&mut waiting);
    order
}
