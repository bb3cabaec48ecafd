//! One part of a value, found by its path, so that a value for the part can be made an edit of the whole.

use std::ops::Range;

use super::{Edit, Keyed};
use crate::{
    Code, Diagnostic, did_you_mean,
    json::Token,
    types::{
        Kind, Schema, TypeRef,
        patching::{Editing, position, position_in},
    },
    value::{FieldPathBuf, Inline, Reader, complete, encode::choices, parts},
};

/// A path that has been checked against a type.
#[derive(Clone, Debug)]
pub(crate) struct Part {
    pub path: FieldPathBuf,
    /// The type of the part.
    pub ty: TypeRef,
    steps: Vec<Step>,
}

#[derive(Clone, Debug)]
enum Step {
    Field(usize),
    Some,
    Variant(usize),
    Position(usize),
    Item(Vec<u8>, String),
    Entry(Vec<u8>, String),
    Inline,
}

impl Part {
    /// The path in the result has present names.
    pub fn find(schema: &Schema, ty: TypeRef, path: &FieldPathBuf) -> Result<Self, Box<Diagnostic>> {
        let mut part = Self { path: FieldPathBuf::default(), ty, steps: Vec::new() };
        for name in path.steps() {
            part.look_inside(schema);
            let (step, ty) = step_into(schema, part.ty, name).map_err(|wrong| wrong.at_field(path))?;
            part.path = part.path.join(schema[part.ty].kind.present_name(name));
            part.steps.push(step);
            part.ty = ty;
        }
        Ok(part)
    }

    /// Enters options and inline assets, which take no step of a path.
    fn look_inside(&mut self, schema: &Schema) {
        let mut has_entered_asset = false;
        loop {
            let (step, ty) = match (&schema[self.ty].kind, Editing::of(schema, self.ty)) {
                (Kind::Option(inner), _) => (Step::Some, *inner),
                // An asset type may be no more than a field for itself.
                (_, Some(Editing::Inline(of))) if !std::mem::replace(&mut has_entered_asset, true) => {
                    (Step::Inline, of)
                }
                _ => return,
            };
            self.steps.push(step);
            self.ty = ty;
        }
    }

    /// Where the part stands in a whole value of the type `ty`. `None` if it is not there yet, or is inside a list, a map
    /// or an inline asset.
    #[inline]
    pub fn range_in(&self, schema: &Schema, mut ty: TypeRef, whole: &[u8]) -> Option<Range<usize>> {
        let mut reader = Reader::new(whole);
        for step in &self.steps {
            ty = match (step, &schema[ty].kind) {
                (Step::Field(index), Kind::Struct(fields)) => {
                    let mask = reader.mask(fields.len());
                    for earlier in (0..*index).filter(|&earlier| mask.has(earlier)) {
                        reader.value(schema, fields[earlier].ty);
                    }
                    mask.has(*index).then_some(fields[*index].ty)?
                }
                (Step::Some, Kind::Option(inner)) => reader.flag().then_some(*inner)?,
                (Step::Variant(index), Kind::Enum(variants)) if reader.count() == *index => variants[*index].payload?,
                (Step::Position(index), kind) => {
                    for earlier in 0..*index {
                        reader.value(schema, kind.item_at(earlier)?);
                    }
                    kind.item_at(*index)?
                }
                _ => return None,
            };
        }
        let start = whole.len() - reader.remaining();
        Some(start..start + reader.value(schema, ty).len())
    }

    /// The first item on the way to the part that its keyed list lacks: its key, and the keys that the list has. Any other
    /// step comes about by being set. `data_asset` gives what the file of a data asset writes.
    pub fn missing_item(
        &self,
        schema: &Schema,
        mut ty: TypeRef,
        whole: &[u8],
        data_asset: impl Fn(&str, TypeRef) -> Option<Vec<u8>>,
    ) -> Option<(&str, Vec<String>)> {
        let mut whole = whole.to_vec();
        for step in &self.steps {
            let (inner, part) = match (step, &schema[ty].kind, Editing::of(schema, ty)) {
                (Step::Field(index), Kind::Struct(fields), _) => {
                    (fields[*index].ty, parts::fields(schema, fields, &whole).nth(*index)?.map(Vec::from))
                }
                (Step::Some, Kind::Option(inner), _) => (*inner, whole.strip_prefix(&[u8::from(true)]).map(Vec::from)),
                (Step::Variant(index), Kind::Enum(variants), _) => {
                    (variants[*index].payload?, whole.strip_prefix(&(*index as u32).to_le_bytes()).map(Vec::from))
                }
                (Step::Position(index), kind, _) => {
                    (kind.item_at(*index)?, parts::items(schema, ty, &whole).nth(*index).map(Vec::from))
                }
                (Step::Entry(wanted, _), _, Some(Editing::Entries { key, value })) => {
                    let entry = parts::entries(schema, key, value, &whole).find(|(key, _)| key == wanted);
                    (value, entry.map(|(_, value)| value.to_vec()))
                }
                (Step::Item(wanted, name), _, Some(Editing::Items { item, key: Some(key) })) => {
                    let items = || parts::items(schema, ty, &whole);
                    let Some(found) = items().find(|item| parts::key_of(schema, key, item) == Some(wanted)) else {
                        let keys = items().filter_map(|item| parts::key_of(schema, key, item));
                        return Some((name, keys.filter_map(|it| parts::key_text(schema, key.field.ty, it)).collect()));
                    };
                    (item, Some(found.to_vec()))
                }
                (Step::Inline, _, Some(Editing::Inline(of))) => {
                    let text = Reader::new(&whole).text();
                    let mut content = None;
                    if !text.is_empty() {
                        let written =
                            Inline::parse(text).map_or_else(|| data_asset(text, of), |it| it.packed(schema, of))?;
                        complete(schema, of, schema[of].default_value(), &written, content.insert(Vec::new()));
                    }
                    (of, content)
                }
                _ => unreachable!("a part is found by the type that it is looked for in"),
            };
            ty = inner;
            whole = part.or_else(|| schema[ty].default_value().map(Vec::from))?;
        }
        None
    }

