//! The importer for Crabby.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    maquette_fuzz::import(maquette_import::Engine::Crabby, &["a.json", "b.json"], input);
});
