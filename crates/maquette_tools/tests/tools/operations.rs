//! Each operation, and the pitfalls of editing.

use maquette_core::{Code, Folder, Source};
use maquette_tools::{Editor, Operation};
use serde_json::{Value, json};

use crate::{Bench, scene};

fn harbour() -> Bench {
    Bench::new(json!({
        "gun": { "components": { "Health": { "now": 1 } }, "entities": { "muzzle": { "components": { "Stats": { "tags": ["a", "b"] } } } } },
        "soldier": { "components": { "Health": { "max": 20 } }, "entities": {
            "hand": {}, "hat": {},
            "gun": { "parent": "hand", "instance": "./gun.scene.json", "patch": { "Health": { "max": 5 } } },
        } },
        "main": { "entities": {
            "pier": { "components": { "Transform": { "translation": [0, 0, 4], "scale": [2, 2, 2] } } },
            "guard": { "instance": "soldier.scene.json" },
            "other": { "instance": "soldier.scene.json" },
        } },
    }))
}

fn set(entity: &str, component: &str, field: &str, value: Value) -> Value {
    json!({ "op": "set", "entity": entity, "component": component, "field": field, "value": value })
}

#[test]
fn editing_something_inherited_writes_an_override_of_just_that() {
    let mut bench = harbour();
    bench
        .edit(json!([
            set("guard/gun", "Health", "max", json!(5)),
            set("guard/gun/muzzle", "Stats", "tags.1", json!("c"))
        ]))
        .unwrap();
    let expected = json!({ "gun": { "patch": { "Health": { "max": 5 } } }, "gun/muzzle": { "patch": { "Stats": { "tags": ["a", "c"] } } } });
    assert_eq!(bench.json("main")["entities"]["guard"]["overrides"], expected);
    assert_eq!(bench.entity("other/gun/muzzle")["Stats"]["tags"], json!(["a", "b"]));
    let listed: Vec<_> =
        bench.editor.overrides(&scene("main"), "guard").unwrap().iter().map(ToString::to_string).collect();
    assert_eq!(listed, ["+ guard/gun: Health.max (patch) 5", r#"+ guard/gun/muzzle: Stats.tags (patch) ["a","c"]"#]);
}

#[test]
fn an_override_outlasts_the_renaming_deleting_and_restoring_of_its_target() {
    let mut bench = harbour();
    let in_soldier = |mut operation: Value| {
        operation["scene"] = "soldier.scene.json".into();
        operation
    };
    let moved = [
        json!({ "op": "rename", "entity": "hat", "name": "Cap" }),
        json!({ "op": "reparent", "entity": "hat", "parent": "hand" }),
    ];
    bench
        .edit(json!([
            set("guard/hat", "Health", "now", json!(3)),
            in_soldier(moved[0].clone()),
            in_soldier(moved[1].clone())
        ]))
        .unwrap();
    assert_eq!(bench.entity("guard/hat")["Health"]["now"], 3);
    bench
        .edit(json!([in_soldier(json!({ "op": "delete", "entity": "hat" })), set("guard", "Health", "now", json!(1))]))
        .unwrap();
    assert!(bench.library().check().report.has(Code::Orphan));
    bench.edit(in_soldier(json!({ "op": "add", "key": "hat" }))).unwrap();
    assert_eq!(bench.entity("guard/hat")["Health"]["now"], 3);
}

#[test]
fn reverting_everything_gives_the_source_again() {
    let mut bench = harbour();
    let original = harbour().json("main");
    bench
        .edit(json!([
            { "op": "add", "name": "Torch", "parent": "guard/hand" },
            { "op": "delete", "entity": "guard/hat" },
            { "op": "remove", "entity": "guard", "component": "Health" },
            { "op": "set", "entity": "guard/gun", "relation": "DistanceTo", "target": "pier", "value": 2 },
            { "op": "reparent", "entity": "guard/gun", "parent": "pier" },
        ]))
        .unwrap();
    bench.edit(json!({ "op": "revert", "entity": "guard/hat", "property": "removed" })).unwrap();
    assert_eq!(bench.entity("guard/hat")["name"], "hat");
    bench.edit(json!({ "op": "revert", "entity": "guard" })).unwrap();
    assert_eq!(bench.json("main"), original);
}

#[test]
fn an_override_applies_to_any_level_and_explain_tells_which() {
    let mut bench = harbour();
    let files = |bench: &mut Bench| -> Vec<String> {
        let fields = bench.editor.explain(&scene("main"), "guard/gun").unwrap().fields.into_iter();
        fields.map(|it| format!("{} {}", it.field, it.file.as_ref().map_or("default", |file| file.stem()))).collect()
    };
    bench.edit(set("guard/gun", "Health", "", json!({ "now": 8, "max": 9 }))).unwrap();
    assert_eq!(files(&mut bench), ["name default", "parent soldier", "now main", "max main"]);
    bench.edit(json!({ "op": "apply", "entity": "guard/gun", "component": "Health", "field": "maximum", "to": "gun.scene.json" })).unwrap();
    assert_eq!(files(&mut bench)[2..], ["now main", "max gun"]);
    bench.edit(json!({ "op": "apply", "entity": "guard" })).unwrap();
    assert_eq!(files(&mut bench)[2..], ["now soldier", "max gun"]);
    assert_eq!(
        (bench.entity("other/gun")["Health"].clone(), bench.json("main")),
        (json!({ "now": 8, "max": 9 }), harbour().json("main"))
    );

    let outward = json!([set("guard/hat", "Follow", "target", json!("pier")), { "op": "apply", "entity": "guard" }]);
    assert!(bench.edit(outward).unwrap_err().to_string().contains("operation 2: the override points at `pier`"));
}

#[test]
fn a_duplicate_points_into_itself_and_at_the_same_things_outside() {
    let patrol = json!({ "stops": [{ "at": "post/guard" }, { "at": "pier" }] });
    let mut bench = Bench::new(json!({ "post": { "entities": { "guard": {} } }, "other": {}, "main": { "entities": {
        "camp": { "components": { "Patrol": patrol }, "relations": { "DistanceTo": { "post": 1, "pier": 2 } } },
        "post": { "parent": "camp", "instance": "./post.scene.json" },
        "pier": {},
    } } }));
    let key = bench.edit(json!({ "op": "duplicate", "entity": "camp" })).unwrap().entities.remove(0).unwrap();
    let addresses = bench.addresses();
    assert!(key.starts_with("camp-") && addresses[4] == key && addresses[5].starts_with("post-"), "{addresses:?}");
    let copy = bench.entity(&key);
    assert_eq!(copy["Patrol"]["stops"], json!([{ "at": addresses[6], "wait": 0 }, { "at": "pier", "wait": 0 }]));
    assert_eq!(
        (&copy["name"], &copy["DistanceTo@pier"], &copy[format!("DistanceTo@{}", addresses[5])]),
        (&json!("camp"), &json!(2), &json!(1))
    );

    let across =
        json!([{ "op": "copy", "entity": "camp" }, { "op": "paste", "scene": "other.scene.json", "key": "camp" }]);
    assert_eq!(bench.edit(across).unwrap().report.diagnostics().len(), 2);
    assert_eq!(bench.load("other").unwrap().entity_count(), 4);
}

#[test]
fn an_inherited_subtree_duplicates_with_its_overrides() {
    let mut bench = harbour();
    bench.edit(json!([set("guard/gun", "Follow", "target", json!("guard/hat")), { "op": "duplicate", "entity": "guard/hand", "key": "third" }])).unwrap();
    let gun = bench.addresses().into_iter().find(|address| address.starts_with("gun-")).unwrap();
    let mut expected = bench.entity("guard/gun");
    expected["parent"] = "third".into();
    assert_eq!((bench.entity(&gun), &bench.entity("third")["parent"]), (expected, &json!("guard")));
}

#[test]
fn reparenting_can_keep_the_place_in_space_and_reordering_works_across_files() {
    let mut bench = harbour();
    bench.edit(json!({ "op": "reparent", "entity": "guard", "parent": "pier", "keep_world": true })).unwrap();
    assert_eq!(
        bench.json("main")["entities"]["guard"]["components"],
        json!({ "Transform": { "translation": [0, 0, -2], "scale": [0.5, 0.5, 0.5] } })
    );
    bench
        .edit(json!([
            { "op": "reorder", "entity": "other", "before": "pier" },
            { "op": "add", "key": "badge", "parent": "other", "before": "other/hat" },
            { "op": "reorder", "entity": "other/hand" },
        ]))
        .unwrap();
    assert_eq!(bench.addresses()[1..5], ["other", "badge", "other/hat", "other/hand"]);
    assert!(
        bench
            .edit(json!({ "op": "reparent", "entity": "pier", "parent": "guard/hand" }))
            .unwrap_err()
            .has(Code::ParentCycle)
    );
}

#[test]
fn extracting_and_unpacking_keep_other_files_and_old_saves_working() {
    let overrides = |prefix: &str| json!({ format!("{prefix}lamp"): { "name": "Lit" }, format!("{prefix}guard/hat"): { "name": "Cap" } });
    let mut bench = Bench::new(json!({
        "soldier": { "entities": { "hat": { "components": { "Follow": { "target": "." } } } } },
        "main": r#"{ "maquette": 1, "entities": {
            "pier": { "components": { "Transform": { "translation": [0, 0, 4] }, "Follow": { "target": "boat", "speed": 2 } } },
            // Always on.
            "lamp": { "parent": "pier" },
            "guard": { "parent": "pier", "instance": "./soldier.scene.json", "overrides": { /* his own */ "hat": { "name": "Hat" } } },
            "boat": { "relations": { "DistanceTo": { "lamp": 1, "guard/hat": 2 } } }
        } }"#,
        "night": { "instance": "main.scene.json", "overrides": overrides("") },
        "save": { "save": true, "entities": { "+level": { "instance": "main.scene.json", "overrides": overrides("") } } },
    }));
    let spawned = bench.spawned();
    for operation in [
        json!({ "op": "unpack", "entity": "guard" }),
        json!({ "op": "extract", "entity": "pier", "to": "props/pier.scene.json" }),
        json!({ "op": "unpack", "entity": "pier" }),
    ] {
        bench.edit(operation).unwrap();
        assert_eq!((bench.spawned(), bench.library().check().report.diagnostics().len()), (spawned.clone(), 0));
        for name in ["night", "save"] {
            let scene = bench.load(name).unwrap();
            assert_eq!(scene.walk().filter(|(row, _)| ["Lit", "Cap"].contains(&scene.name(*row))).count(), 2);
        }
    }
    assert_eq!(
        bench.json("props/pier")["components"],
        json!({ "Transform": {}, "Follow": { "target": null, "speed": 2 } })
    );
    assert!(
        ["props/pier", "main"]
            .iter()
            .all(|name| bench.text(name).contains("Always on") && bench.text(name).contains("his own"))
    );
}

