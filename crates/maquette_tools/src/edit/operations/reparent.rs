//! `reparent`: moves an entity below another.

use maquette_core::{Code, Diagnostic, Report, schema::TRANSFORM_PATH};
use serde_json::Value;

use crate::{
    edit::{SceneEdit, composed, space},
    entry,
};

impl SceneEdit<'_> {
    pub(crate) fn reparent(
        &mut self,
        address: &str,
        parent: &str,
        before: Option<&str>,
        keeps_world: bool,
    ) -> Result<(), Report> {
        self.set_parent(address, parent, keeps_world)?;
        if before.is_some() {
            self.reorder(address, before)?;
        }
        Ok(())
    }

    fn set_parent(&mut self, address: &str, parent: &str, keeps_world: bool) -> Result<(), Report> {
        let scene = composed(self.compose_partial([address, parent]))?;
        let row = scene.row(address)?;
        let new = scene.row(parent)?;
        if scene.self_and_ancestors(new).any(|at| at == row) {
            let circle = Diagnostic::error(
                Code::ParentCycle,
                format!("`{address}` cannot go below `{parent}`, which stands below it"),
            );
            return Err(circle.hint("move that one out first").into());
        }
        let Some(old) = scene.parent(row).filter(|&old| old != new) else { return Ok(()) };
        let is_default = self.place(address).is_own() && parent == ".";
        self.keeping_order(&[address.into()], |this| {
            this.change(address, |_, written| {
                *entry::member(written, "parent") = if is_default { Value::Null } else { parent.into() }
            });
            this.drop_befores(&[address].into());
            Ok(())
        })?;
        if keeps_world && let Some(patch) = space::to_stay_in_place(&scene, row, old, new)? {
            self.set_component(address, TRANSFORM_PATH, patch)?;
        }
        Ok(())
    }
}
