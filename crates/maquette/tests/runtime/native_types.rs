//! Rust types of every shape, in files.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::Arc,
    time::Duration,
};

use bevy_app::App;
use bevy_color::{Color, LinearRgba};
use bevy_ecs::{lifecycle::HookContext, prelude::*, world::DeferredWorld};
use bevy_math::{Mat2, Quat, Vec2, Vec3A};
use bevy_reflect::{GetTypeRegistration, prelude::*};
use bevy_transform::prelude::*;
use maquette::prelude::*;
use serde_json::{Value, json};

use crate::{
    conformance::exported,
    game::{self, Health},
    support::{self, Run, spawn},
};

/// An app whose scene `main` has these components on its root, and a child `x`.
fn with<T: GetTypeRegistration>(components: Value) -> App {
    let mut app = support::app(json!({ "main": { "components": components, "entities": { "x": {} } } }));
    app.register_type::<T>();
    app
}

#[derive(Reflect, Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Side {
    Left,
    #[reflect(@Was(&["Starboard"]))]
    Right,
}

#[derive(Reflect, Debug, PartialEq)]
enum Order {
    Wait,
    Chase(Entity),
    Go(Vec2, u8),
    Then { first: Vec<Order>, urgent: bool },
}

#[derive(Reflect, Debug, PartialEq)]
struct Metres(f64);

/// A component with no `Default` and no `Clone`.
#[derive(Component, Reflect, Debug, PartialEq)]
#[reflect(Component)]
struct Everything {
    pair: (i8, String),
    grid: [[u16; 2]; 2],
    length: Metres,
    orders: Vec<Order>,
    by_number: BTreeMap<i32, Option<Entity>>,
    by_side: HashMap<Side, usize>,
    by_entity: HashMap<Entity, bool>,
    set: HashSet<String>,
    turn: Quat,
    wide: Vec3A,
    matrix: Mat2,
    wait: Duration,
    letter: char,
    tint: Color,
    nothing: Option<Metres>,
}

fn everything() -> Value {
    json!({
        "pair": [-1, "é"], "grid": [[1, 2], [3, 4]], "length": 0.1,
        "orders": ["Wait", { "Chase": "x" }, { "Then": { "first": [{ "Go": [[1, 2], 3] }], "urgent": true } }],
        "by_number": { "-5": "x", "7": null }, "by_side": { "Right": 2 }, "by_entity": { ".": true }, "set": ["a", "b"],
        "turn": [0, 1, 0, 0], "wide": [1, 2, 3], "matrix": [1, 2, 3, 4], "wait": { "secs": 2, "nanos": 5 }, "letter": "ß",
        "tint": { "Hsla": { "hue": 10, "saturation": 1, "lightness": 0.5, "alpha": 1 } }, "nothing": null
    })
}

#[test]
fn every_shape_arrives_and_comes_back() {
    let mut app = with::<Everything>(json!({ "Everything": everything() }));
    assert_eq!(Run::of(&mut app).component(".", "Everything"), everything());
    let root = spawn(&mut app, "main");
    let value = app.world().get::<Everything>(root).unwrap();
    let x = app.world().find(root, "x").unwrap();
    assert_eq!((&value.orders[1], value.by_number[&-5], value.by_entity[&root]), (&Order::Chase(x), Some(x), true));
    assert_eq!(
        (value.wait, value.matrix, value.by_side[&Side::Right]),
        (Duration::new(2, 5), Mat2::from_cols_array(&[1.0, 2.0, 3.0, 4.0]), 2)
    );
}

#[test]
fn the_exported_types_read_the_same_files_alike() {
    let types = exported(&mut with::<Everything>(json!({})));
    let declared = |value: Value| {
        support::run(
            json!({ "game.types.json": types, "main": { "components": { "Everything": value }, "entities": { "x": {} } } }),
        )
    };
    assert_eq!(declared(everything()).component(".", "Everything"), everything());
    assert_eq!(declared(json!({})).codes(), ["invalid-value"]);
}

#[test]
fn a_missing_default_is_reported_and_never_guessed() {
    let mut partial = everything();
    partial.as_object_mut().unwrap().retain(|key, _| key != "grid" && key != "nothing");
    let report = Run::of(&mut with::<Everything>(json!({ "Everything": partial }))).report;
    let fields: Vec<_> = report.diagnostics().iter().map(|diagnostic| diagnostic.field.as_deref()).collect();
    assert_eq!(fields, [Some("grid")]);
}

