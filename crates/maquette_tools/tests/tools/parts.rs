//! An operation touches just the part that it names, and keeps its meaning between the versions of the format.

use std::collections::BTreeMap;

use maquette_core::Memory;
use maquette_tools::Editor;
use serde_json::{Value, json};

use crate::{Bench, scene};

/// Scenes go by their stems, and other files by their names.
fn project(content: Value) -> Bench {
    let types = json!({ "maquette_types": 1,
        "types": { "Drop": { "struct": { "item": "string", "odds": "i32", "count": "i32" } } },
        "components": {
            "Stats": { "struct": { "of": { "map": "i32" }, "at": { "array": ["i32", 3] } } },
            "Loot": { "struct": { "drops": { "list": "Drop", "keyed": "item" }, "tags": { "list": "string" } } },
            "Route": { "struct": { "stops": { "list": { "struct": { "wait": "i32", "x": "i32" } } } } },
            "Tiles": { "map": "i32", "key": { "array": ["i32", 2] } },
            "Gear": { "struct": { "parts": { "list": { "asset": "scene", "usage": "instantiate" } } } },
    } });
    let files = Memory::default().with("game.types.json", types.to_string());
    for (name, file) in content.as_object().unwrap() {
        files.insert(if name.contains('.') { name.clone() } else { scene(name).to_string() }, file.to_string());
    }
    Bench { editor: Editor::open(files.clone()).unwrap(), files }
}

/// A prefab `orc` with these components, and its instance `orc` in `main` with this patch.
fn orc(version: u32, components: Value, patch: Value) -> Bench {
    project(json!({
        "orc": { "maquette": version, "components": components },
        "main": { "maquette": version, "entities": { "orc": { "instance": "orc.scene.json", "patch": patch } } },
    }))
}

/// An operation on the entity `orc`, at a path such as `Stats.of.str`.
fn on(op: &str, path: &str, more: Value) -> Value {
    let (component, field) = path.split_once('.').unwrap_or((path, ""));
    let mut operation = json!({ "op": op, "entity": "orc", "component": component, "field": field });
    operation.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());
    operation
}

fn set(path: &str, value: Value) -> Value {
    on("set", path, json!({ "value": value }))
}

fn patch(bench: &Bench) -> Value {
    bench.json("main")["entities"]["orc"]["patch"].take()
}

/// The file that set each part of `orc`, by its path.
fn origins(bench: &mut Bench) -> BTreeMap<String, String> {
    let fields = bench.editor.explain(&scene("main"), "orc").unwrap().fields.into_iter();
    let origin = |it: maquette_tools::Provenance| {
        Some((format!("{}.{}", it.component?, it.field), it.file.map_or("default".into(), |file| file.stem().into())))
    };
    fields.filter(|it| !it.is_removed).filter_map(origin).collect()
}

#[test]
fn the_other_keys_of_a_map_follow_the_prefab() {
    let mut bench = orc(1, json!({ "Stats": { "of": { "str": 1, "dex": 1 } } }), json!({}));
    bench.edit(set("Stats.of.str", json!(5))).unwrap();
    let change = json!({ "scene": "orc.scene.json", "entity": ".", "value": { "dex": 9, "luck": 2 } });
    bench.edit(on("set", "Stats.of", change)).unwrap();
    assert_eq!(bench.entity("orc")["Stats"]["of"], json!({ "str": 5, "dex": 9, "luck": 2 }));
    // Only the file that needs it is raised.
    assert_eq!([&bench.json("main")["maquette"], &bench.json("orc")["maquette"]], [2, 1]);
}

#[test]
fn one_field_of_a_material_is_set_explained_and_reverted_alone() {
    let material = json!({ "base_color": "#404040", "metallic": 1 });
    let mut bench = orc(1, json!({ "Material": material }), json!({}));
    let in_prefab = json!({ "scene": "orc.scene.json", "entity": ".", "value": "#00ff00" });
    bench
        .edit(json!([on("set", "Material.base_color", in_prefab), set("Material.base_color", json!("#ff0000"))]))
        .unwrap();
    assert_eq!(bench.json("orc")["components"]["Material"], json!({ "base_color": "#00ff00", "metallic": 1 }));
    assert_eq!(patch(&bench), json!({ "Material": { "base_color": "#ff0000" } }));
    assert_eq!(bench.entity("orc")["Material"]["metallic"], 1);
    let found = origins(&mut bench);
    assert_eq!([&found["Material.base_color"], &found["Material.metallic"]], ["main", "orc"]);
    bench.edit(on("revert", "Material.base_color", json!({}))).unwrap();
    assert_eq!(patch(&bench), Value::Null);
}

