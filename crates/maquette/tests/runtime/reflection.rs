//! What reflection says of a type beyond its shape, and the types that it does not look into.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, VecDeque},
    num::{NonZeroI128, NonZeroU8},
    ops::{Range, RangeInclusive},
    sync::Arc,
    time::Duration,
};

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_math::{DQuat, IVec2, Mat2};
use bevy_reflect::{GetTypeRegistration, ReflectDeserialize, ReflectSerialize, prelude::*};
use bevy_transform::prelude::*;
use maquette::{Memory, prelude::*};
use serde_json::{Value, json};

use crate::{
    conformance::exported,
    support::{self, Run, carry_out, codes, enter, named, put},
};

/// A scene whose entity `x` has these components.
fn scene(components: Value) -> Value {
    json!({ "entities": { "x": { "components": components } } })
}

fn with<T: GetTypeRegistration>(components: Value) -> (App, Memory) {
    let files = support::project(json!({ "main": scene(components) }));
    let mut app = support::app_with(MaquettePlugin::from_source(files.clone()));
    app.register_type::<T>().register_type::<Transform>();
    (app, files)
}

/// The same scene, run with the Rust type and with only its exported declaration.
fn both<T: GetTypeRegistration>(components: Value) -> [Run; 2] {
    let (mut app, _) = with::<T>(components.clone());
    let declared = json!({ "game.types.json": exported(&mut app), "main": scene(components) });
    [Run::of(&mut app), support::run(declared)]
}

fn of_x<T: Component<Mutability = bevy_ecs::component::Mutable>>(app: &mut App) -> Mut<'_, T> {
    let x = named(app.world_mut(), "x");
    app.world_mut().get_mut(x).unwrap()
}

/// Saves the game and loads it again. Gives the warnings of saving.
fn save_and_load(app: &mut App) -> Report {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("one.save");
    let save = app.world_mut().save_game().unwrap();
    save.write_file(&path).unwrap();
    let loaded = carry_out(app, Request::game(SceneSource::file(path)));
    assert!(loaded.report.diagnostics().is_empty(), "{}", loaded.report);
    save.report
}

fn reload(app: &mut App, files: &Memory, components: Value) {
    put(files, "main", scene(components));
    let reloaded = app.world_mut().reload_changed().unwrap();
    assert!(reloaded.report.is_success(), "{}", reloaded.report);
}

#[derive(Reflect, Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Socket {
    Head,
    Finger(u8),
}

#[derive(Component, Reflect, Clone, Debug, PartialEq)]
#[reflect(Component)]
struct Rare {
    tiles: HashMap<IVec2, String>,
    edges: HashMap<(u8, bool), f32>,
    worn: BTreeMap<Socket, char>,
    damage: Range<f32>,
    pause: RangeInclusive<Duration>,
    seen: BTreeSet<String>,
    queue: VecDeque<u8>,
    seed: u128,
    debt: NonZeroI128,
    stack: NonZeroU8,
}

fn rare() -> Value {
    json!({
        "tiles": [[[1, -2], "grass"]], "edges": [[[3, true], 0.5]], "worn": [["Head", "a"], [{ "Finger": 2 }, "é"]],
        "damage": { "start": 1, "end": 4 }, "pause": { "start": { "secs": 1, "nanos": 0 }, "end": { "secs": 2, "nanos": 0 } },
        "seen": ["a", "b"], "queue": [2, 1], "seed": u128::MAX.to_string(), "debt": -7, "stack": 3,
    })
}

#[test]
fn rare_types_are_read_alike_with_and_without_the_game() {
    for run in both::<Rare>(json!({ "Rare": rare() })) {
        assert_eq!(run.component("x", "Rare"), rare(), "{}", run.report);
    }
}

#[test]
fn rare_types_come_back_from_a_save() {
    let (mut app, _) = with::<Rare>(json!({ "Rare": rare() }));
    enter(&mut app, "main");
    let mut live = of_x::<Rare>(&mut app);
    assert_eq!((live.seed, &live.tiles[&IVec2::new(1, -2)][..]), (u128::MAX, "grass"));
    live.tiles = [(IVec2::ZERO, "sand".into()), (IVec2::X, "rock".into())].into();
    live.edges.insert((0, false), 2.0);
    live.worn.remove(&Socket::Head);
    live.damage.end = 9.0;
    live.seen.insert("0".into());
    live.queue.push_front(7);
    live.seed -= 1;
    live.debt = NonZeroI128::MIN;
    let expected = live.clone();
    assert_eq!(save_and_load(&mut app), Report::default());
    assert_eq!(*of_x::<Rare>(&mut app), expected);
}

