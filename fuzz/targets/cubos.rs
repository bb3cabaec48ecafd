//! The importer for Cubos.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    maquette_fuzz::import(maquette_import::Engine::Cubos, &["a.cubos", "b.cubos", "b.cubos.meta"], input);
});
