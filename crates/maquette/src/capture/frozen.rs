//! A copy of all that a capture needs of the world. Making it is the only part of saving that must happen in a frame.

use std::{
    collections::BTreeMap,
    sync::{Arc, OnceLock},
};

use bevy_asset::UntypedHandle;
use bevy_ecs::{
    archetype::Archetype,
    entity::{EntityHashMap, EntityHashSet},
    prelude::*,
};
use maquette_core::{Diagnostic, schema::DefinitionRef, value::Packed};
use rayon::prelude::*;

use super::{
    Scope,
    makeup::{Makeup, Source},
    resources::FrozenResources,
};
use crate::{
    annotations::Transient,
    components::SpawnedScene,
    context::SceneContext,
    delayed, hierarchy,
    instance::{Authored, Instance, Member, Membership, Survivors},
    level,
    record::assets::{self, FrozenAsset},
    relation::Side,
    spawn::field_instances,
    types::{Fidelity, Live},
};

const ENTITIES_PER_GROUP: usize = 4096;

/// What a plugin has to say just before a save.
#[derive(Default)]
pub struct BeforeSave {
    /// The entities that are saved although they are transient.
    pub kept: Vec<Entity>,
    /// What the save loses.
    pub warnings: Vec<Diagnostic>,
    /// What to call once the world has been copied, to take out what was put in for the save alone.
    pub afterwards: Vec<Tidy>,
}

type Tidy = Box<dyn FnOnce(&mut World)>;

#[derive(Resource, Default)]
pub(crate) struct BeforeSaveHooks(pub Vec<fn(&mut World, &mut BeforeSave)>);

pub(crate) struct Frozen {
    pub(super) context: Arc<SceneContext>,
    pub(super) scope: Scope,
    /// Whether the arguments that code has given to the instances in the file's root are written as such, and not as values.
    pub writes_arguments: bool,
    /// The root of the current level.
    pub(super) level: Option<Entity>,
    /// The entities from which the capture goes down, other than the file's root.
    pub(super) roots: Vec<Entity>,
    groups: Vec<Group>,
    /// By entity index, the entity's group and its position there. It is made outside the frame.
    positions: OnceLock<Vec<(u32, u32)>>,
    pub(super) index_count: usize,
    pub(super) makeup_count: usize,
    membership: Membership,
    pub(super) keys: Arc<EntityHashMap<Arc<str>>>,
    pub(super) authored: EntityHashMap<Authored>,
    pub(super) resources: FrozenResources,
    pub(super) assets: BTreeMap<String, FrozenAsset>,
    /// What has been found to be left out so far.
    pub warnings: Vec<Diagnostic>,
}

/// Lists of different lengths, one after the other.
struct Lists<T> {
    items: Vec<T>,
    ends: Vec<usize>,
}

impl<T> Default for Lists<T> {
    fn default() -> Self {
        Self { items: Vec::new(), ends: Vec::new() }
    }
}

impl<T> Lists<T> {
    /// Ends the list that has been appended to `items`, of which there will be `count`.
    #[inline]
    fn end_one_of(&mut self, count: usize) {
        if self.ends.is_empty() {
            self.ends.reserve_exact(count);
            self.items.reserve(self.items.len().min(256) * count);
        }
        self.ends.push(self.items.len());
    }

    /// Empty if there are no lists.
    #[inline]
    fn get(&self, at: usize) -> &[T] {
        let start = at.checked_sub(1).and_then(|before| self.ends.get(before)).copied().unwrap_or(0);
        &self.items[start..self.ends.get(at).copied().unwrap_or(start)]
    }
}

/// The packed values of one component.
#[derive(Default)]
struct Column {
    values: Lists<u8>,
    /// The positions of those that are not exact, rising. `None` stands for one that files cannot spell.
    flaws: Vec<(usize, Option<Fidelity>)>,
}

type Pair = (DefinitionRef, Entity, Packed<Live>);

