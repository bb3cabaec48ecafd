//! Old saves in an updated game.

use bevy_transform::components::Transform;
use std::{fs, path::Path};

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_reflect::prelude::*;
use maquette::{Code, prelude::*};
use serde_json::{Value, json};

use crate::{
    assets::write,
    packs::move_asset,
    support::{all_named, app_with, enter, named},
};

fn in_folder(folder: &Path) -> App {
    app_with(MaquettePlugin::in_folder(folder))
}

fn project() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let town = r#"{ "maquette": 2, "entities": { "hero": { "components": { "Persistent": {} } } } }"#;
    let files = [
        ("maquette.toml", "[budgets]\n"),
        ("assets/town.scene.json", town),
        ("assets/cave.scene.json", r#"{ "maquette": 2 }"#),
    ];
    write(folder.path(), &files);
    // This gives the cave its ID.
    move_asset(folder.path(), "cave.scene.json", "mine.scene.json");
    folder
}

#[test]
fn a_carried_entity_finds_its_level_after_a_rename() {
    let folder = project();
    let mut app = in_folder(folder.path());
    enter(&mut app, "town");
    enter(&mut app, "mine");
    let save = app.world_mut().save_game().unwrap();
    move_asset(folder.path(), "town.scene.json", "village.scene.json");
    let mut app = in_folder(folder.path());
    app.world_mut().load_game(save).unwrap();
    enter(&mut app, "village");
    assert_eq!(all_named(app.world_mut(), "hero").len(), 1);
}

#[test]
fn a_level_is_found_by_path_when_its_id_is_gone_and_else_the_load_fails() {
    let folder = project();
    let mut app = in_folder(folder.path());
    enter(&mut app, "mine");
    let save = app.world_mut().save_game().unwrap();
    fs::remove_file(folder.path().join(".maquette/catalog.jsonl")).unwrap();
    assert!(in_folder(folder.path()).world_mut().load_game(&save).unwrap().root.is_some());

    fs::remove_file(folder.path().join("assets/mine.scene.json")).unwrap();
    let mut app = in_folder(folder.path());
    let town = enter(&mut app, "town");
    assert!(app.world_mut().load_game(&save).unwrap_err().has(Code::NotFound));
    assert!(app.world().get::<Level>(town).is_some());
}

#[derive(Component, Reflect, Default, Debug, PartialEq)]
#[reflect(Component, Default)]
struct Purse {
    coins: u8,
    debt: u8,
    weight: f32,
    gems: Vec<Gem>,
}

#[derive(Reflect, Default, Debug, PartialEq)]
#[reflect(Default)]
struct Gem {
    cents: u32,
}

fn save_with(version: u32, purse: Value) -> SceneSource {
    let entities = json!({ "+1": { "name": "a", "components": { "Purse": purse } } });
    SceneSource::bytes(
        json!({ "maquette": 2, "entities": entities, "record": { "version": version }, "save": true }).to_string(),
    )
}

#[test]
fn numbers_become_the_nearest_that_their_fields_hold() {
    let mut app = crate::game::app(json!({}));
    let world = app.register_type::<Purse>().world_mut();
    let report = world
        .load_game(save_with(0, json!({ "coins": 2.6, "debt": 300, "weight": 7, "gems": [{ "cents": 4.0 }] })))
        .unwrap()
        .report;
    let consequences: Vec<_> = report.diagnostics().iter().map(|it| it.consequence.clone().unwrap()).collect();
    assert_eq!(consequences, ["it becomes 3", "it becomes 255"]);
    let a = named(world, "a");
    assert_eq!(world.get(a), Some(&Purse { coins: 3, debt: 255, weight: 7.0, gems: vec![Gem { cents: 4 }] }));
}

fn add_upgrades(app: &mut App) {
    app.register_type::<Purse>();
    app.add_upgrade::<Gem>(3, |gem| gem["cents"] = (gem["cents"].as_u64().unwrap() * 100).into());
    app.add_upgrade::<Gem>(2, |gem| *gem = json!({ "cents": gem.clone() }));
}

#[test]
fn upgrades_run_in_order_from_the_version_of_the_save() {
    let mut app = crate::game::app(json!({}));
    add_upgrades(&mut app);
    let world = app.world_mut();
    for (version, gem) in [(0, json!(5)), (2, json!({ "cents": 5 })), (3, json!({ "cents": 500 }))] {
        assert_eq!(world.load_game(save_with(version, json!({ "gems": [gem] }))).unwrap().report, Report::default());
        let again = world.save_game().unwrap();
        world.load_game(again).unwrap();
        let a = named(world, "a");
        assert_eq!(world.get::<Purse>(a).unwrap().gems, [Gem { cents: 500 }]);
    }
    assert!(world.load_game(save_with(4, json!({}))).unwrap_err().to_string().contains("version 4 of the game"));
}

