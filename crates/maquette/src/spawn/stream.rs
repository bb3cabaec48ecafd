//! Spawns an instance over several frames, a slice of time in each.

use bevy_ecs::prelude::*;
use bevy_platform::time::Instant;
use maquette_core::{
    Scene,
    schema::{DefinitionRef, Kind},
    value::Packed,
};

use super::{CheckedPlacement, Despawner, InstanceWriter, WriteBuffers, provide_shared};
use crate::{
    components::{Streaming, Unready},
    context::{SceneContext, log_failure},
    instance::Membership,
    prototype::Prepared,
    types::Live,
};

/// Reading the clock costs about a tenth of writing an entity.
pub(super) const STEPS_PER_CLOCK_READ: usize = 8;

/// An instance on its way in. First each entity is created, then each is written, and then come the deferred writes.
pub(crate) struct Stream {
    writer: InstanceWriter,
    created: usize,
    written: usize,
    deferred: usize,
    /// The entities that are hidden for now, each with its own visibility.
    hidden: Vec<(Entity, Packed<Live>)>,
}

impl Stream {
    /// `present` has the entity for each row that is in the world already, as for [`InstanceWriter::around`].
    pub fn new(world: &mut World, placement: CheckedPlacement, present: &[Option<Entity>]) -> Self {
        provide_shared(world, &placement.prepared);
        let root = world.spawn((Streaming { shared: placement.prepared.dependencies.shared.clone() }, Unready)).id();
        let writer = InstanceWriter::unallocated(placement, root, present);
        Self { writer, created: 0, written: 0, deferred: 0, hidden: Vec::new() }
    }

    pub fn root(&self) -> Entity {
        self.writer.root()
    }

    /// How many entities are written, and of how many.
    pub fn progress(&self) -> (usize, usize) {
        (self.written, self.writer.prepared().steps.len())
    }

    /// Works until the deadline. Gives whether everything is written.
    pub fn advance(&mut self, world: &mut World, deadline: Instant) -> bool {
        let prepared = self.writer.prepared().clone();
        let buffers = &mut WriteBuffers::new(world);
        let visibility = Visibility::of(&prepared.context);
        let start = Instant::now();
        for step in 1.. {
            let touched = if self.created < prepared.steps.len() {
                self.create_next(world, &prepared)
            } else if self.written < prepared.steps.len() {
                self.write_next(world, &prepared, buffers, visibility.as_ref())
            } else if let Some((row, deferred)) = prepared.deferred.get(self.deferred) {
                self.writer.write_deferred(world, &prepared, buffers, *row, deferred);
                self.deferred += 1;
                None
            } else {
                return true;
            };
            // Growing a large table takes a good part of a slice, so that is left for the start of the next.
            let has_just_begun = || start.elapsed() <= deadline.saturating_duration_since(start) / 8;
            if touched.is_some_and(|entity| is_in_full_table(world, entity)) && !has_just_begun() {
                break;
            }
            if step % STEPS_PER_CLOCK_READ == 0 && Instant::now() >= deadline {
                break;
            }
        }
        false
    }

    fn create_next(&mut self, world: &mut World, prepared: &Prepared) -> Option<Entity> {
        self.created += 1;
        let row = prepared.steps[prepared.steps.len() - self.created].row;
        let entity = self.writer.allocate(world, row)?;
        world.resource_mut::<Membership>().record(entity, self.root(), row);
        Some(entity)
    }

    fn write_next(
        &mut self,
        world: &mut World,
        prepared: &Prepared,
        buffers: &mut WriteBuffers,
        visibility: Option<&Visibility>,
    ) -> Option<Entity> {
        let step = &prepared.steps[self.written];
        self.written += 1;
        self.writer.write_entity(world, prepared, buffers, step);
        let entity = self.writer.new_entity(step.row)?;
        if let Some(own) = visibility.and_then(|it| it.hide(world, entity, step.row == Scene::ROOT)) {
            self.hidden.push((entity, own));
        }
        Some(entity)
    }

    /// Completes the tree, calls `when_whole`, and then shows the tree. The caller announces it.
    pub fn finish(mut self, world: &mut World, when_whole: impl FnOnce(&mut World, &InstanceWriter)) -> InstanceWriter {
        let prepared = self.writer.prepared().clone();
        let buffers = &mut WriteBuffers::new(world);
        self.writer.write_resources(world, &prepared, buffers);
        self.writer.write_remaining_inserts(world, buffers);
        self.writer.forget_despawned(world);
        self.writer.record_present(&mut world.resource_mut());
        when_whole(world, &self.writer);
        if let Some(visibility) = Visibility::of(&prepared.context) {
            for (entity, own) in &self.hidden {
                visibility.set(world, *entity, own);
            }
        }
        if let Ok(mut root) = world.get_entity_mut(self.writer.root()) {
            root.remove::<(Streaming, Unready)>();
        }
        self.writer
    }

    /// Gives up, and despawns what has been created.
    pub fn cancel(self) -> Despawner {
        // The steps have parents before their children, and a despawner starts from the end.
        Despawner::of(self.writer.prepared().steps.iter().filter_map(|step| self.writer.new_entity(step.row)).collect())
    }
}

fn is_in_full_table(world: &World, entity: Entity) -> bool {
    const LARGE: usize = 8192;
    let table =
        world.get_entity(entity).ok().and_then(|entity| world.storages().tables.get(entity.location().table_id));
    table.is_some_and(|table| table.capacity() >= LARGE && table.entity_count() as usize == table.capacity())
}

/// Sets Bevy's `Visibility` through the schema, since the runtime does not link the crate that defines it.
pub(super) struct Visibility<'a> {
    context: &'a SceneContext,
    definition: DefinitionRef,
    hidden: Packed<Live>,
    visible: Packed<Live>,
}

impl<'a> Visibility<'a> {
    /// `None` in an app that does not have the component.
    pub fn of(context: &'a SceneContext) -> Option<Self> {
        let schema = &context.types.schema;
        let definition = context.types.visibility?;
        let Kind::Enum(variants) = &schema[schema[definition].ty].kind else { return None };
        let packed = |name| {
            let index = variants.iter().position(|variant| variant.name == name)? as u32;
            Some(Packed::from_bytes(index.to_le_bytes()))
        };
        Some(Self { context, definition, hidden: packed("Hidden")?, visible: packed("Visible")? })
    }

    /// Hides a root, or an entity that would show in spite of its root. Gives what it had, if it was changed.
    pub fn hide(&self, world: &mut World, entity: Entity, is_root: bool) -> Option<Packed<Live>> {
        let mut own = Packed::default();
        self.context.types.read(world, entity, self.definition, &mut own)?;
        if !is_root && own != self.visible {
            return None;
        }
        self.set(world, entity, &self.hidden);
        Some(own)
    }

    fn set(&self, world: &mut World, entity: Entity, value: &Packed<Live>) {
        if let Ok(mut entity) = world.get_entity_mut(entity) {
            log_failure(self.context.assign(&mut entity, self.definition, value, value));
        }
    }
}
