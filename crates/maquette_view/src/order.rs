//! An order of drawing in 2D that does not depend on Z.

use bevy::{
    core_pipeline::core_2d::Transparent2d,
    prelude::*,
    render::{
        Extract, Render, RenderApp, RenderSystems,
        render_phase::{ViewSortedRenderPhases, sort_phase_system},
        sync_world::MainEntityHashMap,
    },
};
use maquette::Doc;

/// Sprites are drawn by layer, then by order, then by Z. One without this has zero for both.
#[derive(Component, Reflect, Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[reflect(Component, Default, Clone, @Doc("Sprites are drawn by layer, then by order, then by Z."))]
#[type_path = "maquette"]
pub struct DrawOrder {
    /// A higher layer covers a lower one.
    pub layer: i32,
    /// A higher order covers a lower one in the same layer.
    pub order: i32,
}

#[derive(Resource, Default)]
struct Orders(MainEntityHashMap<DrawOrder>);

pub(crate) fn plugin(app: &mut App) {
    let Some(renderer) = app.get_sub_app_mut(RenderApp) else { return };
    let sort = sort.in_set(RenderSystems::PhaseSort).after(sort_phase_system::<Transparent2d>);
    renderer.init_resource::<Orders>().add_systems(ExtractSchedule, extract).add_systems(Render, sort);
}

fn extract(ordered: Extract<Query<(Entity, &DrawOrder, &ViewVisibility)>>, mut orders: ResMut<Orders>) {
    orders.0.clear();
    orders.0.extend(ordered.iter().filter(|(.., seen)| seen.get()).map(|(entity, order, _)| (entity.into(), *order)));
}

/// Sorts by [`DrawOrder`]. The sort is stable and runs after Bevy's, so Z decides between equal orders.
fn sort(orders: Res<Orders>, mut phases: ResMut<ViewSortedRenderPhases<Transparent2d>>) {
    if orders.0.is_empty() {
        return;
    }
    for phase in phases.values_mut() {
        phase.items.sort_by_cached_key(|(_, entity), _| orders.0.get(entity).copied().unwrap_or_default());
    }
}
