//! Remembers what each `instantiate` field last asked for. The instances cannot tell, since the game may despawn one.

use bevy_ecs::prelude::*;
use maquette_core::{
    Row, Scene,
    schema::DefinitionRef,
    value::{self, FieldInstance, Packed},
};

use crate::{instance, types::Types};

/// A component that is not listed still asks for what its scene says.
#[derive(Component, Clone, Default)]
#[component(storage = "SparseSet")]
struct Followed(Vec<(DefinitionRef, Vec<FieldInstance>)>);

/// The instances that a scene gives one component.
pub(crate) fn authored(scene: &Scene, row: Row, component: DefinitionRef) -> Vec<FieldInstance> {
    // A component that is only required has a value, but brings nothing.
    let is_written = scene.values(row).any(|value| value.definition() == component);
    match scene.whole(row, component).filter(|_| is_written) {
        Some(whole) => value::field_instances(scene.schema(), component, &whole),
        None => Vec::new(),
    }
}

pub(super) fn noted(world: &World, owner: Entity, component: DefinitionRef) -> Option<&Vec<FieldInstance>> {
    world.get::<Followed>(owner)?.0.iter().find(|(of, _)| *of == component).map(|(_, fields)| fields)
}

/// What a component asked for when its instances last followed it.
pub(crate) fn followed(world: &World, owner: Entity, component: DefinitionRef) -> Vec<FieldInstance> {
    if let Some(noted) = noted(world, owner, component) {
        return noted.clone();
    }
    let member = instance::member_of(world, owner);
    member.map(|member| authored(member.instance.scene(), member.row, component)).unwrap_or_default()
}

pub(super) fn note(world: &mut World, owner: Entity, component: DefinitionRef, fields: Vec<FieldInstance>) {
    let Ok(mut owner) = world.get_entity_mut(owner) else { return };
    let mut entry = owner.entry::<Followed>().or_default();
    let all = &mut entry.get_mut().into_inner().0;
    all.retain(|(of, _)| *of != component);
    all.push((component, fields));
}

/// Writes down what a scene has said, for entities that are about to be copied out of it.
pub(crate) fn note_baseline(world: &mut World, types: &Types, entities: &[Entity]) {
    for &component in &types.instantiating {
        for &entity in entities {
            if world.get_entity(entity).is_ok_and(|entity| types.is_on(entity, component)) {
                note(world, entity, component, followed(world, entity, component));
            }
        }
    }
}

/// For entities that a save has brought, together with those of their instances that the game still had.
pub(crate) fn note_as_followed(world: &mut World, types: &Types, entities: &[Entity]) {
    let mut whole = Packed::default();
    for &component in &types.instantiating {
        for &entity in entities {
            if world.get_entity(entity).is_ok() && types.read(world, entity, component, &mut whole).is_some() {
                note(world, entity, component, value::field_instances(&types.schema, component, &whole));
            }
        }
    }
}
