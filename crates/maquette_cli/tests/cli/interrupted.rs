//! Each kind of write, with the process killed or the disk full at each step of it. `strace` injects the faults.

use std::{collections::BTreeMap, fs, path::Path, process::Command};

use maquette_core::{Folder, Source};
use serde_json::Value;

use crate::{json, maquette};

const LEVEL: &str =
    r#"{"maquette": 1, "entities": {"a": {"instance": "box.scene.json", "patch": {"Health": {"most": 5}}}, "b": {}}}"#;
const BOX: &str = r#"{"maquette": 1, "components": {"Health": {"most": 1}}}"#;
const TYPES: &str =
    r#"{"maquette_types": 1, "components": {"Health": {"struct": {"max": {"type": "f32", "was": ["most"]}}}}}"#;

/// A project with a catalog, something in its trash, and a pack that is out of date.
fn site() -> tempfile::TempDir {
    let site = crate::folder_with(&[
        ("game/level.scene.json", LEVEL),
        ("game/box.scene.json", &BOX.replace('1', "1 ")),
        ("game/notes/old.txt", "old"),
        ("game/game.types.json", TYPES),
        ("edits.json", r#"[{"op": "apply", "entity": "a"}, {"op": "extract", "entity": "b", "to": "new.scene.json"}]"#),
        ("theirs.json", &LEVEL.replace("\"b\"", "\"c\"")),
        ("base.json", LEVEL),
    ]);
    json(site.path(), &["pack", "game", "pack"], 0);
    fs::write(site.path().join("game/box.scene.json"), BOX.replace("\"most\": 1", "\"most\": 2")).unwrap();
    json(site.path(), &["assets", "rm", "game", "notes"], 0);
    site
}

fn copy(from: &Path) -> tempfile::TempDir {
    let site = tempfile::tempdir().unwrap();
    assert!(Command::new("cp").arg("-a").arg(from.join(".")).arg(site.path()).status().unwrap().success());
    site
}

/// All that counts, once the project and the pack have been opened again.
fn state(site: &Path) -> (BTreeMap<String, Vec<u8>>, Vec<Value>) {
    for folder in ["game", "pack"] {
        maquette_core::Project::open(site.join(folder)).unwrap();
    }
    let files =
        Folder(site.into()).walk("").unwrap().into_iter().map(|path| (fs::read(site.join(&path)).unwrap(), path));
    let catalog = maquette_core::Project::open(site.join("game")).unwrap().catalog().unwrap();
    (
        files.map(|(bytes, path)| (path, bytes)).collect(),
        catalog.records().iter().map(|it| serde_json::json!([it.path, it.gone])).collect(),
    )
}

/// Runs a command on a copy, with a fault at one call. `None` if it makes fewer calls.
fn struck_by(start: &Path, command: &[&str], fault: &str, number: usize) -> Option<(tempfile::TempDir, bool)> {
    let site = copy(start);
    let mut traced = Command::new("strace");
    let call = fault.split(':').next().unwrap();
    traced.current_dir(&site).args([
        "-f",
        "-o",
        ".trace",
        &format!("--trace=?{call}"),
        &format!("--inject=?{fault}:when={number}"),
    ]);
    let status = traced.arg(env!("CARGO_BIN_EXE_maquette")).args(command).output().unwrap().status;
    let trace = fs::read_to_string(site.path().join(".trace")).unwrap();
    (trace.contains("INJECTED") || trace.contains("SIGKILL")).then_some((site, status.success()))
}

#[test]
#[ignore = "needs strace"]
fn a_change_is_made_whole_or_not_at_all() {
    let commands = [
        "edit game level.scene.json edits.json",
        "fmt game",
        "migrate game",
        "schema game",
        "merge base.json game/level.scene.json theirs.json",
        "assets mv game box.scene.json props/",
        "assets cp game box.scene.json copy.scene.json",
        "assets rm game level.scene.json",
        "assets restore game notes",
        "pack game pack",
    ];
    let faults = [
        "rename:signal=KILL",
        "renameat:signal=KILL",
        "fsync:signal=KILL",
        "unlink:signal=KILL",
        "write:error=ENOSPC",
        "rename:error=ENOSPC",
        "renameat:error=ENOSPC",
    ];
    let start = site();
    for command in commands.map(|command| command.split(' ').collect::<Vec<_>>()) {
        let whole = copy(start.path());
        let mut struck = 0;
        assert_eq!(maquette(whole.path(), &command).status, 0);
        let states = [state(start.path()), state(whole.path())];
        assert_ne!(states[0], states[1], "{command:?}");
        for fault in faults {
            for (number, (site, has_succeeded)) in
                (1..).zip((1..).map_while(|number| struck_by(start.path(), &command, fault, number)))
            {
                let now = state(site.path());
                assert!(
                    now == states[1] || (now == states[0] && !has_succeeded),
                    "{command:?} with {fault} at {number}"
                );
                struck += 1;
            }
        }
        assert!(struck >= 4, "{command:?}");
    }
}

#[test]
#[ignore = "needs strace"]
fn an_import_that_was_killed_is_completed_by_the_next() {
    let site = crate::folder_with(&[
        ("in/a.scene", "[scene]\nname=\"a\"\ntype=\"//x/item\"\n"),
        ("in/b.scene", "[scene]\nname=\"b\"\n"),
    ]);
    for number in 1..=2 {
        let out = format!("out{number}");
        let fault = format!("inject=fsync:signal=KILL:when={number}");
        let mut traced = Command::new("strace");
        traced.current_dir(&site).env("RAYON_NUM_THREADS", "1").args([
            "-f",
            "-o",
            ".trace",
            "-e",
            &fault,
            env!("CARGO_BIN_EXE_maquette"),
            "import",
            "rhea",
            "in",
            &out,
        ]);
        assert!(!traced.output().unwrap().status.success());
        json(site.path(), &["import", "rhea", "in", &out], 0);
        assert!(site.path().join(&out).join("assets/b.scene.json").exists());
        json(site.path(), &["check", &out], 0);
    }
}
