//! `rename`: changes an entity's display name.

use serde_json::Value;

use crate::{edit::SceneEdit, entry};

impl SceneEdit<'_> {
    pub(crate) fn rename(&mut self, address: &str, name: &str) {
        let place = self.place(address);
        // A name that equals the key need not be written. That holds only for the file's own entities: one inside an
        // instance has the instance's key here, and would get its source's name.
        let is_default = place.is_own() && place.key == Some(name);
        self.change(address, |_, written| {
            *entry::member(written, "name") = if is_default { Value::Null } else { name.into() }
        });
    }
}
