//! avian's `ActiveCollisionHooks` is opaque to reflection, so files hold this in its place.

use avian3d::prelude::ActiveCollisionHooks;
use bevy::{
    ecs::{lifecycle::HookContext, world::DeferredWorld},
    prelude::*,
};

/// The bits of an `ActiveCollisionHooks`, which it turns into when it is inserted.
#[derive(Component, Reflect, Clone, Debug)]
#[reflect(Component, Clone)]
#[component(on_insert = become_hooks)]
#[type_path = "maquette"]
pub(super) struct CollisionHookBits {
    bits: u8,
}

impl CollisionHookBits {
    pub fn of(hooks: &ActiveCollisionHooks) -> Option<Self> {
        Some(Self { bits: hooks.bits() })
    }
}

fn become_hooks(mut world: DeferredWorld, context: HookContext) {
    world.commands().entity(context.entity).queue_silenced(|mut entity: EntityWorldMut| {
        if let Some(CollisionHookBits { bits }) = entity.take() {
            entity.insert(ActiveCollisionHooks::from_bits_truncate(bits));
        }
    });
}
