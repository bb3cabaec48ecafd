//! Scenes that hold whole values. Once all are known, their types are inferred, and each is written as its difference
//! from what it inherits.

use std::{collections::BTreeMap, sync::LazyLock};

use indexmap::IndexMap;
use maquette_core::{
    AssetId, Memory, Project, document,
    internal::format::REPLACE,
    limits,
    schema::{Schema, SchemaBuilder},
    value::json::{Below, raise},
};
use rayon::prelude::*;
use serde_json::{Map, Value, json};

use crate::{
    datum::Datum,
    infer::Inferred,
    output::{File, Output},
};

/// The value of a component or a resource.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Content {
    /// A value of a type that Maquette knows.
    Known(Value),
    /// A value of a known type that has the same effect as none. It is written only as an override.
    Neutral(Value),
    /// A value of a type that the import declares for it.
    Declared(Datum),
}

pub(crate) type Components = IndexMap<String, Content>;

#[derive(Debug, Default)]
pub(crate) struct Entry {
    pub name: Option<String>,
    pub parent: Option<String>,
    pub before: Option<String>,
    pub instance: Option<String>,
    pub is_removed: bool,
    /// All that the entity ends up with.
    pub components: Components,
    pub inherited: Components,
    /// `components`, but with other values wherever the source overrides one. What differs from these is written even
    /// if it equals what is inherited, so that it stays an override.
    pub perturbed: Components,
    pub overrides: Vec<(String, Entry)>,
}

#[derive(Debug, Default)]
pub(crate) struct Draft {
    pub scene: String,
    pub id: Option<AssetId>,
    pub root: Entry,
    pub entities: IndexMap<String, Entry>,
    pub resources: Components,
}

/// The types that Maquette knows without a types file.
static KNOWN: LazyLock<Schema> = LazyLock::new(|| {
    Project::from_source(Memory::default())
        .and_then(|empty| SchemaBuilder::default().with_view_types().build(&empty))
        .expect("the built-in types are valid")
});

/// Gives an imported type its own name, or else the engine's name before that, where Maquette has such a type.
pub(crate) fn type_namer(engine: &'static str) -> impl Fn(&str) -> String + Sync {
    move |name| {
        let is_taken = name.is_empty() || matches!(name, "Name" | "Disabled") || KNOWN.find(name).is_some();
        format!("{}{}", if is_taken { engine } else { "" }, name.replace('@', "_"))
    }
}

/// A name as an entity's key.
pub(crate) fn key_of(name: &str) -> String {
    if matches!(name, "" | ".") { "entity".into() } else { name.replace('/', ".").replace('@', "_") }
}

/// `name`, or else `name-2` and so on: the first that `claim` accepts.
pub(crate) fn first_free(name: &str, claim: impl FnMut(&String) -> bool) -> String {
    std::iter::once(name.to_owned())
        .chain((2..).map(|number| format!("{name}-{number}")))
        .find(claim)
        .unwrap_or_default()
}

/// A float as JSON, with as few digits as will do.
pub(crate) fn float(value: f32) -> Value {
    let text = (value + 0.0).to_string();
    serde_json::from_str(&text).unwrap_or(text.into())
}

pub(crate) fn floats<const N: usize>(values: impl Into<[f32; N]>) -> Value {
    values.into().into_iter().map(float).collect()
}

pub(crate) fn transform(translation: glam::Vec3, rotation: glam::Quat, scale: glam::Vec3) -> Value {
    json!({ "translation": floats(translation), "rotation": floats(rotation.to_array()), "scale": floats(scale) })
}

#[derive(Default)]
struct Types(BTreeMap<String, Inferred>);

enum Change {
    None,
    Patch(Value),
    /// A field is gone, which no patch can say.
    Replacement,
}

/// Adds the scenes and their types to an output.
pub(crate) fn write(drafts: Vec<Draft>, types_file: &'static str, output: &mut Output) {
    let mut components = Types::default();
    let mut resources = Types::default();
    for draft in &drafts {
        for entry in std::iter::once(&draft.root).chain(draft.entities.values()) {
            components.widen(&entry.components);
            for (_, overridden) in &entry.overrides {
                components.widen(&overridden.components);
            }
        }
        resources.widen(&draft.resources);
    }
    // A name is declared once, so a type that is used both ways has another as a resource.
    let resource_name = |name: &str| format!("{name}{}", if components.0.contains_key(name) { "Resource" } else { "" });
    let mut declared = json!({ "maquette_types": limits::TYPES_VERSION });
    for (name, ty) in &components.0 {
        declared["components"][name] = ty.declaration();
    }
    for (name, ty) in &resources.0 {
        declared["resources"][resource_name(name)] = ty.declaration();
    }
    output.types = Some((types_file, declared));
    output.files.par_extend(drafts.into_par_iter().map(|draft| {
        let mut file = json!({ "maquette": limits::FORMAT_VERSION });
        components.write(&draft.root, &mut file);
        for (key, entry) in &draft.entities {
            file["entities"][key] = json!({});
            components.write(entry, &mut file["entities"][key]);
        }
        for (name, it) in &draft.resources {
            file["resources"][resource_name(name)] = resources.to_json(name, it, draft.root.instance.is_some());
        }
        File::made(draft.scene, document::pretty(&file)).with_id(draft.id)
    }));
}

