//! Raising files to version 2 with `migrate`.

use maquette_core::{Code, Source, document::value_of};
use maquette_tools::{WriteMode, migrate};
use serde_json::{Value, json};

use crate::{Bench, random::Dice};

pub const TYPES: &str = r#"{ "maquette_types": 1,
  "types": {
    "Drop": { "struct": { "item": "string", "chance": { "type": "f32", "was": ["odds"] }, "extra": { "map": "f32" } } } },
  "components": {
    "Resist": { "struct": { "to": { "map": "f32", "was": ["against"] }, "born": { "map": "f32", "default": { "mud": 1 } },
                            "deep": { "option": { "map": { "map": "f32" } } } } },
    "Loot": { "list": "Drop", "keyed": "item" },
    "Rows": { "list": "Drop" },
    "Tiles": { "list": "u16" },
    "Groups": { "list": "string" },
    "Aim": { "option": "entity" },
    "Gear": { "list": { "asset": "scene", "usage": "instantiate" } } } }"#;

pub fn bench(scenes: Value) -> Bench {
    let bench = Bench::new(scenes);
    bench.files.insert("game.types.json", TYPES);
    bench
}

fn migrated(bench: &Bench) {
    let before = bench.spawned();
    assert!(migrate(&bench.library(), WriteMode::Write).unwrap().report.diagnostics().is_empty());
    assert_eq!(bench.spawned(), before, "{}", bench.text("main"));
    assert_eq!(bench.json("main")["maquette"], 2);
    assert_eq!(migrate(&bench.library(), WriteMode::Check).unwrap().files, [""; 0]);
}

#[test]
fn only_what_may_inherit_gets_replace_and_comments_stay() {
    let main = r#"{ "maquette": 1, "entities": {
  "own": { "components": { "Resist": { "to": { "$ice": 1.50 }, "born": {} } } },
  "placed": { "instance": "imp.scene.json", "patch": { "Resist": { "to": {
      "fire": 2, // Tuned.
      "$remove": 3 } } } } } }"#;
    let bench = bench(json!({ "imp": { "components": { "Resist": { "to": { "ice": 1 } } } }, "main": main }));
    migrated(&bench);
    let expected = r#"{ "maquette": 2, "entities": {
  "own": { "components": { "Resist": { "to": { "$$ice": 1.50 }, "born": { "$replace": {} } } } },
  "placed": { "instance": "imp.scene.json", "patch": { "Resist": { "to": { "$replace": {
      "fire": 2, // Tuned.
      "$$remove": 3 } } } } } } }"#;
    assert_eq!(bench.text("main"), expected);
}

#[test]
fn inline_assets_data_assets_and_filled_slots_keep_their_meaning() {
    let bench = bench(json!({
        "imp": { "components": { "Resist": { "to": { "ice": 1 } }, "Material": "red.asset.json" } },
        "cage": { "entities": { "slot": { "components": { "Resist": { "to": { "fire": 1 } } } } } },
        "main": { "entities": {
            "a": { "instance": "imp.scene.json", "patch": { "Material": { "metallic": 1 } } },
            "b": { "instance": "cage.scene.json", "overrides": { "slot": { "instance": "imp.scene.json" } } } } },
    }));
    let red = r##"{ "maquette": 1, "type": "StandardMaterial", "value": { "base_color": "#ff0000" } }"##;
    bench.files.insert("red.asset.json", red);
    migrated(&bench);
    assert_eq!(**bench.files.read("red.asset.json").unwrap(), *red.replace(": 1", ": 2").as_bytes());
}

#[test]
fn a_file_with_an_unknown_type_keeps_version_1() {
    let bench = bench(json!({ "main": { "components": { "Spell": {}, "Resist": { "against": {} } } }, "other": {} }));
    let report = migrate(&bench.library(), WriteMode::Write).unwrap().report;
    assert!(report.is_success() && report.has(Code::UnknownType) && report.to_string().contains("`Spell`"));
    assert_eq!(bench.json("main"), json!({ "maquette": 1, "components": { "Spell": {}, "Resist": { "to": {} } } }));
    assert_eq!(bench.json("other")["maquette"], 2);
}

