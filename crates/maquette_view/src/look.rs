//! Aims cameras and lights without a quaternion.

use bevy::prelude::*;
use maquette::Doc;

/// Keeps an entity facing a point, which counts from its parent as its translation does.
#[derive(Component, Reflect, Clone, Copy, Debug, Default, PartialEq)]
#[reflect(Component, Default, Clone, @Doc("Keeps the entity facing a point in its parent's space."))]
#[require(Transform)]
#[type_path = "maquette"]
pub struct LookAt(pub Vec3);

type Outdated = Or<(Changed<LookAt>, Changed<Transform>)>;

pub(crate) fn turn(mut lookers: Query<(&LookAt, &mut Transform), Outdated>) {
    for (point, mut transform) in &mut lookers {
        let turned = transform.looking_at(point.0, Vec3::Y);
        transform.set_if_neq(turned);
    }
}
