//! One problem: its code, its message, and its place as fields that programs can read.

use std::{fmt, ops::Range};

use serde::{Deserialize, Serialize};

/// The stable name of a kind of problem.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Code {
    /// Not JSON, or a key twice.
    Syntax,
    /// An unknown, misplaced or wrongly shaped key, a bad entity key, a missing or newer version.
    InvalidScene,
    /// A types file that is malformed, declares a name twice, or has an endless default.
    InvalidTypes,
    /// A malformed `maquette.toml`.
    InvalidProject,
    /// A missing asset or realm.
    NotFound,
    /// A reference that leaves its root, or names an asset of the wrong kind.
    InvalidReference,
    /// A type that is not known, or that may not be used there.
    UnknownType,
    /// A field that its type does not have.
    UnknownField,
    /// A value that does not fit its type.
    InvalidValue,
    /// An address that names nothing.
    UnknownEntity,
    /// A variant defines a key that its base has.
    DuplicateEntity,
    /// A scene contains itself.
    InstanceCycle,
    /// An entity is its own ancestor.
    ParentCycle,
    /// A change to something that its source no longer has.
    Orphan,
    /// A [limit](crate::limits) was passed.
    Limit,
    /// A file could not be read or written.
    Io,
    /// A file would be overwritten.
    Exists,
    /// A scene was spawned before it was prepared.
    NotPrepared,
    /// A call from code or the command line cannot be carried out.
    InvalidCall,
    /// Another engine's file could not be carried over as it is.
    Import,
    /// An asset exists, but could not be loaded.
    InvalidAsset,
    /// A live component or value could not be saved.
    Unsaved,
    /// A saved value pointed at an entity outside what was saved.
    OutsideReference,
    /// Two changes to one thing cannot both be kept.
    Conflict,
    /// A file would be changed by `fmt` or `migrate`.
    Unformatted,
    /// A model requires an extension of glTF that is not read.
    Unsupported,
    /// A scene draws more than the project allows for.
    Budget,
    /// A pack is damaged.
    InvalidPack,
    /// A pack was made with types that have changed since.
    StalePack,
    /// A file was moved or deleted without the tools, or is still in use.
    Catalog,
}

impl Code {
    /// The code as files and the command line spell it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Syntax => "syntax",
            Self::InvalidScene => "invalid-scene",
            Self::InvalidTypes => "invalid-types",
            Self::InvalidProject => "invalid-project",
            Self::NotFound => "not-found",
            Self::InvalidReference => "invalid-reference",
            Self::UnknownType => "unknown-type",
            Self::UnknownField => "unknown-field",
            Self::InvalidValue => "invalid-value",
            Self::UnknownEntity => "unknown-entity",
            Self::DuplicateEntity => "duplicate-entity",
            Self::InstanceCycle => "instance-cycle",
            Self::ParentCycle => "parent-cycle",
            Self::Orphan => "orphan",
            Self::Limit => "limit",
            Self::Io => "io",
            Self::Exists => "exists",
            Self::NotPrepared => "not-prepared",
            Self::InvalidCall => "invalid-call",
            Self::Import => "import",
            Self::InvalidAsset => "invalid-asset",
            Self::Unsaved => "unsaved",
            Self::OutsideReference => "outside-reference",
            Self::InvalidPack => "invalid-pack",
            Self::Unsupported => "unsupported",
            Self::Budget => "budget",
            Self::StalePack => "stale-pack",
            Self::Catalog => "catalog",
            Self::Conflict => "conflict",
            Self::Unformatted => "unformatted",
        }
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// Whether a problem stops the work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// The work was not done.
    Error,
    /// The work was done without the thing named.
    Warning,
}

/// One step of the chain of instances and references that led to a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Via {
    /// The file that refers onward, counted from the project.
    pub file: String,
    /// The entity in it that does.
    pub entity: String,
}

/// The part of a source line that a diagnostic points into.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Excerpt {
    pub text: String,
    pub marked: Range<usize>,
    /// Whether the start of the line is left out.
    pub is_cut: bool,
}

