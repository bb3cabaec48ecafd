//! Moves overrides down into a scene that their entity comes from.

use maquette_core::{Reference, Report, address, schema::TRANSFORM_PATH};
use serde_json::Value;

use super::{Editor, Layer};
use crate::{
    aim::{self, Aim},
    compare::first_difference,
    entry,
    mentions::{self, Mention, Verdict},
    operation::refuse,
    sheet::{Refuses, SceneEdit, composed},
};

type Changes = Vec<(String, Value)>;

impl Editor {
    pub(super) fn apply_override(
        &mut self,
        scene: &Reference,
        entity: &str,
        aim: Aim,
        to: Option<&str>,
    ) -> Result<(), Report> {
        let to = to.map(|to| self.library().find(to)).transpose()?;
        let layers = self.layers(scene, entity)?;
        let depth = to.as_ref().map_or(Some(1), |to| layers.iter().position(|layer| layer.scene == *to));
        let Some(target) = depth.filter(|&depth| depth > 0).and_then(|depth| layers.get(depth)) else {
            let sources: Vec<String> = layers[1..].iter().map(|layer| format!("`{}`", layer.scene)).collect();
            return match &sources[..] {
                [] => {
                    refuse(format!("`{entity}` comes from no other scene"), "name an instance, or an entity inside one")
                }
                _ => refuse(
                    format!("`{entity}` does not come from that scene"),
                    format!("it comes from {}", sources.join(", ")),
                ),
            };
        };
        let (before, changes) =
            self.sheet(scene, |sheet| Ok((composed(sheet.view([entity]))?, take(sheet, entity, aim, target))))?;
        if changes.is_empty() {
            return refuse(
                format!("this file has no such override of `{entity}`"),
                "`maquette explain` shows where its values come from",
            );
        }
        for layer in &layers[1..=depth.unwrap_or_default()] {
            self.sheet(&layer.scene, |sheet| {
                let changes = translate(sheet, &changes, scene, layer)?;
                if layer != target {
                    // A scene in between would hide the change.
                    sheet.change_each(changes, |sheet, written, _, changes| {
                        aim::subtract(sheet.schema, written, &changes)
                    });
                    return Ok(());
                }
                let addresses: Vec<String> = changes.iter().map(|(address, _)| address.clone()).collect();
                let addresses: Vec<&str> = addresses.iter().map(String::as_str).collect();
                sheet.guarded(&addresses, Refuses::Errors, |sheet| sheet.take_in(changes))
            })?;
        }
        self.sheet(scene, |sheet| {
            let is_inside = |at: &str| {
                address::within(&target.root, at).is_some() && sheet.place(at).key == sheet.place(entity).key
            };
            match first_difference(&before, &composed(sheet.view([entity]))?, is_inside) {
                Some(changed) => refuse(
                    format!("applied to `{}`, this would change `{changed}`", target.scene),
                    "apply it to a nearer scene, or apply what it builds on first",
                ),
                None => Ok(()),
            }
        })
    }
}

/// Takes the overrides out of the file, and gives them.
fn take(sheet: &mut SceneEdit, entity: &str, aim: Aim, target: &Layer) -> Changes {
    let schema = sheet.schema;
    let all =
        if let Aim::All = aim { sheet.overrides_within(entity) } else { vec![(entity.into(), sheet.written(entity))] };
    let picked = all.into_iter().filter(|(at, _)| address::within(&target.root, at).is_some()).map(|(at, written)| {
        let mut picked = aim.pick(schema, &written);
        if at == target.root {
            // These say where this one instance stands.
            ["name", "parent", "before", "removed"].into_iter().for_each(|key| _ = entry::take(&mut picked, key));
            for section in ["patch", "components"].into_iter().filter(|_| matches!(aim, Aim::All) && at != ".") {
                entry::take_value(schema, &mut picked, section, TRANSFORM_PATH);
            }
            entry::tidy(&mut picked, &Value::Null);
        }
        (at, picked)
    });
    let changes: Changes = picked.filter(|(_, picked)| entry::members(picked).next().is_some()).collect();
    sheet.change_each(changes.iter().map(|(at, picked)| (at, picked)), |_, written, _, picked| match aim {
        Aim::All => entry::members(picked).for_each(|(key, value)| match written.get_mut(key) {
            Some(Value::Object(all)) => all.retain(|name, _| value.get(name).is_none()),
            _ => _ = entry::take(written, key),
        }),
        aim => aim.take_from(schema, written),
    });
    changes
}

/// The changes with their addresses and references as a layer's file would write them.
fn translate(sheet: &SceneEdit, changes: &Changes, from: &Reference, layer: &Layer) -> Result<Changes, Report> {
    let mut outside = None;
    let translated = changes.iter().cloned().filter_map(|(at, mut written)| {
        mentions::anchor(sheet.schema, &mut written, from, &layer.scene);
        mentions::rewrite(sheet.schema, &mut written, &mut |mention, at| match address::within(&layer.root, at) {
            _ if mention == Mention::Asset => Verdict::Keep,
            Some(inner) => Verdict::Become(inner.into()),
            None => {
                outside = Some(at.to_owned());
                Verdict::Keep
            }
        });
        Some((address::within(&layer.root, &at)?.to_owned(), written))
    });
    let translated = translated.collect();
    match outside {
        Some(at) => refuse(
            format!("the override points at `{at}`, which `{}` does not have", layer.scene),
            "apply the other parts one by one",
        ),
        None => Ok(translated),
    }
}
