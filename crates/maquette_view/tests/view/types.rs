//! The types that the commands know of the view.

use std::{fs, path::Path};

use maquette::{Code, Memory, prelude::*};
use maquette_core::{Library, Project};
use serde_json::json;

use crate::{headless_app, project};

const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

#[test]
fn the_generated_types_file_is_current() {
    let folder = tempfile::tempdir().unwrap();
    let kept = Path::new(REPOSITORY).join("crates/maquette_core/src/schema/view.types.json");
    let fresh = if std::env::var_os("MAQUETTE_UPDATE").is_some() {
        kept.clone()
    } else {
        folder.path().join("view.types.json")
    };
    headless_app(MaquettePlugin::from_source(Memory::default()).with_filter(maquette_view::known_types()))
        .export_types(&fresh)
        .unwrap();
    let [fresh, kept] = [fresh, kept].map(|file| fs::read_to_string(file).unwrap());
    assert!(fresh.lines().eq(kept.lines()), "run this test with MAQUETTE_UPDATE=1");
}

#[test]
fn the_examples_and_a_games_whole_export_of_types_pass_the_check() {
    for example in ["coins", "courtyard"] {
        let checked = Library::open(Project::open(Path::new(REPOSITORY).join("examples").join(example)).unwrap())
            .unwrap()
            .check();
        assert_eq!(checked.report, Report::default());
    }
    let folder = tempfile::tempdir().unwrap();
    let files = project(json!({ "a": { "components": { "Fxaa": {}, "Material": { "metallic": 1 } } } }));
    headless_app(MaquettePlugin::from_source(files.clone())).export_types(folder.path().join("all.json")).unwrap();
    let files = files.with("game.types.json", fs::read(folder.path().join("all.json")).unwrap());
    assert_eq!(Library::open(Project::from_source(files).unwrap()).unwrap().check().report, Report::default());
}

#[test]
fn a_projects_own_types_win_over_those_of_the_view() {
    let types = json!({ "maquette_types": 1, "components": { "Sprite": "Val", "Visibility": "f32" }, "types": { "Val": "u8" } });
    let files =
        project(json!({ "a": { "components": { "Sprite": 3, "Visibility": 0.5, "PointLight": { "range": 2 } } } }));
    let check = |files: Memory| Library::open(Project::from_source(files).unwrap()).unwrap().check().report;
    assert!(check(files.clone()).has(Code::InvalidValue));
    assert_eq!(check(files.with("game.types.json", types.to_string())), Report::default());
}
