//! `maquette new`.

use std::{path::PathBuf, process::ExitCode};

use maquette_core::{
    MANIFEST, Memory, Project, Report,
    files::{self, Existing},
};
use serde_json::json;

use super::schema;
use crate::outcome::{Format, Outcome};

const TYPES: (&str, &str) = ("game.types.json", include_str!("../template/game.types.json"));
const OTHERS: [(&str, &str); 6] = [
    (".gitattributes", maquette_tools::GIT_ATTRIBUTES),
    maquette_tools::assets::GIT_FILES[0],
    maquette_tools::assets::GIT_FILES[1],
    ("assets/main.scene.json", include_str!("../template/main.scene.json")),
    ("assets/prefabs/crate.scene.json", include_str!("../template/crate.scene.json")),
    (".vscode/settings.json", include_str!("../template/editor-settings.json")),
];

/// Create a small project to start from
#[derive(clap::Args)]
pub struct New {
    /// The folder to create. No file in it is ever replaced
    #[arg(value_name = "PROJECT")]
    folder: PathBuf,
}

impl New {
    pub fn execute(self, format: Format) -> ExitCode {
        match self.create() {
            Ok(names) => {
                let folder = self.folder.display();
                let is_in_git = maquette_tools::set_up_git(&self.folder).is_ok();
                let text = |out: &mut dyn std::io::Write| {
                    writeln!(out, "Created {folder}. Try `maquette run {folder}`.")?;
                    if is_in_git {
                        Ok(())
                    } else {
                        writeln!(out, "Once it is in git, `maquette git-setup {folder}` makes scenes merge by field.")
                    }
                };
                Outcome::new(Report::default()).with_details(json!({ "files": names })).with_text(text).print(format)
            }
            Err(report) => Outcome::new(report).print(format),
        }
    }

    fn create(&self) -> Result<Vec<&'static str>, Report> {
        let folder = std::path::absolute(&self.folder).unwrap_or_default();
        let name = folder.file_name().map_or("game".into(), |name| name.to_string_lossy());
        // A JSON string is a TOML string too, but for the delete character.
        let manifest = format!("name = {}\ndefault_scene = \"main.scene.json\"\n", json!(name.replace('\x7f', "")));
        let schema = schema::text(&Project::from_source(Memory::default().with(TYPES.0, TYPES.1))?)?;
        let mut all = vec![(MANIFEST, &*manifest), TYPES, (schema::FILE, &schema)];
        // Settings are the user's own, and no reason to refuse.
        all.extend(OTHERS.into_iter().filter(|(name, _)| !(name.starts_with('.') && self.folder.join(name).exists())));
        files::write_all(all.iter().map(|(name, text)| (self.folder.join(name), text)), Existing::Refuse)?;
        Ok(all.into_iter().map(|(name, _)| name).collect())
    }
}
