//! Frees the shared instances, scenes and assets that nothing uses any more.

use bevy_ecs::prelude::*;
use hashbrown::HashSet;
use maquette_core::{
    Reference,
    schema::Usage,
    value::{self, Leaf},
};

use crate::{
    Persistent, level,
    remains::Remains,
    spawn::{InTransit, Spawner},
    stage::Stage,
    store::{self, Store},
    tree,
    types::Binding,
};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Sweep {
    /// All that is unused is gone when the call returns.
    Now,
    /// The memory is given back on another thread.
    Soon,
    /// Likewise, and a scene that has only just fallen out of use is spared. It may well be spawned again.
    Patient,
}

pub(crate) fn sweep(world: &mut World, how: Sweep) {
    let Some(store) = Store::peek(world).cloned() else { return };
    despawn_unused_shared(world, &store.stage);
    Remains::tend_survivors(world);
    if how != Sweep::Soon {
        Remains::forget_despawned(world);
    }
    let freed = store.sweep(how == Sweep::Patient, |unnamed| {
        if !unnamed.is_empty() {
            named_scenes(world, &store.stage, |_, scene, _| {
                unnamed.remove(&scene);
                !unnamed.is_empty()
            });
        }
    });
    if how != Sweep::Now && !freed.is_empty() {
        store::pool().spawn(async move { drop(freed) }).detach();
    }
}

fn despawn_unused_shared(world: &mut World, stage: &Stage) {
    let mut unused = world.resource::<Spawner>().shared.clone();
    unused.retain(|_, root| world.entities().contains_spawned(*root));
    let roots: HashSet<Entity> = unused.values().copied().collect();
    // What a shared instance refers to lives only if that instance does.
    let mut inner: Vec<(Entity, Reference)> = Vec::new();
    if !unused.is_empty() {
        named_scenes(world, stage, |owner, scene, usage| {
            if usage == Usage::Shared && unused.contains_key(&scene) {
                match std::iter::once(owner).chain(tree::ancestors(world, owner)).find(|at| roots.contains(at)) {
                    Some(root) => inner.push((root, scene)),
                    None => _ = unused.remove(&scene),
                }
            }
            !unused.is_empty()
        });
    }
    // An instance that is streaming in may not have the entity with the field yet.
    for prepared in world.query::<&InTransit>().iter(world).flat_map(|transit| &transit.0) {
        prepared.needs.shared.iter().for_each(|scene| _ = unused.remove(scene));
    }
    loop {
        let doomed: HashSet<Entity> = unused.values().copied().collect();
        inner.iter().filter(|(root, _)| !doomed.contains(root)).for_each(|(_, scene)| _ = unused.remove(scene));
        if unused.len() == doomed.len() {
            break;
        }
    }
    for (scene, root) in unused {
        world.resource_mut::<Spawner>().shared.remove(&scene);
        let is_aboard = |&entity: &Entity| {
            let is_home =
                |it: Entity| crate::instance::member_of(world, it).is_some_and(|member| member.root() == root);
            let mut above = tree::ancestors(world, entity)
                .filter(|&up| up == root || (world.get::<Persistent>(up).is_some() && !is_home(up)));
            !is_home(entity) && above.next() == Some(root)
        };
        let aboard: Vec<Entity> = level::marked::<Persistent>(world).into_iter().filter(is_aboard).collect();
        aboard.into_iter().for_each(|entity| tree::reparent_in_place(world, entity, None));
        _ = world.try_despawn(root);
    }
}

/// Calls `found` with each live value's owner and each scene that it needs prepared or shared, while that gives `true`.
fn named_scenes(world: &World, stage: &Stage, mut found: impl FnMut(Entity, Reference, Usage) -> bool) {
    let (types, mut packed, mut goes_on) = (&stage.types, Vec::new(), true);
    for (definition, about) in types.schema.definitions() {
        let computed = if let Binding::Native(component) = types.binding(definition) { Some(component) } else { None };
        let computed = computed.filter(|component| component.computed.is_some());
        let Some(id) =
            types.holder(definition).filter(|_| types.schema[about.ty].contains.scenes || computed.is_some())
        else {
            continue;
        };
        let archetypes = world.archetypes().iter().filter(|archetype| archetype.contains(id));
        for entity in archetypes.flat_map(|archetype| archetype.entities()).map(|entity| world.entity(entity.id())) {
            let mut note = |scene: Reference, usage: Usage| {
                goes_on &= !matches!(usage, Usage::Prepare | Usage::Shared) || found(entity.id(), scene, usage);
            };
            let mut visit = |value: &[u8]| {
                value::visit(&types.schema, about.ty, value, |leaf, _| {
                    if let Leaf::Asset(scene, _, usage) = leaf {
                        note(Reference::from_canonical(scene), usage);
                    }
                });
            };
            packed.clear();
            match types.read(entity, definition, &mut packed) {
                Some(_) => visit(&packed),
                None => types.read_pairs(entity, definition, &mut |_, data| visit(data)),
            }
            let live =
                computed.and_then(|component| Some(component.computed_by(crate::raw::reflect(entity, component)?)));
            for (scene, usage) in live.into_iter().flatten() {
                stage.library.project().resolve(&scene, None).into_iter().for_each(|scene| note(scene, usage));
            }
            if !goes_on {
                return;
            }
        }
    }
}
