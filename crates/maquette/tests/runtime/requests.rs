//! Work in the background: stages, outcomes, streaming and freeing.

use std::{
    io,
    sync::{Arc, Mutex},
    thread::ThreadId,
    time::Duration,
};

use bevy_app::{App, Update};
use bevy_ecs::prelude::*;
use bevy_reflect::prelude::*;
use maquette::{Code, Memory, Phase, Source, Status, Unready, prelude::*};
use serde_json::{Value, json};

use crate::{
    assets::update_until,
    game::{self, Health},
    observers::assert_hierarchy_is_sound,
    support::{self, all_named, carry_out, dump, entity_count, finish, named, note_readied, take_readied},
};

const CITY: &str = "city.scene.json";

fn city() -> Value {
    let houses: Value =
        (0..40).map(|number| (format!("house{number}"), json!({ "instance": "house.scene.json" }))).collect();
    let door = json!({ "components": { "Health": {}, "Follow": { "target": "." } }, "relations": { "DistanceTo": { ".": 1 } } });
    json!({ "house": { "entities": { "door": door, "knob": { "parent": "door" } } }, "city": { "entities": houses } })
}

/// Notes which thread reads which file.
#[derive(Clone)]
struct Watched(Memory, Arc<Mutex<Vec<(String, ThreadId)>>>);

impl Source for Watched {
    fn read(&self, path: &str) -> io::Result<Arc<Vec<u8>>> {
        if path.ends_with(".scene.json") {
            self.1.lock().unwrap().push((path.into(), std::thread::current().id()));
        }
        self.0.read(path)
    }

    fn list(&self, folder: &str) -> io::Result<Vec<String>> {
        self.0.list(folder)
    }

    fn walk(&self, folder: &str) -> io::Result<Vec<String>> {
        self.0.walk(folder)
    }
}

fn watched() -> (App, Watched) {
    let files = Watched(support::project(city()), Arc::default());
    let mut app = support::app_with(MaquettePlugin::from_source(files.clone()));
    game::register(&mut app);
    (app, files)
}

#[test]
fn requests_for_one_scene_share_the_work_off_the_main_thread() {
    let (mut app, files) = watched();
    let tickets: Vec<Ticket> = (0..8).map(|_| app.world_mut().request(Request::spawn(CITY))).collect();
    assert!(tickets.iter().all(|ticket| finish(&mut app, ticket).root.is_some()));
    assert_eq!(all_named(app.world_mut(), "city").len(), 8);
    let reads = files.1.lock().unwrap();
    assert_eq!(reads.len(), 2);
    assert!(reads.iter().all(|(_, thread)| *thread != std::thread::current().id()));
}

#[test]
fn the_stages_are_separate() {
    let mut app = game::app(city());
    let loaded = carry_out(&mut app, Request::load(CITY));
    assert_eq!(loaded.scene.unwrap().entity_count(), 121);
    assert!(app.world_mut().instantiate(CITY).unwrap_err().has(Code::NotPrepared));
    assert!(carry_out(&mut app, Request::prepare(CITY)).prototype.is_some());
    assert!(all_named(app.world_mut(), "city").is_empty());
    let root = app.world_mut().instantiate(Placement::of(CITY).named("Port")).unwrap();
    assert_eq!(app.world().path(app.world().find(root, "house3/knob").unwrap()), "/Port/house3/door/knob");
}