/// The sources or the targets of one entity.
pub(super) struct FrozenOrder {
    pub entity: Entity,
    pub of: (DefinitionRef, Side),
    pub order: Vec<Entity>,
}

/// Some entities of one archetype. A list is empty if that lacks its component.
struct Group {
    makeup: Arc<Makeup>,
    entities: Vec<Entity>,
    parents: Vec<Entity>,
    children: Lists<Entity>,
    names: Lists<u8>,
    instances: Vec<Option<Instance>>,
    spawned_roots: Vec<Option<Entity>>,
    /// One for each of the makeup's saved components.
    columns: Vec<Column>,
    pairs: Lists<Pair>,
    orders: Vec<FrozenOrder>,
    /// The handles without files that its values hold, with their names.
    handles: Vec<(String, UntypedHandle)>,
}

impl Frozen {
    pub fn of(world: &mut World, context: &Arc<SceneContext>, scope: Scope) -> Self {
        let mut before = BeforeSave { warnings: field_instances::prepare_for_save(world), ..BeforeSave::default() };
        if scope.is_save() {
            for hook in world.resource::<BeforeSaveHooks>().0.clone() {
                hook(world, &mut before);
            }
            before.warnings.extend(delayed::warning(world));
        }
        before.kept.retain(|&entity| world.get_entity_mut(entity).is_ok_and(|mut it| it.take::<Transient>().is_some()));
        let frozen = Self::copy(world, context, scope, before.warnings);
        for entity in before.kept {
            if let Ok(mut entity) = world.get_entity_mut(entity) {
                entity.insert(Transient);
            }
        }
        for tidy in before.afterwards {
            tidy(world);
        }
        frozen
    }

    fn copy(world: &mut World, context: &Arc<SceneContext>, scope: Scope, mut warnings: Vec<Diagnostic>) -> Self {
        Survivors::collect(world);
        Survivors::forget_despawned(world);
        context.handles.made.forget_unused();
        let world = &*world;
        let roots = scope.roots(world, context, &mut warnings);

        let subtree = scope.subtree().map(|top| hierarchy::walk(world, &[top], |_| true).into_iter().collect());

        let ordered = if scope.is_save() { context.types.ordered() } else { Vec::new() };
        let mut parts = Vec::new();
        let mut makeups = Vec::new();
        for archetype in world.archetypes().iter().filter(|archetype| !archetype.is_empty()) {
            let makeup = Arc::new(Makeup::of(world, context, scope, archetype, makeups.len()));
            let starts = (0..archetype.len() as usize).step_by(ENTITIES_PER_GROUP);
            parts.extend(starts.map(|start| (archetype.id(), start, makeup.clone())));
            makeups.push(makeup);
        }
        let copier = Copier { world, context, scope, subtree, ordered };
        let copy = |(archetype, start, makeup)| copier.group(&world.archetypes()[archetype], start, makeup);
        let index_count = world.entities().len() as usize;
        let mut groups: Vec<Group> = if index_count > 2 * ENTITIES_PER_GROUP {
            parts.into_par_iter().with_max_len(1).map(copy).collect()
        } else {
            parts.into_iter().map(copy).collect()
        };

        let mut handles: Vec<_> = groups.iter_mut().flat_map(|group| std::mem::take(&mut group.handles)).collect();
        let resources = FrozenResources::of(world, context, scope, &makeups, &mut handles, &mut warnings);
        let survivors = world.resource::<Survivors>();
        Self {
            context: context.clone(),
            scope,
            writes_arguments: true,
            level: level::current(world),
            roots,
            groups,
            positions: OnceLock::new(),
            index_count,
            makeup_count: makeups.len(),
            membership: world.resource::<Membership>().clone(),
            keys: survivors.keys.clone(),
            authored: survivors.authored.clone(),
            resources,
            assets: assets::freeze(world, context, handles, scope.is_whole_game()),
            warnings,
        }
    }

