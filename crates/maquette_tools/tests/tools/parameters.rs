//! Parameters, arguments and swaps: the operations for them, and how the other operations treat them.

use maquette_core::{Code, Reference, Report, document::value_of};
use maquette_tools::{Editor, Uses};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::{Bench, properties::config, random::Dice, scene, site::Site};

fn target(entity: &str, component: &str, field: &str) -> Value {
    json!({ "entity": entity, "component": component, "field": field })
}

/// A soldier with a gun and an empty `back`, a laser to swap in, a captain who is a variant, and `main`.
fn barracks(mut main: Value) -> Bench {
    let wear = json!({ "sets": [{ "component": "Health", "field": "now" }] });
    if main.get("maquette").is_none() {
        main["maquette"] = 2.into();
    }
    let Bench { files, .. } = Bench::new(json!({
        "gun": { "maquette": 2, "components": { "Health": { "max": 3 } }, "params": { "wear": wear },
            "entities": { "muzzle": { "components": { "Follow": { "target": "." } } } } },
        "laser": { "maquette": 2, "components": { "Health": { "max": 9 } },
            "params": { "wear": wear, "aim": { "sets": [target("muzzle", "Follow", "target")] } },
            "entities": { "muzzle": { "components": { "Follow": {} } }, "lens": {} } },
        "soldier": {
            "maquette": 2,
            "components": {
                "Transform": { "translation": [1, 2, 3] }, "Health": { "max": 20 }, "Follow": {},
                "Stats": { "tags": ["enemy"], "loot": { "gold": 1, "iron": 2 } }, "Patrol": { "stops": [{ "wait": 1 }] },
                "Loot": { "drops": [{ "item": "sword", "chance": 0.5 }, { "item": "stick" }] }
            },
            "entities": {
                "belt": { "components": { "Health": { "max": 1 } } },
                "gun": { "instance": "gun.scene.json", "args": { "wear": 2 },
                    "overrides": { "muzzle": { "patch": { "Follow": { "speed": 7 } } } } },
                "back": {}
            },
            "params": {
                "strength": { "was": ["power"], "sets": [target(".", "Health", "max"), target("belt", "Health", "max")] },
                "chase": { "sets": [target(".", "Follow", "target")] },
                "height": { "sets": [target(".", "Transform", "translation.y")] },
                "route": { "sets": [target(".", "Patrol", "stops")] },
                "drops": { "sets": [target(".", "Loot", "drops")] },
                "luck": { "sets": [target(".", "Loot", "drops.sword.chance")] },
                "purse": { "sets": [target(".", "Stats", "loot")] },
                "gold": { "sets": [target(".", "Stats", "loot.gold")] },
                "wear": { "sets": [{ "entity": "gun", "param": "wear" }] }
            }
        },
        "captain": { "maquette": 2, "instance": "soldier.scene.json", "args": { "strength": 50 },
            "params": { "belt": { "sets": [target("belt", "Health", "now")] } } },
        "main": main,
    }));
    let drop = json!({ "struct": { "item": "string", "chance": "f32", "from": { "option": "entity" } } });
    let components = json!({
        "Loot": { "struct": { "drops": { "list": drop, "keyed": "item" } } },
        "Links": { "struct": {
            "all": { "list": "entity" }, "by_name": { "map": "entity" }, "ends": { "tuple": ["entity", "f32"] }
        } },
    });
    files.insert("more.types.json", json!({ "maquette_types": 1, "components": components }).to_string());
    Bench { editor: Editor::open(files.clone()).unwrap(), files }
}

/// `main` has a `post`, and a soldier `a` of whom it says this.
fn with_soldier(mut entry: Value) -> Bench {
    entry["instance"] = "soldier.scene.json".into();
    barracks(json!({ "entities": { "post": {}, "a": entry } }))
}

fn warnings(bench: &Bench) -> usize {
    bench.library().load("main.scene.json").unwrap().report.diagnostics().len()
}

/// Runs operations that must not change what spawns, or draw a warning.
fn keep(bench: &mut Bench, operations: Value) {
    let before = bench.spawned();
    bench.edit(operations).unwrap();
    assert_eq!(bench.spawned(), before);
    assert_eq!(warnings(bench), 0, "{}", bench.text("main"));
}

/// Runs an operation that must fail with a hint and change nothing.
fn refuse(bench: &mut Bench, operation: Value, code: Code) -> Report {
    let report = bench.edit(operation).unwrap_err();
    assert_eq!(report.diagnostics()[0].code, code, "{report}");
    assert!(report.diagnostics()[0].hint.is_some() && bench.editor.unsaved().is_empty());
    report
}

