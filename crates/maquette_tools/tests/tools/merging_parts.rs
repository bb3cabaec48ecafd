//! Merging and comparing the parts of values, arguments and parameters.

use maquette_core::document::{Document, pretty, value_of};
use maquette_tools::{diff, merge::merge};
use serde_json::{Value, json};

use crate::{merging::keep, raising::bench, random::Dice, scene};

/// Merges three versions of an entity that is an instance. Gives the text, and the field of each conflict.
fn merged(sides: [Value; 3]) -> (String, Vec<String>) {
    let lamp = json!({
        "components": { "Transform": {}, "Resist": {}, "Loot": [{ "item": "gem" }], "Rows": [], "Tiles": [], "Groups": [] },
        "entities": { "slot": {} },
        "params": {
            "wards": { "was": ["charms"], "sets": [{ "component": "Resist", "field": "to" }] },
            "gem": { "sets": [{ "component": "Loot", "field": "gem.chance" }] },
            "turn": { "sets": [{ "component": "Transform", "field": "rotation" }] } } });
    let library = bench(json!({ "lamp": lamp, "bare": {} })).library();
    let texts = sides.map(|mut root| {
        root["maquette"] = 2.into();
        root["instance"] = "lamp.scene.json".into();
        pretty(&root)
    });
    let result = merge(&library, &scene("main"), texts.each_ref().map(String::as_bytes));
    let fields = result.report.diagnostics().iter().map(|it| it.field.clone().unwrap_or_default());
    (String::from_utf8(result.bytes).unwrap(), fields.collect())
}

/// The merged value under a key, or `None` for a conflict.
fn under(key: &str, sides: [Value; 3]) -> Option<Value> {
    let (text, conflicts) = merged(sides.map(|value| json!({ key: value })));
    conflicts.is_empty().then(|| value_of(&text)[key].take())
}

fn patch(name: &str, sides: Value) -> Option<Value> {
    under("patch", [0, 1, 2].map(|side| json!({ name: sides[side] }))).map(|mut patch| patch[name].take())
}

#[test]
fn cells_of_a_long_list_merge_and_a_conflict_marks_only_its_cell() {
    let tiles = |cells: &[(usize, u32)]| {
        let mut tiles: Vec<u32> = (0..800).map(|cell| cell % 5).collect();
        for (cell, tile) in cells {
            tiles[*cell] = *tile;
        }
        json!({ "Tiles": tiles })
    };
    assert_eq!(under("patch", [tiles(&[]), tiles(&[(3, 7)]), tiles(&[(700, 7)])]), Some(tiles(&[(3, 7), (700, 7)])));
    let sides = [tiles(&[]), tiles(&[(3, 7), (9, 8)]), tiles(&[(9, 9), (700, 7)])];
    let (text, conflicts) = merged(sides.map(|patch| json!({ "patch": patch })));
    assert_eq!(conflicts, ["9"]);
    assert_eq!(value_of(&keep(&text, 1))["patch"], tiles(&[(3, 7), (9, 9), (700, 7)]));
}

#[test]
fn arrays_merge_as_lines_by_key_or_by_axis() {
    let groups = |sides: [&str; 3]| {
        let merged =
            patch("Groups", sides.map(|side| side.chars().map(String::from).collect::<Value>()).to_vec().into())?;
        Some(merged.as_array()?.iter().filter_map(Value::as_str).collect::<String>())
    };
    assert_eq!(groups(["abcde", "xabcde", "abce"]).as_deref(), Some("xabce"));
    assert_eq!(groups(["abc", "abcx", "abcx"]).as_deref(), Some("abcx"));
    assert_eq!(groups(["abc", "abcx", "abcy"]), None);
    assert_eq!(groups(["abc", "ac", "axc"]), None);
    let drop = |item: &str, chance: u32| json!({ "item": item, "chance": chance });
    assert_eq!(
        patch(
            "Loot",
            json!([[drop("a", 1), drop("b", 1)], [drop("b", 1), drop("c", 1)], [drop("a", 1), drop("b", 2)]])
        ),
        Some(json!([drop("b", 2), drop("c", 1)]))
    );
    let transform =
        |field: &str, sides: Value| patch("Transform", (0..3).map(|it| json!({ field: sides[it] })).collect());
    assert_eq!(transform("scale", json!([[1, 1, 1], [2, 1, 1], [1, 3, 1]])), Some(json!({ "scale": [2, 3, 1] })));
    assert_eq!(transform("scale", json!([{}, { "x": 2 }, { "0": 3 }])), None);
    assert_eq!(
        transform("rotation", json!([{ "degrees": [0, 0, 0] }, { "degrees": [9, 0, 0] }, { "degrees": [0, 0, 9] }])),
        None
    );
}

