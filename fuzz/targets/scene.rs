//! A scene or a save: composed, and as a document that must come back byte for byte.
#![no_main]

use std::sync::LazyLock;

use maquette_core::{Library, Memory, Reference, document::Document};

static PROJECT: LazyLock<(Memory, Library)> = LazyLock::new(|| {
    let files = maquette_fuzz::project();
    (files.clone(), maquette_fuzz::library(files).expect("the fixtures open"))
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (files, library) = &*PROJECT;
    files.insert("assets/fuzzed.scene.json", input);
    library.forget([Reference::from_canonical("fuzzed.scene.json")]);
    maquette_fuzz::look_at(library, "fuzzed.scene.json");
    if let Ok(document) = Document::read(input, "fuzzed") {
        assert_eq!(document.bytes(), input);
        assert!(Document::read(&document.formatted(), "formatted").is_ok());
    }
});
