//! A composed scene as plain data, for packs. What comes back in is checked, so that no bytes can make it panic later.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Composed, Inside, OwnEntity, ROOT, Row, Slot};
use crate::{
    Reference,
    json::Token,
    problems::{FileId, Origin},
    schema::{Role, Schema},
    span::Span,
    value::{self, EntityWord, Leaf},
};

#[derive(Serialize, Deserialize)]
pub(crate) struct SerializedScene {
    is_save: bool,
    depends: Vec<String>,
    moved: Vec<(String, String)>,
    base: Inside,
    rows: Vec<Row>,
    order: Option<Vec<u32>>,
    own_entities: Vec<OwnEntity>,
    resources: Span,
    pub slots: Vec<Slot>,
    text: String,
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
}

impl Composed {
    pub fn to_serialized(&self) -> SerializedScene {
        let mut moved: Vec<_> = self.moved.clone().into_iter().collect();
        moved.sort();
        SerializedScene {
            is_save: self.is_save,
            depends: self.depends.iter().map(|(asset, _)| asset.to_string()).collect(),
            moved,
            base: self.base,
            rows: self.rows.clone(),
            order: self.order.clone(),
            own_entities: self.own_entities.clone(),
            resources: self.resources,
            slots: self.slots.clone(),
            text: self.text.clone(),
            bytes: self.bytes.clone(),
        }
    }

    /// Checks and rebuilds a scene whose slots have valid definitions and well-formed values. `None` if the rest makes
    /// no sense.
    pub fn from_serialized(
        schema: &Schema,
        (scene, file): (&Reference, FileId),
        serialized: SerializedScene,
        is_in_order: bool,
    ) -> Option<Self> {
        let SerializedScene {
            is_save,
            depends,
            moved,
            base,
            rows,
            order,
            own_entities,
            resources,
            mut slots,
            text,
            bytes,
        } = serialized;
        let is_there = |row: u32| rows.get(row as usize).is_some_and(|row| !row.is_removed);
        let mut check_slots = |span: Span, row: u32| {
            let Some(slots) = slots.get_mut(span.range()) else { return false };
            if !is_in_order {
                slots.sort_unstable_by_key(|slot| (slot.definition, slot.target));
            }
            let mut is_sound = slots.is_sorted_by(|a, b| (a.definition, a.target) < (b.definition, b.target));
            for slot in slots.iter().filter(|_| is_there(row)) {
                let definition = &schema[slot.definition];
                let is_resource = span == resources;
                is_sound &= is_there(row.wrapping_add_signed(slot.target))
                    && is_resource == (definition.role == Role::Resource);
                is_sound &= slot.target == 0 || definition.role == Role::Relation;
                if schema[definition.ty].contains.entities {
                    value::visit(schema, definition.ty, &bytes[slot.value.range()], |leaf, _| {
                        if let Leaf::Entity { word, .. } = leaf
                            && let EntityWord::Offset(offset) = EntityWord::decode(word)
                        {
                            is_sound &= is_there(row.wrapping_add_signed(offset));
                        }
                    });
                }
            }
            is_sound
        };
        if !is_there(ROOT) || !check_slots(resources, ROOT) {
            return None;
        }
        for (number, row) in (0..).zip(&rows) {
            let has_parent = if row.is_removed { (row.parent as usize) < rows.len() } else { is_there(row.parent) };
            if !has_parent || text.get(row.name.range()).is_none() || !check_slots(row.slots, number) {
                return None;
            }
        }
        let are_own_entities_sound = own_entities.is_sorted_by_key(|own| own.row)
            && own_entities
                .iter()
                .all(|it| it.row != ROOT && (it.row as usize) < rows.len() && text.get(it.key.range()).is_some());
        let mut sorted = order.clone().unwrap_or_default();
        sorted.sort_unstable();
        let is_order_sound = order.is_none() || sorted.into_iter().eq(0..rows.len() as u32);
        (are_own_entities_sound && is_order_sound && is_tree(&rows)).then(|| Self {
            reference: scene.clone(),
            file,
            stamp: None,
            is_save,
            record: None,
            depends: depends
                .iter()
                .map(|it| (Reference::from_canonical(it), Origin { file, token: Token::NONE }))
                .collect(),
            tree: Default::default(),
            rows,
            order,
            slots,
            resources,
            bytes,
            text,
            own_entities,
            keys: Default::default(),
            late_keys: Default::default(),
            hasher: Default::default(),
            base,
            sources: Vec::new(),
            moved: moved.into_iter().collect(),
            by_position: Default::default(),
            parameters: Vec::new(),
            arguments: Vec::new(),
            swaps: Vec::new(),
            linked: Vec::new(),
            has_faulty_source: false,
            patched_assets: Vec::new(),
            value_bytes: 0,
            depth: 0,
        })
    }

    /// Gives the scene its sources. `None` unless they are just those that its rows were copied from. `linked`
    /// has all scenes that the file names, and `value_bytes` is about the file's own values.
    pub fn with_sources(
        mut self,
        sources: Vec<Arc<Composed>>,
        linked: Vec<Arc<Composed>>,
        value_bytes: u64,
    ) -> Option<Self> {
        let len = |inside: Inside| match inside {
            Inside::Nothing => Some(1),
            Inside::Source(source) => sources.get(source as usize).map(|source| source.rows.len()),
            Inside::Unknown => None,
        };
        let mut end = len(self.base)?;
        for aliases in self.own_entities.chunk_by(|a, b| (a.row, a.inside) == (b.row, b.inside)) {
            if aliases[0].row as usize != end {
                return None;
            }
            end += len(aliases[0].inside)?;
        }
        self.sources = sources;
        self.linked = linked;
        self.depth = self.sources.iter().map(|source| source.depth + 1).max().unwrap_or(0);
        let insides = self.own_entities.chunk_by(|a, b| a.row == b.row).map(|aliases| aliases[0].inside);
        let placed = insides.chain([self.base]).filter_map(|inside| self.source(inside));
        self.value_bytes = placed.fold(value_bytes, |sum, source| sum.saturating_add(source.value_bytes));
        (end == self.rows.len()).then_some(self)
    }
}

/// Whether every row's parents lead to the root.
fn is_tree(rows: &[Row]) -> bool {
    if (1..).zip(&rows[1..]).all(|(number, row)| row.parent < number) {
        return true;
    }
    let mut reached_by = vec![0; rows.len()];
    reached_by[ROOT as usize] = u32::MAX;
    (1..rows.len() as u32).all(|start| {
        let mut at = start as usize;
        while reached_by[at] == 0 {
            reached_by[at] = start;
            at = rows[at].parent as usize;
        }
        reached_by[at] != start
    })
}
