//! The instances that `instantiate` fields bring, below their owners.

use super::{
    Member, Slot,
    address::{Found, join},
    composer::{Change, Composer},
};
use crate::{
    layer::{Instance, Operation, Write},
    schema::{DefinitionRef, Role, Usage},
    span::Span,
    value::{self, Leaf},
};

/// The key of an instance, such as `@Spawner.scene`, and the reference of its scene.
type Graft = (String, String);

impl Composer<'_> {
    /// Adds and removes the instances that a change's fields ask for. It runs before the change is applied, since the
    /// file's addresses may lead into them.
    pub(super) fn graft(&mut self, change: &Change) {
        let schema = self.schema;
        let writes = &self.layer.writes[change.entry.writes.range()];
        let instantiates = |write: &Write| {
            schema[schema[write.definition].ty].holds.instances && schema[write.definition].role == Role::Component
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
            for (key, _) in old.iter().filter(|graft| new.binary_search(graft).is_err()) {
                if let Found::Row(row) = self.look_up(&join(&owner, key)) {
                    self.removed.push(row);
                }
            }
            let mut added: Vec<&Graft> = new.iter().filter(|graft| old.binary_search(graft).is_err()).collect();
            // Items of a list stand in their order: `.2` before `.10`.
            added.sort_by_key(|(key, _)| {
                key.split('.').map(|step| step.parse().map_err(|_| step)).collect::<Vec<Result<u32, _>>>()
            });
            for (key, scene) in added {
                self.add_graft(change.row, &join(&owner, key), key, scene, write);
            }
        }
    }

    /// The instances that a value asks for, sorted.
    fn grafts_in(&self, definition: DefinitionRef, value: Option<Span>) -> Vec<Graft> {
        let Some(value) = value else { return Vec::new() };
        let (schema, ty) = (self.schema, self.schema[definition].ty);
        let (mut whole, mut grafts) = (Vec::new(), Vec::new());
        value::complete(schema, ty, schema[ty].default_value(), &self.scene.bytes[value.range()], &mut whole);
        value::visit(schema, ty, &whole, |leaf, field| {
            if let Leaf::Asset(scene, _, Usage::Instantiate) = leaf {
                let key = format!("@{}.{field}", schema[definition].name);
                grafts.push((key.trim_end_matches('.').into(), scene.into()));
            }
        });
        grafts.sort();
        grafts
    }

    fn add_graft(&mut self, owner: u32, address: &str, key: &str, scene: &str, write: &Write) {
        let link = self.links.iter().position(|link| link.kind.nests() && link.to.as_str() == scene);
        let row = self.scene.rows.len() as u32;
        let name = Span::push_text(&mut self.scene.text, key);
        let inside = self.add_rows(link.map_or(Instance::Broken, |link| Instance::Of(link as u32)), name, owner);
        let key = Span::push_text(&mut self.scene.text, address);
        self.scene.add_member(Member { key, row, inside, token: write.token });
    }
}
