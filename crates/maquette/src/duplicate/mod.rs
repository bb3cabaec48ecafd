//! Copies a live subtree.

mod cloning;

use bevy_ecs::{
    component::{ComponentCloneBehavior, ComponentId},
    entity::{EntityCloner, EntityHashMap},
    entity_disabling::Disabled,
    observer::ObservedBy,
    prelude::*,
    relationship::RelationshipAccessor,
};
use hashbrown::HashSet;
use maquette_core::{
    Code, Diagnostic, Report, Scene,
    internal::is_physics_bookkeeping,
    schema::DefinitionRef,
    value::{self, EntityField, Leaf, Packed},
};

use crate::{
    components::{CarriedFrom, SpawnedScene, Streaming, Unready, Unseen},
    context::{SceneContext, log_failure},
    hierarchy::{self, has, is_alive},
    instance::{self, Instance, Placed},
    prototype::PrototypeCache,
    relation::Side,
    replay::{self, LateHooks, Moment, Replay},
    spawn::{Ready, field_instances},
    types::{Binding, Live},
};

/// For each original, its copy.
type Copies = EntityHashMap<Entity>;

pub(crate) fn duplicate(world: &mut World, top: Entity) -> Result<Entity, Report> {
    let cache = PrototypeCache::of(world)?;
    let refuse =
        |problem: &str, hint| Err(Diagnostic::error(Code::InvalidCall, format!("{top} {problem}")).hint(hint).into());
    let originals = hierarchy::walk(world, &[top], |_| true);
    if originals.is_empty() {
        return refuse("does not exist", "duplicate an entity that is alive");
    }
    let is_unready = |entity: Entity| has::<Unready>(world, entity) || has::<Streaming>(world, entity);
    if originals.iter().copied().chain(hierarchy::ancestors(world, top)).any(is_unready) {
        return refuse("is in or above an instance that is not ready", "wait for `Ready`");
    }

    let context = &*cache.context;
    field_instances::note_baseline(world, &context.types, &originals);
    let replay = Replay { context, start: Moment::now(world), is_exact: true, has_persistent: true };
    let mut copies = clone_entities(world, context, &originals);
    for &original in &originals {
        copy_pairs(world, context, original, &copies);
    }
    for &original in &originals {
        make_instance(world, &cache, original, &copies);
    }
    let has_reactions = replay::has_reactions(world, &copies.values().copied().collect::<Vec<_>>());
    if has_reactions {
        merge(world, &replay, top, &mut copies);
    }
    let ordered = context.types.ordered();
    let copied_top = copy_or_same(&copies, top);
    for &original in &originals {
        copy_values(world, &replay, [original, copied_top], &copies, has_reactions);
    }
    for &original in &originals {
        copy_orders(world, context, &ordered, original, &copies);
        forget_uncopied_instance(world, original, &copies);
    }
    let Some(&copy) = copies.get(&top) else {
        return refuse("or its copy was despawned meanwhile", "check the observers");
    };
    // The parent's field has its instance already.
    if let Some(placed) = world.get_mut::<Instance>(copy).and_then(|it| it.into_inner().placed.as_mut()) {
        placed.field_key = None;
    }
    if let Some(parent) = hierarchy::parent(world, top) {
        let index = hierarchy::children(world, parent).iter().position(|&sibling| sibling == top);
        hierarchy::reparent_in_place(world, copy, index.map(|index| (parent, index + 1)));
    }
    for entity in hierarchy::children_first(world, copy) {
        if is_alive(world, entity) {
            world.trigger(Ready { entity });
            world.flush();
        }
    }
    LateHooks::run(world);
    merge(world, &replay, top, &mut copies);
    share_observers(world, &originals, &copies);
    warn_of_losses(world, context, &originals, &copies);
    Ok(copy)
}

/// Names each type that neither `Clone` nor reflection could copy, and that no hook has put back.
fn warn_of_losses(world: &World, context: &SceneContext, originals: &[Entity], copies: &Copies) {
    let mut seen = HashSet::new();
    for original in originals {
        if let Some(&copy) = copies.get(original)
            && let Ok([original, copy]) = world.get_entity([*original, copy])
            && seen.insert(original.archetype().id())
        {
            for (id, name, _) in context.types.losses(world, original.archetype()) {
                if !copy.contains_id(id) {
                    log::warn!("the copy of {} lacks `{name}`; derive `Clone` or `Reflect` for that", original.id());
                }
            }
        }
    }
}

/// Lets an entity's own observers watch its copy too, unless a hook has given the copy its own.
fn share_observers(world: &mut World, originals: &[Entity], copies: &Copies) {
    for &original in originals {
        if has::<ObservedBy>(world, original)
            && let Some(&copy) = copies.get(&original)
            && is_alive(world, copy)
            && !has::<ObservedBy>(world, copy)
        {
            EntityCloner::build_opt_in(world).allow::<ObservedBy>().add_observers(true).clone_entity(original, copy);
        }
    }
}

