//! Packs and the catalog.

use std::{fs, process::Command};

use maquette::{Memory, prelude::*};
use maquette_core::{Folder, Library, Project, Source};
use maquette_tools::{PackOptions, pack, scan};
use serde_json::{Value, json};

use crate::{
    content::{Digest, Node},
    editing::TYPES,
    measure::{Kind, Side, compare, median, timed},
    sides::{bevy, flecs, ours},
};

/// From a pack's bytes to the world, against every file that a peer can read.
pub fn load_pack(name: &str, level: &Node, write: fn(&Node) -> String) -> Value {
    let out = tempfile::tempdir().unwrap();
    let files = ours::app().1.with("game.types.json", TYPES).with(ours::LEVEL, write(level));
    pack(&Library::open(Project::from_source(files).unwrap()).unwrap(), out.path(), &PackOptions::default()).unwrap();
    let packed = Memory::copy_of(&Folder(out.path().into())).unwrap();
    let size: usize = packed.walk("").unwrap().iter().map(|path| packed.read(path).unwrap().len()).sum();
    let load = || {
        let mut app = bevy::app(|app| {
            app.add_plugins(MaquettePlugin::from_source(packed.clone()).with_hot_reload(false));
        });
        assert!(app.world_mut().prepare("none.scene.json").is_err());
        (timed(|| ours::read_level(app.world_mut())).0, bevy::digest(app.world_mut()))
    };
    let by_hand = || {
        let mut app = bevy::app(|_| {});
        (timed(|| bevy::build(app.world_mut(), level, None)).0, bevy::digest(app.world_mut()))
    };
    let postcard = bevy::postcard_of(level);
    let json = flecs::json_of(level);
    let sides = vec![
        Side::new("maquette", Kind::Ours, load),
        Side::new("bevy-postcard", Kind::Peer, || bevy::load_postcard(&postcard)),
        Side::new("flecs-json", Kind::Peer, || flecs::load_json(&json)),
        Side::new("hand-written", Kind::Reference, by_hand),
    ];
    let mut result = compare(name, 9, Digest::of(level, 1), sides);
    result["bytes"] = size.into();
    result["postcard_bytes"] = postcard.len().into();
    result
}

/// 50,000 unchanged files in 500 folders, against `find` with a stat of each.
pub fn scan_unchanged(name: &str) -> Value {
    let folder = tempfile::tempdir().unwrap();
    for number in 0..50_000 {
        let inner = folder.path().join(format!("area{}/set{}", number % 25, number % 500));
        fs::create_dir_all(&inner).unwrap();
        fs::write(inner.join(format!("texture_{number}.png")), number.to_string()).unwrap();
    }
    let ours = || timed(|| scan(&Project::open(folder.path()).unwrap()).unwrap().changes.len());
    let find = || {
        timed(|| assert!(Command::new("find").arg(folder.path()).args(["-size", "+1G"]).status().unwrap().success())).0
    };
    let (first, catalogued) = ours();
    assert_eq!(catalogued, 50_525);
    let (scans, finds) = (0..9).map(|_| (ours().0, find())).unzip();
    let scan_ms = median(scans) / 1e6;
    let find_ms = median(finds) / 1e6;
    json!({ "name": name, "first_scan_ms": first.as_secs_f64() * 1e3, "scan_ms": scan_ms, "find_ms": find_ms, "times_find": scan_ms / find_ms })
}
