//! Hands each [`Operation`] to its code in [`operations`].

use maquette_core::{Reference, Report};

use super::Editor;
use crate::{
    Operation,
    edit::{
        ListGuard, Workspace,
        operations::{self, Exposed, NewEntity, Outcome},
    },
};

impl Editor {
    pub(super) fn operate(&mut self, scene: &Reference, mut operation: Operation) -> Result<Outcome, Report> {
        self.edit(scene, |edit| edit.resolve_addresses(&mut operation))?;
        let guard = ListGuard::before(self, scene, &operation)?;
        let outcome = self.hand_over(scene, operation)?;
        guard.refuse_shifts(self)?;
        Ok(outcome)
    }

    fn hand_over(&mut self, scene: &Reference, operation: Operation) -> Result<Outcome, Report> {
        match operation {
            Operation::Add { key, name, parent, before, instance, components } => {
                return self
                    .edit(scene, |edit| edit.add(NewEntity { key, name, parent, before, instance, components }));
            }
            Operation::Duplicate { entity, key } => {
                return self.edit(scene, |edit| edit.duplicate(&entity, key.as_deref()));
            }
            Operation::Paste { parent, key } => {
                let copies = self.clipboard.clone();
                return self.edit(scene, |edit| edit.paste(&copies, parent.as_deref(), key.as_deref()));
            }
            Operation::Copy { entity, add } => {
                let copy = self.edit(scene, |edit| edit.copy(&entity))?;
                if !add {
                    self.clipboard.clear();
                }
                self.clipboard.push(copy);
            }
            Operation::Delete { entity } => self.edit(scene, |edit| edit.delete_entity(&entity))?,
            Operation::Rename { entity, name } => self.edit(scene, |edit| {
                edit.rename(&entity, &name);
                Ok(())
            })?,
            Operation::Reparent { entity, parent, before, keep_world } => {
                self.edit(scene, |edit| edit.reparent(&entity, &parent, before.as_deref(), keep_world))?
            }
            Operation::Reorder { entity, before } => {
                self.edit(scene, |edit| edit.reorder(&entity, before.as_deref()))?
            }
            Operation::Set { entity, part, value } => {
                return self.edit(scene, |edit| edit.set(&entity, &part, value)).map(Outcome::from);
            }
            Operation::Remove { entity, part } => {
                return self.edit(scene, |edit| edit.remove(&entity, &part)).map(Outcome::from);
            }
            Operation::AddItem { entity, part, value, before } => {
                return self
                    .edit(scene, |edit| edit.add_item(&entity, &part, value, before.as_ref()))
                    .map(Outcome::from);
            }
            Operation::RemoveItem { entity, part, item } => {
                return self.edit(scene, |edit| edit.remove_item(&entity, &part, &item)).map(Outcome::from);
            }
            Operation::MoveItem { entity, part, item, before } => {
                return self
                    .edit(scene, |edit| edit.move_item(&entity, &part, &item, before.as_ref()))
                    .map(Outcome::from);
            }
            Operation::Revert { entity, part } => self.edit(scene, |edit| edit.revert(&entity, &part))?,
            Operation::Unpack { entity } => return operations::unpack(self, scene, &entity),
            Operation::Expose { name, entity, component, field, param, doc } => {
                self.edit(scene, |edit| edit.expose(Exposed { name, entity, component, field, param, doc }))?
            }
            Operation::RenameParam { name, to } => self.edit(scene, |edit| edit.rename_parameter(&name, &to))?,
            Operation::DropParam { name } => self.edit(scene, |edit| edit.drop_parameter(&name))?,
            Operation::SetArg { entity, name, field, value } => {
                return self
                    .edit(scene, |edit| edit.set_argument(&entity, &name, &field.unwrap_or_default(), value))
                    .map(Outcome::from);
            }
            Operation::RevertArg { entity, name } => self.edit(scene, |edit| edit.revert_argument(&entity, &name))?,
            Operation::Swap { entity, instance } => return self.edit(scene, |edit| edit.swap(&entity, &instance)),
            Operation::DropOrphans => self.edit(scene, |edit| edit.drop_orphans())?,
            Operation::Apply { entity, part, to } => {
                return operations::apply(self, scene, &entity, &part, to.as_deref()).map(Outcome::from);
            }
            Operation::Extract { entity, to } => return operations::extract(self, scene, &entity, &to),
            Operation::Variant { to } => operations::variant(self, scene, &to)?,
        }
        Ok(Outcome::default())
    }
}
