//! Hot reload for a `SceneInstance` whose first load has failed. The fix may be in any file, or in a new one.

use bevy_ecs::{entity_disabling::Disabled, prelude::*, query::Allow};
use bevy_platform::time::Instant;
use bevy_tasks::{Task, futures::check_ready};
use maquette_core::{Project, Stamp};

use crate::{
    components::SceneInstance,
    prototype::{PrototypeCache, task_pool},
    reload::{POLL_INTERVAL, state_of},
    settings::Settings,
};

#[derive(Component)]
#[component(storage = "SparseSet")]
pub(crate) struct Failed;

/// It is `Some` while any entity is [`Failed`].
#[derive(Resource, Default)]
pub(crate) struct Retries(Option<Watch>);

struct Watch {
    project: Project,
    failed_at: Stamp,
    last_poll: Instant,
    task: Option<Task<Stamp>>,
}

pub(super) fn when_files_change(world: &mut World, entity: Entity) {
    let Some(cache) = PrototypeCache::get(world).filter(|_| world.resource::<Settings>().hot_reloads) else { return };
    let project = cache.context.library.project().clone();
    if let Ok(mut entity) = world.get_entity_mut(entity) {
        entity.insert(Failed);
    }
    let watch = || Watch { failed_at: state_of(&project), project, last_poll: Instant::now(), task: None };
    world.resource_mut::<Retries>().0.get_or_insert_with(watch);
}

pub(crate) fn retry_failed(
    mut retries: ResMut<Retries>,
    mut failed: Query<&mut SceneInstance, (With<Failed>, Allow<Disabled>)>,
) {
    let Some(watch) = &mut retries.0 else { return };
    let state = watch.task.as_mut().and_then(check_ready);
    if failed.is_empty() || state.is_some_and(|state| state != watch.failed_at) {
        retries.0 = None;
        for mut wanted in &mut failed {
            wanted.set_changed();
        }
    } else if state.is_some() {
        watch.task = None;
        watch.last_poll = Instant::now();
    } else if watch.task.is_none() && watch.last_poll.elapsed() >= POLL_INTERVAL {
        let project = watch.project.clone();
        watch.task = Some(task_pool().spawn(async move { state_of(&project) }));
    }
}
