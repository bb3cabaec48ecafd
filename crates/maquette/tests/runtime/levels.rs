//! Replacing and adding levels.

use bevy_app::{App, Update};
use bevy_ecs::prelude::*;
use bevy_transform::prelude::*;
use maquette::{Code, Status, prelude::*};
use serde_json::json;

use crate::{
    assets::update_until,
    game::{self, Follow, Health, Rusty, Weather},
    observers::assert_hierarchy_is_sound,
    support::{self, all_named, carry_out, enter, entity_count, finish, named, note_readied, take_readied},
};

fn app() -> App {
    game::app(json!({
        "hero": { "components": { "Persistent": {}, "Health": { "now": 9 }, "Transform": {} }, "entities": { "hat": {}, "hand": {} } },
        "a": { "resources": { "Weather": { "rain": 1 } }, "entities": {
            "dock": { "components": { "Transform": { "translation": [5, 0, 0] } } },
            "hero": { "parent": "dock", "instance": "hero.scene.json" },
            "torch": { "parent": "hero/hand" },
            "camera": { "parent": "dock", "components": { "Follow": { "target": "hero" } } },
            "coin": {},
        } },
        "b": { "resources": { "Weather": { "rain": 2 } } },
        "c": {},
        "odd": { "components": { "Nonsense": {} } },
    }))
}

fn level(world: &mut World) -> String {
    world.query_filtered::<&Name, With<Level>>().single(world).unwrap().to_string()
}

#[test]
fn a_bad_target_is_reported_and_the_level_goes_on() {
    let mut app = app();
    let root = enter(&mut app, "a");
    let before = support::dump(app.world(), root);
    for (scene, code) in [("gone.scene.json", Code::NotFound), ("odd.scene.json", Code::UnknownType)] {
        assert!(carry_out(&mut app, Request::level(scene)).report.has(code));
        assert!(app.world_mut().replace_level(scene).unwrap_err().has(code));
    }
    assert!(app.world_mut().load_game("b.scene.json").unwrap_err().has(Code::InvalidScene));
    assert_eq!(support::dump(app.world(), root), before);
}

#[test]
fn only_one_replacement_can_be_pending() {
    let mut app = app();
    let [first, second] =
        ["a", "b"].map(|scene| app.world_mut().request(Request::level(format!("{scene}.scene.json"))));
    assert!(app.world_mut().replace_level("c.scene.json").unwrap_err().has(Code::InvalidCall));
    first.cancel();
    let third = app.world_mut().request(Request::level("c.scene.json"));
    let statuses = [first, second, third].map(|ticket| finish(&mut app, &ticket).report.status());
    assert_eq!((statuses, level(app.world_mut())), ([Status::Cancelled, Status::Failed, Status::Success], "c".into()));
}

#[test]
fn a_replacement_commits_after_the_frames_systems() {
    #[derive(Resource, Default)]
    struct Seen(String);
    let mut app = app();
    app.init_resource::<Seen>()
        .add_systems(Update, |level: Single<&Name, With<Level>>, mut seen: ResMut<Seen>| seen.0 = level.to_string());
    enter(&mut app, "c");
    carry_out(&mut app, Request::level("b.scene.json"));
    assert_eq!((level(app.world_mut()), &*app.world().resource::<Seen>().0), ("b".into(), "c"));
}

#[test]
fn game_entities_go_and_the_app_stays() {
    #[derive(Component)]
    struct Service;
    let mut app = app();
    let old = enter(&mut app, "b");
    let world = app.world_mut();
    let additive = world.add_level("c.scene.json").unwrap().root.unwrap();
    let moved = world.spawn(Transform::default()).id();
    let going = [old, additive, moved, world.spawn(Rusty).id(), world.spawn(ChildOf(moved)).id()];
    let kept = world.spawn((Persistent, ChildOf(moved))).id();
    let system = world.register_system(|| {}).entity();
    let observer = world.add_observer(|_: On<Ready>| {}).insert(Rusty).id();
    let staying = [kept, world.spawn(ChildOf(kept)).id(), world.spawn(Service).id(), system, observer];
    world.entity_mut(system).insert(Rusty);
    let late = world.request(Request::spawn("c.scene.json"));
    for _ in 0..50 {
        enter(&mut app, "c");
        assert!(going.iter().all(|&entity| app.world().get_entity(entity).is_err()));
    }
    assert!(staying.iter().all(|&entity| app.world().get_entity(entity).is_ok()));
    assert_eq!(app.world().resource::<Weather>().rain, 2.0);
    assert_eq!(finish(&mut app, &late).report.status(), Status::Cancelled);
}

#[test]
fn an_additive_level_keeps_the_current_one_and_its_resources() {
    let mut app = app();
    enter(&mut app, "a");
    assert!(carry_out(&mut app, Request::additive("b.scene.json")).root.is_some());
    assert_eq!((level(app.world_mut()), app.world().resource::<Weather>().rain), ("a".into(), 1.0));
}

