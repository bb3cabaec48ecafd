//! IDs, and the file operations that keep them.

use std::{fs, process::Command};

use maquette_core::{AssetId, CATALOG, Code, Reference};
use maquette_tools::{
    Uses, WriteMode,
    assets::{Descriptors, list_assets},
    migrate,
};
use proptest::{prelude::*, test_runner::RngSeed};

use crate::{art, site::Site};

fn names(assets: &[Reference]) -> Vec<&str> {
    assets.iter().map(Reference::as_str).collect()
}

#[test]
fn a_project_works_without_a_catalog_and_editing_an_asset_does_not_change_it() {
    let site = Site::new();
    site.assert_sound();
    let listed = list_assets(&site.project(), false).unwrap().0;
    assert!(!site.0.path().join(".maquette").exists());
    assert_eq!(site.scan().changes.len(), 12);
    for asset in &listed {
        assert_eq!(site.id(asset.path.as_str()), asset.id);
    }
    let before = site.project().read(CATALOG).unwrap();
    site.put("art/red.png", art::png(3, 3, [9; 4]));
    site.put("models/robot.gltf", art::robot(true));
    assert_eq!(names(&site.scan().edited), ["art/red.png", "models/robot.gltf"]);
    assert_eq!(site.project().read(CATALOG).unwrap(), before);
}

#[test]
fn moving_rewrites_the_references_to_an_asset_and_in_it() {
    let site = Site::new();
    let main = site.text("main.scene.json");
    site.scan();
    let red = site.id("art/red.png");
    let guard = site.id("prefabs/guard.scene.json");
    let done = site.assets().move_to("art", "pictures/flat").unwrap();
    assert_eq!(
        done.files,
        ["assets/main.scene.json", "assets/prefabs/gold.asset.json", "assets/prefabs/guard.scene.json"]
    );
    site.assets().move_to("prefabs/guard.scene.json", "a/b/").unwrap();
    site.assets().move_to("main.scene.json", "start.scene.json").unwrap();
    assert_eq!(site.text("start.scene.json"), main.replace("prefabs/", "a/b/").replace("art/", "pictures/flat/"));
    let moved = site.text("a/b/guard.scene.json");
    for written in ["../../../scene.schema.json", "../../pictures/flat/red.png", "../../prefabs/gold.asset.json"] {
        assert!(moved.contains(&format!("\"{written}\"")), "{moved}");
    }
    assert_eq!(site.text("../maquette.toml"), "default_scene = \"start.scene.json\" # first\n");
    assert_eq!([red, guard], [site.id("pictures/flat/red.png"), site.id("a/b/guard.scene.json")]);
    assert_eq!([site.resolve("art/red.png"), site.resolve(red)], ["pictures/flat/red.png"; 2]);
    site.assert_sound();
    assert_eq!(site.scan().changes, []);
}

