//! Decides, for both forms, which of a file's entities are its own and which override an instance's.

use std::collections::{HashMap, HashSet};

use maquette_core::{Code, Diagnostic, Report, limits};
use serde_json::{Map, Value};

use super::sources::Sources;

/// An entity's names from the file's root down, as Cubos knows it.
pub(super) type Names<'a> = Vec<&'a str>;

/// Where an entity stands in a Maquette file: below the entry `holder`, or the root, at the address `inside` its source.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Place {
    pub holder: Option<String>,
    pub inside: Option<String>,
}

impl Place {
    pub fn address(&self) -> String {
        match (&self.holder, &self.inside) {
            (Some(holder), Some(inside)) => format!("{holder}/{inside}"),
            (Some(only), None) | (None, Some(only)) => only.clone(),
            (None, None) => ".".into(),
        }
    }
}

/// One entity as one file writes it.
pub(super) struct Node<'a> {
    pub names: Names<'a>,
    pub place: Place,
    /// The display name, where it is not the key.
    pub name: Option<&'a str>,
    pub parent: Option<String>,
    pub instance: Option<usize>,
    /// Components, and pairs with their targets.
    pub values: Vec<(&'a str, Option<Names<'a>>, &'a Value)>,
}

#[derive(Default)]
pub(super) struct Scene<'a> {
    pub is_older_form: bool,
    pub nodes: Vec<Node<'a>>,
    by_names: HashMap<Names<'a>, usize>,
    /// The nodes that are instances.
    instances: HashMap<Names<'a>, usize>,
    /// The keys in use, those of what the root inherits too.
    keys: HashSet<String>,
}

/// A scene for each source file, in the same order.
pub(super) struct Scenes<'a>(pub Vec<Scene<'a>>);

impl<'a> Scenes<'a> {
    /// Where the entity with these names stands in a scene.
    pub fn place(&self, scene: &Scene, names: &[&str]) -> Option<Place> {
        let own = scene.by_names.get(names).map(|&node| scene.nodes[node].place.clone());
        own.or_else(|| self.inherited_place(scene, names))
    }

    fn inherited_place(&self, scene: &Scene, names: &[&str]) -> Option<Place> {
        self.sources_of(scene, names).find_map(|(instance, source, depth)| {
            let inside = self.place(source, &names[depth..])?.address();
            Some(Place { holder: instance.place.holder.clone(), inside: (inside != ".").then_some(inside) })
        })
    }

    /// Each instance that these names lead into, innermost first, with its source and the length of its own names.
    fn sources_of<'s>(
        &'s self,
        scene: &'s Scene,
        names: &[&str],
    ) -> impl Iterator<Item = (&'s Node<'s>, &'s Scene<'s>, usize)> {
        (0..=names.len()).rev().filter_map(move |depth| {
            let instance = &scene.nodes[*scene.instances.get(&names[..depth])?];
            Some((instance, &self.0[instance.instance?], depth))
        })
    }

    /// Whether an entity has a component, or a pair with `target`, from a source.
    pub fn inherits(&self, scene: &Scene, names: &[&str], ty: &str, target: Option<&[&str]>) -> bool {
        self.sources_of(scene, names).any(|(_, source, depth)| {
            let target = match target {
                Some(target) if !target.starts_with(&names[..depth]) => return false,
                target => target.map(|target| &target[depth..]),
            };
            let own = source.by_names.get(&names[depth..]).into_iter().flat_map(|&node| &source.nodes[node].values);
            own.into_iter().any(|value| value.0 == ty && value.1.as_deref() == target)
                || self.inherits(source, &names[depth..], ty, target)
        })
    }
}

pub(super) fn lay_out<'a>(sources: &'a Sources, report: &mut Report) -> Scenes<'a> {
    let scenes = Scenes(sources.files.iter().map(|_| Scene::default()).collect());
    let mut builder = Builder { sources, scenes, is_done: vec![false; sources.files.len()], open: Vec::new(), report };
    for file in 0..sources.files.len() {
        builder.ensure(file);
    }
    builder.scenes
}

struct Builder<'a, 'r> {
    sources: &'a Sources,
    scenes: Scenes<'a>,
    is_done: Vec<bool>,
    /// The files being laid out, each waiting for the next.
    open: Vec<usize>,
    report: &'r mut Report,
}

