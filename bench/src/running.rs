//! Checks of a running game, frame by frame.

use std::time::Duration;

use bevy_app::{App, SpawnScene};
use maquette::{Phase, prelude::*};
use serde_json::{Value, json};

use crate::{content, measure::timed, memory, sides::ours};

const BUDGET: Duration = Duration::from_millis(2);
const ROUNDS: usize = 10;

/// The milliseconds that Maquette takes of each frame, until a request has finished.
fn frames(app: &mut App, request: Request) -> (Vec<f64>, Finished) {
    let ticket = app.world_mut().request(request.streamed(BUDGET));
    let mut frames = Vec::new();
    loop {
        let time = timed(|| app.world_mut().run_schedule(SpawnScene)).0;
        match ticket.progress().phase {
            Phase::Preparing => std::thread::sleep(Duration::from_millis(1)),
            _ => frames.push(time.as_secs_f64() * 1e3),
        }
        if let Some(finished) = ticket.finished() {
            return (frames, finished);
        }
    }
}

/// Streams a level into a fresh world and out again.
pub fn stream(name: &str, text: String) -> Value {
    let mut all = Vec::new();
    for _ in 0..ROUNDS {
        let (mut app, files) = ours::app();
        files.insert(ours::LEVEL, &*text);
        app.update();
        let (coming, spawned) = frames(&mut app, Request::spawn(ours::LEVEL));
        all.extend(coming.into_iter().chain(frames(&mut app, Request::despawn(spawned.root.unwrap())).0));
    }
    all.sort_by(f64::total_cmp);
    json!({ "name": name, "frames": all.len() / ROUNDS, "p99_ms": all[all.len() * 99 / 100], "longest_ms": all.last() })
}

/// How the heap and the number of entities grow from the tenth switch between two levels to the last.
pub fn switches(name: &str, count: usize) -> Value {
    let (mut app, files) = ours::app();
    files.insert("0.scene.json", ours::nested_file(&content::nested_level(100)));
    files.insert("1.scene.json", ours::flat_file(&content::flat_level(1000)));
    let mut switch = |times: usize| {
        for number in 0..times {
            let ticket = app.world_mut().request(Request::level(format!("{}.scene.json", number % 2)));
            while ticket.finished().is_none() {
                app.update();
            }
        }
        // Memory is given back on another thread.
        std::thread::sleep(Duration::from_millis(50));
        f64::from(app.world().entities().count_spawned())
    };
    let before = switch(10);
    let mut after = 0.0;
    let grown = memory::usage(|| after = switch(count)).kept;
    json!({ "name": name, "heap_growth_kb": grown as f64 / 1e3, "entity_growth": after - before })
}
