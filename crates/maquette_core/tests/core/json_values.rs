//! Values as JSON follow the same rules of patching as packed ones. The seeds are fixed.

use maquette_core::{
    Library, Memory, Scene,
    schema::{Kind, Schema, TypeRef},
    value::{
        FieldPathBuf,
        json::{self, Effect, Remainder},
    },
};
use proptest::{
    collection, option,
    prelude::*,
    sample,
    strategy::Union,
    test_runner::{Config, RngSeed},
};
use serde_json::{Value, json};

use crate::library;

/// Every way of patching, inside every other, with former names and with defaults that differ from the derived ones.
const TYPES: &str = r#"{ "maquette_types": 1,
  "types": {
    "Pair": { "struct": { "a": { "type": "u8", "default": 7, "was": ["first"] }, "b": "u8" } },
    "Choice": { "enum": {
      "Off": null,
      "One": { "type": "Pair", "default": { "b": 8 }, "was": ["Single"] },
      "Maybe": { "option": "Pair" },
      "Tint": "srgba" } }
  },
  "components": { "X": { "struct": {
    "pair": "Pair",
    "choice": "Choice",
    "optional": { "option": { "type": "Choice", "default": { "One": { "a": 9 } } } },
    "twice": { "option": { "option": "Pair", "default": { "b": 6 } } },
    "linear": "linear_rgba",
    "colour": { "option": "color" },
    "list": { "list": "Pair" },
    "map": { "map": "Pair" },
    "vector": { "array": ["u8", 2] } } } } }"#;

