//! Models as scenes, their parts, and their data.

use std::collections::BTreeMap;

use maquette_core::{Code, Folder, Memory, Project, Reference};
use maquette_tools::{
    Editor, Operation, Part,
    assets::list_assets,
    load_asset,
    ship::{AssetData, extract_png},
};
use serde_json::{Value, json};

use crate::{art, describe, site::Site};

fn entities(site: &Site) -> BTreeMap<String, Value> {
    let scene = site.library().load("main.scene.json").unwrap().scene;
    scene.walk().map(|(row, _)| (scene.address(row), describe(&scene, row, &|row| scene.address(row)))).collect()
}

#[test]
fn keys_and_ids_hold_when_a_model_is_exported_in_another_order() {
    let site = Site::new();
    site.scan();
    let parts = || -> BTreeMap<_, _> {
        list_assets(&site.project(), false)
            .unwrap()
            .0
            .into_iter()
            .map(|it| (it.path.to_string(), (it.id, it.kind)))
            .collect()
    };
    let before = (entities(&site), parts());
    assert_eq!(
        (&before.0["robot/Arm"]["name"], &before.0["robot/Arm"]["parent"]),
        (&json!("Claw"), &json!("robot/Body"))
    );
    assert_eq!(before.0.len(), 8);
    for (part, kind) in
        [("Geometry", "skeletal"), ("Clip/Wave", "clip"), ("Material/Rubber", "material"), ("Texture/skin", "image")]
    {
        assert_eq!(before.1[&format!("models/robot.gltf#{part}")].1, kind);
    }
    site.put("models/robot.gltf", art::robot(true));
    assert_eq!((entities(&site), parts()), before);
    site.assets().move_to("models/robot.gltf", "bot.gltf").unwrap();
    assert_eq!(site.resolve(before.1["models/robot.gltf#Clip/Wave"].0), "bot.gltf#Clip/Wave");
    assert_eq!(entities(&site).len(), 8);
}

#[test]
fn the_import_scale_stands_between_an_instance_and_its_nodes() {
    let site = Site::new();
    site.assets().set_scale("models/robot.gltf", 0.25).unwrap();
    let entities = entities(&site);
    assert_eq!(entities["robot/Body"]["parent"], "robot/~scale");
    assert_eq!(entities["robot/~scale"]["Transform"]["scale"], json!([0.25, 0.25, 0.25]));
}

#[test]
fn an_instance_of_a_glb_is_explained_and_the_model_is_never_written() {
    let site = Site::new();
    let project = site.project();
    let glb = project.model(&Reference::from_canonical("models/robot.gltf")).unwrap().self_contained(&project).unwrap();
    site.put("robot.glb", &glb);
    site.put("a.scene.json", r#"{ "maquette": 1, "entities": { "robot": { "instance": "robot.glb" } } }"#);
    let scene = Reference::from_canonical("a.scene.json");
    let model = Reference::from_canonical("robot.glb");
    let mut editor = Editor::open(Folder(site.0.path().into())).unwrap();
    let rename = |entity: &str| Operation::Rename { entity: entity.into(), name: "Claw".into() };
    editor.apply(&scene, rename("robot/Arm")).unwrap();

    assert_eq!(editor.explain(&scene, "robot").unwrap().layers[1].scene, model);
    let arm = editor.explain(&scene, "robot/Arm").unwrap();
    let file_of = |field: &str| arm.fields.iter().find(|it| it.field == field).unwrap().file.as_ref();
    assert_eq!((file_of("name"), file_of("translation")), (Some(&scene), Some(&model)));

    let apply = Operation::Apply { entity: "robot/Arm".into(), part: Part::default(), to: None };
    assert!(editor.apply(&scene, apply).unwrap_err().has(Code::InvalidCall));
    assert!(editor.apply(&model, rename("Arm")).unwrap_err().has(Code::InvalidCall));
    editor.refresh();
    editor.library().load("a.scene.json").unwrap();
    assert_eq!(editor.save().unwrap(), ["assets/a.scene.json"]);
    assert_eq!(std::fs::read(site.path("robot.glb")).unwrap(), glb);
}

#[test]
fn references_load_as_plain_data() {
    let site = Site::new();
    let load = |part: &str| load_asset(&site.project(), &format!("models/robot.gltf{part}")).unwrap();
    let (AssetData::Geometry(meshes, _), AssetData::Clip(clip)) = (load(""), load("#Clip/Wave")) else { panic!() };
    assert_eq!((meshes[0].positions[2], &meshes[0].nodes[..]), ([0.0, 1.0, 0.0], &["Body".to_owned()][..]));
    assert_eq!((clip.duration, &*clip.channels[0].node, clip.channels[0].values[4]), (2.0, "Arm", 3.0));
    extract_png(&site.project(), meshes[0].material.as_ref().unwrap().as_str(), &site.path("out.png")).unwrap();
    assert_eq!(load_asset(&site.project(), "out.png").unwrap(), load("#Texture/skin"));
    assert!(extract_png(&site.project(), "art/red.png", &site.path("out.png")).unwrap_err().has(Code::Exists));
}

#[test]
fn a_required_extension_and_a_missing_buffer_are_named() {
    let site = Site::new();
    std::fs::remove_file(site.path("models/robot.bin")).unwrap();
    assert!(site.check().to_string().contains("`models/robot.bin` was not found"));
    site.put(
        "models/robot.gltf",
        r#"{ "asset": { "version": "2.0" }, "extensionsRequired": ["KHR_draco_mesh_compression"] }"#,
    );
    assert!(site.check().has(Code::Unsupported) && site.check().to_string().contains("KHR_draco_mesh_compression"));
}

#[test]
fn no_number_in_a_model_makes_reading_it_panic() {
    let text = String::from_utf8(art::robot(false)).unwrap();
    let mut refused = 0;
    for (at, _) in text.match_indices(|letter: char| letter.is_ascii_digit()) {
        for other in ["0", "7", "4000000000", "18446744073709551615"] {
            let files =
                Memory::default().with("robot.bin", art::robot_buffer()).with("skin.png", art::png(1, 1, [0; 4]));
            let project =
                Project::from_source(files.with("r.gltf", [&text[..at], other, &text[at + 1..]].concat())).unwrap();
            let outcomes =
                ["", "#Clip/Wave", "#Material/Paint"].map(|part| load_asset(&project, &format!("r.gltf{part}")));
            refused += usize::from(outcomes.iter().any(Result::is_err));
        }
    }
    assert!(refused > 100);
}
