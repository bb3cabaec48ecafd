//! Work in the background.

use std::{mem::MaybeUninit, time::Duration};

use maquette::{CommandsScenes, Report, Request, SceneSource};

use crate::{
    engine::{Access, Host, call_on},
    ids::{mq_entity, mq_prototype, mq_request, mq_world},
    pointers::{mq_text, optional_out},
    spawn::mq_placement,
    status::{
        Failure, Outcome, PendingReports,
        mq_status::{self, *},
    },
};

/// How far a request has come.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct mq_progress {
    /// The part that is done, from 0 to 1. It never falls.
    pub fraction: f32,
    /// The root of what it has spawned, once it has succeeded.
    pub root: mq_entity,
    /// The scene that the request has prepared, once it has succeeded. It is yours to release.
    pub prototype: mq_prototype,
}

/// Starts a request. Its report goes to the `report` callback unless the host holds its ID.
pub(crate) fn start(
    world: mq_world,
    id: Option<&mut MaybeUninit<mq_request>>,
    make: impl FnOnce(&Access) -> Outcome<Request>,
) -> mq_status {
    let id = optional_out(id);
    call_on(world, |access| {
        let request = make(access)?.then(move |world, finished| {
            let is_polled = world.resource::<Host>().requests.iter().any(|(_, ticket)| ticket.id() == finished.id);
            if !is_polled && !finished.report.diagnostics().is_empty() {
                world.resource_mut::<PendingReports>().0.push(finished.report.clone());
            }
        });
        let ticket = access.command(|commands| commands.request(request));
        if let Some(id) = id {
            id.id = access.change_host(|host| host.requests.insert(ticket));
        }
        Ok(())
    })
}

fn within(request: Request, budget: f64) -> Outcome<Request> {
    let wrong = |_| MQ_INVALID.because(format!("`budget` is {budget}"), "pass seconds, or 0");
    Ok(if budget == 0.0 { request } else { request.streamed(Duration::try_from_secs_f64(budget).map_err(wrong)?) })
}

/// Prepares a scene and loads its assets, off this thread. As for all requests, `mq_tick` moves it on, and `request` may
/// be null: a failure then goes to the `report` callback.
#[unsafe(no_mangle)]
pub extern "C" fn mq_request_prepare(
    world: mq_world,
    scene: mq_text,
    request: Option<&mut MaybeUninit<mq_request>>,
) -> mq_status {
    start(world, request, |_| Ok(Request::prepare(scene.get("scene")?)))
}

/// Prepares and spawns. With a `budget` above 0, the spawning takes at most that many seconds of each tick. `placement`
/// may be null.
#[unsafe(no_mangle)]
pub extern "C" fn mq_request_spawn(
    world: mq_world,
    scene: mq_text,
    placement: Option<&mq_placement>,
    budget: f64,
    request: Option<&mut MaybeUninit<mq_request>>,
) -> mq_status {
    start(world, request, |access| {
        let scene = scene.get("scene")?;
        let placement = placement.copied().unwrap_or_default();
        let source = placement.changes()?.map_or_else(|| scene.into(), |changes| SceneSource::variant(scene, changes));
        within(Request::spawn(placement.of(access, source)?), budget)
    })
}

/// Despawns an entity and all below it, within `budget` seconds of each tick.
#[unsafe(no_mangle)]
pub extern "C" fn mq_request_despawn(
    world: mq_world,
    root: mq_entity,
    budget: f64,
    request: Option<&mut MaybeUninit<mq_request>>,
) -> mq_status {
    start(world, request, |access| within(Request::despawn(root.alive(access.world())?), budget))
}

/// Replaces the level, once the next one and its assets have loaded. Only one replacement can be pending.
#[unsafe(no_mangle)]
pub extern "C" fn mq_request_level(
    world: mq_world,
    scene: mq_text,
    request: Option<&mut MaybeUninit<mq_request>>,
) -> mq_status {
    start(world, request, |_| Ok(Request::level(scene.get("scene")?)))
}

/// Enters a level with nothing left of the last game. Persistent entities and resources become what they were before the
/// world's first level.
#[unsafe(no_mangle)]
pub extern "C" fn mq_request_new_game(
    world: mq_world,
    scene: mq_text,
    request: Option<&mut MaybeUninit<mq_request>>,
) -> mq_status {
    start(world, request, |_| Ok(Request::new_game(scene.get("scene")?)))
}

/// Replaces all entities with a saved game, once that and its assets have loaded.
#[unsafe(no_mangle)]
pub extern "C" fn mq_request_game(
    world: mq_world,
    path: mq_text,
    request: Option<&mut MaybeUninit<mq_request>>,
) -> mq_status {
    start(world, request, |_| Ok(Request::game(SceneSource::file(path.get("path")?))))
}

/// Gives `MQ_PENDING`, or once how the request ended, with its report. That ends its ID. `progress` may be null.
#[unsafe(no_mangle)]
pub extern "C" fn mq_poll_request(
    world: mq_world,
    request: mq_request,
    progress: Option<&mut MaybeUninit<mq_progress>>,
) -> mq_status {
    let mut progress = optional_out(progress);
    call_on(world, |access| {
        let ticket = access.host().requests.get(request.id)?;
        if let Some(progress) = &mut progress {
            progress.fraction = ticket.progress().fraction();
        }
        let finished = ticket.finished().ok_or_else(|| Failure(MQ_PENDING, Report::default()))?;
        access.change_host(|host| host.requests.remove(request.id))?;
        if let Some(progress) = progress {
            progress.root = finished.root.into();
            progress.prototype = finished.prototype.map(|it| crate::spawn::keep(access, it)).unwrap_or_default();
        }
        Ok(finished.report.clone().into_result(finished.report)?)
    })
}

/// Calls a request off, unless it has finished. What it has spawned goes again, and then it polls as `MQ_CANCELLED`.
#[unsafe(no_mangle)]
pub extern "C" fn mq_cancel(world: mq_world, request: mq_request) -> mq_status {
    call_on(world, |access| access.host().requests.get(request.id).map(maquette::Ticket::cancel))
}

/// Ends a request's ID, and lets it go on as if it never had one.
#[unsafe(no_mangle)]
pub extern "C" fn mq_release_request(world: mq_world, request: mq_request) -> mq_status {
    call_on(world, |access| {
        let ticket = access.change_host(|host| host.requests.remove(request.id))?;
        if let Some(finished) = ticket.finished() {
            access.values().resource_mut::<PendingReports>().0.push(finished.report);
        }
        Ok(())
    })
}
