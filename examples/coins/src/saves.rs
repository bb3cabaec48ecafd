//! Saving and loading, on the tree's own hooks.

use bevy::prelude::*;
use maquette::prelude::*;

/// A web page has no files. There the save lasts while the page does; a real game would hand the bytes to the browser.
const FILE: Option<&str> = if cfg!(target_arch = "wasm32") { None } else { Some("coins.save.json") };

pub fn plugin(app: &mut App) {
    app.add_behaviour::<SaveKeys>().world_mut().spawn((TreeHooks, SaveKeys));
}

#[derive(Component)]
struct SaveKeys;

#[derive(Resource)]
struct LastSave(Vec<u8>);

impl Behaviour for SaveKeys {
    fn input(&mut self, here: &mut Here, input: &Input) {
        match input.pressed() {
            Some(KeyCode::KeyS) => here.then(|world| save(world).unwrap_or_else(|report| error!("{report}"))),
            Some(KeyCode::KeyL) => here.then(load),
            Some(KeyCode::Escape) => {
                here.request(Request::level("menu.scene.json"));
            }
            _ => return,
        }
        here.consume();
    }
}

fn save(world: &mut World) -> Result<(), Report> {
    let save = world.save_game()?;
    if let Some(file) = FILE {
        save.write_file(file)?;
    }
    info!("saved {} bytes {}", save.bytes.len(), save.report);
    world.insert_resource(LastSave(save.bytes));
    Ok(())
}

pub fn load(world: &mut World) {
    let last = world.get_resource::<LastSave>().map(|save| SceneSource::bytes(save.0.clone()));
    if let Some(save) = last.or(FILE.map(SceneSource::file)) {
        world.request(Request::game(save));
    }
}
