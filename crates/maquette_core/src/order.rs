//! How to say an order of siblings with few changes.

use std::collections::BTreeSet;

/// For each item, whether it belongs to a longest run of rising items. The others are the ones that moved.
pub fn unmoved<T: Ord>(items: &[T]) -> Vec<bool> {
    let mut ends = Vec::<usize>::new();
    let mut previous = Vec::with_capacity(items.len());
    for (index, item) in items.iter().enumerate() {
        let len = ends.partition_point(|&end| items[end] < *item);
        previous.push(len.checked_sub(1).map(|shorter| ends[shorter]));
        if len == ends.len() { ends.push(index) } else { ends[len] = index }
    }
    let mut is_kept = vec![false; items.len()];
    let mut next = ends.last().copied();
    while let Some(index) = next {
        is_kept[index] = true;
        next = previous[index];
    }
    is_kept
}

/// The `before`s that put siblings in the order given, as positions of a sibling and of the one that it names.
///
/// `ranks` says how they would stand without any. `turn` says when a sibling's `before` would apply.
pub fn befores<R: Ord, T: Ord>(ranks: &[R], turn: impl Fn(usize) -> T) -> Vec<(usize, usize)> {
    // Nothing can be moved behind the last, so it stays, and so can only what ranks below it.
    let Some(last) = ranks.last().filter(|_| !ranks.is_sorted()) else { return Vec::new() };
    let may_stay: Vec<usize> = (0..ranks.len() - 1).filter(|&index| ranks[index] < *last).collect();
    let stays = unmoved(&may_stay.iter().map(|&index| &ranks[index]).collect::<Vec<_>>());
    let staying = may_stay.iter().zip(stays).filter_map(|(&index, stays)| stays.then_some(index));
    let mut placed: BTreeSet<usize> = staying.chain([ranks.len() - 1]).collect();
    let mut moving: Vec<usize> = (0..ranks.len()).filter(|index| !placed.contains(index)).collect();
    moving.sort_by_cached_key(|&index| turn(index));
    let mut befores = Vec::new();
    for index in moving {
        if let Some(&next) = placed.range(index..).next() {
            placed.insert(index);
            befores.push((index, next));
        }
    }
    befores.sort_unstable();
    befores
}
