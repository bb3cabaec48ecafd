//! What saves make of physics, materials and UI, beyond what the twin test compares.

use avian3d::prelude::*;
use bevy::prelude::*;
use maquette::prelude::*;
use serde_json::{Value, json};

use crate::{carry_out, project, put_main, running, until};

fn metallic(world: &World, level: Entity) -> f32 {
    let material = world.get::<MeshMaterial3d<StandardMaterial>>(world.find(level, "orc").unwrap()).unwrap();
    world.resource::<Assets<StandardMaterial>>().get(material).unwrap().metallic
}

#[test]
fn a_change_to_a_material_is_saved_and_an_earlier_save_undoes_it() {
    for material in [json!({ "metallic": 0.25 }), json!("skin.asset.json")] {
        let skin = json!({ "maquette": 2, "type": "StandardMaterial", "value": { "metallic": 0.25 } });
        let files = project(json!({ "orc": { "components": { "Shape": { "Sphere": 1 }, "Material": material } } }));
        let files = files.with("skin.asset.json", skin.to_string());
        let (mut app, level) = running(&files);
        let world = app.world_mut();
        let early = world.save_game().unwrap();
        let material = world.get::<MeshMaterial3d<StandardMaterial>>(world.find(level, "orc").unwrap()).unwrap().id();
        world.resource_mut::<Assets<StandardMaterial>>().get_mut(material).unwrap().metallic = 1.0;
        let late = world.save_game().unwrap();
        let level = carry_out(&mut app, Request::game(early));
        assert_eq!(metallic(app.world(), level), 0.25);

        // Loading at once does not wait for the material, and a save made meanwhile still has the change.
        let mut app = crate::headless_app(MaquettePlugin::from_source(files));
        app.world_mut().load_game(late).unwrap();
        let again = app.world_mut().save_game().unwrap();
        let level = app.world_mut().load_game(again).unwrap().root.unwrap();
        until(&mut app, |world| world.is_ready(level));
        assert_eq!(metallic(app.world(), level), 1.0);
    }
}

#[test]
fn entities_that_share_a_material_that_code_made_go_on_sharing_it() {
    let files = project(json!({}));
    let (mut app, _) = running(&files);
    let world = app.world_mut();
    let [shared, equal]: [Handle<StandardMaterial>; 2] = [(); 2].map(|()| world.add_asset(Color::BLACK));
    for (name, material) in [("a", &shared), ("b", &shared), ("c", &equal)] {
        world.spawn((Name::new(name), MeshMaterial3d(material.clone())));
    }
    let save = world.save_game().unwrap();
    let materials = |world: &mut World| {
        world.load_game(&save).unwrap();
        let mut all = world.query::<(&Name, &MeshMaterial3d<StandardMaterial>)>();
        all.iter(world).sort::<&Name>().map(|it| it.1.id()).collect::<Vec<_>>()
    };
    assert_eq!(materials(world), [shared.id(), shared.id(), equal.id()]);
    let fresh = materials(running(&files).0.world_mut());
    assert!(fresh[0] == fresh[1] && fresh[1] != fresh[2]);
}

#[test]
fn an_update_moves_a_body_that_has_only_settled_and_turns_what_looks_at_a_point() {
    let yard = |x: f32| {
        json!({
            "floor": { "components": { "Collider": { "Box": [20, 1, 20] }, "RigidBody": "Static" } },
            "crate": { "components": { "Collider": { "Box": 1 }, "RigidBody": "Dynamic", "Transform": { "translation": [x, 1.005, 0] } } },
            "camera": { "components": { "Camera2d": {}, "LookAt": [1, 2, 3] } },
        })
    };
    let files = project(yard(0.0));
    let (mut app, level) = running(&files);
    until(&mut app, |world| world.get::<Sleeping>(world.find(level, "crate").unwrap()).is_some());
    let save = app.world_mut().save_game().unwrap();
    let file: Value = serde_json::from_slice(&save.bytes).unwrap();
    assert_eq!(file["entities"]["+level"]["overrides"]["camera"], Value::Null);
    put_main(&files, yard(4.0));
    let (mut app, _) = running(&files);
    let level = carry_out(&mut app, Request::game(save));
    assert_eq!(app.world().get::<Transform>(app.world().find(level, "crate").unwrap()).unwrap().translation.x, 4.0);
}

