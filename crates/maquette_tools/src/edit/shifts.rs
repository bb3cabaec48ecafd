//! Follows the instances of one component through an operation, to find those whose keys change.

use hashbrown::{HashMap, HashSet};
use maquette_core::{
    Report, Row, Scene,
    schema::{DefinitionRef, Kind, Schema, TypeRef},
    value::{self, FieldInstance},
};
use serde_json::Value;

use super::{SceneEdit, whole_json};
use crate::{Item, Operation, Part, entry::selector::ValueSelector};

/// An instance that a component brings.
pub(super) struct Listed {
    /// The steps to its field, with positions for the items of lists.
    steps: Vec<String>,
    /// Its key, and then the spellings of that with former names.
    pub keys: Vec<String>,
    /// What its item holds, which tells it from others of the same name.
    content: Vec<Value>,
    /// Which of the steps is the last into a list.
    list_depth: Option<usize>,
    fate: Fate,
}

/// Where an operation puts an instance.
enum Fate {
    At(Vec<String>),
    Dropped,
    /// Its list is written anew, so only its content can tell.
    Unknown,
}

/// The instances that a component of the entity at `row` brings.
pub(super) fn listed(scene: &Scene, row: Row, component: DefinitionRef) -> Vec<Listed> {
    let schema = &**scene.schema();
    let (Some(packed), Some(whole)) = (scene.whole(row, component), whole_json(scene, row, component, None)) else {
        return Vec::new();
    };
    let describe = |instance: FieldInstance| {
        let (content, list_depth) = item_content(schema, schema[component].ty, &whole, &instance.steps);
        Listed {
            keys: instance.keys(schema, component),
            steps: instance.steps,
            content,
            list_depth,
            fate: Fate::Unknown,
        }
    };
    value::field_instances(schema, component, &packed).into_iter().map(describe).collect()
}

/// The values on the way from the outermost list to a field, each without what the way goes on into. Also gives which step
/// is the last into a list.
fn item_content(schema: &Schema, mut ty: TypeRef, mut whole: &Value, steps: &[String]) -> (Vec<Value>, Option<usize>) {
    let mut content = Vec::new();
    let mut list_depth = None;
    for (depth, step) in steps.iter().enumerate() {
        let kind = &schema[schema.inside_options(ty)].kind;
        let position = step.parse().unwrap_or(usize::MAX);
        if goes_by_position(schema, kind) {
            list_depth = Some(depth);
            whole = match (kind, whole) {
                (Kind::List(_), _) => &whole[position],
                (_, Value::Object(entries)) => entries.values().nth(position).unwrap_or(&Value::Null),
                (_, pairs) => {
                    content.push(pairs[position][0].clone());
                    &pairs[position][1]
                }
            };
        } else {
            if list_depth.is_some() {
                let mut beside = whole.clone();
                if let Some(inner) = if whole.is_array() { beside.get_mut(position) } else { beside.get_mut(step) } {
                    *inner = Value::Null;
                }
                content.push(beside);
            }
            whole = if whole.is_array() { &whole[position] } else { &whole[step] };
        }
        ty = kind.type_at(step).unwrap_or(ty);
    }
    content.push(whole.clone());
    (content, list_depth)
}

/// Whether the steps of a [`FieldInstance`] enter such a value by position.
fn goes_by_position(schema: &Schema, kind: &Kind) -> bool {
    match kind {
        Kind::List(_) => true,
        Kind::Map { key, .. } => !matches!(schema[*key].kind, Kind::Text),
        _ => false,
    }
}

