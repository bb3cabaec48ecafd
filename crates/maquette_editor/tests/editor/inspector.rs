//! Values of every kind, where they come from, and what the file keeps besides.

use std::fs;

use egui::{Key, Modifiers, vec2};
use maquette::WorldScenes;
use serde_json::json;

use crate::{
    art,
    harness::{LEVEL, TestEditor, parsed, project, read},
};

#[test]
fn every_kind_of_field_is_edited_and_only_what_was_set_is_written() {
    let folder = project();
    fs::write(folder.path().join("skin.png"), art::png(2, 2, [0, 255, 0, 255])).unwrap();
    let mut editor = TestEditor::open(&folder);
    editor.click("Entity post");
    editor.fill("Transform.rotation.y", "60");
    editor.click("Transform");
    editor.click("Add component");
    editor.click("Choose All");
    for label in [
        "All.flag",
        "All.target",
        "Choose guard › gun",
        "All.picture",
        "Choose skin.png",
        "All.mood",
        "Choose Angry",
        "All.maybe is set",
        "Add to All.stops",
        "Add to All.stops",
        "Remove All.stops.0",
    ] {
        editor.click(label);
    }
    for (label, text) in [
        ("All.count", "999"),
        ("All.text", "a \"b\""),
        ("All.tint", "#ff8000"),
        ("All.mood.Angry.at", "0.1"),
        ("All.stops.0", "2"),
        ("All.pair.1", "x"),
        ("All.extra", "[1, {}]"),
        ("New key of All.prices", "v1.2"),
    ] {
        editor.fill(label, text);
    }
    editor.click("Add to All.prices");
    editor.control(Key::S);
    let components = &parsed(folder.path(), "level")["entities"]["post"]["components"];
    let all = json!({
        "target": "guard/gun", "flag": true, "picture": "skin.png", "mood": { "Angry": { "at": 0.1 } }, "maybe": 0, "stops": [2],
        "count": 255, "text": "a \"b\"", "tint": "#ff8000", "pair": { "1": "x" }, "extra": [1, {}], "prices": { "v1.2": 0 },
    });
    assert_eq!(components["All"], all);
    assert_eq!(components["Transform"], json!({ "translation": [4, 0, 0], "rotation": { "degrees": [0, 60, 0] } }));
    assert_eq!(editor.field("post", "All.target"), "guard/gun");
}

#[test]
fn a_drag_shows_at_once_on_all_that_are_selected_and_is_one_step() {
    let folder = project();
    let mut editor = TestEditor::open(&folder);
    editor.click("Entity guard");
    editor.click_with("Entity post", Modifiers::COMMAND);
    let from = editor.rect("Transform.scale.x").center();
    editor.hold(from, from + vec2(100.0, 0.0));
    assert!(editor.field("guard", "Transform.scale.x").as_f64() > Some(1.5) && editor.has("Tab level"));
    editor.let_go(from + vec2(100.0, 0.0));
    assert!(
        editor.has("Tab level •")
            && editor.field("guard", "Transform.scale") == editor.field("post", "Transform.scale")
    );
    assert_eq!(editor.field("guard", "Transform.translation.x"), json!(-4.0));
    editor.control(Key::Z);
    assert!(editor.has("Tab level") && editor.field("guard", "Transform.scale.x") == json!(1.0));
    editor.fill("Transform.translation.y", "2");
    let places = ["guard", "post"].map(|entity| editor.field(entity, "Transform.translation"));
    assert_eq!(places, [json!([-4.0, 2.0, 0.0]), json!([4.0, 2.0, 0.0])]);

    // A drag ends what is typed elsewhere, and is written when it ends.
    editor.control(Key::S);
    editor.click("Search entities");
    editor.drag("Transform.scale.x", from + vec2(100.0, 0.0));
    assert!(editor.has("Tab level •"));
}

#[test]
fn an_override_says_so_and_is_reverted_or_applied_to_any_level() {
    let folder = project();
    let mut editor = TestEditor::open(&folder);
    editor.click("Fold guard");
    editor.click("Entity gun");
    assert!(editor.has("Health.max: From gun.scene.json"));
    editor.fill("Health.max", "5");
    editor.click("Health.max: Overridden in this scene");
    editor.click("Revert");
    assert_eq!(editor.field("guard/gun", "Health.max"), json!(3.0));
    editor.fill("Health.max", "6");
    editor.click("Health.max: Overridden in this scene");
    editor.click("Apply to soldier");
    assert!(editor.has("Health.max: From soldier.scene.json"));
    editor.control(Key::S);
    assert_eq!(
        (read(folder.path(), "level"), &parsed(folder.path(), "soldier")["entities"]["gun"]["patch"]),
        (LEVEL.into(), &json!({ "Health": { "max": 6 } }))
    );
}

