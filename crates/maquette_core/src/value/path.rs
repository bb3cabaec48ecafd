//! The way to a field.

use std::fmt;

/// The way from a component down to one of its fields, shown as names and indices joined with dots.
/// It lives on the call stack, so it costs nothing until it is shown.
#[derive(Clone, Copy, Debug)]
pub enum FieldPath<'a> {
    /// The whole value.
    Root,
    /// A field, a variant or a map's key.
    Name(&'a FieldPath<'a>, &'a str),
    /// An item of a list, an array or a tuple.
    Index(&'a FieldPath<'a>, usize),
}

impl FieldPath<'_> {
    /// The names and indices, outermost first.
    pub fn steps(&self) -> Vec<String> {
        let (parent, step) = match self {
            Self::Root => return Vec::new(),
            Self::Name(parent, name) => (parent, name.to_string()),
            Self::Index(parent, index) => (parent, index.to_string()),
        };
        let mut steps = parent.steps();
        steps.push(step);
        steps
    }
}

impl fmt::Display for FieldPath<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (parent, step): (_, &dyn fmt::Display) = match self {
            Self::Root => return Ok(()),
            Self::Name(parent, name) => (parent, name),
            Self::Index(parent, index) => (parent, index),
        };
        if matches!(parent, Self::Root) { step.fmt(f) } else { write!(f, "{parent}.{step}") }
    }
}
