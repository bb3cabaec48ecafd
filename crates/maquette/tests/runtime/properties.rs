//! Invariants over random input. The seeds are fixed.

use maquette::{Memory, prelude::*};
use proptest::{
    prelude::*,
    sample::Index,
    test_runner::{Config, RngSeed},
};
use serde_json::{Value, json};

use crate::{
    conformance::{cases, files_of},
    game,
    observers::assert_hierarchy_is_sound,
    support::{self, app_with, dump},
};

/// `PROPTEST_CASES` raises the count for a longer hunt.
pub fn config(cases: u32) -> Config {
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |count| count.parse().unwrap());
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

fn pointers(value: &Value, at: String, found: &mut Vec<String>) {
    match value {
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                pointers(item, format!("{at}/{index}"), found);
            }
        }
        Value::Object(members) => {
            for (key, member) in members.iter() {
                pointers(member, format!("{at}/{}", key.replace('/', "~1")), found);
            }
        }
        _ => {}
    }
    found.push(at);
}

/// Overwrites one value of a file with another of its values, with one of its keys, or with an awkward one.
fn edit(file: &mut Value, (target, donor, how): (Index, Index, u8)) {
    let mut all = Vec::new();
    pointers(file, String::new(), &mut all);
    let from = donor.get(&all);
    let key = from.rsplit('/').next().unwrap().replace("~1", "/");
    let awkward = [
        json!(null),
        json!(""),
        json!("."),
        json!(-1),
        json!(1e300),
        json!([]),
        json!({}),
        json!("e0/e0"),
        json!("@"),
        json!(true),
    ];
    let copied = file.pointer(from).unwrap().clone();
    match (file.pointer_mut(target.get(&all).as_str()).unwrap(), how % 4) {
        (Value::Object(members), 0) => {
            members.insert(key, copied);
        }
        (place, 0 | 1) => *place = copied,
        (place, 2) => *place = key.into(),
        (place, _) => *place = donor.get(&awkward).clone(),
    }
}

/// Either the scene spawns whole and sound, or every error says where it is and how to fix it.
fn spawns_or_explains(files: Memory, scene: &str, is_native: bool) {
    let mut app = app_with(MaquettePlugin::from_source(files));
    if is_native {
        game::register(&mut app);
    }
    match app.world_mut().prepare(scene) {
        Ok(prototype) => {
            let root = app.world_mut().instantiate(Placement::of(&prototype).with_resources()).unwrap();
            assert_hierarchy_is_sound(app.world_mut());
            let entities = dump(app.world(), root)["entities"].take();
            assert_eq!(entities.as_array().unwrap().len(), prototype.scene().entity_count());
            for address in entities.as_array().unwrap().iter().map(|entity| entity["address"].as_str().unwrap()) {
                assert_eq!(app.world().member(app.world().find(root, address).unwrap()).unwrap().address(), address);
            }
        }
        Err(report) => {
            assert!(report.diagnostics().iter().any(|diagnostic| diagnostic.is_error()));
            assert!(
                report.diagnostics().iter().all(|d| d.file.is_some() && d.line.is_some() && d.hint.is_some()),
                "{report}"
            );
            assert!(report.render(true).contains("error"));
        }
    }
}

#[test]
fn random_edits_of_values_never_panic() {
    let cases = cases();
    proptest!(config(500), |(case: Index, edits in prop::collection::vec(any::<(Index, (Index, Index, u8))>(), 1..4), is_native: bool)| {
        let mut case = case.get(&cases).1.clone();
        case["files"]["game.types.json"] = case["types"].take();
        for (file, change) in edits {
            let files = case["files"].as_object_mut().unwrap();
            let file = file.index(files.len());
            edit(files.values_mut().nth(file).unwrap(), change);
        }
        spawns_or_explains(files_of(&case), case["scene"].as_str().unwrap(), is_native);
    });
}

#[test]
fn random_edits_of_bytes_never_panic() {
    let cases = cases();
    let byte = prop_oneof![prop::sample::select(&b"{}[]\",:/*\\\n\r 0-e."[..]), any::<u8>()];
    proptest!(config(300), |(case: Index, edits in prop::collection::vec((any::<Index>(), 0..3usize, byte), 1..4))| {
        let case = &case.get(&cases).1;
        let scene = case["scene"].as_str().unwrap();
        let mut bytes = format!("{:#}", case["files"][scene]).into_bytes();
        for (at, len, byte) in edits {
            let at = at.index(bytes.len() - len);
            bytes.splice(at..at + len, [byte]);
        }
        spawns_or_explains(
            files_of(case).with(scene, bytes).with("game.types.json", case["types"].to_string()),
            scene,
            false,
        );
    });
}

#[test]
fn an_empty_variant_equals_its_base() {
    for (name, case) in
        cases().into_iter().filter(|(_, case)| case["expect"]["entities"].as_array().is_some_and(|all| !all.is_empty()))
    {
        let files = files_of(&case).with("game.types.json", case["types"].to_string());
        support::put(
            &files,
            "wrapper",
            json!({ "instance": case["scene"], "name": case["expect"]["entities"][0]["name"] }),
        );
        let mut app = app_with(MaquettePlugin::from_source(files));
        let root = support::spawn(&mut app, "wrapper");
        assert_eq!(dump(app.world(), root)["entities"], support::plain(case["expect"]["entities"].clone()), "{name}");
    }
}

#[test]
fn every_float_comes_back_exactly() {
    // The one `f32` whose shortest spelling rounds wrongly by way of `f64`.
    let bits = prop_oneof![Just(0x15ae_43fd), any::<u32>()];
    proptest!(config(20), |(bits in prop::collection::vec(bits, 50))| {
        let floats: Vec<f32> = bits.into_iter().map(f32::from_bits).filter(|float| float.is_finite()).collect();
        let types = json!({ "components": { "Floats": { "list": "f32" } } });
        let run = support::run(json!({ "types": types, "main": { "components": { "Floats": floats } } }));
        let read: Vec<f32> = run
            .component(".", "Floats")
            .as_array()
            .unwrap()
            .iter()
            .map(|float| float.as_f64().unwrap() as f32)
            .collect();
        prop_assert_eq!(read, floats);
    });
}
