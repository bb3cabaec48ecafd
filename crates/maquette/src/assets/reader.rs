//! Lets Bevy's asset server read the project, be it a folder, a pack or memory.

use std::{
    io,
    path::Path,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use bevy_app::App;
use bevy_asset::{
    AssetApp, AssetPath, AssetPlugin,
    io::{AssetReader, AssetReaderError, AssetSourceBuilder, AssetSourceId, PathStream, VecReader},
};
use bevy_ecs::resource::Resource;
use hashbrown::HashMap;
use maquette_core::{AssetKind, Model, Project, Reference, Report, Stamp, value::Inline};

use super::handles::{INLINE_SOURCE, file_of};
use crate::settings::base_folder;

/// The files that the server has read, for hot reload. Clones share them.
#[derive(Clone, Default)]
pub(crate) struct Served(Arc<Mutex<HashMap<Reference, Serving>>>);

/// A file as the server last read it.
#[derive(Clone)]
pub(crate) struct Serving {
    pub stamp: Stamp,
    pub model: Option<Arc<Model>>,
}

impl Served {
    pub fn files(&self) -> MutexGuard<'_, HashMap<Reference, Serving>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Clone)]
struct ProjectReader {
    project: Project,
    source: AssetSourceId<'static>,
    served: Served,
}

fn unreadable(report: Report) -> AssetReaderError {
    io::Error::other(report).into()
}

impl ProjectReader {
    fn written(&self, path: &Path) -> String {
        file_of(&AssetPath::from_path(path).with_source(self.source.clone())).unwrap_or_default()
    }

    fn find(&self, path: &Path) -> Result<(Reference, String), AssetReaderError> {
        let asset = self.project.resolve(&self.written(path), None);
        let found = asset.and_then(|asset| Ok((asset.with_part(None), self.project.path_of(&asset)?)));
        found.map_err(|_| AssetReaderError::NotFound(path.into()))
    }

    fn list(&self, path: &Path) -> io::Result<Vec<String>> {
        let folder = self.project.path_of(&Reference::from_canonical(&self.written(path)));
        self.project.source().list(folder.map_err(|_| io::ErrorKind::NotFound)?.trim_end_matches('/'))
    }
}

impl AssetReader for ProjectReader {
    async fn read<'a>(&'a self, path: &'a Path) -> Result<VecReader, AssetReaderError> {
        let project = &self.project;
        if let Some(Inline { of, json }) = Inline::parse(&self.written(path)) {
            return Ok(VecReader::new(format!(r#"{{"type":{},"value":{json}}}"#, serde_json::json!(of)).into()));
        }
        let (asset, file) = self.find(path)?;
        let stamp = project.source().stamp(&file);
        let model = if asset.kind() == Some(AssetKind::Model) { project.model(&asset).ok() } else { None };
        self.served.files().insert(asset.clone(), Serving { stamp, model: model.clone() });
        // Bevy looks for a model's other files beside the path that it asked for. Where that is not where they are, they
        // are embedded.
        let has_moved =
            || project.catalog().is_ok_and(|all| all.at(asset.as_str()).is_some_and(|it| !it.was.is_empty()));
        let needs_embedding = |model: &Arc<Model>| {
            (has_moved() || self.written(path) != asset.as_str()) && !model.files(project).is_empty()
        };
        let bytes = match model.filter(needs_embedding) {
            Some(model) => model.self_contained(project),
            None => project.read(&file).map(Arc::unwrap_or_clone),
        };
        bytes.map(VecReader::new).map_err(unreadable)
    }

    async fn read_meta<'a>(&'a self, path: &'a Path) -> Result<VecReader, AssetReaderError> {
        let (asset, file) = self.find(path)?;
        // Other engines' descriptors have the same ending.
        let is_bevys = |meta: &Arc<Vec<u8>>| String::from_utf8_lossy(meta).contains("meta_format_version");
        if let Some(meta) = self.project.source().read(&format!("{file}.meta")).ok().filter(is_bevys) {
            return Ok(VecReader::new(Arc::unwrap_or_clone(meta)));
        }
        // Bevy takes an image's format from the path, which an ID lacks and a pack has made untrue.
        let stored = Path::new(self.project.packed_name(&asset).unwrap_or(&file)).extension();
        let is_misnamed =
            stored.map(|it| it.to_ascii_lowercase()) != path.extension().map(|it| it.to_ascii_lowercase());
        if asset.kind() != Some(AssetKind::Image) || !is_misnamed {
            return Err(AssetReaderError::NotFound(path.into()));
        }
        let format = if stored.is_some_and(|it| it == "ktx2") { "Format(Ktx2)" } else { "Guess" };
        let settings =
            format!(r#"format: {format}, is_srgb: true, sampler: Default, asset_usage: ("MAIN_WORLD | RENDER_WORLD")"#);
        let load = format!(r#"Load(loader: "bevy_image::image_loader::ImageLoader", settings: ({settings}))"#);
        Ok(VecReader::new(format!(r#"(meta_format_version: "1.0", asset: {load})"#).into()))
    }

    async fn read_directory<'a>(&'a self, path: &'a Path) -> Result<Box<PathStream>, AssetReaderError> {
        let names = self.list(path)?.into_iter().filter(|name| !name.starts_with('.') && !name.ends_with(".meta"));
        let paths: Vec<_> = names.map(|name| path.join(name.trim_end_matches('/'))).collect();
        Ok(Box::new(bevy_tasks::futures_lite::stream::iter(paths)))
    }

    async fn is_directory<'a>(&'a self, path: &'a Path) -> Result<bool, AssetReaderError> {
        Ok(self.find(path).is_err() && self.list(path).is_ok())
    }
}

/// What the plugin has set up for the asset server while the app was built.
#[derive(Resource, Default)]
pub(crate) struct AssetRoots {
    /// `None` if it could not be opened then.
    pub project: Option<Project>,
    pub(super) served: Served,
    /// Whether `AssetPlugin` came first, and reads another folder than the project's asset root.
    pub(super) is_server_elsewhere: bool,
}

impl AssetRoots {
    /// Makes the asset server read the project's roots, unless it is too late for that.
    pub fn register(app: &mut App, project: Project) -> Self {
        let served = Served::default();
        let folder = project.folder().and_then(|folder| std::path::absolute(folder).ok());
        let manifest = project.manifest();
        if let Some(plugin) = app.get_added_plugins::<AssetPlugin>().first() {
            let read = base_folder().join(&plugin.file_path).canonicalize().ok();
            let is_server_elsewhere =
                folder.is_none_or(|folder| read != folder.join(&manifest.assets).canonicalize().ok());
            return Self { project: Some(project), served, is_server_elsewhere };
        }

        let mut sources = vec![(AssetSourceId::Default, Some(&manifest.assets)), (INLINE_SOURCE.into(), None)];
        sources.extend(manifest.realms.iter().map(|(realm, root)| (realm.clone().into(), Some(root))));
        for (source, root) in sources {
            let reader = ProjectReader { project: project.clone(), source: source.clone(), served: served.clone() };
            let reader = move || Box::new(reader.clone()) as _;
            // A folder keeps Bevy's writer and watcher.
            let builder = match folder.as_ref().zip(root) {
                Some((folder, root)) => {
                    AssetSourceBuilder::platform_default(&folder.join(root).to_string_lossy(), None).with_reader(reader)
                }
                None => AssetSourceBuilder::new(reader),
            };
            app.register_asset_source(source, builder);
        }
        Self { project: Some(project), served, is_server_elsewhere: false }
    }
}