#[test]
fn either_side_of_a_list_can_be_kept_and_a_clean_merge_loses_no_new_item() {
    for dice in (0..150).map(Dice::new) {
        let side = |side: &str| {
            let mut items = Vec::new();
            for place in 0..12 {
                match if side == "base" { 9 } else { dice.roll((side, place), 14) } {
                    0 => {}
                    1 => items.push(format!("{side} {place}")),
                    2 => items.extend([format!("{side} {place}"), format!("the item at the place {place}")]),
                    _ => items.push(format!("the item at the place {place}")),
                }
            }
            items
        };
        let (text, _) = merged(["base", "ours", "theirs"].map(|name| json!({ "patch": { "Groups": side(name) } })));
        for (index, name) in ["ours", "theirs"].into_iter().enumerate() {
            let kept: Vec<String> =
                serde_json::from_value(value_of(&keep(&text, index))["patch"]["Groups"].take()).unwrap();
            let own = side(name);
            assert!(own.iter().filter(|item| item.starts_with(name)).all(|item| kept.contains(item)), "{text}");
            assert!(kept.iter().filter(|item| item.starts_with("the item")).all(|item| own.contains(item)), "{text}");
        }
    }
}

#[test]
fn edits_merge_by_item() {
    assert_eq!(
        patch(
            "Groups",
            json!([{ "$add": ["a"] }, { "$add": ["a", "b"], "$remove": ["x"] }, { "$add": ["c"], "$remove": ["y"] }])
        ),
        Some(json!({ "$add": ["c", "b"], "$remove": ["x", "y"] }))
    );
    let added = |item: Value| json!({ "$add": [item] });
    let sides = json!([
        added(json!({ "item": "a" })),
        added(json!({ "item": "a", "chance": 1 })),
        added(json!({ "item": "a", "extra": {} }))
    ]);
    assert_eq!(patch("Loot", sides.clone()), Some(added(json!({ "item": "a", "chance": 1, "extra": {} }))));
    assert_eq!(patch("Rows", sides), None);
    assert_eq!(patch("Groups", json!([{}, ["a"], { "$add": ["b"] }])), None);
    assert_eq!(patch("Loot", json!([{}, { "$remove": ["gem"] }, { "gem": { "chance": 1 } }])), None);
    assert_eq!(patch("Resist", json!([{}, { "to": { "$replace": { "a": 1 } } }, { "to": { "b": 1 } }])), None);
}

#[test]
fn arguments_and_parameters_merge_by_name() {
    assert_eq!(
        under(
            "args",
            [json!({ "charms": { "a": 1 } }), json!({ "wards": { "a": 2 } }), json!({ "charms": { "a": 1, "b": 1 } })]
        ),
        Some(json!({ "wards": { "a": 2, "b": 1 } }))
    );
    let parameter =
        |sets: &[&str]| json!({ "p": { "sets": sets.iter().map(|it| json!({ "component": it })).collect::<Value>() } });
    assert_eq!(
        under("params", [parameter(&["Rows"]), parameter(&["Rows", "Loot"]), parameter(&["Rows", "Tiles"])]),
        Some(parameter(&["Rows", "Loot", "Tiles"]))
    );
}

#[test]
fn a_swap_or_a_removal_that_strands_an_argument_is_a_conflict() {
    let lamp = json!({ "slot": { "instance": "lamp.scene.json" } });
    let with_argument = json!({ "slot": { "instance": "lamp.scene.json", "args": { "wards": {} } } });
    assert_eq!(under("overrides", [lamp, json!({ "slot": { "instance": "bare.scene.json" } }), with_argument]), None);
    let target = json!({ "params": { "p": { "sets": [{ "component": "Rows" }] } } });
    assert!(!merged([json!({}), json!({ "remove": ["Rows"] }), target]).1.is_empty());
}

#[test]
fn a_change_that_the_other_side_leaves_without_effect_is_a_conflict() {
    let against = |added: Value| patch("Loot", json!([{}, { "gem": { "chance": 3 } }, { "$add": [added] }]));
    assert_eq!(against(json!({ "item": "gem", "chance": 2 })), None);
    assert!(against(json!({ "item": "gem", "chance": 3 })).is_some());
    assert!(against(json!({ "item": "axe", "chance": 2 })).is_some());
    let conflicts = |loot: Value| {
        let [patch, argument] = [json!({ "patch": { "Loot": loot } }), json!({ "args": { "gem": 4 } })];
        let found = [[&patch, &argument], [&argument, &patch]]
            .map(|[ours, theirs]| merged([json!({}), ours.clone(), theirs.clone()]).1.is_empty());
        assert_eq!(found[0], found[1]);
        !found[0]
    };
    assert!(conflicts(json!({ "$remove": ["gem"] })));
    assert!(conflicts(json!({ "gem": { "chance": 3 } })));
    assert!(!conflicts(json!({ "gem": { "chance": 4 } })));
    assert!(!conflicts(json!({ "$add": [{ "item": "axe" }] })));
}

