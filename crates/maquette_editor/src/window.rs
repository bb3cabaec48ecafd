//! Draws the editor in the app's primary window, and answers requests to close that.

use std::time::Duration;

use bevy::{
    camera::{RenderTarget, visibility::RenderLayers},
    prelude::*,
    window::{PrimaryWindow, WindowCloseRequested, WindowRef},
    winit::{UpdateMode, WinitPlugin, WinitSettings},
};
use bevy_egui::{EguiContext, EguiGlobalSettings, EguiPlugin, EguiPrimaryContextPass, PrimaryEguiContext};

use maquette::{Persistent, Transient};

use crate::{
    actions::Action,
    playback::Playback,
    workbench::{self, State, with_workbench},
};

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
    // The view takes over cameras that target the primary window, but not one that names its entity.
    let target = RenderTarget::Window(WindowRef::Entity(*window));
    commands.spawn((PrimaryEguiContext, Camera2d, target, RenderLayers::none(), Msaa::Off, Persistent, Transient));
}

fn draw(world: &mut World) {
    let mut contexts = world.query_filtered::<&mut EguiContext, With<PrimaryEguiContext>>();
    let Ok(context) = contexts.single_mut(world).map(|mut context| context.get_mut().clone()) else { return };
    let whole = egui::UiBuilder::new().layer_id(egui::LayerId::background()).max_rect(context.viewport_rect());
    workbench::show(&mut egui::Ui::new(context, "maquette".into(), whole), world);
    with_workbench(world, |cx, _| {
        let title = cx.session.title();
        let mut windows = cx.world.query_filtered::<&mut Window, With<PrimaryWindow>>();
        for mut window in windows.iter_mut(cx.world) {
            if window.title != title {
                window.title.clone_from(&title);
            }
        }
    });
}

/// Slows the frames down unless a game is playing, so that an idle editor does not keep a core busy.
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
        with_workbench(world, |cx, panels| panels.run(action, cx));
    }
}
