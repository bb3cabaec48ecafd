//! Operations on values: setting, removing and reverting.

use maquette_core::{
    Report, Row, Scene, address,
    schema::{DefinitionRef, Kind, Role},
};
use serde_json::{Value, json};

use super::{SceneEdit, guard::Refuses, view::composed};
use crate::{
    aim::{Aim, ValueAim},
    entry::{self, members},
    operation::refuse,
    values,
};

/// A component, a pair or a resource as JSON, with nothing left out.
pub(crate) fn spelled(scene: &Scene, row: Row, definition: DefinitionRef, target: Option<Row>) -> Option<Value> {
    let schema = &**scene.schema();
    let is_meant = |value: &maquette_core::Value| {
        value.definition() == definition && value.target().map(|offset| row.wrapping_add_signed(offset)) == target
    };
    let mut whole = Vec::new();
    match schema[definition].role {
        Role::Component => whole = scene.whole(row, definition)?,
        Role::Relation => scene.values(row).find(is_meant)?.complete(&mut whole),
        Role::Resource | Role::Asset => scene.resources().find(is_meant)?.complete(&mut whole),
    }
    Some(scene.to_json(row, definition, &whole))
}

impl SceneEdit<'_> {
    pub(crate) fn set_component(&mut self, address: &str, name: &str, value: Value) -> Result<(), Report> {
        self.set(address, ValueAim { name, role: Role::Component, target: None, field: "" }, Some(value))
    }

    pub(crate) fn set(&mut self, address: &str, aim: ValueAim, value: Option<Value>) -> Result<(), Report> {
        let (schema, definition) = (self.schema, aim.definition(self.schema)?);
        let (name, ty) = (&schema[definition].name, schema[definition].ty);
        if aim.role == Role::Relation && aim.target.is_none() {
            return refuse(
                format!("`{name}` is a relation, and needs a `target`"),
                "name the entity that the pair is with",
            );
        }
        let scene = composed(self.view([address].into_iter().chain(aim.target)))?;
        let (row, target) = (scene.row(address)?, aim.target.map(|target| scene.row(target)).transpose()?);
        let current = spelled(&scene, row, definition, target);
        let default = || maquette_core::value::default_json(schema, ty);
        let patch = match value {
            Some(value) => {
                let whole = current.clone().or_else(default).unwrap_or_default();
                values::patch_for(self.library, ty, &whole, aim.field, value)?
            }
            None if !aim.field.is_empty() => return refuse("a `field` needs a `value`", "give one, or use `revert`"),
            None if current.is_some() => return Ok(()),
            None if matches!(schema[ty].kind, Kind::Struct(_)) => json!({}),
            None => default().unwrap_or_default(),
        };
        let is_plain = self.place(address).is_own() && scene.source(row).is_none();
        let changes = match aim.target {
            Some(target) => json!({ "relations": { name: { target: patch } } }),
            None if aim.role == Role::Component && current.is_some() && !is_plain => {
                json!({ "patch": { name: patch } })
            }
            None => json!({ aim.role.key(): { name: patch } }),
        };
        self.guarded(&[address], Refuses::Anything, |this| {
            this.absorb([(address, &changes)]);
            Ok(())
        })
    }

    pub(crate) fn remove(&mut self, address: &str, aim: ValueAim) -> Result<(), Report> {
        let (definition, written) = (self.schema.find(aim.name), self.written(address));
        let scene = composed(self.view([address].into_iter().chain(aim.target)))?;
        let (row, target) = (scene.row(address)?, aim.target.and_then(|target| scene.find(Scene::ROOT, target)));
        let is_meant = |value: maquette_core::Value| {
            let is_pair = || value.target().map(|offset| row.wrapping_add_signed(offset)) == target;
            Some(value.definition()) == definition && (aim.target.is_none() || is_pair())
        };
        let is_written =
            entry::SECTIONS.iter().any(|section| Aim::Value(aim).pick(self.schema, &written).get(section).is_some());
        let base = self.source(&written).filter(|_| aim.role == Role::Resource);
        if base.is_some_and(|base| base.resources().any(is_meant)) {
            return refuse(
                format!("`{}` is inherited, and a variant cannot drop a resource", aim.name),
                "remove it from the base",
            );
        }
        if !is_written && !scene.values(row).any(is_meant) {
            aim.definition(self.schema)?;
            return refuse(
                format!("`{address}` has no `{}` to remove", aim.name),
                "`maquette explain` shows what it has",
            );
        }
        let name = definition.map_or(aim.name, |definition| &self.schema[definition].name);
        let changes = json!({ "remove": [aim.target.map_or(name.into(), |target| format!("{name}@{target}"))] });
        self.guarded(&[address], Refuses::Errors, |this| {
            this.absorb([(address, &changes)]);
            Ok(())
        })
    }

    /// The entities at and inside `address` that this file overrides, with what it says of each.
    pub(crate) fn overrides_within(&mut self, address: &str) -> Vec<(String, Value)> {
        let place = self.place(address);
        let entry = self.entry(place.key);
        let source = self.source(&entry);
        let outer =
            |inside: &str| address::join(place.key.unwrap_or("."), &super::present_address(source.as_ref(), inside));
        let inner = members(&entry["overrides"]).map(|(inside, written)| (outer(inside), written.clone()));
        let own = place.is_own().then(|| (address.to_owned(), entry.clone()));
        own.into_iter().chain(inner.filter(|(at, _)| address::within(address, at).is_some())).collect()
    }

    /// `address` may be that of an entity which this file has removed.
    pub(crate) fn revert(&mut self, address: &str, aim: Aim) -> Result<(), Report> {
        let (place, written) = (self.place(address), self.written(address));
        if written.is_null() {
            self.resolve(address)?;
        }
        if matches!(aim, Aim::All) && place.is_own() && written.get("instance").is_none() {
            return refuse(format!("`{address}` is no instance, so it has nothing to go back to"), "name a part of it");
        }
        if !matches!(aim, Aim::All) {
            return self.guarded(&[address], Refuses::Errors, |this| {
                this.change(address, |schema, written| aim.take_from(schema, written));
                Ok(())
            });
        }
        self.guarded(&[address], Refuses::Errors, |this| {
            let overridden = this.overrides_within(address).into_iter().map(|(at, _)| (at, ()));
            this.change_each(overridden, |this, written, below, ()| {
                // An instance's name and place are its own, and no override.
                let is_own = |key: &str| below.inside == "." && matches!(key, "name" | "parent" | "before");
                let picked = Aim::All.pick(this.schema, written);
                entry::object(written).retain(|key, _| is_own(key) || picked.get(key).is_none());
            });
            this.delete_added_children(address)
        })
    }

    /// Deletes the own entities that stand directly below an instance's entities.
    fn delete_added_children(&mut self, instance: &str) -> Result<(), Report> {
        let scene = composed(self.view([instance]))?;
        if scene.find(Scene::ROOT, instance).is_none_or(|row| scene.source(row).is_none()) {
            return Ok(());
        }
        let (scene, rows) = self.subtrees(&[instance], false)?;
        let is_inside =
            |at: &str| address::within(instance, at).is_some() && self.place(at).key == self.place(instance).key;
        let is_added = |row: &Row| {
            let (at, parent) = (scene.address(*row), scene.parent(*row).map(|parent| scene.address(parent)));
            !is_inside(&at) && self.place(&at).is_own() && parent.is_some_and(|parent| is_inside(&parent))
        };
        let added: Vec<String> = rows.into_iter().filter(is_added).map(|row| scene.address(row)).collect();
        self.delete(&added.iter().map(String::as_str).collect::<Vec<_>>())
    }
}
