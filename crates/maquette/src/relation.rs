//! Relations that carry data, many to many.

use std::marker::PhantomData;

use bevy_ecs::{
    component::ComponentId,
    entity::{EntityHashMap, EntityIndexMap, EntityIndexSet},
    lifecycle::HookContext,
    prelude::*,
    world::DeferredWorld,
};
use bevy_reflect::{CreateTypeData, Reflect};

/// An entity's pairs of the relation `R`: its targets, each with its data. A pair goes when either entity does, and the
/// component goes with its last pair.
///
/// Any reflected type becomes a relation of scene files with `#[reflect(Relation)]`.
///
/// ```
/// # use {bevy_ecs::prelude::*, bevy_reflect::prelude::*, maquette::prelude::*};
/// #[derive(Reflect, Default)]
/// #[reflect(Relation, Default)]
/// struct DistanceTo(f32);
///
/// let mut world = World::new();
/// let pier = world.spawn_empty().id();
/// let guard = world.spawn_empty().relate(pier, DistanceTo(2.5)).id();
/// assert_eq!(world.get::<Relations<DistanceTo>>(guard).unwrap().get(pier).unwrap().0, 2.5);
/// assert!(world.get::<RelatedFrom<DistanceTo>>(pier).unwrap().contains(guard));
/// ```
#[derive(Component, Debug)]
#[component(on_discard = Self::leave_targets, clone_behavior = Ignore)]
pub struct Relations<R: Send + Sync + 'static>(EntityIndexMap<R>);

/// The entities that have this one as a target of the relation `R`. Their [`Relations`] hold the data.
#[derive(Component, Debug)]
#[component(on_discard = Self::leave_sources, clone_behavior = Ignore)]
pub struct RelatedFrom<R: Send + Sync + 'static>(EntityIndexSet, PhantomData<R>);

impl<R: Send + Sync + 'static> Relations<R> {
    /// The data of the pair with `target`.
    pub fn get(&self, target: Entity) -> Option<&R> {
        self.0.get(&target)
    }

    /// The data of the pair with `target`, to change.
    pub fn get_mut(&mut self, target: Entity) -> Option<&mut R> {
        self.0.get_mut(&target)
    }

    /// Each target with its data. Saves and duplicates keep the order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Entity, &R)> {
        self.0.iter().map(|(target, data)| (*target, data))
    }

    fn leave_targets(mut world: DeferredWorld, context: HookContext) {
        let Some(pairs) = world.get::<Self>(context.entity) else { return };
        let targets: Vec<Entity> = pairs.0.keys().copied().collect();
        for target in targets {
            forget_source::<R>(&mut world, context.entity, target);
        }
    }
}

impl<R: Send + Sync + 'static> RelatedFrom<R> {
    /// Whether `source` has this entity as a target.
    pub fn contains(&self, source: Entity) -> bool {
        self.0.contains(&source)
    }

    /// The sources. Saves and duplicates keep the order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Entity> {
        self.0.iter().copied()
    }

    fn leave_sources(mut world: DeferredWorld, context: HookContext) {
        let Some(from) = world.get::<Self>(context.entity) else { return };
        let sources: Vec<Entity> = from.iter().collect();
        for source in sources {
            forget_target::<R>(&mut world, source, context.entity);
        }
    }
}

/// Takes a pair out of its source's [`Relations`].
fn forget_target<R: Send + Sync + 'static>(world: &mut DeferredWorld, source: Entity, target: Entity) {
    let Some(mut pairs) = world.get_mut::<Relations<R>>(source) else { return };
    pairs.0.swap_remove(&target);
    remove_if_empty::<Relations<R>>(world, source, |pairs| pairs.0.is_empty());
}

/// Takes a pair out of its target's [`RelatedFrom`].
fn forget_source<R: Send + Sync + 'static>(world: &mut DeferredWorld, source: Entity, target: Entity) {
    let Some(mut from) = world.get_mut::<RelatedFrom<R>>(target) else { return };
    from.0.swap_remove(&source);
    remove_if_empty::<RelatedFrom<R>>(world, target, |from| from.0.is_empty());
}

/// Removes one side of a relation, if it is empty now and still is when commands are applied.
fn remove_if_empty<C: Component>(world: &mut DeferredWorld, entity: Entity, is_empty: fn(&C) -> bool) {
    if world.get::<C>(entity).is_some_and(is_empty) {
        world.commands().entity(entity).queue_silenced(move |mut entity: EntityWorldMut| {
            if entity.get::<C>().is_some_and(is_empty) {
                entity.remove::<C>();
            }
        });
    }
}

/// Adds or replaces a pair, if both entities exist.
pub(crate) fn relate<R: Send + Sync + 'static>(world: &mut World, source: Entity, target: Entity, data: R) {
    if !world.entities().contains_spawned(source) {
        return;
    }
    let Ok(mut entity) = world.get_entity_mut(target) else { return };
    if let Some(mut from) = entity.get_mut::<RelatedFrom<R>>() {
        from.0.insert(source);
    } else {
        entity.insert(RelatedFrom::<R>([source].into_iter().collect(), PhantomData));
    }

    // An observer of the target's side may have despawned either entity.
    if world.get_entity([source, target]).is_err() {
        return unrelate::<R>(world, source, target);
    }
    let mut entity = world.entity_mut(source);
    if let Some(mut pairs) = entity.get_mut::<Relations<R>>() {
        pairs.0.insert(target, data);
    } else {
        entity.insert(Relations([(target, data)].into_iter().collect()));
    }
}

