//! The three-way merge of a file's text, container by container.

use std::collections::BTreeMap;

use hashbrown::{HashMap, HashSet};
use maquette_core::{
    Code, Diagnostic, address,
    document::{Container, Item, Style, same, split_file, value_of},
    internal::order,
    schema::Schema,
    value::FieldPathBuf,
};

use super::context::Context;

/// The entries that conflict though their text merges, each with the reason. The root's key is `.`.
pub(super) type Broken = BTreeMap<String, String>;

pub(super) struct Merger<'a> {
    schema: &'a Schema,
    style: &'a Style,
    /// With `None`, our side of a conflict is taken, and nothing is marked.
    broken: Option<&'a Broken>,
    path: Vec<String>,
    conflicts: Vec<Diagnostic>,
}

enum Outcome {
    Merged(Option<Item>),
    Conflict(Option<Item>, Option<Item>),
}

impl<'a> Merger<'a> {
    pub fn new(schema: &'a Schema, style: &'a Style, broken: Option<&'a Broken>) -> Self {
        Self { schema, style, broken, path: Vec::new(), conflicts: Vec::new() }
    }

    pub fn file(mut self, texts: [&str; 3]) -> (String, Vec<Diagnostic>) {
        let parts = texts.map(split_file);
        let [base, ours, theirs] = parts.map(|[_, root, _]| Container::cut(root).unwrap_or_default());
        let root = self.container(Context::Root, "", [&base, &ours, &theirs]).join();
        ([space(parts.map(|it| it[0])), root, space(parts.map(|it| it[2]))].concat(), self.conflicts)
    }

    /// Merges the base's, our and their version of one object or array. All arrays of three here are in that order.
    fn container(&mut self, context: Context, indent: &str, sides: [&Container; 3]) -> Container {
        let mut keys: [Vec<String>; 3] = Default::default();
        for (keys, side) in keys.iter_mut().zip(sides) {
            for item in &side.items {
                keys.push(context.identity(self.schema, item));
            }
        }
        let places = keys.each_ref().map(|keys| places_of(keys));
        let [base, ours, theirs] = sides;
        let shape = if ours.items.is_empty() || (!ours.closing.contains('\n') && theirs.closing.contains('\n')) {
            theirs
        } else {
            ours
        };
        let mut merged = Container {
            is_array: ours.is_array,
            opening: space(sides.map(|side| &*side.opening)),
            closing: if base.items.is_empty() && !ours.closing.contains('/') {
                shape.closing.clone()
            } else {
                space(sides.map(|side| &*side.closing))
            },
            has_last_comma: if ours.has_last_comma == base.has_last_comma {
                theirs.has_last_comma
            } else {
                ours.has_last_comma
            },
            items: Vec::new(),
        };
        let inner = match shape.items.iter().find_map(Item::indent) {
            Some(inner) => inner.to_owned(),
            None => format!("{indent}{}", self.style.indent),
        };
        let newline = self.style.newline;
        let mut follows_marker = false;
        let on_own_line = |lead: &str| {
            if lead.contains('\n') { lead.into() } else { format!("{newline}{inner}{}", lead.trim_start()) }
        };
        for key in merged_order(&keys, &places) {
            let items = [0, 1, 2].map(|side| places[side].get(key).map(|&place| &sides[side].items[place]));
            self.path.push(key.into());
            match self.item(context, &inner, items) {
                Outcome::Merged(None) => {}
                Outcome::Merged(Some(mut item)) => {
                    if std::mem::take(&mut follows_marker) {
                        item.lead = on_own_line(&item.lead);
                    } else if item.lead.is_empty() && !merged.items.is_empty() {
                        item.lead = " ".into();
                    }
                    merged.items.push(item);
                }
                Outcome::Conflict(ours, theirs) => {
                    let mut markers = format!("{newline}<<<<<<< ours");
                    for (side, next) in [(ours, "======="), (theirs, ">>>>>>> theirs")] {
                        if let Some(item) = side {
                            let lead = std::mem::take(&mut markers) + &on_own_line(&item.lead);
                            merged.items.push(Item { lead, ..item });
                        }
                        markers.extend([newline, next]);
                    }
                    if let Some(last) = merged.items.last_mut() {
                        last.trail += &markers;
                    }
                    follows_marker = true;
                }
            }
            self.path.pop();
        }
        // With a comma behind each side, either can be kept as it is.
        if follows_marker {
            merged.has_last_comma = true;
            if !merged.closing.contains('\n') {
                merged.closing = format!("{newline}{indent}{}", merged.closing.trim());
            }
        }
        merged.has_last_comma &= !merged.items.is_empty();
        merged
    }

