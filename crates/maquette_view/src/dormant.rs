//! Takes bodies, colliders and cameras out of play while their process mode is `Disabled`.

use avian3d::prelude::{ColliderDisabled, RigidBody, RigidBodyDisabled};
use bevy::prelude::*;
use maquette::ProcessMode;

use crate::Collider;

/// With whether its camera was on.
#[derive(Component, Clone)]
pub(crate) struct Dormant(bool);

type Affected = Or<(With<Collider>, With<RigidBody>, With<Camera>)>;
type Stirred =
    Or<(Changed<ProcessMode>, Changed<ChildOf>, Added<Collider>, Added<RigidBody>, Added<Camera2d>, Added<Camera3d>)>;

pub(crate) fn follow_mode(
    (stirred, mut unset): (Query<Entity, Stirred>, RemovedComponents<ProcessMode>),
    (modes, dormant): (Query<&ProcessMode>, Query<(), With<Dormant>>),
    (parents, children): (Query<&ChildOf>, Query<&Children>),
    mut affected: Query<(Option<&Dormant>, Option<&mut Camera>), Affected>,
    mut commands: Commands,
) {
    if dormant.is_empty() && !modes.iter().any(|mode| *mode == ProcessMode::Disabled) {
        return unset.clear();
    }
    let mut seen = bevy::ecs::entity::EntityHashSet::new();
    let mut open: Vec<Entity> = stirred.iter().chain(unset.read()).collect();
    while let Some(entity) = open.pop() {
        if !seen.insert(entity) {
            continue;
        }
        open.extend(children.relationship_sources::<Children>(entity));
        let Ok((dormant, camera)) = affected.get_mut(entity) else { continue };
        let mut line = [entity].into_iter().chain(parents.iter_ancestors(entity)).filter_map(|at| modes.get(at).ok());
        match (line.find(|mode| **mode != ProcessMode::Inherit) == Some(&ProcessMode::Disabled), dormant) {
            (true, None) => {
                let was_on = camera.is_some_and(|mut camera| std::mem::take(&mut camera.is_active));
                commands.entity(entity).try_insert((Dormant(was_on), ColliderDisabled, RigidBodyDisabled));
            }
            (false, Some(Dormant(was_on))) => {
                camera.into_iter().for_each(|mut camera| camera.is_active |= was_on);
                commands.entity(entity).try_remove::<(Dormant, ColliderDisabled, RigidBodyDisabled)>();
            }
            _ => {}
        }
    }
}
