//! The editor as a program, in a real window.

use std::{path::PathBuf, time::Duration};

use bevy::{
    camera::{RenderTarget, visibility::RenderLayers},
    prelude::*,
    window::{PrimaryWindow, WindowCloseRequested, WindowRef},
    winit::{UpdateMode, WinitPlugin, WinitSettings},
};
use bevy_egui::{EguiContext, EguiGlobalSettings, EguiPlugin, EguiPrimaryContextPass, PrimaryEguiContext};
use clap::Parser;
use maquette::{Persistent, Transient};
use maquette_view::ViewPlugin;

use crate::{
    EditorPlugin,
    actions::Action,
    plugin::{State, with_workbench},
    stage::Playback,
};

/// Edits the scenes of a Maquette project.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// The project's folder [default: the game's own, or the present one]
    project: Option<PathBuf>,
    /// The scene to open [default: the last that was open]
    #[arg(long)]
    scene: Option<String>,
}

/// Runs the editor, with the command line of `maquette-editor`. `game` adds its types, behaviours and systems.
pub fn edit(game: impl FnOnce(&mut App)) -> AppExit {
    let Arguments { project, scene } = Arguments::parse();
    let folder = project.or_else(|| std::env::var_os("CARGO_MANIFEST_DIR").map(PathBuf::from)).unwrap_or(".".into());
    let editor = match EditorPlugin::open(folder) {
        Ok(editor) => editor.with_scene(scene),
        Err(report) => {
            eprintln!("{report}");
            return AppExit::error();
        }
    };
    let mut app = App::new();
    let bevy = DefaultPlugins.set(maquette_view::logging()).set(EditorPlugin::window());
    game(app.add_plugins((editor.scenes(), bevy, ViewPlugin, editor)));
    app.run()
}

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(Update, close);
    if !app.is_plugin_added::<WinitPlugin>() {
        return;
    }
    if !app.is_plugin_added::<EguiPlugin>() {
        app.add_plugins(EguiPlugin::default());
    }
    app.world_mut().resource_mut::<EguiGlobalSettings>().auto_create_primary_context = false;
    app.add_plugins(crate::modifiers::plugin)
        .add_systems(Startup, add_camera)
        .add_systems(Last, pace)
        .add_systems(EguiPrimaryContextPass, draw);
}

fn add_camera(window: Single<Entity, With<PrimaryWindow>>, mut commands: Commands) {
    // Named outright, the window is no target that the view would take over.
    let target = RenderTarget::Window(WindowRef::Entity(*window));
    commands.spawn((PrimaryEguiContext, Camera2d, target, RenderLayers::none(), Msaa::Off, Persistent, Transient));
}

fn draw(world: &mut World) {
    let mut contexts = world.query_filtered::<&mut EguiContext, With<PrimaryEguiContext>>();
    let Ok(context) = contexts.single_mut(world).map(|mut context| context.get_mut().clone()) else { return };
    let whole = egui::UiBuilder::new().layer_id(egui::LayerId::background()).max_rect(context.viewport_rect());
    crate::show(&mut egui::Ui::new(context, "maquette".into(), whole), world);
    with_workbench(world, |cx, _| {
        let title = cx.session.title();
        let mut windows = cx.world.query_filtered::<&mut Window, With<PrimaryWindow>>();
        windows
            .iter_mut(cx.world)
            .filter(|window| window.title != title)
            .for_each(|mut window| window.title.clone_from(&title));
    });
}

/// An editor that nobody touches should not keep a core busy.
fn pace(playback: Res<Playback>, mut settings: ResMut<WinitSettings>) {
    let modes = match *playback {
        Playback::Playing => [UpdateMode::Continuous; 2],
        _ => [50, 250].map(|pause| UpdateMode::reactive_low_power(Duration::from_millis(pause))),
    };
    [settings.focused_mode, settings.unfocused_mode] = modes;
}

fn close(world: &mut World) {
    let asked: Vec<_> = world.resource_mut::<Messages<WindowCloseRequested>>().drain().collect();
    for WindowCloseRequested { window } in asked {
        if let State::Failed(_) = world.resource::<State>() {
            world.write_message(AppExit::error());
        }
        let action = if world.get::<PrimaryWindow>(window).is_some() { Action::Quit } else { Action::Stop };
        with_workbench(world, |cx, panels| action.run(cx, panels));
    }
}
