//! A save holds whatever the game can observe.

use std::time::Duration;

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_math::{Dir3, IVec2};
use bevy_platform::collections::HashMap;
use bevy_reflect::prelude::*;
use bevy_state::{app::StatesPlugin, prelude::*};
use bevy_transform::prelude::*;
use maquette::{Bookkeeping, Code, Derives, Phase, prelude::*};
use serde_json::json;

use crate::{
    assets::update_until,
    game::{self, DistanceTo, Health, Weather},
    support::{all_named, carry_out, codes, enter, named},
};

fn town() -> App {
    let mut app = game::app(json!({ "main": { "resources": { "Weather": {} }, "entities": {
        "sword": { "components": { "Health": {} } }, "a": {}, "b": {}, "c": {},
    } } }));
    enter(&mut app, "main");
    app
}

fn save_and_load(world: &mut World) -> Report {
    let save = world.save_game().unwrap();
    assert_eq!(world.load_game(&save).unwrap().report, Report::default());
    save.report
}

fn names(world: &World, entities: impl Iterator<Item = Entity>) -> Vec<String> {
    entities.map(|entity| world.get::<Name>(entity).unwrap().to_string()).collect()
}

#[test]
fn a_root_with_only_a_name_is_saved_for_what_stands_below_it() {
    let mut app = town();
    let world = app.world_mut();
    let bag = world.spawn(Name::new("bag")).id();
    let sword = named(world, "sword");
    world.entity_mut(sword).insert(ChildOf(bag));
    world.spawn((Name::new("potion"), Health::default(), ChildOf(bag)));
    assert_eq!(save_and_load(world), Report::default());
    let bag = named(world, "bag");
    assert_eq!(names(world, world.get::<Children>(bag).unwrap().iter()), ["sword", "potion"]);
}

#[test]
fn bookkeeping_is_left_alone_by_its_type() {
    #[derive(Component)]
    struct Pool;
    let mut unaware = game::app(json!({}));
    unaware.world_mut().spawn(Pool);
    assert_eq!(codes(&unaware.world_mut().save_game().unwrap().report), ["unsaved"]);
    let mut app = game::app(json!({ "main": {} }));
    app.annotate::<Pool>(Bookkeeping);
    let pool = app.world_mut().spawn((Name::new("pool"), Pool, Transform::IDENTITY)).id();
    enter(&mut app, "main");
    assert_eq!(save_and_load(app.world_mut()), Report::default());
    assert_eq!(all_named(app.world_mut(), "pool"), [pool]);
}

#[test]
fn resources_come_and_go_as_they_were_and_an_unsaved_one_is_named() {
    #[derive(Resource, Reflect, Default)]
    #[reflect(Resource, Default)]
    struct BossDead;
    #[derive(Resource, Reflect, Default)]
    #[reflect(Resource, Default)]
    struct NewInUpdate;
    #[derive(Resource, Reflect, Default)]
    #[reflect(Resource, Default, @Transient)]
    struct Volume;
    #[derive(Resource)]
    struct Forgotten;
    let files = json!({ "main": { "resources": { "Weather": {} } } });
    let mut old = game::app(files.clone());
    old.register_type::<(BossDead, Volume)>().insert_resource(Forgotten);
    enter(&mut old, "main");
    old.world_mut().remove_resource::<Weather>();
    let save = old.world_mut().save_game().unwrap();
    assert_eq!(save.report.diagnostics()[0].message, "the resource `Forgotten` is not saved");

    let mut new = game::app(files);
    new.register_type::<(BossDead, Volume, NewInUpdate)>();
    new.insert_resource(BossDead).insert_resource(Volume).insert_resource(NewInUpdate);
    let world = new.world_mut();
    world.load_game(save).unwrap();
    assert!(!world.contains_resource::<BossDead>() && !world.contains_resource::<Weather>());
    assert!(world.contains_resource::<Volume>() && world.contains_resource::<NewInUpdate>());
}

