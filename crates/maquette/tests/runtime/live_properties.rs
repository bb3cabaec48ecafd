//! Invariants of hot reload, saving and failure, over random projects and random play.

use std::{
    io,
    sync::{
        Arc,
        atomic::{AtomicIsize, Ordering},
    },
    time::Duration,
};

use bevy_app::App;
use bevy_ecs::prelude::*;
use maquette::{Memory, Source, Status, prelude::*};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::{
    game::{self, DistanceTo, Health, Hitbox},
    observers::assert_hierarchy_is_sound,
    properties::config,
    random::{self, Dice},
    support::{self, app_with, dump, entity_count, plain, text_of},
};

const MAIN: &str = "main.scene.json";

fn write(files: &Memory, dice: Dice) {
    files.insert("game.types.json", random::types());
    for (name, scene) in dice.scenes() {
        files.insert(format!("{name}.scene.json"), format!("{scene:#}"));
    }
}

fn open(files: impl Source, is_native: bool) -> App {
    let mut app = app_with(MaquettePlugin::from_source(files));
    if is_native {
        game::register(&mut app);
    }
    app
}

/// A world that has entered `main`, if that is valid.
fn start(dice: Dice, is_native: bool) -> Option<(App, Memory)> {
    let files = Memory::default();
    write(&files, dice);
    let mut app = open(files.clone(), is_native);
    app.world_mut().replace_level(MAIN).ok()?;
    Some((app, files))
}

/// Every named entity, depth first. The level comes first, and other roots by their names, which `play` keeps apart.
fn everyone(world: &mut World) -> Vec<Entity> {
    let mut roots = world.query_filtered::<(Has<Level>, &Name, Entity), Without<ChildOf>>();
    let mut open: Vec<_> = roots.iter(world).map(|(is_level, name, it)| (!is_level, name.to_string(), it)).collect();
    open.sort();
    let mut open: Vec<Entity> = open.into_iter().rev().map(|(.., entity)| entity).collect();
    let mut all = Vec::new();
    while let Some(entity) = open.pop() {
        all.push(entity);
        open.extend(world.get::<Children>(entity).into_iter().flat_map(|children| children.iter().rev()));
    }
    all
}

/// All that a game can see, with entities by their places in the tree.
fn state(world: &mut World) -> Value {
    assert_hierarchy_is_sound(world);
    let all = everyone(world);
    let place = |entity: Entity| all.iter().position(|other| *other == entity);
    let mut entities = Vec::new();
    for &entity in &all {
        let mut values = json!({
            "name": world.get::<Name>(entity).unwrap().as_str(),
            "parent": world.get::<ChildOf>(entity).map(|up| place(up.parent())),
        });
        for name in ["Transform", "Health", "Stats", "Follow", "Patrol", "Hitbox", "Rusty"] {
            values[name] = world.field(entity, name).unwrap_or_default();
        }
        let pointers = ["/Follow/target", "/Patrol/stops/0/at"];
        for pointer in pointers {
            let Some(field) = values.pointer_mut(pointer).filter(|field| field.is_string()) else { continue };
            let by_id = all.iter().copied().find(|other| *field == format!("+{other}"));
            let target = by_id.or_else(|| world.find(world.member(entity)?.root(), field.as_str()?));
            *field = json!(target.and_then(place));
        }
        let data = |target| world.get::<Relations<DistanceTo>>(entity).map(|pairs| pairs.get(target).unwrap().0 as i32);
        let mut pairs: Vec<_> =
            world.targets(entity, "DistanceTo").into_iter().map(|it| (place(it), data(it))).collect();
        pairs.sort();
        values["pairs"] = json!(pairs);
        // An ancestor gets the default for the sake of its children.
        if plain(values["Transform"].clone())
            == json!({ "translation": [0, 0, 0], "rotation": [0, 0, 0, 1], "scale": [1, 1, 1] })
        {
            values["Transform"] = Value::Null;
        }
        entities.push(values);
    }
    json!({ "entities": entities, "weather": world.resource_field("Weather").ok() })
}

