//! Makes JSON text say a new value, by changing as little of it as will do.

use hashbrown::HashMap;
use serde_json::Value;

use super::{Container, Item, Style, layout::is_listing, value_of};
use crate::format::REPLACE;

/// Whether two values mean the same. `3` is `3.0`, and the order of members does not count.
pub fn same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => {
            a.as_f64().map(f64::to_bits) == b.as_f64().map(f64::to_bits)
        }
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b)),
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| same(a, b)))
        }
        _ => a == b,
    }
}

/// How the members of an old object are matched with those of a new one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Matching {
    /// By their keys.
    Keys,
    /// By their places wherever both have as many, so that a member keeps its comments under a new key.
    Places,
}

impl Style {
    /// Gives an item a new value. `indent` is that of the line on which its container opens. What had the standard
    /// layout keeps it.
    pub fn update(&self, item: &mut Item, indent: &str, new: &Value, matching: Matching) {
        let was_standard = self.laid_out(item).is_some_and(|standard| standard == item.value);
        self.change(item, indent, &value_of(&item.value), new, matching);
        if let Some(standard) = self.laid_out(item).filter(|_| was_standard) {
            item.value = standard;
        }
    }

    /// The value of an item that starts a line, in the standard layout.
    fn laid_out(&self, item: &Item) -> Option<String> {
        let indent = item.indent()?;
        let mut text = String::new();
        self.lay_out(
            &item.value,
            indent,
            (!is_listing(&item.key())).then_some(indent.len() + item.head.len()),
            &mut text,
        );
        Some(text)
    }

    fn change(&self, item: &mut Item, indent: &str, old: &Value, new: &Value, matching: Matching) {
        if same(old, new) {
            return;
        }
        // What only moves into `$replace` keeps its text.
        if let Some(inside) = new.get(REPLACE).filter(|_| old.is_object() && old.get(REPLACE).is_none())
            && new.as_object().is_some_and(|members| members.len() == 1)
        {
            self.change(item, indent, old, inside, matching);
            item.value = format!("{{ \"{REPLACE}\": {} }}", item.value);
            return;
        }
        let indent = item.indent().unwrap_or(indent).to_owned();
        let is_worth_keeping = |container: &Container| !container.items.is_empty() || item.value.contains('/');
        match Container::cut(&item.value).filter(is_worth_keeping) {
            Some(mut container) if (old.is_array(), old.is_object()) == (new.is_array(), new.is_object()) => {
                self.change_container(&mut container, &indent, old, new, matching);
                item.value = container.join();
            }
            _ => self.write(item, &indent, new),
        }
    }

    fn write(&self, item: &mut Item, indent: &str, value: &Value) {
        let column = (!is_listing(&item.key())).then_some(indent.len() + item.head.len());
        item.value.clear();
        self.lay_out(&value.to_string(), indent, column, &mut item.value);
    }

    pub(super) fn change_container(
        &self,
        container: &mut Container,
        indent: &str,
        old: &Value,
        new: &Value,
        matching: Matching,
    ) {
        let olds = parts(old);
        let news = parts(new);
        let partners = partners(&olds, &news, matching);
        let lead = self.lead_in(container, container.items.last(), indent);
        let first_lead = container.items.first().map(|first| first.lead.clone());

        // What is added stands behind the kept part that comes before it in the new value.
        let mut kept = vec![None; olds.len()];
        let mut added = vec![Vec::new(); olds.len() + 1];
        let mut behind = 0;
        for (part, partner) in news.iter().zip(partners) {
            match partner {
                Some(partner) => (kept[partner], behind) = (Some(part), partner + 1),
                None => added[behind].push(part),
            }
        }
        let fresh = |&&(key, value): &&(Option<&str>, &Value)| self.item(&lead, indent, key, value);
        let mut items: Vec<Item> = added[0].iter().map(fresh).collect();
        let mut heading = String::new();
        for (index, mut item) in std::mem::take(&mut container.items).into_iter().enumerate() {
            if let Some(&(key, value)) = kept[index] {
                if let Some(key) = key
                    && Some(key) != olds[index].0
                {
                    item.set_key(key);
                }
                if indent.is_empty() && !same(olds[index].1, value) {
                    self.update(&mut item, indent, value, matching)
                } else {
                    self.change(&mut item, indent, olds[index].1, value, matching)
                }
                item.lead.insert_str(0, &std::mem::take(&mut heading));
                items.push(item);
            } else {
                heading += &item.take_heading();
            }
            items.extend(added[index + 1].iter().map(fresh));
        }
        container.closing.insert_str(0, &heading);
        // On one line, only the first item may stand right behind the bracket.
        if let Some(first_lead) = first_lead.filter(|first| first.is_empty()) {
            for (index, item) in items.iter_mut().enumerate().filter(|(_, item)| matches!(&*item.lead, "" | " ")) {
                item.lead.clone_from(if index == 0 { &first_lead } else { &lead });
            }
        }
        if items.is_empty() {
            container.has_last_comma = false;
            if !container.opening.contains('/') && !container.closing.contains('/') {
                container.opening.clear();
                container.closing.clear();
            }
        }
        container.items = items;
    }

    /// What stands in front of a new item, going by one that is there.
    pub fn lead_in(&self, container: &Container, beside: Option<&Item>, indent: &str) -> String {
        match beside.map(Item::indent) {
            Some(Some(indent)) => format!("{}{indent}", self.newline),
            None if container.closing.contains('\n') => format!("{}{indent}{}", self.newline, self.indent),
            _ => " ".into(),
        }
    }

    /// A new member, or with no key a new item of an array.
    pub fn item(&self, lead: &str, indent: &str, key: Option<&str>, value: &Value) -> Item {
        let mut item = Item { lead: lead.into(), ..Item::default() };
        if let Some(key) = key {
            item.set_key(key);
        }
        let indent = item.indent().unwrap_or(indent).to_owned();
        self.write(&mut item, &indent, value);
        item
    }
}

type Part<'a> = (Option<&'a str>, &'a Value);

fn parts(value: &Value) -> Vec<Part<'_>> {
    match value {
        Value::Array(items) => items.iter().map(|item| (None, item)).collect(),
        Value::Object(members) => members.iter().map(|(key, value)| (Some(&**key), value)).collect(),
        _ => Vec::new(),
    }
}

/// For each new part, the old one that becomes it.
fn partners(olds: &[Part], news: &[Part], matching: Matching) -> Vec<Option<usize>> {
    if matching == Matching::Places && olds.len() == news.len() {
        return (0..news.len()).map(Some).collect();
    }
    if olds.first().is_some_and(|(key, _)| key.is_some()) {
        let places: HashMap<_, _> = olds.iter().enumerate().map(|(place, (key, _))| (key, place)).collect();
        return news.iter().map(|(key, _)| places.get(key).copied()).collect();
    }
    let tail = olds.iter().rev().zip(news.iter().rev()).take_while(|(old, new)| same(old.1, new.1)).count();
    let partner = |index: usize| match news.len() - index {
        from_end if from_end <= tail => Some(olds.len() - from_end),
        _ => (index < olds.len() - tail).then_some(index),
    };
    (0..news.len()).map(partner).collect()
}
