//! Brings live instances from an old version of their scene to a new one, and leaves alone whatever the game has done to
//! them. The core works out what differs; this applies it.

mod arguments;
mod structure;
mod values;

use std::sync::Arc;

use arguments::{ArgumentChanges, Version};
use bevy_ecs::prelude::*;
use hashbrown::HashMap;
use maquette_core::{
    Report, Row, Scene,
    internal::{EntityValues, SceneDiff},
    value::{self, Packed},
};
pub(crate) use structure::Adoptions;
use values::{Buffers, Reconciler};

use crate::{
    instance::{AddressIndices, Authored, Instance},
    prototype::Prepared,
    spawn::{self, CheckedPlacement, InstanceWriter, field_instances},
};

/// The way from one version of a prototype to another. It is worked out once, however many instances there are.
pub(crate) struct Plan {
    new: Arc<Prepared>,
    pub diff: SceneDiff,
    /// How many instances it has been applied to.
    pub instances: usize,
    /// The warnings about their arguments.
    pub report: Report,
}

impl Plan {
    fn between(old: &Prepared, new: Arc<Prepared>) -> Self {
        let types = &new.context.types;
        let old_supplied = old.supplied_by_row();
        let new_supplied = new.supplied_by_row();
        let diff = SceneDiff::with_supplied(
            &old.scene,
            &|row| types.propagated_in(old_supplied[row as usize]).collect(),
            &new.scene,
            &|row| types.propagated_in(new_supplied[row as usize]).collect(),
        );
        Self { new, diff, instances: 0, report: Report::default() }
    }
}

/// Reconciles those of these instances whose prototypes have been prepared again. Gives the plans that it applied.
pub(crate) fn catch_up(world: &mut World, roots: &[Entity]) -> Vec<Plan> {
    let mut plans = Vec::new();
    // By the addresses of a version and a prototype, the plan. The version is held too, so that no other can take its
    // address.
    let mut plan_numbers = HashMap::new();
    let mut buffers = Buffers::default();
    for &root in roots {
        let Some(instance) = Instance::at(world, root) else { continue };
        let (_, number) = plan_numbers
            .entry((Arc::as_ptr(&instance.prepared), Arc::as_ptr(&instance.prototype.0)))
            .or_insert_with(|| {
                let old = instance.prepared.clone();
                let new = instance.prototype.latest();
                if Arc::ptr_eq(&old, &new) {
                    return (old, None);
                }
                plans.push(Plan::between(&old, new));
                (old, Some(plans.len() - 1))
            });
        if let Some(number) = *number {
            apply(world, root, &mut plans[number], &mut buffers);
            plans[number].instances += 1;
        }
    }
    plans
}

/// Like [`catch_up`] for one instance, but leaves the values at and inside an address as they are.
pub(crate) fn catch_up_around(world: &mut World, root: Entity, address: &str) {
    let Some(instance) = Instance::at(world, root) else { return };
    let mut plan = Plan::between(&instance.prepared, instance.prototype.latest());
    let scene = &plan.new.scene;
    let spared = scene.find(Scene::ROOT, address).map(|row| scene.rows_of(row)).unwrap_or_default();
    plan.diff.values.retain(|change| !spared.contains(&change.row));
    apply(world, root, &mut plan, &mut Buffers::default());
}