fn config() -> Config {
    Config { cases: 512, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

fn project() -> (Library, TypeRef) {
    let library = library(Memory::default().with("game.types.json", TYPES));
    let ty = library.schema()[library.schema().find("X").unwrap()].ty;
    (library, ty)
}

/// Any value that a file may write for a type.
fn written(schema: &Schema, ty: TypeRef) -> BoxedStrategy<Value> {
    let any_name = |name: &String, was: &[String]| sample::select([std::slice::from_ref(name), was].concat());
    let long = match &schema[ty].kind {
        Kind::Option(inner) => prop_oneof![1 => Just(Value::Null), 4 => written(schema, *inner)].boxed(),
        Kind::Struct(fields) => {
            let members =
                fields.iter().map(|it| option::of((any_name(&it.name, &it.metadata.was), written(schema, it.ty))));
            members.collect::<Vec<_>>().prop_map(|members| members.into_iter().flatten().collect()).boxed()
        }
        // Of a colour's ten spaces, a few are enough, and two layers then often pick the same.
        Kind::Enum(variants) => Union::new(variants.iter().take(4).map(|variant| {
            let name = any_name(&variant.name, &variant.metadata.was);
            match variant.payload {
                Some(payload) => (name, written(schema, payload)).prop_map(|(name, it)| json!({ name: it })).boxed(),
                None => name.prop_flat_map(|name| sample::select(vec![json!(name), json!({ name: null })])).boxed(),
            }
        }))
        .boxed(),
        Kind::List(item) => collection::vec(written(schema, *item), 0..3).prop_map(Value::from).boxed(),
        Kind::Array(item, len) => collection::vec(written(schema, *item), *len as usize).prop_map(Value::from).boxed(),
        Kind::Map { value, .. } => {
            let entries = collection::btree_map(sample::select(&["k", "a.b", "50%"]), written(schema, *value), 0..3);
            entries.prop_map(Value::from_iter).boxed()
        }
        _ => (0..5).prop_map(Value::from).boxed(),
    };
    if schema[ty].colour.is_none() {
        return long;
    }
    prop_oneof![2 => long, 1 => sample::select(vec![json!("#ff8000"), json!("#10203040"), json!([0.5, 0, 1])])].boxed()
}

/// The whole value that results when each layer is a variant of the one before.
fn composed(project: &Library, layers: &[&Value]) -> Value {
    let files = Memory::default();
    for (number, layer) in layers.iter().enumerate() {
        let base = if number == 0 { String::new() } else { format!("{}.scene.json", number - 1) };
        let scene = json!({ "maquette": 1, "instance": base, "components": { "X": layer } });
        files.insert(format!("{number}.scene.json"), scene.to_string());
    }
    let library = Library::new(maquette_core::Project::from_source(files).unwrap(), project.schema().clone());
    let scene = library.load(&format!("{}.scene.json", layers.len() - 1)).unwrap().scene;
    let definition = scene.schema().find("X").unwrap();
    scene.to_json(Scene::ROOT, definition, &scene.whole(Scene::ROOT, definition).unwrap())
}

/// The path to each number, text and `null` in a value.
fn leaves(value: &Value, path: FieldPathBuf) -> Vec<FieldPathBuf> {
    match value {
        Value::Object(members) => members.iter().flat_map(|(key, inner)| leaves(inner, path.join(key))).collect(),
        Value::Array(items) => {
            (0..).zip(items).flat_map(|(at, item)| leaves(item, path.join(at.to_string()))).collect()
        }
        _ => vec![path],
    }
}

#[test]
fn merging_two_layers_as_json_gives_what_composing_them_does() {
    let (library, ty) = project();
    let layer = written(library.schema(), ty);
    proptest!(config(), |(below in &layer, old in &layer, new in &layer)| {
        let mut merged = old.clone();
        json::merge(library.schema(), ty, &mut merged, new.clone());
        prop_assert_eq!(composed(&library, &[&below, &merged]), composed(&library, &[&below, &old, &new]));
        prop_assert_eq!(composed(&library, &[&merged]), composed(&library, &[&old, &new]));
    });
}

#[test]
fn what_is_picked_and_what_is_left_say_together_what_the_value_did() {
    let (library, ty) = project();
    let schema = library.schema();
    let layer = written(schema, ty);
    proptest!(config(), |(below in &layer, value in &layer, which: sample::Index)| {
        let whole = composed(&library, &[&below, &value]);
        let path = which.get(&leaves(&whole, FieldPathBuf::default())).clone();
        let picked = json::pick(schema, ty, &value, path.steps());
        prop_assert_eq!(picked.is_some(), json::effect_on(schema, ty, &value, path.steps()) == Effect::Sets);
        let Some(picked) = picked else { return Ok(()) };
        let mut rest = value.clone();
        prop_assert_ne!(json::subtract(schema, ty, &mut rest, &picked), Remainder::Nothing);
        prop_assert_eq!(json::pick(schema, ty, &rest, path.steps()), None);
        prop_assert_eq!(composed(&library, &[&below, &picked, &rest]), whole);
    });
}

#[test]
fn the_patch_for_a_field_changes_that_field_alone() {
    let (library, ty) = project();
    proptest!(config(), |(value in written(library.schema(), ty), which: sample::Index)| {
        let whole = composed(&library, &[&value]);
        let paths: Vec<String> = leaves(&whole, FieldPathBuf::default()).iter().map(ToString::to_string).collect();
        let field = |whole: &Value, path: &str| library.field_of(ty, whole, path).unwrap();
        let numbers: Vec<&String> = paths.iter().filter(|path| field(&whole, path).is_number()).collect();
        let chosen = *which.get(&numbers);
        let changed = composed(&library, &[&value, &library.patch_for(ty, &whole, chosen, json!(99)).unwrap()]);
        prop_assert_eq!(field(&changed, chosen).as_f64(), Some(99.0));
        for other in paths.iter().filter(|path| *path != chosen) {
            prop_assert_eq!(field(&changed, other), field(&whole, other));
        }
    });
}

#[test]
fn any_steps_are_printed_and_parsed_back() {
    let letter = sample::select(vec!['.', '%', '/', '@', '2', 'E', '5', 'é']);
    let step = collection::vec(letter, 1..6).prop_map(String::from_iter);
    proptest!(config(), |(steps in collection::vec(step, 0..4))| {
        let path = FieldPathBuf::from_iter(steps);
        prop_assert_eq!(&FieldPathBuf::parse(&path.to_string()), &path);
        prop_assert_eq!(&FieldPathBuf::parse(&path.in_address()), &path);
        prop_assert!(!path.in_address().contains(['/', '@']));
    });
    assert_eq!(FieldPathBuf::parse("odds.100%").steps(), ["odds", "100%"]);
}
