//! The rows of a value, for every kind of type.

use egui::{Align, Button, ComboBox, Label, Layout, RichText, Sense, Ui, vec2};
use egui_phosphor::regular as icon;
use maquette::{Reference, Scene};
use maquette_core::{
    Library,
    schema::{Kind, Schema, Spelling, TypeRef, Variant, patching::AXES},
    value::{self, FieldPathBuf, json},
};
use maquette_tools::{Layer, Operation, Part, Provenance, assets::AssetInfo};
use serde_json::Value;

use super::{
    defaults::{initial_value, variant_value},
    leaves, pickers,
    sections::revert_or_apply,
};
use crate::{
    theme,
    values::{self, default_of},
    widgets,
};

/// More items or fields than this are shown only on request.
const MANY: usize = 6;

pub(super) enum Outcome {
    /// A part's path, and its new value.
    Changed(String, Value),
    Chosen(Operation),
    /// This part is to become a parameter.
    Exposed(Part),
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
    /// Whether the values are a running game's, which takes lists, maps and inline assets only whole.
    pub is_live: bool,
    pub outcome: Option<Outcome>,
}

/// Where a row stands in its value.
#[derive(Clone, Default)]
pub(super) struct RowPath<'a> {
    /// The way to it with positions for items, which stays while a key is typed. It names the row's widgets.
    pub path: String,
    /// The way to it as operations and explanations spell it.
    pub field: FieldPathBuf,
    pub label: String,
    pub doc: Option<&'a str>,
    pub depth: u8,
    /// Whether an operation can set it on its own.
    pub is_field: bool,
}

impl<'a> RowPath<'a> {
    pub fn step(&self, step: &str, doc: Option<&'a str>, is_field: bool) -> Self {
        Self {
            path: if self.path.is_empty() { step.into() } else { format!("{}.{step}", self.path) },
            field: self.field.join(step),
            label: step.replace('_', " "),
            doc,
            depth: self.depth.saturating_add(u8::from(!self.label.is_empty())),
            is_field: self.is_field && is_field,
        }
    }
}

