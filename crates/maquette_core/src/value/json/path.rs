//! Follows a path into a value, and writes the patch that sets the part at its end.

use serde_json::Value;

use super::{
    Layering,
    cut::{Cut, Shape},
    raised,
    spelling::{completed, without_escapes},
};
use crate::{
    Code, Diagnostic, Report, did_you_mean,
    format::REPLACE,
    types::{Kind, Scalar, TypeRef, patching::position_in},
    value::default_json,
};

/// One step of a path.
#[derive(Clone, Debug)]
pub struct Step {
    /// The present name, or the key.
    pub name: String,
    /// What it leads into.
    pub within: Within,
}

/// What a [`Step`] leads into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Within {
    /// A struct, a variant, an array or a tuple, whose parts cannot be absent.
    Fields,
    /// A map or a keyed list.
    Keys,
    /// A list, at a position that no patch can name.
    #[expect(missing_docs, reason = "the position, and the list's length")]
    List { index: usize, len: usize },
    /// A quaternion or a matrix.
    Whole(usize),
}

/// A part of a whole value.
pub struct Found {
    /// The way to it.
    pub steps: Vec<Step>,
    /// Its type.
    pub ty: TypeRef,
    /// Its whole value. `None` for a new key, another variant, or what lies inside those or a `null`.
    pub value: Option<Value>,
}

