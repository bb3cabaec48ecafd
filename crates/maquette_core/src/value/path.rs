//! The way from a value down to one of its parts, and its one spelling as text.

use std::{borrow::Cow, fmt};

/// The way to a part of a value: fields, variants, indices and map keys, outermost first.
///
/// As text, the steps are joined with dots, and `%` and `.` inside a step are percent-encoded.
///
/// ```
/// use maquette_core::value::FieldPathBuf;
///
/// let path = FieldPathBuf::from_iter(["odds", "sword.png"]);
/// assert_eq!(path.to_string(), "odds.sword%2Epng");
/// assert_eq!(FieldPathBuf::parse("odds.sword%2Epng"), path);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FieldPathBuf(Vec<String>);

impl FieldPathBuf {
    /// Reads a path. Empty text is the whole value, and a `%` that starts no escape stands for itself.
    pub fn parse(text: &str) -> Self {
        let decode = |step| percent_encoding::percent_decode_str(step).decode_utf8().unwrap_or(Cow::Borrowed(step));
        text.split('.').filter(|step| !step.is_empty()).map(decode).collect()
    }

    /// The steps, decoded.
    pub fn steps(&self) -> &[String] {
        &self.0
    }

    /// The path one step further in.
    pub fn join(&self, step: impl Into<String>) -> Self {
        self.0.iter().cloned().chain([step.into()]).collect()
    }

    /// The path as it stands in the key of a field's instance, where `/` and `@` are encoded too.
    #[doc(hidden)]
    pub fn in_address(&self) -> String {
        self.spelled(&['%', '.', '/', '@'])
    }

    fn spelled(&self, reserved: &[char]) -> String {
        let mut text = String::new();
        for (index, step) in self.0.iter().enumerate() {
            if index > 0 {
                text.push('.');
            }
            for letter in step.chars() {
                if reserved.contains(&letter) {
                    text.push_str(percent_encoding::percent_encode_byte(letter as u8));
                } else {
                    text.push(letter);
                }
            }
        }
        text
    }
}

impl<S: Into<String>> FromIterator<S> for FieldPathBuf {
    fn from_iter<I: IntoIterator<Item = S>>(steps: I) -> Self {
        Self(steps.into_iter().map(Into::into).collect())
    }
}

impl fmt::Display for FieldPathBuf {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.spelled(&['%', '.']))
    }
}

/// A [`FieldPathBuf`] that lives on the call stack of a walk, so that it costs nothing until it is shown.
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
        FieldPathBuf(self.steps()).fmt(f)
    }
}
