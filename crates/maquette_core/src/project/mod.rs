//! A project: its settings, its asset roots, and the files in them.

mod catalog;
mod manifest;
mod model;
mod resolve;
mod scene_text;

use std::{
    io,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
};

pub use catalog::{AssetId, CATALOG, Catalog, Record};
use hashbrown::{HashMap, HashSet};
pub use manifest::{Budgets, MANIFEST, Manifest};
pub use model::{Model, ModelPart};

use crate::{
    AssetKind, Code, Diagnostic, Folder, Reference, Report, Source, Stamp, did_you_mean, files, limits,
    pack::{self, Pack},
    source::join,
};

/// The ending of a types file's name.
pub const TYPES_EXTENSION: &str = ".types.json";

/// The file in which the editor notes the scene that was last open. The file stays out of git.
pub const LAST_OPEN: &str = ".maquette/local/last-open.txt";

/// A folder of scenes, types and assets, or a pack of one. Clones share what has been looked up.
#[derive(Clone)]
pub struct Project {
    source: Arc<dyn Source>,
    manifest: Arc<Manifest>,
    pack: Option<Arc<Pack>>,
    kept: Arc<Kept>,
}

#[derive(Default)]
struct Kept {
    catalog: Mutex<Option<Result<Arc<Catalog>, Report>>>,
    derived_ids: Mutex<Option<HashMap<AssetId, Reference>>>,
    models: Mutex<HashMap<Reference, (Stamp, Arc<Model>)>>,
    /// Names are matched against listings, so that letter case counts on every file system.
    listings: Mutex<HashMap<String, Arc<HashSet<String>>>>,
}

impl Project {
    /// Opens a folder.
    pub fn open(folder: impl Into<PathBuf>) -> Result<Self, Report> {
        Self::from_source(Folder(folder.into()))
    }

    /// The project that a file lies in: the nearest folder above it with a manifest, or else with a types file.
    pub fn around(file: &Path) -> Option<Self> {
        let file = std::path::absolute(file).ok()?;
        let folders = || file.ancestors().skip(1);
        if let Some(folder) = folders().find(|folder| folder.join(MANIFEST).is_file()) {
            return Self::open(folder).ok();
        }
        let has_types = |project: &Self| project.types_files().is_ok_and(|all| !all.is_empty());
        folders().filter_map(|folder| Self::open(folder).ok()).find(has_types)
    }

    /// The reference to a file on disk, if it lies in the asset root or in a realm.
    pub fn reference_to(&self, file: &Path) -> Option<Reference> {
        let file = std::path::absolute(file).ok()?;
        let realms = self.manifest.realms.iter().map(|(realm, folder)| (format!("//{realm}/"), folder));
        realms.chain([(String::new(), &self.manifest.assets)]).find_map(|(prefix, folder)| {
            let inside = file.strip_prefix(std::path::absolute(self.folder()?.join(folder)).ok()?).ok()?;
            Reference::parse(&format!("{prefix}{}", inside.to_string_lossy()), None).ok()
        })
    }

    /// Opens any tree of files.
    pub fn from_source(source: impl Source) -> Result<Self, Report> {
        if let Some(folder) = source.folder().filter(|folder| !folder.is_dir()) {
            let missing = Diagnostic::error(Code::NotFound, format!("there is no folder `{}`", folder.display()));
            return Err(missing.hint("name the project's folder, or make one with `maquette new`").into());
        }
        if let Some(folder) = source.folder() {
            files::finish_interrupted(folder)?;
        }
        let (source, pack): (Arc<dyn Source>, _) = match read_if_present(&source, pack::INDEX)? {
            Some(index) => {
                let pack = Arc::new(Pack::open(source, &index)?);
                (pack.clone(), Some(pack))
            }
            None => (Arc::new(source), None),
        };
        let manifest = match read_if_present(&*source, MANIFEST)? {
            Some(bytes) => Manifest::parse(&bytes).map_err(|diagnostic| diagnostic.in_file(MANIFEST))?,
            None => Manifest::default(),
        };
        Ok(Self { source, manifest: Arc::new(manifest), pack, kept: Arc::default() })
    }

    /// Whether it was opened from a pack.
    pub fn is_pack(&self) -> bool {
        self.pack.is_some()
    }

    /// In a pack, the name of the file in [`pack::DATA`] that holds an asset. Its ending tells the format.
    pub fn packed_name(&self, asset: &Reference) -> Option<&str> {
        self.pack.as_ref()?.name_of(&self.path_of(asset).ok()?)
    }

    /// Its settings.
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// Where it is on disk, if it is.
    pub fn folder(&self) -> Option<&Path> {
        self.source.folder()
    }

