//! `import unity`, on files made for the purpose.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{codes, folder_with, json, live, unity_corpus::files_in, written};

const BUILT_IN: &str = "guid: 0000000000000000e000000000000000, type: 0";

/// A file's GUID follows from the first letter of its name.
fn guid(name: &str) -> String {
    format!("{:02x}", name.as_bytes()[0]).repeat(16)
}

fn pointer(name: &str, id: i64) -> String {
    format!("{{fileID: {id}, guid: {}, type: 3}}", guid(name))
}

/// A GameObject, and its transform with the next ID.
fn object(id: i64, name: &str, father: i64, place: &str) -> String {
    format!(
        "--- !u!1 &{id}\nGameObject:\n  m_Name: {name}\n  m_IsActive: 1\n\
         --- !u!4 &{}\nTransform:\n  m_GameObject: {{fileID: {id}}}\n  m_Father: {{fileID: {father}}}\n  {place}\n",
        id + 1
    )
}

fn component(id: i64, class: &str, owner: i64, fields: &str) -> String {
    format!("--- !u!114 &{id}\n{class}:\n  m_GameObject: {{fileID: {owner}}}\n  {}\n", fields.replace('\n', "\n  "))
}

fn script(id: i64, owner: i64, fields: &str) -> String {
    component(id, "MonoBehaviour", owner, &format!("m_Script: {}\n{fields}", pointer("Health", 11500000)))
}

fn instance(id: i64, of: &str, father: i64, changes: &[(i64, &str, &str)], more: &str) -> String {
    let changes = changes.iter().map(|(target, path, value)| {
        let (value, reference) = if value.starts_with('{') { ("", *value) } else { (*value, "{fileID: 0}") };
        format!(
            "\n    - target: {}\n      propertyPath: {path}\n      value: {value}\n      objectReference: {reference}",
            pointer(of, *target)
        )
    });
    format!(
        "--- !u!1001 &{id}\nPrefabInstance:\n  m_Modification:\n    m_TransformParent: {{fileID: {father}}}\n    \
         m_Modifications:{}\n    {more}\n  m_SourcePrefab: {}\n",
        changes.collect::<String>(),
        pointer(of, 100100000)
    )
}

fn stripped(id: i64, instance: i64, source: &str) -> String {
    format!(
        "--- !u!4 &{id} stripped\nTransform:\n  m_CorrespondingSourceObject: {source}\n  m_PrefabInstance: {{fileID: {instance}}}\n"
    )
}

fn project(files: &[(&str, &[String])]) -> TempDir {
    let folder = folder_with(&[("in/Assets/Health.cs.meta", &format!("guid: {}", guid("Health")))]);
    for (name, documents) in files {
        let path = folder.path().join("in/Assets").join(name);
        let header = if name.ends_with(".obj") { "" } else { "%YAML 1.1\n%TAG !u! tag:unity3d.com,2011:\n" };
        fs::write(&path, header.to_owned() + &documents.concat()).unwrap();
        fs::write(format!("{}.meta", path.display()), format!("fileFormatVersion: 2\nguid: {}\n", guid(name))).unwrap();
    }
    folder
}

fn import(folder: &TempDir, status: i32) -> Value {
    json(folder.path(), &["import", "unity", "in", "out"], status)
}

fn tank() -> TempDir {
    let gun = [
        object(10, "Gun", 0, ""),
        object(
            20,
            "Muzzle",
            11,
            "m_LocalPosition: {x: 1, y: 2, z: 3}\n  m_LocalRotation: {x: 0, y: 0.6, z: 0, w: 0.8}",
        ),
        object(30, "Strap", 11, "m_RootOrder: 1"),
        script(
            12,
            10,
            "max: 5\nlabel: 007\naim: {fileID: 21}\nmarks:\n- {x: 1, y: -0}\nfar: Infinity\nnote: 'two\n\n  lines'",
        ),
        script(13, 10, "max: 6"),
        component(22, "AudioSource", 20, "m_Volume: .5"),
    ];
    let changes = [(21, "m_LocalPosition.y", "9"), (12, "max", "5"), (12, "aim", "{fileID: 100}"), (99, "gone", "1")];
    let tank = [object(100, "Tank", 0, ""), instance(7, "Gun", 101, &changes, "")];
    let nested = |id: i64| 7 ^ id;
    let changes =
        [(100, "m_Name", "Heavy"), (nested(12), "marks.Array.data[1].y", "4"), (nested(12), "marks.Array.size", "2")];
    let removed = format!(
        "m_RemovedComponents: [{}]\n    m_RemovedGameObjects: [{}]",
        pointer("Tank", nested(22)),
        pointer("Tank", nested(30))
    );
    let variant = [instance(8, "Tank", 0, &changes, &removed)];
    let added = "m_AddedGameObjects:\n    - insertIndex: 0\n      addedObject: {fileID: 61}";
    let level = [
        instance(9, "Variant", 0, &[(8 ^ nested(20), "m_IsActive", "0"), (8 ^ 100, "m_TagString", "Enemy")], added),
        stripped(55, 9, &pointer("Variant", 8 ^ nested(11))),
        object(60, "Flag", 55, ""),
        script(62, 60, "aim: {fileID: 55}"),
    ];
    project(&[("Gun.prefab", &gun), ("Tank.prefab", &tank), ("Variant.prefab", &variant), ("Level.unity", &level)])
}

