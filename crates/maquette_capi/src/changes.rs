//! What has changed since the host last asked. It is worked out on asking, so a host that never does pays nothing.

use std::mem::MaybeUninit;

use bevy_ecs::{archetype::ArchetypeId, change_detection::Tick, component::ComponentId, prelude::*};
use bevy_transform::components::GlobalTransform;
use maquette::WorldTree;

use crate::{
    engine::{Host, using},
    mq_entity, mq_status, mq_type, mq_world,
    pointers::array_out,
    status::call,
};

/// What has happened to an entity. A poll gives changes in this order.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum mq_change_kind {
    /// It is new and ready. Parents come before their children, and nothing else is told of it in the same poll.
    MQ_SPAWNED,
    /// It has another parent, or none.
    MQ_REPARENTED,
    /// It has another name.
    MQ_RENAMED,
    /// It has another world transform.
    MQ_MOVED,
    /// A component was added, or may have been written.
    MQ_CHANGED,
    /// A component was removed.
    MQ_REMOVED,
    /// It is gone.
    MQ_DESPAWNED,
}

use mq_change_kind::*;

/// One change.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct mq_change {
    /// What has happened.
    pub kind: mq_change_kind,
    /// To whom.
    pub entity: mq_entity,
    /// The component, for `MQ_CHANGED` and `MQ_REMOVED`.
    pub r#type: mq_type,
}

/// What the host has been told.
#[derive(Default)]
pub(crate) struct Mirror {
    /// By the entity's index.
    known: Vec<Option<(Entity, ArchetypeId, Option<GlobalTransform>)>>,
    since: Tick,
}

/// A component, what its change means, and its type for the host.
type Watched = (ComponentId, mq_change_kind, mq_type);

impl Mirror {
    fn poll(&mut self, world: &World, watched: &[Watched]) -> Vec<mq_change> {
        let (mut changes, mut new, now) = (Vec::new(), Vec::new(), world.read_change_tick());
        let mut note = |kind, entity: Entity, r#type| changes.push(mq_change { kind, entity: entity.into(), r#type });
        for slot in &mut self.known {
            slot.take_if(|(entity, ..)| !world.entities().contains_spawned(*entity))
                .into_iter()
                .for_each(|it| note(MQ_DESPAWNED, it.0, 0));
        }
        self.known.resize(self.known.len().max(world.entities().len() as usize), None);
        let name = world.component_id::<Name>();
        for archetype in world.archetypes().iter().filter(|it| name.is_some_and(|name| it.contains(name))) {
            let table = &world.storages().tables[archetype.table_id()];
            let present: Vec<&Watched> = watched.iter().filter(|it| archetype.contains(it.0)).collect();
            for (entity, row) in archetype.entities().iter().map(|it| (it.id(), it.table_row())) {
                let Some((_, was, place)) = &mut self.known[entity.index_u32() as usize] else {
                    new.extend(world.is_ready(entity).then(|| (world.line(entity).count(), entity, archetype.id())));
                    continue;
                };
                for &&(id, kind, ty) in &present {
                    // SAFETY: this call has the world alone, so nothing writes the tick.
                    let changed = table.get_changed_tick(id, row).map(|tick| unsafe { *tick.get() });
                    // Bevy also writes a world transform that stays the same.
                    let mut has_moved = || std::mem::replace(place, world.get(entity).copied()) != *place;
                    if changed.is_some_and(|tick| tick.is_newer_than(self.since, now))
                        && (kind != MQ_MOVED || has_moved())
                    {
                        note(kind, entity, ty);
                    }
                }
                let old = &world.archetypes()[std::mem::replace(was, archetype.id())];
                for &(_, kind, ty) in watched
                    .iter()
                    .filter(|it| old.id() != archetype.id() && old.contains(it.0) && !archetype.contains(it.0))
                {
                    note(if kind == MQ_CHANGED { MQ_REMOVED } else { kind }, entity, ty);
                }
            }
        }
        new.sort_unstable_by_key(|(depth, entity, _)| (*depth, entity.index_u32()));
        for (_, entity, archetype) in new {
            self.known[entity.index_u32() as usize] = Some((entity, archetype, world.get(entity).copied()));
            note(MQ_SPAWNED, entity, 0);
        }
        changes.sort_by_key(|change| change.kind);
        changes
    }
}

/// What has changed since the last poll, for a host that mirrors the entities. The first tells of all as spawned. It
/// covers the components that have been declared or found. The array is yours.
#[unsafe(no_mangle)]
pub extern "C" fn mq_poll_changes(
    world: mq_world,
    changes: Option<&mut MaybeUninit<*mut mq_change>>,
    count: Option<&mut MaybeUninit<usize>>,
) -> mq_status {
    call(|| {
        let give = array_out(changes, count)?;
        using(world, |access| {
            access.propagate();
            let world = access.whole()?;
            let mut watched = vec![
                (world.register_component::<ChildOf>(), MQ_REPARENTED, 0),
                (world.register_component::<Name>(), MQ_RENAMED, 0),
                (world.register_component::<GlobalTransform>(), MQ_MOVED, 0),
            ];
            let host = &mut *world.resource_mut::<Host>();
            watched.extend(host.types.iter().filter_map(|(ty, declared)| Some((declared.component?, MQ_CHANGED, ty))));
            let mut mirror = std::mem::take(&mut host.mirror);
            give(&mirror.poll(world, &watched));
            // What changes from here on has a later tick.
            mirror.since = world.increment_change_tick();
            world.resource_mut::<Host>().mirror = mirror;
            Ok(())
        })
    })
}
