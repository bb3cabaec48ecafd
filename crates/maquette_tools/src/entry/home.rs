//! The file that an entry stands in, which says how the entry is read, and what the entry's scene is.

use maquette_core::{Library, Reference, Scene, document::Document, limits, schema::Schema};
use serde_json::{Value, json};

use super::{member, members};

/// The file that an entry stands in. The entry's references count from there.
#[derive(Clone, Copy)]
pub(crate) struct Home<'a> {
    pub library: &'a Library,
    pub file: &'a Reference,
    /// If so, no key of a map is special.
    pub is_version_1: bool,
}

impl<'a> Home<'a> {
    /// `document` is the text of `file`.
    pub fn of(library: &'a Library, file: &'a Reference, document: &Document) -> Self {
        Self { library, file, is_version_1: is_version_1(document) }
    }

    pub fn schema(self) -> &'a Schema {
        self.library.schema()
    }

    /// A scene whose root is this entry, with the entities that the entry's values and swaps bring. What points out of
    /// the entry is faulty there, so only its entities and their sources can be relied on.
    pub fn compose_alone(self, entry: &Value) -> Option<Scene> {
        let mut root = only(entry, &["instance", "args", "remove", "patch", "components"]);
        root["maquette"] = if self.is_version_1 { 1 } else { limits::FORMAT_VERSION }.into();
        self.library.compose_lenient(self.file, Some(root.to_string().into())).scene
    }
}

/// Whether maps and inline assets in a file replace what is inherited.
pub(crate) fn is_version_1(document: &Document) -> bool {
    document.entry(None).is_some_and(|root| root["maquette"].as_f64() == Some(1.0))
}

/// An entry with only these keys, in itself and in its overrides.
pub(crate) fn only(entry: &Value, keys: &[&str]) -> Value {
    let mut kept = json!({});
    for (key, value) in members(entry).filter(|(key, _)| keys.contains(&key.as_str())) {
        kept[key] = value.clone();
    }
    for (inside, written) in members(&entry["overrides"]) {
        if keys.iter().any(|key| written.get(key).is_some()) {
            member(&mut kept, "overrides")[inside] = only(written, keys);
        }
    }
    kept
}
