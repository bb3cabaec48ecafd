//! Finding entities in the live tree, and copying them.

use bevy_ecs::prelude::*;
use bevy_reflect::prelude::*;
use maquette::prelude::*;
use serde_json::json;

use crate::support::{self, app_with, enter, put};

#[derive(Reflect, Clone, Debug, PartialEq)]
enum Aim {
    At(Entity),
}

#[derive(Component, Reflect, Default, Debug, PartialEq)]
#[reflect(Component, Default)]
struct Aims(Vec<Aim>);

#[derive(Component, Clone, Debug, PartialEq)]
struct Unreflected(u8);

#[test]
fn entities_are_found_by_name_path_type_and_group() {
    let grouped =
        |parent: &str, groups| json!({ "name": "Guard", "parent": parent, "components": { "Groups": groups } });
    let entities =
        json!({ "yard": {}, "b": grouped(".", json!(["foes", "loud"])), "a": grouped("yard", json!(["foes"])) });
    let mut app = support::app(json!({ "main": { "entities": entities } }));
    let root = enter(&mut app, "main");
    let world = app.world();
    let [a, b] = ["a", "b"].map(|address| world.find(root, address).unwrap());
    assert_eq!([world.find_named(root, "Guard"), world.find_named(a, "Guard")], [Some(a), None]);
    assert_eq!(
        ["../../Guard", &world.path(a), "x", "/yard"].map(|path| world.find_path(a, path)),
        [Some(b), Some(a), None, None]
    );
    assert_eq!(
        [world.find_with::<Groups>(root), world.in_group("foes"), world.in_group("loud")],
        [vec![a, b], vec![a, b], vec![b]]
    );
}

#[test]
fn a_duplicate_points_into_itself_and_stays_an_instance() {
    let types = json!({ "components": { "Hp": "u8", "Follow": "entity" }, "relations": { "Sees": "f32" } });
    let guard =
        |hp| json!({ "components": { "Follow": "gun" }, "entities": { "gun": { "components": { "Hp": hp } } } });
    let placed = json!({
        "instance": "guard.scene.json",
        "components": { "Aims": [{ "At": "guard/gun" }, { "At": "post" }] },
        "relations": { "Sees": { "guard/gun": 1, "post": 2 } },
    });
    let files = support::project(
        json!({ "types": types, "guard": guard(1), "main": { "entities": { "guard": placed, "post": {} } } }),
    );
    let mut app = app_with(MaquettePlugin::from_source(files.clone()));
    support::note_readied(app.register_type::<Aims>());
    let root = enter(&mut app, "main");
    support::take_readied(&mut app);
    let world = app.world_mut();
    let [original, post] = ["guard", "post"].map(|address| world.find(root, address).unwrap());
    world.entity_mut(original).insert(Unreflected(3));

    let copy = world.duplicate(original).unwrap();
    let gun = world.find(copy, "gun").unwrap();
    assert_ne!(Some(gun), world.find(original, "gun"));
    assert_eq!(world.get::<Children>(root).unwrap()[..], [original, copy, post]);
    assert_eq!(
        (world.get(copy), world.get(copy)),
        (Some(&Aims(vec![Aim::At(gun), Aim::At(post)])), Some(&Unreflected(3)))
    );
    assert_eq!((world.field(copy, "Follow").unwrap(), world.targets(copy, "Sees")), (json!("gun"), vec![gun, post]));
    put(&files, "guard", guard(9));
    world.reload_changed();
    assert_eq!(world.field(gun, "Hp").unwrap(), 9);
    assert_eq!(support::take_readied(&mut app), ["gun", "guard"]);

    let twin = app.world_mut().duplicate(root).unwrap();
    assert_eq!(app.world().find_with::<Aims>(twin).len(), 2);
    assert_eq!(app.world_mut().query::<&Level>().iter(app.world()).count(), 1);
    let save = app.world_mut().save_game().unwrap();
    assert_eq!(String::from_utf8_lossy(&save.bytes).matches("guard.scene.json").count(), 2);
}
