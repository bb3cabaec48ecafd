//! Cuts a written value into the pieces directly inside it, whichever way it is spelled, and joins them again.

use serde_json::{Map, Value, json};

use super::spelling::{completed, expanded};
use crate::{
    format::{ADD, REMOVE, REPLACE, SET, escape_key, unescape_key},
    types::{
        Kind, Schema, TypeRef,
        patching::{AXES, Editing, KeyField, Patching, has_axes, position_in},
    },
    value::default_json,
};

/// How a type is made of parts.
#[derive(Clone, Copy)]
pub(super) enum Shape<'a> {
    /// It is only replaced.
    Whole,
    Struct(&'a Kind),
    Enum(&'a Kind),
    Positions(TypeRef),
    Map {
        key: TypeRef,
        value: TypeRef,
    },
    /// A map whose keys are no text.
    Pairs {
        key: TypeRef,
        value: TypeRef,
    },
    Keyed {
        item: TypeRef,
        key: KeyField<'a>,
    },
    /// A list with no key.
    List(TypeRef),
    Inline(TypeRef),
}

impl<'a> Shape<'a> {
    /// That of the type inside any options around `ty`.
    pub fn of(schema: &'a Schema, ty: TypeRef) -> Self {
        let ty = schema.inside_options(ty);
        match (Patching::of(schema, ty), Editing::of(schema, ty)) {
            (Patching::ByField(_), _) => Self::Struct(&schema[ty].kind),
            (Patching::WithinVariant(_), _) => Self::Enum(&schema[ty].kind),
            (_, Some(Editing::Positions)) => Self::Positions(ty),
            (_, Some(Editing::Entries { key, value })) if schema[key].kind.is_map_key() => Self::Map { key, value },
            (_, Some(Editing::Entries { key, value })) => Self::Pairs { key, value },
            (_, Some(Editing::Items { item, key: Some(key) })) => Self::Keyed { item, key },
            (_, Some(Editing::Items { item, key: None })) => Self::List(item),
            // An asset type may be no more than a field for itself.
            (_, Some(Editing::Inline(of))) if !matches!(schema[schema.inside_options(of)].kind, Kind::Asset(..)) => {
                Self::Inline(of)
            }
            (Patching::Whole | Patching::WithinOption(_), Some(Editing::Inline(_)) | None) => Self::Whole,
        }
    }

    /// The type of the part at a step.
    pub fn type_at(self, schema: &Schema, step: &str) -> Option<TypeRef> {
        match self {
            Self::Struct(kind) | Self::Enum(kind) => kind.type_at(step),
            Self::Positions(ty) => position_in(schema, ty, step).map(|(_, item)| item),
            Self::Map { value: ty, .. } | Self::Pairs { value: ty, .. } => Some(ty),
            Self::Keyed { item, .. } | Self::List(item) => Some(item),
            Self::Whole | Self::Inline(_) => None,
        }
    }

    /// The one spelling of a name in a path.
    pub fn step_named(self, schema: &Schema, name: &str) -> String {
        match self {
            Self::Struct(kind) | Self::Enum(kind) => kind.present_name(name).into(),
            Self::Positions(ty) => match position_in(schema, ty, name) {
                Some((index, _)) if has_axes(schema, ty) => AXES[index].into(),
                _ => name.into(),
            },
            Self::Map { key, .. } => schema[key].kind.present_name(name).into(),
            Self::Keyed { key, .. } => schema[key.field.ty].kind.present_name(name).into(),
            Self::Pairs { key, .. } => identity(schema, key, &pair_key(name)),
            Self::Whole | Self::List(_) | Self::Inline(_) => name.into(),
        }
    }

    /// The step that a member's name, a pair's key or an item of `$remove` stands for.
    fn step_of_key(self, schema: &Schema, written: &Value) -> String {
        match (self, written) {
            (Self::Pairs { key: ty, .. } | Self::List(ty), _) => identity(schema, ty, written),
            (Self::Map { .. } | Self::Keyed { .. }, Value::String(name)) => {
                self.step_named(schema, unescape_key(name).unwrap_or(name))
            }
            (_, Value::String(name)) => self.step_named(schema, name),
            (_, other) => other.to_string(),
        }
    }

    /// The step of a list's item: its key, or in a list with none the item itself.
    fn step_of_item(self, schema: &Schema, written: &Value) -> String {
        let Self::Keyed { item, key } = self else { return self.step_of_key(schema, written) };
        let is_key = |name: &str| schema[item].kind.present_name(name) == key.field.name;
        let found = written.as_object().and_then(|members| members.iter().find(|(name, _)| is_key(name)));
        let default = || default_json(schema, item)?.get(&key.field.name).cloned();
        match found.map(|(_, key)| key.clone()).or_else(default).unwrap_or_default() {
            Value::String(name) => self.step_named(schema, &name),
            other => other.to_string(),
        }
    }

    /// How a file writes the key of a step.
    pub fn key_of(self, step: &str) -> Value {
        match self {
            Self::Map { .. } | Self::Keyed { .. } => escape_key(step).into(),
            Self::Pairs { .. } => pair_key(step),
            _ => step.into(),
        }
    }

    /// The parts of a whole value, each with its step. The items of a list with no key go by position.
    pub fn parts<'v>(self, schema: &Schema, whole: &'v Value) -> Vec<(String, &'v Value)> {
        match (self, whole) {
            (Self::Struct(_) | Self::Enum(_) | Self::Map { .. }, Value::Object(members)) => {
                members.iter().map(|(name, value)| (name.clone(), value)).collect()
            }
            (Self::Pairs { .. }, Value::Array(pairs)) => {
                pairs.iter().map(|pair| (self.step_of_key(schema, &pair[0]), &pair[1])).collect()
            }
            (Self::Keyed { .. }, Value::Array(items)) => {
                items.iter().map(|item| (self.step_of_item(schema, item), item)).collect()
            }
            (Self::Positions(_) | Self::List(_), Value::Array(items)) => {
                let step = |index: usize| self.step_named(schema, &index.to_string());
                items.iter().enumerate().map(|(index, item)| (step(index), item)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// One of the [`parts`](Self::parts).
    pub fn part<'v>(self, schema: &Schema, whole: Option<&'v Value>, step: &str) -> Option<&'v Value> {
        match whole? {
            Value::Object(members) => members.get(step),
            whole => self.parts(schema, whole).into_iter().find(|(name, _)| name == step).map(|(_, part)| part),
        }
    }
}

/// In a path, a key that is no text is its JSON. A unit variant needs no quotes.
fn pair_key(name: &str) -> Value {
    serde_json::from_str(name).unwrap_or_else(|_| name.into())
}

/// Text that all spellings of one value share.
pub(super) fn identity(schema: &Schema, ty: TypeRef, written: &Value) -> String {
    match completed(schema, ty, written).as_ref().unwrap_or(written) {
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// What a written value says of one part.
#[derive(Clone)]
pub(super) struct Piece {
    pub step: String,
    /// The member's name or the pair's key, as written.
    pub key: Value,
    pub value: Value,
    /// Whether it is an item in an array or in `$add`, rather than a patch of an inherited one.
    pub is_item: bool,
}

#[derive(Clone)]
pub(super) struct Cut<'a> {
    pub shape: Shape<'a>,
    /// Whether nothing below shows through.
    pub is_whole: bool,
    /// Each step in `$remove`, and how it is written.
    pub removed: Vec<(String, Value)>,
    /// In the order in which they apply.
    pub pieces: Vec<Piece>,
    /// The names of the members, which keep their order.
    order: Vec<String>,
}

impl<'a> Cut<'a> {
    /// One that says nothing.
    pub fn empty(shape: Shape<'a>) -> Self {
        Self { shape, is_whole: false, removed: Vec::new(), pieces: Vec::new(), order: Vec::new() }
    }

    /// `None` for a value that has no pieces, such as `null` or a number, and for a faulty one.
    pub fn of(schema: &'a Schema, ty: TypeRef, written: &Value) -> Option<Self> {
        let shape = Shape::of(schema, ty);
        let expanded = expanded(schema, ty, written);
        let mut cut = Self::empty(shape);
        match (shape, expanded.as_ref().unwrap_or(written)) {
            (Shape::Whole | Shape::Inline(_), _) => return None,
            (Shape::Struct(_) | Shape::Enum(_) | Shape::Map { .. }, Value::Array(_)) => return None,
            (_, Value::Array(items)) => {
                cut.is_whole = true;
                cut.read_items(schema, items)?;
            }
            (Shape::Map { .. }, Value::Object(members)) if let Some(inside) = members.get(REPLACE) => {
                cut.is_whole = true;
                cut.read_members(schema, inside.as_object().filter(|_| members.len() == 1)?)?;
            }
            (_, Value::Object(members)) => cut.read_members(schema, members)?,
            _ => return None,
        }
        Some(cut)
    }

    fn read_members(&mut self, schema: &Schema, members: &Map<String, Value>) -> Option<()> {
        let shape = self.shape;
        self.order = members.keys().cloned().collect();
        let mut items = None;
        for (name, value) in members {
            match (shape, name.as_str()) {
                (Shape::Map { .. } | Shape::Pairs { .. } | Shape::Keyed { .. } | Shape::List(_), REMOVE) => {
                    for key in value.as_array()? {
                        self.removed.push((shape.step_of_key(schema, key), key.clone()));
                    }
                }
                (Shape::Keyed { .. } | Shape::List(_), ADD) | (Shape::Pairs { .. }, SET) => items = Some(value),
                (Shape::List(_) | Shape::Pairs { .. }, _) => return None,
                _ => {
                    let key = Value::from(name.as_str());
                    let step = shape.step_of_key(schema, &key);
                    self.pieces.push(Piece { step, key, value: value.clone(), is_item: false });
                }
            }
        }
        match items {
            Some(items) => self.read_items(schema, items.as_array()?),
            None => Some(()),
        }
    }

    fn read_items(&mut self, schema: &Schema, items: &[Value]) -> Option<()> {
        let shape = self.shape;
        for (index, item) in items.iter().enumerate() {
            let (step, value) = match shape {
                Shape::Pairs { .. } => {
                    let [key, value] = &item.as_array()?[..] else { return None };
                    let step = shape.step_of_key(schema, key);
                    self.pieces.push(Piece { step, key: key.clone(), value: value.clone(), is_item: false });
                    continue;
                }
                Shape::Positions(_) => (shape.step_named(schema, &index.to_string()), item.clone()),
                _ => (shape.step_of_item(schema, item), item.clone()),
            };
            let is_item = !matches!(shape, Shape::Positions(_));
            self.pieces.push(Piece { key: shape.key_of(&step), step, value, is_item });
        }
        Some(())
    }

    pub fn removes(&self, step: &str) -> bool {
        self.removed.iter().any(|(removed, _)| removed == step)
    }

    /// The piece that has the last word on a step. In an array that is the first with the key.
    pub fn position(&self, step: &str) -> Option<usize> {
        let mut pieces = self.pieces.iter();
        if self.is_whole { pieces.position(|it| it.step == step) } else { pieces.rposition(|it| it.step == step) }
    }

    /// Adds a patch of the part at a step.
    pub fn push(&mut self, step: &str, value: Value) {
        self.pieces.push(Piece { step: step.into(), key: self.shape.key_of(step), value, is_item: false });
    }

    pub fn join(self) -> Value {
        let is_array = self.is_whole && !matches!(self.shape, Shape::Map { .. });
        let is_pairs = matches!(self.shape, Shape::Pairs { .. });
        let mut members = Map::new();
        let mut items = Vec::new();
        if !self.removed.is_empty() {
            members.insert(REMOVE.into(), self.removed.into_iter().map(|(_, key)| key).collect());
        }
        for Piece { key, value, is_item, .. } in self.pieces {
            match key {
                key if is_pairs => items.push(json!([key, value])),
                Value::String(name) if !(is_array || is_item) => {
                    members.insert(name, value);
                }
                _ => items.push(value),
            }
        }
        if is_array {
            return items.into();
        }
        if !items.is_empty() {
            members.insert(if is_pairs { SET } else { ADD }.into(), items.into());
        }
        // Only the `$` members can have left their places.
        for (place, name) in self.order.iter().enumerate().rev().filter(|(_, name)| [REMOVE, ADD].contains(&&***name)) {
            if let Some(value) = members.shift_remove(name) {
                members.shift_insert(place.min(members.len()), name.clone(), value);
            }
        }
        if self.is_whole { json!({ REPLACE: members }) } else { members.into() }
    }
}
