//! A project's open documents, with their history.

mod apply;
mod disk;
mod explain;
mod operate;
mod overlay;

use std::{collections::BTreeMap, sync::Arc};

pub use disk::{DiskChanges, Side};
pub use explain::{Explanation, Layer, Provenance, UnappliedData, WholeValue};
use maquette_core::{
    Code, Diagnostic, Library, Project, Reference, Report, SCENE_EXTENSION, Source, Stamp,
    document::{Changes, Document},
    schema::Schema,
};
pub use overlay::Overlay;

use crate::{
    Edit, Operation,
    rewrite::{Rewritten, write_unless_changed},
    sheet::{Clipboard, SceneEdit},
};

/// Edits a project's scenes in memory, until they are [saved](Self::save).
///
/// An operation is checked before it counts, and one that fails changes nothing. Problems that a file has already, such
/// as an unknown component or a missing prefab, stay in it and stand in nobody's way.
pub struct Editor {
    library: Library,
    overlay: Overlay,
    files: BTreeMap<Reference, Open>,
    undo: Vec<Step>,
    redo: Vec<Step>,
    clipboard: Vec<Clipboard>,
    /// The files that the operation in hand has touched, and whether each existed.
    touched: BTreeMap<Reference, bool>,
}

struct Open {
    path: String,
    document: Document,
    exists: bool,
    /// What the file held when it was read or last saved.
    saved: Option<Arc<Vec<u8>>>,
    /// The state of the file when it was last compared with that.
    stamp: Stamp,
    may_be_unsaved: bool,
    /// Whether the library has yet to see the latest change.
    is_hidden: bool,
}

/// The way back, for each file with whether it existed.
struct Step(Vec<(Reference, Changes, bool)>);

/// What a list of operations did.
#[derive(Clone, Debug, Default)]
pub struct Applied {
    /// For each operation, the address of the entity that it made, if it made one.
    pub entities: Vec<Option<String>>,
    /// Their warnings.
    pub report: Report,
}

impl Editor {
    /// Opens a project, with the types that its types files declare.
    pub fn open(source: impl Source) -> Result<Self, Report> {
        let overlay = Overlay::over(source);
        Ok(Self::new(Library::open(Project::from_source(overlay.clone())?)?, overlay))
    }

    /// Opens a project with a game's own types. Whatever else reads the overlay sees the changes after each call of
    /// [`library`](Self::library).
    pub fn with_types(overlay: Overlay, schema: Arc<Schema>) -> Result<Self, Report> {
        Ok(Self::new(Library::new(Project::from_source(overlay.clone())?, schema), overlay))
    }

    fn new(library: Library, overlay: Overlay) -> Self {
        let (files, undo, redo, clipboard, touched) = Default::default();
        Self { library: library.skip_unknown(true), overlay, files, undo, redo, clipboard, touched }
    }

    /// Creates a scene with only a root, as one step of the history.
    pub fn new_scene(&mut self, name: &str) -> Result<Reference, Report> {
        let scene = self.vacant(name)?;
        self.in_one_step(|this| this.create(&scene, Document::default())).map(|()| scene)
    }

    /// How many steps can be taken back.
    pub fn steps(&self) -> usize {
        self.undo.len()
    }

    /// The project as it is with the unsaved changes.
    pub fn library(&mut self) -> &Library {
        self.show_all_but(None);
        &self.library
    }

    /// A scene's text, with the unsaved changes.
    pub fn document(&mut self, scene: &Reference) -> Result<&Document, Report> {
        Ok(&self.file(scene)?.document)
    }

    /// Carries out one operation, as one step of the history. Gives the address of the entity that it made, if any.
    pub fn apply(&mut self, scene: &Reference, operation: Operation) -> Result<Option<String>, Report> {
        self.in_one_step(|this| Ok(this.operate(scene, operation)?.0))
    }

    /// Carries out all of a list or none, as one step of the history.
    pub fn apply_all(&mut self, scene: &Reference, edits: impl IntoIterator<Item = Edit>) -> Result<Applied, Report> {
        self.in_one_step(|this| {
            let mut applied = Applied::default();
            for (number, Edit { scene: other, operation }) in (1..).zip(edits) {
                let other = other.map(|other| this.library().find(&other)).transpose();
                let outcome = other.and_then(|other| this.operate(other.as_ref().unwrap_or(scene), operation));
                let (entity, warnings) = outcome.map_err(|failed| numbered(number, &failed))?;
                applied.entities.push(entity);
                applied.report.merge(numbered(number, &warnings));
            }
            Ok(applied)
        })
    }

