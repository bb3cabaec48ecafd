//! Crabby, or Ponko: worlds and prefabs in JSON, whose Y axis points down.

mod sources;

use std::{cell::RefCell, collections::BTreeMap, path::Path};

use glam::{Quat, Vec2, vec2};
use maquette_core::{AssetKind, Reference, limits};
use serde_json::{Value, json};
use sources::{Fields, Scene, Sources, overridden};

use crate::{
    datum::{Datum, Link, Target},
    draft::{self, Components, Content, Draft, Entry, floats},
    output::{File, ImportedScene, Output},
    picture,
    tally::Fate,
};

/// A small number is an entity's ID only in a field of such a name. IDs from a running game are over 32 bits.
const ENTITY_FIELDS: [&str; 7] = ["to", "entity", "target", "owner", "parent", "follows", "other"];
const SPRITE_FIELDS: [&str; 7] = ["texture", "region", "z", "flip_x", "flip_y", "size", "color"];

struct Importer<'a> {
    folder: &'a Path,
    sources: &'a Sources,
    type_name: &'a dyn Fn(&str) -> String,
    /// The files that are referred to, each with a scene that does so.
    used: RefCell<BTreeMap<String, String>>,
}

pub(crate) fn convert(folder: &Path) -> Output {
    let mut output = Output::default();
    let sources = Sources::read(folder, &mut output);
    let importer =
        Importer { folder, sources: &sources, type_name: &draft::type_namer("Crabby"), used: RefCell::default() };
    let drafts = sources.0.values().map(|scene| importer.draft(scene, &mut output)).collect();
    for (reference, user) in importer.used.take() {
        if let Some(path) = importer.find(&reference) {
            output.files.push(File::copied(&reference, folder.join(path)));
        } else {
            output.files.push(picture::placeholder(&reference).file);
            let missing = format!("the image `{reference}` is not among the files, so a placeholder stands for it");
            output.warn(&user, missing, "copy the image over the placeholder");
        }
    }
    draft::write(drafts, "crabby.types.json", &mut output);
    output
}

/// The name and the content of what serde would have written for a variant of an enum.
fn variant(value: &Value) -> Option<(&String, &Value)> {
    let only = value.as_object().filter(|members| members.len() == 1)?.iter().next()?;
    only.0.starts_with(char::is_uppercase).then_some(only)
}

fn vector(value: &Value) -> Option<Vec2> {
    Some(vec2(value[0].as_f64()? as f32, value[1].as_f64()? as f32))
}

fn number(value: &Value) -> f32 {
    value.as_f64().unwrap_or_default() as f32
}

/// What a parent passes on in Maquette, and not in Crabby.
#[derive(Clone, Copy)]
struct ParentState {
    scale: Vec2,
    z: f32,
}

impl ParentState {
    const NONE: Self = Self { scale: Vec2::ONE, z: 0.0 };

    fn of(components: &Fields) -> Self {
        let field = |component: &str, field: &str| components.get(component).map_or(&Value::Null, |it| &it[field]);
        Self { scale: vector(field("Transform2D", "scale")).unwrap_or(Vec2::ONE), z: number(field("Sprite", "z")) }
    }
}

