//! What hooks and observers make exists once, after a load and in a duplicate.

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_reflect::prelude::*;
use maquette::{Memory, prelude::*};
use serde_json::json;

use crate::{
    assets::update_until,
    game::{self, Health},
    support::{all_named, enter, named, put},
};

#[derive(Component, Reflect, Clone, Default)]
#[reflect(Component, Default)]
struct Torch {
    fuel: u8,
}

#[derive(Component, Reflect, Clone, Default, Debug, PartialEq)]
#[reflect(Component, Default)]
struct Flame(u8);

/// What only the observer can give a torch.
#[derive(Component)]
struct Lit(Entity);

#[derive(Resource, Reflect, Default)]
#[reflect(Resource, Default)]
struct Torches(u32);

fn torches() -> (App, Memory) {
    let torch = json!({ "components": { "Torch": {} } });
    let (mut app, files) =
        game::app_and_files(json!({ "spark": {}, "main": { "entities": { "a": torch, "b": torch } } }));
    app.register_type::<(Torch, Flame, Torches)>().init_resource::<Torches>().annotate::<Lit>(Transient);
    (app, files)
}

fn light(entity: Entity, commands: &mut Commands) {
    let flame = commands.spawn((Flame(1), ChildOf(entity))).id();
    commands.entity(entity).insert(Lit(flame));
}

fn with_observers() -> (App, Memory) {
    let (mut app, files) = torches();
    app.add_observer(
        |add: On<Add<Torch>>, mut torches: Query<&mut Torch>, mut count: ResMut<Torches>, mut commands: Commands| {
            torches.get_mut(add.entity).unwrap().fuel = 100;
            count.0 += 1;
            commands.entity(add.entity).insert(Health::default());
            light(add.entity, &mut commands);
        },
    );
    app.add_observer(|add: On<Add<Flame>>, mut commands: Commands| {
        commands.spawn((Name::new("smoke"), ChildOf(add.entity)));
    });
    (app, files)
}

fn flames(world: &World, torch: Entity) -> Vec<u8> {
    let children = world.get::<Children>(torch).into_iter().flatten();
    children.filter_map(|&child| Some(world.get::<Flame>(child)?.0)).collect()
}

/// The torch `a` burns low and has lost its health, and `b` has been put out.
fn play(world: &mut World) {
    let [a, b] = ["a", "b"].map(|name| named(world, name));
    let [low, out] = [a, b].map(|torch| world.get::<Lit>(torch).unwrap().0);
    world.entity_mut(low).insert(Flame(9));
    world.entity_mut(a).insert(Torch { fuel: 0 }).remove::<Health>();
    world.despawn(out);
}

fn assert_as_played(world: &mut World, level: Entity) {
    let [a, b] = ["a", "b"].map(|address| world.find(level, address).unwrap());
    assert_eq!((flames(world, a), flames(world, b)), (vec![9], vec![]));
    let flame = world.get::<Lit>(a).unwrap().0;
    assert_eq!((world.get(flame), world.get::<Children>(flame).unwrap().len()), (Some(&Flame(9)), 1));
    assert!(world.get::<Torch>(a).unwrap().fuel == 0 && world.get::<Health>(a).is_none());
}

#[test]
fn observers_leave_no_trace_on_what_is_loaded() {
    let (mut app, _) = with_observers();
    enter(&mut app, "main");
    let world = app.world_mut();
    play(world);
    for is_whole_game in [true, true, false, true] {
        let level = if is_whole_game {
            let save = world.save_game().unwrap();
            let level = world.load_game(save).unwrap().root.unwrap();
            assert_eq!(world.resource::<Torches>().0, 2);
            level
        } else {
            let state = world.save_level_state().unwrap();
            let level = world.replace_level(state).unwrap().root.unwrap();
            world.insert_resource(Torches(2));
            level
        };
        assert_as_played(world, level);
        assert_eq!(all_named(world, "smoke").len(), 1);
    }
}

#[test]
fn observers_leave_no_trace_on_a_duplicate() {
    let (mut app, _) = with_observers();
    let level = enter(&mut app, "main");
    let world = app.world_mut();
    play(world);
    let copy = world.duplicate(level).unwrap();
    assert_as_played(world, level);
    assert_as_played(world, copy);
}

