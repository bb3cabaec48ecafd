//! `add` and `place`: a new entity, or a new instance of a scene.

use maquette_core::{Reference, Report, document::Matching};
use serde_json::{Value, json};

use super::Outcome;
use crate::edit::{Refuses, SceneEdit};

/// The fields of [`Operation::Add`](crate::Operation::Add).
pub(crate) struct NewEntity {
    pub key: Option<String>,
    pub name: Option<String>,
    pub parent: Option<String>,
    pub before: Option<String>,
    pub instance: Option<String>,
    pub components: Option<Value>,
}

impl SceneEdit<'_> {
    pub(crate) fn add(&mut self, new: NewEntity) -> Result<Outcome, Report> {
        // A source that cannot be found only gives no name here. Validating the entry reports it.
        let project = self.library.project();
        let source = new.instance.as_ref().and_then(|written| project.resolve(written, Some(self.scene)).ok());
        let name = new.name.as_deref().or(source.as_ref().map(Reference::stem)).unwrap_or("Entity");
        let parent = new.parent.map(|parent| self.resolve(&parent)).transpose()?;
        let key = self.choose_key(new.key.as_deref(), name)?;
        let mut entry = json!({
            // The name defaults to the key, and a key that is made up would be a poor one.
            "name": if new.key.is_none() { Some(name) } else { new.name.as_deref() },
            "parent": parent.filter(|parent| parent != "."),
            "instance": new.instance,
            "components": new.components,
        });
        crate::entry::object(&mut entry).retain(|_, value| !value.is_null());
        self.validated(&[&key], Refuses::Anything, |this| {
            let entry = this.adopt_entry(entry)?;
            this.document.set_entry(Some(&key), &entry, Matching::Keys);
            Ok(())
        })?;
        if let Some(before) = &new.before {
            self.reorder(&key, Some(before))?;
        }
        Ok(Outcome { entity: Some(key), ..Outcome::default() })
    }
}