#[test]
fn prefabs_stay_instances_and_modifications_become_overrides() {
    let folder = tank();
    let imported = import(&folder, 0);
    assert_eq!((codes(&imported), imported["scenes"].as_array().unwrap().len()), (vec![], 4));
    let stale = json!({ "fate": "left-out", "what": "modifications", "count": 1, "why": "their target is gone, or is in a missing model" });
    assert!(imported["counts"].as_array().unwrap().contains(&stale));
    let gun = &written(folder.path(), "Tank.scene.json")["entities"]["7"];
    assert_eq!(gun["instance"], "Gun.scene.json");
    assert_eq!(gun["patch"], json!({ "Health": { "max": 5, "aim": "." } }), "an equal value stays an override");
    assert_eq!(gun["overrides"], json!({ "20": { "patch": { "Transform": { "translation": [1, 9, -3] } } } }));
    assert_eq!(written(folder.path(), "Variant.scene.json")["instance"], "Tank.scene.json");

    let level = live(folder.path(), "Level.scene.json");
    let addresses: Vec<_> = level.as_object().unwrap().keys().collect();
    assert_eq!(addresses, [".", "9", "9/7", "9/7/~Health-13", "60", "9/7/20"]);
    assert_eq!((&level["9"]["name"], &level["9"]["components"]["Groups"]), (&json!("Heavy"), &json!(["Enemy"])));
    let health = json!({ "max": 5, "label": "007", "aim": "9", "far": "inf", "note": "two\nlines",
        "marks": [{ "x": 1.0, "y": 0.0 }, { "x": 1.0, "y": 4.0 }] });
    assert_eq!(level["9/7"]["components"]["Health"], health);
    assert_eq!(level["60"]["components"]["Health"]["aim"], "9/7");
    let muzzle = &level["9/7/20"]["components"];
    assert_eq!((&muzzle["Visibility"], &muzzle["AudioSource"]), (&json!("Hidden"), &Value::Null));
    assert_eq!(muzzle["Transform"]["rotation"], json!([0.0, -0.6, 0.0, 0.8]));
}

#[test]
fn a_change_to_an_imported_prefab_shows_where_it_is_not_overridden() {
    let folder = tank();
    import(&folder, 0);
    let mut gun = written(folder.path(), "Gun.scene.json");
    gun["components"]["Health"] = json!({ "max": 70, "label": "new" });
    fs::write(folder.path().join("out/assets/Gun.scene.json"), gun.to_string()).unwrap();
    let health = &live(folder.path(), "Level.scene.json")["9/7"]["components"]["Health"];
    assert_eq!((&health["max"], &health["label"]), (&json!(5), &json!("new")));
    assert_eq!(codes(&import(&folder, 1)), ["exists"], "importing again does not undo that");
}

#[test]
fn files_as_windows_saves_them_import_the_same_and_ids_are_the_guids() {
    let [plain, saved] = [tank(), tank()];
    for (path, bytes) in files_in(&saved.path().join("in")) {
        let text = format!("\u{feff}{}", String::from_utf8(bytes).unwrap().trim_end().replace('\n', "\r\n"));
        fs::write(saved.path().join("in").join(path), text).unwrap();
    }
    let before = files_in(&plain.path().join("in"));
    assert_eq!([&plain, &plain].map(|it| import(it, 0))[1], import(&saved, 0));
    assert_eq!(files_in(&plain.path().join("out")), files_in(&saved.path().join("out")));
    assert_eq!(files_in(&plain.path().join("in")), before);
    assert_eq!(live(plain.path(), &guid("Gun"))["."]["name"], "Gun");
}

