//! Playing inside a game, with its own behaviours and systems.

use bevy::prelude::*;
use egui::Key;
use maquette::prelude::*;
use serde_json::json;

use crate::desk::{Desk, LEVEL, parsed, project};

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
    let mut desk = Desk::in_game(&folder, |app| {
        _ = app.add_behaviour::<Walker>().init_resource::<Frames>().add_systems(Update, count)
    });
    let state = |desk: &mut Desk| {
        let (names, frames) =
            (desk.world().query::<&Name>().iter(desk.world()).count(), desk.world().resource::<Frames>().0);
        (desk.field("post", "Transform.translation.z").as_f64().unwrap(), frames, names)
    };
    let before = state(&mut desk);
    assert_eq!((before.0, before.1), (0.0, 0));
    desk.click("Play");
    desk.click("Pause");
    let paused = state(&mut desk);
    assert!(paused.0 > 2.0 && paused.2 == before.2 + 1, "{paused:?}");
    desk.click("Step");
    assert_eq!(state(&mut desk), (paused.0 + 1.0, paused.1 + 1, paused.2));
    desk.click("Entity guard");
    desk.fill("Transform.scale.y", "3");
    desk.click("Stop");
    assert!(
        state(&mut desk) == before && desk.has("Tab level") && desk.field("guard", "Transform.scale.y") == json!(1.0)
    );

    ["Play", "Pause", "Entity post", "Keep changes"].into_iter().for_each(|label| desk.click(label));
    let z = state(&mut desk).0;
    desk.click("Stop");
    desk.control(Key::S);
    assert_eq!(
        parsed(folder.path(), "level")["entities"]["post"]["components"],
        json!({ "Transform": { "translation": [4, 0, z] }, "Walker": {} })
    );
}
