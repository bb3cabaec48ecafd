//! The instances that `instantiate` fields bring, below their owners.

use hashbrown::HashMap;

use super::{
    OwnEntity, Slot,
    address::Found,
    composer::{Change, Composer},
};
use crate::{
    address::join,
    layer::{Instance, Operation, Write},
    schema::{DefinitionRef, Role},
    span::Span,
    value::{self, FieldInstance},
};

impl Composer<'_> {
    /// Adds and removes the instances that a change's fields ask for. This runs before the change is applied, since the
    /// file's addresses may lead into them.
    pub(super) fn update_field_instances(&mut self, change: &Change) {
        let schema = self.schema;
        let writes = &self.layer.writes[change.entry.writes.range()];
        let instantiates = |write: &Write| {
            schema[schema[write.definition].ty].contains.instances && schema[write.definition].role == Role::Component
        };
        for (index, write) in writes.iter().enumerate().filter(|(_, write)| instantiates(write)) {
            let of_definition = |other: &&Write| other.definition == write.definition;
            if writes[index + 1..].iter().any(|later| of_definition(&later)) {
                continue;
            }
            let inherited =
                self.scene.slots_of(change.row).iter().find(|slot| slot.definition == write.definition).copied();
            let mut value = inherited.map(|slot| slot.value);
            for step in writes.iter().filter(of_definition) {
                value = match (step.operation, inherited.zip(value)) {
                    (Operation::Remove, _) => None,
                    (_, Some((slot, value))) => Some(self.merge(&Slot { value, ..slot }, step.value)),
                    (Operation::Patch, None) => None,
                    (Operation::Set, None) => Some(step.value),
                };
            }
            let old = self.field_instances_in(write.definition, inherited.map(|slot| slot.value));
            let new = self.field_instances_in(write.definition, value);
            let owner = self.scene.address_of(change.row);
            for instance in old.iter().filter(|instance| new.binary_search(instance).is_err()) {
                if let Found::Row(row) = self.look_up(&join(&owner, &instance.keys(schema, write.definition)[0])) {
                    self.dropped_instances.push((row, change.row));
                }
            }
            let mut added: Vec<&FieldInstance> =
                new.iter().filter(|instance| old.binary_search(instance).is_err()).collect();
            // Items of a list stand in their order: `.2` before `.10`.
            added.sort_by_key(|instance| {
                instance.steps.iter().map(|step| step.parse().map_err(|_| step)).collect::<Vec<Result<u32, _>>>()
            });
            for instance in added {
                self.add_field_instance(
                    (change.row, &owner),
                    &instance.keys(schema, write.definition),
                    &instance.scene,
                    write,
                );
            }
        }
    }

    /// The instances that a value asks for, sorted.
    fn field_instances_in(&self, definition: DefinitionRef, value: Option<Span>) -> Vec<FieldInstance> {
        let Some(value) = value else { return Vec::new() };
        let schema = self.schema;
        let ty = self.schema[definition].ty;
        let mut whole = Vec::new();
        value::complete(schema, ty, schema[ty].default_value(), &self.scene.bytes[value.range()], &mut whole);
        value::field_instances(schema, definition, &whole)
    }

    fn add_field_instance(&mut self, (owner, address): (u32, &str), keys: &[String], scene: &str, write: &Write) {
        let link = self.links.iter().position(|link| link.kind.nests() && link.to.as_str() == scene);
        let row = self.scene.rows.len() as u32;
        let name = Span::push_text(&mut self.scene.text, &keys[0]);
        let inside = self.add_rows(link.map_or(Instance::Broken, |link| Instance::Of(link as u32)), name, owner);
        // The present spelling goes last, since the last own entity at a row gives its address.
        for key in keys.iter().rev() {
            let key = Span::push_text(&mut self.scene.text, &join(address, key));
            self.scene.add_own_entity(OwnEntity { key, row, inside, token: write.token });
        }
    }

    /// Takes whatever other entities stand in the instances that this file replaced or unset, and puts them at the same
    /// address in the new instance, or else below the owner. Gives the new row of each old one that has a successor.
    pub(super) fn rescue_from_dropped_instances(&mut self) -> HashMap<u32, u32> {
        let mut successors = HashMap::new();
        let mut owners = HashMap::new();
        for (first, owner) in std::mem::take(&mut self.dropped_instances) {
            for row in self.scene.rows_of(first) {
                owners.insert(row, owner);
                if let Found::Row(successor) = self.look_up(&self.scene.address_of(row))
                    && successor != row
                {
                    successors.insert(row, successor);
                }
                self.removed.push(row);
            }
        }
        if !owners.is_empty() {
            for (_, row) in (0..).zip(&mut self.scene.rows).filter(|(row, _)| !owners.contains_key(row)) {
                row.parent = *successors.get(&row.parent).or(owners.get(&row.parent)).unwrap_or(&row.parent);
            }
        }
        successors
    }
}