#[test]
fn a_patch_of_a_material_keeps_the_rest_only_in_version_2() {
    for (version, metallic) in [(1, Value::Null), (2, json!(1))] {
        let bench =
            orc(version, json!({ "Material": { "metallic": 1 } }), json!({ "Material": { "base_color": "#ff0000" } }));
        assert_eq!(bench.entity("orc")["Material"]["metallic"], metallic);
    }
}

#[test]
fn a_field_set_over_a_file_keeps_what_the_file_has() {
    let mut bench = project(json!({
        "steel.asset.json": { "maquette": 2, "type": "StandardMaterial", "value": { "metallic": 1 } },
        "main": { "maquette": 2, "entities": { "orc": { "components": { "Material": "steel.asset.json" } } } },
    }));
    bench.edit(set("Material.unlit", json!(true))).unwrap();
    assert_eq!(bench.entity("orc")["Material"], json!({ "metallic": 1, "unlit": true }));
}

#[test]
fn a_value_from_a_material_file_is_explained_by_that_file() {
    let mut bench = project(json!({
        "steel.asset.json": { "maquette": 2, "type": "StandardMaterial", "value": { "metallic": 1 } },
        "orc": { "maquette": 2, "components": { "Material": "steel.asset.json" } },
        "main": { "maquette": 2, "entities": { "orc": { "instance": "orc.scene.json", "patch": { "Material": { "unlit": true } } } } },
    }));
    let fields = bench.editor.explain(&scene("main"), "orc").unwrap().fields;
    let file_of = |name: &str| fields.iter().find(|it| it.field == name).unwrap().file.clone().unwrap().to_string();
    assert_eq!([file_of("metallic"), file_of("unlit")], ["steel.asset.json", "main.scene.json"]);
}

#[test]
fn a_material_file_that_becomes_a_copy_draws_a_warning() {
    let in_prefab = json!({ "scene": "orc.scene.json", "entity": ".", "value": true });
    for (operation, warnings) in [
        (on("apply", "Material.unlit", json!({})), 1),
        (json!({ "op": "apply", "entity": "orc" }), 1),
        (json!({ "op": "unpack", "entity": "orc" }), 1),
        (on("set", "Material.unlit", in_prefab), 1),
        (set("Material.metallic", json!(0)), 0),
    ] {
        let mut bench = orc(2, json!({ "Material": "./steel.asset.json" }), json!({ "Material": { "unlit": true } }));
        let steel = json!({ "maquette": 2, "type": "StandardMaterial", "value": { "metallic": 1 } });
        bench.files.insert("steel.asset.json", steel.to_string());
        let report = bench.edit(operation).unwrap().report;
        assert_eq!(report.diagnostics().len(), warnings, "{report}");
        let text = report.to_string();
        assert!(warnings == 0 || (text.contains("`steel.asset.json`") && text.contains("no longer follows")), "{text}");
    }
}

#[test]
fn removing_one_part_leaves_the_list_and_the_map() {
    let components = json!({ "Route": { "stops": [{ "x": 1, "wait": 2 }, { "x": 5 }] }, "Stats": { "of": { "gold": 3, "gem": 1 } } });
    let mut bench = project(json!({ "main": { "maquette": 1, "entities": { "orc": { "components": components } } } }));
    bench
        .edit(json!([on("remove", "Route.stops.0.wait", json!({})), on("remove", "Stats.of.gem", json!({}))]))
        .unwrap();
    let left = json!({ "Route": { "stops": [{ "x": 1 }, { "x": 5 }] }, "Stats": { "of": { "gold": 3 } } });
    assert_eq!(bench.json("main"), json!({ "maquette": 1, "entities": { "orc": { "components": left } } }));
    assert!(bench.edit(on("remove", "Stats.of.gem", json!({}))).is_err());
}