/// Lets each child that a hook has made for a copy take the place of the copy of the original's.
fn merge(world: &mut World, replay: &Replay, top: Entity, copies: &mut Copies) {
    world.flush();
    let mut written: Vec<Entity> = copies.values().copied().collect();
    replay.merge(world, &mut written, copies.get(&top).copied().into_iter().collect(), false);
    for (copy, successor) in copies.values_mut().zip(written) {
        *copy = successor;
    }
}

fn copy_orders(
    world: &mut World,
    context: &SceneContext,
    ordered: &[(DefinitionRef, Side)],
    original: Entity,
    copies: &Copies,
) {
    for &of in ordered {
        if let Some(&copy) = copies.get(&original)
            && let Some(order) = context.types.order(world, original, of)
        {
            // A source outside the subtree keeps pointing at the original alone.
            let copied = |other| {
                if of.1 == Side::Sources { copies.get(&other).copied() } else { Some(copy_or_same(copies, other)) }
            };
            context.types.arrange(world, copy, of, &order.into_iter().filter_map(copied).collect::<Vec<_>>());
        }
    }
}

fn clone_entities(world: &mut World, context: &SceneContext, originals: &[Entity]) -> Copies {
    let mut copies: Copies = originals.iter().map(|&original| (original, world.spawn_empty().id())).collect();
    let left_out = bookkeeping(world, context, originals);
    let with_entities = with_entity_fields(world, context, originals);
    let mut builder = EntityCloner::build_opt_out(world);
    for id in with_entities {
        builder.override_clone_behavior_with_id(id, ComponentCloneBehavior::Custom(cloning::clone_repointed));
    }
    builder.without_required_by_components(|builder| {
        builder.deny::<(CarriedFrom, Disabled)>().deny_by_ids(left_out);
    });
    let mut cloner = builder.finish();
    // Bevy's mapper adds the entities that it meets, so it gets a map of its own.
    let mut mapper = copies.clone();
    for &original in originals {
        if is_alive(world, original) && is_alive(world, copies[&original]) {
            cloner.clone_entity_mapped(world, original, &mut mapper);
        }
    }
    // Most observers do not see a disabled entity, so the copy is disabled only once they have run.
    for &original in originals {
        if has::<Disabled>(world, original)
            && let Ok(mut copy) = world.get_entity_mut(copies[&original])
        {
            copy.insert((Disabled, Unseen));
        }
    }
    // An observer may have despawned an original or a copy.
    copies.retain(|&original, &mut copy| is_alive(world, original) && is_alive(world, copy));
    copies
}

/// The saved components on these entities that have entity fields, and that reflection can clone.
fn with_entity_fields(world: &World, context: &SceneContext, entities: &[Entity]) -> HashSet<ComponentId> {
    let types = &context.types;
    let mut seen = HashSet::new();
    let mut found = HashSet::new();
    for &entity in entities.iter().filter(|&&entity| seen.insert(world.entity(entity).archetype().id())) {
        for definition in types.saved_on(world, entity) {
            if let Binding::Native(binding) = types.binding(definition)
                && types.schema[types.schema[definition].ty].contains.entities
                && binding.component.get(world, entity).is_some_and(|value| value.reflect_clone().is_ok())
            {
                found.insert(binding.component.id());
            }
        }
    }
    found
}

/// The components that the physics engine keeps for itself on these entities, and would take for those of the copies. And
/// the targets' sides of relationships, which Bevy fills in.
fn bookkeeping(world: &World, context: &SceneContext, entities: &[Entity]) -> Vec<ComponentId> {
    let types = &context.types;
    let archetypes: HashSet<_> = entities.iter().map(|&entity| world.entity(entity).archetype().id()).collect();
    let ids = archetypes.into_iter().flat_map(|archetype| world.archetypes()[archetype].iter_components());
    let is_saved = |id| types.definition_of(id).is_some_and(|definition| types.is_saved(definition));
    let is_physics = |id| world.components().get_name(id).is_some_and(|name| is_physics_bookkeeping(&name));
    let is_target = |id| {
        matches!(
            world.components().get_info(id).and_then(|it| it.relationship_accessor()),
            Some(RelationshipAccessor::RelationshipTarget { .. })
        )
    };
    ids.filter(|&id| (is_physics(id) && !is_saved(id)) || is_target(id)).collect()
}

fn copy_or_same(copies: &Copies, entity: Entity) -> Entity {
    copies.get(&entity).copied().unwrap_or(entity)
}

