//! What is known of entities that no live instance knows: those that code made, and those that outlived theirs.

use std::sync::Arc;

use bevy_ecs::{entity::EntityHashMap, lifecycle::HookContext, prelude::*, world::DeferredWorld};
use maquette_core::{
    Row, Scene, address,
    schema::DefinitionRef,
    value::{self, EntityWord, Rewrite},
};

use crate::{Instance, instance, store::Store};

#[derive(Resource, Default)]
pub(crate) struct Remains {
    /// Once an entity has had a key, it keeps that.
    pub keys: EntityHashMap<Arc<str>>,
    pub authored: EntityHashMap<Authored>,
    /// The instances whose roots have been despawned. Some of their entities may have been moved away before.
    ended: Vec<Instance>,
}

/// What files said of an entity.
#[derive(Default)]
pub(crate) struct Authored {
    /// Each as it was written, with a pair's target. Targets and entity fields are numbers in `addresses`.
    pub values: Vec<(DefinitionRef, Option<usize>, Vec<u8>)>,
    pub addresses: Vec<String>,
    /// Whether this is all that its level said. Otherwise it is only what is never read back.
    pub is_whole: bool,
}

impl Authored {
    pub fn of(scene: &Scene, row: Row, is_whole: bool) -> Self {
        let (schema, mut authored) = (scene.schema(), Self { is_whole, ..Self::default() });
        for value in scene.values(row).filter(|value| is_whole || schema[value.definition()].metadata.transient) {
            let mut number = |offset| {
                authored.addresses.push(scene.address(row.wrapping_add_signed(offset)));
                authored.addresses.len() - 1
            };
            let (target, mut written) = (value.target().map(&mut number), Vec::new());
            let entity = &mut |word, _: &value::FieldPath| match EntityWord::decode(word) {
                EntityWord::Offset(offset) => Some(number(offset) as u64),
                _ => None,
            };
            if value::rewrite(
                schema,
                schema[value.definition()].ty,
                value.written(),
                Rewrite::patch(entity),
                &mut written,
            ) {
                authored.values.push((value.definition(), target, written));
            }
        }
        authored
    }
}

impl Remains {
    /// Keeps what a scene knows of an entity.
    pub fn remember(&mut self, entity: Entity, scene: &Scene, row: Row) {
        if let Some(key) = scene.address(row).rsplit('/').next().filter(|key| address::is_key(key)) {
            self.keys.insert(entity, key.into());
        }
        let authored = Authored::of(scene, row, false);
        if !authored.values.is_empty() {
            self.authored.entry(entity).or_insert(authored);
        }
    }

    pub fn forget_despawned(world: &mut World) {
        world.resource_scope(|world, mut remains: Mut<Self>| {
            remains.keys.retain(|&entity, _| world.entities().contains_spawned(entity));
            remains.authored.retain(|&entity, _| world.entities().contains_spawned(entity));
        });
    }

    pub fn note_ended(mut world: DeferredWorld, context: HookContext) {
        let Some(instance) = world.get::<Instance>(context.entity).filter(|it| it.entities.len() > 1).cloned() else {
            return;
        };
        let Some(mut ended) = world.get_resource_mut::<Self>().map(|mut it| std::mem::take(&mut it.ended)) else {
            return;
        };
        // A world that runs no frames must not pile them up.
        if ended.len() == ended.capacity() {
            ended.retain(|old| old.entities.iter().any(|&entity| world.entities().contains_spawned(entity)));
            ended.reserve(ended.len().max(64));
        }
        ended.push(instance);
        world.resource_mut::<Self>().ended = ended;
    }

    /// Looks after the entities that have outlived their instances. A nested instance becomes one of its own.
    pub fn tend_survivors(world: &mut World) {
        let Some(store) = Store::peek(world).filter(|_| !world.resource::<Self>().ended.is_empty()).cloned() else {
            return;
        };
        for Instance { prepared, entities, .. } in std::mem::take(&mut world.resource_mut::<Self>().ended) {
            let is_alone = |world: &World, entity| {
                world.entities().contains_spawned(entity) && instance::member_of(world, entity).is_none()
            };
            // An instance's root has a lower row than all inside it, so it claims them first.
            for (row, &entity) in (0..).zip(&*entities) {
                if is_alone(world, entity) {
                    if let Some(part) = prepared.scene.source(row).and_then(|source| store.prepare_part(source).ok()) {
                        instance::adopt(world, part, (&prepared.scene, row), &entities, is_alone);
                    }
                    world.resource_mut::<Self>().remember(entity, &prepared.scene, row);
                }
            }
        }
    }
}
