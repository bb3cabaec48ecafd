//! Writes one instance's entities, each in a single step.
//!
//! All entities exist, empty, before the first is written, and parents are written before their children. So hooks and
//! observers find every entity that a component names. They may also despawn or reparent what is not yet written.

use std::sync::Arc;

use bevy_ecs::{
    archetype::ArchetypeId,
    prelude::*,
    relationship::{RelationshipHookMode, RelationshipTarget},
};
use bevy_transform::components::Transform;
use maquette_core::{Row, Scene, schema::DefinitionRef, value};

use super::Order;
use crate::{
    Instance, Prototype,
    instance::{Membership, Placed},
    native::Unpacker,
    prototype::{Item, Late, Prepared, Step, Targets},
    raw::{Batch, Scratch},
    types::Binding,
};

/// One instance on its way into the world.
pub(crate) struct Writing {
    order: Order,
    /// By row.
    entities: Arc<[Entity]>,
    is_root_reserved: bool,
    /// By row, whether the entity is in the world already or is left out. It is empty if none is.
    is_present: Box<[bool]>,
    /// Those that are present and alive.
    kept: Vec<Row>,
}

impl Writing {
    /// Allocates the IDs.
    #[inline]
    pub fn new(world: &World, order: Order, root: Option<Entity>) -> Self {
        let mut writing = Self::unallocated(order, Entity::PLACEHOLDER);
        let (steps, table) = (&writing.order.prepared.steps, Arc::make_mut(&mut writing.entities));
        let fresh = world.entity_allocator().alloc_many((steps.len() - usize::from(root.is_some())) as u32);
        steps.iter().zip(root.into_iter().chain(fresh)).for_each(|(step, entity)| table[step.row as usize] = entity);
        Self { is_root_reserved: root.is_some(), ..writing }
    }

    /// For a caller that [allocates](Self::allocate) the other entities one by one.
    #[inline]
    pub fn unallocated(order: Order, root: Entity) -> Self {
        let entity = |row| if row == 0 { root } else { Entity::PLACEHOLDER };
        let entities = (0..order.prepared.scene.row_count()).map(entity).collect();
        Self { order, entities, is_root_reserved: true, is_present: Box::default(), kept: Vec::new() }
    }

    /// Writes only the rows for which `table` has nothing. The placeholder leaves a row out, and its children have no
    /// parent then.
    pub fn over(world: &World, order: Order, table: Vec<Option<Entity>>) -> Self {
        let mut writing =
            Self { is_root_reserved: false, ..Self::unallocated(order, Entity::PLACEHOLDER).around(table) };
        let entities = Arc::make_mut(&mut writing.entities);
        for step in
            writing.order.prepared.steps.iter().filter(|step| writing.is_present.get(step.row as usize) != Some(&true))
        {
            entities[step.row as usize] = world.entity_allocator().alloc();
        }
        writing
    }

    /// Like [`over`](Self::over), for one whose other entities are not allocated yet.
    pub fn around(mut self, table: Vec<Option<Entity>>) -> Self {
        self.kept = (0..).zip(&table).filter_map(|(row, known)| known.map(|_| row)).collect();
        if !self.kept.is_empty() {
            Arc::make_mut(&mut self.entities)
                .iter_mut()
                .zip(&table)
                .for_each(|(entity, known)| *entity = known.unwrap_or(*entity));
            self.is_present = table.iter().map(Option::is_some).collect();
        }
        self
    }

    /// Spawns a row's entity, empty, unless it is present.
    pub fn allocate(&mut self, world: &mut World, row: Row) -> Option<Entity> {
        if row != Scene::ROOT && !self.is_present(row) {
            Arc::make_mut(&mut self.entities)[row as usize] = world.spawn_empty().id();
        }
        self.written(row)
    }

    pub fn prototype(&self) -> &Prototype {
        &self.order.prototype
    }

    pub fn prepared(&self) -> &Arc<Prepared> {
        &self.order.prepared
    }

    pub fn entities(&self) -> &Arc<[Entity]> {
        &self.entities
    }

    pub fn root(&self) -> Entity {
        self.entities[0]
    }

    #[inline]
    fn is_present(&self, row: Row) -> bool {
        self.is_present.get(row as usize) == Some(&true)
    }

    /// The entity of a row, unless it was there before.
    pub fn written(&self, row: Row) -> Option<Entity> {
        (!self.is_present(row)).then(|| self.entities[row as usize])
    }