#[test]
fn unknown_data_and_a_missing_prefab_survive_an_edit_elsewhere() {
    let text = r#"{
  "maquette": 1,
  "entities": {
    "pier": { "components": { "Modded": { "x": 1.0 } } },
    "ghost": { "parent": "pier", "instance": "gone.scene.json", "overrides": { "hat": { "removed": true } } },
    "torch": { "parent": "ghost/hand" }
  }
}"#;
    let mut bench = Bench::new(json!({ "main": text }));
    bench.edit(json!([{ "op": "set", "entity": "pier", "component": "Rusty" }, { "op": "rename", "entity": "ghost", "name": "G" }])).unwrap();
    assert_eq!(
        bench.text("main"),
        text.replace("1.0 } }", "1.0 }, \"Rusty\": {} }")
            .replace(r#"{ "parent": "pier""#, r#"{ "name": "G", "parent": "pier""#)
    );
    bench.edit(json!({ "op": "remove", "entity": "pier", "component": "Modded" })).unwrap();
    assert!(!bench.text("main").contains("Modded"));
}

#[test]
fn orphans_are_dropped_on_request() {
    let lost = json!({ "parent": "guard/lost", "before": "guard/lost", "relations": { "DistanceTo": { "guard/lost": 1 } }, "components": { "Follow": { "target": "guard/lost" } } });
    let guard = json!({ "instance": "soldier.scene.json", "remove": ["Rusty", "Health"], "patch": { "Stats": {} }, "overrides": { "lost": { "name": "L" } } });
    let mut bench = Bench::new(json!({ "soldier": {}, "main": { "entities": { "guard": guard, "torch": lost } } }));
    assert!(bench.edit(json!({ "op": "unpack", "entity": "guard" })).is_err());
    bench.edit(json!({ "op": "drop_orphans" })).unwrap();
    let torch = json!({ "parent": "guard", "components": { "Follow": { "target": null } } });
    assert_eq!(
        bench.json("main")["entities"],
        json!({ "guard": { "instance": "soldier.scene.json" }, "torch": torch })
    );
}