#[test]
fn one_key_and_one_axis_are_reverted_or_applied_alone() {
    for (op, strength, y) in [("revert", 1, 0), ("apply", 5, 2)] {
        let mut bench = orc(
            1,
            json!({ "Stats": { "of": { "str": 1, "dex": 1, "wit": 1 } }, "Transform": {} }),
            json!({ "Stats": { "of": { "str": 5, "dex": 6 } }, "Transform": { "translation": [1, 2, 3] } }),
        );
        bench.edit(json!([on(op, "Stats.of.str", json!({})), on(op, "Transform.translation.y", json!({}))])).unwrap();
        let orc = bench.entity("orc");
        assert_eq!(orc["Stats"]["of"], json!({ "str": strength, "dex": 6 }));
        assert_eq!(orc["Transform"]["translation"], json!([1, y, 3]));
        assert_eq!(patch(&bench)["Transform"], json!({ "translation": { "x": 1, "z": 3 } }));
        assert_eq!(bench.json("orc")["components"]["Stats"]["of"], json!({ "str": strength, "dex": 1, "wit": 1 }));
    }
}

#[test]
fn an_address_by_position_stays_with_its_instance_when_the_list_changes() {
    let mut bench = project(json!({
        "gun": { "maquette": 1 },
        "shield": { "maquette": 1 },
        "orc": { "maquette": 1, "components": { "Gear": { "parts": ["gun.scene.json"] } } },
        "main": { "maquette": 1, "entities": {
            "orc": { "instance": "orc.scene.json", "overrides": { "@Gear.parts.0": { "name": "Betsy" } } },
            "scope": { "parent": "orc/@Gear.parts.0" },
        } },
    }));
    let parts = json!({ "scene": "orc.scene.json", "entity": ".", "value": ["shield.scene.json", "gun.scene.json"] });
    bench.edit(on("set", "Gear.parts", parts)).unwrap();
    assert_eq!(bench.entity("scope")["parent"], "orc/@Gear.parts.gun");
    assert_eq!(bench.entity("orc/@Gear.parts.gun")["name"], "Betsy");
}

#[test]
fn an_address_of_a_repeat_is_never_handed_to_another_item() {
    let gun = "gun.scene.json";
    let bench = |uses: Value| {
        let mut entity = json!({ "instance": "orc.scene.json" });
        entity.as_object_mut().unwrap().extend(uses.as_object().unwrap().clone());
        project(json!({
            "gun": { "maquette": 2 },
            "shield": { "maquette": 2 },
            "orc": { "maquette": 2, "components": { "Gear": { "parts": [gun, gun, "shield.scene.json"] } } },
            "main": { "maquette": 2, "entities": { "orc": entity, "other": { "instance": "orc.scene.json" } } },
        }))
    };
    let on_parts = |op: &str, more: Value| on(op, "Gear.parts", more);
    let with = |mut edit: Value, key: &str, value: &str| {
        edit[key] = value.into();
        edit
    };
    let in_prefab = |edit: Value| with(with(edit, "scene", "orc.scene.json"), "entity", ".");
    let is_refused = |mut bench: Bench, edit: Value| {
        let before = [bench.text("main"), bench.text("orc")];
        let Err(refusal) = bench.edit(edit) else { return false };
        assert!(refusal.diagnostics()[0].message.contains("the same item"), "{refusal}");
        bench.editor.save().unwrap();
        assert_eq!([bench.text("main"), bench.text("orc")], before);
        true
    };
    let named = |key: &str| bench(json!({ "overrides": { key: { "name": "Betsy" } } }));
    for (edit, shifts) in [
        (on_parts("add_item", json!({ "value": gun, "before": 0 })), true),
        (on_parts("remove_item", json!({ "item": 0 })), true),
        (on_parts("move_item", json!({ "item": 0 })), true),
        (on_parts("move_item", json!({ "item": 1, "before": 0 })), true),
        (on("remove", "Gear.parts.0", json!({})), true),
        (set("Gear.parts.0", json!("")), true),
        (on_parts("add_item", json!({ "value": gun })), false),
        (on_parts("move_item", json!({ "item": 1 })), false),
        (on_parts("move_item", json!({ "item": 2, "before": 0 })), false),
        (on_parts("remove_item", json!({ "item": 2 })), false),
    ] {
        for key in ["@Gear.parts.gun", "@Gear.parts.gun~2"] {
            assert_eq!(is_refused(named(key), edit.clone()), shifts, "{edit}");
            assert_eq!(is_refused(named(key), in_prefab(edit.clone())), shifts, "{edit}");
            assert!(!is_refused(named(key), with(edit.clone(), "entity", "other")), "{edit}");
        }
    }
    let mut parent = bench(json!({}));
    parent.edit(json!({ "op": "add", "name": "Scope", "parent": "orc/@Gear.parts.gun~2" })).unwrap();
    assert!(is_refused(parent, in_prefab(on_parts("remove_item", json!({ "item": 0 })))));
    let third = json!({ "patch": { "Gear": { "parts": { "$add": [gun] } } }, "overrides": { "@Gear.parts.gun~3": { "name": "Own" } } });
    assert!(is_refused(bench(third), in_prefab(on_parts("add_item", json!({ "value": gun })))));
}

