//! `maquette run --watch`.

use std::{
    io::{self, Write},
    process::ExitCode,
    time::Duration,
};

use bevy_app::{App, AppExit};
use bevy_ecs::prelude::*;
use maquette::Reloaded;

use crate::outcome::{counted, printable};

/// How long to wait before trying a scene that has never spawned again.
pub const RETRY: Duration = Duration::from_millis(500);
const FRAME: Duration = Duration::from_millis(20);
const MOST_CHANGES: usize = 40;

/// Runs frames until the output is closed.
pub fn follow(mut app: App) -> ExitCode {
    app.add_observer(|reloaded: On<Reloaded>, mut exit: MessageWriter<AppExit>| {
        if print(&reloaded).is_err() {
            exit.write(AppExit::Success);
        }
    });
    while app.should_exit().is_none() {
        app.update();
        std::thread::sleep(FRAME);
    }
    ExitCode::SUCCESS
}

fn print(Reloaded { files, report, changes }: &Reloaded) -> io::Result<()> {
    if !report.diagnostics().is_empty() {
        writeln!(anstream::stderr(), "{}", report.render(true))?;
    }
    let mut out = io::stdout().lock();
    let files = printable(&files.iter().map(|file| file.as_str()).collect::<Vec<_>>().join(", "));
    if report.is_success() || !changes.is_empty() {
        writeln!(out, "Reloaded {files}: {}.", counted(changes.len(), "change", "changes"))?
    } else {
        writeln!(out, "Could not reload {files}. The world stays as it was.")?
    }
    for change in changes.iter().take(MOST_CHANGES) {
        writeln!(out, "  {}", printable(&change.to_string()))?;
    }
    if changes.len() > MOST_CHANGES {
        writeln!(out, "  … and {} more", changes.len() - MOST_CHANGES)?;
    }
    Ok(())
}