    /// Whether the way to the part leads through an item of a keyed list.
    pub fn enters_item(&self) -> bool {
        self.steps.iter().any(|step| matches!(step, Step::Item(..)))
    }

    /// The edit of the whole value that makes `edit` to this part. `token` is where that is written.
    pub fn wrap(&self, mut edit: Edit, token: Token) -> Edit {
        for step in self.steps.iter().rev() {
            let keyed = |key: &[u8], name: &str, edit| vec![Keyed { key: key.into(), name: name.into(), token, edit }];
            edit = match step {
                Step::Field(index) => Edit::Fields(vec![(*index, edit)]),
                Step::Some => Edit::Some(edit.into()),
                Step::Variant(index) => Edit::Variant(*index, edit.into()),
                Step::Position(index) => Edit::Positions(token, vec![(*index, edit)]),
                Step::Item(key, name) => {
                    Edit::List { remove: Vec::new(), patch: keyed(key, name, edit), add: Vec::new() }
                }
                Step::Entry(key, name) => {
                    Edit::Map { replaces: false, remove: Vec::new(), set: keyed(key, name, edit) }
                }
                Step::Inline => Edit::Inline { token, replaces: false, value: edit.into() },
            };
        }
        edit
    }
}

fn step_into(schema: &Schema, ty: TypeRef, name: &str) -> Result<(Step, TypeRef), Box<Diagnostic>> {
    let invalid = |message: String, hint: &str| Box::new(Diagnostic::error(Code::InvalidValue, message).hint(hint));
    let key = |ty| {
        let hint = "a path can name a key that is text, an integer or a unit variant";
        parts::key_from_text(schema, ty, name).ok_or_else(|| invalid(format!("`{name}` is no key of this value"), hint))
    };
    match (&schema[ty].kind, Editing::of(schema, ty)) {
        (Kind::Struct(fields), _) => match position(fields, 0, name) {
            Some(index) => Ok((Step::Field(index), fields[index].ty)),
            None => {
                let unknown = Diagnostic::error(Code::UnknownField, format!("unknown field `{name}`"));
                Err(unknown.hint(choices(name, "fields", fields.iter().map(|field| &field.name))).into())
            }
        },
        (Kind::Enum(variants), _) => {
            let found =
                position(variants, 0, name).and_then(|index| Some((Step::Variant(index), variants[index].payload?)));
            found.ok_or_else(|| {
                let hint = did_you_mean(name, variants.iter().filter(|it| it.payload.is_some()).map(|it| &it.name));
                invalid(
                    format!("no variant `{name}` holds a value"),
                    hint.as_deref().unwrap_or("end the path before it"),
                )
            })
        }
        (_, Some(Editing::Positions)) => match position_in(schema, ty, name) {
            Some((index, item)) => Ok((Step::Position(index), item)),
            None => Err(invalid(format!("this value has no position `{name}`"), "positions count from 0")),
        },
        (_, Some(Editing::Entries { key: of, value })) => Ok((Step::Entry(key(of)?, name.into()), value)),
        (_, Some(Editing::Items { item, key: Some(of) })) => Ok((Step::Item(key(of.field.ty)?, name.into()), item)),
        (_, Some(Editing::Items { key: None, .. })) => Err(invalid(
            format!("`{name}` names no item, since this list has no key and positions shift"),
            "end the path at the list, or make the list `keyed`",
        )),
        (_, Some(Editing::Inline(_)) | None) => {
            Err(invalid(format!("this value has no part `{name}`, and is only replaced"), "end the path before it"))
        }
    }
}