#[test]
fn only_a_list_without_keys_is_advised_to_get_them() {
    let loot = json!({ "drops": [{ "item": "axe" }, { "item": "bone" }], "tags": ["a", "b"] });
    let mut bench = orc(2, json!({ "Loot": loot }), json!({}));
    for (list, is_advised) in [("Loot.drops", false), ("Loot.tags", true)] {
        let report = bench.edit(on("move_item", list, json!({ "item": 0 }))).unwrap().report;
        assert_eq!(report.diagnostics()[0].hint.as_ref().unwrap().contains("`keyed`"), is_advised);
    }
}

#[test]
fn items_are_added_and_removed_by_edits_and_moved_in_a_list_of_its_own() {
    let loot = json!({ "drops": [{ "item": "axe" }, { "item": "bone" }], "tags": ["a", "b"] });
    let mut bench = orc(2, json!({ "Loot": loot }), json!({}));
    let edits = json!([
        on("add_item", "Loot.drops", json!({ "value": { "item": "gem" } })),
        on("remove_item", "Loot.drops", json!({ "item": "bone" })),
        set("Loot.drops.0.odds", json!(3)),
        on("add_item", "Loot.tags", json!({ "value": "c" })),
        on("remove_item", "Loot.tags", json!({ "item": 0 })),
    ]);
    assert!(bench.edit(edits).unwrap().report.diagnostics().is_empty());
    let drops = json!({ "$remove": ["bone"], "axe": { "odds": 3 }, "$add": [{ "item": "gem" }] });
    assert_eq!(patch(&bench)["Loot"], json!({ "drops": drops, "tags": { "$remove": ["a"], "$add": ["c"] } }));
    let found = origins(&mut bench);
    assert_eq!([&found["Loot.tags.0"], &found["Loot.tags.1"], &found["Loot.drops.gem.item"]], ["orc", "main", "main"]);

    assert!(bench.edit(on("add_item", "Loot.drops", json!({ "value": { "item": "axe" } }))).is_err());
    assert!(bench.edit(on("remove_item", "Loot.tags", json!({ "item": 2 }))).is_err());
    bench.edit(on("remove_item", "Loot.drops", json!({ "item": "gem" }))).unwrap();
    assert_eq!(patch(&bench)["Loot"]["drops"], json!({ "$remove": ["bone"], "axe": { "odds": 3 } }));
    let moved = bench.edit(on("move_item", "Loot.tags", json!({ "item": 1, "before": 0 }))).unwrap();
    assert_eq!((moved.report.diagnostics().len(), &patch(&bench)["Loot"]["tags"]), (1, &json!(["c", "b"])));
}

#[test]
fn a_position_in_an_inherited_list_makes_it_the_files_own_with_one_note() {
    let mut bench = orc(2, json!({ "Route": { "stops": [{ "x": 1 }, { "x": 5 }] } }), json!({}));
    let applied = bench.edit(json!([set("Route.stops.1.wait", json!(2)), set("Route.stops.0.x", json!(7))])).unwrap();
    let [note] = applied.report.diagnostics() else { panic!("{}", applied.report) };
    assert!(note.hint.as_ref().unwrap().contains("`keyed`"));
    assert!(bench.edit(on("apply", "Route.stops.0.x", json!({}))).is_err());
    bench.edit(on("revert", "Route.stops.0.x", json!({}))).unwrap();
    assert_eq!(bench.entity("orc")["Route"]["stops"], json!([{ "wait": 0, "x": 1 }, { "wait": 2, "x": 5 }]));
}

