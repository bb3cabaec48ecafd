//! A data asset that is written in its field. Its text is held where a reference would be, and is shared with all equal
//! ones.

/// The name of an asset type, and a value of it as JSON with references from the asset root.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the type's text covers both")]
pub struct Inline<'a> {
    pub of: &'a str,
    pub json: &'a str,
}

impl<'a> Inline<'a> {
    /// `None` if an asset field's text is a reference.
    pub fn parse(text: &'a str) -> Option<Self> {
        text.strip_prefix('\0')?.split_once('\0').map(|(of, json)| Self { of, json })
    }

    /// What the field holds for it.
    pub fn text(self) -> String {
        ["", self.of, self.json].join("\0")
    }
}
