//! Between two steps of physics, a body's `Transform` and velocity are not all that the next step starts from. This puts the
//! rest into saves.

use avian3d::{
    dynamics::{integrator::VelocityIntegrationData, rigid_body::forces::AccumulatedLocalAcceleration},
    prelude::*,
    schedule::LastPhysicsTick,
};
use bevy::{ecs::entity_disabling::Disabled, prelude::*};
use bevy_transform_interpolation::{LastEasingTick, RotationEasingState, TranslationEasingState};
use maquette::internal::{AppEngineTypes, BeforeSave, Class};

/// What the forces that the game has applied since the last step will do in the next: linear, and then angular.
#[derive(Component, Reflect, Clone, Default, PartialEq)]
#[reflect(Component, Default, Clone)]
#[component(storage = "SparseSet")]
#[type_path = "maquette"]
struct PendingAcceleration {
    global: [Vec3; 2],
    local: [Vec3; 2],
}

pub(super) fn plugin(app: &mut App) {
    let before_step = apply_accelerations.after(PhysicsSystems::Prepare).before(PhysicsSystems::StepSimulation);
    app.register_type::<PendingAcceleration>()
        .classify(&[(Class::Progress, "maquette", "PendingAcceleration")])
        .add_systems(FixedPostUpdate, before_step)
        .add_systems(PostUpdate, apply_accelerations)
        .before_each_save(note_accelerations)
        .before_each_save(use_true_poses);
}

fn note_accelerations(world: &mut World, save: &mut BeforeSave) {
    let mut bodies = world.query_filtered::<(Entity, &VelocityIntegrationData, &AccumulatedLocalAcceleration), (Without<PendingAcceleration>, Without<RigidBodyDisabled>)>();
    let mut pending = Vec::new();
    for (body, global, local) in bodies.iter(world) {
        let global = [global.linear_increment, global.angular_increment];
        let acceleration = PendingAcceleration { global, local: [local.linear, local.angular] };
        if acceleration != PendingAcceleration::default() {
            pending.push((body, acceleration));
        }
    }
    let noted: Vec<Entity> = pending.iter().map(|(body, _)| *body).collect();
    world.insert_batch(pending);
    save.afterwards.push(Box::new(move |world| {
        for body in noted {
            world.entity_mut(body).remove::<PendingAcceleration>();
        }
    }));
}

fn apply_accelerations(
    bodies: Query<(Entity, &PendingAcceleration, &mut VelocityIntegrationData, &mut AccumulatedLocalAcceleration)>,
    mut commands: Commands,
) {
    for (body, pending, mut global, mut local) in bodies {
        global.linear_increment += pending.global[0];
        global.angular_increment += pending.global[1];
        local.linear += pending.local[0];
        local.angular += pending.local[1];
        commands.entity(body).try_remove::<PendingAcceleration>();
    }
}

/// For as long as the save takes, each `Transform` is the one that the next step will start from.
fn use_true_poses(world: &mut World, save: &mut BeforeSave) {
    let mut shown = Vec::new();
    for (entity, pose) in [eased_poses(world), written_poses(world)].concat() {
        if let Some(mut transform) = world.get_mut::<Transform>(entity) {
            shown.push((entity, std::mem::replace(transform.bypass_change_detection(), pose)));
        }
    }
    save.afterwards.push(Box::new(move |world| {
        for (entity, pose) in shown.into_iter().rev() {
            if let Some(mut transform) = world.get_mut::<Transform>(entity) {
                *transform.bypass_change_detection() = pose;
            }
        }
    }));
}

type Eased<'a> = (Entity, Ref<'a, Transform>, &'a TranslationEasingState, &'a RotationEasingState);

/// An interpolated entity is drawn up to a step behind, unless the game has moved it since.
fn eased_poses(world: &mut World) -> Vec<(Entity, Transform)> {
    let Some(eased_at) = world.get_resource::<LastEasingTick>().map(|tick| **tick) else { return Vec::new() };
    let now = world.change_tick();
    let mut poses = Vec::new();
    let mut eased = world.query_filtered::<Eased, (With<TranslationInterpolation>, With<RotationInterpolation>)>();
    for (entity, shown, translation, rotation) in eased.iter(world) {
        if !shown.last_changed().is_newer_than(eased_at, now) {
            let translation = translation.end.unwrap_or(shown.translation);
            poses.push((entity, Transform { translation, rotation: rotation.end.unwrap_or(shown.rotation), ..*shown }));
        }
    }
    poses
}

type Placed<'a> = (Entity, Ref<'a, Position>, Ref<'a, Rotation>, &'a Transform, Option<&'a ChildOf>);

/// A `Position` or a `Rotation` that the game has written reaches the `Transform` only with the next step.
fn written_poses(world: &mut World) -> Vec<(Entity, Transform)> {
    let Some(&LastPhysicsTick(stepped_at)) = world.get_resource() else { return Vec::new() };
    let now = world.change_tick();
    let is_written = |value: &dyn DetectChanges| {
        value.last_changed().is_newer_than(stepped_at, now) && !value.added().is_newer_than(stepped_at, now)
    };
    let mut poses = Vec::new();
    let mut bodies = world.query_filtered::<Placed, (With<RigidBody>, Allow<Disabled>)>();
    for (body, position, rotation, &shown, child_of) in bodies.iter(world) {
        let mut pose = shown;
        let parent = child_of.and_then(|child_of| world.get(child_of.parent()));
        let written = GlobalTransform::from(Transform::from_translation(position.0).with_rotation(rotation.0));
        let local = || written.reparented_to(parent.unwrap_or(&GlobalTransform::IDENTITY));
        if is_written(&position) {
            pose.translation = local().translation;
        }
        if is_written(&rotation) {
            pose.rotation = local().rotation;
        }
        if pose != shown {
            poses.push((body, pose));
        }
    }
    poses
}
