//! Arguments from code: at spawning, on live instances, and through saves and hot reload.

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_math::{Quat, Vec3};
use bevy_reflect::prelude::*;
use bevy_transform::prelude::*;
use maquette::{Memory, prelude::*};
use serde_json::{Value, json};

use crate::support::{all_named, app_with, codes, dump, entity_count, named, plain, project, put};

#[derive(Reflect, Default, Clone, Debug, PartialEq)]
enum Mode {
    #[default]
    Steady,
    Blinking(f32),
}

#[derive(Component, Reflect, Default, Clone, Debug, PartialEq)]
#[reflect(Component, Default)]
struct Glow {
    power: f32,
    mode: Mode,
    label: String,
    aim: Option<Entity>,
}

fn lamp() -> Value {
    let sets = |entity, component, field| json!({ "entity": entity, "component": component, "field": field });
    json!({
        "components": { "Socket": { "watts": 5 }, "Transform": { "translation": [1, 2, 3] } },
        "entities": { "bulb": { "components": { "Glow": { "power": 1, "label": "plain" } } }, "shade": {} },
        "params": {
            "power": { "was": ["watts"], "sets": [sets("bulb", "Glow", "power"), sets(".", "Socket", "watts")] },
            "mode": { "sets": [sets("bulb", "Glow", "mode")] },
            "label": { "sets": [sets("bulb", "Glow", "label")] },
            "aim": { "sets": [sets("bulb", "Glow", "aim")] },
            "height": { "sets": [sets(".", "Transform", "translation.y")] },
            "size": { "sets": [sets(".", "Transform", "scale")] },
            "fuses": { "sets": [sets(".", "Socket", "fuses")] },
            "plug": { "sets": [sets(".", "Socket", "plug")] },
        },
    })
}

fn files() -> Memory {
    project(json!({
        "types": { "components": { "Socket": { "struct": {
            "watts": "u8", "fuses": { "map": "u8", "default": { "main": 1 } }, "plug": { "asset": "scene", "usage": "instantiate" },
        } } } },
        "lamp": lamp(),
        "plug": { "entities": { "pin": {} } },
        "hall": { "entities": { "left": { "instance": "lamp.scene.json", "args": { "power": 2 } } } },
    }))
}

fn game(files: &Memory) -> App {
    let mut app = app_with(MaquettePlugin::from_source(files.clone()));
    app.register_type::<Glow>().world_mut().prepare("lamp.scene.json").unwrap();
    app
}

fn glow(world: &World, lamp: Entity) -> Glow {
    world.get::<Glow>(world.find(lamp, "bulb").unwrap()).unwrap().clone()
}

#[test]
fn arguments_from_code_equal_those_of_a_file() {
    let mut app = game(&files());
    let world = app.world_mut();
    let args =
        json!({ "watts": 40, "mode": { "Blinking": 2 }, "label": "red", "aim": "shade", "height": 9, "size": 2 });
    let variant = world.prepare_variant("lamp.scene.json", json!({ "args": args })).unwrap();
    let from_file = world.instantiate(variant).unwrap();
    let placement =
        Placement::of("lamp.scene.json").arg("watts", 40).arg("mode", Mode::Blinking(2.0)).arg("label", "red");
    let from_code = world
        .instantiate(placement.arg("aim", json!("shade")).arg("height", 9.0).arg("size", Vec3::splat(2.0)))
        .unwrap();
    assert_eq!(dump(world, from_code), dump(world, from_file));
    assert_eq!(glow(world, from_code).aim, world.find(from_code, "shade"));
    assert_eq!(world.field(from_code, "Socket.watts").unwrap(), 40);
}

#[test]
fn each_instance_of_a_batch_has_its_own_and_observers_see_them() {
    #[derive(Resource, Default)]
    struct Seen(Vec<f32>);
    let mut app = game(&files());
    app.init_resource::<Seen>().add_observer(|add: On<Add<Glow>>, glows: Query<&Glow>, mut seen: ResMut<Seen>| {
        seen.0.push(glows.get(add.entity).unwrap().power);
    });
    let world = app.world_mut();
    let target = world.spawn_empty().id();
    let lamp = || Placement::of("lamp.scene.json");
    let roots =
        world.instantiate_batch([lamp().arg("power", 7), lamp(), lamp().arg("power", 9).arg("aim", target)]).unwrap();
    assert_eq!(world.resource::<Seen>().0, [7.0, 1.0, 9.0]);
    assert_eq!(glow(world, roots[2]).aim, Some(target));
}

