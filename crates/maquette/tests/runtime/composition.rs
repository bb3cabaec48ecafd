//! Rules of the format that the conformance cases leave out.

use serde_json::{Value, json};

use crate::support::run;

fn types() -> Value {
    json!({
        "components": {
            "Aim": { "struct": { "at": "entity" } },
            "Follow": { "struct": { "target": { "option": "entity" } } },
            "Boosted": { "struct": { "boost": {
                "type": { "option": { "struct": { "by": "i32", "turns": { "type": "i32", "default": 1 } } } },
                "default": { "by": 5, "turns": 9 } } } },
            "Numbers": { "struct": { "big": "u64", "small": "i8", "real": "f32", "blob": "any", "pair": { "tuple": ["bool", "string"] } } },
            "Paint": { "struct": { "tint": "color", "glow": "linear_rgba" } },
            "Lamp": { "struct": { "watts": "u8", "lit": "bool" } },
            "Torch": { "struct": {}, "requires": { "Lamp": { "watts": 7 } } }
        },
        "relations": { "Rope": { "struct": { "length": "f32", "taut": "bool" } } }
    })
}

#[test]
fn an_override_survives_renaming_and_reparenting_in_the_prefab() {
    let main = json!({ "entities": { "a": { "instance": "p.scene.json", "overrides": { "bulb": { "components": { "Lamp": { "lit": true } } } } } } });
    let moved = json!({ "entities": { "shade": {}, "bulb": { "name": "Light", "parent": "shade" } } });
    let run = run(json!({ "types": types(), "main": main, "p": moved }));
    assert_eq!(run.component("a/bulb", "Lamp")["lit"], true);
    assert_eq!((&run.entity("a/bulb")["name"], &run.entity("a/bulb")["parent"]), (&json!("Light"), &json!("a/shade")));
}

#[test]
fn patching_starts_again_after_null() {
    let set = |boost: Value| json!({ "Boosted": { "boost": boost } });
    let run = run(json!({
        "types": types(),
        "none": { "components": set(Value::Null) },
        "main": { "entities": {
            "over_default": { "components": set(json!({ "by": 2 })) },
            "over_null": { "instance": "none.scene.json", "components": set(json!({ "by": 2 })) } } }
    }));
    assert_eq!(run.component("over_default", "Boosted")["boost"], json!({ "by": 2, "turns": 9 }));
    assert_eq!(run.component("over_null", "Boosted")["boost"], json!({ "by": 2, "turns": 1 }));
}

#[test]
fn values_come_back_as_they_were_written() {
    let numbers = json!({ "big": u64::MAX, "small": -128, "real": "-inf", "blob": { "a": [1, null, "é"] }, "pair": [true, "x\n"] });
    let run = run(json!({ "types": types(), "main": { "components": { "Numbers": numbers } } }));
    assert_eq!(run.component(".", "Numbers"), numbers);
}

#[test]
fn a_colour_may_be_hex_or_numbers() {
    let run = run(
        json!({ "types": types(), "main": { "components": { "Paint": { "tint": "#ff000000", "glow": [0.5, 0, 1] } } } }),
    );
    let paint = run.component(".", "Paint");
    assert_eq!(paint["tint"], json!({ "Srgba": { "red": 1, "green": 0, "blue": 0, "alpha": 0 } }));
    assert_eq!(paint["glow"], json!({ "red": 0.5, "green": 0, "blue": 1, "alpha": 1 }));
}

#[test]
fn a_declared_requirement_gives_the_starting_value() {
    let run = run(json!({
        "types": types(),
        "torch": { "components": { "Torch": {} } },
        "main": { "entities": {
            "plain": { "instance": "torch.scene.json" },
            "lit": { "instance": "torch.scene.json", "patch": { "Lamp": { "lit": true } } } } }
    }));
    assert!(run.codes().is_empty());
    assert_eq!(run.component("plain", "Lamp"), json!({ "watts": 7, "lit": false }));
    assert_eq!(run.component("lit", "Lamp"), json!({ "watts": 7, "lit": true }));
}

#[test]
fn pairs_are_patched_one_by_one_and_removed_together() {
    let run = run(json!({
        "types": types(),
        "p": { "relations": { "Rope": { "x": { "length": 1 }, "y": { "length": 2 } } }, "entities": { "x": {}, "y": {} } },
        "main": { "entities": {
            "a": { "instance": "p.scene.json", "relations": { "Rope": { "a/y": { "taut": true } } } },
            "b": { "instance": "p.scene.json", "remove": ["Rope"] } } }
    }));
    let ropes = json!({ "a/x": { "length": 1, "taut": false }, "a/y": { "length": 2, "taut": true } });
    assert_eq!(run.entity("a")["relations"], json!({ "Rope": ropes }));
    assert_eq!(run.entity("b")["relations"], json!({}));
}

