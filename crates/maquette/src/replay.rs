//! Loading and duplicating insert components a second time, so hooks and observers do their work a second time too. This
//! merges what they have made with what was saved or copied, so that each thing exists once.

use std::collections::VecDeque;

use bevy_ecs::{
    archetype::ArchetypeId,
    change_detection::Tick,
    entity::{EntityCloner, EntityHashMap, EntityHashSet},
    prelude::*,
};
use hashbrown::{HashMap, HashSet};
use maquette_core::{
    schema::{DefinitionRef, Provider},
    value::{self, EntityField, Leaf, Packed},
};

use crate::{
    annotations::Transient,
    components::{Persistent, Shared},
    context::{SceneContext, log_failure},
    hierarchy::{self, has, is_alive},
    instance::{self, Instance},
    relation::Side,
    types::{self, Binding, Live},
};

/// Each calls some hooks or observers that would otherwise wait for the next frame, and gives whether it may have called any.
#[derive(Resource, Default)]
pub(crate) struct LateHooks(pub Vec<fn(&mut World) -> bool>);

impl LateHooks {
    pub fn add(world: &mut World, run: fn(&mut World) -> bool) {
        world.get_resource_or_init::<Self>().0.push(run);
    }

    pub fn run(world: &mut World) -> bool {
        let mut has_called = false;
        for run in world.resource::<Self>().0.clone() {
            has_called |= run(world);
        }
        has_called
    }
}

/// Tells the entities that have been spawned since.
#[derive(Clone, Copy)]
pub(crate) struct Moment(Tick);

impl Moment {
    pub fn now(world: &mut World) -> Self {
        Self(world.increment_change_tick())
    }

    pub fn precedes(self, world: &World, entity: Entity) -> bool {
        world.get_entity(entity).is_ok_and(|it| it.spawn_tick().is_newer_than(self.0, world.read_change_tick()))
    }
}

/// Whether any hook or observer can have seen components come onto these entities.
pub(crate) fn has_reactions(world: &World, entities: &[Entity]) -> bool {
    let mut seen = HashSet::new();
    let archetypes = entities.iter().filter_map(|&entity| Some(world.get_entity(entity).ok()?.location().archetype_id));
    archetypes.filter(|&id| seen.insert(id)).any(|id| {
        let archetype = &world.archetypes()[id];
        let mut components = types::components(world, archetype);
        archetype.has_add_observer()
            || archetype.has_insert_observer()
            || archetype.has_add_hook()
            || components
                .any(|(_, it)| it.relationship_accessor().is_none() && types::has_change_hooks(it.hooks().clone()))
    })
}

/// One load or one duplication.
pub(crate) struct Replay<'a> {
    pub context: &'a SceneContext,
    /// When its first entity was written.
    pub start: Moment,
    /// Whether what it has written is all that there should be. After an update of the game, more may be right.
    pub is_exact: bool,
    /// Whether it holds the persistent entities too.
    pub has_persistent: bool,
}

/// The state of one [`Replay::merge`].
struct Merge {
    written: EntityHashSet,
    /// For each written entity that has given way, the one that a hook made.
    successors: EntityHashMap<Entity>,
}

