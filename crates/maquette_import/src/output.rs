//! Writes what an importer made into a project.

use std::{
    borrow::Cow,
    collections::HashSet,
    fs,
    path::{Path, PathBuf},
};

use maquette_core::{
    AssetId, CATALOG, Catalog, Code, Diagnostic, Library, MANIFEST, Project, Report, document,
    files::{self, Existing},
};
use rayon::prelude::*;
use serde_json::Value;

use crate::{
    progress::Progress,
    source,
    tally::{Count, Tally},
};

/// One scene that was written.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct ImportedScene {
    /// The file that it came from, counted from the source folder.
    pub source: String,
    /// Its reference in the project.
    pub scene: String,
}

/// What an import did.
#[derive(Clone, Debug, Default)]
pub struct Imported {
    /// The scenes that were written. A file that cannot be read is reported, and does not stop the others.
    pub scenes: Vec<ImportedScene>,
    /// What was converted, kept as data and left out.
    pub counts: Vec<Count>,
    /// The problems of the source files, then those that a check finds in the written scenes.
    pub report: Report,
}

/// An asset to write.
pub(crate) struct File {
    pub reference: String,
    id: Option<AssetId>,
    bytes: Bytes,
}

enum Bytes {
    Made(Vec<u8>),
    /// A file to copy. It is not read until it is written, since a project's art may not fit into memory.
    Of(PathBuf),
}

impl File {
    pub fn made(reference: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        Self { reference: reference.into(), id: None, bytes: Bytes::Made(bytes.into()) }
    }

    pub fn copied(reference: impl Into<String>, from: PathBuf) -> Self {
        Self { reference: reference.into(), id: None, bytes: Bytes::Of(from) }
    }

    pub fn with_id(self, id: Option<AssetId>) -> Self {
        Self { id, ..self }
    }

    fn bytes(&self) -> Result<Cow<'_, [u8]>, Report> {
        match &self.bytes {
            Bytes::Made(bytes) => Ok(bytes.into()),
            Bytes::Of(path) => fs::read(path).map(Cow::from).map_err(|error| {
                let unread = Diagnostic::error(Code::Io, format!("`{}` could not be read", path.display()));
                unread.caused_by(&error).into()
            }),
        }
    }
}

#[derive(Default)]
pub(crate) struct Output {
    pub scenes: Vec<ImportedScene>,
    pub files: Vec<File>,
    /// The name of the types file, and its content.
    pub types: Option<(&'static str, Value)>,
    pub default_scene: Option<String>,
    pub report: Report,
    pub tally: Tally,
}

impl Output {
    pub fn merge(&mut self, other: Self) {
        self.scenes.extend(other.scenes);
        self.files.extend(other.files);
        self.report.merge(other.report);
        self.tally.merge(other.tally);
    }

    pub fn warn(&mut self, file: &str, message: String, hint: &str) {
        self.report.push(Diagnostic::warning(Code::Import, message).in_file(file).hint(hint));
    }

    pub fn write(mut self, project: &Path, existing: Existing, progress: &Progress) -> Imported {
        if !self.scenes.is_empty() {
            match self.write_files(project, existing, progress) {
                Ok(paths) => self.report.merge(check(project, &paths)),
                Err(report) => {
                    self.report.merge(report);
                    self.scenes.clear();
                }
            }
        }
        Imported { scenes: self.scenes, counts: self.tally.counts(), report: self.report }
    }

    /// Writes all files, and gives their paths in the project.
    fn write_files(&self, folder: &Path, existing: Existing, progress: &Progress) -> Result<HashSet<String>, Report> {
        // A manifest would move the asset root of a folder that is in use without one.
        let is_shown = |entry: fs::DirEntry| !entry.file_name().as_encoded_bytes().starts_with(b".");
        let is_used = folder.read_dir().is_ok_and(|entries| entries.flatten().any(is_shown));
        let project = is_used.then(|| Project::open(folder)).transpose()?;
        let root = project.as_ref().map_or("assets", |project| &project.manifest().assets);
        let root = if root.is_empty() { String::new() } else { format!("{root}/") };
        let types = self.types.as_ref().map(|(name, types)| File::made(*name, document::pretty(types)));
        let assets = self.files.iter().map(|file| (format!("{root}{}", file.reference), file));
        let all: Vec<_> = assets.chain(types.iter().map(|file| (file.reference.clone(), file))).collect();

        let is_other = |path: &Path, file: &File| {
            path.exists() && fs::read(path).ok().is_none_or(|old| file.bytes().is_ok_and(|new| new != old))
        };
        let mut refused = Report::default();
        for (path, _) in all.iter().filter(|it| existing == Existing::Refuse && is_other(&folder.join(&it.0), it.1)) {
            let exists = Diagnostic::error(Code::Exists, format!("`{}` exists already", folder.join(path).display()));
            refused.push(exists.hint("move it away, or choose another place"));
        }
        refused.into_result(())?;

        let catalog = self.catalog(folder)?;
        // The manifest comes first, so that an import that was cut short is completed by the next.
        if project.is_none() {
            let mut manifest = "assets = \"assets\"\n".to_owned();
            if let Some(scene) = &self.default_scene {
                manifest += &format!("default_scene = {}\n", Value::from(scene.as_str()));
            }
            files::write(folder.join(MANIFEST), manifest)?;
        }
        progress.expect(all.len());
        all.par_iter().try_for_each(|(path, file)| progress.step(files::write(folder.join(path), file.bytes()?)))?;
        if let Some(catalog) = catalog {
            let for_git = maquette_tools::assets::GIT_FILES.map(|(path, text)| (folder.join(path), text));
            let for_git = for_git.into_iter().filter(|(path, _)| !path.exists());
            files::write_all(for_git.chain([(folder.join(CATALOG), &*catalog.text())]), Existing::Replace)?;
        }
        Ok(all.into_iter().map(|(path, _)| path).collect())
    }

    /// The project's catalog with the IDs that the other engine has given.
    fn catalog(&self, folder: &Path) -> Result<Option<Catalog>, Report> {
        // A catalog that is there but cannot be read must not be replaced by one without its IDs.
        let old = if folder.join(CATALOG).exists() {
            Catalog::parse(&source::bytes(folder, CATALOG)?)?
        } else {
            Catalog::default()
        };
        let mut new = Vec::new();
        for file in &self.files {
            let Some(id) = file.id else { continue };
            let mut record = old.record_for(&file.reference);
            if let Some(former) = old.at(&file.reference)
                && former.id != id
            {
                record.was.push(former.id.to_string());
            }
            record.id = id;
            new.push(record);
        }
        Ok((!new.is_empty()).then(|| Catalog::of([old.records(), &new].concat())))
    }
}

/// Checks the written scenes, since some faults of the source, such as a circle of parents, show only when composed.
fn check(folder: &Path, written: &HashSet<String>) -> Report {
    let found = match Project::open(folder).and_then(Library::open) {
        Ok(library) => library.check().report,
        Err(report) => return report,
    };
    let mut report = Report::default();
    let ours = found.diagnostics().iter().filter(|it| it.file.as_ref().is_none_or(|file| written.contains(file)));
    for diagnostic in ours {
        report.push(diagnostic.clone());
    }
    report
}
