//! Writes what an importer made into a project.

use std::path::{Path, PathBuf};

use maquette_core::{
    Library, MANIFEST, Memory, Project, Report, document,
    files::{self, Existing},
};
use serde_json::Value;

use crate::{Imported, ImportedScene};

#[derive(Default)]
pub(crate) struct Output {
    pub scenes: Vec<(ImportedScene, Value)>,
    /// The name of the types file, and its content.
    pub types: Option<(&'static str, Value)>,
    pub report: Report,
}

impl Output {
    pub fn write(mut self, project: &Path, existing: Existing) -> Imported {
        let written = if self.scenes.is_empty() {
            Ok(())
        } else {
            self.files(project).and_then(|all| files::write_all(all, existing))
        };
        if let Err(report) = written {
            self.report.merge(report);
            self.scenes.clear();
        }
        self.report.merge(self.check());
        Imported { scenes: self.scenes.into_iter().map(|(scene, _)| scene).collect(), report: self.report }
    }

    /// What the source itself has wrong, such as a circle of parents, shows only once the scenes are composed.
    fn check(&self) -> Report {
        let files = Memory::default();
        self.types.iter().for_each(|(name, types)| files.insert(*name, document::pretty(types)));
        self.scenes.iter().for_each(|(scene, content)| files.insert(&scene.scene, document::pretty(content)));
        Project::from_source(files)
            .and_then(Library::open)
            .map_or_else(|report| report, |library| library.check().report)
    }

    fn files(&self, project: &Path) -> Result<Vec<(PathBuf, String)>, Report> {
        let mut files = Vec::new();
        // A manifest would move the asset root of a folder that is in use without one.
        let assets = if project.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
            project.join(&Project::open(project)?.manifest().assets)
        } else {
            files.push((project.join(MANIFEST), "assets = \"assets\"\n".into()));
            project.join("assets")
        };
        files.extend(self.types.iter().map(|(name, types)| (project.join(name), document::pretty(types))));
        files.extend(self.scenes.iter().map(|(scene, content)| (assets.join(&scene.scene), document::pretty(content))));
        Ok(files)
    }
}
