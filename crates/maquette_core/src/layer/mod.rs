//! One scene file, read and checked against the types, with its addresses still as text.

mod entry;
mod links;
mod params;
mod read;
mod values;

use std::sync::Arc;

pub(crate) use links::{Link, LinkKind};
pub(crate) use params::{DeclaredTarget, Sets};
pub(crate) use read::{LayerReader, ReadContext, Reading, read, read_data_asset};

use crate::{
    Reference,
    json::{Tape, Token},
    schema::DefinitionRef,
    span::Span,
    value::{Dialect, Edit},
};

/// What one file says. Spans lead into its own buffers.
#[derive(Debug, Default)]
pub(crate) struct Layer {
    pub root: Entry,
    pub entities: Vec<Entry>,
    pub overrides: Vec<Entry>,
    pub writes: Vec<Write>,
    pub edits: Vec<Arc<Edit>>,
    /// Each `args`, still as JSON, since the types of its values are in other files.
    pub arguments: Vec<Tape>,
    pub parameters: Vec<params::Declared>,
    pub resources: Span,
    pub addresses: Vec<Address>,
    /// Former and present addresses.
    pub moved: Vec<(Span, Span)>,
    pub depends: Vec<(Reference, Token)>,
    pub is_save: bool,
    pub record: Option<serde_json::Value>,
    pub has_swaps: bool,
    pub dialect: Dialect,
    pub text: String,
    pub bytes: Vec<u8>,
}

impl Layer {
    pub fn text(&self, span: Span) -> &str {
        &self.text[span.range()]
    }

    pub fn overrides_of(&self, entry: &Entry) -> &[Entry] {
        &self.overrides[entry.overrides.range()]
    }
}

/// The root, one of `entities`, or one of `overrides`.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Entry {
    /// The key, or for an override the address in the source.
    pub key: Span,
    pub token: Token,
    pub name: Option<Span>,
    pub parent: Option<AddressRef>,
    pub before: Option<AddressRef>,
    pub instance: Instance,
    /// Whether it is an override that has `instance`.
    pub is_swap: bool,
    /// Its number in [`Layer::arguments`].
    pub arguments: Option<u32>,
    pub is_removed: bool,
    /// In the order in which they apply.
    pub writes: Span,
    pub overrides: Span,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Instance {
    #[default]
    None,
    /// The number of the file's [`Link`] to the source.
    Of(u32),
    /// The reference was faulty, and has been reported.
    Broken,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Address {
    pub text: Span,
    pub token: Token,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct AddressRef(pub u32);

/// One change to one component, pair or resource.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Write {
    pub operation: Operation,
    pub definition: DefinitionRef,
    /// The target of a pair.
    pub target: Option<AddressRef>,
    pub value: Written,
    pub token: Token,
    /// Whether part of the value was left out for an error, so that its gaps are no news.
    pub is_faulty: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Written {
    /// A packed patch in [`Layer::bytes`].
    Packed(Span),
    /// This one of [`Layer::edits`].
    Edit(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operation {
    Remove,
    Patch,
    Set,
}

/// An argument, read for one of its targets.
pub(crate) struct ReadArgument {
    /// What it does to the target's whole component.
    pub edit: Edit,
    /// Whether part of it was left out for an error.
    pub is_faulty: bool,
    /// Whether it is a value by itself, rather than an edit of what the target has.
    pub is_value: bool,
}
