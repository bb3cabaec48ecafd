//! Real Unity projects, against counts and positions that owe nothing to the importer.

use std::{
    collections::{BTreeMap, HashMap},
    fs,
    path::{Path, PathBuf},
};

use glam::{Affine3A, Quat, Vec3, Vec4};
use serde_json::Value;

use crate::{codes, corpus, folder_with, json};

pub fn files_in(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut open = vec![folder.to_owned()];
    let mut files = BTreeMap::new();
    while let Some(path) = open.pop() {
        match fs::read_dir(&path) {
            Ok(entries) => open.extend(entries.map(|entry| entry.unwrap().path())),
            Err(_) => {
                files.insert(path.strip_prefix(folder).unwrap().into(), fs::read(&path).unwrap());
            }
        }
    }
    files
}

#[derive(Clone, Default)]
struct Node {
    object: i64,
    father: i64,
    is_rect: bool,
    /// The transform's numbers, by paths such as `m_LocalScale.x`.
    numbers: HashMap<String, f32>,
}

/// The word that follows the first `key`.
fn after<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    text.split_once(key)?.1.trim_start().split([',', '}', ' ', '\r', '\n']).next()
}

fn id_after(text: &str, key: &str) -> Option<i64> {
    after(text, &format!("{key} {{fileID:"))?.parse().ok()
}

/// The transforms of a file with its instances filled in, by ID. `prefabs` has texts by GUID.
fn transforms(text: &str, prefabs: &HashMap<String, String>) -> HashMap<i64, Node> {
    let mut nodes = HashMap::new();
    let mut stripped = HashMap::new();
    for document in text.split("\n--- !u!").skip(1) {
        let header = document.lines().next().unwrap();
        let id = after(document, "&").unwrap().parse::<i64>().unwrap();
        let class = header.split(' ').next().unwrap();
        if header.contains("stripped") {
            let source = id_after(document, "SourceObject:").or(id_after(document, "ParentObject:")).unwrap();
            let instance = id_after(document, "m_PrefabInstance:").or(id_after(document, "m_PrefabInternal:")).unwrap();
            stripped.insert(id, (instance ^ source) & i64::MAX);
        } else if matches!(class, "4" | "224") {
            let object = id_after(document, "m_GameObject:").unwrap();
            let father = id_after(document, "m_Father:").unwrap();
            let mut node = Node { object, father, is_rect: class == "224", ..Node::default() };
            for name in ["m_LocalPosition", "m_LocalRotation", "m_LocalScale"] {
                let line = document.split_once(name).unwrap().1.split('}').next().unwrap();
                let axes =
                    ["x", "y", "z", "w"].into_iter().filter_map(|axis| Some((axis, after(line, &format!("{axis}:"))?)));
                node.numbers.extend(axes.map(|(axis, number)| (format!("{name}.{axis}"), number.parse().unwrap())));
            }
            nodes.insert(id, node);
        } else if class == "1001" && id_after(document, "m_RootGameObject:").unwrap_or(0) == 0 {
            let source = document.split_once("m_SourcePrefab:").or(document.split_once("m_ParentPrefab:")).unwrap().1;
            let mut inner = transforms(&prefabs[after(source, "guid:").unwrap()], prefabs);
            for change in document.split("- target:").skip(1) {
                let node = inner.get_mut(&id_after(change, "").unwrap());
                let number = node.and_then(|node| node.numbers.get_mut(after(change, "propertyPath:").unwrap()));
                if let Some(number) = number {
                    *number = after(change, " value:").unwrap().parse().unwrap();
                }
            }
            let removed =
                document.split_once("m_RemovedGameObjects:").map_or("", |it| it.1.split("m_Added").next().unwrap());
            inner.retain(|_, node| !removed.contains(&format!("fileID: {},", node.object)));
            let nested = |inner: i64| (inner ^ id) & i64::MAX;
            let parent = id_after(document, "m_TransformParent:").unwrap();
            nodes.extend(inner.into_iter().map(|(inner, node)| {
                let father = if node.father == 0 { parent } else { nested(node.father) };
                (nested(inner), Node { object: nested(node.object), father, ..node })
            }));
        }
    }
    for node in nodes.values_mut() {
        node.father = stripped.get(&node.father).copied().unwrap_or(node.father);
    }
    nodes
}

