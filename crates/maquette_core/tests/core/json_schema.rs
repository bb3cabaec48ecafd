//! The JSON Schema for text editors accepts what `check` does.

use maquette_core::{Library, Memory, schema::to_json_schema};
use serde_json::{Value, json};

use crate::library;

fn project(main: &Value) -> Library {
    let types = json!({ "maquette_types": 1,
        "components": {
            "Body": { "enum": { "Dynamic": null, "Heavy": "f32" } },
            "Look": { "asset": "any", "of": "Paint" },
            "Floor": { "asset": "any", "of": "Grid" },
        },
        "assets": { "Paint": { "struct": { "coats": { "list": "u8" }, "gloss": { "map": "f32" } } }, "Grid": "u32" },
    });
    let lamp = json!({ "maquette": 2, "components": { "Body": "Dynamic" },
        "entities": { "bulb": {} }, "params": { "body": { "sets": [{ "component": "Body" }] } } });
    library(
        Memory::default()
            .with("game.types.json", types.to_string())
            .with("lamp.scene.json", lamp.to_string())
            .with("main.scene.json", main.to_string()),
    )
}

fn json_schema() -> Value {
    serde_json::from_str(&to_json_schema(project(&json!({ "maquette": 2 })).schema())).unwrap()
}

/// Validates by the keywords that decide a value's shape. Patterns and bounds are not looked at.
fn accepts(file: &Value, schema: &Value, value: &Value) -> bool {
    let list = |key: &str| schema[key].as_array().into_iter().flatten();
    if let Some(pointer) = schema["$ref"].as_str() {
        return accepts(file, file.pointer(&pointer[1..]).unwrap(), value);
    }
    let has_type = |name: &Value| match value {
        Value::Null => name == "null",
        Value::Bool(_) => name == "boolean",
        Value::Number(number) => name == "number" || (name == "integer" && !number.is_f64()),
        Value::String(_) => name == "string",
        Value::Array(_) => name == "array",
        Value::Object(_) => name == "object",
    };
    let member = |name: &String| schema["properties"].get(name).unwrap_or(&schema["additionalProperties"]);
    let item = |index: usize| schema["items"].get(index).unwrap_or(&schema["items"]);
    *schema != false
        && schema.get("type").is_none_or(|name| has_type(name) || list("type").any(has_type))
        && (schema["enum"].is_null() || list("enum").any(|choice| choice == value))
        && (schema["anyOf"].is_null() || list("anyOf").any(|way| accepts(file, way, value)))
        && list("allOf").all(|part| accepts(file, part, value))
        && list("required").all(|name| value.get(name.as_str().unwrap()).is_some())
        && value.as_object().into_iter().flatten().all(|(name, inner)| accepts(file, member(name), inner))
        && value.as_array().into_iter().flatten().enumerate().all(|(index, inner)| accepts(file, item(index), inner))
}

#[track_caller]
fn assert_both_say(is_valid: bool, mut main: Value) {
    main["maquette"] = 2.into();
    let report = project(&main).check().report;
    assert_eq!(report.diagnostics().is_empty(), is_valid, "{main}\n{report}");
    let schema = json_schema();
    assert_eq!(accepts(&schema, &schema, &main), is_valid, "{main}");
}

#[test]
fn an_inline_asset_and_its_edits_are_validated() {
    for (component, value, is_valid) in [
        ("Material", json!({ "base_color": "#ff0000", "metallic": 1 }), true),
        ("Material", json!({ "$replace": { "metallic": 1 } }), true),
        ("Material", json!({ "metalic": 1 }), false),
        ("Material", json!({ "metallic": true }), false),
        ("Material", json!({ "$replace": { "metalic": 1 } }), false),
        ("Look", json!({ "coats": { "$add": [1] }, "gloss": { "$remove": ["top"], "base": 1 } }), true),
        ("Look", json!({ "coats": { "$add": [true] } }), false),
        ("Floor", json!(3), true),
        ("Floor", json!({ "$replace": 3 }), true),
        ("Floor", json!({ "cells": 3 }), false),
    ] {
        assert_both_say(is_valid, json!({ "components": { component: value } }));
    }
}

#[test]
fn a_unit_variant_with_null_is_accepted_and_not_suggested() {
    for (value, is_valid) in [
        (json!("Dynamic"), true),
        (json!({ "Dynamic": null }), true),
        (json!({ "Dynamic": 1 }), false),
        (json!({ "Heavy": null }), false),
    ] {
        assert_both_say(is_valid, json!({ "components": { "Body": value } }));
    }
    let schema = json_schema();
    let body = schema["definitions"]["components"]["properties"]["Body"]["$ref"].as_str().unwrap();
    let variants = &schema.pointer(&body[1..]).unwrap()["anyOf"][1]["properties"];
    assert_eq!(variants["Dynamic"]["doNotSuggest"], true);
    assert_eq!(variants["Heavy"].get("doNotSuggest"), None);
}

#[test]
fn arguments_are_accepted_on_a_variant_an_instance_and_an_override() {
    let lamp = json!({ "instance": "lamp.scene.json", "args": { "body": { "Heavy": 2 } } });
    let mut main = lamp.clone();
    main["overrides"] = json!({ "bulb": lamp });
    main["entities"] = json!({ "porch": lamp });
    assert_both_say(true, main);
}
