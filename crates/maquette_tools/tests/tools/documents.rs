//! Documents, their layout, and their differences.

use maquette_core::document::{Document, Matching};
use maquette_tools::diff;
use serde_json::json;

const MESSY: &str = "/* head */ {\"maquette\" /* k */ : 1 ,\n\n\t// people\n\t\"entities\":{ // open\n\t\t\"a\\u0041\" : {\"name\":\"//no\\\"\" /* in */ ,}, // trail\n\n\n\t\t\"b\":{\"components\":{\"Transform\":{\"translation\":[\n1.50,\n2,\n3e0]}}}\n\t\t// end\n\t},} // tail";

fn read(text: &str) -> Document {
    Document::read(text.as_bytes(), "test").unwrap()
}

#[test]
fn an_untouched_file_gives_its_own_bytes_in_any_encoding() {
    let crlf = MESSY.replace('\n', "\r\n");
    let wide = |to_bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{crlf}").encode_utf16().flat_map(to_bytes).collect();
    for bytes in [MESSY.into(), format!("\u{feff}{crlf}").into_bytes(), wide(u16::to_le_bytes), wide(u16::to_be_bytes)]
    {
        let mut document = Document::read(&bytes, "test").unwrap();
        for key in [None, Some("aA"), Some("b")] {
            document.set_entry(key, &document.entry(key).unwrap(), Matching::Keys);
        }
        assert_eq!(document.bytes(), bytes);
    }
}

#[test]
fn a_change_keeps_the_spelling_and_the_style_around_it() {
    let mut document = read(&MESSY.replace('\n', "\r\n"));
    document.set_entry(
        Some("b"),
        &json!({ "components": { "Transform": { "translation": [1.5, 7, 3] } } }),
        Matching::Keys,
    );
    document.set_entry(Some("c"), &json!({}), Matching::Keys);
    let expected = MESSY.replace("\n2,", "\n7,").replace("]}}}\n", "]}}},\n\t\t\"c\": {}\n");
    assert_eq!(document.text(), expected.replace('\n', "\r\n"));
}

#[test]
fn the_layout_is_stable_and_keeps_comments() {
    let expected = r#"/* head */
{
  /* k */
  "maquette": 1,

  // people
  "entities": { // open
    "a\u0041": {
      "name": "//no\"" /* in */
    }, // trail

    "b": {
      "components": { "Transform": { "translation": [1.50, 2, 3e0] } }
    }
    // end
  }
}
// tail
"#;
    assert_eq!(String::from_utf8(read(MESSY).formatted()).unwrap(), expected);
    assert_eq!(read(expected).formatted(), expected.as_bytes());
}

#[test]
fn what_cannot_be_edited_safely_is_refused() {
    for text in [
        "[]",
        r#"{ "entities": { "a": 1 } }"#,
        r#"{ "entities": { "a": {}, "a": {} } }"#,
        r#"{ "maquette": 3 }"#,
        "{ half",
    ] {
        assert!(Document::read(text.as_bytes(), "test").unwrap_err().diagnostics()[0].hint.is_some(), "{text}");
    }
}

#[test]
fn differences_go_by_entity_and_field() {
    let old = json!({ "entities": {
        "a": { "components": { "Health": { "now": 1, "max": 2 }, "Hitbox": { "Box": {} } } }, "b": {}, "c": {}, "d": {},
        "e": { "instance": "x", "overrides": { "hat": { "name": "Cap" } } },
    } });
    let new = json!({ "resources": { "Weather": {} }, "entities": {
        "d": {}, "a": { "components": { "Health": { "max": 3, "now": 1.0 }, "Hitbox": { "Sphere": {} } }, "relations": { "DistanceTo": { "d": 1 } } },
        "c": {}, "e": { "instance": "x", "overrides": { "hat": { "patch": { "Health": { "now": 4 } } } } }, "f": { "name": "F" },
    } });
    let found: Vec<String> =
        diff(&read(&old.to_string()), &read(&format!("// new\n{new:#}"))).iter().map(ToString::to_string).collect();
    let expected = [
        "+ .: Weather {}",
        "~ d: reordered",
        "~ a: Health.max 2 → 3",
        r#"~ a: Hitbox {"Box":{}} → {"Sphere":{}}"#,
        "+ a: DistanceTo@d 1",
        "+ e/hat: Health.now (patch) 4",
        r#"- e/hat: name "Cap""#,
        r#"+ f: {"name":"F"}"#,
        "- b: {}",
    ];
    assert_eq!(found, expected);
}
