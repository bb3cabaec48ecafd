//! The worlds and prefabs of a Crabby project, with each instance's fields filled in from its prefab.

use std::{collections::BTreeMap, path::Path};

use indexmap::IndexMap;
use maquette_core::{Code, Diagnostic, Report, SCENE_EXTENSION, internal::json, limits};
use serde_json::{Map, Value};

use crate::{output::Output, source, tally::Fate};

pub(super) type Fields = Map<String, Value>;

pub(super) struct Entity {
    pub own: Fields,
    /// The path of its prefab, from the asset root.
    pub prefab: Option<String>,
}

pub(super) struct Scene {
    pub source: String,
    pub reference: String,
    pub is_prefab: bool,
    /// The entities by ID. A prefab's first is its root.
    pub entities: IndexMap<u64, Entity>,
    pub resources: Fields,
}

/// The scenes, by their paths from the asset root.
pub(super) struct Sources(pub BTreeMap<String, Scene>);

impl Sources {
    pub fn read(folder: &Path, output: &mut Output) -> Self {
        let mut scenes = BTreeMap::new();
        for path in source::paths(folder, "", &mut output.report) {
            let Some(stem) = path.strip_suffix(".json") else { continue };
            if path.starts_with("target/") {
                continue;
            }
            let bytes = match source::bytes(folder, &path) {
                Ok(bytes) => bytes,
                Err(report) => {
                    output.report.extend(report.diagnostics().iter().map(|it| it.clone().into_warning()));
                    continue;
                }
            };
            // A file that is not text is none of Crabby's.
            let Ok(text) = json::decode(&bytes) else { continue };
            let is =
                |kind: &str| ["crabby", "ponko"].iter().any(|engine| text.contains(&format!("\"{engine}-{kind}\"")));
            if !is("world") && !is("prefab") {
                continue;
            }
            let stem =
                stem.strip_prefix("assets/").filter(|it| !folder.join(format!("{it}.json")).exists()).unwrap_or(stem);
            match json::read(text.as_bytes(), &path).and_then(|file| scene(&file, &path, stem, output)) {
                Ok(Some(scene)) => {
                    scenes.insert(format!("{stem}.json"), scene);
                }
                Ok(None) => {}
                Err(report) => output.report.merge(report),
            }
        }
        if scenes.is_empty() {
            source::report_none(folder, "world or prefab", "Crabby", &mut output.report);
        }
        Self(scenes)
    }

    /// The prefab that an entity is an instance of, and each prefab that the root of that is one of.
    pub fn prefabs_of<'a>(&'a self, entity: &Entity) -> impl Iterator<Item = (&'a Scene, &'a Entity)> + use<'a> {
        let prefab = |entity: &Entity| {
            let scene = self.0.get(entity.prefab.as_ref()?).filter(|scene| scene.is_prefab)?;
            Some((scene, scene.entities.first()?.1))
        };
        std::iter::successors(prefab(entity), move |(_, root)| prefab(root)).take(limits::INSTANCE_DEPTH as usize)
    }

    /// The components that an entity inherits from its prefabs.
    pub fn inherited(&self, entity: &Entity) -> Fields {
        let layers: Vec<_> = self.prefabs_of(entity).collect();
        layers.iter().rev().fold(Fields::new(), |below, (_, root)| overridden(below, &root.own))
    }
}

/// An instance overrides a component field by field.
pub(super) fn overridden(mut components: Fields, overrides: &Fields) -> Fields {
    for (name, value) in overrides {
        match (components.get_mut(name), value) {
            (Some(Value::Object(fields)), Value::Object(new)) if super::variant(value).is_none() => {
                fields.extend(new.clone())
            }
            _ => {
                components.insert(name.clone(), value.clone());
            }
        }
    }
    components
}

fn scene(file: &Value, path: &str, stem: &str, output: &mut Output) -> Result<Option<Scene>, Report> {
    let is_prefab = match file["format"].as_str() {
        Some("crabby-prefab" | "ponko-prefab") => true,
        Some("crabby-world" | "ponko-world") => false,
        _ => return Ok(None),
    };
    let invalid = |message: String| {
        Report::from(Diagnostic::error(Code::Import, message).in_file(path).hint("save it again from Crabby"))
    };
    let fields = |value: &Value| value.as_object().cloned().unwrap_or_default();
    let listed = match file["entities"].as_array() {
        Some(listed) => listed.as_slice(),
        // A prefab of one entity may be written as that entity.
        None if is_prefab => std::slice::from_ref(file),
        None => &[],
    };
    let mut entities = IndexMap::new();
    for (entity, number) in listed.iter().zip(0..) {
        let id = entity["entity"].as_u64().unwrap_or(number);
        let prefab = entity["prefab"].as_str().map(|path| path.replace('\\', "/").trim_start_matches("./").into());
        if entities.insert(id, Entity { own: fields(&entity["components"]), prefab }).is_some() {
            return Err(invalid(format!("two entities have the ID {id}")));
        }
    }
    for name in fields(&file["not_saved"]).keys() {
        output.tally.add(Fate::LeftOut, name, "Crabby did not save it");
    }
    let source = path.into();
    let reference = format!("{stem}{SCENE_EXTENSION}");
    Ok(Some(Scene { source, reference, is_prefab, entities, resources: fields(&file["resources"]) }))
}
