//! Declaring types.

use maquette_core::{
    Memory, Project, Report,
    schema::{Schema, SchemaBuilder},
    value,
};

use crate::codes;

fn build(members: &str) -> Result<Schema, Report> {
    let files = Memory::default()
        .with("a.types.json", format!(r#"{{ "maquette_types": 1, {members} }}"#))
        .with("z.types.json", r#"{ "maquette_types": 1, "components": { "Taken": "u8" }, "types": { "Later": { "type": "u8", "default": 4 } } }"#);
    SchemaBuilder::default().build(&Project::from_source(files).unwrap())
}

/// The default of the component `X`.
fn default_of(members: &str) -> String {
    let schema = build(members).unwrap();
    let ty = schema[schema.find("X").unwrap()].ty;
    let mut json = Vec::new();
    value::write_json(&schema, ty, schema[ty].default_value().unwrap(), &mut |_| None, &mut json);
    String::from_utf8(json).unwrap().replace(' ', "")
}

#[test]
fn defaults_are_derived_or_stated_at_any_depth() {
    let derived = r#""components": { "X": { "struct": { "a": { "array": ["Later", 2] }, "b": { "tuple": ["bool", "string", "any"] },
        "c": { "enum": { "First": { "list": "u8" }, "Second": null } }, "d": { "map": "u8" }, "e": "entity" } } }"#;
    assert_eq!(default_of(derived), r#"{"a":[4,4],"b":[false,"",null],"c":{"First":[]},"d":{}}"#);
    let stated = r#""components": { "X": { "type": { "list": "Item" }, "default": [{ "m": 1 }] } }, "types": { "Item": { "struct": { "m": "u8", "n": "Later" } } }"#;
    assert_eq!(default_of(stated), r#"[{"m":1,"n":4}]"#);
}

#[test]
fn a_type_may_hold_itself_where_its_default_ends() {
    let tree = r#""components": { "X": "Tree" }, "types": { "Tree": { "struct": { "kids": { "list": "Tree" }, "next": { "option": "Tree" } } } }"#;
    assert_eq!(default_of(tree), r#"{"kids":[],"next":null}"#);
    let stated = r#""components": { "X": "T" }, "types": { "T": { "type": { "enum": { "Node": "T", "Leaf": { "type": null, "was": ["End"] } } }, "default": "End" } }"#;
    assert_eq!(default_of(stated), r#""Leaf""#);
}

#[test]
fn faulty_declarations_are_refused() {
    let cases = [
        r#""components": { "Taken": "u8" }"#,
        r#""relations": { "Taken": "u8" }"#,
        r#""types": { "Later": "u8" }"#,
        r#""types": { "f32": "u8" }"#,
        r#""componets": {}"#,
        r#""components": { "X": "float" }"#,
        r#""components": { "X": { "list": "u8", "map": "u8" } }"#,
        r#""components": { "X": { "array": ["u8", -1] } }"#,
        r#""components": { "X": { "enum": {} } }"#,
        r#""components": { "X": { "asset": "picture" } }"#,
        r#""components": { "X": { "asset": "image", "usage": "instantiate" } }"#,
        r#""components": { "X": { "type": "u8", "default": 300 } }"#,
        r#""components": { "X": { "type": "entity", "default": "." } }"#,
        r#""components": { "X": { "struct": { "a": "u8", "b": { "type": "u8", "was": ["a"] } } } }"#,
        r#""components": { "X": { "struct": {}, "requires": { "Nothing": {} } } }"#,
        r#""components": { "X": { "type": "u8", "spelling": "quaternion", "default": { "degrees": 1 } } }"#,
        r#""components": { "X": { "struct": { "a": "f32" }, "spelling": "sides" } }"#,
        r#""components": { "X": { "type": "any", "spelling": "seconds" } }"#,
        r#""types": { "A": "B", "B": "A" }"#,
        r#""types": { "A": { "option": "A" } }, "components": { "X": { "type": "A", "default": 1 } }"#,
        r#""types": { "A": { "struct": { "a": "A" } } }"#,
        r#""types": { "A": { "enum": { "Again": "A", "Stop": null } } }"#,
        r#""types": { "A": { "struct": { "a": { "type": { "option": "A" }, "default": {} } } } }"#,
    ];
    for members in cases {
        let report = build(members).err().unwrap_or_else(|| panic!("{members}"));
        assert!(
            codes(&report).iter().all(|code| *code == "invalid-types") && report.diagnostics()[0].line.is_some(),
            "{members}\n{report}"
        );
    }
    assert_eq!(codes(&build(r#""components": { "X": { "array": ["f64", 4000000000] } }"#).unwrap_err()), ["limit"]);
}
