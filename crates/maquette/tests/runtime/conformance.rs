//! The format's conformance cases, with the types declared, native, and exported from the native ones.

use std::{fs, path::Path};

use bevy_app::App;
use maquette::{Memory, prelude::*};
use serde_json::Value;

use crate::{
    game,
    support::{self, app_with, codes, dump, plain},
};

pub fn cases() -> Vec<(String, Value)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../conformance");
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
    paths.sort();
    assert!(paths.len() >= 42);
    paths
        .iter()
        .map(|path| (path.display().to_string(), serde_json::from_slice(&fs::read(path).unwrap()).unwrap()))
        .collect()
}

pub fn files_of(case: &Value) -> Memory {
    let files = Memory::default();
    for (name, content) in case["files"].as_object().unwrap().iter() {
        files.insert(name, content.to_string());
    }
    files
}

fn check_all(make_app: impl Fn(Memory, &Value) -> App) {
    for (name, case) in cases() {
        let mut app = make_app(files_of(&case), &case["types"]);
        let expect = &case["expect"];
        let expected: Vec<&str> =
            expect["codes"].as_array().unwrap().iter().map(|code| code.as_str().unwrap()).collect();
        let before = support::entity_count(app.world());
        match app.world_mut().prepare(case["scene"].as_str().unwrap()) {
            Ok(prototype) => {
                assert_eq!(codes(&prototype.report()), expected, "{name}\n{}", prototype.report());
                let root = app.world_mut().instantiate(Placement::of(prototype).with_resources()).unwrap();
                let found = dump(app.world(), root);
                assert_eq!(found["entities"], plain(expect["entities"].clone()), "{name}");
                assert_eq!(found["resources"], plain(expect["resources"].clone()), "{name}");
            }
            Err(report) => {
                assert!(expect["entities"].as_array().is_none_or(Vec::is_empty), "{name}\n{report}");
                assert!(expected.iter().all(|code| codes(&report).contains(code)), "{name}\n{report}");
                assert_eq!(support::entity_count(app.world()), before, "{name}");
            }
        }
    }
}

#[test]
fn declared_types_pass_every_case() {
    check_all(|files, types| app_with(MaquettePlugin::from_source(files.with("game.types.json", types.to_string()))));
}

#[test]
fn native_types_pass_every_case() {
    check_all(|files, _| {
        let mut app = app_with(MaquettePlugin::from_source(files));
        game::register(&mut app);
        app
    });
}

#[test]
fn native_types_behind_declarations_pass_every_case() {
    check_all(|files, types| {
        let mut app = app_with(MaquettePlugin::from_source(files.with("game.types.json", types.to_string())));
        game::register(&mut app);
        app
    });
}

pub fn exported(app: &mut App) -> String {
    let folder = tempfile::tempdir().unwrap();
    app.export_types(folder.path().join("game.types.json")).unwrap();
    fs::read_to_string(folder.path().join("game.types.json")).unwrap()
}

#[test]
fn exported_types_pass_every_case() {
    let types = exported(&mut game::app(serde_json::json!({})));
    check_all(|files, _| app_with(MaquettePlugin::from_source(files.with("game.types.json", types.clone()))));
}
