//! The importer for Rhea.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    maquette_fuzz::import(maquette_import::Engine::Rhea, &["a.scene", "b.scene"], input);
});
