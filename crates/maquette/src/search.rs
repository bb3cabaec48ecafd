//! Finds entities in the live tree, whatever spawned them.

use bevy_ecs::{archetype::Archetype, prelude::*};
use bevy_reflect::{Reflect, std_traits::ReflectDefault};
use bevy_transform::components::GlobalTransform;
use maquette_core::Report;

use crate::{ProcessMode, SceneTree, level::marked, lifecycle, tree};

/// The groups that an entity is in, by name.
#[derive(Component, Reflect, Clone, Debug, Default, PartialEq, Eq)]
#[reflect(Component, Default, Clone)]
#[type_path = "maquette"]
pub struct Groups(pub Vec<String>);

/// The live tree, by names, types and groups. Unlike an address, a name may change and need not be unique.
pub trait WorldTree {
    /// The first entity below `from` with a name, depth first.
    fn find_named(&self, from: Entity, name: &str) -> Option<Entity>;

    /// Follows names joined with `/`. `..` is the parent, and a leading `/` starts from the roots, as in
    /// [`path`](crate::WorldScenes::path). Of siblings with one name, the first counts.
    fn find_path(&self, from: Entity, path: &str) -> Option<Entity>;

    /// The entities below `from` that have a component, depth first.
    fn find_with<T: Component>(&self, from: Entity) -> Vec<Entity>;

    /// The entities with a name and no parent, which is where a path from `/` starts.
    fn roots(&self) -> Vec<Entity>;

    /// An entity and those above it, nearest first. It ends even if parents form a circle.
    fn line(&self, entity: Entity) -> impl Iterator<Item = Entity>;

    /// Where an entity is now. Its `GlobalTransform` may be a frame behind, or missing.
    fn world_transform(&self, entity: Entity) -> GlobalTransform;

    /// Whether an entity's instance is whole, and its assets have loaded.
    fn is_ready(&self, entity: Entity) -> bool;

    /// The entities in a group, in the order of their hooks.
    fn in_group(&self, group: &str) -> Vec<Entity>;

    /// Whether an entity processes now, by its [`ProcessMode`] and the pause.
    fn is_processing(&self, entity: Entity) -> bool;

    /// Copies an entity and all below it as its next sibling, and gives the copy. Entity fields and pairs that point
    /// inside the subtree point into the copy, and an instance stays an instance. A component that is neither `Clone`
    /// nor `Reflect` is left out.
    fn duplicate(&mut self, entity: Entity) -> Result<Entity, Report>;
}

fn is_named(world: &World, entity: Entity, name: &str) -> bool {
    world.get::<Name>(entity).is_some_and(|own| own.as_str() == name)
}

impl WorldTree for World {
    fn find_named(&self, from: Entity, name: &str) -> Option<Entity> {
        tree::descendants(self, from).find(|&entity| is_named(self, entity, name))
    }

    fn find_path(&self, from: Entity, path: &str) -> Option<Entity> {
        let mut steps = path.split('/').filter(|step| !matches!(*step, "" | "."));
        let start =
            if path.starts_with('/') { root_named(self, steps.next()?)? } else { self.get_entity(from).ok()?.id() };
        steps.try_fold(start, |at, step| match step {
            ".." => tree::parent(self, at),
            name => tree::children(self, at).iter().copied().find(|&child| is_named(self, child, name)),
        })
    }

    fn find_with<T: Component>(&self, from: Entity) -> Vec<Entity> {
        tree::descendants(self, from)
            .filter(|&entity| self.get_entity(entity).is_ok_and(|it| it.contains::<T>()))
            .collect()
    }

    fn roots(&self) -> Vec<Entity> {
        let mut roots: Vec<Entity> = named_roots(self).collect();
        roots.sort_unstable_by_key(|root| root.index_u32());
        roots
    }

    fn line(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        tree::line(self, entity)
    }

    fn world_transform(&self, entity: Entity) -> GlobalTransform {
        tree::space(self, entity)
    }

    fn is_ready(&self, entity: Entity) -> bool {
        self.line(entity).all(|at| self.get::<crate::Unready>(at).is_none())
    }

    fn in_group(&self, group: &str) -> Vec<Entity> {
        let mut members = marked::<Groups>(self);
        members
            .retain(|&entity| self.get::<Groups>(entity).is_some_and(|groups| groups.0.iter().any(|it| it == group)));
        lifecycle::in_tree_order(self, &members)
    }

    fn is_processing(&self, entity: Entity) -> bool {
        let mut modes = self.line(entity).filter_map(|at| self.get(at).copied());
        let mode: ProcessMode = modes.find(|mode| *mode != ProcessMode::Inherit).unwrap_or_default();
        mode.runs(self.get_resource().is_some_and(SceneTree::is_paused))
    }

    fn duplicate(&mut self, entity: Entity) -> Result<Entity, Report> {
        crate::duplicate::duplicate(self, entity)
    }
}

fn named_roots(world: &World) -> impl Iterator<Item = Entity> {
    let (name, child_of) = (world.component_id::<Name>(), world.component_id::<ChildOf>());
    let has = |archetype: &Archetype, id: Option<_>| id.is_some_and(|id| archetype.contains(id));
    let archetypes = world.archetypes().iter().filter(move |it| has(it, name) && !has(it, child_of));
    archetypes.flat_map(|archetype| archetype.entities()).map(|root| root.id())
}

fn root_named(world: &World, name: &str) -> Option<Entity> {
    named_roots(world).filter(|&root| is_named(world, root, name)).min_by_key(|root| root.index_u32())
}
