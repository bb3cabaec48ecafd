//! `maquette pack`.

use std::{path::PathBuf, process::ExitCode};

use indicatif::HumanBytes;
use maquette_core::{Library, Report};
use maquette_tools::{PackOptions, pack, ship::Packed};

use super::ProjectFolder;
use crate::outcome::{Format, Outcome, counted};

/// Check a project, and write it in the form that a shipped game loads
#[derive(clap::Args)]
pub struct Pack {
    #[command(flatten)]
    project: ProjectFolder,
    /// The pack's folder. An earlier pack in it is brought up to date, and other files are left alone
    out: PathBuf,
    #[command(flatten)]
    choices: Choices,
}

/// What goes into a pack.
#[derive(clap::Args)]
pub(super) struct Choices {
    /// Leave images as they are, for a host with its own loaders
    #[arg(long)]
    keep_images: bool,
    /// Leave models as they are, for a host with its own loaders
    #[arg(long)]
    keep_models: bool,
    /// Pack only what can be reached from this scene or asset. It may be repeated
    #[arg(long, value_name = "SCENE")]
    only: Vec<String>,
}

impl Choices {
    pub fn with_options<T>(&self, format: Format, work: impl FnOnce(PackOptions) -> T) -> T {
        let keeps_images = self.keep_images;
        let keeps_models = self.keep_models;
        let only = self.only.clone();
        format.with_progress(|progress| {
            work(PackOptions { keeps_images, keeps_models, only, default_scene: None, progress: Some(progress) })
        })
    }
}

impl Pack {
    pub fn execute(self, format: Format) -> ExitCode {
        let library = self.project.open().and_then(Library::open);
        print(self.choices.with_options(format, |options| pack(&library?, &self.out, &options)), format)
    }
}

pub(super) fn print(packed: Result<Packed, Report>, format: Format) -> ExitCode {
    match packed {
        Ok(packed) => {
            let assets = counted(packed.assets, "asset", "assets");
            let size = HumanBytes(packed.bytes);
            let outcome = Outcome::new(packed.report.clone()).with_details(&packed);
            outcome.with_text(|out| writeln!(out, "Packed {assets}, {size}; {} written.", packed.written)).print(format)
        }
        Err(report) => Outcome::new(report).print(format),
    }
}
