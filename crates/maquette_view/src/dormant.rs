//! Takes bodies, colliders and cameras out of play while their process mode is `Disabled`.

use avian3d::prelude::{ColliderDisabled, RigidBody, RigidBodyDisabled};
use bevy::prelude::*;
use maquette::ProcessMode;

use crate::Collider;

/// Marks an entity that has been taken out of play. The flag says whether its camera was on.
#[derive(Component, Clone)]
pub(crate) struct Dormant(bool);

type Affected = Or<(With<Collider>, With<RigidBody>, With<Camera>)>;
type MaybeChanged =
    Or<(Changed<ProcessMode>, Changed<ChildOf>, Added<Collider>, Added<RigidBody>, Added<Camera2d>, Added<Camera3d>)>;

pub(crate) fn follow_mode(
    (changed, mut unset): (Query<Entity, MaybeChanged>, RemovedComponents<ProcessMode>),
    (modes, dormant): (Query<&ProcessMode>, Query<(), With<Dormant>>),
    (parents, children): (Query<&ChildOf>, Query<&Children>),
    mut affected: Query<(Option<&Dormant>, Option<&mut Camera>), Affected>,
    mut commands: Commands,
) {
    if dormant.is_empty() && !modes.iter().any(|mode| *mode == ProcessMode::Disabled) {
        unset.clear();
        return;
    }
    let mut seen = bevy::ecs::entity::EntityHashSet::new();
    let mut open: Vec<Entity> = changed.iter().chain(unset.read()).collect();
    while let Some(entity) = open.pop() {
        if !seen.insert(entity) {
            continue;
        }
        open.extend(children.relationship_sources::<Children>(entity));
        let Ok((dormant, camera)) = affected.get_mut(entity) else { continue };
        let mut ancestors =
            [entity].into_iter().chain(parents.iter_ancestors(entity)).filter_map(|at| modes.get(at).ok());
        match (ancestors.find(|mode| **mode != ProcessMode::Inherit) == Some(&ProcessMode::Disabled), dormant) {
            (true, None) => {
                let was_on = camera.is_some_and(|mut camera| std::mem::take(&mut camera.is_active));
                commands.entity(entity).try_insert((Dormant(was_on), ColliderDisabled, RigidBodyDisabled));
            }
            (false, Some(Dormant(was_on))) => {
                if let Some(mut camera) = camera {
                    camera.is_active |= was_on;
                }
                commands.entity(entity).try_remove::<(Dormant, ColliderDisabled, RigidBodyDisabled)>();
            }
            _ => {}
        }
    }
}