impl<'a> Form<'a> {
    pub fn schema(&self) -> &'a Schema {
        self.library.schema()
    }

    pub fn whole(&mut self, ui: &mut Ui, ty: TypeRef, value: &mut Value) {
        self.value(ui, ty, value, &RowPath { is_field: true, ..RowPath::default() });
    }

    /// Shows a value that is no component's, under a name. Gives whether it has changed, and makes no outcome.
    pub fn named(&mut self, ui: &mut Ui, ty: TypeRef, value: &mut Value, name: &str, doc: Option<&'a str>) -> bool {
        let label = name.replace('_', " ");
        self.value(ui, ty, value, &RowPath { path: name.into(), label, doc, ..RowPath::default() })
    }

    /// Shows a value, and gives whether it has changed. The innermost changed field becomes the outcome.
    pub fn value(&mut self, ui: &mut Ui, ty: TypeRef, value: &mut Value, place: &RowPath<'a>) -> bool {
        let has_changed = ui.push_id(&place.path, |ui| self.rows(ui, ty, value, place)).inner;
        if has_changed && place.is_field && self.outcome.is_none() {
            self.set(ty, place, value);
        }
        has_changed
    }

    /// Makes it the outcome that a part has this whole value.
    pub fn set(&mut self, ty: TypeRef, place: &RowPath, whole: &Value) {
        let value = if self.is_live { whole.clone() } else { json::raised(self.schema(), ty, whole) };
        self.outcome = Some(Outcome::Changed(place.field.to_string(), value));
    }

    pub fn part_at(&self, field: &FieldPathBuf) -> Part {
        Part { field: (!field.steps().is_empty()).then(|| field.to_string()), ..self.part.clone() }
    }

    pub fn name(&self, place: &RowPath) -> String {
        if place.path.is_empty() { format!("{} value", self.title) } else { format!("{}.{}", self.title, place.path) }
    }

    /// The files that set a field, or anything inside it.
    fn files_that_set(&self, place: &RowPath) -> Vec<&'a Reference> {
        if !place.is_field {
            return Vec::new();
        }
        // A list whose items come from one file is explained as one.
        let overlaps = |origin: &Provenance| {
            let field = FieldPathBuf::parse(&origin.field);
            let is_around = field.steps().len() < place.field.steps().len();
            field.steps().iter().zip(place.field.steps()).all(|(a, b)| a == b) && !(is_around && origin.is_removed)
        };
        self.fields.iter().filter(|origin| overlaps(origin)).filter_map(|origin| origin.file.as_ref()).collect()
    }

    /// A label that says where the value comes from, and a widget beside it.
    fn row(&mut self, ui: &mut Ui, place: &RowPath, widget: impl FnOnce(&mut Self, &mut Ui, &str) -> bool) -> bool {
        let files = self.files_that_set(place);
        let is_written = files.contains(&&self.layers[0].scene);
        let name = self.name(place);
        let is_overridden = is_written && self.layers.len() > 1;
        let origin = match files.first() {
            _ if is_overridden => "Overridden in this scene".into(),
            Some(file) => format!("From {file}"),
            None => "The default".into(),
        };
        ui.horizontal(|ui| {
            let width = (ui.available_width() * 0.4).round();
            let indent = 8.0 + 10.0 * f32::from(place.depth.min(5));
            let (rect, response) = ui.allocate_exact_size(vec2(width, theme::ROW), Sense::click());
            let text = RichText::new(if place.label.is_empty() { "value" } else { &place.label });
            let text = text.color(if is_overridden {
                theme::OVERRIDE
            } else if is_written {
                theme::TEXT
            } else {
                theme::FAINT
            });
            let label_area = egui::UiBuilder::new()
                .max_rect(rect.with_min_x(rect.left() + indent))
                .layout(Layout::left_to_right(Align::Center));
            ui.new_child(label_area).add(Label::new(text).truncate().show_tooltip_when_elided(false));
            if is_overridden {
                ui.painter().rect_filled(
                    rect.with_max_x(rect.left() + 2.5).shrink2(vec2(0.0, 3.0)),
                    1,
                    theme::OVERRIDE,
                );
            }
            let response = widgets::named(response, &format!("{name}: {origin}")).on_hover_ui(|ui| {
                ui.strong(&name);
                if let Some(doc) = place.doc {
                    ui.label(doc);
                }
                if place.is_field {
                    ui.weak(&origin);
                }
            });
            let can_revert = is_written && !(place.path.is_empty() && self.layers.len() == 1);
            let can_expose = place.is_field && self.part.component.is_some();
            if can_revert || can_expose {
                let part = self.part_at(&place.field);
                let menu = egui::Popup::menu(&response).open_memory(
                    (response.clicked() || response.secondary_clicked()).then_some(egui::SetOpenCommand::Toggle),
                );
                menu.show(|ui| {
                    if can_revert && let Some(operation) = revert_or_apply(ui, self.entity, &part, self.layers) {
                        self.outcome = Some(Outcome::Chosen(operation));
                    }
                    self.revert_parts_without_rows(ui, place);
                    if can_expose && widgets::button(ui, icon::SLIDERS, "Expose as a parameter…") {
                        self.outcome = Some(Outcome::Exposed(part));
                    }
                });
            }
            widget(self, ui, &name)
        })
        .inner
    }

    /// The lines of a menu for the axes that this file sets, and for the entries and items that it removes.
    fn revert_parts_without_rows(&mut self, ui: &mut Ui, place: &RowPath) {
        for origin in self.fields.iter().filter(|origin| origin.file.as_ref() == Some(&self.layers[0].scene)) {
            let field = FieldPathBuf::parse(&origin.field);
            let Some([name]) = field.steps().strip_prefix(place.field.steps()) else { continue };
            let verb = if origin.is_removed { "Restore" } else { "Revert" };
            if (origin.is_removed || AXES.contains(&name.as_str()))
                && widgets::button(ui, icon::ARROW_COUNTER_CLOCKWISE, &format!("{verb} {name}"))
            {
                let revert = Operation::Revert { entity: self.entity.into(), part: self.part_at(&field) };
                self.outcome = Some(Outcome::Chosen(revert));
            }
        }
    }

    /// A row that opens and shuts what follows it. Gives whether that is open, and what `more` gives.
    pub fn heading(
        &mut self,
        ui: &mut Ui,
        place: &RowPath,
        count: usize,
        more: impl FnOnce(&mut Ui, &str) -> bool,
    ) -> (bool, bool) {
        let id = ui.id().with("is open");
        let mut is_open = ui.data(|data| data.get_temp(id)).unwrap_or(count <= MANY && place.depth < 2);
        let outcome = self.row(ui, place, |_, ui, name| {
            let text =
                RichText::new(format!("{} {count}", if is_open { icon::CARET_DOWN } else { icon::CARET_RIGHT })).weak();
            is_open ^= widgets::named(ui.add(Button::new(text).frame(false)), &format!("Fold {name}")).clicked();
            more(ui, name)
        });
        ui.data_mut(|data| data.insert_temp(id, is_open || outcome));
        (is_open, outcome)
    }

    fn rows(&mut self, ui: &mut Ui, ty: TypeRef, value: &mut Value, place: &RowPath<'a>) -> bool {
        let schema = self.schema();
        let entity = self.entity;
        if let Some(colour) = schema[ty].colour.and_then(|space| values::colour_of(space, value)) {
            return self.row(ui, place, |_, ui, name| leaves::colour(ui, name, colour, value));
        }
        match &schema[ty].kind {
            Kind::Scalar(scalar) => self.row(ui, place, |_, ui, name| leaves::scalar(ui, name, *scalar, value)),
            Kind::Text => self.row(ui, place, |_, ui, name| leaves::text(ui, name, value)),
            Kind::Any => self.row(ui, place, |_, ui, name| leaves::json(ui, name, value)),
            Kind::Entity => self.row(ui, place, |this, ui, name| pickers::entity(ui, name, this.scene, false, value)),
            Kind::Option(inner) if matches!(schema[*inner].kind, Kind::Entity) => {
                self.row(ui, place, |this, ui, name| pickers::entity(ui, name, this.scene, true, value))
            }
            Kind::Asset(..) => self.asset(ui, ty, value, place),
            Kind::Option(inner) if matches!(schema[*inner].kind, Kind::Asset(..)) => {
                let has_changed = self.asset(ui, *inner, value, place);
                if *value == "" {
                    *value = Value::Null;
                }
                has_changed
            }
            Kind::Option(inner) => {
                let mut is_set = !value.is_null();
                if self.row(ui, place, |_, ui, name| {
                    widgets::named(ui.checkbox(&mut is_set, "set"), &format!("{name} is set")).changed()
                }) {
                    *value = if is_set { initial_value(schema, *inner, entity) } else { Value::Null };
                    return true;
                }
                is_set && self.payload(ui, *inner, value, place)
            }
            Kind::Struct(fields) => {
                (place.label.is_empty() || self.heading(ui, place, fields.len(), |_, _| false).0)
                    && self.members(ui, ty, value, place)
            }
            Kind::Enum(variants) => self.variants(ui, variants, value, place),
            Kind::Array(item, count @ 1..=4) if let Kind::Scalar(scalar) = schema[*item].kind => {
                let reads_degrees = schema[ty].spelling == Some(Spelling::Quaternion);
                let is_rotation = reads_degrees || (*count == 4 && place.path.ends_with("rotation"));
                self.row(ui, place, |this, ui, name| {
                    if is_rotation {
                        let (has_changed, degrees) = leaves::rotation(ui, name, value);
                        if let Some(degrees) = degrees.filter(|_| reads_degrees && place.is_field) {
                            this.set(ty, place, &serde_json::json!({ "degrees": degrees }));
                        }
                        return has_changed;
                    }
                    let axis = leaves::vector(ui, name, scalar, value);
                    // Other selected entities keep their other axes.
                    if let Some(axis) = axis
                        && place.is_field
                    {
                        this.set(*item, &place.step(&axis.to_string(), None, true), &value[axis]);
                    }
                    axis.is_some()
                })
            }
            Kind::Array(..) | Kind::Tuple(_) | Kind::List(_) => self.items(ui, ty, value, place),
            Kind::Map { key, value: item } if schema[*key].kind.is_map_key() => {
                self.map(ui, [*key, *item], value, place)
            }
            Kind::Map { .. } => self.row(ui, place, |_, ui, name| leaves::json(ui, name, value)),
        }
    }

    fn members(&mut self, ui: &mut Ui, ty: TypeRef, value: &mut Value, place: &RowPath<'a>) -> bool {
        let (Kind::Struct(fields), Value::Object(members)) = (&self.schema()[ty].kind, value) else { return false };
        let mut has_changed = false;
        // A long struct shows only its first fields, and those that differ from their defaults.
        let id = ui.id().with("shows all");
        let shows_all = fields.len() <= 2 * MANY || ui.data(|data| data.get_temp(id) == Some(true));
        let mut hidden = 0;
        let default = if shows_all { Value::Null } else { default_of(self.schema(), ty) };
        for (at, field) in fields.iter().enumerate() {
            let path = place.field.join(&field.name).to_string();
            let is_written = || self.fields.iter().any(|it| it.field == path && it.file.is_some());
            if !shows_all && at >= MANY / 2 && members.get(&field.name) == default.get(&field.name) && !is_written() {
                hidden += 1;
                continue;
            }
            let mut unset = Value::Null;
            let place = place.step(&field.name, field.metadata.doc.as_deref(), true);
            has_changed |= self.value(ui, field.ty, members.get_mut(&field.name).unwrap_or(&mut unset), &place);
            if !unset.is_null() {
                members.insert(field.name.clone(), unset);
            }
        }
        let more =
            RowPath { path: place.path.clone(), label: "…".into(), is_field: false, ..place.step("", None, false) };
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
    fn payload(&mut self, ui: &mut Ui, ty: TypeRef, value: &mut Value, place: &RowPath<'a>) -> bool {
        if matches!(self.schema()[ty].kind, Kind::Struct(_)) && self.schema()[ty].colour.is_none() {
            return self.members(ui, ty, value, place);
        }
        self.value(ui, ty, value, &RowPath { label: String::new(), depth: place.depth + 1, ..place.clone() })
    }

    fn variants(&mut self, ui: &mut Ui, variants: &'a [Variant], value: &mut Value, place: &RowPath<'a>) -> bool {
        let present = value.as_str().or_else(|| value.as_object()?.keys().next().map(String::as_str));
        let present = variants.iter().find(|variant| Some(&*variant.name) == present);
        let mut chosen = None;
        self.row(ui, place, |_, ui, name| {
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
                        if widgets::with_tooltip(line, variant.metadata.doc.as_deref()).clicked() && !is_present {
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
        let inner = RowPath { label: place.label.clone(), depth: place.depth, ..place.step(name, None, true) };
        value.get_mut(name).is_some_and(|payload| self.payload(ui, ty, payload, &inner))
    }

    /// A data asset that is written inline shows all its fields, and keeps only those that have been set.
    fn asset(&mut self, ui: &mut Ui, ty: TypeRef, value: &mut Value, place: &RowPath<'a>) -> bool {
        let schema = self.schema();
        let Kind::Asset(kind, _) = schema[ty].kind else { return false };
        let inline = schema.asset_type(ty).map(|of| schema[of].ty);
        if self.row(ui, place, |this, ui, name| pickers::asset(ui, name, this.assets, (kind, inline.is_some()), value))
        {
            return true;
        }
        let (Some(of), Value::Object(_)) = (inline, &*value) else { return false };
        // A faulty value shows no fields. Its problem is listed below the sections.
        let Ok(encoded) = self.library.encode_value(of, value, None, &mut |_| None) else { return false };
        let mut whole = Vec::new();
        value::complete(schema, of, schema[of].default_value(), &encoded, &mut whole);
        let before = value::to_json(schema, of, &whole, &mut |_| None);
        let mut after = before.clone();
        let inside = RowPath { is_field: place.is_field && !self.is_live, ..place.clone() };
        if !self.members(ui, of, &mut after, &inside) {
            return false;
        }
        let (Value::Object(after), Value::Object(written)) = (after, value) else { return true };
        for (name, new) in after {
            if before[&name] != new {
                written.insert(name, new);
            }
        }
        // Where the whole value is written again, its colours should come out as people write them.
        for (name, member) in written {
            if let Some((ty, _)) = schema[of].kind.step(name)
                && let Some(space) = schema[ty].colour
                && let Some(hex) = values::exact_hex(space, member)
            {
                *member = hex.into();
            }
        }
        true
    }
}

pub(super) fn small_button(ui: &mut Ui, glyph: &str, name: &str) -> bool {
    widgets::named(ui.add(Button::new(RichText::new(glyph).weak()).frame(false)), name).on_hover_text(name).clicked()
}
