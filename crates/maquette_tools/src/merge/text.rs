//! The three-way merge of a file's text, container by container.

use std::collections::BTreeMap;

use maquette_core::{
    Code, Diagnostic, address,
    document::{Container, Item, Style, same, split_file, value_of},
    internal::format::REPLACE,
    schema::Schema,
    value::FieldPathBuf,
};

use super::{
    context::{Context, Pairing},
    lines::{Stretch, line_up},
    order::{merged_order, places_of},
    space::{space, space_around},
};
use crate::composed::ComposedDocument;

/// The entries that conflict though their text merges, each with the reason. The root's key is `.`.
pub(super) type Broken = BTreeMap<String, String>;

pub(super) struct Merger<'a> {
    schema: &'a Schema,
    /// Our side, for the parameters that arguments name.
    composed: &'a ComposedDocument<'a>,
    style: &'a Style,
    /// With `None`, our side of a conflict is taken, and nothing is marked.
    broken: Option<&'a Broken>,
    path: Vec<String>,
    conflicts: Vec<Diagnostic>,
}

enum Outcome {
    Merged(Option<Item>),
    Conflict([Vec<Item>; 2]),
}

impl<'a> Merger<'a> {
    pub fn new(
        schema: &'a Schema,
        composed: &'a ComposedDocument<'a>,
        style: &'a Style,
        broken: Option<&'a Broken>,
    ) -> Self {
        Self { schema, composed, style, broken, path: Vec::new(), conflicts: Vec::new() }
    }

    pub fn file(mut self, texts: [&str; 3]) -> (String, Vec<Diagnostic>) {
        let parts = texts.map(split_file);
        let [base, ours, theirs] = parts.map(|[_, root, _]| Container::cut(root).unwrap_or_default());
        let sides = [&base, &ours, &theirs];
        let root = self.container(Context::Root, "", sides).map_or_else(|| ours.join(), |root| root.join());
        ([space(parts.map(|it| it[0])), root, space(parts.map(|it| it[2]))].concat(), self.conflicts)
    }

