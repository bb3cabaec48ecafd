//! One module for each command.

mod assets;
mod check;
mod diff;
mod edit;
mod explain;
mod export;
mod fmt;
mod import;
mod merge;
mod migrate;
mod new;
mod pack;
mod run;
mod schema;
mod tree;
mod watch;

use std::path::{Path, PathBuf};

pub use assets::Assets;
use bevy_app::App;
pub use check::Check;
pub use diff::Diff;
pub use edit::Edit;
pub use explain::Explain;
pub use export::Export;
pub use fmt::Fmt;
pub use import::Import;
use maquette::MaquettePlugin;
use maquette_core::{Code, Diagnostic, Folder, Project, Reference, Report};
use maquette_tools::Editor;
pub use merge::{GitSetup, Merge};
pub use migrate::Migrate;
pub use new::New;
pub use pack::Pack;
pub use run::Run;
pub use schema::Schema;

/// The argument that names a project.
#[derive(clap::Args)]
struct ProjectFolder {
    /// The project's folder
    #[arg(value_name = "PROJECT")]
    folder: PathBuf,
}

impl ProjectFolder {
    fn open(&self) -> Result<Project, Report> {
        if !self.folder.is_dir() {
            let missing =
                Diagnostic::error(Code::InvalidCall, format!("there is no folder `{}`", self.folder.display()));
            return Err(missing.hint("name the project's folder, or make one with `maquette new`").into());
        }
        Project::open(&self.folder)
    }

    /// Opens a project whose scenes are text, and so refuses a pack.
    fn sources(&self) -> Result<Project, Report> {
        let project = self.open()?;
        maquette_tools::internal::folder_of(&project)?;
        Ok(project)
    }

    fn editor(&self, scene: &str) -> Result<(Editor, Reference), Report> {
        self.sources()?;
        let mut editor = Editor::open(Folder(self.folder.clone()))?;
        let scene = editor.library().find(scene)?;
        Ok((editor, scene))
    }

    /// An app with no window, which knows the project's declared types.
    fn app(&self, skips_unknown: bool) -> Result<App, Report> {
        self.open()?;
        let plugin = MaquettePlugin::in_folder(&self.folder).with_hot_reload(true).with_view_types();
        let mut app = App::new();
        app.add_plugins(if skips_unknown { plugin.skipping_unknown() } else { plugin });
        Ok(app)
    }
}

/// A path from the command line, if something is there.
fn existing(path: &Path) -> Result<&Path, Report> {
    let missing = Diagnostic::error(Code::InvalidCall, format!("there is no `{}`", path.display()));
    if path.exists() { Ok(path) } else { Err(missing.hint("check the path").into()) }
}

fn read(path: &Path) -> Result<Vec<u8>, Report> {
    maquette_core::read_file(&Folder(".".into()), &existing(path)?.to_string_lossy())
        .map(std::sync::Arc::unwrap_or_clone)
}
