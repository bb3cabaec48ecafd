//! What happens in a level.

use std::{f32::consts::TAU, time::Duration};

use bevy::prelude::*;
use maquette::prelude::*;

const REACH: f32 = 36.0;
const FIELD: Vec3 = Vec3::new(450.0, 240.0, f32::INFINITY);

pub fn plugin(app: &mut App) {
    app.init_resource::<Purse>().add_systems(Update, show_purse.after(maquette::BehaviourSystems));
    app.add_behaviour::<Hero>()
        .add_behaviour::<Coin>()
        .add_behaviour::<Ring>()
        .add_behaviour::<Door>()
        .add_behaviour::<Scenery>();
}

/// A resource outlasts levels, and goes into saves.
#[derive(Resource, Reflect, Default)]
#[reflect(Resource, Default)]
pub struct Purse {
    coins: u32,
}

#[derive(Component, Reflect, Default)]
#[reflect(Component, Default)]
struct PurseText;

fn show_purse(purse: Res<Purse>, mut text: Single<&mut Text, With<PurseText>>) {
    text.set_if_neq(Text(format!("Coins: {}", purse.coins)));
}

#[derive(Component, Reflect, Default)]
#[reflect(Component, Default)]
struct Hero {
    speed: f32,
}

impl Behaviour for Hero {
    fn physics_process(&mut self, here: &mut Here, delta: f32) {
        let Some(keys) = here.resource::<ButtonInput<KeyCode>>() else { return };
        let axis = |less, more| f32::from(keys.pressed(more)) - f32::from(keys.pressed(less));
        let way = vec3(axis(KeyCode::ArrowLeft, KeyCode::ArrowRight), axis(KeyCode::ArrowDown, KeyCode::ArrowUp), 0.0);
        if let Some(mut transform) = here.get_mut::<Transform>() {
            transform.translation =
                (transform.translation + way.normalize_or_zero() * self.speed * delta).clamp(-FIELD, FIELD);
        }
    }
}

fn is_touched(here: &Here) -> bool {
    // Until transforms have propagated once, everything seems to be at the origin.
    let place = |entity| here.get_of::<GlobalTransform>(entity).filter(|it| **it != GlobalTransform::IDENTITY);
    let is_near =
        |hero| Some(place(hero)?.translation().xy().distance(place(here.entity())?.translation().xy()) < REACH);
    here.in_group("heroes").into_iter().any(|hero| is_near(hero) == Some(true))
}

#[derive(Component, Reflect, Default)]
#[reflect(Component, Default)]
struct Coin {
    worth: u32,
}

impl Behaviour for Coin {
    fn process(&mut self, here: &mut Here, _: Frame) {
        if is_touched(here) {
            if let Some(mut purse) = here.resource_mut::<Purse>() {
                purse.coins += self.worth;
            }
            here.despawn();
        }
    }
}

/// Spawns a prefab in a circle. A save has the count at 0, and those of the instances that are left.
#[derive(Component, Reflect, Default)]
#[reflect(Component, Default)]
struct Ring {
    #[reflect(@Usage::Prepare)]
    of: SceneRef,
    count: u32,
    radius: f32,
}

impl Behaviour for Ring {
    fn ready(&mut self, here: &mut Here) {
        let ring = here.entity();
        let count = std::mem::take(&mut self.count);
        let place = |number| (Vec2::from_angle(TAU * number as f32 / count as f32) * self.radius).extend(1.0);
        here.commands()
            .instantiate_batch((0..count).map(|number| Placement::of(&self.of).below(ring).at(place(number))));
    }
}

#[derive(Component, Reflect, Default)]
#[reflect(Component, Default)]
struct Door {
    #[reflect(@Usage::Lazy)]
    to: SceneRef,
    #[reflect(@Transient)]
    is_used: bool,
}

impl Behaviour for Door {
    fn process(&mut self, here: &mut Here, _: Frame) {
        if !self.is_used && is_touched(here) {
            self.is_used = true;
            here.request(Request::level(&self.to));
        }
    }
}

/// Streams a scene in that the level need not wait for, and that no save holds.
#[derive(Component, Reflect, Default)]
#[reflect(Component, Default)]
struct Scenery(#[reflect(@Usage::Lazy)] SceneRef);

impl Behaviour for Scenery {
    fn ready(&mut self, here: &mut Here) {
        let scenery = Request::spawn(Placement::of(&self.0).below(here.entity())).streamed(Duration::from_millis(2));
        here.request(scenery.then(|_, finished| info!("streamed the scenery: {:?}", finished.report.status())));
    }
}
