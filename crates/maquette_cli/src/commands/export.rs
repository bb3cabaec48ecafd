//! `maquette export`.

use std::{path::PathBuf, process::ExitCode};

use maquette_core::{Library, Report};
use maquette_tools::{
    PackOptions,
    ship::{ExportOptions, Packed, export},
};

use super::{ProjectFolder, existing, pack};
use crate::outcome::Format;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Target {
    Native,
    Web,
}

/// Write a folder that runs elsewhere: the game's program, or the player, with its pack
#[derive(clap::Args)]
pub struct Export {
    #[command(flatten)]
    project: ProjectFolder,
    /// The folder to write. An earlier export in it is brought up to date
    out: PathBuf,
    /// Where it is to run
    #[arg(long)]
    target: Target,
    /// The start-up scene [default: the project's `default_scene`]
    #[arg(long)]
    scene: Option<String>,
    /// Also write OUT.zip
    #[arg(long)]
    zip: bool,
    /// The game's program or `.wasm` file [default: what the project's Cargo.toml builds, or else the player]
    #[arg(long, value_name = "FILE")]
    program: Option<PathBuf>,
    #[command(flatten)]
    choices: pack::Choices,
}

impl Export {
    pub fn execute(self, format: Format) -> ExitCode {
        pack::print(self.choices.with_options(format, |pack| self.export(pack)), format)
    }

    fn export(&self, pack: PackOptions) -> Result<Packed, Report> {
        let target = match self.target {
            Target::Native => maquette_tools::ship::Target::Native,
            Target::Web => maquette_tools::ship::Target::Web,
        };
        let program = self.program.as_deref().map(existing).transpose()?.map(PathBuf::from);
        let options = ExportOptions {
            target,
            program,
            zips: self.zip,
            pack: PackOptions { default_scene: self.scene.clone(), ..pack },
        };
        export(&Library::open(self.project.open()?)?, &self.out, &options)
    }
}
