//! The instances that `instantiate` fields bring, below their owners.

use hashbrown::{HashMap, HashSet};

use super::{
    OwnEntity,
    address::Found,
    composer::{Change, Composer, Source},
    edits::Below,
};
use crate::{
    Reference,
    address::{is_field_instance, join},
    json::Token,
    layer::{Operation, Write},
    schema::{DefinitionRef, Role},
    span::Span,
    value::{self, FieldInstance},
};

/// By row and component.
pub(super) type Previews = HashMap<(u32, DefinitionRef), Preview>;

/// What the file has so far been seen to do to a component with `instantiate` fields. Its instances are added before any
/// change is applied, since the file's addresses may lead into them.
#[derive(Default)]
pub(super) struct Preview {
    arguments: Vec<Write>,
    writes: Vec<Write>,
    /// What the result asks for. `None` while that is what the entity inherits.
    instances: Option<Vec<FieldInstance>>,
}

impl Composer<'_> {
    fn instantiates(&self, definition: DefinitionRef) -> bool {
        let definition = &self.schema[definition];
        self.schema[definition.ty].contains.instances && definition.role == Role::Component
    }

    pub(super) fn preview_argument(&mut self, row: u32, write: Write) {
        if self.instantiates(write.definition) {
            self.previews.entry((row, write.definition)).or_default().arguments.push(write);
            self.update_field_instances(row, write.definition, write.token);
        }
    }

    pub(super) fn preview_writes(&mut self, change: &Change) {
        let writes = &self.layer.writes[change.entry.writes.range()];
        for (index, write) in writes.iter().enumerate() {
            if self.instantiates(write.definition) {
                self.previews.entry((change.row, write.definition)).or_default().writes.push(*write);
                if writes[index + 1..].iter().all(|later| later.definition != write.definition) {
                    self.update_field_instances(change.row, write.definition, write.token);
                }
            }
        }
    }

    /// Adds and drops instances, so that they are those that a component will ask for.
    fn update_field_instances(&mut self, row: u32, definition: DefinitionRef, token: Token) {
        let schema = self.schema;
        let mut preview = self.previews.remove(&(row, definition)).unwrap_or_default();
        let inherited = self.scene.slots_of(row).iter().find(|slot| slot.definition == definition).map(|it| it.value);
        let old = preview.instances.take().unwrap_or_else(|| self.field_instances_in(definition, inherited));
        let mut value = inherited;
        for write in preview.arguments.iter().chain(&preview.writes) {
            value = match (write.operation, value) {
                (Operation::Remove, _) | (Operation::Patch, None) => None,
                (_, inherited) => {
                    match (inherited, self.packed_value(write, Below { row, inherited, required: None }, true)) {
                        (Some(inherited), Some(written)) => Some(self.merge(definition, inherited, written)),
                        (inherited, written) => inherited.or(written),
                    }
                }
            };
        }
        let new = self.field_instances_in(definition, value);
        let owner = self.scene.address_of(row);
        for instance in only_in(&old, &new) {
            // A pack of version 1 knows the items of a list by position alone.
            let keys = instance.keys(schema, definition).into_iter().take(1);
            let mut rows =
                keys.chain(instance.keys_by_position(schema, definition)).map(|key| self.look_up(&join(&owner, &key)));
            if let Some(Found::Row(first)) = rows.find(|found| matches!(found, Found::Row(_))) {
                self.dropped_instances.push((first, row));
            }
        }
        self.note_positions(&owner, definition, &new);
        let mut added = only_in(&new, &old);
        // Items of a list stand in their order: `.2` before `.10`.
        added.sort_by_key(|instance| {
            instance.steps.iter().map(|step| step.parse().map_err(|_| step)).collect::<Vec<Result<u32, _>>>()
        });
        for instance in added {
            self.add_field_instance((row, &owner), definition, instance, token);
        }
        self.previews.insert((row, definition), Preview { instances: Some(new), ..preview });
    }

    fn field_instances_in(&self, definition: DefinitionRef, value: Option<Span>) -> Vec<FieldInstance> {
        let Some(value) = value else { return Vec::new() };
        let schema = self.schema;
        let ty = self.schema[definition].ty;
        let mut whole = Vec::new();
        value::complete(schema, ty, schema[ty].default_value(), &self.scene.bytes[value.range()], &mut whole);
        value::field_instances(schema, definition, &whole)
    }

    fn former_paths(&self, scene: &str) -> Vec<Reference> {
        // A catalog that cannot be read is reported by whatever else needs it.
        let Ok(catalog) = self.session.context.project.catalog() else { return Vec::new() };
        let formers = catalog.at(scene).into_iter().flat_map(|record| &record.was);
        formers.map(|former| Reference::from_canonical(former)).filter(|former| former.kind().is_some()).collect()
    }

    /// Lets addresses with positions, or with former names of files, lead to the instances that they mean now. A key beats
    /// either where they are spelled alike.
    fn note_positions(&mut self, owner: &str, definition: DefinitionRef, instances: &[FieldInstance]) {
        let keys: Vec<Vec<String>> = instances.iter().map(|it| it.keys(self.schema, definition)).collect();
        for (instance, keys) in instances.iter().zip(&keys) {
            let mut others = instance.keys_by_position(self.schema, definition);
            for former in self.former_paths(&instance.scene) {
                others.extend(instance.keys_with_file(self.schema, definition, &former));
            }
            for position in others {
                self.scene.by_position.insert(join(owner, &position), join(owner, &keys[0]));
            }
        }
        for key in keys.iter().flatten() {
            self.scene.by_position.remove(&join(owner, key));
        }
    }

    fn add_field_instance(
        &mut self,
        (owner, address): (u32, &str),
        definition: DefinitionRef,
        instance: &FieldInstance,
        token: Token,
    ) {
        let keys = instance.keys(self.schema, definition);
        let scene = Reference::from_canonical(&instance.scene);
        let source = self.scene.linked.iter().find(|it| it.reference == scene).or_else(|| self.session.source(&scene));
        let mut source = source.cloned().map_or(Source::Unknown, Source::Scene);
        if !self.swaps.is_empty() {
            let positions = instance.keys_by_position(self.schema, definition);
            let addresses: Vec<String> = keys.iter().chain(&positions).map(|key| join(address, key)).collect();
            source = self.swapped(source, &addresses.iter().map(String::as_str).collect::<Vec<_>>(), token);
        }
        let row = self.scene.rows.len() as u32;
        let name = Span::push_text(&mut self.scene.text, &keys[0]);
        let inside = self.add_rows(source, name, owner, token);
        // The present spelling goes last, since the last own entity at a row gives its address.
        for key in keys.iter().rev() {
            let key = Span::push_text(&mut self.scene.text, &join(address, key));
            self.scene.add_own_entity(OwnEntity { key, row, inside, token });
        }
    }

    /// Takes whatever other entities stand in the instances that this file replaced or unset, and puts them at the same
    /// address in the new instance, or else below the owner. Gives the new row of each old one that has a successor.
    pub(super) fn rescue_from_dropped_instances(&mut self) -> HashMap<u32, u32> {
        let mut successors = HashMap::new();
        let mut owners = HashMap::new();
        for (first, owner) in std::mem::take(&mut self.dropped_instances) {
            owners.extend(self.scene.rows_of(first).map(|row| (row, owner)));
        }
        if owners.is_empty() {
            return successors;
        }
        // An instance that a later file has put into a field of one that goes has rows of its own, after its owner's.
        for row in 0..self.scene.rows.len() as u32 {
            if let Some(&owner) = owners.get(&self.scene.rows[row as usize].parent)
                && !owners.contains_key(&row)
                && is_field_instance(&self.scene.address_of(row))
            {
                owners.extend(self.scene.rows_of(row).map(|row| (row, owner)));
            }
        }
        for &row in owners.keys() {
            if let Found::Row(successor) = self.look_up(&self.scene.address_of(row))
                && !owners.contains_key(&successor)
            {
                successors.insert(row, successor);
            }
            // From here on, an address that leads to it is an orphan.
            self.scene.rows[row as usize].is_removed = true;
            self.removed.push(row);
        }
        for (_, row) in (0..).zip(&mut self.scene.rows).filter(|(row, _)| !owners.contains_key(row)) {
            row.parent = *successors.get(&row.parent).or(owners.get(&row.parent)).unwrap_or(&row.parent);
        }
        successors
    }
}

fn only_in<'a>(these: &'a [FieldInstance], those: &[FieldInstance]) -> Vec<&'a FieldInstance> {
    let those: HashSet<_> = those.iter().map(FieldInstance::identity).collect();
    these.iter().filter(|instance| !those.contains(&instance.identity())).collect()
}
