//! What earlier versions have stored still opens whole.

use std::{fs, path::Path};

use maquette::prelude::*;
use serde_json::{Value, json};

use crate::support::{app_with, dump};

#[test]
fn each_stored_version_spawns_what_it_did() {
    let fixtures = Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures"));
    for version in 1..=maquette_core::limits::FORMAT_VERSION {
        let folder = fixtures.join(version.to_string());
        for files in ["project", "pack"] {
            let mut app = app_with(MaquettePlugin::in_folder(folder.join(files)));
            let world = app.world_mut();
            assert_eq!(world.check_project().report, Report::default());
            let level = world.replace_level("level.scene.json").unwrap().root.unwrap();
            let level = dump(world, level);
            let loaded = world.load_game(SceneSource::file(folder.join("game.save.json"))).unwrap();
            assert_eq!(loaded.report, Report::default());
            let guard = world.find(loaded.root.unwrap(), "guard").unwrap();
            let dog = world.find_path(guard, "/dog").unwrap();
            let save = json!([
                world.field(guard, "Guard.mood").unwrap(),
                world.field(dog, "Transform.translation").unwrap(),
                world.resource_field("Weather").unwrap(),
                world.find(guard, "hat").is_some()
            ]);
            let expected: Value = serde_json::from_slice(&fs::read(folder.join("expected.json")).unwrap()).unwrap();
            let mut found = json!({ "level": level, "save": save });
            if version >= 2 {
                let is_swapped = world.find(guard, "hand/boot").is_some();
                found["save_by_parts"] = json!([world.field(guard, "Guard").unwrap(), is_swapped]);
            }
            assert_eq!(found, expected, "{version} {files}");
        }
    }
}
