//! Where entities are in space, for moving one to another parent without moving it in the world.

use glam::{DAffine3, DQuat, DVec3};
use maquette_core::{
    Report, Row, Scene,
    schema::{Kind, TRANSFORM_PATH},
    value::Reader,
};
use serde_json::{Map, Value};

/// A `Transform`, in double precision so that a chain of parents adds no error of its own.
#[derive(Clone, Copy)]
struct Transform {
    translation: DVec3,
    rotation: DQuat,
    scale: DVec3,
}

impl Transform {
    const IDENTITY: Self = Self { translation: DVec3::ZERO, rotation: DQuat::IDENTITY, scale: DVec3::ONE };

    /// An entity's own `Transform`, if it has one.
    fn of(scene: &Scene, row: Row) -> Option<Self> {
        let schema = scene.schema();
        let definition = schema.find(TRANSFORM_PATH)?;
        let Kind::Struct(fields) = &schema[schema[definition].ty].kind else { return None };
        let whole = scene.whole(row, definition)?;
        let mut reader = Reader::new(&whole);
        let mask = reader.mask(fields.len());
        let mut transform = Self::IDENTITY;
        for (_, field) in fields.iter().enumerate().filter(|(index, _)| mask.has(*index)) {
            let mut numbers = Reader::new(reader.value(schema, field.ty));
            let next = |_| f64::from(f32::from_le_bytes(numbers.array()));
            match &*field.name {
                "translation" => transform.translation = DVec3::from_array(std::array::from_fn(next)),
                "rotation" => transform.rotation = DQuat::from_array(std::array::from_fn(next)),
                "scale" => transform.scale = DVec3::from_array(std::array::from_fn(next)),
                _ => {}
            }
        }
        Some(transform)
    }

    fn affine(self) -> DAffine3 {
        DAffine3::from_scale_rotation_translation(self.scale, self.rotation.normalize(), self.translation)
    }
}

/// From an entity's space to the scene's.
pub fn scene_space(scene: &Scene, row: Row) -> DAffine3 {
    let transforms = scene.self_and_ancestors(row).filter_map(|at| Transform::of(scene, at));
    transforms.fold(DAffine3::IDENTITY, |below, transform| transform.affine() * below)
}

/// The patch for the `Transform` of an entity that goes from one parent to another, if it needs one to stay put.
pub(super) fn to_stay_in_place(scene: &Scene, row: Row, from: Row, to: Row) -> Result<Option<Value>, Report> {
    const NEGLIGIBLE: f64 = 1e-6;
    let old = Transform::of(scene, row).unwrap_or(Transform::IDENTITY);
    let change = scene_space(scene, to).inverse() * scene_space(scene, from);
    let (scale, rotation, translation) = if change.matrix3.abs_diff_eq(DAffine3::IDENTITY.matrix3, 1e-12) {
        (old.scale, old.rotation, old.translation + change.translation)
    } else {
        (change * old.affine()).to_scale_rotation_translation()
    };
    if !(scale.is_finite() && rotation.is_finite() && translation.is_finite()) {
        return Err(Report::invalid_call(
            "the entity cannot stay in place, as it or its new parent has a scale of zero",
            "leave out `keep_world`",
        ));
    }
    let rotation = if rotation.dot(old.rotation) < 0.0 { -rotation.normalize() } else { rotation.normalize() };
    let fields = [
        ("translation", &old.translation.to_array()[..], &translation.to_array()[..]),
        ("rotation", &old.rotation.to_array(), &rotation.to_array()),
        ("scale", &old.scale.to_array(), &scale.to_array()),
    ];
    // A number goes by way of its text, so that it is as short as an `f32` allows.
    let to_json = |number: &f64| {
        let rounded = if number.abs() < NEGLIGIBLE { 0.0 } else { *number as f32 };
        rounded.to_string().parse::<Value>().unwrap_or_default()
    };
    let mut patch = Map::new();
    for (name, old, new) in fields {
        if old.iter().zip(new).any(|(old, new)| (old - new).abs() > NEGLIGIBLE) {
            patch.insert(name.into(), new.iter().map(to_json).collect());
        }
    }
    Ok((!patch.is_empty()).then(|| patch.into()))
}