#[test]
fn rare_types_follow_a_reload() {
    let (mut app, files) = with::<Rare>(json!({ "Rare": rare() }));
    enter(&mut app, "main");
    of_x::<Rare>(&mut app).damage.start = 2.0;
    let mut changed = rare();
    changed["damage"]["end"] = 8.into();
    changed["pause"]["end"] = 2.5.into();
    changed["seen"] = json!(["z", "a"]);
    changed["tiles"] = json!([[[0, 0], "ice"]]);
    reload(&mut app, &files, json!({ "Rare": changed }));
    let live = of_x::<Rare>(&mut app);
    assert_eq!((&live.damage, &live.pause), (&(2.0..8.0), &(Duration::from_secs(1)..=Duration::from_millis(2500))));
    assert_eq!((&live.seen, &live.tiles), (&["a".into(), "z".into()].into(), &[(IVec2::ZERO, "ice".into())].into()));
}

#[test]
fn values_that_a_rare_type_cannot_have_are_refused() {
    for (field, bad) in
        [("stack", json!(0)), ("seed", json!(-1)), ("seed", json!("many")), ("pause", json!({ "end": -1 }))]
    {
        let mut value = rare();
        value[field] = bad;
        assert_eq!(Run::of(&mut with::<Rare>(json!({ "Rare": value })).0).codes(), ["invalid-value"], "{field}");
    }
}

fn seven() -> u8 {
    7
}

#[derive(Reflect, Debug, PartialEq)]
enum Attack {
    Bite {
        #[reflect(default = "seven")]
        teeth: u8,
    },
}

#[derive(Component, Reflect, Debug, PartialEq)]
#[reflect(Component)]
struct Beast {
    attack: Attack,
    #[reflect(default)]
    name: String,
    #[reflect(default = "seven")]
    legs: u8,
    #[reflect(skip_serializing, default = "seven")]
    anger: u8,
    #[reflect(skip_serializing)]
    cache: Arc<u8>,
}

#[test]
fn a_field_with_a_default_may_be_left_out() {
    for run in both::<Beast>(json!({ "Beast": { "attack": { "Bite": {} } } })) {
        let expected = json!({ "attack": { "Bite": { "teeth": 7 } }, "name": "", "legs": 7, "anger": 7 });
        assert_eq!(run.component("x", "Beast"), expected, "{}", run.report);
    }
    for run in both::<Beast>(json!({ "Beast": {} })) {
        assert_eq!(run.report.diagnostics()[0].field.as_deref(), Some("attack"));
    }
}

#[test]
fn a_skipped_field_is_not_saved_and_loads_as_its_own_default() {
    #[derive(Component, Reflect, Default, Debug, PartialEq)]
    #[reflect(Component, Default)]
    struct Timer {
        total: u8,
        #[reflect(skip_serializing, default = "seven")]
        left: u8,
    }
    let (mut app, _) = with::<Beast>(json!({ "Beast": { "attack": { "Bite": {} } } }));
    app.register_type::<Timer>();
    enter(&mut app, "main");
    let x = named(app.world_mut(), "x");
    app.world_mut().entity_mut(x).insert(Timer { total: 3, left: 1 });
    let mut beast = of_x::<Beast>(&mut app);
    (beast.legs, beast.anger) = (2, 99);
    assert_eq!(save_and_load(&mut app), Report::default());
    assert_eq!(*of_x::<Timer>(&mut app), Timer { total: 3, left: 7 });
    let beast = of_x::<Beast>(&mut app);
    assert_eq!((beast.legs, beast.anger), (2, 7));
}

#[derive(Reflect, Default)]
#[reflect(Default)]
struct Lock {
    key: Arc<u8>,
    #[reflect(@Transient)]
    spare: Arc<u8>,
}

#[derive(Reflect, Default)]
enum Bell {
    #[default]
    Silent,
    Rings(Arc<u8>),
}

#[derive(Component, Reflect, Default)]
#[reflect(Component, Default)]
struct Door {
    locks: Vec<Lock>,
    bell: Bell,
}

/// The first name in backticks of each message.
fn named_in(report: &Report) -> Vec<&str> {
    report.diagnostics().iter().map(|it| it.message.split('`').nth(1).unwrap()).collect()
}

