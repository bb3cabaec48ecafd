//! Builds a game, or finds the player.

use std::{
    env,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use maquette_core::{Code, Diagnostic, Report};
use serde_json::Value;

use super::Target;

const WEB: &str = "wasm32-unknown-unknown";

pub(super) fn find(project: &Path, target: Target) -> Result<PathBuf, Report> {
    if project.join("Cargo.toml").exists() { build(project, target) } else { player(target) }
}

/// Runs a tool, whose messages go to the terminal, and gives its output.
pub(super) fn run(command: &mut Command, hint: &str) -> Result<Vec<u8>, Report> {
    let outcome = command.stderr(Stdio::inherit()).output();
    let failed =
        |how: &str| Diagnostic::error(Code::Io, format!("`{}` {how}", command.get_program().display())).hint(hint);
    match outcome {
        Ok(output) if output.status.success() => Ok(output.stdout),
        Ok(_) => Err(failed("failed").into()),
        Err(error) => Err(failed("could not be started").caused_by(&error).into()),
    }
}

fn build(project: &Path, target: Target) -> Result<PathBuf, Report> {
    let mut cargo = Command::new("cargo");
    cargo.current_dir(project).args(["build", "--release", "--bins", "--message-format=json-render-diagnostics"]);
    let hint = match target {
        Target::Native => "make the game build, or name its program with `--program`".into(),
        Target::Web => {
            cargo.args(["--target", WEB]);
            format!("the game must build for the web, which needs `rustup target add {WEB}`")
        }
    };
    let output = run(&mut cargo, &hint)?;
    let messages = serde_json::Deserializer::from_slice(&output).into_iter::<Value>().map_while(Result::ok);
    match &messages.filter_map(|it| it["executable"].as_str().map(PathBuf::from)).collect::<Vec<_>>()[..] {
        [program] => Ok(program.clone()),
        all => {
            let unclear = Diagnostic::error(Code::InvalidCall, format!("the project builds {} programs", all.len()));
            Err(unclear.hint("name the game's with `--program`").into())
        }
    }
}

fn player(target: Target) -> Result<PathBuf, Report> {
    let name = format!("maquette-player{}", if target == Target::Web { ".wasm" } else { env::consts::EXE_SUFFIX });
    let beside = env::current_exe().map(|own| own.with_file_name(&name));
    let on_path =
        env::split_paths(&env::var_os("PATH").unwrap_or_default()).map(|folder| folder.join(&name)).collect::<Vec<_>>();
    beside.into_iter().chain(on_path).find(|player| player.is_file()).ok_or_else(|| {
        let for_web = if target == Target::Web { format!(" --target {WEB}") } else { String::new() };
        let hint = format!("run `cargo install --locked --path crates/maquette_view{for_web}` in Maquette's folder, or pass `--program`");
        Diagnostic::error(Code::NotFound, format!("there is no `{name}` beside this command, or on the PATH")).hint(hint).into()
    })
}
