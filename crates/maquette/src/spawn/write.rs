//! Writes one instance's entities, each in a single step.
//!
//! All entities exist, empty, before the first is written, and parents are written before their children. So hooks and
//! observers find every entity that a component names. They may also despawn or reparent what is not yet written.

use bevy_ecs::{
    archetype::ArchetypeId,
    prelude::*,
    relationship::{RelationshipHookMode, RelationshipTarget},
    resource::IsResource,
};
use bevy_transform::components::Transform;
use maquette_core::{Row, Scene, schema::DefinitionRef, value};

use super::Order;
use crate::{
    Instance,
    native::Unpacker,
    prototype::{Item, Late, Prepared, Step, Targets},
    raw::{Batch, Scratch},
    types::Binding,
};

/// Spawns an empty entity for each row.
pub(super) fn allocate(world: &mut World, prepared: &Prepared, root: Option<Entity>) -> Vec<Entity> {
    let mut entities = vec![Entity::PLACEHOLDER; prepared.scene.row_count()];
    let fresh = &prepared.steps[usize::from(root.is_some())..];
    entities[0] = root.unwrap_or(Entity::PLACEHOLDER);
    for (step, entity) in fresh.iter().zip(world.entity_allocator().alloc_many(fresh.len() as u32)) {
        entities[step.row as usize] = entity;
    }
    // Last first: each then leaves the empty table from its end, where no other entity has to fill the gap.
    for step in fresh.iter().rev() {
        world.spawn_empty_at(entities[step.row as usize]).expect("the entity has just been allocated");
    }
    entities
}

pub(super) struct Writing<'a> {
    order: Order,
    entities: &'a [Entity],
    scratch: &'a mut Scratch,
}

impl<'a> Writing<'a> {
    pub fn new(order: Order, entities: &'a [Entity], scratch: &'a mut Scratch) -> Self {
        Self { order, entities, scratch }
    }

    pub fn finish(mut self, world: &mut World) {
        let prototype = self.order.prototype.clone();
        let prepared = &*prototype.0;
        if self.order.applies_resources {
            prepared.resources.iter().for_each(|resource| self.write_resource(world, prepared, resource));
        }
        self.join_parent(world);
        for step in &prepared.steps {
            self.write(world, prepared, step);
        }
        for (row, late) in &prepared.late {
            self.write_late(world, prepared, *row, late);
        }
        while let Some(mut insert) = self.order.edits.inserts.pop() {
            self.order.edits.modify(insert.row, insert.value.id(), insert.value.value_mut());
            if let Ok(mut entity) = world.get_entity_mut(self.entities[insert.row as usize]) {
                let mut batch = Batch::new(self.scratch);
                batch.add_boxed(insert.value);
                batch.write(&mut entity, RelationshipHookMode::Run);
            }
        }
    }

