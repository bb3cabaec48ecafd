//! Relations with data, and a game's own Bevy relationships.

use bevy_ecs::prelude::*;
use bevy_reflect::prelude::*;
use maquette::prelude::*;
use serde_json::{Value, json};

use crate::{
    game::{self, DistanceTo},
    support::{self, Run, spawn},
};

fn web() -> Value {
    json!({ "entities": {
        "a": { "relations": { "DistanceTo": { "b": 1, "c": 2, "a": 0 } } }, "b": { "relations": { "DistanceTo": { "c": 3 } } }, "c": {} } })
}

#[test]
fn pairs_are_read_from_both_ends_and_vanish_with_either() {
    let declared =
        support::app(json!({ "types": { "relations": { "DistanceTo": "f32", "Unused": "u8" } }, "main": web() }));
    for mut app in [game::app(json!({ "main": web() })), declared] {
        let root = spawn(&mut app, "main");
        let world = app.world_mut();
        let [a, b, c] = ["a", "b", "c"].map(|key| world.find(root, key).unwrap());
        assert_eq!((world.targets(a, "DistanceTo"), world.sources(c, "DistanceTo")), (vec![a, b, c], vec![a, b]));
        assert!(world.sources(c, "Unused").is_empty());
        world.despawn(b);
        assert_eq!((world.targets(a, "DistanceTo"), world.sources(c, "DistanceTo")), (vec![a, c], vec![a]));
        world.despawn(a);
        assert!(world.sources(c, "DistanceTo").is_empty());
    }
}

#[test]
fn typed_components_hold_the_data_and_go_with_their_last_pair() {
    let mut app = game::app(json!({ "main": web() }));
    let root = spawn(&mut app, "main");
    let world = app.world_mut();
    let [a, b, c] = ["a", "b", "c"].map(|key| world.find(root, key).unwrap());
    assert_eq!(world.get::<Relations<DistanceTo>>(a).unwrap().get(c), Some(&DistanceTo(2.0)));
    world.commands().entity(b).unrelate::<DistanceTo>(c).relate(a, DistanceTo(9.0));
    world.flush();
    assert_eq!(world.get::<Relations<DistanceTo>>(b).unwrap().iter().collect::<Vec<_>>(), [(a, &DistanceTo(9.0))]);
    world.despawn(a);
    assert!(world.get::<Relations<DistanceTo>>(b).is_none() && world.get::<RelatedFrom<DistanceTo>>(c).is_none());
}

#[derive(Component, Reflect)]
#[reflect(Component)]
#[relationship(relationship_target = Followers)]
struct Leader(Entity);

#[derive(Component, Reflect)]
#[reflect(Component)]
#[relationship_target(relationship = Leader)]
struct Followers(Vec<Entity>);

fn with_relationship(entities: Value) -> bevy_app::App {
    let mut app = support::app(json!({ "main": { "entities": entities } }));
    app.register_type::<Leader>().register_type::<Followers>();
    app
}

#[test]
fn a_bevy_relationship_gets_its_other_side() {
    let follower = json!({ "components": { "Leader": "boss" } });
    let mut app = with_relationship(json!({ "a": follower, "boss": {}, "b": follower }));
    let root = spawn(&mut app, "main");
    let [a, b, boss] = ["a", "b", "boss"].map(|key| app.world().find(root, key).unwrap());
    assert_eq!(app.world().get::<Followers>(boss).unwrap().0, [a, b]);
}

#[test]
fn what_bevy_would_drop_is_an_error() {
    let codes =
        |components: Value| Run::of(&mut with_relationship(json!({ "a": { "components": components } }))).codes();
    assert_eq!(codes(json!({ "Leader": "a" })), ["invalid-value"]);
    assert_eq!(codes(json!({ "Followers": ["."] })), ["unknown-type"]);
}
