//! The repository's chores, run as `cargo xtask`.

use std::{
    env,
    path::Path,
    process::{Command, ExitCode},
};

const USAGE: &str = "usage: cargo xtask bench [--json] [CASE...]";

fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let Some(("bench", rest)) = arguments.split_first().map(|(chore, rest)| (chore.as_str(), rest)) else {
        eprintln!("{USAGE}");
        return ExitCode::from(2);
    };
    let manifest = Path::new(env!("CARGO_MANIFEST_DIR")).join("../bench/Cargo.toml");
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    match cargo.args(["run", "--release", "--locked", "--manifest-path"]).arg(manifest).arg("--").args(rest).status() {
        Ok(status) => status.code().and_then(|code| u8::try_from(code).ok()).map_or(ExitCode::FAILURE, ExitCode::from),
        Err(error) => {
            eprintln!("cargo could not be started: {error}");
            ExitCode::FAILURE
        }
    }
}
