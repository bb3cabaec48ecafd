//! Frees the shared instances, scenes and assets that nothing uses any more.

use std::ops::ControlFlow;

use bevy_ecs::{entity::EntityHashSet, prelude::*};
use hashbrown::HashMap;
use maquette_core::{
    Reference,
    schema::{DefinitionRef, Usage},
    value::{self, Leaf, Packed},
};

use crate::{
    components::{Persistent, Streaming},
    context::SceneContext,
    hierarchy::{self, is_alive},
    instance::{self, Membership, Survivors},
    prototype::{PrototypeCache, task_pool},
    spawn::Despawner,
    types::Binding,
};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Sweep {
    /// All that is unused is gone when the call returns.
    Now,
    /// The memory is given back on another thread.
    Soon,
    /// Like `Soon`, but a scene that has only just fallen out of use is spared, since it may well be spawned again.
    Patient,
}

pub(crate) fn sweep(world: &mut World, how: Sweep) {
    let Some(cache) = PrototypeCache::get(world).cloned() else { return };
    for (scene, root) in unused_shared(world, &cache.context) {
        world.resource_mut::<Membership>().shared.remove(&scene);
        despawn_sparing_guests(world, root);
    }
    Survivors::collect(world);
    if how != Sweep::Soon {
        Survivors::forget_despawned(world);
    }
    let freed = cache.sweep(how == Sweep::Patient, |unnamed| {
        if !unnamed.is_empty() {
            visit_named_scenes(world, &cache.context, |_, scene, _| {
                unnamed.remove(&scene);
                if unnamed.is_empty() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            });
        }
    });
    if how != Sweep::Now && !freed.is_empty() {
        task_pool().spawn(async move { drop(freed) }).detach();
    }
}

/// The shared instances that no live component refers to, other than one in such an instance.
fn unused_shared(world: &mut World, context: &SceneContext) -> HashMap<Reference, Entity> {
    let mut unused = world.resource::<Membership>().shared.clone();
    unused.retain(|_, root| is_alive(world, *root));
    if unused.is_empty() {
        return unused;
    }
    let roots: EntityHashSet = unused.values().copied().collect();
    // What a shared instance refers to is used only if that instance is.
    let mut named_by_shared: Vec<(Entity, Reference)> = Vec::new();
    visit_named_scenes(world, context, |owner, scene, usage| {
        if usage == Usage::Shared && unused.contains_key(&scene) {
            if let Some(root) = hierarchy::self_and_ancestors(world, owner).find(|at| roots.contains(at)) {
                named_by_shared.push((root, scene));
            } else {
                unused.remove(&scene);
            }
        }
        if unused.is_empty() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    for scene in world.query::<&Streaming>().iter(world).flat_map(|streaming| &streaming.shared) {
        unused.remove(scene);
    }
    loop {
        let unused_roots: EntityHashSet = unused.values().copied().collect();
        for (_, scene) in named_by_shared.iter().filter(|(root, _)| !unused_roots.contains(root)) {
            unused.remove(scene);
        }
        if unused.len() == unused_roots.len() {
            return unused;
        }
    }
}

/// Despawns an instance, but not the persistent entities that the game has put below it.
pub(crate) fn despawn_sparing_guests(world: &mut World, root: Entity) {
    let is_own = |entity: Entity| instance::root_of(world, entity) == Some(root);
    let is_guest = |entity: Entity| hierarchy::has::<Persistent>(world, entity) && !is_own(entity);
    let mut guests = hierarchy::entities_with::<Persistent>(world);
    // One that stands below another guest leaves with that.
    guests.retain(|&entity| {
        is_guest(entity) && hierarchy::ancestors(world, entity).find(|&up| up == root || is_guest(up)) == Some(root)
    });
    for guest in guests {
        hierarchy::reparent_in_place(world, guest, None);
    }
    Despawner::at_once(world, root);
}

/// Calls `visit` with each scene that a live value needs prepared or shared, and with that value's entity.
fn visit_named_scenes(
    world: &World,
    context: &SceneContext,
    mut visit: impl FnMut(Entity, Reference, Usage) -> ControlFlow<()>,
) {
    let types = &context.types;
    for (definition, about) in types.schema.definitions() {
        let computes = matches!(types.binding(definition), Binding::Native(binding) if binding.computed.is_some());
        let Some(id) = types.holder(definition).filter(|_| computes || types.schema[about.ty].contains.scenes) else {
            continue;
        };
        let archetypes = world.archetypes().iter().filter(|archetype| archetype.contains(id));
        for entity in archetypes.flat_map(|archetype| archetype.entities()).map(|entity| entity.id()) {
            for (scene, usage) in references_in(world, context, entity, definition) {
                if matches!(usage, Usage::Prepare | Usage::Shared) && visit(entity, scene, usage).is_break() {
                    return;
                }
            }
        }
    }
}

/// The assets that one live component, or an entity's pairs of one relation, name or compute.
fn references_in(
    world: &World,
    context: &SceneContext,
    entity: Entity,
    definition: DefinitionRef,
) -> Vec<(Reference, Usage)> {
    let types = &context.types;
    let mut references = Vec::new();
    let mut add_from = |value: &[u8]| {
        value::visit(&types.schema, types.schema[definition].ty, value, |leaf, _| {
            if let Leaf::Asset(asset, _, usage) = leaf {
                references.push((Reference::from_canonical(asset), usage));
            }
        });
    };
    let mut packed = Packed::default();
    if types.read(world, entity, definition, &mut packed).is_some() {
        add_from(&packed);
    } else {
        for (_, data) in types.read_pairs(world.entity(entity), definition) {
            add_from(&data);
        }
    }
    if let Binding::Native(binding) = types.binding(definition)
        && let Some(value) = binding.component.get(world, entity)
    {
        // A computed reference that names nothing keeps nothing alive.
        for (written, usage) in binding.computed_references(value) {
            if let Ok(asset) = context.library.project().resolve(&written, None) {
                references.push((asset, usage));
            }
        }
    }
    references
}