#[test]
fn each_outcome_is_heard_once_in_each_way() {
    #[derive(Resource, Default)]
    struct Heard(Vec<(&'static str, u64, Status)>);
    for (scene, cancels, status) in
        [(CITY, false, Status::Success), ("no.scene.json", false, Status::Failed), (CITY, true, Status::Cancelled)]
    {
        let mut app = game::app(city());
        app.init_resource::<Heard>().add_observer(|it: On<Finished>, mut heard: ResMut<Heard>| {
            heard.0.push(("observer", it.id, it.report.status()));
        });
        let callback = |world: &mut World, it: &Finished| {
            world.resource_mut::<Heard>().0.push(("callback", it.id, it.report.status()))
        };
        let ticket = app.world_mut().commands().request(Request::spawn(scene).then(callback));
        app.world_mut().flush();
        let awaiting = std::thread::spawn({
            let ticket = ticket.clone();
            move || bevy_tasks::block_on(ticket)
        });
        cancels.then(|| ticket.cancel());
        finish(&mut app, &ticket);
        ticket.cancel();
        for _ in 0..3 {
            app.update();
        }
        assert_eq!(
            app.world().resource::<Heard>().0,
            [("callback", ticket.id(), status), ("observer", ticket.id(), status)]
        );
        let finished = awaiting.join().unwrap();
        assert_eq!(
            (finished.report.is_success(), finished.root.is_some()),
            (status == Status::Success, status == Status::Success)
        );
    }
}

#[test]
fn a_request_is_cancelled_when_its_app_ends() {
    let ticket = game::app(city()).world_mut().request(Request::spawn(CITY));
    assert_eq!(bevy_tasks::block_on(ticket).report.status(), Status::Cancelled);
}

#[test]
fn scenes_load_from_bytes_and_readers() {
    let mut app = game::app(city());
    let text = r#"{ "maquette": 1, "name": "given", "entities": { "a": { "instance": "house.scene.json" } } }"#;
    for source in [SceneSource::bytes(text), SceneSource::reader(text.as_bytes())] {
        let root = carry_out(&mut app, Request::spawn(source)).root.unwrap();
        assert!(app.world().find(root, "a/knob").is_some());
    }
    let broken = carry_out(&mut app, Request::spawn(SceneSource::bytes("{\n  oops"))).report;
    assert_eq!((broken.diagnostics()[0].code, broken.diagnostics()[0].line), (Code::Syntax, Some(2)));
    assert!(carry_out(&mut app, Request::game(SceneSource::file("no/such.save"))).report.has(Code::NotFound));
}

#[test]
fn a_detached_tree_is_changed_and_then_attached_or_dropped() {
    let mut app = game::app(city());
    note_readied(&mut app);
    let mut house = app.world_mut().build("house.scene.json").unwrap();
    let count = entity_count(app.world());
    house.set_field("door", "Health.now", json!(7)).unwrap();
    house
        .change(json!({ "overrides": { "knob": { "removed": true } }, "entities": { "bell": { "parent": "door" } } }))
        .unwrap();
    assert!(house.set_field("door", "Health.now", json!("x")).unwrap_err().has(Code::InvalidValue));
    assert!(house.set_field("dor", "Health.now", json!(1)).unwrap_err().has(Code::UnknownEntity));
    assert_eq!(house.get::<Health>("door"), Some(Health { now: 7.0, max: 100.0 }));
    assert_eq!(house.field("door", "Follow.target").unwrap(), ".");
    drop(app.world_mut().build(CITY).unwrap());
    assert_eq!((entity_count(app.world()), take_readied(&mut app).len()), (count, 0));

    let root = app.world_mut().instantiate(house).unwrap();
    assert_eq!(take_readied(&mut app), ["bell", "door", "house"]);
    assert_eq!(app.world().get::<Health>(app.world().find(root, "door").unwrap()).unwrap().now, 7.0);
}

/// Bevy's, by its path, without the renderer.
#[derive(Component, Reflect, Default, Clone, Copy, PartialEq, Debug)]
#[reflect(Component, Default, Clone)]
#[type_path = "bevy_camera::visibility"]
enum Visibility {
    #[default]
    Inherited,
    Hidden,
    Visible,
}

#[test]
fn a_streamed_tree_is_shown_and_readied_whole() {
    let mut files = city();
    files["house"]["entities"]["knob"]["components"] = json!({ "Visibility": "Visible" });
    let mut app = game::app(files);
    app.register_type::<Visibility>();
    note_readied(&mut app);
    let ticket = app.world_mut().request(Request::spawn(CITY).streamed(Duration::ZERO));
    let mut frames = 0;
    let mut fraction = 0.0;
    update_until(&mut app, |world| {
        assert!(std::mem::replace(&mut fraction, ticket.progress().fraction()) <= fraction);
        if ticket.progress().phase == Phase::Spawning {
            frames += 1;
            assert!(world.resource::<support::Readied>().0.is_empty());
            assert!(world.query::<&Visibility>().iter(world).all(|it| *it != Visibility::Visible));
            assert!(all_named(world, "city").iter().all(|&root| world.get(root) == Some(&Visibility::Hidden)));
        }
        ticket.finished().is_some()
    });
    assert!(frames > 10);
    let streamed = ticket.finished().unwrap().root.unwrap();
    let readied = take_readied(&mut app);
    let at_once = support::spawn(&mut app, "city");
    assert_eq!((dump(app.world(), streamed), readied), (dump(app.world(), at_once), take_readied(&mut app)));
    assert!(app.world().get::<Unready>(streamed).is_none());
    assert_eq!(app.world().get(streamed), Some(&Visibility::Inherited));

    let count = entity_count(app.world());
    let ticket = app.world_mut().request(Request::despawn(streamed).streamed(Duration::ZERO));
    app.update();
    assert_eq!(app.world().get(streamed), Some(&Visibility::Hidden));
    assert!(finish(&mut app, &ticket).report.is_success());
    assert_eq!(entity_count(app.world()), count - 121);
}

#[test]
fn a_streamed_spawn_that_is_cancelled_or_loses_its_parent_leaves_nothing() {
    for (frames, despawns) in [0, 5, 17, 25, 31].into_iter().flat_map(|frames| [(frames, false), (frames, true)]) {
        let mut app = game::app(city());
        note_readied(&mut app);
        app.world_mut().prepare(CITY).unwrap();
        app.update();
        let count = entity_count(app.world());
        let parent = app.world_mut().spawn_empty().id();
        let ticket =
            app.world_mut().request(Request::spawn(Placement::of(CITY).below(parent)).streamed(Duration::ZERO));
        update_until(&mut app, |_| ticket.progress().phase == Phase::Spawning);
        for _ in 0..frames {
            app.update();
        }
        if despawns {
            app.world_mut().despawn(parent);
        } else {
            ticket.cancel()
        }
        assert_eq!(finish(&mut app, &ticket).report.status(), Status::Cancelled);
        assert_hierarchy_is_sound(app.world_mut());
        assert_eq!((entity_count(app.world()), take_readied(&mut app).len()), (count + u32::from(!despawns), 0));
    }
}

#[test]
fn what_nothing_uses_is_freed() {
    let (mut app, files) = watched();
    let reads = || std::mem::take(&mut *files.1.lock().unwrap()).len();
    let root = carry_out(&mut app, Request::spawn(CITY)).root.unwrap();
    app.world_mut().free_unused();
    let second = app.world_mut().instantiate(CITY).unwrap();
    app.world_mut().despawn(second);
    carry_out(&mut app, Request::despawn(root));
    assert!(app.world_mut().instantiate(CITY).unwrap_err().has(Code::NotPrepared));
    assert_eq!(reads(), 2);

    app.world_mut().prepare(CITY).unwrap();
    app.world_mut().free_unused();
    app.world_mut().prepare(CITY).unwrap();
    assert_eq!(reads(), 2);
    app.world_mut().release(CITY);
    app.world_mut().free_unused();
    assert!(app.world_mut().instantiate(CITY).is_err());
}

#[test]
fn a_request_from_a_system_lands_after_that_frames_systems() {
    let mut app = game::app(city());
    app.add_systems(Update, |mut commands: Commands, mut is_done: Local<bool>| {
        if !std::mem::replace(&mut *is_done, true) {
            commands.request(Request::additive("house.scene.json").streamed(Duration::from_secs(1)));
        }
    });
    update_until(&mut app, |world| !all_named(world, "house").is_empty());
    let house = named(app.world_mut(), "house");
    assert!(app.world().get::<maquette::AdditiveLevel>(house).is_some());
}
