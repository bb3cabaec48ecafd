//! Calling behaviours.

use bevy_app::{App, Update};
use bevy_ecs::prelude::*;
use bevy_transform::prelude::*;
use maquette::{Memory, prelude::*};
use serde_json::{Value, json};

use crate::measure::{median, timed};

const COUNT: usize = 100_000;

#[derive(Component)]
struct Drift(f32);

impl Behaviour for Drift {
    fn process(&mut self, here: &mut Here, _: Frame) {
        self.0 += 1.0;
        if let Some(mut transform) = here.get_mut::<Transform>() {
            transform.translation.x = self.0;
        }
    }
}

/// Nanoseconds for each of 100,000 behaviours, in families of a root and its children.
pub fn tick(name: &str, family: usize) -> Value {
    let mut app = App::new();
    app.add_plugins(MaquettePlugin::from_source(Memory::default())).add_behaviour::<Drift>();
    let world = app.world_mut();
    let mut all = Vec::new();
    for number in 0..COUNT {
        let mut entity = world.spawn((Drift(0.0), Transform::default()));
        if number % family != 0 {
            entity.insert(ChildOf(all[number - number % family]));
        }
        all.push(entity.id());
    }
    let fetch = |world: &mut World| {
        for &entity in &all {
            let mut drift = world.get_mut::<Drift>(entity).unwrap();
            drift.0 += 1.0;
            let x = drift.0;
            world.get_mut::<Transform>(entity).unwrap().translation.x = x;
        }
    };
    let query = |world: &mut World| {
        for (mut drift, mut transform) in world.query::<(&mut Drift, &mut Transform)>().iter_mut(world) {
            drift.0 += 1.0;
            transform.translation.x = drift.0;
        }
    };
    let tree = |world: &mut World| world.run_schedule(Update);
    let changed = |world: &mut World| {
        let new = world.spawn((Drift(0.0), ChildOf(all[0]))).id();
        tree(world);
        world.despawn(new);
    };
    let sides: [&dyn Fn(&mut World); 5] = [&fetch, &query, &changed, &tree, &tree];
    let rounds: Vec<_> = (0..31).map(|_| sides.map(|side| timed(|| side(world)).0)).collect();
    assert!(all.iter().all(|&entity| world.get::<Transform>(entity).unwrap().translation.x == 31.0 * 5.0));
    let [fetch, query, changed, _, tick] =
        [0, 1, 2, 3, 4].map(|side| median(rounds.iter().map(|it| it[side]).collect()) / COUNT as f64);
    json!({ "name": name, "tick_ns": tick, "after_a_spawn_ns": changed, "fetch_ns": fetch, "query_ns": query, "times_fetch": tick / fetch })
}
