//! The asset catalog, and the file operations that keep it true.
//!
//! ```
//! use maquette_core::{Project, files};
//! use maquette_tools::Assets;
//!
//! let folder = tempfile::tempdir().unwrap();
//! let main = folder.path().join("main.scene.json");
//! files::write(folder.path().join("gun.scene.json"), r#"{ "maquette": 2 }"#)?;
//! files::write(&main, r#"{ "maquette": 2, "instance": "gun.scene.json" }"#)?;
//! Assets::open(&Project::open(folder.path())?)?.move_to("gun.scene.json", "prefabs/")?;
//! assert!(std::fs::read_to_string(main).unwrap().contains("prefabs/gun.scene.json"));
//! # Ok::<(), maquette_core::Report>(())
//! ```

mod adopt;
mod copy;
mod list;
mod list_addresses;
mod moves;
mod recognise;
mod references;
mod scan;
mod trash;
mod uses;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

pub use adopt::{Descriptors, count_descriptors};
pub use list::{AssetInfo, list_assets};
use maquette_core::{
    AssetId, AssetKind, CATALOG, Catalog, Code, Diagnostic, Library, MANIFEST, Project, Record, Reference, Report,
    TYPES_EXTENSION, internal::read_if_present, pack::INDEX,
};
pub use scan::{ScanResult, scan};
use serde::Serialize;
pub use uses::Uses;

use crate::batch::{FileChange, is_document, write_unless_changed};

/// The files that make git merge the catalog line by line, and leave out what is one machine's.
#[doc(hidden)]
pub const GIT_FILES: [(&str, &str); 2] =
    [(".maquette/.gitattributes", "catalog.jsonl merge=union\n"), (".maquette/.gitignore", "/local/\n/trash/\n")];

/// The ending of a file that describes the asset beside it, for Bevy or for another engine.
const SIDECAR: &str = ".meta";

/// A project's folder, freshly [scanned](scan), for one operation. That is carried out whole or not at all.
pub struct Assets {
    library: Library,
    folder: PathBuf,
    /// The catalog's file as it was read.
    catalog_bytes: Option<Arc<Vec<u8>>>,
    catalog: Arc<Catalog>,
    report: Report,
}

/// An asset's change of place. `from` is empty for what is new, and `to` for what has gone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[expect(missing_docs, reason = "the type's text covers them")]
#[non_exhaustive]
pub struct Move {
    pub id: AssetId,
    pub from: String,
    pub to: String,
}

/// What an operation did.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct AssetChanges {
    /// The files and folders that it concerned.
    pub assets: Vec<Move>,
    /// The paths of the files whose text it changed, or that it deleted.
    pub files: Vec<String>,
    /// The files that still refer to what it removed.
    pub users: Vec<Reference>,
    /// Its warnings.
    #[serde(skip)]
    pub report: Report,
}

impl Assets {
    /// Scans a project, which writes its catalog if it has none.
    pub fn open(project: &Project) -> Result<Self, Report> {
        let folder = folder_of(project)?.into();
        let library = Library::open(project.clone())?;
        let report = scan(project)?.report;
        Ok(Self {
            library,
            folder,
            catalog_bytes: read_if_present(project.source(), CATALOG)?,
            catalog: project.catalog()?,
            report,
        })
    }

    /// Sets what a model's lengths are multiplied by wherever it is an instance.
    pub fn set_scale(self, model: &str, scale: f32) -> Result<AssetChanges, Report> {
        let model = self.find(model)?.of_kind(AssetKind::Model)?;
        if !(scale.is_finite() && scale > 0.0) {
            return Err(Report::invalid_call(format!("{scale} is no import scale"), "give a number above 0"));
        }
        let record = self.catalog.record_for(model.as_str());
        let record = Record { scale: Some(scale), rescaled: record.rescaled + 1, ..record };
        let assets = vec![Move { id: record.id, from: record.path.clone(), to: record.path.clone() }];
        self.commit(vec![record], &[], Vec::new(), AssetChanges { assets, ..AssetChanges::default() })
    }

    fn project(&self) -> &Project {
        self.library.project()
    }

