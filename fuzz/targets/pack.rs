//! An index and a binary scene. Both get the right checksums, which would otherwise stop every input.
#![no_main]

use std::sync::LazyLock;

use maquette_core::{
    Folder, Memory,
    pack::{DATA, INDEX, Index, digest},
};

static PACK: LazyLock<Memory> = LazyLock::new(|| {
    Memory::copy_of(&Folder(concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures/1/pack").into()))
        .expect("the fixture is there")
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    _ = Index::parse(&[input, &digest(input)].concat());
    let mut index = Index::parse(include_bytes!("../../fixtures/1/pack/maquette.pack")).expect("the fixture opens");
    let level =
        index.entries.iter_mut().find(|entry| entry.path.ends_with("level.scene.json")).expect("it has a level");
    level.digest = digest(input);
    let files = PACK.clone().with(format!("{DATA}/{}", level.name), input).with(INDEX, index.bytes());
    if let Some(library) = maquette_fuzz::library(files) {
        maquette_fuzz::look_at(&library, "level.scene.json");
    }
});