#[test]
fn a_dead_reference_costs_only_itself() {
    #[derive(Component, Reflect)]
    #[reflect(Component)]
    struct Arrow {
        shooter: Entity,
        target: Option<Entity>,
        idle: Entity,
        hits: HashMap<Entity, u8>,
        path: HashMap<IVec2, u8>,
    }
    let mut app = game::app(json!({ "main": { "entities": { "a": {}, "b": {}, "c": {} } } }));
    app.register_type::<Arrow>();
    enter(&mut app, "main");
    let world = app.world_mut();
    let [a, b, c] = ["a", "b", "c"].map(|name| named(world, name));
    let hits = [(a, 1), (b, 2), (c, 3)].into();
    world.entity_mut(c).insert(Arrow {
        shooter: a,
        target: Some(b),
        idle: Entity::PLACEHOLDER,
        hits,
        path: [(IVec2::X, 7)].into(),
    });
    world.despawn(a);
    world.despawn(b);
    for _ in 0..2 {
        assert_eq!(save_and_load(world), Report::default());
        let c = named(world, "c");
        let arrow = world.get::<Arrow>(c).unwrap();
        let target = arrow.target.unwrap();
        assert!(world.get_entity(arrow.shooter).is_err() && world.get_entity(target).is_err());
        assert_eq!(arrow.hits, [(arrow.shooter, 1), (target, 2), (c, 3)].into());
        assert_eq!((arrow.idle, arrow.path[&IVec2::X]), (Entity::PLACEHOLDER, 7));
    }
}

#[test]
fn relationships_and_relations_keep_their_order_in_a_save_and_in_a_duplicate() {
    #[derive(Component, Reflect)]
    #[reflect(Component)]
    #[relationship(relationship_target = Queue)]
    struct WaitsAt(Entity);
    #[derive(Component)]
    #[relationship_target(relationship = WaitsAt)]
    struct Queue(Vec<Entity>);
    let mut app = game::app(json!({ "main": { "entities": { "shop": {}, "a": {}, "b": {}, "c": {} } } }));
    app.register_type::<WaitsAt>();
    enter(&mut app, "main");
    let world = app.world_mut();
    let shop = named(world, "shop");
    for name in ["c", "a", "b"] {
        let customer = named(world, name);
        world.entity_mut(customer).insert(WaitsAt(shop)).relate(shop, DistanceTo(1.0));
        world.entity_mut(shop).relate(customer, DistanceTo(1.0));
    }
    save_and_load(world);
    let level = world.query_filtered::<Entity, With<Level>>().single(world).unwrap();
    let copy = world.duplicate(level).unwrap();
    for root in [level, copy] {
        let shop = world.entity(world.find(root, "shop").unwrap());
        let queue = names(world, shop.get::<Queue>().unwrap().iter());
        let sources = names(world, shop.get::<RelatedFrom<DistanceTo>>().unwrap().iter());
        let targets = names(world, shop.get::<Relations<DistanceTo>>().unwrap().iter().map(|pair| pair.0));
        assert_eq!([queue, sources, targets], [["c", "a", "b"]; 3]);
    }
}

#[test]
fn a_tree_that_is_streaming_in_is_saved_whole() {
    let houses: serde_json::Map<_, _> =
        (0..100).map(|number| (number.to_string(), json!({ "name": "house" }))).collect();
    let mut app = game::app(json!({ "city": { "entities": houses } }));
    let ticket = app.world_mut().request(Request::spawn("city.scene.json").streamed(Duration::ZERO));
    assert_eq!(codes(&app.world_mut().save_game().unwrap().report), ["unsaved"]);
    update_until(&mut app, |_| ticket.progress().phase == Phase::Spawning);
    assert_eq!(save_and_load(app.world_mut()), Report::default());
    assert_eq!(all_named(app.world_mut(), "house").len(), 100);
}

#[test]
fn what_a_component_derives_is_not_written() {
    #[derive(Component, Reflect, Default)]
    #[reflect(Component, Default, @Derives(&["Transform.scale", "Health"]))]
    struct Pulses;
    let mut app = game::app(json!({ "main": { "components": { "Pulses": {}, "Transform": {} } } }));
    app.register_type::<Pulses>();
    let level = enter(&mut app, "main");
    let world = app.world_mut();
    world.entity_mut(level).insert((Transform::from_xyz(1.0, 0.0, 0.0).with_scale([2.0; 3].into()), Health::default()));
    let saved: serde_json::Value = serde_json::from_slice(&world.save_game().unwrap().bytes).unwrap();
    let patch = json!({ "Transform": { "translation": [1.0, 0.0, 0.0] } });
    assert_eq!(saved["entities"]["+level"], json!({ "instance": "main.scene.json", "patch": patch }));
}

