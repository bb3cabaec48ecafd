//! `set`: patches a component, a pair, a resource or one part of it, and adds it if need be.

use maquette_core::{
    Report,
    schema::Kind,
    value::json::{self, Below},
};
use serde_json::{Value, json};

use crate::{Part, edit::SceneEdit, entry::selector::ValueSelector};

impl SceneEdit<'_> {
    pub(crate) fn set_component(&mut self, address: &str, name: &str, value: Value) -> Result<(), Report> {
        // Only a `field` or an asset can draw a note.
        self.set(address, &Part::component(name), Some(value)).map(drop)
    }

    /// `value` is read as the present version reads it, whatever the file's. Gives the notes.
    pub(crate) fn set(&mut self, address: &str, part: &Part, value: Option<Value>) -> Result<Report, Report> {
        let subject = self.subject(address, ValueSelector::of(address, part)?)?;
        let value = match value {
            Some(value) => value,
            None if !subject.names.is_empty() => {
                return Err(Report::invalid_call("a `field` needs a `value`", "give one, or use `revert`"));
            }
            None if subject.is_present => return Ok(Report::default()),
            None if matches!(self.schema[subject.ty].kind, Kind::Struct(_)) => json!({}),
            None => {
                let mut default = subject.whole.clone();
                json::raise(self.schema, subject.ty, &mut default, Below::Start(subject.definition));
                default
            }
        };
        self.patch_part(&subject, &subject.names, value)
    }
}
