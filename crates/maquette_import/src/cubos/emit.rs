//! Writes laid-out Cubos scenes as Maquette scenes, and declares their types.

use std::collections::{BTreeMap, HashMap, HashSet};

use maquette_core::{Code, Diagnostic, Report, document, limits, schema::Role};
use serde_json::{Map, Value, json};

use super::{
    sources::Sources,
    structure::{Names, Node, Scene, Scenes},
    transform,
};
use crate::{
    datum::{Datum, Link, Target},
    infer::Inferred,
    output::{File, ImportedScene, Output},
    tally::Fate,
};

/// What one of a node's values becomes.
enum Becomes<'a> {
    TransformField(&'static str, Value),
    Parent(Names<'a>),
    Declared,
}

fn becomes<'a>(scene: &Scene, ty: &str, target: Option<&Names<'a>>, value: &'a Value) -> Becomes<'a> {
    match (transform::engine_name(ty), target, value) {
        ("ChildOf", Some(target), _) => Becomes::Parent(target.clone()),
        ("Parent", None, Value::String(parent)) => Becomes::Parent(names_in(scene, parent)),
        (_, None, _) => transform::field(ty, value)
            .map_or(Becomes::Declared, |(field, value)| Becomes::TransformField(field, value)),
        _ => Becomes::Declared,
    }
}

fn names_in<'a>(scene: &Scene, text: &'a str) -> Names<'a> {
    text.split(if scene.is_older_form { '.' } else { '#' }).filter(|name| !name.is_empty()).collect()
}

/// A declared type, by its name in Cubos and whether it is a relation.
type TypeKey<'a> = (&'a str, bool);

struct Emitter<'a> {
    sources: &'a Sources,
    scenes: &'a Scenes<'a>,
    types: BTreeMap<TypeKey<'a>, Inferred>,
    names: HashMap<TypeKey<'a>, String>,
}

pub(super) fn emit<'a>(sources: &'a Sources, scenes: &'a Scenes<'a>, output: &mut Output) {
    let mut emitter = Emitter { sources, scenes, types: BTreeMap::new(), names: HashMap::new() };
    let mut types = BTreeMap::<TypeKey, Inferred>::new();
    for scene in &scenes.0 {
        for (ty, target, value) in scene.nodes.iter().flat_map(|node| &node.values) {
            if let Becomes::Declared = becomes(scene, ty, target.as_ref(), value) {
                types.entry((ty, target.is_some())).or_default().widen(&emitter.datum(scene, value));
                output.tally.add(Fate::Kept, ty, "Maquette has no counterpart");
            } else {
                output.tally.add(Fate::Converted, ty, "");
            }
        }
    }
    emitter.names = choose_names(types.keys().copied().collect());
    emitter.types = types;
    output.types = (!emitter.types.is_empty()).then(|| ("cubos.types.json", emitter.types_file()));
    for (file, scene) in sources.files.iter().zip(&scenes.0) {
        let content = emitter.scene(scene, &file.path, &mut output.report);
        output.scenes.push(ImportedScene { source: file.path.clone(), scene: file.scene.clone() });
        output.files.push(File::made(&file.scene, document::pretty(&content)));
    }
}

/// Each type's short name where that is its alone, else its full name.
fn choose_names(types: Vec<TypeKey>) -> HashMap<TypeKey, String> {
    let short =
        |ty: &str| ty[ty.split('<').next().and_then(|path| path.rfind("::")).map_or(0, |at| at + 2)..].to_owned();
    let mut uses = HashMap::<String, usize>::new();
    for (ty, _) in types.iter() {
        *uses.entry(short(ty)).or_default() += 1;
    }
    let mut taken = HashSet::from(["Transform".to_owned(), String::new()]);
    let mut names = HashMap::new();
    for key @ (ty, _) in types {
        let preferred = Some(short(ty)).filter(|short| uses[short] == 1).into_iter().chain([ty.to_owned()]);
        let mut candidates =
            preferred.chain((2..).map(|number| format!("{ty}{number}"))).map(|name| name.replace('@', "_"));
        if let Some(name) = candidates.find(|name| taken.insert(name.clone())) {
            names.insert(key, name);
        }
    }
    names
}

