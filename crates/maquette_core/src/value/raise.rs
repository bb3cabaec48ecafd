//! Respells a value of version 1, or one in the whole spelling, so that version 2 reads it with the same meaning.

use serde_json::{Map, Value, json};

use super::{Reader, parts};
use crate::{
    format::{ADD, REMOVE, REPLACE, SET, escape_key},
    types::{
        DefinitionRef, Kind, Schema, TypeRef,
        patching::{Editing, position, position_in},
    },
};

/// What a value is patched over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Below {
    /// Whatever other files write.
    Anything,
    /// The default of its type.
    Default,
    /// The default of this definition, or a value that another component requires it to have.
    Start(DefinitionRef),
}

/// Makes `value` say in version 2 what it says in version 1, or as [`to_json`](super::to_json) gives it. Keys that start
/// with `$` are escaped, and maps and inline assets get `$replace` where something may show through them.
///
/// Faulty parts stay as they are. Gives the name of an unknown field that may hold a map, if there is one.
pub fn raise(schema: &Schema, ty: TypeRef, value: &mut Value, below: Below) -> Option<String> {
    let mut candidates = vec![None];
    if let Below::Start(of) = below {
        for (_, definition) in schema.definitions() {
            let required = definition.requires.iter().filter(|(required, _)| *required == of);
            candidates.extend(required.map(|(_, value)| Some(&**value)));
        }
    }
    let below = if below == Below::Anything { Candidates::Any } else { Candidates::OneOf(candidates) };
    let mut raiser = Raiser { schema, unknown: None };
    raiser.value(ty, value, below);
    raiser.unknown
}

/// Whether there is an object in a value. One with none reads the same in both versions, whatever its type.
pub fn holds_object(value: &Value) -> bool {
    value.is_object() || value.as_array().is_some_and(|items| items.iter().any(holds_object))
}

/// The whole values that may lie below.
enum Candidates<'a> {
    Any,
    /// `None` stands for the type's default.
    OneOf(Vec<Option<&'a [u8]>>),
}

impl<'a> Candidates<'a> {
    fn default() -> Self {
        Self::OneOf(vec![None])
    }

    /// Those of one part. Where `part` finds none, patching starts from the part's default.
    fn inside(&self, default: Option<&'a [u8]>, part: impl Fn(&'a [u8]) -> Option<&'a [u8]>) -> Self {
        match self {
            Self::Any => Self::Any,
            Self::OneOf(all) => Self::OneOf(all.iter().map(|whole| part(whole.or(default)?)).collect()),
        }
    }

    /// For a map or an asset field, both of which start with their length.
    fn may_have_content(&self, default: Option<&[u8]>) -> bool {
        match self {
            Self::Any => true,
            Self::OneOf(all) => all.iter().filter_map(|it| it.or(default)).any(|it| Reader::new(it).count() > 0),
        }
    }
}

struct Raiser<'a> {
    schema: &'a Schema,
    unknown: Option<String>,
}

impl<'a> Raiser<'a> {
    fn value(&mut self, ty: TypeRef, value: &mut Value, below: Candidates<'a>) {
        let schema = self.schema;
        let default = schema[ty].default_value();
        if schema[ty].spelling.is_some() || !holds_object(value) {
            return;
        }
        match (&schema[ty].kind, Editing::of(schema, ty), &mut *value) {
            (Kind::Option(inner), ..) => self.value(*inner, value, below.inside(default, |it| it.strip_prefix(&[1]))),
            (Kind::Struct(fields), _, Value::Object(members)) => {
                for (name, inner) in members {
                    if let Some(index) = position(fields, 0, name) {
                        let below = below.inside(default, |it| parts::fields(schema, fields, it).nth(index)?);
                        self.value(fields[index].ty, inner, below);
                    } else if holds_object(inner) {
                        self.unknown.get_or_insert_with(|| name.clone());
                    }
                }
            }
            (Kind::Enum(variants), _, Value::Object(members)) => {
                for (name, inner) in members {
                    let Some(index) = position(variants, 0, name) else {
                        self.unknown.get_or_insert_with(|| name.clone());
                        continue;
                    };
                    if let Some(payload) = variants[index].payload {
                        let tag = (index as u32).to_le_bytes();
                        self.value(payload, inner, below.inside(default, |it| it.strip_prefix(&tag)));
                    }
                }
            }
            (_, Some(Editing::Inline(of)), _) => {
                self.value(of, value, Candidates::default());
                // The asset itself may be a map, whose `$replace` must not pass for the field's.
                if value.is_object() && (below.may_have_content(default) || value.get(REPLACE).is_some()) {
                    *value = json!({ REPLACE: value.take() });
                }
            }
            (_, Some(Editing::Entries { key, value: item }), Value::Object(members))
                if schema[key].kind.is_map_key() =>
            {
                for (key, mut entry) in std::mem::take(members) {
                    self.value(item, &mut entry, Candidates::default());
                    members.insert(escape_key(&key), entry);
                }
                if below.may_have_content(default) {
                    *value = json!({ REPLACE: value.take() });
                }
            }
            (_, Some(Editing::Entries { value: item, .. }), _) => self.pairs(item, value),
            (_, Some(Editing::Items { item, key }), Value::Object(members)) => {
                self.list_edit(item, key.is_some(), members);
            }
            (_, Some(Editing::Positions), Value::Object(members)) => {
                for (name, inner) in members {
                    if let Some((index, item)) = position_in(schema, ty, name) {
                        self.value(item, inner, below.inside(default, |it| parts::items(schema, ty, it).nth(index)));
                    }
                }
            }
            (kind, _, Value::Array(items)) => {
                for (index, item) in items.iter_mut().enumerate() {
                    if let Some(ty) = kind.item_at(index) {
                        self.value(ty, item, Candidates::default());
                    }
                }
            }
            _ => {}
        }
    }

    /// A map whose keys are no text. Those are read whole in both versions.
    fn pairs(&mut self, item: TypeRef, map: &mut Value) {
        let patches = map.is_object();
        let pairs = if patches { map.get_mut(SET) } else { Some(map) };
        for entry in items_mut(pairs).filter_map(|pair| pair.get_mut(1)) {
            self.value(item, entry, if patches { Candidates::Any } else { Candidates::default() });
        }
    }

    fn list_edit(&mut self, item: TypeRef, is_keyed: bool, members: &mut Map<String, Value>) {
        for (name, inside) in members {
            match name.as_str() {
                REMOVE => {}
                ADD => {
                    for added in items_mut(Some(inside)) {
                        // An item whose key is there already patches that one.
                        self.value(item, added, if is_keyed { Candidates::Any } else { Candidates::default() });
                    }
                }
                _ => self.value(item, inside, Candidates::Any),
            }
        }
    }
}

fn items_mut(array: Option<&mut Value>) -> impl Iterator<Item = &mut Value> {
    array.and_then(Value::as_array_mut).into_iter().flatten()
}
