//! Selecting, moving and placing with the pointer.

use std::fs;

use bevy::prelude::*;
use egui::{Key, Modifiers, PointerButton};
use serde_json::json;

use crate::{
    art,
    harness::{TestEditor, parsed, project},
};

#[test]
fn a_click_selects_the_instance_first_and_then_what_is_in_it() {
    let folder = project();
    let mut editor = TestEditor::open(&folder);
    editor.click("Fold guard");
    editor.click("Entity gun");
    editor.press(Modifiers::NONE, Key::F);
    editor.click("Entity level");
    let on_the_gun = editor.rect("Viewport").center() + egui::vec2(-40.0, -40.0);
    editor.click_at(on_the_gun, PointerButton::Primary, Modifiers::NONE);
    assert!(editor.has("Open soldier") && !editor.has("Open gun"));
    editor.click_at(on_the_gun, PointerButton::Primary, Modifiers::NONE);
    assert!(editor.has("Open gun"));
}

#[test]
fn handles_move_rotate_and_scale_with_snapping_and_each_drag_is_one_step() {
    let folder = project();
    let mut editor = TestEditor::open(&folder);
    editor.click("Entity post");
    editor.click("Snap");
    let middle = editor.rect("Middle handle").center();
    let tip = editor.rect("X handle").center();
    editor.drag("X handle", tip + (tip - middle) * 0.8);
    let x = editor.field("post", "Transform.translation.x").as_f64().unwrap();
    assert!(x > 5.0 && (x * 2.0).fract() == 0.0, "{x}");
    editor.press(Modifiers::NONE, Key::R);
    let middle = editor.rect("Middle handle").center();
    let tip = editor.rect("Z handle").center();
    editor.drag("Z handle", tip + (tip - middle) * 0.9);
    assert!(editor.field("post", "Transform.scale.z").as_f64() > Some(1.5));
    editor.press(Modifiers::NONE, Key::E);
    editor.drag("Y handle", middle + egui::vec2(-70.0, 0.0));
    let post = editor.live("post").unwrap();
    let (axis, angle) = editor.world().get::<Transform>(post).unwrap().rotation.to_axis_angle();
    assert!(axis.y.abs() > 0.999 && angle > 0.2 && ((angle.to_degrees() + 0.01) % 15.0) < 0.02, "{axis} {angle}");

    for key in [Key::Z, Key::Z, Key::S] {
        editor.control(key);
    }
    assert_eq!(editor.world().get::<Transform>(post), Some(&Transform::from_xyz(x as f32, 0.0, 0.0)));
    assert_eq!(
        parsed(folder.path(), "level")["entities"]["post"]["components"]["Transform"].as_object().unwrap().len(),
        1
    );
}

#[test]
fn an_image_that_is_dragged_into_a_2d_scene_becomes_a_sprite_that_can_be_clicked() {
    let folder = project();
    fs::write(folder.path().join("coin.png"), art::png(64, 64, [255, 200, 0, 255])).unwrap();
    fs::write(folder.path().join("level.scene.json"), r#"{ "maquette": 1, "components": { "Camera2d": {} } }"#)
        .unwrap();
    let mut editor = TestEditor::open(&folder);
    let spot = editor.rect("Viewport").center() + egui::vec2(200.0, -100.0);
    editor.drag("Asset coin.png", spot);
    assert!(editor.rect("Middle handle").center().distance(spot) < 1.5);
    editor.click("Entity level");
    editor.until(|editor| {
        editor.click_at(spot + egui::vec2(-10.0, 10.0), PointerButton::Primary, Modifiers::NONE);
        editor.has("Sprite.image")
    });
    editor.control(Key::S);
    let level = parsed(folder.path(), "level");
    assert_eq!(
        level["entities"].as_object().unwrap().values().next().unwrap()["components"]["Sprite"],
        json!({ "image": "coin.png" })
    );
}
