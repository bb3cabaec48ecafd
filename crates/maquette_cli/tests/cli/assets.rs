//! `maquette assets` and `maquette pack`.

use std::{fs, path::PathBuf};

use maquette_core::{Folder, Project, Source, files};
use maquette_tools::load_asset;
use serde_json::{Value, json};

use crate::{codes, folder_with, json, maquette, repository};

#[test]
fn assets_are_moved_removed_and_restored_from_the_command_line() {
    let folder = folder_with(&[
        ("main.scene.json", r#"{ "maquette": 1, "depends": ["a.txt"] }"#),
        ("a.txt", "a"),
        ("b.txt", "b"),
    ]);
    let assets = |arguments: &[&str], status| {
        json(folder.path(), &[&["assets", arguments[0], "."], &arguments[1..]].concat(), status)
    };
    let id = assets(&["scan"], 0)["changes"][0]["id"].clone();
    assert_eq!(assets(&["mv", "a.txt", "notes/"], 0)["files"], json!(["main.scene.json"]));
    assert_eq!(assets(&["deps", "a.txt"], 0)["users"], json!(["main.scene.json"]));
    assert_eq!(assets(&["unused", "--from", "main.scene.json"], 0)["assets"], json!(["b.txt"]));
    assert_eq!(codes(&assets(&["cp", "b.txt", "notes/a.txt"], 1)), ["exists"]);
    assert!(
        maquette(folder.path(), &["assets", "rm", ".", "notes"])
            .err
            .contains("`main.scene.json` still uses `notes/a.txt`")
    );
    assets(&["restore", "notes/a.txt"], 0);
    assert_eq!(assets(&["list"], 0)["assets"][3], json!({ "id": id, "path": "notes/a.txt", "kind": "data" }));
}

fn has_swap(entry: &Value) -> bool {
    let inside = |key: &str| entry[key].as_object().into_iter().flat_map(|members| members.values());
    inside("overrides").any(|written| written.get("instance").is_some()) || inside("entities").any(has_swap)
}

#[test]
fn each_conformance_project_runs_the_same_as_its_pack() {
    let mut packed = 0;
    for path in fs::read_dir(repository().join("conformance")).unwrap().map(|entry| entry.unwrap().path()) {
        let Ok(case) = serde_json::from_slice::<Value>(&fs::read(&path).unwrap()) else { continue };
        let folder = folder_with(&[("game/game.types.json", &case["types"].to_string())]);
        for (name, content) in case["files"].as_object().unwrap() {
            files::write(folder.path().join("game").join(name), content.to_string()).unwrap();
        }
        let run =
            |project| maquette(folder.path(), &["run", project, "--scene", case["scene"].as_str().unwrap(), "--json"]);
        let from_folder = run("game");
        json(folder.path(), &["pack", "game", "out"], from_folder.status);
        if from_folder.status == 0 {
            let [mut from_pack, mut from_folder] =
                [run("out"), from_folder].map(|output| serde_json::from_str::<Value>(&output.out).unwrap());
            // A pack holds a scene with swaps as bare text, which has lost its lines.
            if case["files"].as_object().unwrap().values().any(has_swap) {
                for run in [&mut from_pack, &mut from_folder] {
                    for problem in run["diagnostics"].as_array_mut().unwrap() {
                        problem["line"].take();
                        problem["column"].take();
                    }
                }
            }
            assert_eq!(from_pack.to_string(), from_folder.to_string(), "{path:?}");
            assert_eq!(codes(&json(folder.path(), &["migrate", "out"], 2)), ["invalid-call"]);
            packed += 1;
        }
    }
    assert!(packed >= 25);
}

#[test]
#[ignore = "needs MAQUETTE_CORPUS"]
fn every_model_is_catalogued_instanced_and_packed_or_refused_by_its_extension() {
    let corpus =
        PathBuf::from(std::env::var_os("MAQUETTE_CORPUS").expect("MAQUETTE_CORPUS names the corpus")).join("gltf");
    let folder = folder_with(&[]);
    let mut models = 0;
    for path in Folder(corpus.clone()).walk("").unwrap().into_iter().filter(|path| !path.contains("screenshot")) {
        fs::create_dir_all(folder.path().join("game").join(&path).parent().unwrap()).unwrap();
        fs::copy(corpus.join(&path), folder.path().join("game").join(path)).unwrap();
    }
    assert_eq!(codes(&json(folder.path(), &["assets", "scan", "game"], 0)), ["unsupported"; 2]);
    assert_eq!(codes(&json(folder.path(), &["pack", "game", "out"], 0)), ["unsupported"; 2]);
    let projects = ["game", "out"].map(|name| Project::open(folder.path().join(name)).unwrap());
    for asset in json(folder.path(), &["assets", "list", "game"], 0)["assets"].as_array().unwrap() {
        let path = asset["path"].as_str().unwrap();
        let id = asset["id"].as_str().unwrap();
        if asset["kind"] == "model" {
            let [a, b] =
                ["game", "out"].map(|project| maquette(folder.path(), &["run", project, "--scene", id, "--json"]));
            let is_refused =
                ["KHR_draco_mesh_compression", "KHR_mesh_quantization"].iter().any(|name| a.out.contains(name));
            assert_eq!((a.status, a.out), (i32::from(is_refused), b.out), "{path}");
            models += 1;
        } else if path.contains('#') && asset["kind"] != "image" {
            assert_eq!(load_asset(&projects[0], id).unwrap(), load_asset(&projects[1], id).unwrap(), "{path}");
        }
    }
    assert!(models >= 51);
}

#[test]
fn each_conformance_project_runs_the_same_once_migrated() {
    for path in fs::read_dir(repository().join("conformance")).unwrap().map(|entry| entry.unwrap().path()) {
        let Ok(case) = serde_json::from_slice::<Value>(&fs::read(&path).unwrap()) else { continue };
        let folder = folder_with(&[("game.types.json", &case["types"].to_string())]);
        for (name, content) in case["files"].as_object().unwrap() {
            files::write(folder.path().join(name), content.to_string()).unwrap();
        }
        let run = || {
            let output = maquette(folder.path(), &["run", ".", "--scene", case["scene"].as_str().unwrap(), "--json"]);
            let mut run: Value = serde_json::from_str(&output.out).unwrap();
            (output.status, codes(&run).len(), run["entities"].take(), run["resources"].take())
        };
        let before = run();
        if before.0 == 0 {
            json(folder.path(), &["migrate", "."], 0);
            assert_eq!(run(), before, "{path:?}");
        }
    }
}
