//! Components whose types are known only at run time: reading them, copying them, and writing several at once.
//!
//! Bevy does all of that through untyped pointers. So each ID here is kept together with its type and its world, in
//! private fields, and is compared with the world that it is used on. Offsets are measured here and never passed in. No
//! mistake elsewhere in the crate can therefore be worse than a panic.
//!
//! One thing is taken on trust: that a struct's reflected fields lie at the same offsets in all its values, as they do
//! wherever `Reflect` is derived.
#![expect(unsafe_code, reason = "Bevy writes and reads components of run-time types only through pointers")]

mod batch;
mod bits;
mod declared;
mod hosted;
mod layout;
mod native;

pub(crate) use batch::{Batch, Boxed, IdOf, Modify, Scratch, StaticName};
use bevy_ecs::{
    component::ComponentId,
    prelude::*,
    ptr::{Ptr, PtrMut},
    relationship::RelationshipAccessor,
    world::WorldId,
};
pub(crate) use bits::{Bits, BitsIndex};
pub(crate) use declared::{Data, DeclaredId};
pub(crate) use hosted::HostComponent;
pub use hosted::HostType;
pub(crate) use layout::FlatEncoding;
pub(crate) use native::NativeComponent;

/// The entities that a `RelationshipTarget` component lists. `None` if the entity lacks it, or if it is no such component.
pub(crate) fn related(world: &World, entity: Entity, target: ComponentId) -> Option<Vec<Entity>> {
    let accessor = world.components().get_info(target)?.relationship_accessor()?;
    let RelationshipAccessor::RelationshipTarget { iter, .. } = accessor else { return None };
    let value = world.get_by_id(entity, target)?;
    // SAFETY: the accessor and the value belong to one component of one world.
    Some(unsafe { iter(value) }.collect())
}

/// A component's ID, with the world in which it means that component.
#[derive(Clone, Copy, Debug)]
struct WorldComponentId {
    world: WorldId,
    id: ComponentId,
}

impl WorldComponentId {
    fn new(world: &World, id: ComponentId) -> Self {
        Self { world: world.id(), id }
    }

    /// The ID, for use in `world`.
    #[inline]
    fn in_world(self, world: WorldId) -> ComponentId {
        assert!(self.world == world, "a component's ID was used in another world");
        self.id
    }

    #[inline]
    fn get(self, world: &World, entity: Entity) -> Option<Ptr<'_>> {
        world.get_by_id(entity, self.in_world(world.id()))
    }

    /// Marks the component as changed. `None` also for one that is immutable.
    #[inline]
    fn get_mut<'w>(self, entity: &'w mut EntityWorldMut) -> Option<PtrMut<'w>> {
        let id = self.in_world(entity.world().id());
        Some(entity.get_mut_by_id(id).ok()?.into_inner())
    }
}
