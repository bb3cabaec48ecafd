//! What the transitions and the observers that a load runs can see and do.

use std::collections::BTreeMap;

use bevy_app::{App, Update};
use bevy_ecs::prelude::*;
use bevy_reflect::prelude::*;
use bevy_state::{app::StatesPlugin, prelude::*};
use maquette::prelude::*;
use serde_json::json;

use crate::support::{all_named, app, enter, named};

#[derive(Resource, Reflect, Default, Debug, PartialEq)]
#[reflect(Resource, Default)]
struct Gold(u32);

#[derive(Component, Reflect, Default)]
#[reflect(Component, Default)]
struct Enemy;

#[derive(Message)]
struct Earn(u32);

#[derive(States, Reflect, Clone, Debug, Default, PartialEq, Eq, Hash)]
enum Mode {
    #[default]
    Title,
    Shop,
}

#[derive(States, Reflect, Clone, Debug, Default, PartialEq, Eq, Hash)]
#[reflect(@Was(&["Mode"]))]
enum Stage {
    #[default]
    Title,
    Shop,
}

fn game() -> App {
    let mut app = app(
        json!({ "main": { "resources": { "Gold": 70 }, "entities": { "orc": { "components": { "Enemy": {} } } } } }),
    );
    app.add_plugins(StatesPlugin).register_type::<(Gold, Enemy)>();
    app
}

#[test]
fn the_transition_to_a_saved_state_sees_the_saved_resources_also_after_a_rename() {
    #[derive(Component)]
    struct Label(u32);

    let mut old = game();
    old.insert_state(Mode::Shop).register_state::<Mode>();
    enter(&mut old, "main");
    let save = old.world_mut().save_game().unwrap();

    let mut app = game();
    app.init_state::<Stage>().register_state::<Stage>();
    app.add_systems(OnEnter(Stage::Shop), |gold: Res<Gold>, mut commands: Commands| {
        commands.spawn((Label(gold.0), Transient));
    });
    app.update();
    let world = app.world_mut();
    assert_eq!(world.load_game(save).unwrap().report, Report::default());
    assert_eq!(world.query::<&Label>().single(world).unwrap().0, 70);
}

#[test]
fn a_message_that_loading_causes_is_named_until_the_game_has_said_what_becomes_of_it() {
    for (rule, gold) in [(None, 80), (Some(OnLoad::Deliver), 80), (Some(OnLoad::Drop), 70)] {
        let mut app = game();
        app.add_message::<Earn>().add_observer(|_: On<Remove<Enemy>>, mut earned: MessageWriter<Earn>| {
            earned.write(Earn(10));
        });
        app.add_systems(Update, |mut earned: MessageReader<Earn>, mut gold: ResMut<Gold>| {
            gold.0 += earned.read().map(|earn| earn.0).sum::<u32>();
        });
        if let Some(rule) = rule {
            app.messages_on_load::<Earn>(rule);
        }
        enter(&mut app, "main");
        let save = app.world_mut().save_game().unwrap();
        let report = app.world_mut().load_game(save).unwrap().report;
        app.update();
        assert_eq!(report.to_string().contains("has written `Earn`"), rule.is_none(), "{report}");
        assert_eq!(app.world().resource::<Gold>(), &Gold(gold));
    }
}

#[test]
fn an_upgrade_that_renames_a_key_does_not_bring_back_what_was_used_up() {
    #[derive(Component, Reflect, Default)]
    #[reflect(Component, Default)]
    struct Bag(BTreeMap<String, u32>);

    let with_bag = |key: &str| {
        let mut app =
            app(json!({ "main": { "entities": { "hero": { "components": { "Bag": { key: 1, "iron": 2 } } } } } }));
        app.register_type::<Bag>();
        app
    };
    let mut old = with_bag("wood");
    enter(&mut old, "main");
    let hero = named(old.world_mut(), "hero");
    old.world_mut().get_mut::<Bag>(hero).unwrap().0.remove("wood");
    let save = old.world_mut().save_game().unwrap();

    let mut app = with_bag("log");
    app.add_upgrade::<Bag>(2, |bag| {
        if let Some(wood) = bag.as_object_mut().and_then(|items| items.remove("wood")) {
            bag["log"] = wood;
        }
    });
    app.world_mut().load_game(save).unwrap();
    let hero = named(app.world_mut(), "hero");
    assert_eq!(app.world_mut().field(hero, "Bag").unwrap(), json!({ "iron": 2 }));
}

#[derive(Component, Reflect, Default)]
#[reflect(Component, Default)]
struct Pack(Vec<Entity>);

/// A game in which each enemy gets this many minions, as roots.
fn with_minions(count: usize) -> App {
    #[derive(Component, Reflect, Default)]
    #[reflect(Component, Default)]
    struct Minion;

    let mut app = game();
    app.register_type::<(Pack, Minion)>().set_game_version(count as u32);
    app.add_observer(move |added: On<Add<Enemy>>, mut commands: Commands| {
        let minions = (0..count).map(|_| commands.spawn((Minion, Name::new("minion"))).id()).collect();
        commands.entity(added.entity).insert(Pack(minions));
    });
    app
}

#[test]
fn what_a_hook_spawns_in_addition_after_an_update_stays() {
    let mut old = with_minions(2);
    enter(&mut old, "main");
    let mut app = with_minions(3);
    app.world_mut().load_game(old.world_mut().save_game().unwrap()).unwrap();
    assert_eq!(all_named(app.world_mut(), "minion").len(), 3);
}

#[test]
fn a_duplicate_keeps_what_a_hook_has_spawned_for_it_elsewhere() {
    let mut app = with_minions(2);
    enter(&mut app, "main");
    let world = app.world_mut();
    let orc = named(world, "orc");
    let copy = world.duplicate(orc).unwrap();
    let mut led = [orc, copy].map(|leader| world.get::<Pack>(leader).unwrap().0.clone()).concat();
    let mut minions = all_named(world, "minion");
    led.sort();
    minions.sort();
    assert_eq!(led, minions);
}
