//! "Keep changes": writes what a running game has changed back into the scene.

use std::collections::HashSet;

use maquette::Snapshot;
use maquette_core::{
    document::{same, value_of},
    internal::format::{REMOVE, escape_key},
    schema::{Kind, Provider, Schema, TypeRef, patching},
    value::json::{self, Below},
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
                    None => Some(written(&schema, ty, new, Below::Start(id))),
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

/// A whole value as a file writes it.
fn written(schema: &Schema, ty: TypeRef, mut whole: Value, below: Below) -> Value {
    json::raise(schema, ty, &mut whole, below);
    whole
}

/// The patch from one whole value to another, without transient fields. Gives `None` if they are the same.
fn difference(schema: &Schema, ty: TypeRef, old: &Value, new: Value) -> Option<Value> {
    let inner = schema.inside_options(ty);
    let kind = &schema[inner].kind;
    let has_members = patching::by_parts(schema, ty).is_some() && !patching::changes_as_one(schema, inner);
    let mut patch = Map::new();
    match (kind, old, new) {
        (Kind::Map { value: item, .. }, Value::Object(old), Value::Object(entries)) => {
            let removed: Vec<_> =
                old.keys().filter(|key| !entries.contains_key(*key)).map(|key| escape_key(key)).collect();
            if !removed.is_empty() {
                patch.insert(REMOVE.into(), removed.into());
            }
            for (key, value) in entries {
                let change = match old.get(&key) {
                    Some(old) => difference(schema, *item, old, value),
                    None => Some(written(schema, *item, value, Below::Default)),
                };
                patch.extend(change.map(|change| (escape_key(&key), change)));
            }
        }
        (_, Value::Array(old), Value::Array(axes))
            if patching::has_axes(schema, inner) && schema[inner].spelling.is_none() =>
        {
            let changed = old.iter().zip(&axes).zip(patching::AXES).filter(|((old, new), _)| !same(old, new));
            patch.extend(changed.map(|((_, new), axis)| (axis.into(), new.clone())));
            if patch.len() == axes.len() {
                return Some(axes.into());
            }
        }
        (_, _, Value::Object(members)) if has_members && members.keys().all(|key| old.get(key).is_some()) => {
            for (key, value) in members {
                let Some((ty, named)) = kind.step(&key) else { continue };
                let is_transient = named.is_some_and(|(_, metadata)| metadata.transient);
                if !is_transient && let Some(change) = difference(schema, ty, &old[&key], value) {
                    patch.insert(key, change);
                }
            }
        }
        (_, _, whole) => return (!same(old, &whole)).then(|| written(schema, ty, whole, Below::Anything)),
    }
    (!patch.is_empty()).then_some(Value::Object(patch))
}
