//! The importer for Unity.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    maquette_fuzz::import(
        maquette_import::Engine::Unity,
        &[
            "Assets/a.unity",
            "Assets/b.prefab",
            "Assets/b.prefab.meta",
            "Assets/c.mat",
            "Assets/c.mat.meta",
            "Assets/d.obj",
            "Assets/d.obj.meta",
        ],
        input,
    );
});
