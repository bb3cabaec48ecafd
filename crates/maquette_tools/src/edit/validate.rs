//! Refuses an edit that makes new problems. The format's one checker finds them, in just the entries concerned.

use hashbrown::HashSet;
use maquette_core::{Code, Diagnostic, Fault, LenientScene, Report, Scene, internal::SceneDiff};

use super::{SceneEdit, composed, order::all_siblings};
use crate::entry::split_path;

/// Which new problems make an edit fail.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Refuses {
    /// Warnings too: what a caller has just typed should be neither unknown nor an orphan.
    Anything,
    Errors,
}

impl SceneEdit<'_> {
    /// Makes an edit, and fails if the entries of `addresses` then have new problems. The caller takes the changes
    /// back.
    pub(crate) fn validated<T>(
        &mut self,
        addresses: &[&str],
        refuses: Refuses,
        edit: impl FnOnce(&mut Self) -> Result<T, Report>,
    ) -> Result<T, Report> {
        let before = self.compose_partial(addresses.iter().copied());
        let parameters = self.entry(None)["params"].take();
        let outcome = edit(self)?;
        let after = self.compose_partial(addresses.iter().copied());
        self.refuse_circle(&after, addresses.first().copied())?;
        let keys: HashSet<Option<&str>> = addresses.iter().map(|address| self.place(address).key).collect();
        // A parameter does not keep what it sets from being removed.
        let keeps_parameters = self.entry(None)["params"] == parameters;
        let is_stranded_target = |fault: &Fault| {
            keeps_parameters
                && fault.diagnostic.code == Code::Orphan
                && fault.path.first().is_some_and(|it| it == "params")
        };
        let is_concerned = |fault: &Fault| {
            fault.diagnostic.code == Code::ParentCycle
                || (keys.contains(&split_path(&fault.path).0) && !is_stranded_target(fault))
        };
        new_problems(&before, &after, refuses, is_concerned).into_result(outcome)
    }

    /// Like [`validated`](Self::validated), for an edit of `address` that any entry may feel, or that may pass a limit.
    /// Gives the new warnings.
    pub(crate) fn validated_whole(&mut self, address: &str, edit: impl FnOnce(&mut Self)) -> Result<Report, Report> {
        let before = self.compose_lenient();
        edit(self);
        let after = self.compose_lenient();
        self.refuse_circle(&after, Some(address))?;
        new_problems(&before, &after, Refuses::Errors, |_| true).into_result(())?;
        Ok(new_problems(&before, &after, Refuses::Anything, |_| true).into_warnings())
    }

    /// The document stands in for its file, so the library does not see a circle through it.
    fn refuse_circle(&self, after: &LenientScene, address: Option<&str>) -> Result<(), Report> {
        if after.scene.as_ref().is_some_and(|scene| scene.files().any(|(file, _)| file == self.scene)) {
            let mut circle = Diagnostic::error(Code::InstanceCycle, format!("`{}` would contain itself", self.scene));
            circle.entity = address.map(String::from);
            return Err(circle.hint("place a scene that is not made of this one").into());
        }
        Ok(())
    }

    /// Changes how the file is written, and makes sure that it spawns as before.
    pub(crate) fn keeping_the_same(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<(), Report>,
    ) -> Result<(), Report> {
        let before = self.compose_usable()?;
        work(self)?;
        self.ensure_same_as(&before)
    }

    /// The whole file, composed, unless nothing can be made of it.
    pub(crate) fn compose_usable(&self) -> Result<(Scene, LenientScene), Report> {
        let lenient = self.compose_lenient();
        match lenient.scene.clone() {
            Some(scene) => Ok((scene, lenient)),
            None => Err(lenient.report),
        }
    }

    /// Puts siblings back into the order that they had, and fails if the file still spawns differently.
    pub(crate) fn ensure_same_as(&mut self, (old, before): &(Scene, LenientScene)) -> Result<(), Report> {
        let (new, mut after) = self.compose_usable()?;
        if SceneDiff::between(old, &new).first_difference(|_| true).is_some() {
            let present = |address: &String| Some(new.address(new.find(Scene::ROOT, address)?));
            let lists: Vec<Vec<String>> =
                all_siblings(old).iter().map(|list| list.iter().filter_map(present).collect()).collect();
            self.arrange(&lists)?;
            after = self.compose_lenient();
        }
        // The file's own errors have other addresses now, so only their number can be compared.
        let errors = |report: &Report| report.diagnostics().iter().filter(|it| it.is_error()).count();
        if errors(&after.report) > errors(&before.report) {
            new_problems(before, &after, Refuses::Errors, |_| true).into_result(())?;
        }
        match SceneDiff::between(old, &composed(after)?).first_difference(|_| true) {
            Some(entity) => Err(Report::invalid_call(
                format!("this would change `{entity}`"),
                "use `drop_orphans` first, or simplify that entity's overrides",
            )),
            None => Ok(()),
        }
    }
}

/// The problems that `after` has and `before` does not, as errors with no place in a file.
fn new_problems(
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
    // A swap may take one of the files in between past a limit.
    let is_outer = |it: &&Diagnostic| {
        after.scene.is_none() || it.code == Code::Limit || (it.code == Code::UnknownEntity && it.component.is_some())
    };
    let found = own.chain(after.report.diagnostics().iter().filter(is_outer));
    let mut report = Report::default();
    for problem in found.filter(|it| (it.is_error() || refuses == Refuses::Anything) && known.insert(identity(it))) {
        // The edit is refused, so what loading would do about the problem does not apply.
        let mut error = Diagnostic::error(problem.code, problem.problem());
        error.cycle.clone_from(&problem.cycle);
        error.entity = problem.entity.clone();
        error.component = problem.component.clone();
        error.field = problem.field.clone();
        error.hint.clone_from(&problem.hint);
        report.push(error);
    }
    report
}
