//! Behaviours, their order, and pausing.

use std::{collections::HashMap, time::Duration};

use bevy_app::App;
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use bevy_input::{
    ButtonState,
    keyboard::{Key, KeyCode, KeyboardInput},
};
use bevy_math::Vec2;
use bevy_reflect::prelude::*;
use bevy_time::{TimePlugin, TimeUpdateStrategy};
use bevy_transform::prelude::*;
use bevy_window::{AppLifecycle, PrimaryWindow, Window, WindowEvent, WindowPlugin};
use maquette::prelude::*;
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};

use crate::{
    assets,
    support::{self, app_with, carry_out, enter, named},
};

/// Notes each hook, and does what the script has for it.
#[derive(Component, Reflect, Default)]
#[reflect(Component, Default)]
struct Actor;

#[derive(Resource, Default)]
struct Log(Vec<(&'static str, String)>);

#[derive(Resource, Default)]
struct Script(HashMap<(&'static str, String), fn(&mut Here)>);

fn note(here: &mut Here, hook: &'static str) {
    let call = (hook, here.get::<Name>().unwrap().to_string());
    here.resource_mut::<Log>().unwrap().0.push(call.clone());
    if let Some(act) = here.resource_mut::<Script>().unwrap().0.remove(&call) {
        act(here);
    }
}

impl Behaviour for Actor {
    fn enter(&mut self, here: &mut Here) {
        assert!(here.get::<Self>().is_none() && here.get_mut::<Self>().is_none());
        note(here, "enter");
    }
    fn ready(&mut self, here: &mut Here) {
        note(here, "ready");
    }
    fn exit(&mut self, here: &mut Here) {
        note(here, "exit");
    }
    fn physics_process(&mut self, here: &mut Here, delta: f32) {
        assert_eq!(delta, 1.0 / 64.0);
        note(here, "physics");
    }
    fn process(&mut self, here: &mut Here, _: Frame) {
        note(here, "process");
    }
    fn input(&mut self, here: &mut Here, _: &Input) {
        note(here, "input");
    }
    fn resize(&mut self, here: &mut Here, _: Vec2) {
        note(here, "resize");
    }
    fn pause(&mut self, here: &mut Here) {
        note(here, "pause");
    }
    fn resume(&mut self, here: &mut Here) {
        note(here, "resume");
    }
}

fn equip(app: &mut App) -> &mut App {
    app.init_resource::<Log>().init_resource::<Script>().register_type::<Actor>().add_behaviour::<Actor>()
}

fn actor(parent: &str, mode: &str) -> Value {
    json!({ "parent": parent, "components": { "Actor": {}, "ProcessMode": mode } })
}

/// `main` has `a` with `a1` and `a2`, and `b` with `b1`. `b` is no actor.
fn stage() -> App {
    let entities = json!({
        "a2": actor("a", "Inherit"), "a": actor(".", "Inherit"), "b": {}, "b1": actor("b", "Inherit"),
        "a1": { "parent": "a", "before": "a2", "components": { "Actor": {} } },
    });
    let alone = json!({ "components": { "Actor": {} }, "entities": { "child": actor(".", "Inherit") } });
    let mut app = support::app(
        json!({ "main": { "components": { "Actor": {} }, "entities": entities }, "two": alone, "three": alone }),
    );
    equip(&mut app).world_mut().spawn((TreeHooks, Actor, Name::new("tree")));
    enter(&mut app, "main");
    app
}

const ALL: &str = "a1 a2 a b1 main tree";

/// Runs a frame, and gives each run of one hook as a line.
fn frame(app: &mut App) -> Vec<String> {
    app.update();
    let log = std::mem::take(&mut app.world_mut().resource_mut::<Log>().0);
    let line = |calls: &[(&str, String)]| {
        calls.iter().fold(format!("{}:", calls[0].0), |line, (_, name)| format!("{line} {name}"))
    };
    log.chunk_by(|a, b| a.0 == b.0).map(line).collect()
}

fn script(app: &mut App, hook: &'static str, name: &str, act: fn(&mut Here)) {
    app.world_mut().resource_mut::<Script>().0.insert((hook, name.into()), act);
}

#[test]
fn children_come_before_their_parent_and_the_tree_last_but_for_input() {
    let mut app = stage();
    app.add_plugins((TimePlugin, WindowPlugin::default()))
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(20)));
    assert_eq!(frame(&mut app), ["enter", "ready", "resize", "process"].map(|hook| format!("{hook}: {ALL}")));

    let world = app.world_mut();
    let own = world.query_filtered::<Entity, With<PrimaryWindow>>().single(world).unwrap();
    for window in [own, world.spawn(Window::default()).id(), own] {
        let key_code = KeyCode::Space;
        let logical_key = Key::Space;
        let state = ButtonState::Pressed;
        world.write_message(WindowEvent::from(KeyboardInput {
            key_code,
            logical_key,
            state,
            text: None,
            repeat: false,
            window,
        }));
    }
    script(&mut app, "input", "a2", |here| here.consume());
    assert_eq!(
        frame(&mut app),
        ["input: tree a1 a2 tree a1 a2 a b1 main".into(), format!("physics: {ALL}"), format!("process: {ALL}")]
    );

    app.world_mut().get_mut::<Window>(own).unwrap().resolution.set(300.0, 200.0);
    assert_eq!(frame(&mut app)[0], format!("resize: {ALL}"));
    assert_eq!(app.world().resource::<SceneTree>().size, Vec2::new(300.0, 200.0));
    app.world_mut().write_message(WindowEvent::AppLifecycle(AppLifecycle::WillSuspend));
    assert_eq!(frame(&mut app), [format!("pause: {ALL}"), "physics: tree".into(), "process: tree".into()]);
    app.world_mut().write_message(WindowEvent::AppLifecycle(AppLifecycle::Running));
    assert_eq!(frame(&mut app)[0], format!("resume: {ALL}"));

    let level = named(app.world_mut(), "main");
    app.world_mut().despawn(level);
    assert_eq!(frame(&mut app)[0], "exit: a1 a2 a b1 main");
}

#[test]
fn modes_are_inherited_and_decide_who_runs_during_a_pause() {
    let entities = json!({
        "menu": actor(".", "WhenPaused"), "button": actor("menu", "Inherit"), "clock": actor(".", "Always"),
        "off": actor(".", "Disabled"), "asleep": actor("off", "Inherit"), "awake": actor("off", "Pausable"),
    });
    let mut app = support::app(json!({ "main": { "entities": entities } }));
    enter(equip(&mut app), "main");
    assert_eq!(frame(&mut app)[2], "process: clock awake");
    app.world_mut().resource_mut::<SceneTree>().wants_pause = true;
    assert_eq!(frame(&mut app), ["pause: button menu clock awake", "process: button menu clock"]);
    let [off, asleep, clock] = ["off", "asleep", "clock"].map(|name| named(app.world_mut(), name));
    assert!(!app.world().is_processing(asleep));
    app.world_mut().entity_mut(off).insert(ProcessMode::Always);
    app.world_mut().entity_mut(clock).insert(Disabled);
    assert_eq!(frame(&mut app), ["process: button menu asleep off"]);
}

#[test]
fn hooks_may_spawn_despawn_and_reparent() {
    let mut app = stage();
    frame(&mut app);
    script(&mut app, "process", "a1", |here| {
        let [me, sibling, other] = [".", "../a2", "/main/b"].map(|path| here.find_path(path).unwrap());
        here.commands().entity(sibling).despawn();
        here.commands().entity(me).insert(ChildOf(other)).with_child((Actor, Name::new("new")));
    });
    script(&mut app, "process", "a", |here| here.despawn());
    let expected =
        ["process: a1", "exit: a2", "enter: new", "ready: new", "process: a", "exit: a", "process: b1 main tree"];
    assert_eq!(frame(&mut app), expected);
    assert_eq!(frame(&mut app), ["process: b1 new a1 main tree"]);
}

#[test]
fn ready_hooks_may_switch_level_twice_and_a_broken_target_leaves_the_level() {
    let mut app = stage();
    frame(&mut app);
    script(&mut app, "process", "a", |here| {
        here.then(|world| {
            world.replace_level("two.scene.json").unwrap();
        })
    });
    script(&mut app, "ready", "child", |here| {
        here.then(|world| {
            world.replace_level("three.scene.json").unwrap();
        })
    });
    script(&mut app, "ready", "three", |here| {
        here.then(|world| {
            world.replace_level("none.scene.json").unwrap_err();
        })
    });
    let expected = [
        "process: a1 a2 a",
        "exit: a1 a2 a b1 main",
        "enter: child two",
        "ready: child",
        "exit: child two",
        "enter: child three",
        "ready: child three",
        "process: tree",
    ];
    assert_eq!(frame(&mut app), expected);
    assert_eq!(frame(&mut app), ["process: child three tree"]);
}

#[test]
fn an_instance_enters_when_it_is_whole_and_is_ready_when_its_assets_are() {
    let crowd: Value = (0..200).map(|number| (format!("e{number}"), actor(".", "Inherit"))).collect();
    let book = json!({ "components": { "Actor": {}, "Book": { "cover": "a.txt" } } });
    let mut app = support::app(json!({ "main": book, "crowd": { "entities": crowd }, "a.txt": "a" }));
    assets::add_assets(equip(&mut app));
    enter(&mut app, "main");
    app.world_mut().run_schedule(bevy_app::Update);
    assert_eq!(app.world().resource::<Log>().0, [("enter", "main".into())]);
    assets::update_until(&mut app, |world| world.resource::<Log>().0.len() > 1);
    assert_eq!(app.world().resource::<Log>().0[1].0, "ready");

    script(&mut app, "enter", "e0", |here| assert!(here.find_path("../e199").is_some()));
    carry_out(&mut app, Request::spawn("crowd.scene.json").streamed(Duration::ZERO));
    let log = &app.world().resource::<Log>().0;
    assert!(log[log.len() - 400..].iter().map(|(hook, _)| *hook).eq([["enter"; 200], ["ready"; 200]].concat()));
}

#[test]
fn processing_is_done_before_transforms_propagate_whatever_the_order_of_plugins() {
    #[derive(Component)]
    struct Mover(Frame);
    impl Behaviour for Mover {
        fn process(&mut self, here: &mut Here, frame: Frame) {
            here.get_mut::<Transform>().unwrap().translation.x += 1.0;
            self.0 = frame;
        }
    }
    let mut early = App::new();
    early.add_plugins((TransformPlugin, TimePlugin)).add_behaviour::<Mover>().add_plugins(MaquettePlugin::default());
    let mut late = app_with(MaquettePlugin::default());
    late.add_plugins((TransformPlugin, TimePlugin));
    for mut app in [early, late] {
        let mover = app.world_mut().spawn((Mover(Frame::default()), Transform::default())).id();
        app.add_behaviour::<Mover>().insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs(3) / 128));
        for _ in 0..2 {
            app.update();
        }
        assert_eq!(app.world().get::<GlobalTransform>(mover).unwrap().translation().x, 2.0);
        assert_eq!(app.world().get::<Mover>(mover).unwrap().0, Frame { delta: 3.0 / 128.0, alpha: 0.5 });
    }
}