/// Does what games do. With `makes_roots`, it also leaves entities outside the level.
fn play(world: &mut World, dice: Dice, round: usize, makes_roots: bool) {
    for turn in (0..dice.roll((round, "turns"), 10)).map(|turn| (round, turn)) {
        let all = everyone(world);
        let entity = *dice.pick((turn, "who"), &all);
        let other = *dice.pick((turn, "whom"), &all);
        let is_root = world.get::<ChildOf>(entity).is_none();
        let name = format!("made {turn:?}");
        let has_loop =
            std::iter::successors(Some(other), |&at| Some(world.get::<ChildOf>(at)?.parent())).any(|at| at == entity);
        match dice.roll((turn, "what"), 12) {
            0 if !is_root => {
                world.despawn(entity);
            }
            1 | 2 if !is_root && !has_loop => {
                world.entity_mut(entity).remove::<ChildOf>();
                let siblings = world.get::<Children>(other).map_or(0, |children| children.len());
                world.entity_mut(other).insert_child(dice.roll((turn, "index"), siblings + 1), entity);
            }
            3 => {
                world.spawn((Name::new(name), ChildOf(other)));
            }
            4 => {
                let scene = format!("{}.scene.json", dice.pick((turn, "scene"), &["leaf", "middle", "variant"]));
                let Ok(prefab) = world.prepare(scene) else { continue };
                let placement = Placement::of(prefab).named(name);
                let is_loose = makes_roots && dice.one_in((turn, "loose"), 2);
                world.instantiate(if is_loose { placement } else { placement.below(other) }).unwrap();
            }
            5 if !is_root => {
                world.entity_mut(entity).insert(Name::new(name));
            }
            6 => {
                world.entity_mut(entity).remove::<(Health, Hitbox, Relations<DistanceTo>)>();
            }
            7 if world.contains_resource::<game::Weather>() => {
                world.entity_mut(entity).relate(other, DistanceTo(7.0));
                world.resource_mut::<game::Weather>().wind += 1.0;
            }
            8 if makes_roots && !is_root => {
                world.entity_mut(entity).insert((Name::new(name), Persistent)).remove::<ChildOf>();
            }
            _ => {
                let (component, patch) = dice.component(turn, &[format!("+{other}")]);
                world.set_field(entity, component, patch).unwrap();
            }
        }
    }
}

#[test]
fn reload_equals_a_fresh_spawn() {
    proptest!(config(50), |(seed: u64, mutations: [u64; 2], is_native: bool)| {
        let Some((mut app, files)) = start(Dice::new(seed), is_native) else { return Ok(()) };
        let root = everyone(app.world_mut())[0];
        for mutation in mutations {
            let before = dump(app.world(), root);
            write(&files, Dice { seed, mutation: Some(mutation) });
            let reloaded = app.world_mut().reload_changed().unwrap();
            let mut fresh = open(files.clone(), is_native);
            let expected = fresh.world_mut().replace_level(MAIN).map(|it| dump(fresh.world(), it.root.unwrap()));
            prop_assert_eq!(reloaded.report.is_success(), expected.is_ok());
            prop_assert_eq!(dump(app.world(), root), expected.clone().unwrap_or(before));
            assert_hierarchy_is_sound(app.world_mut());
            prop_assert!(expected.is_err() || everyone(app.world_mut()).len() == everyone(fresh.world_mut()).len());
        }
    });
}

#[test]
fn reload_after_any_play_keeps_the_world_sound_and_saveable() {
    proptest!(config(40), |(seed: u64, mutation: u64, is_native: bool)| {
        let Some((mut app, files)) = start(Dice::new(seed), is_native) else { return Ok(()) };
        play(app.world_mut(), Dice::new(seed), 0, true);
        let old_save = app.world_mut().save_game().unwrap();
        write(&files, Dice { seed, mutation: Some(mutation) });
        if app.world_mut().reload_changed().unwrap().report.is_success() {
            let save = app.world_mut().save_game().unwrap();
            let mut fresh = open(files, is_native);
            fresh.world_mut().load_game(save).unwrap();
            prop_assert_eq!(&state(fresh.world_mut())["entities"], &state(app.world_mut())["entities"]);
            // A save loads after any content update.
            fresh.world_mut().load_game(old_save).unwrap();
            assert_hierarchy_is_sound(fresh.world_mut());
        }
    });
}

#[test]
fn a_loaded_game_equals_the_one_that_was_saved() {
    proptest!(config(50), |(seed: u64, is_native: bool)| {
        let Some((mut app, files)) = start(Dice::new(seed), is_native) else { return Ok(()) };
        for round in 0..3 {
            play(app.world_mut(), Dice::new(seed), round, true);
            let saved = state(app.world_mut());
            let save = app.world_mut().save_game().unwrap();
            if round == 1 {
                app = open(files.clone(), is_native);
            }
            app.world_mut().load_game(&save).unwrap();
            prop_assert_eq!(state(app.world_mut()), saved, "{}", String::from_utf8_lossy(&save.bytes));
        }
    });
}

