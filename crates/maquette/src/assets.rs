//! Asset references in components, and their way to Bevy's asset server.

use std::{any::TypeId, path::Path, sync::Arc};

use bevy_app::App;
use bevy_asset::{
    AssetApp, AssetLoadError, AssetPath, AssetPlugin, AssetServer, LoadState, LoadedUntypedAsset,
    RecursiveDependencyLoadState, UntypedHandle,
    io::{AssetSourceBuilder, AssetSourceId},
};
use bevy_ecs::world::World;
use bevy_reflect::{Reflect, reflect_trait, std_traits::ReflectDefault};
use maquette_core::{Code, Diagnostic, Project, Reference};

use crate::Usage;

/// A field that names a scene, such as the level behind a door. Give it a [`Usage`](crate::Usage).
/// It is empty when unset, and otherwise counts from the asset root.
#[derive(Reflect, Clone, Debug, Default, PartialEq, Eq, Hash)]
#[reflect(Default, Clone, PartialEq, Hash)]
pub struct SceneRef(pub String);

/// A field that names any asset without holding it, for what the game loads itself.
/// It is empty when unset, and otherwise counts from the asset root.
#[derive(Reflect, Clone, Debug, Default, PartialEq, Eq, Hash)]
#[reflect(Default, Clone, PartialEq, Hash)]
pub struct AssetRef(pub String);

/// Lets a component name assets that it works out from its fields. Add `#[reflect(ComputedReferences)]` to the type.
///
/// ```
/// # use {bevy_ecs::prelude::*, bevy_reflect::prelude::*, maquette::prelude::*};
/// #[derive(Component, Reflect, Default)]
/// #[reflect(Component, Default, ComputedReferences)]
/// struct Faction(String);
///
/// impl ComputedReferences for Faction {
///     fn references(&self) -> Vec<(String, Usage)> {
///         vec![(format!("banners/{}.png", self.0), Usage::Load)]
///     }
/// }
/// ```
#[reflect_trait]
pub trait ComputedReferences {
    /// References from the asset root, each with any usage but [`Usage::Instantiate`].
    fn references(&self) -> Vec<(String, Usage)>;
}

pub(crate) enum Loading {
    Underway,
    Done,
    Failed(Arc<AssetLoadError>),
}

/// Turns references into handles.
#[derive(Clone, Default)]
pub(crate) struct Handles {
    server: Option<AssetServer>,
    /// Whether the server reads another folder than the project's asset root.
    is_elsewhere: bool,
}

impl Handles {
    pub fn new(world: &World, is_elsewhere: bool) -> Self {
        Self { server: world.get_resource().cloned(), is_elsewhere }
    }

    pub fn load(&self, asset: TypeId, reference: &str) -> Result<UntypedHandle, Box<Diagnostic>> {
        let unloadable = |hint: &str| {
            let message = format!("`{reference}` cannot be loaded, as no asset server reads its folder");
            Box::new(Diagnostic::error(Code::InvalidCall, message).hint(hint))
        };
        let server = self.server.as_ref().ok_or_else(|| unloadable("add Bevy's `AssetPlugin` to the app"))?;
        let path = asset_path(&Reference::from_canonical(reference));
        if self.is_elsewhere || server.get_source(path.source()).is_err() {
            return Err(unloadable("add `MaquettePlugin` before `DefaultPlugins` or `AssetPlugin`"));
        }
        Ok(server.load_builder().load_erased(asset, path))
    }

    /// Loads an asset as whatever its file is. `None` if the app has no loader for such files.
    pub fn load_any(&self, reference: &Reference) -> Option<UntypedHandle> {
        let (server, path) = (self.server.as_ref().filter(|_| !self.is_elsewhere)?, asset_path(reference));
        server.get_source(path.source()).ok()?;
        // A loader that is only announced gives no answer yet.
        let has_loader =
            bevy_tasks::futures::now_or_never(server.get_path_asset_loader(&path)).is_none_or(|it| it.is_ok());
        has_loader.then(|| server.load_builder().load_untyped(path).untyped())
    }

    pub fn state(&self, handle: &UntypedHandle) -> Loading {
        match self.server.as_ref().and_then(|server| server.get_load_states(handle)) {
            Some((LoadState::Failed(error), ..) | (.., RecursiveDependencyLoadState::Failed(error))) => {
                Loading::Failed(error)
            }
            Some((LoadState::Loaded, _, RecursiveDependencyLoadState::Loaded)) | None => Loading::Done,
            Some(_) => Loading::Underway,
        }
    }

    /// Loads an asset again, if it failed.
    pub fn retry(&self, reference: &Reference, handle: &UntypedHandle) {
        match self.state(handle) {
            Loading::Failed(_) if handle.type_id() == TypeId::of::<LoadedUntypedAsset>() => {
                _ = self.load_any(reference)
            }
            Loading::Failed(_) => _ = self.load(handle.type_id(), reference.as_str()),
            _ => {}
        }
    }
}

/// Built from its parts, since Bevy would take a `#` in a file's name for a label.
fn asset_path(reference: &Reference) -> AssetPath<'static> {
    let mut path = AssetPath::from_path_buf(reference.path().into());
    if let Some(realm) = reference.realm() {
        path = path.with_source(realm.to_owned());
    }
    if let Some(part) = reference.part() {
        path = path.with_label(part.to_owned());
    }
    path
}

/// The reference that a handle was loaded by. A handle that code made has none.
pub(crate) fn reference_of(handle: &UntypedHandle) -> Option<String> {
    let path = handle.path()?;
    let realm = path.source().as_str().map_or(String::new(), |realm| format!("//{realm}/"));
    let part = path.label().map_or(String::new(), |part| format!("#{part}"));
    Some(format!("{realm}{}{part}", path.path().to_string_lossy().replace('\\', "/")))
}

/// Makes the asset server read the project's roots. Gives `true` if it is too late for that, and the server reads
/// another folder.
pub(crate) fn share_roots(app: &mut App, project: &Project) -> bool {
    let Some(folder) = project.folder().and_then(|folder| std::path::absolute(folder).ok()) else { return false };
    let manifest = project.manifest();
    if let Some(plugin) = app.get_added_plugins::<AssetPlugin>().first() {
        let served = crate::plugin::base_folder().join(&plugin.file_path);
        return served.canonicalize().ok() != folder.join(&manifest.assets).canonicalize().ok();
    }
    let source = |root: &Path| AssetSourceBuilder::platform_default(&root.to_string_lossy(), None);
    app.register_asset_source(AssetSourceId::Default, source(&folder.join(&manifest.assets)));
    for (realm, root) in &manifest.realms {
        app.register_asset_source(realm.clone(), source(&folder.join(root)));
    }
    false
}
