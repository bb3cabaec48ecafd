//! `set`: patches a component, a pair, a resource or one field of it, and adds it if need be.

use maquette_core::{
    Report,
    schema::{Kind, Role},
};
use serde_json::{Value, json};

use crate::{
    Part,
    edit::{Refuses, SceneEdit, composed, whole_json},
    entry::selector::ValueSelector,
};

impl SceneEdit<'_> {
    pub(crate) fn set_component(&mut self, address: &str, name: &str, value: Value) -> Result<(), Report> {
        self.set(address, &Part::component(name), Some(value))
    }

    pub(crate) fn set(&mut self, address: &str, part: &Part, value: Option<Value>) -> Result<(), Report> {
        let selector = ValueSelector::of(address, part)?;
        let schema = self.schema;
        let definition = selector.definition(schema)?;
        let name = &schema[definition].name;
        let ty = schema[definition].ty;
        if selector.role == Role::Relation && selector.target.is_none() {
            return Err(Report::invalid_call(
                format!("`{name}` is a relation, and needs a `target`"),
                "name the entity that the pair is with",
            ));
        }
        let scene = composed(self.compose_partial([address].into_iter().chain(selector.target)))?;
        let row = scene.row(address)?;
        let target = selector.target.map(|target| scene.row(target)).transpose()?;
        let current = whole_json(&scene, row, definition, target);
        let default = || maquette_core::value::default_json(schema, ty);
        let patch = match value {
            Some(value) => {
                let whole = current.clone().or_else(default).unwrap_or_default();
                self.library.patch_for(ty, &whole, selector.field, value)?
            }
            None if !selector.field.is_empty() => {
                return Err(Report::invalid_call("a `field` needs a `value`", "give one, or use `revert`"));
            }
            None if current.is_some() => return Ok(()),
            None if matches!(schema[ty].kind, Kind::Struct(_)) => json!({}),
            None => default().unwrap_or_default(),
        };
        let is_plain = self.place(address).is_own() && scene.source(row).is_none();
        let changes = match selector.target {
            Some(target) => json!({ "relations": { name: { target: patch } } }),
            None if selector.role == Role::Component && current.is_some() && !is_plain => {
                json!({ "patch": { name: patch } })
            }
            None => json!({ selector.role.key(): { name: patch } }),
        };
        self.validated(&[address], Refuses::Anything, |this| {
            this.merge_entries([(address, &changes)]);
            Ok(())
        })
    }
}
