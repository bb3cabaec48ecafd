//! `swap`: makes an entity an instance of another scene, or of none, and keeps what the file says of it.

use maquette_core::{Report, Scene, address};
use serde_json::Value;

use super::Outcome;
use crate::{
    edit::{SceneEdit, scene_edit::Place},
    entry,
};

impl SceneEdit<'_> {
    /// What the file says that the new scene has no place for becomes an orphan, and draws a warning.
    pub(crate) fn swap(&mut self, address: &str, instance: &str) -> Result<Outcome, Report> {
        if address::is_field_instance(address) {
            return Err(Report::invalid_call(
                format!("`{address}` is brought by a field, which says what it is an instance of"),
                "`set` that field",
            ));
        }
        let new =
            (!instance.is_empty()).then(|| self.library.project().resolve(instance, Some(self.scene))).transpose();
        let place = self.place(address);
        let warnings = self.validated_whole(address, |this| {
            let source = if place.is_own() { None } else { this.source_without_swap(place) };
            let inherited = source.as_ref().and_then(|source| source.source(source.find(Scene::ROOT, place.inside)?));
            // A reference that finds nothing is written, so that the check reports it with its place.
            let is_inherited = new.is_ok_and(|new| new.as_ref() == inherited);
            this.change(address, |_, written| {
                // An entity's own `args` need an `instance` beside them, even an empty one.
                let is_needed = !is_inherited || (place.is_own() && written.get("args").is_some());
                *entry::member(written, "instance") = if is_needed { instance.into() } else { Value::Null };
            });
        })?;
        Ok(Outcome { entity: None, warnings })
    }

    /// The source of an entity's entry, as it would be if this file did not swap that entity.
    fn source_without_swap(&mut self, place: Place) -> Option<Scene> {
        let mut entry = self.entry(place.key);
        if let Some(key) = self.override_keys(&entry).get(place.inside) {
            entry::take(&mut entry["overrides"], key);
        }
        self.source(&entry)
    }
}
