//! One history for changes to documents and to files.

use maquette::{Reference, Report};
use maquette_tools::{Edit, Editor, Operation};

use super::{FileOperation, Session};

#[derive(Clone, Copy)]
pub(crate) enum Direction {
    Undo,
    Redo,
}

#[derive(Default)]
pub(super) struct History {
    past: Vec<Step>,
    future: Vec<Step>,
}

enum Step {
    /// One of the documents' own steps, with the tab that it was made in and the selection to go back to.
    Documents(Option<Reference>, Vec<String>),
    /// A change to files, with the operation that takes it back.
    Files(FileOperation),
}

impl History {
    /// The steps that are taken in this direction, and those that lead back.
    fn stacks(&mut self, direction: Direction) -> (&mut Vec<Step>, &mut Vec<Step>) {
        match direction {
            Direction::Undo => (&mut self.past, &mut self.future),
            Direction::Redo => (&mut self.future, &mut self.past),
        }
    }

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
        self.ok_or_show(outcome)
    }

    /// Carries out operations on the open scene as one step. Gives the entities that they have made.
    pub fn apply(&mut self, operations: impl IntoIterator<Item = Operation>) -> Option<Vec<String>> {
        let scene = self.scene()?;
        let applied = self.change(|editor| editor.apply_all(&scene, operations.into_iter().map(Edit::from)))?;
        self.show_problem(&applied.report);
        Some(applied.entities.into_iter().flatten().collect())
    }

    /// Carries out operations as one step, and selects the entities that they have made.
    pub fn apply_and_select(&mut self, operations: impl IntoIterator<Item = Operation>) {
        if let Some(made) = self.apply(operations) {
            self.select(made);
        }
    }

    pub fn can_step_history(&self, direction: Direction) -> bool {
        match direction {
            Direction::Undo => !self.history.past.is_empty(),
            Direction::Redo => !self.history.future.is_empty(),
        }
    }

    /// Undoes or redoes one step.
    pub fn step_history(&mut self, direction: Direction) {
        let Some(step) = self.history.stacks(direction).0.pop() else { return };
        self.notice = Default::default();
        let step = match step {
            Step::Documents(scene, selection) => {
                match direction {
                    Direction::Undo => self.editor.undo(),
                    Direction::Redo => self.editor.redo(),
                };
                // The step's tab is opened, so that nothing changes out of sight.
                let shown = scene.as_ref().and_then(|scene| self.editor.library().find(scene.as_str()).ok());
                if let Some(scene) = shown {
                    self.open_tab(scene);
                }
                let before = self.selection().into();
                self.select(selection);
                self.close_what_is_gone();
                Step::Documents(scene, before)
            }
            Step::Files(operation) => match self.carry_out(&operation) {
                Some(back) => Step::Files(back),
                None if self.in_the_way(&operation).is_some() => {
                    // Saving clears the way, so the step stays for another try.
                    self.history.stacks(direction).0.push(Step::Files(operation));
                    return;
                }
                // A step that has failed for good is dropped, or it would block all those behind it.
                None => return,
            },
        };
        self.history.stacks(direction).1.push(step);
        self.note_change();
    }

    pub(super) fn close_what_is_gone(&mut self) {
        let scenes: Vec<Reference> = self.tabs.iter().map(|tab| tab.scene.clone()).collect();
        let project = self.editor.library().project().clone();
        for scene in scenes.iter().filter(|scene| project.find(scene).is_err()) {
            self.close_tab(scene);
        }
    }
}
