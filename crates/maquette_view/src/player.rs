//! A whole program around a project: the player, and any game that wants its options.

use std::path::PathBuf;

use bevy::prelude::*;
use clap::Parser;
use maquette::{Finished, MaquettePlugin, Report, Request, WorldScenes};

use crate::{FramingPlugin, ViewPlugin};

/// Runs a Maquette project or a pack. Changes to its files show at once.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// The project's folder, or a pack [default: the game's own]
    project: Option<PathBuf>,
    /// The scene or the model to start with [default: the project's start-up scene]
    #[arg(long)]
    scene: Option<String>,
    /// Open no window, and save a picture as a PNG file
    #[arg(long, value_name = "FILE")]
    screenshot: Option<PathBuf>,
    /// Let this many seconds of the game pass before the picture
    #[arg(long, value_name = "SECONDS", default_value_t = 0.0, requires = "screenshot", value_parser = seconds)]
    after: f32,
    /// The size of the window or the picture
    #[arg(long, value_name = "WIDTHxHEIGHT", default_value = "1280x720", value_parser = size)]
    size: UVec2,
}

fn seconds(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|seconds| (0.0..=3600.0).contains(seconds)).ok_or("give a number from 0 to 3600")
}

fn size(text: &str) -> Result<UVec2, &'static str> {
    let side = |text: &str| text.parse().ok().filter(|pixels| (1..=8192).contains(pixels));
    text.split_once('x')
        .and_then(|(x, y)| Some(uvec2(side(x)?, side(y)?)))
        .ok_or("write it as 640x480, up to 8192 a side")
}

/// Runs a game in a window or on a web page, with the command line of `maquette-player`. `game` adds its types, behaviours
/// and systems.
pub fn play(game: impl FnOnce(&mut App)) -> AppExit {
    let arguments = if cfg!(target_arch = "wasm32") { Arguments::parse_from([""]) } else { Arguments::parse() };
    let scenes = match &arguments.project {
        Some(folder) => MaquettePlugin::in_folder(folder).with_hot_reload(true),
        None => MaquettePlugin::default(),
    };
    let start = Request::startup(arguments.scene.as_deref());
    let game = |app: &mut App| game(app.add_plugins(FramingPlugin));
    #[cfg(not(target_arch = "wasm32"))]
    if let Some(file) = &arguments.screenshot {
        let taken = screenshot(crate::Offscreen::new(scenes, arguments.size, game), start, arguments.after, file);
        return match taken {
            Ok(()) => AppExit::Success,
            Err(report) => fail(&report),
        };
    }
    let canvas = Some("#maquette".into());
    let window = Window { resolution: arguments.size.into(), canvas, fit_canvas_to_parent: true, ..default() };
    let mut app = App::new();
    app.add_plugins((
        scenes,
        DefaultPlugins.set(crate::log::logging()).set(WindowPlugin { primary_window: Some(window), ..default() }),
        ViewPlugin,
    ));
    game(&mut app);
    let mut start = Some(start.then(started));
    app.add_systems(Startup, move |world: &mut World| {
        if let Some(start) = start.take() {
            world.request(start);
        }
    })
    .run()
}

fn started(world: &mut World, finished: &Finished) {
    if !finished.report.is_success() {
        world.write_message(fail(&finished.report));
        return;
    }
    warn_of(&finished.report);
    let name = world.project().ok().and_then(|project| project.manifest().name.clone()).unwrap_or("Maquette".into());
    for mut window in world.query::<&mut Window>().iter_mut(world) {
        window.title.clone_from(&name);
    }
}

fn warn_of(report: &Report) {
    if !report.diagnostics().is_empty() {
        warn!("{report}");
    }
}

fn fail(report: &Report) -> AppExit {
    error!("{report}");
    AppExit::error()
}

#[cfg(not(target_arch = "wasm32"))]
fn screenshot(mut view: crate::Offscreen, start: Request, after: f32, file: &std::path::Path) -> Result<(), Report> {
    use maquette_core::files;
    warn_of(&view.carry_out(start)?.report);
    view.advance(std::time::Duration::from_secs_f32(after));
    let mut png = std::io::Cursor::new(Vec::new());
    view.picture()?
        .write_to(&mut png, image::ImageFormat::Png)
        .map_err(|error| files::unwritable(file, &std::io::Error::other(error)))?;
    files::write(file, png.into_inner())
}
