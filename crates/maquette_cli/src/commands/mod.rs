//! One module for each command.

mod check;
mod import;
mod new;
mod run;
mod schema;
mod tree;
mod watch;

use std::path::PathBuf;

use bevy_app::App;
pub use check::Check;
pub use import::Import;
use maquette::MaquettePlugin;
use maquette_core::{Code, Diagnostic, Project, Report};
pub use new::New;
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

    /// An app with no window, which knows the project's declared types.
    fn app(&self, skips_unknown: bool) -> Result<App, Report> {
        self.open()?;
        let plugin = MaquettePlugin::in_folder(&self.folder).with_hot_reload(true);
        let mut app = App::new();
        app.add_plugins(if skips_unknown { plugin.skipping_unknown() } else { plugin });
        Ok(app)
    }
}
