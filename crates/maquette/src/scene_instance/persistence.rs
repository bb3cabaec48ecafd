//! Keeps an entity with its `Persistent` root at a level switch. The root alone would lose its place and the game's markers.

use bevy_ecs::{entity_disabling::Disabled, prelude::*, query::Allow};

use crate::{
    components::{Persistent, SpawnedScene},
    hierarchy::{self, has},
};

pub(crate) fn follow_persistence<E: EventPattern<Event: EntityEvent>>(
    changed: On<E>,
    parents: Query<&ChildOf, Allow<Disabled>>,
    mut commands: Commands,
) {
    if let Ok(&ChildOf(holder)) = parents.get(changed.event_target()) {
        commands.queue(move |world: &mut World| match_persistence(world, holder));
    }
}

pub(super) fn match_persistence(world: &mut World, holder: Entity) {
    let Some(spawned) = world.get::<SpawnedScene>(holder) else { return };
    let is_wanted = spawned
        .root
        .is_some_and(|root| has::<Persistent>(world, root) && hierarchy::parent(world, root) == Some(holder));
    let is_lent = spawned.lends_persistence;
    if is_wanted == is_lent || (is_wanted && has::<Persistent>(world, holder)) {
        return;
    }
    let mut holder = world.entity_mut(holder);
    if let Some(mut spawned) = holder.get_mut::<SpawnedScene>() {
        spawned.lends_persistence = is_wanted;
    }
    if is_wanted {
        holder.insert(Persistent);
    } else {
        holder.remove::<Persistent>();
    }
}
