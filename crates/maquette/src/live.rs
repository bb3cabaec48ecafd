//! Changes what a live instance is made of: its arguments, and the scenes in it.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use maquette_core::{Code, Diagnostic, Reference, Report, Row, Scene, Target, address, internal::json, value::Packed};
use serde_json::Value;

use crate::{
    arguments::{self, Argument, Given},
    components::{SceneInstance, SpawnedScene, Streaming},
    fields::Field,
    hierarchy::{self, has},
    instance::{self, Instance, Survivors},
    prototype::{Prototype, PrototypeCache, PrototypeOrigin, swaps_of},
    reconcile::{self, Adoptions},
};

fn refused(entity: Entity, problem: &str, hint: &str) -> Report {
    Diagnostic::error(Code::InvalidCall, format!("{entity} {problem}")).hint(hint).into()
}

/// The instance that an entity belongs to, without its arguments, and the entity's row there.
fn locate(world: &mut World, entity: Entity) -> Result<(Instance, Row), Report> {
    Survivors::collect(world);
    let member = instance::member_of(world, entity)
        .ok_or_else(|| refused(entity, "was not spawned from a scene", "pass an instance, or an entity of one"))?;
    if has::<Streaming>(world, member.root()) {
        return Err(refused(entity, "is still being spawned", "wait for `Ready`"));
    }
    let Instance { prototype, prepared, entities, .. } = member.instance;
    let (prototype, prepared, entities) = (prototype.clone(), prepared.clone(), entities.clone());
    Ok((Instance { prototype, prepared, entities, placed: None }, member.row))
}

/// An entity with a `SceneInstance` stands for what that has spawned, unless it is an instance itself.
fn meant_instance(world: &World, entity: Entity) -> Result<Entity, Report> {
    let is_instance =
        instance::member_of(world, entity).is_some_and(|it| it.row == Scene::ROOT || it.source().is_some());
    let spawned = world.get::<SpawnedScene>(entity).and_then(|it| it.root).filter(|_| !is_instance);
    if spawned.is_none() && !is_instance && has::<SceneInstance>(world, entity) {
        return Err(refused(entity, "has not spawned its `SceneInstance` yet", "wait for `SceneInstanceReady`"));
    }
    Ok(spawned.unwrap_or(entity))
}

pub(crate) fn set_argument(world: &mut World, entity: Entity, name: &str, value: Argument) -> Result<(), Report> {
    let entity = meant_instance(world, entity)?;
    let (instance, row) = locate(world, entity)?;
    let context = &*instance.prepared.context;
    let scene = instance.scene();
    let source = arguments::scene_at(scene, row)
        .ok_or_else(|| refused(entity, "is no instance, and so has no parameters", "pass the root of an instance"))?;
    let parameter = source.parameter(name)?;
    let targets: Vec<_> = arguments::targets(scene, row, parameter).collect();
    let ty = targets.first().ok_or_else(|| arguments::sets_nothing(name))?.1.ty();
    let in_argument = |report| arguments::in_argument(&parameter.name, report);
    let value = value.pack(context, ty, &mut |address| instance::find(world, entity, address)).map_err(in_argument)?;
    let given = Given { row, name: parameter.name.clone().into(), ty, value, is_authored: false };

    // All values are worked out first, so that one that does not fit changes nothing.
    let mut changes: Vec<(Entity, Field, Packed<_>)> = Vec::new();
    for (row, target) in &targets {
        let mut owner = instance.entities[*row as usize];
        if !hierarchy::is_alive(world, owner) {
            // An `instantiate` field may have put another entity at its address.
            owner = instance::find(world, instance.entities[0], &scene.address(*row)).unwrap_or(owner);
        }
        let field = Field::whole(context, target.component);
        let known = changes.iter().position(|it| (it.0, it.1.definition) == (owner, target.component));
        // A target that the game has despawned, or taken the component from, is skipped.
        let mut whole = match known {
            Some(index) => changes.swap_remove(index).2,
            None if world.get_entity(owner).is_err() => continue,
            None => match field.read(world, Some(owner))? {
                Some(live) => live,
                None => continue,
            },
        };
        given.apply(context, target, &mut whole).map_err(in_argument)?;
        field.check(world, owner, &whole).map_err(in_argument)?;
        changes.push((owner, field, whole));
    }
    for (owner, field, whole) in changes {
        if world.get_entity(owner).is_ok() {
            field.write(world, Some(owner), &whole)?;
        }
    }
    if let Some(mut instance) = world.get_mut::<Instance>(instance.entities[0]) {
        let placed = instance.placed.get_or_insert_default();
        // A file gives the arguments of an outer instance first, so one that this has outdone would win after a load.
        placed.arguments.retain(|earlier| !is_outdone(scene, earlier, &targets));
        placed.remember(given);
    }
    Ok(())
}