#[test]
fn short_spellings_stay_and_rotations_go_into_degrees() {
    let mut bench = orc(2, json!({ "Transform": {} }), json!({ "Transform": { "scale": 2 } }));
    let half = std::f32::consts::FRAC_1_SQRT_2;
    bench.edit(set("Transform", json!({ "scale": [3, 3, 3], "rotation": [0, half, 0, half] }))).unwrap();
    assert_eq!(patch(&bench)["Transform"], json!({ "scale": 3, "rotation": { "degrees": [0, 90, 0] } }));
    bench.edit(set("Transform.scale.y", json!(1))).unwrap();
    assert_eq!(patch(&bench)["Transform"]["scale"], json!([3, 1, 3]));
}

#[test]
fn values_keep_their_meaning_between_files_of_both_versions() {
    for (inner, outer) in [(1, 1), (1, 2), (2, 1), (2, 2)] {
        for operations in [
            json!({ "op": "unpack", "entity": "orc" }),
            json!({ "op": "apply", "entity": "orc" }),
            json!({ "op": "extract", "entity": "orc", "to": "new.scene.json" }),
            json!([
                { "op": "copy", "scene": "orc.scene.json", "entity": "pet" },
                { "op": "paste", "parent": "orc" },
                { "op": "delete", "entity": "orc/pet" },
            ]),
        ] {
            let pet = json!({ "instance": "base.scene.json", "patch": { "Stats": { "of": { "b": 2 } } } });
            let changes = json!({ "Stats": { "of": { "c": 3 } } });
            let mut bench = project(json!({
                "base": { "maquette": 1, "components": { "Stats": { "of": { "$a": 1 } } } },
                "orc": { "maquette": inner, "instance": "base.scene.json", "entities": { "pet": pet } },
                "main": { "maquette": outer, "entities": { "orc": { "instance": "orc.scene.json", "patch": changes } } },
            }));
            let before = bench.spawned();
            bench.edit(operations.clone()).unwrap();
            assert_eq!(bench.spawned(), before, "{operations} from version {inner} and {outer}");
        }
    }
}

#[test]
fn a_value_of_unknown_type_is_not_applied_across_versions() {
    let instance = json!({ "instance": "orc.scene.json", "components": { "Mystery": { "of": { "a": 1 } } } });
    let mut bench =
        project(json!({ "orc": { "maquette": 2 }, "main": { "maquette": 1, "entities": { "orc": instance } } }));
    let refusal = bench.edit(json!({ "op": "apply", "entity": "orc" })).unwrap_err();
    assert!(refusal.to_string().contains("cannot be respelled"), "{refusal}");
}

#[test]
fn a_key_that_is_no_text_is_named_by_its_json() {
    let mut bench = orc(2, json!({ "Tiles": [[[0, 0], 1], [[1, 2], 2]] }), json!({}));
    bench.edit(json!([set("Tiles.[1, 2]", json!(5)), on("remove", "Tiles.[0,0]", json!({}))])).unwrap();
    assert_eq!(patch(&bench)["Tiles"], json!({ "$remove": [[0, 0]], "$set": [[[1, 2], 5]] }));
    bench.edit(on("revert", "Tiles.[0,0]", json!({}))).unwrap();
    assert_eq!(bench.entity("orc")["Tiles"], json!([[[0, 0], 1], [[1, 2], 5]]));
}

#[test]
fn apply_moves_added_children_and_what_points_at_them_follows() {
    let mut bench = project(json!({
        "orc": { "maquette": 2, "entities": { "hat": {} } },
        "main": { "maquette": 1, "entities": {
            "orc": { "instance": "orc.scene.json" },
            "hat": { "parent": "orc", "components": { "Stats": { "of": { "$a": 1 } } } },
            "feather": { "parent": "hat" },
        } },
    }));
    let before = bench.spawned();
    bench.edit(json!({ "op": "apply", "entity": "orc" })).unwrap();
    assert_eq!(bench.spawned(), before);
    assert_eq!(bench.addresses(), [".", "orc", "orc/hat", "orc/hat.2", "orc/feather"]);
    assert_eq!(bench.json("main")["moved"]["hat"], "orc/hat.2");
}

