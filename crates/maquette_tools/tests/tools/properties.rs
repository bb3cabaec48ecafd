//! Invariants of editing, over random projects and random operations. The seeds are fixed.

use maquette_core::{Source, document::Document};
use maquette_tools::{WriteMode, format_project, merge::merge};
use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};
use serde_json::{Value, json};

use crate::{Bench, random::Dice, scene};

/// `PROPTEST_CASES` raises the count for a longer hunt.
pub fn config(cases: u32) -> Config {
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |count| count.parse().unwrap());
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// A valid project, whose files are laid out in several ways and have comments.
fn start(dice: Dice) -> Option<Bench> {
    let texts = dice.scenes().into_iter().map(|(name, scene)| {
        let comment = |(number, line)| {
            format!("{line}{}", ["", "", "", " // note", "\n/* note */", "\n// head\n"][dice.roll((name, number), 6)])
        };
        let text = match dice.roll((name, "layout"), 3) {
            0 => scene.to_string(),
            1 => maquette_core::document::pretty(&scene),
            _ => format!("{scene:#}")
                .lines()
                .enumerate()
                .map(comment)
                .collect::<Vec<_>>()
                .join("\n")
                .replace('\n', "\r\n"),
        };
        (name, text)
    });
    Some(Bench::new(texts.collect())).filter(|bench| bench.library().check().report.is_success())
}

fn all_files(bench: &Bench) -> Vec<(String, String)> {
    let text = |path: String| (String::from_utf8(bench.files.read(&path).unwrap().to_vec()).unwrap(), path);
    bench.files.walk("").unwrap().into_iter().map(text).collect()
}

fn operation(dice: Dice, turn: usize, addresses: &[String]) -> Value {
    let entity = dice.pick((turn, "who"), addresses);
    let other = dice.pick((turn, "whom"), addresses);
    let (component, value) = dice.component((turn, "value"), addresses);
    let to = format!("made/{turn}.scene.json");
    let all = [
        json!({ "op": "add", "parent": entity }),
        json!({ "op": "place", "instance": "variant.scene.json", "parent": entity }),
        json!({ "op": "delete", "entity": entity }),
        json!({ "op": "rename", "entity": entity, "name": "renamed" }),
        json!({ "op": "reparent", "entity": entity, "parent": other, "keep_world": turn.is_multiple_of(2) }),
        json!({ "op": "reorder", "entity": entity, "before": other }),
        json!({ "op": "reorder", "entity": entity }),
        json!({ "op": "duplicate", "entity": entity }),
        json!([{ "op": "copy", "entity": entity }, { "op": "paste", "parent": other }]),
        json!({ "op": "set", "entity": entity, "component": component, "value": value }),
        json!({ "op": "set", "entity": entity, "relation": "DistanceTo", "target": other, "value": 4 }),
        json!({ "op": "set", "resource": "Weather", "field": "wind", "value": turn }),
        json!({ "op": "remove", "entity": entity, "component": component }),
        json!([
            { "op": "add_item", "entity": entity, "component": "Groups", "value": "a" },
            { "op": "add_item", "entity": entity, "component": "Groups", "value": "b" },
            { "op": "move_item", "entity": entity, "component": "Groups", "item": 0 },
            { "op": "remove_item", "entity": entity, "component": "Groups", "item": 0 },
        ]),
        json!({ "op": "revert", "entity": entity, "component": component }),
        json!({ "op": "revert", "entity": entity }),
        json!({ "op": "apply", "entity": entity }),
        json!({ "op": "unpack", "entity": entity }),
        json!({ "op": "extract", "entity": entity, "to": to }),
        json!({ "op": "variant", "to": to }),
        json!({ "op": "drop_orphans" }),
        json!({ "op": "expose", "name": "p", "entity": entity, "component": component }),
        json!([{ "op": "expose", "name": "p", "entity": entity, "component": component }, { "op": "rename_param", "name": "p", "to": "q" }]),
        json!({ "op": "drop_param", "name": "p" }),
        json!([
            { "scene": "variant.scene.json", "op": "set", "component": component },
            { "scene": "variant.scene.json", "op": "expose", "name": component, "component": component },
            { "op": "place", "instance": "variant.scene.json", "key": "given" },
            { "op": "set_arg", "entity": "given", "name": component, "value": value },
        ]),
        json!({ "op": "revert_arg", "entity": "given", "name": component }),
        json!({ "op": "swap", "entity": entity, "instance": "variant.scene.json" }),
        json!({ "op": "swap", "entity": entity, "instance": "" }),
    ];
    dice.pick((turn, "what"), &all).clone()
}

