//! The questions that wait for an answer.

use maquette::{Reference, Report};
use maquette_tools::ship::{Packed, Target};

use crate::background::Background;

pub(crate) enum Dialog {
    /// With the text so far.
    Name(Naming, String),
    /// Before a tab is closed, or else the editor.
    Unsaved(Option<Reference>),
    Conflict(Reference, Report),
    Recover,
    /// An asset, and the files that use it.
    Users(Reference, Vec<Reference>),
    Export {
        out: String,
        target: Target,
        work: Option<Background<Result<Packed, Report>>>,
    },
}

/// What a name is for.
pub(crate) enum Naming {
    NewScene,
    /// Of the entity at this address.
    Prefab(String),
    /// Of this scene. An instance of it, at this address, becomes the variant with its overrides.
    Variant(Reference, Option<String>),
    Move(Reference),
    Copy(Reference),
    Extract(Reference),
}
