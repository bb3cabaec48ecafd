//! Names that can be spawned without allocating.
//!
//! A `Name` owns its text unless that is `&'static`. So names that are spawned often are kept for the life of the
//! process, within a fixed budget. Past the budget a name costs an allocation for each entity, and nothing else changes.

use std::sync::{LazyLock, Mutex, PoisonError};

use hashbrown::{HashMap, HashSet};

use crate::raw::StaticName;

const BUDGET_BYTES: usize = 1 << 20;
/// What an entry takes beside its text.
const ENTRY_BYTES: usize = 32;
/// A scene up to this size is taken for a prefab, all of whose names will be spawned again and again.
const PREFAB_ENTITIES: usize = 1024;
/// How many of a larger scene's names are watched for repeats.
const WATCHED: usize = 4096;

fn intern(name: &str) -> Option<&'static str> {
    static KEPT: LazyLock<Mutex<(HashSet<&'static str>, usize)>> = LazyLock::new(Mutex::default);
    let (kept, spent) = &mut *KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    if !kept.contains(name) && *spent + name.len() + ENTRY_BYTES <= BUDGET_BYTES {
        *spent += name.len() + ENTRY_BYTES;
        kept.insert(String::from(name).leak());
    }
    kept.get(name).copied()
}

/// Picks the names of one scene that are worth keeping.
pub(super) struct Names<'a> {
    is_prefab: bool,
    seen: HashMap<&'a str, Option<u32>>,
    pub kept: Vec<StaticName>,
}

impl<'a> Names<'a> {
    pub const NOT_KEPT: u32 = u32::MAX;

    pub fn new(entities: usize) -> Self {
        Self { is_prefab: entities <= PREFAB_ENTITIES, seen: HashMap::new(), kept: Vec::new() }
    }

    /// The name's number in `kept`.
    pub fn number(&mut self, name: &'a str) -> u32 {
        let mut keep = || {
            let Some(text) = intern(name) else { return Self::NOT_KEPT };
            self.kept.push(StaticName::new(text));
            self.kept.len() as u32 - 1
        };
        if let Some(number) = self.seen.get_mut(name) {
            return *number.get_or_insert_with(keep);
        }
        let number = self.is_prefab.then(&mut keep);
        if self.seen.len() < WATCHED {
            self.seen.insert(name, number);
        }
        number.unwrap_or(Self::NOT_KEPT)
    }
}
