//! The types of the conformance cases, in Rust.

use std::collections::HashMap;

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_reflect::prelude::*;
use maquette::prelude::*;

#[derive(Component, Reflect, Clone, Debug, PartialEq)]
#[reflect(Component, Default)]
pub struct Health {
    pub now: f32,
    #[reflect(@Was(&["maximum"]))]
    pub max: f32,
}

impl Default for Health {
    fn default() -> Self {
        Self { now: 0.0, max: 100.0 }
    }
}

#[derive(Reflect)]
#[reflect(Default)]
pub struct Armour {
    pub fire: i32,
    pub ice: i32,
}

impl Default for Armour {
    fn default() -> Self {
        Self { fire: 0, ice: 3 }
    }
}

#[derive(Reflect, Default)]
#[reflect(Default)]
pub struct Boost {
    pub by: f32,
    pub turns: u8,
}

#[derive(Component, Reflect, Default)]
#[reflect(Component, Default)]
pub struct Stats {
    pub armour: Armour,
    pub boost: Option<Boost>,
    pub tags: Vec<String>,
    pub loot: HashMap<String, u64>,
}

#[derive(Component, Reflect, Default)]
#[reflect(Component, Default)]
pub struct Follow {
    pub target: Option<Entity>,
    pub speed: f32,
}

#[derive(Reflect, Default)]
#[reflect(Default)]
pub struct Stop {
    pub at: Option<Entity>,
    pub wait: f32,
}

#[derive(Component, Reflect, Default)]
#[reflect(Component, Default)]
pub struct Patrol {
    pub stops: Vec<Stop>,
}

#[derive(Component, Reflect, Default)]
#[reflect(Component, Default)]
pub enum Hitbox {
    #[default]
    Off,
    Sphere {
        radius: f32,
        solid: bool,
    },
    Box {
        width: f32,
        solid: bool,
    },
}

#[derive(Component, Reflect)]
#[reflect(Component)]
pub struct Rusty;

#[derive(Reflect)]
#[reflect(Default)]
pub struct Dropped {
    pub item: String,
    pub chance: f32,
    pub from: Option<Entity>,
}

impl Default for Dropped {
    fn default() -> Self {
        Self { item: String::new(), chance: 1.0, from: None }
    }
}

#[derive(Component, Reflect, Default)]
#[reflect(Component, Default)]
pub struct Loot {
    #[reflect(@Keyed("item"))]
    pub drops: Vec<Dropped>,
}

#[derive(Reflect)]
#[reflect(Default)]
pub struct Skill {
    pub level: u8,
    pub cost: f32,
}

impl Default for Skill {
    fn default() -> Self {
        Self { level: 0, cost: 5.0 }
    }
}

#[derive(Component, Reflect, Default)]
#[reflect(Component, Default)]
pub struct Skills {
    pub by_name: HashMap<String, Skill>,
}

#[derive(Reflect, Debug, PartialEq)]
#[reflect(Relation)]
pub struct DistanceTo(pub f32);

#[derive(Resource, Reflect)]
#[reflect(Resource, Default)]
pub struct Weather {
    pub rain: f32,
    pub wind: f32,
}

impl Default for Weather {
    fn default() -> Self {
        Self { rain: 0.0, wind: 2.0 }
    }
}

pub fn register(app: &mut App) {
    app.register_type::<Health>()
        .register_type::<Stats>()
        .register_type::<Follow>()
        .register_type::<Patrol>()
        .register_type::<Hitbox>()
        .register_type::<Rusty>()
        .register_type::<Loot>()
        .register_type::<Skills>()
        .register_type::<DistanceTo>()
        .register_type::<Weather>();
}

/// An app with these types.
pub fn app(files: serde_json::Value) -> App {
    let mut app = crate::support::app(files);
    register(&mut app);
    app
}

/// An app with the game's types, and its files, for a test to change.
pub fn app_and_files(files: serde_json::Value) -> (App, maquette::Memory) {
    let files = crate::support::project(files);
    (app_on(&files), files)
}

pub fn app_on(files: &maquette::Memory) -> App {
    let mut app = crate::support::app_with(MaquettePlugin::from_source(files.clone()));
    register(&mut app);
    app
}
