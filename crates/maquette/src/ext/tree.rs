//! The live tree, from a [`World`].

use bevy_ecs::prelude::*;
use bevy_transform::components::GlobalTransform;
use maquette_core::Report;

use crate::{
    components::{ProcessMode, SceneTree, Unready},
    duplicate::duplicate,
    hierarchy,
};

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

impl WorldTree for World {
    fn find_named(&self, from: Entity, name: &str) -> Option<Entity> {
        hierarchy::find_named(self, from, name)
    }

    fn find_path(&self, from: Entity, path: &str) -> Option<Entity> {
        hierarchy::find_path(self, from, path)
    }

    fn find_with<T: Component>(&self, from: Entity) -> Vec<Entity> {
        hierarchy::find_with::<T>(self, from)
    }

    fn roots(&self) -> Vec<Entity> {
        hierarchy::named_roots(self)
    }

    fn line(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        hierarchy::self_and_ancestors(self, entity)
    }

    fn world_transform(&self, entity: Entity) -> GlobalTransform {
        hierarchy::global_transform(self, entity)
    }

    fn is_ready(&self, entity: Entity) -> bool {
        !hierarchy::self_and_ancestors(self, entity).any(|at| hierarchy::has::<Unready>(self, at))
    }

    fn in_group(&self, group: &str) -> Vec<Entity> {
        hierarchy::in_group(self, group)
    }

    fn is_processing(&self, entity: Entity) -> bool {
        let mut modes = hierarchy::self_and_ancestors(self, entity).filter_map(|at| self.get(at).copied());
        let mode: ProcessMode = modes.find(|mode| *mode != ProcessMode::Inherit).unwrap_or_default();
        mode.runs(self.get_resource().is_some_and(SceneTree::is_paused))
    }

    fn duplicate(&mut self, entity: Entity) -> Result<Entity, Report> {
        duplicate(self, entity)
    }
}
