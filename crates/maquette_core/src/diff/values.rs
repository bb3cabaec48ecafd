//! What differs between two versions of one entity's values.

use std::{cmp::Reverse, collections::BTreeMap};

use crate::{
    scene::{Row, Values},
    schema::{DefinitionRef, Schema},
    value::{EntityField, Offsets, Packed, Rows},
};

/// A component, a pair or a resource that differs. All rows are those of the new version.
#[derive(Debug)]
pub struct ValueChange {
    /// The entity. For a resource, the root.
    pub row: Row,
    /// The component, relation or resource.
    pub definition: DefinitionRef,
    /// For a pair, its target.
    pub target: Option<Row>,
    /// `None` if the value is new.
    pub old: Option<SpawnedValue>,
    /// `None` if the value is gone.
    pub new: Option<SpawnedValue>,
    /// From the old value to the new, if there are both.
    pub patch: Packed<Rows>,
}

/// A value as spawning gives it to an entity.
#[derive(Clone, Debug)]
pub struct SpawnedValue {
    /// The value, with its defaults filled in.
    pub value: Packed<Rows>,
    /// Whether a file wrote it. Otherwise another component requires it, or a descendant needs it.
    pub is_written: bool,
    /// Whether it has every field. A scene that is only ever placed may leave some to the files that place it.
    pub is_whole: bool,
}

/// All that spawning gives one entity, by definition and, for a pair, target.
#[derive(Debug, Default)]
pub struct EntityValues(BTreeMap<(DefinitionRef, Option<Row>), SpawnedValue>);

impl EntityValues {
    /// The values of the entity at `row`, with the components that they require and the defaults in `supplied`.
    /// `to_new` turns a row of their scene into one of the new version.
    pub fn of(
        schema: &Schema,
        row: Row,
        values: Values,
        supplied: &[DefinitionRef],
        to_new: impl Fn(Row) -> Option<Row>,
    ) -> Self {
        let mut all = Self::default();
        let mut present = Vec::new();
        let mut completed = Packed::<Offsets>::default();
        for value in values {
            let target = value.target().map(|offset| to_new(row.wrapping_add_signed(offset)));
            match target {
                // A pair whose target is gone goes with it.
                Some(None) => continue,
                Some(Some(_)) => {}
                None => present.push(value.definition()),
            }
            value.complete(completed.refill());
            all.add_written(schema, value.definition(), target.flatten(), &completed, |word| {
                word.row_from(row).and_then(&to_new)
            });
        }
        present.extend(supplied);

        let required = present.iter().flat_map(|&by| &schema[by].requires).map(|(required, _)| required);
        for &definition in supplied.iter().chain(required) {
            if !schema[schema[definition].ty].contains.entities
                && let Some(start) = schema.starting_value(definition, present.iter().copied())
            {
                let implied = || SpawnedValue { value: Packed::from_bytes(start), is_written: false, is_whole: true };
                all.0.entry((definition, None)).or_insert_with(implied);
            }
        }
        all
    }

    /// Adds a value that a file wrote, with its defaults filled in. `to_new` finds the row for each entity field.
    pub fn add_written<E: EntityField>(
        &mut self,
        schema: &Schema,
        definition: DefinitionRef,
        target: Option<Row>,
        completed: &Packed<E>,
        to_new: impl Fn(E::Target) -> Option<Row>,
    ) {
        let ty = schema[definition].ty;
        let Some(value) = completed.map_patch(schema, ty, |field| Some(to_new(field))) else { return };
        let is_whole = !schema[ty].contains.gaps || value.map_whole::<Rows>(schema, ty, Some).as_ref() == Some(&value);
        self.0.insert((definition, target), SpawnedValue { value, is_written: true, is_whole });
    }

    /// What turns these values into `new`, in an order that they can be applied in.
    pub fn changes_to(mut self, new: Self, schema: &Schema, row: Row) -> Vec<ValueChange> {
        let mut changes = Vec::new();
        for ((definition, target), new) in new.0 {
            let old = self.0.remove(&(definition, target));
            let mut patch = Packed::default();
            if let Some(old) = &old {
                if old.value == new.value {
                    continue;
                }
                patch.set_to_diff(schema, schema[definition].ty, &old.value, &new.value);
            }
            changes.push(ValueChange { row, definition, target, old, new: Some(new), patch });
        }
        // A component is added after those that it requires, so that Bevy does not fill them with defaults.
        changes.sort_by_key(|change| schema[change.definition].requires.len());

        let first_lost = changes.len();
        for ((definition, target), old) in self.0 {
            changes.push(ValueChange { row, definition, target, old: Some(old), new: None, patch: Packed::default() });
        }
        // A component is removed before those that it requires, which may go only once nothing needs them.
        changes[first_lost..].sort_by_key(|change| Reverse(schema[change.definition].requires.len()));
        changes
    }
}

/// Whether the same bytes were written, with nothing in them whose meaning depends on rows.
pub(super) fn are_plainly_equal(schema: &Schema, mut old: Values, new: Values) -> bool {
    for new in new {
        let depends_on_rows = new.target().is_some() || schema[schema[new.definition()].ty].contains.entities;
        let is_same =
            old.next().is_some_and(|old| old.definition() == new.definition() && old.written() == new.written());
        if depends_on_rows || !is_same {
            return false;
        }
    }
    old.next().is_none()
}
