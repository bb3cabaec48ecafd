//! The instances that `instantiate` fields bring, below their owners.

use hashbrown::HashMap;

use super::{
    Member, Slot,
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
    /// Adds and removes the instances that a change's fields ask for. It runs before the change is applied, since the
    /// file's addresses may lead into them.
    pub(super) fn graft(&mut self, change: &Change) {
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
            let old = self.grafts_in(write.definition, inherited.map(|slot| slot.value));
            let new = self.grafts_in(write.definition, value);
            let owner = self.scene.address_of(change.row);
            for graft in old.iter().filter(|graft| new.binary_search(graft).is_err()) {
                if let Found::Row(row) = self.look_up(&join(&owner, &graft.keys(schema, write.definition)[0])) {
                    self.ungrafted.push((row, change.row));
                }
            }
            let mut added: Vec<&FieldInstance> = new.iter().filter(|graft| old.binary_search(graft).is_err()).collect();
            // Items of a list stand in their order: `.2` before `.10`.
            added.sort_by_key(|graft| {
                graft.steps.iter().map(|step| step.parse().map_err(|_| step)).collect::<Vec<Result<u32, _>>>()
            });
            for graft in added {
                self.add_graft((change.row, &owner), &graft.keys(schema, write.definition), &graft.scene, write);
            }
        }
    }

    /// The instances that a value asks for, sorted.
    fn grafts_in(&self, definition: DefinitionRef, value: Option<Span>) -> Vec<FieldInstance> {
        let Some(value) = value else { return Vec::new() };
        let (schema, ty, mut whole) = (self.schema, self.schema[definition].ty, Vec::new());
        value::complete(schema, ty, schema[ty].default_value(), &self.scene.bytes[value.range()], &mut whole);
        value::field_instances(schema, definition, &whole)
    }

    fn add_graft(&mut self, (owner, address): (u32, &str), keys: &[String], scene: &str, write: &Write) {
        let link = self.links.iter().position(|link| link.kind.nests() && link.to.as_str() == scene);
        let row = self.scene.rows.len() as u32;
        let name = Span::push_text(&mut self.scene.text, &keys[0]);
        let inside = self.add_rows(link.map_or(Instance::Broken, |link| Instance::Of(link as u32)), name, owner);
        // The present spelling goes last, since the last member at a row gives its address.
        for key in keys.iter().rev() {
            let key = Span::push_text(&mut self.scene.text, &join(address, key));
            self.scene.add_member(Member { key, row, inside, token: write.token });
        }
    }

    /// Takes whatever other entities stand in the instances that this file replaced or unset, and puts them at the same
    /// address in the new instance, or else below the owner. Gives the new row of each old one that has a successor.
    pub(super) fn rescue_from_grafts(&mut self) -> HashMap<u32, u32> {
        let (mut successors, mut owners) = (HashMap::new(), HashMap::new());
        for (first, owner) in std::mem::take(&mut self.ungrafted) {
            for row in first..first + self.scene.source_of(first).map_or(1, |source| source.rows.len() as u32) {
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
