//! Hot reload: finds changed files, prepares their scenes again, and has the live instances reconciled.

mod assets;
mod changes;
mod update;

use std::{sync::Arc, time::Duration};

use bevy_ecs::{entity_disabling::Disabled, prelude::*, query::Allow};
use bevy_platform::time::Instant;
use bevy_tasks::{Task, futures::check_ready};
pub use changes::{Change, ChangeKind};
use maquette_core::{Reference, Report, Stamp};
use update::Update;
pub(crate) use update::state_of;

use crate::{
    components::Streaming,
    instance::{Instance, Survivors},
    prototype::{PrototypeCache, task_pool},
    reconcile,
};

/// Triggered when changed files have been read again. If they are broken, the report says how, and nothing that is made
/// of them has changed.
#[derive(Event, Clone, Debug, Default)]
pub struct Reloaded {
    /// The files that changed.
    pub files: Vec<Reference>,
    /// Their warnings and errors.
    pub report: Report,
    /// What changed in the scenes that have live instances.
    pub changes: Vec<Change>,
}

/// Files are polled for their time and size, since that works on every file system, also over a network and in a
/// container.
pub(crate) const POLL_INTERVAL: Duration = Duration::from_millis(200);

#[derive(Resource, Default)]
pub(crate) struct Watcher {
    task: Option<Task<Option<Update>>>,
    last_poll: Option<Instant>,
    /// The state of the whole project when a reload failed. The fix may be in any file, or in a new one.
    broken_at: Option<Stamp>,
}

/// Looks for changes in the background, and applies those that have been found.
pub(crate) fn poll(world: &mut World) {
    let Some(cache) = PrototypeCache::get(world).cloned() else { return };
    let mut watcher = world.resource_mut::<Watcher>();
    let Some(task) = &mut watcher.task else {
        if watcher.last_poll.is_none_or(|last| last.elapsed() >= POLL_INTERVAL) {
            let broken_at = watcher.broken_at;
            watcher.task = Some(task_pool().spawn(async move { Update::find(&cache, broken_at) }));
        }
        return;
    };
    let Some(update) = check_ready(task) else { return };
    watcher.task = None;
    watcher.last_poll = Some(Instant::now());
    // A blocking reload may have got there first.
    if let Some(update) = update
        && update.versions.iter().all(|it| Arc::ptr_eq(&it.prototype.latest(), &it.old))
    {
        install(world, update);
    }
}

/// Reloads whatever has changed, on this thread.
pub(crate) fn now(world: &mut World) -> Option<Reloaded> {
    Survivors::collect(world);
    let update = Update::find(PrototypeCache::get(world)?, None)?;
    Some(install(world, update))
}

fn install(world: &mut World, update: Update) -> Reloaded {
    world.resource_mut::<Watcher>().broken_at = update.broken_at;
    assets::reload(world, &update.assets);
    for version in update.versions {
        version.prototype.replace(&version.old, version.new);
    }
    let mut instances = world.query_filtered::<Entity, (With<Instance>, Without<Streaming>, Allow<Disabled>)>();
    let roots: Vec<Entity> = instances.iter(world).collect();
    let plans = reconcile::catch_up(world, &roots);
    let changes = plans.iter().flat_map(changes::list).collect();
    let mut report = update.report;
    for plan in plans {
        if !plan.report.diagnostics().is_empty() {
            log::warn!("{}", plan.report);
        }
        report.merge_new(plan.report);
    }
    assets::follow_arguments(world, &update.assets, &roots);
    let reloaded = Reloaded { files: update.files, report, changes };
    if !reloaded.report.is_success() {
        log::error!("{}", reloaded.report);
    }
    world.trigger(reloaded.clone());
    world.flush();
    reloaded
}
