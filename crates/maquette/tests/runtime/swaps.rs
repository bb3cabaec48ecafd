//! Swaps in files and from code, through saves, hot reload, `duplicate` and packs.

use std::fs;

use bevy_app::App;
use bevy_ecs::prelude::*;
use maquette::{Memory, Source, prelude::*};
use maquette_core::{Library, Project};
use maquette_tools::{PackOptions, pack};
use serde_json::{Value, json};

use crate::support::{all_named, app_with, codes, dump, enter, plain, project, put};

fn weapon(part: &str, power: u8) -> Value {
    json!({ "entities": { "muzzle": { "components": { "Power": { "max": power } } }, part: {} } })
}

fn files() -> Memory {
    project(json!({
        "types": { "components": { "Power": { "struct": { "now": "u8", "max": "u8" } } } },
        "gun": weapon("rail", 1),
        "laser": weapon("lens", 2),
        "soldier": { "entities": {
            "gun": { "instance": "gun.scene.json", "overrides": { "muzzle": { "patch": { "Power": { "now": 7 } } } } },
            "belt": {},
        } },
        "level": { "entities": {
            "guard": { "instance": "soldier.scene.json" },
            "elite": { "instance": "soldier.scene.json", "overrides": { "gun": { "instance": "laser.scene.json" } } },
        } },
    }))
}

fn game(files: &Memory) -> (App, Entity) {
    let mut app = app_with(MaquettePlugin::from_source(files.clone()));
    let level = enter(&mut app, "level");
    (app, level)
}

fn swap(world: &mut World, root: Entity, address: &str, scene: &str) {
    world.swap_scene(world.find(root, address).unwrap(), scene).unwrap();
}

fn power(world: &mut World, root: Entity, address: &str) -> Value {
    plain(world.field(world.find(root, address).unwrap(), "Power").unwrap())
}

#[test]
fn a_swap_from_code_equals_one_in_a_file_and_keeps_the_entities_that_both_scenes_have() {
    let (mut app, level) = game(&files());
    let world = app.world_mut();
    let muzzle = world.find(level, "guard/gun/muzzle");
    swap(world, level, "guard/gun", "laser.scene.json");
    assert_eq!(world.find(level, "guard/gun/muzzle"), muzzle);
    assert_eq!(power(world, level, "guard/gun/muzzle"), json!({ "now": 7, "max": 2 }));
    assert_eq!(power(world, level, "elite/gun/muzzle"), json!({ "now": 7, "max": 2 }));
    assert_eq!((all_named(world, "rail").len(), all_named(world, "lens").len()), (0, 2));

    swap(world, level, "guard/belt", "gun.scene.json");
    swap(world, level, "guard/belt/rail", "laser.scene.json");
    assert!(world.find(level, "guard/belt/rail/lens").is_some());
    swap(world, level, "guard/belt", "");
    assert_eq!(all_named(world, "muzzle").len(), 2);
}

#[test]
fn a_root_and_a_variant_from_code_can_be_swapped() {
    let (mut app, _) = game(&files());
    let world = app.world_mut();
    let prototype = world.prepare("gun.scene.json").unwrap();
    let weapon = world.instantiate(&prototype).unwrap();
    let other = world.instantiate(&prototype).unwrap();
    world.swap_scene(weapon, "laser.scene.json").unwrap();
    assert!(world.find(weapon, "lens").is_some() && world.find(other, "rail").is_some());

    let variant = world.prepare_variant("soldier.scene.json", json!({ "entities": { "back": {} } })).unwrap();
    let soldier = world.instantiate(variant).unwrap();
    swap(world, soldier, "back", "gun.scene.json");
    swap(world, soldier, "gun", "laser.scene.json");
    assert!(world.find(soldier, "back/rail").is_some() && world.find(soldier, "gun/lens").is_some());
}

#[test]
fn a_bad_swap_changes_nothing() {
    let files = files();
    put(&files, "broken", json!({ "components": { "Nonsense": {} } }));
    let (mut app, level) = game(&files);
    let world = app.world_mut();
    let before = dump(world, level);
    let gun = world.find(level, "guard/gun").unwrap();
    assert_eq!(codes(&world.swap_scene(gun, "broken.scene.json").unwrap_err()), ["unknown-type"]);
    assert_eq!(codes(&world.swap_scene(gun, "none.scene.json").unwrap_err()), ["not-found"]);
    let stranger = world.spawn_empty().id();
    assert_eq!(codes(&world.swap_scene(stranger, "gun.scene.json").unwrap_err()), ["invalid-call"]);
    assert_eq!(dump(world, level), before);
}

