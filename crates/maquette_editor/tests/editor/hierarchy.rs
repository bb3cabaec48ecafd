//! The tree, its tabs, and making prefabs.

use egui::{Key, Modifiers, vec2};
use serde_json::json;

use crate::harness::{LEVEL, TestEditor, parsed, project, read};

#[test]
fn an_instance_is_one_row_that_opens_and_leads_to_its_source_and_back() {
    let folder = project();
    let mut editor = TestEditor::open(&folder);
    assert!(editor.has("Entity guard") && !editor.has("Entity gun"));
    editor.fill("Search entities", "GUN");
    assert!(editor.has("Entity gun") && !editor.has("Entity guard"));
    editor.click("Open the source of gun");
    assert!(editor.has("Tab gun") && editor.field(".", "Health.max") == json!(3.0));
    editor.click("Back to level");
    assert!(editor.live("post").is_some());
}

#[test]
fn rows_are_renamed_moved_copied_and_deleted_and_all_is_undone_to_the_byte() {
    let folder = project();
    let mut editor = TestEditor::open(&folder);
    editor.click("Entity post");
    editor.press(Modifiers::NONE, Key::F2);
    editor.type_in("pillar");
    editor.drag("Entity pillar", editor.rect("Entity ground").center_top() + vec2(0.0, 2.0));
    assert_eq!(editor.names_below("."), ["pillar", "ground", "guard"]);
    editor.drag("Entity guard", editor.rect("Entity pillar").center());
    assert_eq!(editor.field("guard", "Transform.translation.x"), json!(-8.0));
    editor.click("Entity pillar");
    editor.click_with("Entity ground", Modifiers::SHIFT);
    editor.control(Key::D);
    assert_eq!(editor.names_below(".").len(), 4);
    editor.control(Key::X);
    assert_eq!(editor.names_below(".").len(), 2);
    editor.control(Key::V);
    assert_eq!(editor.names_below(".").len(), 4);
    editor.menu("Entity ground", "Delete");
    editor.control(Key::S);
    assert_eq!(parsed(folder.path(), "level")["entities"].as_object().unwrap().len(), 5);

    for _ in 0..7 {
        editor.control(Key::Z);
    }
    editor.control(Key::S);
    assert_eq!(read(folder.path(), "level"), LEVEL);
    editor.control(Key::Y);
    assert_eq!(editor.names_below("."), ["ground", "guard", "pillar"]);
}

#[test]
fn a_selection_becomes_a_prefab_and_an_instance_a_variant() {
    let folder = project();
    let mut editor = TestEditor::open(&folder);
    editor.menu("Entity post", "Make prefab…");
    editor.type_in("gun");
    assert!(editor.has_part("exists already"));
    editor.type_in("props/post");
    editor.click("Fold guard");
    editor.click("Entity gun");
    editor.fill("Health.max", "9");
    editor.menu("Entity guard", "Make variant…");
    editor.click("Answer Create");
    editor.control(Key::S);
    let level = parsed(folder.path(), "level");
    let variant = parsed(folder.path(), "soldier_variant");
    assert_eq!(level["entities"]["post"]["instance"], "props/post.scene.json");
    assert_eq!(
        (&variant["instance"], &variant["overrides"]["gun"]["patch"]["Health"]["max"]),
        (&json!("soldier.scene.json"), &json!(9))
    );

    editor.control(Key::N);
    editor.type_in("cellar");
    editor.click("Add");
    editor.click("Sphere");
    assert_eq!(editor.names_below("."), ["Sphere"]);
    for key in [Key::Z, Key::Z] {
        editor.control(key);
    }
    assert!(editor.has("Tab level") && !editor.has_part("Tab cellar"));
}
