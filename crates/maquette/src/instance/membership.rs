//! From an instance to its entities, and from an entity to its instance.

use std::sync::Arc;

use bevy_ecs::{
    entity::{Entities, EntityIndex},
    entity_disabling::Disabled,
    prelude::*,
    query::Allow,
    system::SystemParam,
    world::WorldId,
};
use hashbrown::HashMap;
use maquette_core::{Reference, Row, Scene};

use super::{Instance, Placed, field_child};
use crate::{
    components::SpawnedScene,
    hierarchy::is_alive,
    prototype::{Prototype, PrototypeCache, Prototypes},
};

/// Which scene an entity came from, and where it stands in it.
#[derive(Clone, Copy, Debug)]
pub struct Member<'w> {
    pub(crate) instance: &'w Instance,
    pub(crate) row: Row,
}

impl<'w> Member<'w> {
    /// The root of the spawned scene.
    pub fn root(&self) -> Entity {
        self.instance.entities[0]
    }

    /// The scene that was spawned.
    pub fn scene(&self) -> &'w Reference {
        self.instance.scene().reference()
    }

    /// The entity's address in that scene.
    pub fn address(&self) -> String {
        self.instance.scene().address(self.row)
    }

    /// The scene that the entity is itself a nested instance of.
    pub fn source(&self) -> Option<&'w Reference> {
        self.instance.scene().source(self.row)
    }

    fn find(&self, address: &str, entities: &Entities) -> Option<Entity> {
        let row = self.instance.scene().find(self.row, address)?;
        Some(self.instance.entities[row as usize]).filter(|&entity| entities.contains_spawned(entity))
    }
}

/// The way back from entities to their instances.
#[derive(Resource, Clone)]
pub(crate) struct Membership {
    world: WorldId,
    /// For each entity index, the index of the root that last spawned an entity there, and that entity's row.
    ///
    /// A table is cheaper to fill than a component on every entity, and follows an entity wherever it is reparented.
    /// Entries are never cleared: one counts only while that root's instance still holds that entity at that row.
    by_index: Vec<Option<(EntityIndex, Row)>>,
    /// The roots of the shared instances. One may have been despawned since.
    pub shared: HashMap<Reference, Entity>,
}

impl FromWorld for Membership {
    fn from_world(world: &mut World) -> Self {
        Self { world: world.id(), by_index: Vec::new(), shared: HashMap::new() }
    }
}

impl Membership {
    #[inline]
    pub fn record(&mut self, entity: Entity, root: Entity, row: Row) {
        let index = entity.index_u32() as usize;
        if index >= self.by_index.len() {
            // New entities mostly come in rising order, and growing for each would cost more than recording it.
            self.by_index.resize((index + 1).next_multiple_of(1024), None);
        }
        self.by_index[index] = Some((root.index(), row));
    }

    /// The root and the row that an entity's index was last recorded with. That may be out of date.
    #[inline]
    pub fn last_placed(&self, entity: Entity) -> Option<(EntityIndex, Row)> {
        *self.by_index.get(entity.index_u32() as usize)?
    }

    fn member<'w>(
        &self,
        entity: Entity,
        entities: &Entities,
        instance_on: impl FnOnce(Entity) -> Option<&'w Instance>,
    ) -> Option<Member<'w>> {
        let (root, row) = self.last_placed(entity)?;
        let root = entities.resolve_from_index(root);
        let instance = instance_on(root).filter(|instance| instance.has_root(self.world, root))?;
        let is_current = instance.entities.get(row as usize) == Some(&entity) && entities.contains_spawned(entity);
        is_current.then_some(Member { instance, row })
    }

    fn shared_root(&self, cache: &PrototypeCache, entities: &Entities, scene: &str) -> Option<Entity> {
        let root = *self.shared.get(&cache.resolve(scene).ok()?)?;
        entities.contains_spawned(root).then_some(root)
    }
}

pub(crate) fn member_of(world: &World, entity: Entity) -> Option<Member<'_>> {
    world.get_resource::<Membership>()?.member(entity, world.entities(), |root| world.get(root))
}

/// The root of the instance that an entity belongs to.
pub(crate) fn root_of(world: &World, entity: Entity) -> Option<Entity> {
    member_of(world, entity).map(|member| member.root())
}

