//! One file for each [`Operation`](crate::Operation).
//!
//! A new operation is a variant of that enum, a file here, and an arm in `editor::operate`. History and undo come by
//! themselves: the editor takes back whatever a failed operation has changed, so none has to clean up.

mod add;
mod apply;
mod copy;
mod delete;
mod drop_orphans;
mod duplicate;
mod extract;
mod paste;
mod remove;
mod rename;
mod reorder;
mod reparent;
mod revert;
mod set;
mod unpack;
mod variant;

pub(crate) use add::NewEntity;
pub(crate) use apply::apply;
pub(crate) use copy::Clipboard;
pub(crate) use extract::extract;
use maquette_core::Report;
pub(crate) use variant::variant;

/// What an operation gives back.
#[derive(Default)]
pub(crate) struct Outcome {
    /// The address of the entity that it made.
    pub entity: Option<String>,
    pub warnings: Report,
}
