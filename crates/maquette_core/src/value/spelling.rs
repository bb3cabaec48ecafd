//! The shorter ways in which people write numbers, vectors, rotations, durations and lengths.

use std::time::Duration;

use super::{Context, FieldPath, encode::Encoder};
use crate::{
    Code, Diagnostic,
    json::Json,
    types::{Field, Kind, Scalar, Schema, Spelling, TypeRef},
};

/// The radians of an angle such as `"90deg"`.
pub(super) fn radians(text: &str) -> Option<f64> {
    let degrees: f64 = text.strip_suffix("deg")?.trim_end().parse().ok()?;
    degrees.is_finite().then(|| degrees.to_radians())
}

/// Whether one number can stand for all axes of a type.
pub(crate) fn is_float_vector(schema: &Schema, ty: TypeRef) -> bool {
    let Kind::Array(item, 2..=4) = schema[ty].kind else { return false };
    schema[ty].spelling.is_none() && matches!(schema[item].kind, Kind::Scalar(Scalar::F32 | Scalar::F64))
}

/// The quaternion of turns in degrees about X, Y and Z, applied as yaw, pitch and roll.
pub fn quaternion_of_degrees(degrees: [f64; 3]) -> [f64; 4] {
    let [(sx, cx), (sy, cy), (sz, cz)] = degrees.map(|angle| (angle.to_radians() / 2.0).sin_cos());
    let quaternion = [
        cy * sx * cz + sy * cx * sz,
        sy * cx * cz - cy * sx * sz,
        cy * cx * sz - sy * sx * cz,
        cy * cx * cz + sy * sx * sz,
    ];
    // The cosine of a right angle comes out a hair from zero.
    quaternion.map(|part| if part.abs() < 1e-15 { 0.0 } else { part })
}

/// The units of a length, each with the variant that it stands for.
const UNITS: [(&str, &str); 8] = [
    ("px", "Px"),
    ("%", "Percent"),
    ("vw", "Vw"),
    ("vh", "Vh"),
    ("vmin", "VMin"),
    ("vmax", "VMax"),
    ("rem", "Rem"),
    ("em", "Em"),
];

/// The variant and the number of a length such as `8` or `"50%"`.
fn measure(json: Json) -> Option<(&'static str, f32)> {
    let (variant, number) = match json.as_str() {
        None => ("Px", json.as_number()? as f32),
        Some(text) => UNITS
            .into_iter()
            .find_map(|(unit, variant)| Some((variant, text.strip_suffix(unit)?.trim_end().parse().ok()?)))?,
    };
    number.is_finite().then_some((variant, number))
}

/// The position of the variant of a length that holds a number in this unit.
fn unit_index(schema: &Schema, ty: TypeRef, name: &str) -> Option<usize> {
    let Kind::Enum(variants) = &schema[ty].kind else { return None };
    let index = variants.iter().position(|variant| variant.name == name)?;
    matches!(schema[variants[index].payload?].kind, Kind::Scalar(Scalar::F32)).then_some(index)
}

fn auto_index(schema: &Schema, length: TypeRef) -> Option<usize> {
    let Kind::Enum(variants) = &schema[length].kind else { return None };
    variants.iter().position(|it| it.name == "Auto" && it.payload.is_none())
}

/// The position of a font's variant `Generic`, and the type that it holds.
pub(crate) fn generic_font(schema: &Schema, ty: TypeRef) -> Option<(usize, TypeRef)> {
    let Kind::Enum(variants) = &schema[ty].kind else { return None };
    let index = variants.iter().position(|variant| variant.name == "Generic")?;
    Some((index, variants[index].payload?))
}

/// The shape that a spelling needs, in words, if the type has another.
pub(crate) fn missing_shape(schema: &Schema, ty: TypeRef, spelling: Spelling) -> Option<&'static str> {
    let kind = &schema[ty].kind;
    let is_float = |item: &TypeRef| matches!(schema[*item].kind, Kind::Scalar(Scalar::F32 | Scalar::F64));
    let is_length = |ty: TypeRef| schema[ty].spelling == Some(Spelling::Length);
    let (fits, shape) = match spelling {
        Spelling::Quaternion => (matches!(kind, Kind::Array(item, 4) if is_float(item)), "an array of four floats"),
        Spelling::Direction | Spelling::Matrix => {
            (matches!(kind, Kind::Array(item, _) if is_float(item)), "an array of floats")
        }
        Spelling::Duration => (matches!(kind, Kind::Any), "the type `any`"),
        Spelling::Length => (unit_index(schema, ty, "Px").is_some(), "an enum with the variant `\"Px\": \"f32\"`"),
        Spelling::Sides => {
            let is_side = |it: &Field| is_length(it.ty) || schema[it.ty].spelling == Some(Spelling::Corner);
            (matches!(kind, Kind::Struct(fields) if fields.iter().all(is_side)), "a struct of lengths or corners")
        }
        Spelling::Corner => {
            let fits =
                matches!(kind, Kind::Struct(fields) if fields.len() == 2 && fields.iter().all(|it| is_length(it.ty)));
            (fits, "a struct of two lengths")
        }
        Spelling::Font => (generic_font(schema, ty).is_some(), "an enum with a variant `Generic` that holds a value"),
        Spelling::Sweep => {
            let is_filter = |it: &Field| it.name == "filter" && matches!(schema[it.ty].kind, Kind::Scalar(Scalar::U8));
            (matches!(kind, Kind::Struct(fields) if fields.iter().any(is_filter)), "a struct with `\"filter\": \"u8\"`")
        }
    };
    (!fits).then_some(shape)
}

