//! What is measured.

use serde_json::{Value, json};

use crate::{
    assets,
    content::{self, Digest, Node},
    editing,
    measure::{Kind, Side, compare, median},
    memory, placing, running, shapes,
    sides::{bevy, c, flecs, ours},
    ticking,
};

pub type Case = (&'static str, fn(&str) -> Value);

/// The cases that compare Maquette with its peers.
pub const COMPARISONS: &[Case] = &[
    ("spawn-batch-100", |name| spawn(name, 100, true, 101)),
    ("spawn-batch-10k", |name| spawn(name, 10_000, true, 11)),
    ("spawn-one", |name| spawn(name, 1000, false, 31)),
    ("load-text-flat", |name| load(name, &content::flat_level(100_000), ours::flat_file)),
    ("load-text-nested", |name| load(name, &content::nested_level(10_000), ours::nested_file)),
    ("load-pack", |name| assets::load_pack(name, &content::flat_level(100_000), ours::flat_file)),
    ("load-pack-nested", |name| assets::load_pack(name, &content::nested_level(6250), ours::nested_file)),
    ("save-text", |name| save(name, &content::flat_level(100_000))),
    ("reload-field", |name| reload(name, 10_000)),
    ("shape-single", |name| shapes::spawn(name, shapes::wide(0), 100_000)),
    ("shape-thousand", |name| shapes::spawn(name, shapes::wide(999), 100)),
    ("shape-million", |name| shapes::spawn(name, (content::prefab(), Vec::new()), 62_500)),
    ("shape-deep", |name| shapes::spawn(name, shapes::deep(63), 500)),
    ("shape-load-deep", shapes::load_deep),
    ("shape-load-overrides", shapes::load_overrides),
    ("shape-load-files", shapes::load_files),
    ("shape-load-texts", shapes::load_texts),
    ("shape-load-references", shapes::load_references),
    ("c-spawn", |name| spawn_from_c(name, 1000, true)),
    ("c-spawn-one", |name| spawn_from_c(name, 1000, false)),
    ("c-load-text", |name| load_from_c(name, &content::flat_level(100_000))),
];

/// The cases that measure Maquette alone.
pub const CHECKS: &[Case] = &[
    ("growth-flat", |name| growth(name, 100_000, content::flat_level, ours::flat_file)),
    ("growth-nested", |name| growth(name, 10_000, content::nested_level, ours::nested_file)),
    ("memory-flat", |name| peak_memory(name, &content::flat_level(100_000), ours::flat_file)),
    ("memory-nested", |name| peak_memory(name, &content::nested_level(10_000), ours::nested_file)),
    ("arguments-batch", |name| placing::arguments(name, true)),
    ("arguments-one", |name| placing::arguments(name, false)),
    ("save-background", |name| save_in_background(name, &content::flat_level(100_000))),
    ("load-swaps", placing::swaps),
    ("shape-relations", shapes::relations),
    ("stream-flat", |name| running::stream(name, ours::flat_file(&content::flat_level(100_000)))),
    ("stream-nested", |name| running::stream(name, ours::nested_file(&content::nested_level(6250)))),
    ("level-switches", |name| running::switches(name, 1000)),
    ("tick-roots", |name| ticking::tick(name, 1)),
    ("tick-prefabs", |name| ticking::tick(name, 16)),
    ("edit-flat", |name| editing::edits(name, &content::flat_level(100_000), ours::flat_file)),
    ("edit-nested", |name| editing::edits(name, &content::nested_level(6250), ours::nested_file)),
    ("diff-merge", editing::diff_and_merge),
    ("check-5000", editing::check),
    ("scan-50k", assets::scan_unchanged),
];

fn spawn(name: &str, count: usize, is_batch: bool, rounds: usize) -> Value {
    let sides = vec![
        Side::new("maquette", Kind::Ours, || ours::spawn(count, is_batch)),
        Side::new("bevy-bsn", Kind::Peer, || bevy::spawn_bsn(&content::prefab(), count)),
        Side::new("bevy-dynamic-world", Kind::Peer, || bevy::spawn_dynamic_world(count)),
        Side::new("flecs-prefab", Kind::Peer, || flecs::spawn(&content::prefab(), count, is_batch)),
        Side::new("hand-written", Kind::Reference, || bevy::spawn_by_hand(count)),
        Side::new("bare-bundle-writer", Kind::Reference, || bevy::spawn_by_bundle_writer(count)),
    ];
    compare(name, rounds, Digest::of(&content::prefab(), count), sides)
}

fn load(name: &str, level: &Node, write: fn(&Node) -> String) -> Value {
    let text = write(level);
    let ron = bevy::ron_of(level);
    let json = flecs::json_of(level);
    let sides = vec![
        Side::new("maquette", Kind::Ours, || ours::load(&text)),
        Side::new("bevy-ron", Kind::Peer, || bevy::load_ron(&ron)),
        Side::new("flecs-json", Kind::Peer, || flecs::load_json(&json)),
    ];
    compare(name, 7, Digest::of(level, 1), sides)
}

fn spawn_from_c(name: &str, count: usize, is_batch: bool) -> Value {
    let sides = vec![
        Side::new("maquette-c", Kind::Ours, || c::spawn(count, is_batch)),
        Side::new("maquette-rust", Kind::Reference, || ours::spawn(count, is_batch)),
        Side::new("flecs-prefab", Kind::Peer, || flecs::spawn(&content::prefab(), count, is_batch)),
    ];
    compare(name, 31, Digest::of(&content::prefab(), count), sides)
}

fn load_from_c(name: &str, level: &Node) -> Value {
    let text = ours::flat_file(level);
    let json = flecs::json_of(level);
    let sides = vec![
        Side::new("maquette-c", Kind::Ours, || c::load(&text)),
        Side::new("maquette-rust", Kind::Reference, || ours::load(&text)),
        Side::new("flecs-json", Kind::Peer, || flecs::load_json(&json)),
    ];
    compare(name, 11, Digest::of(level, 1), sides)
}

/// What the frame pays for a save in the background, against a whole save, when every entity of a level has changed.
fn save_in_background(name: &str, level: &Node) -> Value {
    let (frames, wholes): (Vec<_>, Vec<_>) = (0..9).map(|_| ours::save_changed(level)).unzip();
    let [frame, whole] = [frames, wholes].map(crate::measure::median);
    serde_json::json!({ "name": name, "frame_ms": frame / 1e6, "whole_ms": whole / 1e6, "share": frame / whole })
}

fn save(name: &str, level: &Node) -> Value {
    let sides = vec![
        Side::new("maquette", Kind::Ours, || ours::save(level, false)),
        Side::new("maquette-changes", Kind::Reference, || ours::save(level, true)),
        Side::new("bevy-ron", Kind::Peer, || bevy::save_ron(level)),
        Side::new("flecs-json", Kind::Peer, || flecs::save_json(level)),
    ];
    compare(name, 7, Digest::of(level, 1), sides)
}

fn reload(name: &str, count: usize) -> Value {
    let sides = vec![
        Side::new("maquette", Kind::Ours, || ours::reload(count)),
        Side::new("bevy-bsn", Kind::Peer, || bevy::respawn_bsn(count)),
    ];
    compare(name, 11, Digest::of(&content::prefab(), count), sides)
}

/// How much longer ten times the input takes.
fn growth(name: &str, count: usize, level: fn(usize) -> Node, write: fn(&Node) -> String) -> Value {
    let small = write(&level(count));
    let large = write(&level(count * 10));
    let (small, large) = (0..5).map(|_| (ours::load(&small).0, ours::load(&large).0)).unzip();
    json!({ "name": name, "times_longer": median(large) / median(small) })
}

/// The heap's peak while loading, beside the size of the file and of the same world spawned by hand.
fn peak_memory(name: &str, level: &Node, write: fn(&Node) -> String) -> Value {
    let megabytes = |bytes: isize| bytes as f64 / 1e6;
    let mut by_hand = bevy::app(|_| {});
    let world = memory::usage(|| bevy::build(by_hand.world_mut(), level, None)).kept;
    let (mut app, files) = ours::app();
    let text = write(level);
    files.insert(ours::LEVEL, &*text);
    let peak = memory::usage(|| {
        ours::read_level(app.world_mut());
    })
    .peak;
    json!({ "name": name, "file_mb": megabytes(text.len() as isize), "world_mb": megabytes(world), "peak_mb": megabytes(peak) })
}
