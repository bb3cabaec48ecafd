//! A random game, with physics, joints, clips, UI, timers, observers, states and level switches.

use avian3d::prelude::*;
use bevy::{ecs::entity_disabling::Disabled, prelude::*};
use maquette::{Memory, prelude::*};
use maquette_view::Clip;
use serde_json::{Map, json};

use crate::carry_out;

pub struct Dice(pub u64);

impl Dice {
    pub fn roll(&mut self, sides: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % sides
    }
}

/// Its entity goes when the time is up.
#[derive(Component, Reflect)]
#[reflect(Component)]
struct Fuse {
    timer: Timer,
    lit_by: Entity,
}

/// Its entity is disabled until the time is up.
#[derive(Component, Reflect)]
#[reflect(Component)]
struct Pooled(Timer);

/// An observer gives it a flame.
#[derive(Component, Reflect, Default)]
#[reflect(Component, Default)]
struct Torch;

#[derive(Component, Reflect, Default)]
#[reflect(Component, Default)]
struct Flame(f32);

#[derive(Resource, Reflect, Default)]
#[reflect(Resource, Default)]
struct Tally {
    things: u32,
    torches: u32,
}

#[derive(Resource, Reflect, Default)]
#[reflect(Resource, Default)]
struct Curse;

#[derive(States, Reflect, Clone, Debug, Default, PartialEq, Eq, Hash)]
enum Daytime {
    #[default]
    Day,
    Night,
}

pub fn plugin(app: &mut App) {
    app.init_resource::<Tally>().init_resource::<Curse>().init_state::<Daytime>().register_state::<Daytime>();
    app.add_observer(|add: On<Add<Torch>>, mut tally: ResMut<Tally>, mut commands: Commands| {
        tally.torches += 1;
        commands.spawn((Flame(0.0), PointLight::default(), ChildOf(add.entity)));
    });
    app.add_systems(OnEnter(Daytime::Night), |mut commands: Commands| {
        commands.spawn((Name::new("moon"), Transform::IDENTITY, DespawnOnExit(Daytime::Night)));
    });
    app.add_systems(
        Update,
        |mut pool: Query<(Entity, &mut Pooled), With<Disabled>>, time: Res<Time>, mut commands: Commands| {
            for (entity, mut pooled) in &mut pool {
                if pooled.0.tick(time.delta()).is_finished() {
                    commands.entity(entity).remove::<(Disabled, Pooled)>();
                }
            }
        },
    );
    app.add_systems(Update, |mut flames: Query<&mut Flame>, time: Res<Time>| {
        for mut flame in &mut flames {
            flame.0 += time.delta_secs();
        }
    });
    app.add_systems(Update, |mut fuses: Query<(Entity, &mut Fuse)>, time: Res<Time>, mut commands: Commands| {
        for (entity, mut fuse) in &mut fuses {
            if fuse.timer.tick(time.delta()).is_finished() {
                commands.entity(entity).try_despawn();
            }
        }
    });
}

/// Two levels, called `0` and `1`.
pub fn project(seed: u64) -> Memory {
    let mut dice = Dice(!seed);
    let files = crate::project(json!({}));
    for level in 0..2 {
        let mut entities = Map::new();
        let mut add = |key: &str, components| entities.insert(key.into(), json!({ "components": components }));
        add(
            "floor",
            json!({ "Shape": { "Box": [900, 1, 20] }, "Collider": "Auto", "RigidBody": "Static", "Transform": { "translation": [0, -0.5, 0] } }),
        );
        add("camera", json!({ "Camera3d": {}, "LookAt": [0, 0, 0], "Transform": { "translation": [0, 2, 9] } }));
        add(
            "pooled",
            json!({ "Shape": { "Box": 1 }, "Collider": "Auto", "RigidBody": "Dynamic", "Transform": { "translation": [0, 0.5, 5] } }),
        );
        add("sky", json!({ "Environment": { "sky": "#203040", "fog": {} } }));
        add("list", json!({ "Node": { "flex_direction": "Column" } }));
        for number in 0..1 + dice.roll(3) {
            let place = json!({ "translation": [-5 - 3 * number as i32, 0.5 + dice.roll(3) as f32, 0] });
            let material = json!({ "metallic": number as f32 / 4.0 });
            add(
                &format!("crate{number}"),
                json!({ "Shape": {"Box": 1}, "Material": material, "Collider": "Auto", "RigidBody": "Dynamic", "Transform": place }),
            );
            add(&format!("torch{number}"), json!({ "Torch": {}, "Transform": {} }));
        }
        let clip = json!({ "play": "robot.gltf#Clip/Wave", "repeat": dice.roll(2) == 0, "speed": 1 + dice.roll(3) });
        entities.insert("robot".into(), json!({ "instance": "robot.gltf", "components": { "Clip": clip } }));
        files.insert(format!("{level}.scene.json"), json!({ "maquette": 2, "entities": entities }).to_string());
    }
    files
}

