//! Asset fields that code sets: directly, or through arguments.

use bevy_app::App;
use bevy_asset::Assets;
use bevy_ecs::prelude::*;
use bevy_reflect::prelude::*;
use maquette::{Code, Memory, prelude::*};
use serde_json::json;

use crate::{
    assets::{Book, Text, add_assets, update_until},
    random::Dice,
    support::{all_named, app_with, carry_out, enter, named, note_readied, project, put, take_readied, text_of},
};

#[derive(Component, Reflect, Clone, Default)]
#[reflect(Component, Default, Clone)]
struct Hand {
    #[reflect(@Usage::Instantiate)]
    weapon: SceneRef,
    grip: u8,
}

fn holding(weapon: &str) -> Hand {
    Hand { weapon: SceneRef(if weapon.is_empty() { String::new() } else { format!("{weapon}.scene.json") }), grip: 0 }
}

fn put_hero(files: &Memory, weapon: &str) {
    put(files, "hero", json!({ "components": { "Hand": { "weapon": holding(weapon).weapon.0 } } }));
}

fn game() -> (App, Memory, Entity) {
    let files = project(json!({
        "sword": { "entities": { "blade": {} } },
        "axe": { "entities": { "head": {} } },
        "bow": { "entities": { "string": {} } },
        "level": { "entities": { "hero": { "instance": "hero.scene.json" } } },
    }));
    put_hero(&files, "sword");
    let mut app = app_with(MaquettePlugin::from_source(files.clone()));
    app.register_type::<Hand>();
    enter(&mut app, "level");
    let hero = named(app.world_mut(), "hero");
    (app, files, hero)
}

/// The weapons below an entity, each told by its one part.
fn weapons(world: &World, owner: Entity) -> Vec<&'static str> {
    let children = |of| world.get::<Children>(of).map_or(&[][..], |children| children);
    let weapon_of = |&part: &Entity| match world.get::<Name>(part).unwrap().as_str() {
        "blade" => "sword",
        "head" => "axe",
        _ => "bow",
    };
    children(owner).iter().flat_map(|&weapon| children(weapon)).map(weapon_of).collect()
}

#[test]
fn the_instance_follows_a_component_that_a_system_adds_changes_or_removes() {
    let (mut app, _, hero) = game();
    *app.world_mut().get_mut(hero).unwrap() = holding("axe");
    let rack = app.world_mut().spawn(holding("bow")).id();
    app.update();
    assert_eq!([weapons(app.world(), hero), weapons(app.world(), rack)], [["axe"], ["bow"]]);
    let head = app.world().find(hero, "@Hand.weapon/head").unwrap();
    app.world_mut().get_mut::<Hand>(hero).unwrap().grip = 1;
    app.world_mut().entity_mut(rack).remove::<Hand>();
    app.update();
    assert!(app.world().get_entity(head).is_ok() && weapons(app.world(), rack).is_empty());

    let prototype = app.world_mut().prepare("hero.scene.json").unwrap();
    let archer = Placement::of(prototype).modify(".", |hand: &mut Hand| *hand = holding("bow"));
    let archer = app.world_mut().instantiate(archer).unwrap();
    assert_eq!(weapons(app.world(), archer), ["bow"]);
}

#[test]
fn a_scene_that_does_not_load_leaves_the_old_instance() {
    #[derive(Resource, Default)]
    struct Failed(Vec<Entity>);

    let (mut app, _, hero) = game();
    app.init_resource::<Failed>().add_observer(|it: On<ReadyFailed>, mut all: ResMut<Failed>| all.0.push(it.entity));
    *app.world_mut().get_mut(hero).unwrap() = holding("spoon");
    app.update();
    app.update();
    assert_eq!((weapons(app.world(), hero), &app.world().resource::<Failed>().0), (vec!["sword"], &vec![hero]));
    assert!(app.world_mut().save_game().unwrap().report.to_string().contains("asks for `spoon.scene.json`"));
}

