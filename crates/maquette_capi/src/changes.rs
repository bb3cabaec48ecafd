//! Polling for changes. They are worked out on asking, so a host that never asks pays nothing.

use std::mem::MaybeUninit;

use bevy_ecs::prelude::*;
use bevy_transform::components::GlobalTransform;

use crate::{
    engine::{Host, using},
    ids::mq_world,
    mirror::{Watched, mq_change, mq_change_kind::*},
    pointers::array_out,
    status::{call, mq_status},
};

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
                Watched { id: world.register_component::<ChildOf>(), kind: MQ_REPARENTED, ty: 0 },
                Watched { id: world.register_component::<Name>(), kind: MQ_RENAMED, ty: 0 },
                Watched { id: world.register_component::<GlobalTransform>(), kind: MQ_MOVED, ty: 0 },
            ];
            let host = &mut *world.resource_mut::<Host>();
            for (ty, declared) in host.types.iter() {
                if let Some(id) = declared.component {
                    watched.push(Watched { id, kind: MQ_CHANGED, ty });
                }
            }
            let mut mirror = std::mem::take(&mut host.mirror);
            give(&mirror.poll(world, &watched));

            world.resource_mut::<Host>().mirror = mirror;
            Ok(())
        })
    })
}
