//! Courtyard: roll the ball into the crates with the arrow keys. Space drops another crate, and P pauses.

use bevy::prelude::*;
use maquette::prelude::*;
use maquette_view::avian3d::prelude::LinearVelocity;

fn main() -> AppExit {
    maquette_view::play(|app| {
        app.add_behaviour::<Rolled>().add_behaviour::<Chute>().add_behaviour::<PauseKey>();
        app.world_mut().spawn((TreeHooks, PauseKey));
    })
}

#[derive(Component, Reflect, Default)]
#[reflect(Component, Default)]
struct Rolled {
    acceleration: f32,
}

impl Behaviour for Rolled {
    fn physics_process(&mut self, here: &mut Here, delta: f32) {
        let Some(keys) = here.resource::<ButtonInput<KeyCode>>() else { return };
        let axis = |less, more| f32::from(keys.pressed(more)) - f32::from(keys.pressed(less));
        let way = vec3(axis(KeyCode::ArrowLeft, KeyCode::ArrowRight), 0.0, axis(KeyCode::ArrowUp, KeyCode::ArrowDown));
        if way != Vec3::ZERO
            && let Some(mut velocity) = here.get_mut::<LinearVelocity>()
        {
            velocity.0 += way * self.acceleration * delta;
        }
    }
}

#[derive(Component, Reflect, Default)]
#[reflect(Component, Default)]
struct Chute(#[reflect(@Usage::Prepare)] SceneRef);

impl Behaviour for Chute {
    fn input(&mut self, here: &mut Here, input: &Input) {
        if let (Some(KeyCode::Space), Some(&Transform { translation, .. })) = (input.pressed(), here.get()) {
            here.commands().instantiate(Placement::of(&self.0).at(translation));
        }
    }
}

#[derive(Component)]
struct PauseKey;

impl Behaviour for PauseKey {
    fn input(&mut self, here: &mut Here, input: &Input) {
        if let (Some(KeyCode::KeyP), Some(mut tree)) = (input.pressed(), here.resource_mut::<SceneTree>()) {
            tree.wants_pause ^= true;
        }
    }
}