fn children_first(world: &World, entity: Entity, all: &mut Vec<String>) {
    for &child in world.get::<Children>(entity).into_iter().flatten() {
        children_first(world, child, all);
    }
    if world.entity(entity).contains::<Actor>() {
        all.push(world.get::<Name>(entity).unwrap().to_string());
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_order_follows_any_change_and_whatever_enters_exits_once(changes in prop::collection::vec((0..7, 0..99usize, 0..99usize), 1..40)) {
        let mut app = support::app(json!({}));
        let top = equip(&mut app).world_mut().spawn(Name::new("top")).id();
        let mut all = vec![top];
        let mut inside = Vec::new();
        for (number, (change, a, b)) in changes.into_iter().enumerate() {
            let world = app.world_mut();
            all.retain(|&entity| world.get_entity(entity).is_ok());
            let a = all[a % all.len()];
            let b = all[b % all.len()];
            let name = Name::new(number.to_string());
            let is_above =
                std::iter::successors(Some(b), |&at| world.get::<ChildOf>(at).map(ChildOf::parent)).any(|at| at == a);
            match change {
                0 => all.push(world.spawn((name, ChildOf(a))).id()),
                1 if !is_above => {
                    world.entity_mut(a).insert(ChildOf(b));
                }
                2 if a != top => {
                    world.despawn(a);
                }
                3 => {
                    if let Some(mut children) = world.get_mut::<Children>(a) {
                        children.sort_by_key(|it| it.index_u32() * 7 % 5);
                    }
                }
                4 if world.entity(a).contains::<Actor>() => {
                    world.entity_mut(a).remove::<Actor>();
                }
                4 => {
                    world.entity_mut(a).insert(Actor);
                }
                _ => all.push(world.spawn((name, Actor, ChildOf(a))).id()),
            }
            app.update();
            let mut expected = Vec::new();
            let mut processed = Vec::new();
            children_first(app.world(), top, &mut expected);
            for (hook, name) in std::mem::take(&mut app.world_mut().resource_mut::<Log>().0) {
                match hook {
                    "enter" => inside.push(name),
                    "exit" => {
                        inside.remove(inside.iter().position(|other| *other == name).unwrap());
                    }
                    "process" => processed.push(name),
                    _ => {}
                }
            }
            prop_assert_eq!(inside.len(), expected.len());
            prop_assert_eq!(processed, expected);
        }
    }
}