impl<C: Context> Encoder<'_, C> {
    /// A value of a type that has a spelling of its own.
    pub(super) fn spelled(&mut self, ty: TypeRef, spelling: Spelling, json: Json, path: &FieldPath) -> Option<()> {
        match spelling {
            Spelling::Quaternion => self.quaternion(ty, json, path),
            Spelling::Direction => self.direction(ty, json, path),
            Spelling::Matrix => self.by_kind(ty, json, path),
            Spelling::Duration => self.duration(json, path),
            // An object is the type's own spelling.
            Spelling::Length | Spelling::Sides if json.members().is_some() => self.by_kind(ty, json, path),
            Spelling::Length => self.length(ty, json, path),
            Spelling::Sides => self.sides(ty, json, path),
            Spelling::Corner => self.corner(ty, json, path),
            Spelling::Font => self.font(ty, json, path),
            Spelling::Sweep => self.sweep(ty, json, path),
        }
    }

    fn duration(&mut self, json: Json, path: &FieldPath) -> Option<()> {
        let duration = match json.as_number() {
            Some(seconds) => Duration::try_from_secs_f64(seconds).ok(),
            None => serde_json::from_value(json.to_value()).ok(),
        };
        let duration = duration.or_else(|| self.expected(json, path, "seconds from 0 on, like 1.5"))?;
        // As serde writes it, so that equal durations have equal bytes.
        self.out.text(&format!("{{\"secs\":{},\"nanos\":{}}}", duration.as_secs(), duration.subsec_nanos()));
        Some(())
    }

    fn length(&mut self, ty: TypeRef, json: Json, path: &FieldPath) -> Option<()> {
        let schema = self.schema;
        if let Some((variant, number)) = measure(json)
            && let Some(index) = unit_index(schema, ty, variant)
        {
            self.out.count(index);
            self.out.raw(&number.to_le_bytes());
            return Some(());
        }
        if json.as_str().is_some_and(|name| schema[ty].kind.member(name).is_some()) {
            return self.by_kind(ty, json, path);
        }
        if json.as_str() == Some("auto")
            && let Some(index) = auto_index(schema, ty)
        {
            self.out.count(index);
            return Some(());
        }
        self.expected(json, path, "a length, like 8, \"50%\" or \"auto\"")
    }

    fn sides(&mut self, ty: TypeRef, json: Json, path: &FieldPath) -> Option<()> {
        let schema = self.schema;
        let Kind::Struct(sides) = &schema[ty].kind else { return self.by_kind(ty, json, path) };
        let mask = self.out.mask(sides.len());
        for (index, side) in sides.iter().enumerate() {
            self.out.mark(mask, index);
            self.value(side.ty, json, path)?;
        }
        Some(())
    }

    fn corner(&mut self, ty: TypeRef, json: Json, path: &FieldPath) -> Option<()> {
        let schema = self.schema;
        let Kind::Struct(radii) = &schema[ty].kind else { return self.by_kind(ty, json, path) };
        // A length may be an object too, such as `{ "Px": 8 }`.
        let is_length = json.members().is_none_or(|mut members| {
            members.next().is_some_and(|(name, ..)| schema[radii[0].ty].kind.member(name).is_some())
        });
        if !is_length {
            return self.by_kind(ty, json, path);
        }
        let mask = self.out.mask(radii.len());
        self.out.mark(mask, 0);
        self.value(radii[0].ty, json, path)?;
        if let Some(auto) = auto_index(schema, radii[1].ty) {
            self.out.mark(mask, 1);
            self.out.count(auto);
        }
        Some(())
    }

    fn font(&mut self, ty: TypeRef, json: Json, path: &FieldPath) -> Option<()> {
        let schema = self.schema;
        if let Some((index, family)) = generic_font(schema, ty)
            && json.as_str().is_some_and(|name| schema[family].kind.member(name).is_some())
        {
            self.out.count(index);
            return self.value(family, json, path);
        }
        self.by_kind(ty, json, path)
    }

    fn sweep(&mut self, ty: TypeRef, json: Json, path: &FieldPath) -> Option<()> {
        const FORMER: [&str; 3] = ["include_dynamic", "linear_threshold", "angular_threshold"];
        /// The bits of avian's `CcdFilter`.
        const DYNAMIC: u8 = 1;
        const KINEMATIC_AND_STATIC: u8 = 6;

        let schema = self.schema;
        let is_former = |(name, ..): (&str, _, _)| FORMER.contains(&name);
        let Kind::Struct(fields) = &schema[ty].kind else { return self.by_kind(ty, json, path) };
        let Some(members) = json.members().filter(|members| members.clone().any(is_former)) else {
            return self.by_kind(ty, json, path);
        };
        for (name, key, value) in members {
            if !FORMER.contains(&name) && schema[ty].kind.member(name).is_none() {
                return self.by_kind(ty, json, path);
            }
            if name != FORMER[0] && FORMER.contains(&name) && value.as_number() != Some(0.0) {
                let retired = Diagnostic::warning(Code::UnknownField, format!("avian no longer has `{name}`"));
                self.fail::<()>(
                    key,
                    path,
                    retired.with_consequence("it has no effect").hint("set `threshold` instead"),
                );
            }
        }
        let mask = self.out.mask(fields.len());
        for (index, field) in fields.iter().enumerate() {
            if let Some(value) = json.get(&field.name) {
                self.value(field.ty, value, &FieldPath::Name(path, &field.name))?;
            } else if let Some(flag) = json.get(FORMER[0]).filter(|_| field.name == "filter") {
                let includes_dynamic = flag.as_bool().or_else(|| self.expected(flag, path, "true or false"))?;
                self.out.raw(&[KINEMATIC_AND_STATIC | if includes_dynamic { DYNAMIC } else { 0 }]);
            } else {
                continue;
            }
            self.out.mark(mask, index);
        }
        Some(())
    }

    fn direction(&mut self, ty: TypeRef, json: Json, path: &FieldPath) -> Option<()> {
        let start = self.out.position();
        self.by_kind(ty, json, path)?;
        let axes: Vec<f64> = json.items()?.map(|axis| axis.as_number().unwrap_or(f64::NAN)).collect();
        let length = axes.iter().map(|axis| axis * axis).sum::<f64>().sqrt();
        if !length.is_normal() {
            return self.expected(json, path, "a direction, which has a length");
        }
        // What has been a direction before keeps its bits.
        if (length - 1.0).abs() > 1e-4 {
            self.out.rewind(start);
            self.floats(ty, axes.iter().map(|axis| axis / length));
        }
        Some(())
    }

    /// Appends the items of an array of floats of either size.
    fn floats(&mut self, array: TypeRef, items: impl IntoIterator<Item = f64>) {
        let item = self.schema[array].kind.item_at(0);
        let is_double = item.is_some_and(|it| matches!(self.schema[it].kind, Kind::Scalar(Scalar::F64)));
        for item in items {
            if is_double { self.out.raw(&item.to_le_bytes()) } else { self.out.raw(&(item as f32).to_le_bytes()) }
        }
    }

    fn quaternion(&mut self, ty: TypeRef, json: Json, path: &FieldPath) -> Option<()> {
        let Some(members) = json.members() else {
            let start = self.out.position();
            self.by_kind(ty, json, path)?;
            self.check_length(start, json, path);
            return Some(());
        };
        let Some(degrees) = json.get("degrees").filter(|_| members.len() == 1) else {
            return self.expected(json, path, "a whole rotation, like { \"degrees\": [0, 90, 0] } or [0, 0, 0, 1]");
        };
        let mut angles = [0.0; 3];
        let written: Vec<Json> = degrees.items().map_or_else(|| vec![degrees], Iterator::collect);
        if degrees.items().is_some_and(|items| items.len() != angles.len()) {
            return self.expected(degrees, path, "degrees about x, y and z, or one number for z");
        }
        for (angle, json) in angles.iter_mut().rev().zip(written.into_iter().rev()) {
            *angle = json.as_number().or_else(|| self.expected(json, path, "a number of degrees"))?;
        }
        self.floats(ty, quaternion_of_degrees(angles));
        Some(())
    }

    /// Warns if the four numbers from `start` on are no rotation. Mostly they were meant as degrees.
    fn check_length(&mut self, start: usize, json: Json, path: &FieldPath) {
        let packed = self.out.since(start);
        let squared: f64 = match packed.len() {
            16 => packed.as_chunks().0.iter().map(|part| f64::from(f32::from_le_bytes(*part)).powi(2)).sum(),
            _ => packed.as_chunks().0.iter().map(|part| f64::from_le_bytes(*part).powi(2)).sum(),
        };
        if !(0.99 * 0.99..=1.01 * 1.01).contains(&squared) {
            let message = format!("a rotation is a quaternion of length 1, and this has length {:.3}", squared.sqrt());
            let warning = Diagnostic::warning(Code::InvalidValue, message);
            self.fail::<()>(json, path, warning.hint("for angles, write `{ \"degrees\": [x, y, z] }`"));
        }
    }
}