    #[inline]
    fn positions(&self) -> &[(u32, u32)] {
        self.positions.get_or_init(|| {
            let mut positions = vec![(u32::MAX, 0); self.index_count];
            for (number, group) in (0..).zip(&self.groups) {
                for (at, entity) in (0..).zip(&group.entities) {
                    positions[entity.index_u32() as usize] = (number, at);
                }
            }
            positions
        })
    }

    #[inline]
    fn at_index(&self, index: u32) -> Option<FrozenEntity<'_>> {
        let &(group, at) = self.positions().get(index as usize)?;
        Some(FrozenEntity { group: self.groups.get(group as usize)?, at: at as usize })
    }

    /// `None` for an entity that was not alive.
    #[inline]
    pub(super) fn entity(&self, entity: Entity) -> Option<FrozenEntity<'_>> {
        self.at_index(entity.index_u32()).filter(|found| found.id() == entity)
    }

    pub(super) fn member_of(&self, entity: Entity) -> Option<Member<'_>> {
        let (root, row) = self.membership.last_placed(entity)?;
        let root = self.at_index(root.index())?;
        let instance = root.group.instances.get(root.at)?.as_ref()?;
        let is_current = instance.entities.get(row as usize) == Some(&entity) && self.entity(entity).is_some();
        is_current.then_some(Member { instance, row })
    }

    pub(super) fn orders(&self) -> impl Iterator<Item = &FrozenOrder> {
        self.groups.iter().flat_map(|group| &group.orders)
    }

    /// The names from the top of the hierarchy down to an entity, each behind a `/`. One with no name shows its ID.
    pub(super) fn path(&self, entity: FrozenEntity) -> String {
        let upwards = std::iter::successors(Some(entity), |at| self.entity(at.parent()?));
        let names: Vec<_> =
            upwards.take(self.index_count).map(|at| at.name().map_or(at.id().to_string(), String::from)).collect();
        names.into_iter().rev().map(|name| format!("/{name}")).collect()
    }
}

/// One entity as it was.
#[derive(Clone, Copy)]
pub(super) struct FrozenEntity<'a> {
    group: &'a Group,
    at: usize,
}

impl<'a> FrozenEntity<'a> {
    #[inline]
    pub fn id(self) -> Entity {
        self.group.entities[self.at]
    }

    #[inline]
    pub fn makeup(self) -> &'a Makeup {
        &self.group.makeup
    }

    #[inline]
    pub fn parent(self) -> Option<Entity> {
        self.group.parents.get(self.at).copied()
    }

    #[inline]
    pub fn children(self) -> &'a [Entity] {
        self.group.children.get(self.at)
    }

    #[inline]
    pub fn name(self) -> Option<&'a str> {
        str::from_utf8(self.group.names.get(self.at)).ok().filter(|_| !self.group.names.ends.is_empty())
    }

    pub fn is_instance(self) -> bool {
        !self.group.instances.is_empty()
    }

    /// The root of what its `SceneInstance` has spawned.
    pub fn spawned_root(self) -> Option<Entity> {
        *self.group.spawned_roots.get(self.at)?
    }

    /// The value of one of its makeup's saved components, by its position among those. `None` if files cannot spell it.
    #[inline]
    pub fn value(self, column: usize) -> Option<(&'a [u8], Fidelity)> {
        let Column { values, flaws } = self.group.columns.get(column)?;
        let flaw = flaws.binary_search_by_key(&self.at, |(at, _)| *at);
        Some((values.get(self.at), flaw.map_or(Some(Fidelity::Exact), |found| flaws[found].1)?))
    }

    /// Each of its pairs: the relation, the target and the data.
    pub fn pairs(self) -> &'a [Pair] {
        self.group.pairs.get(self.at)
    }
}

struct Copier<'a> {
    world: &'a World,
    context: &'a SceneContext,
    scope: Scope,
    /// The only entities whose values are wanted, if the scope is a subtree.
    subtree: Option<EntityHashSet>,
    ordered: Vec<(DefinitionRef, Side)>,
}

