//! Save games.

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_reflect::prelude::*;
use bevy_transform::prelude::*;
use maquette::{Code, Memory, prelude::*};
use serde_json::{Value, json};

use crate::{
    game::{self, DistanceTo, Follow, Health, Stats, Weather},
    support::{self, all_named, carry_out, codes, enter, named, plain, put},
};

fn harbour() -> (App, Memory) {
    let (mut app, files) = game::app_and_files(json!({
        "guard": { "components": { "Health": { "now": 10 } }, "entities": { "hat": {} } },
        "main": { "resources": { "Weather": { "rain": 1 } }, "entities": {
            "guard": { "instance": "guard.scene.json" },
            "pier": { "components": { "Transform": {} } },
            "lamp": { "parent": "pier", "components": { "Health": {} } },
            "boat": {},
        } },
    }));
    enter(&mut app, "main");
    (app, files)
}

fn json_of(save: &Save) -> Value {
    plain(serde_json::from_slice(&save.bytes).unwrap())
}

#[test]
fn a_save_holds_only_what_changed() {
    let (mut app, _) = harbour();
    let world = app.world_mut();
    let untouched = json!({ "maquette": 2, "save": true, "name": "game", "entities": { "+level": { "instance": "main.scene.json" } } });
    let mut saved = json_of(&world.save_game().unwrap());
    saved.as_object_mut().unwrap().remove("record");
    assert_eq!(saved, untouched);
    let [guard, hat, pier] = ["guard", "hat", "pier"].map(|name| named(world, name));
    world.entity_mut(guard).relate(pier, DistanceTo(2.5)).get_mut::<Health>().unwrap().now = 4.0;
    world.despawn(hat);
    world.resource_mut::<Weather>().wind = 7.0;
    let saved = json_of(&world.save_game().unwrap());
    let guard = json!({ "patch": { "Health": { "now": 4 } }, "relations": { "DistanceTo": { "+level/pier": 2.5 } } });
    assert_eq!(saved["entities"]["+level"]["overrides"], json!({ "guard": guard, "guard/hat": { "removed": true } }));
    assert_eq!(saved["resources"], json!({ "Weather": { "wind": 7 } }));
}

#[test]
fn keys_stay_and_numbers_come_back_exactly_through_a_file() {
    let (mut app, _) = harbour();
    let world = app.world_mut();
    let folder = tempfile::tempdir().unwrap();
    let loot = [("gold".into(), u64::MAX - 1)].into();
    world.spawn((
        Health { now: f32::from_bits(0x15ae_43fd), max: f32::NEG_INFINITY },
        Stats { loot, ..Stats::default() },
    ));
    world.spawn((Name::new("Odd \"rock\""), Health { now: -0.0, max: 0.1 }));
    let save = world.save_game().unwrap();
    let path = folder.path().join("slots/one.save");
    save.write_file(&path).unwrap();
    assert!(carry_out(&mut app, Request::game(SceneSource::file(path))).report.diagnostics().is_empty());
    let world = app.world_mut();
    assert_eq!(json_of(&world.save_game().unwrap()), json_of(&save));
    let (health, stats) = world.query_filtered::<(&Health, &Stats), Without<Name>>().single(world).unwrap();
    assert_eq!((health.now.to_bits(), health.max, stats.loot["gold"]), (0x15ae_43fd, f32::NEG_INFINITY, u64::MAX - 1));
    let rock = named(world, "Odd \"rock\"");
    assert!(world.get::<Health>(rock).unwrap().now.is_sign_negative());
}

