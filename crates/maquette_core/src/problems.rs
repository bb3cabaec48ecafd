//! Diagnostics whose lines and columns are not worked out yet.

use hashbrown::HashMap;

use crate::{
    Code, Diagnostic, Report, Severity,
    json::{self, Token},
    limits,
};

/// A file's number in its library.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct FileId(pub u32);

/// Where something was written. An origin is cheap to keep, and becomes a line and a column only for a diagnostic.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Origin {
    pub(crate) file: FileId,
    pub(crate) token: Token,
}

/// Collects diagnostics by origin: each problem of a place once, and no more than a report holds.
#[derive(Clone, Debug, Default)]
pub struct Problems {
    found: Vec<(Origin, Diagnostic)>,
    /// The indices into `found`.
    by_place: HashMap<(Origin, Code), Vec<usize>>,
    errors: usize,
    truncated: bool,
}

impl Problems {
    /// Adds a diagnostic.
    pub fn push(&mut self, origin: Origin, diagnostic: Diagnostic) {
        if !self.has_room(diagnostic.severity) {
            return;
        }
        // A place is met again for each scene that is made of it, and for each target of an argument. Only the first
        // changes the message, and only the second changes the field.
        let is_repeat = |known: &Diagnostic| {
            (&known.component, &known.field) == (&diagnostic.component, &diagnostic.field)
                || known.message == diagnostic.message
        };
        let at_place = self.by_place.entry((origin, diagnostic.code)).or_default();
        if !at_place.iter().any(|&index| is_repeat(&self.found[index].1)) {
            at_place.push(self.found.len());
            self.errors += usize::from(diagnostic.is_error());
            self.found.push((origin, diagnostic));
        }
    }

    /// Whether another diagnostic would be kept. Ask before making one that is costly.
    pub(crate) fn has_room(&mut self, severity: Severity) -> bool {
        let kept = if severity == Severity::Error { self.errors } else { self.found.len() };
        self.truncated |= kept >= limits::DIAGNOSTICS;
        kept < limits::DIAGNOSTICS
    }

    /// Whether any is an error.
    pub fn has_errors(&self) -> bool {
        self.errors > 0
    }

    /// Makes a warning of each error that a content update can cause in a save.
    pub(crate) fn downgrade_for_save(&mut self) {
        use Code::{InvalidReference, InvalidValue, NotFound, ParentCycle, UnknownEntity, UnknownField, UnknownType};
        for (_, diagnostic) in self.found.iter_mut().filter(|(_, diagnostic)| diagnostic.is_error()) {
            if let UnknownType | UnknownField | InvalidValue | NotFound | InvalidReference | UnknownEntity
            | ParentCycle = diagnostic.code
            {
                diagnostic.severity = Severity::Warning;
                self.errors -= 1;
            }
        }
    }

    pub(crate) fn in_file(&self, file: FileId) -> impl Iterator<Item = (Diagnostic, Token)> {
        self.found
            .iter()
            .filter(move |(origin, _)| origin.file == file)
            .map(|(origin, found)| (found.clone(), origin.token))
    }

    pub(crate) fn extend(&mut self, other: &Problems) {
        self.truncated |= other.truncated;
        for (origin, diagnostic) in &other.found {
            self.push(*origin, diagnostic.clone());
        }
    }

    pub(crate) fn extend_with_errors(&mut self, other: &Problems) {
        for (origin, diagnostic) in other.found.iter().filter(|(_, diagnostic)| diagnostic.is_error()) {
            self.push(*origin, diagnostic.clone());
        }
    }

    /// Works out the places, file by file. `describe` names the file in each of its diagnostics and gives its text.
    pub(crate) fn locate(
        mut self,
        mut describe: impl FnMut(FileId, &mut dyn Iterator<Item = &mut Diagnostic>) -> Option<String>,
    ) -> Report {
        self.found.sort_by_key(|(origin, _)| *origin);
        for in_file in self.found.chunk_by_mut(|a, b| a.0.file == b.0.file) {
            let file = in_file[0].0.file;
            if let Some(text) = describe(file, &mut in_file.iter_mut().map(|(_, diagnostic)| diagnostic)) {
                json::locate(&text, in_file.iter_mut().map(|(origin, diagnostic)| (origin.token, diagnostic)));
            }
        }
        let mut report = Report::default();
        report.extend(self.found.into_iter().map(|(_, diagnostic)| diagnostic));
        if self.truncated {
            report.mark_truncated();
        }
        report
    }
}
