//! Saving and loading, on the tree's own hooks.

use bevy::prelude::*;
use maquette::{Slot, prelude::*};

pub fn plugin(app: &mut App) {
    app.add_behaviour::<SaveKeys>().world_mut().spawn((TreeHooks, SaveKeys));
}

/// On the web, this is in the browser's storage.
fn slot() -> Slot {
    Slots::in_folder("saves").slot("coins")
}

#[derive(Component)]
struct SaveKeys;

impl Behaviour for SaveKeys {
    fn input(&mut self, here: &mut Here, input: &Input) {
        let request = match input.pressed() {
            Some(KeyCode::KeyS) => Request::save(slot(), ()).then(|_, saved| info!("saved: {}", saved.report)),
            Some(KeyCode::KeyL) => Request::game(slot()),
            Some(KeyCode::Escape) => Request::level("menu.scene.json"),
            _ => return,
        };
        here.request(request);
        here.consume();
    }
}

pub fn load(world: &mut World) {
    world.request(Request::game(slot()));
}