#[test]
fn a_placement_sets_the_rotation_or_the_whole_transform_after_the_arguments() {
    let mut app = game(&files());
    let world = app.world_mut();
    let turn = Quat::from_rotation_y(1.0);
    let turned = world.instantiate(Placement::of("lamp.scene.json").rotated(turn).arg("height", 7)).unwrap();
    assert_eq!(world.get(turned), Some(&Transform::from_xyz(1.0, 7.0, 3.0).with_rotation(turn)));
    let whole = Transform::from_xyz(4.0, 5.0, 6.0).with_rotation(turn).with_scale(Vec3::splat(3.0));
    let placed = world.instantiate(Placement::of("lamp.scene.json").with_transform(whole).arg("height", 7)).unwrap();
    assert_eq!(world.get(placed), Some(&whole));
}

#[test]
fn a_bad_argument_is_refused_and_changes_nothing() {
    let mut app = game(&files());
    let world = app.world_mut();
    let lamp = world.instantiate("lamp.scene.json").unwrap();
    let before = (entity_count(world), dump(world, lamp));
    let misspelt = world.instantiate(Placement::of("lamp.scene.json").arg("powr", 3)).unwrap_err();
    assert!(misspelt.to_string().contains("`power`"), "{misspelt}");
    // The first target takes 300, and the second does not.
    assert_eq!(
        codes(&world.instantiate(Placement::of("lamp.scene.json").arg("power", 300)).unwrap_err()),
        ["invalid-value"]
    );
    assert_eq!(codes(&world.set_arg(lamp, "power", 300).unwrap_err()), ["invalid-value"]);
    assert_eq!(codes(&world.set_arg(lamp, "plug", "nothing.scene.json").unwrap_err()), ["not-found"]);
    let shade = world.find(lamp, "shade").unwrap();
    assert_eq!(codes(&world.set_arg(shade, "power", 1).unwrap_err()), ["invalid-call"]);
    assert_eq!((entity_count(world), dump(world, lamp)), before);
}

#[test]
fn hot_reload_keeps_an_argument_and_takes_it_to_new_targets() {
    let files = files();
    let mut app = game(&files);
    let world = app.world_mut();
    let hall = world.replace_level("hall.scene.json").unwrap().root.unwrap();
    let nested = world.find(hall, "left").unwrap();
    world.set_arg(nested, "power", 50).unwrap();
    let placed = world.instantiate(Placement::of("lamp.scene.json").arg("power", 40)).unwrap();

    let mut lamp = lamp();
    lamp["entities"]["bulb"]["components"]["Glow"] = json!({ "power": 3, "label": "new" });
    lamp["entities"]["spare"] = json!({ "components": { "Glow": {} } });
    lamp["params"]["power"]["sets"][1] = json!({ "entity": "spare", "component": "Glow", "field": "power" });
    put(&files, "lamp", lamp);
    world.reload_changed().unwrap();
    assert_eq!(glow(world, placed).power, 40.0);
    assert_eq!((glow(world, nested).power, &*glow(world, nested).label), (50.0, "new"));
    assert_eq!(world.get::<Glow>(world.find(nested, "spare").unwrap()).unwrap().power, 50.0);
    assert_eq!(world.field(nested, "Socket.watts").unwrap(), 5);
}

