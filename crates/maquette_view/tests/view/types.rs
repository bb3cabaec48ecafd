//! The types that the commands know of the view.

use std::{fs, path::Path};

use avian3d::{
    dynamics::ccd::CcdFilter,
    prelude::{SweepMode, SweptCcd},
};
use bevy::prelude::*;
use maquette::{Code, Memory, internal::AppEngineTypes, prelude::*};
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
fn each_component_and_resource_of_the_engine_is_classified() {
    let app = headless_app(MaquettePlugin::from_source(Memory::default()));
    let registry = app.world().resource::<AppTypeRegistry>().read();
    let held = registry.iter().filter(|it| it.contains::<ReflectComponent>() || it.contains::<ReflectResource>());
    let paths: Vec<_> = held.map(|it| it.type_info().type_path()).filter(|path| !path.starts_with("view::")).collect();
    assert!(paths.len() > 200);
    assert_eq!(paths.into_iter().filter(|path| app.class_of(path).is_none()).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn what_was_written_for_bevy_0_19_and_avian_0_7_still_means_the_same() {
    let (app, root) = crate::running(&project(json!({ "a": { "components": {
        "SweptCcd": { "include_dynamic": true, "linear_threshold": 0, "mode": "Linear" },
        "Node": { "border_radius": { "top_left": { "Px": 4 } } },
        "TextFont": { "font": "Monospace" },
        "bevy_ui::widget::button::Button": {},
        "bevy_core_pipeline::tonemapping::Tonemapping": "AgX",
    } } })));
    let a = app.world().entity(app.world().find(root, "a").unwrap());
    let sweep = a.get::<SweptCcd>().unwrap();
    assert!(sweep.filter.contains(CcdFilter::DYNAMIC | CcdFilter::STATIC) && sweep.mode == SweepMode::Linear);
    assert_eq!(a.get::<Node>().unwrap().border_radius.top_left, px(4).into());
    assert_eq!(a.get::<TextFont>().unwrap().font, FontSource::Generic(bevy::text::GenericFontFamily::Monospace));
    assert!(a.contains::<bevy::ui_widgets::Button>());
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
