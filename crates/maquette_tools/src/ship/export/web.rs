//! The files of a web page that runs a game.

use std::{path::Path, process::Command};

use maquette_core::{Folder, Report, Source, files::unwritable};
use serde_json::{Value, json};

use super::{Files, program, read, unreadable};

/// The program as a browser can load it: `game.js` and `game_bg.wasm`.
pub(super) fn bindings(wasm: &Path) -> Result<Files, Report> {
    let folder = tempfile::tempdir().map_err(|error| unwritable(&std::env::temp_dir(), &error))?;
    let mut bind = Command::new("wasm-bindgen");
    bind.args(["--target", "web", "--no-typescript", "--remove-name-section", "--out-name", "game", "--out-dir"]);
    let hint =
        "run `cargo install wasm-bindgen-cli --version V`, with the version of `wasm-bindgen` in the game's Cargo.lock";
    program::run(bind.arg(folder.path()).arg("--").arg(wasm), hint)?;
    let mut names = Folder(folder.path().into()).walk("").map_err(|error| unreadable(folder.path(), &error))?;
    names.sort();
    names.into_iter().map(|name| Ok((name.clone(), read(&folder.path().join(name))?))).collect()
}

/// The page, which is the same for every game, and its `game.json`. The page reads the name and the sizes from there,
/// so they are never markup.
pub(super) fn page<'a>(name: &str, program: &Files, pack: impl Iterator<Item = (&'a str, u64)>) -> Files {
    let program_size = program.iter().find(|(name, _)| name.ends_with(".wasm")).map(|(_, bytes)| bytes.len());
    let about = json!({ "name": name, "program": program_size, "pack": pack.collect::<Value>() });
    vec![("index.html".into(), include_bytes!("index.html").into()), ("game.json".into(), about.to_string().into())]
}
