//! The three-way merge.

use maquette_core::{Library, Memory, Project, document::value_of};
use maquette_tools::merge::merge;
use serde_json::json;

use crate::{Bench, scene};

const BASE: &str = r#"{
  "maquette": 1,
  "entities": {
    // The first.
    "a": { "components": { "Health": { "now": 1, "max": 2 }, "Hitbox": "Off" } },
    "b": {},
    "guard": { "instance": "soldier.scene.json" }
  }
}
"#;

/// The result and its conflicts, which must be the same with the project's types and without.
fn merged(ours: &[(&str, &str)], theirs: &[(&str, &str)]) -> (String, Vec<String>) {
    let side =
        |edits: &[(&str, &str)]| edits.iter().fold(BASE.to_owned(), |text, (old, new)| text.replacen(old, new, 1));
    let ours = side(ours);
    let theirs = side(theirs);
    let bare = Library::open(Project::from_source(Memory::default()).unwrap()).unwrap();
    let [typed, untyped] =
        [Bench::new(json!({ "soldier": { "entities": { "hat": {} } } })).library(), bare].map(|library| {
            let result = merge(&library.skip_unknown(true), &scene("main"), [BASE, &ours, &theirs].map(str::as_bytes));
            let place = |it: &maquette_core::Diagnostic| {
                [&it.entity, &it.component, &it.field].into_iter().flatten().cloned().collect::<Vec<_>>()
            };
            (
                String::from_utf8(result.bytes).unwrap(),
                result.report.diagnostics().iter().map(|it| place(it).join(" ")).collect(),
            )
        });
    assert_eq!(typed, untyped);
    typed
}

/// Resolves every conflict for one side, as a person would.
pub fn keep(text: &str, side: usize) -> String {
    let mut within = None;
    let lines = text.lines().filter(|line| {
        let marker = ["<<<<<<<", "=======", ">>>>>>>"].iter().position(|marker| line.starts_with(marker));
        within = marker.map_or(within, |marker| (marker < 2).then_some(marker));
        marker.is_none() && within.is_none_or(|within| within == side)
    });
    lines.collect::<Vec<_>>().join("\n")
}

#[test]
fn fields_entities_and_comments_of_both_sides_merge() {
    let end = "json\" }\n";
    let ours = [("\"now\": 1", "\"now\": 5"), ("first.", "first.\n    // Ours."), (end, "json\" },\n    \"c\": {}\n")];
    let theirs = [
        ("\"max\": 2", "\"max\": 6"),
        ("first.", "first.\n    // Theirs."),
        (end, "json\" },\n    \"d\": {} // new\n"),
        ("    \"b\": {},\n", ""),
    ];
    let expected = BASE
        .replace("1, \"max\": 2", "5, \"max\": 6")
        .replace("first.", "first.\n    // Ours.\n    // Theirs.")
        .replace("    \"b\": {},\n", "");
    assert_eq!(
        merged(&ours, &theirs),
        (expected.replace(end, "json\" },\n    \"c\": {},\n    \"d\": {} // new\n"), vec![])
    );
}

#[test]
fn a_conflict_is_marked_where_it_stands_and_the_rest_is_merged() {
    let ours = [("\"max\": 2", "\"max\": 3"), ("\"Off\"", "{ \"Box\": {} }"), ("\"now\": 1", "\"now\": 9")];
    let theirs =
        [("\"max\": 2", "\"max\": 4"), ("\"Off\"", "{ \"Sphere\": {} }"), ("\"b\": {}", "\"b\": { \"name\": \"B\" }")];
    let (text, conflicts) = merged(&ours, &theirs);
    assert_eq!(conflicts, ["a Health max", "a Hitbox"]);
    for (side, max, variant) in [(0, 3, "Box"), (1, 4, "Sphere")] {
        let entities = value_of(&keep(&text, side))["entities"].take();
        assert_eq!(
            entities["a"]["components"],
            json!({ "Health": { "now": 9, "max": max }, "Hitbox": { variant: {} } }),
            "{text}"
        );
        assert_eq!(entities["b"]["name"], "B");
    }
}

#[test]
fn a_new_circle_or_dangling_reference_is_a_conflict() {
    let no_b = ("    \"b\": {},\n", "");
    let in_a = "\"a\": {";
    let hatless = ("json\" }", "json\", \"overrides\": { \"hat\": { \"removed\": true } } }");
    for (ours, theirs, expected) in [
        ((in_a, "\"a\": { \"parent\": \"b\","), ("\"b\": {}", "\"b\": { \"parent\": \"a\" }"), &["a", "b"][..]),
        (no_b, (in_a, "\"a\": { \"parent\": \"b\","), &["a", "b"]),
        (("\"Off\"", "\"Off\", \"Patrol\": { \"stops\": [{ \"at\": \"b\" }] }"), no_b, &["a", "b"]),
        (no_b, ("\"b\": {}", "\"b\": { \"name\": \"B\" }"), &["b"]),
        (hatless, ("\"b\": {}", "\"b\": { \"parent\": \"guard/hat\" }"), &["b", "guard"]),
    ] {
        let (text, conflicts) = merged(&[ours], &[theirs]);
        assert_eq!(conflicts, expected, "{text}");
        assert_eq!(value_of(&keep(&text, 0)), value_of(&BASE.replacen(ours.0, ours.1, 1)), "{text}");
        assert_eq!(value_of(&keep(&text, 1)), value_of(&BASE.replacen(theirs.0, theirs.1, 1)), "{text}");
    }
}

#[test]
fn line_ends_former_names_and_a_missing_base_are_no_conflicts() {
    let library = Bench::new(json!({})).library();
    let clean = |sides: [&str; 3]| {
        let result = merge(&library, &scene("main"), sides.map(str::as_bytes));
        result.report.into_result(String::from_utf8(result.bytes).unwrap()).unwrap()
    };
    let former = BASE.replace("max", "maximum");
    let crlf = |text: &str| text.replace('\n', "\r\n");
    assert_eq!(clean([&former, &crlf(BASE), &former.replace(": 2", ": 7")]), crlf(&BASE.replace(": 2", ": 7")));
    assert_eq!(value_of(&clean(["", BASE, &BASE.replace("\"b\"", "\"c\"")]))["entities"].as_object().unwrap().len(), 4);
}

#[test]
fn a_side_that_cannot_be_read_loses_nothing() {
    let result = merge(&Bench::new(json!({})).library(), &scene("main"), [BASE, BASE, "{ half"].map(str::as_bytes));
    let text = String::from_utf8(result.bytes).unwrap();
    assert_eq!(
        (result.report.is_success(), keep(&text, 0), keep(&text, 1)),
        (false, BASE.trim_end().into(), "{ half".into())
    );
}
