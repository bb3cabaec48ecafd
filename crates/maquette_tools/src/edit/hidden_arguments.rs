//! Warns of an argument that something else in its file wins over: an override, or a later argument.

use maquette_core::{
    Code, Diagnostic, Report, Row, Scene, Target,
    internal::format::REPLACE,
    schema::TypeRef,
    value::{
        FieldPathBuf,
        json::{self, Layering, Step},
    },
};
use serde_json::{Value, json};

use super::{
    SceneEdit,
    arguments::{nested, removes},
    composed, whole_json,
};
use crate::entry::{self, is_version_1, members};

/// A patch of a component that applies after the argument.
struct Rival {
    /// How a message names it.
    name: String,
    patch: Value,
}

impl SceneEdit<'_> {
    /// A warning for each target in which `value`, which the argument `name` has just been given, does not show.
    pub(crate) fn notes_on_hidden_argument(
        &mut self,
        address: &str,
        name: &str,
        value: &Value,
    ) -> Result<Report, Report> {
        let scene = composed(self.compose_partial([address]))?;
        let instance = scene.row(address)?;
        let mut notes = Report::default();
        let Some(source) = scene.source_scene(instance) else { return Ok(notes) };
        let later = self.later_arguments(&scene, address, name);
        for target in source.parameter(name)?.targets.iter().filter(|it| source.has_component(it.row, it.component)) {
            let row = instance + target.row;
            let entity = scene.address(row);
            let definition = &self.schema[target.component];
            let written = self.written_raised(&entity);
            let mut hidden = None;
            if scene.is_removed(row) || removes(self.schema, &written, target.component) {
                hidden = Some((target.field().clone(), "this file removes it".into()));
            } else if let Some(whole) = whole_json(&scene, row, target.component, None) {
                // The last to apply comes first.
                let mut rivals = Vec::new();
                for section in ["components", "patch"] {
                    if let Some(key) = entry::key_in(self.schema, &written[section], &definition.name) {
                        rivals.push(Rival {
                            name: format!("this file's `{section}`"),
                            patch: written[section][key].clone(),
                        });
                    }
                }
                for (.., rival) in
                    later.iter().rev().filter(|(at, it, _)| (*at, it.component) == (row, target.component))
                {
                    rivals.push(Rival { name: rival.name.clone(), patch: rival.patch.clone() });
                }
                hidden = hidden_part(&self.layering(), definition.ty, &whole, (target, value), &rivals);
            }
            if let Some((field, why)) = hidden {
                let path = format!("{}.{field}", definition.name);
                let path = path.trim_end_matches('.');
                let message = format!("the argument `{name}` has no effect on `{path}` of `{entity}`, since {why}");
                let note = Diagnostic::warning(Code::InvalidValue, message)
                    .hint("take that back with `revert` or `revert_arg`, or change the value there");
                notes.push(note.at_entity(entity).at_component(&definition.name).at_field(field));
            }
        }
        Ok(notes)
    }

    /// Each target of the arguments that apply after one, with its row in `scene`. They all stand in the same entry.
    fn later_arguments(&mut self, scene: &Scene, address: &str, name: &str) -> Vec<(Row, Target, Rival)> {
        let mut later = Vec::new();
        for (at, written) in self.overrides_within(self.place(address).key.unwrap_or(".")) {
            let Some(instance) = scene.find(Scene::ROOT, &at) else { continue };
            let Some(source) = scene.source_scene(instance) else { continue };
            for (other, value) in members(&written["args"]) {
                // One that names no parameter sets nothing.
                let Ok(parameter) = source.parameter(other) else { continue };
                if at == address && parameter.name == name {
                    later.clear();
                    continue;
                }
                for target in &parameter.targets {
                    let is_raised = !is_version_1(self.document);
                    let value = if is_raised { value.clone() } else { json::raised(self.schema, target.ty(), value) };
                    let patch = nested(target.field().steps(), value);
                    let rival = Rival { name: format!("the later argument `{other}` of `{at}`"), patch };
                    later.push((instance + target.row, target.clone(), rival));
                }
            }
        }
        later
    }
}

/// A part of the component `whole` that the argument sets and that does not come from it, and why.
fn hidden_part(
    layering: &Layering,
    ty: TypeRef,
    whole: &Value,
    (target, value): (&Target, &Value),
    rivals: &[Rival],
) -> Option<(FieldPathBuf, String)> {
    let first_rival = rivals.first()?;
    let patch = nested(target.field().steps(), value.clone());
    let mut paths = layering.paths(ty, &patch);
    if paths.is_empty() && *value != json!({}) {
        // It edits a list with no key, whose items have no paths.
        paths = layering.paths(ty, &nested(target.field().steps(), Value::Null));
    }
    let layers = rivals.iter().map(|rival| rival.patch.clone()).chain([patch.clone()]).collect();
    let mut shown = layering.origins(ty, whole, layers);
    shown.retain(|origin| origin.layer == Some(rivals.len()));
    for steps in paths {
        let path = names(&steps);
        if shown.iter().any(|origin| overlap(&origin.path, &path)) {
            continue;
        }
        let covers = |rival: &&Rival| {
            layering.paths(ty, &rival.patch).iter().any(|other| path.steps().starts_with(names(other).steps()))
        };
        let covering = rivals.iter().find(covers);
        // Emptying a list or a map has its effect, though all that is in it then comes from elsewhere.
        let empties =
            layering.written_at(ty, &patch, &steps).is_some_and(|it| it == json!([]) || it == json!({ REPLACE: {} }));
        if covering.is_some() || !empties {
            return Some((path, format!("{} wins over it", covering.unwrap_or(first_rival).name)));
        }
    }
    None
}

fn names(steps: &[Step]) -> FieldPathBuf {
    steps.iter().map(|step| &step.name).collect()
}

/// Whether one path leads to, or into, the part at the other.
fn overlap(a: &FieldPathBuf, b: &FieldPathBuf) -> bool {
    a.steps().iter().zip(b.steps()).all(|(a, b)| a == b)
}
