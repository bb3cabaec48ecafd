//! The rows of lists, arrays and maps. An item or an entry is changed alone, so that the others follow their prefab.

use egui::{Align, Layout, Ui, vec2};
use egui_phosphor::regular as icon;
use maquette_core::schema::{
    Kind, Schema, TypeRef,
    patching::{self, KeyField},
};
use maquette_tools::{Item, Operation};
use serde_json::Value;

use super::{
    defaults::initial_value,
    value::{Form, Outcome, RowPath, small_button},
};
use crate::{theme, widgets};

const PAGE: usize = 50;

/// The buttons beside an item.
#[derive(Clone, Copy, PartialEq)]
enum Button {
    MoveUp,
    Remove,
}

impl<'a> Form<'a> {
    /// Whether an operation can name the parts of the value at `place`. Otherwise that changes whole.
    fn goes_by_parts(&self, place: &RowPath) -> bool {
        place.is_field && !self.is_live
    }

    pub fn items(&mut self, ui: &mut Ui, ty: TypeRef, value: &mut Value, place: &RowPath<'a>) -> bool {
        let Some(items) = value.as_array_mut() else { return false };
        let schema = self.schema();
        let is_list = matches!(schema[ty].kind, Kind::List(_));
        let types = schema[ty].kind.parts();
        let key = patching::key_field(schema, ty);
        let by_parts = self.goes_by_parts(place) && schema[ty].spelling.is_none();
        let entity = self.entity.to_owned();
        let part = self.part_at(&place.field);
        let (is_open, is_added) = self.heading(ui, place, items.len(), |ui, name| {
            is_list && small_button(ui, icon::PLUS, &format!("Add to {name}"))
        });
        if is_added {
            let mut value = initial_value(schema, types[0], self.entity);
            if let Some(key) = key {
                value[&key.field.name] = free_key(schema, key, items);
            }
            items.push(value.clone());
            if by_parts {
                let value = maquette_core::value::json::raised(schema, types[0], &value);
                self.outcome = Some(Outcome::Chosen(Operation::AddItem { entity, part, value, before: None }));
            }
            return true;
        }
        let mut has_changed = false;
        for at in if is_open { page(ui, items.len()) } else { 0..0 } {
            let mut inner = place.step(&at.to_string(), None, by_parts);
            let key_of = |item: &Value| key.map(|key| item[&key.field.name].clone());
            let old_key = key_of(&items[at]);
            if let Some(old_key) = &old_key {
                let name = old_key.as_str().map_or_else(|| old_key.to_string(), String::from);
                // A path leads to the first item with a key, and has no empty steps.
                inner.is_field &= !name.is_empty() && items[..at].iter().all(|it| key_of(it).as_ref() != Some(old_key));
                inner.field = place.field.join(&name);
            }
            let buttons: &[Button] = match (is_list, at) {
                (false, _) => &[],
                (true, 0) => &[Button::Remove],
                (true, _) => &[Button::Remove, Button::MoveUp],
            };
            let ty = types[at.min(types.len() - 1)];
            let (is_changed, clicked) = self.with_buttons(ui, buttons, ty, &mut items[at], &inner);
            if is_changed && key_of(&items[at]) != old_key {
                // No patch changes a key, so the whole list does.
                self.outcome = None;
            }
            has_changed |= is_changed;
            let item = Item::Position(at);
            let operation = match clicked {
                Some(Button::Remove) => {
                    items.remove(at);
                    Operation::RemoveItem { entity, part, item }
                }
                Some(Button::MoveUp) => {
                    items.swap(at - 1, at);
                    Operation::MoveItem { entity, part, item, before: Some(Item::Position(at - 1)) }
                }
                None => continue,
            };
            self.outcome = by_parts.then_some(Outcome::Chosen(operation));
            return true;
        }
        has_changed
    }