#[test]
fn one_number_for_a_vector_merges_by_axis() {
    let scale = |sides: Value| patch("Transform", (0..3).map(|it| json!({ "scale": sides[it] })).collect());
    assert_eq!(scale(json!([2, [2, 3, 2], [2, 2, 4]])), Some(json!({ "scale": [2, 3, 4] })));
    assert_eq!(scale(json!([[1, 2, 2], 2, [1, 2, 4]])), Some(json!({ "scale": [2, 2, 4] })));
    assert_eq!(scale(json!([2, 3, [2, 2, 4]])), None);
}

#[test]
fn a_diff_names_the_parts() {
    let document = |root: Value| Document::read(root.to_string().as_bytes(), "main.scene.json").unwrap();
    let old = json!({ "args": { "a": 1, "b": 1 }, "patch": { "Tiles": [1, 2, 3, 4, 5], "Groups": { "$add": ["a"] } } });
    let new =
        json!({ "args": { "a": 2, "b": 1 }, "patch": { "Tiles": [1, 2, 9, 4, 5], "Groups": { "$add": ["a", "b"] } } });
    assert_eq!(
        diff(&document(old), &document(new)).iter().map(ToString::to_string).collect::<Vec<_>>(),
        ["~ .: args.a 1 → 2", "~ .: Tiles.2 (patch) 3 → 9", "+ .: Groups.$add.1 (patch) \"b\""]
    );
}

#[test]
fn an_argument_that_removes_what_the_other_side_changes_is_a_conflict() {
    let chest = json!({ "maquette": 2,
        "components": { "Loot": [{ "item": "gem" }, { "item": "axe" }], "Resist": { "to": { "ice": 1, "fire": 1 } } },
        "params": {
            "loot": { "sets": [{ "component": "Loot" }] },
            "spoils": { "sets": [{ "component": "Loot" }] },
            "wards": { "sets": [{ "component": "Resist", "field": "to" }] } } });
    let library = bench(json!({ "chest": chest })).library();
    let is_conflict = |one: &Value, other: &Value| {
        let found = [[one, other], [other, one]].map(|[ours, theirs]| {
            let texts = [&json!({}), ours, theirs].map(|entry| {
                let mut entry = entry.clone();
                entry["instance"] = "chest.scene.json".into();
                pretty(&json!({ "maquette": 2, "entities": { "chest": entry } }))
            });
            !merge(&library, &scene("main"), texts.each_ref().map(String::as_bytes)).report.is_success()
        });
        assert_eq!(found[0], found[1], "{one} against {other}");
        found[0]
    };
    let argument = |name: &str, value: Value| json!({ "args": { name: value } });
    let loot = |edit: Value| json!({ "patch": { "Loot": edit } });
    let wards = |edit: Value| json!({ "patch": { "Resist": { "to": edit } } });
    let no_gem = argument("loot", json!({ "$remove": ["gem"], "axe": { "chance": 2 } }));
    let no_ice = argument("wards", json!({ "$remove": ["ice"], "mud": 2 }));
    let both_items = json!({ "gem": { "chance": 1 }, "axe": { "extra": { "luck": 1 } } });
    for (one, other, expected) in [
        (&no_gem, loot(json!({ "gem": { "chance": 1 } })), true),
        (&no_gem, loot(json!({ "gem": { "chance": 0 } })), true),
        (&no_gem, loot(json!({ "$add": [{ "item": "gem", "chance": 1 }] })), true),
        (&no_gem, argument("spoils", both_items.clone()), true),
        (&argument("loot", json!([{ "item": "axe" }])), loot(json!({ "gem": { "chance": 1 } })), true),
        (&loot(json!({ "$remove": ["gem"] })), argument("loot", both_items), true),
        (&no_ice, wards(json!({ "ice": 3 })), true),
        (&no_gem, loot(json!({ "axe": { "extra": { "luck": 1 } } })), false),
        (&no_gem, loot(json!({ "$remove": ["gem"] })), false),
        (&no_ice, wards(json!({ "fire": 3 })), false),
    ] {
        assert_eq!(is_conflict(one, &other), expected, "{one} against {other}");
    }
}
