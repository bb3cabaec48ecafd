//! Which entities belong to the game, and so go with a level and into a save.

use bevy_ecs::{archetype::ArchetypeId, prelude::*};
use hashbrown::HashMap;

use crate::{
    annotations::Transient,
    components::{AdditiveLevel, Level, Persistent},
    context::SceneContext,
    hierarchy::{self, entities_with, has},
    instance::{self, Instance},
    types,
};

const NODE_PATH: &str = "bevy_ui::ui_node::Node";

/// The root of the current level.
pub(crate) fn current(world: &World) -> Option<Entity> {
    entities_with::<Level>(world).first().copied()
}

/// The roots of the current level and of the additive ones.
pub(crate) fn all_levels(world: &World) -> Vec<Entity> {
    [entities_with::<Level>(world), entities_with::<AdditiveLevel>(world)].concat()
}

/// Whether an entity is the root of the current level or of an additive one.
pub(crate) fn is_level(world: &World, entity: Entity) -> bool {
    has::<Level>(world, entity) || has::<AdditiveLevel>(world, entity)
}

/// The entities with no parent that are no parts of the app.
#[derive(Default)]
pub(crate) struct Roots {
    /// Those that a scene spawned or that carry something kept, and those that have such a descendant.
    pub game: Vec<Entity>,
    /// The UI that code has made. It outlives levels, and goes into save games.
    pub ui: Vec<Entity>,
    /// The UI that a save would bring back without some component, with that one's name and what to do about it. A menu
    /// without its markers and observers is of no use, so it is left alone.
    pub lossy_ui: Vec<(Entity, String, String)>,
    /// The archetypes of the rest, of which nothing is kept.
    pub others: Vec<ArchetypeId>,
}

impl Roots {
    pub fn of(world: &World, context: &SceneContext) -> Self {
        let types = &context.types;
        let mut roots = Self::default();
        let mut has_state = HashMap::new();
        let mut losses = HashMap::new();
        for archetype in world.archetypes().iter() {
            if archetype.is_empty() || archetype.contains(context.child_of.get()) || types.is_app_part(world, archetype)
            {
                continue;
            }
            let entities = archetype.entities().iter().map(|entity| entity.id());
            let is_ui = !archetype.contains(context.transform.get())
                && types::components(world, archetype).any(|(_, info)| &*info.name() == NODE_PATH);
            if !is_ui && types.has_game_state(world, archetype) {
                roots.game.extend(entities);
                continue;
            }
            for entity in entities {
                if instance::member_of(world, entity).is_some() || is_level(world, entity) {
                    roots.game.push(entity);
                } else if is_ui {
                    roots.add_ui(world, context, entity, &mut losses);
                } else if has::<Persistent>(world, entity) || has_state_below(world, context, entity, &mut has_state) {
                    roots.game.push(entity);
                } else if roots.others.last() != Some(&archetype.id()) && !has::<Transient>(world, entity) {
                    roots.others.push(archetype.id());
                }
            }
        }
        roots
    }

    /// The roots that a load replaces, in a lasting order.
    pub fn replaced(world: &World, context: &SceneContext, has_ui: bool) -> Vec<Entity> {
        let Self { mut game, ui, .. } = Self::of(world, context);
        if has_ui {
            game.extend(ui);
        }
        game.sort_unstable_by_key(|root| root.index_u32());
        game
    }

    fn add_ui(
        &mut self,
        world: &World,
        context: &SceneContext,
        root: Entity,
        losses: &mut HashMap<ArchetypeId, Option<(String, String)>>,
    ) {
        let mut first_loss = None;
        let saved = hierarchy::walk(world, &[root], |entity| {
            if entity.contains::<Transient>() {
                return false;
            }
            let loss = losses.entry(entity.archetype().id()).or_insert_with(|| {
                context.types.losses(world, entity.archetype()).into_iter().next().map(|(_, name, hint)| (name, hint))
            });
            first_loss = first_loss.take().or_else(|| loss.clone());
            true
        });
        match first_loss {
            Some((name, hint)) => self.lossy_ui.push((root, name, hint)),
            None if saved.is_empty() => {}
            None => self.ui.push(root),
        }
    }
}

/// `known` says for each archetype whether it has something kept.
fn has_state_below(
    world: &World,
    context: &SceneContext,
    root: Entity,
    known: &mut HashMap<ArchetypeId, bool>,
) -> bool {
    let types = &context.types;
    hierarchy::descendants(world, root).filter_map(|entity| world.get_entity(entity).ok()).any(|entity| {
        let archetype = entity.archetype();
        let has_state = || types.has_game_state(world, archetype) && !types.is_app_part(world, archetype);
        entity.contains::<Instance>() || *known.entry(archetype.id()).or_insert_with(has_state)
    })
}
