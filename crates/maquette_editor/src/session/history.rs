//! One history for changes to documents and to files.

use maquette::{Reference, Report};
use maquette_tools::{Edit, Editor, Operation};

use super::{FileOperation, Session};

#[derive(Default)]
pub(super) struct History {
    past: Vec<Step>,
    future: Vec<Step>,
}

enum Step {
    /// One of the documents' own steps, with the tab that it was made in and the selection to go back to.
    Documents(Option<Reference>, Vec<String>),
    /// What takes it back.
    Files(FileOperation),
}

impl History {
    pub fn push_files(&mut self, back: FileOperation) {
        self.past.push(Step::Files(back));
        self.future.clear();
    }
}

impl Session {
    /// Changes documents, and notes the step that this has made, if any.
    pub fn change<T>(&mut self, work: impl FnOnce(&mut Editor) -> Result<T, Report>) -> Option<T> {
        let steps = self.editor.steps();
        let outcome = work(&mut self.editor);
        if self.editor.steps() > steps {
            self.history.past.push(Step::Documents(self.scene(), self.selection().into()));
            self.history.future.clear();
            self.notice = Default::default();
            self.note_change();
        }
        self.tell(outcome)
    }

    /// Carries out operations on the open scene as one step. Gives the entities that they have made.
    pub fn apply(&mut self, operations: impl IntoIterator<Item = Operation>) -> Option<Vec<String>> {
        let scene = self.scene()?;
        let applied = self.change(|editor| editor.apply_all(&scene, operations.into_iter().map(Edit::from)))?;
        self.complain(&applied.report);
        Some(applied.entities.into_iter().flatten().collect())
    }

    /// Likewise, and selects those.
    pub fn make(&mut self, operations: impl IntoIterator<Item = Operation>) {
        if let Some(made) = self.apply(operations) {
            self.select(made);
        }
    }

    pub fn can_travel(&self, is_back: bool) -> bool {
        !if is_back { &self.history.past } else { &self.history.future }.is_empty()
    }

    /// Undo, or else redo.
    pub fn travel(&mut self, is_back: bool) {
        let Some(step) = if is_back { &mut self.history.past } else { &mut self.history.future }.pop() else { return };
        self.notice = Default::default();
        let step = match step {
            Step::Documents(scene, selection) => {
                _ = if is_back { self.editor.undo() } else { self.editor.redo() };
                // Nothing changes out of sight.
                let shown = scene.as_ref().and_then(|scene| self.editor.library().find(scene.as_str()).ok());
                shown.into_iter().for_each(|scene| self.open_tab(scene));
                let before = self.selection().into();
                self.select(selection);
                self.close_what_is_gone();
                Step::Documents(scene, before)
            }
            Step::Files(operation) => match self.carry_out(&operation) {
                Some(back) => Step::Files(back),
                None if self.in_the_way(&operation).is_some() => {
                    return if is_back { &mut self.history.past } else { &mut self.history.future }
                        .push(Step::Files(operation));
                }
                // It would stand in the way of all earlier steps.
                None => return,
            },
        };
        if is_back { &mut self.history.future } else { &mut self.history.past }.push(step);
        self.note_change();
    }

    pub(super) fn close_what_is_gone(&mut self) {
        let scenes: Vec<Reference> = self.tabs.iter().map(|tab| tab.scene.clone()).collect();
        let project = self.editor.library().project().clone();
        scenes.iter().filter(|scene| project.find(scene).is_err()).for_each(|scene| self.close_tab(scene));
    }
}
