//! Undo and redo. A step of the history is the way back from whatever one call has changed, in however many files.

use maquette_core::{Reference, Report, document::Changes};

use super::Editor;

/// The way back for each file, with whether it existed.
pub(super) struct Step(pub Vec<(Reference, Changes, bool)>);

impl Editor {
    /// How many steps can be taken back.
    pub fn steps(&self) -> usize {
        self.undo.len()
    }

    /// Takes back the last step, to the byte. Gives whether there was one.
    pub fn undo(&mut self) -> bool {
        let Some(step) = self.undo.pop() else { return false };
        let back = self.take_back(step);
        self.redo.push(back);
        true
    }

    /// Does again what was last taken back. Gives whether there was anything.
    pub fn redo(&mut self) -> bool {
        let Some(step) = self.redo.pop() else { return false };
        let back = self.take_back(step);
        self.undo.push(back);
        true
    }

    /// Makes all that `work` changes one step of the history, or takes it back if `work` fails.
    pub(super) fn in_one_step<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T, Report>) -> Result<T, Report> {
        self.touched.clear();
        let outcome = work(self);
        let mut step = Step(Vec::new());
        for (scene, existed) in std::mem::take(&mut self.touched) {
            let Some(file) = self.files.get_mut(&scene) else { continue };
            let changes = file.document.take_changes();
            if !changes.is_empty() || existed != file.exists {
                step.0.push((scene, changes, existed));
            }
        }
        if outcome.is_err() {
            self.take_back(step);
        } else if !step.0.is_empty() {
            self.undo.push(step);
            self.redo.clear();
        }
        outcome
    }

    /// Reverts a step, and gives the way back from that.
    fn take_back(&mut self, step: Step) -> Step {
        let mut back = Vec::new();
        for (scene, changes, existed) in step.0 {
            let Some(file) = self.files.get_mut(&scene) else { continue };
            back.push((scene, file.document.revert(changes), file.exists));
            file.exists = existed;
            file.mark_changed();
        }
        Step(back)
    }
}
