//! The plugin, and what an app tells it before it runs.

use std::{
    any::TypeId,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use bevy_app::{App, Plugin};
use bevy_asset::{Asset, AssetApp, Assets};
use bevy_ecs::prelude::*;
use bevy_platform::time::Instant;
use bevy_reflect::{FromReflect, GetTypeRegistration, Reflect};
use bevy_transform::components::Transform;
use maquette_core::{Folder, Project, Report, Source};

use crate::{
    Annotation, Behaviour, CarriedFrom, Persistent, Transient, TypeFilter,
    annotations::ForeignAnnotations,
    assets, lifecycle, ready, reload,
    remains::Remains,
    request,
    spawn::Spawner,
    stage::Scenes,
    sweep::{Sweep, sweep},
};

/// Lets an app prepare and spawn scenes. It needs no window and no other plugin.
///
/// Add it before `DefaultPlugins`, so that Bevy's asset server reads the project's asset root and realms. Register your
/// types while the app is built: they are fixed when the first scene is prepared.
#[derive(Clone)]
pub struct MaquettePlugin {
    pub(crate) source: Arc<dyn Source>,
    pub(crate) filter: TypeFilter,
    pub(crate) skips_unknown: bool,
    pub(crate) forgives: bool,
    pub(crate) has_view_types: bool,
    hot_reloads: bool,
}

/// The project is the pack of an export. Failing that, it is the game's own folder if that has a `maquette.toml`, and
/// otherwise the `assets` folder in it.
impl Default for MaquettePlugin {
    fn default() -> Self {
        Self::from_source(crate::project::find())
    }
}

impl MaquettePlugin {
    /// Uses the project in a folder.
    pub fn in_folder(folder: impl Into<PathBuf>) -> Self {
        Self::from_source(Folder(folder.into()))
    }

    /// Uses a project from anywhere, such as [`Memory`](maquette_core::Memory).
    pub fn from_source(source: impl Source) -> Self {
        Self {
            source: Arc::new(source),
            filter: TypeFilter::default(),
            skips_unknown: false,
            forgives: false,
            has_view_types: false,
            hot_reloads: cfg!(debug_assertions),
        }
    }

    /// Limits the types that files may use.
    pub fn with_filter(self, filter: TypeFilter) -> Self {
        Self { filter, ..self }
    }

    /// Turns the watching of scene files on or off. By default it is on in debug builds.
    pub fn with_hot_reload(self, hot_reloads: bool) -> Self {
        Self { hot_reloads, ..self }
    }

    /// Holds the drawing and physics components of `maquette_view` as data, so that an app with no renderer, such as
    /// a server, can run the same scenes.
    pub fn with_view_types(self) -> Self {
        Self { has_view_types: true, ..self }
    }

    /// For an editor: a scene with errors is prepared without its faulty parts, and [reports](crate::Prototype::report)
    /// them.
    pub fn forgiving_errors(self) -> Self {
        Self { forgives: true, ..self }
    }

    /// Skips unknown types and fields with a warning, where they would be errors.
    pub fn skipping_unknown(self) -> Self {
        Self { skips_unknown: true, ..self }
    }
}

impl Plugin for MaquettePlugin {
    fn build(&self, app: &mut App) {
        // A project that cannot be opened is reported by the first call that needs it.
        let project = Project::from_source(self.source.clone()).ok();
        let served = assets::Served::default();
        let assets_are_elsewhere = project.as_ref().is_some_and(|project| assets::share_roots(app, project, &served));
        app.register_type::<Transform>()
            .init_resource::<ForeignAnnotations>()
            .add_plugins(lifecycle::plugin)
            .register_type::<crate::Groups>()
            .register_type::<Persistent>()
            .register_type::<Transient>()
            .register_type::<CarriedFrom>()
            .init_resource::<Spawner>()
            .init_resource::<assets::DataTypes>()
            .init_resource::<request::Jobs>()
            .init_resource::<ready::Waiting>()
            .init_resource::<reload::Watcher>()
            .init_resource::<reload::Adoptions>()
            .init_resource::<Remains>()
            .add_systems(bevy_app::SpawnScene, update.in_set(MaquetteSystems))
            .add_systems(bevy_app::Last, crate::commands::despawn_abandoned)
            .insert_resource(Scenes {
                settings: self.clone(),
                project,
                served,
                assets_are_elsewhere,
                store: None,
                switches: 0,
                is_switching: false,
                saved_resources: Vec::new(),
            });
    }
}

/// Where requests, hot reload and level switches change the world. It is in Bevy's `SpawnScene` schedule.
#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
pub struct MaquetteSystems;

fn update(world: &mut World, mut last_sweep: Local<Option<Instant>>) {
    const BETWEEN_SWEEPS: Duration = Duration::from_secs(5);
    assets::DataTypes::answer(world);
    Remains::tend_survivors(world);
    if world.resource::<Scenes>().settings.hot_reloads {
        reload::watch(world);
    }
    ready::ready_those_waiting(world);
    request::advance_all(world);
    lifecycle::settle(world);
    if last_sweep.get_or_insert_with(Instant::now).elapsed() >= BETWEEN_SWEEPS {
        sweep(world, Sweep::Patient);
        *last_sweep = None;
    }
}

/// What an [`App`] can say about its types.
pub trait AppScenes {
    /// Annotates a type that you cannot put attributes on.
    fn annotate<T: 'static>(&mut self, annotation: impl Annotation) -> &mut Self;

    /// Annotates a member of such a type: a field, a variant, or a variant's field as `"Variant.field"`.
    fn annotate_member<T: 'static>(&mut self, member: &str, annotation: impl Annotation) -> &mut Self;

    /// Makes the tree call a component's hooks.
    fn add_behaviour<B: Behaviour>(&mut self) -> &mut Self;

    /// Lets an asset type be a `.asset.json` file, or be written inline in a `Handle` field. Call it after
    /// `AssetPlugin` is added.
    fn register_data_asset<A: Asset + FromReflect + GetTypeRegistration + Reflect>(&mut self) -> &mut Self;

    /// Writes the app's types to a types file, so that tools know them without compiling the game. Put it in the
    /// project's folder, with a name that ends in `.types.json`. An unchanged file is not touched.
    fn export_types(&mut self, path: impl AsRef<Path>) -> Result<(), Report>;
}

impl AppScenes for App {
    fn add_behaviour<B: Behaviour>(&mut self) -> &mut Self {
        lifecycle::add_behaviour::<B>(self.world_mut());
        self
    }

    fn annotate<T: 'static>(&mut self, annotation: impl Annotation) -> &mut Self {
        self.annotate_member::<T>("", annotation)
    }

    fn annotate_member<T: 'static>(&mut self, member: &str, annotation: impl Annotation) -> &mut Self {
        self.world_mut().get_resource_or_init::<ForeignAnnotations>().add(TypeId::of::<T>(), member, annotation);
        self
    }

    fn register_data_asset<A: Asset + FromReflect + GetTypeRegistration + Reflect>(&mut self) -> &mut Self {
        if !self.world().contains_resource::<Assets<A>>() {
            self.init_asset::<A>();
        }
        let loader = assets::DataLoader::<A>::new(&mut self.world_mut().get_resource_or_init());
        self.register_asset_reflect::<A>().register_asset_loader(loader)
    }

    fn export_types(&mut self, path: impl AsRef<Path>) -> Result<(), Report> {
        maquette_core::files::write(
            path.as_ref(),
            crate::types::Gathered::code_schema(self.world_mut())?.to_types_file(),
        )
    }
}
