//! Where entities are in space.

use glam::{DAffine3, DQuat, DVec3};
use maquette_core::{Report, Row, Scene, schema::TRANSFORM_PATH, value::Reader};
use serde_json::{Map, Value};

use crate::operation::refuse;

/// An entity's translation, rotation and scale. One with no `Transform` has none.
fn local(scene: &Scene, row: Row) -> Option<(DVec3, DQuat, DVec3)> {
    let whole = scene.whole(row, scene.schema().find(TRANSFORM_PATH)?)?;
    let mut reader = Reader::new(&whole);
    reader.mask(3);
    let numbers: [f64; 10] = std::array::from_fn(|_| f32::from_le_bytes(reader.array()).into());
    Some((DVec3::from_slice(&numbers), DQuat::from_slice(&numbers[3..]), DVec3::from_slice(&numbers[7..])))
}

fn affine((translation, rotation, scale): (DVec3, DQuat, DVec3)) -> DAffine3 {
    DAffine3::from_scale_rotation_translation(scale, rotation.normalize(), translation)
}

/// From an entity's space to the scene's.
pub fn scene_space(scene: &Scene, row: Row) -> DAffine3 {
    let line = scene.self_and_ancestors(row).filter_map(|at| local(scene, at));
    line.fold(DAffine3::IDENTITY, |below, local| affine(local) * below)
}

/// The patch for the `Transform` of an entity that goes from one parent to another, if it needs one to stay put.
pub(super) fn to_stay_in_place(scene: &Scene, row: Row, from: Row, to: Row) -> Result<Option<Value>, Report> {
    const NEGLIGIBLE: f64 = 1e-6;
    let old = local(scene, row).unwrap_or((DVec3::ZERO, DQuat::IDENTITY, DVec3::ONE));
    let change = scene_space(scene, to).inverse() * scene_space(scene, from);
    let (scale, rotation, translation) = match change.matrix3.abs_diff_eq(DAffine3::IDENTITY.matrix3, 1e-12) {
        true => (old.2, old.1, old.0 + change.translation),
        false => (change * affine(old)).to_scale_rotation_translation(),
    };
    if !(scale.is_finite() && rotation.is_finite() && translation.is_finite()) {
        return refuse(
            "the entity cannot stay in place, as it or its new parent has a scale of zero",
            "leave out `keep_world`",
        );
    }
    let rotation = if rotation.dot(old.1) < 0.0 { -rotation.normalize() } else { rotation.normalize() };
    let fields = [
        ("translation", &old.0.to_array()[..], &translation.to_array()[..]),
        ("rotation", &old.1.to_array(), &rotation.to_array()),
        ("scale", &old.2.to_array(), &scale.to_array()),
    ];
    // By way of its text, so that it is as short as an `f32` allows.
    let spell = |number: &f64| {
        (if number.abs() < NEGLIGIBLE { 0.0 } else { *number as f32 }).to_string().parse::<Value>().unwrap_or_default()
    };
    let changed = fields
        .into_iter()
        .filter(|(_, old, new)| old.iter().zip(*new).any(|(old, new)| (old - new).abs() > NEGLIGIBLE));
    let patch: Map<String, Value> =
        changed.map(|(name, _, new)| (name.into(), new.iter().map(spell).collect())).collect();
    Ok((!patch.is_empty()).then(|| patch.into()))
}