#[test]
fn a_weapon_that_has_been_dropped_stays_where_it_is() {
    let (mut app, _, hero) = game();
    let world = app.world_mut();
    let sword = world.find(hero, "@Hand.weapon").unwrap();
    world.entity_mut(sword).remove::<ChildOf>();
    *world.get_mut(hero).unwrap() = holding("axe");
    let save = world.save_game().unwrap();
    assert_ne!(world.find(hero, "@Hand.weapon"), Some(sword));
    assert!(world.find(sword, "blade").is_some());
    world.load_game(save).unwrap();
    let hero = named(world, "hero");
    assert_eq!((weapons(world, hero), all_named(world, "blade").len()), (vec!["axe"], 1));
}

#[test]
fn a_dropped_weapon_stays_what_it_is_when_its_former_owners_scene_changes() {
    for is_loaded in [false, true] {
        let (mut app, files, hero) = game();
        let world = app.world_mut();
        world.entity_mut(world.find(hero, "@Hand.weapon").unwrap()).remove::<ChildOf>();
        let save = is_loaded.then(|| world.save_game().unwrap());
        put_hero(&files, "bow");
        world.reload_changed().unwrap();
        if let Some(save) = save {
            world.load_game(save).unwrap();
        }
        let hero = named(world, "hero");
        world.swap_scene(hero, "axe.scene.json").unwrap();
        assert_eq!([all_named(world, "blade").len(), all_named(world, "string").len()], [1, 0]);
    }
}

#[test]
fn the_instance_is_the_fields_whatever_happens_to_its_owner() {
    for seed in 0..150 {
        let dice = Dice::new(seed);
        let (mut app, files, mut hero) = game();
        // What the file and the live field say, and whether the game has despawned that weapon.
        let (mut authored, mut field, mut is_lost) = ("sword", "sword", false);
        let mut steps = Vec::new();
        for turn in 0..12 {
            let world = app.world_mut();
            let weapon = *dice.pick((turn, "weapon"), &["sword", "axe", "bow", ""]);
            let step = dice.roll((turn, "step"), 7);
            steps.push((step, weapon));
            match step {
                0 => *world.get_mut(hero).unwrap() = holding(weapon),
                1 => world.set_field(hero, "Hand.weapon", json!(holding(weapon).weapon.0)).unwrap(),
                2 => {
                    is_lost = true;
                    world.entity_mut(hero).despawn_related::<Children>();
                }
                3 => {
                    let save = world.save_game().unwrap();
                    world.load_game(save).unwrap();
                    hero = named(world, "hero");
                }
                4 => {
                    let copy = world.duplicate(hero).unwrap();
                    world.despawn(std::mem::replace(&mut hero, copy));
                }
                5 if weapon != authored && !is_lost => {
                    put_hero(&files, weapon);
                    world.reload_changed().unwrap();
                    (authored, field) = (weapon, weapon);
                }
                _ => world.get_mut::<Hand>(hero).unwrap().grip += 1,
            }
            if step < 2 && weapon != field {
                (field, is_lost) = (weapon, false);
            }
            app.update();
            let expected = Vec::from_iter(Some(field).filter(|field| !is_lost && !field.is_empty()));
            assert_eq!(weapons(app.world(), hero), expected, "seed {seed}: {steps:?}");
        }
    }
}

