//! Coins: a menu, two levels and a save game. The arrow keys walk, S saves, L loads and Escape leads to the menu.

mod menu;
mod play;
mod saves;

use bevy::prelude::*;
use maquette::prelude::*;

fn main() -> AppExit {
    maquette_view::play(|app| {
        app.add_plugins((menu::plugin, play::plugin, saves::plugin)).add_observer(announce);
    })
}

fn announce(ready: On<Ready>, levels: Query<&Name, With<Level>>) {
    if let Ok(name) = levels.get(ready.entity) {
        info!("entered {name}");
    }
}
