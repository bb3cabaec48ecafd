//! `maquette run`.

use std::{io::Write, process::ExitCode};

use bevy_app::App;
use bevy_ecs::entity::Entity;
use maquette::{Placement, Snapshot, Values, WorldScenes};
use maquette_core::{Code, Report};
use serde::{Serialize, Serializer};

use super::{ProjectFolder, tree, watch};
use crate::outcome::{Format, Outcome};

/// Spawn a scene without a window, and print the live tree
#[derive(clap::Args)]
pub struct Run {
    #[command(flatten)]
    project: ProjectFolder,
    /// The scene, counted from the asset root [default: the project's start-up scene]
    #[arg(long)]
    scene: Option<String>,
    /// Print every entity and whole values, where a large tree would be summarised
    #[arg(long)]
    all: bool,
    /// Skip unknown types and fields with a warning
    #[arg(long)]
    skip_unknown: bool,
    /// Go on running, and print what each saved edit changes
    #[arg(long, conflicts_with = "json")]
    watch: bool,
}

#[derive(Serialize)]
struct Details<'a> {
    resources: Values,
    #[serde(serialize_with = "entities")]
    entities: Option<&'a Snapshot<'a>>,
}

/// Serialises the entities one at a time, so that a large world is never in memory twice.
fn entities<S: Serializer>(snapshot: &Option<&Snapshot>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(snapshot.iter().flat_map(|snapshot| snapshot.entities()))
}

impl Run {
    pub fn execute(self, format: Format) -> ExitCode {
        let mut spawned = self.spawn();
        let status = self.print(&spawned, format);
        if !self.watch || spawned.as_ref().is_err_and(|report| report.has(Code::InvalidCall)) {
            return status;
        }
        if writeln!(std::io::stdout(), "Watching for changes. Press Ctrl+C to stop.").is_err() {
            // The output is closed, which is what ends watching.
            return status;
        }
        loop {
            match spawned {
                Ok((app, ..)) => return watch::follow(app),
                Err(report) => {
                    std::thread::sleep(watch::RETRY);
                    spawned = self.spawn();
                    if spawned.as_ref().err() != Some(&report) {
                        // Watching goes on whatever the status.
                        let _ = self.print(&spawned, format);
                    }
                }
            }
        }
    }

    fn print(&self, spawned: &Result<(App, Entity, Report), Report>, format: Format) -> ExitCode {
        let (spawned, report) = match spawned {
            Ok((app, root, report)) => (Some((app, *root)), report.clone()),
            Err(report) => (None, report.clone()),
        };
        let snapshot = spawned.as_ref().and_then(|(app, root)| Snapshot::of(app.world(), *root));
        let details = Details {
            resources: snapshot.as_ref().map(Snapshot::resources).unwrap_or_default(),
            entities: snapshot.as_ref(),
        };
        let text = |out: &mut dyn Write| match spawned.as_ref().zip(snapshot.as_ref()) {
            Some(((app, _), snapshot)) => tree::print(app.world(), snapshot, self.all, out),
            None => Ok(()),
        };
        Outcome::new(report).with_details(details).with_text(text).print(format)
    }

    fn spawn(&self) -> Result<(App, Entity, Report), Report> {
        let scene = self.project.open()?.startup_scene(self.scene.as_deref())?;
        let mut app = self.project.app(self.skip_unknown)?;
        let prototype = app.world_mut().prepare(&scene)?;
        let root = app.world_mut().instantiate(Placement::of(&prototype).with_resources())?;
        Ok((app, root, prototype.report()))
    }
}
