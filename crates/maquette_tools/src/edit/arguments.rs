//! The arguments in an entry: what each sets, and the overrides that it stands for.

use maquette_core::{
    Report, Row, Scene, Target, address,
    internal::format::{self, escape_key},
    schema::{DefinitionRef, Kind, Schema, TypeRef, patching},
    value::{
        FieldPathBuf,
        json::{self, Below, Layering},
    },
};
use serde_json::{Value, json};

use super::SceneEdit;
use crate::{
    Part,
    entry::{
        self, is_version_1, items, members,
        steps::{content_type, present_step},
    },
    raise::raise,
};

/// One argument of an entry, or of one of its overrides. Rows are those of the entry's source.
pub(crate) struct Argument {
    /// The entity that it is given to.
    pub owner: Row,
    /// The name as it is written, which may be a former one.
    pub name: String,
    pub value: Value,
    /// The fields that it reaches. An orphan has none.
    pub targets: Vec<Target>,
}

impl Argument {
    /// The arguments of an entry that is an instance of `source`, in the order in which they apply.
    pub fn all_in(entry: &Value, source: &Scene) -> Vec<Self> {
        let mut holders = vec![(Scene::ROOT, Some(source.clone()), entry)];
        for (inside, written) in members(&entry["overrides"]).filter(|(_, written)| written.get("args").is_some()) {
            if let Some(row) = source.find(Scene::ROOT, inside).filter(|&row| row != Scene::ROOT) {
                holders.push((row, source.source_scene(row), written));
            }
        }
        let mut all = Vec::new();
        for (owner, scene, written) in holders {
            for (name, value) in members(&written["args"]) {
                let parameter = scene.as_ref().and_then(|scene| scene.parameter(name).ok());
                let mut targets = parameter.map(|it| it.targets.clone()).unwrap_or_default();
                for target in &mut targets {
                    target.row += owner;
                }
                targets.retain(|target| source.has_component(target.row, target.component));
                all.push(Self { owner, name: name.clone(), value: value.clone(), targets });
            }
        }
        all
    }

    /// The same argument, where its entry's source starts at `row`.
    pub fn placed_at(mut self, row: Row) -> Self {
        self.owner += row;
        for target in &mut self.targets {
            target.row += row;
        }
        self
    }

    /// Whether the order of the two may matter.
    pub fn overlaps(&self, other: &Self) -> bool {
        let overlap = |a: &Target, b: &Target| {
            (a.row, a.component) == (b.row, b.component)
                && a.field().steps().iter().zip(b.field().steps()).all(|(a, b)| a == b)
        };
        self.targets.iter().any(|a| other.targets.iter().any(|b| overlap(a, b)))
    }
}

impl SceneEdit<'_> {
    /// For a call on a part that this file has no override of, the refusal if one of its arguments sets that part.
    pub(crate) fn refusal_for_argument(&mut self, address: &str, part: &Part) -> Option<Report> {
        let component = self.schema.find(part.component.as_deref()?)?;
        let field = FieldPathBuf::parse(part.field.as_deref().unwrap_or_default());
        let place = self.place(address);
        let entry = self.entry(place.key);
        let source = self.source(&entry)?;
        let row = source.find(Scene::ROOT, place.inside)?;
        let sets_part = |target: &Target| {
            (target.row, target.component) == (row, component)
                && target.field().steps().iter().zip(field.steps()).all(|(a, b)| a == b)
        };
        let argument = Argument::all_in(&entry, &source).into_iter().rfind(|it| it.targets.iter().any(sets_part))?;
        let owner = address::join(place.key.unwrap_or("."), &source.address(argument.owner));
        Some(Report::invalid_call(
            format!("this is set by the argument `{}` of `{owner}`, and by no override", argument.name),
            format!("take it back with `revert_arg`, or `apply` all of `{owner}`"),
        ))
    }
}

/// The patch that has `value` at the end of a path.
pub(crate) fn nested(steps: &[String], mut value: Value) -> Value {
    for step in steps.iter().rev() {
        value = json!({ escape_key(step): value });
    }
    value
}

/// Whether an entry or an override writes or removes a component.
pub(crate) fn changes_component(schema: &Schema, written: &Value, component: DefinitionRef) -> bool {
    let name = &schema[component].name;
    removes(schema, written, component)
        || format::component_sections().any(|section| entry::key_in(schema, &written[section], name).is_some())
}

/// Like [`changes_component`], for just the field of a target. `written` is in the present version.
pub(crate) fn changes_field(schema: &Schema, written: &Value, target: &Target) -> bool {
    let reaches_field = |section: &str| {
        let Some(key) = entry::key_in(schema, &written[section], &schema[target.component].name) else { return false };
        let mut value = &written[section][key];
        let mut ty = schema[target.component].ty;
        for step in target.field().steps() {
            if !value.is_object() || members(value).any(|(key, _)| key.starts_with('$')) {
                return true;
            }
            let holder = content_type(schema, ty);
            let position = |name: &str| patching::position_in(schema, holder, name).map(|(index, _)| index);
            let (wanted, inner_type) = present_step(schema, holder, step);
            let is_step = |key: &str| {
                present_step(schema, holder, key).0 == wanted
                    || position(key).is_some_and(|it| position(step) == Some(it))
            };
            let Some((_, inner)) = members(value).find(|(key, _)| is_step(key)) else {
                // Another variant replaces all that is in this one.
                return matches!(schema[holder].kind, Kind::Enum(_));
            };
            let Some(inner_type) = inner_type else { return true };
            (ty, value) = (inner_type, inner);
        }
        true
    };
    removes(schema, written, target.component) || format::component_sections().any(reaches_field)
}

