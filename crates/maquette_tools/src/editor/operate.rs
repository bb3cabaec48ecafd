//! Carries out one operation.

use maquette_core::{
    Reference, Report, Scene,
    document::{Document, pretty},
    limits,
    schema::Role,
};
use serde_json::json;

use super::Editor;
use crate::{
    Operation, Part,
    aim::Aim,
    compare::first_difference,
    operation::refuse,
    sheet::{Refuses, all_siblings, composed, new_problems},
};

impl Editor {
    /// Gives the address of the entity that it made, and its warnings.
    pub(super) fn operate(
        &mut self,
        scene: &Reference,
        mut operation: Operation,
    ) -> Result<(Option<String>, Report), Report> {
        self.sheet(scene, |sheet| {
            // What is to be reverted or applied may be the very removal of the entity.
            let may_be_removed = matches!(operation, Operation::Revert { .. } | Operation::Apply { .. });
            for address in addresses(&mut operation) {
                if !may_be_removed || sheet.written(address).is_null() {
                    *address = sheet.resolve(address)?;
                }
            }
            Ok(())
        })?;
        let made = |(entity, report)| (Some(entity), report);
        match operation {
            Operation::Add { key, name, parent, before, instance, components } => {
                let entry = json!({ "name": name, "parent": parent, "instance": instance, "components": components });
                let key = self.sheet(scene, |sheet| sheet.add(key.as_deref(), entry, before.as_deref()))?;
                return Ok((Some(key), Report::default()));
            }
            Operation::Duplicate { entity, key } => {
                return self.sheet(scene, |sheet| {
                    let (copy, after) = (sheet.copy(&entity)?, sheet.place(&entity).key);
                    sheet.paste(&copy, (&copy.parent, after), key.as_deref()).map(made)
                });
            }
            Operation::Paste { parent, key } => {
                let (mut first, mut report, parent) = (None, Report::default(), parent.as_deref().unwrap_or("."));
                for copy in self.clipboard.clone() {
                    let key = key.as_deref().filter(|_| first.is_none());
                    let (top, warnings) = self.sheet(scene, |sheet| sheet.paste(&copy, (parent, None), key))?;
                    first.get_or_insert(top);
                    report.merge(warnings);
                }
                return first.map_or_else(
                    || refuse("nothing has been copied", "use `copy` first"),
                    |top| Ok(made((top, report))),
                );
            }
            Operation::Copy { entity, add } => {
                let copy = self.sheet(scene, |sheet| sheet.copy(&entity))?;
                self.clipboard.retain(|_| add);
                self.clipboard.push(copy);
            }
            Operation::Delete { entity } => self.sheet(scene, |sheet| sheet.delete_entity(&entity))?,
            Operation::Rename { entity, name } => self.sheet(scene, |sheet| {
                sheet.rename(&entity, &name);
                Ok(())
            })?,
            Operation::Reparent { entity, parent, before, keep_world } => self.sheet(scene, |sheet| {
                sheet.reparent(&entity, &parent, keep_world)?;
                before.map_or(Ok(()), |before| sheet.reorder(&entity, Some(&before)))
            })?,
            Operation::Reorder { entity, before } => {
                self.sheet(scene, |sheet| sheet.reorder(&entity, before.as_deref()))?
            }
            Operation::Set { entity, part, value } => match aim(&entity, &part)? {
                Aim::Value(aim) => self.sheet(scene, |sheet| sheet.set(&entity, aim, value))?,
                _ => return no_value(),
            },
            Operation::Remove { entity, part } => match aim(&entity, &part)? {
                Aim::Value(aim) if aim.field.is_empty() => self.sheet(scene, |sheet| sheet.remove(&entity, aim))?,
                Aim::Value(aim) => self.sheet(scene, |sheet| sheet.revert(&entity, Aim::Value(aim)))?,
                _ => return no_value(),
            },
            Operation::Revert { entity, part } => {
                self.sheet(scene, |sheet| sheet.revert(&entity, aim(&entity, &part)?))?
            }
            Operation::Apply { entity, part, to } => {
                self.apply_override(scene, &entity, aim(&entity, &part)?, to.as_deref())?
            }
            Operation::Unpack { entity } => self.leaving_the_same(scene, |this| {
                this.sheet(scene, |sheet| match sheet.place(&entity) {
                    place if place.is_own() => sheet.unpack(place.key, true).map(|_| ()),
                    _ => refuse(format!("`{entity}` is inherited"), "unpack the instance that it is in first"),
                })
            })?,
            Operation::Extract { entity, to } => {
                let to = self.vacant(&to)?;
                self.leaving_the_same(scene, |this| {
                    let document = this.sheet(scene, |sheet| sheet.extract(&entity, &to))?;
                    this.create(&to, document)
                })?;
            }
            Operation::Variant { to } => {
                let (to, text) = (
                    self.vacant(&to)?,
                    pretty(&json!({ "maquette": limits::FORMAT_VERSION, "instance": scene.as_str() })),
                );
                self.create(&to, Document::read(text.as_bytes(), to.as_str())?)?;
            }
            Operation::DropOrphans => {
                self.leaving_the_same(scene, |this| this.sheet(scene, |sheet| sheet.drop_orphans()))?
            }
        }
        Ok((None, Report::default()))
    }