impl Replay<'_> {
    /// Where a hook has made an entity like one of `written`, that one takes its values and its place, also in `written`.
    /// The hook may have given it more than files can hold, and may have kept its ID anywhere.
    ///
    /// It looks below `tops`, and with `are_roots` among them too.
    pub fn merge(&self, world: &mut World, written: &mut [Entity], tops: Vec<Entity>, are_roots: bool) {
        let mut merge = Merge { written: written.iter().copied().collect(), successors: EntityHashMap::new() };
        let mut open = if are_roots { self.merge_siblings(world, &mut merge, tops, self.is_exact) } else { tops };
        // The count ends the walk in a circle of parents.
        for _ in 0..world.entities().len() {
            let Some(parent) = open.pop() else { break };
            let children = hierarchy::children(world, parent).to_vec();
            if !children.is_empty() {
                let drops_others = self.is_exact && merge.written.contains(&parent);
                open.append(&mut self.merge_siblings(world, &mut merge, children, drops_others));
            }
        }
        if merge.successors.is_empty() {
            return;
        }
        for entity in written.iter_mut() {
            *entity = merge.successors.get(entity).copied().unwrap_or(*entity);
        }
        let resources: Vec<Entity> = world.resource_entities().iter().map(|(_, holder)| holder).collect();
        for &entity in written.iter().chain(&resources) {
            self.repoint(world, entity, &merge.successors);
        }
        for (&old, &new) in &merge.successors {
            self.hand_over_pairs(world, [old, new], &merge.successors);
        }
        for &old in merge.successors.keys() {
            hierarchy::despawn_if_alive(world, old);
        }
    }

    /// Gives the siblings that remain.
    fn merge_siblings(
        &self,
        world: &mut World,
        merge: &mut Merge,
        mut siblings: Vec<Entity>,
        drops_others: bool,
    ) -> Vec<Entity> {
        let is_new = |&entity: &Entity| !merge.written.contains(&entity) && self.is_made_by_hook(world, entity);
        let new: Vec<Entity> = siblings.iter().copied().filter(is_new).collect();
        if new.is_empty() {
            return siblings;
        }
        let mut candidates = Candidates::default();
        for &entity in siblings.iter().filter(|entity| merge.written.contains(*entity)) {
            candidates.add(world, self.context, entity);
        }
        for new in new {
            match candidates.take_like(world, self.context, new) {
                Some(old) if !has::<Instance>(world, old) => {
                    self.take_place(world, merge, [old, new]);
                    merge.written.insert(new);
                    merge.successors.insert(old, new);
                }
                // An instance knows its entities, so there the saved one stays.
                Some(_) => hierarchy::despawn_if_alive(world, new),
                None if drops_others => hierarchy::despawn_if_alive(world, new),
                None => {}
            }
        }
        siblings.retain(|entity| !merge.successors.contains_key(entity));
        siblings
    }

    /// Whether an entity is new, and is of a kind that would have been saved.
    fn is_made_by_hook(&self, world: &World, entity: Entity) -> bool {
        self.start.precedes(world, entity)
            && !has::<Transient>(world, entity)
            && !has::<Shared>(world, entity)
            && (self.has_persistent || !has::<Persistent>(world, entity))
            && !self.context.types.is_app_part(world, world.entity(entity).archetype())
    }

    fn take_place(&self, world: &mut World, merge: &Merge, [old, new]: [Entity; 2]) {
        let types = &self.context.types;
        let Ok([from, _]) = world.get_entity([old, new]) else { return };
        let is_kept = |(id, info): &(_, &_)| {
            types.definition_of(*id).is_some_and(|it| types.is_saved(it))
                || types.stand_in_for(info).is_some()
                || *id == self.context.name.get()
        };
        let mut kept: Vec<_> = types::components(world, from.archetype()).filter(is_kept).map(|(id, _)| id).collect();
        let definitions: Vec<_> = kept.iter().filter_map(|&id| types.definition_of(id)).collect();
        // Moving one of these would skip the hooks that keep its target's list.
        let is_relationship = |it| matches!(types.binding(it), Binding::Native(binding) if binding.is_relationship);
        kept.retain(|&id| !types.definition_of(id).is_some_and(is_relationship));
        for &relationship in definitions.iter().filter(|&&it| is_relationship(it)) {
            self.hand_over_relationship(world, [old, new], relationship);
        }
        if world.get_entity([old, new]).is_err() {
            return;
        }
        let mut cloner = EntityCloner::build_opt_in(world);
        cloner.without_required_components(|cloner| {
            cloner.allow_by_ids(kept);
        });
        cloner.move_components(true).clone_entity(old, new);
        if self.is_exact {
            self.remove_others(world, new, |definition| definitions.contains(&definition));
        }

        for child in hierarchy::children(world, old).to_vec() {
            if (merge.written.contains(&child) || !self.start.precedes(world, child)) && is_alive(world, new) {
                world.entity_mut(child).insert(ChildOf(new));
            }
        }
        if let Some(parent) = hierarchy::parent(world, old)
            && let Some(mut siblings) = world.get_mut::<Children>(parent)
            && let [Some(a), Some(b)] = [old, new].map(|it| siblings.iter().position(|sibling| sibling == it))
        {
            siblings.swap(a, b);
        }
    }

    /// Gives `new` the relationship that `old` has, and its place in the target's list.
    fn hand_over_relationship(&self, world: &mut World, [old, new]: [Entity; 2], relationship: DefinitionRef) {
        let types = &self.context.types;
        let mut whole = Packed::default();
        if types.read(world, old, relationship, &mut whole).is_none() || !is_alive(world, new) {
            return;
        }
        log_failure(self.context.insert(&mut world.entity_mut(new), relationship, &whole));
        world.flush();
        let of = (relationship, Side::Sources);
        value::visit(&types.schema, types.schema[relationship].ty, &whole, |leaf, _| {
            if let Leaf::Entity { word, .. } = leaf
                && let Some(order) = types.order(world, Live::decode(word), of)
            {
                let others = order.into_iter().filter(|&source| source != new);
                let wanted: Vec<_> =
                    others.flat_map(|source| (source == old).then_some(new).into_iter().chain([source])).collect();
                types.arrange(world, Live::decode(word), of, &wanted);
            }
        });
    }

    fn repoint(&self, world: &mut World, entity: Entity, successors: &EntityHashMap<Entity>) {
        let types = &self.context.types;
        let schema = &*types.schema;
        let mut live = Packed::<Live>::default();
        for definition in types.saved_on(world, entity) {
            let ty = schema[definition].ty;
            if schema[ty].contains.entities
                && types.read(world, entity, definition, &mut live).is_some()
                && let Some(whole) = live.map_whole(schema, ty, |it| Some(successors.get(&it).copied().unwrap_or(it)))
            {
                log_failure(self.context.set_kept_fields(world, entity, definition, &whole));
            }
        }
    }

    fn hand_over_pairs(&self, world: &mut World, [old, new]: [Entity; 2], successors: &EntityHashMap<Entity>) {
        let types = &self.context.types;
        let present = |entity| successors.get(&entity).copied().unwrap_or(entity);
        for relation in types.relations() {
            let mut pairs = Vec::new();
            if let Ok(old) = world.get_entity(old) {
                pairs.extend(types.read_pairs(old, relation).into_iter().map(|(to, data)| ([new, present(to)], data)));
            }
            for source in types.sources(world, old, relation) {
                let mut data = Packed::default();
                if types.read_pair(world.entity(source), relation, old, &mut data).is_some() {
                    pairs.push(([present(source), new], data));
                }
            }
            for (pair, data) in pairs {
                log_failure(self.context.set_pair(world, pair, relation, Some(&data)));
            }
        }
    }

    /// Takes off the game's saved components that a hook has added to an entity which should not have them.
    pub fn remove_others(&self, world: &mut World, entity: Entity, is_wanted: impl Fn(DefinitionRef) -> bool) {
        let types = &self.context.types;
        let schema = &types.schema;
        let present = types.saved_on(world, entity);
        for &definition in &present {
            let wanted = present.iter().copied().filter(|&other| is_wanted(other));
            if schema[definition].provider != Provider::Engine
                && !is_wanted(definition)
                && schema.required_value(definition, wanted).is_none()
            {
                types.remove(world, entity, definition);
            }
        }
    }
}

