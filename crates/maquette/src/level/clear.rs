//! Despawns the game's entities, to make room for another level or for a save.

use bevy_ecs::{entity::EntityHashSet, prelude::*};

use super::{LoadMode, Roots, all_levels, persistent};
use crate::{
    annotations::Transient,
    components::{Level, Persistent, Shared, Streaming},
    context::SceneContext,
    hierarchy::{self, ancestors, entities_with, has},
    instance::Survivors,
    replay::Moment,
    spawn::Despawner,
};

/// Observers may spawn more as entities go, and those may do so in turn.
const MOST_PASSES: usize = 8;

/// What goes, and what stays, besides what the mode says.
#[derive(Clone, Copy, Default)]
pub(super) struct Extent {
    /// Whether the UI that code made goes too.
    pub has_ui: bool,
    /// The transient entities that have been spawned since then stay. They belong to the states that the save has entered.
    pub transitions: Option<Moment>,
}

/// A save game also replaces the persistent and the shared entities, so in that mode they go too.
pub(super) fn clear(world: &mut World, context: &SceneContext, mode: LoadMode, extent: Extent) {
    Survivors::collect(world);
    for _ in 0..MOST_PASSES {
        if !clear_once(world, context, mode, extent) {
            break;
        }
    }
    // A level whose root is persistent stays, but is the level no longer.
    for level in entities_with::<Level>(world) {
        if let Ok(mut level) = world.get_entity_mut(level) {
            level.remove::<Level>();
        }
    }
    Survivors::collect(world);
}

fn stays(world: &World, entity: Entity, mode: LoadMode) -> bool {
    if mode == LoadMode::Game {
        has::<Persistent>(world, entity) && has::<Transient>(world, entity)
    } else {
        has::<Persistent>(world, entity) || has::<Shared>(world, entity)
    }
}

/// Gives whether there was anything to despawn.
fn clear_once(world: &mut World, context: &SceneContext, mode: LoadMode, extent: Extent) -> bool {
    let mut game = Roots::replaced(world, context, extent.has_ui);
    game.retain(|&root| {
        !extent.transitions.is_some_and(|it| it.precedes(world, root) && has::<Transient>(world, root))
    });
    // Levels are listed too, since one may have been put below something that stays.
    let mut going = [game, all_levels(world)].concat();
    going.retain(|&root| !stays(world, root, mode));
    let is_going: EntityHashSet = going.iter().copied().collect();

    // The persistent entities that stay and are not inside another such, and those of them whose ancestors go.
    let mut carried = Vec::new();
    let mut stranded = Vec::new();
    for entity in entities_with::<Persistent>(world) {
        if !stays(world, entity, mode) || ancestors(world, entity).any(|up| has::<Streaming>(world, up)) {
            continue;
        }
        match ancestors(world, entity).find(|&up| stays(world, up, mode) || is_going.contains(&up)) {
            Some(up) if is_going.contains(&up) => {
                carried.push(entity);
                stranded.push(entity);
            }
            Some(up) if has::<Persistent>(world, up) => {}
            _ => carried.push(entity),
        }
    }
    persistent::note_origins(world, &carried);
    for entity in stranded {
        hierarchy::reparent_in_place(world, entity, None);
    }
    for &root in &going {
        Despawner::at_once(world, root);
    }
    !going.is_empty()
}