    /// The written entities whose parents are not.
    pub fn tops(&self) -> impl Iterator<Item = Entity> {
        let steps = self.order.prepared.steps.iter().take(if self.is_present.is_empty() { 1 } else { usize::MAX });
        steps
            .filter(|step| step.row == Scene::ROOT || self.is_present(step.parent))
            .filter_map(|step| self.written(step.row))
    }

    /// Spawns the entities, empty. The last goes first: each then leaves the empty table from its end, where no other
    /// has to fill the gap.
    #[inline]
    pub fn create(&self, world: &mut World) {
        self.order.prepared.steps.iter().rev().for_each(|step| self.spawn_empty(world, step));
    }

    #[inline]
    pub fn spawn_empty(&self, world: &mut World, step: &Step) {
        if (step.row != Scene::ROOT || !self.is_root_reserved) && !self.is_present(step.row) {
            world.spawn_empty_at(self.entities[step.row as usize]).expect("the entity has just been allocated");
        }
    }

    /// The index of one that is gone may belong to another instance's entity by now.
    #[inline]
    pub fn forget_despawned(&mut self, world: &World) {
        self.kept.retain(|&row| world.entities().contains_spawned(self.entities[row as usize]));
    }

    pub fn record_kept(&mut self, world: &mut World) {
        self.forget_despawned(world);
        let membership = &mut world.resource_mut::<super::Spawner>().membership;
        self.kept.iter().for_each(|&row| membership.record(self.entities[row as usize], self.root(), row));
    }

    pub fn record(&self, membership: &mut Membership) {
        let written = self.order.prepared.steps.iter().map(|step| step.row).filter(|&row| !self.is_present(row));
        if self.root() != Entity::PLACEHOLDER {
            for row in written.chain(self.kept.iter().copied()) {
                membership.record(self.entities[row as usize], self.root(), row);
            }
        }
    }

    pub fn begin(&mut self, world: &mut World, prepared: &Prepared, scratch: &mut Scratch) {
        if self.order.applies_resources {
            prepared.resources.iter().for_each(|resource| self.write_resource(world, prepared, scratch, resource));
        }
    }

    pub fn finish(&mut self, world: &mut World, prepared: &Prepared, scratch: &mut Scratch) {
        for (row, late) in &prepared.late {
            self.write_late(world, prepared, scratch, *row, late);
        }
        self.write_inserts(world, scratch);
    }

    /// Writes the components from code that could not go in with the rest.
    #[inline]
    pub fn write_inserts(&mut self, world: &mut World, scratch: &mut Scratch) {
        while let Some(mut insert) = self.order.edits.inserts.pop() {
            self.order.edits.modify(insert.row, insert.value.id(), insert.value.value_mut());
            if let Ok(mut entity) = world.get_entity_mut(self.entities[insert.row as usize]) {
                let mut batch = Batch::new(scratch);
                batch.add_boxed(insert.value);
                batch.write(&mut entity, RelationshipHookMode::Run);
            }
        }
    }

    /// Does what the hierarchy's skipped hook would, for an entity whose parent is not being written.
    fn join_parent(world: &mut World, root: Entity, parent: Entity) {
        match world.get_entity_mut(parent) {
            Ok(mut parent) => match parent.get_mut::<Children>() {
                Some(mut children) => children.collection_mut_risky().push(root),
                None => _ = parent.insert(Children::from_collection_risky(vec![root])),
            },
            // An observer of an earlier instance has despawned it.
            Err(_) => _ = world.try_despawn(root),
        }
    }