impl<'a> Builder<'a, '_> {
    fn warn(&mut self, names: &[&str], message: String, hint: &str) {
        let file = &self.sources.files[self.open[self.open.len() - 1]].path;
        let warning = Diagnostic::warning(Code::Import, message).in_file(file).hint(hint);
        self.report.push(if names.is_empty() { warning } else { warning.at_entity(names.join(".")) });
    }

    fn ensure(&mut self, file: usize) {
        if std::mem::replace(&mut self.is_done[file], true) {
            return;
        }
        self.open.push(file);
        let content = &self.sources.files[file].content;
        let mut scene = Scene {
            is_older_form: content.contains_key("entities") || content.contains_key("imports"),
            ..Scene::default()
        };
        if scene.is_older_form {
            self.older_form(&mut scene, content);
        } else {
            self.newer_form(&mut scene, Vec::new(), None, content);
        }
        self.scenes.0[file] = scene;
        self.open.pop();
    }

    /// The file that an import names, laid out.
    fn source(&mut self, names: &[&str], written: &Value) -> Option<usize> {
        let found = written.as_str().and_then(|written| self.sources.find(written, self.open[self.open.len() - 1]));
        let problem = match found {
            None => "is not among the files",
            Some(file) if self.open.contains(&file) => "contains this one",
            Some(_) if self.open.len() > limits::INSTANCE_DEPTH as usize => "is nested too deeply",
            Some(file) => {
                self.ensure(file);
                return found;
            }
        };
        self.warn(
            names,
            format!("the scene {written} {problem}, so a plain entity stands for it"),
            "mend the source, and import again",
        );
        None
    }

    fn object(&mut self, names: &[&str], value: Option<&'a Value>) -> Vec<(&'a String, &'a Value)> {
        match value {
            Some(Value::Object(members)) => return members.iter().collect(),
            Some(other) if !other.is_null() => {
                self.warn(names, format!("{other} stands where an object belongs, and is left out"), "mend the source")
            }
            _ => {}
        }
        Vec::new()
    }

    fn older_form(&mut self, scene: &mut Scene<'a>, content: &'a Map<String, Value>) {
        for unknown in content.keys().filter(|key| !matches!(key.as_str(), "imports" | "entities")) {
            self.warn(
                &[],
                format!("the key `{unknown}` is left out"),
                "a scene of this form has only `imports` and `entities`",
            );
        }
        for (name, written) in self.object(&[], content.get("imports")) {
            let names: Names = name.split('.').collect();
            let instance = self.source(&names, written);
            let place = Place { holder: Some(scene.new_key(name, &names)), inside: None };
            // An entity may have the same name, and is another thing: in this form an import is only a prefix.
            scene.instances.insert(names.clone(), scene.nodes.len());
            let name = Some(name.as_str()).filter(|&name| place.holder.as_deref() != Some(name));
            scene.nodes.push(Node { names, place, name, parent: None, instance, values: Vec::new() });
        }
        for (name, body) in self.object(&[], content.get("entities")) {
            let names: Names = name.split('.').collect();
            let values = self.object(&names, Some(body)).into_iter().map(|(key, value)| match key.split_once('@') {
                Some((ty, target)) => (ty, Some(target.split('.').collect()), value),
                None => (key.as_str(), None, value),
            });
            let values = values.collect();
            let inherited = self.scenes.inherited_place(scene, &names).filter(|place| place.inside.is_some());
            scene.add(name, names, inherited, None, values);
        }
    }

    fn newer_form(
        &mut self,
        scene: &mut Scene<'a>,
        names: Names<'a>,
        parent: Option<String>,
        body: &'a Map<String, Value>,
    ) {
        let instance = body.get("inherit").and_then(|written| self.source(&names, written));
        let values = body.iter().filter(|(key, _)| !key.starts_with('#') && *key != "inherit").map(|(key, value)| {
            match key.split_once('#') {
                Some((ty, target)) => (ty, Some(target.split('#').filter(|name| !name.is_empty()).collect()), value),
                None => (key.as_str(), None, value),
            }
        });
        let place = if names.is_empty() { Some(Place::default()) } else { self.scenes.inherited_place(scene, &names) };
        let mut node = scene.add(names.last().unwrap_or(&""), names.clone(), place, parent, values.collect());
        let address = scene.nodes[node].place.address();
        if let Some(source) = instance {
            if scene.nodes[node].place.inside.is_some() {
                let message =
                    "an overridden entity cannot also become an instance, so that scene stands below it".into();
                self.warn(&names, message, "move `inherit` into the scene that defines the entity");
                let place = Place { holder: Some(scene.new_key("inherited", &names)), inside: None };
                node = scene.nodes.len();
                scene.nodes.push(Node {
                    names: names.clone(),
                    place,
                    name: None,
                    parent: Some(address.clone()),
                    instance,
                    values: Vec::new(),
                });
            } else if names.is_empty() {
                scene.keys.clone_from(&self.scenes.0[source].keys);
            }
            scene.nodes[node].instance = instance;
            scene.instances.insert(names.clone(), node);
        }
        for (key, child) in body {
            let Some(name) = key.strip_prefix('#') else { continue };
            static EMPTY: std::sync::LazyLock<Map<String, Value>> = std::sync::LazyLock::new(Map::new);
            let names = [&names[..], &[name]].concat();
            self.object(&names, Some(child));
            self.newer_form(scene, names, Some(address.clone()), child.as_object().unwrap_or(&EMPTY));
        }
    }
}

impl<'a> Scene<'a> {
    /// Adds a node that overrides the entity at `place`, or else is a new entity.
    fn add(
        &mut self,
        name: &'a str,
        names: Names<'a>,
        place: Option<Place>,
        parent: Option<String>,
        values: Vec<(&'a str, Option<Names<'a>>, &'a Value)>,
    ) -> usize {
        let is_own = place.is_none();
        let place = place.unwrap_or_else(|| Place { holder: Some(self.new_key(name, &names)), inside: None });
        let name = Some(name).filter(|&name| is_own && place.holder.as_deref() != Some(name));
        let parent = parent.filter(|parent| is_own && parent != ".");
        self.by_names.insert(names.clone(), self.nodes.len());
        self.nodes.push(Node { names, place, name, parent, instance: None, values });
        self.nodes.len() - 1
    }

    /// The name if that is free, else all the names, else those with a number.
    fn new_key(&mut self, name: &str, names: &[&str]) -> String {
        let sanitize = |key: &str| if matches!(key, "" | ".") { "entity".into() } else { key.replace(['/', '@'], "_") };
        let long = sanitize(&names.join("."));
        let mut keys = [sanitize(name), long.clone()].into_iter().chain((2..).map(|number| format!("{long}-{number}")));
        keys.find(|key| self.keys.insert(key.clone())).unwrap_or_default()
    }
}
