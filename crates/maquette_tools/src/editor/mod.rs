//! A project's open documents, with their history.

mod disk;
mod documents;
mod explain;
mod history;
mod operate;
mod overlay;
mod parameters;

use std::{collections::BTreeMap, sync::Arc};

pub use disk::{DiskChanges, Side};
use documents::OpenFile;
pub use explain::{Argument, Explanation, Provenance, UnappliedData, WholeValue};
use history::Step;
use maquette_core::{Library, Project, Reference, Report, Source, document::Document, schema::Schema};
pub use overlay::Overlay;
pub use parameters::ExplainedParameter;

use crate::{
    Edit, Operation,
    edit::{
        Workspace,
        operations::{Clipboard, Outcome},
        vacant,
    },
};

/// Edits a project's scenes in memory, until they are [saved](Self::save).
///
/// An operation is checked before it counts, and one that fails changes nothing. Problems that a file has already, such
/// as an unknown component or a missing prefab, stay in it and stand in nobody's way.
pub struct Editor {
    library: Library,
    overlay: Overlay,
    files: BTreeMap<Reference, OpenFile>,
    undo: Vec<Step>,
    redo: Vec<Step>,
    clipboard: Vec<Clipboard>,
    /// The files that the operation in hand has touched, and whether each existed.
    touched: BTreeMap<Reference, bool>,
}

/// What a list of operations did.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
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
        Self {
            library: library.skip_unknown(true),
            overlay,
            files: BTreeMap::new(),
            undo: Vec::new(),
            redo: Vec::new(),
            clipboard: Vec::new(),
            touched: BTreeMap::new(),
        }
    }

    /// Creates a scene with only a root, as one step of the history.
    pub fn new_scene(&mut self, name: &str) -> Result<Reference, Report> {
        let scene = vacant(self, name)?;
        self.in_one_step(|this| this.create(&scene, Document::default())).map(|()| scene)
    }

    /// Carries out one operation, as one step of the history. Gives the address of the entity that it made, if any.
    pub fn apply(&mut self, scene: &Reference, operation: Operation) -> Result<Option<String>, Report> {
        self.in_one_step(|this| Ok(this.operate(scene, operation)?.entity))
    }

    /// Carries out all of a list or none, as one step of the history.
    pub fn apply_all(&mut self, scene: &Reference, edits: impl IntoIterator<Item = Edit>) -> Result<Applied, Report> {
        self.in_one_step(|this| {
            let mut applied = Applied::default();
            for (number, edit) in (1..).zip(edits) {
                let outcome = this.apply_edit(scene, edit).map_err(|failed| failed.in_operation(number))?;
                applied.entities.push(outcome.entity);
                applied.report.merge(outcome.warnings.in_operation(number));
            }
            Ok(applied)
        })
    }

    fn apply_edit(&mut self, scene: &Reference, edit: Edit) -> Result<Outcome, Report> {
        let other = edit.scene.map(|other| self.library().find(&other)).transpose()?;
        self.operate(other.as_ref().unwrap_or(scene), edit.operation)
    }
}
