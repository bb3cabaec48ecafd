//! Reads the values of a file, and notes what they refer to.

use std::sync::Arc;

use super::{LinkKind, ReadArgument, Written, read::LayerReader};
use crate::{
    AssetKind, Code, DATA_EXTENSION, Diagnostic, Reference,
    format::is_fileless_asset,
    json::{Json, Token},
    limits,
    schema::{DefinitionRef, TypeRef},
    span::Span,
    value::{self, Context, Edit, EntityWord, Leaf, Outcome, Part, Standalone},
};

impl LayerReader<'_> {
    /// Encodes a value into the layer. Gives its place, and whether part of it was left out for an error.
    pub fn value(&mut self, definition: DefinitionRef, json: Json) -> Option<(Written, bool)> {
        let schema = self.context.schema;
        self.definition = Some(definition);
        let outcome = self.encode(schema[definition].ty, json);
        for (required, value) in &schema[definition].requires {
            self.value_bytes += value.len() as u64;
            self.refer_all(schema[*required].ty, value, json.token());
        }
        self.definition = None;
        let Outcome { edit, is_clean, .. } = outcome?;
        let written = match edit {
            Some(edit) => {
                self.layer.edits.push(Arc::new(edit));
                Written::Edit(self.layer.edits.len() as u32 - 1)
            }
            None => Written::Packed(Span::push_slice(&mut self.layer.bytes, &self.packed)),
        };
        Some((written, !is_clean))
    }

    /// Encodes an argument for one of its targets.
    pub fn argument(&mut self, definition: DefinitionRef, part: &Part, json: Json) -> Option<ReadArgument> {
        self.definition = Some(definition);
        let outcome = self.encode(part.ty, json);
        self.definition = None;
        let Outcome { edit, is_clean, .. } = outcome?;
        let is_value = edit.is_none();
        let edit = part.wrap(edit.unwrap_or_else(|| Edit::Plain(self.packed.clone())), json.token());
        Some(ReadArgument { edit, is_faulty: !is_clean, is_value })
    }

    /// The value that was encoded last, packed. Of an edit, what it does to the default.
    pub fn last_value(&self) -> &[u8] {
        &self.packed
    }

    /// Leaves the value in `packed`. `None` if nothing of the value is kept.
    #[inline]
    fn encode(&mut self, ty: TypeRef, json: Json) -> Option<Outcome> {
        let schema = self.context.schema;
        let mut packed = std::mem::take(&mut self.packed);
        packed.clear();
        let outcome = value::encode(schema, ty, json, self.layer.dialect, &mut packed, self);
        if let Some(edit) = &outcome.edit {
            // What an edit does to the default shows all that it can bring.
            packed.extend(value::lower(schema, ty, edit, None, &mut Standalone).unwrap_or_default());
        }
        self.value_bytes += packed.len() as u64 + outcome.left_to_defaults;
        let is_kept = outcome.has_value && self.value_bytes < limits::VALUE_BYTES;
        if is_kept && schema[ty].contains.assets && !packed.is_empty() {
            // Defaults refer to assets too, so look in the whole value.
            let mut whole = std::mem::take(&mut self.whole);
            whole.clear();
            value::complete(schema, ty, schema[ty].default_value(), &packed, &mut whole);
            self.refer_all(ty, &whole, json.token());
            self.whole = whole;
        }
        self.packed = packed;
        is_kept.then_some(outcome)
    }

    fn refer_all(&mut self, ty: TypeRef, whole: &[u8], token: Token) {
        if self.context.schema[ty].contains.assets {
            value::visit(self.context.schema, ty, whole, |leaf, _| {
                if let Leaf::Asset(reference, _, usage) = leaf
                    && value::Inline::parse(reference).is_none()
                    && !is_fileless_asset(reference)
                {
                    let kind = if usage.needs_scene() { AssetKind::Scene } else { AssetKind::Any };
                    self.refer(reference, kind, LinkKind::Field(usage), token);
                }
            });
        }
    }
}

impl Context for LayerReader<'_> {
    fn entity(&mut self, address: &str, token: Token) -> Result<u64, Box<Diagnostic>> {
        Ok(EntityWord::Written(self.address(address, token).0).encode())
    }

    fn asset(&mut self, written: &str, wanted: value::Wanted, _: Token) -> Result<Reference, Box<Diagnostic>> {
        let schema = self.context.schema;
        if self.layer.is_save && is_fileless_asset(written) {
            return Ok(Reference::from_canonical(written));
        }
        let asset = self.linker.resolve(written, wanted.kind)?;
        let Some(of) = wanted.of.filter(|_| asset.as_str().ends_with(DATA_EXTENSION)) else { return Ok(asset) };
        if let Some(found) = self.linker.data_type(&asset)
            && schema.find(found).is_some_and(|found| schema.find(of) != Some(found))
        {
            let wrong =
                Diagnostic::error(Code::InvalidReference, format!("`{asset}` is a `{found}`, and not a `{of}`"));
            return Err(Box::new(wrong.hint("name an asset of that type")));
        }
        Ok(asset)
    }

    fn is_save(&self) -> bool {
        self.layer.is_save
    }

    fn report(&mut self, token: Token, diagnostic: Diagnostic) {
        self.problem(token, diagnostic);
    }
}
