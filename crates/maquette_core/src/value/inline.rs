//! A data asset that is written in its field. Its text is held where a reference would be, and is shared with all equal
//! ones.

use super::{Dialect, encode, standalone::Standalone, write_json};
use crate::{
    json,
    types::{Definition, Schema, TypeRef},
};

/// The name of an asset type, and a value of it as JSON with references from the asset root. The JSON replaces its maps,
/// and has no escapes in their keys.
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

    /// What a field holds for a packed value of the asset type `of`.
    pub fn text_of(schema: &Schema, of: &Definition, packed: &[u8]) -> String {
        let mut json = Vec::new();
        write_json(schema, of.ty, packed, &mut |_| None, &mut json);
        Inline { of: &of.name, json: &String::from_utf8_lossy(&json) }.text()
    }

    /// What it writes, packed. `None` if it is no value of that type.
    pub fn packed(self, schema: &Schema, ty: TypeRef) -> Option<Vec<u8>> {
        let parsed = json::parse(self.json).ok()?;
        let mut packed = Vec::new();
        let outcome = encode(schema, ty, parsed.tape.root(), Dialect::Whole, &mut packed, &mut Standalone);
        (outcome.has_value && outcome.is_clean).then_some(packed)
    }
}
