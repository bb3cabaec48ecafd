//! Opening, ticking and closing a world.

use std::{
    ffi::{c_char, c_void},
    mem::MaybeUninit,
    time::Duration,
};

use bevy_app::{App, Main, TaskPoolOptions};
use bevy_ecs::{prelude::*, schedule::SingleThreadedExecutor};
use bevy_time::{Fixed, Real, Time, TimePlugin, TimeUpdateStrategy};
use bevy_transform::{TransformPlugin, TransformSystems};
use maquette::{
    InstantiateFailed, MaquettePlugin, ReadyFailed, Reloaded, Report, SceneTree, WorldScenes, WorldTree,
    host::HostAssets,
};
use maquette_core::Project;

use crate::{
    assets,
    engine::{self, Access, Host, call_on},
    ids::{Slots, mq_world},
    listeners::{Listeners, UserData, mq_asset_callback},
    pointers::{mq_text, out},
    status::{
        Outcome, PendingReports, call,
        mq_status::{self, *},
    },
};

/// The version of this interface. It changes whenever a program must be compiled again.
pub const MQ_ABI_VERSION: u32 = 1;

/// The `MQ_ABI_VERSION` that the library was built with.
#[unsafe(no_mangle)]
pub extern "C" fn mq_abi_version() -> u32 {
    MQ_ABI_VERSION
}

/// How a world works. All zeros are the defaults.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct mq_settings {
    /// Whether `mq_tick` watches the files, and brings live instances up to date.
    pub hot_reload: bool,
    /// Whether unknown types and fields are warnings, and not errors.
    pub skip_unknown: bool,
    /// The seconds between two `physics` callbacks. 0 is 1/64.
    pub fixed_step: f64,
    /// Called at the start of a tick for each asset that a prepared scene needs, and again when hot reload finds its file
    /// changed. Answer with `mq_asset_loaded`, at once or later. With null, instances wait for no assets.
    pub load_asset: mq_asset_callback,
    /// Called when no scene needs an asset any more, and for all at `mq_close`.
    pub unload_asset: mq_asset_callback,
    /// Called at the end of a tick with what no call could return, such as the errors of a hot reload. The library owns
    /// `report`, until the callback returns. With null, it goes to standard error.
    pub report: Option<extern "C" fn(world: mq_world, report: *const c_char, user: *mut c_void)>,
    /// Passed to those three.
    pub user: *mut c_void,
}

fn seconds(seconds: f64, name: &str) -> Outcome<Duration> {
    if !(0.0..=1e6).contains(&seconds) {
        return Err(MQ_INVALID.because(format!("`{name}` is {seconds}"), "pass from 0 to a million seconds"));
    }
    Ok(Duration::from_secs_f64(seconds))
}

/// Opens the folder of a project or a pack. `settings` may be null.
#[unsafe(no_mangle)]
pub extern "C" fn mq_open(
    folder: mq_text,
    settings: Option<&mq_settings>,
    world: Option<&mut MaybeUninit<mq_world>>,
) -> mq_status {
    call(|| {
        let id = out(world, "world")?;
        let folder = folder.get("folder")?;
        let settings = settings.copied().unwrap_or_default();
        let step = seconds(settings.fixed_step, "fixed_step")?;
        Project::open(folder)?;
        let mut world = new_world(folder, &settings, step);
        id.id = engine::worlds().insert(None);

        world.insert_resource(Host {
            id: *id,
            listeners: Listeners {
                load: settings.load_asset,
                unload: settings.unload_asset,
                report: settings.report,
                user: UserData::new(settings.user),
            },
            types: Slots::new("type"),
            prototypes: Slots::new("prototype"),
            requests: Slots::new("request"),
            inputs: Default::default(),
            mirror: Default::default(),

            removing: Default::default(),
            is_broken: false,
        });
        engine::put_back(*id, Box::new(world));
        Ok(())
    })
}