    /// Shows an item with buttons beside it. Gives whether it has changed, and the button that was clicked.
    fn with_buttons(
        &mut self,
        ui: &mut Ui,
        buttons: &[Button],
        ty: TypeRef,
        item: &mut Value,
        place: &RowPath<'a>,
    ) -> (bool, Option<Button>) {
        let line = |ui: &mut Ui| {
            let size = vec2(ui.available_width() - if buttons.is_empty() { 0.0 } else { 44.0 }, theme::ROW);
            let rows = |ui: &mut Ui| self.value(ui, ty, item, place);
            let has_changed = ui.allocate_ui_with_layout(size, Layout::top_down(Align::Min), rows).inner;
            let mut clicked = None;
            for &button in buttons {
                let (glyph, verb) = match button {
                    Button::MoveUp => (icon::ARROW_UP, "Move up"),
                    Button::Remove => (icon::X, "Remove"),
                };
                if small_button(ui, glyph, &format!("{verb} {}", self.name(place))) {
                    clicked = Some(button);
                }
            }
            (has_changed, clicked)
        };
        ui.horizontal_top(line).inner
    }

    pub fn map(&mut self, ui: &mut Ui, [key, item]: [TypeRef; 2], value: &mut Value, place: &RowPath<'a>) -> bool {
        let Some(members) = value.as_object_mut() else { return false };
        let by_parts = self.goes_by_parts(place);
        let entry = |name: &str| RowPath { label: name.into(), ..place.step(name, None, by_parts && !name.is_empty()) };
        let id = ui.id().with("new key");
        let mut new: String = ui.data(|data| data.get_temp(id)).unwrap_or_default();
        let hint = if matches!(self.schema()[key].kind, Kind::Entity) { "an address" } else { "a new key" };
        let (is_open, is_added) = self.heading(ui, place, members.len(), |ui, name| {
            let field = egui::TextEdit::singleline(&mut new).hint_text(hint).desired_width(ui.available_width() - 30.0);
            widgets::named(ui.add(field), &format!("New key of {name}"));
            small_button(ui, icon::PLUS, &format!("Add to {name}")) && !new.is_empty()
        });
        if is_added {
            let name = std::mem::take(&mut new);
            let value = members.entry(&name).or_insert_with(|| initial_value(self.schema(), item, self.entity));
            if by_parts {
                self.set(item, &entry(&name), value);
            }
        }
        ui.data_mut(|data| data.insert_temp(id, new));
        let page = if is_open { page(ui, members.len()) } else { 0..0 };
        let mut has_changed = is_added;
        let mut removed = None;
        for (name, member) in members.iter_mut().take(page.end).skip(page.start) {
            let (is_changed, clicked) = self.with_buttons(ui, &[Button::Remove], item, member, &entry(name));
            has_changed |= is_changed;
            if clicked.is_some() {
                removed = Some(name.clone());
            }
        }
        let Some(name) = removed else { return has_changed };
        members.shift_remove(&name);
        let place = entry(&name);
        let remove = Operation::Remove { entity: self.entity.into(), part: self.part_at(&place.field) };
        self.outcome = place.is_field.then_some(Outcome::Chosen(remove));
        true
    }
}

/// The part of a long list that is shown.
fn page(ui: &mut Ui, count: usize) -> std::ops::Range<usize> {
    let id = ui.id().with("first item");
    let mut first: usize = ui.data(|data| data.get_temp(id)).filter(|first| *first < count).unwrap_or(0);
    if count > PAGE {
        ui.add(egui::Slider::new(&mut first, 0..=count - 1).text("first item"));
        ui.data_mut(|data| data.insert_temp(id, first));
    }
    first..count.min(first + PAGE)
}

/// A key that no item has. If all variants are taken it is the first, and the operation says what is wrong.
fn free_key(schema: &Schema, key: KeyField, items: &[Value]) -> Value {
    let candidates: Vec<Value> = match &schema[key.field.ty].kind {
        Kind::Enum(variants) => variants.iter().map(|variant| variant.name.as_str().into()).collect(),
        Kind::Text => (1..=items.len() + 1).map(|number| format!("item{number}").into()).collect(),
        _ => (0..=items.len()).map(Value::from).collect(),
    };
    let is_free = |candidate: &&Value| items.iter().all(|item| item[&key.field.name] != **candidate);
    candidates.iter().find(is_free).or(candidates.first()).cloned().unwrap_or_default()
}
