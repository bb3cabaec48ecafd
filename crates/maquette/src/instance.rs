//! From an instance to its entities, and from an entity to its instance.

use std::{fmt, sync::Arc};

use bevy_ecs::{
    component::ComponentId,
    entity::{Entities, EntityIndex},
    entity_disabling::Disabled,
    prelude::*,
    query::Allow,
    system::SystemParam,
};
use maquette_core::{Reference, Row, Scene};

use crate::{Prototype, prototype::Prepared, spawn::Spawner, stage::Scenes};

/// Stands on the root of a spawned scene, and knows all its entities, those of nested instances too.
#[derive(Component, Clone)]
#[component(clone_behavior = Ignore, on_despawn = crate::remains::Remains::note_ended)]
pub struct Instance {
    pub(crate) prototype: Prototype,
    /// The version of the prototype that `entities` follows.
    pub(crate) prepared: Arc<Prepared>,
    /// By row. Removed rows hold the placeholder.
    pub(crate) entities: Arc<[Entity]>,
    pub(crate) placed: Option<Box<Placed>>,
}

/// What hot reload must know of how an instance was placed.
#[derive(Clone, Default)]
pub(crate) struct Placed {
    pub applies_resources: bool,
    /// The components that code overrode.
    pub edited: Vec<(Row, ComponentId)>,
}

impl fmt::Debug for Instance {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Instance").field(self.scene().reference()).finish()
    }
}

impl Instance {
    /// What it was spawned from.
    pub fn scene(&self) -> &Scene {
        &self.prepared.scene
    }

    pub(crate) fn placed_mut(&mut self) -> &mut Placed {
        self.placed.get_or_insert_default()
    }
}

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

/// For each entity index, the index of the root that last spawned an entity there, and the row.
///
/// A table is cheaper to fill than a component on every entity, and follows an entity wherever it is reparented. Entries
/// are never cleared: one counts only while that root's instance still holds that entity at that row.
#[derive(Default)]
pub(crate) struct Membership(Vec<Option<(EntityIndex, Row)>>);

impl Membership {
    #[inline]
    pub fn record(&mut self, entity: Entity, root: Entity, row: Row) {
        let index = entity.index_u32() as usize;
        if index >= self.0.len() {
            self.0.resize(index + 1, None);
        }
        self.0[index] = Some((root.index(), row));
    }

    fn member<'w>(
        &self,
        entity: Entity,
        entities: &Entities,
        instance: impl FnOnce(Entity) -> Option<&'w Instance>,
    ) -> Option<Member<'w>> {
        let (root, row) = self.0.get(entity.index_u32() as usize).copied()??;
        let instance = instance(entities.resolve_from_index(root))?;
        let is_current = instance.entities.get(row as usize) == Some(&entity) && entities.contains_spawned(entity);
        is_current.then_some(Member { instance, row })
    }
}

pub(crate) fn member_of(world: &World, entity: Entity) -> Option<Member<'_>> {
    world.get_resource::<Spawner>()?.membership.member(entity, world.entities(), |root| world.get(root))
}

pub(crate) fn find(world: &World, from: Entity, address: &str) -> Option<Entity> {
    member_of(world, from)?.find(address, world.entities())
}

/// Makes the nested instance at a row of a spawned scene an instance of its own, with those of its entities that
/// `is_kept` accepts.
pub(crate) fn adopt(
    world: &mut World,
    prototype: Prototype,
    (outer, row): (&Scene, Row),
    entities: &[Entity],
    is_kept: impl Fn(&World, Entity) -> bool,
) {
    let (prepared, root) = (prototype.latest(), entities[row as usize]);
    let entity = |row: Option<Row>| {
        Some(entities[row? as usize]).filter(|&it| is_kept(world, it) && world.entities().contains_spawned(it))
    };
    let own = outer.rows_for(row, &prepared.scene).into_iter().map(|row| entity(row).unwrap_or(Entity::PLACEHOLDER));
    let entities: Arc<[Entity]> = own.collect();
    let membership = &mut world.resource_mut::<Spawner>().membership;
    let alive = entities.iter().zip(0..).filter(|(entity, _)| **entity != Entity::PLACEHOLDER);
    alive.for_each(|(&entity, row)| membership.record(entity, root, row));
    _ = world
        .get_entity_mut(root)
        .map(|mut root| _ = root.insert(Instance { prototype, prepared, entities, placed: None }));
}

/// Looks up spawned scenes from a system.
#[derive(SystemParam)]
pub struct Instances<'w, 's> {
    spawner: Res<'w, Spawner>,
    scenes: Res<'w, Scenes>,
    entities: &'w Entities,
    roots: Query<'w, 's, &'static Instance, Allow<Disabled>>,
}

impl Instances<'_, '_> {
    /// The root of a scene's shared instance, while something refers to it.
    pub fn shared(&self, scene: &str) -> Option<Entity> {
        crate::shared::find(&self.spawner, self.scenes.store.as_ref()?, self.entities, scene)
    }

    /// The entity at `address` in the instance `from`, which may be a nested one. `None` if it has been despawned.
    pub fn find(&self, from: Entity, address: &str) -> Option<Entity> {
        self.member(from)?.find(address, self.entities)
    }

    /// The scene and the address of an entity, if a scene spawned it and that scene's root still exists.
    pub fn member(&self, entity: Entity) -> Option<Member<'_>> {
        self.spawner.membership.member(entity, self.entities, |root| self.roots.get(root).ok())
    }
}
