//! Reads and composes a project's scenes, each file once.

mod assets;
mod binary;
mod budget;
mod check;
mod extent;
mod fields;
mod file;
mod lenient;
mod placed;
mod stored;
mod walk;

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

pub use check::Checked;
use file::SceneFile;
use hashbrown::{HashMap, HashSet};
pub use lenient::{Fault, LenientScene};
use walk::{CheckAs, Reach, Walk};

use crate::{
    AssetKind, Diagnostic, Project, Reference, Report, Scene, json,
    layer::LinkKind,
    problems::{FileId, Problems},
    schema::{Schema, SchemaBuilder, Usage},
};

/// A project's scenes, read and composed on demand and then kept. A library can be shared between threads.
pub struct Library {
    project: Project,
    schema: Arc<Schema>,
    declared: OnceLock<Vec<Schema>>,
    skips_unknown: bool,
    allows_errors: bool,
    files: Mutex<Files>,
}

#[derive(Default)]
struct Files {
    /// By [`FileId`]. A file keeps its number when it is read again.
    references: Vec<Reference>,
    numbers: HashMap<Reference, FileId>,
    kept: HashMap<FileId, Arc<SceneFile>>,
}

/// The number of a scene that is given as bytes. No other file can refer to such a scene, so they all share it.
const FROM_BYTES: FileId = FileId(u32::MAX);

/// A scene that is fit to spawn, with the warnings that it drew.
#[derive(Clone, Debug)]
pub struct Loaded {
    /// The scene.
    pub scene: Scene,
    /// Its warnings, and those of the scenes that it refers to.
    pub report: Report,
}

impl Library {
    /// A library with the types that the project's types files declare, and those for drawing and physics.
    pub fn open(project: Project) -> Result<Self, Report> {
        let schema = SchemaBuilder::default().with_view_types().build(&project)?;
        Ok(Self::new(project, Arc::new(schema)))
    }

    /// A library with the given types.
    pub fn new(project: Project, schema: Arc<Schema>) -> Self {
        Self {
            project,
            schema,
            declared: OnceLock::new(),
            skips_unknown: false,
            allows_errors: false,
            files: Mutex::default(),
        }
    }

    /// Makes unknown types and fields warnings, and leaves them out.
    pub fn skip_unknown(self, skips_unknown: bool) -> Self {
        Self { skips_unknown, ..self }
    }

    /// Makes loading give a scene in spite of its errors, without the faulty parts. The errors stay in its report.
    pub fn allow_errors(self, allows_errors: bool) -> Self {
        Self { allows_errors, ..self }
    }

    /// Whether a scene with this report counts as loaded.
    pub fn accepts(&self, report: &Report) -> bool {
        self.allows_errors || report.is_success()
    }

    fn loaded(&self, scene: Option<Scene>, report: Report) -> Result<Loaded, Report> {
        match scene {
            Some(scene) if self.accepts(&report) => Ok(Loaded { scene, report }),
            _ => Err(report),
        }
    }

    /// The project.
    pub fn project(&self) -> &Project {
        &self.project
    }

    /// The types.
    pub fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    /// Reads a reference as code or a command line gives it, and checks that the file exists and can be instanced.
    pub fn find(&self, scene: &str) -> Result<Reference, Report> {
        self.project
            .resolve(scene, None)
            .and_then(|found| found.of_kind(AssetKind::Scene))
            .map_err(|wrong| Report::from(*wrong))
    }

    /// The types as the project's own files have them, whatever this library's are: with today's view, and with that of
    /// version 1. Empty if those files are faulty, which makes a pack that needs them stale.
    pub(crate) fn declared_schemas(&self) -> &[Schema] {
        self.declared.get_or_init(|| {
            let builders =
                [SchemaBuilder::default().with_view_types(), SchemaBuilder::default().with_view_types_of_version_1()];
            builders.into_iter().filter_map(|builder| builder.build(&self.project).ok()).collect()
        })
    }

    /// Composes a scene, and checks it and every scene that it refers to, other than lazily.
    pub fn load(&self, scene: &str) -> Result<Loaded, Report> {
        self.load_file(self.file(&self.find(scene)?))
    }

    /// Like [`load`](Self::load), for a scene that is not among the project's files, and that is not kept. It is read
    /// as if it were the file `scene`.
    pub fn load_bytes(&self, scene: &Reference, bytes: Arc<Vec<u8>>) -> Result<Loaded, Report> {
        self.load_file(from_bytes(scene, bytes))
    }

    /// The `file` of the diagnostics about the bytes that [`load_bytes`](Self::load_bytes) was given.
    pub fn name_of_bytes(scene: &Reference) -> String {
        format!("<bytes of {scene}>")
    }

