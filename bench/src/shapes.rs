//! Prefabs and levels of other shapes than those that the code was tuned on.

use bevy_ecs::prelude::*;
use bevy_reflect::prelude::*;
use bevy_transform::prelude::*;
use maquette::prelude::*;
use serde_json::{Value, json};

use crate::{
    content::{self, Digest, Health, Node, ROOT},
    measure::{Kind, Side, compare, median, timed},
    sides::{bevy, flecs, ours},
};

#[derive(Component, Reflect, Clone, Default)]
#[reflect(Component, Default)]
pub struct Note {
    text: String,
    tags: Vec<String>,
    weights: Vec<f32>,
}

#[derive(Component, Reflect, Clone)]
#[reflect(Component)]
pub struct Links {
    #[entities]
    next: Entity,
    #[entities]
    others: Vec<Entity>,
}

/// Names with their text.
type Files = Vec<(String, String)>;

/// A root with `children` entities below it.
pub fn wide(children: usize) -> (Node, Files) {
    let prefab = Node { name: ROOT.into(), ..content::flat_level(children) };
    let files = vec![(ours::PREFAB.into(), ours::flat_file(&prefab))];
    (prefab, files)
}

/// A chain of entities, each of which is an instance and the only child of the one above.
pub fn deep(depth: usize) -> (Node, Files) {
    let mut node = Node { name: "link".into(), ..wide(0).0 };
    let mut files = Files::new();
    for at in 0..=depth {
        let name = if at == depth { ours::PREFAB.into() } else { format!("link{at}.scene.json") };
        files.push((name, ours::file(&node, |_| json!({ "instance": format!("link{}.scene.json", at - 1) }))));
        node = Node { children: vec![node.clone()], ..node };
    }
    (Node { name: ROOT.into(), ..node.children.remove(0) }, files)
}

fn app(files: &Files) -> bevy_app::App {
    let (app, memory) = ours::app();
    for (name, text) in files.iter() {
        memory.insert(name, &**text);
    }
    app
}

pub fn spawn(name: &str, (prefab, files): (Node, Files), count: usize) -> Value {
    let maquette = || {
        let mut app = app(&files);
        let world = app.world_mut();
        let prefab = world.prepare(ours::PREFAB).unwrap();
        (timed(|| world.instantiate_batch(std::iter::repeat_n(&prefab, count)).unwrap()).0, bevy::digest(world))
    };
    let sides = vec![
        Side::new("maquette", Kind::Ours, maquette),
        Side::new("bevy-bsn", Kind::Peer, || bevy::spawn_bsn(&prefab, count)),
        Side::new("flecs-prefab", Kind::Peer, || flecs::spawn(&prefab, count, true)),
    ];
    compare(name, 5, Digest::of(&prefab, count), sides)
}

fn maquette_loading(files: &Files) -> (std::time::Duration, Digest) {
    let mut app = app(files);
    (timed(|| ours::read_level(app.world_mut())).0, bevy::digest(app.world_mut()))
}

/// Compares loading a level. flecs takes part only if the level has no components but those that its side declares.
fn load(name: &str, level: &Node, files: Files, has_flecs: bool) -> Value {
    let mut loaded = app(&files);
    ours::read_level(loaded.world_mut());
    let ron = bevy::to_ron(loaded.world_mut());
    let json = has_flecs.then(|| flecs::json_of(level));
    drop(loaded);
    let mut sides = vec![
        Side::new("maquette", Kind::Ours, || maquette_loading(&files)),
        Side::new("bevy-ron", Kind::Peer, || bevy::load_ron(&ron)),
    ];
    if let Some(json) = &json {
        sides.push(Side::new("flecs-json", Kind::Peer, || flecs::load_json(json)));
    }
    compare(name, 5, Digest::of(level, 1), sides)
}

/// A level of `count` prefabs, each with its own position.
fn placed(prefab: &Node, count: usize) -> Node {
    let mut level = content::flat_level(count);
    for child in &mut level.children {
        *child = Node { name: child.name.clone(), transform: child.transform, ..prefab.clone() };
    }
    level
}

