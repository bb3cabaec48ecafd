//! From references to Bevy's handles, and back.

use std::{any::TypeId, sync::Arc};

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use bevy_asset::{AssetPath, AssetServer, LoadState, LoadedUntypedAsset, RecursiveDependencyLoadState, UntypedHandle};
use bevy_ecs::world::World;
use maquette_core::{
    Code, DATA_EXTENSION, Diagnostic, Project, Reference, internal::format::is_fileless_asset, value::Inline,
};

use super::{AssetRoots, AssetTypes, HostAssets, MadeAssets, reader::Served};

/// The asset source whose paths are their own content, so that the server shares equal inline assets.
pub(super) const INLINE_SOURCE: &str = "maquette-inline";

/// How far an asset has come.
#[derive(Clone)]
pub(crate) enum Loading {
    Underway,
    Done,
    Failed(Arc<dyn std::error::Error + Send + Sync>),
}

/// Turns references into handles.
#[derive(Clone, Default)]
pub(crate) struct Handles {
    pub server: Option<AssetServer>,
    pub served: Served,
    pub made: Arc<MadeAssets>,
    pub host: Option<HostAssets>,
    project: Option<Project>,
    /// Whether the server reads another folder than the project's asset root.
    is_elsewhere: bool,
}

impl Handles {
    pub fn new(world: &World, project: &Project) -> Self {
        let roots = world.resource::<AssetRoots>();
        Self {
            server: world.get_resource().cloned(),
            served: roots.served.clone(),
            made: Arc::new(MadeAssets::new(world.resource::<AssetTypes>().clone())),
            host: world.get_resource().cloned(),
            project: Some(project.clone()),
            is_elsewhere: roots.is_server_elsewhere,
        }
    }

    pub fn load(&self, asset: TypeId, reference: &str) -> Result<UntypedHandle, Box<Diagnostic>> {
        if is_fileless_asset(reference) {
            let unknown = || UntypedHandle::default_for_type(asset);
            return Ok(self.made.handle(asset, reference).unwrap_or_else(unknown));
        }
        let unloadable = |hint: &str| {
            let name = Inline::parse(reference).map_or(reference, |inline| inline.of);
            let message = format!("`{name}` cannot be loaded, as no asset server reads this project");
            Box::new(Diagnostic::error(Code::InvalidCall, message).hint(hint))
        };
        let server = self.server.as_ref().ok_or_else(|| unloadable("add Bevy's `AssetPlugin` to the app"))?;
        let path = self.path(reference);
        if self.is_elsewhere || server.get_source(path.source()).is_err() {
            return Err(unloadable("add `MaquettePlugin` before `DefaultPlugins` or `AssetPlugin`"));
        }
        Ok(server.load_builder().load_erased(asset, path))
    }

    fn path(&self, reference: &str) -> AssetPath<'static> {
        if Inline::parse(reference).is_some() {
            let name = BASE64_URL_SAFE_NO_PAD.encode(reference) + DATA_EXTENSION;
            return AssetPath::from_path_buf(name.into()).with_source(INLINE_SOURCE);
        }
        let reference = Reference::from_canonical(reference);
        let Some(part) = reference.part() else { return asset_path(&reference) };
        // Bevy labels a model's parts by number, where references go by name.
        let model = self.project.as_ref().and_then(|project| project.model(&reference).ok());
        let label = model.and_then(|model| Some(model.part(part)?.label.clone()));
        asset_path(&reference).with_label(label.unwrap_or_else(|| part.into()))
    }

    /// Loads an asset as whatever its file is. `None` if the app has no loader for such files.
    pub fn load_untyped(&self, reference: &Reference) -> Option<UntypedHandle> {
        let server = self.server.as_ref().filter(|_| !self.is_elsewhere)?;
        let path = self.path(reference.as_str());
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
        if !matches!(self.state(handle), Loading::Failed(_)) {
            return;
        }
        // Asking again restarts the load behind the handle that the caller holds.
        if handle.type_id() == TypeId::of::<LoadedUntypedAsset>() {
            self.load_untyped(reference);
        } else if let Some(server) = &self.server {
            drop(server.load_builder().load_erased(handle.type_id(), self.path(reference.as_str())));
        }
    }
}

/// The path of an asset's file. It is built from its parts, since Bevy would take a `#` in a name for a label.
pub(crate) fn asset_path(reference: &Reference) -> AssetPath<'static> {
    let path = AssetPath::from_path_buf(reference.path().into());
    match reference.realm() {
        Some(realm) => path.with_source(realm.to_owned()),
        None => path,
    }
}

/// What a path stands for in an asset field, without its label.
pub(crate) fn file_of(path: &AssetPath) -> Option<String> {
    let file = path.path().to_string_lossy().replace('\\', "/");
    match path.source().as_str() {
        Some(INLINE_SOURCE) => {
            String::from_utf8(BASE64_URL_SAFE_NO_PAD.decode(file.strip_suffix(DATA_EXTENSION)?).ok()?).ok()
        }
        Some(realm) => Some(format!("//{realm}/{file}")),
        None => Some(file),
    }
}

/// The reference that a handle was loaded by. A handle that code made has none.
pub(crate) fn reference_of(project: Option<&Project>, handle: &UntypedHandle) -> Option<String> {
    reference_at(project, handle.path()?)
}

/// The reference that a path of Bevy's stands for.
pub(crate) fn reference_at(project: Option<&Project>, path: &AssetPath) -> Option<String> {
    let file = file_of(path)?;
    let Some(label) = path.label() else { return Some(file) };
    let model = project.and_then(|project| project.known_model(&Reference::from_canonical(&file)));
    let part = model.as_ref().and_then(|model| model.part(label)).filter(|part| part.label == label);
    Some(format!("{file}#{}", part.map_or(label, |part| &part.name)))
}
