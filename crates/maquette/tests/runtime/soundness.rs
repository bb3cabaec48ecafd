//! What safe code can do to the runtime's unsafe code. CI also runs these under valgrind.

use std::{
    collections::HashSet,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_math::{Quat, Vec3A};
use bevy_reflect::prelude::*;
use maquette::{Snapshot, prelude::*};
use serde_json::json;

use crate::support::{app, app_with, dump, entity_count, project, put, spawn};

#[derive(Component, Reflect, Default)]
#[reflect(Component, Default)]
struct Caption(String);

#[derive(Component, PartialEq, Debug)]
struct Numbers([usize; 3]);

#[test]
fn an_instance_that_is_cloned_into_another_world_is_ignored() {
    let scene = |text: &str| json!({ "components": { "Caption": text }, "entities": { "child": {} } });
    let files = project(json!({ "a": scene("hi") }));
    // The same component ID means `Caption` in one world and `Numbers` in the other.
    let mut home = App::new();
    home.world_mut().register_component::<Caption>();
    home.add_plugins(MaquettePlugin::from_source(files.clone())).register_type::<Caption>();
    let mut other = App::new();
    other.world_mut().register_component::<Numbers>();
    other.add_plugins(MaquettePlugin::from_source(files.clone())).register_type::<Caption>();
    let root = spawn(&mut home, "a");
    let native = spawn(&mut other, "a");

    let instance = home.world().get::<Instance>(root).unwrap().clone();
    let world = other.world_mut();
    let stray = world.spawn((instance.clone(), Numbers([64; 3]))).id();
    // Both worlds have done the same, so this entity even has the ID of the instance's own root.
    world.entity_mut(native).insert((instance, Numbers([64; 3])));
    put(&files, "a", scene("changed"));
    home.world_mut().reload_changed().unwrap();
    world.reload_changed().unwrap();

    for entity in [stray, native] {
        assert!(Snapshot::of(world, entity).is_none());
        assert!(world.member(entity).is_none() && world.find(entity, "child").is_none());
        let copy = world.duplicate(entity).unwrap();
        assert!(world.get::<Instance>(copy).is_none());
        assert_eq!(world.get(entity), Some(&Numbers([64; 3])));
    }
    let save = world.save_game().unwrap();
    assert!(!String::from_utf8(save.bytes).unwrap().contains("a.scene.json"));
    world.despawn(stray);
    other.update();
}

#[test]
fn a_clone_of_an_instance_on_another_entity_is_not_reloaded_a_second_time() {
    let files = project(json!({ "a": {} }));
    let mut app = app_with(MaquettePlugin::from_source(files.clone()));
    let root = spawn(&mut app, "a");
    let world = app.world_mut();
    let instance = world.get::<Instance>(root).unwrap().clone();
    world.spawn(instance);
    let before = entity_count(world);
    put(&files, "a", json!({ "entities": { "new": {} } }));
    world.reload_changed().unwrap();
    assert_eq!(entity_count(world), before + 1);
}

#[test]
fn a_prototype_spawns_only_in_its_own_world() {
    let [mut home, mut other] = [(); 2].map(|()| app(json!({ "a": {} })));
    let prototype = home.world_mut().prepare("a.scene.json").unwrap();
    let world = other.world_mut();
    assert!(world.instantiate(&prototype).is_err());
    assert!(world.instantiate_batch([&prototype]).is_err());
    assert!(world.replace_level(&prototype).is_err());
}

/// A number that each `Default` and each `Clone` makes anew. One byte is small enough to hide in padding.
struct Fresh<T>(T);

static NEXT: AtomicU64 = AtomicU64::new(1);
static NEXT_BYTE: AtomicU64 = AtomicU64::new(1);

impl Default for Fresh<u64> {
    fn default() -> Self {
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

impl Default for Fresh<u8> {
    fn default() -> Self {
        Self(NEXT_BYTE.fetch_add(1, Ordering::Relaxed) as u8)
    }
}

impl<T> Clone for Fresh<T>
where
    Self: Default,
{
    fn clone(&self) -> Self {
        Self::default()
    }
}

#[derive(Component, Reflect, Default, Clone)]
#[reflect(Component, Default, Clone)]
struct Net {
    rate: f32,
    #[reflect(ignore)]
    id: Fresh<u64>,
}

#[derive(Component, Reflect, Default, Clone)]
#[reflect(Component, Default, Clone)]
struct InPadding {
    rate: f32,
    is_on: bool,
    #[reflect(ignore)]
    id: Fresh<u8>,
}

#[derive(Component, Reflect, Clone)]
#[reflect(Component, Clone)]
struct WithoutDefault {
    target: Entity,
    inner: Option<Net>,
}

#[derive(Component, Reflect, Clone)]
#[reflect(Component, Clone)]
enum InVariant {
    Off,
    On(f32, #[reflect(ignore)] Fresh<u64>),
}

#[test]
fn each_instance_gets_the_ignored_fields_that_its_type_makes() {
    let scene = json!({ "components": {
        "Net": { "rate": 2 },
        "InPadding": { "rate": 3, "is_on": true },
        "WithoutDefault": { "target": ".", "inner": { "rate": 4 } },
        "InVariant": { "On": 5 },
    } });
    let mut app = app(json!({ "a": scene, "b": scene }));
    app.register_type::<(Net, InPadding, WithoutDefault, InVariant)>();
    let roots = ["a", "a", "b"].map(|scene| spawn(&mut app, scene));

    let mut ids = HashSet::new();
    let mut bytes = HashSet::new();
    for root in roots {
        let entity = app.world().entity(root);
        let net = entity.get::<Net>().unwrap();
        let padded = entity.get::<InPadding>().unwrap();
        let WithoutDefault { target, inner: Some(inner) } = entity.get().unwrap() else { panic!("no inner value") };
        let InVariant::On(speed, id) = entity.get().unwrap() else { panic!("the wrong variant") };
        assert_eq!([net.rate, padded.rate, inner.rate, *speed], [2.0, 3.0, 4.0, 5.0]);
        assert!(padded.is_on && *target == root);
        ids.extend([net.id.0, inner.id.0, id.0]);
        bytes.insert(padded.id.0);
    }
    assert_eq!((ids.len(), bytes.len()), (9, 3));
}

#[derive(Component, Reflect)]
#[reflect(Component, Default, Clone, from_reflect = false)]
struct Counter {
    step: f32,
    #[reflect(ignore)]
    cell: &'static mut (),
    #[reflect(ignore)]
    number: Fresh<u64>,
}

impl Default for Counter {
    fn default() -> Self {
        Self { step: 0.0, cell: Box::leak(Box::new(())), number: Fresh::default() }
    }
}

impl Clone for Counter {
    fn clone(&self) -> Self {
        Self { step: self.step, ..Self::default() }
    }
}

#[test]
fn a_type_with_an_exclusive_reference_is_never_copied_by_its_bits() {
    let mut app = app(json!({ "a": { "components": { "Counter": { "step": 1 } } } }));
    app.register_type::<Counter>();
    let roots = [spawn(&mut app, "a"), spawn(&mut app, "a")];
    let [a, b] = roots.map(|root| app.world().get::<Counter>(root).unwrap());
    assert_eq!((a.step, b.step, &*a.cell), (1.0, 1.0, &()));
    assert_ne!(a.number.0, b.number.0);
}

#[derive(Component, Reflect, Default, Clone, Debug, PartialEq)]
#[reflect(Component, Default)]
#[repr(align(64))]
struct Overaligned([u64; 8]);

#[derive(Component, Reflect, Default, Clone, Debug, PartialEq)]
#[reflect(Component, Default)]
struct Mixed {
    flag: bool,
    wide: Vec3A,
    turn: Quat,
    pair: (u8, i64),
}

#[derive(Component, Reflect, Clone, Debug, PartialEq)]
#[reflect(Component)]
struct Links {
    sure: Entity,
    maybe: Option<Entity>,
    other: Option<Entity>,
}

#[derive(Component, Reflect, Clone, Debug, PartialEq)]
#[reflect(Component)]
struct Follow {
    target: Entity,
    speed: f32,
}

#[derive(Component, Reflect, Default, Clone)]
#[reflect(Component, Default)]
struct Dropped {
    count: u32,
    #[reflect(ignore)]
    witness: Option<Arc<()>>,
}

#[test]
fn every_way_of_copying_gives_the_written_value_through_a_reload_a_duplicate_and_a_save() {
    let scene = |number: u8| {
        json!({ "entities": { "to": {}, "from": { "components": {
        "Overaligned": [1, 2, 3, 4, 5, 6, 7, number],
        "Mixed": { "flag": true, "wide": [1, 2, number], "turn": [0, 0, 0, 1], "pair": [number, -5] },
        "Links": { "sure": "to", "maybe": null, "other": "." },
        "Follow": { "target": "to", "speed": number },
        "Dropped": { "count": number },
        "Note": { "text": format!("a text that is too long to be kept inline: {number}"), "about": "to" },
    } } } })
    };
    let types = json!({ "components": { "Note": { "struct": { "text": "string", "about": "entity" } } } });
    let files = project(json!({ "types": types, "a": scene(1) }));
    let mut app = app_with(MaquettePlugin::from_source(files.clone()));
    app.register_type::<(Overaligned, Mixed, Links, Follow, Dropped)>();
    let check = |world: &World, root: Entity, number: u8| {
        assert_eq!(dump(world, root)["entities"][2]["components"], scene(number)["entities"]["from"]["components"]);
        let from = world.entity(world.find(root, "from").unwrap());
        let to = world.find(root, "to").unwrap();
        assert_eq!(from.get(), Some(&Links { sure: to, maybe: None, other: Some(root) }));
        assert_eq!(from.get(), Some(&Follow { target: to, speed: number.into() }));
        assert_eq!(from.get::<Mixed>().unwrap().pair, (number, -5));
    };

    let world = app.world_mut();
    let prototype = world.prepare("a.scene.json").unwrap();
    let roots = world.instantiate_batch([&prototype; 3]).unwrap();
    check(world, roots[2], 1);
    let witness = Arc::new(());
    world.get_mut::<Dropped>(world.find(roots[0], "from").unwrap()).unwrap().witness = Some(witness.clone());

    put(&files, "a", scene(2));
    world.reload_changed().unwrap();
    let copy = world.duplicate(roots[1]).unwrap();
    for root in [roots[0], copy] {
        check(world, root, 2);
    }
    assert_eq!(Arc::strong_count(&witness), 2);

    let save = world.save_game().unwrap();
    world.load_game(save).unwrap();
    let loaded: Vec<Entity> = world.query_filtered::<Entity, With<Instance>>().iter(world).collect();
    assert_eq!((loaded.len(), Arc::strong_count(&witness)), (4, 1));
    for root in loaded {
        check(world, root, 2);
    }
}

#[derive(Component)]
struct Idle;

impl Behaviour for Idle {}

#[derive(Component, Default)]
struct Brain {
    inner: Option<Idle>,
    calls_own_default: bool,
    frames: u32,
}

impl Behaviour for Brain {
    fn process(&mut self, here: &mut Here, frame: Frame) {
        self.frames += 1;
        // Its own component is lent already, and must not be lent twice.
        assert!(here.get_mut::<Self>().is_none());
        if let Some(inner) = &mut self.inner {
            inner.process(here, frame);
        }
        if self.calls_own_default {
            self.physics_process(here, 0.0);
        }
    }
}

#[test]
fn a_hook_that_calls_a_default_hook_goes_on_being_called() {
    let mut app = app(json!({}));
    app.add_behaviour::<Brain>();
    let brains = [
        Brain::default(),
        Brain { inner: Some(Idle), ..Brain::default() },
        Brain { calls_own_default: true, ..Brain::default() },
    ];
    let brains = brains.map(|brain| app.world_mut().spawn(brain).id());
    for _ in 0..10 {
        app.update();
    }
    assert_eq!(brains.map(|brain| app.world().get::<Brain>(brain).unwrap().frames), [10; 3]);
}