#[test]
fn a_list_with_a_fault_changes_nothing_and_says_which() {
    let mut bench = harbour();
    for (operation, code) in [
        (set("guard/gnu", "Health", "max", json!(1)), Code::UnknownEntity),
        (set("guard", "Helth", "max", json!(1)), Code::UnknownType),
        (set("guard", "Health", "", json!({ "mux": 1 })), Code::UnknownField),
        (set("guard", "Health", "max", json!("much")), Code::InvalidValue),
        (set("guard", "Follow", "target", json!("other/gnu")), Code::Orphan),
        (json!({ "op": "place", "instance": "gone.scene.json" }), Code::NotFound),
        (json!({ "op": "place", "instance": "new.scene.json" }), Code::InstanceCycle),
        (json!({ "op": "add", "key": "pier" }), Code::DuplicateEntity),
        (json!({ "op": "extract", "entity": "pier", "to": "gun.scene.json" }), Code::Exists),
        (json!({ "op": "delete", "entity": "pier", "entty": 1 }), Code::InvalidCall),
    ] {
        let report = bench.edit(json!([{ "op": "variant", "to": "new.scene.json" }, operation])).unwrap_err();
        assert!(report.has(code) && report.diagnostics()[0].operation == Some(2), "{report}");
        assert!(report.to_string().contains("]: operation 2: ") && !report.to_string().contains(", so "), "{report}");
        assert!(bench.editor.save().unwrap().is_empty() && !bench.editor.undo());
    }
}