    /// Merges one member, which any of the three may lack.
    fn item(&mut self, within: Context, indent: &str, items: [Option<&Item>; 3]) -> Outcome {
        let context = within.inner(self.schema, self.path.last().map_or("", String::as_str));
        let [base, ours, theirs] = items.map(|item| item.map(|item| &*item.value));
        let entry = match context {
            Context::Entry => self.path.last().map(String::as_str),
            Context::Entities => None,
            _ if within == Context::Root => Some("."),
            _ => None,
        };
        if let (Some(broken), Some(entry)) = (self.broken, entry)
            && let Some(why) = broken.get(entry)
            && !is_same(ours, theirs)
        {
            return self.conflict(why.clone(), items);
        }
        let looks_inside = context == Context::Entities && self.broken.is_some_and(|broken| !broken.is_empty());
        let value = match (base, ours, theirs) {
            _ if !looks_inside && (ours == theirs || base == theirs) => ours.map(String::from),
            _ if !looks_inside && base == ours => theirs.map(String::from),
            _ => match self.parts(context, indent, [base, ours, theirs]) {
                Some(merged) => merged,
                None if is_same(ours, theirs) || is_same(base, theirs) => ours.map(String::from),
                None if is_same(base, ours) => theirs.map(String::from),
                None if ours.is_none() || theirs.is_none() => {
                    return self.conflict("one side changed this, and the other deleted it".into(), items);
                }
                None => return self.conflict("both sides changed this".into(), items),
            },
        };
        let [base, ours, theirs] = items.map(|item| item.map(|item| &item.head));
        let head = if base == ours { theirs.or(ours) } else { ours.or(theirs) }.cloned().unwrap_or_default();
        let lead = space_around(items, |item| &item.lead);
        let after = space_around(items, |item| &item.after);
        let trail = space_around(items, |item| &item.trail);
        Outcome::Merged(value.map(|value| Item { lead, head, value, after, trail }))
    }

    /// The merged value, or its absence, if it can be merged item by item.
    fn parts(&mut self, context: Context, indent: &str, values: [Option<&str>; 3]) -> Option<Option<String>> {
        let empty = || Container { is_array: context == Context::Set, ..Container::default() };
        let cut = |value: Option<&str>| match value {
            Some(text) => Container::cut(text),
            None if context.is_optional() => Some(empty()),
            None => None,
        };
        let ours = cut(values[1])?;
        let theirs = cut(values[2])?;
        if !context.has_parts(self.schema, [&ours, &theirs]) {
            return None;
        }
        let base =
            values[0].and_then(Container::cut).filter(|base| base.is_array == ours.is_array).unwrap_or_else(empty);
        let merged = self.container(context, indent, [&base, &ours, &theirs]);
        // A container that one side left out, and that ends up empty, stays out.
        if merged.items.is_empty() && (values[1].is_none() || values[2].is_none()) {
            return Some(None);
        }
        Some(Some(merged.join()))
    }

    fn conflict(&mut self, why: String, [_, ours, theirs]: [Option<&Item>; 3]) -> Outcome {
        let (entity, inside) = match &self.path[..] {
            [list, key, inside @ ..] if list == "entities" => (&**key, inside),
            inside => (".", inside),
        };
        let (entity, inside) = match inside {
            [list, key, inside @ ..] if list == "overrides" => (address::join(entity, key), inside),
            _ => (entity.into(), inside),
        };
        let conflict =
            Diagnostic::error(Code::Conflict, why).at_entity(entity).hint("keep one side between the markers");
        self.conflicts.push(match inside {
            [_, name, field @ ..] => conflict.at_component(name).at_field(FieldPathBuf::from_iter(field)),
            _ => conflict.at_field(FieldPathBuf::from_iter(inside)),
        });
        match self.broken {
            Some(_) => Outcome::Conflict(ours.cloned(), theirs.cloned()),
            None => Outcome::Merged(ours.cloned()),
        }
    }
}

