//! Entities that outlive their levels and instances, and observers that get in the way.

use std::{
    sync::{
        Arc,
        atomic::{AtomicI32, Ordering},
    },
    time::Duration,
};

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_reflect::prelude::*;
use bevy_transform::prelude::*;
use maquette::{CarriedFrom, Code, Memory, prelude::*};
use serde_json::{Value, json};

use crate::{
    game::{self, Follow, Health},
    support::{all_named, carry_out, enter, named, put, spawn, text_of},
};

/// One of the engine's, and so never read back.
#[derive(Component, Reflect, Default, PartialEq, Debug)]
#[reflect(Component, Default)]
#[type_path = "avian3d::shapes"]
struct Shape(f32);

fn player() -> Value {
    json!({ "components": { "Persistent": {}, "Transform": {}, "Shape": 1 } })
}

fn open(mut files: Value) -> (App, Memory) {
    files["b"] = json!({});
    files["types"] = json!({ "components": { "Uses": { "asset": "scene", "usage": "shared" } } });
    let (mut app, files) = game::app_and_files(files);
    enter(app.register_type::<Shape>(), "a");
    (app, files)
}

fn count(app: &mut App, name: &str) -> usize {
    all_named(app.world_mut(), name).len()
}

fn save_and_load(app: &mut App) {
    let save = app.world_mut().save_game().unwrap();
    app.world_mut().load_game(save).unwrap();
}

/// Leaves the level, and comes back to its saved state.
fn leave_and_return(app: &mut App) {
    let state = app.world_mut().save_level_state().unwrap();
    enter(app, "b");
    app.world_mut().replace_level(state).unwrap();
}

#[test]
fn what_is_never_read_back_goes_along_with_a_carried_entity() {
    let (mut app, _) = open(json!({ "a": { "entities": { "player": player() } } }));
    enter(&mut app, "b");
    for _ in 0..2 {
        save_and_load(&mut app);
    }
    let player = named(app.world_mut(), "player");
    assert_eq!(app.world().get(player), Some(&Shape(1.0)));
}

#[test]
fn a_nested_instance_outlives_the_one_around_it() {
    let gun = |max| json!({ "components": { "Shape": 1, "Health": { "max": max } } });
    let (mut app, files) =
        open(json!({ "a": {}, "gun": gun(1), "crate": { "entities": { "gun": { "instance": "gun.scene.json" } } } }));
    let chest = spawn(&mut app, "crate");
    let world = app.world_mut();
    let [looted, level] = ["gun", "a"].map(|name| named(world, name));
    world.entity_mut(looted).insert(ChildOf(level));
    world.despawn(chest);
    put(&files, "gun", gun(2));
    world.reload_changed().unwrap();
    assert_eq!(world.get::<Health>(looted).unwrap().max, 2.0);
    assert!(String::from_utf8_lossy(&world.save_game().unwrap().bytes).contains("gun.scene.json"));
}

#[test]
fn a_returning_player_gets_what_its_level_has_gained_and_points_into_it_again() {
    let mut hero = player();
    hero["components"]["Follow"] = json!({ "target": "dock" });
    let mut level = json!({ "entities": { "player": hero, "dock": {}, "hat": { "parent": "player" } } });
    let (mut app, files) = open(json!({ "a": level }));
    enter(&mut app, "b");
    let hat = named(app.world_mut(), "hat");
    app.world_mut().despawn(hat);
    level["entities"]["torch"] = json!({ "parent": "player" });
    level["entities"]["player"]["components"]["Health"] = json!({});
    put(&files, "a", level);
    enter(&mut app, "a");
    let [player, dock, torch] = ["player", "dock", "torch"].map(|name| named(app.world_mut(), name));
    assert_eq!(
        (app.world().get(torch), app.world().get::<Follow>(player).unwrap().target),
        (Some(&ChildOf(player)), Some(dock))
    );
    app.world_mut().save_level("a.scene.json").unwrap();
    assert!(count(&mut app, "hat") == 0 && ["torch", "Health"].iter().all(|word| text_of(&files, "a").contains(word)));
}