#[test]
fn saves_and_hot_reload_keep_swaps_also_in_a_copy() {
    let files = files();
    let (mut app, level) = game(&files);
    let world = app.world_mut();
    swap(world, level, "guard/belt", "laser.scene.json");
    let copy = world.duplicate(world.find(level, "elite").unwrap()).unwrap();
    world.entity_mut(copy).insert(Name::new("copy"));
    let names = |world: &World, level| -> Vec<Value> {
        let entities = dump(world, level)["entities"].take();
        entities.as_array().unwrap().iter().map(|entity| json!([entity["name"], entity["components"]])).collect()
    };
    let before = names(world, level);
    let save = world.save_game().unwrap();
    assert!(!String::from_utf8_lossy(&save.bytes).contains("lens"));
    let loaded = world.load_game(save).unwrap();
    assert_eq!(loaded.report, Report::default());
    let level = loaded.root.unwrap();
    assert_eq!(names(world, level), before);

    put(&files, "laser", weapon("crystal", 3));
    world.reload_changed().unwrap();
    assert_eq!((all_named(world, "crystal").len(), all_named(world, "lens").len()), (3, 0));
    assert_eq!(power(world, level, "guard/belt/muzzle")["max"], 3);
}

#[test]
fn saving_the_level_writes_its_swaps() {
    let files = files();
    let (mut app, level) = game(&files);
    let world = app.world_mut();
    swap(world, level, "guard/gun", "laser.scene.json");
    swap(world, level, "elite", "gun.scene.json");
    let before = dump(world, level);
    world.save_level("level.scene.json").unwrap();
    assert_eq!(dump(world, level), before);
    let (app, level) = game(&files);
    assert_eq!(dump(app.world(), level), before);
}

/// A folder with the files in `project`, and their `pack`.
fn packed(files: &Memory) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("project")).unwrap();
    for name in files.list("").unwrap() {
        fs::write(folder.path().join("project").join(&name), &*files.read(&name).unwrap()).unwrap();
    }
    let library = Library::open(Project::open(folder.path().join("project")).unwrap()).unwrap();
    pack(&library, &folder.path().join("pack"), &PackOptions::default()).unwrap();
    folder
}

#[test]
fn a_pack_has_the_swaps_of_its_files_and_takes_more() {
    let folder = packed(&files());
    let [loose, packed] = ["project", "pack"].map(|name| {
        let mut app = app_with(MaquettePlugin::in_folder(folder.path().join(name)));
        let level = enter(&mut app, "level");
        swap(app.world_mut(), level, "guard/gun/rail", "laser.scene.json");
        assert_eq!(all_named(app.world_mut(), "lens").len(), 2);
        dump(app.world(), level)
    });
    assert_eq!(packed, loose);
}

#[test]
fn instances_with_the_same_swap_share_one_composed_scene() {
    let files = files();
    let elite = json!({ "instance": "soldier.scene.json", "overrides": { "gun": { "instance": "laser.scene.json" } } });
    put(
        &files,
        "army",
        json!({ "entities": (0..10_000).map(|key| (key.to_string(), elite.clone())).collect::<Value>() }),
    );
    let army = Library::open(Project::from_source(files).unwrap()).unwrap().load("army.scene.json").unwrap().scene;
    let [first, last] = ["0", "9999"].map(|key| army.source_scene(army.row(key).unwrap()).unwrap());
    assert!(first.is_same(&last) && first.row("gun/lens").is_ok());
}

#[test]
fn limits_count_a_scene_as_swapped() {
    let files = files();
    put(&files, "deep0", json!({}));
    for depth in 1..64 {
        put(
            &files,
            &format!("deep{depth}"),
            json!({ "entities": { "in": { "instance": format!("deep{}.scene.json", depth - 1) } } }),
        );
    }
    let swapping =
        |scene| json!({ "instance": "soldier.scene.json", "overrides": { "gun/rail": { "instance": scene } } });
    put(&files, "fits", swapping("deep61.scene.json"));
    put(&files, "over", swapping("deep62.scene.json"));
    let library = Library::open(Project::from_source(files).unwrap()).unwrap();
    library.load("fits.scene.json").unwrap();
    assert_eq!(codes(&library.load("over.scene.json").unwrap_err()), ["limit"]);
}

