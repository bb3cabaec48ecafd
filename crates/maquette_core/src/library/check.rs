//! Checks a whole project.

use super::{
    Library,
    walk::{Reach, Walk},
};
use crate::{Report, project::MANIFEST};

/// What [`Library::check`] found.
#[derive(Clone, Debug)]
pub struct Checked {
    /// How many scenes it looked at.
    pub scenes: usize,
    /// Their problems.
    pub report: Report,
}

impl Library {
    /// Checks every scene of the project, and its `default_scene`.
    pub fn check(&self) -> Checked {
        let mut report = Report::default();
        let scenes = self.project.scenes(&mut report);
        let default_scene = self.project.manifest().default_scene.as_ref().filter(|scene| !scene.is_empty());
        let default_scene = default_scene.and_then(|scene| {
            let in_manifest = |missing: Report| {
                report.extend(missing.diagnostics().iter().map(|diagnostic| diagnostic.clone().in_file(MANIFEST)));
            };
            self.find(scene).map_err(in_manifest).ok()
        });
        let mut walk = Walk::new(self, scenes.iter().map(|scene| self.file(scene)), Reach::Survey);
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
