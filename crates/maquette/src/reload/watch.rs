//! Finds the prototypes whose files have changed, and prepares them again. None of this touches the world.

use std::{sync::Arc, time::Duration};

use bevy_ecs::prelude::*;
use bevy_platform::time::Instant;
use bevy_tasks::{Task, futures::check_ready};
use hashbrown::{HashMap, HashSet};
use maquette_core::{Project, Reference, Report, Stamp};

use crate::{
    Prototype,
    prototype::Prepared,
    store::{self, Store},
};

/// Asking for each file's time and size works on every file system, also over a network and in a container.
const PAUSE: Duration = Duration::from_millis(200);

#[derive(Resource, Default)]
pub(crate) struct Watcher {
    task: Option<Task<Option<Update>>>,
    last_look: Option<Instant>,
    /// The state of the whole project when a reload failed. The fix may be in any file, or in a new one.
    pub(super) broken_at: Option<Stamp>,
}

pub(super) struct Update {
    pub files: Vec<Reference>,
    pub assets: Vec<super::assets::Changed>,
    pub report: Report,
    /// With the version that each replaces.
    pub fresh: Vec<(Prototype, Arc<Prepared>, Arc<Prepared>)>,
    pub broken_at: Option<Stamp>,
    /// What the fresh ones need prepared, held so that no sweep takes it meanwhile.
    _needs: Vec<Prototype>,
}

pub(crate) fn watch(world: &mut World) {
    let Some(store) = Store::peek(world).cloned() else { return };
    let mut watcher = world.resource_mut::<Watcher>();
    match watcher.task.as_mut().map(check_ready) {
        None if watcher.last_look.is_none_or(|last| last.elapsed() >= PAUSE) => {
            let broken_at = watcher.broken_at;
            watcher.task = Some(store::pool().spawn(async move { find(&store, broken_at) }));
        }
        Some(Some(update)) => {
            (watcher.task, watcher.last_look) = (None, Some(Instant::now()));
            // A blocking reload may have got there first.
            let is_news = |update: &Update| update.fresh.iter().all(|(of, old, _)| Arc::ptr_eq(&of.latest(), old));
            update.filter(is_news).into_iter().for_each(|update| _ = super::install(world, update));
        }
        _ => {}
    }
}

fn state_of(project: &Project) -> Stamp {
    let stamped = project.assets(&mut Report::default()).into_iter().map(|asset| (project.stamp(&asset), asset));
    Stamp::of(stamped.collect::<Vec<_>>())
}

/// `None` if nothing has changed, or if the project is still as it was when it was found broken.
pub(super) fn find(store: &Store, broken_at: Option<Stamp>) -> Option<Update> {
    let (library, project) = (&store.stage.library, store.stage.library.project());
    let state = broken_at.map(|_| state_of(project));
    if state.is_some() && state == broken_at {
        return None;
    }
    store.stage.handles.host.iter().for_each(|host| host.reload_changed(project));
    let assets = super::assets::find(&store.stage);
    let mut stamps = HashMap::new();
    let mut stale = Vec::new();
    for slot in store.all() {
        let Some(old) = slot.upgrade().map(|slot| Prototype(slot).latest()) else { continue };
        let mut present = |file: &Reference| *stamps.entry(file.clone()).or_insert_with(|| project.stamp(file));
        let changed = old.scene.files().filter(|(file, stamp)| present(file) != *stamp).map(|(file, _)| file.clone());
        let renumbered = assets.iter().filter(|it| it.renumbered.is_some() && old.needs.has_part_of(&it.file));
        let changed: Vec<Reference> = changed.chain(renumbered.map(|it| it.file.clone())).collect();
        stale.extend(slot.upgrade().filter(|_| !changed.is_empty()).map(|slot| (Prototype(slot), old, changed)));
    }
    let mut files: Vec<Reference> = stale.iter().flat_map(|(.., changed)| changed.clone()).collect();
    files.extend(assets.iter().map(|it| it.file.clone()));
    files.sort();
    files.dedup();
    if files.is_empty() {
        return None;
    }
    library.forget(files.clone());
    library.forget_changed();
    stale.sort_by(|a, b| a.1.scene.reference().cmp(b.1.scene.reference()));

    let (mut report, mut fresh, mut needs, mut held_back) = (Report::default(), Vec::new(), Vec::new(), HashSet::new());
    for (prototype, old, changed) in stale {
        let new = store.prepare_again(&prototype.0.making, old.scene.reference());
        match new.and_then(|new| Ok((store.prepare_needs(&new)?, new))) {
            Ok((needed, new)) => {
                report.merge_new(new.report.clone());
                needs.extend(needed);
                fresh.push((prototype, old, Arc::new(new), changed));
            }
            Err(failed) => {
                report.merge_new(failed);
                held_back.extend(changed);
            }
        }
    }
    // An edit applies everywhere or nowhere.
    while let Some(at) = fresh.iter().position(|(.., changed)| changed.iter().any(|file| held_back.contains(file))) {
        held_back.extend(fresh.swap_remove(at).3);
    }
    let fresh = fresh.into_iter().map(|(prototype, old, new, _)| (prototype, old, new)).collect();
    // If a file has changed again meanwhile, no state may pass for the broken one.
    let broken_at = (!report.is_success()).then(|| {
        let state = state.unwrap_or_else(|| state_of(project));
        if stamps.iter().all(|(file, stamp)| project.stamp(file) == *stamp) { state } else { Stamp::default() }
    });
    Some(Update { files, assets, report, fresh, broken_at, _needs: needs })
}