    #[inline]
    pub fn write(&mut self, world: &mut World, prepared: &Prepared, scratch: &mut Scratch, step: &Step) {
        let is_root = step.row == Scene::ROOT;
        if self.is_present(step.row) {
            return;
        }
        let (entities, stage) = (&*self.entities, &*prepared.stage);
        let mut parent = if is_root { self.order.parent } else { Some(entities[step.parent as usize]) };
        if is_root || self.is_present(step.parent) {
            parent = parent.filter(|&parent| parent != Entity::PLACEHOLDER);
            parent.into_iter().for_each(|parent| Self::join_parent(world, entities[step.row as usize], parent));
        }
        let mut children: Vec<Entity> = match self.is_present.is_empty() {
            true => prepared.children_of(step).iter().map(|&child| entities[child as usize]).collect(),
            false => prepared.children_of(step).iter().filter_map(|&child| self.written(child)).collect(),
        };
        let Ok(mut entity) = world.get_entity_mut(entities[step.row as usize]) else {
            return forget(world, entities[step.row as usize], parent, children);
        };
        if entity.location().archetype_id != ArchetypeId::EMPTY
            && !keep_changes(&mut entity, &mut parent, &mut children)
        {
            return;
        }
        let mut batch = Batch::new(scratch);
        let targets = Targets { entities, row: step.row };
        if is_root || !self.order.edits.is_empty() {
            add_edited(&mut batch, &mut self.order, prepared, step, targets);
        } else {
            prepared.for_each_item(step, |item| prepared.stock.add_to(&mut batch, stage, item, targets, None));
            prepared.add_name(&mut batch, step);
        }
        if is_root {
            let Order { prototype, prepared, applies_resources, edits, .. } = &mut self.order;
            let placed = (*applies_resources || !edits.touched.is_empty()).then(|| {
                Box::new(Placed { applies_resources: *applies_resources, edited: std::mem::take(&mut edits.touched) })
            });
            let (prototype, prepared, entities) = (prototype.clone(), prepared.clone(), self.entities.clone());
            batch.add(&stage.instance, Instance { prototype, prepared, entities, placed });
        }
        if let Some(parent) = parent {
            batch.add(&stage.child_of, ChildOf(parent));
        }
        if !children.is_empty() {
            batch.add(&stage.children, Children::from_collection_risky(children));
        }
        batch.write(&mut entity, RelationshipHookMode::Skip);
    }

    pub fn write_late(&mut self, world: &mut World, prepared: &Prepared, scratch: &mut Scratch, row: Row, late: &Late) {
        let (stage, targets) = (&*prepared.stage, Targets { entities: &self.entities, row });
        match late {
            _ if self.is_present(row) => {}
            Late::Pair(item, target) => prepared.stock.relate(world, stage, item, targets, *target),
            Late::Relationship(item) => {
                if let Ok(mut entity) = world.get_entity_mut(targets.at(0)) {
                    let mut batch = Batch::new(scratch);
                    add_item(&mut batch, &mut self.order, prepared, item, targets);
                    batch.write(&mut entity, RelationshipHookMode::Run);
                }
            }
            Late::OverRequired(definition) => _ = self.patch_required(world, prepared, scratch, row, *definition),
        }
    }

    /// Patches what the files wrote over the value that Bevy has just given the component.
    fn patch_required(
        &mut self,
        world: &mut World,
        prepared: &Prepared,
        scratch: &mut Scratch,
        row: Row,
        definition: DefinitionRef,
    ) -> Option<()> {
        let targets = Targets { entities: &self.entities, row };
        let (stage, types) = (&*prepared.stage, &prepared.stage.types);
        let Binding::Native(component) = types.binding(definition) else { return None };
        let written = prepared.scene.values(targets.row).find(|value| value.definition() == definition)?.written();
        let mut entity = world
            .get_entity_mut(targets.at(0))
            .ok()
            .filter(|_| !self.order.edits.replaces(targets.row, component.id))?;
        let (mut required, mut whole) = (Vec::new(), Vec::new());
        let live = crate::raw::reflect(entity.as_readonly(), component)?.as_partial_reflect();
        let unset = &mut |_| value::EntityWord::Unset.encode();
        crate::native::Packer::new(&types.natives, unset, &mut required).value(component.native, live)?;
        value::complete(&types.schema, types.schema[definition].ty, Some(&required), written, &mut whole);
        let value = Unpacker::new(&types.natives, &stage.handles, &mut |word| targets.of_word(word), &whole)
            .value(component.native);
        let mut batch = Batch::new(scratch);
        batch.add_reflected(component, value.ok()?);
        batch.write(&mut entity, RelationshipHookMode::Run);
        Some(())
    }

    fn write_resource(&mut self, world: &mut World, prepared: &Prepared, scratch: &mut Scratch, resource: &Item) {
        let stage = &*prepared.stage;
        let Some(holder) = stage.resource_holder(world, resource.definition) else { return };
        let mut batch = Batch::new(scratch);
        prepared.stock.add_to(
            &mut batch,
            stage,
            resource,
            Targets { entities: &self.entities, row: Scene::ROOT },
            None,
        );
        batch.write(&mut world.entity_mut(holder), RelationshipHookMode::Run);
    }
}

