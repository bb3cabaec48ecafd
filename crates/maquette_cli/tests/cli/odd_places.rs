//! Projects in places that are awkward: odd and long names, links, and folders that cannot be written.
#![cfg(unix)]

use std::{
    fs,
    os::unix::{
        fs::{MetadataExt, PermissionsExt, symlink},
        process::CommandExt,
    },
    process::Command,
};

use crate::{codes, folder_with, json};

const EMPTY: &str = r#"{ "maquette": 1 }"#;

#[test]
fn names_may_be_long_and_in_any_script() {
    let site = folder_with(&[]);
    let project = format!("{}Spiel ü 游戏 $(x) 'y'", "a folder with a long name/".repeat(60));
    json(site.path(), &["new", &project], 0);
    let far = format!("δρόμος/{} #1 100%.scene.json", "ü".repeat(115));
    json(site.path(), &["assets", "mv", &project, "prefabs/crate.scene.json", &far], 0);
    json(site.path(), &["fmt", &project], 0);
    json(site.path(), &["pack", &project, "päck"], 0);
    assert_eq!(
        json(site.path(), &["run", "päck"], 0)["entities"],
        json(site.path(), &["run", &project], 0)["entities"]
    );
    let too_long = format!("{}.scene.json", "x".repeat(300));
    assert_eq!(codes(&json(site.path(), &["assets", "mv", &project, &far, &too_long], 1)), ["io"]);
    json(site.path(), &["assets", "rm", &project, &far], 0);
    json(site.path(), &["assets", "restore", &project, &far], 0);
    json(site.path(), &["check", &project], 0);
}

#[test]
fn links_that_loop_or_dangle_hold_nothing_and_one_that_leaves_the_project_is_followed() {
    let level = r#"{"maquette": 1, "entities": {"a": {"instance": "shared/rock.scene.json"}}}"#;
    let site = folder_with(&[("game/level.scene.json", level), ("elsewhere/rock.scene.json", EMPTY)]);
    for (target, link) in [(".", "loop"), ("self", "self"), ("gone", "dangling.scene.json"), ("../elsewhere", "shared")]
    {
        symlink(target, site.path().join("game").join(link)).unwrap();
    }
    json(site.path(), &["check", "game"], 0);
    json(site.path(), &["pack", "game", "pack"], 0);
    assert_eq!(
        json(site.path(), &["run", "pack", "--scene", "level.scene.json"], 0)["entities"].as_array().unwrap().len(),
        2
    );
    json(site.path(), &["assets", "rm", "game", "shared"], 0);
    assert_eq!(fs::read_to_string(site.path().join("elsewhere/rock.scene.json")).unwrap(), EMPTY);
    json(site.path(), &["assets", "restore", "game", "shared"], 0);
    json(site.path(), &["check", "game"], 0);
}

#[test]
fn a_folder_that_cannot_be_written_is_read_and_a_change_to_it_says_so() {
    let site = folder_with(&[("game/level.scene.json", r#"{"maquette":1}"#)]);
    let game = site.path().join("game");
    let program = site.path().join("maquette");
    assert!(Command::new("cp").arg(env!("CARGO_BIN_EXE_maquette")).arg(&program).status().unwrap().success());
    for folder in [site.path(), &game] {
        fs::set_permissions(folder, PermissionsExt::from_mode(0o555)).unwrap();
    }
    let run = |arguments: &str| {
        let mut command = Command::new(&program);
        // Nothing is read-only to root.
        if game.metadata().unwrap().uid() == 0 {
            command.uid(65534);
        }
        let output = command.current_dir(&site).args(arguments.split(' ')).output().unwrap();
        (output.status.code(), String::from_utf8_lossy(&output.stderr).contains("could not be written"))
    };
    let reading = ["check game", "run game", "assets list game", "assets unused game"].map(run);
    let writing = [
        "fmt game",
        "schema game",
        "assets scan game",
        "assets mv game level.scene.json b.scene.json",
        "pack game pack",
        "new other",
    ]
    .map(run);
    for folder in [site.path(), &game] {
        fs::set_permissions(folder, PermissionsExt::from_mode(0o755)).unwrap();
    }
    assert_eq!((reading, writing), ([(Some(0), false); 4], [(Some(1), true); 6]));
    assert_eq!(fs::read_dir(&game).unwrap().count(), 1);
}
