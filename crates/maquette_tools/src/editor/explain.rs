//! Says which file set each field of an entity, for the inspector and for `maquette explain`.

use maquette_core::{
    DATA_EXTENSION, Diagnostic, Fault, Reference, Report, Row, Scene, Target, address,
    internal::format,
    schema::{DefinitionRef, Role},
    value::{
        FieldPathBuf,
        json::{self, Layering, Origin},
    },
};
use serde::Serialize;
use serde_json::Value;

use super::{
    Editor,
    parameters::{self, ExplainedParameter},
};
use crate::{
    Difference, Layer, diff,
    edit::{self, SceneEdit, Workspace, composed, whole_json},
    entry::{self, items, members, pointer, references, removal, selector::Selector, split_path},
    raise::is_version_1,
};

/// An entity, and where each thing about it comes from.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Explanation {
    /// Its address.
    pub entity: String,
    /// The files that have a say in it, outermost first.
    pub layers: Vec<Layer>,
    /// Its name, its parent, and each field of its values. For the root, those of the resources too.
    pub fields: Vec<Provenance>,
    /// The parameters of the scene that it is an instance of.
    pub parameters: Vec<ExplainedParameter>,
    /// The file whose override says which scene it is an instance of, if one does.
    pub swapped_by: Option<Reference>,
    /// The same values, whole.
    #[serde(skip)]
    pub values: Vec<WholeValue>,
    /// What the outermost file says of it that does not apply.
    #[serde(skip)]
    pub unapplied: Vec<UnappliedData>,
}

/// A component, a pair or a resource.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct WholeValue {
    /// What it is a value of.
    pub definition: DefinitionRef,
    /// For a pair, its target.
    pub target: Option<String>,
    /// The value, with nothing left out.
    pub value: Value,
}

/// Something that a file keeps in spite of a problem, such as an unknown component or an orphan.
#[derive(Clone, Debug)]
#[non_exhaustive]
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
#[non_exhaustive]
pub struct Provenance {
    /// The component, relation or resource. `None` for the name and the parent.
    pub component: Option<String>,
    /// For a pair, its target.
    pub target: Option<String>,
    /// The field's path, which is empty for a value with no fields. A colour, a vector and a list with no key are one
    /// field, unless their parts come from different files.
    pub field: String,
    /// What it is in the end.
    pub value: Value,
    /// `None` for a default.
    pub file: Option<Reference>,
    /// The argument in that file that set it, if one did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub argument: Option<Argument>,
    /// Whether the file removes this entry or item, and then `value` is `null`. For a list with no key,
    /// `value` is the array of the items that the file removes.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_removed: bool,
}

/// An argument that has set a field.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Argument {
    /// The address of the instance that it is given to, in the outermost scene.
    pub instance: String,
    /// The present name of its parameter.
    pub name: String,
}

impl Editor {
    /// The files that have a say in an entity, from `scene` inwards. An override can be applied to any but the first.
    pub fn layers(&mut self, scene: &Reference, entity: &str) -> Result<Vec<Layer>, Report> {
        edit::layers(self, scene, entity)
    }

    /// What a scene overrides of an instance, or of an entity inside one.
    pub fn overrides(&mut self, scene: &Reference, entity: &str) -> Result<Vec<Difference>, Report> {
        self.edit(scene, |edit| {
            let entity = edit.resolve(entity)?;
            let mut found = Vec::new();
            for (address, written) in edit.overrides_within(&entity) {
                let mut picked = Selector::All.pick(edit.schema, &written);
                if edit.place(&address).is_own() {
                    let is_instance = written.get("instance").is_some();
                    entry::object(&mut picked)
                        .retain(|key, _| is_instance && !format::is_placement(key) && key != "instance");
                }
                diff::entries(&address, &serde_json::json!({}), &picked, &mut found);
            }
            Ok(found)
        })
    }