#[test]
fn addresses_follow_moved() {
    let run = run(json!({
        "types": types(),
        "camp": { "entities": { "tent": {}, "flap": { "parent": "tent" } } },
        "p": { "entities": { "camp": { "instance": "camp.scene.json" } }, "moved": { "old": "older", "older": "camp", "tent": "camp/tent", "loop": "loop" } },
        "main": { "entities": {
            "a": { "instance": "p.scene.json", "overrides": { "tent": { "name": "Tent" }, "old/flap": { "name": "Flap" } } },
            "peg": { "parent": "a/tent", "components": { "Follow": { "target": "a/loop" }, "Aim": { "at": "a/old" } } } } }
    }));
    assert_eq!(
        (&run.entity("a/camp/tent")["name"], &run.entity("a/camp/flap")["name"]),
        (&json!("Tent"), &json!("Flap"))
    );
    assert_eq!(run.entity("peg")["parent"], "a/camp/tent");
    assert_eq!(run.component("peg", "Aim")["at"], "a/camp");
    assert_eq!(run.report.diagnostics().len(), 1, "only the circle is an orphan");
}

#[test]
fn a_required_entity_field_must_be_set_and_keep_its_target() {
    let with = |entry: Value| {
        let p = json!({ "components": { "Aim": { "at": "mark" } }, "entities": { "mark": {} } });
        run(json!({ "types": types(), "p": p, "unset": { "components": { "Aim": {} } }, "main": { "entities": { "a": entry } } })).codes()
    };
    assert_eq!(with(json!({ "instance": "unset.scene.json" })), ["invalid-value"]);
    assert!(with(json!({ "instance": "unset.scene.json", "patch": { "Aim": { "at": "." } } })).is_empty());
    let removal = json!({ "mark": { "removed": true } });
    assert_eq!(with(json!({ "instance": "p.scene.json", "overrides": removal })), ["unknown-entity"]);
    assert!(
        with(json!({ "instance": "p.scene.json", "overrides": removal, "patch": { "Aim": { "at": "." } } })).is_empty()
    );
}

#[test]
fn what_an_inner_file_removed_is_an_orphan_and_keeps_its_key() {
    let files = |main: Value| {
        let bare = json!({ "instance": "p.scene.json", "overrides": { "hat": { "removed": true } } });
        run(json!({ "types": types(), "p": { "entities": { "hat": {} } }, "bare": bare, "main": main }))
    };
    let overridden = files(json!({ "instance": "bare.scene.json", "overrides": { "hat": { "name": "Back" } } }));
    assert_eq!((overridden.codes(), overridden.addresses()), (vec!["orphan"], vec!["."]));
    assert_eq!(
        files(json!({ "instance": "bare.scene.json", "entities": { "hat": {} } })).codes(),
        ["duplicate-entity"]
    );
}

#[test]
fn an_orphan_parent_falls_back_without_making_a_circle() {
    let run = run(json!({
        "p": { "entities": { "x": {} } },
        "main": { "entities": { "own": { "parent": "a/x/gone" }, "a": { "instance": "p.scene.json", "overrides": { "x": { "parent": "own" } } } } }
    }));
    assert_eq!(run.codes(), ["orphan"]);
    assert_eq!(run.addresses(), [".", "a", "own", "a/x"]);
}

#[test]
fn outer_files_inherit_the_order_and_reparent_within_it() {
    let run = run(json!({
        "p": { "entities": { "x": {}, "y": {}, "z": { "before": "x" } } },
        "main": { "entities": {
            "first": {},
            "a": { "instance": "p.scene.json", "overrides": { "y": { "parent": "." }, "z": { "parent": "." } } },
            "last": { "before": "a/y" } } }
    }));
    assert_eq!(run.addresses(), [".", "first", "a", "a/x", "a/z", "last", "a/y"]);
}

#[test]
fn an_instance_takes_neither_the_root_name_nor_the_resources_of_its_source() {
    let run = run(json!({
        "types": { "resources": { "Rain": "f32" } },
        "p": { "name": "Prefab", "resources": { "Rain": 1 } },
        "main": { "entities": { "a": { "instance": "p.scene.json" } } }
    }));
    assert_eq!((&run.entity("a")["name"], &run.dump["resources"]), (&json!("a"), &json!({})));
}

#[test]
fn required_values_are_checked_like_written_ones() {
    let codes = |required: Value, value: Value| {
        let types =
            json!({ "components": { "Needy": { "struct": {}, "requires": { "Needed": value } }, "Needed": required } });
        let entities: Value = (0..600).map(|n| (n.to_string(), json!({ "components": { "Needy": {} } }))).collect();
        run(json!({ "types": types, "main": { "entities": entities } })).codes()
    };
    assert_eq!(codes(json!({ "struct": { "at": "entity" } }), json!({})), ["invalid-value"]);
    assert_eq!(codes(json!({ "asset": "image" }), json!("gone.png")), ["not-found"]);
    assert_eq!(codes(json!({ "asset": "scene", "usage": "instantiate" }), json!("main.scene.json")), ["invalid-types"]);
    assert_eq!(codes(json!({ "struct": { "cells": { "array": ["f64", 1_000_000] } } }), json!({})), ["limit"]);
}
