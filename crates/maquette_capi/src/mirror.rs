//! Works out what has changed since the host last asked, by comparing the world with what the host was told then.

use bevy_ecs::{
    archetype::{Archetype, ArchetypeId},
    change_detection::Tick,
    component::ComponentId,
    prelude::*,
};
use bevy_transform::components::GlobalTransform;
use maquette::WorldTree;

use crate::ids::{mq_entity, mq_type};

/// What has happened to an entity. A poll gives changes in this order.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum mq_change_kind {
    /// The entity is new and ready. Parents come before their children, and nothing else is told of it in the same
    /// poll.
    MQ_SPAWNED,
    /// The entity has another parent, or none.
    MQ_REPARENTED,
    /// The entity has another name.
    MQ_RENAMED,
    /// The entity has another world transform.
    MQ_MOVED,
    /// A component was added, or may have been written.
    MQ_CHANGED,
    /// A component was removed.
    MQ_REMOVED,
    /// The entity is gone.
    MQ_DESPAWNED,
}

use mq_change_kind::*;

/// One change.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct mq_change {
    /// What has happened.
    pub kind: mq_change_kind,
    /// The entity that it has happened to.
    pub entity: mq_entity,
    /// The component, for `MQ_CHANGED` and `MQ_REMOVED`.
    pub r#type: mq_type,
}

/// A component whose changes the host is told of.
pub(crate) struct Watched {
    pub id: ComponentId,
    /// What a change of the component means.
    pub kind: mq_change_kind,
    /// The component's type for the host, or 0 for one of the engine's.
    pub ty: mq_type,
}

/// An entity as the host last heard of it.
#[derive(Clone)]
struct Known {
    entity: Entity,
    archetype: ArchetypeId,
    transform: Option<GlobalTransform>,
}

/// What the host has been told.
#[derive(Default)]
pub(crate) struct Mirror {
    /// The known entities, each at its own index.
    known: Vec<Option<Known>>,
    last_poll: Tick,
}

impl Mirror {
    pub fn poll(&mut self, world: &mut World, watched: &[Watched]) -> Vec<mq_change> {
        let mut changes = Vec::new();
        for slot in &mut self.known {
            if let Some(gone) = slot.take_if(|known| !world.entities().contains_spawned(known.entity)) {
                changes.push(mq_change { kind: MQ_DESPAWNED, entity: gone.entity.into(), r#type: 0 });
            }
        }
        self.known.resize(self.known.len().max(world.entities().len() as usize), None);

        let mut new = Vec::new();
        let name = world.register_component::<Name>();
        for archetype in world.archetypes().iter().filter(|archetype| archetype.contains(name)) {
            self.compare(world, archetype, watched, &mut changes, &mut new);
        }
        new.sort_by_cached_key(|known| (world.line(known.entity).count(), known.entity.index_u32()));
        for known in new {
            changes.push(mq_change { kind: MQ_SPAWNED, entity: known.entity.into(), r#type: 0 });
            let index = known.entity.index_u32() as usize;
            self.known[index] = Some(known);
        }
        // What changes from here on has a later tick.
        self.last_poll = world.increment_change_tick();
        changes.sort_by_key(|change| change.kind);
        changes
    }

    /// Adds the changes of an archetype's known entities to `changes`, and its other ready entities to `new`.
    fn compare(
        &mut self,
        world: &World,
        archetype: &Archetype,
        watched: &[Watched],
        changes: &mut Vec<mq_change>,
        new: &mut Vec<Known>,
    ) {
        let now = world.read_change_tick();
        let table = &world.storages().tables[archetype.table_id()];
        let (present, absent): (Vec<&Watched>, Vec<&Watched>) =
            watched.iter().partition(|it| archetype.contains(it.id));
        for member in archetype.entities() {
            let entity = member.id();
            let Some(known) = &mut self.known[entity.index_u32() as usize] else {
                if world.is_ready(entity) {
                    new.push(Known { entity, archetype: archetype.id(), transform: world.get(entity).copied() });
                }
                continue;
            };
            for component in &present {
                let Some(tick) = table.get_changed_tick(component.id, member.table_row()) else { continue };
                // SAFETY: the whole world is borrowed, so nothing writes the tick.
                if !unsafe { *tick.get() }.is_newer_than(self.last_poll, now) {
                    continue;
                }
                // Bevy also writes a world transform that stays the same.
                if component.kind == MQ_MOVED {
                    let transform = world.get(entity).copied();
                    if std::mem::replace(&mut known.transform, transform) == transform {
                        continue;
                    }
                }
                changes.push(mq_change { kind: component.kind, entity: entity.into(), r#type: component.ty });
            }
            if known.archetype != archetype.id() {
                let former = &world.archetypes()[known.archetype];
                for component in absent.iter().filter(|component| former.contains(component.id)) {
                    let kind = if component.kind == MQ_CHANGED { MQ_REMOVED } else { component.kind };
                    changes.push(mq_change { kind, entity: entity.into(), r#type: component.ty });
                }
                known.archetype = archetype.id();
            }
        }
    }
}