#[test]
fn each_shape_of_avians_collider_comes_back() {
    let points = vec![Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::Z];
    let shapes = [
        Collider::round_cuboid(1.0, 2.0, 3.0, 0.1),
        Collider::capsule(0.5, 2.0),
        Collider::cylinder(0.5, 2.0),
        Collider::cone(0.5, 2.0),
        Collider::triangle(Vec3::X, Vec3::Y, Vec3::Z),
        Collider::trimesh(points.clone(), vec![[0, 1, 2], [1, 2, 3]]),
        Collider::convex_hull(&points).unwrap(),
        Collider::heightfield(vec![vec![0.0, 1.0, 0.5], vec![0.2, 0.9, 0.0]], vec3(4.0, 1.0, 4.0)),
        Collider::voxels(Vec3::ONE, &[IVec3::ZERO, IVec3::Y]),
    ];
    let (mut app, _) = running(&project(json!({})));
    let world = app.world_mut();
    for (number, shape) in shapes.iter().enumerate() {
        world.spawn((Name::new(number.to_string()), shape.clone()));
    }
    let save = world.save_game().unwrap();
    assert_eq!(save.report, Report::default());
    world.load_game(save).unwrap();
    let nearest = |shape: &Collider| shape.project_point(Vec3::ZERO, Quat::IDENTITY, vec3(0.7, 3.0, 0.4), true).0;
    let loaded: Vec<_> =
        world.query::<(&Name, &Collider)>().iter(world).sort::<&Name>().map(|it| nearest(it.1)).collect();
    assert_eq!(loaded, shapes.iter().map(nearest).collect::<Vec<_>>());
}

#[test]
fn ui_that_cannot_be_saved_whole_is_named_and_left_alone() {
    #[derive(Component)]
    struct ScoreText;
    let (mut app, _) = running(&project(json!({})));
    let world = app.world_mut();
    let hud = world.spawn((Name::new("hud"), Node::default(), children![(Text::new("0"), ScoreText)])).id();
    let save = world.save_game().unwrap();
    assert!(
        save.report.diagnostics()[0].message.starts_with("the UI `/hud` is not saved, since `ScoreText` cannot be")
    );
    world.load_game(save).unwrap();
    assert!(world.get_entity(hud).is_ok() && world.query::<&Text>().iter(world).count() == 1);
}

#[test]
fn a_joint_on_a_disabled_body_loads_and_holds_once_that_moves_again() {
    let (mut app, _) = running(&project(json!({})));
    let world = app.world_mut();
    let hook = world.spawn((RigidBody::Static, Transform::IDENTITY)).id();
    let lamp = (Name::new("lamp"), RigidBody::Dynamic, Collider::sphere(0.2), Transform::from_xyz(0.0, -1.0, 0.0));
    let lamp = world.spawn(lamp).id();
    world.spawn(DistanceJoint::new(hook, lamp).with_limits(0.0, 1.0));
    app.update();
    app.world_mut().entity_mut(lamp).insert(RigidBodyDisabled);
    for _ in 0..2 {
        let save = app.world_mut().save_game().unwrap();
        app.world_mut().load_game(save).unwrap();
        app.update();
    }
    let world = app.world_mut();
    let lamp = world.query_filtered::<Entity, With<RigidBodyDisabled>>().single(world).unwrap();
    world.entity_mut(lamp).remove::<RigidBodyDisabled>();
    for _ in 0..60 {
        app.update();
    }
    assert!((app.world().get::<Transform>(lamp).unwrap().translation.y + 1.0).abs() < 0.01);
}

#[test]
fn the_changed_tiles_of_a_chunk_are_saved() {
    use bevy::sprite_render::{TileData, TilemapChunk, TilemapChunkTileData};
    let (mut app, _) = running(&project(json!({})));
    let world = app.world_mut();
    let chunk = TilemapChunk { chunk_size: uvec2(2, 1), tile_display_size: UVec2::ONE, ..default() };
    world.spawn((chunk, TilemapChunkTileData(vec![None, Some(TileData::from_tileset_index(7))])));
    let save = world.save_game().unwrap();
    assert_eq!(save.report, Report::default());
    world.load_game(save).unwrap();
    let tiles = world.query_filtered::<&TilemapChunkTileData, With<Mesh2d>>().single(world).unwrap();
    assert_eq!(tiles.iter().map(|tile| tile.map(|it| it.tileset_index)).collect::<Vec<_>>(), [None, Some(7)]);
}