/// A value whose entity fields point at copies, where there are such.
fn repointed(
    context: &SceneContext,
    definition: DefinitionRef,
    value: &Packed<Live>,
    copies: &Copies,
) -> Option<Packed<Live>> {
    let schema = &*context.types.schema;
    value.map_whole(schema, schema[definition].ty, |target| Some(copy_or_same(copies, target)))
}

/// Bevy maps only the entity fields that are marked for it, where the schema knows them all. And `has_reactions` says that
/// hooks may have changed any value of the copy. `top` is the top of the copies.
fn copy_values(world: &mut World, replay: &Replay, [original, top]: [Entity; 2], copies: &Copies, has_reactions: bool) {
    let context = replay.context;
    let types = &context.types;
    let schema = &*types.schema;
    let Some(&copy) = copies.get(&original) else { return };
    let saved = types.saved_on(world, original);
    let mut live = Packed::default();
    for &definition in &saved {
        let has_entities = schema[schema[definition].ty].contains.entities;
        if has_entities && has_reactions && names_new_outsider(world, replay, copy, definition, top) {
            continue;
        }
        if (has_entities || has_reactions)
            && types.read(world, original, definition, &mut live).is_some()
            && let Some(whole) = repointed(context, definition, &live, copies)
            && let Ok(entity) = world.get_entity(copy)
        {
            if types.is_on(entity, definition) {
                log_failure(context.set_kept_fields(world, copy, definition, &whole));
            } else if has_entities {
                log_failure(context.insert(&mut world.entity_mut(copy), definition, &whole));
            }
        }
    }
    for lacking in types.lacking(&saved) {
        types.remove(world, copy, lacking);
    }
    if has_reactions {
        replay.remove_others(world, copy, |definition| saved.contains(&definition));
    }
}

/// Whether a hook has pointed a component of a copy at something that it has spawned outside the subtree, as when a boss gets
/// its own minions. The original's are not copied, so that value stands.
fn names_new_outsider(world: &World, replay: &Replay, copy: Entity, definition: DefinitionRef, top: Entity) -> bool {
    let types = &replay.context.types;
    let mut live = Packed::default();
    let mut is_found = false;
    if is_alive(world, copy) && types.read(world, copy, definition, &mut live).is_some() {
        value::visit(&types.schema, types.schema[definition].ty, &live, |leaf, _| {
            if let Leaf::Entity { word, .. } = leaf {
                let target = Live::decode(word);
                is_found |= replay.start.precedes(world, target) && !hierarchy::is_within(world, target, top);
            }
        });
    }
    is_found
}

fn copy_pairs(world: &mut World, context: &SceneContext, original: Entity, copies: &Copies) {
    let Some(&copy) = copies.get(&original) else { return };
    for relation in context.types.relations() {
        let Ok(entity) = world.get_entity(original) else { return };
        for (target, data) in context.types.read_pairs(entity, relation) {
            let data = repointed(context, relation, &data, copies);
            log_failure(context.set_pair(world, [copy, copy_or_same(copies, target)], relation, data.as_ref()));
        }
    }
}

/// An instance that the game has moved away from its `SceneInstance` is not copied. Without the record of it, the copy
/// spawns its own.
fn forget_uncopied_instance(world: &mut World, original: Entity, copies: &Copies) {
    if let Some(root) = world.get::<SpawnedScene>(original).and_then(|spawned| spawned.root)
        && is_alive(world, root)
        && !copies.contains_key(&root)
        && let Some(mut copy) = copies.get(&original).and_then(|&copy| world.get_entity_mut(copy).ok())
    {
        copy.remove::<SpawnedScene>();
    }
}

/// Makes the copy of an instance's root an instance too, so that hot reload and saving know it. Outer instances must come
/// first, since they take in those inside them.
fn make_instance(world: &mut World, cache: &PrototypeCache, original: Entity, copies: &Copies) {
    if copies.get(&original).is_none_or(|&copy| instance::member_of(world, copy).is_some()) {
        return;
    }
    let Some(member) = instance::member_of(world, original) else { return };
    let outer = member.instance.clone();
    let row = member.row;
    let prototype = if row == Scene::ROOT {
        outer.prototype.clone()
    } else {
        let Some(source) = outer.scene().source_scene(row) else { return };
        match cache.prepare_part(&source) {
            Ok(part) => part,
            Err(report) => {
                return log::warn!("the copy of {original} is no instance of `{}`:\n{report}", source.reference());
            }
        }
    };
    let entities: Vec<Entity> =
        outer.entities.iter().map(|it| copies.get(it).copied().unwrap_or(Entity::PLACEHOLDER)).collect();
    let placed = if row == Scene::ROOT {
        outer.placed.clone().map(|placed| Box::new(Placed { applies_resources: false, ..*placed }))
    } else {
        Placed::of_part(&outer, row)
    };
    instance::adopt(world, prototype, (outer.scene(), row), &entities, placed, |_, _| true);
}