#[test]
fn a_levels_state_has_what_the_player_dropped_and_not_what_it_took() {
    let mut hero = player();
    hero["entities"] = json!({ "hat": {} });
    let entities = json!({ "player": { "instance": "hero.scene.json" }, "sword": {} });
    let (mut app, _) =
        open(json!({ "hero": hero, "a": { "entities": entities }, "boat": { "entities": { "sailor": {} } } }));
    spawn(&mut app, "boat");
    let world = app.world_mut();
    let [level, player, hat, sword, sailor] = ["a", "player", "hat", "sword", "sailor"].map(|name| named(world, name));
    world.entity_mut(hat).insert(ChildOf(level));
    world.entity_mut(sword).insert(ChildOf(player));
    world.entity_mut(sailor).insert(Persistent);
    for _ in 0..2 {
        leave_and_return(&mut app);
        assert_eq!(["player", "hat", "sword", "sailor"].map(|name| count(&mut app, name)), [1; 4]);
        save_and_load(&mut app);
    }
}

#[test]
fn a_streamed_additive_level_takes_its_player_back_too() {
    let (mut app, _) = open(json!({ "a": { "entities": { "player": player() } } }));
    enter(&mut app, "b");
    let root = carry_out(&mut app, Request::additive("a.scene.json").streamed(Duration::ZERO)).root.unwrap();
    let player = named(app.world_mut(), "player");
    assert_eq!((app.world().member(player).unwrap().root(), app.world().get(player)), (root, Some(&ChildOf(root))));
}

#[test]
fn shared_instances_and_persistent_entities_do_not_take_each_other_away() {
    let hud = json!({ "components": { "Persistent": {}, "Transient": {}, "Uses": "ship.scene.json" } });
    let level = json!({ "components": { "Uses": "ship.scene.json" }, "entities": { "player": player() } });
    let (mut app, _) = open(json!({ "ship": {}, "hud": hud, "a": level }));
    let [ship, player] = ["ship", "player"].map(|name| named(app.world_mut(), name));
    app.world_mut().entity_mut(player).insert(ChildOf(ship));
    enter(&mut app, "b");
    assert_eq!((count(&mut app, "player"), count(&mut app, "ship")), (1, 0));
    let save = app.world_mut().save_game().unwrap();
    spawn(&mut app, "hud");
    app.world_mut().load_game(save).unwrap();
    assert_eq!((count(&mut app, "hud"), count(&mut app, "ship")), (1, 1));
}

#[test]
fn loot_that_drops_as_a_level_goes_and_groups_of_instances_go_too() {
    let (mut app, _) = open(json!({ "a": {}, "orc": { "components": { "Health": {} } } }));
    app.add_observer(|_: On<Remove<Health>>, mut commands: Commands| {
        commands.spawn((Name::new("loot"), Transform::default()));
    });
    let orc = spawn(&mut app, "orc");
    app.world_mut().spawn(Name::new("enemies")).add_child(orc);
    enter(&mut app, "b");
    assert_eq!(["loot", "orc", "enemies"].map(|name| count(&mut app, name)), [0; 3]);
}

#[test]
fn saving_moves_nothing_and_repeats_nothing() {
    let entities = json!({ "one": { "instance": "guard.scene.json" }, "torch": { "parent": "one/hat" } });
    let level = json!({ "components": { "Transform": { "translation": [10, 0, 0] } }, "entities": entities });
    let (mut app, files) = open(json!({ "a": level, "guard": { "entities": { "hat": {} } } }));
    let one = named(app.world_mut(), "one");
    app.world_mut().spawn((Name::new("rock"), Transform::from_xyz(1.0, 0.0, 0.0)));
    app.world_mut().save_prefab(one, "guard.scene.json").unwrap();
    app.world_mut().save_level("a.scene.json").unwrap();
    assert!(count(&mut app, "torch") == 1 && text_of(&files, "a").contains("[-9.0, 0.0, 0.0]"));
}

