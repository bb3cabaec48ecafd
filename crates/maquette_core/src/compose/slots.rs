//! Applies a file's writes to an entity's components and pairs.

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::{
    Slot,
    address::Found,
    composer::{Composer, Within},
    edits::Below,
};
use crate::{
    Code, Diagnostic, Severity,
    layer::{AddressRef, Operation, Write, Written},
    schema::{DefinitionRef, Role},
    span::Span,
    value::{self, EntityWord, Holder, Leaf, Patcher},
};

fn key(slot: &Slot) -> (DefinitionRef, i32) {
    (slot.definition, slot.target)
}

impl Composer<'_> {
    /// The slots that result from `writes` over `inherited`.
    pub(super) fn rewrite_slots(&mut self, inherited: Span, writes: &[Write], row: u32, is_blind: bool) -> Span {
        self.working.clear();
        self.working.extend_from_slice(&self.scene.slots[inherited.range()]);
        let (removals, writes) = writes.split_at(writes.partition_point(|write| write.operation == Operation::Remove));
        if !removals.is_empty() {
            self.remove(removals, row, is_blind);
        }
        // New pairs gather behind the sorted part, as an entity may have very many.
        let mut sorted = self.working.len();
        for write in writes {
            let Some(target) = self.target(write, row, "this pair is dropped") else { continue };
            let place = self.working[..sorted].binary_search_by_key(&(write.definition, target), key);
            let value = match write.value {
                Written::Packed(value) => Some(value),
                Written::Edit(_) => self.edited(write, writes, place.ok(), row),
            };
            let Some(value) = value else { continue };
            let value = self.resolve_entities(write.definition, value, row);
            let origin = self.origin(write.token);
            let mut slot = Slot { definition: write.definition, target, value, origin, is_faulty: write.is_faulty };
            if self.layer.is_save {
                let Some(value) = self.without_gone(&slot) else { continue };
                slot.value = value;
            }
            match place {
                Ok(index) => {
                    slot.is_faulty |= self.working[index].is_faulty;
                    slot.value = self.merge(slot.definition, self.working[index].value, slot.value);
                    if self.layer.is_save && self.fitted(slot).is_none() {
                        self.left_out(&slot, row)
                    } else {
                        self.working[index] = slot
                    }
                }
                Err(_) if write.target.is_some() => self.working.push(slot),
                Err(_) if write.operation == Operation::Patch && !self.is_required(write.definition) => {
                    self.nothing_inherited(write, row, is_blind, "this patch is skipped");
                }
                Err(index) => {
                    self.working.insert(index, slot);
                    sorted += 1;
                }
            }
        }
        if sorted < self.working.len() {
            // Through `moved`, two addresses can name one target. The later one wins.
            self.working.reverse();
            self.working.sort_by_key(key);
            self.working.dedup_by_key(|slot| key(slot));
        }
        Span::push_slice(&mut self.scene.slots, &self.working)
    }

    /// An edit as a patch of the slot at `place` among those in hand. `writes` are all of the entry's.
    fn edited(&mut self, write: &Write, writes: &[Write], place: Option<usize>, row: u32) -> Option<Span> {
        let schema = self.schema;
        let added = writes.iter().filter(|other| other.operation == Operation::Set).map(|other| other.definition);
        let beside = self.working.iter().map(|slot| slot.definition).chain(added);
        let required = if write.target.is_none() { schema.required_value(write.definition, beside) } else { None };
        // A patch with nothing below it is one orphan, whatever items it names.
        let is_skipped = place.is_none() && write.operation == Operation::Patch && !self.is_required(write.definition);
        let inherited = place.map(|place| self.working[place].value);
        self.packed_value(write, Below { row, inherited, required }, is_skipped)
    }

    /// Whether another of the entity's components brings this one along, which counts as inheriting it.
    fn is_required(&self, definition: DefinitionRef) -> bool {
        self.schema.required_value(definition, self.working.iter().map(|slot| slot.definition)).is_some()
    }

    fn remove(&mut self, removals: &[Write], row: u32, is_blind: bool) {
        let mut is_dropped = vec![false; self.working.len()];
        for write in removals {
            let Some(target) = self.target(write, row, "there is no pair to remove") else { continue };
            let (least, most) = if write.target.is_some() { (target, target) } else { (i32::MIN, i32::MAX) };
            let start = self.working.partition_point(|slot| key(slot) < (write.definition, least));
            let end = self.working.partition_point(|slot| key(slot) <= (write.definition, most));
            if !is_dropped[start..end].contains(&false) {
                self.nothing_inherited(write, row, is_blind, "there is nothing to remove");
            }
            is_dropped[start..end].fill(true);
        }
        let mut is_dropped = is_dropped.into_iter();
        self.working.retain(|_| is_dropped.next() == Some(false));
    }

    fn nothing_inherited(&mut self, write: &Write, row: u32, is_blind: bool, consequence: &str) {
        if is_blind {
            return;
        }
        self.problem(Severity::Warning, write.token, row, |this| {
            let name = &this.schema[write.definition].name;
            let what = if write.target.is_some() { "such pair of " } else { "" };
            let hint = match write.operation {
                Operation::Patch => "to add the component, write it under `components`",
                _ => "take it out of `remove`",
            };
            Diagnostic::warning(Code::Orphan, format!("the entity inherits no {what}`{name}`"))
                .with_consequence(consequence)
                .at_component(name)
                .hint(hint)
        });
    }

    /// The offset of a pair's target, or 0 for what is no pair. `None` if the target is not there.
    fn target(&mut self, write: &Write, row: u32, consequence: &str) -> Option<i32> {
        let Some(address) = write.target else { return Some(0) };
        match self.resolve(address, row, Within { definition: Some(write.definition), field: None }, consequence) {
            Found::Row(target) => Some(target as i32 - row as i32),
            _ => None,
        }
    }

    pub(super) fn merge(&mut self, definition: DefinitionRef, inherited: Span, value: Span) -> Span {
        self.scratch.clear();
        let ty = self.schema[definition].ty;
        let bytes = &mut self.scene.bytes;
        Patcher::new(self.schema, &mut self.scratch).merge(ty, &bytes[inherited.range()], &bytes[value.range()]);
        Span::push_slice(bytes, &self.scratch)
    }

    /// A written value with its addresses looked up.
    fn resolve_entities(&mut self, definition: DefinitionRef, value: Span, row: u32) -> Span {
        let resolved = self.map_entities(definition, value, |this, word, holder, field| {
            let EntityWord::Written(address) = word else { return word };
            let consequence = match holder {
                Holder::Option => "this field is null",
                Holder::List(_) => "this item is dropped",
                Holder::Other => "this field has no target",
            };
            let within = Within { definition: Some(definition), field: Some(field) };
            match this.resolve(AddressRef(address), row, within, consequence) {
                Found::Row(target) => EntityWord::Offset(target as i32 - row as i32),
                Found::Orphan => EntityWord::Gone,
                // The address has been reported as an error, and one error is enough.
                Found::Nothing | Found::Unknown => EntityWord::Offset(0),
            }
        });
        resolved.unwrap_or(value)
    }

    /// A copy of a value with its entity fields changed, if any does change. One that is gone becomes `null` in
    /// an option, and is dropped from a list.
    pub(super) fn map_entities(
        &mut self,
        definition: DefinitionRef,
        value: Span,
        mut map: impl FnMut(&mut Self, EntityWord, Holder, &value::FieldPath) -> EntityWord,
    ) -> Option<Span> {
        let schema = self.schema;
        let ty = self.schema[definition].ty;
        if !schema[ty].contains.entities {
            return None;
        }
        let old: SmallVec<u8, 64> = self.scene.bytes[value.range()].into();
        let start = self.scene.bytes.len();
        let mut copied = 0;
        // Where the count of the list in hand stands in the copy.
        let mut count_in_copy = 0;
        value::visit(schema, ty, &old, |leaf, field| {
            let Leaf::Entity { at, word, holder } = leaf else { return };
            if let Holder::List(count_at) = holder
                && count_at >= copied
            {
                count_in_copy = self.scene.bytes.len() + count_at - copied;
            }
            let mapped = map(self, EntityWord::decode(word), holder, field);
            if mapped.encode() == word {
                return;
            }
            let bytes = &mut self.scene.bytes;
            bytes.extend_from_slice(&old[copied..at]);
            copied = at + size_of::<u64>();
            match (mapped, holder) {
                (EntityWord::Gone, Holder::Option) => {
                    bytes.pop();
                    bytes.push(0);
                }
                (EntityWord::Gone, Holder::List(_)) => {
                    let count = value::Reader::new(&bytes[count_in_copy..]).count();
                    value::Writer::new(bytes).recount(count_in_copy, count - 1);
                }
                _ => bytes.extend_from_slice(&mapped.encode().to_le_bytes()),
            }
        });
        (copied > 0).then(|| {
            self.scene.bytes.extend_from_slice(&old[copied..]);
            Span::between(start, self.scene.bytes.len())
        })
    }

    /// The slots of the entity at `row`, less what points at removed entities that have no successor.
    pub(super) fn forget_removed(&mut self, slots: Span, row: u32, successors: &HashMap<u32, u32>) -> Span {
        let surviving = |this: &Self, offset: i32| {
            let target = row.wrapping_add_signed(offset);
            let target = *successors.get(&target).unwrap_or(&target);
            (!this.scene.rows[target as usize].is_removed).then(|| target as i32 - row as i32)
        };
        let mut is_changed = false;
        self.working.clear();
        for index in slots.range() {
            let slot = self.scene.slots[index];
            let target = if self.schema[slot.definition].role == Role::Relation {
                surviving(self, slot.target)
            } else {
                Some(0)
            };
            let value = self.map_entities(slot.definition, slot.value, |this, word, _, _| match word {
                EntityWord::Offset(offset) => match surviving(this, offset) {
                    Some(offset) => EntityWord::Offset(offset),
                    // In a game, what points at a despawned entity stays, and holds a dead one. Saves of version 1 have no record.
                    None if this.scene.record.is_some() => word,
                    None => EntityWord::Gone,
                },
                _ => word,
            });
            is_changed |= value.is_some() || target != Some(slot.target);
            if let Some(target) = target {
                self.working.push(Slot { value: value.unwrap_or(slot.value), target, ..slot });
            }
        }
        self.working.sort_by_key(key);
        self.working.dedup_by_key(|slot| key(slot));
        if is_changed { Span::push_slice(&mut self.scene.slots, &self.working) } else { slots }
    }
}
