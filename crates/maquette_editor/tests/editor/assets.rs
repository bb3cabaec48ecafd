//! Files and folders.

use std::fs;

use egui::Key;

use crate::{
    art,
    harness::{LEVEL, TestEditor, project, read},
};

#[test]
fn files_are_moved_copied_trashed_and_restored_with_undo_and_unsaved_edits_follow() {
    let folder = project();
    let mut editor = TestEditor::open(&folder);
    let has = |file: &str| folder.path().join(file).exists();
    editor.click("Open the source of guard");
    editor.click("Back to level");
    editor.click("Entity post");
    editor.fill("Name", "pillar");
    editor.menu("Asset soldier", "Move or rename…");
    editor.type_in("units/trooper.scene.json");
    assert!(editor.has("Tab trooper") && editor.has("Tab level •") && editor.live("guard/gun").is_some());
    editor.control(Key::S);
    assert!(
        read(folder.path(), "level").contains("units/trooper.scene.json")
            && read(folder.path(), "level").contains("pillar")
    );

    editor.drag("Asset gun", editor.rect("Asset units").center());
    editor.double_click("Asset units");
    editor.menu("Asset gun", "Who uses this");
    assert!(editor.has("units/trooper.scene.json"));
    editor.click("Answer Close");
    editor.menu("Asset gun", "Copy to…");
    editor.click("Answer Copy");
    editor.menu("Asset trooper", "Move to the trash");
    assert!(has("units/gun_copy.scene.json") && !editor.has("Tab trooper") && editor.live("guard/gun").is_none());
    editor.click("Trash");
    editor.menu("Asset trooper", "Restore");
    assert!(editor.live("guard/gun").is_some());

    for _ in 0..6 {
        editor.control(Key::Z);
    }
    editor.control(Key::S);
    assert!(has("gun.scene.json") && has("soldier.scene.json") && !has("units/gun_copy.scene.json"));
    assert_eq!(read(folder.path(), "level"), LEVEL);
}

#[test]
fn a_model_opens_into_its_parts_and_descriptors_are_adopted() {
    let folder = project();
    let files = [
        ("robot.gltf", art::robot(false)),
        ("robot.bin", art::robot_buffer()),
        ("skin.png", art::png(2, 2, [0, 255, 0, 255])),
    ];
    for (name, bytes) in files {
        fs::write(folder.path().join(name), bytes).unwrap();
    }
    fs::write(folder.path().join("skin.png.meta"), "guid: 0123456789abcdef0123456789abcdef\n").unwrap();
    let mut editor = TestEditor::open(&folder);
    editor.click("Adopt the IDs of 1 descriptors");
    assert!(
        !editor.has_part("Adopt")
            && fs::read_to_string(folder.path().join(maquette_core::CATALOG)).unwrap().contains("01234567-89ab")
    );
    editor.menu("Asset robot.gltf", "Place in the scene");
    assert_eq!(editor.names_below(".").last().unwrap(), "robot");
    editor.double_click("Asset robot.gltf");
    assert!(editor.has("Asset Geometry") && editor.has("Asset Wave"));
    editor.menu("Asset Paint", "Extract as PNG…");
    editor.type_in("out");
    assert!(folder.path().join("out.png").exists());
}

#[test]
fn a_move_takes_neither_an_unsaved_scenes_place_nor_a_deleted_ones_history() {
    let folder = project();
    let mut editor = TestEditor::open(&folder);
    let soldier = read(folder.path(), "soldier");
    editor.menu("Entity post", "Make prefab…");
    editor.type_in("pole.scene.json");
    editor.menu("Asset soldier", "Move or rename…");
    editor.type_in("pole.scene.json");
    assert!(editor.has_part("has unsaved changes") && read(folder.path(), "soldier") == soldier);
    editor.click("Answer Cancel");
    editor.control(Key::S);
    editor.menu("Asset pole", "Move to the trash");
    editor.menu("Asset soldier", "Move or rename…");
    editor.type_in("pole.scene.json");
    assert_eq!(read(folder.path(), "pole"), soldier);
    for _ in 0..3 {
        editor.control(Key::Z);
    }
    editor.control(Key::S);
    assert!(read(folder.path(), "soldier") == soldier && read(folder.path(), "level") == LEVEL);
}