/// Whether `later` has all the targets of an argument.
fn is_outdone(scene: &Scene, earlier: &Given, later: &[(Row, &Target)]) -> bool {
    let Some(source) = arguments::scene_at(scene, earlier.row) else { return false };
    let Ok(parameter) = source.parameter(&earlier.name) else { return false };
    let is_covered = |(row, target): (Row, &Target)| {
        later.iter().any(|(at, it)| (*at, it.component, it.field()) == (row, target.component, target.field()))
    };
    let mut targets = arguments::targets(scene, earlier.row, parameter).peekable();
    targets.peek().is_some() && targets.all(is_covered)
}

pub(crate) fn swap(world: &mut World, entity: Entity, scene: &str) -> Result<Report, Report> {
    let cache = PrototypeCache::of(world)?;
    let entity = meant_instance(world, entity)?;
    let (instance, row) = locate(world, entity)?;
    let new = if scene.is_empty() { None } else { Some(cache.resolve(scene)?) };
    let old = instance.scene();
    let at = old.address(row);
    let mut swaps = swaps_of(old);
    let prototype = match (&instance.prototype.0.origin, new) {
        _ if address::is_field_instance(&at) || instance::is_in_field(world, entity) => {
            return Err(refused(entity, "comes from an `instantiate` field", "set that field instead"));
        }
        (_, None) if row == Scene::ROOT => {
            return Err(refused(entity, "is a root, which needs a scene", "despawn it instead"));
        }
        (_, Some(new)) if row == Scene::ROOT => cache.prepare_swapped(&new, swaps, false)?,
        (PrototypeOrigin::Bytes(bytes), new) => swapped_bytes(&cache, (old, bytes), &at, new)?,
        (origin, new) => {
            let is_part = matches!(origin, PrototypeOrigin::Part);
            let had_swap = swaps.extract_if(.., |(earlier, _)| *earlier == at).count() > 0;
            // Back at the scene that its files name, the entity follows those again.
            let unswapped =
                had_swap.then(|| cache.prepare_swapped(old.reference(), swaps.clone(), is_part).ok()).flatten();
            let is_as_in_files = |unswapped: &Prototype| {
                let scene = unswapped.scene();
                scene.find(Scene::ROOT, &at).is_some_and(|row| scene.source(row) == new.as_ref())
            };
            if let Some(unswapped) = unswapped.filter(is_as_in_files) {
                unswapped
            } else {
                swaps.push((at, new));
                swaps.sort();
                cache.prepare_swapped(old.reference(), swaps, is_part)?
            }
        }
    };
    let _dependencies = cache.prepare_dependencies(&prototype.latest().dependencies)?;
    let mut report = prototype.report();
    let root = instance.entities[0];
    if let Some(mut instance) = world.get_mut::<Instance>(root) {
        instance.prototype = prototype;
    }
    if row == Scene::ROOT {
        rename_scene_instance(world, root, scene);
    }
    for plan in reconcile::catch_up(world, &[root]) {
        report.merge_new(plan.report);
    }
    forget_arguments_without_parameters(world, root);
    world.flush();
    Ok(report)
}

/// If a [`SceneInstance`] has spawned `root`, makes it name the scene that is there now.
fn rename_scene_instance(world: &mut World, root: Entity, scene: &str) {
    let is_holder = |&parent: &Entity| world.get::<SpawnedScene>(parent).is_some_and(|it| it.root == Some(root));
    if let Some(holder) = hierarchy::parent(world, root).filter(is_holder) {
        let named = SceneInstance::new(scene);
        if let Some(mut spawned) = world.get_mut::<SpawnedScene>(holder) {
            spawned.scene = named.0.clone();
        }
        world.entity_mut(holder).insert(named);
    }
}

