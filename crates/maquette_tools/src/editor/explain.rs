//! Where an entity's values come from.

use maquette_core::{
    Diagnostic, Fault, Reference, Report, Scene, address,
    schema::{DefinitionRef, Kind, Role, Schema, TypeRef},
};
use serde::Serialize;
use serde_json::Value;

use super::Editor;
use crate::{
    Difference,
    aim::{Aim, patched_kind},
    diff,
    entry::{self, members, removal},
    sheet::{SceneEdit, composed, pointer, spelled, split_path},
    values,
};

/// One of the files that have a say in an entity.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Layer {
    /// The file.
    pub scene: Reference,
    /// The entity's address in it.
    pub address: String,
    /// The address of that file's root, in the outermost scene.
    pub root: String,
}

/// An entity, and where each thing about it comes from.
#[derive(Clone, Debug, Serialize)]
pub struct Explanation {
    /// Its address.
    pub entity: String,
    /// Outermost first.
    pub layers: Vec<Layer>,
    /// Its name, its parent, and each field of its values. For the root, those of the resources too.
    pub fields: Vec<Provenance>,
    /// The same values, whole.
    #[serde(skip)]
    pub values: Vec<WholeValue>,
    /// What the outermost file says of it that does not apply.
    #[serde(skip)]
    pub strays: Vec<UnappliedData>,
}

/// A component, a pair or a resource.
#[derive(Clone, Debug, PartialEq)]
pub struct WholeValue {
    /// What it is a value of.
    pub definition: DefinitionRef,
    /// For a pair, its target.
    pub target: Option<String>,
    /// With nothing left out.
    pub value: Value,
}

/// Something that a file keeps in spite of a problem, such as an unknown component or an orphan.
#[derive(Clone, Debug)]
pub struct UnappliedData {
    /// The problem.
    pub diagnostic: Diagnostic,
    /// The keys that lead to it in the entity's entry.
    pub path: Vec<String>,
    /// What is written there.
    pub written: Value,
}

/// One field, and the file that set it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Provenance {
    /// The component, relation or resource. `None` for the name and the parent.
    pub component: Option<String>,
    /// For a pair, its target.
    pub target: Option<String>,
    /// The field's path. It is empty for a value that has no fields.
    pub field: String,
    /// What it is in the end.
    pub value: Value,
    /// `None` for a default.
    pub file: Option<Reference>,
}

impl Editor {
    /// The files that have a say in an entity, from `scene` inwards. An override can be applied to any but the first.
    pub fn layers(&mut self, scene: &Reference, entity: &str) -> Result<Vec<Layer>, Report> {
        let mut layers = vec![Layer { scene: scene.clone(), address: entity.into(), root: ".".into() }];
        while let Some(last) = layers.last().filter(|_| layers.len() <= maquette_core::limits::INSTANCE_DEPTH as usize)
        {
            let Some(below) = self.sheet(&last.scene, |sheet| layer_below(sheet, last))? else { break };
            layers.push(below);
        }
        Ok(layers)
    }

    /// What a scene overrides of an instance, or of an entity inside one.
    pub fn overrides(&mut self, scene: &Reference, entity: &str) -> Result<Vec<Difference>, Report> {
        self.sheet(scene, |sheet| {
            let (entity, mut found) = (sheet.resolve(entity)?, Vec::new());
            for (address, written) in sheet.overrides_within(&entity) {
                let mut picked = Aim::All.pick(sheet.schema, &written);
                if sheet.place(&address).is_own() {
                    let is_instance = written.get("instance").is_some();
                    entry::object(&mut picked)
                        .retain(|key, _| is_instance && !matches!(&**key, "name" | "parent" | "before"));
                }
                diff::entries(&address, &serde_json::json!({}), &picked, &mut found);
            }
            Ok(found)
        })
    }

