//! A scene with all its layers applied.
//!
//! Every entity, at any depth, is one row. An instance is a copy of its source's rows that shares their slots and
//! values. A removed entity keeps its row, so an instance's rows stay together and the offsets between them, which is
//! what entity fields and relations hold, need no rewriting when it is placed.

mod address;
mod arguments;
mod composer;
mod edits;
mod field_instances;
mod hierarchy;
mod order;
mod parameters;
mod save;
mod serialized;
mod session;
mod slots;
mod swaps;
mod tree;

use std::sync::{Arc, OnceLock};

pub use arguments::FileArgument;
pub(crate) use composer::{Composition, File, compose};
use hashbrown::{DefaultHashBuilder, HashMap, HashTable};
pub use parameters::{Parameter, Target};
use serde::{Deserialize, Serialize};
pub(crate) use serialized::SerializedScene;
pub(crate) use swaps::Swap;
pub(crate) use tree::Tree;

use crate::{
    Reference, Stamp,
    json::Token,
    problems::{FileId, Origin},
    schema::DefinitionRef,
    span::Span,
};

/// The row of a scene's root.
pub(crate) const ROOT: u32 = 0;

#[derive(Debug)]
pub(crate) struct Composed {
    pub reference: Reference,
    pub file: FileId,
    /// The state that the file was read in. `None` for a scene that is no file of the project.
    pub stamp: Option<Stamp>,
    pub is_save: bool,
    /// The `record` of a save.
    pub record: Option<serde_json::Value>,
    pub depends: Vec<(Reference, Origin)>,
    pub tree: OnceLock<Arc<Tree>>,
    pub rows: Vec<Row>,
    /// The rows in the order that siblings keep, unless that is the order of the rows.
    pub order: Option<Vec<u32>>,
    pub slots: Vec<Slot>,
    pub resources: Span,
    pub bytes: Vec<u8>,
    pub text: String,
    /// The file's own entities, by rising row.
    own_entities: Vec<OwnEntity>,
    /// Numbers in `own_entities`, by key.
    keys: HashTable<u32>,
    /// `keys` for a scene from a pack, made when an address is first looked up.
    late_keys: OnceLock<HashTable<u32>>,
    hasher: DefaultHashBuilder,
    /// What the root inherits. Its rows come first.
    base: Inside,
    pub sources: Vec<Arc<Composed>>,
    moved: HashMap<String, String>,
    /// For what `instantiate` fields bring from inside lists: the lasting addresses, by those with positions or with a
    /// former name of the file.
    pub by_position: HashMap<String, String>,
    pub parameters: Vec<Parameter>,
    /// The file's own arguments, by rising row. An instance that goes on by itself remembers them.
    pub arguments: Vec<FileArgument>,
    /// The swaps of outer files that it was composed with. The scene of a file by itself has none.
    pub swaps: Vec<Swap>,
    /// The scenes that the file names, as they are by themselves. A swap composes the file again from these.
    linked: Vec<Arc<Composed>>,
    /// Whether one of those is missing, for an error that has been reported.
    has_faulty_source: bool,
    /// The data assets whose content an inline one has taken over, each in the state that it was read in.
    pub patched_assets: Vec<(Reference, Stamp)>,
    /// About how many bytes its values take with every instance expanded.
    value_bytes: u64,
    /// The longest chain of instances inside.
    depth: u32,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Row {
    pub name: Span,
    /// Its components and pairs, sorted by definition and target.
    pub slots: Span,
    /// The root is its own parent.
    pub parent: u32,
    pub is_removed: bool,
}

/// A component, a pair or a resource, with only the fields that some layer set.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Slot {
    pub definition: DefinitionRef,
    /// For a pair, the target's row minus the owner's.
    pub target: i32,
    pub value: Span,
    /// The outermost place that wrote it.
    #[serde(skip)]
    pub origin: Origin,
    #[serde(skip)]
    pub is_faulty: bool,
}

/// An entity that the file itself declares: one of `entities`, or what an `instantiate` field brings.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct OwnEntity {
    /// For an `instantiate` field, the whole address.
    key: Span,
    row: u32,
    inside: Inside,
    #[serde(skip)]
    token: Token,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
enum Inside {
    Nothing,
    /// An instance of this one of `sources`.
    Source(u32),
    /// An instance whose source has been reported as faulty.
    Unknown,
}

impl Composed {
    pub fn text(&self, span: Span) -> &str {
        &self.text[span.range()]
    }

    pub fn value(&self, slot: &Slot) -> &[u8] {
        &self.bytes[slot.value.range()]
    }

    pub fn slots_of(&self, row: u32) -> &[Slot] {
        &self.slots[self.rows[row as usize].slots.range()]
    }

    /// Every row, removed or not, in the order that siblings keep.
    pub fn ordered_rows(&self) -> impl DoubleEndedIterator<Item = u32> {
        (0..self.rows.len() as u32).map(|index| self.order.as_ref().map_or(index, |order| order[index as usize]))
    }
}