    /// Which file set each field of an entity.
    pub fn explain(&mut self, scene: &Reference, entity: &str) -> Result<Explanation, Report> {
        let entity = self.edit(scene, |edit| edit.resolve(entity))?;
        let partial = self.edit(scene, |edit| Ok(edit.compose_partial([&*entity])))?;
        let unapplied = self.edit(scene, |edit| Ok(unapplied(edit, &entity, &partial.faults)))?;
        let composed = composed(partial)?;
        let layers = self.layers(scene, &entity)?;
        let mut written = Vec::new();
        let mut entries = Vec::new();
        for layer in &layers {
            written.push(self.edit(&layer.scene, |edit| said(edit, layer, scene))?);
            entries.push((layer, self.edit(&layer.scene, |edit| Ok(edit.written(&layer.address)))?));
        }
        let sources = Sources { scene: &composed, row: composed.row(&entity)?, written };
        let mut fields = sources.placement();
        let mut values = Vec::new();
        let layering = self.library.layering(Some(scene));
        for subject in sources.subjects() {
            let whole = whole_json(&composed, sources.row, subject.definition, subject.target).unwrap_or_default();
            fields.extend(sources.fields(&layering, subject, &whole));
            let target = subject.target.map(|target| composed.address(target));
            values.push(WholeValue { definition: subject.definition, target, value: whole });
        }
        drop(layering);
        let parameters = parameters::explain(&self.library, &composed, sources.row, &entries);
        let swapped_by = parameters::swapped_by(self, &entries)?;
        Ok(Explanation { entity, layers, parameters, swapped_by, fields, values, unapplied })
    }
}

/// One composed entity, and what each of its layers writes of it, outermost first.
struct Sources<'a> {
    scene: &'a Scene,
    row: Row,
    written: Vec<Said<'a>>,
}

/// A component, a pair or a resource.
#[derive(Clone, Copy)]
struct Subject {
    definition: DefinitionRef,
    target: Option<Row>,
}

impl Sources<'_> {
    /// The name, and the parent if there is one.
    fn placement(&self) -> Vec<Provenance> {
        // The name and the place of a source's root are not inherited.
        let inherited = 1 + self.written[1..].iter().take_while(|said| said.layer.address != ".").count();
        let provenance = |key: &str, value: String| {
            let writer = self.written[..inherited].iter().find(|said| said.written.get(key).is_some());
            let file = writer.map(|said| said.layer.scene.clone());
            Provenance {
                component: None,
                target: None,
                field: key.into(),
                value: value.into(),
                file,
                argument: None,
                is_removed: false,
            }
        };
        let mut fields = vec![provenance("name", self.scene.name(self.row).into())];
        if let Some(parent) = self.scene.parent(self.row) {
            fields.push(provenance("parent", self.scene.address(parent)));
        }
        fields
    }

    /// The entity's values by role and name. The root has the resources too.
    fn subjects(&self) -> Vec<Subject> {
        let schema = self.scene.schema();
        let mut values: Vec<_> = self.scene.values(self.row).collect();
        if self.row == Scene::ROOT {
            values.extend(self.scene.resources());
        }
        values.sort_by_key(|value| (schema[value.definition()].role as u8, &schema[value.definition()].name));
        let subject = |value: &maquette_core::Value| Subject {
            definition: value.definition(),
            target: value.target().map(|offset| self.row.wrapping_add_signed(offset)),
        };
        values.iter().map(subject).collect()
    }

    /// Each part of a subject that a layer can set on its own.
    fn fields(&self, layering: &Layering, subject: Subject, whole: &Value) -> Vec<Provenance> {
        let definition = &self.scene.schema()[subject.definition];
        let mut writes = Vec::new();
        for said in &self.written {
            if !self.writes_of(layering, said, subject, whole, &mut writes) {
                break;
            }
        }
        let values = writes.iter().map(|write| write.value.clone()).collect();
        let provenance = |origin: Origin| Provenance {
            component: Some(definition.name.clone()),
            target: subject.target.map(|target| self.scene.address(target)),
            field: origin.path.to_string(),
            is_removed: origin.is_removed,
            value: origin.value,
            file: origin.layer.map(|at| writes[at].file_of(&origin.path)),
            argument: origin.layer.and_then(|at| writes[at].argument.clone()),
        };
        layering.origins(definition.ty, whole, values).into_iter().map(provenance).collect()
    }

    /// Adds what one file writes of a subject, the last to apply first. Gives whether the files below it still count.
    fn writes_of(
        &self,
        layering: &Layering,
        Said { layer, written, arguments }: &Said,
        subject: Subject,
        whole: &Value,
        writes: &mut Vec<Write>,
    ) -> bool {
        let schema = self.scene.schema();
        let definition = &schema[subject.definition];
        let is_target = |at: &str| self.scene.find(Scene::ROOT, at) == subject.target;
        // `components` applies after `patch`, so it comes first.
        let sections =
            if definition.role == Role::Component { &["components", "patch"][..] } else { &[definition.role.key()] };
        for section in sections {
            let Some(key) = entry::key_in(schema, &written[section], &definition.name) else { continue };
            let mut value = &written[section][key];
            if subject.target.is_some() {
                let Some((_, data)) = members(value).find(|(at, _)| is_target(at)) else { continue };
                value = data;
            }
            writes.push(Write {
                file: layer.scene.clone(),
                outermost: self.scene.reference().clone(),
                argument: None,
                value: value.clone(),
            });
        }
        let mut removals = items(&written["remove"]).filter_map(Value::as_str).map(removal);
        if removals.any(|(name, at)| schema.find(name) == Some(subject.definition) && at.is_none_or(is_target)) {
            return false;
        }
        for given in arguments.iter().rev().filter(|given| given.target.component == subject.definition) {
            // An argument for an item that is gone has set nothing.
            let names = given.target.field().steps();
            if let Ok(value) = layering.patch(definition.ty, Some(whole), None, names, given.value.clone()) {
                let outermost = layer.scene.clone();
                writes.push(Write {
                    file: layer.scene.clone(),
                    outermost,
                    argument: Some(given.argument.clone()),
                    value,
                });
            }
        }
        true
    }
}

