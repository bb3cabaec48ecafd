//! The commands that change and compare scenes, and real git.

use std::{fs, path::Path, process::Command};

use serde_json::{Value, json};

use crate::{codes, folder_with, json, maquette};

const MAIN: &str = "game/assets/main.scene.json";

/// Runs git, and gives whether it succeeded. The merge driver is found on the `PATH`, as for a user.
fn git(folder: &Path, arguments: &[&str]) -> bool {
    let programs = Path::new(env!("CARGO_BIN_EXE_maquette")).parent().unwrap().to_owned();
    let path =
        std::env::join_paths([programs].into_iter().chain(std::env::split_paths(&std::env::var_os("PATH").unwrap())));
    let mut command = Command::new("git");
    command.current_dir(folder).env("PATH", path.unwrap()).env("GIT_CONFIG_GLOBAL", folder.join("none"));
    command
        .args(["-c", "user.name=test", "-c", "user.email=test@example.invalid"])
        .args(arguments)
        .output()
        .unwrap()
        .status
        .success()
}

fn edit(folder: &Path, operations: Value) -> Value {
    fs::write(folder.join(".git/edits.json"), operations.to_string()).unwrap();
    json(folder, &["edit", "game", "main.scene.json", ".git/edits.json"], 0)
}

/// The names that `op` takes. Serde lists them when it meets another, so this cannot fall behind the enum.
fn operation_names() -> Vec<String> {
    let error = serde_json::from_value::<maquette_tools::Operation>(json!({ "op": "?" })).unwrap_err().to_string();
    let (_, expected) = error.split_once("expected one of").unwrap();
    expected.split('`').skip(1).step_by(2).map(String::from).collect()
}

#[test]
fn the_help_and_the_manual_list_every_operation() {
    let help = maquette(crate::repository(), &["edit", "--help"]).out;
    let mut in_help = Vec::new();
    for line in help.lines() {
        let first_column = line.trim_start().split("  ").next().unwrap();
        in_help.extend(first_column.split(", "));
    }
    let manual = fs::read_to_string(crate::repository().join("docs/editing.md")).unwrap();
    let mut in_manual = Vec::new();
    for line in manual.lines() {
        if let Some(first_column) = line.split('|').nth(1) {
            in_manual.extend(first_column.split('`'));
        }
    }
    let names = operation_names();
    assert!(names.contains(&"drop_orphans".into()), "{names:?}");
    for name in &names {
        assert!(in_help.contains(&name.as_str()), "`maquette edit --help` lacks `{name}`");
        assert!(in_manual.contains(&name.as_str()), "docs/editing.md lacks `{name}`");
    }
}

/// A repository with a new project in a folder of it, and two entities.
fn repository() -> tempfile::TempDir {
    let folder = folder_with(&[]);
    assert!(git(folder.path(), &["init", "-b", "main"]));
    json(folder.path(), &["new", "game"], 0);
    edit(folder.path(), json!([{ "op": "add", "key": "a" }, { "op": "add", "key": "b" }]));
    assert!(git(folder.path(), &["add", "."]) && git(folder.path(), &["commit", "-m", "start"]));
    folder
}

/// Edits on two branches, and merges them.
fn merge(folder: &Path, ours: Value, theirs: Value) -> bool {
    for (checkout, operations) in [(&["checkout", "-B", "side"][..], theirs), (&["checkout", "main"], ours)] {
        assert!(git(folder, checkout));
        edit(folder, operations);
        assert!(git(folder, &["commit", "-am", "edit"]));
    }
    git(folder, &["merge", "side", "--no-edit"])
}

#[test]
fn git_merges_through_the_driver() {
    let folder = repository();
    let set = |field: &str, number: u8| json!({ "op": "set", "entity": "a", "component": "Transform", "field": field, "value": [number, number, number] });
    let add = json!({ "op": "add", "name": "Rock" });
    assert!(merge(folder.path(), json!([set("scale", 2), add]), json!([set("translation", 3), add])));
    let entities = json(folder.path(), &["run", "game"], 0)["entities"].take();
    let named = |name: &'static str| entities.as_array().unwrap().iter().filter(move |entity| entity["name"] == name);
    assert_eq!(named("Rock").count(), 2);
    assert_eq!(named("a").next().unwrap()["components"]["Transform"]["translation"][0], 3.0);

    let below = |entity, parent| json!({ "op": "reparent", "entity": entity, "parent": parent });
    assert!(!merge(folder.path(), below("a", "b"), below("b", "a")));
    assert!(fs::read_to_string(folder.path().join(MAIN)).unwrap().contains("<<<<<<< ours"));
    assert!(
        json(folder.path(), &["check", "game"], 1)["diagnostics"][0]["hint"]
            .as_str()
            .unwrap()
            .contains("merge conflict")
    );
}

#[test]
fn a_fresh_clone_is_set_up_and_formatted_with_no_byte_changed() {
    let origin = repository();
    let folder = folder_with(&[]);
    assert!(git(folder.path(), &["clone", origin.path().to_str().unwrap(), "."]));
    for command in [&["git-setup", "game"][..], &["fmt", "game", "--check"], &["fmt", "game"], &["migrate", "game"]] {
        json(folder.path(), command, 0);
    }
    assert_eq!(edit(folder.path(), json!([]))["files"], json!([]));
    assert!(git(folder.path(), &["diff", "--exit-code"]) && git(folder.path(), &["config", "merge.maquette.driver"]));
}

#[test]
fn diff_compares_with_a_revision_or_another_file() {
    let folder = repository();
    fs::copy(folder.path().join(MAIN), folder.path().join("old.json")).unwrap();
    edit(folder.path(), json!({ "op": "rename", "entity": "b", "name": "Boat" }));
    for arguments in [&["diff"][..], &["diff", MAIN, "--rev", "main"], &["diff", "old.json", MAIN]] {
        assert_eq!(maquette(folder.path(), arguments).out, format!("{MAIN}\n  + b: name \"Boat\"\n1 change.\n"));
    }
    assert_eq!(codes(&json(folder.path(), &["diff", "--rev=--output=x"], 2)), ["invalid-call"]);
}

#[test]
fn fmt_checks_and_then_mends() {
    let folder = folder_with(&[("a.scene.json", "{\"maquette\":1,\n\"depends\":[\n]}")]);
    assert_eq!(codes(&json(folder.path(), &["fmt", "--check"], 1)), ["unformatted"]);
    assert_eq!(json(folder.path(), &["fmt", "a.scene.json"], 0)["files"], json!(["a.scene.json"]));
    assert_eq!(
        fs::read_to_string(folder.path().join("a.scene.json")).unwrap(),
        "{\n  \"maquette\": 1,\n  \"depends\": []\n}\n"
    );
}

#[test]
fn explain_shows_the_file_of_each_field() {
    let arguments = ["explain", "examples/harbour", "harbour.scene.json", "captain/gun/muzzle"];
    let explained = json(crate::repository(), &arguments, 0);
    let colour = explained["fields"].as_array().unwrap().iter().find(|field| field["field"] == "colour").unwrap();
    assert_eq!((&colour["file"], explained["layers"].as_array().unwrap().len()), (&json!("harbour.scene.json"), 4));
    assert!(maquette(crate::repository(), &arguments).out.contains("← muzzle in prefabs/gun.scene.json"));
}
