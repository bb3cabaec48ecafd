//! Turns an entry's `args` into patches of their targets. Only now are their types known, so only now are they checked.

use std::sync::Arc;

use super::{
    Composed, Target,
    composer::{Change, Composer},
};
use crate::{
    Code, Diagnostic, Severity,
    json::{Json, Token},
    layer::{Address, Operation, Write, Written},
    span::Span,
};

impl Composer<'_> {
    pub(super) fn note_arguments(&mut self, change: &Change) {
        let Some(arguments) = change.entry.arguments.filter(|_| !change.is_blind) else { return };
        let row = change.row;
        let source = self.scene.source_of(row).cloned();
        self.argument_reader.start_entity(&self.scene.address_of(row));
        for (name, key, value) in self.layer.arguments[arguments as usize].root().members().into_iter().flatten() {
            let Some(parameter) = source.as_ref().and_then(|source| source.parameter(name)) else {
                self.problem(Severity::Warning, key.token(), row, |_| {
                    Composed::no_such_parameter(source.as_deref(), name).with_consequence("this argument is skipped")
                });
                continue;
            };
            let mut reaches_any = false;
            for target in &parameter.targets {
                if self.scene.has_component(self.schema, row + target.row, target.component) {
                    reaches_any = true;
                    self.note_argument(row + target.row, target, key.token(), value);
                }
            }
            if !reaches_any {
                self.problem(Severity::Warning, key.token(), row, |_| {
                    Diagnostic::warning(Code::Orphan, format!("nothing that the parameter `{name}` sets is there"))
                        .with_consequence("this argument is skipped")
                        .hint("it applies again if a target returns; otherwise remove it")
                });
            }
        }
    }

    fn note_argument(&mut self, row: u32, target: &Target, token: Token, value: Json) {
        let reader = &mut self.argument_reader;
        reader.first_address = self.addresses.len() as u32;
        let read = reader.argument(target.component, &target.part, value);
        for address in reader.layer.addresses.drain(..) {
            let text = Span::push_text(&mut self.scene.text, &reader.layer.text[address.text.range()]);
            self.addresses.push(Address { text, ..address });
        }
        let Some((edit, is_faulty)) = read else { return };
        self.edits.push(Arc::new(edit));
        let value = Written::Edit(self.edits.len() as u32 - 1);
        let write =
            Write { operation: Operation::Patch, definition: target.component, target: None, value, token, is_faulty };
        self.arguments.push((row, write));
        self.preview_argument(row, write);
    }

    pub(super) fn apply_arguments(&mut self) {
        for (row, write) in std::mem::take(&mut self.arguments) {
            let inherited = self.scene.rows[row as usize].slots;
            self.scene.rows[row as usize].slots = self.rewrite_slots(inherited, &[write], row, false);
        }
        let reader = &mut self.argument_reader;
        self.problems.extend(&reader.problems);
        self.session.argument_assets.borrow_mut().extend(reader.linker.assets());
        for mut link in reader.linker.links.drain(..) {
            if link.kind.nests() && self.scene.linked.iter().any(|source| source.reference == link.to) {
                continue;
            }
            if self.scene.file != self.session.context.file {
                link.token = Token::default();
            }
            self.session.note_link(link);
        }
    }
}