impl SceneEdit<'_> {
    /// Notes where an operation on a `part` of `entity` will put the instances of that component.
    pub(super) fn foresee(
        &mut self,
        operation: &Operation,
        (entity, part): (&str, &Part),
        instances: &mut [Listed],
    ) -> Result<(), Report> {
        let schema = self.schema;
        let subject = self.subject(entity, ValueSelector::of(entity, part)?)?;
        // A wrong path is for the operation to report.
        let Ok(found) = self.find_part(&subject, &subject.names) else { return Ok(()) };
        let mut path = Vec::new();
        let mut is_item = false;
        for (depth, step) in found.steps.iter().enumerate() {
            let holder = self.find_part(&subject, &subject.names[..depth])?;
            is_item = goes_by_position(schema, &schema[schema.inside_options(holder.ty)].kind);
            let position = holder.value.filter(|_| is_item).map(|it| self.layering().position(holder.ty, &it, step));
            path.push(position.map_or(step.name.clone(), |it| it.unwrap_or(usize::MAX).to_string()));
        }
        let position = |item: &Item| self.position_of(&subject, &self.list(&subject)?, item);
        // The position that loses its item, and the one in front of which an item comes.
        let (from, gap) = match operation {
            Operation::AddItem { before, .. } => (None, before.as_ref().map(position).transpose()?),
            Operation::RemoveItem { item, .. } => (Some(position(item)?), None),
            Operation::MoveItem { item, before, .. } => {
                let len = found.value.as_ref().and_then(|it| it.as_array()).map_or(0, Vec::len);
                (Some(position(item)?), Some(before.as_ref().map_or(Ok(len), position)?))
            }
            Operation::Remove { .. } if is_item => (path.pop().and_then(|it| it.parse().ok()), None),
            _ => (None, None),
        };
        let replaces = matches!(operation, Operation::Set { .. } | Operation::Remove { .. }) && from.is_none();
        let later = |steps: &[String]| {
            let mut steps = steps.to_vec();
            if steps.starts_with(&path) {
                let old: usize = steps.get(path.len()).filter(|_| !replaces)?.parse().ok()?;
                let is_moved = from == Some(old);
                let place = if is_moved { gap? } else { old };
                let gained = usize::from(!is_moved && gap.is_some_and(|gap| gap <= old));
                let lost = usize::from(from.is_some_and(|from| from < place));
                steps[path.len()] = (place + gained - lost).to_string();
            }
            Some(steps)
        };
        for instance in instances {
            let is_rewritten = replaces && instance.steps.starts_with(&path) && instance.list_depth >= Some(path.len());
            if !is_rewritten {
                instance.fate = later(&instance.steps).map_or(Fate::Dropped, Fate::At);
            }
        }
        Ok(())
    }
}

/// The keys that may mean another item in `new` than in `old`. `is_revert` tells that what a list loses is what had been
/// added at its end.
pub(super) fn shifted_keys(old: &[Listed], new: &[Listed], is_revert: bool) -> HashSet<String> {
    let mut shifted = HashSet::new();
    let new_by_name = by_name(new);
    for (name, old) in by_name(old) {
        let namesakes = new_by_name.get(&name).map_or(&[][..], Vec::as_slice);
        for (rank, was) in old.iter().enumerate() {
            match &was.fate {
                Fate::At(steps) => {
                    if let Some(is) = new.iter().find(|is| is.steps == *steps && is.keys != was.keys) {
                        shifted.extend(was.keys.iter().chain(&is.keys).cloned());
                    }
                }
                Fate::Unknown if !keeps_rank(&old, namesakes, rank, is_revert) => shifted.extend(was.keys.clone()),
                Fate::Unknown | Fate::Dropped => {}
            }
        }
    }
    shifted
}

/// The instances whose keys differ only in their numbers, in their order.
fn by_name(instances: &[Listed]) -> HashMap<String, Vec<&Listed>> {
    let mut groups = HashMap::<String, Vec<&Listed>>::new();
    for instance in instances {
        groups.entry(unnumbered(&instance.keys[0])).or_default().push(instance);
    }
    groups
}

/// Whether the item at `rank` among its namesakes is certain to have that rank still, or to be gone with no other in its
/// place.
fn keeps_rank(old: &[&Listed], new: &[&Listed], rank: usize, is_revert: bool) -> bool {
    let count = |all: &[&Listed], content: &[Value]| all.iter().filter(|it| it.content == content).count();
    let was = &old[rank].content;
    let has_fewer_alike = count(new, was) < count(old, was);
    let is_cut_short = is_revert && old.iter().zip(new).all(|(was, is)| was.content == is.content);
    match new.get(rank) {
        _ if is_cut_short => true,
        None => count(new, was) == 0,
        // Of equal items, any may be the one that has gone.
        Some(is) if is.content == *was => new.len() >= old.len() || !has_fewer_alike,
        // It has been changed where it stands.
        Some(is) => new.len() == old.len() && has_fewer_alike && count(old, &is.content) == 0,
    }
}

/// A key without the `~2` of a repeat.
pub(super) fn unnumbered(key: &str) -> String {
    let plain = |step| match str::rsplit_once(step, '~') {
        Some((name, number)) if number.parse::<u32>().is_ok() => name,
        _ => step,
    };
    key.split('.').map(plain).collect::<Vec<_>>().join(".")
}
