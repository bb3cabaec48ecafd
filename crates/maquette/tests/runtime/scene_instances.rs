//! Spawning by component.

use bevy_app::App;
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use bevy_transform::prelude::*;
use maquette::{AdditiveLevel, Memory, Shared, SpawnedScene, Unready, prelude::*};
use serde_json::json;

use crate::{
    assets::update_until,
    support::{all_named, app_with, carry_out, codes, enter, entity_count, named, project, put, text_of},
};

/// What has been triggered on entities with the component: the root's name, or "failed".
#[derive(Resource, Default)]
struct Heard(Vec<String>);

fn game() -> (App, Memory) {
    let files = project(json!({
        "door": { "entities": { "handle": {} } },
        "wreck": { "entities": { "splinter": {} } },
        "broken": { "components": { "Nonsense": {} } },
        "empty": {},
    }));
    let mut app = app_with(MaquettePlugin::from_source(files.clone()));
    app.init_resource::<Heard>()
        .annotate::<Heard>(Transient)
        .add_observer(
            |ready: On<SceneInstanceReady>, names: Query<&Name, Allow<Disabled>>, mut heard: ResMut<Heard>| {
                heard.0.push(names.get(ready.root).unwrap().to_string());
            },
        )
        .add_observer(|_: On<ReadyFailed>, mut heard: ResMut<Heard>| heard.0.push("failed".into()));
    (app, files)
}

fn wait(app: &mut App) -> Vec<String> {
    update_until(app, |world| !world.resource::<Heard>().0.is_empty());
    std::mem::take(&mut app.world_mut().resource_mut::<Heard>().0)
}

/// Runs frames until a scene that is asked for now has been spawned, so that any earlier request has had its turn.
fn settle(app: &mut App) {
    app.update();
    let marker = app.world_mut().spawn(SceneInstance::new("empty.scene.json")).id();
    assert_eq!(wait(app), ["empty"]);
    app.world_mut().despawn(marker);
}

fn spawn_door(app: &mut App) -> Entity {
    let owner = app.world_mut().spawn((Name::new("owner"), SceneInstance::new("door.scene.json"))).id();
    assert_eq!(wait(app), ["door"]);
    owner
}

fn swap(app: &mut App, owner: Entity, scene: &str) {
    *app.world_mut().get_mut(owner).unwrap() = SceneInstance::new(format!("{scene}.scene.json"));
}

fn children(app: &App, owner: Entity) -> Vec<String> {
    let children = app.world().get::<Children>(owner).map_or(&[][..], |children| children);
    children.iter().map(|&child| app.world().get::<Name>(child).unwrap().to_string()).collect()
}

#[test]
fn the_scene_is_spawned_below_the_entity_and_found_from_it() {
    let (mut app, _) = game();
    let owner = spawn_door(&mut app);
    let world = app.world_mut();
    let handle = world.find(owner, "handle").unwrap();
    assert_eq!(world.path(handle), "/owner/door/handle");
    assert_eq!(
        world.run_system_cached_with(|In(owner), instances: Instances| instances.find(owner, "handle"), owner).unwrap(),
        Some(handle)
    );
    assert!(world.get::<Transform>(owner).is_some());
}

#[test]
fn another_scene_replaces_the_instance_and_spares_the_other_children() {
    let (mut app, _) = game();
    let owner = spawn_door(&mut app);
    app.world_mut().spawn((Name::new("sign"), ChildOf(owner)));
    swap(&mut app, owner, "wreck");
    assert_eq!(wait(&mut app), ["wreck"]);
    assert_eq!(children(&app, owner), ["sign", "wreck"]);

    app.world_mut().entity_mut(owner).insert(SceneInstance::new("door.scene.json"));
    assert_eq!(wait(&mut app), ["door"]);
    app.world_mut().entity_mut(owner).remove::<SceneInstance>();
    app.update();
    assert_eq!(children(&app, owner), ["sign"]);
    assert!(app.world().get::<SpawnedScene>(owner).is_none());
}

#[test]
fn only_the_last_of_several_changes_counts_and_the_same_scene_is_no_change() {
    let (mut app, _) = game();
    let owner = spawn_door(&mut app);
    let handle = app.world().find(owner, "handle");
    swap(&mut app, owner, "door");
    settle(&mut app);
    swap(&mut app, owner, "wreck");
    swap(&mut app, owner, "door");
    settle(&mut app);
    assert_eq!(app.world().find(owner, "handle"), handle);

    for scene in ["wreck", "empty", "door", "wreck"] {
        swap(&mut app, owner, scene);
        app.update();
    }
    update_until(&mut app, |world| world.find(owner, "splinter").is_some());
    app.world_mut().resource_mut::<Heard>().0.clear();
    settle(&mut app);
    assert_eq!(children(&app, owner), ["wreck"]);
}