#[test]
fn a_change_to_the_mesh_of_a_model_is_named() {
    let (mut app, _) = running(&project(json!({ "robot": { "instance": "robot.gltf" } })));
    app.update();
    let world = app.world_mut();
    assert_eq!(world.save_game().unwrap().report, Report::default());
    let mesh = world.query::<&Mesh3d>().single(world).unwrap().id();
    world.resource_mut::<Assets<Mesh>>().get_mut(mesh).unwrap().scale_by(Vec3::splat(2.0));
    app.update();
    assert!(app.world_mut().save_game().unwrap().report.to_string().contains("in the mesh of `robot.gltf"));
}

#[test]
fn a_change_to_an_image_is_named_unless_the_view_has_made_it() {
    let wall = json!({ "Shape": { "Box": 1 }, "Material": { "base_color_texture": "skin.png" } });
    let (mut app, _) = running(&project(json!({ "wall": { "components": wall } })));
    for _ in 0..3 {
        app.update();
    }
    let world = app.world_mut();
    assert_eq!(world.save_game().unwrap().report, Report::default());
    let skin: Handle<Image> = world.load_asset("skin.png");
    world.resource_mut::<Assets<Image>>().get_mut(&skin).unwrap().set_color_at(0, 0, Color::BLACK).unwrap();
    app.update();
    assert!(app.world_mut().save_game().unwrap().report.to_string().contains("in the image of `skin.png`"));
}

#[test]
fn any_field_of_a_models_light_is_saved() {
    let lamp = json!({
        "asset": { "version": "2.0" },
        "extensionsUsed": ["KHR_lights_punctual"],
        "extensions": { "KHR_lights_punctual": { "lights": [{ "type": "point" }] } },
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "name": "Bulb", "extensions": { "KHR_lights_punctual": { "light": 0 } } }],
    });
    let files = project(json!({ "lamp": { "instance": "lamp.gltf" } })).with("lamp.gltf", lamp.to_string());
    let (mut app, _) = running(&files);
    let world = app.world_mut();
    world.query::<&mut PointLight>().single_mut(world).unwrap().range = 3.0;
    let save = world.save_game().unwrap();
    carry_out(&mut app, Request::game(save));
    let world = app.world_mut();
    assert_eq!(world.query::<&PointLight>().single(world).unwrap().range, 3.0);
}

#[test]
fn a_change_to_an_inline_material_survives_an_update_of_another_field() {
    let orc =
        |roughness: f32| json!({ "orc": { "components": { "Material": { "perceptual_roughness": roughness } } } });
    let (mut app, level) = running(&project(orc(0.1)));
    let world = app.world_mut();
    let material = world.get::<MeshMaterial3d<StandardMaterial>>(world.find(level, "orc").unwrap()).unwrap().id();
    world.resource_mut::<Assets<StandardMaterial>>().get_mut(material).unwrap().metallic = 1.0;
    let save = world.save_game().unwrap();
    let (mut app, _) = running(&project(orc(0.2)));
    let level = carry_out(&mut app, Request::game(save));
    assert_eq!(metallic(app.world(), level), 1.0);
}

#[test]
fn what_is_spawned_when_ready_exists_once_also_if_the_assets_load_later() {
    let files = project(json!({ "robot": { "instance": "robot.gltf" } }));
    let game = || {
        let mut app = crate::headless_app(MaquettePlugin::from_source(files.clone()));
        app.add_observer(|ready: On<Ready>, levels: Query<(), With<Level>>, mut commands: Commands| {
            if levels.contains(ready.entity) {
                commands.spawn((Name::new("sun"), PointLight::default()));
            }
        });
        app
    };
    let mut app = game();
    carry_out(&mut app, Request::level("main.scene.json"));
    let save = app.world_mut().save_game().unwrap();
    let mut app = game();
    let level = app.world_mut().load_game(save).unwrap().root.unwrap();
    assert!(!app.world().is_ready(level));
    until(&mut app, |world| world.is_ready(level));
    assert_eq!(app.world_mut().query::<&PointLight>().iter(app.world()).count(), 1);
}

#[test]
fn what_the_game_has_removed_from_a_shape_or_a_model_stays_removed() {
    let files =
        project(json!({ "box": { "components": { "Shape": { "Box": 1 } } }, "robot": { "instance": "robot.gltf" } }));
    let (mut app, level) = running(&files);
    let world = app.world_mut();
    let part = world.query_filtered::<Entity, With<maquette_view::PartOf>>().single(world).unwrap();
    world.despawn(part);
    let shape = world.find(level, "box").unwrap();
    world.entity_mut(shape).remove::<Mesh3d>();
    world.duplicate(shape).unwrap();
    for _ in 0..2 {
        let save = app.world_mut().save_game().unwrap();
        carry_out(&mut app, Request::game(save));
        app.update();
        assert_eq!(app.world_mut().query::<&Mesh3d>().iter(app.world()).count(), 0);
    }
}

