//! Goes between the spellings of one value: short and long, whole and written, version 1 and version 2.

use serde_json::{Value, json};

use super::{
    Below,
    cut::{Cut, Shape},
    holds_object, raise,
};
use crate::{
    format::REPLACE,
    json::parse,
    types::{Kind, Scalar, Schema, Spelling, TypeRef},
    value::{
        Dialect, Standalone, complete, encode, quaternion_of_degrees,
        spelling::{is_float_vector, radians},
        to_json,
    },
};

/// The whole value that results from one in the whole spelling and the defaults. `None` if it is faulty, or names an
/// entity.
pub(super) fn completed(schema: &Schema, ty: TypeRef, value: &Value) -> Option<Value> {
    let parsed = parse(&value.to_string()).ok()?;
    let mut packed = Vec::new();
    let outcome = encode(schema, ty, parsed.tape.root(), Dialect::Whole, &mut packed, &mut Standalone);
    if !(outcome.has_value && outcome.is_clean) {
        return None;
    }
    let mut whole = Vec::new();
    complete(schema, ty, schema[ty].default_value(), &packed, &mut whole);
    Some(to_json(schema, ty, &whole, &mut |_| None))
}

/// What a short spelling stands for, such as the channels of `"#ff8800"`. `None` if `value` is none.
pub(super) fn expanded(schema: &Schema, ty: TypeRef, value: &Value) -> Option<Value> {
    let ty = schema.inside_options(ty);
    if let Kind::Array(_, len) = schema[ty].kind {
        return (value.is_number() && is_float_vector(schema, ty)).then(|| vec![value.clone(); len as usize].into());
    }
    let has_short_spelling = schema[ty].colour.is_some() || schema[ty].spelling.is_some();
    // A faulty spelling is left as it is, for the check of the file to report.
    if has_short_spelling && !value.is_object() { completed(schema, ty, value) } else { None }
}

/// A whole value, written so that nothing shows through it.
pub fn raised(schema: &Schema, ty: TypeRef, whole: &Value) -> Value {
    let mut written = whole.clone();
    raise(schema, ty, &mut written, Below::Anything);
    written
}

/// Undoes [`raise`]. `None` if version 1 cannot say the same, as for a patch of one key.
pub fn lower(schema: &Schema, ty: TypeRef, written: &Value, below: Below) -> Option<Value> {
    let lowered = without_escapes(schema, ty, written);
    let says_the_same = |below| {
        let mut again = lowered.clone();
        raise(schema, ty, &mut again, below);
        again == *written
    };
    (says_the_same(below) || says_the_same(Below::Anything)).then_some(lowered)
}

/// A written value with no `$replace`, and with plain keys in its maps.
pub(super) fn without_escapes(schema: &Schema, ty: TypeRef, written: &Value) -> Value {
    let shape = Shape::of(schema, ty);
    if !holds_object(written) {
        return written.clone();
    }
    if let Shape::Inline(of) = shape {
        return without_escapes(schema, of, written.get(REPLACE).unwrap_or(written));
    }
    let Some(mut cut) = Cut::of(schema, ty, written) else { return written.clone() };
    for piece in &mut cut.pieces {
        if let Some(ty) = shape.type_at(schema, &piece.step) {
            piece.value = without_escapes(schema, ty, &piece.value);
        }
    }
    if !matches!(shape, Shape::Map { .. }) {
        return cut.join();
    }
    let plain = |key: &Value| {
        let key = key.as_str().unwrap_or_default();
        crate::format::unescape_key(key).unwrap_or(key).to_owned()
    };
    cut.pieces.into_iter().map(|piece| (plain(&piece.key), piece.value)).collect()
}

/// Spells the numbers in `new` as `old`, the value that it is to be merged into, spells them. Other rotations are
/// written in degrees. Either is done only where it is exact.
pub fn respell(schema: &Schema, ty: TypeRef, new: &mut Value, old: Option<&Value>) {
    let ty = schema.inside_options(ty);
    let kind = &schema[ty].kind;
    let is_double = |ty: TypeRef| matches!(schema[ty].kind, Kind::Scalar(Scalar::F64));
    let short = match (kind, &mut *new) {
        (_, Value::Array(_)) if schema[ty].spelling == Some(Spelling::Quaternion) => {
            in_degrees(new, kind.item_at(0).is_some_and(is_double)).filter(|_| !old.is_some_and(Value::is_array))
        }
        (Kind::Array(_, len), Value::Array(axes)) if old.is_some_and(Value::is_number) => {
            let is_uniform = axes.len() == *len as usize && axes.iter().all(|it| it.is_number() && *it == axes[0]);
            axes.first().filter(|_| is_uniform).cloned()
        }
        (Kind::Scalar(Scalar::F32 | Scalar::F64), Value::Number(number))
            if old.and_then(Value::as_str).and_then(radians).is_some() =>
        {
            let number = number.as_f64().unwrap_or(f64::NAN);
            let degrees = rounded_degrees(number);
            is_same(degrees.to_radians(), number, is_double(ty)).then(|| format!("{degrees}deg").into())
        }
        (Kind::Struct(_) | Kind::Enum(_), Value::Object(members)) => {
            for (name, inner) in members {
                let mut written = old.and_then(Value::as_object).into_iter().flatten();
                let old = written.find(|(key, _)| kind.present_name(key) == kind.present_name(name));
                if let Some(ty) = kind.type_at(name) {
                    respell(schema, ty, inner, old.map(|(_, old)| old));
                }
            }
            None
        }
        _ => None,
    };
    if let Some(short) = short {
        *new = short;
    }
}

fn rounded_degrees(radians: f64) -> f64 {
    // Adding zero turns a negative zero into `0`.
    (radians.to_degrees() * 100.0).round() / 100.0 + 0.0
}

fn is_same(a: f64, b: f64, is_double: bool) -> bool {
    if is_double { a == b } else { a as f32 == b as f32 }
}

/// The `degrees` that give just these four numbers.
fn in_degrees(quaternion: &Value, is_double: bool) -> Option<Value> {
    let parts @ [x, y, z, w]: [f64; 4] = serde_json::from_value(quaternion.clone()).ok()?;
    let sine_of_pitch = 2.0 * (w * x - y * z);
    let angles = if sine_of_pitch.abs() > 0.999_999 {
        // Straight up or down, yaw and roll turn about the same axis.
        let yaw = (2.0 * (w * y - x * z)).atan2(1.0 - 2.0 * (y * y + z * z));
        [std::f64::consts::FRAC_PI_2.copysign(sine_of_pitch), yaw, 0.0]
    } else {
        let yaw = (2.0 * (x * z + w * y)).atan2(1.0 - 2.0 * (x * x + y * y));
        let roll = (2.0 * (x * y + w * z)).atan2(1.0 - 2.0 * (x * x + z * z));
        [sine_of_pitch.asin(), yaw, roll]
    };
    let degrees = angles.map(rounded_degrees);
    let is_exact = quaternion_of_degrees(degrees).into_iter().zip(parts).all(|(a, b)| is_same(a, b, is_double));
    let number = |angle: f64| if angle.fract() == 0.0 { json!(angle as i64) } else { json!(angle) };
    is_exact.then(|| json!({ "degrees": degrees.map(number) }))
}