#[test]
fn what_could_not_be_loaded_again_is_refused() {
    let (mut app, _) = open(json!({ "a": {} }));
    let level = named(app.world_mut(), "a");
    let world = app.world_mut();
    let last = (0..1023).fold(level, |parent, _| world.spawn(ChildOf(parent)).id());
    let save = world.save_game().unwrap();
    world.spawn(ChildOf(last));
    assert!(world.save_game().unwrap_err().has(Code::Limit));
    assert!(world.load_game(save).is_ok());
}

#[test]
fn a_level_from_bytes_keeps_its_resources_through_its_states() {
    let (mut app, _) = open(json!({ "a": {} }));
    app.world_mut()
        .replace_level(SceneSource::bytes(r#"{ "maquette": 1, "resources": { "Weather": { "rain": 1 } } }"#))
        .unwrap();
    leave_and_return(&mut app);
    assert!(String::from_utf8_lossy(&app.world_mut().save_level_state().unwrap().bytes).contains("Weather"));
}

#[test]
fn an_observer_may_do_anything_at_any_moment() {
    let guard = json!({ "components": { "Health": {}, "Transform": {} }, "entities": { "hat": { "components": { "Health": {} } } } });
    let level = json!({ "components": { "Uses": "b.scene.json" }, "entities": {
        "player": { "instance": "guard.scene.json", "components": { "Persistent": {} } },
        "post": { "relations": { "DistanceTo": { "player": 1 } } },
        "guard": { "parent": "post", "instance": "guard.scene.json" },
    } });
    let (mut app, files) = open(json!({ "a": level, "guard": guard }));
    let countdown = Arc::new(AtomicI32::new(-1));
    let deed = Arc::new(AtomicI32::new(0));
    let meddle = {
        let countdown = countdown.clone();
        let deed = deed.clone();
        move |entity: Entity, mut commands: Commands| {
            let deed = (countdown.fetch_sub(1, Ordering::Relaxed) == 0).then(|| deed.load(Ordering::Relaxed));
            // The deed may be refused at this moment. What counts is that the world stays sound.
            commands.queue(move |world: &mut World| match (deed, world.get::<ChildOf>(entity).map(ChildOf::parent)) {
                (Some(0), _) => _ = world.try_despawn(entity),
                (Some(1), Some(parent)) => _ = world.try_despawn(parent),
                (Some(2), _) => _ = world.replace_level("b.scene.json"),
                (Some(3), _) => _ = world.save_game(),
                _ => {}
            });
        }
    };
    let [first, second, third] = [meddle.clone(), meddle.clone(), meddle];
    app.add_observer(move |on: On<Insert<(Health, ChildOf, Level, CarriedFrom)>>, commands: Commands| {
        first(on.entity, commands)
    });
    app.add_observer(move |on: On<Remove<(Health, ChildOf, Instance)>>, commands: Commands| {
        second(on.entity, commands)
    });
    app.add_observer(move |on: On<Ready>, commands: Commands| third(on.entity, commands));
    let start = app.world_mut().save_game().unwrap();
    for (task, what, moment) in
        (0..5).flat_map(|task| (0..4).flat_map(move |what| (0..24).map(move |moment| (task, what, moment))))
    {
        put(&files, "guard", guard.clone());
        let world = app.world_mut();
        world.reload_changed();
        world.load_game(&start).unwrap();
        let state = world.save_level_state().unwrap();
        deed.store(what, Ordering::Relaxed);
        countdown.store(moment, Ordering::Relaxed);
        // The observer may make the task fail, so only the state that follows is checked.
        match task {
            0 => _ = world.replace_level("a.scene.json"),
            1 => _ = world.load_game(&start),
            2 => _ = world.replace_level(state),
            3 => {
                put(
                    &files,
                    "guard",
                    json!({ "entities": { "arm": {}, "hand": { "parent": "arm", "components": { "Health": {} } } } }),
                );
                world.reload_changed();
            }
            _ => {
                carry_out(&mut app, Request::additive("a.scene.json").streamed(Duration::ZERO));
            }
        }
        countdown.store(-1, Ordering::Relaxed);
        assert!(app.world_mut().query::<&Level>().iter(app.world()).count() <= 1);
        save_and_load(&mut app);
    }
}
