//! Copies a live subtree.

use bevy_ecs::{
    component::ComponentId,
    entity::{EntityCloner, EntityHashMap},
    prelude::*,
};
use hashbrown::HashSet;
use maquette_core::{
    Code, Diagnostic, Report,
    schema::DefinitionRef,
    value::{self, Rewrite},
};

use crate::{CarriedFrom, Instance, Ready, Unready, instance, spawn::InTransit, stage::Stage, store::Store, tree};

pub(crate) fn duplicate(world: &mut World, top: Entity) -> Result<Entity, Report> {
    let (store, originals) = (Store::of(world)?, tree::walk(world, &[top], |_| true));
    let refuse =
        |problem: &str, hint| Err(Diagnostic::error(Code::InvalidCall, format!("{top} {problem}")).hint(hint).into());
    if originals.is_empty() {
        return refuse("does not exist", "duplicate an entity that is alive");
    }
    let is_unsettled = |it: Entity| world.get::<Unready>(it).is_some() || world.get::<InTransit>(it).is_some();
    if originals.iter().copied().chain(tree::ancestors(world, top)).any(is_unsettled) {
        return refuse("is in or above an instance that is not ready", "wait for `Ready`");
    }
    let mut copies: EntityHashMap<Entity> = originals.iter().map(|&it| (it, world.spawn_empty().id())).collect();
    let stage = &*store.stage;
    let mut cloner = {
        let left_out = left_out(world, stage, &originals);
        let mut builder = EntityCloner::build_opt_out(world);
        builder.without_required_by_components(|builder| _ = builder.deny::<CarriedFrom>().deny_by_ids(left_out));
        builder.finish()
    };
    // Bevy's mapper adds what it meets, so it gets a map of its own.
    let mut mapper = copies.clone();
    for &original in &originals {
        if world.get_entity([original, copies[&original]]).is_ok() {
            cloner.clone_entity_mapped(world, original, &mut mapper);
        }
    }
    // An observer may have despawned either.
    copies.retain(|original, copy| world.get_entity([*original, *copy]).is_ok());
    originals.iter().for_each(|&original| repoint(world, stage, original, &copies));
    join_instances(world, &store, &originals, &copies);
    let Some(&copy) = copies.get(&top) else {
        return refuse("or its copy was despawned meanwhile", "check the observers");
    };
    if let Some(parent) = tree::parent(world, top) {
        let place = tree::children(world, parent).iter().position(|&sibling| sibling == top);
        tree::reparent_in_place(world, copy, place.map(|place| (parent, place + 1)));
    }
    for entity in tree::children_first(world, copy) {
        if world.entities().contains_spawned(entity) {
            world.trigger(Ready { entity });
            world.flush();
        }
    }
    Ok(copy)
}

/// The physics engine's own bookkeeping, which it would take for the copy's.
fn left_out(world: &World, stage: &Stage, entities: &[Entity]) -> Vec<ComponentId> {
    let archetypes: HashSet<_> = entities.iter().map(|&entity| world.entity(entity).archetype().id()).collect();
    let ids = archetypes.into_iter().flat_map(|archetype| world.archetypes()[archetype].iter_components());
    let is_saved = |id| stage.types.definition_of(id).is_some_and(|definition| stage.types.is_saved(definition));
    let is_physics =
        |id| world.components().get_name(id).is_some_and(|it| it.starts_with("avian") && !it.ends_with("::Collider"));
    ids.filter(|&id| is_physics(id) && !is_saved(id)).collect()
}

/// Bevy maps only the entity fields that are marked for it, and knows no pairs. The schema knows all.
fn repoint(world: &mut World, stage: &Stage, original: Entity, copies: &EntityHashMap<Entity>) {
    let (types, schema) = (&stage.types, &*stage.types.schema);
    let (Some(&copy), Ok(entity)) = (copies.get(&original), world.get_entity(original)) else { return };
    let inside = |target: Entity| copies.get(&target).copied().unwrap_or(target);
    let repointed = |definition: DefinitionRef, value: &[u8]| {
        let (entity, mut whole) =
            (&mut |bits, _: &value::FieldPath| Some(inside(Entity::try_from_bits(bits)?).to_bits()), Vec::new());
        value::rewrite(schema, schema[definition].ty, value, Rewrite::whole(entity), &mut whole).then_some(whole)
    };
    let (mut values, mut pairs) = (Vec::new(), Vec::new());
    for definition in entity.archetype().iter_components().filter_map(|id| types.definition_of(id)) {
        let mut value = Vec::new();
        if schema[schema[definition].ty].contains.entities
            && types.is_saved(definition)
            && types.read(entity, definition, &mut value).is_some()
        {
            values.extend(repointed(definition, &value).map(|whole| (definition, whole)));
        }
    }
    for relation in types.relations() {
        types.read_pairs(entity, relation, &mut |target, data| {
            pairs.push((relation, inside(target), repointed(relation, data)))
        });
    }
    for (definition, whole) in values {
        let (Ok(mut copy), mut cloned, mut patch) = (world.get_entity_mut(copy), Vec::new(), Vec::new()) else {
            return;
        };
        if types.read(copy.as_readonly(), definition, &mut cloned).is_none() {
            _ = stage.insert(&mut copy, definition, &whole);
        } else if value::diff(schema, schema[definition].ty, &cloned, &whole, &mut patch) {
            _ = stage.assign(&mut copy, definition, &patch, &whole);
        }
    }
    for (relation, target, data) in pairs {
        _ = stage.set_pair(world, [copy, target], relation, data.as_deref());
    }
}

/// Makes the copy of each instance an instance, so that hot reload and saving know it. Parents come first in `originals`.
fn join_instances(world: &mut World, store: &Store, originals: &[Entity], copies: &EntityHashMap<Entity>) {
    for (original, &copy) in originals.iter().filter_map(|it| Some((*it, copies.get(it)?))) {
        let Some(member) = instance::member_of(world, original).filter(|_| instance::member_of(world, copy).is_none())
        else {
            continue;
        };
        let (outer, row) = (member.instance.clone(), member.row);
        let own = (member.root() == original).then(|| outer.prototype.clone());
        let Some(prototype) = own.or_else(|| store.prepare_part(member.source()?).ok()) else { continue };
        let entities: Vec<Entity> =
            outer.entities.iter().map(|it| copies.get(it).copied().unwrap_or(Entity::PLACEHOLDER)).collect();
        instance::adopt(world, prototype, (outer.scene(), row), &entities, |_, _| true);
        if let Some(mut instance) = world.get_mut::<Instance>(copy).filter(|_| row == 0) {
            instance.placed = outer.placed.clone().filter(|placed| !placed.applies_resources);
        }
    }
}
