//! Usages, assets, and when an instance is ready.

use bevy_app::App;
use bevy_asset::Assets;
use bevy_ecs::prelude::*;
use bevy_reflect::prelude::*;
use maquette::{Code, ReadyFailed, Unready, prelude::*};
use serde_json::{Value, json};

use crate::{
    assets::{Text, add_assets, update_until, write},
    support::{self, all_named, app_with, carry_out, enter, entity_count, named, note_readied, spawn, take_readied},
};

#[derive(Component, Reflect, Default)]
#[reflect(Component, Default, ComputedReferences)]
struct Faction(String);

impl ComputedReferences for Faction {
    fn references(&self) -> Vec<(String, Usage)> {
        vec![(format!("{}.txt", self.0), Usage::Load)]
    }
}

fn with_assets(mut main: Value) -> (App, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    main["maquette"] = 1.into();
    let types = r#"{ "maquette_types": 1, "components": { "Sign": { "asset": "data" }, "Later": { "asset": "data", "usage": "lazy" } } }"#;
    let texts = ["a", "b", "c", "d", "e"].map(|name| format!("{name}.txt"));
    write(folder.path(), &texts.each_ref().map(|name| (&**name, &name[..1])));
    write(folder.path(), &[("main.scene.json", &main.to_string()), ("game.types.json", types), ("table.csv", "")]);
    std::fs::write(folder.path().join("bad.txt"), [0xff]).unwrap();
    let mut app = app_with(MaquettePlugin::in_folder(folder.path()));
    note_readied(add_assets(&mut app).register_type::<Faction>());
    (app, folder)
}

fn loaded(world: &World) -> String {
    let mut texts: Vec<&str> = world.resource::<Assets<Text>>().iter().map(|(_, text)| &*text.0).collect();
    texts.sort();
    texts.concat()
}

#[test]
fn an_instance_is_readied_children_first_once_its_assets_have_loaded() {
    let (mut app, _folder) = with_assets(json!({
        "depends": ["a.txt", "table.csv"],
        "entities": {
            "shelf": { "components": { "Sign": "b.txt", "Faction": "c", "Later": "e.txt" } },
            "book": { "parent": "shelf", "components": { "Book": { "cover": "d.txt" } } },
            "lamp": {},
        },
    }));
    let root = spawn(&mut app, "main");
    assert!(app.world().get::<Unready>(root).is_some());
    update_until(&mut app, |world| !world.resource::<support::Readied>().0.is_empty());
    assert_eq!((take_readied(&mut app).join(" "), loaded(app.world())), ("book shelf lamp main".into(), "abcd".into()));
    assert!(app.world().get::<Unready>(root).is_none());
    let second = spawn(&mut app, "main");
    assert_eq!(take_readied(&mut app).len(), 4);

    for root in [root, second] {
        app.world_mut().despawn(root);
    }
    app.world_mut().release("main.scene.json");
    app.world_mut().free_unused();
    update_until(&mut app, |world| loaded(world).is_empty());
}

#[test]
fn an_undecodable_asset_is_reported_with_its_field_and_can_be_mended() {
    for (component, value, field) in
        [("Book", json!({ "pages": [null, "bad.txt"] }), Some("pages.1")), ("Sign", json!("bad.txt"), None)]
    {
        let (mut app, folder) = with_assets(json!({ "entities": { "book": { "components": { component: value } } } }));
        let report = carry_out(&mut app, Request::level("main.scene.json")).report;
        let found = &report.diagnostics()[0];
        assert_eq!((found.code, found.line, found.field.as_deref()), (Code::InvalidAsset, Some(1), field));
        assert_eq!((found.entity.as_deref(), found.component.as_deref()), (Some("book"), Some(component)));
        assert!(!found.causes.is_empty() && all_named(app.world_mut(), "book").is_empty());

        write(folder.path(), &[("bad.txt", "mended")]);
        assert!(carry_out(&mut app, Request::level("main.scene.json")).report.is_success());
        assert_eq!(take_readied(&mut app), ["book", "main"]);
    }
}

