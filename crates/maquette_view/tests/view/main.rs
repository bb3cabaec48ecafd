//! The view, through its public interface. The tests that draw need a graphics driver, and are ignored by default.
#![allow(clippy::unwrap_used, reason = "a test's helpers may panic like the test")]

#[path = "../../../maquette/tests/runtime/art.rs"]
mod art;
mod components;
mod drawing;
mod models;
mod player;
mod saves;
mod twin;
mod types;

use std::time::Duration;

use bevy::{
    extract::sync_world::SyncWorldPlugin,
    log::LogPlugin,
    prelude::*,
    render::{RenderApp, RenderPlugin, settings::WgpuSettings},
    time::TimeUpdateStrategy,
    winit::WinitPlugin,
};
use maquette::{Memory, prelude::*};
use maquette_view::ViewPlugin;
use serde_json::{Value, json};

fn put_main(files: &Memory, entities: Value) {
    files.insert("main.scene.json", json!({ "maquette": 1, "entities": entities }).to_string());
}

/// A project with the robot, and these entities in `main.scene.json`.
fn project(entities: Value) -> Memory {
    let files = Memory::default().with("robot.gltf", art::robot(false)).with("robot.bin", art::robot_buffer());
    put_main(&files, entities);
    files.with("skin.png", art::png(2, 2, [0, 255, 0, 255]))
}

/// The whole app but for the GPU. Each frame is one fixed step.
fn headless_app(scenes: MaquettePlugin) -> App {
    headless_game(scenes, |_| {})
}

fn headless_game(scenes: MaquettePlugin, game: fn(&mut App)) -> App {
    let no_gpu = RenderPlugin { render_creation: WgpuSettings { backends: None, ..default() }.into(), ..default() };
    let mut app = App::new();
    app.add_plugins((
        scenes.with_hot_reload(false),
        DefaultPlugins.build().disable::<WinitPlugin>().disable::<LogPlugin>().set(no_gpu),
        ViewPlugin,
    ));
    // Bevy needs this one even with no GPU, as soon as a drawn component is removed.
    app.add_plugins(SyncWorldPlugin::<RenderApp>::default());
    app.add_plugins(game).insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs(1) / 64)).finish();
    app.cleanup();
    app
}

fn until(app: &mut App, mut is_done: impl FnMut(&mut World) -> bool) {
    for _ in 0..5000 {
        app.update();
        if is_done(app.world_mut()) {
            return;
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    panic!("it never happened");
}

fn carry_out(app: &mut App, request: Request) -> Entity {
    let ticket = app.world_mut().request(request);
    until(app, |_| ticket.finished().is_some());
    let finished = ticket.finished().unwrap();
    assert!(finished.report.is_success(), "{}", finished.report);
    finished.root.unwrap()
}

/// An app in the level `main.scene.json`, and that level's root.
fn running(files: &Memory) -> (App, Entity) {
    let mut app = headless_app(MaquettePlugin::from_source(files.clone()));
    let root = carry_out(&mut app, Request::level("main.scene.json"));
    (app, root)
}
