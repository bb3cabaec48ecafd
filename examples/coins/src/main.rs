//! Coins: a menu, two levels and a save game. The arrow keys walk, S saves, L loads and Escape leads to the menu.

mod menu;
mod play;
mod saves;

use bevy::prelude::*;
use maquette::prelude::*;

fn main() -> AppExit {
    maquette_view::play(|app| _ = app.add_plugins((menu::plugin, play::plugin, saves::plugin)).add_observer(announce))
}

fn announce(ready: On<Ready>, levels: Query<&Name, With<Level>>) {
    levels.get(ready.entity).into_iter().for_each(|name| info!("entered {name}"));
}
