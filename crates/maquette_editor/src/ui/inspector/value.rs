//! The rows of a value, for every kind of type.

use egui::{Align, Button, ComboBox, Label, Layout, RichText, Sense, Ui, vec2};
use egui_phosphor::regular as icon;
use maquette::Scene;
use maquette_core::{
    Library,
    schema::{Kind, Schema, TypeRef, Variant},
    value,
};
use maquette_tools::{Layer, Operation, Part, Provenance, assets::AssetInfo};
use serde_json::{Map, Value, json};

use super::{leaves, pickers, sections::revert_or_apply};
use crate::ui::{theme, widgets};

/// More items or fields than this are shown only on request.
const MANY: usize = 6;
const PAGE: usize = 50;

pub(super) enum Outcome {
    /// A field's path, and its new value.
    Changed(String, Value),
    Chosen(Operation),
}

/// One component, pair or resource, with all that its rows need.
pub(super) struct Form<'a> {
    pub library: &'a Library,
    pub scene: &'a Scene,
    pub assets: &'a [AssetInfo],
    pub title: &'a str,
    pub entity: &'a str,
    pub part: &'a Part,
    pub layers: &'a [Layer],
    pub fields: &'a [&'a Provenance],
    pub outcome: Option<Outcome>,
}

/// Where a row stands in its value.
#[derive(Clone)]
struct Spot<'a> {
    path: String,
    label: String,
    doc: Option<&'a str>,
    depth: u8,
    /// Whether a layer can set it on its own. What is in a list or the like goes with all of that.
    is_field: bool,
}

impl<'a> Spot<'a> {
    fn step(&self, step: &str, doc: Option<&'a str>, is_field: bool) -> Self {
        let path = if self.path.is_empty() { step.into() } else { format!("{}.{step}", self.path) };
        let depth = self.depth.saturating_add(u8::from(!self.label.is_empty()));
        Self {
            path,
            label: step.replace('_', " "),
            doc,
            depth,
            is_field: self.is_field && is_field && !step.contains('.'),
        }
    }
}

pub(crate) fn default_of(schema: &Schema, ty: TypeRef) -> Value {
    value::default_json(schema, ty).unwrap_or_default()
}

/// A value for what has no default, with `entity` in the fields that must name one. `None` if the default will do.
pub(super) fn required_of(schema: &Schema, ty: TypeRef, entity: &str) -> Option<Value> {
    let (kind, fresh) = (&schema[ty].kind, |ty| fresh(schema, ty, entity));
    match kind {
        Kind::Entity => Some(entity.into()),
        Kind::Struct(fields) => {
            let needed = fields.iter().filter_map(|it| {
                Some((it.name.clone(), if it.required { fresh(it.ty) } else { required_of(schema, it.ty, entity)? }))
            });
            Some(needed.collect::<Map<_, _>>()).filter(|all| !all.is_empty()).map(Value::Object)
        }
        Kind::Array(..) | Kind::Tuple(_) if schema[ty].contains.entities => {
            Some(items_of(kind).into_iter().map(fresh).collect())
        }
        Kind::Enum(variants) if schema[ty].default_value().is_none() => {
            variants.first().map(|first| variant_value(schema, first, entity))
        }
        _ => None,
    }
}

/// A value to start from.
fn fresh(schema: &Schema, ty: TypeRef, entity: &str) -> Value {
    match (default_of(schema, ty), required_of(schema, ty, entity)) {
        (Value::Object(default), Some(Value::Object(required))) => default.into_iter().chain(required).collect(),
        (default, required) => required.unwrap_or(default),
    }
}

fn variant_value(schema: &Schema, variant: &Variant, entity: &str) -> Value {
    variant
        .payload
        .map_or(variant.name.clone().into(), |payload| json!({ &variant.name: fresh(schema, payload, entity) }))
}

fn items_of(kind: &Kind) -> Vec<TypeRef> {
    if let Kind::Array(item, count) = kind { vec![*item; *count as usize] } else { kind.parts() }
}