#[test]
fn the_same_upgrades_rewrite_the_project_once() {
    let folder = project();
    let shop =
        "{\n  \"maquette\": 2,\n  // rich\n  \"components\": { \"Purse\": { \"gems\": { \"$add\": [5] } } }\n}\n";
    write(folder.path(), &[("assets/shop.scene.json", shop)]);
    let mut app = in_folder(folder.path());
    add_upgrades(&mut app);
    assert_eq!(app.world_mut().upgrade_project().unwrap(), ["assets/shop.scene.json"]);
    assert_eq!(app.world_mut().upgrade_project().unwrap(), [""; 0]);
    assert_eq!(fs::read_to_string(folder.path().join("maquette.toml")).unwrap(), "game_version = 3\n[budgets]\n");
    assert!(fs::read_to_string(folder.path().join("assets/shop.scene.json")).unwrap().contains("// rich"));
    let shop = enter(&mut app, "shop");
    assert_eq!(app.world().get::<Purse>(shop).unwrap().gems, [Gem { cents: 500 }]);
}

#[test]
fn arguments_are_upgraded_in_saves_and_in_the_project() {
    let folder = project();
    let guard = json!({ "maquette": 2, "components": { "Purse": { "coins": 1 } }, "params": { "pay": { "sets": [{ "entity": ".", "component": "Purse", "field": "coins" }] } } });
    let camp = json!({ "maquette": 2, "entities": { "a": { "instance": "./guard.scene.json", "args": { "pay": 2 } }, "b": { "instance": "guard.scene.json" } } });
    write(
        folder.path(),
        &[("assets/guard.scene.json", &guard.to_string()), ("assets/camp.scene.json", &camp.to_string())],
    );
    let mut app = in_folder(folder.path());
    app.register_type::<Purse>();
    enter(&mut app, "camp");
    let b = named(app.world_mut(), "b");
    app.world_mut().set_arg(b, "pay", json!(3)).unwrap();
    let save = app.world_mut().save_game().unwrap();

    let mut app = in_folder(folder.path());
    app.register_type::<Purse>().add_upgrade::<Purse>(1, |purse| {
        if let Some(coins) = purse.get_mut("coins") {
            *coins = (coins.as_u64().unwrap() * 10).into();
        }
    });
    let world = app.world_mut();
    world.upgrade_project().unwrap();
    world.load_game(save).unwrap();
    let purses = ["a", "b"].map(|name| named(world, name));
    assert_eq!(purses.map(|it| world.get::<Purse>(it).unwrap().coins), [20, 30]);
}

#[test]
fn upgrades_reach_into_newtypes_and_the_keys_of_maps() {
    #[derive(Reflect, Clone, Debug, PartialEq, Eq, Hash)]
    #[reflect(Hash, PartialEq)]
    enum Sky {
        Dark,
    }
    #[derive(Reflect, Debug, PartialEq)]
    struct Favourite(Sky);
    #[derive(Resource, Reflect, Debug, PartialEq)]
    #[reflect(Resource)]
    struct Almanac(Favourite, std::collections::HashMap<Sky, u8>);
    let mut app = crate::game::app(json!({}));
    app.register_type::<Almanac>().add_upgrade::<Sky>(1, |sky| *sky = "Dark".into());
    let save = json!({ "maquette": 2, "save": true, "resources": { "Almanac": ["Night", { "Night": 3 }] } });
    assert_eq!(app.world_mut().load_game(SceneSource::bytes(save.to_string())).unwrap().report, Report::default());
    assert_eq!(*app.world().resource::<Almanac>(), Almanac(Favourite(Sky::Dark), [(Sky::Dark, 3)].into()));
}

#[test]
fn an_argument_follows_its_field_in_a_save_and_a_stale_parameter_stops_the_upgrade_of_the_project() {
    let folder = project();
    let guard = |field: &str| {
        let sets = json!([{ "entity": ".", "component": "Purse", "field": field }]);
        json!({ "maquette": 2, "components": { "Purse": {} }, "params": { "pay": { "sets": sets } } }).to_string()
    };
    let game = |field: &str| {
        write(folder.path(), &[("assets/guard.scene.json", &guard(field))]);
        let mut app = in_folder(folder.path());
        app.register_type::<Purse>();
        app
    };
    let mut app = game("debt");
    let prototype = app.world_mut().prepare("guard.scene.json").unwrap();
    app.world_mut().instantiate(Placement::of(prototype).arg("pay", json!(7))).unwrap();
    let save = app.world_mut().save_game().unwrap();
    let upgrade = |purse: &mut Value| {
        if let Some(debt) = purse.as_object_mut().unwrap().remove("debt") {
            purse["coins"] = (debt.as_u64().unwrap() * 10).into();
        }
    };

    let report = game("gone").add_upgrade::<Purse>(1, upgrade).world_mut().upgrade_project().unwrap_err();
    assert!(report.to_string().contains("the parameter `pay` of `guard.scene.json`"), "{report}");
    let mut app = game("coins");
    let world = app.add_upgrade::<Purse>(1, upgrade).world_mut();
    world.load_game(save).unwrap();
    assert_eq!(world.query::<&Purse>().single(world).unwrap().coins, 70);
}

