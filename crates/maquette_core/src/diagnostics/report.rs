//! The outcome of an operation: its status, with its errors and warnings. This is the error type of every crate.

use std::fmt;

use super::{Code, Diagnostic};
use crate::limits;

/// How an operation ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// The operation was carried out, perhaps with warnings.
    #[default]
    Success,
    /// The operation was called off, and changed nothing.
    Cancelled,
    /// The operation met an error, and changed nothing.
    Failed,
}

/// The status and the diagnostics of an operation. `Display` gives them as a terminal shows them.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Report {
    status: Status,
    diagnostics: Vec<Diagnostic>,
    truncated: bool,
}

impl Report {
    /// The report of an operation that was called off.
    pub fn cancelled() -> Self {
        Self { status: Status::Cancelled, ..Self::default() }
    }

    /// The report of a call that cannot be carried out, with a likely fix.
    pub fn invalid_call(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Diagnostic::error(Code::InvalidCall, message).hint(hint).into()
    }

    /// The same problems as warnings, for a caller that goes on past them.
    pub fn into_warnings(self) -> Self {
        let diagnostics = self.diagnostics.into_iter().map(Diagnostic::into_warning).collect();
        Self { status: Status::Success, diagnostics, truncated: self.truncated }
    }

    /// The same problems, as those of one operation of a list, counted from 1.
    pub fn in_operation(self, number: usize) -> Self {
        self.map(|diagnostic| Diagnostic { operation: Some(number), ..diagnostic })
    }

    /// The same problems, told in another way. `change` must keep their severity.
    #[doc(hidden)]
    pub fn map(self, change: impl FnMut(Diagnostic) -> Diagnostic) -> Self {
        Self { diagnostics: self.diagnostics.into_iter().map(change).collect(), ..self }
    }

    /// How the operation ended.
    pub fn status(&self) -> Status {
        self.status
    }

    /// Whether it was carried out. A cancelled operation was not.
    pub fn is_success(&self) -> bool {
        self.status == Status::Success
    }

    /// Errors and warnings, in the order found.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// Whether any diagnostic has this code.
    pub fn has(&self, code: Code) -> bool {
        self.diagnostics.iter().any(|diagnostic| diagnostic.code == code)
    }

    /// Whether there were more diagnostics than a report [holds](limits::DIAGNOSTICS).
    pub fn is_truncated(&self) -> bool {
        self.truncated
    }

    /// Adds a diagnostic. An error makes the report a failure, and in a full report takes a warning's place.
    pub fn push(&mut self, diagnostic: Diagnostic) {
        if diagnostic.is_error() {
            self.status = Status::Failed;
        }
        if self.diagnostics.len() == limits::DIAGNOSTICS {
            self.truncated = true;
            if !diagnostic.is_error() {
                return;
            }
            let Some(warning) = self.diagnostics.iter().rposition(|kept| !kept.is_error()) else { return };
            self.diagnostics.remove(warning);
        }
        self.diagnostics.push(diagnostic);
    }

    /// Adds another report. Failed outranks cancelled, which outranks success.
    pub fn merge(&mut self, other: Report) {
        self.status = self.status.max(other.status);
        self.truncated |= other.truncated;
        self.extend(other.diagnostics);
    }

    /// Like [`merge`](Self::merge), without the problems that this report has already, however they were reached.
    pub fn merge_new(&mut self, mut other: Report) {
        let place = |it: &Diagnostic| (it.code, it.file.clone(), it.line, it.column, it.operation, it.message.clone());
        let known: hashbrown::HashSet<_> = self.diagnostics.iter().map(place).collect();
        other.diagnostics.retain(|diagnostic| !known.contains(&place(diagnostic)));
        self.merge(other);
    }

    /// `value` if the operation succeeded, else the report as the error.
    pub fn into_result<T>(self, value: T) -> Result<T, Report> {
        if self.is_success() { Ok(value) } else { Err(self) }
    }

    pub(crate) fn mark_truncated(&mut self) {
        self.truncated = true;
    }
}

impl Extend<Diagnostic> for Report {
    fn extend<I: IntoIterator<Item = Diagnostic>>(&mut self, diagnostics: I) {
        for diagnostic in diagnostics {
            self.push(diagnostic);
        }
    }
}

impl From<Diagnostic> for Report {
    fn from(diagnostic: Diagnostic) -> Self {
        let mut report = Self::default();
        report.push(diagnostic);
        report
    }
}

impl From<Box<Diagnostic>> for Report {
    fn from(diagnostic: Box<Diagnostic>) -> Self {
        Self::from(*diagnostic)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

// `unwrap` and `main` print errors with `Debug`, and those readers need the source lines too.
impl fmt::Debug for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:?}\n{self}", self.status)
    }
}

impl std::error::Error for Report {}
