//! Changes to the parts of lists, maps, vectors and inline assets.
//!
//! A packed patch holds those values whole. So what a file writes of their parts is kept as an [`Edit`] until the value
//! below it is known, and is then [lowered](lower) to a packed patch. Nothing after composing sees an edit.

mod lower;
mod part;
mod read;

pub(crate) use lower::{Surroundings, lower};
pub(crate) use part::Part;

use crate::json::Token;

/// What a file writes of one value. Keys and removed items are packed, and whole.
#[derive(Clone, Debug)]
pub(crate) enum Edit {
    /// A packed patch, which needs nothing from below.
    Plain(Vec<u8>),
    /// Fields of a struct by rising index.
    Fields(Vec<(usize, Edit)>),
    /// The content of an option.
    Some(Box<Edit>),
    Variant(usize, Box<Edit>),
    /// All items of a list, an array or a tuple, each over its default.
    Items(Vec<Edit>),
    /// Some items of an array or a tuple.
    Positions(Token, Vec<(usize, Edit)>),
    List {
        /// Keys, or in a list with no key the items themselves.
        remove: Vec<Vec<u8>>,
        patch: Vec<Keyed>,
        /// In a list with no key, their keys are empty.
        add: Vec<Keyed>,
    },
    Map {
        replaces: bool,
        remove: Vec<Vec<u8>>,
        set: Vec<Keyed>,
    },
    Inline {
        token: Token,
        replaces: bool,
        value: Box<Edit>,
    },
}

/// An edit of a map's entry or a list's item.
#[derive(Clone, Debug)]
pub(crate) struct Keyed {
    pub key: Vec<u8>,
    /// The key as messages show it.
    pub name: String,
    pub token: Token,
    pub edit: Edit,
}
