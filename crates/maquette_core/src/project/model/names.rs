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
    let choices: Vec<Vec<String>> =
        things.iter().map(|(stem, traits)| (0..=N).map(|len| marked(stem, &traits[..len])).collect()).collect();
    let mut counts = HashMap::<&str, usize>::new();
    for choice in choices.iter().flatten() {
        *counts.entry(choice).or_default() += 1;
    }
    let mut twins = HashMap::<&str, usize>::new();
    let name = |choices: &'_ Vec<String>| choices.iter().position(|choice| counts[&**choice] == 1);
    let names = choices.iter().map(|choices| match name(choices) {
        Some(unique) => choices[unique].clone(),
        None => {
            let number = twins.entry(&choices[N]).or_default();
            *number += 1;
            format!("{}.{number}", choices[N])
        }
    });
    names.collect()
}

/// The key of each node. `None` if a node has two parents, or is its own ancestor.
pub(super) fn of_nodes(document: &Document) -> Option<Vec<String>> {
    let nodes: Vec<_> = document.nodes().collect();
    let mut parents = vec![None; nodes.len()];
    for (parent, child) in nodes.iter().flat_map(|node| node.children().map(|child| (node.index(), child.index()))) {
        if parents[child].replace(parent).is_some() {
            return None;
        }
    }
    let stems: Vec<String> =
        nodes.iter().map(|node| stem(node.name().or(node.mesh().and_then(|it| it.name())), "node")).collect();
    // For each node, a hash of its own stem and those of its ancestors.
    let mut ancestries: Vec<Option<u64>> = vec![None; nodes.len()];
    let mut open: Vec<(usize, u64)> =
        (0..nodes.len()).filter(|&node| parents[node].is_none()).map(|root| (root, 0)).collect();
    while let Some((node, above)) = open.pop() {
        let ancestry = xxhash_rust::xxh3::xxh3_64_with_seed(stems[node].as_bytes(), above);
        ancestries[node] = Some(ancestry);
        open.extend(nodes[node].children().map(|child| (child.index(), ancestry)));
    }
    let things = nodes.iter().map(|node| {
        let mut children: Vec<&str> = node.children().map(|child| &*stems[child.index()]).collect();
        children.sort_unstable();
        let mesh = node.mesh().map(|mesh| mesh.name().unwrap_or_default());
        let place = |node: usize| format!("{:?}", nodes[node].transform().matrix());
        let traits = [
            format!("{} {mesh:?} {}", ancestries[node.index()]?, node.camera().is_some()),
            format!("{children:?}"),
            place(node.index()) + &parents[node.index()].map(place).unwrap_or_default(),
        ];
        Some((stems[node.index()].clone(), traits))
    });
    things.collect::<Option<_>>().map(distinct)
}

pub(super) fn of_parts(document: &Document, json: &Value, node_keys: &[String]) -> Vec<ModelPart> {
    let mut parts = vec![ModelPart { name: GEOMETRY.into(), kind: AssetKind::Model, index: 0, label: String::new() }];
    let mut add = |kind, prefix: &str, index: usize, name: &str, label: String| {
        parts.push(ModelPart { name: format!("{prefix}/{name}"), kind, index, label });
    };
    let sorted = |mut words: Vec<String>| {
        words.sort_unstable();
        words.join(" ")
    };
    let accessor = |index: &Value| {
        let accessor = &json["accessors"][index.as_u64().unwrap_or(u64::MAX) as usize];
        format!("{} {} {}", accessor["count"], accessor["min"], accessor["max"])
    };
    let name_of = |thing: &Value| stem(thing["name"].as_str(), "unnamed");

    let scene = |scene: gltf::Scene| {
        (stem(scene.name(), "unnamed"), [sorted(scene.nodes().map(|it| node_keys[it.index()].clone()).collect())])
    };
    for (index, name) in distinct(document.scenes().map(scene).collect()).iter().enumerate() {
        add(AssetKind::Scene, "Scene", index, name, format!("Scene{index}"));
    }
    let shape =
        |mesh: &Value| sorted(items(&mesh["primitives"]).map(|it| accessor(&it["attributes"]["POSITION"])).collect());
    for (mesh, name) in
        document.meshes().zip(distinct(items(&json["meshes"]).map(|it| (name_of(it), [shape(it)])).collect()))
    {
        for number in 0..mesh.primitives().len() {
            let name = if number == 0 { name.clone() } else { format!("{name}/{number}") };
            add(AssetKind::Mesh, "Mesh", mesh.index(), &name, format!("Mesh{}/Primitive{number}", mesh.index()));
        }
    }
    let clip = |clip: &Value| {
        let node = |channel: &Value| node_keys.get(channel["target"]["node"].as_u64()? as usize);
        let targets = items(&clip["channels"]).map(|it| format!("{:?} {}", node(it), it["target"]["path"]));
        let timings = items(&clip["samplers"]).map(|it| format!("{} {}", it["interpolation"], accessor(&it["input"])));
        (name_of(clip), [sorted(targets.collect()), sorted(timings.collect())])
    };
    for (index, name) in distinct(items(&json["animations"]).map(clip).collect()).iter().enumerate() {
        add(AssetKind::Clip, "Clip", index, name, format!("Animation{index}"));
    }

    let image_of = |texture: usize| Some(json["textures"][texture]["source"].as_u64()? as usize);
    let materials: Vec<_> = items(&json["materials"]).map(settings_of).collect();
    let material = |(material, (settings, slots)): (&Value, &Settings)| {
        let image = |texture| image_of(texture).map(|image| image_stem(&json["images"][image]));
        let images = slots.iter().map(|(slot, texture)| format!("{slot} {:?}", image(*texture)));
        (name_of(material), [sorted(images.collect()), sorted(settings.clone())])
    };
    let material_names = distinct(items(&json["materials"]).zip(&materials).map(material).collect());
    for (index, name) in material_names.iter().enumerate() {
        add(AssetKind::Material, "Material", index, name, format!("Material{index}/std"));
    }

    let mut uses = HashMap::<usize, Vec<String>>::new();
    for (name, (_, slots)) in material_names.iter().zip(&materials) {
        for (slot, texture) in slots {
            if let Some(image) = image_of(*texture) {
                uses.entry(image).or_default().push(format!("{name} {slot}"));
            }
        }
    }
    let mut seen = HashSet::new();
    let textures = (0..document.textures().len()).filter_map(|texture| Some((texture, image_of(texture)?)));
    let textures: Vec<_> = textures.filter(|(_, image)| seen.insert(*image)).collect();
    let texture = |(_, image): &(usize, usize)| {
        (image_stem(&json["images"][image]), [sorted(uses.remove(image).unwrap_or_default())])
    };
    for ((texture, image), name) in textures.iter().zip(distinct(textures.iter().map(texture).collect())) {
        add(AssetKind::Image, "Texture", *image, &name, format!("Texture{texture}"));
    }
    parts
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
