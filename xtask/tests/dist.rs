//! C and C++ programs, built outside the checkout against the laid-out files, under the sanitizers.
#![allow(clippy::unwrap_used, reason = "a test's helpers may panic like the test")]

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use tempfile::TempDir;

const SANITIZE: &str = "-fsanitize=address,undefined -fno-sanitize-recover=all -g -Wall -Wextra -pedantic -Werror";

fn run(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{command:?}\n{text}");
    text
}

/// The folder in which Cargo has built the libraries for these tests. Only Cargo knows it, and finds nothing left to build.
fn built_libraries() -> PathBuf {
    let arguments = "test --workspace --locked --test dist --no-run --message-format json";
    let messages = run(Command::new(env!("CARGO")).args(arguments.split(' ')));
    let library = messages.split('"').find(|text| text.ends_with("/libmaquette_capi.a")).unwrap();
    Path::new(library).parent().unwrap().into()
}

/// A folder with `dist`, and with a copy of some sources as `source`.
fn site(sources: &str) -> TempDir {
    let site = TempDir::new().unwrap();
    let built = built_libraries();
    run(Command::new(env!("CARGO_BIN_EXE_xtask")).arg("dist").arg(site.path().join("dist")).arg("--built").arg(built));
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join(sources);
    run(Command::new("cmake").args(["-E", "copy_directory"]).arg(sources).arg(site.path().join("source")));
    site
}

fn build_and_test(site: &Path) -> String {
    let flags = ["C", "CXX"].map(|language| format!("-DCMAKE_{language}_FLAGS={SANITIZE}"));
    let prefix = format!("-DCMAKE_PREFIX_PATH={}", site.join("dist").display());
    run(Command::new("cmake").current_dir(site).args(["-S", "source", "-B", "build", &prefix]).args(flags));
    run(Command::new("cmake").current_dir(site).args(["--build", "build", "--parallel"]));
    // Cargo's search path may lead to an older build of the shared library.
    run(Command::new("ctest")
        .env_remove("LD_LIBRARY_PATH")
        .current_dir(site.join("build"))
        .args(["--verbose", "--no-tests=error"]))
}

#[test]
#[ignore = "needs CMake, pkg-config and a C++ compiler with AddressSanitizer"]
fn the_examples_play_and_export_the_types_that_the_project_has() {
    let site = site("../examples/dungeon");
    let types = site.path().join("source/game.types.json");
    let committed = fs::read_to_string(&types).unwrap();
    let output = build_and_test(site.path());
    assert_eq!(output.matches("Loaded: the hall, with 4 monsters, and a hero with 70 health").count(), 2, "{output}");
    assert_eq!(fs::read_to_string(types).unwrap(), committed);

    let flags = run(Command::new("pkg-config")
        .env("PKG_CONFIG_PATH", site.path().join("dist/lib/pkgconfig"))
        .args(["--cflags", "--libs", "maquette"]));
    run(Command::new("cc")
        .current_dir(&site)
        .args(["-std=c99", "source/dungeon.c", "-o", "plain"])
        .args(flags.split_whitespace()));
    run(Command::new("./plain").current_dir(&site).env("LD_LIBRARY_PATH", "dist/lib").args(["source", "game.save"]));
}

#[test]
#[ignore = "needs CMake and a C++ compiler with AddressSanitizer"]
fn the_api_and_its_wrapper_do_what_their_headers_say() {
    let output = build_and_test(site("tests/programs").path());
    assert!(output.contains("0 tests failed out of 3"), "{output}");
}
