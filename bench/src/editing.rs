//! Checks of the tools, on files in a temporary folder.

use std::time::Duration;

use maquette::{Memory, prelude::*};
use maquette_core::{Folder, Library, Project, Reference, document::Document, files};
use maquette_tools::{Edit, Editor, diff, merge::merge};
use serde_json::{Value, json};

use crate::{
    content::{self, Node},
    measure::{median, timed},
    sides::{bevy, ours},
};

pub const TYPES: &str =
    r#"{ "maquette_types": 1, "components": { "Health": { "struct": { "now": "f32", "max": "f32" } } } }"#;
const ROUNDS: usize = 5;

fn milliseconds(times: impl Iterator<Item = Duration>) -> f64 {
    median(times.collect()) / 1e6
}

fn formatted(text: &str) -> Vec<u8> {
    Document::read(text.as_bytes(), "").unwrap().formatted()
}

fn project() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let prefab = content::prefab();
    let limb = ours::flat_file(&prefab.children[0]);
    for (name, text) in
        [("game.types.json", TYPES), (ours::PREFAB, &ours::prefab_file(&prefab)), ("limb.scene.json", &limb)]
    {
        files::write(folder.path().join(name), text).unwrap();
    }
    folder
}

/// Opening, one edit and saving, beside loading the same file into a world; and then each kind of further edit.
pub fn edits(name: &str, level: &Node, write: fn(&Node) -> String) -> Value {
    let folder = project();
    let scene = Reference::from_canonical(ours::LEVEL);
    let bytes = formatted(&write(level));
    let key = |number: usize| &level.children[level.children.len() / 2 + number].name;
    let edit =
        |editor: &mut Editor, operation: Value| editor.apply_all(&scene, Edit::list(operation).unwrap()).unwrap();
    let set = |number| json!({ "op": "set", "entity": key(number), "component": "Transform", "field": "scale.x", "value": 2 });
    let delete = |number| json!({ "op": "delete", "entity": key(number) });
    let first = |operation: Value| {
        files::write(folder.path().join(ours::LEVEL), &bytes).unwrap();
        timed(|| {
            let mut editor = Editor::open(Folder(folder.path().into())).unwrap();
            edit(&mut editor, operation);
            editor.save().unwrap();
            editor
        })
    };
    let load = || {
        let mut app = bevy::app(|app| {
            app.add_plugins(MaquettePlugin::in_folder(folder.path()));
        });
        assert!(app.world_mut().prepare("none.scene.json").is_err());
        timed(|| ours::read_level(app.world_mut())).0
    };
    let rounds: Vec<_> = (0..ROUNDS).map(|_| [first(set(0)).0, first(delete(0)).0, load()]).collect();
    let [set_ms, delete_ms, load_ms] = [0, 1, 2].map(|side| milliseconds(rounds.iter().map(|round| round[side])));
    let mut result =
        json!({ "name": name, "load_ms": load_ms, "set_and_save_ms": set_ms, "delete_and_save_ms": delete_ms });

    let mut editor = first(delete(0)).1;
    let kinds: [(&str, &dyn Fn(usize) -> Value); 6] = [
        ("set", &set),
        ("add", &|number| json!({ "op": "add", "parent": key(number) })),
        ("duplicate", &|number| json!({ "op": "duplicate", "entity": key(number) })),
        ("reorder", &|number| json!({ "op": "reorder", "entity": key(number), "before": key(number + 500) })),
        (
            "reparent",
            &|number| json!({ "op": "reparent", "entity": key(number), "parent": key(number + 100), "keep_world": true }),
        ),
        ("delete", &delete),
    ];
    for (kind, operation) in kinds {
        result[format!("{kind}_ms")] =
            milliseconds((1..50).map(|number| timed(|| edit(&mut editor, operation(number))).0)).into();
    }
    result
}

/// Diffs and merges 10,000 and 100,000 entities, with a tenth of them changed on each side.
pub fn diff_and_merge(name: &str) -> Value {
    let library =
        Library::open(Project::from_source(Memory::default().with("game.types.json", TYPES)).unwrap()).unwrap();
    let [small, large] = [10_000, 100_000].map(|count| {
        let side = |change: fn(&mut Node)| {
            let mut level = content::flat_level(count);
            for node in level.children.iter_mut().step_by(10) {
                change(node);
            }
            formatted(&ours::flat_file(&level))
        };
        let sides =
            [side(|_| {}), side(|node| node.transform.scale *= 2.0), side(|node| node.transform.translation *= 2.0)];
        let read = |side: usize| Document::read(&sides[side], "").unwrap();
        let merged = || merge(&library, &Reference::from_canonical(ours::LEVEL), sides.each_ref().map(Vec::as_slice));
        let diffs = (0..ROUNDS).map(|_| timed(|| assert_eq!(diff(&read(0), &read(1)).len(), count / 10)).0);
        (milliseconds(diffs), milliseconds((0..ROUNDS).map(|_| timed(|| assert!(merged().report.is_success())).0)))
    });
    json!({ "name": name, "diff_ms": large.0, "diff_times_longer": large.0 / small.0, "merge_ms": large.1, "merge_times_longer": large.1 / small.1 })
}

/// Checks 5,000 scenes of 20 instances each.
pub fn check(name: &str) -> Value {
    let folder = project();
    let text = ours::nested_file(&content::nested_level(20));
    for number in 0..5000 {
        std::fs::write(folder.path().join(format!("{number}.scene.json")), &text).unwrap();
    }
    let check = || Library::open(Project::open(folder.path()).unwrap()).unwrap().check();
    json!({ "name": name, "check_ms": milliseconds((0..ROUNDS).map(|_| timed(|| assert!(check().report.is_success())).0)) })
}
