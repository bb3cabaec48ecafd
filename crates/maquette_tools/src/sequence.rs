//! Which items of two versions of an array are the same ones.

use std::{
    ops::Range,
    time::{Duration, Instant},
};

use serde_json::Value;
use similar::{Algorithm, DiffOp};

/// After this the search settles for larger hunks. Only huge arrays that share little take that long.
const MOST_TIME: Duration = Duration::from_secs(5);

/// A run of old items, and the new ones that stand in their place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Hunk {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

impl Hunk {
    /// Whether one item has changed in its place.
    pub fn is_one_item(&self) -> bool {
        self.old.len() == 1 && self.new.len() == 1
    }
}

/// A text that equal values share, whatever the order of their members and the spelling of their numbers.
pub(crate) fn fingerprint(value: &Value) -> String {
    match value {
        Value::Number(number) if number.is_f64() => number.as_f64().unwrap_or_default().to_string(),
        Value::Array(items) => format!("[{}]", items.iter().map(fingerprint).collect::<Vec<_>>().join(",")),
        Value::Object(members) => {
            let mut members: Vec<_> = members.iter().map(|(key, it)| format!("{key:?}:{}", fingerprint(it))).collect();
            members.sort();
            format!("{{{}}}", members.join(","))
        }
        other => other.to_string(),
    }
}

/// Where two arrays differ, in order. A run that keeps its length is given item by item.
pub(crate) fn hunks(old: &[Value], new: &[Value]) -> Vec<Hunk> {
    let [old_prints, new_prints] = [old, new].map(|items| items.iter().map(fingerprint).collect::<Vec<_>>());
    let in_place = |old: Range<usize>, new: Range<usize>| {
        let changed = old.zip(new).filter(|(old, new)| old_prints[*old] != new_prints[*new]);
        changed.map(|(old, new)| Hunk { old: old..old + 1, new: new..new + 1 }).collect::<Vec<_>>()
    };
    let by_position = (old.len() == new.len()).then(|| in_place(0..old.len(), 0..new.len()));
    // Numbers are mostly the cells of a grid, where a moved tile must not read as a shift of all cells in between.
    if old.iter().all(Value::is_number)
        && let Some(by_position) = by_position
    {
        return by_position;
    }
    let deadline = Some(Instant::now() + MOST_TIME);
    let mut runs = Vec::new();
    for step in similar::capture_diff_slices_deadline(Algorithm::Myers, &old_prints, &new_prints, deadline) {
        if let DiffOp::Equal { old_index, new_index, len } = step {
            runs.push((old_index, new_index, len));
        }
    }
    let kept: usize = runs.iter().map(|(.., len)| len).sum();
    if let Some(by_position) = by_position.filter(|changed| changed.len() <= old.len() - kept) {
        return by_position;
    }
    let mut hunks = Vec::new();
    let (mut old_at, mut new_at) = (0, 0);
    for (old_start, new_start, len) in runs.into_iter().chain([(old.len(), new.len(), 0)]) {
        let hunk = Hunk { old: old_at..old_start, new: new_at..new_start };
        if hunk.old.len() == hunk.new.len() {
            hunks.extend(in_place(hunk.old, hunk.new));
        } else {
            hunks.push(hunk);
        }
        (old_at, new_at) = (old_start + len, new_start + len);
    }
    hunks
}