#[test]
fn a_save_loads_after_a_content_update() {
    let (mut app, files) = harbour();
    put(&files, "bomb", json!({}));
    let world = app.world_mut();
    let [guard, lamp, boat] = ["guard", "lamp", "boat"].map(|name| named(world, name));
    world.entity_mut(guard).insert(Follow { target: Some(boat), speed: 3.0 }).get_mut::<Health>().unwrap().now = 4.0;
    world.get_mut::<Health>(lamp).unwrap().now = 6.0;
    let bomb = world.prepare("bomb.scene.json").unwrap();
    let bomb = world.instantiate(bomb).unwrap();
    world.spawn((Name::new("fuse"), ChildOf(bomb), Follow { target: Some(bomb), speed: 1.0 }));
    let save = world.save_game().unwrap();

    files.remove("bomb.scene.json");
    put(&files, "guard", json!({ "components": { "Health": { "now": 10, "max": 55 } } }));
    put(&files, "pier", json!({ "entities": { "lamp": { "components": { "Health": {} } } } }));
    let entities = json!({ "guard": { "instance": "guard.scene.json" }, "pier": { "instance": "pier.scene.json" } });
    put(
        &files,
        "main",
        json!({ "resources": { "Weather": { "rain": 2 } }, "entities": entities, "moved": { "lamp": "pier/lamp" } }),
    );
    let mut app = game::app_on(&files);
    let world = app.world_mut();
    assert_eq!(codes(&world.load_game(save).unwrap().report), ["not-found", "orphan"]);
    let [guard, lamp, fuse] = ["guard", "lamp", "fuse"].map(|name| named(world, name));
    assert_eq!(
        (world.get::<Health>(guard), world.get::<Health>(lamp).unwrap().now),
        (Some(&Health { now: 4.0, max: 55.0 }), 6.0)
    );
    assert!(matches!(world.get(guard), Some(Follow { target: None, speed: 3.0 })));
    assert!(matches!(world.get(fuse), Some(Follow { target: None, speed: 1.0 })));
    assert_eq!((world.resource::<Weather>().rain, all_named(world, "bomb").len()), (2.0, 0));
}

#[test]
fn what_no_longer_fits_goes_with_the_smallest_thing_that_holds_it() {
    let types = json!({ "components": {
        "Aim": { "struct": { "at": "entity", "power": "u8" } },
        "Route": { "list": { "struct": { "at": "entity" } } },
        "Mood": { "enum": { "Calm": null, "Hunts": "entity" } },
    } });
    let inherited = json!({ "Aim": { "at": "b" }, "Mood": "Calm" });
    let run = support::run(json!({
        "types": types,
        "level": { "entities": { "a": { "components": inherited }, "b": { "parent": "a" }, "c": {}, "d": { "components": { "Aim": { "at": "c" } } } } },
        "main": { "save": true, "resources": { "Gone": 1 }, "entities": {
            "+level": { "instance": "level.scene.json", "overrides": {
                "a": { "parent": "+level/b", "patch": { "Aim": { "at": "+level/gone", "power": 3, "old": 1 }, "Mood": { "Hunts": "+nobody" } } },
                "c": { "removed": true },
            } },
            "+x": { "components": { "Aim": { "at": "+level/gone" }, "Route": [{ "at": "+gone" }, { "at": "+x" }], "Mood": "Sad", "Old": {} } },
        } },
    }));
    assert!(run.report.is_success(), "{}", run.report);
    assert_eq!(
        run.entity("+level/a")["components"],
        json!({ "Aim": { "at": "+level/b", "power": 3 }, "Mood": "Calm" })
    );
    assert_eq!(
        (&run.entity("+level/a")["parent"], &run.entity("+level/d")["components"]),
        (&json!("+level"), &json!({}))
    );
    assert_eq!(run.entity("+x")["components"], json!({ "Route": [{ "at": "+x" }] }));
}

#[test]
fn reordered_variants_and_fields_mean_the_same() {
    let types = |variants: Value| json!({ "components": { "Mood": { "enum": variants } } });
    let files = support::project(
        json!({ "types": types(json!({ "Calm": null, "Hot": { "struct": { "a": "u8", "b": "u8" } } })), "main": {} }),
    );
    let mut app = game::app_on(&files);
    let root = enter(&mut app, "main");
    app.world_mut().set_field(root, "Mood", json!({ "Hot": { "a": 1, "b": 2 } })).unwrap();
    let save = app.world_mut().save_game().unwrap();
    put(&files, "types", types(json!({ "New": null, "Calm": null, "Hot": { "struct": { "b": "u8", "a": "u8" } } })));
    let mut app = game::app_on(&files);
    let root = app.world_mut().load_game(save).unwrap().root.unwrap();
    assert_eq!(app.world_mut().field(root, "Mood").unwrap(), json!({ "Hot": { "a": 1, "b": 2 } }));
}