impl Layering<'_> {
    /// The type and the whole value that a step leads into. Options and inline assets take no step of their own.
    pub(super) fn inside(&self, ty: TypeRef, whole: Option<&Value>) -> Result<(TypeRef, Option<Value>), Report> {
        let ty = self.schema.inside_options(ty);
        let whole = whole.filter(|whole| !whole.is_null());
        let Shape::Inline(of) = Shape::of(self.schema, ty) else { return Ok((ty, whole.cloned())) };
        let content = whole.map(|whole| self.asset_content(of, whole)).transpose()?;
        Ok((self.schema.inside_options(of), content.map(|it| completed(self.schema, of, &it).unwrap_or(it))))
    }

    /// One step into what [`inside`](Self::inside) gives.
    fn enter(&self, ty: TypeRef, whole: &Value, name: &str) -> Result<(Step, TypeRef, Option<Value>), Report> {
        let schema = self.schema;
        let shape = Shape::of(schema, ty);
        let mut step = Step { name: shape.step_named(schema, name), within: Within::Fields };
        let mut part = shape.part(schema, Some(whole), &step.name);
        let mut inner = shape.type_at(schema, &step.name);
        let items = whole.as_array().map_or(&[][..], Vec::as_slice);
        let position = name.parse::<usize>().ok().filter(|index| *index < items.len());
        match shape {
            Shape::Map { .. } | Shape::Pairs { .. } => step.within = Within::Keys,
            Shape::Keyed { .. } if part.is_some() => step.within = Within::Keys,
            // Where keys are numbers, one that is missing must not pass for a position.
            Shape::Keyed { key, .. } if matches!(schema[key.field.ty].kind, Kind::Scalar(it) if it != Scalar::Bool) => {
                inner = None;
            }
            Shape::Keyed { .. } | Shape::List(_) if let Some(index) = position => {
                step = self.step_at(ty, whole, index);
                part = items.get(index);
            }
            Shape::Keyed { .. } | Shape::List(_) => inner = None,
            Shape::Whole if let Some((index, item)) = position_in(schema, ty, name) => {
                step.within = Within::Whole(index);
                part = items.get(index);
                inner = part.and(Some(item));
            }
            Shape::Struct(_) | Shape::Enum(_) | Shape::Positions(_) | Shape::Whole | Shape::Inline(_) => {}
        }
        let inner = inner.ok_or_else(|| self.no_such_part(ty, whole, name))?;
        Ok((step, inner, part.cloned()))
    }

    /// The step to the item at a position of a whole list: its key, if that leads to it.
    pub fn step_at(&self, ty: TypeRef, whole: &Value, index: usize) -> Step {
        let shape = Shape::of(self.schema, ty);
        let parts = shape.parts(self.schema, whole);
        match parts.get(index).filter(|_| matches!(shape, Shape::Keyed { .. })) {
            Some((key, _)) if parts[..index].iter().all(|(other, _)| other != key) => {
                Step { name: key.clone(), within: Within::Keys }
            }
            _ => Step { name: index.to_string(), within: Within::List { index, len: parts.len() } },
        }
    }

    fn no_such_part(&self, ty: TypeRef, whole: &Value, name: &str) -> Report {
        let shape = Shape::of(self.schema, ty);
        let names: Vec<String> = shape.parts(self.schema, whole).into_iter().map(|(name, _)| name).collect();
        let hint = match whole {
            Value::Array(items) if items.is_empty() || !matches!(shape, Shape::Keyed { .. } | Shape::Pairs { .. }) => {
                format!("it has {} items, counted from 0", items.len())
            }
            Value::Object(_) | Value::Array(_) => did_you_mean(name, &names)
                .unwrap_or_else(|| format!("there is: {}", names[..names.len().min(12)].join(", "))),
            other => format!("the value there is `{other}`"),
        };
        Diagnostic::error(Code::UnknownField, format!("there is no `{name}` in this value")).hint(hint).into()
    }

    /// The part of a whole value that a path names, or would bring about if it were set.
    pub fn find(&self, ty: TypeRef, whole: &Value, names: &[String]) -> Result<Found, Report> {
        let mut found = Found { steps: Vec::new(), ty, value: Some(whole.clone()) };
        let mut is_there = true;
        for name in names {
            is_there &= found.value.as_ref().is_some_and(|value| !value.is_null());
            let (ty, whole) = self.inside_or_default(found.ty, found.value.as_ref())?;
            let (step, ty, value) = self.enter(ty, &whole, name)?;
            found.steps.push(step);
            found.ty = ty;
            found.value = value;
        }
        Ok(Found { value: found.value.filter(|_| is_there), ..found })
    }

    fn inside_or_default(&self, ty: TypeRef, whole: Option<&Value>) -> Result<(TypeRef, Value), Report> {
        let (ty, whole) = self.inside(ty, whole)?;
        Ok((ty, whole.or_else(|| default_json(self.schema, ty)).unwrap_or_default()))
    }

    /// The steps of a path that may go on beyond what the value has, such as to an unknown field or a removed item.
    pub fn steps(&self, ty: TypeRef, whole: &Value, names: &[String]) -> Vec<Step> {
        let known = (0..=names.len()).rev().find_map(|len| self.find(ty, whole, &names[..len]).ok());
        let (mut steps, ty) = known.map_or((Vec::new(), ty), |known| (known.steps, known.ty));
        let is_list = matches!(Shape::of(self.schema, ty), Shape::Keyed { .. } | Shape::List(_));
        let within = if is_list { Within::Keys } else { Within::Fields };
        let unknown = &names[steps.len()..];
        steps.extend(unknown.iter().map(|name| Step { name: name.clone(), within }));
        steps
    }

    /// The part of a whole value at a path.
    pub(crate) fn get(&self, ty: TypeRef, whole: &Value, names: &[String]) -> Result<Value, Report> {
        let [name, rest @ ..] = names else { return Ok(whole.clone()) };
        let (ty, whole) = self.inside(ty, Some(whole))?;
        let whole = whole.unwrap_or_default();
        let (_, inner, part) = self.enter(ty, &whole, name)?;
        self.get(inner, &part.ok_or_else(|| self.no_such_part(ty, &whole, name))?, rest)
    }

    /// What a written value has at the end of some steps.
    pub fn written_at(&self, ty: TypeRef, written: &Value, steps: &[Step]) -> Option<Value> {
        let [step, rest @ ..] = steps else { return Some(written.clone()) };
        let shape = Shape::of(self.schema, ty);
        if let Shape::Inline(of) = shape {
            return self.written_at(of, written.get(REPLACE).unwrap_or(written), steps);
        }
        let cut = Cut::of(self.schema, ty, written)?;
        let at = match step.within {
            Within::List { index, len } => (cut.is_whole && cut.pieces.len() == len).then_some(index),
            _ => cut.position(&step.name),
        };
        self.written_at(shape.type_at(self.schema, &step.name)?, &cut.pieces[at?].value, rest)
    }

    /// The written patch that does `value` to one part, and leaves the others. `written` is what the file has so far.
    ///
    /// No patch names a position in a list, so such a list is repeated: as it is written, or else as it is.
    pub fn patch(
        &self,
        ty: TypeRef,
        whole: Option<&Value>,
        written: Option<&Value>,
        names: &[String],
        value: Value,
    ) -> Result<Value, Report> {
        let [name, rest @ ..] = names else { return Ok(value) };
        let (container, whole) = self.inside_or_default(ty, whole)?;
        let (step, inner, part) = self.enter(container, &whole, name)?;
        let own = written.and_then(|written| self.written_at(ty, written, std::slice::from_ref(&step)));
        let patch = self.patch(inner, part.as_ref(), own.as_ref(), rest, value)?;
        let (Within::List { index, .. } | Within::Whole(index)) = step.within else {
            let mut cut = Cut::empty(Shape::of(self.schema, container));
            cut.push(&step.name, patch);
            return Ok(cut.join());
        };
        let as_written = written.filter(|written| own.is_some() && written.is_array());
        let mut items = as_written.cloned().unwrap_or_else(|| raised(self.schema, container, &whole));
        self.merge(inner, &mut items[index], patch, default_json(self.schema, inner).as_ref())?;
        Ok(items)
    }

    /// Like [`patch`](Self::patch) in the whole spelling, where maps, vectors and inline assets are repeated too.
    pub(crate) fn whole_patch(
        &self,
        ty: TypeRef,
        whole: Option<&Value>,
        names: &[String],
        value: Value,
    ) -> Result<Value, Report> {
        let schema = self.schema;
        let [name, rest @ ..] = names else { return Ok(value) };
        let (container, inside) = self.inside_or_default(ty, whole)?;
        let (step, inner, part) = self.enter(container, &inside, name)?;
        let patch = self.whole_patch(inner, part.as_ref(), rest, value)?;
        if matches!(Shape::of(schema, ty), Shape::Struct(_) | Shape::Enum(_)) {
            return Ok(Value::from_iter([(step.name, patch)]));
        }
        // A new key of a map starts from the default.
        let mut item = raised(schema, inner, &part.or_else(|| default_json(schema, inner)).unwrap_or_default());
        self.merge(inner, &mut item, raised(schema, inner, &patch), None)?;
        let item = without_escapes(schema, inner, &item);
        let shape = Shape::of(schema, container);
        let index = match step.within {
            Within::List { index, .. } | Within::Whole(index) => Some(index),
            _ => shape.parts(schema, &inside).iter().position(|(name, _)| *name == step.name),
        };
        let mut whole = inside;
        match (shape, &mut whole, index) {
            (Shape::Pairs { .. }, Value::Array(pairs), Some(index)) => pairs[index][1] = item,
            (_, Value::Array(items), Some(index)) => items[index] = item,
            (_, Value::Array(pairs), None) => pairs.push(vec![shape.key_of(&step.name), item].into()),
            (Shape::Enum(_), variant, _) => *variant = Value::from_iter([(step.name, item)]),
            (_, Value::Object(members), _) => {
                members.insert(step.name, item);
            }
            (_, other, _) => return Err(self.no_such_part(container, other, name)),
        }
        Ok(whole)
    }

    /// What `$remove` lists to drop just the item or entry at `step` from a whole list or map. `None` if nothing would.
    pub fn removal(&self, ty: TypeRef, whole: &Value, step: &Step) -> Option<Value> {
        let schema = self.schema;
        let shape = Shape::of(schema, ty);
        let (Shape::List(item), Within::List { index, .. }) = (shape, step.within) else {
            let is_the_only = shape.parts(schema, whole).iter().filter(|(name, _)| *name == step.name).count() == 1;
            let key = match shape {
                Shape::Keyed { key, .. } => shape.part(schema, Some(whole), &step.name)?.get(&key.field.name),
                _ => None,
            };
            let key = key.filter(|key| !key.is_string()).cloned().unwrap_or_else(|| shape.key_of(&step.name));
            return (is_the_only && step.within == Within::Keys).then_some(key);
        };
        let value = &whole[index];
        let is_simple = !(value.is_object() || value.is_array())
            && matches!(
                schema[schema.inside_options(item)].kind,
                Kind::Scalar(_) | Kind::Text | Kind::Entity | Kind::Enum(_) | Kind::Asset(..)
            );
        (is_simple && whole.as_array()?.iter().filter(|other| *other == value).count() == 1).then(|| value.clone())
    }

    /// The position in a whole list of the item at `step`.
    pub fn position(&self, ty: TypeRef, whole: &Value, step: &Step) -> Option<usize> {
        match step.within {
            Within::List { index, .. } => Some(index),
            _ => Shape::of(self.schema, ty).parts(self.schema, whole).iter().position(|(name, _)| *name == step.name),
        }
    }
}