#[test]
fn a_direction_is_brought_to_length_one() {
    #[derive(Component, Reflect)]
    #[reflect(Component)]
    struct Facing {
        to: Dir3,
    }
    let mut app = game::app(json!({ "main": { "components": { "Facing": { "to": [2, 0, 0] } } } }));
    app.register_type::<Facing>();
    let level = enter(&mut app, "main");
    let world = app.world_mut();
    assert_eq!(world.get::<Facing>(level).unwrap().to, Dir3::X);
    world.set_field(level, "Facing.to", json!([0, 0, 5])).unwrap();
    assert!(world.set_field(level, "Facing.to", json!([0, 0, 0])).unwrap_err().has(Code::InvalidValue));
    // One axis alone may be refused, or the rest may follow it.
    _ = world.set_field(level, "Facing.to.z", json!(3));
    assert_eq!(world.get::<Facing>(level).unwrap().to, Dir3::Z);
}

#[derive(States, Reflect, Clone, Debug, Default, PartialEq, Eq, Hash)]
enum Screen {
    #[default]
    Title,
    Playing,
}

#[derive(SubStates, Reflect, Clone, Debug, Default, PartialEq, Eq, Hash)]
#[source(Screen = Screen::Playing)]
enum Turn {
    #[default]
    Mine,
    Theirs,
}

fn with_states() -> App {
    let mut app = game::app(json!({ "main": {}, "cave": {} }));
    app.add_plugins(StatesPlugin).init_state::<Screen>().add_sub_state::<Turn>();
    app.add_systems(OnEnter(Screen::Title), |mut commands: Commands| {
        commands.spawn((Name::new("menu"), DespawnOnExit(Screen::Title)));
    });
    app.add_systems(OnEnter(Screen::Playing), |mut commands: Commands| {
        commands.request(Request::level("main.scene.json"));
        commands.insert_resource(Weather::default());
        commands.spawn((Name::new("hero"), Persistent, DespawnOnExit(Screen::Playing)));
        commands.spawn((Name::new("music"), Transform::IDENTITY, Transient));
    });
    app
}

#[test]
fn states_are_entered_and_the_save_replaces_what_that_sets_up() {
    let mut app = with_states();
    app.register_state::<Screen>().register_state::<Turn>();
    app.world_mut().resource_mut::<NextState<Screen>>().set(Screen::Playing);
    update_until(&mut app, |world| !all_named(world, "main").is_empty());
    enter(&mut app, "cave");
    app.world_mut().resource_mut::<NextState<Turn>>().set(Turn::Theirs);
    app.update();
    app.world_mut().resource_mut::<Weather>().wind = 7.0;
    let save = app.world_mut().save_game().unwrap();
    assert_eq!(save.report, Report::default());

    let mut app = with_states();
    app.register_state::<Screen>().register_state::<Turn>().update();
    assert_eq!(carry_out(&mut app, Request::game(save)).report, Report::default());
    for _ in 0..20 {
        app.update();
        std::thread::sleep(Duration::from_millis(1));
    }
    let world = app.world_mut();
    assert_eq!(
        (world.resource::<State<Screen>>().get(), world.resource::<State<Turn>>().get()),
        (&Screen::Playing, &Turn::Theirs)
    );
    assert_eq!(["menu", "main", "cave", "hero", "music"].map(|name| all_named(world, name).len()), [0, 0, 1, 1, 1]);
    assert_eq!(world.resource::<Weather>().wind, 7.0);
    let hero = named(world, "hero");
    assert!(world.get::<DespawnOnExit<Screen>>(hero).is_some());

    // A new game starts from what the transitions set up, as it would have without the load.
    carry_out(&mut app, Request::new_game("main.scene.json"));
    assert_eq!(all_named(app.world_mut(), "hero").len(), 1);
    assert_eq!(app.world().resource::<Weather>().wind, Weather::default().wind);
}

#[test]
fn a_state_that_is_not_registered_is_named() {
    let mut app = with_states();
    app.register_state::<Screen>().update();
    let report = app.world_mut().save_game().unwrap().report;
    assert_eq!(report.diagnostics().len(), 1);
    assert!(report.to_string().contains("Turn") && report.to_string().contains("register_state"));
}
