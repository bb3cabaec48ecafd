//! Lines up the items of three versions of an array, as git does with the lines of a file.

use std::ops::Range;

use serde_json::Value;

use crate::sequence::{Hunk, fingerprint, hunks};

/// A stretch of the merged array. Places are those in the base's, our and their array.
pub(super) enum Stretch {
    /// One item, in the versions that have it.
    Item([Option<usize>; 3]),
    /// Our and their items where both sides changed the same stretch.
    Conflict([Range<usize>; 2]),
}

pub(super) fn line_up([base, ours, theirs]: [&[Value]; 3]) -> Vec<Stretch> {
    let mut changes: Vec<(usize, Hunk)> = Vec::new();
    for (side, items) in [(1, ours), (2, theirs)] {
        changes.extend(hunks(base, items).into_iter().map(|hunk| (side, hunk)));
    }
    changes.sort_by_key(|(_, hunk)| (hunk.old.start, hunk.old.end));
    let mut changes = changes.into_iter().peekable();
    let mut stretches = Vec::new();
    let mut at = [0; 3];
    loop {
        let unchanged = changes.peek().map_or(base.len(), |(_, hunk)| hunk.old.start) - at[0];
        stretches.extend((0..unchanged).map(|step| Stretch::Item(at.map(|at| Some(at + step)))));
        at = at.map(|at| at + unchanged);
        let Some(first) = changes.next() else { return stretches };

        // Changes that touch belong together, unless each only changes one item in its place.
        let mut end = first.1.old.end;
        let mut group = vec![first];
        let mut shifts = !group[0].1.is_one_item();
        while let Some(next) = changes
            .next_if(|(_, next)| next.old.start < end || (next.old.start == end && (shifts || !next.is_one_item())))
        {
            shifts = !next.1.is_one_item() || (shifts && next.1.old.end <= end);
            end = end.max(next.1.old.end);
            group.push(next);
        }
        let mut ends = at.map(|start| start + end - at[0]);
        for (side, hunk) in &group {
            ends[*side] = hunk.new.end + end - hunk.old.end;
        }
        let [our_run, their_run] = [1, 2].map(|side| at[side]..ends[side]);
        let is_by = |side| group.iter().any(|(by, _)| *by == side);
        if group.iter().all(|(_, hunk)| hunk.is_one_item()) {
            stretches.push(Stretch::Item(at.map(Some)));
        } else if !is_by(2) {
            stretches.extend(our_run.map(|place| Stretch::Item([None, Some(place), None])));
        } else if !is_by(1) {
            stretches.extend(their_run.map(|place| Stretch::Item([None, None, Some(place)])));
        } else if ours[our_run.clone()].iter().map(fingerprint).eq(theirs[their_run.clone()].iter().map(fingerprint)) {
            stretches
                .extend(our_run.zip(their_run).map(|(ours, theirs)| Stretch::Item([None, Some(ours), Some(theirs)])));
        } else {
            stretches.push(Stretch::Conflict([our_run, their_run]));
        }
        at = ends;
    }
}