#[test]
fn any_operations_leave_a_valid_scene_and_undo_to_the_original_bytes() {
    proptest!(config(80), |(seed: u64)| {
        let Some(mut bench) = start(Dice::new(seed)) else { return Ok(()) };
        let mut states = vec![all_files(&bench)];
        for turn in 0..10 {
            let operation = operation(Dice::new(seed), turn, &bench.addresses());
            let outcome = bench.edit(operation.clone());
            bench.editor.save().unwrap();
            prop_assert!(bench.load("main").is_ok(), "{operation} {:?}", bench.load("main").err());
            prop_assert!(outcome.is_ok() || states.last() == Some(&all_files(&bench)));
            states.push(all_files(&bench));
        }
        while bench.editor.undo() {
            bench.editor.save().unwrap();
            prop_assert!(states.contains(&all_files(&bench)));
        }
        prop_assert_eq!(&all_files(&bench), &states[0]);
        while bench.editor.redo() {}
        bench.editor.save().unwrap();
        prop_assert_eq!(Some(&all_files(&bench)), states.last());
    });
}

#[test]
fn unpack_extract_apply_and_fmt_leave_the_composed_scene_the_same() {
    let done = std::cell::Cell::new(0);
    let refused = std::cell::Cell::new(0);
    proptest!(config(80), |(seed: u64)| {
            let dice = Dice::new(seed);
        let Some(mut bench) = start(dice) else { return Ok(()) };
            let spawned = bench.spawned();
            bench.edit(json!({ "op": "drop_orphans" })).unwrap();
            for turn in 0..4 {
                let keys: Vec<String> = bench.json("main")["entities"].as_object().into_iter().flatten().map(|(key, _)| key.clone()).collect();
                let entity = dice.pick((turn, "who"), &[keys, vec![".".into()]].concat()).clone();
                let entry = bench.editor.layers(&scene("main"), &entity).unwrap();
    let to = format!("made/{turn}.scene.json");
                if !bench.addresses().contains(&entity) || (entity == "." && entry.len() == 1) {
                continue;
            }
            let operation = if entry.len() > 1 && (entity == "." || dice.one_in((turn, "what"), 2)) {
                json!({ "op": "unpack", "entity": entity })
            } else {
                json!({ "op": "extract", "entity": entity, "to": to })
            };
                let outcome = bench.edit(operation.clone());
                let counter = if outcome.is_ok() { &done } else { &refused };
            counter.update(|count| count + 1);
                prop_assert_eq!(bench.spawned(), spawned.clone(), "{}", operation);
            }
            format_project(bench.library().project(), WriteMode::Write).unwrap();
            prop_assert_eq!(bench.spawned(), spawned);
            prop_assert!(format_project(bench.library().project(), WriteMode::Check).unwrap().is_empty());
        });
    assert!(refused.get() * 20 < done.get(), "{refused:?} refused, {done:?} done");

    // Applying changes the other instances of that scene, so here there is only one.
    proptest!(config(60), |(seed: u64)| {
            let dice = Dice::new(seed);
        let Some(mut bench) = start(dice) else { return Ok(()) };
            bench.files.insert("main.scene.json", r#"{ "maquette": 1, "entities": { "one": { "instance": "variant.scene.json" } } }"#);
            for turn in 0..4 {
                let addresses = bench.addresses().split_off(1);
                let entity = dice.pick((turn, "who"), &addresses);
    let (component, value) = dice.component(turn, &addresses);
                bench.edit(json!({ "op": "set", "entity": entity, "component": component, "value": value })).unwrap();
                let before = bench.entity(entity);
    let layers = bench.editor.layers(&scene("main"), entity).unwrap();
                let spawned = bench.spawned();
    let depth = 1 + dice.roll((turn, "depth"), layers.len() - 1);
                let outcome = bench.edit(json!({ "op": "apply", "entity": entity, "component": component, "to": layers[depth].scene }));
                prop_assert_eq!(bench.entity(entity), before);
                prop_assert!(depth > 1 || (outcome.is_ok() && bench.spawned() == spawned), "{:?}", outcome);
            }
        });
}

#[test]
fn edits_to_different_fields_merge_to_what_applying_both_gives() {
    const FIELDS: [(&str, &str); 6] = [
        ("Health", "now"),
        ("Health", "max"),
        ("Stats", "armour.fire"),
        ("Stats", "armour.ice"),
        ("Follow", "speed"),
        ("", ""),
    ];
    proptest!(config(80), |(seed: u64)| {
            let dice = Dice::new(seed);
        let Some(bench) = start(dice) else { return Ok(()) };
            let mut sides = [Vec::new(), Vec::new()];
    let addresses = bench.addresses();
            for turn in 0..8 {
                let entity = dice.pick((turn, "who"), &addresses[..addresses.len().min(4)]);
    let (component, field) = dice.pick((turn, "what"), &FIELDS);
                sides[dice.roll((entity, field), 2)].push(match *field {
                    "" => json!({ "op": "rename", "entity": entity, "name": format!("name {turn}") }),
                    _ => json!({ "op": "set", "entity": entity, "component": component, "field": field, "value": 10 + turn }),
                });
            }
            for (side, operations) in sides.iter_mut().enumerate() {
            operations.push(json!({ "op": "add", "key": format!("added{side}"), "parent": dice.pick(side, &addresses) }));
        }
            let [ours, theirs, both] = [sides[0].clone(), sides[1].clone(), sides.concat()].map(|operations| {
                let mut branch = start(dice).unwrap();
                branch.edit(operations.into()).unwrap();
                branch
            });
            let texts = [&bench, &ours, &theirs].map(|side| side.text("main"));
            let merged = merge(&bench.library(), &scene("main"), texts.each_ref().map(|text| text.as_bytes()));
            let text = String::from_utf8(merged.bytes).unwrap();
            prop_assert!(merged.report.is_success(), "{}\n{}", merged.report, text);
            prop_assert_eq!(text.matches("note").count(), texts[0].matches("note").count(), "{}", text);
            Document::read(text.as_bytes(), "merged").unwrap();
            bench.files.insert("main.scene.json", text);
            prop_assert_eq!(bench.spawned(), both.spawned());
        });
}

#[test]
fn reordering_moves_one_entity_and_no_other() {
    proptest!(config(60), |(seed: u64)| {
        let dice = Dice::new(seed);
        let Some(mut bench) = start(dice) else { return Ok(()) };
        let families = |bench: &Bench| {
            let scene = bench.load("main").unwrap();
            let family = |row| (scene.address(row), scene.children(row).map(|child| scene.address(child)).collect::<Vec<_>>());
            scene.walk().map(|(row, _)| family(row)).filter(|(_, children)| children.len() > 1).collect::<std::collections::BTreeMap<_, _>>()
        };
        for turn in 0..4 {
            let mut expected = families(&bench);
            let count = expected.len().max(1);
            let Some(siblings) = expected.values_mut().nth(dice.roll((turn, "family"), count)) else { break };
            let entity = siblings.remove(dice.roll((turn, "who"), siblings.len()));
            let place = dice.roll((turn, "where"), siblings.len() + 1);
            bench.edit(json!({ "op": "reorder", "entity": entity, "before": siblings.get(place) })).unwrap();
            siblings.insert(place, entity);
            prop_assert_eq!(families(&bench), expected);
        }
    });
}

#[test]
fn no_bytes_make_a_document_panic_or_change() {
    let byte = prop_oneof![prop::sample::select("{}[]\",:/*\\\n\r é".chars().collect::<Vec<_>>()), any::<char>()];
    let text = r#"/* a */ { "maquette": 1, "entities": { "é\"": { "name": "x" /* b */, }, // c
        "b": { "depends": [1, {}] } }, "z": null }"#;
    proptest!(config(2000), |(edits in prop::collection::vec((any::<prop::sample::Index>(), 0..3usize, byte), 1..4))| {
        let mut letters: Vec<char> = text.chars().collect();
        for (at, len, letter) in edits {
            let at = at.index(letters.len() - len);
            letters.splice(at..at + len, [letter]);
        }
        let text: String = letters.into_iter().collect();
        if let Ok(document) = Document::read(text.as_bytes(), "test") {
            prop_assert_eq!(document.bytes(), text.as_bytes());
            let formatted = Document::read(&document.formatted(), "test").unwrap();
            prop_assert!(maquette_tools::diff(&document, &formatted).is_empty() && formatted.formatted() == formatted.bytes(), "{:?}", text);
        }
    });
}
