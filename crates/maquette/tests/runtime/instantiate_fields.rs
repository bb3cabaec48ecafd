//! Fields with the usage `instantiate`.

use serde_json::{Value, json};

use crate::support::{Run, run};

fn with_main(main: Value) -> Run {
    let scene = json!({ "asset": "scene", "usage": "instantiate" });
    run(json!({
           "types": { "components": {
               "Mount": { "struct": { "weapon": { "type": scene, "was": ["arm"] }, "size": "u8" } },
               "Rack": { "list": scene },
    "Named": { "map": scene },
               "Splits": { "asset": "scene", "usage": "prepare" } } },
           "gun": { "entities": { "muzzle": {} } },
           "bow": { "entities": { "string": {} } },
           "turret": { "entities": { "top": { "components": { "Mount": { "weapon": "gun.scene.json" } } } } },
           "main": main
       }))
}

#[test]
fn the_instance_stands_below_its_owner_and_can_be_addressed() {
    let run = with_main(json!({ "entities": {
        "t": { "instance": "turret.scene.json", "overrides": { "top/@Mount.weapon/muzzle": { "name": "Tip" } } },
        "sight": { "parent": "t/top/@Mount.weapon" } } }));
    assert!(run.codes().is_empty());
    assert_eq!(run.addresses(), [".", "t", "t/top", "t/top/@Mount.weapon", "t/top/@Mount.weapon/muzzle", "sight"]);
    assert_eq!(run.entity("t/top/@Mount.weapon/muzzle")["name"], "Tip");
}

#[test]
fn it_follows_the_field_through_overrides() {
    let below_top = |change: Value| {
        let run = with_main(json!({ "instance": "turret.scene.json", "overrides": { "top": change } }));
        run.addresses()[2..].join(" ")
    };
    assert_eq!(below_top(json!({ "patch": { "Mount": { "size": 2 } } })), "top/@Mount.weapon top/@Mount.weapon/muzzle");
    assert_eq!(
        below_top(json!({ "patch": { "Mount": { "weapon": "bow.scene.json" } } })),
        "top/@Mount.weapon top/@Mount.weapon/string"
    );
    assert_eq!(below_top(json!({ "patch": { "Mount": { "weapon": "" } } })), "");
    assert_eq!(below_top(json!({ "remove": ["Mount"] })), "");
}

#[test]
fn each_item_of_a_list_brings_one() {
    let run = with_main(json!({ "components": { "Rack": ["gun.scene.json", "bow.scene.json"] } }));
    assert_eq!(run.addresses(), [".", "@Rack.gun", "@Rack.gun/muzzle", "@Rack.bow", "@Rack.bow/string"]);
}

#[test]
fn only_a_circle_of_instances_is_an_error() {
    assert_eq!(
        with_main(json!({ "components": { "Mount": { "weapon": "main.scene.json" } } })).codes(),
        ["instance-cycle"]
    );
    assert!(with_main(json!({ "components": { "Splits": "main.scene.json" } })).codes().is_empty());
}

#[test]
fn its_address_may_use_former_names_and_is_never_ambiguous() {
    let run = with_main(
        json!({ "instance": "turret.scene.json", "overrides": { "top/@Mount.arm/muzzle": { "name": "Tip" } } }),
    );
    assert_eq!(run.entity("top/@Mount.weapon/muzzle")["name"], "Tip");
    let run = with_main(json!({ "components": { "Named": { "a": "gun.scene.json", "a/muzzle": "bow.scene.json" } } }));
    assert_eq!(run.addresses(), [".", "@Named.a", "@Named.a/muzzle", "@Named.a%2Fmuzzle", "@Named.a%2Fmuzzle/string"]);
}

#[test]
fn what_stood_in_a_replaced_instance_survives() {
    let scene = json!({ "asset": "scene", "usage": "instantiate" });
    let run = run(json!({
        "types": { "components": { "Mount": scene, "Aim": "entity" } },
        "gun": { "entities": { "muzzle": {} } },
        "bow": {},
        "armed": { "components": { "Mount": "gun.scene.json", "Aim": "@Mount" },
                   "entities": { "sight": { "parent": "@Mount" }, "flash": { "parent": "@Mount/muzzle" } } },
        "main": { "instance": "armed.scene.json", "patch": { "Mount": "bow.scene.json" } }
    }));
    assert_eq!((run.addresses(), run.component(".", "Aim")), (vec![".", "flash", "@Mount", "sight"], json!("@Mount")));
}

#[test]
fn what_a_file_puts_below_an_instance_that_it_unsets_moves_up_with_a_warning() {
    let emptied =
        json!({ "instance": "turret.scene.json", "overrides": { "top": { "patch": { "Mount": { "weapon": "" } } } } });
    let run = with_main(json!({ "entities": { "t": emptied, "sight": { "parent": "t/top/@Mount.weapon/muzzle" } } }));
    assert_eq!((run.addresses(), run.codes()), (vec![".", "t", "t/top", "sight"], vec!["orphan"]));
}
