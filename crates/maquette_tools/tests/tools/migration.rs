//! Rewriting former names.

use maquette_tools::{WriteMode, migrate};
use serde_json::json;

use crate::Bench;

const TYPES: &str = r#"{ "maquette_types": 1, "components": {
    "Hull": { "was": ["Body"], "struct": {
        "max": { "type": "f32", "was": ["maximum"] },
        "moods": { "list": "Mood" },
        "cargo": { "asset": "scene", "usage": "instantiate", "was": ["load"] }
    } },
    "Temper": { "type": "Mood", "default": "Cross" } },
  "types": { "Mood": { "enum": { "Calm": { "type": null, "was": ["Still"] }, "Angry": { "type": null, "was": ["Cross"] } } } } }"#;

#[test]
fn values_are_the_same_before_after_and_without_the_former_names() {
    let ship = "{ \"maquette\": 1, \"components\": {\n  // Tuned.\n  \"Body\": { \"maximum\": 5.00, \"moods\": [\"Still\"], \"load\": \"crate.scene.json\" }\n} }";
    let bench = Bench::new(json!({ "crate": {}, "ship": ship, "main": { "entities": {
        "a": { "instance": "ship.scene.json", "overrides": { "@Body.load": { "name": "Box" } } },
        "b": { "instance": "ship.scene.json", "remove": ["Body"], "parent": "a/@Body.load" },
    } } }));
    bench.files.insert("game.types.json", TYPES);
    let spawned = bench.spawned();
    assert_eq!(
        (migrate(&bench.library(), WriteMode::Check).unwrap().files.len(), bench.text("ship")),
        (3, ship.into())
    );
    let migrated = migrate(&bench.library(), WriteMode::Write).unwrap();
    assert_eq!(migrated.unneeded.iter().map(|it| &*it.was).collect::<Vec<_>>(), ["Body", "maximum", "load", "Still"]);
    let renamed = [("Body", "Hull"), ("maximum", "max"), ("Still", "Calm"), ("load", "cargo")];
    assert_eq!(
        bench.text("ship"),
        renamed.iter().fold(ship.replace(": 1", ": 2"), |text, (old, new)| text.replace(old, new))
    );
    bench.files.insert(
        "game.types.json",
        renamed.iter().fold(TYPES.to_owned(), |text, (old, _)| text.replace(&format!("\"{old}\"]"), "]")),
    );
    assert_eq!(bench.spawned(), spawned);
}

#[test]
fn one_file_that_cannot_be_migrated_stops_all() {
    let twice = json!({ "components": { "Health": { "max": 1, "maximum": 2 } } });
    let bench = Bench::new(json!({ "a": { "components": { "Health": { "maximum": 1 } } }, "b": twice }));
    assert!(migrate(&bench.library(), WriteMode::Write).is_err() && bench.text("a").contains("maximum"));
}
