//! The generated header.

use std::{fs, path::Path};

#[test]
fn the_header_is_current() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut generated = Vec::new();
    let config = cbindgen::Config::from_file(folder.join("cbindgen.toml")).unwrap();
    let builder = cbindgen::Builder::new().with_config(config).with_src(folder.join("src/lib.rs"));
    builder.generate().unwrap().write(&mut generated);
    // Markdown's heading means nothing in C.
    let generated = String::from_utf8(generated).unwrap().replace("//\n// # Safety\n", "");
    let header = folder.join("include/maquette.h");
    if std::env::var_os("MAQUETTE_UPDATE").is_some() {
        fs::write(&header, &generated).unwrap();
    }
    assert!(fs::read_to_string(header).unwrap().lines().eq(generated.lines()), "run this test with MAQUETTE_UPDATE=1");
}
