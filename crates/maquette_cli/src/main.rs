//! The `maquette` command: arguments and printing.

// Each module uses only those above it.

// Printing a result, and the exit status.
mod outcome;

// The commands.
mod commands;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand, error::ErrorKind};
use maquette_core::{Code, Diagnostic};
use outcome::{Format, Outcome};

/// Checks, runs, edits, packs and imports Maquette scenes.
#[derive(Parser)]
#[command(
    name = "maquette",
    version,
    after_help = "Exit status: 0 for success, 1 for errors in the content, 2 for a wrong call."
)]
struct Arguments {
    /// Print one JSON object, whatever the outcome
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    New(commands::New),
    Check(commands::Check),
    Run(commands::Run),
    Schema(commands::Schema),
    Edit(commands::Edit),
    Explain(commands::Explain),
    Fmt(commands::Fmt),
    Diff(commands::Diff),
    Merge(commands::Merge),
    GitSetup(commands::GitSetup),
    Migrate(commands::Migrate),
    Assets(commands::Assets),
    Pack(commands::Pack),
    Export(commands::Export),
    Import(commands::Import),
    /// Print the completions for a shell
    Completions {
        shell: clap_complete::Shell,
    },
}

fn main() -> ExitCode {
    let Arguments { json, command } = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        Err(error) => return wrong_call(error),
    };
    let format = if json { Format::Json } else { Format::Text };
    match command {
        Command::New(command) => command.execute(format),
        Command::Check(command) => command.execute(format),
        Command::Run(command) => command.execute(format),
        Command::Schema(command) => command.execute(format),
        Command::Edit(command) => command.execute(format),
        Command::Explain(command) => command.execute(format),
        Command::Fmt(command) => command.execute(format),
        Command::Diff(command) => command.execute(format),
        Command::Merge(command) => command.execute(format),
        Command::GitSetup(command) => command.execute(format),
        Command::Migrate(command) => command.execute(format),
        Command::Assets(command) => command.execute(format),
        Command::Pack(command) => command.execute(format),
        Command::Export(command) => command.execute(format),
        Command::Import(command) => command.execute(format),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "maquette", &mut script);
            let details = serde_json::json!({ "script": String::from_utf8_lossy(&script) });
            Outcome::new(Default::default()).with_details(details).with_text(|out| out.write_all(&script)).print(format)
        }
    }
}

fn wrong_call(error: clap::Error) -> ExitCode {
    let is_asked_for = matches!(error.kind(), ErrorKind::DisplayHelp | ErrorKind::DisplayVersion);
    if is_asked_for || !std::env::args_os().any(|argument| argument == "--json") {
        error.exit();
    }
    let text = error.render().to_string();
    let message = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
    Outcome::new(Diagnostic::error(Code::InvalidCall, message).hint("see `maquette --help`").into()).print(Format::Json)
}
