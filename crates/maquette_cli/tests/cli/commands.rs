//! `new`, `check`, `run` and `schema`.

use std::fs;

use serde_json::{Value, json};

use crate::{codes, folder_with, json, maquette, repository};

#[test]
fn a_new_project_checks_runs_and_is_never_overwritten() {
    let folder = folder_with(&[]);
    let name = "my \"game\" ♥";
    json(folder.path(), &["new", name], 0);
    assert_eq!(json(folder.path(), &["check", name], 0)["diagnostics"], json!([]));
    assert_eq!(json(folder.path(), &["run", name], 0)["entities"][4]["components"]["Loot"]["items"], json!(["gold"]));
    let scene = folder.path().join(name).join("assets/main.scene.json");
    fs::write(&scene, "mine").unwrap();
    assert_eq!(codes(&json(folder.path(), &["new", name], 1)), ["exists"]);
    assert_eq!(fs::read_to_string(scene).unwrap(), "mine");
}

#[test]
fn schema_follows_the_types() {
    let folder = folder_with(&[(
        "more.types.json",
        r#"{ "maquette_types": 1, "components": { "Lives": { "type": "u8", "doc": "Tries left." } } }"#,
    )]);
    json(folder.path(), &["schema", "."], 0);
    let schema: Value = serde_json::from_slice(&fs::read(folder.path().join("scene.schema.json")).unwrap()).unwrap();
    let lives = json!({ "type": "integer", "minimum": 0, "maximum": 255, "description": "Tries left." });
    assert_eq!(schema["definitions"]["components"]["properties"]["Lives"], lives);
}

#[test]
fn the_example_prints_what_the_readme_shows() {
    let output = maquette(repository(), &["run", "examples/harbour"]);
    assert_eq!((output.status, &*output.err), (0, ""));
    let trimmed = |text: &str| text.lines().map(str::trim_end).collect::<Vec<_>>().join("\n");
    assert!(
        trimmed(&fs::read_to_string(repository().join("README.md")).unwrap()).contains(&trimmed(&output.out)),
        "{}",
        output.out
    );
}

#[test]
fn the_example_has_a_current_schema() {
    let example = repository().join("examples/harbour");
    let copy = folder_with(&[("game.types.json", &fs::read_to_string(example.join("game.types.json")).unwrap())]);
    json(copy.path(), &["schema", "."], 0);
    let read =
        |folder: &std::path::Path| fs::read_to_string(folder.join("scene.schema.json")).unwrap().replace('\r', "");
    assert!(read(copy.path()) == read(&example), "run `maquette schema examples/harbour`");
}

#[test]
fn errors_in_content_give_status_1_and_no_entities() {
    let folder = folder_with(&[("main.scene.json", "{ \"maquette\": 1,\n  \"components\": { \"Transfrom\": {} } }")]);
    let output = json(folder.path(), &["run", ".", "--scene", "main.scene.json"], 1);
    let diagnostic = &output["diagnostics"][0];
    assert_eq!((&output["entities"], &output["resources"]), (&json!([]), &json!({})));
    assert_eq!(
        ["code", "severity", "file", "line", "column"].map(|key| &diagnostic[key]),
        json!(["unknown-type", "error", "main.scene.json", 2, 19]).as_array().unwrap().iter().collect::<Vec<_>>()[..]
    );
    let text = maquette(folder.path(), &["check", "."]);
    assert!(
        text.err.contains("did you mean `Transform`?")
            && text.err.contains("\"Transfrom\": {}")
            && !text.err.contains('\x1b')
    );
    assert_eq!((text.status, &*text.out), (1, "Checked 1 scene: 1 error.\n"));
    assert_eq!(codes(&json(folder.path(), &["check", ".", "--skip-unknown"], 0)), ["unknown-type"]);
    assert_eq!(codes(&json(folder.path(), &["run", ".", "--scene", "gone.scene.json"], 1)), ["not-found"]);
}