/// The entity at an address in the instance `from`, or else in the one that its `SceneInstance` has spawned.
pub(crate) fn find(world: &World, from: Entity, address: &str) -> Option<Entity> {
    let find_in = |instance| member_of(world, instance)?.find(address, world.entities());
    let found = find_in(from).or_else(|| find_in(world.get::<SpawnedScene>(from)?.root?));
    found.or_else(|| {
        let (owner, key, rest) = split_at_field_instance(address)?;
        find(world, field_child(world, find(world, from, owner)?, key)?, rest)
    })
}

/// The owner's address, the key and the address inside, for the last instance of an `instantiate` field in an address.
/// One that code has set is no row of the owner's scene, but a child that is an instance of its own.
fn split_at_field_instance(address: &str) -> Option<(&str, &str, &str)> {
    let (owner, inside) = address.split_at(address.rfind('@')?);
    let (key, rest) = inside.split_once('/').unwrap_or((inside, "."));
    Some((if owner.is_empty() { "." } else { owner.strip_suffix('/')? }, key, rest))
}

/// The root of a scene's shared instance.
pub(crate) fn shared(world: &World, scene: &str) -> Option<Entity> {
    world.get_resource::<Membership>()?.shared_root(PrototypeCache::get(world)?, world.entities(), scene)
}

/// Makes the nested instance at a row of the scene `outer` an instance of its own, with those of its entities that
/// `is_kept` accepts. `entities` has the entity for each row of `outer`.
pub(crate) fn adopt(
    world: &mut World,
    prototype: Prototype,
    (outer, row): (&Scene, Row),
    entities: &[Entity],
    placed: Option<Box<Placed>>,
    is_kept: impl Fn(&World, Entity) -> bool,
) {
    let prepared = prototype.latest();
    let root = entities[row as usize];
    let own_entity = |outer_row: Option<Row>| {
        let entity = outer_row.map(|row| entities[row as usize]);
        entity.filter(|&entity| is_kept(world, entity) && is_alive(world, entity)).unwrap_or(Entity::PLACEHOLDER)
    };
    let entities: Arc<[Entity]> = outer.rows_for(row, &prepared.scene).into_iter().map(own_entity).collect();
    let mut membership = world.resource_mut::<Membership>();
    for (row, &entity) in (0..).zip(&*entities) {
        if entity != Entity::PLACEHOLDER {
            membership.record(entity, root, row);
        }
    }
    if let Ok(mut root) = world.get_entity_mut(root) {
        root.insert(Instance { prototype, prepared, entities, placed });
    }
}

/// Looks up spawned scenes from a system.
#[derive(SystemParam)]
pub struct Instances<'w, 's> {
    membership: Res<'w, Membership>,
    prototypes: Res<'w, Prototypes>,
    entities: &'w Entities,
    roots: Query<'w, 's, &'static Instance, Allow<Disabled>>,
    spawned: Query<'w, 's, &'static SpawnedScene, Allow<Disabled>>,
    children: Query<'w, 's, &'static Children, Allow<Disabled>>,
}

impl Instances<'_, '_> {
    /// The root of a scene's shared instance, while something refers to it.
    pub fn shared(&self, scene: &str) -> Option<Entity> {
        self.membership.shared_root(self.prototypes.cache.as_ref()?, self.entities, scene)
    }

    /// The entity at `address` in the instance `from`, which may be a nested one, or an entity with a
    /// [`SceneInstance`](crate::SceneInstance). `None` if it has been despawned.
    pub fn find(&self, from: Entity, address: &str) -> Option<Entity> {
        let find_in = |instance| self.member(instance)?.find(address, self.entities);
        let found = find_in(from).or_else(|| find_in(self.spawned.get(from).ok()?.root?));
        found.or_else(|| {
            let (owner, key, rest) = split_at_field_instance(address)?;
            let has_key = |&child: &Entity| self.roots.get(child).is_ok_and(|it| it.field_key() == Some(key));
            self.find(self.children.get(self.find(from, owner)?).ok()?.iter().find(has_key)?, rest)
        })
    }

    /// The scene and the address of an entity, if a scene spawned it and that scene's root still exists.
    pub fn member(&self, entity: Entity) -> Option<Member<'_>> {
        self.membership.member(entity, self.entities, |root| self.roots.get(root).ok())
    }
}