#[test]
fn the_report_names_what_was_not_saved() {
    #[derive(Component)]
    struct Brain;
    let (mut app, _) = harbour();
    let world = app.world_mut();
    let [guard, boat] = ["guard", "boat"].map(|name| named(world, name));
    let outside = world.spawn((Name::new("camera"), Transient, Transform::default())).id();
    world.entity_mut(guard).insert((Brain, Follow { target: Some(outside), speed: 0.0 }));
    world.entity_mut(boat).insert(Brain).relate(outside, DistanceTo(1.0));
    let report = world.save_game().unwrap().report;
    let found: Vec<_> = report
        .diagnostics()
        .iter()
        .map(|it| (it.code, it.entity.as_deref().unwrap(), it.component.as_deref().unwrap()))
        .collect();
    let outside = Code::OutsideReference;
    assert_eq!(
        found,
        [
            (Code::Unsaved, "+level/guard", "Brain"),
            (outside, "+level/guard", "Follow"),
            (outside, "+level/boat", "DistanceTo")
        ]
    );
    assert!(report.is_success() && report.diagnostics()[1].message.contains("/camera"));
}

#[test]
fn derived_and_transient_values_stay_out_and_come_back_as_authored() {
    #[derive(Component, Reflect, Default, PartialEq, Debug)]
    #[reflect(Component, Default)]
    #[type_path = "avian3d::collision"]
    struct Collider(f32);
    #[derive(Component, Reflect, Default, PartialEq, Debug)]
    #[reflect(Component, Default)]
    #[type_path = "avian3d::dynamics"]
    struct Velocity(f32);
    #[derive(Component, Reflect, Default, PartialEq, Debug)]
    #[reflect(Component, Default)]
    struct Gun {
        ammo: u8,
        #[reflect(@Transient)]
        heat: u8,
    }
    let player = json!({ "components": { "Persistent": {}, "Transform": {}, "Collider": 1, "Gun": { "heat": 2 } } });
    let mut app = game::app(json!({ "main": { "entities": { "player": player } } }));
    app.add_plugins(TransformPlugin)
        .register_type::<(Collider, Velocity, Gun)>()
        .annotate::<Velocity>(Saved)
        .annotate::<Collider>(Transient);
    enter(&mut app, "main");
    let player = named(app.world_mut(), "player");
    app.world_mut().entity_mut(player).insert((Collider(9.0), Velocity(3.0), Gun { ammo: 5, heat: 9 }));
    app.update();
    let save = app.world_mut().save_game().unwrap();
    let world = app.world_mut();
    let saved = json!({ "patch": { "Gun": { "ammo": 5 } }, "components": { "Velocity": 3 } });
    assert_eq!(
        (&json_of(&save)["entities"]["+level"]["overrides"]["player"], save.report.diagnostics()),
        (&saved, &[][..])
    );
    world.load_game(save).unwrap();
    let player = named(world, "player");
    assert_eq!((world.get(player), world.get(player)), (Some(&Collider(1.0)), Some(&Gun { ammo: 5, heat: 2 })));
}

#[test]
fn instantiate_fields_come_back_as_they_were_live() {
    let mut app = support::app(json!({
        "types": { "components": { "Holds": { "asset": "scene", "usage": "instantiate" } } },
        "sword": { "entities": { "blade": {} } },
        "axe": { "entities": { "head": {} } },
        "main": { "entities": { "a": { "components": { "Holds": "sword.scene.json" } }, "b": { "components": { "Holds": "sword.scene.json" } } } },
    }));
    let root = enter(&mut app, "main");
    let world = app.world_mut();
    let b = named(world, "b");
    let made = world.spawn(ChildOf(root)).id();
    for owner in [b, made] {
        world.set_field(owner, "Holds", json!("axe.scene.json")).unwrap();
    }
    for _ in 0..3 {
        let save = world.save_game().unwrap();
        assert!(world.load_game(save).unwrap().report.diagnostics().is_empty());
        assert_eq!((all_named(world, "blade").len(), all_named(world, "head").len()), (1, 2));
    }
}