#[test]
fn a_former_path_is_respelled_before_another_asset_takes_it() {
    let site = Site::new();
    site.assets().move_to("art/red.png", "art/crimson.png").unwrap();
    site.put("other-branch.scene.json", r#"{ "maquette": 1, "components": { "Look": { "image": "art/red.png" } } }"#);
    site.assert_sound();
    site.assets().move_to("art/spare.png", "art/red.png").unwrap();
    assert!(site.text("other-branch.scene.json").contains("art/crimson.png"));
}

#[test]
fn a_refused_operation_changes_nothing() {
    let site = Site::new();
    site.scan();
    let before = site.project().read(CATALOG).unwrap();
    for (from, to, code) in [
        ("art/red.png", "art/blue.png", Code::Exists),
        ("art/red.png", "../out.png", Code::InvalidReference),
        ("art/red.png", ".hidden/red.png", Code::InvalidCall),
        ("art/red.png", "art/blue.png/red.png", Code::Io),
        ("art", "art/inner", Code::InvalidCall),
        ("main.scene.json", "main.txt", Code::InvalidCall),
        ("art/none.png", "x.png", Code::NotFound),
        ("models/robot.gltf#Clip/Wave", "wave", Code::InvalidReference),
        ("models/robot.gltf#Texture/skin", "skin.png", Code::InvalidReference),
    ] {
        for outcome in [site.assets().move_to(from, to), site.assets().copy(from, to)] {
            assert_eq!(outcome.unwrap_err().diagnostics()[0].code, code, "{from} {to}");
        }
    }
    assert!(site.assets().remove("models/robot.gltf#Geometry").is_err());
    assert_eq!((site.scan().changes, site.project().read(CATALOG).unwrap()), (vec![], before));
    site.assert_sound();
}

#[test]
fn a_copy_gets_a_new_id_also_outside_the_tools() {
    let site = Site::new();
    site.assets().set_scale("models/robot.gltf", 0.5).unwrap();
    let ids = ["art/red.png", "prefabs/guard.scene.json"].map(|asset| site.id(asset));
    fs::copy(site.path("art/red.png"), site.path("art/a.png")).unwrap();
    site.assets().copy("prefabs", "deep/er").unwrap();
    site.assets().copy("models/robot.gltf", "deep/").unwrap();
    assert_eq!(ids, ["art/red.png", "prefabs/guard.scene.json"].map(|asset| site.id(asset)));
    assert!(!ids.contains(&site.id("art/a.png")) && !ids.contains(&site.id("deep/er/guard.scene.json")));
    let needs = |asset| site.library().references(&Reference::from_canonical(asset)).unwrap();
    assert_eq!(names(&needs("deep/er/guard.scene.json")), ["art/red.png", "deep/er/gold.asset.json"]);
    assert_eq!(names(&needs("deep/robot.gltf")), ["deep/robot.bin", "deep/skin.png"]);
    assert_eq!(site.project().catalog().unwrap().at("deep/robot.gltf").unwrap().scale, Some(0.5));
}

#[test]
fn the_trash_keeps_ids_and_removing_names_the_users() {
    let site = Site::new();
    site.scan();
    let ids = ["art/", "art/red.png", "art/blue.png"].map(|asset| site.id(asset));
    let done = site.assets().remove("art").unwrap();
    assert_eq!(names(&done.users), ["main.scene.json", "prefabs/gold.asset.json", "prefabs/guard.scene.json"]);
    assert!(site.check().to_string().contains("maquette assets restore"));
    assert_eq!(list_assets(&site.project(), true).unwrap().0.len(), 4);
    site.assets().restore("art").unwrap();
    assert_eq!(ids, ["art/", "art/red.png", "art/blue.png"].map(|asset| site.id(asset)));

    site.assets().remove("art/red.png").unwrap();
    site.put("art/red.png", art::png(1, 1, [7; 4]));
    assert!(site.assets().restore("art/red.png").unwrap_err().has(Code::Exists));
    assert_ne!(site.id("art/red.png"), ids[1]);
    site.assets().remove("art/red.png").unwrap();
    site.assets().restore(&ids[1].to_string()).unwrap();
    assert_eq!(
        (site.id("art/red.png"), fs::read(site.path("art/red.png")).unwrap()),
        (ids[1], art::png(8, 4, [255, 0, 0, 255]))
    );
    site.assert_sound();
}

#[test]
fn a_move_outside_the_tools_is_recognised_or_reported() {
    let site = Site::new();
    site.scan();
    let ids = ["prefabs/", "prefabs/guard.scene.json", "art/red.png", "art/blue.png"].map(|asset| site.id(asset));
    fs::create_dir(site.path("x")).unwrap();
    fs::rename(site.path("prefabs"), site.path("x/things")).unwrap();
    fs::rename(site.path("art/red.png"), site.path("crimson.png")).unwrap();
    fs::copy(site.path("art/blue.png"), site.path("one.png")).unwrap();
    fs::rename(site.path("art/blue.png"), site.path("two.png")).unwrap();
    let report = site.scan().report;
    assert_eq!(report.diagnostics().len(), 1);
    assert!(report.to_string().contains("`art/blue.png` is gone, and may be any of `one.png`, `two.png`"), "{report}");
    site.assets().move_to("art/blue.png", "two.png").unwrap();
    site.assets().move_to("prefabs", "x/things").unwrap();
    assert!(site.text("main.scene.json").contains("x/things/guard.scene.json"));
    assert_eq!(ids, ["x/things/", "x/things/guard.scene.json", "crimson.png", "two.png"].map(|asset| site.id(asset)));
    site.assert_sound();
}

/// Merges what two branches do, in both directions.
fn merged(branches: [fn(&Site); 2]) -> [Site; 2] {
    [branches, [branches[1], branches[0]]].map(|[theirs, ours]| {
        let site = Site::new();
        let git = |arguments: &str| {
            let settings = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"];
            let output = Command::new("git")
                .current_dir(site.0.path())
                .args(settings)
                .args(arguments.split(' '))
                .output()
                .unwrap();
            assert!(output.status.success(), "{output:?}");
        };
        for (start, change) in
            [("init -b main", (|_| {}) as fn(&Site)), ("checkout -b other", theirs), ("checkout main", ours)]
        {
            git(start);
            change(&site);
            site.scan();
            git("add -A");
            git("commit -m step");
        }
        git("merge other -m merge");
        site
    })
}

#[test]
fn two_branches_that_add_move_scale_and_adopt_assets_merge_cleanly() {
    const GUID: &str = "0123456789abcdef0123456789abcdef";
    let one = |site: &Site| {
        site.put("art/green.png", "one");
        site.assets().move_to("art/spare.png", "art/extra.png").unwrap();
        site.assets().move_to("models/robot.gltf", "models/bot.gltf").unwrap();
    };
    let other = |site: &Site| {
        site.put("art/grey.png", "two");
        site.put("new.scene.json", r#"{ "maquette": 1, "depends": ["art/spare.png"] }"#);
        site.put("art/spare.png.meta", format!("guid: {GUID}"));
        site.assets().adopt(Descriptors::Delete).unwrap();
        for scale in [0.5, 0.25] {
            site.assets().set_scale("models/robot.gltf", scale).unwrap();
        }
    };
    for site in merged([one, other]) {
        site.assert_sound();
        assert_eq!(site.project().catalog().unwrap().at("models/bot.gltf").unwrap().scale, Some(0.25));
        assert_eq!(Some(site.id("art/extra.png")), AssetId::parse(GUID));
        assert_ne!(site.id("art/green.png"), site.id("art/grey.png"));
        let scanned = site.scan();
        assert_eq!((scanned.changes, scanned.report), Default::default());
    }
}

#[test]
fn what_two_branches_disagree_on_is_reported() {
    let one = |site: &Site| {
        site.put("new.txt", "one");
        site.assets().move_to("new.txt", "mine.txt").unwrap();
        site.assets().set_scale("models/robot.gltf", 2.0).unwrap();
    };
    let other = |site: &Site| {
        site.put("new.txt", "other");
        site.assets().set_scale("models/robot.gltf", 3.0).unwrap();
    };
    for site in merged([one, other]) {
        let report = site.scan().report.to_string();
        assert!(
            report.contains("two branches gave the ID") && report.contains("two branches set the scale"),
            "{report}"
        );
        assert_ne!(site.id("new.txt"), site.id("mine.txt"));
    }
}

#[test]
fn nothing_is_taken_over_or_overwritten_by_a_move() {
    let site = Site::new();
    site.put("other/skin.png", "another");
    site.put("art/red.png.meta", "one");
    site.put("art/rot.png.meta", "two");
    site.put("notes.json", "{}");
    fs::write(site.0.path().join("maquette.toml"), "[realms]\ninner = 'assets/prefabs'").unwrap();
    site.assets().remove("art/spare.png").unwrap();
    for (from, to) in [
        ("models/robot.gltf", "other/"),
        ("art/red.png", "art/rot.png"),
        ("art/spare.png", "art/blue.png"),
        ("prefabs", "things"),
    ] {
        assert!(site.assets().move_to(from, to).is_err(), "{from}");
    }
    site.assets().restore("art/spare.png").unwrap();
    assert!(site.assets().move_to("models/robot.gltf", "/").unwrap().report.to_string().contains("now apart from"));
    fs::remove_file(site.0.path().join("maquette.toml")).unwrap();
    assert!(site.assets().move_to("assets/notes.json", "x.types.json").is_err());
}

#[test]
fn a_folder_that_was_removed_twice_is_in_the_trash_twice() {
    let site = Site::new();
    for file in ["d/a.txt", "d/b.txt"] {
        site.put(file, file);
        site.assets().remove("d").unwrap();
    }
    site.assets().restore("d").unwrap();
    site.assets().restore("d/a.txt").unwrap();
    assert_eq!([site.text("d/a.txt"), site.text("d/b.txt")], ["d/a.txt", "d/b.txt"]);
    assert!(site.assets().remove("main.scene.json").unwrap().report.to_string().contains("`default_scene`"));
}

#[test]
fn descriptors_are_adopted_and_deleted_only_on_request() {
    let site = Site::new();
    site.scan();
    let [unity, cubos] = ["0123456789abcdef0123456789abcdef", "6f42ae5a-59d1-5df3-8720-83b8df6dd536"];
    let former = site.id("art/red.png");
    site.put("art/red.png.meta", format!("fileFormatVersion: 2\r\nguid: {unity}\r\n"));
    site.put("art/spare.png.meta", format!("guid: {unity}"));
    site.put("prefabs.meta", format!("\u{feff}{{ \"id\": \"{cubos}\" }}"));
    site.put("art/blue.png.meta", "(meta_format_version: \"1.0\")");
    assert!(site.assets().adopt(Descriptors::Keep).unwrap().report.has(Code::Catalog));
    assert_eq!([site.id("art/red.png"), site.id("prefabs/")].map(Some), [unity, cubos].map(AssetId::parse));
    assert_eq!([site.resolve(unity), site.resolve(former)], ["art/red.png"; 2]);
    site.assets().move_to("art/red.png", "art/rot.png").unwrap();
    assert_eq!(
        site.assets().adopt(Descriptors::Delete).unwrap().files,
        ["assets/prefabs.meta", "assets/art/rot.png.meta"]
    );
    assert!(site.path("art/blue.png.meta").exists() && !site.path("prefabs.meta").exists());
}

#[test]
fn unused_counts_what_unknown_components_name_and_does_not_guess_past_a_broken_file() {
    let site = Site::new();
    let unused = |from: &[Reference]| Uses::of(&site.library()).unused(from);
    assert_eq!(names(&unused(&[]).unwrap()), ["art/spare.png"]);
    assert_eq!(unused(&[Reference::from_canonical("prefabs/guard.scene.json")]).unwrap().len(), 5);
    site.put("x.scene.json", r#"{ "maquette": 1, "components": { "Unheard": ["./art/spare.png"] } }"#);
    assert_eq!(names(&unused(&[]).unwrap()), ["x.scene.json"]);
    site.put("x.scene.json", "{");
    assert!(unused(&[]).unwrap_err().has(Code::Syntax));
}

#[test]
fn data_assets_are_checked_and_migrated_like_scenes() {
    let site = Site::new();
    let scene = |paint: &str| format!(r#"{{ "maquette": 1, "components": {{ "Look": {{ "paint": {paint} }} }} }}"#);
    site.put("a.asset.json", "{ \"maquette\": 1, \"type\": \"Paint\",\n \"value\": { \"glos\": 1 } }");
    site.put("grid.asset.json", r#"{ "maquette": 1, "type": "Grid", "value": 3 }"#);
    site.put("b.scene.json", scene("\"grid.asset.json\""));
    site.put("c.scene.json", scene(r#"{ "map": "none.png" }"#));
    let report = site.check();
    let mut found: Vec<_> =
        report.diagnostics().iter().map(|it| (it.file.as_deref().unwrap(), it.line.unwrap(), it.code)).collect();
    found.sort();
    let expected = [
        ("assets/a.asset.json", 2, Code::UnknownField),
        ("assets/b.scene.json", 1, Code::InvalidReference),
        ("assets/c.scene.json", 1, Code::NotFound),
    ];
    assert_eq!(found, expected);
    site.put("a.asset.json", r#"{ "maquette": 1, "type": "Paint", "value": { "shine": 1 } }"#);
    site.put("b.scene.json", scene(r#"{ "shine": 2 }"#));
    migrate(&site.library(), WriteMode::Write).unwrap();
    assert!(
        site.text("a.asset.json").contains(r#"{ "gloss": 1 }"#)
            && site.text("b.scene.json").contains(r#"{ "gloss": 2 }"#)
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn whatever_is_moved_copied_and_restored_ids_and_references_hold(steps in prop::collection::vec((0..3, 0..99usize, 0..5usize), 1..7)) {
        let site = Site::new();
        site.scan();
        let needs = |id: AssetId| {
            let needs = site.library().references(&Reference::from_canonical(&site.resolve(id))).unwrap();
            needs.iter().map(|need| site.id(need.as_str())).collect::<std::collections::BTreeSet<_>>()
        };
        let files = site.project().assets(&mut Default::default());
        let before: Vec<_> = files.iter().map(|file| site.id(file.as_str())).map(|id| (id, needs(id))).collect();
        for (operation, asset, folder) in steps {
            let all = site.project().assets_and_folders(&mut Default::default());
            let asset = all[asset % all.len()].as_str();
let folder = ["/", "art/", "models/", "a/b/", "prefabs/art/"][folder];
            match operation {
                // A place that is taken is refused, which must leave the project sound too.
                0 => drop(site.assets().move_to(asset, folder)),
                1 => drop(site.assets().copy(asset, folder)),
                _ => { site.assets().remove(asset).and_then(|_| site.assets().restore(asset)).unwrap(); }
            }
            site.assert_sound();
            prop_assert_eq!(site.scan().changes, []);
        }
        for (id, needed) in before {
            prop_assert_eq!(needs(id), needed);
        }
    }
}

#[test]
fn the_default_scene_follows_a_move_however_the_manifest_spells_it() {
    for written in [r#""prefabs\\guard.scene.json""#, "'''prefabs/guard.scene.json'''"] {
        let site = Site::new();
        let manifest =
            |scene: &str| format!("\u{feff}# default_scene = 'x'\r\n'default_scene'  =  {scene} # first\r\n");
        site.put("../maquette.toml", manifest(written));
        site.assets().move_to("prefabs/guard.scene.json", "sentry.scene.json").unwrap();
        assert_eq!(site.text("../maquette.toml"), manifest(r#""sentry.scene.json""#));
    }
}

#[test]
fn an_address_in_a_list_of_scenes_follows_a_renamed_file() {
    let site = Site::new();
    let types = r#"{ "maquette_types": 1, "components": { "Gear": { "list": { "asset": "scene", "usage": "instantiate" } } } }"#;
    std::fs::write(site.0.path().join("gear.types.json"), types).unwrap();
    site.put("gun.scene.json", r#"{ "maquette": 2 }"#);
    site.put("orc.scene.json", r#"{ "maquette": 2, "components": { "Gear": ["gun.scene.json", "gun.scene.json"] } }"#);
    site.put(
        "boss.scene.json",
        r#"{ "maquette": 2, "instance": "orc.scene.json", "overrides": { "@Gear.gun~2": { "name": "Spare" } } }"#,
    );
    site.assets().move_to("gun.scene.json", "cannon.scene.json").unwrap();
    let boss = site.library().load("boss.scene.json").unwrap();
    assert!(boss.report.diagnostics().is_empty(), "{}", boss.report);
    assert_eq!(boss.scene.name(boss.scene.row("@Gear.cannon~2").unwrap()), "Spare");

    site.put("laser.scene.json", r#"{ "maquette": 2 }"#);
    site.put("orc.scene.json", r#"{ "maquette": 2, "components": { "Gear": ["laser.scene.json", "cannon.scene.json", "cannon.scene.json"] } }"#);
    site.assets().move_to("laser.scene.json", "old/cannon.scene.json").unwrap();
    assert!(site.text("boss.scene.json").contains("@Gear.cannon~3"));

    // An override that finds nothing must not pass to a file that takes its name.
    site.put("boss.scene.json", r#"{ "maquette": 2, "instance": "orc.scene.json", "overrides": { "@Gear.bow": {} } }"#);
    let refused = site.assets().move_to("cannon.scene.json", "bow.scene.json").unwrap_err();
    assert!(refused.to_string().contains("@Gear.bow") && site.path("cannon.scene.json").exists(), "{refused}");
}