impl Importer<'_> {
    fn find(&self, reference: &str) -> Option<String> {
        [format!("assets/{reference}"), reference.into()].into_iter().find(|path| self.folder.join(path).is_file())
    }

    fn draft(&self, scene: &Scene, output: &mut Output) -> Draft {
        output.scenes.push(ImportedScene { source: scene.source.clone(), scene: scene.reference.clone() });
        let mut draft = Draft { scene: scene.reference.clone(), ..Draft::default() };
        let whole = |id: &u64| overridden(self.sources.inherited(&scene.entities[id]), &scene.entities[id].own);
        let parent_of = |id: &u64| {
            scene.entities[id].own.get("Attached")?["to"]
                .as_u64()
                .filter(|to| scene.entities.contains_key(to) && address(scene, *id) != ".")
        };
        for (id, entity) in &scene.entities {
            let mut ancestors = std::iter::successors(parent_of(id), parent_of).take(limits::PARENT_DEPTH as usize);
            let is_in_circle = ancestors.any(|ancestor| ancestor == *id);
            let parent = if is_in_circle { None } else { parent_of(id) };
            let components = whole(id);
            let prefab = self.sources.prefabs_of(entity).next();
            let mut entry = Entry {
                parent: parent.map(|parent| address(scene, parent)).filter(|parent| parent != "."),
                name: prefab.map(|(prefab, _)| Reference::from_canonical(&prefab.reference).stem().into()),
                instance: prefab.map(|(prefab, _)| prefab.reference.clone()),
                ..Entry::default()
            };
            let parent_state = parent.map(|parent| ParentState::of(&whole(&parent)));
            entry.components = self.components(scene, &components, parent_state);
            if let Some((prefab, _)) = prefab {
                // What the entity does not write stays as the prefab has it, whose IDs count in that file.
                let is_written = |name: &String| {
                    name == "Transform" || entity.own.keys().any(|own| own == name || (self.type_name)(own) == *name)
                };
                entry.inherited = self.components(scene, &self.sources.inherited(entity), None);
                entry.components.retain(|name, _| is_written(name));
                entry.inherited.retain(|name, _| is_written(name));
                entry.perturbed =
                    self.components(scene, &overridden(components.clone(), &perturbed(&entity.own)), parent_state);
                output.tally.add(Fate::Converted, &format!("instances of {}", prefab.source), "");
            } else if let Some(missing) = &entity.prefab {
                let missing = format!("the prefab `{missing}` is not among the files, so a plain entity stands for it");
                output.warn(&scene.source, missing, "restore it, and import again");
            }
            for name in entity.own.keys() {
                if entry.components.contains_key(&(self.type_name)(name)) {
                    output.tally.add(Fate::Kept, name, "Maquette has no counterpart for all of it")
                } else {
                    output.tally.add(Fate::Converted, name, "")
                }
            }
            match address(scene, *id) {
                root if root == "." => draft.root = Entry { name: None, ..entry },
                key => {
                    draft.entities.insert(key, entry);
                }
            }
        }
        for (name, value) in &scene.resources {
            draft.resources.insert((self.type_name)(name), Content::Declared(self.datum(scene, name, value)));
            output.tally.add(Fate::Kept, name, "it is a resource of the game's");
        }
        draft
    }

    /// Converts an entity's components. `parent_state` is that of the entity which it is attached to.
    fn components(&self, scene: &Scene, all: &Fields, parent_state: Option<ParentState>) -> Components {
        let mut components = Components::new();
        let attached = if parent_state.is_some() { all.get("Attached") } else { None };
        let own = ParentState::of(all);
        let parent_state = parent_state.unwrap_or(ParentState::NONE);
        if let Some(place) = attached.or(all.get("Transform2D")) {
            let position = vector(&place[if attached.is_some() { "offset" } else { "position" }]).unwrap_or_default();
            let scale = Vec2::select(parent_state.scale.cmpeq(Vec2::ZERO), own.scale, own.scale / parent_state.scale);
            let turn =
                Quat::from_rotation_z(-number(&place["rotation"]) * parent_state.scale.element_product().signum());
            let transform =
                draft::transform(glam::vec3(position.x, -position.y, own.z - parent_state.z), turn, scale.extend(1.0));
            components.insert("Transform".into(), Content::Known(transform));
        }
        for (name, value) in all {
            let mut is_converted = name == "Transform2D" || (name == "Attached" && attached.is_some());
            if name == "Sprite"
                && let Some(sprite) = self.sprite(scene, value)
            {
                components.insert(name.clone(), Content::Known(sprite));
                is_converted =
                    value.as_object().is_some_and(|it| it.keys().all(|field| SPRITE_FIELDS.contains(&&**field)));
            }
            if !is_converted {
                components.insert((self.type_name)(name), Content::Declared(self.datum(scene, name, value)));
            }
        }
        components
    }

    fn sprite(&self, scene: &Scene, sprite: &Value) -> Option<Value> {
        let Target::Asset(image) = self.asset(scene, sprite["texture"].as_str()?)? else { return None };
        if AssetKind::of_file(&image.reference) != Some(AssetKind::Image) {
            return None;
        }
        let mut converted = json!({ "image": image.reference });
        if let Some((min, max)) = vector(&sprite["region"]["min"]).zip(vector(&sprite["region"]["max"])) {
            converted["rect"] = json!({ "min": floats(min), "max": floats(max) });
        }
        if let Some(size) = vector(&sprite["size"]) {
            converted["custom_size"] = floats(size);
        }
        for flip in ["flip_x", "flip_y"] {
            if sprite[flip].is_boolean() {
                converted[flip] = sprite[flip].clone();
            }
        }
        if sprite["color"].is_object() {
            let [red, green, blue, alpha] =
                ["r", "g", "b", "a"].map(|channel| sprite["color"][channel].as_f64().unwrap_or(1.0));
            converted["color"] = json!({ "Srgba": { "red": red, "green": green, "blue": blue, "alpha": alpha } });
        }
        Some(converted)
    }

    fn asset(&self, scene: &Scene, written: &str) -> Option<Target> {
        let reference =
            Reference::parse(written, None).ok().filter(|it| it.realm().is_none() && it.part().is_none())?;
        if let Some(other) = self.sources.0.get(reference.as_str()) {
            return Some(Target::Asset(Link::lazy(&other.reference)));
        }
        let is_image = [".png", ".jpg", ".jpeg"].iter().any(|ending| written.ends_with(ending));
        if !is_image && self.find(reference.as_str()).is_none() {
            return AssetKind::of_file(written).map(|_| Target::Missing(written.into()));
        }
        self.used.borrow_mut().entry(reference.as_str().into()).or_insert_with(|| scene.source.clone());
        Some(Target::Asset(Link::lazy(reference.as_str())))
    }

    fn datum(&self, scene: &Scene, field: &str, whole: &Value) -> Datum {
        Datum::of_json(whole, field, &|field, value| match value {
            Value::String(text) if text.contains('.') => Some(Datum::reference(self.asset(scene, text)?, text)),
            Value::Number(number) => {
                let id = number.as_u64().filter(|id| scene.entities.contains_key(id))?;
                let target = Target::Entity(address(scene, id));
                (id > u32::MAX.into() || ENTITY_FIELDS.contains(&&*field.to_lowercase()))
                    .then(|| Datum::Reference(target, Box::new(Datum::Integer(id.into()))))
            }
            Value::Object(members) => {
                // Some enums are written in lower case. A component with one field is none of those.
                let is_field = !std::ptr::eq(value, whole);
                let lower = members.iter().next().filter(|(_, it)| is_field && members.len() == 1 && it.is_object());
                let (name, content) = variant(value).or(lower)?;
                Some(Datum::Variant(name.clone(), Box::new(self.datum(scene, name, content))))
            }
            _ => None,
        })
    }
}

fn address(scene: &Scene, id: u64) -> String {
    if scene.is_prefab && scene.entities.get_index_of(&id) == Some(0) { ".".into() } else { id.to_string() }
}

/// Changes the value of every field. What then differs in the converted components is what the overrides set.
fn perturbed(overrides: &Fields) -> Fields {
    fn other(value: &Value) -> Value {
        match value {
            Value::Array(items) => items.iter().map(other).chain([Value::Null]).collect(),
            Value::Object(members) => members.iter().map(|(name, member)| (name, other(member))).collect(),
            Value::Number(number) => (number.as_f64().unwrap_or_default() + 1.0).into(),
            Value::Bool(flag) => (!flag).into(),
            Value::String(_) | Value::Null => 0.into(),
        }
    }
    overrides.iter().map(|(name, value)| (name.clone(), other(value))).collect()
}