#[test]
fn a_saved_level_equals_the_live_one() {
    proptest!(config(50), |(seed: u64, is_native: bool)| {
        let Some((mut app, files)) = start(Dice::new(seed), is_native) else { return Ok(()) };
        for (round, target) in ["copies/new", "main", "copies/new", "main"].into_iter().enumerate() {
            play(app.world_mut(), Dice::new(seed), round, false);
            let live = state(app.world_mut());
            let scene = format!("{target}.scene.json");
            app.world_mut().save_level(&scene).unwrap();
            prop_assert_eq!(&state(app.world_mut()), &live, "saving changed the world\n{}", text_of(&files, target));
            let mut fresh = open(files.clone(), is_native);
            fresh.world_mut().replace_level(&scene).unwrap();
            let mut loaded = state(fresh.world_mut());
            loaded["entities"][0]["name"] = live["entities"][0]["name"].clone();
            prop_assert_eq!(loaded, live, "{}", text_of(&files, target));
        }
        let text = text_of(&files, "main");
        app.world_mut().save_level(MAIN).unwrap();
        prop_assert_eq!(text_of(&files, "main"), text);
    });
}

#[test]
fn any_subtree_saves_as_a_prefab_of_the_same_shape() {
    proptest!(config(40), |(seed: u64, is_native: bool)| {
        let dice = Dice::new(seed);
        let Some((mut app, files)) = start(Dice::new(seed), is_native) else { return Ok(()) };
        play(app.world_mut(), dice, 0, false);
        let top = *dice.pick("top", &everyone(app.world_mut()));
        app.world_mut().save_prefab(top, "part.scene.json").unwrap();
        let mut fresh = open(files.clone(), is_native);
        let root = support::spawn(&mut fresh, "part");
        fn shape(world: &mut World, entity: Entity) -> Value {
            let children = world.get::<Children>(entity).map(|children| children.to_vec()).unwrap_or_default();
            let name = |world: &World, child| world.get::<Name>(child).unwrap().to_string();
            let children: Vec<_> =
                children.into_iter().map(|child| json!([name(world, child), shape(world, child)])).collect();
            json!([(["Health", "Stats", "Hitbox"].map(|name| world.field(entity, name).ok())), children])
        }
        prop_assert_eq!(shape(fresh.world_mut(), root), shape(app.world_mut(), top), "{}", text_of(&files, "part"));
    });
}

/// Fails its reads and writes once a count has run out.
#[derive(Clone)]
struct Failing(Memory, Arc<AtomicIsize>);

impl Failing {
    fn is_broken(&self) -> bool {
        self.1.fetch_sub(1, Ordering::Relaxed) <= 0
    }
}

impl Source for Failing {
    fn read(&self, path: &str) -> io::Result<Arc<Vec<u8>>> {
        if self.is_broken() { Err(io::Error::other("injected")) } else { self.0.read(path) }
    }

    fn list(&self, folder: &str) -> io::Result<Vec<String>> {
        self.0.list(folder)
    }

    fn walk(&self, folder: &str) -> io::Result<Vec<String>> {
        self.0.walk(folder)
    }

    fn stamp(&self, path: &str) -> maquette_core::Stamp {
        self.0.stamp(path)
    }
}

#[test]
fn a_failure_at_any_stage_leaves_the_world_unchanged() {
    proptest!(config(50), |(seed: u64, reads in 0..4isize, frames in 0..12usize, what in 0..7u8)| {
        let files = Failing(Memory::default(), Arc::new(isize::MAX.into()));
        let dice = Dice::new(seed);
        write(&files.0, dice);
        let mut app = open(files.clone(), true);
        let Ok(_) = app.world_mut().replace_level("leaf.scene.json") else { return Ok(()) };
        play(app.world_mut(), dice, 0, true);
        app.update();
        let parent = everyone(app.world_mut())[0];
        let before = state(app.world_mut());
        let count = entity_count(app.world());
        let save = SceneSource::bytes(
            json!({ "maquette": 1, "save": true, "entities": { "+level": { "instance": MAIN } } }).to_string(),
        );
        files.1.store(if what == 0 { isize::MAX } else { reads }, Ordering::Relaxed);
        let request = match what {
            0 => Request::spawn(Placement::of(MAIN).below(parent)).streamed(Duration::ZERO),
            1 => Request::spawn(Placement::of(MAIN).below(parent)),
            2 => Request::level(MAIN),
            3 => Request::game(save),
            4 => Request::additive(MAIN),
            5 => Request::spawn(Placement::of(MAIN).insert("nobody", Persistent)),
            _ => {
                write(&files.0, Dice::new(seed + 1));
                if !app.world_mut().reload_changed().unwrap().report.is_success() {
                    prop_assert_eq!(state(app.world_mut()), before);
                }
                return Ok(());
            }
        };
        let ticket = app.world_mut().request(request);
        if what == 0 {
            crate::assets::update_until(&mut app, |_| ticket.progress().phase >= maquette::Phase::Spawning);
            for _ in 0..frames {
                app.update();
            }
            ticket.cancel();
        }
        if support::finish(&mut app, &ticket).report.status() != Status::Success {
            prop_assert_eq!((state(app.world_mut()), entity_count(app.world())), (before, count));
        }
    });
}