/// One entity with a component, chosen in a way that does not depend on IDs.
fn pick<C: Component>(world: &mut World, dice: &mut Dice) -> Option<Entity> {
    let mut all: Vec<_> = world.query_filtered::<(&Name, Entity), With<C>>().iter(world).collect();
    all.sort();
    all.get(dice.roll(all.len().max(1))).map(|it| it.1)
}

/// Does one thing that a game's code might.
pub fn act(app: &mut App, dice: &mut Dice) -> Option<()> {
    let world = app.world_mut();
    world.resource_mut::<Tally>().things += 1;
    let number = world.resource::<Tally>().things;
    let name = Name::new(format!("thing{number}"));
    // Each body has a place of its own, since a heap of them would be chaotic.
    let place = Transform::from_xyz(5.0 * number as f32, 1.0 + dice.roll(2) as f32, 0.0);
    let level = pick::<Level>(world, dice)?;
    match dice.roll(22) {
        0 | 1 => {
            let mesh = Mesh3d(world.add_asset(Cuboid::from_length(1.0)));
            let material =
                MeshMaterial3d::<StandardMaterial>(world.add_asset(Color::srgb(0.1 * number as f32, 0.0, 0.0)));
            let shapes = [
                Collider::sphere(0.5),
                Collider::cuboid(1.0, 1.0, 1.0),
                Collider::compound(vec![(Vec3::Y, Quat::IDENTITY, Collider::cuboid(1.0, 1.0, 1.0))]),
            ];
            world.spawn((
                name,
                place,
                mesh,
                material,
                RigidBody::Dynamic,
                shapes[dice.roll(3)].clone(),
                MaxLinearSpeed(3.0),
            ));
        }
        2 => {
            let hook =
                world.spawn((name, place.with_translation(place.translation + 5.0 * Vec3::Y), RigidBody::Static)).id();
            let place = place.with_translation(place.translation + vec3(1.0, 4.0, 0.0));
            let lamp = world
                .spawn((Name::new(format!("lamp{number}")), place, RigidBody::Dynamic, Collider::sphere(0.2)))
                .id();
            world.spawn((Name::new(format!("joint{number}")), DistanceJoint::new(hook, lamp).with_limits(0.0, 1.5)));
        }
        3 => {
            let body = pick::<RigidBody>(world, dice).filter(|&body| world.get(body) == Some(&RigidBody::Dynamic))?;
            world.entity_mut(body).insert(RigidBodyDisabled);
        }
        4 => {
            world.resource_mut::<Gravity>().0.y = -5.0 - dice.roll(5) as f32;
            world.resource_mut::<ClearColor>().0 = Color::WHITE;
            world.get_mut::<DistanceFog>(world.find(level, "camera")?)?.color = Color::BLACK;
        }
        5 => {
            let list = world.find(level, "list")?;
            world.spawn((name, Text::new("Potion"), TextColor(Color::BLACK), ChildOf(list)));
        }
        6 => _ = world.spawn((name, Node { width: px(number), ..default() }, children![Text::new("Score")])),
        7 => {
            let fuse = Fuse {
                timer: Timer::from_seconds(0.3 * (1 + dice.roll(9)) as f32, TimerMode::Once),
                lit_by: pick::<Torch>(world, dice)?,
            };
            world.spawn((name, fuse));
        }
        8 => _ = world.spawn((name, Torch, place, Persistent)),
        9 => {
            let torch = pick::<Torch>(world, dice)?;
            if dice.roll(2) == 0 {
                world.despawn(torch);
            } else {
                world.entity_mut(torch).despawn_children();
            }
        }
        10 => {
            let material = world.get::<MeshMaterial3d<StandardMaterial>>(world.find(level, "crate0")?)?.id();
            world.resource_mut::<Assets<StandardMaterial>>().get_mut(material)?.reflectance = 0.01 * number as f32;
        }
        11 => {
            let wheel = world.find(level, "robot/Wheel")?;
            world.get_mut::<Transform>(wheel)?.translation.z = number as f32;
        }
        12 => {
            let robot = world.find(level, "robot")?;
            let clip = world.get::<Clip>(robot)?.play.clone();
            if dice.roll(2) == 0 {
                world.entity_mut(robot).remove::<Clip>();
            }
            let (graph, nodes) = AnimationGraph::from_clips([clip.clone(), clip]);
            let mut player = AnimationPlayer::default();
            player.play(nodes[0]).repeat().set_weight(0.3);
            player.play(nodes[1]).repeat().set_speed(0.5);
            let graph = AnimationGraphHandle(world.add_asset(graph));
            world.entity_mut(robot).insert((player, graph));
        }
        13 => {
            let robot = world.find(level, ["robot", "crate0", "camera"][dice.roll(3)])?;
            world.entity_mut(robot).insert([ProcessMode::Disabled, ProcessMode::Inherit][dice.roll(2)]);
        }
        14 => {
            world.remove_resource::<Curse>();
            world.resource_mut::<NextState<Daytime>>().set([Daytime::Day, Daytime::Night][dice.roll(2)].clone());
        }
        15 | 16 => {
            let part = world
                .get::<Children>(world.find(level, "robot/Body")?)?
                .iter()
                .find(|&it| world.get::<Mesh3d>(it).is_some())?;
            let material = MeshMaterial3d::<StandardMaterial>(world.add_asset(Color::BLACK));
            match dice.roll(6) {
                0 => _ = world.entity_mut(part).insert(material),
                2 => _ = world.entity_mut(part).remove::<MeshMaterial3d<StandardMaterial>>(),
                3 => _ = world.entity_mut(part).insert((name, ChildOf(level))),
                1 => _ = world.entity_mut(part).insert(Flame(1.0)),
                _ => _ = world.spawn((name, place, ChildOf(part))),
            }
        }
        17 => {
            let body = world.find(level, "crate0")?;
            let mesh = Mesh3d(world.add_asset(Sphere::new(0.5)));
            world.entity_mut(body).insert((mesh, Collider::sphere(0.5)));
        }
        18 => {
            let mut player = world.get_mut::<AnimationPlayer>(world.find(level, "robot")?)?;
            _ = if dice.roll(2) == 0 { player.adjust_speeds(0.5) } else { player.stop_all() };
        }
        19 | 20 => {
            let pooled = world.find(level, "pooled")?;
            world.entity_mut(pooled).insert((Disabled, Pooled(Timer::from_seconds(1.0, TimerMode::Once))));
        }
        _ => _ = carry_out(app, Request::level(format!("{}.scene.json", dice.roll(2)))),
    }
    Some(())
}

/// Moves what the game has spawned below the level, and gives that.
pub fn gather_in_level(app: &mut App) -> Entity {
    let world = app.world_mut();
    let level = pick::<Level>(world, &mut Dice(0)).unwrap();
    let mut roots = world.query_filtered::<(&Name, Entity), (Without<ChildOf>, Without<Level>, Without<Node>)>();
    let mut roots: Vec<_> = roots.iter(world).map(|(name, root)| (name.clone(), root)).collect();
    roots.sort();
    for (_, root) in roots.into_iter().filter(|(name, _)| !name.contains("Gizmo")) {
        world.entity_mut(root).insert(ChildOf(level));
    }
    level
}
