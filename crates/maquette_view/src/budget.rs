//! Counts the live world against the project's budgets, since code may spawn what no scene has.

use std::time::Duration;

use bevy::{platform::collections::HashSet, prelude::*};
use maquette::{Diagnostic, WorldScenes};
use maquette_core::Budgets;

const BETWEEN_COUNTS: Duration = Duration::from_secs(1);

/// Triggered, and logged, when the world has gone over a budget. Nothing is dropped.
#[derive(Event, Clone, Debug)]
pub struct OverBudget(pub Diagnostic);

pub(crate) type Lights = Or<(With<PointLight>, With<SpotLight>, With<DirectionalLight>)>;

pub(crate) fn watch(world: &mut World, mut next_count: Local<Duration>, mut was_over: Local<bool>) {
    let now = world.resource::<Time<Real>>().elapsed();
    if now < *next_count {
        return;
    }
    *next_count = now + BETWEEN_COUNTS;
    // The runtime itself reports a project that cannot be opened.
    let Ok(project) = world.project() else { return };
    let budgets = project.manifest().budgets;
    if budgets == Budgets::default() {
        return;
    }
    let lights = world.query_filtered::<(), Lights>().iter(world).count();
    let meshes = world.query_filtered::<(), Or<(With<Mesh3d>, With<Mesh2d>)>>().iter(world).count();
    let mut materials: HashSet<_> =
        world.query::<&MeshMaterial3d<StandardMaterial>>().iter(world).map(|it| it.id().untyped()).collect();
    materials.extend(world.query::<&MeshMaterial2d<ColorMaterial>>().iter(world).map(|it| it.id().untyped()));
    let over = budgets.exceeded_by("the world", [lights, meshes, materials.len()]);
    let is_known = std::mem::replace(&mut *was_over, over.is_some());
    if let Some(over) = over
        && !is_known
    {
        warn!("{}", over.message);
        world.trigger(OverBudget(over));
    }
}
