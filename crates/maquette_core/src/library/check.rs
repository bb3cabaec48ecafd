//! Checks a whole project.

use super::{
    Library,
    walk::{Reach, Walk},
};
use crate::{DATA_EXTENSION, Reference, Report, SCENE_EXTENSION, project::MANIFEST};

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
        _ = self.project.catalog().map_err(|unread| report.merge(unread));
        let is_in_doubt = |asset: &&Reference| self.project.is_pack() && !asset.as_str().ends_with(SCENE_EXTENSION);
        for path in assets.iter().filter(is_in_doubt).filter_map(|asset| self.project.path_of(asset).ok()) {
            _ = self.project.read(&path).map_err(|damaged| report.merge(damaged));
        }
        let default_scene = self.project.manifest().default_scene.as_ref().filter(|scene| !scene.is_empty());
        let default_scene = default_scene.and_then(|scene| {
            let in_manifest = |missing: Report| {
                report.extend(missing.diagnostics().iter().map(|diagnostic| diagnostic.clone().in_file(MANIFEST)));
            };
            self.find(scene).map_err(in_manifest).ok()
        });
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
