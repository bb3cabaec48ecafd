//! Spawns and despawns over several frames, a slice of time in each.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use bevy_platform::time::Instant;
use maquette_core::{
    Scene,
    schema::{DefinitionRef, Kind},
};

use super::{Order, Spawner, Writing};
use crate::{Unready, level::Returning, lifecycle, prototype::Prepared, raw::Scratch, shared, stage::Stage, tree};

/// Stands on the root of a tree that is only partly there, so that saving and hot reload leave it alone. It has the
/// scene of a tree that is on its way in.
#[derive(Component)]
#[component(storage = "SparseSet")]
pub(crate) struct InTransit(pub Option<Arc<Prepared>>);

/// Reading the clock costs about a tenth of writing an entity.
const STEPS_PER_LOOK: usize = 8;

/// An instance on its way in.
pub(crate) struct Stream {
    writing: Writing,
    /// Counts through creating each entity, writing each, and what comes late.
    next: usize,
    /// The entities that are hidden for now, each with its own visibility.
    hidden: Vec<(Entity, Vec<u8>)>,
    returning: Returning,
}

impl Stream {
    pub fn new(world: &mut World, order: Order, is_level: bool) -> Self {
        let scene = &order.prepared.scene;
        let returning = Returning::to(world, scene, is_level.then(|| (Scene::ROOT, scene.reference())));
        shared::provide(world, &order.prepared);
        let root = world.spawn((InTransit(Some(order.prepared.clone())), Unready)).id();
        Self {
            writing: Writing::unallocated(order, root).around(returning.table()),
            next: 0,
            hidden: Vec::new(),
            returning,
        }
    }

    pub fn root(&self) -> Entity {
        self.writing.root()
    }

    /// How many entities are written, and of how many.
    pub fn progress(&self) -> (usize, usize) {
        let total = self.writing.prepared().steps.len();
        (self.next.saturating_sub(total).min(total), total)
    }

    /// Works until the deadline. Gives whether everything is written.
    pub fn advance(&mut self, world: &mut World, deadline: Instant) -> bool {
        let (prepared, scratch) = (self.writing.prepared().clone(), &mut Scratch::default());
        let (steps, visibility) = (&prepared.steps, Visibility::of(&prepared.stage));
        let start = Instant::now();
        loop {
            let mut last = Entity::PLACEHOLDER;
            match (self.next.checked_sub(steps.len()), self.next.checked_sub(2 * steps.len())) {
                (None, _) => {
                    let row = steps[steps.len() - 1 - self.next].row;
                    if let Some(entity) = self.writing.allocate(world, row) {
                        world.resource_mut::<Spawner>().membership.record(entity, self.root(), row);
                        last = entity;
                    }
                }
                (Some(step), None) => {
                    self.writing.write(world, &prepared, scratch, &steps[step]);
                    let (row, entity) = (steps[step].row, self.writing.written(steps[step].row).unwrap_or(last));
                    self.hidden.extend(visibility.and_then(|it| it.hide(world, entity, row == Scene::ROOT)));
                    last = entity;
                }
                (_, Some(late)) => match prepared.late.get(late) {
                    Some((row, late)) => self.writing.write_late(world, &prepared, scratch, *row, late),
                    None => return true,
                },
            }
            self.next += 1;
            // Growing a large table takes a good part of a slice, so that is left for the start of the next.
            if is_in_full_table(world, last) && start.elapsed() > deadline.saturating_duration_since(start) / 8 {
                return false;
            }
            if self.next.is_multiple_of(STEPS_PER_LOOK) && Instant::now() >= deadline {
                return false;
            }
        }
    }

    /// Shows the tree. The caller announces it.
    pub fn finish(mut self, world: &mut World) -> Writing {
        let (prepared, scratch) = (self.writing.prepared().clone(), &mut Scratch::default());
        self.writing.begin(world, &prepared, scratch);
        self.writing.write_inserts(world, scratch);
        self.writing.record_kept(world);
        self.returning.rejoin(world, &self.writing);
        if let Some(visibility) = Visibility::of(&prepared.stage) {
            self.hidden.iter().for_each(|(entity, own)| visibility.set(world, *entity, own));
        }
        _ = world.get_entity_mut(self.writing.root()).map(|mut root| _ = root.remove::<(InTransit, Unready)>());
        self.writing
    }

