//! Finds the prototypes whose files have changed, and prepares them again. None of this touches the world.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use maquette_core::{Project, Reference, Report, Stamp};

use super::assets::{self, ChangedAsset};
use crate::prototype::{Prepared, Prototype, PrototypeCache};

/// All that has changed since the last look.
#[derive(Default)]
pub(super) struct Update {
    pub files: Vec<Reference>,
    pub assets: Vec<ChangedAsset>,
    pub report: Report,
    pub versions: Vec<NewVersion>,
    /// If a scene is broken, the state of the whole project in which it was.
    pub broken_at: Option<Stamp>,
    /// The scenes that the new versions need prepared, held so that no sweep frees them meanwhile.
    dependencies: Vec<Prototype>,
}

pub(super) struct NewVersion {
    pub prototype: Prototype,
    pub old: Arc<Prepared>,
    pub new: Arc<Prepared>,
    changed_files: Vec<Reference>,
}

/// A prototype that is made of files that have changed.
struct Stale {
    prototype: Prototype,
    old: Arc<Prepared>,
    changed_files: Vec<Reference>,
}

impl Update {
    /// `None` if nothing has changed, or if the project is still in the state `broken_at`.
    pub fn find(cache: &PrototypeCache, broken_at: Option<Stamp>) -> Option<Self> {
        let library = &cache.context.library;
        let project = library.project();
        let state = broken_at.map(|_| state_of(project));
        if state.is_some() && state == broken_at {
            return None;
        }
        if let Some(host) = &cache.context.handles.host {
            host.reload_changed(project);
        }

        let assets = assets::find_changed(&cache.context);
        let mut stamps = HashMap::new();
        let stale = find_stale(cache, &assets, &mut stamps);
        let mut files: Vec<Reference> = stale.iter().flat_map(|it| it.changed_files.clone()).collect();
        files.extend(assets.iter().map(|asset| asset.file.clone()));
        files.sort();
        files.dedup();
        if files.is_empty() {
            return None;
        }
        library.forget(files.clone());
        library.forget_changed();

        let mut update = Self { files, assets, ..Self::default() };
        update.prepare_again(cache, stale);
        if !update.report.is_success() {
            let state = state.unwrap_or_else(|| state_of(project));
            // If a file has changed again meanwhile, the present state must not pass for the broken one.
            let is_unchanged = stamps.iter().all(|(file, stamp)| project.stamp(file) == *stamp);
            update.broken_at = Some(if is_unchanged { state } else { Stamp::default() });
        }
        Some(update)
    }

    fn prepare_again(&mut self, cache: &PrototypeCache, stale: Vec<Stale>) {
        let mut held_back = HashSet::new();
        for Stale { prototype, old, changed_files } in stale {
            let new = cache.prepare_again(&prototype.0.origin, &old.scene);
            match new.and_then(|new| Ok((cache.prepare_dependencies(&new.dependencies)?, new))) {
                Ok((dependencies, new)) => {
                    self.report.merge_new(new.report.clone());
                    self.dependencies.extend(dependencies);
                    self.versions.push(NewVersion { prototype, old, new: Arc::new(new), changed_files });
                }
                Err(failed) => {
                    self.report.merge_new(failed);
                    held_back.extend(changed_files);
                }
            }
        }
        // An edit applies everywhere or nowhere.
        while let Some(at) =
            self.versions.iter().position(|it| it.changed_files.iter().any(|file| held_back.contains(file)))
        {
            held_back.extend(self.versions.swap_remove(at).changed_files);
        }
    }
}

/// Sorted by scene. `stamps` gets the present state of each file that was looked at.
fn find_stale(cache: &PrototypeCache, assets: &[ChangedAsset], stamps: &mut HashMap<Reference, Stamp>) -> Vec<Stale> {
    let project = cache.context.library.project();
    let mut stale = Vec::new();
    for slot in cache.all() {
        // The prototype is not held while files are looked at, or a sweep meanwhile would take it for one in use.
        let Some(old) = slot.upgrade().map(|slot| Prototype(slot).latest()) else { continue };
        let mut changed_files = Vec::new();
        for (file, stamp) in old.scene.files() {
            if *stamps.entry(file.clone()).or_insert_with(|| project.stamp(file)) != stamp {
                changed_files.push(file.clone());
            }
        }
        for asset in assets {
            if asset.renumbered.is_some() && old.dependencies.has_part_of(&asset.file) {
                changed_files.push(asset.file.clone());
            }
        }
        if !changed_files.is_empty()
            && let Some(slot) = slot.upgrade()
        {
            stale.push(Stale { prototype: Prototype(slot), old, changed_files });
        }
    }
    stale.sort_by(|a, b| a.old.scene.reference().cmp(b.old.scene.reference()));
    stale
}

/// Changes whenever any of the project's files does.
pub(crate) fn state_of(project: &Project) -> Stamp {
    let stamped = project.assets(&mut Report::default()).into_iter().map(|asset| (project.stamp(&asset), asset));
    Stamp::of(stamped.collect::<Vec<_>>())
}
