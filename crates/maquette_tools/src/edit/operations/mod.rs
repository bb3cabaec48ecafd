//! One file for each [`Operation`](crate::Operation).
//!
//! A new operation is a variant of that enum with its arm in `Operation::addresses_mut`, a file here, and an arm in
//! `editor::operate`. History and undo come by themselves: the editor takes back whatever a failed operation has
//! changed, so none has to clean up.
//!
//! The document has only what this file says. To read what an entity inherits, call `compose_partial` with its address.
//! That gives a scene in which the entity has its final values, without composing the whole file.
//!
//! Nothing checks an edit afterwards. One that writes values or references from its caller, or takes away something
//! that may be required, must run inside `validated`, which fails if the entries have new problems. One that only changes
//! how the file is written runs inside `keeping_the_same`. `rename` needs neither, since any name is valid.

mod add;
mod added_children;
mod apply;
mod apply_arguments;
mod arguments;
mod copy;
mod delete;
mod drop_orphans;
mod duplicate;
mod extract;
mod items;
mod parameters;
mod paste;
mod remove;
mod rename;
mod reorder;
mod reparent;
mod revert;
mod set;
mod swap;
mod swappers;
mod unpack;
mod unpack_parameters;
mod unpack_swaps;
mod variant;

pub(crate) use add::NewEntity;
pub(crate) use apply::{apply, layers_down_to};
pub(crate) use copy::Clipboard;
pub(crate) use extract::extract;
use maquette_core::Report;
pub(crate) use parameters::Exposed;
pub(crate) use unpack::unpack;
pub(crate) use variant::variant;

/// What an operation gives back.
#[derive(Default)]
pub(crate) struct Outcome {
    /// The address of the entity that it made.
    pub entity: Option<String>,
    pub warnings: Report,
}

impl From<Report> for Outcome {
    fn from(warnings: Report) -> Self {
        Self { entity: None, warnings }
    }
}