    /// The bytes of a file, by its path from the project.
    pub fn read(&self, path: &str) -> Result<Arc<Vec<u8>>, Report> {
        read_file(&*self.source, path)
    }

    /// Where its bytes come from.
    pub fn source(&self) -> &dyn Source {
        &*self.source
    }

    /// The state of an asset's file, and of whatever else its [scene text](Self::scene_text) is made from. Hot reload
    /// reads a scene again when this changes.
    pub fn stamp(&self, reference: &Reference) -> Stamp {
        let stamp = self.path_of(reference).map(|path| self.source.stamp(&path)).unwrap_or_default();
        // A model's import scale is in the catalog.
        if AssetKind::of_file(reference.path()) == Some(AssetKind::Model) {
            Stamp::of((stamp, self.source.stamp(CATALOG)))
        } else {
            stamp
        }
    }

    /// The scene that was last open in the editor, if it still exists.
    #[doc(hidden)]
    pub fn last_open(&self) -> Option<String> {
        let written = String::from_utf8_lossy(&self.source.read(LAST_OPEN).ok()?).trim().to_owned();
        self.resolve(&written, None).ok().map(|_| written)
    }

    /// The scene to start with: the one asked for, else `default_scene`, else the last open in the editor, else the
    /// first.
    pub fn startup_scene(&self, asked: Option<&str>) -> Result<String, Report> {
        let first = || self.scenes(&mut Report::default()).first().map(Reference::to_string);
        let named =
            [asked, self.manifest.default_scene.as_deref()].into_iter().flatten().find(|scene| !scene.is_empty());
        named.map(String::from).or_else(|| self.last_open()).or_else(first).ok_or_else(|| {
            Diagnostic::error(Code::NotFound, "the project has no scene")
                .hint("add a `.scene.json` file to its assets")
                .into()
        })
    }

    /// The names of its types files, sorted.
    pub fn types_files(&self) -> Result<Vec<String>, Report> {
        let mut names = self.source.list("").map_err(|error| unreadable(".", &error))?;
        names.retain(|name| name.ends_with(TYPES_EXTENSION) && !name.starts_with('.'));
        names.sort();
        Ok(names)
    }

    /// Every scene in the asset root and the realms, sorted. A root that cannot be read goes into `report`.
    pub fn scenes(&self, report: &mut Report) -> Vec<Reference> {
        let mut scenes = self.assets(report);
        scenes.retain(Reference::is_scene_file);
        scenes
    }

    /// Like [`scenes`](Self::scenes), for files of any kind.
    pub fn assets(&self, report: &mut Report) -> Vec<Reference> {
        self.assets_and_folders(report).into_iter().filter(|asset| !asset.is_folder()).collect()
    }

    /// Like [`assets`](Self::assets), with the [folders](Reference::is_folder).
    pub fn assets_and_folders(&self, report: &mut Report) -> Vec<Reference> {
        let realms = self.manifest.realms.iter().map(|(realm, folder)| (format!("//{realm}/"), folder));
        let mut seen = HashSet::new();
        let is_alone = self.manifest.realms.is_empty();
        let mut assets = Vec::new();
        // Realms first: where one lies inside the asset root, its files belong to it.
        for (prefix, folder) in realms.chain([(String::new(), &self.manifest.assets)]) {
            match self.source.walk_with_folders(folder) {
                Ok(paths) => {
                    for path in without_own_files(folder, paths) {
                        if is_alone || seen.insert(join(folder, &path)) {
                            assets.push(Reference::from_canonical(&format!("{prefix}{path}")));
                        }
                    }
                }
                Err(error) if error.kind() == io::ErrorKind::NotFound => report.push(
                    Diagnostic::error(Code::NotFound, format!("there is no folder `{folder}`"))
                        .in_file(MANIFEST)
                        .hint("create it, or correct `assets` or `[realms]`"),
                ),
                Err(error) => report.push(unreadable(folder, &error)),
            }
        }
        assets.sort_unstable();
        assets
    }

    /// The path of an asset's file from the project, whether or not it exists.
    pub fn path_of(&self, reference: &Reference) -> Result<String, Box<Diagnostic>> {
        Ok(join(self.root_of(reference)?, reference.path()))
    }

    /// Checks that an asset's file exists, in just that letter case.
    pub fn find(&self, reference: &Reference) -> Result<(), Box<Diagnostic>> {
        let root = self.root_of(reference)?;
        let mut folder = root.to_owned();
        for step in reference.path().split_inclusive('/') {
            // A listing may be older than the file, so a miss looks again.
            if !self.listing(&folder, false)?.contains(step) {
                let names = self.listing(&folder, true)?;
                if !names.contains(step) {
                    return Err(Box::new(self.not_found(reference, &folder, step, &names)));
                }
            }
            folder = join(&folder, step.trim_end_matches('/'));
        }
        Ok(())
    }