/// A save of `main` after `play`, loaded into a fresh app once the level has become `updated`.
fn load_after_update(level: Value, play: impl Fn(&mut World), updated: Value) -> (App, Report) {
    let types = |slots: u32| {
        let belt = json!({ "array": [{ "option": "u8" }, slots] });
        json!({ "components": { "Quest": { "struct": { "giver": "entity", "step": "u8" } }, "Belt": belt, "Known": { "option": { "option": "u8" } } } })
    };
    let mut app = crate::support::app(json!({ "types": types(2), "main": { "entities": level } }));
    crate::support::enter(&mut app, "main");
    play(app.world_mut());
    let save = app.world_mut().save_game().unwrap();
    let mut app = crate::support::app(json!({ "types": types(3), "main": { "entities": updated } }));
    let report = app.world_mut().load_game(save).unwrap().report;
    (app, report)
}

#[test]
fn what_the_player_has_moved_stays_in_place_when_an_update_gives_it_another_parent() {
    let at = |x: i32| json!({ "Transform": { "translation": [x, 0, 0] } });
    let level = |barrel_in: &str, crate_in: &str| {
        json!({
            "cart": { "components": at(100) },
            "barrel": { "parent": barrel_in, "components": at(0) },
            "crate": { "parent": crate_in, "components": at(0) },
        })
    };
    let push = |world: &mut World| {
        for name in ["barrel", "crate"] {
            let entity = named(world, name);
            world.set_field(entity, "Transform.translation.x", json!(5)).unwrap();
        }
    };
    let (mut app, report) = load_after_update(level(".", "cart"), push, level("cart", "."));
    let world = app.world_mut();
    let [cart, barrel, moved_out] = ["cart", "barrel", "crate"].map(|name| named(world, name));
    let mut x = |entity| world.field(entity, "Transform.translation.x").unwrap().as_f64().unwrap();
    assert_eq!((x(barrel), x(moved_out), report), (-95.0, 105.0, Report::default()));
    assert_eq!(world.get(barrel), Some(&ChildOf(cart)));
}

#[test]
fn an_update_that_ties_things_to_what_the_player_has_killed_loses_none_of_them() {
    let play = |world: &mut World| {
        let [hero, boss] = ["hero", "boss"].map(|name| named(world, name));
        world.set_field(hero, "Belt", json!([1, 2])).unwrap();
        world.set_field(hero, "Known", json!({ "Some": null })).unwrap();
        world.despawn(boss);
    };
    let updated = json!({ "boss": {}, "hero": { "parent": "boss" }, "board": { "components": { "Quest": { "giver": "boss", "step": 3 } } } });
    let (mut app, report) = load_after_update(json!({ "boss": {}, "hero": {} }), play, updated);
    let world = app.world_mut();
    let [hero, board] = ["hero", "board"].map(|name| named(world, name));
    assert_eq!(world.field(hero, "Belt").unwrap(), json!([1, 2, null]));
    assert_eq!(world.field(hero, "Known").unwrap(), json!({ "Some": null }));
    assert_eq!(world.field(board, "Quest.step").unwrap(), json!(3));
    assert_eq!(crate::support::codes(&report), ["invalid-value", "orphan"]);
}

#[test]
fn what_stood_below_an_entity_that_an_update_removes_stays_in_place() {
    let at = |x: i32| json!({ "Transform": { "translation": [x, 0, 0] } });
    let level = json!({
        "house": { "components": at(100) },
        "shelf": { "parent": "house", "components": at(10) },
        "jar": { "parent": "shelf", "components": at(0) },
    });
    let play = |world: &mut World| {
        let [shelf, jar] = ["shelf", "jar"].map(|name| named(world, name));
        world.set_field(jar, "Transform.translation.x", json!(2)).unwrap();
        world.spawn((Name::new("book"), Transform::from_xyz(1.0, 0.0, 0.0), ChildOf(shelf)));
    };
    let updated = json!({ "house": { "components": at(100) }, "jar": { "parent": "house", "components": at(10) } });
    let (mut app, _) = load_after_update(level, play, updated);
    let world = app.world_mut();
    let places =
        ["book", "jar"].map(|name| named(world, name)).map(|it| world.get::<Transform>(it).unwrap().translation.x);
    assert_eq!(places, [111.0, 12.0]);
}

#[test]
fn the_warnings_about_a_saved_file_name_that_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("quick.save");
    let save = json!({ "maquette": 2, "save": true, "name": "game", "entities": { "+2": { "parent": "+1" } } });
    std::fs::write(&path, save.to_string()).unwrap();
    let report = crate::support::app(json!({})).world_mut().load_game(SceneSource::file(&path)).unwrap().report;
    assert_eq!(report.diagnostics()[0].file, Some(path.display().to_string()));
    assert!(!report.to_string().contains("did you mean"), "{report}");
}
