//! From references to Bevy's handles, and back.

use std::{any::TypeId, sync::Arc};

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use bevy_asset::{AssetPath, AssetServer, LoadState, LoadedUntypedAsset, RecursiveDependencyLoadState, UntypedHandle};
use bevy_ecs::world::World;
use maquette_core::{AssetKind, Code, DATA_EXTENSION, Diagnostic, Project, Reference, value::Inline};

use super::Served;
use crate::{
    host::HostAssets,
    stage::{Scenes, Stage},
    types::Binding,
};

/// The asset source whose paths are their own content, so that the server shares equal inline assets.
pub(super) const INLINE_SOURCE: &str = "maquette-inline";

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
    pub host: Option<HostAssets>,
    project: Option<Project>,
    /// Whether the server reads another folder than the project's asset root.
    is_elsewhere: bool,
}

impl Handles {
    pub fn new(world: &World, project: &Project, scenes: &Scenes) -> Self {
        let (server, project) = (world.get_resource().cloned(), Some(project.clone()));
        Self {
            server,
            host: world.get_resource().cloned(),
            served: scenes.served.clone(),
            project,
            is_elsewhere: scenes.assets_are_elsewhere,
        }
    }

    pub fn load(&self, asset: TypeId, reference: &str) -> Result<UntypedHandle, Box<Diagnostic>> {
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
        let label = reference.part().map(|part| {
            let model = self.project.as_ref().and_then(|project| project.model(&reference).ok());
            model.and_then(|model| Some(model.part(part)?.label.clone())).unwrap_or(part.into())
        });
        label.into_iter().fold(asset_path(&reference), AssetPath::with_label)
    }

    /// Loads an asset as whatever its file is. `None` if the app has no loader for such files.
    fn load_untyped(&self, reference: &Reference) -> Option<UntypedHandle> {
        let (server, path) = (self.server.as_ref().filter(|_| !self.is_elsewhere)?, self.path(reference.as_str()));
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
                _ = self.load_untyped(reference)
            }
            Loading::Failed(_) => _ = self.load(handle.type_id(), reference.as_str()),
            _ => {}
        }
    }
}

impl Stage {
    /// Loads an asset that no `Handle` field gives a type to. `None` if the app cannot load such assets.
    pub fn load_any(&self, asset: &Reference) -> Option<UntypedHandle> {
        let project = self.library.project();
        let of = match Inline::parse(asset.as_str()) {
            Some(inline) => self.types.schema.find(inline.of)?,
            None if asset.as_str().ends_with(DATA_EXTENSION) => {
                self.library.data_asset(Some(asset), &project.read(&project.path_of(asset).ok()?).ok()?).ok()?.0
            }
            None if asset.kind() == Some(AssetKind::Scene) => return None,
            None => return self.handles.load_untyped(asset),
        };
        let Binding::Asset(_, type_id) = self.types.binding(of) else { return None };
        self.handles.load(*type_id, asset.as_str()).ok()
    }
}

/// The path of an asset's file. It is built from its parts, since Bevy would take a `#` in a name for a label.
pub(crate) fn asset_path(reference: &Reference) -> AssetPath<'static> {
    let path = AssetPath::from_path_buf(reference.path().into());
    reference.realm().map(String::from).into_iter().fold(path, AssetPath::with_source)
}

/// What a path stands for in an asset field, without its label.
pub(super) fn file_of(path: &AssetPath) -> Option<String> {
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
    let path = handle.path()?;
    let (file, Some(label)) = (file_of(path)?, path.label()) else { return file_of(path) };
    let model = project.and_then(|project| project.known_model(&Reference::from_canonical(&file)));
    let part = model.as_ref().and_then(|model| model.part(label)).filter(|part| part.label == label);
    Some(format!("{file}#{}", part.map_or(label, |part| &part.name)))
}
