//! avian panics on a new joint if neither of its bodies moves: they are static, disabled or gone. A running game gets there
//! only after it has made the joint, but loading and duplicating make the joint anew. So such a joint waits.

use avian3d::{
    dynamics::{
        joints::joint_graph::{JointComponentId, JointGraph},
        solver::islands::BodyIslandNode,
    },
    prelude::*,
};
use bevy::{ecs::entity_disabling::Disabled, prelude::*};

/// Marks a joint that has been disabled until one of these bodies moves.
#[derive(Component, Clone)]
pub(super) struct Waiting(#[entities] [Entity; 2]);

pub(super) fn wait_for_bodies(
    new: Query<Entity, Added<JointComponentId>>,
    waiting: Query<(Entity, &Waiting)>,
    moving: Query<(), (With<BodyIslandNode>, Allow<Disabled>)>,
    graph: Res<JointGraph>,
    mut commands: Commands,
) {
    let has_moving = |bodies: &[Entity; 2]| bodies.iter().any(|&body| moving.contains(body));
    for joint in &new {
        if let Some(bodies) = graph.bodies_of(joint).filter(|bodies| !has_moving(bodies)) {
            commands.entity(joint).try_insert((JointDisabled, Waiting(bodies)));
        }
    }
    for (joint, _) in waiting.iter().filter(|(_, Waiting(bodies))| has_moving(bodies)) {
        commands.entity(joint).try_remove::<(JointDisabled, Waiting)>();
    }
}
