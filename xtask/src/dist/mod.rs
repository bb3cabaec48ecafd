//! Lays out the C libraries with their headers, for CMake and pkg-config.

use std::{
    env::consts::{DLL_PREFIX, DLL_SUFFIX},
    fs,
    path::Path,
};

use crate::{Outcome, cargo, repository, run, target_folder};

const STATIC: &str = if cfg!(target_env = "msvc") { "maquette_capi.lib" } else { "libmaquette_capi.a" };
/// What Rust's standard library needs from the system.
const SYSTEM: &[&str] =
    if cfg!(windows) { &["ws2_32", "userenv", "ntdll", "bcrypt", "advapi32"] } else { &["pthread", "dl", "m"] };

pub fn build(out: &Path) -> Outcome {
    run(&mut cargo("build --release --locked --package maquette_capi"))?;
    lay_out(&target_folder().join("release"), out)
}

/// Copies the libraries from the folder `built` to `out`, with the headers and the files for CMake and pkg-config.
pub fn lay_out(built: &Path, out: &Path) -> Outcome {
    let shared = format!("{DLL_PREFIX}maquette_capi{DLL_SUFFIX}");
    let import = cfg!(target_env = "msvc").then(|| format!("{shared}.lib"));
    for folder in ["include", "lib/cmake/Maquette", "lib/pkgconfig"].iter() {
        fs::create_dir_all(out.join(folder))?;
    }
    let libraries = [STATIC.into(), shared.clone()]
        .into_iter()
        .chain(import)
        .map(|name| (built.join(&name), out.join("lib").join(name)));
    let headers = ["include/maquette.h", "include/maquette.hpp"]
        .map(|name| (repository().join("crates/maquette_capi").join(name), out.join(name)));
    let licences = ["LICENSE-MIT", "LICENSE-APACHE"].map(|name| (repository().join(name), out.join(name)));
    for (from, to) in libraries.chain(headers).chain(licences) {
        fs::copy(&from, to).map_err(|error| format!("`{}` could not be copied: {error}", from.display()))?;
    }
    let cmake = include_str!("MaquetteConfig.cmake").replace("@STATIC@", STATIC).replace("@SHARED@", &shared);
    fs::write(out.join("lib/cmake/Maquette/MaquetteConfig.cmake"), cmake.replace("@SYSTEM@", &SYSTEM.join(";")))?;
    let package = include_str!("maquette.pc").replace("@VERSION@", env!("CARGO_PKG_VERSION"));
    fs::write(
        out.join("lib/pkgconfig/maquette.pc"),
        package.replace("@SYSTEM_FLAGS@", &format!("-l{}", SYSTEM.join(" -l"))),
    )?;
    println!("Laid out {}", out.display());
    Ok(())
}
