//! Real projects, which are not part of the repository. `MAQUETTE_CORPUS` names their folder.

use std::fs;

use serde_json::Value;

use crate::{corpus, folder_with, json};

fn numbers(value: &Value, found: &mut Vec<f32>) {
    match value {
        Value::Number(number) => found.push(number.as_f64().unwrap() as f32),
        Value::Array(items) => {
            for item in items.iter() {
                numbers(item, found);
            }
        }
        Value::Object(members) => {
            for member in members.values() {
                numbers(member, found);
            }
        }
        _ => {}
    }
}

#[test]
#[ignore = "needs MAQUETTE_CORPUS"]
fn every_cubos_scene_imports_and_spawns_with_its_count_and_its_numbers() {
    let mut spawned = 0;
    for source in fs::read_dir(corpus("cubos")).unwrap().map(|entry| entry.unwrap().path()) {
        let folder = folder_with(&[]);
        let imported = json(folder.path(), &["import", "cubos", source.to_str().unwrap(), "out"], 0);
        for report in [&imported, &json(folder.path(), &["check", "out"], 0)] {
            // Some sources have rotations that are not of length 1, and their numbers are kept.
            let mut problems = report["diagnostics"].as_array().unwrap().iter();
            assert!(problems.all(|it| it["code"] == "invalid-value" && it["field"] == "rotation"), "{source:?}");
        }
        for row in fs::read_to_string(source.join("EXPECTED.tsv")).unwrap().lines().skip(1) {
            let (path, count) = row.split_once('\t').unwrap();
            let scene = imported["scenes"].as_array().unwrap().iter().find(|scene| scene["source"] == path).unwrap();
            let run = json(folder.path(), &["run", "out", "--scene", scene["scene"].as_str().unwrap()], 0);
            assert_eq!(run["entities"].as_array().unwrap().len().to_string(), count, "{source:?} {path}");
            let mut written = Vec::new();
            let mut live = Vec::new();
            numbers(&serde_json::from_slice(&fs::read(source.join(path)).unwrap()).unwrap(), &mut written);
            numbers(&run["entities"], &mut live);
            assert!(written.iter().all(|number| live.contains(number)), "{source:?} {path}");
            spawned += 1;
        }
    }
    assert!(spawned >= 84);
}
