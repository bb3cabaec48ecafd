//! The plugin: its options, and what it does in each frame.

use std::{path::PathBuf, sync::Arc, time::Duration};

use bevy_app::{App, Last, Plugin, SpawnScene};
use bevy_ecs::prelude::*;
use bevy_platform::time::Instant;
use bevy_transform::components::Transform;
use maquette_core::{Folder, Project, Source};

#[cfg(feature = "behaviours")]
use crate::behaviour;
use crate::{
    annotations::{ForeignAnnotations, Transient},
    assets::{AssetRoots, AssetTypes},
    capture::BeforeSaveHooks,
    components::{
        AdditiveLevel, CarriedFrom, Groups, Level, Persistent, ProcessMode, SceneInstance, SceneTree, Shared,
        SpawnedScene, TreeHooks, Unready,
    },
    ext,
    gc::{Sweep, sweep},
    instance::{Membership, Survivors},
    level::{BeforeEntering, BeforeLoadHooks, LevelState, MessageRules},
    prototype::{LoaderContext, Prototypes},
    reconcile::Adoptions,
    record::assets::Originals,
    reload::{self, Watcher},
    replay::LateHooks,
    request::{self, Jobs},
    save::{self, Start},
    scene_instance,
    settings::{self, Settings, TypeFilter},
    spawn::{
        self, Spawner, WaitingInstances,
        field_instances::{self, FieldWatch},
    },
    types::{EngineClasses, RunTimeRequirements, StandIns},
    upgrade::Upgrades,
    waking,
};

/// Lets an app prepare and spawn scenes. It needs no window and no other plugin.
///
/// Add it before `DefaultPlugins`, so that Bevy's asset server reads the project's asset root and realms. Register your
/// types while the app is built: they are fixed when the first scene is prepared.
#[derive(Clone)]
pub struct MaquettePlugin(Settings);

/// The project is the pack of an export. Failing that, it is the game's own folder if that has a `maquette.toml`, and
/// otherwise the `assets` folder in it.
impl Default for MaquettePlugin {
    fn default() -> Self {
        Self::from_source(settings::default_project())
    }
}

impl MaquettePlugin {
    /// Uses the project in a folder.
    pub fn in_folder(folder: impl Into<PathBuf>) -> Self {
        Self::from_source(Folder(folder.into()))
    }

    /// Uses a project from anywhere, such as [`Memory`](maquette_core::Memory).
    pub fn from_source(source: impl Source) -> Self {
        Self(Settings {
            source: Arc::new(source),
            filter: TypeFilter::default(),
            skips_unknown: false,
            allows_errors: false,
            has_view_types: false,
            hot_reloads: cfg!(debug_assertions),
        })
    }

    /// Limits the types that files may use.
    pub fn with_filter(self, filter: TypeFilter) -> Self {
        Self(Settings { filter, ..self.0 })
    }

    /// Turns the watching of scene files on or off. By default it is on in debug builds.
    pub fn with_hot_reload(self, hot_reloads: bool) -> Self {
        Self(Settings { hot_reloads, ..self.0 })
    }

    /// Holds the drawing and physics components of `maquette_view` as data, so that an app with no renderer, such as
    /// a server, can run the same scenes.
    pub fn with_view_types(self) -> Self {
        Self(Settings { has_view_types: true, ..self.0 })
    }

    /// For an editor: a scene with errors is prepared without its faulty parts, and [reports](crate::Prototype::report)
    /// them.
    pub fn forgiving_errors(self) -> Self {
        Self(Settings { allows_errors: true, ..self.0 })
    }

    /// Skips unknown types and fields with a warning, where they would be errors.
    pub fn skipping_unknown(self) -> Self {
        Self(Settings { skips_unknown: true, ..self.0 })
    }
}

impl Plugin for MaquettePlugin {
    fn build(&self, app: &mut App) {
        // A project that cannot be opened is opened again, and then reported, by the first call that needs it.
        let asset_roots = match Project::from_source(self.0.source.clone()) {
            Ok(project) => AssetRoots::register(app, project),
            Err(_) => AssetRoots::default(),
        };
        app.insert_resource(self.0.clone())
            .insert_resource(asset_roots)
            .insert_resource(BeforeEntering(save::remember_start))
            .init_resource::<Adoptions>()
            .init_resource::<AssetTypes>()
            .init_resource::<EngineClasses>()
            .init_resource::<FieldWatch>()
            .init_resource::<ForeignAnnotations>()
            .init_resource::<Jobs>()
            .init_resource::<LevelState>()
            .init_resource::<LoaderContext>()
            .init_resource::<BeforeLoadHooks>()
            .init_resource::<BeforeSaveHooks>()
            .init_resource::<Membership>()
            .init_resource::<MessageRules>()
            .init_resource::<Originals>()
            .init_resource::<Prototypes>()
            .init_resource::<scene_instance::Retries>()
            .init_resource::<Start>()
            .init_resource::<RunTimeRequirements>()
            .init_resource::<SceneTree>()
            .init_resource::<Spawner>()
            .init_resource::<StandIns>()
            .init_resource::<Survivors>()
            .init_resource::<Upgrades>()
            .init_resource::<WaitingInstances>()
            .init_resource::<Watcher>();
        app.register_type::<AdditiveLevel>()
            .register_type::<CarriedFrom>()
            .register_type::<Groups>()
            .register_type::<Level>()
            .register_type::<Persistent>()
            .register_type::<ProcessMode>()
            .register_type::<SceneInstance>()
            .register_type::<Shared>()
            .register_type::<SpawnedScene>()
            .register_type::<Transform>()
            .register_type::<Transient>()
            .register_type::<TreeHooks>()
            .register_type::<Unready>();
        LateHooks::add(app.world_mut(), scene_instance::announce_brought);
        app.add_systems(
            SpawnScene,
            (scene_instance::retry_failed, scene_instance::follow_changes, update).chain().in_set(MaquetteSystems),
        )
        .add_systems(Last, ext::despawn_abandoned)
        .add_observer(scene_instance::follow_removal)
        .add_observer(scene_instance::follow_persistence::<Add<Persistent>>)
        .add_observer(scene_instance::follow_persistence::<Remove<Persistent>>)
        .add_observer(waking::mark_as_added);
        #[cfg(feature = "behaviours")]
        app.add_plugins(behaviour::BehaviourPlugin);
    }
}

/// Where requests, hot reload and level switches change the world. It is in Bevy's `SpawnScene` schedule.
#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
pub struct MaquetteSystems;

fn update(world: &mut World, mut last_sweep: Local<Option<Instant>>) {
    const BETWEEN_SWEEPS: Duration = Duration::from_secs(5);
    LoaderContext::provide(world);
    field_instances::follow_changes(world);
    Survivors::collect(world);
    if world.resource::<Settings>().hot_reloads {
        reload::poll(world);
    }
    spawn::announce_those_waiting(world);
    request::advance_all(world);
    #[cfg(feature = "behaviours")]
    behaviour::enter_pending(world);
    if last_sweep.get_or_insert_with(Instant::now).elapsed() >= BETWEEN_SWEEPS {
        sweep(world, Sweep::Patient);
        *last_sweep = None;
    }
}