#[derive(Component, Reflect, Clone, Default)]
#[reflect(Component, Default, Clone)]
struct Rack(#[reflect(@Usage::Instantiate)] Vec<SceneRef>);

#[derive(Component, Reflect, Clone, Default, Debug, PartialEq)]
#[reflect(Component, Default, Clone)]
struct Wear(u8);

/// A level whose hero has a worn sword and a rack, and two parameters.
fn armoury() -> (App, Memory, Entity) {
    let files = project(json!({
        "sword": { "components": { "Wear": 1 }, "entities": { "blade": {} } },
        "axe": { "components": { "Wear": 2, "Hand": {} }, "entities": { "head": {} } },
        "bow": { "components": { "Wear": 3 }, "entities": { "string": {} } },
        "level": { "entities": { "hero": { "instance": "hero.scene.json" } } },
    }));
    put_armed_hero(&files, "sword");
    let mut app = app_with(MaquettePlugin::from_source(files.clone()));
    app.register_type::<(Hand, Rack, Wear)>();
    enter(&mut app, "level");
    let hero = named(app.world_mut(), "hero");
    (app, files, hero)
}

fn put_armed_hero(files: &Memory, weapon: &str) {
    let hero = json!({
        "maquette": 2,
        "params": {
            "weapon": { "sets": [{ "component": "Hand", "field": "weapon" }] },
            "wear": { "sets": [{ "entity": "@Hand.weapon", "component": "Wear" }] },
        },
        "components": { "Hand": { "weapon": holding(weapon).weapon.0 }, "Rack": [] },
        "overrides": { "@Hand.weapon": { "patch": { "Wear": 9 } } },
    });
    files.insert("hero.scene.json", hero.to_string());
}

/// The weapons of the one hero, and the wear of the one in its hand.
fn armed(world: &mut World) -> (Vec<&'static str>, u8) {
    let hero = named(world, "hero");
    (weapons(world, hero), world.get::<Wear>(world.find(hero, "@Hand.weapon").unwrap()).unwrap().0)
}

fn equip(world: &mut World, owner: Entity, weapon: &str) {
    world.set_field(owner, "Hand.weapon", json!(holding(weapon).weapon.0)).unwrap();
}

fn save_and_load(world: &mut World) {
    let save = world.save_game().unwrap();
    let loaded = world.load_game(&save).unwrap();
    assert_eq!((&save.report, &loaded.report), (&Report::default(), &Report::default()));
}

#[test]
fn a_list_has_one_instance_for_each_item_in_any_order() {
    for seed in 0..40 {
        let dice = Dice::new(seed);
        let (mut app, files, _) = armoury();
        let rack = json!({ "Rack": ["bow.scene.json", "axe.scene.json"] });
        put(&files, "level", json!({ "entities": { "hero": { "components": rack } } }));
        let world = app.world_mut();
        world.reload_changed().unwrap();
        for turn in 0..4 {
            let mut items: Vec<_> = (0..dice.roll(turn, 4)).map(|at| *dice.pick((turn, at), &["axe", "bow"])).collect();
            let hero = named(world, "hero");
            let scenes: Vec<_> = items.iter().map(|item| format!("{item}.scene.json")).collect();
            world.set_field(hero, "Rack", json!(scenes)).unwrap();
            let mut live = weapons(world, hero);
            if dice.one_in((turn, "save"), 2) {
                save_and_load(world);
                let hero = named(world, "hero");
                assert_eq!(weapons(world, hero), live, "seed {seed}");
            }
            live.sort();
            items.sort();
            assert_eq!(live, items, "seed {seed}");
        }
    }
}

#[test]
fn a_saved_level_has_the_new_instance_in_its_field() {
    let (mut app, files, hero) = armoury();
    let world = app.world_mut();
    equip(world, hero, "axe");
    let axe = world.find(hero, "@Hand.weapon").unwrap();
    world.entity_mut(axe).insert((Wear(5), Name::new("Biter")));
    equip(world, axe, "bow");
    world.save_level("level.scene.json").unwrap();
    assert_eq!((world.find(hero, "@Hand.weapon"), all_named(world, "string").len()), (Some(axe), 1));
    let file: serde_json::Value = serde_json::from_str(&text_of(&files, "level")).unwrap();
    let patch = json!({ "Hand": { "weapon": "bow.scene.json" }, "Wear": 5 });
    assert_eq!(file["entities"].as_object().unwrap().len(), 1);
    assert_eq!(file["entities"]["hero"]["overrides"], json!({ "@Hand.weapon": { "name": "Biter", "patch": patch } }));
    equip(world, hero, "bow");
    assert_eq!((armed(world), all_named(world, "string").len()), ((vec!["bow"], 3), 1));
}

#[test]
fn the_first_weapon_comes_back_as_its_files_have_it_and_follows_an_update() {
    let (mut app, files, hero) = armoury();
    let world = app.world_mut();
    equip(world, hero, "axe");
    equip(world, hero, "sword");
    assert_eq!(armed(world), (vec!["sword"], 9));
    let save = world.save_game().unwrap();
    put_armed_hero(&files, "bow");
    world.reload_changed().unwrap();
    world.load_game(save).unwrap();
    assert_eq!(armed(world), (vec!["bow"], 9));
}

#[test]
fn a_saved_weapon_outlasts_the_move_of_its_owner_and_gives_way_when_its_scene_is_gone() {
    let (mut app, files, hero) = armoury();
    let world = app.world_mut();
    equip(world, hero, "axe");
    world.entity_mut(world.find(hero, "@Hand.weapon").unwrap()).insert(Wear(5));
    let save = world.save_game().unwrap();
    let moved = json!({ "moved": { "hero": "player" }, "entities": { "player": { "instance": "hero.scene.json", "name": "hero" } } });
    put(&files, "level", moved);
    world.reload_changed().unwrap();
    assert_eq!(world.load_game(&save).unwrap().report, Report::default());
    assert_eq!(armed(world), (vec!["axe"], 5));

    files.remove("axe.scene.json");
    let mut app = app_with(MaquettePlugin::from_source(files));
    let world = app.register_type::<(Hand, Rack, Wear)>().world_mut();
    assert!(!world.load_game(&save).unwrap().report.diagnostics().is_empty());
    assert_eq!(armed(world), (vec!["sword"], 9));
}

#[test]
fn arguments_choose_the_weapon_and_reach_into_it() {
    let (mut app, files, hero) = armoury();
    let world = app.world_mut();
    world.set_arg(hero, "weapon", "axe.scene.json").unwrap();
    save_and_load(world);
    put_armed_hero(&files, "bow");
    world.reload_changed().unwrap();
    assert_eq!(armed(world), (vec!["axe"], 2));
    let hero = named(world, "hero");
    world.set_arg(hero, "wear", 7).unwrap();
    assert_eq!(armed(world), (vec!["axe"], 7));
    equip(world, hero, "sword");
    save_and_load(world);
    assert_eq!(armed(world), (vec!["sword"], 7));

    let given = json!({ "instance": "hero.scene.json", "args": { "wear": 4, "weapon": "axe.scene.json" } });
    files.insert("other.scene.json", json!({ "maquette": 2, "entities": { "hero": given } }).to_string());
    world.replace_level("other.scene.json").unwrap();
    assert_eq!(armed(world), (vec!["axe"], 4));
}

#[test]
fn an_argument_waits_through_a_save_for_a_swap_to_bring_its_target_back() {
    let (mut app, files, _) = armoury();
    let rack = json!({
        "maquette": 2,
        "params": { "wear": { "sets": [{ "entity": "peg", "component": "Wear" }] } },
        "entities": { "peg": { "instance": "bow.scene.json" } },
    });
    files.insert("rack.scene.json", rack.to_string());
    let world = app.world_mut();
    let rack = world.prepare("rack.scene.json").unwrap();
    world.instantiate(Placement::of(rack).arg("wear", 7)).unwrap();
    let peg = named(world, "peg");
    world.swap_scene(peg, "").unwrap();
    save_and_load(world);
    let peg = named(world, "peg");
    world.swap_scene(peg, "sword.scene.json").unwrap();
    assert_eq!(world.get(peg), Some(&Wear(7)));
}

#[test]
fn a_duplicate_is_watched_by_the_observers_of_its_original() {
    #[derive(EntityEvent)]
    struct Struck(Entity);

    let (mut app, _, hero) = armoury();
    let world = app.world_mut();
    world
        .entity_mut(hero)
        .observe(|it: On<Struck>, mut hands: Query<&mut Hand>| hands.get_mut(it.0).unwrap().grip += 1);
    let copy = world.duplicate(hero).unwrap();
    world.despawn(hero);
    world.trigger(Struck(copy));
    assert_eq!(world.get::<Hand>(copy).unwrap().grip, 1);
}

/// A level with the hero, and a stand whose parameter passes on to the bow on its peg.
fn put_stand(files: &Memory, stand: serde_json::Value) {
    let wear = json!({ "wear": { "sets": [{ "component": "Wear" }] } });
    for (name, part) in [("bow", "string"), ("axe", "head")] {
        let scene = json!({ "maquette": 2, "params": wear, "components": { "Wear": 3 }, "entities": { part: {} } });
        files.insert(format!("{name}.scene.json"), scene.to_string());
    }
    let prefab = json!({
        "maquette": 2,
        "params": { "wear": { "sets": [{ "entity": "peg", "param": "wear" }] } },
        "entities": { "peg": { "instance": "bow.scene.json" } },
    });
    files.insert("stand.scene.json", prefab.to_string());
    let level = json!({ "maquette": 2, "entities": { "hero": { "instance": "hero.scene.json" }, "stand": stand } });
    files.insert("level.scene.json", level.to_string());
}

#[test]
fn saving_and_loading_at_any_time_changes_nothing_of_equipping_swapping_and_arguments() {
    for seed in 0..60 {
        let dice = Dice::new(seed);
        let [played, interrupted] = [false, true].map(|is_interrupted| {
            let (mut app, files, _) = armoury();
            put_stand(&files, json!({ "instance": "stand.scene.json" }));
            let world = app.world_mut();
            world.reload_changed().unwrap();
            let mut seen = Vec::new();
            for turn in 0..8 {
                let [hero, stand, peg] = ["hero", "stand", "peg"].map(|name| named(world, name));
                let weapon = *dice.pick((turn, "weapon"), &["axe", "bow"]);
                match dice.roll((turn, "step"), 6) {
                    0 => equip(world, hero, weapon),
                    1 => equip(world, hero, "sword"),
                    2 | 3 => drop(world.swap_scene(peg, &format!("{weapon}.scene.json")).unwrap()),
                    4 => world.set_arg(stand, "wear", 10 + turn).unwrap(),
                    _ => world.set_arg(peg, "wear", 20 + turn).unwrap(),
                }
                if is_interrupted && dice.one_in((turn, "save"), 2) {
                    save_and_load(world);
                }
                let [stand, peg] = ["stand", "peg"].map(|name| named(world, name));
                seen.push((armed(world), weapons(world, stand), world.get::<Wear>(peg).cloned()));
            }
            seen
        });
        assert_eq!(played, interrupted, "seed {seed}");
    }
}

#[test]
fn a_saved_level_has_the_arguments_of_code_unless_its_overrides_would_hide_them() {
    let stand_after = |stand: serde_json::Value| {
        let (mut app, files, _) = armoury();
        put_stand(&files, stand);
        let world = app.world_mut();
        world.reload_changed().unwrap();
        let stand = named(world, "stand");
        world.set_arg(stand, "wear", 8).unwrap();
        world.save_level("level.scene.json").unwrap();
        world.replace_level("level.scene.json").unwrap();
        let peg = named(world, "peg");
        assert_eq!(world.get(peg), Some(&Wear(8)));
        serde_json::from_str::<serde_json::Value>(&text_of(&files, "level")).unwrap()["entities"]["stand"].take()
    };
    let with = |wear: u8| json!({ "instance": "stand.scene.json", "args": { "wear": wear } });
    assert_eq!(stand_after(with(5)), with(8));
    let overridden =
        |wear: u8| json!({ "instance": "stand.scene.json", "overrides": { "peg": { "patch": { "Wear": wear } } } });
    assert_eq!(stand_after(overridden(5)), overridden(8));
}

#[test]
fn an_entity_that_is_swapped_back_follows_its_file_again() {
    let (mut app, files, _) = armoury();
    put_stand(&files, json!({ "instance": "stand.scene.json" }));
    let world = app.world_mut();
    world.reload_changed().unwrap();
    let [stand, peg] = ["stand", "peg"].map(|name| named(world, name));
    for scene in ["axe.scene.json", "bow.scene.json"] {
        world.swap_scene(peg, scene).unwrap();
    }
    put(&files, "stand", json!({ "entities": { "peg": { "instance": "sword.scene.json" } } }));
    world.reload_changed().unwrap();
    assert_eq!(weapons(world, stand), ["sword"]);
}

#[test]
fn an_item_that_both_the_game_and_the_file_have_dropped_goes_once() {
    let (mut app, files, _) = armoury();
    let put_rack = |items: &[&str]| {
        let rack: Vec<_> = items.iter().map(|item| format!("{item}.scene.json")).collect();
        put(&files, "level", json!({ "entities": { "hero": { "components": { "Rack": rack } } } }));
    };
    put_rack(&["axe", "bow", "axe"]);
    let world = app.world_mut();
    world.reload_changed().unwrap();
    let hero = named(world, "hero");
    world.set_field(hero, "Rack", json!(["bow.scene.json", "axe.scene.json"])).unwrap();
    put_rack(&["bow", "axe", "sword"]);
    world.reload_changed().unwrap();
    let mut live = weapons(world, hero);
    live.sort();
    assert_eq!(live, ["axe", "bow", "sword"]);
    world.set_field(hero, "Rack", json!(["sword.scene.json"])).unwrap();
    world.save_level("level.scene.json").unwrap();
    assert_eq!(weapons(world, hero), ["sword"]);
}

#[test]
fn an_argument_that_was_given_to_one_weapon_goes_with_it() {
    let (mut app, files, hero) = armoury();
    put_stand(&files, json!({}));
    put_armed_hero(&files, "bow");
    let world = app.world_mut();
    world.reload_changed().unwrap();
    world.set_arg(world.find(hero, "@Hand.weapon").unwrap(), "wear", 77).unwrap();
    equip(world, hero, "axe");
    assert_eq!(armed(world), (vec!["axe"], 3));
}

#[test]
fn an_argument_for_a_position_stays_through_an_update_that_moves_nothing() {
    let (mut app, files, _) = armoury();
    let put_tower = |entities: serde_json::Value| {
        let height = json!({ "sets": [{ "entity": "top", "component": "Transform", "field": "translation.y" }] });
        files.insert(
            "tower.scene.json",
            json!({ "maquette": 2, "params": { "height": height }, "entities": entities }).to_string(),
        );
    };
    put_tower(json!({ "top": { "components": { "Transform": {} } } }));
    let placed = json!({ "instance": "tower.scene.json", "components": { "Transform": { "translation": [3, 0, 0] } } });
    put(&files, "level", json!({ "entities": { "tower": placed } }));
    let world = app.world_mut();
    world.reload_changed().unwrap();
    let tower = named(world, "tower");
    world.set_arg(tower, "height", 4).unwrap();
    let save = world.save_game().unwrap();
    put_tower(json!({ "top": { "components": { "Transform": {} } }, "flag": {} }));
    world.reload_changed().unwrap();
    world.load_game(save).unwrap();
    let top = named(world, "top");
    assert_eq!(world.field(top, "Transform.translation").unwrap(), json!([0.0, 4.0, 0.0]));
}

#[test]
fn an_argument_that_a_field_has_overruled_is_forgotten_and_an_idle_one_outlasts_saving_the_level() {
    let (mut app, files, hero) = armoury();
    put_stand(&files, json!({ "instance": "stand.scene.json" }));
    let world = app.world_mut();
    world.set_arg(hero, "weapon", "axe.scene.json").unwrap();
    equip(world, hero, "sword");
    put_armed_hero(&files, "bow");
    world.reload_changed().unwrap();
    assert_eq!(armed(world).0, ["bow"]);

    let [stand, peg] = ["stand", "peg"].map(|name| named(world, name));
    world.set_arg(stand, "wear", 33).unwrap();
    world.swap_scene(peg, "").unwrap();
    world.save_level("level.scene.json").unwrap();
    world.replace_level("level.scene.json").unwrap();
    let peg = named(world, "peg");
    world.swap_scene(peg, "bow.scene.json").unwrap();
    assert_eq!(world.get(peg), Some(&Wear(33)));
}

#[test]
fn a_parameter_that_loses_its_target_leaves_what_the_game_has_done_there() {
    let (mut app, files, _) = armoury();
    put_stand(&files, json!({ "instance": "stand.scene.json" }));
    let world = app.world_mut();
    world.reload_changed().unwrap();
    let [stand, peg] = ["stand", "peg"].map(|name| named(world, name));
    world.set_arg(stand, "wear", 33).unwrap();
    world.entity_mut(peg).insert(Wear(12));
    put(&files, "stand", json!({ "entities": { "peg": { "instance": "bow.scene.json" } } }));
    world.reload_changed().unwrap();
    assert_eq!(world.get(peg), Some(&Wear(12)));
}

fn library() -> App {
    let book = json!({ "maquette": 2, "params": { "cover": { "sets": [{ "component": "Book", "field": "cover" }] } }, "components": { "Book": {} } });
    let files = Memory::default().with("book.scene.json", book.to_string()).with("one.txt", "one");
    let mut app = app_with(MaquettePlugin::from_source(files.with("torn.txt", vec![0xff])));
    note_readied(add_assets(&mut app));
    app
}

fn has_loaded_cover(world: &World, book: Entity) -> bool {
    world.resource::<Assets<Text>>().contains(&world.get::<Book>(book).unwrap().cover)
}

#[test]
fn an_instance_is_ready_once_the_assets_of_its_arguments_have_loaded() {
    let mut app = library();
    let prototype = app.world_mut().prepare("book.scene.json").unwrap();
    let book = app.world_mut().instantiate(Placement::of(prototype).arg("cover", "one.txt")).unwrap();
    assert!(take_readied(&mut app).is_empty());
    update_until(&mut app, |world| world.is_ready(book));
    assert!(has_loaded_cover(app.world(), book));
    assert_eq!(take_readied(&mut app), ["book"]);
}

#[test]
fn a_request_waits_for_the_assets_of_its_arguments_and_fails_with_them() {
    let mut app = library();
    let with_cover = |cover: &'static str| Request::spawn(Placement::of("book.scene.json").arg("cover", cover));
    let failed = carry_out(&mut app, with_cover("torn.txt"));
    assert!(failed.report.has(Code::InvalidAsset) && all_named(app.world_mut(), "book").is_empty());
    let book = carry_out(&mut app, with_cover("one.txt")).root.unwrap();
    assert!(app.world().is_ready(book) && has_loaded_cover(app.world(), book));
}

#[test]
fn a_swap_inside_a_weapon_meets_a_reload_alike_with_and_without_a_load() {
    for (is_equipped, default) in [(true, "bow"), (true, "axe"), (true, "club"), (false, "bow"), (false, "club")] {
        let [plain, loaded] = [false, true].map(|loads| {
            let (mut app, files, hero) = game();
            put(&files, "gem", json!({ "entities": { "spark": {} } }));
            put(&files, "club", json!({ "entities": { "head": {}, "blade": {}, "knob": {} } }));
            if is_equipped {
                *app.world_mut().get_mut(hero).unwrap() = holding("axe");
                app.update();
            }
            let world = app.world_mut();
            let slot = named(world, if is_equipped { "head" } else { "blade" });
            world.swap_scene(slot, "gem.scene.json").unwrap();
            if loads {
                let save = world.save_game().unwrap();
                world.load_game(save).unwrap();
            }
            put_hero(&files, default);
            world.reload_changed().unwrap();
            ["head", "blade", "knob", "string", "spark"].map(|name| all_named(world, name).len())
        });
        assert_eq!(plain, loaded, "{is_equipped} {default}");
    }
}

#[test]
fn a_prefab_is_saved_into_its_file_after_a_nested_scene_that_a_field_points_into_is_emptied() {
    let files = project(json!({
        "types": { "components": { "Aim": { "option": "entity" } } },
        "gun": { "entities": { "muzzle": {} } },
        "soldier": { "components": { "Aim": "gun/muzzle" }, "entities": { "gun": { "instance": "gun.scene.json" } } },
    }));
    let mut app = app_with(MaquettePlugin::from_source(files.clone()));
    let soldier = crate::support::spawn(&mut app, "soldier");
    let world = app.world_mut();
    world.swap_scene(world.find(soldier, "gun").unwrap(), "").unwrap();
    world.save_prefab(soldier, "soldier.scene.json").unwrap();
    assert!(!text_of(&files, "soldier").contains("gun.scene.json") && !text_of(&files, "soldier").contains("muzzle"));
}