    /// The file or the folder that a path, a former path or an ID names.
    fn find(&self, written: &str) -> Result<Reference, Report> {
        let file = self.project().resolve(written, None).map_err(|missing| Report::from(*missing));
        let asset = self.folder_named(written).map_or(file, Ok)?;
        // A texture with a file of its own resolves to that file, which is not what was named.
        if asset.part().is_some() || Reference::parse(written, None).is_ok_and(|it| it.part().is_some()) {
            let hint = "name the model; `maquette assets extract` saves a texture as a file";
            let message = format!("`{written}` is a part of a model, and no file");
            return Err(Diagnostic::error(Code::InvalidReference, message).hint(hint).into());
        }
        match self.catalog.at(asset.as_str()) {
            Some(_) => Ok(asset),
            None => Err(Report::invalid_call(
                format!("`{asset}` is no asset"),
                "hidden files, settings and descriptors are none",
            )),
        }
    }

    fn folder_named(&self, written: &str) -> Option<Reference> {
        let by_path = || self.catalog.at(&format!("{}/", Reference::parse(written, None).ok()?));
        let record = AssetId::parse(written).and_then(|id| self.catalog.by_id(id)).or_else(by_path)?;
        Some(Reference::from_canonical(&record.path)).filter(|it| it.is_folder() && self.on_disk(it).is_dir())
    }

    /// Where `from` is to go. As in a shell, a folder or a name that ends in `/` means inside of that.
    fn destination(&self, from: &Reference, to: &str) -> Result<Reference, Report> {
        let name = from.as_str().trim_end_matches('/').rsplit('/').next().unwrap_or_default();
        let inside = Reference::parse(&[to, name].join(if to.ends_with('/') { "" } else { "/" }), None)?;
        let is_folder = self.on_disk(&inside).parent().is_some_and(Path::is_dir) || to.ends_with(['/', '\\']);
        let to = if is_folder { inside } else { Reference::parse(to, None)? };
        let path = self.project().path_of(&to)?;
        let is_setting = !path.contains('/')
            && (path == MANIFEST || [TYPES_EXTENSION, ".schema.json"].iter().any(|it| path.ends_with(it)));
        let to = Reference::from_canonical(&format!("{to}{}", if from.is_folder() { "/" } else { "" }));
        if to.path().split('/').any(|step| step.starts_with('.'))
            || to.part().is_some()
            || is_setting
            || [SIDECAR, INDEX].iter().any(|it| path.ends_with(it))
        {
            return Err(Report::invalid_call(format!("`{to}` would be hidden, or be no asset"), "choose another name"));
        }
        if is_within(to.as_str(), from) {
            return Err(Report::invalid_call(
                format!("`{from}` cannot go into or onto itself"),
                "choose another place",
            ));
        }
        if (to.kind(), is_document(&to)) != (from.kind(), is_document(from)) {
            return Err(Report::invalid_call(
                format!("`{to}` would be another kind of asset than `{from}`"),
                "keep the name's ending",
            ));
        }
        Ok(to)
    }

    /// Refuses a place that is taken. Where letter case does not count, another spelling of a name is still free.
    fn check_free(&self, to: &Reference) -> Result<(), Report> {
        let path = self.on_disk(to);
        let mut names = path.parent().and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
        if names.any(|entry| Some(&*entry.file_name()) == path.file_name()) { Err(exists(to)) } else { Ok(()) }
    }

    /// Refuses a folder that a realm is or lies in.
    fn check_no_realm_in(&self, asset: &Reference) -> Result<(), Report> {
        let folder = self.on_disk(asset);
        match self.project().manifest().realms.iter().find(|(_, root)| self.folder.join(root).starts_with(&folder)) {
            Some((realm, _)) => Err(Report::invalid_call(
                format!("`{asset}` holds the realm `{realm}`"),
                "move the realm's folder, and change maquette.toml",
            )),
            None => Ok(()),
        }
    }

    /// Where an asset is on disk. One in an unknown realm gives the project's folder, so its place always counts as
    /// taken.
    fn on_disk(&self, asset: &Reference) -> PathBuf {
        self.folder.join(self.project().path_of(asset).unwrap_or_default().trim_end_matches('/'))
    }