    /// Like [`load`](Self::load), but checks only the scenes that this one is made of. With `is_placed`, it may leave
    /// required fields to a file that places it.
    pub fn load_alone(&self, scene: &Reference, is_placed: bool) -> Result<Loaded, Report> {
        let mut walk = Walk::new(self, [self.file(scene)], Reach::Parts);
        let scene = walk.scene(0, is_placed);
        self.loaded(scene, walk.finish())
    }

    fn load_file(&self, file: Arc<SceneFile>) -> Result<Loaded, Report> {
        let mut walk = Walk::new(self, [file], Reach::Needs);
        let scene = walk.scenes(|node| node.is_spawned.then_some(CheckAs::Spawned)).into_iter().next().flatten();
        self.loaded(scene, walk.finish())
    }

    /// Drops what is kept of these scenes and of every scene made of them, so that they are read again.
    pub fn forget(&self, scenes: impl IntoIterator<Item = Reference>) {
        self.project.refresh();
        let mut files = self.files();
        let mut users: HashMap<Reference, Vec<Reference>> = HashMap::new();
        for file in files.kept.values().map(SceneFile::latest) {
            for inner in file.nested().chain(file.patched_assets().map(|(asset, _)| asset)) {
                users.entry(inner.clone()).or_default().push(file.reference.clone());
            }
        }
        let mut stale: Vec<Reference> = scenes.into_iter().collect();
        let mut seen = HashSet::new();
        while let Some(scene) = stale.pop() {
            if let Some(id) = files.numbers.get(&scene).copied().filter(|&id| seen.insert(id)) {
                files.kept.remove(&id);
            }
            stale.extend(users.remove(&scene).unwrap_or_default());
        }
    }

    /// [Forgets](Self::forget) each scene whose file has changed since it was read.
    pub fn forget_changed(&self) {
        let kept: Vec<Arc<SceneFile>> = self.files().kept.values().map(SceneFile::latest).cloned().collect();
        let is_changed = |file: &&Arc<SceneFile>| {
            file.peek().is_some_and(|read| read.stamp != Some(self.project.stamp(&file.reference)))
                || file.patched_assets().any(|(asset, stamp)| *stamp != self.project.stamp(asset))
        };
        self.forget(kept.iter().filter(is_changed).map(|file| file.reference.clone()));
    }

    /// Drops all that is kept, but for these scenes and those that they refer to.
    pub fn keep_only<'a>(&self, scenes: impl IntoIterator<Item = &'a Reference>) {
        let mut files = self.files();
        let mut unused = std::mem::take(&mut files.kept);
        let mut used: Vec<Reference> = scenes.into_iter().cloned().collect();
        while let Some(scene) = used.pop() {
            if let Some(file) = files.numbers.get(&scene).and_then(|id| unused.remove(id)) {
                let links = file.latest().peek().into_iter().flat_map(|read| &read.links);
                used.extend(links.filter(|link| link.kind != LinkKind::Field(Usage::Lazy)).map(|link| link.to.clone()));
                files.kept.insert(file.id, file);
            }
        }
        // The lock is released first, since freeing large scenes takes long.
        drop(files);
    }

    /// Turns problems that a later stage found in a scene's values into a report.
    #[doc(hidden)]
    pub fn locate(&self, problems: Problems) -> Report {
        problems.locate(|file, diagnostics| self.describe(file, diagnostics))
    }

    /// Names a file in its diagnostics, and gives its text. That is read again, as keeping it would double the memory.
    fn describe(&self, file: FileId, diagnostics: &mut dyn Iterator<Item = &mut Diagnostic>) -> Option<String> {
        let reference = self.files().references.get(file.0 as usize)?.clone();
        let path = self.project.path_of(&reference).ok()?;
        for diagnostic in diagnostics {
            diagnostic.file.get_or_insert_with(|| path.clone());
        }
        // Lines would mislead: generated text is in no file, and a pack's scenes are binary.
        if reference.has_generated_text() || self.project.is_pack() {
            return None;
        }
        // If the file can no longer be read, its diagnostics go without lines.
        json::decode(&self.project.read(&path).ok()?).ok().map(Into::into)
    }

    fn files(&self) -> MutexGuard<'_, Files> {
        self.files.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn file(&self, reference: &Reference) -> Arc<SceneFile> {
        let Files { references, numbers, kept } = &mut *self.files();
        let id = *numbers.entry(reference.clone()).or_insert_with(|| {
            references.push(reference.clone());
            FileId(references.len() as u32 - 1)
        });
        kept.entry(id).or_insert_with(|| Arc::new(SceneFile::new(reference.clone(), id, None))).latest().clone()
    }
}

fn from_bytes(scene: &Reference, bytes: Arc<Vec<u8>>) -> Arc<SceneFile> {
    Arc::new(SceneFile::new(scene.clone(), FROM_BYTES, Some(bytes)))
}
