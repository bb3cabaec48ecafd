//! Writes one instance's entities, each in a single step.
//!
//! All entities exist, empty, before the first is written, and parents are written before their children. So hooks and
//! observers find every entity that a component names. They may also despawn or reparent what is not yet written.

use std::sync::Arc;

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
    Instance, Prototype,
    instance::Membership,
    native::Unpacker,
    prototype::{Item, Late, Prepared, Step, Targets},
    raw::{Batch, Scratch},
    types::Binding,
};

/// One instance on its way into the world.
pub(super) struct Writing {
    order: Order,
    /// By row.
    entities: Arc<[Entity]>,
    is_root_reserved: bool,
}

impl Writing {
    /// Allocates the IDs.
    pub fn new(world: &World, order: Order, root: Option<Entity>) -> Self {
        let prepared = &*order.prototype.0;
        let mut entities: Arc<[Entity]> =
            std::iter::repeat_n(Entity::PLACEHOLDER, prepared.scene.row_count()).collect();
        let fresh = world.entity_allocator().alloc_many((prepared.steps.len() - usize::from(root.is_some())) as u32);
        let table = Arc::make_mut(&mut entities);
        prepared
            .steps
            .iter()
            .zip(root.into_iter().chain(fresh))
            .for_each(|(step, entity)| table[step.row as usize] = entity);
        Self { order, entities, is_root_reserved: root.is_some() }
    }

    pub fn prototype(&self) -> &Prototype {
        &self.order.prototype
    }

    pub fn root(&self) -> Entity {
        self.entities[0]
    }

    #[inline]
    pub fn spawn_empty(&self, world: &mut World, step: &Step) {
        if step.row != Scene::ROOT || !self.is_root_reserved {
            world.spawn_empty_at(self.entities[step.row as usize]).expect("the entity has just been allocated");
        }
    }

    pub fn record(&self, membership: &mut Membership) {
        for step in &self.order.prototype.0.steps {
            membership.record(self.entities[step.row as usize], self.root(), step.row);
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
        while let Some(mut insert) = self.order.edits.inserts.pop() {
            self.order.edits.modify(insert.row, insert.value.id(), insert.value.value_mut());
            if let Ok(mut entity) = world.get_entity_mut(self.entities[insert.row as usize]) {
                let mut batch = Batch::new(scratch);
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
    pub fn write(&mut self, world: &mut World, prepared: &Prepared, scratch: &mut Scratch, step: &Step) {
        let is_root = step.row == Scene::ROOT;
        if is_root {
            self.join_parent(world);
        }
        let (entities, stage) = (&*self.entities, &*prepared.stage);
        let mut parent = if is_root { self.order.parent } else { Some(entities[step.parent as usize]) };
        let mut children: Vec<Entity> =
            prepared.children_of(step).iter().map(|&child| entities[child as usize]).collect();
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
            batch.add(
                &stage.instance,
                Instance { prototype: self.order.prototype.clone(), entities: self.entities.clone() },
            );
        }
        if let Some(parent) = parent {
            batch.add(&stage.child_of, ChildOf(parent));
        }
        if !children.is_empty() {
            batch.add(&stage.children, Children::from_collection_risky(children));
        }
        batch.write(&mut entity, RelationshipHookMode::Skip);
    }

    fn write_late(&mut self, world: &mut World, prepared: &Prepared, scratch: &mut Scratch, row: Row, late: &Late) {
        let (stage, targets) = (&*prepared.stage, Targets { entities: &self.entities, row });
        match late {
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
        let unset = &mut |_| value::EntityWord::Unset.pack();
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
        let Some(id) = stage.types.binding(resource.definition).component_id() else { return };
        let holder = world.resource_entities().get(id).unwrap_or_else(|| world.spawn(IsResource::new(id)).id());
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