fn apply(world: &mut World, root: Entity, plan: &mut Plan, buffers: &mut Buffers) {
    let Plan { new, diff, report, .. } = plan;
    field_instances::separate_dropped(world, root);
    let Some(mut instance) = world.get_mut::<Instance>(root) else { return };
    let old_entities = instance.entities.clone();
    let mut placed = instance.placed.clone();
    let old_arguments = placed.as_ref().map(|placed| placed.arguments.to_vec()).unwrap_or_default();

    let mut writer = None;
    if diff.keeps_rows {
        instance.prepared = new.clone();
    } else {
        if let Some(placed) = &mut placed {
            placed.edited =
                placed.edited.iter().filter_map(|&(row, id)| Some((diff.new_row[row as usize]?, id))).collect();
            placed.arguments.retain_mut(|given| diff.new_row[given.row as usize].map(|row| given.row = row).is_some());
        }
        let placement = CheckedPlacement::of_version(instance.prototype.clone(), new.clone());
        let present = structure::present_entities(world, root, (new, diff), &old_entities);
        let additions = writer.insert(InstanceWriter::around(world, placement, &present));
        if let Some(mut instance) = world.get_mut::<Instance>(root) {
            instance.prepared = new.clone();
            instance.entities = additions.entities().clone();
            instance.placed.clone_from(&placed);
        }
    }
    spawn::provide_shared(world, new);
    if let Some(writer) = &mut writer {
        spawn::write(world, writer);
    }
    let entities = writer.as_ref().map_or(&old_entities, InstanceWriter::entities);
    structure::rearrange(world, diff, entities);
    structure::despawn_removed(world, diff, &old_entities);

    let context = &*new.context;
    let mut with_arguments = ArgumentChanges::default();
    if let Some(placed) = placed.as_ref().filter(|_| !old_arguments.is_empty()) {
        let old = Version { entities: &old_entities, arguments: &old_arguments };
        with_arguments =
            ArgumentChanges::between(context, diff, old, Version { entities, arguments: &placed.arguments }, report);
    }
    // Where code placed the root or overrode a component, what it set counts for more than the file.
    let keeps_live = |row, definition| {
        context.types.binding(definition).component_id().is_some_and(|id| {
            (row == Scene::ROOT && id == context.transform.get())
                || placed.as_ref().is_some_and(|placed| placed.edited.contains(&(row, id)))
        })
    };
    let mut reconciler = Reconciler { context, entities, buffers };
    for change in &diff.values {
        if change.old.is_none() || !with_arguments.has(change.row, change.definition) {
            reconciler.apply(world, entities[change.row as usize], change, keeps_live(change.row, change.definition));
        }
    }
    let is_edited = |row, component| diff.values.iter().any(|it| (it.row, it.definition) == (row, component));
    with_arguments.apply(world, context, entities, keeps_live, is_edited);
    for change in diff.values.iter().filter(|change| context.types.instantiating.contains(&change.definition)) {
        field_instances::follow_reload(world, &context.types.schema, entities[change.row as usize], change);
    }
    if placed.is_some_and(|placed| placed.applies_resources) {
        // A resource that the file drops stays, since systems may depend on it.
        for change in diff.resources.iter().filter(|change| change.new.is_some()) {
            if let Some(holder) = context.resource_holder(world, change.definition) {
                reconciler.apply(world, holder, change, false);
            }
        }
    }
    if let Some(writer) = writer {
        spawn::announce(world, writer);
    }
}

/// Brings the present entity at `row` from what its level once said of it to what `writer` would have given it.
/// `row_of` finds the row for the address of a target, if that is still the same entity.
pub(crate) fn catch_up_entity(
    world: &mut World,
    writer: &InstanceWriter,
    row: Row,
    authored: &Authored,
    row_of: impl Fn(&str) -> Option<Row>,
) {
    let Prepared { context, scene, .. } = &**writer.prepared();
    let schema = &*context.types.schema;
    let row_at = |index: usize| row_of(authored.addresses.get(index)?);
    let mut old = EntityValues::default();
    for value in &authored.values {
        let target = value.target.map(row_at);
        if target == Some(None) {
            continue;
        }
        let start = schema.starting_value(value.definition, authored.values.iter().map(|other| other.definition));
        let mut completed = Packed::<AddressIndices>::default();
        value::complete(schema, schema[value.definition].ty, start, &value.written, completed.refill());
        old.add_written(schema, value.definition, target.flatten(), &completed, row_at);
    }

    let new = EntityValues::of(schema, row, scene.values(row), &[], Some);
    let mut reconciler = Reconciler { context, entities: writer.entities(), buffers: &mut Buffers::default() };
    for change in old.changes_to(new, schema, row) {
        // The player's own state counts for more than the file's, but a target that is gone is no state.
        let keeps_live = !schema[schema[change.definition].ty].contains.entities;
        reconciler.apply(world, writer.entities()[row as usize], &change, keeps_live);
    }
}
