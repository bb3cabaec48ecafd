//! Hot reload: finds changed files, prepares their scenes again, and brings the live instances up to date.

mod apply;
mod assets;
mod edit;
mod plan;
mod watch;

use std::sync::Arc;

pub(crate) use apply::{Adoptions, catch_up_one};
use bevy_ecs::prelude::*;
use hashbrown::HashMap;
use maquette_core::{Reference, Report};
use plan::Plan;
pub use plan::{Change, ChangeKind};
pub(crate) use watch::{Watcher, watch};

use crate::{Instance, level::marked, spawn::InTransit, store::Store};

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

/// Reloads whatever has changed, on this thread.
pub(crate) fn now(world: &mut World) -> Option<Reloaded> {
    crate::remains::Remains::tend_survivors(world);
    let update = watch::find(Store::peek(world)?, None)?;
    Some(install(world, update))
}

fn install(world: &mut World, update: watch::Update) -> Reloaded {
    world.resource_mut::<Watcher>().broken_at = update.broken_at;
    assets::reload(world, &update.assets);
    update.fresh.into_iter().for_each(|(prototype, old, new)| prototype.replace(&old, new));
    let mut instances = world.query_filtered::<Entity, (With<Instance>, Without<InTransit>)>();
    let mut roots: Vec<Entity> = instances.iter(world).collect();
    roots.extend(marked::<bevy_ecs::entity_disabling::Disabled>(world));
    let reloaded = Reloaded { files: update.files, report: update.report, changes: catch_up(world, &roots) };
    if !reloaded.report.is_success() {
        log::error!("{}", reloaded.report);
    }
    world.trigger(reloaded.clone());
    world.flush();
    reloaded
}

/// Reconciles those of these instances whose prototypes have been prepared again.
pub(crate) fn catch_up(world: &mut World, roots: &[Entity]) -> Vec<Change> {
    let (mut plans, mut numbers): (Vec<Option<(Plan, usize)>>, _) = (Vec::new(), HashMap::new());
    let mut buffers = apply::Buffers::default();
    // Held, so that no other takes the address that one is known by.
    let mut versions = Vec::new();
    for &root in roots {
        let Some(instance) = world.get::<Instance>(root) else { continue };
        let number = *numbers.entry(Arc::as_ptr(&instance.prepared)).or_insert_with(|| {
            let (old, new) = (instance.prepared.clone(), instance.prototype.latest());
            plans.push((!Arc::ptr_eq(&old, &new)).then(|| (Plan::between(old.clone(), new), 0)));
            versions.push(old);
            plans.len() - 1
        });
        if let Some((plan, count)) = &mut plans[number] {
            apply::apply(world, root, plan, &mut buffers);
            *count += 1;
        }
    }
    plans.into_iter().flatten().flat_map(|(plan, instances)| plan.changes(instances)).collect()
}