#[test]
fn positions_and_former_names_are_rewritten_in_edits_arguments_and_parameters() {
    let bench = bench(json!({
        "gun": { "entities": { "muzzle": {} } },
        "imp": {
            "components": { "Gear": ["gun.scene.json", "gun.scene.json"], "Resist": {}, "Aim": null, "Loot": [{ "item": "gem" }] },
            "params": {
                "wards": { "was": ["charms"], "sets": [{ "component": "Resist", "field": "against" }] },
                "aim": { "sets": [{ "component": "Aim" }] } } },
        "main": {
            "entities": {
                "a": { "instance": "imp.scene.json", "args": { "charms": { "fire": 1 }, "aim": "a/@Gear.0/muzzle" },
                       "patch": { "Loot": { "gem": { "odds": 1 }, "$add": [{ "item": "ore", "odds": 2 }] } },
                       "overrides": { "@Gear.1": { "removed": true } } },
                "b": { "parent": "a/@Gear.0" } },
            "params": { "p": { "sets": [{ "entity": "a", "param": "charms" }] } } },
    }));
    migrated(&bench);
    let main = bench.json("main");
    assert_eq!(
        main["entities"],
        json!({
            "a": { "instance": "imp.scene.json", "args": { "wards": { "$replace": { "fire": 1 } }, "aim": "a/@Gear.gun/muzzle" },
                   "patch": { "Loot": { "gem": { "chance": 1 }, "$add": [{ "item": "ore", "chance": 2 }] } },
                   "overrides": { "@Gear.gun~2": { "removed": true } } },
            "b": { "parent": "a/@Gear.gun" } })
    );
    assert_eq!(main["params"]["p"]["sets"][0]["param"], "wards");
    assert_eq!(bench.json("imp")["params"]["wards"]["sets"][0]["field"], "to");
}

fn random_values(dice: Dice, layer: &str) -> Value {
    let map = |label: &str| -> Value {
        let keys =
            ["a", "b", "$remove", "$replace", "$$c"].into_iter().filter(|key| dice.one_in((layer, label, key), 3));
        keys.map(|key| (key, dice.roll((layer, label, key, "value"), 9))).collect()
    };
    let drop = json!({ "item": "$gem", "extra": map("extra") });
    let choices = [
        (
            "Resist",
            vec![
                json!({ "to": map("to") }),
                json!({ "born": map("born") }),
                json!({ "deep": { "x": map("x"), "$replace": map("y") } }),
                json!({ "deep": null }),
            ],
        ),
        ("Loot", vec![json!([drop]), json!({ "$add": [drop] }), json!({ "$remove": ["$$gem"] })]),
        ("Rows", vec![json!([drop]), json!({ "$add": [drop] })]),
        ("Material", vec![json!({ "metallic": 1 }), json!({ "unlit": true }), json!({}), json!("")]),
    ];
    choices.iter().map(|(name, values)| (*name, dice.pick((layer, name), values).clone())).collect()
}

#[test]
fn migrating_never_changes_what_spawns() {
    for dice in (0..40).map(Dice::new) {
        let values = |layer| random_values(dice, layer);
        migrated(&bench(json!({
            "leaf": { "components": values("leaf"), "entities": { "e": { "components": values("e") } },
                      "params": { "p": { "sets": [{ "entity": "e", "component": "Resist" }] } } },
            "variant": { "instance": "leaf.scene.json", "components": values("variant") },
            "main": { "entities": { "a": {
                "instance": "variant.scene.json", "args": { "p": values("args")["Resist"] }, "patch": values("patch"),
                "overrides": { "e": { "patch": values("override") } } } } },
        })));
        let usual = Bench::new(dice.scenes().into_iter().collect());
        if usual.load("main").is_ok() {
            migrated(&usual);
        }
    }
}

#[test]
fn a_merge_raises_all_sides_or_loses_nothing() {
    let library = bench(json!({ "imp": { "components": { "Resist": { "to": { "ice": 1 } } } } })).library();
    let file = |version: u32, name: &str, to: Value| {
        json!({ "maquette": version, "instance": "imp.scene.json", "patch": { name: { "to": to } } }).to_string()
    };
    let merged = |name: &str| {
        let ours = file(2, name, json!({ "$replace": { "a": 2 } }));
        let sides = [file(1, name, json!({ "a": 1 })), ours, file(1, name, json!({ "a": 1, "$b": 3 }))];
        maquette_tools::merge::merge(&library, &crate::scene("main"), sides.each_ref().map(String::as_bytes))
    };
    let expected = file(2, "Resist", json!({ "$replace": { "a": 2, "$$b": 3 } }));
    assert_eq!(value_of(str::from_utf8(&merged("Resist").bytes).unwrap()), value_of(&expected));
    let unknown = merged("Spell");
    assert!(!unknown.report.is_success() && unknown.report.has(Code::UnknownType) && unknown.bytes.starts_with(b"<<<"));
}
