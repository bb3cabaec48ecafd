//! Copies a live subtree.

use bevy_ecs::{
    component::ComponentId,
    entity::{EntityCloner, EntityHashMap},
    prelude::*,
};
use hashbrown::HashSet;
use maquette_core::{
    Code, Diagnostic, Report, Scene, internal::is_physics_bookkeeping, schema::DefinitionRef, value::Packed,
};

use crate::{
    components::{CarriedFrom, SpawnedScene, Streaming, Unready},
    context::{SceneContext, log_failure},
    hierarchy::{self, has, is_alive},
    instance::{self, Instance, Placed},
    prototype::PrototypeCache,
    spawn::Ready,
    types::Live,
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

    let copies = clone_entities(world, &cache.context, &originals);
    for &original in &originals {
        repoint_components(world, &cache.context, original, &copies);
        copy_pairs(world, &cache.context, original, &copies);
        forget_uncopied_instance(world, original, &copies);
    }
    for &original in &originals {
        make_instance(world, &cache, original, &copies);
    }
    let Some(&copy) = copies.get(&top) else {
        return refuse("or its copy was despawned meanwhile", "check the observers");
    };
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
    Ok(copy)
}

fn clone_entities(world: &mut World, context: &SceneContext, originals: &[Entity]) -> Copies {
    let mut copies: Copies = originals.iter().map(|&original| (original, world.spawn_empty().id())).collect();
    let left_out = physics_bookkeeping(world, context, originals);
    let mut builder = EntityCloner::build_opt_out(world);
    builder.without_required_by_components(|builder| {
        builder.deny::<CarriedFrom>().deny_by_ids(left_out);
    });
    let mut cloner = builder.finish();
    // Bevy's mapper adds the entities that it meets, so it gets a map of its own.
    let mut mapper = copies.clone();
    for &original in originals {
        if is_alive(world, original) && is_alive(world, copies[&original]) {
            cloner.clone_entity_mapped(world, original, &mut mapper);
        }
    }
    // An observer may have despawned an original or a copy.
    copies.retain(|&original, &mut copy| is_alive(world, original) && is_alive(world, copy));
    copies
}

/// The components that the physics engine keeps for itself on these entities, and would take for those of the copies.
fn physics_bookkeeping(world: &World, context: &SceneContext, entities: &[Entity]) -> Vec<ComponentId> {
    let types = &context.types;
    let archetypes: HashSet<_> = entities.iter().map(|&entity| world.entity(entity).archetype().id()).collect();
    let ids = archetypes.into_iter().flat_map(|archetype| world.archetypes()[archetype].iter_components());
    let is_saved = |id| types.definition_of(id).is_some_and(|definition| types.is_saved(definition));
    let is_physics = |id| world.components().get_name(id).is_some_and(|name| is_physics_bookkeeping(&name));
    ids.filter(|&id| is_physics(id) && !is_saved(id)).collect()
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

/// Bevy maps only the entity fields that are marked for it. The schema knows them all.
fn repoint_components(world: &mut World, context: &SceneContext, original: Entity, copies: &Copies) {
    let types = &context.types;
    let schema = &*types.schema;
    let (Some(&copy), Ok(entity)) = (copies.get(&original), world.get_entity(original)) else { return };
    let mut live = Packed::default();
    let mut values = Vec::new();
    for definition in entity.archetype().iter_components().filter_map(|id| types.definition_of(id)) {
        if schema[schema[definition].ty].contains.entities
            && types.is_saved(definition)
            && types.read(world, original, definition, &mut live).is_some()
            && let Some(whole) = repointed(context, definition, &live, copies)
        {
            values.push((definition, whole));
        }
    }

    let mut patch = Packed::default();
    for (definition, whole) in values {
        let is_cloned = types.read(world, copy, definition, &mut live).is_some();
        let Ok(mut copy) = world.get_entity_mut(copy) else { return };
        if !is_cloned {
            log_failure(context.insert(&mut copy, definition, &whole));
        } else if patch.set_to_diff(schema, schema[definition].ty, &live, &whole) {
            log_failure(context.assign(&mut copy, definition, &patch, &whole));
        }
    }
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
    let Some(&copy) = copies.get(&original).filter(|&&copy| instance::member_of(world, copy).is_none()) else { return };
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
    instance::adopt(world, prototype, (outer.scene(), row), &entities, |_, _| true);
    if let Some(placed) = &outer.placed
        && let Some(mut instance) = world.get_mut::<Instance>(copy)
    {
        instance.placed = if row == Scene::ROOT {
            Some(Box::new(Placed { applies_resources: false, ..(**placed).clone() }))
        } else {
            placed.of_part(outer.scene(), row)
        };
    }
}