#[test]
fn what_is_missing_or_damaged_does_not_stop_the_rest() {
    let changes = [(5, "m_Name", "Lost"), (6, "m_LocalPosition.x", "4"), (6, "m_RootOrder", "0")];
    let level = [
        instance(1, "Absent", 0, &changes, ""),
        stripped(2, 1, &pointer("Absent", 77)),
        object(10, "Child", 2, ""),
        component(12, "SpriteRenderer", 10, &format!("m_Sprite: {}", pointer("picture", 21300000))),
        instance(3, "Binary", 0, &[], ""),
    ];
    let conflict = [object(1, "a\n<<<<<<< ours\n  x: [", 0, "")];
    let circle = [object(1, "Round", 0, ""), instance(5, "Round", 2, &[], "")];
    let folder = project(&[
        ("Level.unity", &level),
        ("Binary.prefab", &[]),
        ("Conflict.prefab", &conflict),
        ("Round.prefab", &circle),
    ]);
    fs::write(folder.path().join("in/Assets/Binary.prefab"), [0, 0, 0, 0, 0, 0, 0, 22, 255, 1]).unwrap();
    let imported = import(&folder, 1);
    let all = imported["diagnostics"].as_array().unwrap();
    let about = |file: &str| all.iter().filter(|it| it["file"] == format!("Assets/{file}")).collect::<Vec<_>>();
    assert!(about("Binary.prefab")[0]["hint"].as_str().unwrap().contains("Force Text"));
    assert_eq!(
        (&about("Conflict.prefab")[0]["line"], &about("Round.prefab")[0]["code"]),
        (&json!(6), &json!("instance-cycle"))
    );
    assert_eq!(about("Level.unity").iter().filter(|it| it["severity"] == "warning").count(), 2);
    json(folder.path(), &["check", "out"], 0);
    let level = live(folder.path(), "Level.scene.json");
    assert_eq!(
        (&level["1"]["name"], &level["1"]["components"]["Transform"]["translation"][0]),
        (&json!("Lost"), &json!(4.0))
    );
    assert_eq!(
        (&level["10"]["parent"], &level["10"]["components"]["Sprite"]["image"]),
        (&json!("1"), &json!(format!("missing/{}.png", guid("picture"))))
    );
}

#[test]
fn meshes_materials_lights_cameras_and_bodies_are_converted() {
    let material = format!(
        "--- !u!21 &2100000\nMaterial:\n  m_Shader: {{fileID: 46, {BUILT_IN}}}\n  m_SavedProperties:\n    m_Floats:\n    - _Glossiness: 0.25\n    \
         - _Mode: 2\n    m_Colors:\n      data:\n        first:\n          name: _Color\n        second: {{r: 1, g: 0, b: 0, a: 0.2}}\n"
    );
    let level = [
        object(10, "Crate", 0, ""),
        component(12, "MeshFilter", 10, &format!("m_Mesh: {{fileID: 10202, {BUILT_IN}}}")),
        component(13, "MeshRenderer", 10, &format!("m_Materials:\n- {}", pointer("Red", 2100000))),
        component(14, "Rigidbody", 10, "m_Mass: 3\nm_UseGravity: 0\nm_Constraints: 66"),
        component(15, "BoxCollider", 10, "m_Size: {x: 1, y: 2, z: 3}"),
        component(16, "SphereCollider", 10, "m_IsTrigger: 1\nm_Radius: 2\nm_Center: {x: 0, y: 0, z: 1}"),
        object(20, "Eye", 0, ""),
        component(22, "Camera", 20, "field of view: 90\nm_ClearFlags: 2\nm_BackGroundColor: {r: 0, g: 0, b: 1, a: 0}"),
        component(23, "Light", 20, "m_Type: 0\nm_SpotAngle: 90\nm_Shadows:\n  m_Type: 2"),
        component(24, "CapsuleCollider", 20, "m_Direction: 1\nm_Height: 3"),
        instance(30, "Wedge", 0, &[(-8679921383154817045, "m_LocalPosition.z", "5")], ""),
    ];
    let wedge = ["g top\nv 1 0 0\nv 0 1 0\nv 0 0 2\nusemtl stone\nf 1 2 3\nusemtl moss\nf 3 2 1\n".to_owned()];
    let folder = project(&[("Level.unity", &level), ("Red.mat", &[material]), ("Wedge.obj", &wedge)]);
    fs::create_dir(folder.path().join("in/ProjectSettings")).unwrap();
    let settings =
        "%YAML 1.1\n--- !u!1045 &1\nEditorBuildSettings:\n  m_Scenes:\n  - enabled: 1\n    path: Assets/Level.unity\n";
    fs::write(folder.path().join("in/ProjectSettings/EditorBuildSettings.asset"), settings).unwrap();
    assert_eq!(codes(&import(&folder, 0)), [""; 0]);
    assert_eq!(json(folder.path(), &["run", "out"], 0)["entities"][0]["name"], "Level");

    let red = json!({ "base_color": "#ff000033", "metallic": 0, "perceptual_roughness": 0.75, "alpha_mode": "Blend" });
    assert_eq!(written(folder.path(), "Red.asset.json")["value"], red);
    let mut level = written(folder.path(), "Level.scene.json")["entities"].take();
    level["10"]["components"].as_object_mut().unwrap().remove("Transform");
    let crate_ = json!({ "Shape": { "Box": [1, 1, 1] }, "Material": "Red.asset.json", "RigidBody": "Dynamic", "Mass": 3,
        "GravityScale": 0, "LockedAxes": 0b100_001, "Collider": { "Box": [1, 2, 3] } });
    assert_eq!(level["10"]["components"], crate_);
    let trigger = &level["~10.collider-16"]["components"];
    let eye = &level["20"]["components"];
    assert_eq!((&trigger["Sensor"], &trigger["Transform"]["translation"]), (&json!({}), &json!([0, 0, -1])));
    assert_eq!((&eye["RigidBody"], &eye["Camera"]["clear_color"]), (&json!("Static"), &json!({ "Custom": "#0000ff" })));
    assert_eq!(
        (&eye["SpotLight"]["outer_angle"], &eye["Camera3d"]),
        (&json!(std::f32::consts::FRAC_PI_4.to_string().parse::<f64>().unwrap()), &json!({}))
    );

    let level = live(folder.path(), "Level.scene.json");
    assert_eq!(level["30"]["components"]["Transform"]["translation"], json!([0.0, 0.0, -5.0]));
    let drawn = level
        .as_object()
        .unwrap()
        .values()
        .filter_map(|it| Some((it["components"]["Mesh3d"].as_str()?, it["components"]["Material"].as_str()?)));
    let slots = [
        ("Wedge.model.glb#Mesh/top", "Wedge.model.stone.asset.json"),
        ("Wedge.model.glb#Mesh/top/1", "Wedge.model.moss.asset.json"),
    ];
    assert_eq!(drawn.filter(|it| !it.0.is_empty()).collect::<Vec<_>>(), slots);
}

