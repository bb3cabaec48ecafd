//! The repository's chores, run as `cargo xtask`.

mod dist;
mod web;

use std::{
    env,
    error::Error,
    path::{Path, PathBuf},
    process::{Command, ExitCode},
};

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

const USAGE: &str = "usage: cargo xtask bench [--json] [CASE...]\n       cargo xtask dist [OUT [--built FOLDER]]\n       cargo xtask web [--release]";

fn repository() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
}

fn target_folder() -> PathBuf {
    env::var_os("CARGO_TARGET_DIR").map_or(repository().join("target"), PathBuf::from)
}

fn cargo(arguments: &str) -> Command {
    let mut cargo = Command::new("cargo");
    cargo.current_dir(repository()).args(arguments.split(' '));
    cargo
}

fn run(command: &mut Command) -> Outcome {
    let status = command.status().map_err(|error| format!("{command:?} could not be started: {error}"))?;
    if status.success() { Ok(()) } else { Err(format!("{command:?} failed").into()) }
}

fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let outcome = match &arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["bench", rest @ ..] => run(cargo("run --release --locked --manifest-path bench/Cargo.toml --").args(rest)),
        ["dist"] => dist::build(&target_folder().join("dist")),
        ["dist", out] if !out.starts_with('-') => dist::build(Path::new(out)),
        ["dist", out, "--built", built] => dist::lay_out(Path::new(built), Path::new(out)),
        ["web"] => web::check("debug"),
        ["web", "--release"] => web::check("release"),
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
