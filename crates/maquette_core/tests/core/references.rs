//! Asset references, roots and realms.

use maquette_core::{Project, Reference};

use crate::{codes, library, load, memory, scene};

#[test]
fn every_spelling_has_one_canonical_form() {
    let from = Reference::parse("//art/ui/menu.scene.json", None).unwrap();
    let cases = [
        ("/a\\b//c.png", Some("a/b/c.png")),
        ("./x.png", Some("//art/ui/x.png")),
        ("..\\x.png", Some("//art/x.png")),
        ("a/../b.png", Some("b.png")),
        ("//other/./x.png", Some("//other/x.png")),
        ("C# notes/ship.GLB#Mesh/../0", Some("C# notes/ship.GLB#Mesh/../0")),
        ("../../x.png", None),
        ("//art/../x.png", None),
        ("C:\\art\\x.png", None),
        ("/", None),
    ];
    for (written, canonical) in cases {
        assert_eq!(Reference::parse(written, Some(&from)).ok().as_ref().map(Reference::as_str), canonical, "{written}");
    }
}

#[test]
fn a_reference_must_exist_and_be_of_its_kind() {
    let icon = |reference: &str| {
        let main = scene(&format!(r#""components": {{ "Icon": "{reference}" }}"#));
        let manifest = "[realms]\nart = './shared\\art'";
        codes(&load(memory(&[
            ("maquette.toml", manifest),
            ("assets/main.scene.json", &main),
            ("assets/a.ogg", ""),
            ("shared/art/ui/x.png", ""),
        ])))
    };
    assert!(icon("").is_empty() && icon("//art/ui/x.png").is_empty());
    for missing in ["//art/UI/x.png", "//art/ui", "//music/x.png", "ui/x.png"] {
        assert_eq!(icon(missing), ["not-found"], "{missing}");
    }
    for invalid in ["a.ogg", "main.scene.json", "../shared/art/ui/x.png"] {
        assert_eq!(icon(invalid), ["invalid-reference"], "{invalid}");
    }
}

#[test]
fn loading_follows_all_references_but_lazy_ones() {
    let files = |component: &str| {
        memory(&[
            ("main.scene.json", &scene(&format!(r#""components": {{ "{component}": "next.scene.json" }}"#))),
            ("next.scene.json", "{"),
        ])
    };
    assert_eq!(codes(&load(files("Spawns"))), ["syntax"]);
    assert!(load(files("Door")).is_success());
    assert_eq!(codes(&library(files("Door")).check().report), ["syntax"]);
}

#[test]
fn scenes_may_refer_to_each_other_in_a_circle() {
    let to = |other: &str| {
        scene(&format!(r#""components": {{ "Door": "{other}.scene.json", "Spawns": "{other}.scene.json" }}"#))
    };
    let checked = library(memory(&[("main.scene.json", &to("b")), ("b.scene.json", &to("main"))])).check();
    assert_eq!((checked.scenes, checked.report.is_success()), (2, true));
}

#[test]
fn a_faulty_manifest_is_located() {
    let report = Project::from_source(memory(&[("maquette.toml", "name = 'x'\nasets = 'y'")])).err().unwrap();
    assert_eq!((codes(&report), report.diagnostics()[0].line), (vec!["invalid-project"], Some(2)));
    let dangling = memory(&[("maquette.toml", "default_scene = 'gone.scene.json'")]);
    assert_eq!(codes(&library(dangling).check().report), ["not-found"]);
}

#[test]
fn forgetting_a_scene_refreshes_every_depth() {
    let files = memory(&[
        ("base.scene.json", &scene("")),
        ("variant.scene.json", &scene(r#""instance": "base.scene.json""#)),
        ("main.scene.json", &scene(r#""entities": { "a": { "instance": "variant.scene.json" } }"#)),
    ]);
    let library = library(files.clone());
    let count = || library.load("main.scene.json").unwrap().scene.entity_count();
    assert_eq!(count(), 2);
    files.insert("base.scene.json", scene(r#""entities": { "new": {} }"#));
    library.forget([Reference::from_canonical("base.scene.json")]);
    assert_eq!(count(), 3);
}