#[test]
fn an_entity_that_an_update_adds_gets_what_its_observers_give() {
    let (mut app, _) = with_observers();
    enter(&mut app, "main");
    let save = app.world_mut().save_game().unwrap();
    let (mut app, files) = with_observers();
    let torch = json!({ "components": { "Torch": {} } });
    put(&files, "main", json!({ "entities": { "a": torch, "b": torch, "c": torch } }));
    let world = app.world_mut();
    world.load_game(save).unwrap();
    for name in ["a", "b", "c"] {
        let torch = named(world, name);
        assert_eq!((flames(world, torch), world.get::<Torch>(torch).unwrap().fuel), (vec![1], 100));
    }
}

#[test]
fn what_is_spawned_or_requested_when_ready_exists_once() {
    let (mut app, _) = torches();
    app.add_observer(|ready: On<Ready>, torches: Query<(), With<Torch>>, mut commands: Commands| {
        if torches.contains(ready.entity) {
            light(ready.entity, &mut commands);
            commands.request(Request::spawn(Placement::of("spark.scene.json").below(ready.entity)));
        }
    });
    enter(&mut app, "main");
    update_until(&mut app, |world| all_named(world, "spark").len() == 2);
    for _ in 0..2 {
        let save = app.world_mut().save_game().unwrap();
        assert_eq!(save.report, Report::default());
        app.world_mut().load_game(save).unwrap();
        for _ in 0..20 {
            app.update();
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        let world = app.world_mut();
        let a = named(world, "a");
        assert_eq!((flames(world, a), all_named(world, "spark").len()), (vec![1], 2));
    }
}

#[test]
fn what_is_spawned_for_a_scene_instance_exists_once() {
    let (mut app, _) = torches();
    app.add_observer(|ready: On<SceneInstanceReady>, mut commands: Commands| light(ready.root, &mut commands));
    app.world_mut().spawn((Name::new("holder"), SceneInstance::new("spark.scene.json")));
    let count = |app: &mut App| {
        app.update();
        app.world_mut().query::<&Flame>().iter(app.world()).count()
    };
    update_until(&mut app, |world| !all_named(world, "spark").is_empty());
    for _ in 0..2 {
        let save = app.world_mut().save_game().unwrap();
        app.world_mut().load_game(save).unwrap();
        assert_eq!(count(&mut app), 1);
    }
    let holder = named(app.world_mut(), "holder");
    app.world_mut().duplicate(holder).unwrap();
    assert_eq!(count(&mut app), 2);
}

#[test]
fn what_an_observer_relates_to_its_entity_is_listed_there_once_and_in_its_place() {
    #[derive(Component, Reflect)]
    #[reflect(Component)]
    #[relationship(relationship_target = Inventory)]
    struct HeldBy(Entity);
    #[derive(Component, Reflect)]
    #[reflect(Component)]
    #[relationship_target(relationship = HeldBy, linked_spawn)]
    struct Inventory(Vec<Entity>);
    let (mut app, _) = torches();
    app.register_type::<(HeldBy, Inventory)>().add_observer(|add: On<Add<Torch>>, mut commands: Commands| {
        commands.spawn((Name::new("match"), Flame(0), HeldBy(add.entity)));
    });
    enter(&mut app, "main");
    let world = app.world_mut();
    let [a, b] = ["a", "b"].map(|name| named(world, name));
    world.spawn((Name::new("rag"), HeldBy(a)));
    let given = world.get::<Inventory>(b).unwrap().0[0];
    world.entity_mut(given).insert(HeldBy(a));
    for _ in 0..2 {
        let save = world.save_game().unwrap();
        world.load_game(save).unwrap();
        let [a, b] = ["a", "b"].map(|name| named(world, name));
        let items = world.get::<Inventory>(a).unwrap().iter().map(|item| world.get::<Name>(item).unwrap().as_str());
        assert_eq!(items.collect::<Vec<_>>(), ["match", "rag", "match"]);
        assert!(world.get::<Inventory>(b).is_none());
    }
}