/// What one file says of an entity. Values are in the present version, and addresses count from the outermost scene.
struct Said<'a> {
    layer: &'a Layer,
    written: Value,
    /// In the order in which they apply.
    arguments: Vec<Given>,
}

/// An argument, and one of its targets in the entity.
struct Given {
    argument: Argument,
    target: Target,
    value: Value,
}

/// One patch of a subject.
struct Write {
    file: Reference,
    /// The scene that the references in `value` count from.
    outermost: Reference,
    argument: Option<Argument>,
    value: Value,
}

impl Write {
    /// The file that holds a field: this one, or the data asset that it names on the way there.
    fn file_of(&self, field: &FieldPathBuf) -> Reference {
        let mut value = &self.value;
        for name in field.steps() {
            if let Some(asset) = value.as_str().filter(|it| it.ends_with(DATA_EXTENSION))
                && let Ok(asset) = Reference::parse(asset, Some(&self.outermost))
            {
                return asset;
            }
            value = &value[name];
        }
        self.file.clone()
    }
}

fn said<'a>(edit: &mut SceneEdit, layer: &'a Layer, outermost: &Reference) -> Result<Said<'a>, Report> {
    let mut written = edit.written(&layer.address);
    entry::take_all(&mut written, ["args", "overrides", "params"]);
    references::rebase_references(edit.home(), &mut written, outermost);
    references::readdress(edit.home(), &mut written, |at| Some(address::join(&layer.root, at)));
    edit.raise_written(&mut written);
    Ok(Said { layer, written, arguments: arguments(edit, layer)? })
}

/// The arguments in a file that reach an entity. They all stand in the entry that it belongs to.
fn arguments(edit: &mut SceneEdit, layer: &Layer) -> Result<Vec<Given>, Report> {
    let mut holders = edit.overrides_within(edit.place(&layer.address).key.unwrap_or("."));
    holders.retain(|(_, written)| written.get("args").is_some());
    if holders.is_empty() {
        return Ok(Vec::new());
    }
    let scene = composed(edit.compose_partial([&*layer.address]))?;
    let row = scene.find(Scene::ROOT, &layer.address);
    let mut found = Vec::new();
    for (at, written) in holders {
        let Some(instance) = scene.find(Scene::ROOT, &at) else { continue };
        let Some(source) = scene.source_scene(instance) else { continue };
        for (name, value) in members(&written["args"]) {
            // One that names no parameter is an orphan, and is listed as such.
            let Ok(parameter) = source.parameter(name) else { continue };
            for target in parameter.targets.iter().filter(|target| Some(instance + target.row) == row) {
                let value = if is_version_1(edit.document) {
                    json::raised(edit.schema, target.ty(), value)
                } else {
                    value.clone()
                };
                let argument = Argument { instance: address::join(&layer.root, &at), name: parameter.name.clone() };
                found.push(Given { argument, target: target.clone(), value });
            }
        }
    }
    Ok(found)
}

/// What the file says of an entity that does not apply.
fn unapplied(edit: &SceneEdit, entity: &str, faults: &[Fault]) -> Vec<UnappliedData> {
    let place = edit.place(entity);
    let entry = edit.entry(edit.place(entity).key);
    let unapplied = |fault: &Fault| {
        let (key, path) = split_path(&fault.path);
        let is_its_own = key == place.key && (place.is_own() || path.get(1).is_some_and(|at| at == place.inside));
        let written = entry.pointer(&pointer(path)).filter(|_| is_its_own)?.clone();
        Some(UnappliedData { diagnostic: fault.diagnostic.clone(), path: path.into(), written })
    };
    faults.iter().filter_map(unapplied).collect()
}
