//! The plugin, and the editor's state in the world.

use std::path::PathBuf;

use bevy::{prelude::*, time::TimeSystems};
use maquette::{MaquettePlugin, Report};
use maquette_core::{Folder, Project};
use maquette_tools::Overlay;

use crate::{
    cx::Cx,
    session::Session,
    stage::{self, Playback, Stage},
    ui::{self, Panels},
    viewport, window,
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
    pub(crate) folder: PathBuf,
    pub(crate) overlay: Overlay,
    pub(crate) scene: Option<String>,
}

impl EditorPlugin {
    /// For the project in a folder.
    pub fn open(folder: impl Into<PathBuf>) -> Result<Self, Report> {
        let folder = maquette_tools::internal::folder_of(&Project::open(folder)?)?.to_owned();
        Ok(Self { overlay: Overlay::over(Folder(folder.clone())), folder, scene: None })
    }

    /// Starts with this scene, and not with the last that was open.
    pub fn with_scene(self, scene: Option<String>) -> Self {
        Self { scene, ..self }
    }

    /// The runtime, reading the project with its unsaved changes.
    pub fn scenes(&self) -> MaquettePlugin {
        MaquettePlugin::from_source(self.overlay.clone()).with_hot_reload(false).skipping_unknown().forgiving_errors()
    }

    /// A window that stays open until the editor has asked about unsaved work.
    pub fn window() -> WindowPlugin {
        let window = Window { title: "Maquette".into(), resolution: (1440, 900).into(), ..default() };
        WindowPlugin { primary_window: Some(window), close_when_requested: false, ..default() }
    }
}

impl Plugin for EditorPlugin {
    fn build(&self, app: &mut App) {
        app.insert_resource(State::Unopened(self.clone()))
            .init_resource::<Playback>()
            .add_plugins((window::plugin, viewport::plugin))
            .add_systems(First, stage::keep_time.before(TimeSystems))
            .add_systems(PreUpdate, update);
    }
}

pub(crate) struct Workbench {
    pub session: Session,
    pub stage: Stage,
    pub panels: Panels,
}

#[derive(Resource)]
pub(crate) enum State {
    /// The game's types are complete only when the app runs.
    Unopened(EditorPlugin),
    Open(Box<Workbench>),
    Failed(Report),
    InUse,
}

pub(crate) fn with_workbench(world: &mut World, work: impl FnOnce(&mut Cx, &mut Panels)) {
    let mut state = std::mem::replace(&mut *world.resource_mut::<State>(), State::InUse);
    if let State::Open(bench) = &mut state {
        work(&mut Cx { session: &mut bench.session, stage: &mut bench.stage, world }, &mut bench.panels);
    }
    world.insert_resource(state);
}

fn update(world: &mut World) {
    if let State::Unopened(plugin) = world.resource::<State>() {
        let plugin = plugin.clone();
        let opened = Session::open(world, plugin).and_then(|session| Ok((session, Stage::new(world)?)));
        let bench = opened.map(|(session, stage)| Box::new(Workbench { session, stage, panels: Panels::default() }));
        world.insert_resource(bench.inspect_err(|report| error!("{report}")).map_or_else(State::Failed, State::Open));
    }
    with_workbench(world, |cx, _| {
        let has_looked = cx.session.watch();
        cx.stage.follow(cx.world, cx.session, has_looked);
        viewport::follow(cx);
    });
}

/// Draws the whole editor. The plugin does so in the app's window; an app with none, such as a test, calls this itself.
pub fn show(ui: &mut egui::Ui, world: &mut World) {
    let start = std::time::Instant::now();
    if !ui::theme::apply(ui.ctx()) {
        return;
    }
    if let State::Failed(report) = world.resource::<State>() {
        return ui::failure(ui, report);
    }
    with_workbench(world, |cx, panels| panels.show(ui, cx));
    trace!("the panels took {} µs", start.elapsed().as_micros());
}