#[test]
fn explain_names_the_argument_that_set_a_part() {
    let target = json!({ "component": "Stats", "field": "of.str" });
    let mut bench = project(json!({
        "orc": { "maquette": 2, "components": { "Stats": { "of": { "dex": 1 } } }, "params": { "might": { "sets": [target] } } },
        "main": { "maquette": 2, "entities": { "orc": { "instance": "orc.scene.json", "args": { "might": 9 } } } },
    }));
    let fields = bench.editor.explain(&scene("main"), "orc").unwrap().fields;
    let set_by_arguments: Vec<_> =
        fields.iter().filter_map(|it| Some((&*it.field, &*it.argument.as_ref()?.name))).collect();
    assert_eq!(set_by_arguments, [("of.str", "might")]);
}

/// The oracle: each number of `orc` by its path, read from what is composed with nothing but plain JSON.
fn numbers(bench: &Bench) -> BTreeMap<String, i64> {
    let orc = bench.entity("orc");
    let mut all = BTreeMap::new();
    let mut add = |path: String, value: &Value| all.insert(path, value.as_i64().unwrap());
    for (key, value) in orc["Stats"]["of"].as_object().unwrap() {
        add(format!("Stats.of.{key}"), value);
    }
    for (axis, value) in ["x", "y", "z"].iter().zip(orc["Stats"]["at"].as_array().unwrap()) {
        add(format!("Stats.at.{axis}"), value);
    }
    for drop in orc["Loot"]["drops"].as_array().unwrap() {
        for field in ["odds", "count"] {
            add(format!("Loot.drops.{}.{field}", drop["item"].as_str().unwrap()), &drop[field]);
        }
    }
    all
}

/// Every number that is written is another, and its thousands tell its file. So a value proves its own origin.
#[test]
fn an_operation_on_one_part_leaves_the_value_and_the_origin_of_every_other() {
    const FILES: [&str; 3] = ["orc", "variant", "main"];
    let mut state = 1u64;
    let mut below = |bound: usize| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % bound
    };
    for case in 0..60 {
        let mut content = json!({});
        for (depth, name) in FILES.into_iter().enumerate() {
            let n = |offset: usize| 1000 * (depth + 1) + offset;
            let item = |key: &str, offset| json!({ "item": key, "odds": n(offset), "count": n(offset + 1) });
            let version = 1 + below(2);
            let mut maps = vec![json!({ "a": n(1), "b": n(2), "c": n(3) }), json!({ "b": n(2), "d": n(4) })];
            if version == 2 {
                maps.extend([json!({ "$replace": { "a": n(1), "e": n(5) } }), json!({ "$remove": ["a"], "c": n(3) })]);
            }
            let vectors = [json!([n(6), n(7), n(8)]), json!({ "y": n(7) }), json!({ "0": n(6), "z": n(8) })];
            let lists = [
                json!([item("p", 10), item("q", 12), item("r", 14)]),
                json!([item("p", 10), item("s", 16)]),
                json!({ "$remove": ["q"], "$add": [item("t", 18)] }),
                json!({ "p": { "odds": n(10) } }),
            ];
            let mut choose = |all: &[Value]| all[if depth == 0 { 0 } else { below(all.len()) }].clone();
            let values = json!({ "Stats": { "of": choose(&maps), "at": choose(&vectors) }, "Loot": { "drops": choose(&lists) } });
            content[name] = match name {
                "orc" => json!({ "components": values }),
                "variant" => json!({ "instance": "orc.scene.json", "patch": values }),
                _ => json!({ "entities": { "orc": { "instance": "variant.scene.json", "patch": values } } }),
            };
            content[name]["maquette"] = version.into();
        }
        let mut bench = project(content.clone());
        let mut expected = numbers(&bench);
        let path = expected.keys().nth(below(expected.len())).unwrap().clone();
        let was_own = expected[&path] / 1000 == 3;
        let mut files: BTreeMap<_, _> =
            expected.iter().map(|(at, it)| (at.clone(), FILES[*it as usize / 1000 - 1])).collect();
        let holder = if path.starts_with("Loot") { path.rsplit_once('.').unwrap().0 } else { &path };
        let operation = match below(4) {
            0 if !path.starts_with("Stats.at") => {
                expected.retain(|at, _| !at.starts_with(holder));
                on("remove", holder, json!({}))
            }
            1 => {
                expected.remove(&path);
                on("revert", &path, json!({}))
            }
            2 if was_own => {
                let to = FILES[below(2)];
                files.insert(path.clone(), to);
                on("apply", &path, json!({ "to": scene(to) }))
            }
            _ => {
                expected.insert(path.clone(), 3999);
                files.insert(path.clone(), "main");
                set(&path, json!(3999))
            }
        };
        let context = format!("case {case}: {operation} on {content}");
        if let Err(refusal) = bench.edit(operation.clone()) {
            // A field of an item cannot go to a file that lacks the item.
            assert!(
                operation["op"] == "apply" && path.starts_with("Loot") && !path.contains(".p."),
                "{context}\n{refusal}"
            );
            continue;
        }
        let mut actual = numbers(&bench);
        if operation["op"] == "revert" {
            assert!(actual.remove(&path).is_none_or(|value| value < 3000), "{context}");
        }
        assert_eq!(actual, expected, "{context}");
        let found = origins(&mut bench);
        for at in expected.keys() {
            // A vector whose axes agree is explained as one.
            assert_eq!(found.get(at).or(found.get("Stats.at")).unwrap(), files[at], "{at} in {context}");
        }
    }
}

