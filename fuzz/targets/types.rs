//! A types file, and a scene that is read with it.
#![no_main]

use std::sync::LazyLock;

static PROJECT: LazyLock<maquette_core::Memory> = LazyLock::new(maquette_fuzz::project);

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let Some(library) = maquette_fuzz::library(PROJECT.clone().with("game.types.json", input)) {
        maquette_core::schema::to_json_schema(library.schema());
        maquette_fuzz::look_at(&library, "level.scene.json");
    }
});
