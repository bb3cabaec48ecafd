//! Conversions between the JSON of scene files and the numbers and colours that the editor works with.

use bevy::prelude::*;
use maquette_core::{
    schema::{Colour, Schema, TypeRef},
    value,
};
use serde_json::Value;

/// A number as JSON, in its shortest spelling.
pub(crate) fn number(value: impl Into<f64> + ToString + Copy) -> Value {
    // This also turns a negative zero into `0`.
    if value.into() == 0.0 {
        return 0.into();
    }
    value.to_string().parse().unwrap_or(0.into())
}

/// Numbers as a person would write them, without the noise of the arithmetic.
pub(crate) fn numbers<const N: usize>(all: [f32; N]) -> serde_json::Value {
    let digits = if N == 4 { 1e6 } else { 1e4 };
    all.into_iter().map(|number| self::number(((f64::from(number) * digits).round() / digits) as f32)).collect()
}

pub(crate) fn default_of(schema: &Schema, ty: TypeRef) -> Value {
    value::default_json(schema, ty).unwrap_or_default()
}

/// The colour that a value holds, or `None` if a picker cannot show it, such as a glow brighter than white.
pub(crate) fn colour_of(space: Colour, value: &Value) -> Option<Srgba> {
    let channels = |of: &Value| {
        let numbers: Vec<f32> = of.as_object()?.values().filter_map(|it| Some(it.as_f64()? as f32)).collect();
        <[f32; 4]>::try_from(numbers).ok()
    };
    let colour = match (space, value) {
        (_, Value::String(hex)) => Srgba::hex(hex).ok()?,
        (Colour::Any, _) => {
            return [("Srgba", Colour::Srgb), ("LinearRgba", Colour::Linear)]
                .into_iter()
                .find_map(|(name, space)| colour_of(space, value.get(name)?));
        }
        (Colour::Srgb, _) => Srgba::from_f32_array(channels(value)?),
        (Colour::Linear, _) => LinearRgba::from_f32_array(channels(value)?).into(),
    };
    colour.to_f32_array().iter().all(|channel| (0.0..1.001).contains(channel)).then_some(colour)
}

/// A colour as hex digits, or `None` if those would round it.
pub(crate) fn exact_hex(space: Colour, value: &Value) -> Option<String> {
    let is_byte = |channel: &f32| (channel * 255.0 - (channel * 255.0).round()).abs() < 1e-3;
    colour_of(space, value)
        .filter(|colour| colour.to_f32_array().iter().all(is_byte))
        .map(|it| it.to_hex().to_lowercase())
}
