//! What only a save game does: it leaves out whatever no longer fits the content.

use super::{ROOT, Slot, composer::Composer};
use crate::{
    Code, Diagnostic, Severity,
    compose::address::Found,
    format::LEVEL_KEY,
    span::Span,
    value::{self, EntityWord, Leaf, Rewrite},
};

impl Composer<'_> {
    /// Lets the save's resources patch those of its level.
    pub(super) fn inherit_level_resources(&mut self) {
        let Found::Row(level) = self.look_up(LEVEL_KEY) else { return };
        let Some(source) = self.scene.source_of(level).cloned() else { return };
        let mut slots = Vec::new();
        for slot in &source.slots[source.resources.range()] {
            let value = Span::push_slice(&mut self.scene.bytes, source.value(slot));
            let from_root = self.map_entities(slot.definition, value, |_, word, _, _| match word {
                EntityWord::Offset(offset) => EntityWord::Offset(offset + level as i32),
                other => other,
            });
            slots.push(Slot { value: from_root.unwrap_or(value), ..*slot });
        }
        self.scene.resources = Span::push_slice(&mut self.scene.slots, &slots);
    }

    /// A written value without the fields whose targets are gone, so that what it inherits shows there.
    pub(super) fn without_gone(&mut self, slot: &Slot) -> Option<Span> {
        let value = self.scene.value(slot).to_vec();
        self.pruned(slot, &value, true)
    }

    /// The slot without the smallest things that hold a field with no value. `None` if that is all of it.
    pub(super) fn fitted(&mut self, slot: Slot) -> Option<Slot> {
        let schema = self.schema;
        let ty = self.schema[slot.definition].ty;
        if !(schema[ty].contains.entities || schema[ty].contains.gaps) {
            return Some(slot);
        }
        let mut whole = Vec::new();
        let start = schema.starting_value(slot.definition, self.working.iter().map(|other| other.definition));
        value::complete(schema, ty, start, self.scene.value(&slot), &mut whole);
        Some(Slot { value: self.pruned(&slot, &whole, false)?, is_faulty: false, ..slot })
    }

    fn pruned(&mut self, slot: &Slot, value: &[u8], is_patch: bool) -> Option<Span> {
        let entity =
            &mut |word, _: &value::FieldPath| matches!(EntityWord::decode(word), EntityWord::Offset(_)).then_some(word);
        let ty = self.schema[slot.definition].ty;
        let mut kept = Vec::new();
        if !value::rewrite(self.schema, ty, value, Rewrite { is_patch, ..Rewrite::whole(entity) }, &mut kept) {
            return None;
        }
        Some(if kept == value { slot.value } else { Span::push_slice(&mut self.scene.bytes, &kept) })
    }

    /// Fits what is inherited too, since the save may have removed its targets.
    pub(super) fn fit_all(&mut self) {
        for row in 0..self.scene.rows.len() {
            if !self.scene.rows[row].is_removed {
                self.scene.rows[row].slots = self.fit(self.scene.rows[row].slots, row as u32);
            }
        }
        self.scene.resources = self.fit(self.scene.resources, ROOT);
    }

    fn fit(&mut self, slots: Span, row: u32) -> Span {
        self.working.clear();
        self.working.extend_from_slice(&self.scene.slots[slots.range()]);
        let mut kept = Vec::new();
        let mut is_changed = false;
        for index in 0..self.working.len() {
            let slot = self.working[index];
            let fitted = self.fitted(slot);
            if fitted.is_none_or(|fitted| fitted.value != slot.value) {
                is_changed = true;
                self.left_out(&slot, row);
            }
            kept.extend(fitted);
        }
        if is_changed { Span::push_slice(&mut self.scene.slots, &kept) } else { slots }
    }

    pub(super) fn left_out(&mut self, slot: &Slot, row: u32) {
        let is_own = slot.origin.file == self.scene.file;
        let token = if is_own { slot.origin.token } else { self.scene.origin_of(row).token };
        self.problem(Severity::Warning, token, row, |this| {
            let name = &this.schema[slot.definition].name;
            let ty = this.schema[slot.definition].ty;
            let mut whole = Vec::new();
            value::complete(this.schema, ty, this.schema[ty].default_value(), this.scene.value(slot), &mut whole);
            let mut field = None;
            value::visit(this.schema, ty, &whole, |leaf, path| {
                if matches!(leaf, Leaf::Gap) {
                    field.get_or_insert_with(|| format!("`{path}` in"));
                }
            });
            let field = field.unwrap_or_else(|| "a field of".into());
            Diagnostic::warning(Code::InvalidValue, format!("{field} `{name}` has no value"))
                .with_consequence("what holds it is left out")
                .at_component(name)
                .hint("give the field a default, or make it an option")
        });
    }
}
