//! Nothing is lost: not on closing, not in a crash, and not to a change on disk.

use std::fs;

use bevy::{
    prelude::*,
    window::{PrimaryWindow, WindowCloseRequested},
};
use egui::Key;
use serde_json::json;

use crate::desk::{Desk, GUN, LEVEL, project, read};

fn rename_post(desk: &mut Desk) {
    desk.click("Entity post");
    desk.fill("Name", "mine");
}

#[test]
fn closing_asks_about_unsaved_work_and_the_last_scene_is_remembered() {
    let folder = project();
    let mut desk = Desk::open(&folder);
    rename_post(&mut desk);
    desk.double_click("Asset gun");
    assert!(Desk::open(&folder).has_part("another editor has this project open"));
    for answer in ["Answer Cancel", "Answer Save"] {
        assert!(!desk.has_quit());
        let window = desk.world().query_filtered::<Entity, With<PrimaryWindow>>().single(desk.world()).unwrap();
        desk.world().write_message(WindowCloseRequested { window });
        desk.frames(4);
        desk.click(answer);
    }
    assert!(desk.has_quit() && read(folder.path(), "level").contains("mine"));
    drop(desk);
    let desk = Desk::open(&folder);
    assert!(desk.has("Tab gun") && !desk.has("Answer Recover"));
}

#[test]
fn after_a_crash_unsaved_work_comes_back_merged_with_the_file() {
    let folder = project();
    let mut desk = Desk::open(&folder);
    rename_post(&mut desk);
    desk.until(|_| folder.path().join(".maquette/local/unsaved.bin").exists());
    drop(desk);
    fs::write(folder.path().join("level.scene.json"), LEVEL.replace("[-4, 0, 0]", "[-9, 0, 0]")).unwrap();
    let mut desk = Desk::open(&folder);
    desk.click("Answer Recover");
    assert!(
        desk.has("Entity mine")
            && desk.has("Tab level •")
            && desk.field("guard", "Transform.translation.x") == json!(-9.0)
    );
}

#[test]
fn a_file_that_changes_on_disk_is_reloaded_or_merged_and_never_overwritten() {
    let folder = project();
    let (mut desk, write) = (Desk::open(&folder), |scene: &str, text: String| {
        fs::write(folder.path().join(format!("{scene}.scene.json")), text).unwrap()
    });
    write("gun", GUN.replace("\"max\": 3", "\"max\": 44"));
    desk.until(|desk| desk.field("guard/gun", "Health.max") == json!(44.0));
    rename_post(&mut desk);
    write("level", LEVEL.replace("[-4, 0, 0]", "[-9, 0, 0]"));
    desk.control(Key::S);
    let merged = read(folder.path(), "level");
    assert!(merged.contains("[-9, 0, 0]") && merged.contains("mine"), "{merged}");

    desk.fill("Name", "ours");
    write("level", merged.replace("mine", "theirs"));
    desk.until(|desk| desk.has("Answer Later"));
    desk.frames(3);
    desk.click("Answer Later");
    desk.control(Key::S);
    assert!(read(folder.path(), "level").contains("theirs"));
    desk.until(|desk| desk.has("Answer Keep mine"));
    desk.frames(3);
    desk.click("Answer Keep mine");
    desk.control(Key::S);
    assert!(read(folder.path(), "level").contains("ours"));
    assert!(
        fs::read_to_string(folder.path().join(".maquette/local/replaced/level.1.json")).unwrap().contains("theirs")
    );

    write("level", "{ \"half".into());
    desk.control(Key::S);
    assert!(desk.has("Entity ours") && read(folder.path(), "level") == "{ \"half");
    write("level", LEVEL.into());
    desk.until(|desk| desk.has("Entity post"));
}
