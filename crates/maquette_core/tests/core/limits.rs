//! Each limit, just below it and just past it.

use std::fs;

use maquette_core::{Library, Memory, Project, limits};

use crate::{codes, library, load, memory, scene};

/// `main` holds `copies` instances of the next file, and so on for `depth` files more.
fn chain(depth: usize, copies: usize, last: &str) -> Memory {
    let name = |level: usize| if level == 0 { "main.scene.json".into() } else { format!("{level}.scene.json") };
    let files = memory(&[(&name(depth), &scene(last))]);
    for level in 0..depth {
        let entities: String =
            (0..copies).map(|copy| format!(r#""e{copy}": {{ "instance": "{}" }},"#, name(level + 1))).collect();
        files.insert(name(level), scene(&format!(r#""entities": {{ {entities} }}"#)));
    }
    files
}

#[test]
fn nested_instances() {
    assert!(load(chain(64, 1, "")).is_success());
    assert_eq!(codes(&load(chain(65, 1, ""))), ["limit"]);
    assert_eq!(codes(&library(chain(5000, 1, "")).check().report), ["limit"]);
}

#[test]
fn entities_after_expansion() {
    for files in [chain(30, 2, ""), chain(60, 100, "")] {
        assert_eq!(codes(&load(files.clone())), ["limit"]);
        assert_eq!(codes(&library(files).check().report), ["limit"]);
    }
}

#[test]
fn values_after_expansion() {
    let large = format!(r#""components": {{ "Blob": "{}" }}"#, "x".repeat(100_000));
    assert_eq!(codes(&load(chain(16, 2, &large))), ["limit"]);
}

#[test]
fn values_that_defaults_would_fill() {
    let types = r#"{ "maquette_types": 1, "components": { "Wide": { "list": { "struct": { "cells": { "array": ["f64", 1000000] } } } } } }"#;
    let main = scene(&format!(r#""components": {{ "Wide": [{}] }}"#, "{},".repeat(1000)));
    assert_eq!(codes(&load(memory(&[("game.types.json", types), ("main.scene.json", &main)]))), ["limit"]);
}

#[test]
fn levels_of_parents() {
    let with_depth = |depth: u32| {
        let below: String = (1..depth).map(|level| format!(r#""{level}": {{ "parent": "{}" }},"#, level + 1)).collect();
        load(memory(&[("main.scene.json", &scene(&format!(r#""entities": {{ {below} "{depth}": {{}} }}"#)))]))
    };
    assert!(with_depth(limits::PARENT_DEPTH).is_success());
    assert_eq!(codes(&with_depth(limits::PARENT_DEPTH + 1)), ["limit"]);
    assert_eq!(codes(&with_depth(50_000)), ["limit"]);
}

#[test]
fn levels_of_json() {
    let with_depth = |depth: usize| {
        let blob = format!(r#""components": {{ "Blob": {}{} }}"#, "[".repeat(depth - 2), "]".repeat(depth - 2));
        load(memory(&[("main.scene.json", &scene(&blob))]))
    };
    assert!(with_depth(128).is_success());
    assert_eq!(codes(&with_depth(129)), ["limit"]);
    assert_eq!(codes(&with_depth(1_000_000)), ["limit"]);
}

#[test]
fn bytes_in_a_file() {
    let folder = tempfile::tempdir().unwrap();
    fs::File::create(folder.path().join("main.scene.json")).unwrap().set_len(limits::FILE_BYTES + 1).unwrap();
    assert_eq!(codes(&Library::open(Project::open(folder.path()).unwrap()).unwrap().check().report), ["limit"]);
}
