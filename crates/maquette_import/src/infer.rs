//! Works out a declared type from the values that another engine's files hold, so that every one of them fits.

use indexmap::IndexMap;
use serde_json::{Value, json};

/// What a string means where it is written.
pub(crate) enum Meaning {
    Text,
    /// The entity at this address.
    Entity(String),
    /// The engine's word for no entity.
    NoEntity,
    /// The scene with this reference.
    Scene(String),
}

/// A declaration takes up to three levels of JSON for each of the value's, so deeper values are `any`.
const DEEPEST: u32 = 32;

pub(crate) type Interpret<'a> = &'a dyn Fn(&str) -> Meaning;

/// The narrowest type that holds every value seen so far.
#[derive(Clone, Debug, Default)]
pub(crate) struct Inferred {
    shape: Shape,
    is_optional: bool,
}

#[derive(Clone, Debug, Default)]
enum Shape {
    #[default]
    Unseen,
    Bool,
    Number {
        has_fraction: bool,
        least: i128,
        most: i128,
    },
    /// A string is a reference only if every string in its place is one.
    Text {
        may_be_entity: bool,
        names_entity: bool,
        may_be_scene: bool,
    },
    List(Box<Inferred>),
    Struct(IndexMap<String, Inferred>),
    Any,
}

impl Inferred {
    pub fn widen(&mut self, value: &Value, interpret: Interpret) {
        self.widen_within(value, interpret, DEEPEST);
    }

    fn widen_within(&mut self, value: &Value, interpret: Interpret, levels: u32) {
        let Some(levels) = levels.checked_sub(1) else { return self.shape = Shape::Any };
        if let Shape::Unseen = self.shape {
            self.shape = match value {
                Value::Null => Shape::Unseen,
                Value::Bool(_) => Shape::Bool,
                Value::Number(_) => Shape::Number { has_fraction: false, least: 0, most: 0 },
                Value::String(_) => Shape::Text { may_be_entity: true, names_entity: false, may_be_scene: true },
                Value::Array(_) => Shape::List(Box::default()),
                Value::Object(_) => Shape::Struct(IndexMap::new()),
            };
        }
        match (&mut self.shape, value) {
            (_, Value::Null) => self.is_optional = true,
            (Shape::Bool, Value::Bool(_)) => {}
            (Shape::Number { has_fraction, least, most }, Value::Number(number)) => match number.as_i128() {
                Some(whole) => (*least, *most) = (whole.min(*least), whole.max(*most)),
                None => *has_fraction = true,
            },
            (Shape::Text { may_be_entity, names_entity, may_be_scene }, Value::String(text)) => {
                let meaning = interpret(text);
                *names_entity |= matches!(meaning, Meaning::Entity(_));
                *may_be_entity &= matches!(meaning, Meaning::Entity(_) | Meaning::NoEntity);
                *may_be_scene &= matches!(meaning, Meaning::Scene(_));
            }
            (Shape::List(item), Value::Array(items)) => {
                items.iter().for_each(|value| item.widen_within(value, interpret, levels))
            }
            (Shape::Struct(fields), Value::Object(members)) => {
                members.iter().for_each(|(name, value)| {
                    fields.entry(name.clone()).or_default().widen_within(value, interpret, levels)
                });
            }
            _ => self.shape = Shape::Any,
        }
    }

    fn is_entity(&self) -> bool {
        matches!(self.shape, Shape::Text { may_be_entity: true, names_entity: true, .. })
    }

    /// The type as a types file declares it.
    pub fn declaration(&self) -> Value {
        const EXACT_IN_FLOAT: i128 = 1 << f64::MANTISSA_DIGITS;
        let plain = match &self.shape {
            _ if self.is_entity() => return json!({ "option": "entity" }),
            Shape::Bool => "bool".into(),
            Shape::Number { has_fraction: true, least, most } if least.abs().max(*most) <= EXACT_IN_FLOAT => {
                "f64".into()
            }
            Shape::Number { has_fraction: false, most, .. } if *most <= i64::MAX.into() => "i64".into(),
            Shape::Number { has_fraction: false, least: 0, .. } => "u64".into(),
            Shape::Text { may_be_scene: true, .. } => json!({ "asset": "scene", "usage": "lazy" }),
            Shape::Text { .. } => "string".into(),
            Shape::List(item) => json!({ "list": item.declaration() }),
            Shape::Struct(fields) => {
                json!({ "struct": fields.iter().map(|(name, field)| (name, field.declaration())).collect::<Value>() })
            }
            Shape::Unseen | Shape::Any | Shape::Number { .. } => return "any".into(),
        };
        if self.is_optional { json!({ "option": plain }) } else { plain }
    }

    /// A value that was seen, with its references as Maquette writes them.
    pub fn respell(&self, value: &Value, interpret: Interpret) -> Value {
        match (&self.shape, value) {
            (Shape::Text { may_be_scene, .. }, Value::String(text)) if *may_be_scene || self.is_entity() => {
                match interpret(text) {
                    Meaning::Entity(reference) | Meaning::Scene(reference) => reference.into(),
                    Meaning::NoEntity | Meaning::Text => Value::Null,
                }
            }
            (Shape::List(item), Value::Array(items)) => {
                items.iter().map(|value| item.respell(value, interpret)).collect()
            }
            (Shape::Struct(fields), Value::Object(members)) => {
                members.iter().map(|(name, value)| (name, fields[name].respell(value, interpret))).collect()
            }
            _ => value.clone(),
        }
    }
}
