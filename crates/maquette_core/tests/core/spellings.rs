//! UI lengths, with the view's types.

use serde_json::{Value, json};

use crate::{codes, library, memory, scene};

/// The root's `Node` as the scene writes it, or the codes of the problems.
fn node(written: Value) -> Result<Value, Vec<&'static str>> {
    let main = scene(&format!(r#""components": {{ "Node": {written} }}"#));
    let library = library(memory(&[("main.scene.json", &main)]));
    let loaded = library.load("main.scene.json").map_err(|report| codes(&report))?;
    let schema = library.schema();
    let value = loaded.scene.values(0).next().unwrap();
    Ok(maquette_core::value::to_json(schema, schema[value.definition()].ty, value.written(), &mut |_| None))
}

#[test]
fn a_length_is_pixels_a_share_or_auto() {
    let cases = [
        (json!(8), json!({ "Px": 8.0 })),
        (json!("-1.5px"), json!({ "Px": -1.5 })),
        (json!("50%"), json!({ "Percent": 50.0 })),
        (json!("10vmin"), json!({ "VMin": 10.0 })),
        (json!("auto"), json!("Auto")),
        (json!("Auto"), json!("Auto")),
        (json!({ "Vw": 2 }), json!({ "Vw": 2.0 })),
    ];
    for (short, long) in cases {
        assert_eq!(node(json!({ "width": short })), Ok(json!({ "width": long })));
    }
    for bad in [json!("8"), json!("wide"), json!("inf%"), json!(1e60), json!([8]), json!(null)] {
        assert_eq!(node(json!({ "width": bad })), Err(vec!["invalid-value"]));
        assert_eq!(node(json!({ "margin": bad })), Err(vec!["invalid-value"]));
    }
}

#[test]
fn one_length_stands_for_all_sides() {
    let all = json!({ "left": "Auto", "right": "Auto", "top": "Auto", "bottom": "Auto" });
    assert_eq!(node(json!({ "margin": "auto" })), Ok(json!({ "margin": all })));
    assert_eq!(node(json!({ "margin": { "top": 4 } })), Ok(json!({ "margin": { "top": { "Px": 4.0 } } })));
}