/// A node's world transform in Unity's axes. A `RectTransform` does not store its position, so there is none for it or
/// below it.
fn unity_space(nodes: &HashMap<i64, Node>, id: i64) -> Option<Affine3A> {
    let Some(node) = nodes.get(&id) else { return (id == 0).then_some(Affine3A::IDENTITY) };
    let vector = |name: &str| {
        Vec4::from(["x", "y", "z", "w"].map(|axis| node.numbers.get(&format!("{name}.{axis}")).copied().unwrap_or(0.0)))
    };
    let rotation = Quat::from_vec4(vector("m_LocalRotation").normalize_or(Vec4::W));
    let own = Affine3A::from_scale_rotation_translation(
        vector("m_LocalScale").truncate(),
        rotation,
        vector("m_LocalPosition").truncate(),
    );
    if node.is_rect { None } else { Some(unity_space(nodes, node.father)? * own) }
}

/// The world positions of the entities that are no helpers.
fn live_positions(entities: &[Value]) -> Vec<Vec3> {
    let mut spaces = HashMap::from([(None, Affine3A::IDENTITY)]);
    for entity in entities {
        let numbers = |name: &str| serde_json::from_value::<Vec<f32>>(entity["components"]["Transform"][name].clone());
        let own = numbers("scale").map_or(Affine3A::IDENTITY, |scale| {
            let rotation = numbers("rotation").unwrap();
            let translation = numbers("translation").unwrap();
            Affine3A::from_scale_rotation_translation(
                Vec3::from_slice(&scale),
                Quat::from_slice(&rotation),
                Vec3::from_slice(&translation),
            )
        });
        spaces.insert(entity["address"].as_str(), spaces[&entity["parent"].as_str()] * own);
    }
    spaces
        .into_iter()
        .filter(|(address, _)| address.is_some_and(|it| !it.contains('~')))
        .map(|it| it.1.translation.into())
        .collect()
}

#[test]
#[ignore = "needs MAQUETTE_CORPUS"]
fn every_unity_project_imports_with_its_counts_and_its_positions() {
    let mut counted = 0;
    let mut placed = 0;
    for source in fs::read_dir(corpus("unity")).unwrap().map(|entry| entry.unwrap().path()) {
        let folder = folder_with(&[]);
        let files = files_in(&source);
        let text = |path: &Path| String::from_utf8_lossy(&files[path]).into_owned();
        let prefabs = files.keys().filter(|path| path.extension().is_some_and(|it| it == "prefab"));
        let prefabs = prefabs
            .map(|path| (after(&text(&path.with_extension("prefab.meta")), "guid:").unwrap().into(), text(path)));
        let prefabs = prefabs.collect();
        let imported = json(folder.path(), &["import", "unity", source.to_str().unwrap(), "out"], 0);
        assert_eq!(codes(&json(folder.path(), &["check", "out"], 0)), [""; 0], "{source:?}");
        json(folder.path(), &["import", "unity", source.to_str().unwrap(), "again"], 0);
        assert!(files_in(&folder.path().join("out")) == files_in(&folder.path().join("again")), "{source:?}");

        for row in text("EXPECTED.tsv".as_ref()).lines().skip(1).map(|row| row.split('\t').collect::<Vec<_>>()) {
            let scene = imported["scenes"].as_array().unwrap().iter().find(|scene| scene["source"] == row[0]).unwrap();
            let Ok(count) = row[3].parse::<usize>() else { continue };
            let run = json(folder.path(), &["run", "out", "--scene", scene["scene"].as_str().unwrap()], 0);
            let mut live = live_positions(run["entities"].as_array().unwrap());
            assert_eq!(live.len(), count + usize::from(row[0].ends_with(".unity")), "{}", row[0]);
            let nodes = transforms(&text(row[0].as_ref()), &prefabs);
            for expected in nodes.keys().filter_map(|id| unity_space(&nodes, *id)) {
                let expected = Vec3::from(expected.translation) * Vec3::new(1.0, 1.0, -1.0);
                let found = live.iter().position(|it| it.distance(expected) <= 1e-4 * (1.0 + expected.length()));
                live.swap_remove(found.unwrap_or_else(|| panic!("nothing is at {expected} in {}", row[0])));
                placed += 1;
            }
            counted += 1;
        }
    }
    assert!(counted >= 209 && placed >= 2000, "{counted} {placed}");
}