    /// Merges the base's, our and their version of one object or array. All arrays of three here are in that order.
    /// `None` if they cannot be merged item by item.
    fn container(&mut self, context: Context, indent: &str, sides: [&Container; 3]) -> Option<Container> {
        let pairing = context.pairing(self.schema, sides)?;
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
        let outcomes = match pairing {
            Pairing::Identities(keys) => self.by_identity(context, &inner, sides, keys),
            Pairing::Lines => self.by_lines(context, &inner, sides),
        };
        for outcome in outcomes {
            match outcome {
                Outcome::Merged(None) => {}
                Outcome::Merged(Some(mut item)) => {
                    if std::mem::take(&mut follows_marker) {
                        item.lead = on_own_line(&item.lead);
                    } else if item.lead.is_empty() && !merged.items.is_empty() {
                        item.lead = " ".into();
                    } else if merged.is_array && merged.items.is_empty() && item.lead == " " {
                        item.lead = shape.items.first().map_or(item.lead, |first| first.lead.clone());
                    }
                    merged.items.push(item);
                }
                Outcome::Conflict([ours, theirs]) => {
                    let mut markers = format!("{newline}<<<<<<< ours");
                    for (side, next) in [(ours, "======="), (theirs, ">>>>>>> theirs")] {
                        for item in side {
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
        }
        // With a comma behind each side, either can be kept as it is.
        if follows_marker {
            merged.has_last_comma = true;
            if !merged.closing.contains('\n') {
                merged.closing = format!("{newline}{indent}{}", merged.closing.trim());
            }
        }
        merged.has_last_comma &= !merged.items.is_empty();
        Some(merged)
    }

    fn by_identity(
        &mut self,
        within: Context,
        indent: &str,
        sides: [&Container; 3],
        mut keys: [Vec<String>; 3],
    ) -> Vec<Outcome> {
        let instance = (within == Context::Arguments).then(|| self.place().0);
        if let Some(instance) = &instance {
            for side in &mut keys {
                let present =
                    |name: &String| self.composed.parameter(instance, name).map_or(name.clone(), |it| it.name);
                let renamed: Vec<String> = side.iter().map(present).collect();
                // One parameter may be written under two of its names.
                if places_of(&renamed).len() == side.len() {
                    *side = renamed;
                }
            }
        }
        let places = keys.each_ref().map(|keys| places_of(keys));
        let mut outcomes = Vec::new();
        for key in merged_order(&keys, &places) {
            let items = [0, 1, 2].map(|side| places[side].get(key).map(|&place| &sides[side].items[place]));
            let context = match &instance {
                Some(instance) => {
                    let ty = self.composed.argument_types(instance, key).first().copied();
                    Context::Value { ty, counts_when_empty: false }
                }
                None => within.inner(self.schema, key),
            };
            self.path.push(key.into());
            outcomes.push(self.item([within, context], indent, items));
            self.path.pop();
        }
        outcomes
    }

    fn by_lines(&mut self, within: Context, indent: &str, sides: [&Container; 3]) -> Vec<Outcome> {
        let values = sides.map(|side| side.items.iter().map(|item| value_of(&item.value)).collect::<Vec<_>>());
        let mut outcomes = Vec::new();
        for stretch in line_up(values.each_ref().map(Vec::as_slice)) {
            match stretch {
                Stretch::Item(places) => {
                    let items = [0, 1, 2].map(|side| places[side].map(|place| &sides[side].items[place]));
                    let position = places[1].or(places[2]).unwrap_or_default().to_string();
                    // Nothing says that two changed items are still the same one, so git's unit, the line, is ours too.
                    let has_lines = items.iter().flatten().all(|item| item.value.contains('\n'));
                    let context = if has_lines { within.inner(self.schema, &position) } else { Context::Plain };
                    self.path.push(position);
                    outcomes.push(self.item([within, context], indent, items));
                }
                Stretch::Conflict([ours, theirs]) => {
                    self.path.push(ours.start.to_string());
                    let runs = [sides[1].items[ours].to_vec(), sides[2].items[theirs].to_vec()];
                    outcomes.extend(self.conflict_of_runs("both sides changed the list here".into(), runs));
                }
            }
            self.path.pop();
        }
        outcomes
    }

    /// Merges one member, which any of the three may lack. The contexts are its container's and its own.
    fn item(&mut self, [within, context]: [Context; 2], indent: &str, items: [Option<&Item>; 3]) -> Outcome {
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
        let has_array = values.iter().flatten().any(|text| text.starts_with('['));
        let spread = values.map(|text| context.spread(self.schema, text.filter(|_| has_array)?));
        let values = [0, 1, 2].map(|side| spread[side].as_deref().or(values[side]));
        let empty = || Container { is_array: context.is_array(), ..Container::default() };
        let cut = |value: Option<&str>| match value {
            Some(text) => Container::cut(text),
            None if context.is_optional() => Some(empty()),
            None => None,
        };
        let ours = cut(values[1])?;
        let theirs = cut(values[2])?;
        let is_whole = |side: &Container| side.is_array || side.items.iter().any(|item| item.key() == REPLACE);
        let base = match values[0].and_then(Container::cut) {
            // To take back a whole value is not to empty it.
            Some(base) if !context.is_array() && is_whole(&base) && values.contains(&None) => return None,
            Some(base) if base.is_array == ours.is_array => base,
            // Two whole arrays with no common ancestor say nothing of what either side has dropped.
            _ if ours.is_array && !context.is_array() => return None,
            _ => empty(),
        };
        let known_conflicts = self.conflicts.len();
        let merged = self.container(context, indent, [&base, &ours, &theirs])?;
        // An array on one line is marked whole.
        let is_one_line = values.iter().flatten().all(|value| !value.contains('\n'));
        if merged.is_array && is_one_line && self.conflicts.len() > known_conflicts {
            self.conflicts.truncate(known_conflicts);
            return None;
        }
        // A container that one side left out, and that ends up empty, stays out.
        if merged.items.is_empty() && (values[1].is_none() || values[2].is_none()) {
            return Some(None);
        }
        Some(Some(merged.join()))
    }

    /// The address of the entity in hand, and the path inside its entry.
    fn place(&self) -> (String, &[String]) {
        let (entity, inside) = match &self.path[..] {
            [list, key, inside @ ..] if list == "entities" => (&**key, inside),
            inside => (".", inside),
        };
        match inside {
            [list, key, inside @ ..] if list == "overrides" => (address::join(entity, key), inside),
            _ => (entity.into(), inside),
        }
    }

    fn conflict(&mut self, why: String, [_, ours, theirs]: [Option<&Item>; 3]) -> Outcome {
        let runs = [ours, theirs].map(|item| item.cloned().into_iter().collect());
        self.conflict_of_runs(why, runs).pop().unwrap_or(Outcome::Merged(None))
    }

    fn conflict_of_runs(&mut self, why: String, [ours, theirs]: [Vec<Item>; 2]) -> Vec<Outcome> {
        let (entity, inside) = self.place();
        let conflict =
            Diagnostic::error(Code::Conflict, why).at_entity(entity).hint("keep one side between the markers");
        let conflict = match inside {
            [key, name, field @ ..] if !matches!(&**key, "args" | "params") => {
                conflict.at_component(name).at_field(FieldPathBuf::from_iter(field))
            }
            _ => conflict.at_field(FieldPathBuf::from_iter(inside)),
        };
        self.conflicts.push(conflict);
        match self.broken {
            Some(_) => vec![Outcome::Conflict([ours, theirs])],
            None => ours.into_iter().map(|item| Outcome::Merged(Some(item))).collect(),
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
