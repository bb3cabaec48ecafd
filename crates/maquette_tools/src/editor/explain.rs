//! Says which file set each field of an entity, for the inspector and for `maquette explain`.

use maquette_core::{
    Diagnostic, Fault, Reference, Report, Row, Scene, address,
    internal::format,
    schema::{DefinitionRef, Role, TypeRef, patching},
    value::{
        FieldPathBuf,
        json::{self, Effect},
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
    entry::{self, items, members, pointer, removal, selector::Selector, split_path},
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
    /// The field's path, which is empty for a value with no fields. A colour is one field, unless its channels come
    /// from different files.
    pub field: String,
    /// What it is in the end.
    pub value: Value,
    /// `None` for a default.
    pub file: Option<Reference>,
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
        for layer in &layers {
            written.push((layer, self.edit(&layer.scene, |edit| Ok(edit.written(&layer.address)))?));
        }
        let sources = Sources { scene: &composed, row: composed.row(&entity)?, written };
        let mut fields = sources.placement();
        let mut values = Vec::new();
        for subject in sources.subjects() {
            let whole = whole_json(&composed, sources.row, subject.definition, subject.target).unwrap_or_default();
            let ty = composed.schema()[subject.definition].ty;
            fields.extend(sources.fields(subject, ty, &whole, &FieldPathBuf::default()));
            let target = subject.target.map(|target| composed.address(target));
            values.push(WholeValue { definition: subject.definition, target, value: whole });
        }
        let parameters = parameters::explain(&self.library, &composed, sources.row, &sources.written);
        let swapped_by = parameters::swapped_by(self, &sources.written)?;
        Ok(Explanation { entity, layers, parameters, swapped_by, fields, values, unapplied })
    }
}

/// One composed entity, and what each of its layers writes of it, outermost first.
struct Sources<'a> {
    scene: &'a Scene,
    row: Row,
    written: Vec<(&'a Layer, Value)>,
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
        let inherited = 1 + self.written[1..].iter().take_while(|(layer, _)| layer.address != ".").count();
        let provenance = |key: &str, value: String| {
            let writer = self.written[..inherited].iter().find(|(_, written)| written.get(key).is_some());
            let file = writer.map(|(layer, _)| layer.scene.clone());
            Provenance { component: None, target: None, field: key.into(), value: value.into(), file }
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

    /// Each part that a layer can set on its own, of the `value` that stands at `path` in a subject.
    fn fields(&self, subject: Subject, ty: TypeRef, value: &Value, path: &FieldPathBuf) -> Vec<Provenance> {
        let schema = self.scene.schema();
        let mut parts = Vec::new();
        if let Some(kind) = patching::by_parts(schema, ty) {
            for (step, inner) in members(value) {
                if let Some(ty) = kind.type_at(step) {
                    parts.extend(self.fields(subject, ty, inner, &path.join(step)));
                }
            }
        }
        let file = match &parts[..] {
            [] => self.file_that_sets(subject, path),
            [first, others @ ..]
                if patching::changes_as_one(schema, schema.inside_options(ty))
                    && others.iter().all(|other| other.file == first.file) =>
            {
                first.file.clone()
            }
            _ => return parts,
        };
        vec![Provenance {
            component: Some(schema[subject.definition].name.clone()),
            target: subject.target.map(|target| self.scene.address(target)),
            field: path.to_string(),
            value: value.clone(),
            file,
        }]
    }

    /// The outermost file that sets a field. `None` if the field has its default.
    fn file_that_sets(&self, subject: Subject, path: &FieldPathBuf) -> Option<Reference> {
        for (layer, written) in &self.written {
            match self.effect(layer, written, subject, path) {
                Effect::Sets => return Some(layer.scene.clone()),
                Effect::Resets => return None,
                Effect::Inherits => {}
            }
        }
        None
    }

    /// What one layer's entry does to a field.
    fn effect(&self, layer: &Layer, written: &Value, subject: Subject, path: &FieldPathBuf) -> Effect {
        let schema = self.scene.schema();
        let definition = &schema[subject.definition];
        let is_target = |at: &str| self.scene.find(Scene::ROOT, &address::join(&layer.root, at)) == subject.target;
        // `components` applies after `patch`, so it is asked first.
        let sections =
            if definition.role == Role::Component { &["components", "patch"][..] } else { &[definition.role.key()] };
        for section in sections {
            let Some(key) = entry::key_in(schema, &written[section], &definition.name) else { continue };
            let mut value = &written[section][key];
            if subject.target.is_some() {
                let Some((_, data)) = members(value).find(|(at, _)| is_target(at)) else { continue };
                value = data;
            }
            match json::effect_on(schema, definition.ty, value, path.steps()) {
                Effect::Inherits => {}
                effect => return effect,
            }
        }
        let is_removed = items(&written["remove"])
            .filter_map(Value::as_str)
            .map(removal)
            .any(|(name, at)| schema.find(name) == Some(subject.definition) && at.is_none_or(is_target));
        if is_removed { Effect::Resets } else { Effect::Inherits }
    }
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