#[test]
fn what_was_spawned_at_once_with_a_bad_asset_is_never_readied() {
    #[derive(Resource, Default)]
    struct Failures(usize);
    let (mut app, _folder) = with_assets(json!({ "components": { "Book": { "cover": "bad.txt" } } }));
    app.init_resource::<Failures>().add_observer(|_: On<ReadyFailed>, mut failures: ResMut<Failures>| failures.0 += 1);
    spawn(&mut app, "main");
    update_until(&mut app, |world| world.resource::<Failures>().0 > 0);
    for _ in 0..3 {
        app.update();
    }
    assert_eq!((app.world().resource::<Failures>().0, take_readied(&mut app).len()), (1, 0));
}

#[test]
fn a_missing_computed_reference_names_its_component() {
    let (mut app, _folder) = with_assets(json!({ "components": { "Faction": "nobody" } }));
    let report = app.world_mut().prepare("main.scene.json").unwrap_err();
    assert_eq!(
        (report.diagnostics()[0].code, report.diagnostics()[0].component.as_deref()),
        (Code::NotFound, Some("Faction"))
    );
}

fn usages() -> App {
    let field = |usage| json!({ "asset": "scene", "usage": usage });
    let mut app = support::app(json!({
        "types": { "components": { "Splits": field("prepare"), "Uses": field("shared"), "Door": field("lazy") } },
        "slime": { "components": { "Splits": "slime.scene.json" } },
        "music": { "components": { "Uses": "mixer.scene.json" } },
        "mixer": { "components": { "Uses": "music.scene.json" } },
        "cave": { "components": { "Door": "town.scene.json", "Splits": "slime.scene.json" }, "entities": {
            "a": { "components": { "Uses": "music.scene.json" } },
            "b": { "components": { "Uses": "music.scene.json" } },
        } },
        "town": { "components": { "Door": "cave.scene.json", "Uses": "music.scene.json" } },
        "void": {},
    }));
    note_readied(&mut app);
    app
}

#[test]
fn scenes_may_prepare_themselves_and_have_doors_to_each_other() {
    let mut app = usages();
    enter(&mut app, "cave");
    app.world_mut().free_unused();
    app.world_mut().instantiate("slime.scene.json").unwrap();
    assert!(app.world_mut().instantiate("town.scene.json").unwrap_err().has(Code::NotPrepared));
    enter(&mut app, "town");
    assert!(app.world_mut().instantiate("slime.scene.json").unwrap_err().has(Code::NotPrepared));
}

#[test]
fn what_a_persistent_entity_prepares_outlives_its_level() {
    let mut app = usages();
    let cave = enter(&mut app, "cave");
    let player = app.world_mut().spawn((Persistent, ChildOf(cave))).id();
    app.world_mut().set_field(player, "Splits", json!("slime.scene.json")).unwrap();
    enter(&mut app, "void");
    assert!(app.world_mut().instantiate("slime.scene.json").is_ok());
}

#[test]
fn a_shared_instance_comes_first_exists_once_and_lives_while_it_is_referred_to() {
    let mut app = usages();
    enter(&mut app, "void");
    let count = entity_count(app.world());
    enter(&mut app, "cave");
    assert_eq!(take_readied(&mut app), ["void", "mixer", "music", "a", "b", "cave"]);
    let music = named(app.world_mut(), "music");
    assert_eq!(app.world().shared("/music.scene.json"), Some(music));
    enter(&mut app, "town");
    assert_eq!(named(app.world_mut(), "music"), music);

    app.world_mut().entity_mut(music).insert(Name::new("louder"));
    let save = app.world_mut().save_game().unwrap();
    app.world_mut().load_game(save).unwrap();
    let music = named(app.world_mut(), "louder");
    assert_eq!((app.world().shared("music.scene.json"), all_named(app.world_mut(), "mixer").len()), (Some(music), 1));
    enter(&mut app, "void");
    assert_eq!((app.world().shared("music.scene.json"), entity_count(app.world())), (None, count));
}