#[test]
fn a_save_keeps_arguments_through_a_rebuilt_prefab() {
    let files = files();
    let mut app = game(&files);
    let world = app.world_mut();
    let hall = world.replace_level("hall.scene.json").unwrap().root.unwrap();
    let left = world.find(hall, "left").unwrap();
    world.set_arg(left, "label", "nested").unwrap();
    // The power is the prefab's own, and so is no difference from it.
    let placement =
        Placement::of("lamp.scene.json").named("placed").arg("power", 1).arg("aim", left).arg("label", "mine");
    let placed = world.instantiate(placement.arg("fuses", json!({ "$5": 2 }))).unwrap();
    world.set_field(placed, "Socket.watts", json!(5)).unwrap();
    let mut save = world.save_game().unwrap();

    let text = lamp().to_string().replace("\"bulb\"", "\"tube\"").replace("\"power\":1", "\"power\":8");
    put(&files, "lamp", serde_json::from_str(&text).unwrap());
    let mut app = game(&files);
    let world = app.world_mut();
    for _ in 0..2 {
        assert_eq!(world.load_game(&save).unwrap().report, Report::default());
        let [placed, left] = ["placed", "left"].map(|name| named(world, name));
        let tube = |lamp| world.get::<Glow>(world.find(lamp, "tube").unwrap()).unwrap().clone();
        assert_eq!(tube(placed), Glow { power: 1.0, mode: Mode::Steady, label: "mine".into(), aim: Some(left) });
        assert_eq!(tube(left).label, "nested");
        let socket = plain(world.field(placed, "Socket").unwrap());
        assert_eq!(socket, json!({ "watts": 5, "fuses": { "$5": 2 }, "plug": "" }));
        save = world.save_game().unwrap();
        assert!(String::from_utf8_lossy(&save.bytes).contains(r#""label": "mine""#));
    }
}

#[test]
fn an_instantiate_field_that_code_sets_brings_its_instance_once() {
    let mut app = game(&files());
    let world = app.world_mut();
    let lamp =
        world.instantiate(Placement::of("lamp.scene.json").named("lamp").arg("plug", "plug.scene.json")).unwrap();
    assert!(world.find(lamp, "@Socket.plug/pin").is_some());
    let save = world.save_game().unwrap();
    assert_eq!(world.load_game(save).unwrap().report, Report::default());
    assert_eq!(all_named(world, "pin").len(), 1);

    let lamp = named(world, "lamp");
    world.set_field(lamp, "Socket.plug", json!("hall.scene.json")).unwrap();
    assert!(all_named(world, "pin").is_empty() && world.find(lamp, "@Socket.plug/left/bulb").is_some());
    world.set_arg(lamp, "plug", "").unwrap();
    assert!(all_named(world, "left").is_empty());
}

#[test]
fn a_change_of_the_scene_does_not_apply_an_argument_again_also_in_a_copy() {
    let files = files();
    let mut app = game(&files);
    let world = app.world_mut();
    let hall = world.replace_level("hall.scene.json").unwrap().root.unwrap();
    let left = world.find(hall, "left").unwrap();
    world.set_arg(left, "power", 80).unwrap();
    // The game brings one target back to just what the file has.
    world.set_field(left, "Socket.watts", json!(2)).unwrap();
    let copy = world.duplicate(left).unwrap();
    world.swap_scene(world.find(left, "shade").unwrap(), "plug.scene.json").unwrap();
    let mut changed = lamp();
    changed["entities"]["bulb"]["components"]["Glow"]["power"] = 11.into();
    put(&files, "lamp", changed);
    world.reload_changed().unwrap();
    for lamp in [left, copy] {
        assert_eq!((glow(world, lamp).power, world.field(lamp, "Socket.watts").unwrap()), (80.0, json!(2)));
    }
}

#[test]
fn the_copy_of_a_nested_instance_keeps_an_argument_that_was_passed_on_to_it() {
    let files = files();
    let params = json!({ "light": { "sets": [{ "entity": "left", "param": "power" }] } });
    put(&files, "porch", json!({ "instance": "hall.scene.json", "params": params }));
    let mut app = game(&files);
    let world = app.world_mut();
    let porch = world.prepare("porch.scene.json").unwrap();
    let porch = world.instantiate(Placement::of(porch).arg("light", 6)).unwrap();
    let copy = world.duplicate(world.find(porch, "left").unwrap()).unwrap();
    let mut changed = lamp();
    changed["entities"]["bulb"]["components"]["Glow"]["power"] = 22.into();
    put(&files, "lamp", changed);
    world.reload_changed().unwrap();
    assert_eq!(glow(world, copy).power, 6.0);
}

#[test]
fn an_argument_that_does_not_fit_or_loses_its_parameter_is_named() {
    let files = files();
    let mut app = game(&files);
    let world = app.world_mut();
    let placed = world.instantiate(Placement::of("lamp.scene.json").arg("label", "red")).unwrap();
    assert!(world.set_arg(placed, "power", "much").unwrap_err().to_string().contains("the argument `power`"));
    let mut renamed = lamp();
    renamed["params"]["title"] = renamed["params"].as_object_mut().unwrap().remove("label").unwrap();
    put(&files, "lamp", renamed);
    let report = world.reload_changed().unwrap().report;
    assert!(report.is_success() && report.to_string().contains("no parameter `label`"), "{report}");
}