fn new_world(folder: &str, settings: &mq_settings, step: Duration) -> World {
    TaskPoolOptions::default().create_default_pools();
    let scenes = MaquettePlugin::in_folder(folder).with_view_types().with_hot_reload(settings.hot_reload);
    let mut app = App::new();
    app.add_plugins((
        if settings.skip_unknown { scenes.skipping_unknown() } else { scenes },
        TimePlugin,
        TransformPlugin,
    ))
    .init_resource::<PendingReports>()
    .add_observer(|event: On<Reloaded>, mut reports: ResMut<PendingReports>| reports.0.push(event.report.clone()))
    .add_observer(|event: On<ReadyFailed>, mut reports: ResMut<PendingReports>| reports.0.push(event.report.clone()))
    .add_observer(|event: On<InstantiateFailed>, mut reports: ResMut<PendingReports>| {
        reports.0.push(event.report.clone())
    });
    app.add_systems(bevy_app::PostUpdate, crate::transform::bridge_gaps.before(TransformSystems::Propagate));
    if settings.load_asset.is_some() {
        app.init_resource::<HostAssets>();
    }
    if !step.is_zero() {
        app.insert_resource(Time::<Fixed>::from_duration(step));
    }
    app.finish();
    app.cleanup();
    let mut world = std::mem::take(app.world_mut());
    // Bevy's first update takes no time, and the host's first tick should.
    world.resource_mut::<Time<Real>>().update_with_duration(Duration::ZERO);
    // Callbacks must run on the caller's thread.
    for (_, schedule) in world.resource_mut::<Schedules>().iter_mut() {
        schedule.set_executor(SingleThreadedExecutor::new());
    }
    world
}

/// Despawns all entities, with their `exit` callbacks, unloads all assets and frees the world.
#[unsafe(no_mangle)]
pub extern "C" fn mq_close(world: mq_world) -> mq_status {
    call(|| {
        let mut closed = engine::take(world)?;
        let ended = crate::status::caught(|| {
            if !closed.resource::<Host>().is_broken {
                for root in closed.roots() {
                    // An `exit` callback may have despawned a later root.
                    if let Ok(root) = closed.get_entity_mut(root) {
                        root.despawn();
                    }
                }
                closed.flush();
            }
            Ok(())
        });
        engine::worlds().remove(world.id)?;
        let listeners = closed.resource::<Host>().listeners;
        let assets = closed.get_resource::<HostAssets>().cloned();
        drop(closed);
        if let Some(assets) = assets {
            for order in assets.unload_all() {
                listeners.send_order(world, order);
            }
        }
        ended
    })
}

/// Lets `delta` seconds pass, of which at most a quarter counts: input, fixed steps, `process`, requests, hot reload,
/// and world transforms, in that order.
#[unsafe(no_mangle)]
pub extern "C" fn mq_tick(world: mq_world, delta: f64) -> mq_status {
    call_on(world, |access| {
        let delta = seconds(delta, "delta")?;
        let ticked = access.outside()?;
        assets::send_orders(ticked);
        ticked.resource_mut::<Host>().inputs.start_tick();
        ticked.insert_resource(TimeUpdateStrategy::ManualDuration(delta));
        ticked.run_schedule(Main);
        ticked.clear_trackers();
        let listeners = ticked.resource::<Host>().listeners;
        for report in std::mem::take(&mut ticked.resource_mut::<PendingReports>().0) {
            if !report.diagnostics().is_empty() {
                Access::Whole(ticked).lend(|| listeners.send_report(world, &report));
            }
        }
        Ok(())
    })
}

/// Does at once what hot reload does in the background. If a file is broken, nothing that is made of it changes.
#[unsafe(no_mangle)]
pub extern "C" fn mq_reload(world: mq_world) -> mq_status {
    call_on(world, |access| {
        let report = access.whole()?.reload_changed().map_or_else(Report::default, |reloaded| reloaded.report);
        // This call returns the report, so the next tick must not send it again.
        access.values().resource_mut::<PendingReports>().0.retain(|other| *other != report);
        Ok(report.clone().into_result(report)?)
    })
}

/// Checks every scene of the project against this world's types.
#[unsafe(no_mangle)]
pub extern "C" fn mq_check(world: mq_world) -> mq_status {
    call_on(world, |access| {
        let report = access.whole()?.check_project().report;
        Ok(report.clone().into_result(report)?)
    })
}

/// Pauses the tree, or lets it go on.
#[unsafe(no_mangle)]
pub extern "C" fn mq_set_paused(world: mq_world, is_paused: bool) -> mq_status {
    call_on(world, |access| {
        access.values().resource_mut::<SceneTree>().wants_pause = is_paused;
        Ok(())
    })
}

/// Tells the tree the size of the host's window, for the `resize` callbacks.
#[unsafe(no_mangle)]
pub extern "C" fn mq_set_size(world: mq_world, width: f32, height: f32) -> mq_status {
    call_on(world, |access| {
        access.values().resource_mut::<SceneTree>().size = [width, height].into();
        Ok(())
    })
}