#[test]
fn what_a_required_field_names_cannot_be_deleted() {
    let aims = |at| json!({ "components": { "Aim": { "at": at } } });
    let mut bench = Bench::new(json!({
        "turret": { "components": { "Aim": { "at": "barrel" } }, "entities": { "barrel": {} } },
        "main": { "entities": { "a": aims("b"), "b": {}, "turret": { "instance": "turret.scene.json" } } },
    }));
    bench.files.insert(
        "game.types.json",
        r#"{ "maquette_types": 1, "components": { "Aim": { "struct": { "at": "entity" } } } }"#,
    );
    bench.editor = Editor::open(bench.files.clone()).unwrap();
    for entity in ["b", "turret/barrel"] {
        assert!(bench.edit(json!({ "op": "delete", "entity": entity })).unwrap_err().has(Code::UnknownEntity));
    }
    bench.edit(json!({ "op": "extract", "entity": "a", "to": "a.scene.json" })).unwrap();
    assert_eq!(
        (bench.entity("a")["Aim"].clone(), bench.library().check().report.is_success()),
        (json!({ "at": "b" }), true)
    );
}

#[test]
fn saving_is_all_or_nothing_and_never_overwrites_a_change_on_disk() {
    let folder = tempfile::tempdir().unwrap();
    let source = Folder(folder.path().into());
    let text = r#"{ "maquette": 1, "entities": { "a": {} } }"#;
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    write("main.scene.json", text);
    let mut editor = Editor::open(source.clone()).unwrap();
    editor.apply(&scene("main"), Operation::Extract { entity: "a".into(), to: "new/a.scene.json".into() }).unwrap();
    write("new", "in the way");
    assert!(editor.save().unwrap_err().has(Code::Io));
    assert_eq!((source.list("").unwrap().len(), &**source.read("main.scene.json").unwrap()), (2, text.as_bytes()));
    std::fs::remove_file(folder.path().join("new")).unwrap();
    write("main.scene.json", &text.replace('a', "b"));
    assert!(editor.save().unwrap_err().has(Code::Conflict) && source.read("new/a.scene.json").is_err());
    write("main.scene.json", text);
    assert_eq!(editor.save().unwrap(), ["main.scene.json", "new/a.scene.json"]);
    assert!(editor.undo() && editor.save().is_ok() && source.read("new/a.scene.json").is_err());
}