#[test]
fn the_sky_and_the_fog_that_the_game_has_changed_outlast_the_environment() {
    let files = project(json!({ "a": { "components": { "Environment": { "fog": {} }, "Camera3d": {} } } }));
    let (mut app, _) = running(&files);
    let world = app.world_mut();
    assert!(!String::from_utf8(world.save_game().unwrap().bytes).unwrap().contains("Fog"));
    world.resource_mut::<ClearColor>().0 = Color::WHITE;
    world.query::<&mut DistanceFog>().single_mut(world).unwrap().color = Color::BLACK;
    let save = world.save_game().unwrap();
    let (mut app, _) = running(&files);
    carry_out(&mut app, Request::game(save));
    let world = app.world_mut();
    assert_eq!(world.query::<&DistanceFog>().single(world).unwrap().color, Color::BLACK);
    assert_eq!(world.resource::<ClearColor>().0, Color::WHITE);
}

#[test]
fn a_duplicated_node_of_a_model_keeps_its_mesh() {
    let (mut app, level) = running(&project(json!({ "robot": { "instance": "robot.gltf" } })));
    let body = app.world().find(level, "robot/Body").unwrap();
    app.world_mut().duplicate(body).unwrap();
    for _ in 0..2 {
        let save = app.world_mut().save_game().unwrap();
        assert_eq!(save.report, Report::default());
        carry_out(&mut app, Request::game(save));
        let world = app.world_mut();
        let meshes: Vec<_> = world.query::<&Mesh3d>().iter(world).map(|mesh| mesh.id()).collect();
        assert!(meshes.len() == 2 && meshes[0] == meshes[1]);
    }
}

/// How many collisions have started, and how many have ended.
#[derive(Resource, Reflect, Default, Clone, Copy, Debug, PartialEq)]
#[reflect(Resource)]
struct Collisions(usize, usize);

fn counting_collisions(files: &maquette::Memory) -> App {
    let mut app = crate::headless_app(MaquettePlugin::from_source(files.clone()));
    app.register_type::<Collisions>().init_resource::<Collisions>().add_systems(
        Update,
        |mut started: MessageReader<CollisionStart>,
         mut ended: MessageReader<CollisionEnd>,
         mut all: ResMut<Collisions>| {
            *all = Collisions(all.0 + started.read().count(), all.1 + ended.read().count());
        },
    );
    app
}

#[test]
fn a_collision_starts_and_ends_once_wherever_the_game_is_saved() {
    let files = project(json!({
        "trap": { "components": { "Collider": { "Box": 1 }, "Sensor": {}, "CollisionEventsEnabled": {} } },
        "ball": { "components": { "Collider": { "Sphere": 0.25 }, "RigidBody": "Dynamic", "GravityScale": 0,
            "LinearVelocity": [16, 0, 0], "Transform": { "translation": [-1.6, 0, 0] } } },
    }));
    let mut played = counting_collisions(&files);
    played.world_mut().replace_level("main.scene.json").unwrap();
    let mut saves = Vec::new();
    for _ in 0..16 {
        played.update();
        saves.push((played.world_mut().save_game().unwrap(), *played.world().resource::<Collisions>()));
    }
    assert!(saves.iter().any(|(_, counts)| *counts == Collisions(1, 0)));
    assert_eq!(saves[15].1, Collisions(1, 1));

    // Each save is first loaded over a game in which the ball is in the trap.
    let (inside, _) = saves.iter().find(|(_, counts)| *counts == Collisions(1, 0)).unwrap();
    for (frame, (save, _)) in saves.iter().enumerate() {
        assert!(save.report.diagnostics().is_empty(), "{}", save.report);
        played.world_mut().load_game(inside).unwrap();
        played.update();
        played.world_mut().load_game(save).unwrap();
        for _ in 0..16 {
            played.update();
        }
        assert_eq!(*played.world().resource::<Collisions>(), Collisions(1, 1), "saved in frame {frame}");
    }
}

