//! `import rhea` and `import crabby`.

use serde_json::json;

use crate::{codes, corpus, folder_with, json, live, written};

#[test]
fn rhea_keeps_anchors_usages_and_references() {
    let world = "\u{feff}[scene] # the root\r\ntype=\"//rhea/world\"\r\n\
        [post/lamp]\ntype=\"//rhea/light\"\ntext=\"no # comment\"\npower=1\npower=2.5f\nowner=\"post\"\nskin=\"//game/art/wood\"\n\
        [post]\ntype=\"//rhea/sceneinstance\"\nsource=\"./barrel.scene\"\nposition=(1.0f, 2, 3)\nrotation=(0, 180.0f, 0)\n\
        [library]\ntype=\"//rhea/resources\"\npath=\"/art.scene\"\n\
        [pad]\ntype=\"//rhea/basiccontroller\"\ndefault_character=\"//game/barrel.scene\"\n[untyped]\nx=1\n";
    let folder = folder_with(&[
        ("in/Assets/world.scene", world),
        ("in/Assets/barrel.scene", "[scene]\nname=\"Keg\"\n[place]\ntype=\"//rhea/transform\"\nposition=(0,5,0)"),
        ("in/Assets/art.scene", "[wood]\ntype=\"//rhea/texture\"\npath=\"//game/wood.txt\""),
        ("in/Assets/wood.txt", "oak"),
        ("in/Assets/bad.scene", "[a]\nname=\"open"),
    ]);
    let imported = json(folder.path(), &["import", "rhea", "in", "out"], 1);
    assert_eq!((codes(&imported), &imported["diagnostics"][0]["line"]), (vec!["syntax", "import"], &json!(2)));
    let world = live(folder.path(), "world.scene.json");
    assert_eq!(world["post"]["components"]["Transform"]["translation"], json!([1.0, 2.0, 3.0]));
    let below = &world["post~source"];
    assert_eq!(
        (&below["name"], &below["parent"], &below["components"]["Transform"]["translation"][1]),
        (&json!("Keg"), &json!("post"), &json!(5.0))
    );
    let light = json!({ "text": "no # comment", "power": 2.5, "owner": "post", "skin": { "asset": "art.scene.json", "name": "wood" } });
    assert_eq!((&world["post.lamp"]["components"]["light"], &world["post.lamp"]["parent"]), (&light, &json!("post")));
    let types = &written(folder.path(), "../rhea.types.json")["components"];
    assert_eq!(types["resources"]["struct"]["path"], json!({ "asset": "scene", "usage": "shared" }));
    assert_eq!(types["basiccontroller"]["struct"]["default_character"]["usage"], "prepare");
    assert_eq!(std::fs::read_to_string(folder.path().join("out/assets/wood.txt")).unwrap(), "oak");
}

#[test]
fn crabby_keeps_instances_attachments_resources_and_references() {
    let big = 1_u64 << 33;
    let wheel = json!({ "format": "crabby-prefab", "version": 1,
        "components": { "Transform2D": { "scale": [0.5, 0.5] }, "Tyre": { "air": 2, "worn": false } } });
    let cart = json!({ "format": "ponko-prefab", "version": 2, "entities": [
        { "entity": 4, "components": { "Transform2D": { "scale": [2, 2] }, "Sprite": { "texture": "cart.png", "z": 1 } } },
        { "entity": 5, "prefab": "wheel.json", "components": { "Attached": { "to": 4, "offset": [3, 8] }, "Tyre": { "air": 2 } } } ] });
    let world = json!({ "format": "crabby-world", "version": 1, "resources": { "Round": 3 }, "not_saved": { "Secret": 1 }, "entities": [
        { "entity": big, "components": { "Mood": "Calm", "Team": 1, "Transform2D": { "position": [7, 9] } } },
        { "entity": 1, "components": { "Mood": { "Cross": { "with": big } } } } ] });
    let files = [
        ("in/assets/wheel.json", wheel),
        ("in/assets/cart.json", cart),
        ("in/assets/world.json", world),
        ("in/other.json", json!([])),
    ];
    let files = files.map(|(name, content)| (name, content.to_string()));
    let folder = folder_with(&files.each_ref().map(|(name, content)| (*name, &**content)));
    let imported = json(folder.path(), &["import", "crabby", "in", "out"], 0);
    assert_eq!(
        (codes(&imported), imported["scenes"].as_array().unwrap().len()),
        (vec!["import"], 3),
        "the image is missing"
    );
    let patch = json!({ "Transform": { "translation": [3, -8, -1], "scale": [0.25, 0.25, 1] }, "Tyre": { "air": 2 } });
    assert_eq!(
        written(folder.path(), "cart.scene.json")["entities"]["5"],
        json!({ "name": "wheel", "instance": "wheel.scene.json", "patch": patch })
    );
    let run = json(folder.path(), &["run", "out", "--scene", "world.scene.json"], 0);
    assert_eq!((&run["resources"], &run["entities"][1]["components"]["Team"]), (&json!({ "Round": 3 }), &json!(1)));
    assert_eq!(run["entities"][2]["components"]["Mood"], json!({ "Cross": { "with": big.to_string() } }));
}

#[test]
#[ignore = "needs MAQUETTE_CORPUS"]
fn the_real_rhea_and_crabby_projects_import_and_spawn() {
    for (engine, project, scenes, entities) in [("rhea", "novara", 7, 206), ("crabby", "crabbyengine", 12, 57)] {
        let folder = folder_with(&[]);
        let source = corpus(engine).join(project);
        let imported = json(folder.path(), &["import", engine, source.to_str().unwrap(), "out"], 0);
        assert_eq!(codes(&json(folder.path(), &["check", "out"], 0)), [""; 0]);
        let counts =
            imported["scenes"].as_array().unwrap().iter().map(|it| live(folder.path(), it["scene"].as_str().unwrap()));
        let counts: Vec<_> = counts.map(|live| live.as_object().unwrap().len()).collect();
        assert_eq!((counts.len(), counts.iter().sum::<usize>()), (scenes, entities));
    }
}
