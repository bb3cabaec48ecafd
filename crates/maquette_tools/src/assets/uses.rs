//! Which asset refers to which.

use std::collections::{BTreeMap, BTreeSet};

use maquette_core::{Code, Library, Reference, Report};
use rayon::prelude::*;

/// The references between all of a project's files.
#[derive(Clone, Debug, Default)]
pub struct Uses {
    needs: BTreeMap<Reference, Vec<Reference>>,
    users: BTreeMap<Reference, Vec<Reference>>,
    default_scene: Option<Reference>,
    report: Report,
}

impl Uses {
    /// Reads every scene, data asset and model.
    pub fn of(library: &Library) -> Self {
        let project = library.project();
        let mut uses = Self::default();
        let mut report = Report::default();
        uses.default_scene = project.manifest().default_scene.as_ref().and_then(|scene| library.find(scene).ok());
        let mut wave: BTreeSet<Reference> = project.assets(&mut report).into_iter().collect();
        wave.extend(uses.default_scene.iter().map(|scene| scene.with_part(None)));
        // A hidden file is no asset until something refers to it.
        while !wave.is_empty() {
            for (asset, needs) in
                wave.into_par_iter().map(|it| (it.clone(), library.references(&it))).collect::<Vec<_>>()
            {
                let needs = needs.unwrap_or_else(|unread| {
                    report.merge(unread);
                    Vec::new()
                });
                for need in &needs {
                    uses.users.entry(need.clone()).or_default().push(asset.clone());
                }
                uses.needs.insert(asset, needs);
            }
            wave = uses.users.keys().filter(|need| !uses.needs.contains_key(*need)).cloned().collect();
        }
        uses.report = report.into_warnings();
        uses
    }

    /// Every asset, and every other file that one refers to, sorted.
    pub fn files(&self) -> impl Iterator<Item = &Reference> {
        self.needs.keys()
    }

    pub(super) fn default_scene(&self) -> Option<&Reference> {
        self.default_scene.as_ref()
    }

    /// A warning for each file that could not be read, and whose references are therefore unknown.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// The files that a file refers to itself.
    pub fn needs(&self, asset: &Reference) -> &[Reference] {
        self.needs.get(&asset.with_part(None)).map_or(&[], Vec::as_slice)
    }

    /// The files that refer to a file themselves.
    pub fn users(&self, asset: &Reference) -> &[Reference] {
        self.users.get(&asset.with_part(None)).map_or(&[], Vec::as_slice)
    }

    /// These files, and all that they refer to, directly or not. The references of a file that `is_opaque` are not
    /// followed.
    pub fn reach(&self, from: &[Reference], is_opaque: impl Fn(&Reference) -> bool) -> BTreeSet<Reference> {
        let mut reached = BTreeSet::new();
        let mut open = from.iter().map(|it| it.with_part(None)).collect::<Vec<_>>();
        while let Some(asset) = open.pop() {
            if reached.insert(asset.clone()) && !is_opaque(&asset) {
                open.extend_from_slice(self.needs(&asset));
            }
        }
        reached
    }

    /// The files that cannot be reached from some scenes. With none, those that neither another file nor
    /// `default_scene` names. Fails if a scene cannot be read, since that may use any of them.
    pub fn unused(&self, from: &[Reference]) -> Result<Vec<Reference>, Report> {
        let mut unread = Report::default();
        let reached = self.reach(from, |_| false);
        let is_blocking = |it: &&maquette_core::Diagnostic| !matches!(it.code, Code::Unsupported | Code::InvalidAsset);
        for warning in self.report.diagnostics().iter().filter(is_blocking) {
            let mut error = warning.clone();
            error.severity = maquette_core::Severity::Error;
            unread.push(error);
        }
        let is_used = |asset: &Reference| match from {
            [] => self.users(asset).iter().any(|user| user != asset) || self.default_scene.as_ref() == Some(asset),
            _ => reached.contains(asset),
        };
        unread.into_result(self.needs.keys().filter(|asset| !is_used(asset)).cloned().collect())
    }
}
