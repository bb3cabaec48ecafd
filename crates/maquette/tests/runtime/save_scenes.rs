//! Saving levels and prefabs into the project.

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_transform::prelude::*;
use maquette::{Code, Memory, prelude::*};
use serde_json::{Value, json};

use crate::{
    assets::write,
    game::{self, Follow, Health, Rusty},
    support::{self, all_named, codes, enter, named, plain, put, text_of},
};

const MAIN: &str = "main.scene.json";
const AUTHORED: &str = r#"// The harbour.
{
  "maquette": 1,
  "entities": {
    // --- People ---

    // He never sleeps.
    "guard": {
      "instance": "./guard.scene.json",
      "patch": { "Health": { "maximum": 2 } }, // tuned by hand
      "components": { "FromAMod": { "x": 1 } },
      "overrides": {
        "lost": { "name": "Lost" },
      },
    },
    "pier": { "components": { "Health": { "now": 1.50, "old": true } } },
  },
}
"#;

fn guard(max: u32) -> Value {
    json!({ "components": { "Health": { "max": max } }, "entities": { "hat": {} } })
}

fn open(files: &Memory) -> App {
    let mut app = support::app_with(MaquettePlugin::from_source(files.clone()).skipping_unknown());
    game::register(&mut app);
    enter(&mut app, "main");
    app
}

fn harbour() -> (App, Memory) {
    let files = support::project(json!({ "guard": guard(1), "main.scene.json": AUTHORED.replace('\n', "\r\n") }));
    (open(&files), files)
}

fn json_of(files: &Memory, scene: &str) -> Value {
    plain(maquette_core::internal::json::read(text_of(files, scene).as_bytes(), scene).unwrap())
}