impl Copier<'_> {
    fn group(&self, archetype: &Archetype, start: usize, makeup: Arc<Makeup>) -> Group {
        let Self { world, context, .. } = *self;
        let entities: Vec<Entity> =
            archetype.entities()[start..].iter().take(ENTITIES_PER_GROUP).map(|entity| entity.id()).collect();
        let mut group = Group {
            makeup: makeup.clone(),
            entities: Vec::new(),
            parents: Vec::new(),
            children: Lists::default(),
            names: Lists::default(),
            instances: Vec::new(),
            spawned_roots: Vec::new(),
            columns: Vec::new(),
            pairs: Lists::default(),
            orders: Vec::new(),
            handles: Vec::new(),
        };
        let first = world.entity(entities[0]);
        if first.contains::<ChildOf>() {
            group.parents = context.child_of.of_each(world, &entities).map(ChildOf::parent).collect();
        }
        if first.contains::<Children>() {
            for children in context.children.of_each(world, &entities) {
                group.children.items.extend_from_slice(children);
                group.children.end_one_of(entities.len());
            }
        }
        if first.contains::<Name>() {
            for name in context.name.of_each(world, &entities) {
                group.names.items.extend_from_slice(name.as_bytes());
                group.names.end_one_of(entities.len());
            }
        }
        if first.contains::<Instance>() {
            group.instances = entities.iter().map(|&entity| Instance::at(world, entity).cloned()).collect();
        }
        if first.contains::<SpawnedScene>() {
            group.spawned_roots = entities.iter().map(|&entity| world.get::<SpawnedScene>(entity)?.root).collect();
        }

        let has_values = match &self.subtree {
            Some(subtree) => entities.iter().any(|entity| subtree.contains(entity)),
            None => !makeup.is_never_saved || makeup.is_level,
        };
        if has_values {
            for (definition, source) in &makeup.saved {
                let column = self.column(&entities, *definition, source, &mut group.handles);
                group.columns.push(column);
            }
            self.add_pairs_and_orders(&entities, &mut group);
        }
        Group { entities, ..group }
    }

    fn column(
        &self,
        entities: &[Entity],
        definition: DefinitionRef,
        source: &Source,
        handles: &mut Vec<(String, UntypedHandle)>,
    ) -> Column {
        let Self { world, context, .. } = *self;
        let types = &context.types;
        let mut column = Column::default();
        for (at, &entity) in entities.iter().enumerate() {
            let out = &mut column.values.items;
            let names = self.scope.is_save().then_some((&*context.handles.made, &mut *handles));
            let fidelity = match source {
                _ if self.subtree.as_ref().is_some_and(|subtree| !subtree.contains(&entity)) => None,
                Source::Component => types.append_live(world, entity, definition, names, out),
                Source::StandIn(stand_in) => (stand_in.make)(world.entity(entity))
                    .and_then(|value| types.append(types.binding(definition).native()?, &*value, names, out)),
            };
            if fidelity != Some(Fidelity::Exact) {
                column.flaws.push((at, fidelity));
            }
            column.values.end_one_of(entities.len());
        }
        column
    }

    fn add_pairs_and_orders(&self, entities: &[Entity], group: &mut Group) {
        let Self { world, context, .. } = *self;
        let types = &context.types;
        if !group.makeup.relations.is_empty() {
            for &entity in entities {
                for &relation in &group.makeup.relations {
                    let pairs = types.read_pairs(world.entity(entity), relation).into_iter();
                    group.pairs.items.extend(pairs.map(|(target, data)| (relation, target, data)));
                }
                group.pairs.ends.push(group.pairs.items.len());
            }
        }
        for &of in &self.ordered {
            // The entities of a group all have the component that holds an order, or all lack it.
            let orders = entities.iter().map_while(|&entity| Some((entity, types.order(world, entity, of)?)));
            let orders = orders.filter(|(_, order)| order.len() > 1);
            group.orders.extend(orders.map(|(entity, order)| FrozenOrder { entity, of, order }));
        }
    }
}
