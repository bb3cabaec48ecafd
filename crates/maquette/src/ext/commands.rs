//! Scenes from [`Commands`].

use bevy_ecs::prelude::*;
use maquette_core::Report;

use crate::{
    request::{Request, Ticket},
    spawn::{self, CheckedBatch, Placement},
};

/// Triggered when a command could not spawn what it was asked to. The report is logged as an error too.
#[derive(Event, Debug)]
pub struct InstantiateFailed {
    /// The entities that were reserved for the roots. They are despawned at the end of the frame.
    pub roots: Vec<Entity>,
    /// Why.
    pub report: Report,
}

/// Spawns prepared scenes when the commands are applied. A failure triggers [`InstantiateFailed`].
pub trait CommandsScenes {
    /// Spawns an instance, and gives its root.
    fn instantiate(&mut self, placement: impl Into<Placement>) -> EntityCommands<'_>;

    /// Spawns several instances, or none, and gives their roots.
    fn instantiate_batch(&mut self, placements: impl IntoIterator<Item: Into<Placement>>) -> Vec<Entity>;

    /// Starts work in the background, such as loading a level.
    fn request(&mut self, request: Request) -> Ticket;
}

impl CommandsScenes for Commands<'_, '_> {
    fn request(&mut self, request: Request) -> Ticket {
        request.queue(self)
    }

    fn instantiate(&mut self, placement: impl Into<Placement>) -> EntityCommands<'_> {
        let root = self.spawn_empty().id();
        let placement = placement.into();
        self.queue(move |world: &mut World| spawn_at(world, &[root], std::iter::once(placement)));
        self.entity(root)
    }

    fn instantiate_batch(&mut self, placements: impl IntoIterator<Item: Into<Placement>>) -> Vec<Entity> {
        let placements: Vec<Placement> = placements.into_iter().map(Into::into).collect();
        let roots: Vec<Entity> = placements.iter().map(|_| self.spawn_empty().id()).collect();
        let reserved = roots.clone();
        self.queue(move |world: &mut World| spawn_at(world, &reserved, placements.into_iter()));
        roots
    }
}

fn spawn_at(world: &mut World, roots: &[Entity], placements: impl Iterator<Item = Placement>) {
    match CheckedBatch::check(world, placements) {
        Ok(batch) => {
            spawn::spawn_batch(world, batch, roots);
        }
        Err(report) => {
            log::error!("{report}");
            world.trigger(InstantiateFailed { roots: roots.into(), report });
            // Commands that were chained to a root are still to come, and would panic on an entity that is gone.
            for &root in roots {
                if let Ok(mut root) = world.get_entity_mut(root) {
                    root.insert(Abandoned);
                }
            }
        }
    }
}

/// Marks a root whose instance could not be spawned.
#[derive(Component)]
pub(crate) struct Abandoned;

pub(crate) fn despawn_abandoned(abandoned: Query<Entity, With<Abandoned>>, mut commands: Commands) {
    for root in &abandoned {
        commands.entity(root).try_despawn();
    }
}
