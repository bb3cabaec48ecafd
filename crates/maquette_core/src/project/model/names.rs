//! Names for a model's nodes and parts. Where the file's own are missing or repeat, what a thing holds tells it apart.

use gltf::Document;
use hashbrown::{HashMap, HashSet};
use serde_json::Value;

use super::{GEOMETRY, ModelPart, SCALE_KEY, items};
use crate::AssetKind;

fn stem(name: Option<&str>, unnamed: &str) -> String {
    let name = name.filter(|name| !matches!(*name, "" | "." | SCALE_KEY)).unwrap_or(unnamed);
    name.replace(['/', '@', '#'], "_")
}

/// Distinct names for things that each have a stem and ever more particular traits. A thing gets the stem alone if no
/// other has that, and otherwise a mark of the first trait that sets it apart.
fn distinct<const N: usize>(things: Vec<(String, [String; N])>) -> Vec<String> {
    let marked = |stem: &str, traits: &[String]| match traits {
        [] => stem.to_owned(),
        _ => format!("{stem}~{:06x}", xxhash_rust::xxh3::xxh3_64(traits.join("\0").as_bytes()) >> 40),
    };
    // For each thing, the names that it could have, shortest first.
    let mut choices = Vec::new();
    for (stem, traits) in &things {
        let own: Vec<String> = (0..=N).map(|len| marked(stem, &traits[..len])).collect();
        choices.push(own);
    }
    let mut counts = HashMap::<&str, usize>::new();
    for choice in choices.iter().flatten() {
        *counts.entry(choice).or_default() += 1;
    }
    let mut twins = HashMap::<&str, usize>::new();
    let mut names = Vec::new();
    for own in &choices {
        if let Some(unique) = own.iter().find(|choice| counts[choice.as_str()] == 1) {
            names.push(unique.clone());
        } else {
            // Only their order in the file tells these apart.
            let number = twins.entry(&own[N]).or_default();
            *number += 1;
            names.push(format!("{}.{number}", own[N]));
        }
    }
    names
}

/// The key of each node. `None` if a node has two parents, or is its own ancestor.
pub(super) fn of_nodes(document: &Document) -> Option<Vec<String>> {
    let nodes: Vec<_> = document.nodes().collect();
    let mut parents = vec![None; nodes.len()];
    let mut stems = Vec::new();
    for node in &nodes {
        for child in node.children() {
            if parents[child.index()].replace(node.index()).is_some() {
                return None;
            }
        }
        let mesh_name = node.mesh().and_then(|mesh| mesh.name());
        stems.push(stem(node.name().or(mesh_name), "node"));
    }
    // For each node, a hash of its own stem and those of its ancestors.
    let mut ancestries: Vec<Option<u64>> = vec![None; nodes.len()];
    let mut open: Vec<(usize, u64)> =
        (0..nodes.len()).filter(|&node| parents[node].is_none()).map(|root| (root, 0)).collect();
    while let Some((node, above)) = open.pop() {
        let ancestry = xxhash_rust::xxh3::xxh3_64_with_seed(stems[node].as_bytes(), above);
        ancestries[node] = Some(ancestry);
        open.extend(nodes[node].children().map(|child| (child.index(), ancestry)));
    }
    let mut things = Vec::new();
    for node in &nodes {
        let mut children: Vec<&str> = node.children().map(|child| &*stems[child.index()]).collect();
        children.sort_unstable();
        let mesh = node.mesh().map(|mesh| mesh.name().unwrap_or_default());
        let place = |node: usize| format!("{:?}", nodes[node].transform().matrix());
        let traits = [
            format!("{} {mesh:?} {}", ancestries[node.index()]?, node.camera().is_some()),
            format!("{children:?}"),
            place(node.index()) + &parents[node.index()].map(place).unwrap_or_default(),
        ];
        things.push((stems[node.index()].clone(), traits));
    }
    Some(distinct(things))
}

pub(super) fn of_parts(document: &Document, json: &Value, node_keys: &[String]) -> Vec<ModelPart> {
    let mut parts = vec![ModelPart { name: GEOMETRY.into(), kind: AssetKind::Model, index: 0, label: String::new() }];
    let mut add = |kind, prefix: &str, index: usize, name: &str, label: String| {
        parts.push(ModelPart { name: format!("{prefix}/{name}"), kind, index, label });
    };
    for (index, name) in scene_names(document, node_keys).iter().enumerate() {
        add(AssetKind::Scene, "Scene", index, name, format!("Scene{index}"));
    }
    for (mesh, name) in document.meshes().zip(mesh_names(json)) {
        for number in 0..mesh.primitives().len() {
            let name = if number == 0 { name.clone() } else { format!("{name}/{number}") };
            add(AssetKind::Mesh, "Mesh", mesh.index(), &name, format!("Mesh{}/Primitive{number}", mesh.index()));
        }
    }
    for (index, name) in clip_names(json, node_keys).iter().enumerate() {
        add(AssetKind::Clip, "Clip", index, name, format!("Animation{index}"));
    }
    let materials = material_names(json);
    for (index, name) in materials.iter().enumerate() {
        add(AssetKind::Material, "Material", index, name, format!("Material{index}/std"));
    }

    // Several textures may show one image. The part is the image, and is loaded through the first of them.
    let mut images = Vec::new();
    let mut textures = Vec::new();
    let mut seen = HashSet::new();
    for texture in 0..document.textures().len() {
        if let Some(image) = image_of(json, texture)
            && seen.insert(image)
        {
            images.push(image);
            textures.push(texture);
        }
    }
    for (number, name) in image_names(json, &images, &materials).iter().enumerate() {
        add(AssetKind::Image, "Texture", images[number], name, format!("Texture{}", textures[number]));
    }
    parts
}