#[test]
fn addresses_in_edits_and_arguments_follow_a_duplicate_and_a_deletion() {
    let mut bench = with_soldier(json!({
        "args": { "chase": "a/belt", "route": { "$add": [{ "at": "post" }, { "at": "a/gun" }] } },
        "patch": { "Loot": { "drops": { "sword": { "from": "a/gun" }, "$add": [{ "item": "gem", "from": "post" }] } } },
        "overrides": { "gun": { "instance": "laser.scene.json", "args": { "aim": "a/back" } } }
    }));
    bench
        .edit(json!([{ "op": "duplicate", "entity": "a", "key": "b" }, { "op": "delete", "entity": "post" }]))
        .unwrap();
    let b = &bench.json("main")["entities"]["b"];
    assert_eq!(b["args"], json!({ "chase": "b/belt", "route": { "$add": [{ "at": null }, { "at": "b/gun" }] } }));
    assert_eq!(
        b["patch"]["Loot"]["drops"],
        json!({ "sword": { "from": "b/gun" }, "$add": [{ "item": "gem", "from": null }] })
    );
    assert_eq!(bench.entity("b/gun/muzzle")["Follow"], json!({ "target": "b/back", "speed": 7 }));
}

#[test]
fn addresses_are_found_in_every_form_of_edit() {
    let links = |at: &str| json!({ "all": { "$remove": [at], "$add": [at] }, "by_name": { "$replace": { "$$cash": at } }, "ends": { "0": at } });
    let mut bench =
        barracks(json!({ "entities": { "a": { "instance": "linked.scene.json", "patch": { "Links": links("a") } } } }));
    let linked = json!({ "maquette": 2, "components": { "Links": { "all": ["."], "ends": [".", 1] } } });
    bench.files.insert("linked.scene.json", linked.to_string());
    bench.edit(json!({ "op": "duplicate", "entity": "a", "key": "b" })).unwrap();
    assert_eq!(bench.json("main")["entities"]["b"]["patch"]["Links"], links("b"));
}

#[test]
fn references_in_arguments_and_swaps_follow_a_move() {
    let site = Site::new();
    let params = json!({ "image": { "sets": [target(".", "Look", "image")] }, "paint": { "sets": [target(".", "Look", "paint")] } });
    let frame = json!({ "maquette": 2, "components": { "Look": {} }, "entities": { "slot": {} }, "params": params });
    site.put("prefabs/frame.scene.json", frame.to_string());
    let main = |image: &str, frame: &str| {
        json!({ "maquette": 2, "instance": frame, "args": { "image": image }, "overrides": {
            "slot": { "instance": frame, "args": { "paint": { "$replace": { "map": image } } } } } })
    };
    site.put("main.scene.json", main("art/spare.png", "prefabs/frame.scene.json").to_string());
    let spare = Reference::parse("art/spare.png", None).unwrap();
    assert_eq!(Uses::of(&site.library()).users(&spare), [scene("main")]);
    site.assets().move_to("art/spare.png", "art/used.png").unwrap();
    site.assets().move_to("prefabs/frame.scene.json", "frame.scene.json").unwrap();
    assert_eq!(value_of(&site.text("main.scene.json")), main("art/used.png", "frame.scene.json"));
}

#[test]
fn deleting_an_entity_takes_it_out_of_the_parameters() {
    let mut bench = with_soldier(json!({ "args": { "strength": 4 } }));
    bench.edit(json!({ "scene": "soldier.scene.json", "op": "delete", "entity": "belt" })).unwrap();
    assert_eq!(bench.json("soldier")["params"]["strength"]["sets"], json!([target(".", "Health", "max")]));
    assert_eq!(warnings(&bench), 0);
}

#[test]
fn unpacking_keeps_what_arguments_and_swaps_did() {
    let mut bench = with_soldier(json!({
        "args": { "power": 4, "chase": "a/belt", "height": 8, "gold": 5, "luck": 0.25, "route": { "$add": [{ "at": "post" }] } },
        "patch": { "Patrol": { "stops": { "$add": [{ "wait": 3 }] } } },
        "overrides": {
            "belt": { "patch": { "Health": { "max": 6 } } },
            "gun": { "instance": "laser.scene.json", "args": { "wear": 5, "aim": "post" } },
            "gun/lens": { "name": "Ruby" },
            "back": { "instance": "gun.scene.json" }
        }
    }));
    keep(&mut bench, json!({ "op": "unpack", "entity": "a" }));
    let entities = &bench.json("main")["entities"];
    assert!(entities["a"].get("args").is_none());
    assert_eq!(entities["a.gun"]["instance"], "laser.scene.json");
    assert_eq!(entities["a.gun"]["args"]["wear"], 5);
}

