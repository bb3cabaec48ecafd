//! Rhea: each section of a `.scene` file is an entity, with a declared component of the section's type.

mod sections;

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    path::Path,
};

use glam::{EulerRot, Quat, Vec3};
use indexmap::IndexMap;
use maquette_core::{Reference, SCENE_EXTENSION};
use sections::Section;

use crate::{
    datum::{Datum, Link, Target},
    draft::{self, Content, Draft, Entry},
    output::{File, ImportedScene, Output},
    source,
    tally::Fate,
};

const EXTENSION: &str = ".scene";
const ROOT: &str = "scene";
/// Keys whose values are plain words, even where a section happens to have such a name.
const WORD_KEYS: [&str; 6] = ["shape", "motion", "text", "animation", "initialState", "cull_mode"];

struct Scene {
    source: String,
    reference: String,
    sections: IndexMap<String, Section>,
    /// The entity's key for each section that has a type.
    keys: HashMap<String, String>,
}

struct Importer<'a> {
    /// The scenes, by their paths from the asset root without the extension.
    scenes: &'a BTreeMap<String, Scene>,
    /// All files, from the asset root.
    files: &'a HashSet<&'a str>,
    type_names: HashMap<&'a str, String>,
    used_files: BTreeSet<String>,
    output: Output,
}

fn text<'a>(section: &'a Section, key: &str) -> Option<&'a str> {
    if let Datum::Text(text) = section.get(key)? { Some(text) } else { None }
}

