//! What arguments and swaps add to spawning and loading.

use std::time::Duration;

use maquette::prelude::*;
use serde_json::{Value, json};

use crate::{
    measure::{median, timed},
    sides::ours::{self, LEVEL, PREFAB},
};

const INSTANCES: usize = 10_000;

/// The median times of two jobs that take turns, and their ratio.
fn with_and_without(name: &str, run: impl Fn(bool) -> Duration) -> Value {
    let (without, with): (Vec<_>, Vec<_>) = (0..15).map(|_| (run(false), run(true))).unzip();
    let [without, with] = [without, with].map(|times| median(times) / INSTANCES as f64);
    json!({ "name": name, "ns_an_instance_without": without, "ns_an_instance_with": with, "ratio": with / without })
}

/// Each instance gets its own values for two parameters, whose targets are on two entities.
pub fn arguments(name: &str, is_batch: bool) -> Value {
    let params = json!({
        "strength": { "sets": [{ "component": "Health", "field": "max" }] },
        "reach": { "sets": [{ "entity": "left/bone", "component": "Transform", "field": "translation.x" }] },
    });
    with_and_without(name, |has_arguments| {
        let (mut app, files) = ours::app();
        files.insert(LEVEL, json!({ "maquette": 2, "instance": PREFAB, "params": params }).to_string());
        let world = app.world_mut();
        let prefab = world.prepare(LEVEL).unwrap();
        let placements = (0..INSTANCES).map(|index| {
            let plain = Placement::of(&prefab);
            if has_arguments { plain.arg("strength", index as f32).arg("reach", 0.5 * index as f32) } else { plain }
        });
        let spawn = || match is_batch {
            true => world.instantiate_batch(placements).unwrap(),
            false => placements.map(|placement| world.instantiate(placement).unwrap()).collect(),
        };
        timed(spawn).0
    })
}

/// A level whose instances all swap one limb for another of the same size.
pub fn swaps(name: &str) -> Value {
    with_and_without(name, |has_swap| {
        let (mut app, files) = ours::app();
        files.insert("claw.scene.json", r#"{ "maquette": 2, "instance": "limb.scene.json" }"#);
        let change = if has_swap { json!({ "instance": "claw.scene.json" }) } else { json!({ "name": "claw" }) };
        let entry = json!({ "instance": PREFAB, "overrides": { "left": change } });
        let entities: Value = (0..INSTANCES).map(|index| (format!("soldier{index}"), entry.clone())).collect();
        files.insert(LEVEL, json!({ "maquette": 2, "entities": entities }).to_string());
        timed(|| ours::read_level(app.world_mut())).0
    })
}
