//! Files and folders.

use std::fs;

use egui::Key;

use crate::{
    art,
    desk::{Desk, LEVEL, project, read},
};

#[test]
fn files_are_moved_copied_trashed_and_restored_with_undo_and_unsaved_edits_follow() {
    let folder = project();
    let (mut desk, has) = (Desk::open(&folder), |file: &str| folder.path().join(file).exists());
    desk.click("Open the source of guard");
    desk.click("Back to level");
    desk.click("Entity post");
    desk.fill("Name", "pillar");
    desk.menu("Asset soldier", "Move or rename…");
    desk.type_in("units/trooper.scene.json");
    assert!(desk.has("Tab trooper") && desk.has("Tab level •") && desk.live("guard/gun").is_some());
    desk.control(Key::S);
    assert!(
        read(folder.path(), "level").contains("units/trooper.scene.json")
            && read(folder.path(), "level").contains("pillar")
    );

    desk.drag("Asset gun", desk.rect("Asset units").center());
    desk.double_click("Asset units");
    desk.menu("Asset gun", "Who uses this");
    assert!(desk.has("units/trooper.scene.json"));
    desk.click("Answer Close");
    desk.menu("Asset gun", "Copy to…");
    desk.click("Answer Copy");
    desk.menu("Asset trooper", "Move to the trash");
    assert!(has("units/gun_copy.scene.json") && !desk.has("Tab trooper") && desk.live("guard/gun").is_none());
    desk.click("Trash");
    desk.menu("Asset trooper", "Restore");
    assert!(desk.live("guard/gun").is_some());

    (0..6).for_each(|_| desk.control(Key::Z));
    desk.control(Key::S);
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
    files.into_iter().for_each(|(name, bytes)| fs::write(folder.path().join(name), bytes).unwrap());
    fs::write(folder.path().join("skin.png.meta"), "guid: 0123456789abcdef0123456789abcdef\n").unwrap();
    let mut desk = Desk::open(&folder);
    desk.click("Adopt the IDs of 1 descriptors");
    assert!(
        !desk.has_part("Adopt")
            && fs::read_to_string(folder.path().join(maquette_core::CATALOG)).unwrap().contains("01234567-89ab")
    );
    desk.menu("Asset robot.gltf", "Place in the scene");
    assert_eq!(desk.names_below(".").last().unwrap(), "robot");
    desk.double_click("Asset robot.gltf");
    assert!(desk.has("Asset Geometry") && desk.has("Asset Wave"));
    desk.menu("Asset Paint", "Extract as PNG…");
    desk.type_in("out");
    assert!(folder.path().join("out.png").exists());
}

#[test]
fn a_move_takes_neither_an_unsaved_scenes_place_nor_a_deleted_ones_history() {
    let folder = project();
    let mut desk = Desk::open(&folder);
    let soldier = read(folder.path(), "soldier");
    desk.menu("Entity post", "Make prefab…");
    desk.type_in("pole.scene.json");
    desk.menu("Asset soldier", "Move or rename…");
    desk.type_in("pole.scene.json");
    assert!(desk.has_part("has unsaved changes") && read(folder.path(), "soldier") == soldier);
    desk.click("Answer Cancel");
    desk.control(Key::S);
    desk.menu("Asset pole", "Move to the trash");
    desk.menu("Asset soldier", "Move or rename…");
    desk.type_in("pole.scene.json");
    assert_eq!(read(folder.path(), "pole"), soldier);
    (0..3).for_each(|_| desk.control(Key::Z));
    desk.control(Key::S);
    assert!(read(folder.path(), "soldier") == soldier && read(folder.path(), "level") == LEVEL);
}
