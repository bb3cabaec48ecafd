//! Times several sides of a case in turns, so that a slow moment of the machine hits them alike.

use std::{
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    time::{Duration, Instant},
};

use serde_json::{Value, json};

use crate::content::Digest;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Ours,
    /// Another scene system.
    Peer,
    /// Shown for comparison, but no scene system.
    Reference,
}

/// One way to do a case. `run` sets up, does the work inside [`timed`], and gives the time and the resulting world.
pub struct Side<'a> {
    pub name: &'static str,
    pub kind: Kind,
    pub run: Box<dyn FnMut() -> (Duration, Digest) + 'a>,
}

impl<'a> Side<'a> {
    pub fn new(name: &'static str, kind: Kind, run: impl FnMut() -> (Duration, Digest) + 'a) -> Self {
        Self { name, kind, run: Box::new(run) }
    }
}

/// For a clean profile, `MAQUETTE_BENCH_SIDE=maquette` runs that side alone and does not check its world.
pub fn profiled_side() -> Option<String> {
    std::env::var("MAQUETTE_BENCH_SIDE").ok()
}

pub fn timed<T>(work: impl FnOnce() -> T) -> (Duration, T) {
    let start = Instant::now();
    let result = work();
    (start.elapsed(), result)
}

/// The median nanoseconds for each entity, side by side. It panics if a side makes another world than `expected`.
pub fn compare(name: &str, rounds: usize, expected: Digest, mut sides: Vec<Side>) -> Value {
    sides.retain(|side| profiled_side().is_none_or(|only| side.name == only));
    let mut times = vec![Vec::new(); sides.len()];
    for round in 0..rounds {
        // A side inherits the allocator's state from the one before it, so the order changes from round to round.
        let mut order: Vec<usize> = (0..sides.len()).collect();
        order.sort_by_key(|side| BuildHasherDefault::<DefaultHasher>::default().hash_one((round, side)));
        for number in order {
            let (time, digest) = (sides[number].run)();
            assert!(
                digest == expected || profiled_side().is_some(),
                "in {name}, {} made another world",
                sides[number].name
            );
            times[number].push(time);
        }
    }
    let medians: Vec<(&Side, f64)> =
        sides.iter().zip(times).map(|(side, times)| (side, median(times) / expected.entities as f64)).collect();
    let fastest = |kind| medians.iter().filter(|(side, _)| side.kind == kind).min_by(|a, b| a.1.total_cmp(&b.1));
    let ours = fastest(Kind::Ours).map(|ours| ours.1);
    let peer = fastest(Kind::Peer);
    json!({
        "name": name,
        "ours_ns": ours,
        "peer": peer.map(|peer| peer.0.name),
        "peer_ns": peer.map(|peer| peer.1),
        "ratio": ours.zip(peer).map(|(ours, peer)| peer.1 / ours),
        "sides": medians.iter().map(|(side, ns)| (side.name, *ns)).collect::<Value>(),
    })
}

pub fn median(mut times: Vec<Duration>) -> f64 {
    times.sort();
    times[times.len() / 2].as_nanos() as f64
}
