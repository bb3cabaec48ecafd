//! `add_item`, `remove_item` and `move_item`: change which items a list has, and their order.
//!
//! Where `$add` or `$remove` can say the change, the other items go on following the source. Otherwise the list is
//! written whole, with a note.

use maquette_core::{
    Report,
    internal::format::{ADD, REMOVE},
    schema::{Kind, patching},
    value::json::{self, Found, Step},
};
use serde_json::{Value, json};

use crate::{
    Item, Part,
    edit::{Refuses, SceneEdit, Subject},
    entry::selector::ValueSelector,
};

impl SceneEdit<'_> {
    pub(crate) fn add_item(
        &mut self,
        address: &str,
        part: &Part,
        value: Value,
        before: Option<&Item>,
    ) -> Result<Report, Report> {
        let subject = self.subject(address, ValueSelector::of(address, part)?)?;
        let list = self.list(&subject)?;
        let key = patching::key_field(self.schema, self.schema.inside_options(list.ty));
        // `$add` would patch the item that has the key.
        if let Some(name) = key.map(|key| &key.field.name)
            && let Some(key) = value.get(name)
            && crate::entry::items(list.value.as_ref().unwrap_or(&Value::Null)).any(|item| item.get(name) == Some(key))
        {
            let problem = format!("the list has an item whose `{name}` is {key} already");
            return Err(Report::invalid_call(problem, "give the new one another key, or use `set` to change that one"));
        }
        match before.map(|before| self.position_of(&subject, &list, before)).transpose()? {
            Some(position) => self.rewrite_list(&subject, &list, |items| items.insert(position, value)),
            None if subject.is_plain => self.rewrite_list(&subject, &list, |items| items.push(value)),
            None => self.patch_part(&subject, &subject.names, json!({ ADD: [value] })),
        }
    }

    pub(crate) fn move_item(
        &mut self,
        address: &str,
        part: &Part,
        item: &Item,
        before: Option<&Item>,
    ) -> Result<Report, Report> {
        let subject = self.subject(address, ValueSelector::of(address, part)?)?;
        let list = self.list(&subject)?;
        let from = self.position_of(&subject, &list, item)?;
        let gap = before.map_or(Ok(len(&list)), |before| self.position_of(&subject, &list, before))?;
        let to = if gap > from { gap - 1 } else { gap };
        if to == from {
            return Ok(Report::default());
        }
        self.rewrite_list(&subject, &list, |items| {
            let moved = items.remove(from);
            items.insert(to, moved);
        })
    }

    pub(crate) fn remove_item(&mut self, address: &str, part: &Part, item: &Item) -> Result<Report, Report> {
        let subject = self.subject(address, ValueSelector::of(address, part)?)?;
        let list = self.list(&subject)?;
        let position = self.position_of(&subject, &list, item)?;
        let step = self.layering().step_at(list.ty, list.value.as_ref().unwrap_or(&Value::Null), position);
        self.remove_from(&subject, &list, &step)
    }

    /// Drops one item of a list, or one entry of a map.
    pub(super) fn remove_from(&mut self, subject: &Subject, holder: &Found, step: &Step) -> Result<Report, Report> {
        let layering = self.layering();
        let whole = holder.value.as_ref().unwrap_or(&Value::Null);
        let written = self.written_list(subject, holder);
        let position = layering.position(holder.ty, whole, step).unwrap_or_default();
        let is_list = matches!(self.schema[self.schema.inside_options(holder.ty)].kind, Kind::List(_));
        let is_own_array = is_list && written.as_ref().is_some_and(Value::is_array);
        if !is_own_array && self.has_added(subject, holder, step, written.as_ref())? {
            let path = [&holder.steps[..], std::slice::from_ref(step)].concat();
            let take = |this: &mut Self| this.take_parts(subject.address, subject.selector, &[path]);
            return self.validated(&[subject.address], Refuses::Errors, take).map(|()| Report::default());
        }
        match layering.removal(holder.ty, whole, step).filter(|_| !is_own_array) {
            Some(key) => self.patch_part(subject, &names_of(holder), json!({ REMOVE: [key] })),
            None => self.rewrite_list(subject, holder, |items| drop(items.remove(position))),
        }
    }

    /// Whether an item or an entry is there only because this file's edit of its holder adds it.
    fn has_added(
        &mut self,
        subject: &Subject,
        holder: &Found,
        step: &Step,
        edit: Option<&Value>,
    ) -> Result<bool, Report> {
        let Some(edit) = edit else { return Ok(false) };
        if let json::Within::List { index, len } = step.within {
            return Ok(index + crate::entry::items(&edit[ADD]).count() >= len);
        }
        let Some(inherited) = self.inherited(subject.address, subject.selector)? else { return Ok(false) };
        let layering = self.layering();
        let below = layering.find(subject.ty, &inherited, &names_of(holder)).ok().and_then(|found| found.value);
        Ok(below.is_some_and(|below| layering.position(holder.ty, &below, step).is_none()))
    }

    pub(crate) fn list(&self, subject: &Subject) -> Result<Found, Report> {
        let found = self.find_part(subject, &subject.names)?;
        if matches!(self.schema[self.schema.inside_options(found.ty)].kind, Kind::List(_)) {
            return Ok(found);
        }
        let path = [subject.selector.name, subject.selector.field].join(".");
        let hint = "name a list in `field`; `set` and `remove` change the entries of a map";
        Err(Report::invalid_call(format!("`{}` is no list", path.trim_end_matches('.')), hint))
    }

    pub(crate) fn position_of(&self, subject: &Subject, list: &Found, item: &Item) -> Result<usize, Report> {
        let position = match item {
            Item::Position(position) => Some(*position),
            Item::Key(key) => {
                let found = self.find_part(subject, &[&subject.names[..], std::slice::from_ref(key)].concat())?;
                let step = found.steps.last().zip(list.value.as_ref());
                step.and_then(|(step, whole)| self.layering().position(list.ty, whole, step))
            }
        };
        position.filter(|position| *position < len(list)).ok_or_else(|| {
            let hint = format!("it has {} items, counted from 0", len(list));
            Report::invalid_call(format!("the list has no item `{}`", json!(item)), hint)
        })
    }

    fn written_list(&self, subject: &Subject, list: &Found) -> Option<Value> {
        self.layering().written_at(subject.ty, subject.written.as_ref()?, &list.steps)
    }

    /// Writes a list whole. Items that this file writes keep their spelling.
    fn rewrite_list(
        &mut self,
        subject: &Subject,
        list: &Found,
        change: impl FnOnce(&mut Vec<Value>),
    ) -> Result<Report, Report> {
        let written = self.written_list(subject, list);
        if let Some(Value::Array(items)) = &written
            && items.len() != len(list)
        {
            let problem = "this list has faulty items, so its positions are not certain";
            return Err(Report::invalid_call(problem, "mend them first; `maquette check` shows them"));
        }
        let whole = || list.value.as_ref().map(|whole| json::raised(self.schema, list.ty, whole));
        let mut items = match written.filter(Value::is_array).or_else(whole) {
            Some(Value::Array(items)) => items,
            _ => Vec::new(),
        };
        change(&mut items);
        let notes = self.patch_part(subject, &names_of(list), items.into())?;
        Ok(if notes.diagnostics().is_empty() { self.note_on_owning(subject, &list.steps) } else { notes })
    }
}

fn len(list: &Found) -> usize {
    list.value.as_ref().and_then(Value::as_array).map_or(0, Vec::len)
}

fn names_of(found: &Found) -> Vec<String> {
    found.steps.iter().map(|step| step.name.clone()).collect()
}
