//! avian 0.8 means to take a body out of its solver when the entity is disabled, but its query no longer finds the entity. The
//! body's index then goes stale as others are despawned, as all are by a load, and the solver panics.

use avian3d::dynamics::solver::solver_body::{SolverBodies, SolverBodyIndex};
use bevy::{ecs::entity_disabling::Disabled, prelude::*};

pub(super) fn leave_solver(
    disabled: On<Add<Disabled>>,
    mut indices: Query<&mut SolverBodyIndex, Allow<Disabled>>,
    mut bodies: ResMut<SolverBodies>,
    mut commands: Commands,
) {
    let Some(index) = indices.get(disabled.entity).ok().copied().filter(|index| index.is_valid()) else { return };
    if let Some(moved) = bodies.swap_remove(index)
        && let Ok(mut moved) = indices.get_mut(moved)
    {
        *moved = index;
    }
    commands.entity(disabled.entity).try_remove::<SolverBodyIndex>();
}
