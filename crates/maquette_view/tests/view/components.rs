//! Shapes, physics, the environment and budgets, with no GPU.

use bevy::prelude::*;
use maquette::{Code, prelude::*};
use maquette_core::{Library, Project};
use maquette_view::{OverBudget, Shape, avian3d::prelude::LinearVelocity};
use serde_json::{Value, json};

use crate::{carry_out, project, put_main, running, until};

fn yard() -> Value {
    json!({
        "camera": { "components": { "Camera3d": {}, "Transform": { "translation": [0, 2, 9] } } },
        "floor": { "components": { "Shape": { "Plane": [20, 20] }, "RigidBody": "Static", "Collider": "Auto", "Friction": { "static_coefficient": 1 } } },
        "player": { "components": {
            "Transform": { "translation": [0, 2, 0] }, "Shape": { "Sphere": 0.5 }, "Material": { "base_color": "#ff0000" },
            "RigidBody": "Dynamic", "Collider": "Auto", "Persistent": {},
        } },
    })
}

fn run(app: &mut App, frames: usize) {
    for _ in 0..frames {
        app.update();
    }
}

fn heights(world: &mut World, name: &str) -> Vec<f32> {
    let mut named = world.query::<(&Name, &Transform)>();
    named.iter(world).filter(|it| it.0.as_str() == name).map(|it| (it.1.translation.y * 10.0).round() / 10.0).collect()
}

#[test]
fn after_a_save_things_still_collide_there_is_one_player_and_the_file_has_no_engine_state() {
    let (mut app, _) = running(&project(yard()));
    run(&mut app, 10);
    let save = app.world_mut().save_game().unwrap();
    assert_eq!(save.report, Report::default());
    let file: Value = serde_json::from_slice(&save.bytes).unwrap();
    let overrides = file["entities"]["+level"]["overrides"].as_object().unwrap();
    assert!(overrides.values().all(|it| it.get("components").is_none()), "{file}");
    let changed: Vec<_> = overrides
        .iter()
        .flat_map(|(key, it)| it["patch"].as_object().unwrap().keys().map(move |name| format!("{key} {name}")))
        .collect();
    assert_eq!(changed, ["player Transform", "player LinearVelocity"], "{file:#}");
    carry_out(&mut app, Request::game(save));
    run(&mut app, 100);
    assert_eq!(heights(app.world_mut(), "player"), [0.5]);
}

#[test]
fn physics_pauses_with_the_tree_and_a_duplicate_is_a_body_of_its_own() {
    let (mut app, root) = running(&project(yard()));
    run(&mut app, 80);
    let world = app.world_mut();
    let copy = world.duplicate(world.find(root, "player").unwrap()).unwrap();
    world.get_mut::<Transform>(copy).unwrap().translation = vec3(3.0, 2.0, 0.0);
    world.resource_mut::<SceneTree>().wants_pause = true;
    run(&mut app, 2);
    let before = *app.world().get::<LinearVelocity>(copy).unwrap();
    run(&mut app, 20);
    assert_eq!(app.world().get(copy), Some(&before));
    assert!(app.world().get::<Transform>(copy).unwrap().translation.y > 1.9);
    app.world_mut().resource_mut::<SceneTree>().wants_pause = false;
    run(&mut app, 100);
    assert_eq!(heights(app.world_mut(), "player"), [0.5, 0.5]);
}

#[test]
fn equal_shapes_and_materials_are_shared_and_unused_meshes_are_freed() {
    let thing =
        |radius| json!({ "components": { "Shape": { "Sphere": radius }, "Material": { "base_color": "#123456" } } });
    let (mut app, root) = running(&project(json!({ "a": thing(1), "b": thing(1), "c": thing(-2) })));
    let things = ["a", "b", "c"].map(|address| app.world().entity(app.world().find(root, address).unwrap()));
    let [a, b, c] =
        things.map(|it| (it.get::<Mesh3d>().unwrap().id(), it.get::<MeshMaterial3d<StandardMaterial>>().unwrap().id()));
    assert!(a == b && a.0 != c.0 && a.1 == c.1);
    let changing = things[2].id();
    let before = app.world().resource::<Assets<Mesh>>().len();
    for size in 0..200 {
        app.world_mut().entity_mut(changing).insert(Shape::Box(Vec3::splat(size as f32)));
        app.update();
    }
    let meshes = app.world().resource::<Assets<Mesh>>();
    assert!(meshes.len() < before + 80 && meshes.contains(a.0));
}

#[test]
fn an_environment_applies_while_it_exists() {
    let camera = json!({ "components": { "Camera3d": {} } });
    let files = project(
        json!({ "camera": camera, "air": { "components": { "Environment": { "sky": "#0000ff", "fog": { "end": 30 } } } } }),
    );
    let (mut app, _) = running(&files);
    let state = |app: &mut App| {
        (app.world().resource::<ClearColor>().0, app.world_mut().query::<&DistanceFog>().iter(app.world()).count())
    };
    assert_eq!(state(&mut app), (Color::srgb(0.0, 0.0, 1.0), 1));
    put_main(&files, json!({ "camera": camera }));
    app.world_mut().reload_changed();
    app.update();
    assert_eq!(state(&mut app), (ClearColor::default().0, 0));
}

#[test]
fn a_scene_or_a_world_over_a_budget_is_reported_and_nothing_is_dropped() {
    let lamp = json!({ "components": { "PointLight": {}, "Shape": { "Sphere": 1 }, "Material": { "metallic": 1 } } });
    let files = project(json!({ "a": lamp, "b": lamp, "robot": { "instance": "robot.gltf" } }));
    files.insert("maquette.toml", "assets = '.'\n[budgets]\nlights = 1\nmesh_instances = 2\nmaterials = 2");
    let expected = "has 2 lights on a budget of 1, and 3 mesh instances on a budget of 2";
    let report = Library::open(Project::from_source(files.clone()).unwrap()).unwrap().check().report;
    assert!(report.is_success() && report.diagnostics()[0].message.ends_with(expected), "{report}");

    #[derive(Resource)]
    struct Heard(String);
    let (mut app, _) = running(&files);
    assert!(app.world_mut().prepare("main.scene.json").unwrap().report().has(Code::Budget));
    app.world_mut().spawn(PointLight::default());
    app.add_observer(|over: On<OverBudget>, mut commands: Commands| {
        commands.insert_resource(Heard(over.0.message.clone()))
    });
    until(&mut app, |world| world.contains_resource::<Heard>());
    assert!(app.world().resource::<Heard>().0.starts_with("the world has 3 lights on a budget of 1, and 3 mesh"));
}

#[test]
fn a_disabled_subtree_has_no_physics_and_no_camera_until_it_is_enabled() {
    let (mut app, root) = running(&project(yard()));
    let is_filming = |app: &mut App| app.world_mut().query::<&Camera>().single(app.world()).unwrap().is_active;
    app.world_mut().entity_mut(root).insert(ProcessMode::Disabled);
    run(&mut app, 60);
    assert!(heights(app.world_mut(), "player")[0] > 1.8 && !is_filming(&mut app));
    app.world_mut().entity_mut(root).remove::<ProcessMode>();
    run(&mut app, 100);
    assert_eq!((heights(app.world_mut(), "player"), is_filming(&mut app)), (vec![0.5], true));
}
