//! The core, through its public interface.
#![allow(clippy::unwrap_used, reason = "a test's helpers may panic like the test")]

mod diagnostics;
mod files;
mod json_schema;
mod json_values;
mod limits;
mod references;
mod spellings;
mod types_files;

use maquette_core::{Library, Memory, Project, Report};

const TYPES: &str = r#"{ "maquette_types": 1, "components": {
    "Health": { "struct": { "now": "u8", "max": { "type": "f32", "was": ["maximum"] } }, "was": ["Life"] },
    "Aim": { "struct": { "at": "entity" } },
    "Icon": { "asset": "image" },
    "Door": { "asset": "scene", "usage": "lazy" },
    "Spawns": { "asset": "scene", "usage": "prepare" },
    "Blob": "any" } }"#;

/// A project with [`TYPES`] and these files.
fn memory(files: &[(&str, &str)]) -> Memory {
    files
        .iter()
        .fold(Memory::default().with("game.types.json", TYPES), |memory, (name, text)| memory.with(*name, *text))
}

fn library(files: Memory) -> Library {
    Library::open(Project::from_source(files).unwrap()).unwrap()
}

/// A scene file with these members after its version.
fn scene(members: &str) -> String {
    format!(r#"{{ "maquette": 1, {members} }}"#)
}

/// The report of loading `main.scene.json`.
fn load(files: Memory) -> Report {
    library(files).load("main.scene.json").map_or_else(|report| report, |loaded| loaded.report)
}

fn codes(report: &Report) -> Vec<&'static str> {
    report.diagnostics().iter().map(|diagnostic| diagnostic.code.as_str()).collect()
}