#[test]
fn a_sheet_gives_sprites_with_their_pivots_sizes_and_order() {
    let sprite = format!("m_Sprite: {}\nm_SortingOrder: 3\nm_FlipX: 1", pointer("Sheet", -42));
    let level = [
        object(10, "Hero", 0, ""),
        component(12, "SpriteRenderer", 10, &sprite),
        component(13, "Camera", 10, "orthographic: 1"),
    ];
    let folder = project(&[("Level.unity", &level)]);
    image::RgbaImage::new(64, 32).save(folder.path().join("in/Assets/Sheet.tga")).unwrap();
    let meta = "TextureImporter:\n  spriteMode: 2\n  spritePixelsToUnits: 8\n  spriteSheet:\n    sprites:\n    - name: run\n      \
        rect: {x: 16, y: 0, width: 16, height: 8}\n      alignment: 6\n    nameFileIdTable:\n      run: -42\n";
    fs::write(folder.path().join("in/Assets/Sheet.tga.meta"), format!("guid: {}\n{meta}", guid("Sheet"))).unwrap();
    assert_eq!(codes(&import(&folder, 0)), [""; 0]);
    let hero = &written(folder.path(), "Level.scene.json")["entities"]["10"]["components"];
    assert_eq!(
        (&hero["Sprite"]["rect"], &hero["Sprite"]["custom_size"]),
        (&json!({ "min": [16, 24], "max": [32, 32] }), &json!([2, 1]))
    );
    assert_eq!(
        (&hero["Anchor"], &hero["DrawOrder"]["order"], &hero["Camera2d"]),
        (&json!([0.5, -0.5]), &json!(3), &json!({}))
    );
    assert_eq!(image::image_dimensions(folder.path().join("out/assets/Sheet.png")).unwrap(), (64, 32));
}

#[test]
fn an_override_that_takes_a_material_away_inherits_nothing_of_it() {
    let material = format!("--- !u!21 &2100000\nMaterial:\n  m_Shader: {{fileID: 46, {BUILT_IN}}}\n");
    let cube = [
        object(10, "Cube", 0, ""),
        component(12, "MeshFilter", 10, &format!("m_Mesh: {{fileID: 10202, {BUILT_IN}}}")),
        component(13, "MeshRenderer", 10, &format!("m_Materials:\n- {}", pointer("Red", 2100000))),
    ];
    let level = [instance(20, "Cube", 0, &[(13, "m_Materials.Array.data[0]", "{fileID: 0}")], "")];
    let folder = project(&[("Level.unity", &level), ("Cube.prefab", &cube), ("Red.mat", &[material])]);
    import(&folder, 0);
    let level = fs::read_to_string(folder.path().join("out/assets/Level.scene.json")).unwrap();
    assert!(level.contains(r#""maquette": 2"#) && level.contains(r#""Material": { "$replace": {} }"#), "{level}");
}
