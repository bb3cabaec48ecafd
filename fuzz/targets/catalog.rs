//! A catalog, and the references that it leads to.
#![no_main]

use maquette_core::{CATALOG, Catalog, Memory, Project};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Ok(catalog) = Catalog::parse(input) else { return };
    assert!(Catalog::parse(catalog.text().as_bytes()).is_ok());
    let project =
        Project::from_source(Memory::default().with(CATALOG, input).with("a.scene.json", "")).expect("it opens");
    for record in catalog.records() {
        for written in record.was.iter().chain([&record.path, &record.id.to_string()]) {
            _ = project.resolve(written, None).map(|asset| project.id_of(&asset));
        }
    }
});
