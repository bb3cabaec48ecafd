//! Saving, from a [`World`].

use bevy_ecs::prelude::*;
use maquette_core::Report;

use crate::{capture::Scope, request, save::Save};
#[cfg(feature = "authoring")]
use crate::{prototype::PrototypeCache, save_scene::save_scene};

/// Saves what is in the world. Instances are saved as instances, with only what differs from their scenes.
///
/// A call that succeeds has warnings for each component that could not be saved, and for each reference that points
/// outside what was. A call that fails has written nothing.
pub trait WorldSaves {
    /// Writes the level, and the game's other entities but the persistent ones, as a scene of the project.
    ///
    /// Needs the feature `authoring`.
    #[cfg(feature = "authoring")]
    fn save_level(&mut self, scene: &str) -> Result<Report, Report>;

    /// Writes an entity and all below it as a scene of the project, without its position.
    ///
    /// Needs the feature `authoring`.
    #[cfg(feature = "authoring")]
    fn save_prefab(&mut self, root: Entity, scene: &str) -> Result<Report, Report>;

    /// Runs the game's [upgrades](crate::AppScenes::add_upgrade) over the project's scenes and data assets, from the
    /// `game_version` in `maquette.toml` on, and notes the present version there. Gives the files that it has changed.
    ///
    /// Needs the feature `authoring`.
    #[cfg(feature = "authoring")]
    fn upgrade_project(&mut self) -> Result<Vec<String>, Report>;

    /// Captures every entity and resource of the game.
    fn save_game(&mut self) -> Result<Save, Report>;

    /// Captures the level and the entities that would go with it. Load it as a level to come back.
    fn save_level_state(&mut self) -> Result<Save, Report>;
}

impl WorldSaves for World {
    #[cfg(feature = "authoring")]
    fn save_level(&mut self, scene: &str) -> Result<Report, Report> {
        save_scene(self, Scope::Level, scene)
    }

    #[cfg(feature = "authoring")]
    fn save_prefab(&mut self, root: Entity, scene: &str) -> Result<Report, Report> {
        save_scene(self, Scope::Prefab(root), scene)
    }

    #[cfg(feature = "authoring")]
    fn upgrade_project(&mut self) -> Result<Vec<String>, Report> {
        let context = &PrototypeCache::of(self)?.context;
        let upgrade = |file: &_, from, entry: &mut _| context.upgrades.of_entry(&context.library, file, from, entry);
        let files = maquette_tools::internal::upgrade_files(&context.library, context.upgrades.version, upgrade)?;
        context.library.forget_changed();
        Ok(files)
    }

    fn save_game(&mut self) -> Result<Save, Report> {
        Save::of(request::freeze(self, Scope::Game)?, None)
    }

    fn save_level_state(&mut self) -> Result<Save, Report> {
        Save::of(request::freeze(self, Scope::LevelState)?, None)
    }
}
