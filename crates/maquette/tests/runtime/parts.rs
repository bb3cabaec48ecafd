//! Lists, maps, vectors and inline assets by their parts: in files, saves and hot reload.

use bevy_app::App;
use maquette::{Memory, prelude::*};
use serde_json::{Value, json};

use crate::support::{app_with, codes, enter, plain, project};

fn put(files: &Memory, scene: &str, mut content: Value) {
    content["maquette"] = 2.into();
    files.insert(format!("{scene}.scene.json"), content.to_string());
}

fn game(orc: Value, level: Value) -> (App, Memory) {
    let files = project(json!({ "types": {
        "components": {
            "Bag": { "struct": {
                "resist": { "map": { "map": "u8" } },
                "tiles": { "map": "u8", "key": { "array": ["i32", 2] } },
                "tags": { "list": "string" },
                "drops": { "list": { "struct": { "item": "string", "odds": "u8", "count": "u8" } }, "keyed": "item" },
                "at": { "array": ["f32", 3] },
                "friends": { "list": "entity" },
                "paint": { "asset": "data", "of": "Paint" },
            } },
            "Gear": { "list": { "asset": "scene", "usage": "instantiate" } },
        },
        "assets": { "Paint": { "struct": { "gloss": "u8", "hue": "u8" } } },
    } }));
    files.insert("gold.asset.json", r#"{ "maquette": 2, "type": "Paint", "value": { "gloss": 9, "hue": 1 } }"#);
    put(&files, "gun", json!({ "entities": { "muzzle": {} } }));
    put(&files, "shield", json!({}));
    put(&files, "orc", orc);
    put(&files, "level", level);
    (app_with(MaquettePlugin::from_source(files.clone())), files)
}

fn bag(value: Value) -> Value {
    json!({ "components": { "Bag": value } })
}

fn patching(value: Value) -> Value {
    json!({ "instance": "orc.scene.json", "patch": { "Bag": value } })
}

#[test]
fn an_inline_asset_patches_the_inherited_file_and_follows_its_changes() {
    let (mut app, files) = game(bag(json!({ "paint": "gold.asset.json" })), patching(json!({ "paint": { "hue": 2 } })));
    let orc = enter(&mut app, "level");
    let world = app.world_mut();
    assert_eq!(world.field(orc, "Bag.paint").unwrap(), json!({ "gloss": 9, "hue": 2 }));
    files.insert("gold.asset.json", r#"{ "maquette": 2, "type": "Paint", "value": { "gloss": 30 } }"#);
    world.reload_changed().unwrap();
    assert_eq!(world.field(orc, "Bag.paint").unwrap(), json!({ "gloss": 30, "hue": 2 }));
    put(&files, "level", patching(json!({ "paint": { "$replace": { "hue": 2 } } })));
    world.reload_changed().unwrap();
    assert_eq!(world.field(orc, "Bag.paint").unwrap(), json!({ "hue": 2 }));
}

#[test]
fn a_map_with_any_key_is_patched_by_pairs_and_a_gone_entity_leaves_its_list() {
    let mut orc = bag(json!({ "tiles": [[[0, 0], 1], [[0, 1], 2]], "friends": ["a", "b", "c", "b"] }));
    orc["entities"] = json!({ "a": {}, "b": {}, "c": {} });
    let mut level =
        patching(json!({ "tiles": { "$remove": [[0, 0]], "$set": [[[5, 5], 3]] }, "friends": { "$remove": ["a"] } }));
    level["overrides"] = json!({ "b": { "removed": true } });
    let (mut app, _) = game(orc, level);
    let orc = enter(&mut app, "level");
    let bag = app.world_mut().field(orc, "Bag").unwrap();
    assert_eq!((&bag["tiles"], &bag["friends"]), (&json!([[[0, 1], 2], [[5, 5], 3]]), &json!(["c"])));
}

#[test]
fn bad_edits_are_errors_at_their_place() {
    let bad = [
        json!({ "tags": { "0": "x" } }),
        json!({ "resist": { "$add": [] } }),
        json!({ "resist": { "$replace": {}, "fire": {} } }),
        json!({ "drops": { "$add": [{ "odds": 1 }] } }),
        json!({ "drops": { "gem": { "item": "coin" } } }),
        json!({ "at": { "w": 1 } }),
        json!({ "tiles": [[[0, 0], 1], [[0, 0], 2]] }),
    ];
    for edit in bad {
        let (mut app, _) = game(bag(json!({ "drops": [{ "item": "gem" }] })), patching(edit.clone()));
        let report = app.world_mut().prepare("level.scene.json").unwrap_err();
        assert_eq!(codes(&report), ["invalid-value"], "{edit}");
        assert!(report.diagnostics().iter().all(|it| it.column.is_some() && it.hint.is_some()), "{report}");
    }
}

#[test]
fn hot_reload_changes_only_the_parts_that_differ() {
    let old = json!({ "resist": { "fire": {}, "ice": {} }, "tags": ["a", "b"], "drops": [{ "item": "gem" }, { "item": "stick" }], "at": [1, 2, 3] });
    let (mut app, files) = game(bag(old), json!({ "instance": "orc.scene.json" }));
    let orc = enter(&mut app, "level");
    let world = app.world_mut();
    let played = json!({
        "resist": { "fire": {}, "ice": {}, "acid": {} }, "tags": ["a", "b", "mine"], "at": [9, 2, 3],
        "drops": [{ "item": "coin" }, { "item": "gem", "count": 4 }, { "item": "stick" }],
    });
    world.set_field(orc, "Bag", played).unwrap();
    let new = json!({ "resist": { "fire": { "a": 1 } }, "tags": ["b"], "drops": [{ "item": "gem", "odds": 5 }], "at": [1, 7, 3] });
    put(&files, "orc", bag(new));
    world.reload_changed().unwrap();
    let bag = plain(world.field(orc, "Bag").unwrap());
    assert_eq!(bag["resist"], json!({ "fire": { "a": 1 }, "acid": {} }));
    assert_eq!((&bag["tags"], &bag["at"]), (&json!(["b", "mine"]), &json!([9, 7, 3])));
    assert_eq!(
        bag["drops"],
        json!([{ "item": "coin", "odds": 0, "count": 0 }, { "item": "gem", "odds": 5, "count": 4 }])
    );
}

#[test]
fn a_save_has_maps_by_key_and_lists_whole() {
    let old = json!({ "resist": { "fire": { "a": 1 }, "ice": {}, "$$x": {} }, "tiles": [[[0, 0], 1]], "tags": ["a"], "paint": { "gloss": 1 } });
    let (mut app, files) = game(bag(old.clone()), json!({ "instance": "orc.scene.json" }));
    let orc = enter(&mut app, "level");
    let world = app.world_mut();
    let played = json!({ "resist": { "fire": { "b": 2 }, "ice": {}, "$y": {} }, "tiles": [[[1, 1], 2]], "tags": ["a", "b"], "paint": { "hue": 3 } });
    world.set_field(orc, "Bag", played).unwrap();
    let save = world.save_game().unwrap();

    let mut new = old;
    new["resist"]["ice"] = json!({ "c": 3 });
    new["tags"] = json!([]);
    put(&files, "orc", bag(new));
    world.reload_changed().unwrap();
    let loaded = world.load_game(save).unwrap();
    assert_eq!(loaded.report, Report::default());
    let bag = world.field(loaded.root.unwrap(), "Bag").unwrap();
    assert_eq!(bag["resist"], json!({ "fire": { "b": 2 }, "ice": { "c": 3 }, "$y": {} }));
    assert_eq!(
        (&bag["tiles"], &bag["tags"], &bag["paint"]),
        (&json!([[[1, 1], 2]]), &json!(["a", "b"]), &json!({ "hue": 3 }))
    );
}

#[test]
fn an_instance_in_a_list_keeps_its_overrides_when_the_list_changes() {
    let orc = json!({
        "components": { "Gear": ["gun.scene.json"] },
        "overrides": { "@Gear.0/muzzle": { "name": "first" } },
        "params": { "gear": { "sets": [{ "component": "Gear" }] } },
    });
    let level = json!({
        "instance": "orc.scene.json",
        "args": { "gear": ["shield.scene.json", "gun.scene.json"] },
        "patch": { "Gear": { "$add": ["gun.scene.json"] } },
        "overrides": { "@Gear.2/muzzle": { "name": "second" } },
    });
    let (mut app, _) = game(orc, level);
    let prototype = app.world_mut().prepare("level.scene.json").unwrap();
    assert_eq!(prototype.report(), Report::default());
    let scene = prototype.scene();
    let name = |address| scene.name(scene.row(address).unwrap());
    assert_eq!(
        [name("@Gear.gun/muzzle"), name("@Gear.1/muzzle"), name("@Gear.gun~2/muzzle")],
        ["first", "first", "second"]
    );
    assert_eq!(name("@Gear.0"), "@Gear.shield");
}
