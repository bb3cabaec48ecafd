//! glTF files: their nodes and parts, under names that do not depend on their order in the file.

mod embed;
mod names;

use gltf::{Document, Glb, Node};
use serde_json::{Map, Value, json};

use crate::{AssetKind, Code, Diagnostic, Project, Reference, Report, did_you_mean, limits, types::TRANSFORM_PATH};

/// The part that stands for all of a model's geometry.
pub const GEOMETRY: &str = "Geometry";
/// The key of the entity that holds an import scale other than 1.
const SCALE_KEY: &str = "~scale";

/// The `KHR_` extensions that a model may require: those that change nothing but materials and lights, and that Bevy
/// draws.
const READ_EXTENSIONS: &str = "lights_punctual materials_anisotropy materials_clearcoat materials_emissive_strength \
    materials_ior materials_specular materials_transmission materials_unlit materials_volume texture_transform";

/// The structure of a `.gltf` or `.glb` file, without its buffers and images.
#[derive(Debug)]
pub struct Model {
    reference: Reference,
    document: Document,
    node_keys: Vec<String>,
    /// Whether each node has a light.
    are_lit: Vec<bool>,
    parts: Vec<ModelPart>,
    /// The numbers of the parts: by name, by label, and by a label's first step.
    part_numbers: hashbrown::HashMap<String, usize>,
}

/// Something in a model that a reference can name behind `#`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ModelPart {
    /// `Geometry`, or a kind and a name such as `Clip/Walk`.
    pub name: String,
    /// `Model` for the geometry, and otherwise `Scene`, `Mesh`, `Clip`, `Material` or `Image`.
    pub kind: AssetKind,
    /// Its index in the file. For a texture, that of its image.
    pub index: usize,
    /// What Bevy's loader calls it.
    pub label: String,
}