/// The written siblings that an entity which a hook has made could stand for, each list in order.
#[derive(Default)]
struct Candidates {
    by_components: Vec<(ArchetypeId, Vec<DefinitionRef>, VecDeque<Entity>)>,
    by_name: HashMap<Option<Name>, VecDeque<Entity>>,
    by_scene: HashMap<String, VecDeque<Entity>>,
    taken: EntityHashSet,
}

impl Candidates {
    fn add(&mut self, world: &World, context: &SceneContext, entity: Entity) {
        if let Some(instance) = Instance::at(world, entity) {
            return self.by_scene.entry(instance.scene().reference().to_string()).or_default().push_back(entity);
        }
        let Ok(archetype) = world.get_entity(entity).map(|it| it.location().archetype_id) else { return };
        // A scene placed it, and so no hook did.
        if instance::member_of(world, entity).is_some() {
            return;
        }
        self.by_name.entry(world.get::<Name>(entity).cloned()).or_default().push_back(entity);
        match self.by_components.iter_mut().find(|(other, ..)| *other == archetype) {
            Some((.., entities)) => entities.push_back(entity),
            None => self.by_components.push((archetype, context.types.saved_on(world, entity), [entity].into())),
        }
    }

    /// The first that has all of the game's components that `new` has, and the fewest others. Where `new` has none of the
    /// game's, the first that has its name and all its components.
    fn take_like(&mut self, world: &World, context: &SceneContext, new: Entity) -> Option<Entity> {
        if let Some(instance) = Instance::at(world, new) {
            return self.by_scene.get_mut(instance.scene().reference().as_str())?.pop_front();
        }
        let types = &context.types;
        let own = types.saved_on(world, new);
        let games: Vec<_> = own.iter().filter(|&&it| types.schema[it].provider != Provider::Engine).collect();
        let found = if games.is_empty() {
            let named = self.by_name.get_mut(&world.get::<Name>(new).cloned())?;
            let has_all =
                |&old: &Entity| own.iter().all(|&it| world.get_entity(old).is_ok_and(|old| types.is_on(old, it)));
            named.remove(named.iter().position(|old| !self.taken.contains(old) && has_all(old))?)?
        } else {
            for (.., entities) in &mut self.by_components {
                while entities.pop_front_if(|old| self.taken.contains(old)).is_some() {}
            }
            let fitting = self
                .by_components
                .iter_mut()
                .filter(|(_, saved, entities)| !entities.is_empty() && games.iter().all(|it| saved.contains(it)));
            fitting.min_by_key(|(_, saved, _)| saved.len())?.2.pop_front()?
        };
        self.taken.insert(found);
        Some(found)
    }
}
