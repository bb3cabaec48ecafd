//! `maquette-player`, and exports of it.

use std::{fs, path::Path, process::Command};

use maquette_core::{Code, Library, Project, files};
use maquette_tools::{
    PackOptions,
    ship::{ExportOptions, Target, export},
};

use crate::art;

const PLAYER: &str = env!("CARGO_BIN_EXE_maquette-player");

fn game() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let scene = r#"{ "maquette": 1, "components": { "Transform": { "translation": [90, 0, 0] }, "Shape": { "Sphere": 9 },
        "Material": { "base_color_texture": "green.png" } } }"#;
    files::write(folder.path().join("maquette.toml"), "name = '../My Game'").unwrap();
    files::write(folder.path().join("assets/ball.scene.json"), scene).unwrap();
    files::write(folder.path().join("assets/green.png"), art::png(4, 4, [0, 255, 0, 255])).unwrap();
    folder
}

#[track_caller]
fn assert_shows_the_ball(command: &mut Command, folder: &Path) {
    let output = command.current_dir(folder).args(["--screenshot", "shot.png", "--size", "96x64"]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let picture = image::open(folder.join("shot.png")).unwrap().into_rgb8();
    let is_green = |x, y| picture[(x, y)][1] / 2 > picture[(x, y)][0];
    assert_eq!(
        (picture.dimensions(), is_green(48, 32), is_green(48, 1), is_green(8, 32)),
        ((96, 64), true, false, false)
    );
}

#[test]
#[ignore = "needs a graphics driver"]
fn the_player_frames_and_lights_a_scene_with_no_camera_and_fails_on_a_broken_one() {
    let game = game();
    assert_shows_the_ball(Command::new(PLAYER).arg("."), game.path());
    let output = Command::new(PLAYER)
        .current_dir(&game)
        .args([".", "--scene", "bal.scene.json", "--screenshot", "no.png"])
        .output()
        .unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("did you mean `ball.scene.json`"));
    assert!(output.status.code() == Some(1) && !game.path().join("no.png").exists());
}

#[test]
#[ignore = "needs a graphics driver"]
fn a_native_export_runs_from_an_empty_folder() {
    let game = game();
    let out = tempfile::tempdir().unwrap();
    let empty = tempfile::tempdir().unwrap();
    let library = Library::open(Project::open(game.path()).unwrap()).unwrap();
    let mut options = ExportOptions {
        target: Target::Native,
        program: Some(PLAYER.into()),
        zips: false,
        pack: PackOptions::default(),
    };
    assert!(export(&library, out.path(), &options).unwrap_err().has(Code::InvalidProject));
    assert_eq!(fs::read_dir(&out).unwrap().count(), 0);
    options.pack.default_scene = Some("ball.scene.json".into());
    export(&library, out.path(), &options).unwrap();
    drop(game);
    assert_shows_the_ball(&mut Command::new(out.path().join("My-Game")), empty.path());
}
