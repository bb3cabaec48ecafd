//! The plugin that opens the editor in an app.

use std::path::PathBuf;

use bevy::{prelude::*, time::TimeSystems};
use maquette::{MaquettePlugin, Report};
use maquette_core::{Folder, Project};
use maquette_tools::Overlay;

use crate::{
    playback::{self, Playback},
    session::SessionOptions,
    viewport, window,
    workbench::{self, State},
};

/// Opens the editor in an app. Add [`scenes`](Self::scenes) first, in place of the game's own `MaquettePlugin`.
///
/// ```no_run
/// # use {bevy::prelude::*, maquette_editor::EditorPlugin, maquette_view::ViewPlugin};
/// let editor = EditorPlugin::open("my_game")?;
/// App::new().add_plugins((editor.scenes(), DefaultPlugins.set(EditorPlugin::window()), ViewPlugin, editor)).run();
/// # Ok::<(), maquette::Report>(())
/// ```
#[derive(Clone)]
pub struct EditorPlugin {
    options: SessionOptions,
}

impl EditorPlugin {
    /// Makes the plugin for the project in a folder.
    pub fn open(folder: impl Into<PathBuf>) -> Result<Self, Report> {
        let folder = maquette_tools::internal::folder_of(&Project::open(folder)?)?.to_owned();
        Ok(Self { options: SessionOptions { overlay: Overlay::over(Folder(folder.clone())), folder, scene: None } })
    }

    /// Starts with this scene, and not with the last that was open.
    pub fn with_scene(self, scene: Option<String>) -> Self {
        Self { options: SessionOptions { scene, ..self.options } }
    }

    /// The runtime, reading the project with its unsaved changes.
    pub fn scenes(&self) -> MaquettePlugin {
        MaquettePlugin::from_source(self.options.overlay.clone())
            .with_hot_reload(false)
            .skipping_unknown()
            .forgiving_errors()
    }

    /// A window that stays open until the editor has asked about unsaved work.
    pub fn window() -> WindowPlugin {
        let window = Window { title: "Maquette".into(), resolution: (1440, 900).into(), ..default() };
        WindowPlugin { primary_window: Some(window), close_when_requested: false, ..default() }
    }
}

impl Plugin for EditorPlugin {
    fn build(&self, app: &mut App) {
        app.insert_resource(State::Unopened(self.options.clone()))
            .init_resource::<Playback>()
            .add_plugins((window::plugin, viewport::plugin))
            .add_systems(First, playback::keep_time.before(TimeSystems))
            .add_systems(PreUpdate, workbench::update);
    }
}