#[test]
fn an_entry_an_item_and_an_axis_are_overridden_and_reverted_alone() {
    let folder = project();
    let all = json!({ "target": ".", "prices": { "axe": 1, "bow": 2 }, "stops": [1, 2] });
    let soldier = json!({ "maquette": 2, "components": { "Transform": {}, "All": all } });
    fs::write(folder.path().join("soldier.scene.json"), soldier.to_string()).unwrap();
    let mut editor = TestEditor::open(&folder);
    editor.click("Entity guard");
    editor.click("Transform.translation: Overridden in this scene");
    editor.click("Revert");
    editor.fill("Transform.translation.x", "3");
    editor.fill("Transform.translation.y", "4");
    editor.click("Transform.translation: Overridden in this scene");
    editor.click("Revert x");
    editor.click("Transform");
    editor.fill("All.prices.axe", "5");
    assert!(
        editor.has("All.prices.axe: Overridden in this scene") && editor.has("All.prices.bow: From soldier.scene.json")
    );
    editor.click("Remove All.prices.bow");
    editor.click("Remove All.stops.0");
    editor.click("All.prices: Overridden in this scene");
    editor.click("Restore bow");
    editor.control(Key::S);
    let all = json!({ "prices": { "axe": 5 }, "stops": { "$remove": [1.0] } });
    let patch = json!({ "Transform": { "translation": { "y": 4 } }, "All": all });
    assert_eq!(parsed(folder.path(), "level")["entities"]["guard"]["patch"], patch);
}

#[test]
fn relations_resources_and_inline_materials_are_edited() {
    let folder = project();
    let mut editor = TestEditor::open(&folder);
    for label in [
        "Entity level",
        "Add component",
        "Choose Weather (resource)",
        "Entity post",
        "Health menu",
        "Remove",
        "Add component",
        "Choose Likes (relation)",
        "Choose the target",
        "Choose guard",
    ] {
        editor.click(label);
    }
    editor.fill("Likes › guard value", "2");
    let post = editor.live("post").unwrap();
    let guard = editor.live("guard").unwrap();
    assert_eq!(editor.world().targets(post, "Likes"), [guard]);
    editor.click("Entity ground");
    editor.fill("Material.base_color", "#102030");
    editor.click("Show all of Material value");
    editor.fill("Material.metallic", "0.5");
    editor.control(Key::S);
    let level = parsed(folder.path(), "level");
    assert_eq!(
        (&level["resources"], &level["entities"]["post"]["relations"]),
        (&json!({ "Weather": {} }), &json!({ "Likes": { "guard": 2 } }))
    );
    assert_eq!(
        (level["entities"]["post"]["components"].get("Health"), &level["entities"]["ground"]["components"]["Material"]),
        (None, &json!({ "base_color": "#102030", "metallic": 0.5 }))
    );
}

#[test]
fn a_faulty_scene_still_shows_and_keeps_what_is_unknown_and_a_problem_leads_to_its_entity() {
    let folder = project();
    let faulty = r#""post": { "components": { "Mystery": [7], "Health": { "max": "much" } } },
    "lost": { "instance": "gone.scene.json", "overrides": { "x": { "name": "y" } } },
    "old": { "instance": "gun.scene.json", "overrides": { "barrel": { "name": "z" } } }"#;
    let text = format!("{}{faulty}\n  }}\n}}\n", &LEVEL[..LEVEL.find("\"post\"").unwrap()]);
    fs::write(folder.path().join("level.scene.json"), &text).unwrap();
    let mut editor = TestEditor::open(&folder);
    editor.click("Problems");
    editor.click("Problem: unknown component `Mystery`");
    assert!(editor.has("Unknown: Mystery") && editor.has("Faulty: max"));
    editor.click("Entity old");
    assert!(editor.has("Orphan: barrel"));
    editor.click("Play");
    assert!(!editor.has("Keep changes"));
    editor.click("Entity guard");
    editor.fill("Name", "sentry");
    editor.control(Key::S);
    assert!(read(folder.path(), "level").contains(faulty) && editor.names_below(".")[1] == "sentry");

    fs::write(folder.path().join("gone.scene.json"), r#"{ "maquette": 1, "entities": { "x": {} } }"#).unwrap();
    editor.until(|editor| editor.live("lost/x").is_some());
}

#[test]
fn a_number_that_is_shown_rounded_is_kept_exactly_or_replaced_whole() {
    let folder = project();
    fs::write(folder.path().join("level.scene.json"), LEVEL.replace("[4, 0, 0]", "[-0.012345678, 0, 0]")).unwrap();
    let mut editor = TestEditor::open(&folder);
    for label in ["Entity post", "Transform.translation.x", "Search entities"] {
        editor.click(label);
    }
    assert!(editor.has("Tab level"));
    editor.click("Transform.translation.x");
    editor.enter("7");
    assert_eq!(editor.field("post", "Transform.translation.x"), json!(7.0));
}