impl<'a> Form<'a> {
    fn schema(&self) -> &'a Schema {
        self.library.schema()
    }

    pub fn whole(&mut self, ui: &mut Ui, ty: TypeRef, value: &mut Value) {
        self.value(
            ui,
            ty,
            value,
            &Spot { path: String::new(), label: String::new(), doc: None, depth: 0, is_field: true },
        );
    }

    /// Gives whether it has changed. The innermost field that has becomes the outcome.
    fn value(&mut self, ui: &mut Ui, ty: TypeRef, value: &mut Value, spot: &Spot<'a>) -> bool {
        let has_changed = ui.push_id(&spot.path, |ui| self.rows(ui, ty, value, spot)).inner;
        if has_changed && spot.is_field && self.outcome.is_none() {
            self.outcome = Some(Outcome::Changed(spot.path.clone(), value.clone()));
        }
        has_changed
    }

    fn name(&self, spot: &Spot) -> String {
        if spot.path.is_empty() { format!("{} value", self.title) } else { format!("{}.{}", self.title, spot.path) }
    }

    /// A label that says where the value comes from, and a widget beside it.
    fn row(&mut self, ui: &mut Ui, spot: &Spot, widget: impl FnOnce(&mut Self, &mut Ui, &str) -> bool) -> bool {
        let is_inside = |field: &&&Provenance| {
            spot.path.is_empty()
                || field.field.strip_prefix(&spot.path).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        let files =
            || self.fields.iter().filter(|_| spot.is_field).filter(is_inside).filter_map(|field| field.file.as_ref());
        let (is_written, name) = (files().any(|file| *file == self.layers[0].scene), self.name(spot));
        let is_overridden = is_written && self.layers.len() > 1;
        let origin = match files().next() {
            _ if is_overridden => "Overridden in this scene".into(),
            Some(file) => format!("From {file}"),
            None => "The default".into(),
        };
        ui.horizontal(|ui| {
            let (width, indent) = ((ui.available_width() * 0.4).round(), 8.0 + 10.0 * f32::from(spot.depth.min(5)));
            let (rect, response) = ui.allocate_exact_size(vec2(width, theme::ROW), Sense::click());
            let text = RichText::new(if spot.label.is_empty() { "value" } else { &spot.label });
            let text = text.color(if is_overridden {
                theme::OVERRIDE
            } else if is_written {
                theme::TEXT
            } else {
                theme::FAINT
            });
            let place = egui::UiBuilder::new()
                .max_rect(rect.with_min_x(rect.left() + indent))
                .layout(Layout::left_to_right(Align::Center));
            ui.new_child(place).add(Label::new(text).truncate().show_tooltip_when_elided(false));
            if is_overridden {
                ui.painter().rect_filled(
                    rect.with_max_x(rect.left() + 2.5).shrink2(vec2(0.0, 3.0)),
                    1,
                    theme::OVERRIDE,
                );
            }
            let response = widgets::named(response, &format!("{name}: {origin}")).on_hover_ui(|ui| {
                ui.strong(&name);
                spot.doc.into_iter().for_each(|doc| _ = ui.label(doc));
                spot.is_field.then(|| ui.weak(&origin));
            });
            if is_written && !(spot.path.is_empty() && self.layers.len() == 1) {
                let part = Part { field: Some(spot.path.clone()).filter(|path| !path.is_empty()), ..self.part.clone() };
                let menu = egui::Popup::menu(&response).open_memory(
                    (response.clicked() || response.secondary_clicked()).then_some(egui::SetOpenCommand::Toggle),
                );
                let chosen =
                    menu.show(|ui| revert_or_apply(ui, self.entity, &part, self.layers)).and_then(|menu| menu.inner);
                self.outcome = chosen.map(Outcome::Chosen).or(self.outcome.take());
            }
            widget(self, ui, &name)
        })
        .inner
    }

    /// A row that opens and shuts what follows it. Gives whether that is open, and what `more` gives.
    fn heading(
        &mut self,
        ui: &mut Ui,
        spot: &Spot,
        count: usize,
        more: impl FnOnce(&mut Ui, &str) -> bool,
    ) -> (bool, bool) {
        let id = ui.id().with("is open");
        let mut is_open = ui.data(|data| data.get_temp(id)).unwrap_or(count <= MANY && spot.depth < 2);
        let outcome = self.row(ui, spot, |_, ui, name| {
            let text =
                RichText::new(format!("{} {count}", if is_open { icon::CARET_DOWN } else { icon::CARET_RIGHT })).weak();
            is_open ^= widgets::named(ui.add(Button::new(text).frame(false)), &format!("Fold {name}")).clicked();
            more(ui, name)
        });
        ui.data_mut(|data| data.insert_temp(id, is_open || outcome));
        (is_open, outcome)
    }

    fn rows(&mut self, ui: &mut Ui, ty: TypeRef, value: &mut Value, spot: &Spot<'a>) -> bool {
        let (schema, entity) = (self.schema(), self.entity);
        if let Some(colour) = schema[ty].colour.and_then(|space| leaves::colour_of(space, value)) {
            return self.row(ui, spot, |_, ui, name| leaves::colour(ui, name, colour, value));
        }
        match &schema[ty].kind {
            Kind::Scalar(scalar) => self.row(ui, spot, |_, ui, name| leaves::scalar(ui, name, *scalar, value)),
            Kind::Text => self.row(ui, spot, |_, ui, name| leaves::text(ui, name, value)),
            Kind::Any => self.row(ui, spot, |_, ui, name| leaves::json(ui, name, value)),
            Kind::Entity => self.row(ui, spot, |this, ui, name| pickers::entity(ui, name, this.scene, false, value)),
            Kind::Option(inner) if matches!(schema[*inner].kind, Kind::Entity) => {
                self.row(ui, spot, |this, ui, name| pickers::entity(ui, name, this.scene, true, value))
            }
            Kind::Asset(..) => self.asset(ui, ty, value, spot),
            Kind::Option(inner) if matches!(schema[*inner].kind, Kind::Asset(..)) => {
                let has_changed = self.asset(ui, *inner, value, spot);
                *value = if *value == "" { Value::Null } else { value.take() };
                has_changed
            }
            Kind::Option(inner) => {
                let mut is_set = !value.is_null();
                if self.row(ui, spot, |_, ui, name| {
                    widgets::named(ui.checkbox(&mut is_set, "set"), &format!("{name} is set")).changed()
                }) {
                    *value = if is_set { fresh(schema, *inner, entity) } else { Value::Null };
                    return true;
                }
                is_set && self.payload(ui, *inner, value, spot)
            }
            Kind::Struct(fields) => {
                (spot.label.is_empty() || self.heading(ui, spot, fields.len(), |_, _| false).0)
                    && self.members(ui, ty, value, spot)
            }
            Kind::Enum(variants) => self.variants(ui, variants, value, spot),
            Kind::Array(item, count @ 1..=4) if let Kind::Scalar(scalar) = schema[*item].kind => {
                let is_rotation = *count == 4 && spot.path.ends_with("rotation");
                self.row(ui, spot, |this, ui, name| {
                    if is_rotation {
                        return leaves::rotation(ui, name, value);
                    }
                    let axis = leaves::vector(ui, name, scalar, value);
                    // Other selected entities keep their other axes.
                    if let Some(axis) = axis.filter(|_| spot.is_field) {
                        let path = spot.step(&axis.to_string(), None, true).path;
                        this.outcome = Some(Outcome::Changed(path, value[axis].clone()));
                    }
                    axis.is_some()
                })
            }
            kind @ (Kind::Array(..) | Kind::Tuple(_) | Kind::List(_)) => self.items(ui, kind, value, spot),
            Kind::Map { key, value: item } => self.map(ui, [*key, *item], value, spot),
        }
    }

    fn members(&mut self, ui: &mut Ui, ty: TypeRef, value: &mut Value, spot: &Spot<'a>) -> bool {
        let (Kind::Struct(fields), Value::Object(members)) = (&self.schema()[ty].kind, value) else { return false };
        let mut has_changed = false;
        // Of a long struct, only the first fields show, and those that are not as by default.
        let id = ui.id().with("shows all");
        let (shows_all, mut hidden) = (fields.len() <= 2 * MANY || ui.data(|data| data.get_temp(id) == Some(true)), 0);
        let default = if shows_all { Value::Null } else { default_of(self.schema(), ty) };
        for (at, field) in fields.iter().enumerate() {
            let path = spot.step(&field.name, None, true).path;
            let is_written = || self.fields.iter().any(|it| it.field == path && it.file.is_some());
            if !shows_all && at >= MANY / 2 && members.get(&field.name) == default.get(&field.name) && !is_written() {
                hidden += 1;
                continue;
            }
            let (mut unset, spot) = (Value::Null, spot.step(&field.name, field.metadata.doc.as_deref(), true));
            has_changed |= self.value(ui, field.ty, members.get_mut(&field.name).unwrap_or(&mut unset), &spot);
            members.extend((!unset.is_null()).then(|| (field.name.clone(), unset)));
        }
        let more = Spot { path: spot.path.clone(), label: "…".into(), is_field: false, ..spot.step("", None, false) };
        if hidden > 0
            && self.row(ui, &more, |_, ui, name| {
                small_button(ui, &format!("{hidden} more"), &format!("Show all of {name}"))
            })
        {
            ui.data_mut(|data| data.insert_temp(id, true));
        }
        has_changed
    }

    /// What an option or a variant holds, below its row. A struct needs no heading there.
    fn payload(&mut self, ui: &mut Ui, ty: TypeRef, value: &mut Value, spot: &Spot<'a>) -> bool {
        if matches!(self.schema()[ty].kind, Kind::Struct(_)) && self.schema()[ty].colour.is_none() {
            return self.members(ui, ty, value, spot);
        }
        self.value(ui, ty, value, &Spot { label: String::new(), depth: spot.depth + 1, ..spot.clone() })
    }

    fn variants(&mut self, ui: &mut Ui, variants: &'a [Variant], value: &mut Value, spot: &Spot<'a>) -> bool {
        let present = value.as_str().or_else(|| value.as_object()?.keys().next().map(String::as_str));
        let (present, mut chosen) = (variants.iter().find(|variant| Some(&*variant.name) == present), None);
        self.row(ui, spot, |_, ui, name| {
            let list = ComboBox::from_id_salt("variant")
                .width(ui.available_width())
                .selected_text(present.map_or("", |it| &it.name))
                .show_ui(ui, |ui| {
                    for variant in variants {
                        let is_present = present.is_some_and(|it| it.name == variant.name);
                        let line = widgets::named(
                            ui.selectable_label(is_present, &variant.name),
                            &format!("Choose {}", variant.name),
                        );
                        if variant.metadata.doc.iter().fold(line, egui::Response::on_hover_text).clicked()
                            && !is_present
                        {
                            chosen = Some(variant);
                        }
                    }
                });
            widgets::named(list.response, name).changed()
        });
        if let Some(variant) = chosen {
            *value = variant_value(self.schema(), variant, self.entity);
            return true;
        }
        let Some((name, ty)) = present.and_then(|it| Some((&it.name, it.payload?))) else { return false };
        let inner = Spot { label: spot.label.clone(), depth: spot.depth, ..spot.step(name, None, true) };
        value.get_mut(name).is_some_and(|payload| self.payload(ui, ty, payload, &inner))
    }

    /// The part of a long list that is shown.
    fn page(&mut self, ui: &mut Ui, count: usize) -> std::ops::Range<usize> {
        let id = ui.id().with("first item");
        let mut first: usize = ui.data(|data| data.get_temp(id)).filter(|first| *first < count).unwrap_or(0);
        if count > PAGE {
            ui.add(egui::Slider::new(&mut first, 0..=count - 1).text("first item"));
            ui.data_mut(|data| data.insert_temp(id, first));
        }
        first..count.min(first + PAGE)
    }

    fn items(&mut self, ui: &mut Ui, kind: &Kind, value: &mut Value, spot: &Spot<'a>) -> bool {
        let (Some(items), is_list, types) = (value.as_array_mut(), matches!(kind, Kind::List(_)), kind.parts()) else {
            return false;
        };
        let (is_open, is_added) = self.heading(ui, spot, items.len(), |ui, name| {
            is_list && small_button(ui, icon::PLUS, &format!("Add to {name}"))
        });
        items.extend(is_added.then(|| fresh(self.schema(), types[0], self.entity)));
        let mut has_changed = is_added;
        for at in if is_open { self.page(ui, items.len()) } else { 0..0 } {
            let (spot, ty) = (spot.step(&at.to_string(), None, false), types[at.min(types.len() - 1)]);
            let (is_changed, is_removed) = self.removable(ui, is_list, ty, &mut items[at], &spot);
            if is_removed {
                items.remove(at);
                return true;
            }
            has_changed |= is_changed;
        }
        has_changed
    }

    /// Gives whether an item has changed, and whether it is to go.
    fn removable(&mut self, ui: &mut Ui, can_go: bool, ty: TypeRef, item: &mut Value, spot: &Spot<'a>) -> (bool, bool) {
        let both = |ui: &mut Ui| {
            let size = vec2(ui.available_width() - if can_go { 20.0 } else { 0.0 }, theme::ROW);
            let has_changed = ui
                .allocate_ui_with_layout(size, Layout::top_down(Align::Min), |ui| self.value(ui, ty, item, spot))
                .inner;
            (has_changed, can_go && small_button(ui, icon::X, &format!("Remove {}", self.name(spot))))
        };
        ui.horizontal_top(both).inner
    }

    fn map(&mut self, ui: &mut Ui, [key, item]: [TypeRef; 2], value: &mut Value, spot: &Spot<'a>) -> bool {
        let Some(members) = value.as_object_mut() else { return false };
        let id = ui.id().with("new key");
        let mut new: String = ui.data(|data| data.get_temp(id)).unwrap_or_default();
        let hint = if matches!(self.schema()[key].kind, Kind::Entity) { "an address" } else { "a new key" };
        let (is_open, is_added) = self.heading(ui, spot, members.len(), |ui, name| {
            let field = egui::TextEdit::singleline(&mut new).hint_text(hint).desired_width(ui.available_width() - 30.0);
            widgets::named(ui.add(field), &format!("New key of {name}"));
            small_button(ui, icon::PLUS, &format!("Add to {name}")) && !new.is_empty()
        });
        if is_added {
            members.entry(std::mem::take(&mut new)).or_insert_with(|| fresh(self.schema(), item, self.entity));
        }
        ui.data_mut(|data| data.insert_temp(id, new));
        let (page, mut has_changed, mut removed) =
            (if is_open { self.page(ui, members.len()) } else { 0..0 }, is_added, None);
        for (name, member) in members.iter_mut().take(page.end).skip(page.start) {
            let (is_changed, is_removed) =
                self.removable(ui, true, item, member, &Spot { label: name.clone(), ..spot.step(name, None, false) });
            (has_changed, removed) = (has_changed || is_changed, removed.or(is_removed.then(|| name.clone())));
        }
        removed.and_then(|name| members.shift_remove(&name)).is_some() || has_changed
    }

    /// A data asset that is written inline shows all its fields, and keeps only those that have been set.
    fn asset(&mut self, ui: &mut Ui, ty: TypeRef, value: &mut Value, spot: &Spot<'a>) -> bool {
        let schema = self.schema();
        let Kind::Asset(kind, _) = schema[ty].kind else { return false };
        let inline = schema.asset_type(ty).map(|of| schema[of].ty);
        if self.row(ui, spot, |this, ui, name| pickers::asset(ui, name, this.assets, (kind, inline.is_some()), value)) {
            return true;
        }
        let Some((of, packed)) = inline
            .filter(|_| value.is_object())
            .and_then(|of| Some((of, self.library.encode_value(of, value, None, &mut |_| None).ok()?)))
        else {
            return false;
        };
        let mut whole = Vec::new();
        value::complete(schema, of, schema[of].default_value(), &packed, &mut whole);
        let before = value::to_json(schema, of, &whole, &mut |_| None);
        let (mut after, inside) = (before.clone(), Spot { is_field: false, ..spot.clone() });
        let has_changed = self.members(ui, of, &mut after, &inside);
        for (name, new) in
            after.as_object().into_iter().flatten().filter(|(name, new)| has_changed && before[name] != **new)
        {
            value[name] = new.clone();
        }
        // All of it is written again, and its colours should come out as people write them.
        for (name, member) in value.as_object_mut().into_iter().flatten().filter(|_| has_changed) {
            let space = schema[of].kind.step(name).and_then(|(ty, _)| schema[ty].colour);
            space.and_then(|space| leaves::exact_hex(space, member)).into_iter().for_each(|hex| *member = hex.into());
        }
        has_changed
    }
}

fn small_button(ui: &mut Ui, glyph: &str, name: &str) -> bool {
    widgets::named(ui.add(Button::new(RichText::new(glyph).weak()).frame(false)), name).on_hover_text(name).clicked()
}