    /// The records of an asset and of all that is in it.
    fn records_within(&self, top: &Reference) -> impl Iterator<Item = &Record> {
        self.catalog.records().iter().filter(move |record| !record.gone && is_within(&record.path, top))
    }

    /// Renames files with their sidecars, and then writes texts and the catalog with these records in it.
    fn commit(
        &self,
        mut records: Vec<Record>,
        renames: &[(PathBuf, PathBuf)],
        mut texts: Vec<FileChange>,
        mut done: AssetChanges,
    ) -> Result<AssetChanges, Report> {
        let sidecar = |path: &PathBuf| path.with_added_extension(&SIDECAR[1..]);
        let sidecars = renames.iter().map(|(from, to)| (sidecar(from), sidecar(to))).filter(|(from, _)| from.is_file());
        let is_own = |(from, to): &(PathBuf, PathBuf)| {
            to.starts_with(self.folder.join(trash::TRASH)) || from.canonicalize().ok() == to.canonicalize().ok()
        };
        if let Some((_, taken)) = sidecars.clone().find(|pair| pair.1.exists() && !is_own(pair)) {
            return Err(exists(&taken.display()));
        }
        let renames: Vec<_> = renames.iter().cloned().chain(sidecars).collect();
        done.files.extend(texts.iter().filter(|text| text.old.is_some()).map(|text| text.path.clone()));
        for record in &mut records {
            record.edit += 1;
        }
        // Of two records with one ID the later counts.
        let folders = self.new_folders(&records);
        let catalog = Catalog::of([records, folders, self.catalog.records().to_vec()].concat());
        let new = Some(Arc::new(catalog.text().into()));
        texts.push(FileChange { path: CATALOG.into(), old: self.catalog_bytes.clone(), new });
        maquette_core::files::rename_all(&self.folder, &renames, || {
            write_unless_changed(self.project().source(), &texts)
        })?;
        self.project().refresh();
        // A scan notes what the files hold now, by which it knows them if they move. The operation stands without it.
        if let Err(unscanned) = scan(self.project()) {
            done.report.merge(unscanned.into_warnings());
        }
        done.report.merge(self.report.clone());
        done.assets.sort_by(|a, b| (&a.from, &a.to).cmp(&(&b.from, &b.to)));
        Ok(done)
    }

    /// The folders that these records need, and that have none.
    fn new_folders(&self, records: &[Record]) -> Vec<Record> {
        let given: hashbrown::HashSet<&str> = records.iter().map(|record| &*record.path).collect();
        let folders = records.iter().filter(|record| !record.gone).flat_map(|record| folders_above(&record.path));
        let folders: hashbrown::HashSet<&str> =
            folders.filter(|it| !given.contains(it) && self.catalog.at(it).is_none()).collect();
        folders.into_iter().map(|folder| self.catalog.record_for(folder)).collect()
    }
}

fn is_within(path: &str, top: &Reference) -> bool {
    if top.is_folder() { path.starts_with(top.as_str()) } else { path == top.as_str() }
}

/// The folders that a reference leads through, innermost first.
fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    let root = path.strip_prefix("//").map_or(0, |rest| rest.find('/').map_or(path.len(), |slash| slash + 3));
    let ends = path.trim_end_matches('/').rmatch_indices('/').map(|(slash, _)| slash + 1);
    ends.filter(move |end| *end > root).map(|end| &path[..end])
}

/// Where something is once the file or folder `from` has gone to `to`.
pub(crate) fn path_after_move(asset: &str, from: &Reference, to: &Reference) -> String {
    if is_within(asset, from) { format!("{to}{}", &asset[from.as_str().len()..]) } else { asset.into() }
}

/// Where a project is on disk. A pack is refused.
pub fn folder_of(project: &Project) -> Result<&Path, Report> {
    project
        .folder()
        .ok_or_else(|| Report::invalid_call("this is a pack, or is not on disk", "name the project's own folder"))
}

fn exists(asset: &impl std::fmt::Display) -> Report {
    Diagnostic::error(Code::Exists, format!("`{asset}` exists already")).hint("move that away first").into()
}