    /// Does for the root what the hierarchy's skipped hook would.
    fn join_parent(&mut self, world: &mut World) {
        let (Some(parent), root) = (self.order.parent, self.entities[0]) else { return };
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
    fn write(&mut self, world: &mut World, prepared: &Prepared, step: &Step) {
        let (entities, scene, stage) = (self.entities, &prepared.scene, &*prepared.stage);
        let mut parent = scene.parent(step.row).map(|parent| entities[parent as usize]).or(self.order.parent);
        let mut children = Vec::with_capacity(step.children as usize);
        children.extend(scene.children(step.row).map(|child| entities[child as usize]));
        let Ok(mut entity) = world.get_entity_mut(entities[step.row as usize]) else {
            return forget(world, entities[step.row as usize], parent, children);
        };
        if entity.location().archetype_id != ArchetypeId::EMPTY
            && !keep_changes(&mut entity, &mut parent, &mut children)
        {
            return;
        }
        let mut batch = Batch::new(self.scratch);
        let targets = Targets { entities, row: step.row };
        if step.row == Scene::ROOT || !self.order.edits.is_empty() {
            add_edited(&mut batch, &mut self.order, prepared, step, targets);
        } else {
            prepared.items_of(step).for_each(|item| prepared.stock.add_to(&mut batch, stage, item, targets, None));
            batch.add(&stage.name, prepared.name_of(step));
        }
        if let Some(parent) = parent {
            batch.add(&stage.child_of, ChildOf(parent));
        }
        if !children.is_empty() {
            batch.add(&stage.children, Children::from_collection_risky(children));
        }
        batch.write(&mut entity, RelationshipHookMode::Skip);
    }

    fn write_late(&mut self, world: &mut World, prepared: &Prepared, row: Row, late: &Late) {
        let (stage, targets) = (&*prepared.stage, Targets { entities: self.entities, row });
        match late {
            Late::Pair(item, target) => prepared.stock.relate(world, stage, item, targets, *target),
            Late::Relationship(item) => {
                if let Ok(mut entity) = world.get_entity_mut(targets.at(0)) {
                    let mut batch = Batch::new(self.scratch);
                    add_item(&mut batch, &mut self.order, prepared, item, targets);
                    batch.write(&mut entity, RelationshipHookMode::Run);
                }
            }
            Late::OverRequired(definition) => _ = self.patch_required(world, prepared, targets, *definition),
        }
    }

    /// Patches what the files wrote over the value that Bevy has just given the component.
    fn patch_required(
        &mut self,
        world: &mut World,
        prepared: &Prepared,
        targets: Targets,
        definition: DefinitionRef,
    ) -> Option<()> {
        let (stage, types) = (&*prepared.stage, &prepared.stage.types);
        let Binding::Native(component) = types.binding(definition) else { return None };
        let written = prepared.scene.values(targets.row).find(|value| value.definition() == definition)?.written();
        let mut entity = world
            .get_entity_mut(targets.at(0))
            .ok()
            .filter(|_| !self.order.edits.replaces(targets.row, component.id))?;
        let (mut required, mut whole) = (Vec::new(), Vec::new());
        let live = crate::raw::reflect(entity.as_readonly(), component)?.as_partial_reflect();
        let unset = &mut |_| value::EntityWord::Unset.pack();
        crate::native::Packer::new(&types.natives, unset, &mut required).value(component.native, live)?;
        value::complete(&types.schema, types.schema[definition].ty, Some(&required), written, &mut whole);
        let value = Unpacker::new(&types.natives, &stage.handles, &mut |word| targets.of_word(word), &whole)
            .value(component.native);
        let mut batch = Batch::new(self.scratch);
        batch.add_reflected(component, value.ok()?);
        batch.write(&mut entity, RelationshipHookMode::Run);
        Some(())
    }

    fn write_resource(&mut self, world: &mut World, prepared: &Prepared, resource: &Item) {
        let stage = &*prepared.stage;
        let Some(id) = stage.types.binding(resource.definition).component_id() else { return };
        let holder = world.resource_entities().get(id).unwrap_or_else(|| world.spawn(IsResource::new(id)).id());
        let mut batch = Batch::new(self.scratch);
        prepared.stock.add_to(&mut batch, stage, resource, Targets { entities: self.entities, row: Scene::ROOT }, None);
        batch.write(&mut world.entity_mut(holder), RelationshipHookMode::Run);
    }
}

/// Adds an entity's components with the changes that the placement asks for.
fn add_edited(batch: &mut Batch, order: &mut Order, prepared: &Prepared, step: &Step, targets: Targets) {
    let (stage, row) = (&*prepared.stage, step.row);
    prepared.items_of(step).for_each(|item| add_item(batch, order, prepared, item, targets));
    while let Some(index) = order.edits.inserts.iter().position(|insert| insert.row == row && !insert.is_late) {
        let mut value = order.edits.inserts.swap_remove(index).value;
        change(order, prepared, row, value.id(), value.value_mut());
        batch.add_boxed(value);
    }
    if row != Scene::ROOT {
        return batch.add(&stage.name, prepared.name_of(step));
    }
    if is_changed(order, prepared, row, stage.transform.get()) {
        let mut transform = prepared.implied_transform;
        change(order, prepared, row, stage.transform.get(), &mut transform);
        batch.add(&stage.transform, transform);
    }
    batch.add(&stage.name, order.name.take().unwrap_or_else(|| prepared.name_of(step)));
    batch.add(&stage.instance, Instance { prototype: order.prototype.clone(), entities: targets.entities.into() });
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
