//! The editor as a program, with its command line.

use std::path::PathBuf;

use bevy::prelude::*;
use clap::Parser;
use maquette_view::ViewPlugin;

use crate::plugin::EditorPlugin;

/// Edits the scenes of a Maquette project.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// The project's folder [default: the game's own, or the present one]
    project: Option<PathBuf>,
    /// The scene to open [default: the last that was open]
    #[arg(long)]
    scene: Option<String>,
}

/// Runs the editor, with the command line of `maquette-editor`. `game` adds its types, behaviours and systems.
pub fn edit(game: impl FnOnce(&mut App)) -> AppExit {
    let Arguments { project, scene } = Arguments::parse();
    let folder = project.or_else(|| std::env::var_os("CARGO_MANIFEST_DIR").map(PathBuf::from)).unwrap_or(".".into());
    let editor = match EditorPlugin::open(folder) {
        Ok(editor) => editor.with_scene(scene),
        Err(report) => {
            eprintln!("{report}");
            return AppExit::error();
        }
    };
    let mut app = App::new();
    let bevy = DefaultPlugins.set(maquette_view::internal::logging()).set(EditorPlugin::window());
    game(app.add_plugins((editor.scenes(), bevy, ViewPlugin, editor)));
    app.run()
}
