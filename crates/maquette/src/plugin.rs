//! The plugin, and what an app tells it before it runs.

use std::{
    any::TypeId,
    path::{Path, PathBuf},
    sync::Arc,
};

use bevy_app::{App, Plugin};
use bevy_transform::components::Transform;
use maquette_core::{Folder, MANIFEST, Project, Report, Source};

use crate::{
    Annotation, TypeFilter, annotations::ForeignAnnotations, assets, spawn::Spawner, stage::Scenes, types::Gathered,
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
}

/// The project is the game's own folder if that has a `maquette.toml`, and otherwise the `assets` folder in it.
impl Default for MaquettePlugin {
    fn default() -> Self {
        let base = base_folder();
        Self::in_folder(if base.join(MANIFEST).exists() { base } else { base.join("assets") })
    }
}

/// The folder that Bevy's own `assets` folder counts from.
pub(crate) fn base_folder() -> PathBuf {
    #[cfg(not(target_arch = "wasm32"))]
    return bevy_asset::io::file::FileAssetReader::get_base_path();
    #[cfg(target_arch = "wasm32")]
    return PathBuf::new();
}

impl MaquettePlugin {
    /// Uses the project in a folder.
    pub fn in_folder(folder: impl Into<PathBuf>) -> Self {
        Self::from_source(Folder(folder.into()))
    }

    /// Uses a project from anywhere, such as [`Memory`](maquette_core::Memory).
    pub fn from_source(source: impl Source) -> Self {
        Self { source: Arc::new(source), filter: TypeFilter::default(), skips_unknown: false }
    }

    /// Limits the types that files may use.
    pub fn with_filter(self, filter: TypeFilter) -> Self {
        Self { filter, ..self }
    }

    /// Skips unknown types and fields with a warning, where they would be errors.
    pub fn skipping_unknown(self) -> Self {
        Self { skips_unknown: true, ..self }
    }
}

impl Plugin for MaquettePlugin {
    fn build(&self, app: &mut App) {
        // A project that cannot be opened is reported by the first call that needs it.
        let project = Project::from_source(self.source.clone());
        let assets_are_elsewhere = project.is_ok_and(|project| assets::share_roots(app, &project));
        app.register_type::<Transform>()
            .init_resource::<ForeignAnnotations>()
            .init_resource::<Spawner>()
            .add_systems(bevy_app::Last, crate::commands::despawn_abandoned)
            .insert_resource(Scenes {
                settings: self.clone(),
                assets_are_elsewhere,
                stage: None,
                prepared: Default::default(),
            });
    }
}

/// What an [`App`] can say about its types.
pub trait AppScenes {
    /// Annotates a type that you cannot put attributes on.
    fn annotate<T: 'static>(&mut self, annotation: impl Annotation) -> &mut Self;

    /// Annotates a member of such a type: a field, a variant, or a variant's field as `"Variant.field"`.
    fn annotate_member<T: 'static>(&mut self, member: &str, annotation: impl Annotation) -> &mut Self;

    /// Writes the app's types to a types file, so that tools know them without compiling the game. Put it in the
    /// project's folder, with a name that ends in `.types.json`. An unchanged file is not touched.
    fn export_types(&mut self, path: impl AsRef<Path>) -> Result<(), Report>;
}

impl AppScenes for App {
    fn annotate<T: 'static>(&mut self, annotation: impl Annotation) -> &mut Self {
        self.annotate_member::<T>("", annotation)
    }

    fn annotate_member<T: 'static>(&mut self, member: &str, annotation: impl Annotation) -> &mut Self {
        self.world_mut().get_resource_or_init::<ForeignAnnotations>().add(TypeId::of::<T>(), member, annotation);
        self
    }

    fn export_types(&mut self, path: impl AsRef<Path>) -> Result<(), Report> {
        let filter = Scenes::of(self.world())?.settings.filter.clone();
        let schema = Gathered::from_registry(self.world_mut()).into_schema(&filter)?;
        maquette_core::files::write(path.as_ref(), schema.to_types_file())
    }
}
