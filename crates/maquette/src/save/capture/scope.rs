//! Which live entities each kind of capture takes.

use bevy_ecs::prelude::*;
use maquette_core::address;

use crate::{
    annotations::Transient,
    components::{AdditiveLevel, Level, Persistent, Shared, Streaming},
    context::SceneContext,
    hierarchy::{self, has},
    instance::{self, Instance},
    level,
};

/// What is captured.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scope {
    /// A subtree, whose top is the file's root.
    Prefab(Entity),
    /// A nested instance that goes into its own file, without what outer files have put below it.
    Part(Entity),
    /// The level as the file's root, with the game's other roots below it.
    Level,
    /// A save of every root of the game, and its resources.
    Game,
    /// A save of the level and of what goes with it.
    LevelState,
}

impl Scope {
    /// The top of a subtree.
    pub fn subtree(self) -> Option<Entity> {
        if let Self::Prefab(top) | Self::Part(top) = self { Some(top) } else { None }
    }

    pub(super) fn is_save(self) -> bool {
        matches!(self, Self::Game | Self::LevelState)
    }

    /// The entity that becomes the file's root. A save has none.
    pub(super) fn top(self, world: &World) -> Option<Entity> {
        if self == Self::Level { level::current(world) } else { self.subtree() }
    }

    /// The other entities from which the capture goes down.
    pub(super) fn roots(self, world: &World, context: &SceneContext) -> Vec<Entity> {
        if self.subtree().is_some() {
            return Vec::new();
        }
        let mut roots = level::game_roots(world, context);
        if let Some(top) = self.top(world) {
            roots.retain(|&root| !hierarchy::is_within(world, top, root));
        } else {
            // A level is saved even if it has been put below a part of the app.
            let mut levels = level::all_levels(world);
            levels.retain(|&level| hierarchy::ancestors(world, level).last().is_some_and(|up| !roots.contains(&up)));
            roots.extend(levels);
        }
        // Shared instances are spawned first, and then the level.
        roots.sort_by_key(|&root| [!has::<Shared>(world, root), !has::<Level>(world, root)]);
        roots
    }
}

/// Decides which subtrees a scope leaves out.
pub(super) struct Filter<'w> {
    world: &'w World,
    scope: Scope,
    top: Option<Entity>,
    /// By archetype, whether it has any marker that matters.
    has_marker: Vec<Option<bool>>,
}

impl<'w> Filter<'w> {
    pub fn new(world: &'w World, scope: Scope) -> Self {
        Self { world, scope, top: scope.top(world), has_marker: vec![None; world.archetypes().len()] }
    }

    pub fn admits(&mut self, entity: EntityRef) -> bool {
        if let Scope::Part(top) = self.scope
            && self.is_from_outer_file(top, entity.id())
        {
            return false;
        }
        let is_never_saved = || entity.contains::<Transient>() || entity.contains::<Streaming>();
        let is_apart_from_level = || entity.contains::<Shared>() || entity.contains::<AdditiveLevel>();
        let has_marker = *self.has_marker[entity.archetype().id().index()]
            .get_or_insert_with(|| is_never_saved() || is_apart_from_level() || entity.contains::<Persistent>());
        if !has_marker || Some(entity.id()) == self.top {
            return true;
        }
        if is_never_saved() {
            return false;
        }
        match self.scope {
            Scope::Game | Scope::Prefab(_) | Scope::Part(_) => true,
            Scope::LevelState => entity.contains::<Level>(),
            // Of the persistent entities, a level's file keeps those that it placed itself.
            Scope::Level => {
                let is_placed_by_level = self.top.is_some() && instance::root_of(self.world, entity.id()) == self.top;
                is_placed_by_level && !is_apart_from_level() && !entity.contains::<Instance>()
            }
        }
    }

    /// Whether an entity belongs to the same spawned scene as the nested instance `top`, but not to that instance.
    fn is_from_outer_file(&self, top: Entity, entity: Entity) -> bool {
        let (Some(top), Some(own)) = (instance::member_of(self.world, top), instance::member_of(self.world, entity))
        else {
            return false;
        };
        top.root() == own.root() && address::within(&top.address(), &own.address()).is_none()
    }
}
