//! Bevy's `Exposure` is opaque to reflection, so files hold this in its place.

use bevy::{
    camera::Exposure,
    ecs::{lifecycle::HookContext, world::DeferredWorld},
    prelude::*,
};
use maquette::Doc;

/// Turns into Bevy's `Exposure` when it is inserted.
#[derive(Component, Reflect, Clone, Debug)]
#[reflect(Component, Default, Clone, @Doc("The camera's exposure, as an EV100. It turns into Bevy's `Exposure`."))]
#[component(on_insert = become_exposure)]
#[type_path = "maquette"]
pub(crate) struct CameraExposure(f32);

impl Default for CameraExposure {
    fn default() -> Self {
        Self(Exposure::default().ev100)
    }
}

impl CameraExposure {
    pub fn of(exposure: &Exposure) -> Option<Self> {
        Some(Self(exposure.ev100))
    }
}

fn become_exposure(mut world: DeferredWorld, context: HookContext) {
    world.commands().entity(context.entity).queue_silenced(|mut entity: EntityWorldMut| {
        if let Some(CameraExposure(ev100)) = entity.take() {
            entity.insert(Exposure { ev100 });
        }
    });
}