/// No save could hold them, so they would come back with a later swap only until the game is loaded.
fn forget_arguments_without_parameters(world: &mut World, root: Entity) {
    if let Some(instance) = world.get_mut::<Instance>(root)
        && let Instance { prepared, placed: Some(placed), .. } = instance.into_inner()
    {
        let source = |given: &Given| arguments::scene_at(&prepared.scene, given.row);
        placed.arguments.retain(|given| source(given).is_some_and(|source| source.parameter(&given.name).is_ok()));
    }
}

/// Whether an instance that has gone on by itself is no longer made of the scenes that `scene` has at `row`.
pub(crate) fn is_swapped(own: &Instance, scene: &Scene, row: Row) -> bool {
    let own = own.scene();
    scene
        .source_scene(row)
        .is_none_or(|source| source.reference() != own.reference() || swaps_of(&source) != swaps_of(own))
}

/// Gives the instance that `top` has just become a member of the swaps and the arguments that it had as the instance `own`.
pub(crate) fn take_over(world: &mut World, cache: &PrototypeCache, top: Entity, own: &Instance) -> Result<(), Report> {
    let Some((outer, row)) = instance::member_of(world, top).map(|it| (it.instance.clone(), it.row)) else {
        return Ok(());
    };
    let root = outer.entities[0];
    let at = outer.scene().address(row);
    let address_of = |inner: Row| address::join(&at, &own.scene().address(inner));
    if is_swapped(own, outer.scene(), row) {
        let mut swaps = swaps_of(outer.scene());
        swaps.retain(|(earlier, _)| address::within(&at, earlier).is_none());
        swaps.push((at.clone(), Some(own.scene().reference().clone())));
        swaps.extend(swaps_of(own.scene()).into_iter().map(|(inside, new)| (address::join(&at, &inside), new)));
        swaps.sort();
        let prototype = cache.prepare_swapped(outer.scene().reference(), swaps, false)?;
        let _dependencies = cache.prepare_dependencies(&prototype.latest().dependencies)?;
        let rows = outer.scene().rows_of(row);
        let members = own.scene().walk().map(|(inner, _)| (address_of(inner), own.entities[inner as usize])).collect();
        world.resource_mut::<Adoptions>().0.insert(root, members);
        if let Some(mut outer) = world.get_mut::<Instance>(root) {
            outer.prototype = prototype;
            if let Some(placed) = &mut outer.placed {
                placed.arguments.retain(|given| !rows.contains(&given.row));
            }
        }
        // Its values are those of its swaps already, and may have been played with since.
        reconcile::catch_up_around(world, root, &at);
        world.resource_mut::<Adoptions>().0.remove(&root);
    }
    if let Some(placed) = &own.placed
        && let Some(mut outer) = world.get_mut::<Instance>(root)
    {
        // The level gives its own arguments again, as its file has them by now.
        for given in placed.arguments.iter().filter(|given| !given.is_authored) {
            if let Some(row) = outer.scene().find(Scene::ROOT, &address_of(given.row)) {
                outer.placed.get_or_insert_default().remember(Given { row, ..given.clone() });
            }
        }
    }
    Ok(())
}

/// A scene that code gave as bytes, with a swap written into them.
fn swapped_bytes(
    cache: &PrototypeCache,
    (scene, bytes): (&Scene, &[u8]),
    at: &str,
    new: Option<Reference>,
) -> Result<Prototype, Report> {
    let mut file: Value = json::read(bytes, scene.reference().as_str())?;
    let (key, rest) = at.split_once('/').map_or((at, None), |(key, rest)| (key, Some(rest)));
    let entry = match (file["entities"].get(key).is_some(), rest) {
        (true, None) => &mut file["entities"][key],
        (true, Some(rest)) => &mut file["entities"][key]["overrides"][rest],
        (false, _) => &mut file["overrides"][at],
    };
    entry["instance"] = new.as_ref().map_or("", Reference::as_str).into();
    Ok(cache.prepare_bytes(scene.reference(), Arc::new(file.to_string().into_bytes()))?.swap_remove(0))
}
