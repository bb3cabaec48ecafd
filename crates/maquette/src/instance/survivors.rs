//! What is known of entities that belong to no live instance: those that code made, and those that outlived theirs.

use std::sync::Arc;

use bevy_ecs::{entity::EntityHashMap, lifecycle::HookContext, prelude::*, world::DeferredWorld};
use maquette_core::{
    Row, Scene, address,
    schema::DefinitionRef,
    value::{EntityField, Offsets, Packed},
};

use super::{Instance, Placed, adopt, member_of};
use crate::{hierarchy::is_alive, prototype::PrototypeCache};

#[derive(Resource, Default)]
pub(crate) struct Survivors {
    /// The key that each entity was last saved or spawned under, so that the next save gives it the same.
    pub keys: Arc<EntityHashMap<Arc<str>>>,
    pub authored: EntityHashMap<Authored>,
    /// The instances whose roots have been despawned. Some of their entities may have been moved away before.
    ended: Vec<Instance>,
}

/// Entity fields hold indices in [`Authored::addresses`].
pub(crate) enum AddressIndices {}

impl EntityField for AddressIndices {
    type Target = usize;

    fn encode(target: usize) -> u64 {
        target as u64
    }

    fn decode(word: u64) -> usize {
        word as usize
    }
}

/// What files said of an entity, in a form that outlasts its scene.
#[derive(Clone, Default)]
pub(crate) struct Authored {
    pub values: Vec<AuthoredValue>,
    /// The addresses of the targets of those values.
    pub addresses: Vec<String>,
    /// Whether this is all that its level said. Otherwise it is only the transient values, which saving cannot read back.
    pub is_whole: bool,
}

#[derive(Clone)]
pub(crate) struct AuthoredValue {
    pub definition: DefinitionRef,
    /// For a pair, its target's index in [`Authored::addresses`].
    pub target: Option<usize>,
    pub written: Packed<AddressIndices>,
}

impl Authored {
    pub fn of(scene: &Scene, row: Row, is_whole: bool) -> Self {
        let schema = scene.schema();
        let mut values = Vec::new();
        let mut addresses = Vec::new();
        let mut index_of = |target: Row| {
            addresses.push(scene.address(target));
            addresses.len() - 1
        };
        for value in scene.values(row).filter(|value| is_whole || schema[value.definition()].metadata.transient) {
            let definition = value.definition();
            let target = value.target().map(|offset| index_of(row.wrapping_add_signed(offset)));
            let written = Packed::<Offsets>::from_bytes(value.written());
            if let Some(written) =
                written.map_patch(schema, schema[definition].ty, |word| word.row_from(row).map(&mut index_of))
            {
                values.push(AuthoredValue { definition, target, written });
            }
        }
        Self { values, addresses, is_whole }
    }
}

impl Survivors {
    /// Keeps what a scene knows of an entity.
    pub fn remember(&mut self, entity: Entity, scene: &Scene, row: Row) {
        if let Some(key) = scene.address(row).rsplit('/').next().filter(|key| address::is_key(key)) {
            Arc::make_mut(&mut self.keys).insert(entity, key.into());
        }
        self.remember_transients(entity, scene, row);
    }

    /// Keeps the values that saving cannot read back from an entity.
    pub fn remember_transients(&mut self, entity: Entity, scene: &Scene, row: Row) {
        let authored = Authored::of(scene, row, false);
        if !authored.values.is_empty() {
            self.authored.entry(entity).or_insert(authored);
        }
    }

    pub fn forget_despawned(world: &mut World) {
        world.resource_scope(|world, mut survivors: Mut<Self>| {
            Arc::make_mut(&mut survivors.keys).retain(|&entity, _| is_alive(world, entity));
            survivors.authored.retain(|&entity, _| is_alive(world, entity));
        });
    }

    pub(super) fn note_despawned_root(mut world: DeferredWorld, context: HookContext) {
        let Some(instance) = Instance::at(&world, context.entity).filter(|it| it.entities.len() > 1).cloned() else {
            return;
        };
        let Some(mut survivors) = world.get_resource_mut::<Self>() else { return };
        let mut ended = std::mem::take(&mut survivors.ended);
        // A world that runs no frames never collects these, so those with no survivors are dropped before the list grows.
        if ended.len() == ended.capacity() {
            ended.retain(|old| old.entities.iter().any(|&entity| is_alive(&world, entity)));
            ended.reserve(ended.len().max(64));
        }
        ended.push(instance);
        world.resource_mut::<Self>().ended = ended;
    }

    /// Finds the entities that have outlived their instances' roots, and remembers them. A nested instance among them
    /// becomes an instance of its own.
    pub fn collect(world: &mut World) {
        let Some(cache) = PrototypeCache::get(world).cloned() else { return };
        if world.resource::<Self>().ended.is_empty() {
            return;
        }
        let is_alone = |world: &World, entity| is_alive(world, entity) && member_of(world, entity).is_none();
        for ended in std::mem::take(&mut world.resource_mut::<Self>().ended) {
            // A nested instance's root has a lower row than all inside it, so it adopts those before their turn comes.
            for (row, &entity) in (0..).zip(&*ended.entities) {
                if is_alone(world, entity) {
                    go_on_alone(world, &cache, &ended, row, is_alone);
                }
            }
        }
    }
}

/// Lets the entity at a row of `outer` do without it. If it is a nested instance, it keeps the entities that `is_kept` accepts.
fn go_on_alone(
    world: &mut World,
    cache: &PrototypeCache,
    outer: &Instance,
    row: Row,
    is_kept: impl Fn(&World, Entity) -> bool,
) {
    let scene = outer.scene();
    let entity = outer.entities[row as usize];
    if let Some(source) = scene.source_scene(row) {
        match cache.prepare_part(&source) {
            Ok(part) => {
                let placed = Placed::of_part(outer, row);
                adopt(world, part, (scene, row), &outer.entities, placed, is_kept);
            }
            Err(report) => log::warn!("{entity} is no longer an instance of `{}`:\n{report}", source.reference()),
        }
    }

    world.resource_mut::<Survivors>().remember(entity, scene, row);
}

/// Takes a nested instance out of the scene that it was spawned in, and makes it an instance of its own.
pub(crate) fn separate(world: &mut World, cache: &PrototypeCache, root: Entity) {
    let Some(member) = member_of(world, root).filter(|member| member.root() != root) else { return };
    let outer = member.instance.clone();
    for row in outer.scene().with_field_instances(member.row) {
        if is_alive(world, outer.entities[row as usize]) {
            go_on_alone(world, cache, &outer, row, |_, _| true);
        }
        let rows = outer.scene().rows_of(row);
        if let Some(mut outer) = world.get_mut::<Instance>(outer.entities[0]) {
            Arc::make_mut(&mut outer.entities)[rows.start as usize..rows.end as usize].fill(Entity::PLACEHOLDER);
        }
    }
}