fn last_step(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub(crate) fn convert(folder: &Path) -> Output {
    let mut output = Output::default();
    let paths = source::paths(folder, "", &mut output.report);
    let sources: Vec<_> = paths.iter().filter(|path| path.ends_with(EXTENSION)).collect();
    if sources.is_empty() {
        source::report_none(folder, "`.scene` file", "Rhea", &mut output.report);
    }
    let holds_all = |root: &&str| sources.iter().all(|path| path.starts_with(root));
    let root = ["Assets/", "assets/"].into_iter().find(holds_all).unwrap_or_default();
    let mut scenes = BTreeMap::new();
    for path in sources {
        match source::text(folder, path).and_then(|text| sections::parse(&text, path)) {
            Ok(sections) => {
                let stem = &path[root.len()..path.len() - EXTENSION.len()];
                let reference = format!("{stem}{SCENE_EXTENSION}");
                let keys = keys_of(&sections);
                scenes.insert(stem.to_owned(), Scene { source: path.clone(), reference, sections, keys });
            }
            Err(report) => output.report.merge(report),
        }
    }
    let files = paths.iter().filter_map(|path| path.strip_prefix(root)).collect();
    let type_names = type_names(&scenes);
    let used_files = BTreeSet::new();
    let mut importer = Importer { scenes: &scenes, files: &files, type_names, used_files, output };
    let drafts = scenes.values().map(|scene| importer.draft(scene)).collect();
    let mut output = importer.output;
    output.files.extend(importer.used_files.iter().map(|file| File::copied(file, folder.join(root).join(file))));
    let world = scenes
        .values()
        .find(|it| it.sections.get(ROOT).and_then(|it| text(it, "type")).map(last_step) == Some("world"));
    output.default_scene = world.map(|scene| scene.reference.clone());
    draft::write(drafts, "rhea.types.json", &mut output);
    output
}

fn keys_of(sections: &IndexMap<String, Section>) -> HashMap<String, String> {
    let mut taken = HashSet::new();
    let typed = sections.iter().filter(|(path, section)| *path != ROOT && text(section, "type").is_some());
    let keys = typed.map(|(path, _)| {
        let key = draft::key_of(path).replace('~', "_");
        (path.clone(), draft::first_free(&key, |key| taken.insert(key.clone())))
    });
    keys.collect()
}

/// The last step of each type's path where that is its alone, and else all of them.
fn type_names(scenes: &BTreeMap<String, Scene>) -> HashMap<&str, String> {
    let sections = scenes.values().flat_map(|scene| scene.sections.values());
    let types: BTreeSet<&str> = sections.filter_map(|section| text(section, "type")).collect();
    let name_of = draft::type_namer("Rhea");
    let mut uses = HashMap::<&str, usize>::new();
    for ty in types.iter() {
        *uses.entry(last_step(ty)).or_default() += 1;
    }
    let long = |ty: &str| ty.trim_start_matches('/').replace('/', ".");
    types
        .iter()
        .map(|&ty| (ty, name_of(&if uses[last_step(ty)] == 1 { last_step(ty).into() } else { long(ty) })))
        .collect()
}

/// Takes a section's position, rotation and scale out of it, if it has any.
fn take_placement(section: &mut Section) -> Option<Content> {
    let number = |datum: &Datum| datum.to_json().as_f64().map(|number| number as f32);
    let mut take = |key: &str, lengths: &[usize]| {
        let numbers: Vec<f32> = match section.get(key)? {
            Datum::List(items) => items.iter().map(number).collect::<Option<_>>()?,
            single => vec![number(single)?],
        };
        if !lengths.contains(&numbers.len()) {
            return None;
        }
        section.shift_remove(key);
        Some(numbers)
    };
    let translation = take("position", &[3]).map(|it| Vec3::from_slice(&it));
    let scale = take("scale", &[1, 3]).map(|it| Vec3::from_slice(&it.repeat(3)));
    let rotation = take("rotation", &[3, 4]).map(|it| match it[..] {
        [w, x, y, z] => Quat::from_vec4(glam::vec4(x, y, z, w).normalize_or(glam::Vec4::W)),
        _ => Quat::from_euler(EulerRot::YXZ, it[1].to_radians(), it[0].to_radians(), it[2].to_radians()),
    });
    let whole =
        draft::transform(translation.unwrap_or_default(), rotation.unwrap_or_default(), scale.unwrap_or(Vec3::ONE));
    (translation.is_some() || rotation.is_some() || scale.is_some()).then_some(Content::Known(whole))
}

impl<'a> Importer<'a> {
    fn draft(&mut self, scene: &'a Scene) -> Draft {
        self.output.scenes.push(ImportedScene { source: scene.source.clone(), scene: scene.reference.clone() });
        let mut draft = Draft { scene: scene.reference.clone(), ..Draft::default() };
        let mut placements = Vec::new();
        for (path, section) in &scene.sections {
            let key = scene.keys.get(path);
            let ty = text(section, "type");
            if key.is_none() && path != ROOT {
                let skipped = format!("the section `[{path}]` has no `type`, and is left out as Rhea leaves it out");
                self.output.warn(&scene.source, skipped, "give it a type, or delete it");
                self.output.tally.add(Fate::LeftOut, "sections", "they have no type");
                continue;
            }
            let parent = path.rmatch_indices('/').find_map(|(end, _)| scene.keys.get(&path[..end]));
            let mut fields = section.clone();
            fields.shift_remove("type");
            let name = text(section, "name");
            if name.is_some() {
                fields.shift_remove("name");
            }
            let name = name.or(key.filter(|key| *key != last_step(path)).map(|_| last_step(path)));
            let mut entry = Entry { name: name.map(Into::into), parent: parent.cloned(), ..Entry::default() };
            let kind = ty.map(last_step);
            // A spectator's position is an offset from what it follows.
            if kind != Some("spectator")
                && let Some(placement) = take_placement(&mut fields)
            {
                placements.push((if kind == Some("transform") { parent } else { key }, placement));
                self.output.tally.add(Fate::Converted, "placements", "");
            }
            let below = if kind == Some("sceneinstance") { self.instance(scene, &mut fields, key) } else { None };
            let fields = fields.iter().map(|(key, it)| (key.clone(), self.with_references(scene, kind, key, it)));
            let fields: Vec<_> = fields.collect();
            if ty.is_some() || !fields.is_empty() {
                let name = ty.map_or(ROOT, |ty| &self.type_names[ty]);
                self.output.tally.add(Fate::Kept, name, "its type is Rhea's");
                entry.components.insert(name.into(), Content::Declared(Datum::Map(fields)));
            }
            match key {
                Some(key) => {
                    draft.entities.insert(key.clone(), entry);
                }
                None => draft.root = entry,
            }
            if let Some(below) = below {
                draft.entities.insert(format!("{}~source", key.map_or("", |key| key)), below);
            }
        }
        for (key, placement) in placements {
            let entry = key.and_then(|key| draft.entities.get_mut(key)).unwrap_or(&mut draft.root);
            entry.components.shift_insert(0, "Transform".into(), placement);
        }
        draft
    }

    /// The instance that stands below a `sceneinstance` section.
    fn instance(&mut self, scene: &Scene, anchor: &mut Section, key: Option<&String>) -> Option<Entry> {
        let written = text(anchor, "source")?;
        let found = path_of(scene, written).and_then(|path| self.scenes.get(path.strip_suffix(EXTENSION)?));
        let Some(source) = found else {
            let missing = format!("`{written}` is not among the files, so nothing stands below its anchor");
            self.output.warn(&scene.source, missing, "restore it, and import again");
            return None;
        };
        anchor.shift_remove("source");
        self.output.tally.add(Fate::Converted, "instances", "");
        let name = source.sections.get(ROOT).and_then(|root| text(root, "name")).map(String::from);
        let name = name.or_else(|| Some(Reference::from_canonical(&source.reference).stem().into()));
        Some(Entry { name, parent: key.cloned(), instance: Some(source.reference.clone()), ..Entry::default() })
    }

    fn with_references(&mut self, scene: &Scene, kind: Option<&str>, key: &str, value: &Datum) -> Datum {
        match value {
            Datum::List(items) => {
                Datum::List(items.iter().map(|it| self.with_references(scene, kind, key, it)).collect())
            }
            Datum::Text(text) if !WORD_KEYS.contains(&key) => {
                let usage = match (kind, key) {
                    (Some("resources"), "path") => "shared",
                    (_, "default_character") => "prepare",
                    _ => "lazy",
                };
                self.target(scene, text, usage).map_or_else(|| value.clone(), |target| Datum::reference(target, text))
            }
            _ => value.clone(),
        }
    }

    fn target(&mut self, scene: &Scene, written: &str, usage: &'static str) -> Option<Target> {
        let Some(path) = path_of(scene, written) else { return scene.keys.get(written).cloned().map(Target::Entity) };
        if let Some(other) = path.strip_suffix(EXTENSION).and_then(|stem| self.scenes.get(stem)) {
            return Some(Target::Asset(Link { reference: other.reference.clone(), usage }));
        }
        if self.files.contains(&*path) && !path.ends_with(EXTENSION) {
            self.used_files.insert(path.clone());
            return Some(Target::Asset(Link::lazy(&path)));
        }
        // A section of a scene that is there once for all, as `resources/grass`.
        let section = path.match_indices('/').find_map(|(end, _)| {
            let other = self.scenes.get(&path[..end])?;
            Some((other, other.keys.get(&path[end + 1..])?.clone()))
        });
        Some(match section {
            Some((other, key)) if other.reference == scene.reference => Target::Entity(key),
            Some((other, key)) => Target::Part(Link { reference: other.reference.clone(), usage: "shared" }, key),
            None => {
                self.output.tally.add(Fate::Kept, "references", "they lead to nothing among the files, and stay text");
                Target::Missing(written.into())
            }
        })
    }
}

/// The path from the asset root that a reference means. The files do not say where a realm is, so each is taken for the
/// project's own.
fn path_of(scene: &Scene, written: &str) -> Option<String> {
    let inside =
        written.strip_prefix("//").and_then(|realm| realm.find('/').map(|end| &realm[end..])).unwrap_or(written);
    if !["/", "./", "../"].iter().any(|start| inside.starts_with(start)) {
        return None;
    }
    Some(Reference::parse(inside, Some(&Reference::from_canonical(&scene.reference))).ok()?.as_str().into())
}