#[test]
fn a_swap_gives_an_entity_the_parts_of_its_new_model_alone() {
    let mut other: Value = serde_json::from_slice(&crate::art::robot(false)).unwrap();
    other["nodes"][0]["name"] = "Torso".into();
    let files = project(json!({ "robot": { "instance": "robot.gltf" } })).with("other.gltf", other.to_string());
    let (mut app, level) = running(&files);
    let robot = app.world().find(level, "robot").unwrap();
    let drawn = |world: &mut World| -> Vec<String> {
        world.query::<&Mesh3d>().iter(world).map(|mesh| mesh.0.path().unwrap().path().display().to_string()).collect()
    };
    for scene in ["other.gltf", "", "robot.gltf"] {
        app.world_mut().swap_scene(robot, scene).unwrap();
        until(&mut app, |world| drawn(world).concat() == scene);
    }
}

#[test]
fn what_the_next_step_of_physics_starts_from_is_saved() {
    let files = project(json!({}));
    let (mut app, _) = running(&files);
    let body = |name: &'static str, x| {
        (Name::new(name), RigidBody::Dynamic, Collider::sphere(0.5), Transform::from_xyz(x, 0.0, 0.0))
    };
    let world = app.world_mut();
    world.spawn((body("eased", 0.0), TransformInterpolation, LinearVelocity(Vec3::Z * 10.0)));
    let [moved, pushed] = [body("moved", 5.0), body("pushed", 10.0)].map(|body| world.spawn(body).id());
    for _ in 0..4 {
        app.update();
    }
    let world = app.world_mut();
    world.get_mut::<Position>(moved).unwrap().y = 50.0;
    let mut forces = world.query::<Forces>();
    let mut forces = forces.get_mut(world, pushed).unwrap();
    forces.apply_force(Vec3::Y * 200.0);
    forces.apply_local_force(Vec3::X * 100.0);
    let save = world.save_game().unwrap();
    assert_eq!(save.report, Report::default());

    let (mut twin, _) = running(&files);
    twin.world_mut().load_game(save).unwrap();
    let [played, loaded] = [&mut app, &mut twin].map(|app| {
        for _ in 0..8 {
            app.update();
        }
        let mut bodies = app.world_mut().query::<(&Name, &Position)>();
        bodies.iter(app.world()).sort::<&Name>().map(|(_, position)| position.0).collect::<Vec<_>>()
    });
    assert!(played[1].y > 49.0 && played[2].y > 0.0, "{played:?}");
    assert!(played.iter().zip(&loaded).all(|(a, b)| a.distance(*b) < 1e-3), "{played:?} and {loaded:?}");
}

#[test]
fn what_reflection_ignores_of_the_engines_types_comes_back_and_a_sprite_draws_no_warning() {
    let files = project(json!({}));
    let (mut app, _) = running(&files);
    let world = app.world_mut();
    let leaf = world.add_asset(StandardMaterial { cull_mode: None, ..default() });
    world.spawn(MeshMaterial3d::<StandardMaterial>(leaf));
    world
        .spawn((Transform::IDENTITY, ShapeCaster::new(Collider::sphere(0.2), Vec3::ZERO, Quat::IDENTITY, Dir3::NEG_Y)));
    world.spawn(Sprite::from_color(Color::BLACK, Vec2::ONE));
    world.spawn((Collider::sphere(1.0), Transform::from_xyz(0.0, -5.0, 0.0), ActiveCollisionHooks::FILTER_PAIRS));
    world.spawn((Camera3d::default(), bevy::camera::Exposure { ev100: 3.0 }));
    app.update();
    let save = app.world_mut().save_game().unwrap();
    assert_eq!(save.report, Report::default());

    let (mut app, _) = running(&files);
    app.world_mut().load_game(save).unwrap();
    app.update();
    let world = app.world_mut();
    let caster = world.query::<&ShapeCaster>().single(world).unwrap();
    assert_eq!(caster.shape.shape().as_ball().unwrap().radius, 0.2);
    let leaf = world.query::<&MeshMaterial3d<StandardMaterial>>().single(world).unwrap();
    assert_eq!(world.resource::<Assets<StandardMaterial>>().get(leaf).unwrap().cull_mode, None);
    assert_eq!(world.query::<&ActiveCollisionHooks>().single(world).unwrap(), &ActiveCollisionHooks::FILTER_PAIRS);
    assert_eq!(world.query::<&bevy::camera::Exposure>().single(world).unwrap().ev100, 3.0);
    assert_eq!(world.query::<(&Sprite, &Mesh2d)>().iter(world).count(), 1);
}