/// Adds an entity's components with the changes that the placement asks for.
fn add_edited(batch: &mut Batch, order: &mut Order, prepared: &Prepared, step: &Step, targets: Targets) {
    let (stage, row) = (&*prepared.stage, step.row);
    prepared.for_each_item(step, |item| add_item(batch, order, prepared, item, targets));
    while let Some(index) = order.edits.inserts.iter().position(|insert| insert.row == row && !insert.is_late) {
        let mut value = order.edits.inserts.swap_remove(index).value;
        change(order, prepared, row, value.id(), value.value_mut());
        batch.add_boxed(value);
    }
    if row != Scene::ROOT {
        return prepared.add_name(batch, step);
    }
    if is_changed(order, prepared, row, stage.transform.get()) {
        let mut transform = prepared.implied_transform;
        change(order, prepared, row, stage.transform.get(), &mut transform);
        batch.add(&stage.transform, transform);
    }
    match order.name.take() {
        Some(name) => batch.add(&stage.name, name),
        None => prepared.add_name(batch, step),
    }
}

#[inline]
fn add_item(batch: &mut Batch, order: &mut Order, prepared: &Prepared, item: &Item, targets: Targets) {
    let stage = &*prepared.stage;
    let Some(id) =
        stage.types.binding(item.definition).component_id().filter(|&id| !order.edits.replaces(targets.row, id))
    else {
        return;
    };
    match is_changed(order, prepared, targets.row, id) {
        true => prepared.stock.add_to(
            batch,
            stage,
            item,
            targets,
            Some(&mut |value| change(order, prepared, targets.row, id, value)),
        ),
        false => prepared.stock.add_to(batch, stage, item, targets, None),
    }
}

/// Whether a change to this component is still waiting.
#[inline]
fn is_changed(order: &Order, prepared: &Prepared, row: Row, id: bevy_ecs::component::ComponentId) -> bool {
    let is_placed = order.translation.is_some() && (row, id) == (Scene::ROOT, prepared.stage.transform.get());
    is_placed || order.edits.modifiers.iter().any(|modifier| (modifier.0, modifier.1) == (row, id))
}

fn change(
    order: &mut Order,
    prepared: &Prepared,
    row: Row,
    id: bevy_ecs::component::ComponentId,
    value: &mut dyn std::any::Any,
) {
    if (row, id) == (Scene::ROOT, prepared.stage.transform.get())
        && let (Some(translation), Some(transform)) = (order.translation.take(), value.downcast_mut::<Transform>())
    {
        transform.translation = translation;
    }
    order.edits.modify(row, id, value);
}

/// Tidies up after an entity that was despawned before it was written, as the hierarchy's hooks would have.
#[cold]
fn forget(world: &mut World, entity: Entity, parent: Option<Entity>, children: Vec<Entity>) {
    leave(world, entity, parent);
    for child in children {
        if world.get::<ChildOf>(child).is_none() {
            _ = world.try_despawn(child);
        }
    }
}

fn leave(world: &mut World, entity: Entity, parent: Option<Entity>) {
    let Some(mut parent) = parent.and_then(|parent| world.get_entity_mut(parent).ok()) else { return };
    let Some(mut siblings) = parent.get_mut::<Children>() else { return };
    siblings.collection_mut_risky().retain(|&sibling| sibling != entity);
    if siblings.is_empty() {
        parent.remove::<Children>();
    }
}

/// Keeps the parent and the children that an observer gave an entity before it was written.
/// Gives `false` if the entity is despawned meanwhile.
#[cold]
fn keep_changes(entity: &mut EntityWorldMut, parent: &mut Option<Entity>, children: &mut Vec<Entity>) -> bool {
    let id = entity.id();
    if let Some(given) = entity.get::<Children>() {
        let added: Vec<Entity> = given.iter().filter(|child| !children.contains(child)).collect();
        children.extend(added);
    }
    if let Some(&ChildOf(given)) = entity.get() {
        let planned = parent.take();
        entity.world_scope(|world| match world.get_mut::<Children>(given).filter(|_| planned == Some(given)) {
            // The hook has listed it a second time.
            Some(mut siblings) => {
                _ = siblings
                    .iter()
                    .rposition(|sibling| sibling == id)
                    .map(|last| siblings.collection_mut_risky().remove(last))
            }
            None => leave(world, id, planned),
        });
    }
    !entity.is_despawned()
}
