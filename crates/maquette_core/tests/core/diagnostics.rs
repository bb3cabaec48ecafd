//! What reports say, and where they point.

use maquette_core::{Code, Diagnostic, Report, Status, limits};

use crate::{codes, library, load, memory, scene};

fn of(members: &str) -> Report {
    load(memory(&[("main.scene.json", &scene(members)), ("p.scene.json", &scene(""))]))
}

#[test]
fn each_fault_has_its_code() {
    let cases = [
        (r#""name": "a", "name": "b""#, "syntax"),
        (r#""entities": { "a": {}, "a": {} }"#, "syntax"),
        (r#""components": { "Health": {}, "Life": {} }"#, "syntax"),
        (r#""components": { "Health": { "max": 1, "maximum": 2 } }"#, "syntax"),
        (r#""components": { "Blob": { "x": 1, "x": 2 } }"#, "syntax"),
        (r#""name": 'a'"#, "syntax"),
        (r#""parent": ".""#, "invalid-scene"),
        (r#""entities": []"#, "invalid-scene"),
        (r#""entities": { "a/b": {} }"#, "invalid-scene"),
        (r#""entities": { "": {} }"#, "invalid-scene"),
        (r#""entities": { "a": { "removed": true } }"#, "invalid-scene"),
        (r#""entities": { "a": { "entities": {} } }"#, "invalid-scene"),
        (r#""entities": { "a": { "overrides": {} } }"#, "invalid-scene"),
        (r#""instance": "p.scene.json", "overrides": { ".": {} }"#, "invalid-scene"),
        (r#""components": { "Health": { "now": 256 } }"#, "invalid-value"),
        (r#""components": { "Health": { "now": 1.5 } }"#, "invalid-value"),
        (r#""components": { "Health": { "max": 1e39 } }"#, "invalid-value"),
        (r#""components": { "Health": { "max": 1e999 } }"#, "invalid-value"),
        (r#""components": { "Transform": { "scale": [1, 1] } }"#, "invalid-value"),
        (r#""components": { "Aim": { "at": "nobody" } }"#, "unknown-entity"),
        (r#""entities": { "a": {}, "b": { "parent": "a/x" } }"#, "unknown-entity"),
        (r#""entities": { "a": { "parent": "a" } }"#, "parent-cycle"),
        (r#""entities": { "a": { "before": "a" } }"#, "orphan"),
        (r#""remove": ["Health"]"#, "orphan"),
        (r#""resources": { "Health": {} }"#, "unknown-type"),
        (r#""depends": ["gone.png"]"#, "not-found"),
    ];
    for (members, code) in cases {
        let report = of(members);
        assert_eq!(codes(&report), [code], "{members}\n{report}");
    }
    assert!(
        of(r#""components": { "Life": { "now": 3.0, "maximum": "NaN" } }, "save": false,"#).diagnostics().is_empty()
    );
}

#[test]
fn a_newer_version_is_refused_by_name_and_alone() {
    let report = load(memory(&[("main.scene.json", r#"{ "entities": { "a": { "future": 1 } }, "maquette": 7 }"#)]));
    assert_eq!(codes(&report), ["invalid-scene"]);
    assert!(report.diagnostics()[0].message.contains("version 7"));
    assert_eq!(codes(&load(memory(&[("main.scene.json", "{}")]))), ["invalid-scene"]);
}

#[test]
fn a_diagnostic_names_its_place_the_way_there_and_a_fix() {
    let inner = "{ // é\r\n  \"maquette\": 1, \"entities\": {\r\n    \"ü\": { \"components\": { \"Health\": { \"mux\": 1 } } } } }";
    let report = load(memory(&[
        (
            "main.scene.json",
            &scene(r#""entities": { "a": { "instance": "mid.scene.json" }, "b": { "instance": "mid.scene.json" } }"#),
        ),
        ("mid.scene.json", &scene(r#""entities": { "gun": { "instance": "in/ner.scene.json" } }"#)),
        ("in/ner.scene.json", inner),
    ]));
    let expected = "\
error[unknown-field]: unknown field `mux`
 --> in/ner.scene.json:3:40
  |
3 |     \"ü\": { \"components\": { \"Health\": { \"mux\": 1 } } } } }
  |                                        ^^^^^
  |
  = note: in entity `ü`, component `Health`, field `mux`
  = note: reached from `gun` in mid.scene.json
  = note: reached from `a` in main.scene.json
  = help: did you mean `max`?
";
    assert_eq!(report.to_string(), expected);
}

#[test]
fn places_after_the_entities_are_right_too() {
    let text = "{ \"entities\": { \"a\": { \"name\": \"x\" } },\n\"maquette\": 1,\n\"nmae\": \"y\" }";
    let report = load(memory(&[("main.scene.json", text)]));
    assert_eq!((report.diagnostics()[0].line, report.diagnostics()[0].column), (Some(3), Some(1)));
}

#[test]
fn a_cycle_is_shown_whole() {
    let instance = |of: &str| scene(&format!(r#""instance": "{of}.scene.json""#));
    let report = load(memory(&[
        ("main.scene.json", &instance("a")),
        ("a.scene.json", &instance("b")),
        ("b.scene.json", &instance("a")),
    ]));
    assert!(report.to_string().contains("a.scene.json → b.scene.json → a.scene.json"));
    let report = of(r#""entities": { "a": { "parent": "b" }, "b": { "parent": "c" }, "c": { "parent": "a" } }"#);
    assert!(report.to_string().contains("a → b → c → a"));
}

#[test]
fn a_broken_source_causes_no_errors_in_what_refers_into_it() {
    let report = of(
        r#""entities": { "a": { "instance": "gone.scene.json", "patch": { "Health": {} }, "overrides": { "x": {} } }, "b": { "parent": "a/x" } }"#,
    );
    assert_eq!(codes(&report), ["not-found"]);
}

#[test]
fn unknown_types_and_fields_can_be_skipped() {
    let files =
        memory(&[("main.scene.json", &scene(r#""components": { "Mana": 1, "Health": { "now": 1, "old": 2 } }"#))]);
    let loaded = library(files).skip_unknown(true).load("main.scene.json").unwrap();
    assert_eq!((codes(&loaded.report), loaded.scene.values(0).count()), (vec!["unknown-type", "unknown-field"], 1));
}

#[test]
fn a_full_report_still_shows_its_errors() {
    let orphans: String = (0..1500).map(|n| format!(r#""e{n}": {{ "remove": ["Health"] }},"#)).collect();
    let report = of(&format!(r#""entities": {{ {orphans} "last": {{ "parent": "nobody" }} }}"#));
    assert!(report.is_truncated() && report.has(Code::UnknownEntity));
    assert_eq!(report.diagnostics().len(), limits::DIAGNOSTICS);
}

#[test]
fn merging_keeps_the_worst_status_and_every_diagnostic() {
    let mut report = Report::from(Diagnostic::warning(Code::Orphan, "a"));
    assert!(report.is_success());
    report.merge(Report::cancelled());
    assert_eq!((report.status(), report.is_success()), (Status::Cancelled, false));
    report.merge(Diagnostic::error(Code::Io, "b").caused_by(&std::io::Error::other("disk \x1b[2J")).into());
    assert_eq!((report.status(), codes(&report)), (Status::Failed, vec!["orphan", "io"]));
    assert!(report.to_string().contains("caused by: disk") && !report.to_string().contains('\x1b'));
}

#[test]
fn check_excuses_a_required_field_that_every_placement_sets() {
    let check = |main: &str| {
        let files = memory(&[
            ("turret.scene.json", &scene(r#""components": { "Aim": {} }"#)),
            ("main.scene.json", &scene(main)),
        ]);
        codes(&library(files).check().report)
    };
    let aimed = r#""a": { "instance": "turret.scene.json", "patch": { "Aim": { "at": "." } } }"#;
    assert!(check(&format!(r#""entities": {{ {aimed} }}"#)).is_empty());
    assert_eq!(
        check(&format!(r#""entities": {{ {aimed}, "b": {{ "instance": "turret.scene.json" }} }}"#)),
        ["invalid-value"]
    );
    assert_eq!(
        check(&format!(r#""entities": {{ {aimed} }}, "components": {{ "Door": "turret.scene.json" }}"#)),
        ["invalid-value"]
    );
    assert_eq!(check(""), ["invalid-value"]);
}

#[test]
fn what_a_program_needs_of_a_message_is_in_a_field() {
    let first = |members: &str| {
        let files = memory(&[("main.scene.json", &scene(members)), ("empty.scene.json", r#"{ "maquette": 1 }"#)]);
        load(files).diagnostics()[0].clone()
    };
    let circle = first(r#""entities": { "a → b": { "parent": "c: d" }, "c: d": { "parent": "a → b" } }"#);
    assert_eq!(circle.cycle, ["a → b", "c: d"]);
    assert_eq!(first(r#""instance": "main.scene.json""#).cycle, ["main.scene.json"]);

    let orphan = first(r#""instance": "empty.scene.json", "overrides": { "x, so é": {} }"#);
    assert_eq!(orphan.message, "`empty.scene.json` has no entity `x, so é`, so this override is skipped");
    assert_eq!(orphan.problem(), "`empty.scene.json` has no entity `x, so é`");
    assert_eq!(orphan.consequence.as_deref(), Some("this override is skipped"));
    assert_eq!((orphan.end_line, orphan.end_column), (orphan.line, orphan.column.map(|start| start + 9)));
}

#[test]
fn each_missing_field_is_named_once_however_often_its_prefab_is_placed() {
    let types =
        r#"{ "maquette_types": 1, "components": { "Rope": { "struct": { "from": "entity", "to": "entity" } } } }"#;
    let main = r#""entities": { "a": { "instance": "p.scene.json" }, "b": { "instance": "p.scene.json",
        "components": { "Health": {} } } }"#;
    let rope = scene(r#""components": { "Rope": {} }"#);
    let files = memory(&[("rope.types.json", types), ("p.scene.json", &rope), ("main.scene.json", &scene(main))]);
    let report = library(files).check().report;
    let fields: Vec<_> = report.diagnostics().iter().map(|it| it.field.as_deref()).collect();
    assert_eq!(fields, [Some("from"), Some("to")], "{report}");
}
