//! Fields that name an entity or an asset. Each takes a choice from a list, or what is dropped on it.

use egui::{Button, Response, Ui, vec2};
use egui_phosphor::regular as icon;
use maquette::{Reference, Scene};
use maquette_core::AssetKind;
use maquette_tools::assets::AssetInfo;
use serde_json::{Value, json};

use super::leaves::replace;
use crate::{
    theme,
    ui::hierarchy::Dragged,
    widgets::{self, Choice},
};

pub(super) fn name_of<'a>(scene: &'a Scene, address: &'a str) -> &'a str {
    scene.find(Scene::ROOT, address).map_or(address, |row| scene.name(row))
}

/// The entities of a scene as choices, each under its parent's name and its own.
pub(super) fn entities(scene: &Scene) -> impl Iterator<Item = Choice<String>> {
    scene.walk().map(|(row, _)| {
        let above = scene
            .parent(row)
            .filter(|&parent| parent != Scene::ROOT)
            .map(|parent| format!("{} › ", scene.name(parent)));
        Choice { name: above.unwrap_or_default() + scene.name(row), about: None, value: scene.address(row) }
    })
}

fn field<'a>(ui: &Ui, glyph: &str, text: &str) -> Button<'a> {
    Button::new(format!("{glyph}  {text}"))
        .truncate()
        .fill(theme::WELL)
        .min_size(vec2(ui.available_width(), theme::ROW))
}

fn choice(name: &str, value: Value) -> Choice<Value> {
    Choice { name: name.into(), about: None, value }
}

/// What is dropped on a field, if it `fits`.
fn dropped<T: Send + Sync + 'static>(response: &Response, fits: impl Fn(&T) -> bool) -> Option<std::sync::Arc<T>> {
    response.dnd_hover_payload::<T>().filter(|it| fits(it)).and_then(|_| response.dnd_release_payload())
}

pub(super) fn entity(ui: &mut Ui, name: &str, scene: &Scene, is_optional: bool, value: &mut Value) -> bool {
    let shown = value.as_str().map_or("none", |address| name_of(scene, address));
    let choices = || {
        is_optional
            .then(|| choice("none", Value::Null))
            .into_iter()
            .chain(entities(scene).map(|it| choice(&it.name, it.value.into())))
    };
    let (response, chosen) = widgets::picker(ui, field(ui, icon::CROSSHAIR, shown), choices);
    let dropped = dropped::<Dragged>(&widgets::named(response, name), |_| true).map(|row| row.address.clone().into());
    replace(value, chosen.or(dropped))
}

pub(super) fn asset(
    ui: &mut Ui,
    name: &str,
    assets: &[AssetInfo],
    (kind, may_be_inline): (AssetKind, bool),
    value: &mut Value,
) -> bool {
    let fits = |asset: &Reference| {
        !asset.is_folder() && (asset.kind().is_some() || kind == AssetKind::Any) && asset.clone().of_kind(kind).is_ok()
    };
    let reference = value.as_str().filter(|text| !text.is_empty()).map(Reference::from_canonical);
    let (glyph, shown) = match &reference {
        Some(asset) => (widgets::icon_of(asset), asset.as_str()),
        None if value.is_object() => (icon::SLIDERS, "its own"),
        None => (icon::CIRCLE_DASHED, "none"),
    };
    let mut special = vec![choice("none", "".into())];
    if may_be_inline && !value.is_object() {
        special.push(choice("one of its own", json!({})));
    }
    let choices = || {
        special.into_iter().chain(
            assets.iter().map(|it| &it.path).filter(|it| fits(it)).map(|it| choice(it.as_str(), it.as_str().into())),
        )
    };
    let (response, chosen) = widgets::picker(ui, field(ui, glyph, shown), choices);
    let dropped = dropped(&widgets::named(response, name), fits).map(|asset| asset.as_str().into());
    replace(value, chosen.or(dropped))
}