#[test]
fn a_bad_opaque_value_is_located() {
    let mut bad = everything();
    bad["letter"] = "two".into();
    let report = Run::of(&mut with::<Everything>(json!({ "Everything": bad }))).report;
    let diagnostic = &report.diagnostics()[0];
    assert_eq!(
        (diagnostic.code.as_str(), diagnostic.file.as_deref(), diagnostic.line),
        ("invalid-value", Some("main.scene.json"), Some(1))
    );
}

#[test]
fn generic_types_go_by_their_short_path() {
    #[derive(Component, Reflect, Default)]
    #[reflect(Component, Default)]
    struct Slot<T: Default + Send + Sync + 'static>(T);
    let mut app = with::<Slot<Health>>(json!({ "Slot<Health>": { "now": 2 } }));
    let root = spawn(&mut app, "main");
    assert_eq!(app.world().get::<Slot<Health>>(root).unwrap().0, Health { now: 2.0, max: 100.0 });
}

#[test]
fn ignored_fields_are_fresh_in_each_instance_and_lists_shrink() {
    #[derive(Component, Reflect)]
    #[reflect(Component, Default)]
    struct Cached {
        items: Vec<u8>,
        #[reflect(ignore)]
        cache: Arc<u8>,
    }
    impl Default for Cached {
        fn default() -> Self {
            Self { items: vec![1, 2, 3], cache: Arc::new(9) }
        }
    }
    let mut app = with::<Cached>(json!({ "Cached": { "items": [7] } }));
    let roots = [spawn(&mut app, "main"), spawn(&mut app, "main")];
    for cached in roots.map(|root| app.world().get::<Cached>(root).unwrap()) {
        assert_eq!((&cached.items[..], *cached.cache, Arc::strong_count(&cached.cache)), (&[7][..], 9, 1));
    }
}

#[test]
fn sparse_immutable_and_overaligned_components_work() {
    #[derive(Component, Reflect)]
    #[component(storage = "SparseSet", immutable)]
    #[reflect(Component)]
    #[repr(align(64))]
    struct Odd(u8, Entity);
    let mut app = with::<Odd>(json!({ "Odd": [3, "x"] }));
    let root = spawn(&mut app, "main");
    let odd = app.world().get::<Odd>(root).unwrap();
    assert_eq!((odd.0, Some(odd.1)), (3, app.world().find(root, "x")));
}

#[test]
fn hex_colours_are_srgb_in_every_colour_type() {
    #[derive(Component, Reflect)]
    #[reflect(Component)]
    struct Paint(Color, LinearRgba);
    let mut app = with::<Paint>(json!({ "Paint": ["#80ff00", "#80ff00"] }));
    let root = spawn(&mut app, "main");
    let paint = app.world().get::<Paint>(root).unwrap();
    assert_eq!((paint.0, paint.1), (Color::srgb_u8(128, 255, 0), Color::srgb_u8(128, 255, 0).to_linear()));
}

#[derive(Component, Reflect)]
#[reflect(Component)]
#[require(Health { now: 30.0, max: 30.0 }, Transform = Transform::from_xyz(0.0, 1.0, 0.0).with_scale([3.0; 3].into()))]
#[component(on_add = needs_the_real_world)]
struct Knight;

fn needs_the_real_world(world: DeferredWorld, _: HookContext) {
    assert!(world.contains_resource::<AppTypeRegistry>());
}

#[test]
fn a_required_value_is_what_files_patch() {
    let mut app = game::app(json!({
        "knight": { "components": { "Knight": {} } },
        "main": { "entities": { "a": { "instance": "knight.scene.json" }, "b": { "instance": "knight.scene.json", "patch": { "Health": { "now": 5 } } } } }
    }));
    let run = Run::of(app.register_type::<Knight>());
    assert!(run.codes().is_empty());
    assert_eq!(
        (run.component("a", "Health"), run.component("b", "Health")),
        (json!({ "now": 30, "max": 30 }), json!({ "now": 5, "max": 30 }))
    );
    let knight = app.world_mut().prepare("knight.scene.json").unwrap();
    let placed = app.world_mut().instantiate(Placement::of(knight).at([1.0; 3])).unwrap();
    assert_eq!(app.world().get::<Transform>(placed).unwrap().scale.x, 3.0);
}

