//! Operations on one field of a value: channels of colours, and keys of maps.

use maquette_core::{Memory, Source};
use maquette_tools::Editor;
use serde_json::{Value, json};

use crate::{Bench, scene};

/// A green lamp, and an instance `a` of it.
fn lamp() -> Bench {
    let types = json!({ "maquette_types": 1, "components": {
        "Glow": { "struct": { "colour": "srgba" } }, "Loot": { "struct": { "odds": { "map": "f32" } } },
    } });
    let lamp = json!({ "maquette": 1, "components": { "Glow": { "colour": "#00ff00" }, "Loot": { "odds": { "sword.png": 1 } } } });
    let main = json!({ "maquette": 1, "entities": { "a": { "instance": "lamp.scene.json" } } });
    let files = Memory::default()
        .with("game.types.json", types.to_string())
        .with("lamp.scene.json", lamp.to_string())
        .with("main.scene.json", main.to_string());
    Bench { editor: Editor::open(files.clone()).unwrap(), files }
}

fn set(component: &str, field: &str, value: Value) -> Value {
    json!({ "op": "set", "entity": "a", "component": component, "field": field, "value": value })
}

fn on_glow(op: &str, field: &str) -> Value {
    json!({ "op": op, "entity": "a", "component": "Glow", "field": field })
}

/// Each field of `Glow`, with the file that set it.
fn explained(bench: &mut Bench) -> Vec<String> {
    let fields = bench.editor.explain(&scene("main"), "a").unwrap().fields.into_iter();
    let of_glow = fields.filter(|it| it.component.as_deref() == Some("Glow"));
    of_glow.map(|it| format!("{} {}", it.field, it.file.unwrap().stem())).collect()
}

#[test]
fn one_channel_of_a_colour_is_explained_and_reverted_alone() {
    let mut bench = lamp();
    assert_eq!(explained(&mut bench), ["colour lamp"]);
    bench.edit(json!([set("Glow", "colour.alpha", json!(0.5)), set("Glow", "colour.red", json!(0.25))])).unwrap();
    assert_eq!(
        explained(&mut bench),
        ["colour.red main", "colour.green lamp", "colour.blue lamp", "colour.alpha main"]
    );
    bench.edit(on_glow("revert", "colour.red")).unwrap();
    assert_eq!(bench.json("main")["entities"]["a"]["patch"], json!({ "Glow": { "colour": { "alpha": 0.5 } } }));
}

#[test]
fn a_colour_in_hex_gives_up_one_channel_and_keeps_the_others() {
    let mut bench = lamp();
    bench.edit(json!([set("Glow", "colour", json!("#ff00ff")), on_glow("revert", "colour.green")])).unwrap();
    let white = json!({ "red": 1, "green": 1, "blue": 1, "alpha": 1 });
    assert_eq!(bench.entity("a")["Glow"]["colour"], white);
    bench.edit(on_glow("apply", "colour.red")).unwrap();
    assert_eq!(bench.entity("a")["Glow"]["colour"], white);
    assert_eq!(bench.json("main")["entities"]["a"]["patch"]["Glow"]["colour"], json!({ "blue": 1.0, "alpha": 1.0 }));
    assert_eq!(bench.json("lamp")["components"]["Glow"]["colour"]["blue"], 0.0);
}

#[test]
fn a_dot_in_a_key_of_a_map_is_percent_encoded_in_a_field() {
    let mut bench = lamp();
    let before = bench.files.read("main.scene.json").unwrap();
    assert!(bench.edit(set("Loot", "odds.sword.png", json!(2))).is_err());
    assert_eq!(bench.files.read("main.scene.json").unwrap(), before);
    let refused = bench.edit(set("Loot", "odds.sword%2Epng", json!("much"))).unwrap_err();
    assert_eq!(refused.diagnostics()[0].field.as_deref(), Some("odds.sword%2Epng"));
    bench.edit(set("Loot", "odds.sword%2Epng", json!(2))).unwrap();
    assert_eq!(bench.entity("a")["Loot"], json!({ "odds": { "sword.png": 2 } }));
    let overrides = bench.editor.overrides(&scene("main"), "a").unwrap();
    assert_eq!(overrides[0].field.as_deref(), Some("odds"));
}

#[test]
fn a_refusal_quotes_the_whole_value() {
    let mut bench = lamp();
    let refused = bench.edit(set("Glow", "colour.red", json!("slow, so slow"))).unwrap_err();
    assert_eq!(refused.diagnostics()[0].message, r#"expected a number, found `"slow, so slow"`"#);
}