#[test]
fn a_wrong_call_gives_status_2_and_still_json() {
    let folder = folder_with(&[]);
    for call in [
        &["check"][..],
        &["check", "missing"],
        &["frobnicate"],
        &["run", ".", "--nope"],
        &["import", "godot", "a", "b"],
    ] {
        assert_eq!(codes(&json(folder.path(), call, 2)), ["invalid-call"]);
        assert_eq!(maquette(folder.path(), call).status, 2);
    }
}

#[test]
fn a_large_tree_is_summarised() {
    let entities: Value = (0..500).map(|n| (format!("e{n}"), json!({ "components": { "Transform": {} } }))).collect();
    let folder = folder_with(&[("main.scene.json", &json!({ "maquette": 1, "entities": entities }).to_string())]);
    let run =
        |more: &[&str]| maquette(folder.path(), &[&["run", ".", "--scene", "main.scene.json"], more].concat()).out;
    let summary = run(&[]);
    assert!(
        summary.lines().count() < 130
            && summary.contains("500 × Transform")
            && summary.contains("Spawned 501 entities.")
    );
    assert!(run(&["--all"]).contains("e499"));
}

#[cfg(unix)]
#[test]
fn links_that_loop_or_dangle_do_not_stop_check() {
    let folder = folder_with(&[("in/a.scene.json", r#"{ "maquette": 1 }"#), ("in/._a.scene.json", "junk")]);
    std::os::unix::fs::symlink("..", folder.path().join("in/up")).unwrap();
    std::os::unix::fs::symlink("nowhere", folder.path().join("in/gone")).unwrap();
    assert_eq!(maquette(folder.path(), &["check", "."]).out, "Checked 1 scene: no problems.\n");
}

#[test]
fn watching_prints_what_changed() {
    use std::io::BufRead;
    let folder = folder_with(&[("main.scene.json", r#"{ "maquette": 1, "entities": { "a": {} } }"#)]);
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_maquette"));
    command.current_dir(folder.path()).args(["run", ".", "--watch"]).stdout(std::process::Stdio::piped());
    let mut child = command.stderr(std::process::Stdio::null()).spawn().unwrap();
    let mut lines = std::io::BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.any(|line| line.starts_with("Watching")));
    let mut edit = |text: &str, count| {
        maquette_core::files::write(folder.path().join("main.scene.json"), text).unwrap();
        lines.by_ref().take(count).collect::<Vec<_>>()
    };
    let broken = edit("{ half", 1);
    let mended = edit(r#"{ "maquette": 1, "entities": { "b": {} } }"#, 3);
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!(broken, ["Could not reload main.scene.json. The world stays as it was."]);
    assert_eq!(mended, ["Reloaded main.scene.json: 2 changes.", "  b: added", "  a: removed"]);
}

#[test]
fn completions_know_the_commands_and_their_options() {
    let script = maquette(repository(), &["completions", "bash"]).out;
    assert!(script.contains("git-setup") && script.contains("--skip-unknown"), "{script}");
}

#[test]
fn the_tutorials_scenes_do_what_it_says() {
    let folder = tempfile::tempdir().unwrap();
    json(folder.path(), &["new", "yard"], 0);
    for block in include_str!("../../../../docs/tutorial.md").split("```jsonc\n// ").skip(1) {
        let (path, rest) = block.split_once('\n').unwrap();
        std::fs::write(folder.path().join("yard").join(path), rest.split_once("```").unwrap().0).unwrap();
    }
    assert!(codes(&json(folder.path(), &["check", "yard"], 0)).is_empty());
    json(folder.path(), &["explain", "yard", "main.scene.json", "right/bulb"], 0);
    let run = json(folder.path(), &["run", "yard"], 0);
    let bulb = run["entities"].as_array().unwrap().iter().find(|it| it["address"] == "right/bulb").unwrap();
    assert_eq!(bulb["components"]["Shape"]["Sphere"], 0.6);
}
