//! Maquette, through the calls that a game makes.

use std::time::Duration;

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_transform::prelude::*;
use maquette::{Memory, prelude::*};
use serde_json::{Value, json};

use super::bevy;
use crate::{
    content::{self, Digest, Node},
    measure::timed,
};

pub const PREFAB: &str = "soldier.scene.json";
pub const LEVEL: &str = "level.scene.json";

/// A number with as few digits as will do, as the peers write it.
fn number(value: f32) -> Value {
    value.to_string().parse().unwrap()
}

fn numbers(values: &[f32]) -> Value {
    values.iter().copied().map(number).collect()
}

/// A node's components with every field, as in the peers' files.
pub fn components(node: &Node) -> Value {
    let Transform { translation, rotation, scale } = node.transform;
    let transform = json!({ "translation": numbers(&translation.to_array()), "rotation": numbers(&rotation.to_array()), "scale": numbers(&scale.to_array()) });
    let mut components = json!({ "Transform": transform });
    if let Some(health) = node.health {
        components["Health"] = json!({ "now": number(health.now), "max": number(health.max) });
    }
    components
}

pub fn file(node: &Node, entry: impl Fn(&Node) -> Value) -> String {
    let entities: Value = node.children.iter().map(|child| (&child.name, entry(child))).collect();
    json!({ "maquette": 2, "components": components(node), "entities": entities }).to_string()
}

pub fn flat_file(level: &Node) -> String {
    file(level, |child| json!({ "components": components(child) }))
}

pub fn nested_file(level: &Node) -> String {
    file(level, |instance| {
        let limb = &instance.children[0];
        let part = &instance.children[0].children[0];
        json!({
            "instance": PREFAB,
            "patch": { "Transform": { "translation": numbers(&instance.transform.translation.to_array()) } },
            "overrides": { format!("{}/{}", limb.name, part.name): { "patch": { "Health": { "now": number(part.health.unwrap().now) } } } },
        })
    })
}

pub fn prefab_file(prefab: &Node) -> String {
    file(prefab, |limb| json!({ "instance": "limb.scene.json", "components": components(limb) }))
}

/// An app whose project has the prefab, and which has gathered its types but read no scene.
pub fn app() -> (App, Memory) {
    let prefab = content::prefab();
    let files =
        Memory::default().with(PREFAB, prefab_file(&prefab)).with("limb.scene.json", flat_file(&prefab.children[0]));
    let mut app = bevy::app(|app| {
        app.add_plugins(MaquettePlugin::from_source(files.clone()).with_hot_reload(false));
    });
    assert!(app.world_mut().prepare("none.scene.json").is_err());
    (app, files)
}

pub fn spawn(count: usize, is_batch: bool) -> (Duration, Digest) {
    let (mut app, _) = app();
    let world = app.world_mut();
    let prefab = world.prepare(PREFAB).unwrap();
    if !is_batch {
        return bevy::spawn_many(app, count, |world| world.instantiate(&prefab).unwrap());
    }
    let first = world.instantiate(&prefab).unwrap();
    world.despawn(first);
    (timed(|| world.instantiate_batch(std::iter::repeat_n(&prefab, count)).unwrap()).0, bevy::digest(world))
}

pub fn read_level(world: &mut World) -> Entity {
    let level = world.prepare(LEVEL).unwrap();
    world.instantiate(level).unwrap()
}

pub fn load(text: &str) -> (Duration, Digest) {
    let (mut app, files) = app();
    files.insert(LEVEL, text);
    (timed(|| read_level(app.world_mut())).0, bevy::digest(app.world_mut()))
}

/// Saves a level that code has made, so that all of it is written. With `is_from_file`, only its changes are.
pub fn save(level: &Node, is_from_file: bool) -> (Duration, Digest) {
    let (mut app, files) = app();
    let world = app.world_mut();
    if is_from_file {
        files.insert(LEVEL, flat_file(level));
        world.replace_level(LEVEL).unwrap();
    } else {
        bevy::build(world, level, None);
    }
    let (time, save) = timed(|| world.save_game().unwrap());
    if crate::measure::profiled_side().is_none() {
        world.load_game(save).unwrap();
    }
    (time, bevy::digest(world))
}

/// Times a hot reload, from the changed file's bytes to the changed world.
pub fn reload(count: usize) -> (Duration, Digest) {
    let (mut app, files) = app();
    let world = app.world_mut();
    files.insert(
        PREFAB,
        prefab_file(&Node { health: Some(content::Health { max: 1.0, ..content::ROOT_HEALTH }), ..content::prefab() }),
    );
    let prefab = world.prepare(PREFAB).unwrap();
    world.instantiate_batch(std::iter::repeat_n(&prefab, count)).unwrap();
    files.insert(PREFAB, prefab_file(&content::prefab()));
    (timed(|| world.reload_changed().unwrap()).0, bevy::digest(world))
}

/// The time that handing in a background save takes, and that of saving into the same slot at once.
pub fn save_changed(level: &Node) -> (Duration, Duration) {
    let (mut app, files) = app();
    let folder = tempfile::tempdir().unwrap();
    let slot = Slots::in_folder(folder.path()).slot("bench");
    let world = app.world_mut();
    files.insert(LEVEL, flat_file(level));
    world.replace_level(LEVEL).unwrap();
    for mut transform in world.query::<&mut Transform>().iter_mut(world) {
        transform.translation += 0.37;
    }
    let (frame, ticket) = timed(|| world.request(Request::save(slot.clone(), ())));
    while ticket.finished().is_none() {
        std::thread::sleep(Duration::from_millis(10));
        app.update();
    }
    let (whole, ()) = timed(|| slot.write(&app.world_mut().save_game().unwrap()).unwrap());
    (frame, whole)
}