/// One problem, with as much of its place as is known.
///
/// The end of the place, the cycle and the consequence are neither in its JSON nor in a pack's warnings.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic {
    /// The kind of problem.
    pub code: Code,
    /// Whether it stops the work.
    pub severity: Severity,
    /// What is wrong, for people. Whatever a program may need of it is in the other fields.
    pub message: String,
    /// The file, counted from the project.
    pub file: Option<String>,
    /// The line, from 1.
    pub line: Option<u32>,
    /// The column in characters, from 1.
    pub column: Option<u32>,
    /// The entity's address.
    pub entity: Option<String>,
    /// The component, relation or resource.
    pub component: Option<String>,
    /// The field, as names and indices joined with dots.
    pub field: Option<String>,
    /// The instances and references that led to the file, outermost first.
    pub via: Vec<Via>,
    /// A likely fix.
    pub hint: Option<String>,
    /// The lower-level errors behind it, nearest first.
    pub causes: Vec<String>,
    /// The line on which the faulty text ends.
    #[serde(skip)]
    pub end_line: Option<u32>,
    /// The column just past the faulty text. Of an array or an object, only the opening bracket counts.
    #[serde(skip)]
    pub end_column: Option<u32>,
    /// In a list of operations, the number of the one concerned, from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub operation: Option<usize>,
    /// For a circle of parents or of scenes, their addresses or references in order, each once.
    #[serde(skip)]
    pub cycle: Vec<String>,
    /// What is done about the problem, such as `this override is skipped`. The message ends with it.
    #[serde(skip)]
    pub consequence: Option<String>,
    #[serde(skip)]
    pub(crate) excerpt: Option<Excerpt>,
}

impl Diagnostic {
    /// A problem that stops the work.
    pub fn error(code: Code, message: impl Into<String>) -> Self {
        Self {
            code,
            severity: Severity::Error,
            message: message.into(),
            file: None,
            line: None,
            column: None,
            entity: None,
            component: None,
            field: None,
            via: Vec::new(),
            hint: None,
            causes: Vec::new(),
            end_line: None,
            end_column: None,
            operation: None,
            cycle: Vec::new(),
            consequence: None,
            excerpt: None,
        }
    }

    /// A problem that the work goes on past.
    pub fn warning(code: Code, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(code, message) }
    }

    /// The same problem, as one that the work goes on past.
    pub fn into_warning(self) -> Self {
        Self { severity: Severity::Warning, ..self }
    }

    /// An error for things that form a circle. The message is `problem`, followed by the circle.
    pub(crate) fn circle(code: Code, problem: &str, cycle: Vec<String>) -> Self {
        let closed: Vec<&str> = cycle.iter().chain(cycle.first()).map(String::as_str).collect();
        let message = format!("{problem}: {}", closed.join(" → "));
        Self { cycle, ..Self::error(code, message) }
    }

    /// Says what is done about the problem, at the end of the message and in [`consequence`](Self::consequence).
    pub fn with_consequence(self, consequence: impl Into<String>) -> Self {
        let consequence = consequence.into();
        Self { message: format!("{}, so {consequence}", self.message), consequence: Some(consequence), ..self }
    }

    /// The message without its [`consequence`](Self::consequence), for a caller that does something else about it.
    pub fn problem(&self) -> &str {
        let Some(consequence) = &self.consequence else { return &self.message };
        self.message.strip_suffix(&format!(", so {consequence}")).unwrap_or(&self.message)
    }

    /// Names the operation of a list, from 1.
    pub fn in_operation(self, number: usize) -> Self {
        Self { operation: Some(number), ..self }
    }

    /// Adds a likely fix.
    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    /// Names the file.
    pub fn in_file(self, file: impl Into<String>) -> Self {
        Self { file: Some(file.into()), ..self }
    }

    /// Names the entity.
    pub fn at_entity(self, address: impl Into<String>) -> Self {
        Self { entity: Some(address.into()), ..self }
    }

    /// Names the component, relation or resource.
    pub fn at_component(self, name: impl Into<String>) -> Self {
        Self { component: Some(name.into()), ..self }
    }

    /// Names the field. An empty path stands for the whole value.
    pub fn at_field(self, path: impl ToString) -> Self {
        Self { field: Some(path.to_string()).filter(|path| !path.is_empty()), ..self }
    }

    /// Records an error, and those behind it, as causes.
    pub fn caused_by(mut self, error: &(dyn std::error::Error + 'static)) -> Self {
        self.causes.extend(std::iter::successors(Some(error), |error| error.source()).map(ToString::to_string));
        self
    }

    /// Whether it stops the work.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}