#[test]
fn a_requirement_registered_at_run_time_counts_too() {
    let mut app = game::app(json!({ "main": { "components": { "Rusty": {}, "Health": { "now": 5 } } } }));
    app.register_required_components_with::<game::Rusty, Health>(|| Health { now: 1.0, max: 8.0 });
    assert_eq!(Run::of(&mut app).component(".", "Health"), json!({ "now": 5, "max": 8 }));
}

mod other {
    use super::*;

    #[derive(Component, Reflect, Default)]
    #[reflect(Component, Default)]
    pub struct Health(pub u8);

    #[derive(Component, Reflect, Default)]
    #[reflect(Component, Default)]
    pub struct Transform(pub u8);
}

#[test]
fn a_shared_short_name_is_settled_by_path_then_by_the_game() {
    let clash = |types: Value, components: Value| {
        let mut app = game::app(json!({ "types": { "components": types }, "main": { "components": components } }));
        Run::of(app.register_type::<other::Health>().register_type::<other::Transform>())
    };
    let path = other::Health::type_path();
    let unsettled = clash(json!({}), json!({ "Health": 1 }));
    assert!(unsettled.report.diagnostics()[0].message.contains(path) && unsettled.codes() == ["unknown-type"]);
    assert_eq!(clash(json!({}), json!({ path: 1 })).component(".", path), 1);
    assert_eq!(
        clash(json!({ "Health": { "type": "u8", "path": path } }), json!({ "Health": 1 })).component(".", "Health"),
        1
    );
    assert_eq!(clash(json!({}), json!({ "Transform": 2 })).component(".", "Transform"), 2);
}

#[test]
fn a_stale_path_in_a_types_file_still_finds_the_rust_type() {
    let types = json!({ "components": { "Health": { "type": "u8", "path": "moved::Health" } } });
    let mut app = game::app(json!({ "types": types, "main": { "components": { "Health": {} } } }));
    let root = spawn(&mut app, "main");
    assert!(app.world().get::<Health>(root).is_some());
}

#[test]
fn foreign_types_can_be_annotated() {
    let mut app = with::<Transform>(json!({ "Placement": { "position": [1, 2, 3] } }));
    app.annotate::<Transform>(Was(&["Placement"])).annotate_member::<Transform>("translation", Was(&["position"]));
    assert_eq!(Run::of(&mut app).component(".", "Transform")["translation"], json!([1, 2, 3]));
}

#[test]
fn annotations_reach_the_types_file() {
    #[derive(Component, Reflect, Default)]
    #[reflect(Component, Default, @Doc("A way out."), @Was(&["Gate"]))]
    struct Door {
        #[reflect(@Usage::Lazy)]
        to: Option<SceneRef>,
        #[reflect(@Transient)]
        creak: f32,
    }
    let types: Value = serde_json::from_str(&exported(&mut with::<Door>(json!({})))).unwrap();
    let door = &types["components"]["Door"];
    assert_eq!((&door["doc"], &door["was"]), (&json!("A way out."), &json!(["Gate"])));
    let fields = json!({ "to": { "option": { "asset": "scene", "usage": "lazy" } }, "creak": { "type": "f32", "transient": true } });
    assert_eq!(door["type"]["struct"], fields);
}

#[test]
fn a_game_limits_the_types_that_files_use() {
    let codes = |filter: TypeFilter| {
        let files = support::project(json!({ "main": { "components": { "Health": {} } } }));
        let mut app = support::app_with(MaquettePlugin::from_source(files).with_filter(filter));
        game::register(&mut app);
        Run::of(&mut app).codes()
    };
    assert!(codes(TypeFilter::only().with::<Health>()).is_empty());
    assert_eq!(codes(TypeFilter::only().with::<Transform>()), ["unknown-type"]);
    assert_eq!(codes(TypeFilter::except().with_name("Health")), ["unknown-type"]);
}

#[test]
fn misplaced_types_are_explained() {
    let hint = |name: &str| {
        let mut app = game::app(json!({ "main": { "components": { name: {} } } }));
        Run::of(app.register_type::<ChildOf>()).report.diagnostics()[0].hint.clone().unwrap()
    };
    assert!(hint("Weather").contains("`resources`"));
    assert!(hint("ChildOf").contains("`parent`"));
    assert!(hint("Armour").contains("#[reflect(Component)]"));
}

#[test]
fn derived_types_need_no_registration() {
    let mut app = App::new();
    app.add_plugins(MaquettePlugin::from_source(support::project(
        json!({ "main": { "components": { "Knight": {} } } }),
    )));
    let root = spawn(&mut app, "main");
    assert!(app.world().get::<Knight>(root).is_some());
}
