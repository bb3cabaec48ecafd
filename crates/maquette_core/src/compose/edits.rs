//! Applies edits of lists, maps, vectors and inline assets to what an entity has so far.

use super::{address::Found, composer::Composer};
use crate::{
    Diagnostic, Reference,
    json::Token,
    layer::{Write, Written},
    schema::{DefinitionRef, TypeRef},
    span::Span,
    value::{self, EntityWord, Surroundings},
};

/// What a write is applied to.
#[derive(Clone, Copy)]
pub(super) struct Below<'a> {
    pub row: u32,
    /// What the layers so far have written.
    pub inherited: Option<Span>,
    /// The value that those patch, if it is not the type's default.
    pub required: Option<&'a [u8]>,
}

impl Composer<'_> {
    /// A write's value as a packed patch. `None` if nothing of it applies. With `is_quiet` that is not reported.
    pub(super) fn packed_value(&mut self, write: &Write, below: Below, is_quiet: bool) -> Option<Span> {
        let edit = match write.value {
            Written::Packed(value) => return Some(value),
            Written::Edit(edit) => self.edits[edit as usize].clone(),
        };
        let schema = self.schema;
        let ty = schema[write.definition].ty;
        let start = below.required.or(schema[ty].default_value());
        let whole = below.inherited.map(|inherited| {
            let mut whole = Vec::new();
            value::complete(schema, ty, start, &self.scene.bytes[inherited.range()], &mut whole);
            whole
        });
        let mut around = AtEntity { composer: self, row: below.row, definition: write.definition, is_quiet };
        let patch = value::lower(schema, ty, &edit, whole.as_deref().or(start), &mut around)?;
        self.count_bytes(patch.len() as u64, write.token, below.row)
            .then(|| Span::push_slice(&mut self.scene.bytes, &patch))
    }
}

struct AtEntity<'c, 'a> {
    composer: &'c mut Composer<'a>,
    row: u32,
    definition: DefinitionRef,
    is_quiet: bool,
}

impl Surroundings for AtEntity<'_, '_> {
    fn comparable(&mut self, word: u64) -> u64 {
        let EntityWord::Written(address) = EntityWord::decode(word) else { return word };
        let composer = &*self.composer;
        match composer.look_up(composer.scene.text(composer.addresses[address as usize].text)) {
            Found::Row(target) => EntityWord::Offset(target as i32 - self.row as i32).encode(),
            Found::Orphan | Found::Nothing | Found::Unknown => word,
        }
    }

    fn data_asset(&mut self, reference: &str, of: TypeRef) -> Option<Vec<u8>> {
        self.composer.session.data_asset(&Reference::from_canonical(reference), of)
    }

    fn report(&mut self, token: Token, diagnostic: Diagnostic) {
        if !self.is_quiet {
            let name = &self.composer.schema[self.definition].name;
            self.composer.problem(diagnostic.severity, token, self.row, |_| diagnostic.at_component(name));
        }
    }
}
