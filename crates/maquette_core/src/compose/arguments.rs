//! Turns an entry's `args` into patches of their targets. Only now are their types known, so only now are they checked.

use std::sync::Arc;

use hashbrown::HashSet;

use super::{
    Composed, ROOT, Target,
    address::Found,
    composer::{Change, Composer},
};
use crate::{
    Code, Diagnostic, Severity,
    json::{Json, Token},
    layer::{Address, Operation, ReadArgument, Write, Written},
    schema::TypeRef,
    span::Span,
    value::{EntityWord, Offsets, Packed, Rows},
};

/// An argument that a file gives to one of its instances.
#[derive(Clone, Debug)]
pub struct FileArgument {
    /// The instance.
    pub row: u32,
    /// The parameter's present name.
    pub name: String,
    /// The type of `value`.
    pub ty: TypeRef,
    /// The argument.
    pub value: Packed<Rows>,
}

impl Composed {
    /// The arguments that the files around the nested instance at `row` give to it, to what is inside it and to the
    /// instances around it, in the order in which they apply. Each comes with the row that its own rows count from.
    pub fn arguments_around(&self, row: u32) -> Vec<(u32, &FileArgument)> {
        let mut found = Vec::new();
        let end = self.rows_of(row).end;
        let (mut file, mut first) = (self, ROOT);
        loop {
            let own = file.own_entity_around(row - first);
            let start = own.map_or(ROOT, |own| own.row);
            let from = file.arguments.partition_point(|it| it.row < start);
            let arguments = file.arguments[from..].iter().take_while(|it| first + it.row < end);
            found.splice(..0, arguments.map(|argument| (first, argument)));
            match file.source(own.map_or(file.base, |own| own.inside)) {
                Some(inner) if first + start != row => (file, first) = (inner, first + start),
                _ => return found,
            }
        }
    }
}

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
                    let is_read = self.note_argument(row + target.row, target, key.token(), value);
                    if is_read && !reaches_any {
                        let value = Packed::from_bytes(self.argument_reader.last_value());
                        let name = parameter.name.clone();
                        self.scene.arguments.push(FileArgument { row, name, ty: target.ty(), value });
                    }
                    reaches_any = true;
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

    /// Gives whether the reader now holds the value, with no fault. An edit of some parts is no value by itself, unless it
    /// is a save's.
    fn note_argument(&mut self, row: u32, target: &Target, token: Token, value: Json) -> bool {
        let reader = &mut self.argument_reader;
        reader.first_address = self.addresses.len() as u32;
        let read = reader.argument(target.component, &target.part, value);
        for address in reader.layer.addresses.drain(..) {
            let text = Span::push_text(&mut self.scene.text, &reader.layer.text[address.text.range()]);
            self.addresses.push(Address { text, ..address });
        }
        let Some(ReadArgument { edit, is_faulty, is_value }) = read else { return false };
        self.edits.push(Arc::new(edit));
        let value = Written::Edit(self.edits.len() as u32 - 1);
        let write =
            Write { operation: Operation::Patch, definition: target.component, target: None, value, token, is_faulty };
        self.arguments.push((row, write));
        self.preview_argument(row, write);
        !is_faulty && (is_value || self.layer.is_save)
    }

    /// Looks up the addresses in the file's arguments, once every row is there.
    fn link_arguments(&mut self) {
        for mut argument in std::mem::take(&mut self.scene.arguments) {
            if self.schema[argument.ty].contains.entities {
                let written = Packed::<Offsets>::from_bytes(&*argument.value);
                let linked = written.map_patch(self.schema, argument.ty, |word| {
                    let EntityWord::Written(address) = word else { return None };
                    let found = self.look_up(self.scene.text(self.addresses[address as usize].text));
                    if let Found::Row(row) = found { Some(Some(row)) } else { None }
                });
                let Some(linked) = linked else { continue };
                argument.value = linked;
            }
            self.scene.arguments.push(argument);
        }
        self.scene.arguments.sort_by_key(|argument| argument.row);
    }

    pub(super) fn apply_arguments(&mut self) {
        self.link_arguments();
        let dropped = self.dropped_instances.iter().flat_map(|&(first, _)| self.scene.rows_of(first));
        let dropped: HashSet<u32> = dropped.collect();
        for (mut row, write) in std::mem::take(&mut self.arguments) {
            // The file has replaced the instance that the target is in. An override would reach the new one by address.
            if dropped.contains(&row)
                && let Found::Row(successor) = self.look_up(&self.scene.address_of(row))
                && self.scene.has_component(self.schema, successor, write.definition)
            {
                row = successor;
            }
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