pub(crate) fn unrelate<R: Send + Sync + 'static>(world: &mut World, source: Entity, target: Entity) {
    let mut deferred = DeferredWorld::from(&mut *world);
    forget_target::<R>(&mut deferred, source, target);
    forget_source::<R>(&mut deferred, source, target);
    world.flush();
}

/// One of the two lists that an entity has of a relation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Side {
    Sources,
    Targets,
}

pub(crate) fn order<R: Send + Sync + 'static>(entity: EntityRef, side: Side) -> Option<Vec<Entity>> {
    Some(match side {
        Side::Sources => entity.get::<RelatedFrom<R>>()?.iter().collect(),
        Side::Targets => entity.get::<Relations<R>>()?.0.keys().copied().collect(),
    })
}

/// Puts `wanted` in that order, behind any others.
pub(crate) fn arrange<R: Send + Sync + 'static>(world: &mut World, entity: Entity, side: Side, wanted: &[Entity]) {
    let ranks: EntityHashMap<usize> = wanted.iter().copied().zip(0..).collect();
    match side {
        Side::Sources if let Some(mut from) = world.get_mut::<RelatedFrom<R>>(entity) => {
            from.0.sort_by_cached_key(|source| ranks.get(source));
        }
        Side::Targets if let Some(mut pairs) = world.get_mut::<Relations<R>>(entity) => {
            pairs.0.sort_by_cached_key(|target, _| ranks.get(target));
        }
        _ => {}
    }
}

/// Makes and breaks pairs, on `EntityWorldMut` and `EntityCommands`.
pub trait Relate {
    /// Gives this entity a pair with `target`, in place of any that it had. Nothing happens if `target` is gone.
    fn relate<R: Send + Sync + 'static>(&mut self, target: Entity, data: R) -> &mut Self;

    /// Removes this entity's pair with `target`.
    fn unrelate<R: Send + Sync + 'static>(&mut self, target: Entity) -> &mut Self;
}

impl Relate for EntityWorldMut<'_> {
    fn relate<R: Send + Sync + 'static>(&mut self, target: Entity, data: R) -> &mut Self {
        let source = self.id();
        self.world_scope(|world| relate(world, source, target, data));
        self
    }

    fn unrelate<R: Send + Sync + 'static>(&mut self, target: Entity) -> &mut Self {
        let source = self.id();
        self.world_scope(|world| unrelate::<R>(world, source, target));
        self
    }
}

impl Relate for EntityCommands<'_> {
    fn relate<R: Send + Sync + 'static>(&mut self, target: Entity, data: R) -> &mut Self {
        self.queue_silenced(move |mut entity: EntityWorldMut| {
            entity.relate(target, data);
        })
    }

    fn unrelate<R: Send + Sync + 'static>(&mut self, target: Entity) -> &mut Self {
        self.queue_silenced(move |mut entity: EntityWorldMut| {
            entity.unrelate::<R>(target);
        })
    }
}

type OnPair<'a> = &'a mut dyn FnMut(Entity, &dyn Reflect);

/// What `#[reflect(Relation)]` registers. See [`Relations`].
#[derive(Clone)]
pub struct ReflectRelation {
    pub(crate) relate: fn(&mut World, Entity, Entity, Box<dyn Reflect>),
    pub(crate) unrelate: fn(&mut World, Entity, Entity),
    pub(crate) register: fn(&mut World) -> ComponentId,
    pub(crate) id: fn(&World) -> Option<ComponentId>,
    pub(crate) pair: for<'w> fn(EntityRef<'w>, Entity) -> Option<&'w dyn Reflect>,
    pub(crate) pairs: fn(EntityRef, OnPair),
    pub(crate) sources: fn(EntityRef) -> Vec<Entity>,
    pub(crate) order: fn(EntityRef, Side) -> Option<Vec<Entity>>,
    pub(crate) arrange: fn(&mut World, Entity, Side, &[Entity]),
}

impl<R: Reflect> CreateTypeData<R> for ReflectRelation {
    fn create_type_data((): ()) -> Self {
        Self {
            relate: |world, source, target, data| {
                if let Ok(data) = data.take::<R>() {
                    relate(world, source, target, data);
                }
            },
            unrelate: unrelate::<R>,
            order: order::<R>,
            arrange: arrange::<R>,
            register: World::register_component::<Relations<R>>,
            id: World::component_id::<Relations<R>>,
            pair: |entity, target| Some(entity.get::<Relations<R>>()?.get(target)?),
            pairs: |entity, found| {
                let Some(pairs) = entity.get::<Relations<R>>() else { return };
                for (target, data) in pairs.iter() {
                    found(target, data);
                }
            },
            sources: |entity| entity.get::<RelatedFrom<R>>().map_or_else(Vec::new, |from| from.iter().collect()),
        }
    }
}
