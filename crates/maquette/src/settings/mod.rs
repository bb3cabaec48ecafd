//! What a game has told the plugin.

mod filter;
mod project;

use std::sync::Arc;

use bevy_ecs::prelude::*;
pub use filter::TypeFilter;
use maquette_core::{Code, Diagnostic, Report, Source};
pub(crate) use project::{base_folder, default_project};

/// The options of [`MaquettePlugin`](crate::MaquettePlugin), which documents each.
#[derive(Resource, Clone)]
pub(crate) struct Settings {
    pub source: Arc<dyn Source>,
    pub filter: TypeFilter,
    pub skips_unknown: bool,
    pub allows_errors: bool,
    pub has_view_types: bool,
    pub hot_reloads: bool,
}

impl Settings {
    pub fn of(world: &World) -> Result<&Self, Report> {
        world.get_resource().ok_or_else(|| {
            let missing = Diagnostic::error(Code::InvalidCall, "this world has no `MaquettePlugin`");
            missing.hint("add it to the app").into()
        })
    }
}