fn instance(node: &Node, source: &str) -> Value {
    json!({ "instance": source, "patch": { "Transform": ours::components(node)["Transform"] } })
}

pub fn load_deep(name: &str) -> Value {
    let (prefab, mut files) = deep(62);
    let level = placed(&prefab, 500);
    files.push((ours::LEVEL.into(), ours::file(&level, |node| instance(node, ours::PREFAB))));
    load(name, &level, files, true)
}

/// Every field of every part of every instance is overridden.
pub fn load_overrides(name: &str) -> Value {
    let mut level = placed(&content::prefab(), 5000);
    let parts = level.children.iter_mut().flat_map(|it| &mut it.children).flat_map(|it| &mut it.children);
    for (index, part) in parts.enumerate() {
        part.transform = Transform::from_xyz(index as f32, 1.0, 2.0);
        part.health = Some(Health { now: (index % 90) as f32, max: 90.0 });
    }
    let entry = |node: &Node| {
        let parts = node.children.iter().flat_map(|limb| limb.children.iter().map(move |part| (limb, part)));
        let mut entry = instance(node, ours::PREFAB);
        entry["overrides"] = parts
            .map(|(limb, part)| (format!("{}/{}", limb.name, part.name), json!({ "patch": ours::components(part) })))
            .collect();
        entry
    };
    load(name, &level, vec![(ours::LEVEL.into(), ours::file(&level, entry))], true)
}

/// Each instance has a file of its own. The peers read one file.
pub fn load_files(name: &str) -> Value {
    let prefab = wide(3).0;
    let level = placed(&prefab, 5000);
    let source = |node: &Node| format!("{}.scene.json", node.name);
    let mut files: Files = level.children.iter().map(|node| (source(node), ours::flat_file(&prefab))).collect();
    files.push((ours::LEVEL.into(), ours::file(&level, |node| instance(node, &source(node)))));
    load(name, &level, files, true)
}

const ROCKS: usize = 50_000;

/// A flat level. `more` adds to an entity, and can name the one that is some steps further on.
fn rocks(more: impl Fn(&mut Value, &dyn Fn(usize) -> String)) -> (Node, Files) {
    let level = content::flat_level(ROCKS);
    let text = ours::file(&level, |node| {
        let index: usize = node.name["rock".len()..].parse().unwrap();
        let mut entry = json!({ "components": ours::components(node) });
        more(&mut entry, &|steps| format!("rock{}", (index + steps) % ROCKS));
        entry
    });
    (level, vec![(ours::LEVEL.into(), text)])
}

pub fn load_texts(name: &str) -> Value {
    let (level, files) = rocks(|entry, rock| {
        let text = format!("A weathered stone, which lies \"near\" {}.", rock(1));
        entry["components"]["Note"] = json!({ "text": text, "tags": [rock(2), "stone"], "weights": [0.5, 1.5, 2.5] });
    });
    load(name, &level, files, false)
}

pub fn load_references(name: &str) -> Value {
    let (level, files) = rocks(|entry, rock| {
        entry["components"]["Links"] = json!({ "next": rock(1), "others": [rock(7), rock(4999), rock(20_011)] });
    });
    load(name, &level, files, false)
}

/// Bevy has no relations with data, so this has no peer.
pub fn relations(name: &str) -> Value {
    let (_, mut files) = rocks(|entry, rock| {
        entry["relations"] = json!({ "Near": { rock(1): 1.5, rock(7): 2.5, rock(4999): 3.5, rock(20_011): 4.5 } });
    });
    files.push(("game.types.json".into(), json!({ "maquette_types": 1, "relations": { "Near": "f32" } }).to_string()));
    let time = |_| {
        let memory = files.iter().fold(maquette::Memory::default(), |all, (name, text)| all.with(name, &**text));
        let mut app = bevy::app(|app| {
            app.add_plugins(MaquettePlugin::from_source(memory).with_hot_reload(false));
        });
        timed(|| ours::read_level(app.world_mut())).0
    };
    json!({ "name": name, "ns_an_entity": median((0..5).map(time).collect()) / ROCKS as f64 })
}