#[test]
fn a_persistent_instance_brings_its_swaps_and_arguments_back_to_its_level() {
    let files = files();
    let params = json!({ "charge": { "sets": [{ "entity": "gun/muzzle", "component": "Power", "field": "now" }] } });
    put(
        &files,
        "hero",
        json!({ "instance": "soldier.scene.json", "components": { "Persistent": {} }, "params": params }),
    );
    put(&files, "level", json!({ "entities": { "hero": { "instance": "hero.scene.json" } } }));
    put(&files, "cave", json!({}));
    for is_by_state in [false, true] {
        let (mut app, level) = game(&files);
        let world = app.world_mut();
        let hero = world.find(level, "hero").unwrap();
        world.set_arg(hero, "charge", 9).unwrap();
        swap(world, hero, "belt", "gun.scene.json");
        let state = world.save_level_state().unwrap();
        world.replace_level("cave.scene.json").unwrap();
        swap(world, hero, "gun", "laser.scene.json");
        let lens = world.find(hero, "gun/lens").unwrap();
        world.set_field(world.find(hero, "gun/muzzle").unwrap(), "Power.max", json!(13)).unwrap();

        let source = if is_by_state { state.into() } else { SceneSource::from("level.scene.json") };
        let level = world.replace_level(source).unwrap().root.unwrap();
        assert_eq!(world.find(level, "hero/gun/lens"), Some(lens));
        assert_eq!(all_named(world, "rail"), [world.find(level, "hero/belt/rail").unwrap()]);
        assert_eq!(power(world, level, "hero/gun/muzzle"), json!({ "now": 9, "max": 13 }));
        let save = world.save_game().unwrap();
        assert!(String::from_utf8_lossy(&save.bytes).contains(r#""args": { "charge": 9 }"#));
        let level = world.load_game(save).unwrap().root.unwrap();
        assert_eq!(all_named(world, "lens"), [world.find(level, "hero/gun/lens").unwrap()]);
    }
}

#[test]
fn the_arguments_of_files_pass_through_the_swap_of_a_copy_also_from_a_pack() {
    let with_power = |mut scene: Value, sets: Value| {
        scene["params"] = json!({ "power": { "sets": [sets] } });
        scene
    };
    let files = files();
    put(
        &files,
        "gun",
        with_power(weapon("rail", 1), json!({ "entity": "muzzle", "component": "Power", "field": "max" })),
    );
    put(
        &files,
        "laser",
        with_power(weapon("lens", 2), json!({ "entity": "muzzle", "component": "Power", "field": "now" })),
    );
    let soldier = json!({ "entities": { "gun": { "instance": "gun.scene.json" } } });
    put(&files, "soldier", with_power(soldier, json!({ "entity": "gun", "param": "power" })));
    put(
        &files,
        "squad",
        json!({ "entities": { "a": {}, "guard": { "instance": "soldier.scene.json", "args": { "power": 9 } } } }),
    );
    put(&files, "level", json!({ "entities": { "b": {}, "squad": { "instance": "squad.scene.json" } } }));
    let folder = packed(&files);
    for name in ["project", "pack"] {
        let mut app = app_with(MaquettePlugin::in_folder(folder.path().join(name)));
        let level = enter(&mut app, "level");
        let world = app.world_mut();
        let guard = world.find(level, "squad/guard").unwrap();
        for soldier in [world.duplicate(guard).unwrap(), guard] {
            swap(world, soldier, "gun", "laser.scene.json");
            assert_eq!(power(world, soldier, "gun/muzzle"), json!({ "now": 9, "max": 2 }), "{name}");
        }
    }
}

#[test]
fn a_swapped_scene_that_is_deleted_is_reported_without_generated_text() {
    let files = files();
    put(&files, "bow", weapon("string", 3));
    let (mut app, level) = game(&files);
    swap(app.world_mut(), level, "guard/gun", "bow.scene.json");
    files.remove("bow.scene.json");
    let report = app.world_mut().reload_changed().unwrap().report.to_string();
    assert!(report.contains("a swap that code has made") && !report.contains("overrides"), "{report}");
}