    /// Makes it notice files that were deleted or renamed, and changes to the catalog.
    pub fn refresh(&self) {
        self.kept.listings.lock().unwrap_or_else(PoisonError::into_inner).clear();
        *self.kept.catalog.lock().unwrap_or_else(PoisonError::into_inner) = None;
        *self.kept.derived_ids.lock().unwrap_or_else(PoisonError::into_inner) = None;
    }

    fn root_of(&self, reference: &Reference) -> Result<&str, Box<Diagnostic>> {
        let Some(realm) = reference.realm() else { return Ok(&self.manifest.assets) };
        self.manifest.realms.get(realm).map(String::as_str).ok_or_else(|| {
            let hint = did_you_mean(realm, self.manifest.realms.keys());
            let missing = Diagnostic::error(Code::NotFound, format!("`{reference}` is in the unknown realm `{realm}`"));
            Box::new(missing.hint(hint.unwrap_or_else(|| "add its folder under `[realms]` in maquette.toml".into())))
        })
    }

    /// The names in a folder, as last listed or with `again` as they are now. A missing folder has none.
    fn listing(&self, folder: &str, again: bool) -> Result<Arc<HashSet<String>>, Box<Diagnostic>> {
        let mut listings = self.kept.listings.lock().unwrap_or_else(PoisonError::into_inner);
        if !again && let Some(names) = listings.get(folder) {
            return Ok(names.clone());
        }
        let names: Arc<HashSet<String>> = match self.source.list(folder) {
            Ok(names) => Arc::new(names.into_iter().collect()),
            Err(error) if is_absence(&error) => Arc::default(),
            Err(error) => return Err(Box::new(unreadable(folder, &error))),
        };
        listings.insert(folder.into(), names.clone());
        Ok(names)
    }

    fn not_found(&self, reference: &Reference, folder: &str, step: &str, names: &HashSet<String>) -> Diagnostic {
        let searched = self.folder().unwrap_or(Path::new(".")).join(folder);
        let lower = step.to_lowercase();
        let hint = match names.iter().find(|name| name.len() == step.len() && name.to_lowercase() == lower) {
            Some(name) => format!("letter case counts on every system: did you mean `{name}`?"),
            None => did_you_mean(step, names).unwrap_or_else(|| {
                "a reference counts from the asset root, or from its own file if it starts with `./` or `../`".into()
            }),
        };
        let message = format!("`{reference}` was not found: the folder `{}` has no `{step}`", searched.display());
        Diagnostic::error(Code::NotFound, message).hint(hint)
    }
}

/// The bytes of a file, or a report that says why not.
pub fn read_file(source: &dyn Source, path: &str) -> Result<Arc<Vec<u8>>, Report> {
    source.read(path).map_err(|error| unreadable(path, &error).into())
}

/// Like [`read_file`], but a missing file is no error.
pub fn read_if_present(source: &dyn Source, path: &str) -> Result<Option<Arc<Vec<u8>>>, Report> {
    match source.read(path) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(error) if is_absence(&error) => Ok(None),
        Err(error) => Err(unreadable(path, &error).into()),
    }
}

fn is_absence(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

/// Of the paths below a root, those that are assets: no descriptors, no settings or types, and nothing in a pack.
fn without_own_files(root: &str, mut paths: Vec<String>) -> Vec<String> {
    let is_pack = |folder: &&str| folder.ends_with('/');
    let packs: Vec<String> =
        paths.iter().filter_map(|path| path.strip_suffix(pack::INDEX)).filter(is_pack).map(String::from).collect();
    paths.retain(|path| {
        let is_setting = root.is_empty()
            && !path.contains('/')
            && (path == MANIFEST || path.ends_with(TYPES_EXTENSION) || path.ends_with(".schema.json"));
        !is_setting && !path.ends_with(".meta") && !packs.iter().any(|pack| path.starts_with(pack))
    });
    paths
}

fn unreadable(path: &str, error: &io::Error) -> Diagnostic {
    // A pack's source gives its own diagnostic inside the error.
    if let Some(told) = error.get_ref().and_then(|inner| inner.downcast_ref::<Report>()?.diagnostics().first()) {
        return told.clone();
    }
    let diagnostic = match error.kind() {
        io::ErrorKind::FileTooLarge => {
            Diagnostic::error(Code::Limit, format!("the file is over {} GiB", limits::FILE_BYTES >> 30))
                .hint("split it into several scenes")
        }
        io::ErrorKind::NotFound => Diagnostic::error(Code::NotFound, format!("`{path}` is gone")).hint("restore it"),
        _ => Diagnostic::error(Code::Io, format!("`{path}` could not be read"))
            .caused_by(error)
            .hint("check its permissions"),
    };
    diagnostic.in_file(path)
}
