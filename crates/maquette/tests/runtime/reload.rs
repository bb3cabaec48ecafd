//! Hot reload.

use std::time::Duration;

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_reflect::prelude::*;
use bevy_transform::prelude::*;
use maquette::{Code, Memory, Phase, Reloaded, prelude::*};
use serde_json::{Value, json};

use crate::{
    assets::{update_until, write},
    game::{self, Health, Stats},
    support::{self, dump, enter, named, note_readied, put, spawn, take_readied},
};

fn crab(max: u32) -> Value {
    json!({ "components": { "Transform": {} }, "entities": { "claw": { "components": { "Health": { "now": 5, "max": max }, "Stats": {} } } } })
}

fn beach() -> (App, Memory) {
    game::app_and_files(json!({
        "crab": crab(1),
        "king": { "instance": "crab.scene.json" },
        "beach": { "entities": { "king": { "instance": "king.scene.json" } } },
    }))
}

fn reload(app: &mut App) -> Vec<String> {
    let reloaded = app.world_mut().reload_changed().unwrap();
    assert!(reloaded.report.is_success(), "{}", reloaded.report);
    reloaded.changes.iter().map(ToString::to_string).collect()
}

#[test]
fn every_depth_follows_live_and_on_the_next_spawn() {
    let (mut app, files) = beach();
    let world = app.world_mut();
    let held =
        [world.prepare("beach.scene.json").unwrap(), world.prepare_variant("beach.scene.json", json!({})).unwrap()];
    let mut roots = world.instantiate_batch(&held).unwrap();
    assert!(world.reload_changed().is_none());
    put(&files, "crab", crab(2));
    assert_eq!(reload(&mut app), [r#"king/claw: Health { "max": 2.0 }"#; 2]);
    roots.extend(app.world_mut().instantiate_batch(&held).unwrap());
    for root in roots {
        assert_eq!(app.world().get::<Health>(app.world().find(root, "king/claw").unwrap()).unwrap().max, 2.0);
    }
}

#[test]
fn handles_state_parents_and_children_from_run_time_survive() {
    let (mut app, files) = beach();
    let prefab = app.world_mut().prepare("crab.scene.json").unwrap();
    let world = app.world_mut();
    let parent = world.spawn_empty().id();
    let placement = Placement::of(prefab).below(parent).named("Bob").at([9.0, 0.0, 0.0]);
    let root = world.instantiate(placement.modify("claw", |stats: &mut Stats| stats.armour.ice = 50)).unwrap();
    let claw = world.find(root, "claw").unwrap();
    let ring = world.spawn(ChildOf(claw)).id();
    world.get_mut::<Health>(claw).unwrap().now = 1.0;
    world.clear_trackers();

    let mut changed = crab(2);
    changed["name"] = "Crab".into();
    changed["components"]["Transform"] = json!({ "translation": [1, 1, 1], "scale": [2, 2, 2] });
    changed["entities"]["claw"]["components"]["Stats"] = json!({ "armour": { "ice": 4 } });
    put(&files, "crab", changed);
    reload(&mut app);
    let world = app.world_mut();
    assert_eq!(world.get::<Health>(claw), Some(&Health { now: 1.0, max: 2.0 }));
    assert_eq!(world.get::<Transform>(root), Some(&Transform::from_xyz(9.0, 0.0, 0.0).with_scale([2.0; 3].into())));
    assert_eq!(
        (world.path(ring), world.get::<Stats>(claw).unwrap().armour.ice),
        (format!("/{parent}/Bob/claw/{ring}"), 50)
    );
    assert_eq!(world.query_filtered::<(), Changed<Stats>>().iter(world).count(), 0);

    put(&files, "crab", json!({}));
    reload(&mut app);
    assert!(app.world().get_entity(claw).is_err());
    assert_eq!(app.world().get::<ChildOf>(ring), Some(&ChildOf(root)));
}

#[test]
fn entities_are_added_moved_and_followed_through_moved() {
    let (mut app, files) = beach();
    let root = enter(&mut app, "beach");
    let claw = named(app.world_mut(), "claw");
    note_readied(&mut app);
    put(&files, "arm", json!({ "entities": { "pincer": crab(1)["entities"]["claw"] } }));
    put(
        &files,
        "crab",
        json!({ "components": { "Transform": {} }, "entities": { "arm": { "instance": "arm.scene.json" } }, "moved": { "claw": "arm/pincer" } }),
    );
    assert_eq!(
        reload(&mut app),
        ["king/arm: added", "king/arm/pincer: moved below king/arm", "king/arm/pincer: renamed to pincer"]
    );
    assert_eq!((app.world().find(root, "king/arm/pincer"), take_readied(&mut app)), (Some(claw), vec!["arm".into()]));
}

#[test]
fn a_broken_edit_changes_nothing_and_holds_back_no_other() {
    let (mut app, files) = beach();
    put(&files, "rock", json!({}));
    let [beach, crab_root, rock] = ["beach", "crab", "rock"].map(|scene| spawn(&mut app, scene));
    let before = [beach, crab_root].map(|root| dump(app.world(), root));
    files.insert("king.scene.json", r#"{ "maquette": 1, "inst"#);
    put(&files, "crab", crab(2));
    put(&files, "rock", json!({ "name": "stone" }));
    assert!(app.world_mut().reload_changed().unwrap().report.has(Code::Syntax));
    assert_eq!([beach, crab_root].map(|root| dump(app.world(), root)), before);
    assert_eq!(named(app.world_mut(), "stone"), rock);
    put(&files, "king", json!({ "instance": "crab.scene.json" }));
    assert_eq!(reload(&mut app).len(), 2);
}

#[test]
fn what_is_immutable_or_ignored_is_handled() {
    #[derive(Component, Reflect, Default, Clone)]
    #[component(immutable)]
    #[reflect(Component, Default, Clone)]
    struct Team {
        number: u8,
        #[reflect(ignore)]
        secret: u8,
    }
    let team = |number| json!({ "components": { "Team": { "number": number } } });
    let (mut app, files) = game::app_and_files(json!({ "main": team(1) }));
    let root = spawn(app.register_type::<Team>(), "main");
    app.world_mut().entity_mut(root).insert(Team { number: 1, secret: 7 });
    put(&files, "main", team(2));
    reload(&mut app);
    assert!(matches!(app.world().get(root), Some(Team { number: 2, secret: 7 })));
}

#[test]
fn an_instance_that_is_streaming_in_catches_up() {
    let crabs: Value = (0..30).map(|number| (number.to_string(), json!({ "instance": "crab.scene.json" }))).collect();
    let (mut app, files) = game::app_and_files(json!({ "crab": crab(1), "main": { "entities": crabs } }));
    let ticket = app.world_mut().request(Request::spawn("main.scene.json").streamed(Duration::ZERO));
    update_until(&mut app, |_| ticket.progress().phase == Phase::Spawning && ticket.progress().done > 20);
    put(&files, "crab", crab(2));
    reload(&mut app);
    support::finish(&mut app, &ticket);
    assert_eq!(app.world_mut().query::<&Health>().iter(app.world()).filter(|health| health.max == 2.0).count(), 30);
}

#[test]
fn files_are_watched_and_a_failure_is_told_once() {
    #[derive(Resource, Default)]
    struct Told(Vec<bool>);
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), &[("main.scene.json", r#"{ "maquette": 1 }"#)]);
    let mut app = App::new();
    app.insert_resource(AppTypeRegistry::default())
        .add_plugins(MaquettePlugin::in_folder(folder.path()).with_hot_reload(true));
    app.init_resource::<Told>()
        .add_observer(|it: On<Reloaded>, mut told: ResMut<Told>| told.0.push(it.report.is_success()));
    let root = spawn(&mut app, "main");
    let replace = |name: &str, text: &str| maquette_core::files::write(folder.path().join(name), text).unwrap();
    replace("main.scene.json", r#"{ "maquette": 1, "entities": { "new": { "instance": "new.scene.json" } } }"#);
    update_until(&mut app, |world| !world.resource::<Told>().0.is_empty());
    let start = std::time::Instant::now();
    update_until(&mut app, |_| start.elapsed() > Duration::from_millis(600));
    // The fix is in a file that no prototype has read.
    replace("new.scene.json", r#"{ "maquette": 1 }"#);
    update_until(&mut app, |world| world.find(root, "new").is_some());
    assert_eq!(app.world().resource::<Told>().0, [false, true]);
}
