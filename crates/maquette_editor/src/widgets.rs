//! The small parts that all panels use.

use egui::{
    Button, Id, PopupCloseBehavior, Response, RichText, ScrollArea, TextEdit, Ui,
    containers::menu::{MenuButton, MenuConfig},
    text::{CCursor, CCursorRange},
};
use egui_phosphor::regular as icon;
use maquette::Reference;
use maquette_core::AssetKind;

use crate::theme;

/// The most choices that a picker lists at once.
const MOST_CHOICES: usize = 100;

/// Says what screen readers and tests call a widget.
pub fn named(response: Response, name: &str) -> Response {
    response.ctx.accesskit_node_builder(response.id, |node| node.set_label(name));
    response
}

/// Shows a text on hovering, if there is one.
pub fn with_tooltip(response: Response, text: Option<&str>) -> Response {
    match text {
        Some(text) => response.on_hover_text(text),
        None => response,
    }
}

pub fn icon_button(ui: &mut Ui, glyph: &str, name: &str, is_on: bool) -> Response {
    named(ui.add(Button::selectable(is_on, RichText::new(glyph).size(16.0))), name).on_hover_text(name)
}

pub fn button(ui: &mut Ui, glyph: &str, name: &str) -> bool {
    named(ui.button(format!("{glyph}  {name}")), name).clicked()
}

pub fn title(ui: &mut Ui, text: &str) {
    ui.label(RichText::new(text.to_uppercase()).small().color(theme::FAINT).extra_letter_spacing(1.0));
}

pub fn search(ui: &mut Ui, text: &mut String, name: &str) -> Response {
    let hint = format!("{}  Search", icon::MAGNIFYING_GLASS);
    named(
        ui.add(
            TextEdit::singleline(text).hint_text(hint).desired_width(ui.available_width()).margin(egui::vec2(6.0, 3.0)),
        ),
        name,
    )
}

/// Whether a name has a wanted text in it, which is in lower case.
pub fn matches(name: &str, wanted: &str) -> bool {
    wanted.is_empty() || name.to_lowercase().contains(wanted)
}

/// One line of a picker.
pub struct Choice<T> {
    pub name: String,
    pub about: Option<String>,
    pub value: T,
}

/// A button that opens a list to search. `choices` is called only while that is open.
pub fn picker<T, I: Iterator<Item = Choice<T>>>(
    ui: &mut Ui,
    button: Button,
    choices: impl FnOnce() -> I,
) -> (Response, Option<T>) {
    let config = MenuConfig::new().close_behavior(PopupCloseBehavior::CloseOnClickOutside);
    let (response, inner) = MenuButton::from_button(button).config(config).ui(ui, |ui| {
        let id = Id::new("picker search");
        let mut text: String = ui.data(|data| data.get_temp(id)).unwrap_or_default();
        ui.set_width(280.0);
        let field = search(ui, &mut text, "Search choices");
        let is_entered = field.lost_focus() && ui.input(|input| input.key_pressed(egui::Key::Enter));
        field.request_focus();
        let wanted = text.to_lowercase();
        let mut chosen = None;
        ScrollArea::vertical().max_height(320.0).min_scrolled_height(320.0).show(ui, |ui| {
            for Choice { name, about, value } in
                choices().filter(|choice| matches(&choice.name, &wanted)).take(MOST_CHOICES)
            {
                let line = named(ui.add(Button::new(&name).truncate()), &format!("Choose {name}"));
                if with_tooltip(line, about.as_deref()).clicked() || (is_entered && chosen.is_none()) {
                    chosen = Some(value);
                    ui.close();
                }
            }
        });
        ui.data_mut(|data| data.insert_temp(id, text));
        chosen
    });
    if response.clicked() {
        ui.data_mut(|data| data.remove::<String>(Id::new("picker search")));
    }
    (response, inner.and_then(|inner| inner.inner))
}

pub fn icon_of(asset: &Reference) -> &'static str {
    match asset.kind() {
        _ if asset.is_folder() => icon::FOLDER,
        Some(AssetKind::Scene) => icon::PACKAGE,
        Some(AssetKind::Model) => icon::CUBE,
        Some(AssetKind::Mesh) => icon::POLYGON,
        Some(AssetKind::Clip) => icon::FILM_STRIP,
        Some(AssetKind::Image) => icon::IMAGE,
        Some(AssetKind::Material) => icon::SPHERE,
        Some(AssetKind::Audio) => icon::SPEAKER_HIGH,
        Some(AssetKind::Font) => icon::TEXT_AA,
        Some(AssetKind::Data | AssetKind::Any) | None => icon::FILE,
    }
}

/// Gives a text field the focus, with all of its text selected.
pub fn focus_and_select(field: &Response, text: &str) {
    field.request_focus();
    let mut state = TextEdit::load_state(&field.ctx, field.id).unwrap_or_default();
    state.cursor.set_char_range(Some(CCursorRange::two(CCursor::new(0), CCursor::new(text.chars().count()))));
    state.store(&field.ctx, field.id);
}
