//! What the fuzz targets share. No input may cause a panic, a hang, or memory out of proportion.

use std::path::Path;

use maquette_core::{Library, Memory, Project, Reference, Scene, files, value};
use maquette_import::{Engine, Options};

/// The project among the fixtures of the stored formats.
pub fn project() -> Memory {
    let folder = Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures/1/project"));
    Memory::copy_of(&maquette_core::Folder(folder.into())).expect("the fixtures are there")
}

/// Composes a scene, and turns all of its values into JSON.
pub fn look_at(library: &Library, scene: &str) {
    let composed = library.compose_lenient(&Reference::from_canonical(scene), None);
    _ = composed.report.to_string();
    let Some(scene) = composed.scene else { return };
    for (row, _) in scene.walk().take(10_000) {
        _ = (scene.name(row), scene.find(Scene::ROOT, &scene.address(row)));
        for value in scene.values(row).chain(scene.resources()) {
            let mut whole = Vec::new();
            let ty = scene.schema()[value.definition()].ty;
            value.complete(&mut whole);
            value::write_json(scene.schema(), ty, &whole, &mut |_| None, &mut Vec::new());
        }
    }
}

/// A library with only the project's own types, which are quick to read.
pub fn library(files: Memory) -> Option<Library> {
    let project = Project::from_source(files).ok()?;
    let schema = maquette_core::schema::SchemaBuilder::default().build(&project).map_err(|report| report.to_string());
    Some(Library::new(project, schema.ok()?.into()))
}

/// Imports the input as files, with a zero byte between each two. They get these names in turn.
pub fn import(engine: Engine, names: &[&str], input: &[u8]) {
    let site = tempfile::tempdir().expect("a temporary folder can be made");
    for (name, bytes) in names.iter().zip(input.splitn(names.len(), |byte| *byte == 0)) {
        files::write(site.path().join("in").join(name), bytes).expect("it can be written");
    }
    _ = maquette_import::import(engine, &site.path().join("in"), &site.path().join("out"), Options::default())
        .report
        .to_string();
}
