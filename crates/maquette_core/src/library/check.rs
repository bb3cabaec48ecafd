//! Checks a whole project.

use super::{
    Library,
    walk::{CheckAs, Reach, Walk},
};
use crate::{
    DATA_EXTENSION, Report,
    pack::TEXT_SUFFIX,
    project::{MANIFEST, read_if_present},
};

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
        let scenes: Vec<_> = assets.iter().filter(|asset| asset.is_scene_only()).collect();
        let data_assets = assets.iter().filter(|asset| asset.as_str().ends_with(DATA_EXTENSION));
        if let Err(unread) = self.project.catalog() {
            report.merge(unread);
        }
        if self.project.is_pack() {
            // Reading a file checks its digest. The scenes are read below.
            for asset in assets.iter().filter(|asset| !asset.is_scene_only()) {
                let bytes = self.project.path_of(asset).map_err(Report::from).and_then(|path| self.project.read(&path));
                if let Err(damaged) = bytes {
                    report.merge(damaged);
                }
            }
            for path in scenes.iter().filter_map(|scene| self.project.path_of(scene).ok()) {
                if let Err(damaged) = read_if_present(self.project.source(), &(path + TEXT_SUFFIX)) {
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
        let files = scenes.iter().copied().chain(data_assets).map(|file| self.file(file));
        let mut walk = Walk::new(self, files, Reach::Survey);
        walk.scenes(|node| {
            let is_spawned = node.is_spawned || default_scene.as_ref() == Some(&node.file.reference);
            // A scene that nothing refers to is there for code to spawn.
            Some(if is_spawned || !node.is_placed { CheckAs::Spawned } else { CheckAs::OnlyPlaced })
        });
        report.merge(walk.finish());
        Checked { scenes: scenes.len(), report }
    }
}
