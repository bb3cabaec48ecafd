//! The tree, its tabs, and making prefabs.

use egui::{Key, Modifiers, vec2};
use serde_json::json;

use crate::desk::{Desk, LEVEL, parsed, project, read};

#[test]
fn an_instance_is_one_row_that_opens_and_leads_to_its_source_and_back() {
    let folder = project();
    let mut desk = Desk::open(&folder);
    assert!(desk.has("Entity guard") && !desk.has("Entity gun"));
    desk.fill("Search entities", "GUN");
    assert!(desk.has("Entity gun") && !desk.has("Entity guard"));
    desk.click("Open the source of gun");
    assert!(desk.has("Tab gun") && desk.field(".", "Health.max") == json!(3.0));
    desk.click("Back to level");
    assert!(desk.live("post").is_some());
}

#[test]
fn rows_are_renamed_moved_copied_and_deleted_and_all_is_undone_to_the_byte() {
    let folder = project();
    let mut desk = Desk::open(&folder);
    desk.click("Entity post");
    desk.press(Modifiers::NONE, Key::F2);
    desk.type_in("pillar");
    desk.drag("Entity pillar", desk.rect("Entity ground").center_top() + vec2(0.0, 2.0));
    assert_eq!(desk.names_below("."), ["pillar", "ground", "guard"]);
    desk.drag("Entity guard", desk.rect("Entity pillar").center());
    assert_eq!(desk.field("guard", "Transform.translation.x"), json!(-8.0));
    desk.click("Entity pillar");
    desk.click_with("Entity ground", Modifiers::SHIFT);
    desk.control(Key::D);
    assert_eq!(desk.names_below(".").len(), 4);
    desk.control(Key::X);
    assert_eq!(desk.names_below(".").len(), 2);
    desk.control(Key::V);
    assert_eq!(desk.names_below(".").len(), 4);
    desk.menu("Entity ground", "Delete");
    desk.control(Key::S);
    assert_eq!(parsed(folder.path(), "level")["entities"].as_object().unwrap().len(), 5);

    (0..7).for_each(|_| desk.control(Key::Z));
    desk.control(Key::S);
    assert_eq!(read(folder.path(), "level"), LEVEL);
    desk.control(Key::Y);
    assert_eq!(desk.names_below("."), ["ground", "guard", "pillar"]);
}

#[test]
fn a_selection_becomes_a_prefab_and_an_instance_a_variant() {
    let folder = project();
    let mut desk = Desk::open(&folder);
    desk.menu("Entity post", "Make prefab…");
    desk.type_in("gun");
    assert!(desk.has_part("exists already"));
    desk.type_in("props/post");
    desk.click("Fold guard");
    desk.click("Entity gun");
    desk.fill("Health.max", "9");
    desk.menu("Entity guard", "Make variant…");
    desk.click("Answer Create");
    desk.control(Key::S);
    let (level, variant) = (parsed(folder.path(), "level"), parsed(folder.path(), "soldier_variant"));
    assert_eq!(level["entities"]["post"]["instance"], "props/post.scene.json");
    assert_eq!(
        (&variant["instance"], &variant["overrides"]["gun"]["patch"]["Health"]["max"]),
        (&json!("soldier.scene.json"), &json!(9))
    );

    desk.control(Key::N);
    desk.type_in("cellar");
    desk.click("Add");
    desk.click("Sphere");
    assert_eq!(desk.names_below("."), ["Sphere"]);
    [Key::Z, Key::Z].into_iter().for_each(|key| desk.control(key));
    assert!(desk.has("Tab level") && !desk.has_part("Tab cellar"));
}
