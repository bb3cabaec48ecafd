//! Cubos's `Position`, `Rotation` and `Scale`, which become the fields of `Transform`.

use serde_json::Value;

/// A type's name without the engine's namespace, if it is the engine's or has none.
pub(super) fn engine_name(ty: &str) -> &str {
    ty.strip_prefix("cubos::engine::").unwrap_or(ty)
}

/// The field of `Transform` that a component is, and its whole value. `None` for another component, or another shape.
pub(super) fn field(ty: &str, value: &Value) -> Option<(&'static str, Value)> {
    match engine_name(ty) {
        "Position" => Some(("translation", vector(unwrapped(value, "vec"), &[("x", 0), ("y", 0), ("z", 0)])?)),
        "Rotation" => Some(("rotation", vector(unwrapped(value, "quat"), &[("x", 0), ("y", 0), ("z", 0), ("w", 1)])?)),
        "Scale" => Some((
            "scale",
            match unwrapped(value, "factor") {
                factor @ Value::Number(_) => Value::Array(vec![number(factor)?; 3]),
                other => vector(other, &[("x", 1), ("y", 1), ("z", 1)])?,
            },
        )),
        _ => None,
    }
}

/// Cubos may write a struct of one field as that field alone.
fn unwrapped<'a>(value: &'a Value, field: &str) -> &'a Value {
    value.as_object().filter(|members| members.len() == 1).and_then(|members| members.get(field)).unwrap_or(value)
}

fn vector(value: &Value, axes: &[(&str, u8)]) -> Option<Value> {
    let members =
        value.as_object().filter(|members| members.keys().all(|key| axes.iter().any(|(axis, _)| axis == key)))?;
    axes.iter().map(|(axis, default)| members.get(*axis).map_or(Some((*default).into()), number)).collect()
}

/// Cubos prints its `float`s as doubles. This gives the shortest spelling of the same `float`.
fn number(value: &Value) -> Option<Value> {
    let single = Some(value.as_f64()? as f32).filter(|single| single.is_finite())?;
    serde_json::from_str(&single.to_string()).ok()
}
