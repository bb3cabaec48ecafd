//! Which live entities each kind of capture takes.

use std::collections::BTreeMap;

use bevy_ecs::prelude::*;
use maquette_core::{Code, Diagnostic, address};

use super::frozen::{Frozen, FrozenEntity};
use crate::{context::SceneContext, hierarchy, level};

/// What is captured.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scope {
    /// A subtree, whose top is the file's root.
    Prefab(Entity),
    /// A nested instance that goes into its own file, without what outer files have put below it.
    Part(Entity),
    /// The level as the file's root, with the game's other roots below it.
    Level,
    /// A save of every root of the game, its UI, its resources and its states.
    Game,
    /// The same without the UI and the states, which a new game leaves as they are.
    Start,
    /// A save of the level and of what goes with it.
    LevelState,
}

impl Scope {
    /// The top of a subtree.
    pub fn subtree(self) -> Option<Entity> {
        if let Self::Prefab(top) | Self::Part(top) = self { Some(top) } else { None }
    }

    pub(super) fn is_save(self) -> bool {
        matches!(self, Self::Game | Self::Start | Self::LevelState)
    }

    pub(super) fn is_whole_game(self) -> bool {
        matches!(self, Self::Game | Self::Start)
    }

    /// The entities from which the capture goes down, other than the file's root. They are in no order.
    pub(super) fn roots(self, world: &World, context: &SceneContext, warnings: &mut Vec<Diagnostic>) -> Vec<Entity> {
        if self.subtree().is_some() {
            return Vec::new();
        }
        let level::Roots { mut game, ui, lossy_ui, others } = level::Roots::of(world, context);
        if let Some(top) = level::current(world).filter(|_| self == Self::Level) {
            game.retain(|&root| !hierarchy::is_within(world, top, root));
            return game;
        }
        if self == Self::Game {
            game.extend(ui);
            let losses =
                others.into_iter().flat_map(|archetype| context.types.losses(world, &world.archetypes()[archetype]));
            for (name, hint) in losses.map(|(_, name, hint)| (name, hint)).collect::<BTreeMap<_, _>>() {
                let warning =
                    Diagnostic::warning(Code::Unsaved, format!("an entity that has only `{name}` is not saved"));
                warnings.push(warning.at_component(name).hint(format!("{hint}; or annotate it as `Bookkeeping`")));
            }
            for (root, component, hint) in lossy_ui {
                let message =
                    format!("the UI `{}` is not saved, since `{component}` cannot be", hierarchy::path(world, root));
                let warning =
                    Diagnostic::warning(Code::Unsaved, message).with_consequence("loading leaves it as it is");
                warnings
                    .push(warning.at_component(component).hint(format!("{hint}; or give the UI's root `Transient`")));
            }
        }
        // A level is saved even if it has been put below a part of the app.
        let mut levels = level::all_levels(world);
        levels.retain(|&level| hierarchy::ancestors(world, level).last().is_some_and(|up| !game.contains(&up)));
        game.extend(levels);
        game
    }
}

impl Frozen {
    /// The entity that becomes the file's root. A save has none.
    pub(super) fn top(&self) -> Option<Entity> {
        if self.scope == Scope::Level { self.level } else { self.scope.subtree() }
    }

    /// Whether the capture takes an entity, and goes on below it.
    #[inline]
    pub(super) fn admits(&self, entity: FrozenEntity) -> bool {
        if let Scope::Part(top) = self.scope
            && self.is_from_outer_file(top, entity.id())
        {
            return false;
        }
        let makeup = entity.makeup();
        let is_apart_from_level = makeup.is_shared || makeup.is_additive;
        if !(makeup.is_never_saved || is_apart_from_level || makeup.is_persistent) || Some(entity.id()) == self.top() {
            return true;
        }
        match self.scope {
            _ if makeup.is_never_saved => false,
            Scope::Game | Scope::Start | Scope::Prefab(_) | Scope::Part(_) => true,
            Scope::LevelState => makeup.is_level,
            // Of the persistent entities, a level's file keeps those that it placed itself.
            Scope::Level => {
                let placed_by = self.member_of(entity.id()).map(|member| member.root());
                placed_by.is_some() && placed_by == self.top() && !is_apart_from_level && !entity.is_instance()
            }
        }
    }

    /// Whether an entity belongs to the same spawned scene as the nested instance `top`, but not to that instance.
    fn is_from_outer_file(&self, top: Entity, entity: Entity) -> bool {
        let (Some(top), Some(own)) = (self.member_of(top), self.member_of(entity)) else { return false };
        top.root() == own.root() && address::within(&top.address(), &own.address()).is_none()
    }
}
