//! Placing prototypes from `World` and `Commands`.

use std::{
    io,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

use bevy_app::{App, Update};
use bevy_ecs::{prelude::*, system::RunSystemOnce};
use bevy_math::Vec3;
use bevy_transform::prelude::*;
use maquette::{InstantiateFailed, Memory, Source, prelude::*};
use serde_json::{Value, json};

use crate::{
    game::{self, Follow, Health, Stats, Weather},
    support::{self, codes, entity_count, spawn},
};

fn files() -> Value {
    json!({
        "gun": { "entities": { "muzzle": { "components": { "Health": { "now": 1 } } } } },
        "soldier": {
            "components": { "Transform": { "scale": [2, 2, 2] }, "Follow": { "target": "gun/muzzle" }, "Stats": { "tags": ["a"] } },
            "entities": { "gun": { "instance": "gun.scene.json" } },
            "resources": { "Weather": { "rain": 1 } }
        }
    })
}

fn prepared() -> (App, Prototype) {
    let mut app = game::app(files());
    let soldier = app.world_mut().prepare("soldier.scene.json").unwrap();
    (app, soldier)
}

#[test]
fn a_placement_sets_parent_name_and_position() {
    let (mut app, soldier) = prepared();
    let world = app.world_mut();
    let parent = world.spawn(Transform::default()).with_child(()).id();
    let root = world.instantiate(Placement::of(&soldier).below(parent).named("Bob").at([1.0, 2.0, 3.0])).unwrap();
    assert_eq!(world.get::<Transform>(root), Some(&Transform::from_xyz(1.0, 2.0, 3.0).with_scale(Vec3::splat(2.0))));
    assert_eq!(world.get::<Name>(root).unwrap().as_str(), "Bob");
    assert_eq!(
        (world.get::<ChildOf>(root).unwrap().parent(), world.get::<Children>(parent).unwrap()[1]),
        (parent, root)
    );
    assert!(!world.contains_resource::<Weather>());
    let muzzle = world.find(root, "gun/muzzle").unwrap();
    world.despawn(parent);
    assert!(world.get_entity(muzzle).is_err());
}

#[test]
fn a_root_with_no_transform_gains_one_only_when_placed() {
    let (mut app, _) = prepared();
    let plain = spawn(&mut app, "gun");
    let placed = app.world_mut().instantiate(Placement::of("gun.scene.json").at(Vec3::X)).unwrap();
    assert_eq!(app.world().get::<Transform>(plain), None);
    assert_eq!(app.world().get::<Transform>(placed), Some(&Transform::from_translation(Vec3::X)));
}

#[test]
fn transforms_propagate_through_entities_that_have_none() {
    let at = |x: f32| json!({ "Transform": { "translation": [x, 0, 0] } });
    let mut app = game::app(json!({ "main": { "entities": {
        "a": { "components": at(1.0) }, "gap": { "parent": "a" }, "b": { "parent": "gap", "components": at(2.0) }, "aside": {} } } }));
    app.add_plugins((bevy_app::TaskPoolPlugin::default(), TransformPlugin));
    let root = spawn(&mut app, "main");
    app.update();
    let world = app.world();
    assert_eq!(world.get::<GlobalTransform>(world.find(root, "b").unwrap()).unwrap().translation().x, 3.0);
    assert!(world.get::<Transform>(world.find(root, "aside").unwrap()).is_none());
    assert_eq!(support::dump(world, root)["entities"][2]["components"], json!({}));
}

#[test]
fn instances_share_nothing() {
    let (mut app, soldier) = prepared();
    let world = app.world_mut();
    let roots = world.instantiate_batch([&soldier, &soldier]).unwrap();
    world.get_mut::<Stats>(roots[0]).unwrap().tags.push("changed".into());
    let later = world.instantiate(&soldier).unwrap();
    for root in [roots[1], later] {
        assert_eq!(world.get::<Stats>(root).unwrap().tags, ["a"]);
        assert_eq!(world.get::<Follow>(root).unwrap().target, world.find(root, "gun/muzzle"));
    }
}

#[test]
fn code_overrides_any_entity_before_observers_see_it() {
    #[derive(Component)]
    struct NotReflected(u8);
    #[derive(Resource, Default)]
    struct Seen(Vec<Health>);
    let (mut app, soldier) = prepared();
    let world = app.init_resource::<Seen>().world_mut();
    world.add_observer(|add: On<Insert<Health>>, health: Query<&Health>, mut seen: ResMut<Seen>| {
        seen.0.push(health.get(add.entity).unwrap().clone())
    });
    let placement = Placement::of(&soldier)
        .modify("gun/muzzle", |health: &mut Health| health.max = 7.0)
        .modify(".", |stats: &mut Stats| stats.tags.clear())
        .insert(".", Transform::from_scale(Vec3::splat(5.0)))
        .at(Vec3::Y)
        .insert("gun", NotReflected(1))
        .insert("gun", NotReflected(2))
        .insert("gun", Name::new("Rifle"));
    let root = world.instantiate(placement).unwrap();
    let gun = world.find(root, "gun").unwrap();
    assert_eq!(world.resource::<Seen>().0, [Health { now: 1.0, max: 7.0 }]);
    assert!(world.get::<Stats>(root).unwrap().tags.is_empty());
    assert_eq!(world.get::<Transform>(root), Some(&Transform::from_scale(Vec3::splat(5.0)).with_translation(Vec3::Y)));
    assert_eq!((world.get::<NotReflected>(gun).unwrap().0, world.get::<Name>(gun).unwrap().as_str()), (2, "Rifle"));
}

#[test]
fn code_can_describe_a_variant() {
    let (mut app, _) = prepared();
    let world = app.world_mut();
    let unarmed =
        world.prepare_variant("soldier.scene.json", json!({ "overrides": { "gun": { "removed": true } } })).unwrap();
    let root = world.instantiate(unarmed).unwrap();
    assert_eq!((world.find(root, "gun"), world.get::<Follow>(root).unwrap().target), (None, None));
    let typo =
        world.prepare_variant("soldier.scene.json", json!({ "patch": { "Follow": { "sped": 1 } } })).unwrap_err();
    assert_eq!(typo.diagnostics()[0].hint.as_deref(), Some("did you mean `speed`?"));
}

#[test]
fn a_failure_leaves_the_world_as_it_was() {
    let (mut app, soldier) = prepared();
    let (_other_app, foreign) = prepared();
    let world = app.world_mut();
    let gone = world.spawn_empty().id();
    world.despawn(gone);
    let before = entity_count(world);
    let failures = [
        (Placement::of(&soldier).below(gone), "invalid-call"),
        (Placement::of(&soldier).insert("gnu", Health::default()), "unknown-entity"),
        (Placement::of(&soldier).modify("gun", |_: &mut Health| {}), "invalid-call"),
        (Placement::of(&soldier).insert(".", ChildOf(gone)), "invalid-call"),
        (Placement::of("gun.scene.json"), "not-prepared"),
        (Placement::of(foreign), "invalid-call"),
    ];
    for (failing, code) in failures {
        let report = world.instantiate_batch([Placement::of(&soldier).with_resources(), failing]).unwrap_err();
        assert_eq!((codes(&report), entity_count(world)), (vec![code], before));
    }
}

#[test]
fn entities_know_their_scene_and_address_wherever_they_move() {
    let (mut app, soldier) = prepared();
    let world = app.world_mut();
    let root = world.instantiate(&soldier).unwrap();
    let gun = world.find(root, "gun").unwrap();
    let muzzle = world.find(gun, "muzzle").unwrap();
    world.entity_mut(muzzle).remove::<ChildOf>();
    let member = world.member(muzzle).unwrap();
    assert_eq!(
        (member.root(), member.scene().as_str(), &*member.address()),
        (root, "soldier.scene.json", "gun/muzzle")
    );
    assert_eq!(world.member(gun).unwrap().source().unwrap().as_str(), "gun.scene.json");
    assert_eq!(
        world.run_system_once(move |instances: Instances| instances.find(root, "gun/muzzle")).unwrap(),
        Some(muzzle)
    );
    world.despawn(muzzle);
    let strangers: Vec<Entity> = (0..300).map(|_| world.spawn_empty().id()).collect();
    assert!(
        world.find(root, "gun/muzzle").is_none() && strangers.iter().all(|&stranger| world.member(stranger).is_none())
    );
}

#[test]
fn commands_spawn_and_report_failures() {
    #[derive(Resource, Default)]
    struct Failures(usize);
    let (mut app, soldier) = prepared();
    app.init_resource::<Failures>()
        .add_observer(|_: On<InstantiateFailed>, mut failures: ResMut<Failures>| failures.0 += 1);
    let before = entity_count(app.world());
    app.add_systems(Update, move |mut commands: Commands| {
        commands.instantiate("/soldier.scene.json").insert(Health::default());
        commands.instantiate_batch([&soldier, &soldier]);
        commands.instantiate("never.scene.json").insert(Health::default());
    });
    app.update();
    assert_eq!((entity_count(app.world()) - before, app.world().resource::<Failures>().0), (9, 1));
    assert_eq!(app.world_mut().query::<(&Instance, &Health)>().iter(app.world()).count(), 1);
}

#[test]
fn a_file_is_read_once_however_often_it_is_used() {
    struct Counting(Memory, Arc<AtomicUsize>);
    impl Source for Counting {
        fn read(&self, path: &str) -> io::Result<Arc<Vec<u8>>> {
            self.1.fetch_add(path.ends_with(".scene.json").into(), Ordering::Relaxed);
            self.0.read(path)
        }
        fn list(&self, folder: &str) -> io::Result<Vec<String>> {
            self.0.list(folder)
        }
        fn walk(&self, folder: &str) -> io::Result<Vec<String>> {
            self.0.walk(folder)
        }
    }
    let reads = Arc::new(AtomicUsize::new(0));
    let mut app = support::app_with(MaquettePlugin::from_source(Counting(support::project(files()), reads.clone())));
    game::register(&mut app);
    for scene in ["soldier", "gun", "./soldier", "soldier"] {
        spawn(&mut app, scene);
    }
    assert_eq!(reads.load(Ordering::Relaxed), 2);
}

#[test]
fn a_scene_that_failed_is_read_again() {
    let files = support::project(json!({ "main": { "entities": { "a": { "instance": "late.scene.json" } } } }));
    let mut app = support::app_with(MaquettePlugin::from_source(files.clone()));
    assert!(app.world_mut().prepare("main.scene.json").is_err());
    support::put(&files, "late", json!({}));
    assert_eq!(app.world_mut().prepare("main.scene.json").unwrap().scene().entity_count(), 2);
}