#[test]
fn what_cannot_be_written_is_named_by_the_export_and_by_each_save() {
    #[derive(Component, Reflect)]
    #[reflect(Component)]
    struct Wire(Arc<u8>);
    let (mut app, _) = with::<Door>(json!({ "Door": {} }));
    let folder = tempfile::tempdir().unwrap();
    let report = app.register_type::<Wire>().export_types(folder.path().join("game.types.json")).unwrap();
    assert_eq!((codes(&report), named_in(&report)), (vec!["unsaved"], vec!["Lock.key", "Bell.Rings", "Wire"]));

    enter(&mut app, "main");
    for _ in 0..2 {
        assert_eq!(named_in(&save_and_load(&mut app)), ["Lock.key"]);
    }
    of_x::<Door>(&mut app).bell = Bell::Rings(Arc::new(1));
    assert_eq!(named_in(&save_and_load(&mut app)), ["Lock.key", "Door", "Bell.Rings"]);
}

#[test]
fn a_container_of_other_items_is_written_through_serde() {
    type Pairs = BTreeSet<(u8, u8)>;
    #[derive(Component, Reflect)]
    #[reflect(Component)]
    struct Known(Pairs);
    let (mut app, _) = with::<Known>(json!({ "Known": [[1, 2]] }));
    app.register_type_data::<Pairs, ReflectSerialize>().register_type_data::<Pairs, ReflectDeserialize>();
    assert_eq!(Run::of(&mut app).component("x", "Known"), json!([[1, 2]]));
}

#[test]
fn a_rotation_that_is_no_unit_quaternion_draws_a_warning() {
    let components = json!({ "Transform": { "rotation": [0, 90, 0, 1] } });
    let declared = support::run(json!({ "main": scene(components.clone()) }));
    for run in [Run::of(&mut with::<Transform>(components).0), declared] {
        let [warning] = run.report.diagnostics() else { panic!("{}", run.report) };
        assert_eq!((run.codes(), warning.is_error()), (vec!["invalid-value"], false));
        assert!(warning.hint.as_ref().unwrap().contains("degrees"));
    }
}

#[test]
fn spellings_reach_the_types_file() {
    #[derive(Component, Reflect, Default)]
    #[reflect(Component, Default)]
    struct Orbit {
        tilt: DQuat,
        skew: Mat2,
        period: Duration,
    }
    for run in both::<Orbit>(json!({ "Orbit": { "tilt": { "degrees": 180 }, "period": 1.5 } })) {
        let expected =
            json!({ "tilt": [0, 0, 1, 0], "skew": [1, 0, 0, 1], "period": { "secs": 1, "nanos": 500_000_000 } });
        assert_eq!(run.component("x", "Orbit"), expected, "{}", run.report);
    }
    for bad in [json!({ "skew": { "x": 1 } }), json!({ "skew": 2 }), json!({ "period": "soon" })] {
        for run in both::<Orbit>(json!({ "Orbit": bad })) {
            assert_eq!(run.codes(), ["invalid-value"]);
        }
    }
}

#[derive(Reflect, Default)]
#[reflect(Default)]
struct Stock {
    name: String,
    price: f32,
}

#[test]
fn a_key_belongs_to_one_field_and_passes_through_options_and_newtypes() {
    #[derive(Reflect, Default)]
    struct Shelf(Vec<Stock>);
    #[derive(Component, Reflect, Default)]
    #[reflect(Component, Default)]
    struct Shop {
        #[reflect(@Keyed("name"))]
        front: Option<Shelf>,
        back: Vec<Stock>,
    }
    let twice = json!({ "$add": [{ "name": "pie", "price": 1 }, { "name": "pie", "price": 2 }] });
    for run in both::<Shop>(json!({ "Shop": { "front": twice, "back": twice } })) {
        let expected = json!({ "front": [twice["$add"][1]], "back": twice["$add"] });
        assert_eq!(run.component("x", "Shop"), expected, "{}", run.report);
    }
}

#[test]
fn a_field_that_cannot_be_a_key_is_refused() {
    // Generic, so that no other test's app registers it on its own.
    #[derive(Component, Reflect)]
    #[reflect(Component)]
    struct Stall<T: Send + Sync + 'static>(#[reflect(@Keyed("price"))] Vec<T>);
    let run = Run::of(&mut with::<Stall<Stock>>(json!({})).0);
    assert_eq!((run.codes(), named_in(&run.report)), (vec!["invalid-types"], vec!["price"]));
}
