//! Bevy's delayed commands are closures, which no save can hold. They go by name, since not every app has `bevy_time`.

use bevy_ecs::prelude::*;
use maquette_core::{Code, Diagnostic};

use crate::hierarchy;

const QUEUE_PATH: &str = "bevy_time::delayed_commands::DelayedCommandQueue";

fn queues(world: &World) -> Vec<Entity> {
    let registry = world.resource::<AppTypeRegistry>().read();
    let id = registry.get_with_type_path(QUEUE_PATH).and_then(|queue| world.components().get_valid_id(queue.type_id()));
    id.map(|id| hierarchy::entities_with_id(world, id)).unwrap_or_default()
}

/// What a save must say, if any are waiting.
pub(crate) fn warning(world: &World) -> Option<Diagnostic> {
    let warning = Diagnostic::warning(Code::Unsaved, "delayed commands are waiting, and are not saved")
        .with_consequence("they do not run after loading")
        .hint("keep a `Timer` in a reflected component instead");
    (!queues(world).is_empty()).then_some(warning)
}

/// Drops those of a game that ends, which would otherwise run in the next.
pub(crate) fn cancel(world: &mut World) {
    for queue in queues(world) {
        hierarchy::despawn_if_alive(world, queue);
    }
}
