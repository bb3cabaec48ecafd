//! Slots, saving in the background, and new games.

use bevy_app::App;
use bevy_ecs::prelude::*;
use maquette::{Code, Picture, prelude::*};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    game::{self, Health, Weather},
    support::{all_named, carry_out, enter, named},
};

#[derive(Serialize, Deserialize, Debug, PartialEq)]
struct Header {
    title: String,
    picture: Picture,
}

fn town() -> App {
    let hero = json!({ "components": { "Persistent": {}, "Health": { "now": 10 } } });
    game::app(json!({ "main": { "entities": { "hero": hero } }, "cave": {} }))
}

fn health(world: &mut World) -> Mut<'_, Health> {
    let hero = named(world, "hero");
    world.get_mut(hero).unwrap()
}

#[test]
fn a_slot_takes_any_name_and_lists_its_header_without_the_rest() {
    let folder = tempfile::tempdir().unwrap();
    let slots = Slots::in_folder(folder.path().join("saves"));
    assert_eq!(slots.list().unwrap(), []);
    let mut app = town();
    enter(&mut app, "main");
    let names = ["", "../up", "A", "a", "con", "größer: 100%"];
    let header = |name: &str| Header { title: name.into(), picture: Picture(vec![0, 255]) };
    for name in names {
        assert_eq!(carry_out(&mut app, Request::save(slots.slot(name), header(name))).report, Report::default());
    }
    for file in std::fs::read_dir(folder.path().join("saves")).unwrap() {
        let file = file.unwrap().path();
        let text = std::fs::read_to_string(&file).unwrap();
        std::fs::write(file, &text[..text.find("\"record\"").unwrap()]).unwrap();
    }
    let listed = slots.list().unwrap();
    assert_eq!(listed.iter().map(|slot| slot.name()).collect::<Vec<_>>(), names);
    for slot in listed {
        assert_eq!(slot.header::<Header>().unwrap(), header(slot.name()));
        assert!(app.world_mut().load_game(&slot).unwrap_err().has(Code::Syntax));
        slot.remove().unwrap();
        assert!(slot.header::<Header>().unwrap_err().has(Code::NotFound));
    }
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn the_last_save_wins_and_is_what_a_load_right_after_it_gets() {
    let folder = tempfile::tempdir().unwrap();
    let slot = Slots::in_folder(folder.path()).slot("quick");
    let mut app = town();
    enter(&mut app, "main");
    for now in 1..=8 {
        health(app.world_mut()).now = now as f32;
        app.world_mut().request(Request::save(slot.clone(), ()));
    }
    health(app.world_mut()).now = 0.0;
    assert_eq!(carry_out(&mut app, Request::game(&slot)).report, Report::default());
    assert_eq!(health(app.world_mut()).now, 8.0);
}

#[test]
fn a_game_may_save_and_quit_and_hears_of_a_failure() {
    let folder = tempfile::tempdir().unwrap();
    let slot = Slots::in_folder(folder.path()).slot("exit");
    let mut app = town();
    enter(&mut app, "main");
    std::fs::write(folder.path().join("file"), "").unwrap();
    let blocked = Slots::in_folder(folder.path().join("file")).slot("1");
    assert!(carry_out(&mut app, Request::save(blocked, ()).then(|_, _| {})).report.has(Code::Io));
    health(app.world_mut()).now = 3.0;
    app.world_mut().request(Request::save(slot.clone(), ()));
    drop(app);
    let mut app = town();
    app.world_mut().load_game(slot).unwrap();
    assert_eq!(health(app.world_mut()).now, 3.0);
}

#[test]
fn a_new_game_starts_as_the_first_one_did() {
    let mut app = town();
    app.insert_resource(Weather::default()).world_mut().spawn((Name::new("camera"), Persistent));
    for _ in 0..3 {
        assert_eq!(carry_out(&mut app, Request::new_game("main.scene.json")).report, Report::default());
        let world = app.world_mut();
        assert_eq!((health(world).now, world.resource::<Weather>().wind), (10.0, Weather::default().wind));
        assert_eq!(["camera", "dog", "cave"].map(|name| all_named(world, name).len()), [1, 0, 0]);
        health(world).now = 1.0;
        world.resource_mut::<Weather>().wind = 9.0;
        world.spawn((Name::new("dog"), Persistent));
        enter(&mut app, "cave");
    }
    assert!(!carry_out(&mut app, Request::new_game("lost.scene.json").then(|_, _| {})).report.is_success());
    assert_eq!(health(app.world_mut()).now, 1.0);
}
