//! `rename`: changes an entity's display name.

use serde_json::Value;

use crate::{edit::SceneEdit, entry};

impl SceneEdit<'_> {
    pub(crate) fn rename(&mut self, address: &str, name: &str) {
        let is_default = self.place(address).key == Some(name) && address == name;
        self.change(address, |_, written| {
            *entry::member(written, "name") = if is_default { Value::Null } else { name.into() }
        });
    }
}
