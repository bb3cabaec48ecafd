//! `import cubos`, on files made for the purpose.

use std::fs;

use serde_json::{Value, json};

use crate::{codes, folder_with, json};

const ID: &str = "0a1b2c3d-0000-4000-8000-00000000abcd";

/// Imports `main.cubos` and `part.cubos`, and gives the written `main` and its live entities by address.
fn import(main: Value, part: Value) -> (Value, Value) {
    let meta = json!({ "id": ID }).to_string();
    let folder = folder_with(&[
        ("in/assets/main.cubos", &main.to_string()),
        ("in/assets/a/part.cubos", &part.to_string()),
        ("in/assets/a/part.cubos.meta", &meta),
    ]);
    let imported = json(folder.path(), &["import", "cubos", "in", "out"], 0);
    assert_eq!(imported["scenes"][1], json!({ "source": "assets/main.cubos", "scene": "main.scene.json" }));
    let run = json(folder.path(), &["run", "out", "--scene", "main.scene.json"], 0);
    assert_eq!((codes(&imported), codes(&run)), (vec![], vec![]));
    let live = run["entities"]
        .as_array()
        .unwrap()
        .iter()
        .map(|entity| (entity["address"].as_str().unwrap(), entity.clone()))
        .collect();
    (serde_json::from_slice(&fs::read(folder.path().join("out/assets/main.scene.json")).unwrap()).unwrap(), live)
}

#[test]
fn the_older_form_keeps_imports_as_instances() {
    let (written, live) = import(
        json!({ "imports": { "foo": ID, "baz": "/assets/a/part.cubos" }, "entities": {
            "baz": { "cubos::engine::Position": { "x": 10 }, "cubos::engine::Scale": 0.10000000149011612, "game::Aim": { "at": "foo.bar" } },
            "foo.bar": { "Parent": "baz", "game::Lamp": { "watts": 2 }, "game::Rope@foo.end": { "slack": 1.5 } },
            "foo.extra": { "cubos::engine::ChildOf@foo.bar": {}, "game::Aim": { "at": "null" } } } }),
        json!({ "entities": { "bar": { "game::Lamp": { "watts": 1, "lit": true }, "game::Rope@end": { "knots": 3 } }, "end": {} } }),
    );
    assert_eq!(written["entities"]["foo"]["instance"], "a/part.scene.json");
    assert_eq!(live.as_object().unwrap().len(), 9);
    assert_eq!(
        live["foo/bar"]["components"]["Lamp"],
        json!({ "watts": 2, "lit": false }),
        "an override replaces the whole component"
    );
    assert_eq!(live["foo/bar"]["relations"]["Rope"]["foo/end"], json!({ "slack": 1.5, "knots": 0 }));
    let baz = &live[live["foo/bar"]["parent"].as_str().unwrap()];
    assert_eq!((&baz["name"], &baz["components"]["Aim"]["at"]), (&json!("baz"), &json!("foo/bar")));
    assert_eq!(
        baz["components"]["Transform"],
        json!({ "translation": [10.0, 0.0, 0.0], "rotation": [0.0, 0.0, 0.0, 1.0], "scale": [0.1, 0.1, 0.1] })
    );
    assert_eq!(
        (&live["foo.extra"]["parent"], &live["foo.extra"]["components"]["Aim"]["at"]),
        (&json!("foo/bar"), &Value::Null)
    );
}

#[test]
fn the_newer_form_keeps_inheritance_at_any_node() {
    let (written, live) = import(
        json!({ "inherit": ID, "#arm": { "#hand": { "Num": 9, "#ring": { "Near#": 1 } } },
                "#twin": { "inherit": ID, "Next": ID, "Near#twin#arm#hand": 2, "#arm": { "cubos::engine::Position": { "y": 1 }, "#arm": {} } } }),
        json!({ "#arm": { "cubos::engine::Position": { "x": 5 }, "cubos::engine::Scale": 2, "#hand": { "Num": 1 } }, "#hand": { "Num": 2 } }),
    );
    assert_eq!(
        (&written["instance"], &written["overrides"]["hand"]["components"]["Num"]),
        (&json!("a/part.scene.json"), &json!(9))
    );
    assert_eq!(live.as_object().unwrap().len(), 10);
    assert_eq!((&live["ring"]["parent"], &live["ring"]["relations"]["Near"]), (&json!("hand"), &json!({ ".": 1 })));
    assert_eq!(
        (&live["twin"]["relations"]["Near"], &live["twin"]["components"]["Next"]),
        (&json!({ "twin/hand": 2 }), &json!("a/part.scene.json"))
    );
    let transform = &live["twin/arm"]["components"]["Transform"];
    assert_eq!((&transform["translation"], &transform["scale"]), (&json!([0.0, 1.0, 0.0]), &json!([2.0, 2.0, 2.0])));
}

#[test]
fn values_of_any_shape_are_kept() {
    let values =
        json!({ "a::Mixed": 70.5, "b::Mixed": [u64::MAX], "Transform": { "own": null }, "Odd": { "x": [1, "two"] } });
    let (_, live) = import(json!({ "#one": values, "#two": { "a::Mixed": { "fov": 1 } } }), json!({}));
    let kept = &live["one"]["components"];
    assert_eq!(
        [&kept["a::Mixed"], &kept["b::Mixed"], &kept["Transform2"], &kept["Odd"]].map(Value::clone),
        ["a::Mixed", "b::Mixed", "Transform", "Odd"].map(|name| values[name].clone())
    );
}

#[test]
fn a_bad_file_stops_no_other() {
    let folder = folder_with(&[
        ("in/bad.cubos", "{ \"a\": "),
        ("in/good.cubos", r##"{ "#x": { "inherit": "lost" }, "#y": { "inherit": "good.cubos" } }"##),
        ("in/good.cubos.meta", "[]"),
    ]);
    let imported = json(folder.path(), &["import", "cubos", "in", "out"], 1);
    assert_eq!(
        (codes(&imported), imported["scenes"].as_array().unwrap().len()),
        (vec!["syntax", "import", "import"], 1)
    );
    json(folder.path(), &["check", "out"], 0);
}

#[test]
fn a_fault_that_shows_only_when_composed_is_reported() {
    let folder = folder_with(&[("in/a.cubos", r#"{ "entities": { "c": { "Parent": "c" } } }"#)]);
    assert_eq!(codes(&json(folder.path(), &["import", "cubos", "in", "out"], 1)), ["parent-cycle"]);
}

#[test]
fn an_existing_file_is_replaced_only_on_request() {
    let folder = folder_with(&[("in/a.cubos", "{}"), ("in/b.cubos", "{}"), ("out/b.scene.json", "mine")]);
    assert_eq!(codes(&json(folder.path(), &["import", "cubos", "in", "out"], 1)), ["exists"]);
    assert_eq!(
        (
            fs::read_dir(folder.path().join("out")).unwrap().count(),
            fs::read(folder.path().join("out/b.scene.json")).unwrap()
        ),
        (1, b"mine".into())
    );
    json(folder.path(), &["import", "cubos", "in", "out", "--force"], 0);
    json(folder.path(), &["check", "out"], 0);
}