    /// Which file set each field of an entity.
    pub fn explain(&mut self, scene: &Reference, entity: &str) -> Result<Explanation, Report> {
        let (entity, strays, view) = self.sheet(scene, |sheet| {
            let entity = sheet.resolve(entity)?;
            let view = sheet.view([&*entity]);
            Ok((entity.clone(), strays(sheet, &entity, &view.faults), composed(view)?))
        })?;
        let layers = self.layers(scene, &entity)?;
        let written = layers.iter().map(|layer| self.sheet(&layer.scene, |sheet| Ok(sheet.written(&layer.address))));
        let said: Vec<(&Layer, Value)> = layers.iter().zip(written.collect::<Result<Vec<_>, _>>()?).collect();
        let (schema, row) = (&**view.schema(), view.row(&entity)?);

        let (mut fields, mut values) = (Vec::new(), Vec::new());
        for (key, value) in
            [("name", Some(view.name(row).to_owned())), ("parent", view.parent(row).map(|up| view.address(up)))]
        {
            // A root's own name and place are not inherited.
            let inherited =
                said.iter().enumerate().take_while(|(depth, (layer, _))| *depth == 0 || layer.address != ".");
            let file = inherited.map(|(_, said)| said).find(|(_, written)| written.get(key).is_some());
            let file = file.map(|(layer, _)| layer.scene.clone());
            fields.extend(value.map(|value| Provenance {
                component: None,
                target: None,
                field: key.into(),
                value: value.into(),
                file,
            }));
        }
        let mut all: Vec<_> =
            view.values(row).chain(view.resources().take(if row == Scene::ROOT { usize::MAX } else { 0 })).collect();
        all.sort_by_key(|value| (schema[value.definition()].role as u8, &schema[value.definition()].name));
        for value in all {
            let (definition, target) =
                (&schema[value.definition()], value.target().map(|by| row.wrapping_add_signed(by)));
            let whole = spelled(&view, row, value.definition(), target).unwrap_or_default();
            let is_target = |layer: &Layer, at: &str| view.find(Scene::ROOT, &address::join(&layer.root, at)) == target;
            leaves(schema, definition.ty, &whole, &mut Vec::new(), &mut |steps, value| {
                let says = |(layer, written): &(&Layer, Value)| {
                    let sections = if definition.role == Role::Component {
                        &["components", "patch"][..]
                    } else {
                        &[definition.role.key()]
                    };
                    let values = sections
                        .iter()
                        .filter_map(|it| written[it].get(entry::key_in(schema, &written[it], &definition.name)?));
                    let mut values = values.filter_map(|value| match target {
                        Some(_) => members(value).find(|(at, _)| is_target(layer, at)).map(|(_, data)| data),
                        None => Some(value),
                    });
                    let mut removals = written["remove"]
                        .as_array()
                        .into_iter()
                        .flatten()
                        .map(|it| removal(it.as_str().unwrap_or_default()));
                    let is_removed = removals.any(|(name, at)| {
                        schema.find(name) == schema.find(&definition.name) && at.is_none_or(|at| is_target(layer, at))
                    });
                    let is_set = values
                        .find_map(|value| sets(schema, definition.ty, value, steps))
                        .or(is_removed.then_some(false))?;
                    Some(is_set.then(|| layer.scene.clone()))
                };
                fields.push(Provenance {
                    component: Some(definition.name.clone()),
                    target: target.map(|target| view.address(target)),
                    field: steps.join("."),
                    value: value.clone(),
                    file: said.iter().find_map(says).flatten(),
                });
            });
            values.push(WholeValue {
                definition: value.definition(),
                target: target.map(|it| view.address(it)),
                value: whole,
            });
        }
        Ok(Explanation { entity, layers: layers.clone(), fields, values, strays })
    }
}

fn strays(sheet: &SceneEdit, entity: &str, faults: &[Fault]) -> Vec<UnappliedData> {
    let (place, entry) = (sheet.place(entity), sheet.entry(sheet.place(entity).key));
    let stray = |fault: &Fault| {
        let (key, path) = split_path(&fault.path);
        let is_its_own = key == place.key && (place.is_own() || path.get(1).is_some_and(|at| at == place.inside));
        let written = entry.pointer(&pointer(path)).filter(|_| is_its_own)?.clone();
        Some(UnappliedData { diagnostic: fault.diagnostic.clone(), path: path.into(), written })
    };
    faults.iter().filter_map(stray).collect()
}

fn layer_below(sheet: &mut SceneEdit, layer: &Layer) -> Result<Option<Layer>, Report> {
    let place = sheet.place(&layer.address);
    let source = sheet.source(&sheet.entry(place.key));
    let below = |source: &Scene, at: &str, inside: &str| {
        let address = source.address(source.find(Scene::ROOT, inside)?);
        Some(Layer { scene: source.reference().clone(), address, root: address::join(&layer.root, at) })
    };
    // What this file's own `instantiate` field brings comes straight from that field's scene.
    let ends = layer.address.match_indices('/').map(|(end, _)| end).chain([layer.address.len()]);
    for graft in
        ends.map(|end| &layer.address[..end]).filter(|at| at.rsplit('/').next().is_some_and(|key| key.starts_with('@')))
    {
        let view = composed(sheet.view([graft]))?;
        let inherited = source.as_ref().and_then(|it| it.source(it.find(Scene::ROOT, sheet.place(graft).inside)?));
        if let Some(own) = view
            .find(Scene::ROOT, graft)
            .and_then(|row| view.source_scene(row))
            .filter(|it| Some(it.reference()) != inherited)
        {
            return Ok(below(&own, graft, address::within(graft, &layer.address).unwrap_or(".")));
        }
    }
    Ok(source.and_then(|source| below(&source, place.key.unwrap_or("."), place.inside)))
}

/// Calls `found` for each part of a whole value that a layer can set on its own.
fn leaves<'a>(
    schema: &Schema,
    ty: TypeRef,
    value: &'a Value,
    steps: &mut Vec<&'a str>,
    found: &mut dyn FnMut(&[&str], &Value),
) {
    let Some(kind) = patched_kind(schema, ty).filter(|_| members(value).next().is_some()) else {
        return found(steps, value);
    };
    for (step, inner) in members(value) {
        steps.push(step);
        kind.step(step).into_iter().for_each(|(ty, _)| leaves(schema, ty, inner, steps, found));
        steps.pop();
    }
}

/// Whether a written value sets a field, or makes it start from its default again. `None` if it lets it through.
fn sets(schema: &Schema, ty: TypeRef, written: &Value, steps: &[&str]) -> Option<bool> {
    let (Some(kind), [step, rest @ ..]) = (patched_kind(schema, ty), steps) else { return Some(true) };
    match written.as_object().map(|members| values::key_in(kind, members, step)) {
        Some(Some(key)) => sets(schema, kind.step(step)?.0, &written[key], rest),
        Some(None) if matches!(kind, Kind::Struct(_)) => None,
        _ => Some(false),
    }
}
