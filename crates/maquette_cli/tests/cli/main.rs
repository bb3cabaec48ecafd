//! The `maquette` command, as people and programs call it.
#![allow(clippy::unwrap_used, reason = "a test's helpers may panic like the test")]

mod assets;
mod commands;
mod corpus;
mod cubos;
mod editing;
mod interrupted;
mod manual;
mod odd_places;
mod small_engines;
mod unity;
mod unity_corpus;

use std::{fs, path::Path, process::Command};

use serde_json::Value;

struct Output {
    status: i32,
    out: String,
    err: String,
}

/// Runs the command in `folder`.
fn maquette(folder: &Path, arguments: &[&str]) -> Output {
    let output = Command::new(env!("CARGO_BIN_EXE_maquette")).current_dir(folder).args(arguments).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Output { status: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
}

/// Runs it with `--json`, and checks the exit status.
fn json(folder: &Path, arguments: &[&str], status: i32) -> Value {
    let output = maquette(folder, &[arguments, &["--json"]].concat());
    assert_eq!((output.status, &*output.err), (status, ""), "{}", output.out);
    serde_json::from_str(&output.out).unwrap()
}

fn folder_with(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in files {
        fs::create_dir_all(folder.path().join(name).parent().unwrap()).unwrap();
        fs::write(folder.path().join(name), content).unwrap();
    }
    folder
}

fn codes(output: &Value) -> Vec<&str> {
    output["diagnostics"].as_array().unwrap().iter().map(|diagnostic| diagnostic["code"].as_str().unwrap()).collect()
}

/// The live entities of a scene of the project `out`, by address.
fn live(folder: &Path, scene: &str) -> Value {
    let run = json(folder, &["run", "out", "--scene", scene], 0);
    run["entities"].as_array().unwrap().iter().map(|it| (it["address"].as_str().unwrap(), it.clone())).collect()
}

/// A scene of the project `out`, as its file has it.
fn written(folder: &Path, scene: &str) -> Value {
    serde_json::from_slice(&fs::read(folder.join("out/assets").join(scene)).unwrap()).unwrap()
}

fn corpus(engine: &str) -> std::path::PathBuf {
    Path::new(&std::env::var_os("MAQUETTE_CORPUS").expect("MAQUETTE_CORPUS names the corpus")).join(engine)
}

fn repository() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))
}