/// Whether two values mean the same, however they are written.
fn is_same(a: Option<&str>, b: Option<&str>) -> bool {
    match (a, b) {
        (Some(a), Some(b)) => a == b || same(&value_of(a), &value_of(b)),
        _ => a == b,
    }
}

fn places_of(keys: &[String]) -> HashMap<&str, usize> {
    keys.iter().map(String::as_str).zip(0..).collect()
}

/// Merges one of the stretches of space around an item.
fn space_around(items: [Option<&Item>; 3], stretch: fn(&Item) -> &str) -> String {
    match items.map(|item| item.map(stretch)) {
        [base, Some(ours), Some(theirs)] => space([base.unwrap_or_default(), ours, theirs]),
        [_, ours, theirs] => ours.or(theirs).unwrap_or_default().into(),
    }
}

/// Merges space and comments. Where both sides changed the comments, both stay.
fn space([base, ours, theirs]: [&str; 3]) -> String {
    let comments = |space: &str| maquette_core::document::comments(space).map(String::from).collect::<Vec<_>>();
    if base == ours {
        return theirs.into();
    }
    let old = comments(base);
    let mine = comments(ours);
    let new = comments(theirs);
    if old == new || mine == new {
        return ours.into();
    }
    if old == mine {
        return theirs.into();
    }
    let added = new.iter().filter(|comment| !old.contains(comment) && !mine.contains(comment));
    let mut merged = ours.to_owned();
    if let Some(end) = ours.rfind('\n') {
        // Each comment gets a line like our last, in front of that.
        let start = ours[..end].trim_end_matches('\r').len();
        let line = &ours[start..ours.len() - ours[end..].trim_start().len()];
        merged.insert_str(start, &added.flat_map(|comment| [line, comment]).collect::<String>());
    } else {
        // Behind `//`, a line break inside another comment would end both.
        let is_open = mine.last().is_some_and(|last| last.starts_with("//"));
        for comment in added {
            merged.push(' ');
            merged += &if is_open { comment.replace(['\r', '\n'], " ") } else { comment.clone() };
        }
    }
    merged
}

/// The keys that one side has moved from their order in the base.
fn moved<'k>(keys: &'k [String], base_places: &HashMap<&str, usize>) -> HashSet<&'k str> {
    let mut common = Vec::new();
    let mut former_places = Vec::new();
    for key in keys {
        if let Some(&place) = base_places.get(key.as_str()) {
            common.push(key.as_str());
            former_places.push(place);
        }
    }
    let mut moved = HashSet::new();
    for (key, stays) in common.into_iter().zip(order::unmoved(&former_places)) {
        if !stays {
            moved.insert(key);
        }
    }
    moved
}

/// Our order, with what the other side added or moved behind what it follows there. What we deleted is listed too.
fn merged_order<'k>(keys: &'k [Vec<String>; 3], places: &[HashMap<&str, usize>; 3]) -> Vec<&'k str> {
    let we_moved = moved(&keys[1], &places[0]);
    let they_moved = moved(&keys[2], &places[0]);
    let is_theirs = |key: &str| !places[1].contains_key(key) || (they_moved.contains(key) && !we_moved.contains(key));
    let mut behind = HashMap::<Option<&str>, Vec<&str>>::new();
    let mut anchor = None;
    for key in keys[2].iter().map(String::as_str) {
        if is_theirs(key) {
            behind.entry(anchor).or_default().push(key);
        } else if !we_moved.contains(key) {
            anchor = Some(key);
        }
    }
    // What we added at the same spot goes first.
    let mut order = Vec::new();
    let mut waiting = behind.remove(&None).unwrap_or_default();
    for key in keys[1].iter().map(String::as_str).filter(|key| !is_theirs(key)) {
        if places[0].contains_key(key) || places[2].contains_key(key) {
            order.append(&mut waiting);
        }
        order.push(key);
        waiting.extend(behind.remove(&Some(key)).unwrap_or_default());
    }
    order.append(&mut waiting);
    order
}
