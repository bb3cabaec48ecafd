//! The widgets for values that fit on one row. Each gives whether it has changed its value.

use bevy::prelude::*;
use egui::{DragValue, TextEdit, Ui, vec2};
use maquette_core::schema::Scalar;
use serde_json::Value;

use crate::{theme, values, widgets};

/// The largest number that a drag, which counts in `f64`, holds exactly.
const EXACT: f64 = 9e15;

pub(super) fn scalar(ui: &mut Ui, name: &str, scalar: Scalar, value: &mut Value) -> bool {
    use Scalar::*;
    match scalar {
        Bool => match value {
            Value::Bool(flag) => widgets::named(ui.checkbox(flag, ""), name).changed(),
            _ => json(ui, name, value),
        },
        I8 | I16 | I32 | I64 | U8 | U16 | U32 | U64 => {
            number(ui, name, scalar, value, |new| (new.round() as i64).into())
        }
        F32 => number(ui, name, scalar, value, |new| values::number(new as f32)),
        F64 => number(ui, name, scalar, value, values::number),
    }
}

fn number(ui: &mut Ui, name: &str, scalar: Scalar, value: &mut Value, to_json: fn(f64) -> Value) -> bool {
    let Some(old) = value.as_f64().filter(|number| number.abs() < EXACT) else { return json(ui, name, value) };
    // A long number is rounded to fit. While a field is typed into, or is about to be, it must show all its digits.
    let is_typing = ui.memory(|memory| memory.focused().is_some())
        || ui.input(|input| input.key_pressed(egui::Key::Tab))
        || (ui.input(|input| input.pointer.any_released()) && ui.rect_contains_pointer(ui.max_rect()));
    let mut number = old;
    let room = if is_typing { usize::MAX } else { (ui.available_width() / 8.0) as usize };
    let drag = DragValue::new(&mut number).clamp_existing_to_range(false);
    let drag = match scalar.bounds() {
        Some((least, most)) => {
            drag.range((least as f64).max(-EXACT)..=(most as f64).min(EXACT)).max_decimals(0).speed(0.2)
        }
        None => drag.speed((old.abs() / 200.0).max(0.01)).custom_formatter(|number, _| {
            let mut text = if scalar == Scalar::F32 { (number as f32).to_string() } else { number.to_string() };
            if let Some(point) = text.find('.')
                && text.len() > room
            {
                text = format!("{number:.*}", room.saturating_sub(point + 1));
            }
            text
        }),
    };
    let response = widgets::named(ui.add_sized(vec2(ui.available_width(), theme::ROW), drag), name);
    let has_changed = response.changed() && number != old && number.is_finite();
    if has_changed {
        *value = to_json(number);
    }
    has_changed
}

/// Shows numbers side by side. Gives the index of the one that has changed.
pub(super) fn vector(ui: &mut Ui, name: &str, of: Scalar, value: &mut Value) -> Option<usize> {
    let items = value.as_array_mut()?;
    ui.spacing_mut().item_spacing.x = 3.0;
    ui.spacing_mut().button_padding.x = 2.0;
    let size = vec2((ui.available_width() + 3.0) / items.len() as f32 - 3.0, theme::ROW);
    let mut changed = None;
    for (axis, item) in items.iter_mut().enumerate() {
        let (_, cell) = ui.allocate_space(size);
        let mut inside = ui.new_child(egui::UiBuilder::new().id_salt(axis).max_rect(cell));
        inside.shrink_clip_rect(cell);
        if scalar(&mut inside, &format!("{name}.{}", ["x", "y", "z", "w"][axis % 4]), of, item) {
            changed = Some(axis);
        }
        if let Some(&colour) = theme::AXES.get(axis) {
            ui.painter().rect_filled(cell.with_max_x(cell.left() + 2.0).shrink2(vec2(0.0, 3.0)), 1, colour);
        }
    }
    changed
}

/// Shows a quaternion as degrees around X, Y and Z. Typed angles stay as they are while they give the same rotation.
/// Gives whether it has changed, and if so the degrees.
pub(super) fn rotation(ui: &mut Ui, name: &str, value: &mut Value) -> (bool, Option<Value>) {
    let Ok(rotation) = serde_json::from_value(value.clone()).map(Quat::from_array) else {
        return (json(ui, name, value), None);
    };
    let id = ui.id().with("degrees");
    let (y, x, z) = rotation.normalize().to_euler(EulerRot::YXZ);
    let typed =
        ui.data(|data| data.get_temp::<(Value, Value)>(id)).filter(|(of, _)| maquette_core::document::same(of, value));
    let rounded = || [x, y, z].map(|angle| values::number((angle.to_degrees() * 100.0).round() / 100.0)).into();
    let mut degrees = typed.map_or_else(rounded, |(_, degrees)| degrees);
    let has_changed = vector(ui, name, Scalar::F32, &mut degrees).is_some();
    if has_changed && let Ok([x, y, z]) = serde_json::from_value::<[f32; 3]>(degrees.clone()) {
        *value =
            values::numbers(Quat::from_euler(EulerRot::YXZ, y.to_radians(), x.to_radians(), z.to_radians()).to_array());
        ui.data_mut(|data| data.insert_temp(id, (value.clone(), degrees.clone())));
    }
    (has_changed, has_changed.then_some(degrees))
}

pub(super) fn text(ui: &mut Ui, name: &str, value: &mut Value) -> bool {
    let mut text = value.as_str().unwrap_or_default().to_owned();
    let field = if text.contains('\n') {
        TextEdit::multiline(&mut text).desired_rows(2)
    } else {
        TextEdit::singleline(&mut text)
    };
    let has_changed = widgets::named(ui.add(field.desired_width(ui.available_width())), name).changed();
    if has_changed {
        *value = text.into();
    }
    has_changed
}

/// Stores a new value if there is one, and gives whether there was.
pub(super) fn replace(value: &mut Value, new: Option<Value>) -> bool {
    let Some(new) = new else { return false };
    *value = new;
    true
}

/// A text field whose content counts only while it can be read.
fn typed<T>(ui: &mut Ui, name: &str, initial: String, read: impl Fn(&str) -> Option<T>) -> Option<T> {
    let id = ui.id().with("typed");
    let mut text = ui.data(|data| data.get_temp(id)).unwrap_or(initial);
    let colour = read(&text).is_none().then_some(theme::ERROR);
    let field = TextEdit::singleline(&mut text)
        .font(egui::TextStyle::Monospace)
        .text_color_opt(colour)
        .desired_width(ui.available_width());
    let response = widgets::named(ui.add(field), name);
    let new = if response.changed() { read(&text) } else { None };
    let is_typing = response.has_focus();
    ui.data_mut(|data| {
        if is_typing {
            data.insert_temp(id, text);
        } else {
            data.remove::<String>(id);
        }
    });
    new
}

pub(super) fn json(ui: &mut Ui, name: &str, value: &mut Value) -> bool {
    let new = typed(ui, name, value.to_string(), |text| serde_json::from_str(text).ok());
    replace(value, new)
}

pub(super) fn colour(ui: &mut Ui, name: &str, colour: Srgba, value: &mut Value) -> bool {
    let mut bytes = colour.to_u8_array();
    let is_picked =
        widgets::named(ui.color_edit_button_srgba_unmultiplied(&mut bytes), &format!("Pick {name}")).changed();
    let hex = |colour: Srgba| colour.to_hex().to_lowercase();
    let new =
        typed(ui, name, hex(colour), |text| Srgba::hex(text).ok()).or(is_picked.then(|| Srgba::from_u8_array(bytes)));
    replace(value, new.map(|new| hex(new).into()))
}
