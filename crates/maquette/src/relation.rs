//! Relations that carry data, many to many.

use std::marker::PhantomData;

use bevy_ecs::{
    entity::{EntityIndexMap, EntityIndexSet},
    lifecycle::HookContext,
    prelude::*,
    world::DeferredWorld,
};
use bevy_reflect::{FromType, Reflect};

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

    /// Each target with its data, in no set order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Entity, &R)> {
        self.0.iter().map(|(target, data)| (*target, data))
    }

    fn leave_targets(mut world: DeferredWorld, context: HookContext) {
        let targets = world.get::<Self>(context.entity).into_iter().flat_map(|pairs| pairs.0.keys().copied());
        for target in targets.collect::<Vec<_>>() {
            let remove = |from: &mut RelatedFrom<R>| _ = from.0.swap_remove(&context.entity);
            shrink(&mut world, target, remove, |from| from.0.is_empty());
        }
    }
}

impl<R: Send + Sync + 'static> RelatedFrom<R> {
    /// Whether `source` has this entity as a target.
    pub fn contains(&self, source: Entity) -> bool {
        self.0.contains(&source)
    }

    /// The sources, in no set order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Entity> {
        self.0.iter().copied()
    }

    fn leave_sources(mut world: DeferredWorld, context: HookContext) {
        let sources = world.get::<Self>(context.entity).into_iter().flat_map(Self::iter);
        for source in sources.collect::<Vec<_>>() {
            let remove = |pairs: &mut Relations<R>| _ = pairs.0.swap_remove(&context.entity);
            shrink(&mut world, source, remove, |pairs| pairs.0.is_empty());
        }
    }
}

/// Takes something out of one side of a relation, and removes that side if it is still empty once commands apply.
fn shrink<C: Component<Mutability = bevy_ecs::component::Mutable>>(
    world: &mut DeferredWorld,
    entity: Entity,
    remove: impl FnOnce(&mut C),
    is_empty: fn(&C) -> bool,
) {
    let Some(mut side) = world.get_mut::<C>(entity) else { return };
    remove(&mut side);
    if is_empty(&side) {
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
    match entity.get_mut::<RelatedFrom<R>>() {
        Some(mut from) => _ = from.0.insert(source),
        None => _ = entity.insert(RelatedFrom::<R>([source].into_iter().collect(), PhantomData)),
    }
    // An observer of the first side may have despawned either.
    match world.get_entity_mut([source, target]).is_ok() || source == target {
        true => match world.get_mut::<Relations<R>>(source) {
            Some(mut pairs) => _ = pairs.0.insert(target, data),
            None => {
                _ = world
                    .get_entity_mut(source)
                    .map(|mut entity| _ = entity.insert(Relations([(target, data)].into_iter().collect())))
            }
        },
        false => unrelate::<R>(world, source, target),
    }
}

pub(crate) fn unrelate<R: Send + Sync + 'static>(world: &mut World, source: Entity, target: Entity) {
    let mut deferred = DeferredWorld::from(&mut *world);
    shrink(
        &mut deferred,
        source,
        |pairs: &mut Relations<R>| _ = pairs.0.swap_remove(&target),
        |pairs| pairs.0.is_empty(),
    );
    shrink(
        &mut deferred,
        target,
        |from: &mut RelatedFrom<R>| _ = from.0.swap_remove(&source),
        |from| from.0.is_empty(),
    );
    world.flush();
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
        self.queue_silenced(move |mut entity: EntityWorldMut| _ = entity.relate(target, data))
    }

    fn unrelate<R: Send + Sync + 'static>(&mut self, target: Entity) -> &mut Self {
        self.queue_silenced(move |mut entity: EntityWorldMut| _ = entity.unrelate::<R>(target))
    }
}

type OnPair<'a> = &'a mut dyn FnMut(Entity, &dyn Reflect);

/// What `#[reflect(Relation)]` registers. See [`Relations`].
#[derive(Clone)]
pub struct ReflectRelation {
    pub(crate) relate: fn(&mut World, Entity, Entity, Box<dyn Reflect>),
    pub(crate) unrelate: fn(&mut World, Entity, Entity),
    pub(crate) register: fn(&mut World) -> bevy_ecs::component::ComponentId,
    pub(crate) id: fn(&World) -> Option<bevy_ecs::component::ComponentId>,
    pub(crate) pair: for<'w> fn(EntityRef<'w>, Entity) -> Option<&'w dyn Reflect>,
    pub(crate) pairs: fn(EntityRef, OnPair),
    pub(crate) sources: fn(EntityRef) -> Vec<Entity>,
}

impl<R: Reflect> FromType<R> for ReflectRelation {
    fn from_type() -> Self {
        Self {
            relate: |world, source, target, data| {
                data.take::<R>().into_iter().for_each(|data| relate(world, source, target, data))
            },
            unrelate: unrelate::<R>,
            register: World::register_component::<Relations<R>>,
            id: World::component_id::<Relations<R>>,
            pair: |entity, target| Some(entity.get::<Relations<R>>()?.get(target)?),
            pairs: |entity, found| {
                entity
                    .get::<Relations<R>>()
                    .into_iter()
                    .flat_map(Relations::iter)
                    .for_each(|(target, data)| found(target, data));
            },
            sources: |entity| entity.get::<RelatedFrom<R>>().into_iter().flat_map(RelatedFrom::iter).collect(),
        }
    }
}
