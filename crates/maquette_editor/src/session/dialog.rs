//! The questions that wait for an answer.

use std::path::Path;

use maquette::{Reference, Report};
use maquette_core::SCENE_EXTENSION;
use maquette_tools::{
    Part,
    ship::{Packed, Target},
};

use crate::background::Background;

pub(crate) enum Dialog {
    /// Asks for a path. The string is the text so far.
    Name(Naming, String),
    /// Asks whether to save, before this tab is closed or, with `None`, the editor.
    Unsaved(Option<Reference>),
    Conflict(Reference, Report),
    Recover,
    /// Asks for the name of a parameter that is to set this part. `name` is the text so far.
    Expose {
        entity: String,
        part: Part,
        name: String,
    },
    /// Asks for the scene that the entity at this address is to be an instance of.
    Swap(String),
    /// Shows the files that use an asset.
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
    /// A prefab made of the entity at this address.
    Prefab(String),
    /// A variant of this scene. An instance of it, at this address, becomes the variant with its overrides.
    Variant(Reference, Option<String>),
    Move(Reference),
    Copy(Reference),
    Extract(Reference),
}

impl Dialog {
    pub fn variant(base: Reference, instance: Option<String>) -> Self {
        let name = format!("{}_variant", base.as_str().split(SCENE_EXTENSION).next().unwrap_or_default());
        Self::Name(Naming::Variant(base, instance), name)
    }

    pub fn expose(entity: &str, part: Part) -> Self {
        let field = part.field.as_deref().and_then(|field| field.rsplit('.').next());
        let name = field.or(part.component.as_deref()).unwrap_or_default().to_lowercase();
        Self::Expose { entity: entity.into(), part, name }
    }

    pub fn export(project: &Path) -> Self {
        let project = project.canonicalize().unwrap_or(project.into());
        Self::Export { out: format!("{}-export", project.display()), target: Target::Native, work: None }
    }
}
