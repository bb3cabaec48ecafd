//! What a game's `build.rs` can do with no ECS and no GPU: fail the build on broken content, give each scene a
//! constant that outlasts moves, and pack the project.
//!
//! Cargo sets the two variables for a build script. To try it as an example:
//!
//! ```sh
//! cargo run -p maquette_tools --features convert --example build_script -- examples/harbour target/harbour
//! ```

use std::{env, path::PathBuf};

use maquette_core::{Library, Project, Report, files};
use maquette_tools::{PackOptions, pack};

fn folder(argument: usize, variable: &str) -> PathBuf {
    env::args_os().nth(argument).or_else(|| env::var_os(variable)).expect("give PROJECT and OUT").into()
}

fn main() -> Result<(), Report> {
    let game = folder(1, "CARGO_MANIFEST_DIR");
    let out = folder(2, "OUT_DIR");
    let library = Library::open(Project::open(&game)?)?;
    let project = library.project();
    let catalog = library.project().catalog()?;
    for input in [project.manifest().assets.clone()].into_iter().chain(project.types_files()?) {
        println!("cargo::rerun-if-changed={}", game.join(input).display());
    }

    let packed = pack(&library, &out.join("pack"), &PackOptions::default())?;
    for warning in packed.report.diagnostics() {
        println!("cargo::warning={}", warning.message.escape_debug());
    }

    let constants = project.scenes(&mut Report::default()).into_iter().map(|scene| {
        let name = scene
            .path()
            .trim_end_matches(".scene.json")
            .to_uppercase()
            .replace(|it: char| !it.is_ascii_alphanumeric(), "_");
        format!("pub const SCENE_{name}: &str = \"{}\";\n", catalog.record_for(scene.as_str()).id)
    });
    files::write(out.join("scenes.rs"), constants.collect::<String>())
}
