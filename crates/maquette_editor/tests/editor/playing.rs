//! Playing inside a game, with its own behaviours and systems.

use bevy::prelude::*;
use egui::Key;
use maquette::prelude::*;
use serde_json::json;

use crate::harness::{LEVEL, TestEditor, parsed, project};

#[derive(Component, Reflect, Default)]
#[reflect(Component, Default)]
struct Walker;

impl Behaviour for Walker {
    fn ready(&mut self, here: &mut Here) {
        here.commands().spawn((Name::new("litter"), Persistent));
    }

    fn process(&mut self, here: &mut Here, _: Frame) {
        here.get_mut::<Transform>().unwrap().translation.z += 1.0;
    }
}

#[derive(Resource, Reflect, Default)]
#[reflect(Resource, Default)]
struct Frames(u32);

#[test]
fn a_game_plays_pauses_and_steps_and_stop_restores_all_but_what_was_kept() {
    let folder = project();
    std::fs::write(folder.path().join("level.scene.json"), LEVEL.replace(r#""Health": {}"#, r#""Walker": {}"#))
        .unwrap();
    let count = (|mut frames: ResMut<Frames>| frames.0 += 1).run_if(maquette_editor::is_playing);
    let mut editor = TestEditor::in_game(&folder, |app| {
        app.add_behaviour::<Walker>().init_resource::<Frames>().add_systems(Update, count);
    });
    let state = |editor: &mut TestEditor| {
        let names = editor.world().query::<&Name>().iter(editor.world()).count();
        let frames = editor.world().resource::<Frames>().0;
        (editor.field("post", "Transform.translation.z").as_f64().unwrap(), frames, names)
    };
    let before = state(&mut editor);
    assert_eq!((before.0, before.1), (0.0, 0));
    editor.click("Play");
    editor.click("Pause");
    let paused = state(&mut editor);
    assert!(paused.0 > 2.0 && paused.2 == before.2 + 1, "{paused:?}");
    editor.click("Step");
    assert_eq!(state(&mut editor), (paused.0 + 1.0, paused.1 + 1, paused.2));
    editor.click("Entity guard");
    editor.fill("Transform.scale.y", "3");
    editor.click("Stop");
    assert!(
        state(&mut editor) == before
            && editor.has("Tab level")
            && editor.field("guard", "Transform.scale.y") == json!(1.0)
    );

    for label in ["Play", "Pause", "Entity post", "Keep changes"] {
        editor.click(label);
    }
    let z = state(&mut editor).0;
    editor.click("Stop");
    editor.control(Key::S);
    assert_eq!(
        parsed(folder.path(), "level")["entities"]["post"]["components"],
        json!({ "Transform": { "translation": [4, 0, z] }, "Walker": {} })
    );
}
