//! "Keep changes": writes what a running game has changed back into the scene.

use std::collections::HashSet;

use maquette::Snapshot;
use maquette_core::{
    document::{same, value_of},
    schema::{Provider, Schema, TypeRef, patching},
};
use maquette_tools::{Operation, Part};
use serde_json::{Map, Value};

use super::EditorContext;
use crate::values::default_of;

impl EditorContext<'_> {
    /// Writes what the game has changed of the selected entities into the scene, as one step.
    pub fn keep_changes(&mut self) {
        let Some(scene) = self.session.scene() else { return };
        let Some(snapshot) = self.preview.root().and_then(|root| Snapshot::of(self.world, root)) else { return };
        let schema = self.session.schema.clone();
        let selection: HashSet<_> = self.session.selection().iter().cloned().collect();
        let mut operations = Vec::new();
        for live in snapshot.entities().filter(|live| selection.contains(&live.address)) {
            // An entity that the game has spawned is not in the scene.
            let Ok(authored) = self.session.editor.explain(&scene, &live.address) else { continue };
            for (name, value) in &live.components {
                let Some(id) = schema.find(name).filter(|&id| !schema[id].metadata.transient) else { continue };
                let ty = schema[id].ty;
                let new = value_of(value.get());
                let change = match authored.values.iter().find(|old| old.definition == id) {
                    Some(old) => difference(&schema, ty, &old.value, new),
                    None if name == "Transform" => difference(&schema, ty, &default_of(&schema, ty), new),
                    None if schema[id].provider == Provider::Engine => None,
                    None => Some(new),
                };
                if let Some(change) = change {
                    let entity = live.address.clone();
                    operations.push(Operation::Set { entity, part: Part::component(name), value: Some(change) });
                }
            }
        }
        let count = operations.len();
        if self.session.apply(operations).is_some() {
            self.session.show_notice(format!("Kept the changes to {count} components."));
        }
    }
}

/// The patch from one whole value to another, without transient fields. Gives `None` if they are the same.
fn difference(schema: &Schema, ty: TypeRef, old: &Value, new: Value) -> Option<Value> {
    let kind = &schema[schema.inside_options(ty)].kind;
    let has_members =
        patching::by_parts(schema, ty).is_some() && !patching::changes_as_one(schema, schema.inside_options(ty));
    let members = match new {
        Value::Object(members) if has_members && members.keys().all(|key| old.get(key).is_some()) => members,
        whole => return (!same(old, &whole)).then_some(whole),
    };
    let mut patch = Map::new();
    for (key, value) in members {
        let Some((ty, named)) = kind.step(&key) else { continue };
        let is_transient = named.is_some_and(|(_, metadata)| metadata.transient);
        if !is_transient && let Some(change) = difference(schema, ty, &old[&key], value) {
            patch.insert(key, change);
        }
    }
    (!patch.is_empty()).then_some(Value::Object(patch))
}
