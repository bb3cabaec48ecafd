//! The tools, through their public interface.
#![allow(clippy::unwrap_used, reason = "a test's helpers may panic like the test")]

#[path = "../../../maquette/tests/runtime/art.rs"]
mod art;
mod catalog;
mod documents;
mod fields;
mod list_addresses;
mod merging;
mod merging_parts;
mod migration;
mod models;
mod operations;
mod packs;
mod parameters;
mod parts;
mod properties;
mod raising;
#[path = "../../../maquette/tests/runtime/random.rs"]
mod random;
mod site;

use maquette_core::{Library, Memory, Project, Reference, Report, Scene, Source, document::value_of, value};
use maquette_tools::{Applied, Edit, Editor};
use serde_json::{Value, json};

/// A project with the conformance cases' types, and an editor on it.
struct Bench {
    files: Memory,
    editor: Editor,
}

fn scene(name: &str) -> Reference {
    Reference::parse(&format!("{name}.scene.json"), None).unwrap()
}

impl Bench {
    /// Each scene is text, or an object that still lacks its version.
    fn new(scenes: Value) -> Self {
        let files = Memory::default().with("game.types.json", random::types());
        for (name, content) in scenes.as_object().unwrap() {
            let mut whole = json!({ "maquette": 1 });
            for (key, value) in content.as_object().into_iter().flatten() {
                whole[key] = value.clone();
            }
            files.insert(
                scene(name).as_str(),
                content.as_str().map_or(maquette_core::document::pretty(&whole), String::from),
            );
        }
        Self { editor: Editor::open(files.clone()).unwrap(), files }
    }

    /// Applies operations to `main`, and saves.
    fn edit(&mut self, operations: Value) -> Result<Applied, Report> {
        let applied = self.editor.apply_all(&scene("main"), Edit::list(operations)?)?;
        self.editor.save().map(|_| applied)
    }

    fn text(&self, name: &str) -> String {
        String::from_utf8(self.files.read(scene(name).as_str()).unwrap().to_vec()).unwrap()
    }

    fn json(&self, name: &str) -> Value {
        value_of(&self.text(name))
    }

    fn library(&self) -> Library {
        Library::open(Project::from_source(self.files.clone()).unwrap()).unwrap()
    }

    fn load(&self, name: &str) -> Result<Scene, Report> {
        self.library().load(scene(name).as_str()).map(|loaded| loaded.scene)
    }

    /// The addresses of `main`, depth first.
    fn addresses(&self) -> Vec<String> {
        let scene = self.load("main").unwrap();
        scene.walk().map(|(row, _)| scene.address(row)).collect()
    }

    fn entity(&self, address: &str) -> Value {
        let scene = self.load("main").unwrap();
        describe(&scene, scene.row(address).unwrap(), &|row| scene.address(row))
    }

    /// What `main` spawns, with entities by their places in the tree and not by address.
    fn spawned(&self) -> Value {
        let scene = self.load("main").unwrap();
        let rows: Vec<u32> = scene.walk().map(|(row, _)| row).collect();
        let place = |row| rows.iter().position(|other| *other == row).unwrap().to_string();
        rows.iter().map(|&row| describe(&scene, row, &place)).collect()
    }
}

fn describe(scene: &Scene, row: u32, name_of: &dyn Fn(u32) -> String) -> Value {
    let mut entity = json!({ "name": scene.name(row), "parent": scene.parent(row).map(name_of) });
    for one in scene.values(row).chain(scene.resources().filter(|_| row == Scene::ROOT)) {
        let definition = &scene.schema()[one.definition()];
        let mut whole = Vec::new();
        let mut text = Vec::new();
        one.complete(&mut whole);
        value::write_json(
            scene.schema(),
            definition.ty,
            &whole,
            &mut |word| Some(name_of(row.wrapping_add(word as u32))),
            &mut text,
        );
        let target = one.target().map(|by| format!("@{}", name_of(row.wrapping_add_signed(by))));
        entity[format!("{}{}", definition.name, target.unwrap_or_default())] =
            value_of(&String::from_utf8(text).unwrap().replace(".0", ""));
    }
    entity
}