#[test]
fn delayed_commands_are_named_by_a_save_and_end_with_their_game() {
    let (mut app, _) = running(&project(json!({})));
    let world = app.world_mut();
    let early = world.save_game().unwrap();
    world.commands().delayed().secs(0.05).spawn(PointLight::default());
    world.flush();
    assert!(world.save_game().unwrap().report.to_string().contains("delayed commands are waiting"));
    world.load_game(early).unwrap();
    for _ in 0..10 {
        app.update();
    }
    assert_eq!(app.world_mut().query::<&PointLight>().iter(app.world()).count(), 0);
}

#[test]
fn an_argument_for_one_field_of_a_material_follows_the_materials_file() {
    let skin = |metallic: f32| {
        json!({ "maquette": 2, "type": "StandardMaterial", "value": { "metallic": metallic } }).to_string()
    };
    let orc = json!({
        "maquette": 2,
        "params": { "gloss": { "sets": [{ "component": "Material", "field": "reflectance" }] } },
        "components": { "Shape": { "Sphere": 1 }, "Material": "skin.asset.json" },
    });
    let files = project(json!({ "orc": { "instance": "orc.scene.json" } })).with("orc.scene.json", orc.to_string());
    let files = files.with("skin.asset.json", skin(0.25));
    let (mut app, level) = running(&files);
    let orc = app.world().find(level, "orc").unwrap();
    app.world_mut().set_arg(orc, "gloss", 1.0).unwrap();
    files.insert("skin.asset.json", skin(0.75));
    app.world_mut().reload_changed().unwrap();
    until(&mut app, |world| {
        let material = world
            .resource::<Assets<StandardMaterial>>()
            .get(world.get::<MeshMaterial3d<StandardMaterial>>(orc).unwrap());
        material.is_some_and(|it| (it.metallic, it.reflectance) == (0.75, 1.0))
    });
}

#[test]
fn a_game_that_is_loaded_at_once_has_its_hits_and_waits_for_its_colliders() {
    let floor = json!({ "instance": "robot.gltf", "components": { "Collider": "Triangles", "RigidBody": "Static" } });
    let files = project(json!({ "robot": floor }));
    let (mut app, _) = running(&files);
    let world = app.world_mut();
    world.spawn((Transform::from_xyz(0.2, 0.2, 1.0), RayCaster::new(Vec3::ZERO, Dir3::NEG_Z)));
    world.spawn((Transform::from_xyz(9.0, 0.0, 0.0), RigidBody::Dynamic, Collider::sphere(0.5), Name::new("ball")));
    until(&mut app, |world| world.query::<&RayHits>().single(world).unwrap().len() == 1);
    let save = app.world_mut().save_game().unwrap();

    let mut app = crate::headless_app(MaquettePlugin::from_source(files));
    let level = app.world_mut().load_game(save).unwrap().root.unwrap();
    let speed = |world: &mut World| world.query::<&LinearVelocity>().iter(world).map(|it| it.y).sum::<f32>();
    let saved_speed = speed(app.world_mut());
    until(&mut app, |world| {
        assert_eq!(world.query::<&RayHits>().single(world).unwrap().len(), 1);
        assert_eq!(speed(world), saved_speed);
        world.is_ready(level)
    });
    until(&mut app, |world| speed(world) < saved_speed);
}

#[test]
fn no_mesh_and_no_collider_outlasts_what_it_was_made_from() {
    let with_node = |name: &str| {
        let mut model: Value = serde_json::from_slice(&crate::art::robot(false)).unwrap();
        model["nodes"][0]["name"] = name.into();
        model["nodes"][0]["translation"] = json!([0, 1, 0]);
        model.to_string()
    };
    let files = project(json!({ "robot": { "instance": "robot.gltf", "components": { "Collider": "Auto" } } }));
    let files = files.with("robot.gltf", with_node("Body"));
    let (mut app, level) = running(&files);
    let robot = app.world().find(level, "robot").unwrap();
    files.insert("robot.gltf", with_node("Torso"));
    app.world_mut().reload_changed().unwrap();
    until(&mut app, |world| {
        let parents: Vec<_> =
            world.query_filtered::<&ChildOf, With<Mesh3d>>().iter(world).map(ChildOf::parent).collect();
        parents == [world.find(robot, "Torso").unwrap()] && world.get::<Collider>(robot).is_some()
    });
    app.world_mut().swap_scene(robot, "").unwrap();
    until(&mut app, |world| world.get::<Collider>(robot).is_none());
}