    /// Turns round: what has been created is to go again.
    pub fn unwind(self) -> Teardown {
        // Parents come before their children in the steps, and a teardown starts from the end.
        Teardown {
            open: self.writing.prepared().steps.iter().filter_map(|step| self.writing.written(step.row)).collect(),
            done: 0,
        }
    }
}

fn is_in_full_table(world: &World, entity: Entity) -> bool {
    const LARGE: usize = 8192;
    let table =
        world.get_entity(entity).ok().and_then(|entity| world.storages().tables.get(entity.location().table_id));
    table.is_some_and(|table| table.capacity() >= LARGE && table.entity_count() as usize == table.capacity())
}

/// A tree on its way out. Leaves go first, so that no single despawn takes long.
pub(crate) struct Teardown {
    open: Vec<Entity>,
    pub done: usize,
}

impl Teardown {
    pub fn new(world: &mut World, stage: &Stage, root: Entity) -> Self {
        lifecycle::exit_now(world, root);
        Visibility::of(stage).and_then(|visibility| visibility.hide(world, root, true));
        _ = world.get_entity_mut(root).map(|mut root| _ = root.insert(InTransit(None)));
        Self { open: vec![root], done: 0 }
    }

    /// Bevy's own despawn recurses, and a tree as deep as a scene may be can overflow its stack.
    pub fn at_once(world: &mut World, root: Entity) {
        lifecycle::exit_now(world, root);
        Self { open: vec![root], done: 0 }.advance(world, None);
    }

    /// Works until the deadline, if there is one. Gives whether everything is gone.
    pub fn advance(&mut self, world: &mut World, deadline: Option<Instant>) -> bool {
        for step in 1.. {
            let Some(&entity) = self.open.last() else { return true };
            match tree::children(world, entity).last().copied() {
                Some(child)
                    if tree::parent(world, child) == Some(entity)
                        && self.open.len() <= 2 * world.entities().len() as usize =>
                {
                    self.open.push(child);
                }
                // A child that is listed, but not written yet.
                Some(child) if tree::parent(world, child).is_none() => {
                    let mut siblings = world.get_mut::<Children>(entity);
                    siblings.iter_mut().for_each(|siblings| _ = siblings.collection_mut_risky().pop());
                    self.open.push(child);
                }
                _ => {
                    self.open.pop();
                    self.done += usize::from(entity != Entity::PLACEHOLDER && world.try_despawn(entity).is_ok());
                }
            }
            if step % STEPS_PER_LOOK == 0 && deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                break;
            }
        }
        false
    }
}

/// Bevy's `Visibility`, in an app that has it.
#[derive(Clone, Copy)]
struct Visibility<'a> {
    stage: &'a Stage,
    definition: DefinitionRef,
    hidden: [u8; 4],
    visible: [u8; 4],
}

impl<'a> Visibility<'a> {
    fn of(stage: &'a Stage) -> Option<Self> {
        let (schema, definition) = (&stage.types.schema, *stage.types.propagated.get(1)?);
        let Kind::Enum(variants) = &schema[schema[definition].ty].kind else { return None };
        let packed = |name| Some((variants.iter().position(|variant| variant.name == name)? as u32).to_le_bytes());
        Some(Self { stage, definition, hidden: packed("Hidden")?, visible: packed("Visible")? })
    }

    /// Hides a root, or an entity that would show in spite of its root. Gives what it had.
    fn hide(self, world: &mut World, entity: Entity, is_root: bool) -> Option<(Entity, Vec<u8>)> {
        let mut own = Vec::new();
        self.stage.types.read(world.get_entity(entity).ok()?, self.definition, &mut own)?;
        (is_root || own == self.visible).then(|| self.set(world, entity, &self.hidden))?;
        Some((entity, own))
    }

    fn set(self, world: &mut World, entity: Entity, value: &[u8]) {
        _ = world
            .get_entity_mut(entity)
            .map(|mut entity| self.stage.assign(&mut entity, self.definition, value, value));
    }
}