impl Types {
    fn widen(&mut self, values: &Components) {
        for (name, content) in values {
            if let Content::Declared(value) = content {
                self.0.entry(name.clone()).or_default().widen(value);
            }
        }
    }

    /// A whole value as a file writes it. Declared types hold no maps or inline assets, so they need no `$replace`.
    fn to_json(&self, name: &str, content: &Content, is_inherited: bool) -> Value {
        match content {
            Content::Known(value) | Content::Neutral(value) => {
                let mut value = value.clone();
                if let Some(of) = KNOWN.find(name) {
                    raise(
                        &KNOWN,
                        KNOWN[of].ty,
                        &mut value,
                        if is_inherited { Below::Anything } else { Below::Start(of) },
                    );
                }
                value
            }
            Content::Declared(value) => self.0.get(name).map_or_else(|| value.to_json(), |ty| ty.to_json(value)),
        }
    }

    fn write(&self, entry: &Entry, out: &mut Value) {
        let texts = [("name", &entry.name), ("parent", &entry.parent), ("before", &entry.before)];
        for (key, text) in texts.into_iter().chain([("instance", &entry.instance)]) {
            for text in text.iter() {
                out[key] = text.as_str().into();
            }
        }
        if entry.is_removed {
            out["removed"] = true.into();
        }
        let mut patch = Map::new();
        let mut components = Map::new();
        let is_gone = |(name, old): &(&String, &Content)| {
            !matches!(old, Content::Neutral(_)) && !entry.components.contains_key(*name)
        };
        let mut remove: Vec<&String> = entry.inherited.iter().filter(is_gone).map(|it| it.0).collect();
        for (name, new) in &entry.components {
            let old = entry.inherited.get(name);
            let perturbed = entry.perturbed.get(name).unwrap_or(new);
            let is_neutral = matches!(new, Content::Neutral(_));
            if perturbed == new && old.map_or(is_neutral, |old| old == new) {
                continue;
            }
            let to_json = |content| self.to_json(name, content, entry.inherited.contains_key(name));
            let value = to_json(new);
            let old = old.filter(|old| !is_neutral && !matches!(old, Content::Neutral(_)));
            let ty = matches!(new, Content::Declared(_)).then(|| &self.0[name]);
            match old.map(|old| change(&to_json(old), &value, &to_json(perturbed), ty)) {
                Some(Change::None) => {}
                Some(Change::Patch(value)) => {
                    patch.insert(name.clone(), value);
                }
                Some(Change::Replacement) => {
                    remove.push(name);
                    components.insert(name.clone(), value);
                }
                None => {
                    components.insert(name.clone(), value);
                }
            }
        }
        let overrides = entry.overrides.iter().filter_map(|(address, entry)| {
            let mut written = Value::Null;
            self.write(entry, &mut written);
            (!written.is_null()).then(|| (address.clone(), written))
        });
        if !remove.is_empty() {
            out["remove"] = json!(remove);
        }
        for (key, members) in [("patch", patch), ("components", components), ("overrides", overrides.collect())] {
            if !members.is_empty() {
                out[key] = members.into();
            }
        }
    }
}

/// The change from one value to another. `ty` is the type of a declared value. In a known value, every object is a
/// struct or a variant, or else has `$replace`.
fn change(old: &Value, new: &Value, perturbed: &Value, ty: Option<&Inferred>) -> Change {
    if let (None, Some(old), Some(new)) = (ty, old.get(REPLACE), new.get(REPLACE)) {
        return change(old, new, perturbed.get(REPLACE).unwrap_or(new), ty);
    }
    let fields = ty.map(Inferred::fields);
    let (Value::Object(old), Value::Object(new), None | Some(Some(_))) = (old, new, fields) else {
        return if old == new && perturbed == new { Change::None } else { Change::Patch(new.clone()) };
    };
    if old.keys().any(|name| !new.contains_key(name)) {
        return Change::Replacement;
    }
    let mut patch = Map::new();
    for (name, value) in new {
        let ty = fields.flatten().and_then(|fields| fields.get(name));
        match old.get(name).map(|old| change(old, value, perturbed.get(name).unwrap_or(value), ty)) {
            None => {
                patch.insert(name.clone(), value.clone());
            }
            Some(Change::Patch(value)) => {
                patch.insert(name.clone(), value);
            }
            Some(Change::Replacement) => return Change::Replacement,
            Some(Change::None) => {}
        }
    }
    if patch.is_empty() { Change::None } else { Change::Patch(patch.into()) }
}