#[test]
fn ready_observers_can_switch_on() {
    for (last, expected) in [("c", vec!["b", "c"]), ("odd", vec!["b"])] {
        let mut app = game::app(json!({ "a": {}, "b": {}, "c": {}, "odd": { "components": { "Nonsense": {} } } }));
        note_readied(&mut app);
        app.add_observer(move |ready: On<Ready>, names: Query<&Name>, mut commands: Commands| {
            let next = [("a", "b"), ("b", last)]
                .into_iter()
                .find(|(from, _)| names.get(ready.entity).unwrap().as_str() == *from);
            if let Some((_, to)) = next {
                commands.request(Request::level(format!("{to}.scene.json")));
            }
        });
        #[derive(Resource, Default)]
        struct Ended(usize);
        app.init_resource::<Ended>().add_observer(|_: On<Finished>, mut ended: ResMut<Ended>| ended.0 += 1);
        app.world_mut().request(Request::level("a.scene.json"));
        update_until(&mut app, |world| world.resource::<Ended>().0 == 3);
        assert_eq!(take_readied(&mut app)[1..], expected);
        assert_eq!(level(app.world_mut()), expected[expected.len() - 1]);
    }
}

#[test]
fn the_start_up_scene_is_the_first_of_four_choices() {
    let last_open = (maquette_core::LAST_OPEN, "c.scene.json\n");
    let manifest = ("maquette.toml", "assets = '.'\ndefault_scene = 'b.scene.json'");
    let gone = (last_open.0, "gone.scene.json");
    for (files, asked, expected) in [
        (&[last_open, manifest][..], Some("d.scene.json"), "d"),
        (&[last_open, manifest], None, "b"),
        (&[last_open], None, "c"),
        (&[gone], None, "a"),
    ] {
        let project = support::project(json!({ "a": {}, "b": {}, "c": {}, "d": {} }));
        for (name, text) in files.iter() {
            project.insert(*name, *text);
        }
        let mut app = game::app_on(&project);
        let camera = app.world_mut().spawn(Transform::default()).id();
        carry_out(&mut app, Request::startup(asked));
        assert_eq!(level(app.world_mut()), expected);
        assert!(app.world().get_entity(camera).is_ok());
    }
}

#[test]
fn a_persistent_player_leaves_its_level_and_takes_its_own_place_again() {
    let mut app = app();
    enter(&mut app, "a");
    let [hero, hat] = ["hero", "hat"].map(|name| named(app.world_mut(), name));
    app.world_mut().get_mut::<Health>(hero).unwrap().now = 3.0;
    app.world_mut().despawn(hat);
    enter(&mut app, "b");
    assert_eq!(app.world().get::<Transform>(hero).unwrap().translation.x, 5.0);
    assert_eq!(
        app.world().member(app.world().find(hero, "hand").unwrap()).unwrap().scene().as_str(),
        "hero.scene.json"
    );
    let save = app.world_mut().save_game().unwrap();
    app.world_mut().load_game(save).unwrap();

    let root = enter(&mut app, "a");
    let world = app.world_mut();
    let [hero, camera, torch] = ["hero", "camera", "torch"].map(|name| named(world, name));
    assert_eq!((world.get::<Health>(hero).unwrap().now, all_named(world, "hat").len()), (3.0, 0));
    assert_eq!((world.get::<Follow>(camera).unwrap().target, world.find(root, "hero")), (Some(hero), Some(hero)));
    assert_eq!(
        (world.path(torch), world.get::<Transform>(hero).unwrap().translation.x),
        ("/a/dock/hero/hand/torch".into(), 0.0)
    );
    assert_eq!(world.get::<Children>(world.find(root, "dock").unwrap()).unwrap()[..], [hero, camera]);
    assert_hierarchy_is_sound(world);
}

#[test]
fn one_levels_state_is_kept_to_come_back_to() {
    let mut app = app();
    enter(&mut app, "a");
    let world = app.world_mut();
    let [hero, coin] = ["hero", "coin"].map(|name| named(world, name));
    world.despawn(coin);
    world.spawn((Name::new("crater"), Rusty));
    world.resource_mut::<Weather>().wind = 8.0;
    let state = world.save_level_state().unwrap();
    let game = world.save_game().unwrap();
    enter(&mut app, "b");
    let world = app.world_mut();
    world.get_mut::<Health>(hero).unwrap().now = 1.0;
    assert!(carry_out(&mut app, Request::level(state)).report.diagnostics().is_empty());

    let world = app.world_mut();
    let camera = named(world, "camera");
    assert_eq!((named(world, "hero"), world.get::<Follow>(camera).unwrap().target), (hero, Some(hero)));
    assert_eq!((all_named(world, "coin").len(), all_named(world, "crater").len()), (0, 1));
    assert_eq!(
        (world.get::<Health>(hero).unwrap().now, world.resource::<Weather>().wind, world.resource::<Weather>().rain),
        (1.0, 8.0, 1.0)
    );
    world.load_game(game).unwrap();
    let hero = named(world, "hero");
    assert_eq!(world.get::<Health>(hero).unwrap().now, 9.0);
}

#[test]
fn many_switches_leave_no_entities_behind() {
    let mut app = app();
    let counts: Vec<u32> =
        (0..20).map(|_| ["a", "b"].map(|scene| enter(&mut app, scene)).map(|_| entity_count(app.world()))[1]).collect();
    assert!(counts.iter().all(|count| *count == counts[0]), "{counts:?}");
}