    fn in_one_step<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T, Report>) -> Result<T, Report> {
        self.touched.clear();
        let outcome = work(self);
        let mut step = Step(Vec::new());
        for (scene, existed) in std::mem::take(&mut self.touched) {
            let Some(file) = self.files.get_mut(&scene) else { continue };
            let changes = file.document.take_changes();
            step.0.extend((!changes.is_empty() || existed != file.exists).then_some((scene, changes, existed)));
        }
        if outcome.is_err() {
            self.take_back(step);
        } else if !step.0.is_empty() {
            self.undo.push(step);
            self.redo.clear();
        }
        outcome
    }

    /// Takes back the last step, to the byte. Gives whether there was one.
    pub fn undo(&mut self) -> bool {
        self.undo.pop().map(|step| self.take_back(step)).map(|back| self.redo.push(back)).is_some()
    }

    /// Does again what was last taken back. Gives whether there was anything.
    pub fn redo(&mut self) -> bool {
        self.redo.pop().map(|step| self.take_back(step)).map(|back| self.undo.push(back)).is_some()
    }

    fn take_back(&mut self, step: Step) -> Step {
        let back = step.0.into_iter().filter_map(|(scene, changes, existed)| {
            let file = self.files.get_mut(&scene)?;
            (file.may_be_unsaved, file.is_hidden) = (true, true);
            Some((scene, file.document.revert(changes), std::mem::replace(&mut file.exists, existed)))
        });
        Step(back.collect())
    }

    /// Writes every changed file, or none. It refuses if one has changed on disk since it was read.
    /// Gives their paths from the project.
    pub fn save(&mut self) -> Result<Vec<String>, Report> {
        let unsaved = self.files.values().filter(|file| file.may_be_unsaved);
        let rewritten = unsaved.map(|file| Rewritten {
            path: file.path.clone(),
            old: file.saved.clone(),
            new: file.exists.then(|| Arc::new(file.document.bytes())),
        });
        let rewritten: Vec<Rewritten> = rewritten.filter(|file| file.old != file.new).collect();
        let look_again = |_: &Report| self.files.values_mut().for_each(|file| file.stamp = Stamp::default());
        write_unless_changed(&*self.overlay.below, &rewritten).inspect_err(look_again)?;
        for file in self.files.values_mut() {
            rewritten
                .iter()
                .filter(|written| written.path == file.path)
                .for_each(|written| file.saved.clone_from(&written.new));
            file.may_be_unsaved = false;
        }
        Ok(rewritten.into_iter().map(|file| file.path).collect())
    }

    fn file(&mut self, scene: &Reference) -> Result<&mut Open, Report> {
        if !self.files.get(scene).is_some_and(|file| file.exists) {
            self.library().find(scene.as_str())?;
            let path = self.library.project().path_of(scene).map_err(|diagnostic| *diagnostic)?;
            let bytes = self.library.project().read(&path)?;
            let document = Document::read(&bytes, &path)?;
            let file = Open {
                path,
                document,
                exists: true,
                saved: Some(bytes),
                stamp: Stamp::default(),
                may_be_unsaved: false,
                is_hidden: false,
            };
            self.files.insert(scene.clone(), file);
        }
        Ok(self.files.get_mut(scene).expect("it has just been opened"))
    }

    /// A file is written out for the library only when another is looked at, which may be made of it.
    fn show_all_but(&mut self, edited: Option<&Reference>) {
        let hidden = self.files.iter_mut().filter(|(scene, file)| file.is_hidden && Some(*scene) != edited);
        let shown: Vec<Reference> = hidden
            .map(|(scene, file)| {
                self.overlay.unsaved.insert(&file.path, if file.exists { file.document.bytes() } else { Vec::new() });
                file.is_hidden = false;
                scene.clone()
            })
            .collect();
        if !shown.is_empty() {
            self.library.forget(shown);
        }
    }

    /// Works on one file, as a part of the operation in hand.
    fn sheet<T>(
        &mut self,
        scene: &Reference,
        work: impl FnOnce(&mut SceneEdit) -> Result<T, Report>,
    ) -> Result<T, Report> {
        self.file(scene)?;
        self.show_all_but(Some(scene));
        self.touched.entry(scene.clone()).or_insert(true);
        let file = self.files.get_mut(scene).expect("it has just been opened");
        let changes = file.document.change_count();
        let outcome = work(&mut SceneEdit::new(&self.library, scene, &mut file.document));
        if file.document.change_count() != changes {
            (file.may_be_unsaved, file.is_hidden) = (true, true);
        }
        outcome
    }

    /// Checks that a scene can be created under a name.
    fn vacant(&mut self, written: &str) -> Result<Reference, Report> {
        let scene = Reference::parse(written, None).map_err(|diagnostic| *diagnostic)?;
        if !scene.as_str().ends_with(SCENE_EXTENSION) {
            let wrong = Diagnostic::error(Code::InvalidReference, format!("`{scene}` cannot be the name of a scene"));
            return Err(wrong.hint("end it in `.scene.json`").into());
        }
        if self.library().project().find(&scene).is_ok() {
            return Err(Diagnostic::error(Code::Exists, format!("`{scene}` exists already"))
                .hint("choose another name")
                .into());
        }
        Ok(scene)
    }

    fn create(&mut self, scene: &Reference, document: Document) -> Result<(), Report> {
        let path = self.library.project().path_of(scene).map_err(|diagnostic| *diagnostic)?;
        self.touched.entry(scene.clone()).or_insert(false);
        let blank = || Open {
            path,
            document: Document::default(),
            exists: false,
            saved: None,
            stamp: Stamp::default(),
            may_be_unsaved: true,
            is_hidden: true,
        };
        let file = self.files.entry(scene.clone()).or_insert_with(blank);
        file.document.replace(document);
        (file.exists, file.may_be_unsaved, file.is_hidden) = (true, true, true);
        Ok(())
    }
}

fn numbered(number: usize, report: &Report) -> Report {
    let mut all = Report::default();
    for mut diagnostic in report.diagnostics().iter().cloned() {
        diagnostic.message = format!("operation {number}: {}", diagnostic.message);
        all.push(diagnostic);
    }
    all
}
