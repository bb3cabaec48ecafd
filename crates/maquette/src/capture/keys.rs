//! The keys of entities that no scene gave one.

use std::sync::Arc;

use bevy_ecs::{entity::EntityHashMap, prelude::*};

/// Once an entity has been saved under a key, it keeps that.
#[derive(Resource, Default)]
pub(crate) struct Keys(pub(super) EntityHashMap<Arc<str>>);

impl Keys {
    pub fn remember(&mut self, entity: Entity, key: &str) {
        if maquette_core::address::is_key(key) {
            self.0.insert(entity, key.into());
        }
    }

    pub fn forget_despawned(world: &mut World) {
        world
            .resource_scope(|world, mut keys: Mut<Self>| keys.0.retain(|&it, _| world.entities().contains_spawned(it)));
    }
}