#[test]
fn a_scene_that_does_not_load_leaves_the_old_instance() {
    let (mut app, _) = game();
    let owner = spawn_door(&mut app);
    for scene in ["broken", "missing"] {
        swap(&mut app, owner, scene);
        assert_eq!(wait(&mut app), ["failed"]);
        assert_eq!(children(&app, owner), ["door"]);
    }
    let save = app.world_mut().save_game().unwrap();
    assert_eq!(app.world_mut().load_game(save).unwrap().report.diagnostics(), []);
    assert_eq!(wait(&mut app), ["door"]);
}

#[test]
fn despawning_the_entity_at_any_time_leaves_nothing() {
    let (mut app, _) = game();
    settle(&mut app);
    let before = entity_count(app.world());
    for frames in 0..4 {
        let owner = app.world_mut().spawn(SceneInstance::new("door.scene.json")).id();
        for _ in 0..frames {
            app.update();
        }
        app.world_mut().despawn(owner);
        app.world_mut().resource_mut::<Heard>().0.clear();
        settle(&mut app);
        assert_eq!(entity_count(app.world()), before);
    }
}

#[test]
fn a_save_and_a_duplicate_bring_the_instance_along_once() {
    let (mut app, _) = game();
    let owner = spawn_door(&mut app);
    let world = app.world_mut();
    world.despawn(world.find(owner, "handle").unwrap());
    let copy = world.duplicate(owner).unwrap();
    world.entity_mut(copy).insert(Name::new("copy"));
    let save = world.save_game().unwrap();
    assert_eq!(save.report.diagnostics(), []);
    assert_eq!(std::mem::take(&mut world.resource_mut::<Heard>().0), ["door"]);
    world.load_game(save).unwrap();
    assert_eq!(wait(&mut app), ["door", "door"]);
    settle(&mut app);
    assert_eq!(all_named(app.world_mut(), "door").len(), 2);
    assert_eq!(all_named(app.world_mut(), "handle"), []);

    let [owner, copy] = ["owner", "copy"].map(|name| named(app.world_mut(), name));
    swap(&mut app, copy, "wreck");
    wait(&mut app);
    assert_eq!([children(&app, owner), children(&app, copy)], [["door"], ["wreck"]]);
}

#[test]
fn an_instance_that_the_game_despawned_stays_gone_through_a_save() {
    let (mut app, _) = game();
    spawn_door(&mut app);
    let world = app.world_mut();
    let root = named(world, "door");
    world.despawn(root);
    let save = world.save_game().unwrap();
    world.load_game(save).unwrap();
    settle(&mut app);
    assert_eq!(all_named(app.world_mut(), "door"), []);
}

#[test]
fn a_swap_that_was_still_loading_is_finished_after_a_save() {
    let (mut app, _) = game();
    let owner = spawn_door(&mut app);
    swap(&mut app, owner, "wreck");
    let save = app.world_mut().save_game().unwrap();
    app.world_mut().load_game(save).unwrap();
    update_until(&mut app, |world| !all_named(world, "splinter").is_empty());
    let owner = named(app.world_mut(), "owner");
    assert_eq!(children(&app, owner), ["wreck"]);
}

#[test]
fn a_scene_file_may_not_have_the_component() {
    let (mut app, files) = game();
    put(&files, "level", json!({ "entities": { "owner": { "components": { "SceneInstance": "level.scene.json" } } } }));
    let report = app.world_mut().prepare("level.scene.json").unwrap_err();
    let [problem] = report.diagnostics() else { panic!("{report}") };
    assert_eq!((problem.code.as_str(), problem.entity.as_deref()), ("invalid-scene", Some("owner")));
}

