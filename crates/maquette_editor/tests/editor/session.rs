//! A designer's session from start to end, and a project from another engine.

use std::path::Path;

use egui::{Key, Modifiers, vec2};
use serde_json::json;

use crate::{
    harness::{GUN, LEVEL, TestEditor, parsed, project, read},
    window::RealWindow,
};

fn work(real: Option<&Path>, folder: &Path) {
    let open = || {
        let mut editor = TestEditor::open(folder);
        editor.window = real.map(RealWindow::open);
        editor
    };
    let mut editor = open();
    for x in [-150.0, 0.0, 150.0] {
        editor.drag("Asset soldier", editor.rect("Viewport").center() + vec2(x, 130.0));
    }
    editor.click("Fold soldier 2");
    editor.click("Entity gun");
    editor.fill("Health.max", "8");
    editor.click("Health.max: Overridden in this scene");
    editor.click("Apply to gun");
    assert_eq!(editor.field("guard/gun", "Health.max"), json!(8.0));
    editor.control(Key::Z);
    assert_eq!(editor.field("guard/gun", "Health.max"), json!(3.0));
    editor.control(Key::S);
    editor.control(Key::Q);
    assert!(editor.has_quit() && editor.window.as_mut().is_none_or(RealWindow::has_ended_well));
    drop(editor);

    let mut editor = open();
    assert_eq!(editor.names_below("."), ["ground", "guard", "post", "soldier", "soldier 2", "soldier 3"]);
    editor.click("Play");
    if let Some(window) = &editor.window {
        assert!(window.has_window("^Playing$"));
        window.focus();
    }
    editor.press(Modifiers::SHIFT, Key::F5);
    if let Some(window) = &editor.window {
        assert!(!window.has_window("^Playing$"));
    }
    assert!(editor.has("Tab level"));
    editor.control(Key::S);

    let folder = real.unwrap_or(folder);
    let text = read(folder, "level");
    let (before, after) = LEVEL.split_at(LEVEL.rfind("\n  }").unwrap());
    assert!(text.starts_with(before) && text.ends_with(after) && read(folder, "gun") == GUN, "{text}");
    let level = parsed(folder, "level");
    let added: Vec<_> = level["entities"].as_object().unwrap().values().skip(3).collect();
    assert_eq!(added.len(), 3, "{text}");
    for (entry, name) in added.into_iter().zip(["soldier", "soldier 2", "soldier 3"]) {
        let place = &entry["components"]["Transform"]["translation"];
        let mut expected = json!({ "name": name, "instance": "soldier.scene.json", "components": { "Transform": { "translation": place } } });
        if name == "soldier 2" {
            expected["overrides"] = json!({ "gun": { "patch": { "Health": { "max": 8 } } } });
        }
        assert!(*entry == expected && place[1] == 0 && place[0] != 0, "{text}");
    }
}

#[test]
fn a_prefab_is_placed_overridden_applied_undone_saved_reopened_and_played() {
    work(None, project().path());
}

#[test]
#[ignore = "needs Xvfb, xdotool and a graphics driver"]
fn the_same_works_in_a_real_window_with_mouse_and_keys() {
    work(Some(project().path()), project().path());
}

#[test]
#[ignore = "needs the corpus"]
fn a_unity_scene_from_the_corpus_opens_and_edits() {
    let source = Path::new(&std::env::var_os("MAQUETTE_CORPUS").unwrap()).join("unity/portals");
    let folder = tempfile::TempDir::new().unwrap();
    let imported = maquette_import::import(maquette_import::Engine::Unity, &source, folder.path(), Default::default());
    assert!(imported.report.is_success());
    let mut editor = TestEditor::open(&folder);
    editor.double_click("Asset Scenes");
    editor.double_click("Asset Slicing");
    editor.fill("Search entities", "directional");
    editor.click("Entity Directional Light");
    editor.fill("Transform.translation.y", "12.5");
    assert!(editor.has_part("Unsaved: "));
    editor.control(Key::S);
    assert!(editor.has_part("Saved assets/"));
    let project = maquette_core::Project::open(folder.path()).unwrap();
    assert!(maquette_core::Library::open(project).unwrap().check().report.is_success());
}