#[test]
fn saving_over_an_authored_file_changes_only_what_changed() {
    let (mut app, files) = harbour();
    let world = app.world_mut();
    world.save_level(MAIN).unwrap();
    assert_eq!(text_of(&files, "main"), AUTHORED.replace('\n', "\r\n"));
    let [guard, hat] = ["guard", "hat"].map(|name| named(world, name));
    world.get_mut::<Health>(guard).unwrap().max = 3.0;
    world.despawn(hat);
    world.save_level(MAIN).unwrap();
    let expected = AUTHORED.replace(r#""maximum": 2"#, r#""maximum": 3.0"#);
    let expected = expected.replace("\"Lost\" },\n", "\"Lost\" },\n        \"hat\": { \"removed\": true },\n");
    assert_eq!(text_of(&files, "main"), expected.replace('\n', "\r\n"));

    world.despawn(guard);
    world.save_level(MAIN).unwrap();
    assert!(text_of(&files, "main").contains("People") && !text_of(&files, "main").contains("sleeps"));
}

#[test]
fn an_override_stays_and_none_is_invented_as_the_prefab_changes() {
    let (mut app, files) = harbour();
    for max in [2, 3] {
        let mut prefab = guard(max);
        prefab["components"]["Health"]["now"] = max.into();
        put(&files, "guard", prefab);
        app.world_mut().save_level(MAIN).unwrap();
        let guard = named(app.world_mut(), "guard");
        assert_eq!(app.world().get(guard), Some(&Health { now: max as f32, max: 2.0 }));
    }
    assert_eq!(text_of(&files, "main"), AUTHORED.replace('\n', "\r\n"));
}

#[test]
fn a_component_that_the_prefab_drops_stays_dropped() {
    let files = support::project(
        json!({ "guard": guard(1), "main": { "entities": { "guard": { "instance": "guard.scene.json" } } } }),
    );
    let mut app = open(&files);
    let guard = named(app.world_mut(), "guard");
    app.world_mut().get_mut::<Health>(guard).unwrap().now = 4.0;
    app.world_mut().save_level(MAIN).unwrap();
    put(&files, "guard", json!({}));
    assert_eq!(codes(&app.world_mut().reload_changed().unwrap().report), ["orphan"]);
    assert!(app.world().get::<Health>(guard).is_none());
}

#[test]
fn what_code_made_gets_a_lasting_key_and_is_not_spawned_again() {
    let (mut app, files) = harbour();
    let world = app.world_mut();
    let pier = named(world, "pier");
    let prefab = world.prepare("guard.scene.json").unwrap();
    let rock = world.spawn((Name::new("Big rock"), Rusty)).id();
    world.spawn((Name::new("player"), Persistent, Rusty, ChildOf(pier)));
    world.instantiate(Placement::of(prefab).below(pier).named("second").at([1.0, 0.0, 0.0])).unwrap();
    world.save_level(MAIN).unwrap();
    let text = text_of(&files, "main");
    let key = world.member(rock).unwrap().address();
    assert!(key.starts_with("+big-rock-") && !text.contains("player"), "{text}");
    let saved = json_of(&files, "main");
    let second = saved["entities"].as_object().unwrap().values().find(|entry| entry["name"] == "second").unwrap();
    let moved = json!({ "Transform": { "translation": [1, 0, 0] } });
    assert_eq!(
        *second,
        json!({ "name": "second", "parent": "pier", "instance": "guard.scene.json", "components": moved })
    );
    world.save_level(MAIN).unwrap();
    assert_eq!((text_of(&files, "main"), named(world, "Big rock"), all_named(world, "hat").len()), (text, rock, 2));
}

#[test]
fn an_edit_on_disk_is_never_undone() {
    let (mut app, files) = harbour();
    files.insert(MAIN, AUTHORED.replace("\"pier\": {", "\"boat\": {},\n    \"pier\": {"));
    app.world_mut().save_level(MAIN).unwrap();
    assert!(text_of(&files, "main").contains("boat"));
    files.insert(MAIN, "{ half");
    assert!(app.world_mut().save_level(MAIN).unwrap_err().has(Code::Syntax));
    assert_eq!(text_of(&files, "main"), "{ half");
}

#[test]
fn a_subtree_becomes_a_prefab_without_its_position() {
    let (mut app, files) = harbour();
    let world = app.world_mut();
    let [pier, guard] = ["pier", "guard"].map(|name| named(world, name));
    let post = world
        .spawn((Name::new("post"), Transform::from_xyz(4.0, 0.0, 0.0).with_scale([2.0; 3].into())))
        .add_child(guard)
        .id();
    world.entity_mut(guard).insert(Follow { target: Some(pier), speed: 1.0 });
    assert_eq!(codes(&world.save_prefab(post, "prefabs/post.scene.json").unwrap()), ["outside-reference"]);
    let entry = json!({ "instance": "guard.scene.json", "patch": { "Health": { "max": 2 } }, "components": { "Follow": { "speed": 1 } } });
    let expected = json!({ "maquette": 2, "name": "post", "components": { "Transform": { "scale": [2, 2, 2] } }, "entities": { "guard": entry } });
    assert_eq!(json_of(&files, "prefabs/post"), expected);

    let annotated =
        text_of(&files, "prefabs/post").replace("\"Follow\": {", "/* kept */ \"Modded\": 1, \"Follow\": { \"mod\": 2,");
    files.insert("prefabs/post.scene.json", annotated.clone());
    world.get_mut::<Follow>(guard).unwrap().speed = 5.0;
    world.save_prefab(post, "prefabs/post.scene.json").unwrap();
    assert_eq!(text_of(&files, "prefabs/post"), annotated.replace("\"speed\": 1.0", "\"speed\": 5.0"));
    assert!(world.save_prefab(post, "guard.scene.json").unwrap_err().has(Code::InstanceCycle));
}

#[test]
fn saving_an_instance_into_its_prefab_updates_the_others() {
    let (mut app, _) = harbour();
    let world = app.world_mut();
    let prefab = world.prepare("guard.scene.json").unwrap();
    let model = world.instantiate(Placement::of(prefab).named("model").at([3.0, 0.0, 0.0])).unwrap();
    world.spawn((Name::new("badge"), ChildOf(model)));
    world.save_prefab(model, "guard.scene.json").unwrap();
    assert_eq!((all_named(world, "badge").len(), world.get::<Transform>(model).unwrap().translation.x), (2, 3.0));
}

#[test]
fn folders_are_created_and_a_failed_write_is_reported() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), &[(MAIN, r#"{ "maquette": 1 } // mine"#), ("blocked", "")]);
    let mut app = support::app_with(MaquettePlugin::in_folder(folder.path()));
    enter(&mut app, "main");
    app.world_mut().save_level("new/deep/copy.scene.json").unwrap();
    assert!(std::fs::read_to_string(folder.path().join("new/deep/copy.scene.json")).unwrap().ends_with("// mine"));
    assert!(app.world_mut().save_level("blocked/copy.scene.json").unwrap_err().has(Code::Io));
    assert!(app.world_mut().save_level("../out.scene.json").unwrap_err().has(Code::InvalidReference));
}

#[test]
fn a_field_that_a_component_gains_is_no_override() {
    let files = support::project(json!({
        "guard": { "components": { "Grown": {} } },
        "main": { "entities": { "guard": { "instance": "guard.scene.json", "patch": { "Grown": { "old": 2 } } } } },
    }));
    let with_fields = |fields: Value| {
        let types = json!({ "maquette_types": 1, "components": { "Grown": { "struct": fields } } });
        files.insert("game.types.json", types.to_string());
        open(&files)
    };
    with_fields(json!({ "old": "u8" })).world_mut().save_level(MAIN).unwrap();
    let mut app = with_fields(json!({ "old": "u8", "new": "u8" }));
    app.world_mut().save_level(MAIN).unwrap();
    put(&files, "guard", json!({ "components": { "Grown": { "new": 5 } } }));
    app.world_mut().reload_changed().unwrap();
    let guard = named(app.world_mut(), "guard");
    assert_eq!(app.world_mut().field(guard, "Grown").unwrap(), json!({ "old": 2, "new": 5 }));
}
