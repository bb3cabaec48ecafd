//! Exposing a field, giving arguments, and swapping an instance's scene.

use std::fs;

use egui::Key;
use serde_json::json;

use crate::harness::{TestEditor, parsed, project};

#[test]
fn a_field_is_exposed_as_a_parameter() {
    let folder = project();
    let mut editor = TestEditor::open(&folder);
    editor.click("Entity post");
    editor.click("Health.max: The default");
    editor.click("Expose as a parameter…");
    editor.enter("toughness");
    editor.control(Key::S);
    let sets = json!([{ "entity": "post", "component": "Health", "field": "max" }]);
    assert_eq!(parsed(folder.path(), "level")["params"], json!({ "toughness": { "sets": sets } }));
}

#[test]
fn an_instance_is_swapped_and_its_argument_is_given_and_reverted() {
    let folder = project();
    let tower = json!({ "maquette": 2, "components": { "Transform": {} },
        "entities": { "top": { "components": { "Health": {} } } },
        "params": { "roof": { "sets": [{ "entity": "top", "component": "Health" }] } } });
    fs::write(folder.path().join("tower.scene.json"), tower.to_string()).unwrap();
    let mut editor = TestEditor::open(&folder);
    editor.menu("Entity guard", "Swap scene…");
    editor.click("Choose a scene");
    editor.click("Choose tower.scene.json");
    editor.fill("Parameters.roof.max", "7");
    assert_eq!(editor.field("guard/top", "Health.max"), 7.0);
    editor.control(Key::S);
    let guard = &parsed(folder.path(), "level")["entities"]["guard"];
    assert_eq!(guard["instance"], "tower.scene.json");
    assert_eq!(guard["args"]["roof"]["max"], 7.0);
    editor.click("Revert roof");
    assert_eq!(editor.field("guard/top", "Health.max"), 100.0);
}

#[test]
fn an_argument_names_only_the_part_that_was_changed() {
    let folder = project();
    let kinds =
        json!({ "maquette_types": 1, "components": { "Tags": { "list": "string" }, "Resists": { "map": "f32" } } });
    fs::write(folder.path().join("more.types.json"), kinds.to_string()).unwrap();
    let sets = |component: &str, field: &str| json!({ "sets": [{ "component": component, "field": field }] });
    let tower = json!({ "maquette": 2,
        "components": { "Transform": {}, "Tags": ["a", "b"], "Resists": { "fire": 1, "ice": 2 } },
        "params": { "mount": sets("Transform", "translation"), "tags": sets("Tags", ""), "resists": sets("Resists", "") } });
    fs::write(folder.path().join("tower.scene.json"), tower.to_string()).unwrap();
    let mut editor = TestEditor::open(&folder);
    editor.menu("Entity guard", "Swap scene…");
    editor.click("Choose a scene");
    editor.click("Choose tower.scene.json");
    editor.fill("Parameters.mount.y", "4");
    editor.click("Remove Parameters.tags.0");
    editor.click("Remove Parameters.resists.ice");
    editor.control(Key::S);
    let arguments = json!({ "mount": { "y": 4 }, "tags": { "$remove": ["a"] }, "resists": { "$remove": ["ice"] } });
    assert_eq!(parsed(folder.path(), "level")["entities"]["guard"]["args"], arguments);
}
