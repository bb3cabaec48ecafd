//! Values as JSON follow the same rules of patching as packed ones. The seeds are fixed.

use maquette_core::{
    Library, Memory, Scene,
    schema::{Kind, Schema, TypeRef},
    value::{FieldPathBuf, json},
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
    "keyed": { "list": "Pair", "keyed": "b" },
    "words": { "list": "u8" },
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
        Kind::List(item) => {
            let is_keyed = schema[ty].keyed.is_some();
            let can_remove = is_keyed || matches!(schema[*item].kind, Kind::Scalar(_));
            let with_key = |(mut item, key): (Value, u8)| {
                item["b"] = key.into();
                item
            };
            let item = written(schema, *item);
            let item = if is_keyed { (item, 0..3u8).prop_map(with_key).boxed() } else { item };
            let items = collection::vec(item, 0..3);
            let removed = collection::vec(0..3, 0..if can_remove { 3 } else { 1 });
            let edit =
                (removed, items.clone()).prop_map(|(removed, added)| json!({ "$remove": removed, "$add": added }));
            prop_oneof![items.prop_map(Value::from), edit].boxed()
        }
        Kind::Array(item, len) => {
            let all = collection::vec(written(schema, *item), *len as usize).prop_map(Value::from);
            let one = (sample::select(&["x", "y", "0", "1"]), written(schema, *item));
            prop_oneof![all, one.prop_map(|(name, item)| json!({ name: item }))].boxed()
        }
        Kind::Map { value, .. } => {
            let key = sample::select(&["k", "a.b", "50%", "$$k"]);
            let entries = collection::btree_map(key.clone(), written(schema, *value), 0..3).prop_map(Value::from_iter);
            let edit = (entries.clone(), collection::vec(key, 0..2)).prop_map(|(mut entries, removed)| {
                entries["$remove"] = removed.into();
                entries
            });
            prop_oneof![edit, entries.prop_map(|entries| json!({ "$replace": entries }))].boxed()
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
        let scene = json!({ "maquette": 2, "instance": base, "components": { "X": layer } });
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

/// A path enters the keyed list by key, and [`leaves`] knows only positions.
fn unkeyed_leaves(whole: &Value) -> Vec<FieldPathBuf> {
    leaves(whole, FieldPathBuf::default()).into_iter().filter(|path| path.steps()[0] != "keyed").collect()
}

#[test]
fn merging_two_layers_as_json_gives_what_composing_them_does() {
    let (library, ty) = project();
    let layer = written(library.schema(), ty);
    proptest!(config(), |(below in &layer, old in &layer, new in &layer)| {
        let mut merged = old.clone();
        library.layering(None).merge(ty, &mut merged, new.clone(), None).unwrap();
        prop_assert_eq!(composed(&library, &[&below, &merged]), composed(&library, &[&below, &old, &new]));
        prop_assert_eq!(composed(&library, &[&merged]), composed(&library, &[&old, &new]));
    });
}

#[test]
fn what_is_picked_and_what_is_left_say_together_what_the_value_did() {
    let (library, ty) = project();
    let layering = library.layering(None);
    let layer = written(library.schema(), ty);
    proptest!(config(), |(below in &layer, value in &layer, which: sample::Index)| {
        let whole = composed(&library, &[&below, &value]);
        let path = which.get(&unkeyed_leaves(&whole)).clone();
        let steps = layering.steps(ty, &whole, path.steps());
        // A position in a list cannot be picked.
        let inherited = composed(&library, &[&below]);
        let Ok(Some(picked)) = layering.pick(ty, &value, &steps, Some(&inherited)) else { return Ok(()) };
        prop_assume!(!picked.to_string().contains("$add"));
        let mut rest = value.clone();
        layering.take(ty, &mut rest, &steps, Some(&composed(&library, &[&below, &picked]))).unwrap();
        prop_assert_eq!(composed(&library, &[&below, &picked, &rest]), whole);
    });
}

#[test]
fn the_patch_for_a_field_changes_that_field_alone() {
    let (library, ty) = project();
    proptest!(config(), |(value in written(library.schema(), ty), which: sample::Index)| {
        let whole = composed(&library, &[&value]);
        let paths = unkeyed_leaves(&whole).into_iter().map(|path| path.to_string()).collect::<Vec<_>>();
        let field = |whole: &Value, path: &str| library.field_of(ty, whole, path).unwrap();
        let numbers: Vec<&String> = paths.iter().filter(|path| field(&whole, path).is_number()).collect();
        let chosen = *which.get(&numbers);
        let patch = json::raised(library.schema(), ty, &library.patch_for(ty, &whole, chosen, json!(99)).unwrap());
        let changed = composed(&library, &[&value, &patch]);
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
