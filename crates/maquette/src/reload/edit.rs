//! What differs between two versions of one entity's values.

use std::collections::BTreeMap;

use maquette_core::{
    Row,
    schema::{DefinitionRef, Schema},
    value::{self, EntityWord, Rewrite},
};

use crate::prototype::Prepared;

/// A component, a pair or a resource that differs. Entity fields hold rows.
pub(super) struct Edit {
    pub row: Row,
    pub definition: DefinitionRef,
    pub target: Option<Row>,
    pub old: Option<Held>,
    pub new: Option<Held>,
    /// From the old value to the new.
    pub patch: Vec<u8>,
}

#[derive(Clone)]
pub(super) struct Held {
    pub whole: Vec<u8>,
    /// Whether a file wrote it, rather than another component or a descendant bringing it along.
    pub is_written: bool,
}

/// In an entity field, stands for a target that is gone.
pub(super) const NO_ROW: u64 = u64::MAX;

pub(super) type Holdings = BTreeMap<(DefinitionRef, Option<Row>), Held>;

pub(super) fn compare(schema: &Schema, row: Row, mut old: Holdings, new: Holdings) -> Vec<Edit> {
    let mut edits = Vec::new();
    for ((definition, target), new) in new {
        let (old, mut patch) = (old.remove(&(definition, target)), Vec::new());
        if old.as_ref().is_none_or(|old| value::diff(schema, schema[definition].ty, &old.whole, &new.whole, &mut patch))
        {
            edits.push(Edit { row, definition, target, old, new: Some(new), patch });
        }
    }
    let lost = old.into_iter().map(|((definition, target), old)| Edit {
        row,
        definition,
        target,
        old: Some(old),
        new: None,
        patch: Vec::new(),
    });
    // What requires more goes first, so that what it required is free to go.
    let mut lost: Vec<Edit> = lost.collect();
    lost.sort_by_key(|edit| std::cmp::Reverse(schema[edit.definition].requires.len()));
    // And it comes last, so that it finds its requirements in place.
    edits.sort_by_key(|edit| schema[edit.definition].requires.len());
    edits.extend(lost);
    edits
}

/// All that spawning gives an entity.
pub(super) fn holdings(
    prepared: &Prepared,
    row: Row,
    values: maquette_core::Values,
    supplied: u8,
    to_new: impl Fn(Row) -> Option<Row>,
) -> Holdings {
    let (schema, mut holdings) = (&**prepared.scene.schema(), Holdings::new());
    for value in values.clone() {
        let (mut whole, mut with_rows) = (Vec::new(), Vec::new());
        value.complete(&mut whole);
        let entity = &mut |word, _: &value::FieldPath| match EntityWord::decode(word) {
            EntityWord::Offset(offset) => Some(to_new(row.wrapping_add_signed(offset)).map_or(NO_ROW, u64::from)),
            _ => Some(NO_ROW),
        };
        let is_whole =
            value::rewrite(schema, schema[value.definition()].ty, &whole, Rewrite::whole(entity), &mut with_rows);
        // A pair whose target is gone goes with it.
        let target = value.target().map(|offset| to_new(row.wrapping_add_signed(offset)));
        if is_whole && target != Some(None) {
            holdings.insert((value.definition(), target.flatten()), Held { whole: with_rows, is_written: true });
        }
    }
    let propagated = prepared.stage.types.propagated.iter().enumerate();
    let supplied = propagated.filter(|(bit, _)| supplied >> bit & 1 == 1).map(|(_, definition)| *definition);
    let components = values.filter(|value| value.target().is_none()).map(|value| value.definition());
    let present: Vec<DefinitionRef> = components.chain(supplied.clone()).collect();
    let required = present.iter().flat_map(|&by| &schema[by].requires).map(|(required, _)| *required);
    for definition in supplied.chain(required).filter(|definition| !schema[schema[*definition].ty].contains.entities) {
        if let Some(whole) = schema.starting_value(definition, present.iter().copied()) {
            holdings.entry((definition, None)).or_insert_with(|| Held { whole: whole.into(), is_written: false });
        }
    }
    holdings
}
