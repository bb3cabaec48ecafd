//! The questions about parameters and swaps. Each function gives whether its dialog is done.

use egui::{Button, Key, TextEdit, Ui, vec2};
use maquette_core::AssetKind;
use maquette_tools::{Operation, Part};

use super::{answers, show_failure};
use crate::{
    context::EditorContext,
    widgets::{self, Choice},
};

/// Asks for the name of the parameter that is to set a part of an entity.
pub(super) fn expose(ui: &mut Ui, cx: &mut EditorContext, entity: &str, part: &Part, name: &mut String) -> bool {
    ui.heading("Expose as a parameter");
    ui.weak("Those who place this scene set the field under this name. One name may set several fields.");
    let field = widgets::named(ui.add(TextEdit::singleline(name).desired_width(f32::INFINITY).margin(6)), "Parameter");
    let is_entered = field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
    if ui.memory(|memory| memory.focused().is_none()) {
        widgets::focus_and_select(&field, name);
    }
    show_failure(ui, cx);
    match answers(ui, ["Expose", "Cancel"]).or(is_entered.then_some(0)) {
        Some(0) => {
            let expose = Operation::Expose {
                name: name.trim().into(),
                entity: entity.into(),
                component: part.component.clone(),
                field: part.field.clone(),
                param: None,
                doc: None,
            };
            cx.session.apply([expose]).is_some()
        }
        answer => answer.is_some(),
    }
}

/// Asks for the scene that an entity is to be an instance of.
pub(super) fn swap(ui: &mut Ui, cx: &mut EditorContext, entity: &str) -> bool {
    ui.heading("Swap the scene");
    ui.weak("The entity keeps its name, its place, its arguments and its overrides.");
    let listing = cx.session.disk.listing.clone();
    let choices = || {
        let assets = listing.assets.iter().map(|asset| &asset.path);
        let scenes = assets.filter(|it| it.kind().is_some() && (*it).clone().of_kind(AssetKind::Scene).is_ok());
        let none = Choice { name: "none".into(), about: None, value: "" };
        [none].into_iter().chain(scenes.map(|it| Choice { name: it.to_string(), about: None, value: it.as_str() }))
    };
    let button = Button::new("Choose a scene").min_size(vec2(ui.available_width(), 26.0));
    let (response, chosen) = widgets::picker(ui, button, choices);
    widgets::named(response, "Choose a scene");
    show_failure(ui, cx);
    let is_cancelled = answers(ui, ["Cancel"]).is_some();
    let Some(instance) = chosen else { return is_cancelled };
    cx.session.apply([Operation::Swap { entity: entity.into(), instance: instance.into() }]).is_some()
}
