//! Counts what became of the things in the source.

use std::collections::BTreeMap;

/// What became of something.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fate {
    /// The thing has a counterpart that works as it did.
    Converted,
    /// The thing is in the project with all its content, for the game's code to act on.
    Kept,
    /// The thing is not in the project.
    LeftOut,
}

/// How many things of one kind had one fate.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Count {
    /// What became of them.
    pub fate: Fate,
    /// A type's name in the other engine, or a few words.
    pub what: String,
    /// How many there are.
    pub count: usize,
    /// The reason, or nothing if they were converted whole.
    pub why: &'static str,
}

#[derive(Debug, Default)]
pub(crate) struct Tally(BTreeMap<(Fate, String, &'static str), usize>);

impl Tally {
    pub fn add(&mut self, fate: Fate, what: &str, why: &'static str) {
        *self.0.entry((fate, what.into(), why)).or_default() += 1;
    }

    pub fn merge(&mut self, other: Self) {
        for (kind, count) in other.0 {
            *self.0.entry(kind).or_default() += count;
        }
    }

    pub fn counts(self) -> Vec<Count> {
        self.0.into_iter().map(|((fate, what, why), count)| Count { fate, what, count, why }).collect()
    }
}
