//! Instances of models, with no GPU.

use bevy::prelude::*;
use maquette::prelude::*;
use maquette_view::{Clip, PartOf};
use serde_json::{Value, json};

use crate::{art, project, put_main, running, until};

fn waving() -> Value {
    json!({ "instance": "robot.gltf", "components": { "Clip": { "play": "robot.gltf#Clip/Wave" } } })
}

/// For each primitive, whether its material has a texture.
fn textured(world: &mut World) -> Vec<bool> {
    let mut parts = world.query_filtered::<&MeshMaterial3d<StandardMaterial>, With<PartOf>>();
    parts
        .iter(world)
        .map(|it| {
            world.resource::<Assets<StandardMaterial>>().get(it).is_some_and(|it| it.base_color_texture.is_some())
        })
        .collect()
}

#[test]
fn a_node_can_be_repainted_and_removed_while_the_game_runs() {
    let robot = |body| json!({ "robot": { "instance": "robot.gltf", "overrides": { "Body": body } } });
    let files = project(robot(json!({ "components": { "Material": { "metallic": 1 } } })));
    let (mut app, _) = running(&files);
    assert_eq!(textured(app.world_mut()), [false]);
    for (body, expected) in [(json!({}), vec![true]), (json!({ "removed": true }), vec![]), (json!({}), vec![true])] {
        put_main(&files, robot(body));
        app.world_mut().reload_changed().unwrap();
        until(&mut app, |world| textured(world) == expected);
    }
}

#[test]
fn a_clip_moves_the_nodes_of_each_copy_and_pauses() {
    let (mut app, root) = running(&project(json!({ "robot": waving() })));
    let robot = app.world().find(root, "robot").unwrap();
    let copy = app.world_mut().duplicate(robot).unwrap();
    app.world_mut().entity_mut(robot).insert(ProcessMode::Disabled);
    let arm = |world: &World, root| world.get::<Transform>(world.find(root, "Arm").unwrap()).unwrap().translation.y;
    until(&mut app, |world| arm(world, copy) > 1.5);
    assert!(arm(app.world(), robot) < 0.2);
    assert_eq!(textured(app.world_mut()), [true, true]);
}

#[test]
fn a_model_collides_as_its_triangles() {
    let flat = json!({ "rotation": [-0.5, 0.5, 0.5, 0.5], "scale": [9, 9, 9], "translation": [3, 0, 3] });
    let floor = json!({ "instance": "robot.gltf", "components": { "RigidBody": "Static", "Collider": "Triangles" }, "overrides": { "Body": { "patch": { "Transform": flat } } } });
    let ball = json!({ "components": { "Transform": { "translation": [0, 2, 0] }, "RigidBody": "Dynamic", "Collider": { "Sphere": 1 } } });
    let (mut app, root) = running(&project(json!({ "floor": floor, "ball": ball })));
    for _ in 0..100 {
        app.update();
    }
    let height = app.world().get::<Transform>(app.world().find(root, "ball").unwrap()).unwrap().translation.y;
    assert!((height - 1.0).abs() < 0.05, "{height}");
}

#[test]
fn a_clip_stays_the_same_when_its_model_is_exported_in_another_order() {
    let files = project(json!({ "robot": waving() }));
    let (mut app, root) = running(&files);
    files.insert("robot.gltf", art::robot(true));
    assert!(app.world_mut().reload_changed().unwrap().report.is_success());
    let robot = app.world().find(root, "robot").unwrap();
    assert_eq!(app.world().get::<Clip>(robot).unwrap().play.path().unwrap().label(), Some("Animation1"));
    assert_eq!(app.world_mut().field(robot, "Clip.play").unwrap(), "robot.gltf#Clip/Wave");
    until(&mut app, |world| world.get::<Transform>(world.find(robot, "Arm").unwrap()).unwrap().translation.y > 2.0);
    assert_eq!(textured(app.world_mut()), [true]);
}