    /// Changes how a scene is written, and makes sure that it spawns as before.
    fn leaving_the_same(
        &mut self,
        scene: &Reference,
        work: impl FnOnce(&mut Self) -> Result<(), Report>,
    ) -> Result<(), Report> {
        let before = self.sheet(scene, |sheet| Ok(sheet.compose_lenient()))?;
        let old = before.scene.clone().ok_or(before.report.clone())?;
        work(self)?;
        self.sheet(scene, |sheet| {
            let mut after = sheet.compose_lenient();
            let new = after.scene.clone().ok_or(after.report.clone())?;
            if first_difference(&old, &new, |_| true).is_some() {
                let present = |address: &String| Some(new.address(new.find(Scene::ROOT, address)?));
                let lists: Vec<Vec<String>> =
                    all_siblings(&old).iter().map(|list| list.iter().filter_map(present).collect()).collect();
                sheet.arrange(&lists)?;
                after = sheet.compose_lenient();
            }
            // The file's own errors have other addresses now, so only their number can be compared.
            let errors = |report: &Report| report.diagnostics().iter().filter(|it| it.is_error()).count();
            if errors(&after.report) > errors(&before.report) {
                new_problems(&before, &after, Refuses::Errors, |_| true).into_result(())?;
            }
            match first_difference(&old, &composed(after)?, |_| true) {
                Some(entity) => refuse(
                    format!("this would change `{entity}`"),
                    "use `drop_orphans` first, or simplify that entity's overrides",
                ),
                None => Ok(()),
            }
        })
    }
}

fn aim<'a>(entity: &str, part: &'a Part) -> Result<Aim<'a>, Report> {
    match Aim::of(part)? {
        Aim::Value(aim) if aim.role == Role::Resource && entity != "." => {
            refuse("a resource belongs to no entity", "leave out `entity`")
        }
        aim => Ok(aim),
    }
}

fn no_value<T>() -> Result<T, Report> {
    refuse("this names no value", "give `component`, `relation` or `resource`")
}

/// The addresses that must name entities.
fn addresses(operation: &mut Operation) -> Vec<&mut String> {
    use Operation::*;
    match operation {
        Delete { entity }
        | Rename { entity, .. }
        | Reorder { entity, .. }
        | Duplicate { entity, .. }
        | Copy { entity, .. }
        | Remove { entity, .. }
        | Revert { entity, .. }
        | Apply { entity, .. }
        | Unpack { entity }
        | Extract { entity, .. } => vec![entity],
        Reparent { entity, parent, .. } => vec![entity, parent],
        Set { entity, part, .. } => [entity].into_iter().chain(&mut part.target).collect(),
        Paste { parent, .. } => parent.iter_mut().collect(),
        Add { .. } | Variant { .. } | DropOrphans => Vec::new(),
    }
}
