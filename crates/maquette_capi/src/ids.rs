//! The IDs that C holds in place of pointers.

use std::sync::atomic::{AtomicU32, Ordering};

use bevy_ecs::prelude::*;

use crate::status::{Outcome, mq_status::MQ_STALE};

/// One of the built-in types, or one that a world has declared.
pub type mq_type = u64;

/// A project with its types and its live entities.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct mq_world {
    /// Opaque.
    pub id: u64,
}

/// An entity. Its ID means something only to its own world.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct mq_entity {
    /// Opaque.
    pub id: u64,
}

/// A scene that is ready to spawn.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct mq_prototype {
    /// Opaque.
    pub id: u64,
}

/// Work in the background.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct mq_request {
    /// Opaque.
    pub id: u64,
}

/// An asset that the host is to load.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct mq_asset {
    /// Opaque.
    pub id: u64,
}

impl From<Entity> for mq_entity {
    fn from(entity: Entity) -> Self {
        Self { id: entity.to_bits() }
    }
}

impl From<Option<Entity>> for mq_entity {
    fn from(entity: Option<Entity>) -> Self {
        entity.map(Self::from).unwrap_or_default()
    }
}

impl mq_entity {
    /// Checks that the ID names a live entity of the game's, which is one with a `Name`. Resources and observers are
    /// entities too, and are kept out of reach.
    pub(crate) fn alive(self, world: &World) -> Outcome<Entity> {
        let entity = Entity::try_from_bits(self.id).filter(|&entity| world.get::<Name>(entity).is_some());
        let hint = "it has been despawned, or was spawned by the callback that is running";
        entity.ok_or_else(|| MQ_STALE.because(format!("there is no entity {:#x}", self.id), hint))
    }

    pub(crate) fn alive_or_none(self, world: &World) -> Outcome<Option<Entity>> {
        if self.id == 0 { Ok(None) } else { self.alive(world).map(Some) }
    }
}

/// Values by ID. An ID's generation is counted for the whole process, so it fits no slot of another kind or world.
pub(crate) struct Slots<T> {
    what: &'static str,
    slots: Vec<Option<(u64, T)>>,
    vacant: Vec<usize>,
}

impl<T> Slots<T> {
    pub const fn new(what: &'static str) -> Self {
        Self { what, slots: Vec::new(), vacant: Vec::new() }
    }

    pub fn insert(&mut self, value: T) -> u64 {
        static GENERATIONS: AtomicU32 = AtomicU32::new(1);
        let index = self.vacant.pop().unwrap_or(self.slots.len());
        self.slots.resize_with(self.slots.len().max(index + 1), || None);
        let id = u64::from(GENERATIONS.fetch_add(1, Ordering::Relaxed).max(1)) << 32 | index as u64;
        self.slots[index] = Some((id, value));
        id
    }

    fn stale(what: &str, id: u64) -> crate::status::Failure {
        MQ_STALE.because(format!("there is no {what} {id:#x}"), "it has been released, or belongs to another world")
    }

    #[inline]
    pub fn get(&self, id: u64) -> Outcome<&T> {
        let slot = self.slots.get(id as u32 as usize).and_then(Option::as_ref).filter(|slot| slot.0 == id);
        slot.map(|slot| &slot.1).ok_or_else(|| Self::stale(self.what, id))
    }

    #[inline]
    pub fn get_mut(&mut self, id: u64) -> Outcome<&mut T> {
        let slot = self.slots.get_mut(id as u32 as usize).and_then(Option::as_mut).filter(|slot| slot.0 == id);
        slot.map(|slot| &mut slot.1).ok_or_else(|| Self::stale(self.what, id))
    }

    pub fn remove(&mut self, id: u64) -> Outcome<T> {
        let index = id as u32 as usize;
        let Some((_, value)) = self.slots.get_mut(index).and_then(|slot| slot.take_if(|slot| slot.0 == id)) else {
            return Err(Self::stale(self.what, id));
        };
        self.vacant.push(index);
        Ok(value)
    }

    pub fn iter(&self) -> impl Iterator<Item = (u64, &T)> {
        self.slots.iter().flatten().map(|(id, value)| (*id, value))
    }
}