#[test]
fn a_saved_level_has_the_instance_in_place_of_the_component() {
    let (mut app, files) = game();
    enter(&mut app, "empty");
    let owner = spawn_door(&mut app);
    assert_eq!(app.world_mut().save_level("empty.scene.json").unwrap().diagnostics(), []);
    let text = text_of(&files, "empty");
    assert!(text.contains(r#""instance": "door.scene.json""#) && !text.contains("Scene"), "{text}");
    swap(&mut app, owner, "wreck");
    wait(&mut app);
    assert_eq!(children(&app, owner), ["wreck"]);

    enter(&mut app, "empty");
    app.update();
    assert_eq!(all_named(app.world_mut(), "handle").len(), 1);
}

#[test]
fn hot_reload_changes_the_instance_and_takes_it_along_with_its_owner() {
    let (mut app, files) = game();
    put(&files, "level", json!({ "entities": { "owner": {} } }));
    enter(&mut app, "level");
    let owner = named(app.world_mut(), "owner");
    app.world_mut().entity_mut(owner).insert(SceneInstance::new("door.scene.json"));
    wait(&mut app);
    put(&files, "door", json!({ "entities": { "knocker": {} } }));
    app.world_mut().reload_changed().unwrap();
    assert!(app.world().find(owner, "knocker").is_some());
    put(&files, "level", json!({}));
    app.world_mut().reload_changed().unwrap();
    assert_eq!(all_named(app.world_mut(), "knocker"), []);
}

#[test]
fn a_transient_scene_is_spawned_anew_after_loading() {
    let (mut app, files) = game();
    put(&files, "door", json!({ "components": { "Transient": {} } }));
    spawn_door(&mut app);
    let save = app.world_mut().save_game().unwrap();
    assert_eq!(save.report.diagnostics(), []);
    app.world_mut().load_game(save).unwrap();
    assert_eq!(wait(&mut app), ["door"]);
}

#[test]
fn a_swap_spares_a_persistent_entity_that_stands_in_the_old_instance() {
    let (mut app, _) = game();
    let owner = spawn_door(&mut app);
    let handle = app.world().find(owner, "handle").unwrap();
    let rider = app.world_mut().spawn((Persistent, ChildOf(handle))).id();
    swap(&mut app, owner, "wreck");
    wait(&mut app);
    assert!(app.world().get_entity(rider).is_ok() && app.world().get_entity(handle).is_err());
}

#[test]
fn the_entity_stays_with_a_persistent_root_for_as_long_as_it_has_one() {
    let (mut app, files) = game();
    put(&files, "door", json!({ "components": { "Persistent": {} } }));
    enter(&mut app, "empty");
    spawn_door(&mut app);
    enter(&mut app, "empty");
    let save = app.world_mut().save_game().unwrap();
    app.world_mut().load_game(save).unwrap();
    assert_eq!(wait(&mut app), ["door"]);
    enter(&mut app, "empty");
    let owner = named(app.world_mut(), "owner");
    assert_eq!(children(&app, owner), ["door"]);

    swap(&mut app, owner, "wreck");
    assert_eq!(wait(&mut app), ["wreck"]);
    enter(&mut app, "empty");
    assert!(app.world().get_entity(owner).is_err());

    // What the game has said itself outlasts the root.
    let owner = app.world_mut().spawn((Persistent, SceneInstance::new("door.scene.json"))).id();
    wait(&mut app);
    swap(&mut app, owner, "wreck");
    wait(&mut app);
    enter(&mut app, "empty");
    assert_eq!(children(&app, owner), ["wreck"]);
}

#[test]
fn hot_reload_spawns_a_scene_that_failed_at_first_once_it_is_mended() {
    let files = project(json!({ "door": { "entities": { "handle": { "instance": "handle.scene.json" } } } }));
    let mut app = App::new();
    app.add_plugins(MaquettePlugin::from_source(files.clone()).with_hot_reload(true)).init_resource::<Heard>();
    app.add_observer(|_: On<ReadyFailed>, mut heard: ResMut<Heard>| heard.0.push("failed".into()));
    let owner = app.world_mut().spawn(SceneInstance::new("door.scene.json")).id();
    assert_eq!(wait(&mut app), ["failed"]);
    put(&files, "handle", json!({}));
    update_until(&mut app, |world| world.find(owner, "handle").is_some());
    assert!(app.world().resource::<Heard>().0.is_empty());
}

#[test]
fn inserting_anew_restarts_and_another_spelling_does_not() {
    let (mut app, _) = game();
    let owner = spawn_door(&mut app);
    let handle = app.world().find(owner, "handle");
    swap(&mut app, owner, "/door");
    settle(&mut app);
    assert_eq!(app.world().find(owner, "handle"), handle);
    app.world_mut().entity_mut(owner).remove::<SceneInstance>().insert(SceneInstance::new("door.scene.json"));
    assert_eq!(wait(&mut app), ["door"]);
    assert_ne!(app.world().find(owner, "handle"), handle);
    assert_eq!(children(&app, owner), ["door"]);
}

#[test]
fn a_clone_of_the_entity_alone_gets_an_instance_of_its_own() {
    let (mut app, _) = game();
    let owner = spawn_door(&mut app);
    let clone = app.world_mut().entity_mut(owner).clone_and_spawn();
    assert_eq!(wait(&mut app), ["door"]);
    assert_eq!([children(&app, owner), children(&app, clone)], [["door"], ["door"]]);
}

#[test]
fn what_the_game_put_into_the_instance_moves_up_when_hot_reload_removes_the_owner() {
    let (mut app, files) = game();
    put(&files, "level", json!({ "entities": { "owner": {} } }));
    let level = enter(&mut app, "level");
    let owner = named(app.world_mut(), "owner");
    app.world_mut().entity_mut(owner).insert(SceneInstance::new("door.scene.json"));
    wait(&mut app);
    let handle = named(app.world_mut(), "handle");
    app.world_mut().entity_mut(handle).insert(SceneInstance::new("wreck.scene.json"));
    wait(&mut app);
    let world = app.world_mut();
    let splinter = named(world, "splinter");
    world.spawn((Name::new("rider"), Persistent, ChildOf(splinter)));
    world.spawn((Name::new("loot"), ChildOf(handle)));

    put(&files, "level", json!({}));
    world.reload_changed().unwrap();
    assert!(world.get_entity(handle).is_err() && world.get_entity(splinter).is_err());
    assert_eq!(children(&app, level), ["rider", "loot"]);
}

#[test]
fn a_scene_is_not_saved_while_an_instance_in_it_is_not_the_one_named() {
    let (mut app, files) = game();
    enter(&mut app, "empty");
    let before = text_of(&files, "empty");
    let owner = app.world_mut().spawn(SceneInstance::new("door.scene.json")).id();
    let bystander = app.world_mut().spawn(Transform::default()).id();
    let assert_refused = |world: &mut World| {
        assert_eq!(codes(&world.save_level("empty.scene.json").unwrap_err()), ["invalid-call"]);
        assert_eq!(codes(&world.save_prefab(owner, "new.scene.json").unwrap_err()), ["invalid-call"]);
        world.save_prefab(bystander, "bystander.scene.json").unwrap();
    };
    assert_refused(app.world_mut());
    wait(&mut app);
    for scene in ["", "wreck.scene.json"] {
        app.world_mut().entity_mut(owner).insert(SceneInstance::new(scene));
        assert_refused(app.world_mut());
    }
    assert_eq!(text_of(&files, "empty"), before);
    wait(&mut app);
    app.world_mut().save_level("empty.scene.json").unwrap();
    assert!(text_of(&files, "empty").contains("wreck.scene.json"));
}

#[test]
fn a_save_skips_a_prefab_that_was_deleted_while_the_game_ran() {
    for is_game in [true, false] {
        let (mut app, files) = game();
        enter(&mut app, "empty");
        spawn_door(&mut app);
        let world = app.world_mut();
        let request = if is_game {
            Request::game(world.save_game().unwrap())
        } else {
            Request::level(world.save_level_state().unwrap())
        };
        enter(&mut app, "empty");
        app.world_mut().free_unused();
        files.remove("door.scene.json");
        let report = carry_out(&mut app, request).report;
        assert!(report.is_success() && codes(&report).contains(&"not-found"), "{report}");
        assert_eq!(all_named(app.world_mut(), "door"), []);
        let owner = named(app.world_mut(), "owner");
        app.update();
        app.world_mut().save_prefab(owner, "owner.scene.json").unwrap();
    }
}

#[test]
fn a_save_or_a_duplicate_made_during_a_swap_announces_only_the_new_scene() {
    let (mut app, _) = game();
    let owner = spawn_door(&mut app);
    swap(&mut app, owner, "wreck");
    let world = app.world_mut();
    let save = world.save_game().unwrap();
    world.duplicate(owner).unwrap();
    world.despawn(owner);
    assert_eq!(wait(&mut app), ["wreck"]);
    settle(&mut app);
    app.world_mut().load_game(save).unwrap();
    assert_eq!(wait(&mut app), ["wreck"]);
    settle(&mut app);
}

#[test]
fn a_scene_that_is_swapped_as_it_spawns_is_not_announced() {
    let (mut app, _) = game();
    app.add_observer(|_: On<Ready>, mut wanted: Single<&mut SceneInstance>| {
        **wanted = SceneInstance::new("wreck.scene.json");
    });
    app.world_mut().spawn(SceneInstance::new("door.scene.json"));
    assert_eq!(wait(&mut app), ["wreck"]);
}

#[test]
fn a_saved_swap_to_a_scene_that_is_gone_or_broken_leaves_the_old_value() {
    for scene in ["wreck", "broken"] {
        let (mut app, files) = game();
        let owner = spawn_door(&mut app);
        swap(&mut app, owner, scene);
        let save = app.world_mut().save_game().unwrap();
        files.remove("wreck.scene.json");
        app.world_mut().load_game(save).unwrap();
        if scene == "broken" {
            assert_eq!(wait(&mut app), ["failed"]);
        }
        assert_eq!(wait(&mut app), ["door"]);
        let owner = named(app.world_mut(), "owner");
        assert_eq!(app.world().get(owner), Some(&SceneInstance::new("door.scene.json")));
        assert_eq!(children(&app, owner), ["door"]);
    }
}

#[test]
fn a_copy_of_an_entity_whose_root_was_moved_away_gets_an_instance_of_its_own() {
    let (mut app, _) = game();
    let owner = spawn_door(&mut app);
    let root = named(app.world_mut(), "door");
    app.world_mut().entity_mut(root).remove::<ChildOf>();
    let copy = app.world_mut().duplicate(owner).unwrap();
    assert_eq!(wait(&mut app), ["door"]);
    let clone = app.world_mut().entity_mut(owner).clone_and_spawn();
    assert_eq!(wait(&mut app), ["door"]);
    assert_eq!([children(&app, copy), children(&app, clone)], [["door"], ["door"]]);
    assert_eq!(app.world().get::<SpawnedScene>(owner).unwrap().root, Some(root));
}

#[test]
fn the_markers_are_reflected_but_neither_saved_nor_duplicated() {
    let (mut app, files) = game();
    // A game's own type may have a marker's name.
    put(&files, "types", json!({ "components": { "Level": "u8" } }));
    put(&files, "level", json!({ "components": { "Level": 3 } }));
    let level = enter(&mut app, "level");
    let world = app.world_mut();
    let registry = world.resource::<AppTypeRegistry>().clone();
    let markers = [
        std::any::TypeId::of::<Level>(),
        std::any::TypeId::of::<AdditiveLevel>(),
        std::any::TypeId::of::<Shared>(),
        std::any::TypeId::of::<Unready>(),
        std::any::TypeId::of::<TreeHooks>(),
    ];
    assert!(markers.iter().all(|&id| registry.read().get_type_data::<ReflectComponent>(id).is_some()));
    assert_eq!(world.field(level, "Level").unwrap(), 3);
    let save = world.save_game().unwrap();
    assert!(save.report.diagnostics().is_empty() && !String::from_utf8(save.bytes).unwrap().contains("Level"));
    let copy = world.duplicate(level).unwrap();
    assert!(world.get::<Level>(copy).is_none());
}

#[test]
fn a_save_keeps_the_position_of_an_authored_entity_that_only_the_component_gives_a_transform() {
    let (mut app, files) = game();
    put(&files, "ship", json!({ "entities": { "mount": {} } }));
    enter(&mut app, "ship");
    let mount = named(app.world_mut(), "mount");
    app.world_mut()
        .entity_mut(mount)
        .insert((SceneInstance::new("door.scene.json"), Transform::from_xyz(9.0, 0.0, 0.0)));
    wait(&mut app);
    let world = app.world_mut();
    let save = world.save_game().unwrap();
    assert_eq!(world.load_game(save).unwrap().report, Report::default());
    let mount = named(world, "mount");
    assert_eq!(world.get(mount), Some(&Transform::from_xyz(9.0, 0.0, 0.0)));
}

#[test]
fn an_instance_that_was_saved_into_the_level_is_not_spawned_beside_itself() {
    let (mut app, files) = game();
    put(&files, "ship", json!({ "entities": { "mount": {} } }));
    for _ in 0..3 {
        enter(&mut app, "ship");
        let mount = named(app.world_mut(), "mount");
        app.world_mut().entity_mut(mount).insert(SceneInstance::new("door.scene.json"));
        assert_eq!(wait(&mut app), ["door"]);
        assert_eq!(all_named(app.world_mut(), "handle").len(), 1);
        app.world_mut().save_level("ship.scene.json").unwrap();
    }
}

#[test]
fn the_component_takes_arguments_and_follows_a_swap_of_its_root() {
    let (mut app, files) = game();
    let params = json!({ "height": { "sets": [{ "component": "Transform", "field": "translation.y" }] } });
    put(&files, "wreck", json!({ "components": { "Transform": {} }, "params": params }));
    let owner = spawn_door(&mut app);
    let root = app.world().get::<SpawnedScene>(owner).unwrap().root.unwrap();
    app.world_mut().swap_scene(root, "wreck.scene.json").unwrap();
    app.world_mut().set_arg(owner, "height", 3).unwrap();
    assert_eq!(app.world().get(owner), Some(&SceneInstance::new("wreck.scene.json")));
    settle(&mut app);
    assert_eq!(app.world().get(root), Some(&Transform::from_xyz(0.0, 3.0, 0.0)));
}
