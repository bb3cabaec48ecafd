//! An override stays with its item in a list of scenes, whose instances go by the names of their files.

use maquette_core::{Folder, Report, document::value_of};
use maquette_tools::{Edit, Editor, WriteMode, migrate};
use serde_json::{Value, json};

use crate::{scene, site::Site};

const GUN: &str = "gun.scene.json";
const SHIELD: &str = "shield.scene.json";

/// A prefab `orc` with these components, and `main` with these instances of it.
fn camp(components: Value, mut instances: Value) -> Site {
    let site = Site::new();
    let part = json!({ "asset": "scene", "usage": "instantiate" });
    let types = json!({ "maquette_types": 1, "components": {
        "Gear": { "list": part },
        "Rack": { "list": { "struct": { "scene": part, "peg": "u8" } } },
        "Aim": { "option": "entity" },
    } });
    site.put("../gear.types.json", types.to_string());
    for name in [GUN, "old/gun.scene.json", SHIELD] {
        site.put(name, r#"{ "maquette": 2, "entities": { "tip": {} } }"#);
    }
    let mut orc = json!({ "maquette": 2, "components": components });
    for name in components.as_object().unwrap().keys() {
        orc["params"][name.to_lowercase()] = json!({ "sets": [{ "component": name }] });
    }
    site.put("orc.scene.json", orc.to_string());
    for entry in instances.as_object_mut().unwrap().values_mut() {
        entry["instance"] = "orc.scene.json".into();
    }
    site.put("main.scene.json", json!({ "maquette": 2, "entities": instances }).to_string());
    site
}

fn named(address: &str) -> Value {
    json!({ "overrides": { address: { "name": "Betsy" } } })
}

fn edit(site: &Site, operation: Value) -> Result<(), Report> {
    let mut editor = Editor::open(Folder(site.0.path().into()))?;
    editor.apply_all(&scene("main"), Edit::list(operation)?)?;
    editor.save().map(drop)
}

fn is_refused(site: &Site, operation: Value) -> bool {
    let Err(refusal) = edit(site, operation) else { return false };
    assert!(refusal.to_string().contains("the same item"), "{refusal}");
    true
}

fn entry(site: &Site) -> Value {
    value_of(&site.text("main.scene.json"))["entities"]["a"].take()
}

#[test]
fn a_move_rewrites_the_addresses_of_the_file_and_of_its_namesakes() {
    let uses = |[first, second]: [&str; 2]| {
        json!({ "instance": "orc.scene.json", "args": { "aim": format!("a/@Gear.{second}/tip") }, "overrides": {
            format!("@Gear.{first}"): { "removed": true },
            format!("@Gear.{second}/tip"): { "parent": format!("a/@Gear.{second}") },
        } })
    };
    let site =
        camp(json!({ "Gear": [GUN, "old/gun.scene.json"], "Aim": null }), json!({ "a": uses(["gun", "gun~2"]) }));
    site.assets().move_to(GUN, "cannon.scene.json").unwrap();
    assert_eq!(entry(&site), uses(["cannon", "gun"]));
    site.assert_sound();
}

/// `main` is from a branch that has not seen `gun` become `cannon`.
fn with_former_name() -> Site {
    let site = camp(json!({ "Gear": [GUN] }), json!({ "a": named("@Gear.gun") }));
    let main = site.text("main.scene.json");
    site.assets().move_to(GUN, "cannon.scene.json").unwrap();
    site.put("main.scene.json", main);
    site
}

#[test]
fn migrating_rewrites_a_former_file_name() {
    let site = with_former_name();
    migrate(&site.library(), WriteMode::Write).unwrap();
    assert_eq!(entry(&site)["overrides"], named("@Gear.cannon")["overrides"]);
}

#[test]
fn a_new_item_does_not_take_over_a_former_file_name() {
    let other = "old/gun.scene.json";
    for operation in [
        json!({ "op": "add_item", "entity": "a", "component": "Gear", "value": other }),
        json!({ "op": "add_item", "scene": "orc.scene.json", "component": "Gear", "value": other }),
        json!({ "op": "set_arg", "entity": "a", "name": "gear", "value": { "$add": [other] } }),
    ] {
        let site = with_former_name();
        edit(&site, operation.clone()).unwrap();
        assert_eq!(entry(&site)["overrides"], named("@Gear.cannon")["overrides"], "{operation}");
    }
}

#[test]
fn a_whole_list_is_not_set_if_a_repeat_would_shift() {
    let rack = |pegs: &[u8]| pegs.iter().map(|peg| json!({ "scene": GUN, "peg": peg })).collect::<Value>();
    let other = "old/gun.scene.json";
    for (component, old, new, shifts) in [
        ("Gear", json!([GUN, GUN, SHIELD]), json!([GUN, SHIELD]), true),
        ("Gear", json!([GUN, other]), json!([other, GUN]), true),
        ("Gear", json!([GUN, other]), json!({ "$remove": [GUN] }), true),
        ("Gear", json!([GUN, GUN, SHIELD]), json!([SHIELD, GUN, GUN, GUN]), false),
        ("Gear", json!([GUN, GUN, SHIELD]), json!({ "$remove": [SHIELD] }), false),
        ("Rack", rack(&[1, 2]), rack(&[2, 1]), true),
        ("Rack", rack(&[1, 2]), rack(&[3, 1, 2]), true),
        ("Rack", rack(&[1, 2, 3]), rack(&[1, 2]), false),
        ("Rack", rack(&[1, 2]), rack(&[1, 7]), false),
    ] {
        let address = if component == "Gear" { "@Gear.gun~2" } else { "@Rack.gun~2.scene" };
        for operation in [
            json!({ "op": "set", "entity": "a", "component": component, "value": new }),
            json!({ "op": "set", "scene": "orc.scene.json", "component": component, "value": new }),
            json!({ "op": "set_arg", "entity": "a", "name": component.to_lowercase(), "value": new }),
        ] {
            let site = camp(json!({ component: old }), json!({ "a": named(address) }));
            assert_eq!(is_refused(&site, operation.clone()), shifts, "{operation}");
        }
    }
}

#[test]
fn reverting_and_applying_do_not_shift_a_repeat() {
    let other = "old/gun.scene.json";
    let bench = |section: &str, name: &str, uses: &str| {
        let mut instances = json!({ "a": {}, "b": {} });
        instances[uses] = named("@Gear.gun~2");
        instances["a"][section] = json!({ name: [other, GUN] });
        camp(json!({ "Gear": [GUN, other] }), instances)
    };
    let on_gear = |op: &str| json!({ "op": op, "entity": "a", "component": "Gear" });
    let on_all = |op: &str| json!({ "op": op, "entity": "a" });
    assert!(is_refused(&bench("patch", "Gear", "a"), on_gear("revert")));
    assert!(is_refused(&bench("args", "gear", "a"), json!({ "op": "revert_arg", "entity": "a", "name": "gear" })));
    assert!(!is_refused(&bench("patch", "Gear", "a"), on_all("revert")));
    for operation in [on_gear("apply"), on_all("apply")] {
        assert!(is_refused(&bench("patch", "Gear", "b"), operation.clone()), "{operation}");
        assert!(!is_refused(&bench("patch", "Gear", "a"), operation.clone()), "{operation}");
    }
}

#[test]
fn an_instance_does_not_shift_a_repeat_that_its_prefab_overrides() {
    let site = camp(json!({ "Gear": [GUN, GUN] }), json!({ "a": {} }));
    edit(&site, json!({ "op": "rename", "scene": "orc.scene.json", "entity": "@Gear.gun", "name": "Betsy" })).unwrap();
    assert!(is_refused(&site, json!({ "op": "remove_item", "entity": "a", "component": "Gear", "item": 0 })));
    assert!(!is_refused(&site, json!({ "op": "remove_item", "entity": "a", "component": "Gear", "item": 1 })));
}