#[test]
fn unpacking_leaves_out_what_was_said_of_a_scene_that_is_swapped_out() {
    for instance in ["", "stone.scene.json"] {
        let mut bench = with_soldier(json!({ "overrides": { "gun": { "instance": instance } } }));
        bench.files.insert("stone.scene.json", r#"{ "maquette": 2 }"#);
        let sight = json!({ "scene": "soldier.scene.json", "op": "add", "key": "sight", "parent": "gun/muzzle",
            "components": { "Follow": { "target": "gun/muzzle" } } });
        bench.edit(sight).unwrap();
        keep(&mut bench, json!({ "op": "unpack", "entity": "a" }));
    }
}

#[test]
fn unpacking_keeps_the_parameters_that_pass_on_or_are_inherited() {
    let mut bench = barracks(json!({ "entities": {
        "a": { "instance": "soldier.scene.json", "args": { "wear": 6 } },
        "b": { "instance": "captain.scene.json", "args": { "power": 4, "belt": 1, "wear": 8 } }
    } }));
    keep(&mut bench, json!({ "scene": "soldier.scene.json", "op": "unpack", "entity": "gun" }));
    keep(&mut bench, json!({ "scene": "captain.scene.json", "op": "unpack", "entity": "." }));
    assert_eq!(bench.json("captain")["params"]["wear"]["sets"], json!([target("gun", "Health", "now")]));
}

#[test]
fn extracting_keeps_parameters_and_leaves_behind_what_points_outside() {
    let mut bench = with_soldier(json!({
        "args": { "strength": 4, "wear": 1, "chase": "post", "route": { "$add": [{ "at": "a" }, { "at": "post" }] } },
        "patch": { "Loot": { "drops": { "$add": [{ "item": "gem", "from": "post" }] } } },
        "overrides": { "gun": { "instance": "laser.scene.json", "args": { "aim": "post" } } }
    }));
    keep(&mut bench, json!({ "op": "extract", "entity": "a", "to": "veteran.scene.json" }));
    assert_eq!(bench.json("veteran")["args"], json!({ "strength": 4, "wear": 1 }));
    assert_eq!(bench.json("main")["entities"]["a"]["args"]["chase"], "post");

    let mut bench = with_soldier(json!({ "args": { "strength": 4, "wear": 1 } }));
    for entity in ["belt", "gun"] {
        let to = format!("parts/{entity}.scene.json");
        keep(&mut bench, json!({ "scene": "soldier.scene.json", "op": "extract", "entity": entity, "to": to }));
    }
}

#[test]
fn dropping_orphans_takes_only_the_orphaned_arguments_targets_and_items() {
    let mut bench = barracks(json!({
        "params": { "p": { "sets": [target("a/hat", "Health", "max"), target("a", "Health", "max"), target("a/back", "Health", "max")] } },
        "entities": { "a": { "instance": "soldier.scene.json",
            "args": { "strenght": 1, "wear": 3, "chase": "a/hat", "drops": { "axe": { "chance": 0 }, "stick": { "chance": 0 } } },
            "patch": { "Loot": { "drops": { "bow": { "chance": 0 }, "sword": { "chance": 0, "from": "a/hat" } } } } } }
    }));
    keep(&mut bench, json!({ "op": "drop_orphans" }));
    let main = bench.json("main");
    assert_eq!(main["params"]["p"]["sets"], json!([target("a", "Health", "max")]));
    let a = &main["entities"]["a"];
    assert_eq!(a["args"], json!({ "wear": 3, "chase": null, "drops": { "stick": { "chance": 0 } } }));
    assert_eq!(a["patch"]["Loot"]["drops"], json!({ "sword": { "chance": 0, "from": null } }));
}

#[test]
fn reverting_and_applying_an_instance_carry_its_arguments_and_swaps() {
    let entry = json!({ "args": { "strength": 4 }, "overrides": {
        "gun": { "instance": "laser.scene.json", "args": { "aim": "a/belt" } }, "gun/lens": { "name": "Ruby" } } });
    let mut bench = with_soldier(entry.clone());
    bench.edit(json!({ "op": "revert", "entity": "a" })).unwrap();
    assert_eq!(bench.json("main")["entities"]["a"], json!({ "instance": "soldier.scene.json" }));

    let mut bench = with_soldier(entry);
    refuse(&mut bench, json!({ "op": "apply", "entity": "a/gun/lens" }), Code::InvalidCall);
    keep(&mut bench, json!({ "op": "apply", "entity": "a" }));
    assert_eq!(bench.json("main")["entities"]["a"], json!({ "instance": "soldier.scene.json" }));
    assert_eq!(bench.json("soldier")["entities"]["gun"]["args"], json!({ "wear": 2, "aim": "belt" }));

    bench.edit(json!({ "op": "set_arg", "entity": "a/gun", "name": "aim", "value": "a/back" })).unwrap();
    keep(&mut bench, json!({ "op": "apply", "entity": "a/gun" }));
    assert_eq!(bench.json("soldier")["entities"]["gun"]["args"]["aim"], "back");
}

#[test]
fn a_field_is_exposed_and_its_parameter_renamed_and_dropped() {
    let mut bench = with_soldier(json!({}));
    let in_soldier = |mut operation: Value| {
        operation["scene"] = "soldier.scene.json".into();
        operation
    };
    let expose =
        json!({ "op": "expose", "name": "pace", "entity": "gun/muzzle", "component": "Follow", "field": "speed" });
    bench.edit(in_soldier(expose)).unwrap();
    bench.edit(json!({ "op": "set_arg", "entity": "a", "name": "pace", "value": 3 })).unwrap();
    assert_eq!(bench.entity("a/gun/muzzle")["Follow"]["speed"], 3);
    keep(&mut bench, in_soldier(json!({ "op": "rename_param", "name": "pace", "to": "speed" })));
    assert_eq!(bench.json("soldier")["params"]["speed"]["was"], json!(["pace"]));
    keep(&mut bench, json!({ "op": "expose", "name": "speed", "entity": "a", "param": "speed", "doc": "Of the aim." }));

    refuse(&mut bench, in_soldier(json!({ "op": "rename_param", "name": "speed", "to": "power" })), Code::Exists);
    refuse(&mut bench, in_soldier(json!({ "op": "drop_param", "name": "sped" })), Code::InvalidCall);
    refuse(&mut bench, json!({ "op": "expose", "name": "x", "entity": "post", "component": "Health" }), Code::Orphan);
    refuse(&mut bench, json!({ "op": "expose", "name": "x", "entity": "a", "param": "sped" }), Code::Orphan);
    let misspelt = json!({ "op": "expose", "name": "x", "entity": "a", "component": "Health", "field": "mx" });
    refuse(&mut bench, misspelt, Code::UnknownField);
    let unlike = json!({ "op": "expose", "name": "speed", "component": "Stats", "field": "tags" });
    refuse(&mut bench, in_soldier(unlike), Code::InvalidCall);

    bench
        .edit(json!([{ "op": "drop_param", "name": "speed" }, { "op": "revert_arg", "entity": "a", "name": "speed" }]))
        .unwrap();
    assert!(bench.json("main").get("params").is_none() && bench.json("main")["entities"]["a"].get("args").is_none());
}

#[test]
fn a_variant_adds_a_target_to_a_parameter_that_it_inherits() {
    let mut bench =
        barracks(json!({ "entities": { "a": { "instance": "captain.scene.json", "args": { "power": 4 } } } }));
    let expose = json!({ "scene": "captain.scene.json", "op": "expose", "name": "strength", "entity": "gun", "component": "Health", "field": "max" });
    bench.edit(expose).unwrap();
    for entity in ["a", "a/belt", "a/gun"] {
        assert_eq!(bench.entity(entity)["Health"]["max"], 4);
    }
}

#[test]
fn a_bad_argument_is_refused_with_its_place() {
    let mut bench = with_soldier(json!({}));
    let set = |entity: &str, name: &str, value: Value| json!({ "op": "set_arg", "entity": entity, "name": name, "value": value });
    let report = refuse(&mut bench, set("a", "strenght", json!(1)), Code::Orphan);
    assert_eq!(report.diagnostics()[0].entity.as_deref(), Some("a"));
    assert!(report.to_string().contains("`strength`"));
    refuse(&mut bench, set("a", "strength", json!("much")), Code::InvalidValue);
    refuse(&mut bench, set("a", "chase", json!("nobody")), Code::UnknownEntity);
    refuse(&mut bench, set("post", "strength", json!(1)), Code::InvalidCall);
    refuse(&mut bench, json!({ "op": "revert_arg", "entity": "a", "name": "strenght" }), Code::Orphan);
}

#[test]
fn an_argument_raises_its_file_only_if_version_1_would_read_it_differently() {
    let mut bench = barracks(json!({ "maquette": 1, "entities": { "a": { "instance": "soldier.scene.json" } } }));
    bench.edit(json!({ "op": "set_arg", "entity": "a", "name": "gold", "value": 7 })).unwrap();
    assert_eq!(bench.json("main")["maquette"], 1);
    bench.edit(json!({ "op": "set_arg", "entity": "a", "name": "purse", "field": "tin", "value": 3 })).unwrap();
    assert_eq!(bench.entity("a")["Stats"]["loot"], json!({ "gold": 7, "iron": 2, "tin": 3 }));
}

#[test]
fn entries_keep_their_meaning_in_a_file_of_another_version() {
    let level = |version: u64| {
        let patch = json!({ "Stats": { "loot": { "tin": 3 } }, "Links": { "by_name": { "in": "a", "out": "." }, "ends": ["a", 1] } });
        json!({ "maquette": version, "entities": { "a": { "instance": "soldier.scene.json", "components": patch } } })
    };
    for (version, other) in [(1, 2), (2, 1)] {
        keep(&mut barracks(level(version)), json!({ "op": "unpack", "entity": "a" }));
        let mut bench = barracks(level(version));
        keep(&mut bench, json!({ "op": "extract", "entity": "a", "to": "made.scene.json" }));
        assert_eq!(bench.json("made")["maquette"], 2);

        let mut bench = barracks(json!({ "maquette": other, "entities": { "b": { "instance": "other.scene.json" } } }));
        bench.files.insert("other.scene.json", level(version).to_string());
        let copy = json!({ "scene": "other.scene.json", "op": "copy", "entity": "a" });
        bench.edit(json!([copy, { "op": "paste", "key": "c" }])).unwrap();
        assert_eq!(bench.entity("c")["Stats"], bench.entity("b/a")["Stats"]);
        assert!(bench.editor.undo());
        bench.editor.save().unwrap();
        keep(&mut bench, json!({ "op": "unpack", "entity": "b" }));
    }
}

#[test]
fn swapping_keeps_the_overrides_and_is_explained() {
    let mut bench = with_soldier(json!({ "overrides": { "gun/muzzle": { "name": "Tip" } } }));
    let original = bench.text("main");
    let swap = |entity: &str, instance: &str| json!({ "op": "swap", "entity": entity, "instance": instance });
    bench.edit(json!([swap("a/gun", "laser.scene.json"), swap("a/back", "gun.scene.json")])).unwrap();
    assert_eq!(bench.entity("a/gun")["Health"], json!({ "now": 2, "max": 9 }));
    assert_eq!(bench.entity("a/gun/muzzle")["name"], "Tip");

    let explained = bench.editor.explain(&scene("main"), "a/gun").unwrap();
    assert_eq!(explained.swapped_by, Some(scene("main")));
    assert_eq!(explained.layers[2].scene, scene("laser"));
    let arguments: Vec<_> = explained.parameters.iter().map(|it| json!([it.name, it.argument, it.file])).collect();
    assert_eq!(arguments, [json!(["wear", 2, "soldier.scene.json"]), json!(["aim", null, null])]);

    let emptied = bench.edit(swap("a/gun", "")).unwrap();
    assert_eq!(emptied.report.diagnostics()[0].code, Code::Orphan);
    assert!(!bench.addresses().contains(&"a/gun/muzzle".into()));
    bench.edit(json!([swap("a/gun", "gun.scene.json"), swap("a/back", "")])).unwrap();
    assert_eq!(bench.json("main"), value_of(&original));

    bench.edit(swap("a", "captain.scene.json")).unwrap();
    assert_eq!(bench.entity("a")["Health"]["max"], 50);
    bench.edit(json!({ "scene": "captain.scene.json", "op": "swap", "instance": "gun.scene.json" })).unwrap();
    assert_eq!(bench.entity("a")["Health"]["max"], 3);
}

#[test]
fn a_swap_that_makes_a_circle_or_passes_a_limit_is_refused() {
    let mut bench = with_soldier(json!({}));
    let swap = |instance: &str| json!({ "op": "swap", "entity": "a/gun", "instance": instance });
    let report = refuse(&mut bench, swap("main.scene.json"), Code::InstanceCycle);
    assert_eq!(report.diagnostics()[0].entity.as_deref(), Some("a/gun"));
    refuse(&mut bench, swap("lazer.scene.json"), Code::NotFound);
    let depth = maquette_core::limits::INSTANCE_DEPTH;
    bench.files.insert("deep0.scene.json", r#"{ "maquette": 2 }"#);
    for level in 1..depth {
        let variant = json!({ "maquette": 2, "instance": format!("deep{}.scene.json", level - 1) });
        bench.files.insert(format!("deep{level}.scene.json"), variant.to_string());
    }
    refuse(&mut bench, swap(&format!("deep{}.scene.json", depth - 1)), Code::Limit);
}

/// An argument for the soldier, and by hand the patches that it stands for: each an entity, a component and a value.
fn argument(dice: Dice, turn: usize) -> (&'static str, Value, Vec<(&'static str, &'static str, Value)>) {
    let n = json!(dice.roll((turn, "number"), 9));
    let whom = json!(dice.pick((turn, "whom"), &["post", "a/gun", "a/gun/muzzle"]));
    let stops = json!({ "$add": [{ "at": whom, "wait": n }] });
    let drops = json!({ "$remove": ["stick"], "sword": { "chance": n } });
    let purse = json!({ "gold": n, "$remove": ["iron"] });
    let all = [
        ("power", n.clone(), vec![(".", "Health", json!({ "max": n })), ("belt", "Health", json!({ "max": n }))]),
        ("chase", whom.clone(), vec![(".", "Follow", json!({ "target": whom }))]),
        ("height", n.clone(), vec![(".", "Transform", json!({ "translation": { "y": n } }))]),
        ("route", stops.clone(), vec![(".", "Patrol", json!({ "stops": stops }))]),
        ("drops", drops.clone(), vec![(".", "Loot", json!({ "drops": drops }))]),
        ("luck", n.clone(), vec![(".", "Loot", json!({ "drops": { "sword": { "chance": n } } }))]),
        ("purse", purse.clone(), vec![(".", "Stats", json!({ "loot": purse }))]),
        ("gold", n.clone(), vec![(".", "Stats", json!({ "loot": { "gold": n } }))]),
        ("wear", n.clone(), vec![("gun", "Health", json!({ "now": n }))]),
    ];
    dice.pick((turn, "which"), &all).clone()
}

/// The oracle has no arguments, and merges nothing: each patch is a variant of its own over the last.
#[test]
fn an_argument_equals_the_overrides_that_it_stands_for() {
    proptest!(config(60), |(seed: u64)| {
        let dice = Dice::new(seed);
        let mut entry = json!({});
        if dice.one_in("swap", 2) {
            entry["overrides"]["gun"]["instance"] = "laser.scene.json".into();
        }
        let mut bench = with_soldier(entry.clone());
        let oracle = with_soldier(entry);
        let mut given = Vec::new();
        let mut patches = Vec::new();
        for turn in 0..5 {
            let (name, value, stands_for) = argument(dice, turn);
            if !given.contains(&name) {
                given.push(name);
                patches.extend(stands_for);
                bench.edit(json!({ "op": "set_arg", "entity": "a", "name": name, "value": value })).unwrap();
            }
        }
        // An override in the same file wins.
        let (entity, component, patch) = argument(dice, 5).2.remove(0);
        let mut main = bench.json("main");
        let a = &mut main["entities"]["a"];
        (if entity == "." { a } else { &mut a["overrides"][entity] })["patch"][component] = patch.clone();
        patches.push((entity, component, patch));
        let mut bench = barracks(main);

        let mut top = oracle.json("main");
        for (number, (entity, component, patch)) in patches.into_iter().enumerate() {
            let below = format!("below{number}.scene.json");
            oracle.files.insert(&below, top.to_string());
            let address = if entity == "." { "a".into() } else { format!("a/{entity}") };
            top = json!({ "maquette": 2, "instance": below, "overrides": { address: { "patch": { component: patch } } } });
        }
        oracle.files.insert("main.scene.json", top.to_string());
        prop_assert_eq!(bench.spawned(), oracle.spawned());

        let operation = dice.pick("then", &[
            json!({ "op": "unpack", "entity": "a" }),
            json!({ "op": "extract", "entity": "a", "to": "made.scene.json" }),
        ]).clone();
        let outcome = bench.edit(operation.clone());
        prop_assert!(outcome.is_ok(), "{} {:?}\n{}", operation, outcome, bench.text("main"));
        prop_assert_eq!(bench.spawned(), oracle.spawned());
    });
}

#[test]
fn unpacking_and_extracting_refuse_to_change_a_file_that_swaps() {
    let laser = json!({ "instance": "laser.scene.json" });
    let mut bench = with_soldier(json!({ "overrides": { "gun": laser, "belt": laser } }));
    let unpack = json!({ "scene": "soldier.scene.json", "op": "unpack", "entity": "gun" });
    let extract = |key| json!({ "scene": "soldier.scene.json", "op": "extract", "entity": key, "to": "x.scene.json" });
    for operation in [unpack.clone(), extract("belt")] {
        let report = refuse(&mut bench, operation, Code::InvalidCall);
        assert!(report.to_string().contains("`main.scene.json` swaps"), "{report}");
    }
    keep(&mut bench, extract("back"));
    keep(&mut with_soldier(json!({ "overrides": { "back": laser } })), unpack);
}

#[test]
fn applying_to_a_variant_keeps_the_arguments_for_its_base() {
    let arguments = json!({ "power": 30, "chase": "a/gun", "belt": 4, "height": 9, "wear": 1 });
    let mut bench = barracks(json!({ "entities": { "a": { "instance": "captain.scene.json", "args": arguments } } }));
    let in_captain = |entity, field| json!({ "scene": "captain.scene.json", "op": "set", "entity": entity, "component": "Health", "field": field, "value": 6 });
    bench.edit(json!([in_captain(".", "now"), in_captain("gun", "now")])).unwrap();
    keep(&mut bench, json!({ "op": "apply", "entity": "a" }));
    let captain = bench.json("captain");
    assert_eq!(captain["args"], json!({ "strength": 30, "chase": "gun" }));
    assert_eq!(captain["patch"], json!({ "Health": { "now": 6 } }));
    assert_eq!(captain["overrides"]["belt"]["patch"], json!({ "Health": { "now": 4 } }));
    assert_eq!(captain["overrides"]["gun"]["patch"], json!({ "Health": { "now": 1 } }));
    let left = json!({ "instance": "captain.scene.json", "patch": { "Transform": { "translation": { "y": 9 } } } });
    assert_eq!(bench.json("main")["entities"]["a"], left);
}

#[test]
fn a_refused_apply_says_what_the_change_builds_on() {
    let drops = |edit: Value| json!({ "Loot": { "drops": edit } });
    let add = |item| json!({ "$add": [{ "item": item }] });
    let entry = json!({ "instance": "captain.scene.json", "patch": drops(json!({ "gem": { "chance": 1 } })) });
    let mut bench = barracks(json!({ "entities": { "a": entry } }));
    let gem = json!({ "scene": "captain.scene.json", "op": "set", "component": "Loot", "field": "drops", "value": add("gem") });
    bench.edit(gem).unwrap();
    let to_soldier = json!({ "op": "apply", "entity": "a", "to": "soldier.scene.json" });
    let text = refuse(&mut bench, to_soldier, Code::Orphan).to_string();
    assert!(text.contains("applied to `soldier.scene.json`") && text.contains("`captain.scene.json` adds"), "{text}");

    let mut bench = with_soldier(json!({ "args": { "drops": add("gem") }, "patch": drops(add("orb")) }));
    let part = json!({ "op": "apply", "entity": "a", "component": "Loot", "field": "drops" });
    let text = refuse(&mut bench, part, Code::InvalidCall).to_string();
    assert!(text.contains("an argument") && !text.contains("nearer"), "{text}");
    keep(&mut bench, json!({ "op": "apply", "entity": "a" }));
}

#[test]
fn a_target_in_a_keyed_item_that_is_not_there_is_an_orphan() {
    let chance = |item: &str| target("a", "Loot", &format!("drops.{item}.chance"));
    let mut bench = barracks(json!({
        "params": { "p": { "sets": [chance("swrod"), chance("stick"), chance("gem"), target("a", "Stats", "loot.tin")] } },
        "entities": { "a": { "instance": "soldier.scene.json",
            "patch": { "Loot": { "drops": { "$remove": ["stick"], "$add": [{ "item": "gem" }] } } } } }
    }));
    let report = bench.library().check().report;
    let found: Vec<_> = report.diagnostics().iter().map(|it| (it.code, it.field.as_deref().unwrap())).collect();
    assert_eq!(found, [(Code::Orphan, "drops.swrod.chance"), (Code::Orphan, "drops.stick.chance")], "{report}");
    assert!(report.diagnostics()[0].hint.as_ref().unwrap().contains("`sword`"), "{report}");
    let expose = json!({ "op": "expose", "name": "q", "entity": "a", "component": "Loot", "field": "drops.bow" });
    refuse(&mut bench, expose, Code::Orphan);
    keep(&mut bench, json!({ "op": "drop_orphans" }));
    assert_eq!(bench.json("main")["params"]["p"]["sets"], json!([chance("gem"), target("a", "Stats", "loot.tin")]));

    // As with a component, a parameter does not keep its item from being removed.
    let remove = json!({ "scene": "soldier.scene.json", "op": "remove", "component": "Loot", "field": "drops.sword" });
    bench.edit(remove).unwrap();
    assert!(bench.library().check().report.has(Code::Orphan));
}

#[test]
fn an_argument_is_applied_to_a_variant_of_either_version() {
    let variants = [
        json!({}),
        json!({ "patch": { "Stats": { "loot": { "tin": 3 } } } }),
        json!({ "patch": { "Stats": { "tags": ["boss"] } } }),
        json!({ "args": { "purse": { "tin": 3 } } }),
        json!({ "args": { "gold": 3, "drops": [{ "item": "sword" }] } }),
        json!({ "patch": { "Loot": { "drops": { "$add": [{ "item": "gem" }] } } } }),
    ];
    let arguments = [
        json!({ "strength": 4 }),
        json!({ "gold": 7 }),
        json!({ "purse": { "lead": 7 } }),
        json!({ "purse": { "$remove": ["gold"] } }),
        json!({ "purse": {} }),
        json!({ "luck": 0.25 }),
        json!({ "drops": { "$add": [{ "item": "orb" }] } }),
    ];
    let mut refused = Vec::new();
    for (inner, outer) in [(1, 1), (1, 2), (2, 1), (2, 2)] {
        for (variant, argument) in variants.iter().flat_map(|variant| arguments.iter().map(move |it| (variant, it))) {
            if outer == 1 && argument["purse"].get("$remove").is_some() {
                continue;
            }
            let entry = json!({ "instance": "captain.scene.json", "args": argument });
            let mut bench = barracks(json!({ "maquette": outer, "entities": { "a": entry } }));
            let mut captain = variant.clone();
            captain["maquette"] = inner.into();
            captain["instance"] = "soldier.scene.json".into();
            bench.files.insert("captain.scene.json", captain.to_string());
            let before = bench.spawned();
            match bench.edit(json!({ "op": "apply", "entity": "a" })) {
                Ok(_) => assert_eq!(bench.json("main")["entities"]["a"], json!({ "instance": "captain.scene.json" })),
                Err(refusal) => refused.push(format!("{argument} of version {outer} to {captain}: {refusal}")),
            }
            assert_eq!(bench.spawned(), before, "{argument} to {captain}");
        }
    }
    assert!(refused.is_empty(), "{}", refused.join("\n"));
}

#[test]
fn setting_an_argument_warns_of_what_hides_it() {
    let patch = |component: &str, value: Value| json!({ "patch": { component: value } });
    let drops = |edit: Value| patch("Loot", json!({ "drops": edit }));
    let gold = patch("Stats", json!({ "loot": { "gold": 5 } }));
    for (entry, name, value, warning) in [
        (patch("Health", json!({ "max": 6 })), "power", json!(4), Some("`Health.max` of `a`")),
        (json!({ "overrides": { "belt": patch("Health", json!({ "max": 6 })) } }), "power", json!(4), Some("`a/belt`")),
        (json!({ "overrides": { "belt": { "removed": true } } }), "power", json!(4), Some("`a/belt`")),
        (json!({ "remove": ["Loot"] }), "luck", json!(1), Some("removes")),
        (drops(json!({ "$remove": ["sword"] })), "luck", json!(1), Some("`Loot.drops.sword.chance`")),
        (drops(json!([{ "item": "gem" }])), "drops", json!([]), Some("`Loot.drops`")),
        (patch("Patrol", json!({ "stops": [] })), "route", json!({ "$add": [{}] }), Some("`Patrol.stops`")),
        (patch("Transform", json!({ "translation": [0, 0, 0] })), "height", json!(1), Some("translation.y")),
        (gold.clone(), "purse", json!({ "gold": 1, "tin": 1 }), Some("`Stats.loot.gold`")),
        (json!({ "args": { "gold": 1, "purse": { "gold": 2 } } }), "gold", json!(3), Some("argument `purse`")),
        (json!({ "overrides": { "gun": { "args": { "wear": 1 } } } }), "wear", json!(3), Some("of `a/gun`")),
        (json!({ "args": { "purse": { "gold": 2 } } }), "gold", json!(3), None),
        (patch("Health", json!({ "now": 6 })), "power", json!(20), None),
        (gold, "purse", json!({ "iron": 2 }), None),
        (drops(json!({ "$add": [{ "item": "gem" }] })), "drops", json!([]), None),
        (drops(json!({ "$add": [{ "item": "sword" }] })), "luck", json!(1), None),
        (patch("Patrol", json!({ "stops": { "$add": [{}] } })), "route", json!({ "$add": [{}] }), None),
    ] {
        let operation = json!({ "op": "set_arg", "entity": "a", "name": name, "value": value });
        let report = with_soldier(entry.clone()).edit(operation).unwrap().report;
        assert_eq!(report.diagnostics().len(), usize::from(warning.is_some()), "{name} in {entry}: {report}");
        assert!(warning.is_none_or(|it| report.to_string().contains(it)), "{name} in {entry}: {report}");
    }
}

#[test]
fn reverting_an_instance_clears_all_its_arguments() {
    let mut bench = with_soldier(json!({ "args": { "gold": 4 }, "overrides": { "gun": { "args": { "wear": 1 } } } }));
    bench.edit(json!({ "op": "revert", "entity": "a/gun" })).unwrap();
    assert_eq!(bench.json("main")["entities"]["a"], json!({ "instance": "soldier.scene.json", "args": { "gold": 4 } }));
    bench.edit(json!({ "op": "revert", "entity": "a" })).unwrap();
    assert_eq!(bench.json("main")["entities"]["a"], json!({ "instance": "soldier.scene.json" }));
    bench.edit(json!({ "scene": "captain.scene.json", "op": "revert" })).unwrap();
    assert_eq!(bench.json("captain").get("args"), None);
}

#[test]
fn a_value_that_an_argument_sets_is_neither_reverted_nor_applied_as_an_override() {
    let mut bench = with_soldier(json!({}));
    bench.edit(json!({ "op": "set_arg", "entity": "a", "name": "strength", "value": 3 })).unwrap();
    for op in ["revert", "apply"] {
        let refusal = bench.edit(json!({ "op": op, "entity": "a/belt", "component": "Health", "field": "max" }));
        assert!(refusal.unwrap_err().to_string().contains("the argument `strength` of `a`"));
    }
}

#[test]
fn the_changed_parts_of_a_value_lead_to_it_as_an_argument() {
    proptest!(config(40), |(seed: u64)| {
        let dice = Dice::new(seed);
        let mut bench = with_soldier(json!({}));
        let schema = bench.library().schema().clone();
        let ty = schema[schema.find("Loot").unwrap()].ty;
        for turn in 0..4 {
            let mut items = vec!["sword", "stick", "$gem", "a.b"];
            items.retain(|item| !dice.one_in((turn, item), 3));
            if dice.one_in((turn, "reversed"), 4) {
                items.reverse();
            }
            let drop = |item: &str| json!({ "item": item, "chance": dice.roll((turn, item, "chance"), 2) });
            let new = json!({ "drops": items.into_iter().map(drop).collect::<Value>() });
            let patch = maquette_core::value::json::changed_parts(&schema, ty, &bench.entity("a")["Loot"], &new);
            if let Some(drops) = patch.get("drops") {
                bench.edit(json!({ "op": "set_arg", "entity": "a", "name": "drops", "value": drops })).unwrap();
            }
            let chances = |loot: &Value| -> Vec<_> {
                loot["drops"].as_array().unwrap().iter().map(|it| (it["item"].clone(), it["chance"].as_f64())).collect()
            };
            prop_assert_eq!(chances(&bench.entity("a")["Loot"]), chances(&new), "{}", patch);
        }
    });
}
