//! `moved` keeps other files' addresses working, but not their swaps: a swap replaces whatever an entity is an instance
//! of, and `unpack` and `extract` change what that takes in.

use maquette_core::{Library, Reference, Report, Scene, document::Document, internal::SceneDiff};

use crate::entry::members;

/// The scenes that contain a scene and swap something, as they spawn before it changes.
pub(super) struct Swappers {
    scenes: Vec<Scene>,
    /// A warning for each folder that could not be searched.
    unread: Report,
}

impl Swappers {
    pub fn of(library: &Library, scene: &Reference) -> Self {
        let mut unread = Report::default();
        let mut scenes = Vec::new();
        for other in library.project().scenes(&mut unread) {
            if other != *scene
                && has_swap(library, &other)
                && let Some(composed) = library.compose_lenient(&other, None).scene
                && composed.files().any(|(file, _)| file == scene)
            {
                scenes.push(composed);
            }
        }
        Self { scenes, unread: unread.into_warnings() }
    }

    /// Fails if one of them spawns differently now. Gives the warnings.
    pub fn ensure_same(self, library: &Library, hint: &str) -> Result<Report, Report> {
        let mut refusals = Report::default();
        for old in &self.scenes {
            let file = old.reference();
            let changed = match library.compose_lenient(file, None).scene {
                Some(new) => SceneDiff::between(old, &new).first_difference(|_| true),
                None => Some(".".into()),
            };
            if let Some(entity) = changed {
                let problem = format!("`{file}` swaps an entity of this scene, and this would change its `{entity}`");
                refusals.merge(Report::invalid_call(problem, hint));
            }
        }
        refusals.into_result(self.unread)
    }
}

/// A file that cannot be read spawns nothing, so it has nothing to lose.
fn has_swap(library: &Library, scene: &Reference) -> bool {
    let Ok(document) = Document::of_scene(library.project(), scene) else { return false };
    let mut entries = [None].into_iter().chain(document.keys().map(Some)).filter_map(|key| document.entry(key));
    entries.any(|entry| members(&entry["overrides"]).any(|(_, written)| written.get("instance").is_some()))
}
