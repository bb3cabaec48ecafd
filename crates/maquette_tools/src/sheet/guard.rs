//! Refuses an edit that makes new problems. The format's one checker finds them, on a view of just the entries concerned.

use hashbrown::HashSet;
use maquette_core::{Code, Diagnostic, Fault, LenientScene, Report};

use super::{SceneEdit, saving::split_path};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Refuses {
    /// Warnings too: what a caller has just typed should be neither unknown nor an orphan.
    Anything,
    Errors,
}

impl SceneEdit<'_> {
    /// The caller takes the changes back if this fails.
    pub(crate) fn guarded<T>(
        &mut self,
        addresses: &[&str],
        refuses: Refuses,
        edit: impl FnOnce(&mut Self) -> Result<T, Report>,
    ) -> Result<T, Report> {
        let before = self.view(addresses.iter().copied());
        let outcome = edit(self)?;
        let after = self.view(addresses.iter().copied());
        if after.scene.as_ref().is_some_and(|scene| scene.files().any(|(file, _)| file == self.scene)) {
            let circle = Diagnostic::error(Code::InstanceCycle, format!("`{}` would contain itself", self.scene));
            return Err(circle.hint("place a scene that is not made of this one").into());
        }
        let keys: HashSet<Option<&str>> = addresses.iter().map(|address| self.place(address).key).collect();
        let is_concerned =
            |fault: &Fault| fault.diagnostic.code == Code::ParentCycle || keys.contains(&split_path(&fault.path).0);
        new_problems(&before, &after, refuses, is_concerned).into_result(outcome)
    }
}

/// The problems that `after` has and `before` does not, as errors with no place in a file.
pub(crate) fn new_problems(
    before: &LenientScene,
    after: &LenientScene,
    refuses: Refuses,
    counts: impl Fn(&Fault) -> bool,
) -> Report {
    let identity =
        |it: &Diagnostic| (it.code, it.entity.clone(), it.component.clone(), it.field.clone(), it.message.clone());
    let mut known: HashSet<_> = before.report.diagnostics().iter().map(identity).collect();
    let own = after.faults.iter().filter(|fault| counts(fault)).map(|fault| &fault.diagnostic);
    // A field that has lost its target may have been written in another file.
    let is_outer =
        |it: &&Diagnostic| after.scene.is_none() || (it.code == Code::UnknownEntity && it.component.is_some());
    let found = own.chain(after.report.diagnostics().iter().filter(is_outer));
    let mut report = Report::default();
    for problem in found.filter(|it| (it.is_error() || refuses == Refuses::Anything) && known.insert(identity(it))) {
        // An orphan's message goes on to say what would become of it.
        let message = problem.message.split(", so ").next().unwrap_or_default();
        let mut error = Diagnostic::error(problem.code, message);
        (error.entity, error.component, error.field) =
            (problem.entity.clone(), problem.component.clone(), problem.field.clone());
        error.hint.clone_from(&problem.hint);
        report.push(error);
    }
    report
}
