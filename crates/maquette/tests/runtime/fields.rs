//! Fields by name, as JSON.

use maquette::{Code, prelude::*};
use serde_json::json;

use crate::{
    game, random,
    support::{self, plain, spawn},
};

#[test]
fn native_and_declared_fields_read_and_write_alike() {
    let components = json!({ "Health": {}, "Transform": {}, "Patrol": { "stops": [{ "at": "a" }, { "wait": 1 }] } });
    let files =
        json!({ "game.types.json": random::types(), "main": { "components": components, "entities": { "a": {} } } });
    for mut app in [game::app(files.clone()), support::app(files)] {
        let root = spawn(&mut app, "main");
        let world = app.world_mut();
        let outsider = format!("+{}", world.spawn_empty().id());
        for (path, value) in [
            ("Health.maximum", json!(7)),
            ("Transform.translation.y", json!(2)),
            ("Patrol.stops.1.at", json!(outsider)),
            ("Stats.loot.gold", json!(u64::MAX)),
            ("Stats.boost.turns", json!(2)),
            ("Hitbox.Sphere.radius", json!(3)),
        ] {
            world.set_field(root, path, value.clone()).unwrap();
            assert_eq!(plain(world.field(root, path).unwrap()), value);
        }
        let stops = json!([{ "at": "a", "wait": 0 }, { "at": outsider, "wait": 1 }]);
        assert_eq!(plain(world.field(root, "Patrol.stops").unwrap()), stops);
        for (path, value, code) in [
            ("Helth.max", json!(1), Code::UnknownType),
            ("Health.mux", json!(1), Code::UnknownField),
            ("Patrol.stops.2.wait", json!(1), Code::UnknownField),
            ("Health", json!({ "now": 1, "max": "much" }), Code::InvalidValue),
            ("Follow.target", json!("nobody"), Code::UnknownEntity),
        ] {
            assert!(world.set_field(root, path, value).unwrap_err().has(code), "{path}");
        }
        assert_eq!(plain(world.field(root, "Health").unwrap()), json!({ "now": 0, "max": 7 }));
        assert!(world.field(root, "Follow").is_err() && world.resource_field("Weather").is_err());
        world.set_resource_field("Weather.rain", json!(1)).unwrap();
        assert_eq!(plain(world.resource_field("Weather").unwrap()), json!({ "rain": 1, "wind": 2 }));
    }
}