#[test]
fn explain_names_what_a_file_removes() {
    let components = json!({ "Loot": { "drops": [{ "item": "axe" }], "tags": ["a", "b"] } });
    for (edit, field, value) in [
        (json!({ "tags": { "$remove": ["a"] } }), "tags", json!(["a"])),
        (json!({ "tags": { "$remove": ["a", "b"] } }), "tags", json!(["a", "b"])),
        (json!({ "tags": { "$remove": ["a", "b"], "$add": ["c"] } }), "tags", json!(["a", "b"])),
        (json!({ "drops": { "$remove": ["axe"] } }), "drops.axe", Value::Null),
    ] {
        let mut bench = orc(2, components.clone(), json!({ "Loot": edit }));
        let fields = bench.editor.explain(&scene("main"), "orc").unwrap().fields;
        let removed: Vec<_> = fields.iter().filter(|it| it.is_removed).map(|it| (&*it.field, &it.value)).collect();
        assert_eq!(removed, [(field, &value)], "{edit}");
    }
}

#[test]
fn an_item_that_is_removed_and_added_again_is_applied_without_a_rest() {
    let bench = |item: &str| {
        let loot = json!({ "drops": [{ "item": "axe", "count": 2 }, { "item": "bone", "count": 2 }] });
        let again = json!({ "$remove": [item], "$add": [{ "item": item, "odds": 5 }] });
        orc(2, json!({ "Loot": loot }), json!({ "Loot": { "drops": again } }))
    };
    for (item, path, rest) in [
        ("axe", "Loot", Value::Null),
        ("axe", "Loot.drops", Value::Null),
        ("axe", "Loot.drops.axe", Value::Null),
        ("bone", "Loot.drops.bone", Value::Null),
        ("bone", "Loot.drops.bone.odds", json!({ "Loot": { "drops": { "bone": { "count": 0 } } } })),
    ] {
        let mut bench = bench(item);
        let before = bench.spawned();
        bench.edit(on("apply", path, json!({}))).unwrap();
        assert_eq!((bench.spawned(), patch(&bench)), (before, rest), "{path}");
    }
    // The axe has moved to the end, and only an item that is written whole can stand there.
    let mut bench = bench("axe");
    let refusal = bench.edit(on("apply", "Loot.drops.axe.odds", json!({}))).unwrap_err();
    assert!(refusal.to_string().contains("the whole item") && bench.editor.unsaved().is_empty(), "{refusal}");
}

#[test]
fn an_argument_is_applied_to_a_variant_that_spells_its_field_in_another_way() {
    let height = json!({ "sets": [{ "component": "Stats", "field": "at.y" }] });
    let mut bench = project(json!({
        "orc": { "maquette": 2, "components": { "Stats": {} }, "params": { "height": height } },
        "tall": { "maquette": 2, "instance": "orc.scene.json", "patch": { "Stats": { "at": { "1": 4 } } } },
        "main": { "maquette": 2, "entities": { "orc": { "instance": "tall.scene.json", "args": { "height": 9 } } } },
    }));
    bench.edit(json!({ "op": "apply", "entity": "orc" })).unwrap();
    assert_eq!(bench.json("tall")["patch"], json!({ "Stats": { "at": { "1": 9 } } }));
}