/// Whether an entry or an override removes a component.
pub(super) fn removes(schema: &Schema, written: &Value, component: DefinitionRef) -> bool {
    items(&written["remove"]).filter_map(Value::as_str).any(|name| schema.find(name) == Some(component))
}

/// Patches the argument `name` of an entity that is an instance of `source`. It keeps the name that it is written under.
pub(crate) fn merge_argument(
    layering: &Layering,
    source: Option<&Scene>,
    written: &mut Value,
    name: &str,
    value: Value,
) -> Result<(), Report> {
    let key = source.and_then(|source| argument_key(source, written, name)).unwrap_or(name.into());
    let target = source.and_then(|source| source.parameter(name).ok()?.targets.first());
    let arguments = entry::object(entry::member(written, "args"));
    match (arguments.get_mut(&key), target) {
        (Some(old), Some(target)) => layering.merge(target.ty(), old, value, None),
        _ => {
            arguments.insert(key, value);
            Ok(())
        }
    }
}

/// The key under which an instance of `source` has an argument, by any of the parameter's names. The last one counts.
pub(crate) fn argument_key(source: &Scene, written: &Value, name: &str) -> Option<String> {
    let present = |name: &str| source.parameter(name).map_or(name.into(), |it| it.name.clone());
    let wanted = present(name);
    members(&written["args"]).map(|(key, _)| key).filter(|key| present(key) == wanted).last().cloned()
}

impl SceneEdit<'_> {
    /// Raises the file if it has version 1, and that would read this value differently. Gives whether it did.
    pub(crate) fn raise_for_argument(&mut self, ty: TypeRef, value: &Value) -> Result<bool, Report> {
        let mut raised = value.clone();
        // An unknown field is reported when the value is checked.
        json::raise(self.schema, ty, &mut raised, Below::Anything);
        let is_needed = raised != *value && is_version_1(self.document);
        if is_needed {
            raise(self.library, self.scene, self.document)?;
        }
        Ok(is_needed)
    }

    /// Replaces some of an entry's arguments by the overrides that they stand for. Orphans stay.
    pub(crate) fn expand_arguments(
        &mut self,
        key: Option<&str>,
        is_chosen: &dyn Fn(&Argument) -> bool,
    ) -> Result<(), Report> {
        let entry = self.entry(key);
        let Some(source) = self.source(&entry) else { return Ok(()) };
        let mut chosen: Vec<Argument> = Vec::new();
        for argument in Argument::all_in(&entry, &source).into_iter().filter(|it| !it.targets.is_empty()) {
            // An override wins over every argument, so a later one for the same field must become one too.
            if is_chosen(&argument) || chosen.iter().any(|earlier| earlier.overlaps(&argument)) {
                chosen.push(argument);
            }
        }
        let address_of = |row| address::join(key.unwrap_or("."), &source.address(row));
        // Each patch goes below what is written already, so the last goes first.
        let mut patches = Vec::new();
        for argument in chosen.iter().rev() {
            for target in argument.targets.iter().rev() {
                let patch = nested(target.field().steps(), argument.value.clone());
                if self.raise_for_argument(self.schema[target.component].ty, &patch)? {
                    return self.expand_arguments(key, is_chosen);
                }
                let is_written = source.values(target.row).any(|value| value.definition() == target.component);
                patches.push((address_of(target.row), (target.component, is_written, patch)));
            }
        }
        self.change_values(
            patches.iter().map(|(at, patch)| (at, patch)),
            |this, written, below, (component, is_written, patch)| {
                // One that is only required has nothing to patch in the file that brings it.
                let section = if *is_written { "patch" } else { "components" };
                let layering = this.layering();
                put_below(&layering, written, section, *component, patch.clone())?;
                this.record_copied_assets(&layering, &below.address());
                Ok(())
            },
        )?;
        self.change_each(chosen.iter().map(|it| (address_of(it.owner), &it.name)), |_, written, _, name| {
            entry::take(entry::member(written, "args"), name);
        });
        Ok(())
    }
}

/// Makes an entry say what it would over `patch`. That goes into `section`, unless the entry has the component already.
fn put_below(
    layering: &Layering,
    written: &mut Value,
    section: &str,
    component: DefinitionRef,
    mut patch: Value,
) -> Result<(), Report> {
    let schema = layering.schema;
    if removes(schema, written, component) {
        return Ok(());
    }
    let definition = &schema[component];
    for section in format::component_sections() {
        if let Some(key) = entry::key_in(schema, &written[section], &definition.name) {
            layering.merge(definition.ty, &mut patch, written[section][&key].take(), None)?;
            written[section][key] = patch;
            return Ok(());
        }
    }
    entry::member(written, section)[&definition.name] = patch;
    Ok(())
}
