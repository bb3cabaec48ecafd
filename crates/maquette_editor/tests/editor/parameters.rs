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
