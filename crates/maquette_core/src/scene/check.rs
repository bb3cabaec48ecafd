//! Finds what only the outermost scene can decide: too deep a tree, and required fields with no value.

use super::{Row, Scene, Value};
use crate::{
    Code, Diagnostic, Severity,
    compose::ROOT,
    limits,
    problems::{Origin, Problems},
    schema::{DefinitionRef, Provider},
    value::{self, EntityWord, Leaf},
};

impl Scene {
    /// With `excuses_unset`, the scene may leave required fields to the files that place it.
    pub(super) fn check(&self, excuses_unset: bool, problems: &mut Problems) {
        let mut is_checked = vec![false; self.values_numbers()];
        let mut whole = Vec::new();
        for (row, depth) in self.walk() {
            if depth > limits::PARENT_DEPTH {
                let message = format!("this entity has more than {} levels of parents", limits::PARENT_DEPTH);
                let too_deep = Diagnostic::error(Code::Limit, message).at_entity(self.address(row));
                return problems.push(self.composed.origin_of(row), too_deep.hint("flatten the hierarchy"));
            }
            if self.values_number(row).is_some_and(|number| !std::mem::replace(&mut is_checked[number], true)) {
                for value in self.values(row) {
                    self.check_value(row, value, excuses_unset, &mut whole, problems);
                }
                self.check_required(row, excuses_unset, problems);
            }
        }
        for value in self.resources() {
            self.check_value(ROOT, value, excuses_unset, &mut whole, problems);
        }
    }

    fn check_value(&self, row: Row, value: Value, excuses_unset: bool, whole: &mut Vec<u8>, problems: &mut Problems) {
        let definition = &self.schema[value.definition()];
        let contains = self.schema[definition.ty].contains;
        if !(contains.entities || contains.gaps) || value.slot.is_faulty {
            return;
        }
        whole.clear();
        value.complete(whole);
        self.check_whole((row, value.origin()), value.definition(), whole, excuses_unset, problems);
    }

    /// Checks the components that declared ones require, which have only the values that their types files give. What
    /// Rust types require is made by Bevy.
    fn check_required(&self, row: Row, excuses_unset: bool, problems: &mut Problems) {
        for value in self.values(row).filter(|value| self.schema[value.definition()].provider == Provider::TypesFile) {
            for (required, whole) in &self.schema[value.definition()].requires {
                if self.values(row).all(|written| written.definition() != *required) {
                    self.check_whole((row, value.origin()), *required, whole, excuses_unset, problems);
                }
            }
        }
    }

    fn check_whole(
        &self,
        (row, origin): (Row, Origin),
        definition: DefinitionRef,
        whole: &[u8],
        excuses_unset: bool,
        problems: &mut Problems,
    ) {
        let definition = &self.schema[definition];
        value::visit(&self.schema, definition.ty, whole, |leaf, field| {
            let (code, problem, hint) = match leaf {
                Leaf::Entity { word, .. } if word == EntityWord::Gone.encode() => (
                    Code::UnknownEntity,
                    "must name an entity, but its target is gone",
                    "point it at another entity, or remove the component",
                ),
                Leaf::Entity { word, .. } if word == EntityWord::Unset.encode() && !excuses_unset => (
                    Code::InvalidValue,
                    "must name an entity, but is not set",
                    "set it to an address here, or wherever this scene is placed",
                ),
                Leaf::Gap if !excuses_unset => (
                    Code::InvalidValue,
                    "is not set, and has no default",
                    "set it, or give the Rust type a `Default` and `#[reflect(Default)]`",
                ),
                _ => return,
            };
            if problems.has_room(Severity::Error) {
                let name = format!("{}.{field}", definition.name);
                let message = format!("in `{}`, `{}` {problem}", self.reference(), name.trim_end_matches('.'));
                let diagnostic = Diagnostic::error(code, message).at_entity(self.address(row)).hint(hint);
                problems.push(origin, diagnostic.at_component(&definition.name).at_field(field));
            }
        });
    }
}