/// The JSON of a model, and its binary chunk if it has one.
fn open(bytes: &[u8]) -> Result<(Value, Option<Vec<u8>>), String> {
    if !bytes.starts_with(b"glTF") {
        let text = crate::json::decode(bytes).map_err(|diagnostic| diagnostic.message)?;
        return Ok((serde_json::from_str(&text).map_err(|error| error.to_string())?, None));
    }
    // The library subtracts the header from this length unchecked.
    let length = bytes.get(8..12).map(|length| u32::from_le_bytes([length[0], length[1], length[2], length[3]]));
    if length.is_none_or(|length| length < 12) {
        return Err("its header is damaged".into());
    }
    let glb = Glb::from_slice(bytes).map_err(|error| error.to_string())?;
    Ok((serde_json::from_slice(&glb.json).map_err(|error| error.to_string())?, glb.bin.map(Into::into)))
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn invalid(project: &Project, reference: &Reference, problem: &str) -> Report {
    let invalid = Diagnostic::error(Code::InvalidAsset, format!("`{reference}` is no valid glTF file: {problem}"));
    invalid.in_file(project.path_of(reference).unwrap_or_default()).hint("export it again").into()
}

impl Model {
    pub(crate) fn read(project: &Project, reference: &Reference) -> Result<Self, Report> {
        let path = project.path_of(reference)?;
        let invalid = |problem: String| invalid(project, reference, &problem);
        let (mut json, _) = open(&project.read(&path)?).map_err(invalid)?;
        let is_read =
            |name: &&str| name.strip_prefix("KHR_").is_some_and(|name| READ_EXTENSIONS.split(' ').any(|it| it == name));
        let unread: Vec<&str> =
            items(&json["extensionsRequired"]).filter_map(Value::as_str).filter(|it| !is_read(it)).collect();
        if !unread.is_empty() {
            let message =
                format!("`{reference}` requires the extension {}, which Maquette does not read", unread.join(" and "));
            return Err(Diagnostic::error(Code::Unsupported, message)
                .in_file(path)
                .hint("export it without that")
                .into());
        }
        // The library follows these two indices before it has checked them, or never checks them.
        let primitives = items(&json["meshes"]).flat_map(|mesh| items(&mesh["primitives"]));
        let channels = items(&json["animations"]).flat_map(|clip| items(&clip["channels"]));
        let positions = primitives.map(|it| (&it["attributes"]["POSITION"], "accessors"));
        for (index, list) in positions.chain(channels.map(|it| (&it["target"]["node"], "nodes"))) {
            if index.as_u64() >= Some(items(&json[list]).count() as u64) {
                return Err(invalid(format!("an index into its {list} is out of range")));
            }
        }
        // The library would refuse the extensions that it does not read itself.
        if let Value::Object(members) = &mut json {
            members.shift_remove("extensionsRequired");
        }
        let root = serde::Deserialize::deserialize(&json).map_err(|error| invalid(error.to_string()))?;
        let document = Document::from_json(root).map_err(|error| invalid(error.to_string()))?;
        let node_keys = names::of_nodes(&document).ok_or_else(|| invalid("its nodes form no tree".into()))?;
        let parts = names::of_parts(&document, &json, &node_keys);
        let names = parts.iter().enumerate().rev().flat_map(|(number, part)| {
            [part.label.split('/').next().unwrap_or_default(), &part.label, &part.name]
                .map(|name| (name.to_owned(), number))
        });
        let part_numbers = names.collect();
        let are_lit = items(&json["nodes"]).map(|node| node["extensions"]["KHR_lights_punctual"].is_object()).collect();
        Ok(Self { reference: reference.clone(), document, are_lit, node_keys, parts, part_numbers })
    }

    /// The file as the `gltf` crate has it.
    pub fn document(&self) -> &Document {
        &self.document
    }

    /// Its geometry, scenes, meshes, clips, materials and textures.
    pub fn parts(&self) -> &[ModelPart] {
        &self.parts
    }

    /// The part with a name, or with one of Bevy's labels.
    pub fn part(&self, name: &str) -> Option<&ModelPart> {
        self.part_numbers.get(name).map(|&number| &self.parts[number])
    }

    /// Whether anything in it is skinned or animated.
    pub fn is_skeletal(&self) -> bool {
        self.document.skins().len() + self.document.animations().len() > 0
    }

    /// The key that each node has as an entity, by the node's index.
    pub fn node_keys(&self) -> &[String] {
        &self.node_keys
    }

    pub(crate) fn has_light(&self, node: usize) -> bool {
        self.are_lit[node]
    }

    /// The files that hold its buffers and images, or why one cannot be found.
    pub fn files(&self, project: &Project) -> Vec<Result<Reference, Box<Diagnostic>>> {
        self.uris().map(|uri| project.resolve(&uri, Some(&self.reference))).collect()
    }

    /// How it names those files, as relative references.
    pub fn uris(&self) -> impl Iterator<Item = String> {
        let json = self.document.as_json();
        let uris = json.buffers.iter().map(|buffer| &buffer.uri).chain(json.images.iter().map(|image| &image.uri));
        uris.flatten().filter_map(|uri| embed::relative_reference(uri))
    }

    /// The one spelling of a part: the geometry is the model itself, and a texture with a file of its own is that file.
    pub(crate) fn resolve_part(&self, project: &Project, name: &str) -> Result<Reference, Box<Diagnostic>> {
        let Some(part) = self.part(name) else {
            let hint = did_you_mean(name, self.parts.iter().map(|part| &part.name));
            let unknown = Diagnostic::error(Code::NotFound, format!("`{}` has no part `{name}`", self.reference));
            return Err(Box::new(
                unknown.hint(hint.unwrap_or_else(|| "`maquette assets list` shows its parts".into())),
            ));
        };
        let image = self.document.as_json().images.get(part.index).filter(|_| part.kind == AssetKind::Image);
        let file = image.and_then(|image| embed::file_at(project, &self.reference, image.uri.as_ref()?));
        file.unwrap_or_else(|| Ok(self.reference.with_part(Some(&*part.name).filter(|name| *name != GEOMETRY))))
    }

    /// The text of the scene that an instance of `reference`, this model or one of its scenes, is made of.
    pub(crate) fn scene_text(&self, reference: &Reference, scale: f32) -> String {
        let named = reference.part().and_then(|part| self.document.scenes().nth(self.part(part)?.index));
        let scene = named.or_else(|| self.document.default_scene()).or_else(|| self.document.scenes().next());
        let mut entities = Map::new();
        let mut top = None;
        if scale != 1.0 {
            let components = json!({ TRANSFORM_PATH: { "scale": [scale, scale, scale] } });
            entities.insert(SCALE_KEY.into(), json!({ "components": components }));
            top = Some(SCALE_KEY);
        }
        let mut open: Vec<(Node, Option<&str>)> =
            scene.iter().flat_map(|scene| scene.nodes()).map(|node| (node, top)).collect();
        open.reverse();
        while let Some((node, parent)) = open.pop() {
            let key = &self.node_keys[node.index()];
            let (translation, rotation, scale) = node.transform().decomposed();
            // A matrix that flattens an axis has no rotation to be found.
            let rotation = if rotation.iter().all(|it| it.is_finite()) { rotation } else { [0.0, 0.0, 0.0, 1.0] };
            let transform = json!({ "translation": translation, "rotation": rotation, "scale": scale });
            let name = node.name().filter(|name| !name.is_empty()).unwrap_or(key);
            let parent = parent.unwrap_or(".");
            entities.insert(
                key.clone(),
                json!({ "name": name, "parent": parent, "components": { TRANSFORM_PATH: transform } }),
            );
            open.extend(node.children().collect::<Vec<_>>().into_iter().rev().map(|child| (child, Some(&**key))));
        }
        let components = json!({ TRANSFORM_PATH: {}, "maquette::Model": self.reference.as_str() });
        json!({ "maquette": limits::FORMAT_VERSION, "components": components, "entities": entities }).to_string()
    }
}
