//! Checks a whole project.

use super::{
    Library,
    walk::{Reach, Walk},
};
use crate::{DATA_EXTENSION, Report, SCENE_EXTENSION, project::MANIFEST};

/// What [`Library::check`] found.
#[derive(Clone, Debug)]
pub struct Checked {
    /// How many scenes it looked at.
    pub scenes: usize,
    /// Their problems.
    pub report: Report,
}

impl Library {
    /// Checks every scene and data asset of the project, its catalog and its `default_scene`. In a pack, it also reads
    /// every other file.
    pub fn check(&self) -> Checked {
        let mut report = Report::default();
        let assets = self.project.assets(&mut report);
        let with_ending = |ending: &'static str| assets.iter().filter(move |asset| asset.as_str().ends_with(ending));
        let scenes: Vec<_> = with_ending(SCENE_EXTENSION).collect();
        if let Err(unread) = self.project.catalog() {
            report.merge(unread);
        }
        if self.project.is_pack() {
            // Reading a file checks its digest. The scenes are read below.
            for asset in assets.iter().filter(|asset| !asset.as_str().ends_with(SCENE_EXTENSION)) {
                let bytes = self.project.path_of(asset).map_err(Report::from).and_then(|path| self.project.read(&path));
                if let Err(damaged) = bytes {
                    report.merge(damaged);
                }
            }
        }
        let mut default_scene = None;
        if let Some(written) = self.project.manifest().default_scene.as_ref().filter(|scene| !scene.is_empty()) {
            match self.find(written) {
                Ok(scene) => default_scene = Some(scene),
                Err(missing) => report.extend(missing.diagnostics().iter().map(|it| it.clone().in_file(MANIFEST))),
            }
        }
        let mut walk = Walk::new(
            self,
            scenes.iter().copied().chain(with_ending(DATA_EXTENSION)).map(|file| self.file(file)),
            Reach::Survey,
        );
        walk.scenes(|node| {
            // A scene that is only ever placed leaves its required fields to the scenes that place it.
            let is_only_placed =
                node.is_placed && !node.is_spawned && default_scene.as_ref() != Some(&node.file.reference);
            Some(is_only_placed)
        });
        report.merge(walk.finish());
        Checked { scenes: scenes.len(), report }
    }
}