/// Scenes are told apart by their top nodes.
fn scene_names(document: &Document, node_keys: &[String]) -> Vec<String> {
    let mut things = Vec::new();
    for scene in document.scenes() {
        let keys = scene.nodes().map(|node| node_keys[node.index()].clone()).collect();
        things.push((stem(scene.name(), "unnamed"), [sorted(keys)]));
    }
    distinct(things)
}

/// Meshes are told apart by the number and the bounds of their vertices.
fn mesh_names(json: &Value) -> Vec<String> {
    let mut things = Vec::new();
    for mesh in items(&json["meshes"]) {
        let mut shapes = Vec::new();
        for primitive in items(&mesh["primitives"]) {
            shapes.push(count_and_bounds(json, &primitive["attributes"]["POSITION"]));
        }
        things.push((stem_of(mesh), [sorted(shapes)]));
    }
    distinct(things)
}

/// Clips are told apart by what they move, and then by their timing.
fn clip_names(json: &Value, node_keys: &[String]) -> Vec<String> {
    let mut things = Vec::new();
    for clip in items(&json["animations"]) {
        let mut targets = Vec::new();
        for channel in items(&clip["channels"]) {
            let target = &channel["target"];
            let key = target["node"].as_u64().and_then(|node| node_keys.get(node as usize));
            targets.push(format!("{key:?} {}", target["path"]));
        }
        let mut timings = Vec::new();
        for sampler in items(&clip["samplers"]) {
            timings.push(format!("{} {}", sampler["interpolation"], count_and_bounds(json, &sampler["input"])));
        }
        things.push((stem_of(clip), [sorted(targets), sorted(timings)]));
    }
    distinct(things)
}

/// Materials are told apart by their images, and then by their other settings.
fn material_names(json: &Value) -> Vec<String> {
    let mut things = Vec::new();
    for material in items(&json["materials"]) {
        let (settings, slots) = settings_of(material);
        let mut images = Vec::new();
        for (slot, texture) in slots {
            let image = image_of(json, texture).map(|image| image_stem(&json["images"][image]));
            images.push(format!("{slot} {image:?}"));
        }
        things.push((stem_of(material), [sorted(images), sorted(settings)]));
    }
    distinct(things)
}

/// Images are told apart by where the materials use them.
fn image_names(json: &Value, images: &[usize], material_names: &[String]) -> Vec<String> {
    let mut uses = HashMap::<usize, Vec<String>>::new();
    for (material, name) in items(&json["materials"]).zip(material_names) {
        let (_, slots) = settings_of(material);
        for (slot, texture) in slots {
            if let Some(image) = image_of(json, texture) {
                uses.entry(image).or_default().push(format!("{name} {slot}"));
            }
        }
    }
    let mut things = Vec::new();
    for image in images {
        things.push((image_stem(&json["images"][image]), [sorted(uses.remove(image).unwrap_or_default())]));
    }
    distinct(things)
}

fn stem_of(thing: &Value) -> String {
    stem(thing["name"].as_str(), "unnamed")
}

/// One trait made of several words, whatever their order in the file.
fn sorted(mut words: Vec<String>) -> String {
    words.sort_unstable();
    words.join(" ")
}

fn count_and_bounds(json: &Value, accessor_index: &Value) -> String {
    let accessor = &json["accessors"][accessor_index.as_u64().unwrap_or(u64::MAX) as usize];
    format!("{} {} {}", accessor["count"], accessor["min"], accessor["max"])
}

fn image_of(json: &Value, texture: usize) -> Option<usize> {
    Some(json["textures"][texture]["source"].as_u64()? as usize)
}

/// A material's plain settings, and each of its slots with its texture.
type Settings = (Vec<String>, Vec<(String, usize)>);

fn settings_of(material: &Value) -> Settings {
    let mut settings = Vec::new();
    let mut slots = Vec::new();
    let mut open = vec![("", material)];
    while let Some((key, value)) = open.pop() {
        match (value.as_object(), value["index"].as_u64()) {
            (_, Some(texture)) => slots.push((key.into(), texture as usize)),
            (Some(members), None) => open.extend(members.iter().map(|(key, value)| (&**key, value))),
            (None, None) => settings.push(format!("{key} {value}")),
        }
    }
    (settings, slots)
}

/// An image's name, or else that of its file.
pub(super) fn image_stem(image: &Value) -> String {
    let uri = image["uri"].as_str().filter(|uri| !uri.starts_with("data:"));
    let file = uri.and_then(|uri| uri.rsplit(['/', '\\']).next()?.split('.').next());
    let file = file.map(|file| percent_encoding::percent_decode_str(file).decode_utf8_lossy());
    stem(image["name"].as_str().or(file.as_deref()), "unnamed")
}
