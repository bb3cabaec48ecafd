//! The twin test: a game that is saved and loaded, or duplicated, goes on as the original does.

mod game;
mod picture;

use std::time::Duration;

use bevy::{prelude::*, time::TimeUpdateStrategy};
use maquette::prelude::*;

use crate::{carry_out, headless_game};
use game::Dice;
use picture::Picture;

const STEP: Duration = Duration::from_nanos(1_000_000_000 / 64);

fn run(app: &mut App, frames: usize, each: Duration) {
    app.insert_resource(TimeUpdateStrategy::ManualDuration(each));
    for _ in 0..frames {
        app.update();
    }
}

/// No time passes in it until it is [`run`].
fn new_app(seed: u64) -> App {
    let mut app = headless_game(MaquettePlugin::from_source(game::project(seed)), game::plugin);
    run(&mut app, 1, Duration::ZERO);
    app
}

fn played(seed: u64) -> App {
    let mut dice = Dice(seed);
    let mut app = new_app(seed);
    carry_out(&mut app, Request::level("0.scene.json"));
    for _ in 0..10 + dice.roll(20) {
        game::act(&mut app, &mut dice);
        run(&mut app, 1 + dice.roll(4), STEP);
        run(&mut app, 1, Duration::ZERO);
    }
    app
}

fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("MAQUETTE_TWINS").map_or(4, |count| count.parse().unwrap())
}

#[test]
fn a_loaded_game_goes_on_as_the_saved_one_does() {
    for seed in seeds() {
        let mut original = played(seed);
        let save = original.world_mut().save_game().unwrap();
        assert_eq!(save.report, Report::default(), "seed {seed}");
        let mut twin = new_app(seed);
        let ticket = twin.world_mut().request(Request::game(save));
        crate::until(&mut twin, |_| ticket.finished().is_some());
        assert_eq!(ticket.finished().unwrap().report, Report::default(), "seed {seed}");
        // In the frames that take no time, Bevy works out what it derives.
        for (frames, each) in [(3, Duration::ZERO), (100, STEP)] {
            let [original, twin] = [&mut original, &mut twin].map(|app| {
                run(app, frames, each);
                Picture::of_world(app.world())
            });
            original.assert_like(&twin, &format!("seed {seed}, after {frames} frames"));
        }
    }
}

#[test]
fn a_duplicate_goes_on_as_the_original_does() {
    for seed in seeds() {
        // The original would collide with its copy, so that is compared with the original of an equal game.
        let [mut original, mut twin] = [played(seed), played(seed)];
        let [level, replaced] = [&mut original, &mut twin].map(game::gather_in_level);
        let copy = twin.world_mut().duplicate(replaced).unwrap();
        twin.world_mut().despawn(replaced);
        for (frames, each) in [(3, Duration::ZERO), (100, STEP)] {
            let [original, twin] = [(&mut original, level), (&mut twin, copy)].map(|(app, root)| {
                run(app, frames, each);
                Picture::of_tree(app.world(), root)
            });
            original.assert_like(&twin, &format!("seed {seed}, after {frames} frames"));
        }
    }
}
