//! Nothing is lost: not on closing, not in a crash, and not to a change on disk.

use std::fs;

use bevy::{
    prelude::*,
    window::{PrimaryWindow, WindowCloseRequested},
};
use egui::Key;
use serde_json::json;

use crate::harness::{GUN, LEVEL, TestEditor, project, read};

fn rename_post(editor: &mut TestEditor) {
    editor.click("Entity post");
    editor.fill("Name", "mine");
}

#[test]
fn closing_asks_about_unsaved_work_and_the_last_scene_is_remembered() {
    let folder = project();
    let mut editor = TestEditor::open(&folder);
    rename_post(&mut editor);
    editor.double_click("Asset gun");
    assert!(TestEditor::open(&folder).has_part("another editor has this project open"));
    for answer in ["Answer Cancel", "Answer Save"] {
        assert!(!editor.has_quit());
        let window = editor.world().query_filtered::<Entity, With<PrimaryWindow>>().single(editor.world()).unwrap();
        editor.world().write_message(WindowCloseRequested { window });
        editor.frames(4);
        editor.click(answer);
    }
    assert!(editor.has_quit() && read(folder.path(), "level").contains("mine"));
    drop(editor);
    let editor = TestEditor::open(&folder);
    assert!(editor.has("Tab gun") && !editor.has("Answer Recover"));
}

#[test]
fn after_a_crash_unsaved_work_comes_back_merged_with_the_file() {
    let folder = project();
    let mut editor = TestEditor::open(&folder);
    rename_post(&mut editor);
    editor.until(|_| folder.path().join(".maquette/local/unsaved.bin").exists());
    drop(editor);
    fs::write(folder.path().join("level.scene.json"), LEVEL.replace("[-4, 0, 0]", "[-9, 0, 0]")).unwrap();
    let mut editor = TestEditor::open(&folder);
    editor.click("Answer Recover");
    assert!(
        editor.has("Entity mine")
            && editor.has("Tab level •")
            && editor.field("guard", "Transform.translation.x") == json!(-9.0)
    );
}

#[test]
fn a_file_that_changes_on_disk_is_reloaded_or_merged_and_never_overwritten() {
    let folder = project();
    let mut editor = TestEditor::open(&folder);
    let write = |scene: &str, text: String| fs::write(folder.path().join(format!("{scene}.scene.json")), text).unwrap();
    write("gun", GUN.replace("\"max\": 3", "\"max\": 44"));
    editor.until(|editor| editor.field("guard/gun", "Health.max") == json!(44.0));
    rename_post(&mut editor);
    write("level", LEVEL.replace("[-4, 0, 0]", "[-9, 0, 0]"));
    editor.control(Key::S);
    let merged = read(folder.path(), "level");
    assert!(merged.contains("[-9, 0, 0]") && merged.contains("mine"), "{merged}");

    editor.fill("Name", "ours");
    write("level", merged.replace("mine", "theirs"));
    editor.until(|editor| editor.has("Answer Later"));
    editor.frames(3);
    editor.click("Answer Later");
    editor.control(Key::S);
    assert!(read(folder.path(), "level").contains("theirs"));
    editor.until(|editor| editor.has("Answer Keep mine"));
    editor.frames(3);
    editor.click("Answer Keep mine");
    editor.control(Key::S);
    assert!(read(folder.path(), "level").contains("ours"));
    assert!(
        fs::read_to_string(folder.path().join(".maquette/local/replaced/level.1.json")).unwrap().contains("theirs")
    );

    write("level", "{ \"half".into());
    editor.control(Key::S);
    assert!(editor.has("Entity ours") && read(folder.path(), "level") == "{ \"half");
    write("level", LEVEL.into());
    editor.until(|editor| editor.has("Entity post"));
}
