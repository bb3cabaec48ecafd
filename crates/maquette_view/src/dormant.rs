//! Takes bodies, colliders and cameras out of play while their process mode is `Disabled`.

use avian3d::prelude::{Collider as AvianCollider, ColliderDisabled, RigidBody, RigidBodyDisabled};
use bevy::prelude::*;
use maquette::{AppScenes, Derives, ProcessMode};

use crate::Collider;

/// Marks an entity that has been taken out of play.
#[derive(Component, Clone)]
pub(crate) struct Dormant;

// Each of these marks one thing that was switched off here, and not by the game. So it is switched on again, and saves
// leave it as it was before.
#[derive(Component, Clone)]
struct CameraOff;
#[derive(Component, Clone)]
struct ColliderOff;
#[derive(Component, Clone)]
struct BodyOff;

pub(crate) fn plugin(app: &mut App) {
    app.annotate::<CameraOff>(Derives(&["Camera.is_active"]))
        .annotate::<ColliderOff>(Derives(&["ColliderDisabled"]))
        .annotate::<BodyOff>(Derives(&["RigidBodyDisabled"]));
}

type Affected = Or<(With<Collider>, With<AvianCollider>, With<RigidBody>, With<Camera>)>;
type Physical = Or<(Added<Collider>, Added<AvianCollider>, Added<RigidBody>)>;
type MaybeChanged = Or<(Changed<ProcessMode>, Changed<ChildOf>, Physical, Added<Camera2d>, Added<Camera3d>)>;

pub(crate) fn follow_mode(
    (changed, mut unset): (Query<Entity, MaybeChanged>, RemovedComponents<ProcessMode>),
    (modes, dormant): (Query<&ProcessMode>, Query<(), With<Dormant>>),
    (parents, children): (Query<&ChildOf>, Query<&Children>),
    affected: Query<Has<Dormant>, Affected>,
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
        let Ok(is_dormant) = affected.get(entity) else { continue };
        let mut ancestors =
            [entity].into_iter().chain(parents.iter_ancestors(entity)).filter_map(|at| modes.get(at).ok());
        let is_disabled = ancestors.find(|mode| **mode != ProcessMode::Inherit) == Some(&ProcessMode::Disabled);
        if is_disabled != is_dormant {
            commands.entity(entity).queue_silenced(if is_disabled { switch_off } else { switch_on });
        }
    }
}

fn switch_off(mut entity: EntityWorldMut) {
    entity.insert(Dormant);
    if entity.get_mut::<Camera>().is_some_and(|mut camera| std::mem::take(&mut camera.is_active)) {
        entity.insert(CameraOff);
    }
    if !entity.contains::<ColliderDisabled>() {
        entity.insert((ColliderDisabled, ColliderOff));
    }
    if !entity.contains::<RigidBodyDisabled>() {
        entity.insert((RigidBodyDisabled, BodyOff));
    }
}

fn switch_on(mut entity: EntityWorldMut) {
    entity.remove::<Dormant>();
    if entity.take::<CameraOff>().is_some()
        && let Some(mut camera) = entity.get_mut::<Camera>()
    {
        camera.is_active = true;
    }
    if entity.take::<ColliderOff>().is_some() {
        entity.remove::<ColliderDisabled>();
    }
    if entity.take::<BodyOff>().is_some() {
        entity.remove::<RigidBodyDisabled>();
    }
}
