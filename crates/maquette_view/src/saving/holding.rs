//! A game that is loaded at once may still wait for the models that its colliders are made of. Physics waits with it, or
//! the bodies would sink through those.

use avian3d::prelude::{PhysicsSystems, SpatialQuerySystems};
use bevy::prelude::*;
use maquette::{ReadyFailed, Unready, internal::AppEngineTypes};

use crate::collider::Waiting;

#[derive(Resource, Default)]
struct JustLoaded(bool);

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<JustLoaded>()
        .configure_sets(
            FixedPostUpdate,
            (PhysicsSystems::StepSimulation, SpatialQuerySystems).after(release).run_if(may_step),
        )
        .add_systems(FixedPostUpdate, release.after(PhysicsSystems::Prepare))
        .add_observer(|_: On<ReadyFailed>, mut just_loaded: ResMut<JustLoaded>| just_loaded.0 = false)
        .before_each_load(|world| world.resource_mut::<JustLoaded>().0 = true);
}

fn release(mut just_loaded: ResMut<JustLoaded>, waiting: Query<(), With<Waiting>>, unready: Query<(), With<Unready>>) {
    just_loaded.0 &= !waiting.is_empty() && !unready.is_empty();
}

fn may_step(just_loaded: Res<JustLoaded>) -> bool {
    !just_loaded.0
}
