//! The small parts that all panels use.

use egui::{
    Button, Id, PopupCloseBehavior, Response, RichText, ScrollArea, TextEdit, Ui,
    containers::menu::{MenuButton, MenuConfig},
};
use egui_phosphor::regular as icon;
use maquette::Reference;
use maquette_core::AssetKind;
use serde_json::Value;

use super::theme;
use crate::{actions::Action, cx::Cx};

/// The most choices that a picker lists at once.
const MOST_CHOICES: usize = 100;

/// Says what screen readers and tests call a widget.
pub fn named(response: Response, name: &str) -> Response {
    response.ctx.accesskit_node_builder(response.id, |node| node.set_label(name));
    response
}

/// In its shortest spelling.
pub fn number(value: impl Into<f64> + ToString + Copy) -> Value {
    let short = value.to_string().parse().ok().filter(|_| value.into() != 0.0);
    short.unwrap_or(0.into())
}

pub fn icon_button(ui: &mut Ui, glyph: &str, name: &str, is_on: bool) -> Response {
    named(ui.add(Button::selectable(is_on, RichText::new(glyph).size(16.0))), name).on_hover_text(name)
}

pub fn button(ui: &mut Ui, glyph: &str, name: &str) -> bool {
    named(ui.button(format!("{glyph}  {name}")), name).clicked()
}

/// An action as a button with only its icon.
pub fn tool(ui: &mut Ui, cx: &Cx, action: Action, is_on: bool, actions: &mut Vec<Action>) {
    let (glyph, name) = action.look();
    let mut response = ui.add_enabled_ui(action.is_possible(cx), |ui| icon_button(ui, glyph, name, is_on)).inner;
    if let Some(shortcut) = action.shortcut() {
        response = response.on_hover_ui(|ui| _ = ui.weak(ui.ctx().format_shortcut(&shortcut)));
    }
    actions.extend(response.clicked().then_some(action));
}

/// Actions as the lines of a menu, with a rule between the groups.
pub fn menu(ui: &mut Ui, cx: &Cx, groups: &[&[Action]], actions: &mut Vec<Action>) {
    for (number, group) in groups.iter().enumerate() {
        if number > 0 {
            ui.separator();
        }
        for &action in *group {
            let ((glyph, name), keys) = (action.look(), action.shortcut().map(|it| ui.ctx().format_shortcut(&it)));
            let line = Button::new(format!("{glyph}  {name}")).shortcut_text(keys.unwrap_or_default());
            actions.extend(named(ui.add_enabled(action.is_possible(cx), line), name).clicked().then_some(action));
        }
    }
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
        let (wanted, mut chosen) = (text.to_lowercase(), None);
        ScrollArea::vertical().max_height(320.0).min_scrolled_height(320.0).show(ui, |ui| {
            for Choice { name, about, value } in
                choices().filter(|choice| matches(&choice.name, &wanted)).take(MOST_CHOICES)
            {
                let line = named(ui.add(Button::new(&name).truncate()), &format!("Choose {name}"));
                if about.into_iter().fold(line, Response::on_hover_text).clicked() || (is_entered && chosen.is_none()) {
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
        _ => icon::FILE,
    }
}

/// Numbers as a person would write them, without the noise of the arithmetic.
pub(crate) fn numbers<const N: usize>(all: [f32; N]) -> serde_json::Value {
    let digits = if N == 4 { 1e6 } else { 1e4 };
    all.into_iter().map(|number| self::number(((f64::from(number) * digits).round() / digits) as f32)).collect()
}