impl Emitter<'_> {
    fn datum(&self, scene: &Scene, value: &Value) -> Datum {
        Datum::of_json(value, "", &|_, value| {
            Some(Datum::reference(self.target(scene, value.as_str()?)?, value.as_str()?))
        })
    }

    fn target(&self, scene: &Scene, text: &str) -> Option<Target> {
        if text == "null" {
            return Some(Target::Nothing);
        }
        if let Some(file) = self.sources.with_id(text) {
            return Some(Target::Asset(Link::lazy(&self.sources.files[file].scene)));
        }
        let may_name_entity = if scene.is_older_form { !text.is_empty() } else { text.starts_with('#') };
        if !may_name_entity {
            return None;
        }
        Some(Target::Entity(self.scenes.place(scene, &names_in(scene, text))?.address()))
    }

    fn types_file(&self) -> Value {
        let mut file = json!({ "maquette_types": limits::TYPES_VERSION });
        for (key @ (ty, is_relation), inferred) in &self.types {
            let name = &self.names[key];
            let has_path = name != ty && ty.contains("::") && !self.types.contains_key(&(*ty, !is_relation));
            let role = if *is_relation { Role::Relation } else { Role::Component };
            file[role.key()][name] =
                if has_path { json!({ "path": ty, "type": inferred.declaration() }) } else { inferred.declaration() };
        }
        file
    }

    fn scene(&self, scene: &Scene, path: &str, report: &mut Report) -> Value {
        let mut file = json!({ "maquette": limits::FORMAT_VERSION });
        let mut entities = Map::new();
        for node in &scene.nodes {
            let mut entry = match &node.place.holder {
                Some(key) => entities.entry(key).or_insert(json!({})),
                None => &mut file,
            };
            if let Some(inside) = &node.place.inside {
                entry = &mut entry["overrides"][inside];
                if entry.is_null() {
                    *entry = json!({});
                }
            }
            self.node(scene, node, entry, &mut |message| {
                let warning = Diagnostic::warning(Code::Import, message).in_file(path).at_entity(node.names.join("."));
                report.push(warning.hint("mend the source, and import again"));
            });
        }
        if !entities.is_empty() {
            file["entities"] = entities.into();
        }
        file
    }

    fn node(&self, scene: &Scene, node: &Node, entry: &mut Value, warn: &mut dyn FnMut(String)) {
        let instance = node.instance.map(|file| self.sources.files[file].scene.as_str());
        for (key, value) in [("name", node.name), ("parent", node.parent.as_deref()), ("instance", instance)] {
            if let Some(value) = value {
                entry[key] = value.into();
            }
        }
        let mut has_parented_root = false;
        let mut address = |names: &[&str], what: String| {
            let place = self.scenes.place(scene, names);
            if place.is_none() {
                warn(format!("there is no entity `{}`, so {what} is left out", names.join(".")));
            }
            place.map(|place| place.address())
        };
        for (ty, target, value) in &node.values {
            match becomes(scene, ty, target.as_ref(), value) {
                Becomes::TransformField(field, value) => entry["components"]["Transform"][field] = value,
                Becomes::Parent(_) if node.place.address() == "." => has_parented_root = true,
                Becomes::Parent(parent) => {
                    if let Some(parent) = address(&parent, "the parent".into()) {
                        entry["parent"] = parent.into();
                    }
                }
                Becomes::Declared => {
                    let key = (*ty, target.is_some());
                    let name = &self.names[&key];
                    let pair =
                        target.as_ref().map(|target| address(target, format!("the `{ty}` with the data {value}")));
                    if pair == Some(None) {
                        continue;
                    }
                    // A Cubos override replaces the whole value, where a Maquette one would patch it.
                    if self.scenes.inherits(scene, &node.names, ty, target.as_deref()) && value.is_object() {
                        let removed = match &pair {
                            Some(Some(target)) => format!("{name}@{target}"),
                            _ => name.clone(),
                        };
                        let before = entry["remove"].as_array().into_iter().flatten().cloned();
                        entry["remove"] = before.chain([removed.into()]).collect();
                    }
                    let value = self.types[&key].to_json(&self.datum(scene, value));
                    match pair.flatten() {
                        Some(target) => entry["relations"][name][target] = value,
                        None => entry["components"][name] = value,
                    }
                }
            }
        }
        if has_parented_root {
            warn("the root cannot have a parent, so that is left out".into());
        }
    }
}
