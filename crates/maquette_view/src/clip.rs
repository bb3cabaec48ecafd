//! Plays one clip of a model.

use bevy::{
    animation::{AnimatedBy, RepeatAnimation},
    ecs::entity_disabling::Disabled,
    platform::collections::HashMap,
    prelude::*,
};
use maquette::{Doc, WorldTree, internal::BeforeSave};

use crate::model::PartsAttached;

/// Plays a clip on the model that its entity is an instance of. It follows the entity's process mode.
///
/// To blend several, leave this out and give the entity Bevy's `AnimationPlayer` and `AnimationGraphHandle`.
#[derive(Component, Reflect, Clone, Debug, PartialEq)]
#[reflect(Component, Default, Clone, @Doc("Plays a clip, such as `fox.glb#Clip/Walk`, on this instance of a model."))]
#[require(AnimationPlayer)]
#[component(on_remove = stop)]
#[type_path = "maquette"]
pub struct Clip {
    /// The clip to play.
    pub play: Handle<AnimationClip>,
    /// How fast it plays: 1 is as it was made, and 0 holds it still.
    pub speed: f32,
    /// Whether the clip starts again at its end.
    pub repeat: bool,
    /// The second that it starts at. Changing this, or the clip, seeks.
    pub start: f32,
}

impl Default for Clip {
    fn default() -> Self {
        Self { play: default(), speed: 1.0, repeat: true, start: 0.0 }
    }
}

fn stop(mut world: bevy::ecs::world::DeferredWorld, context: bevy::ecs::lifecycle::HookContext) {
    if let Some(mut player) = world.get_mut::<AnimationPlayer>(context.entity) {
        player.stop_all();
    }
    world.commands().entity(context.entity).try_remove::<(Started, ClipGraph)>();
}

/// The [`Clip`] that was last applied. A save holds it, so that loading leaves what the game has since done to the player.
#[derive(Component, Reflect, Clone, Default)]
#[reflect(Component, Default, Clone)]
#[type_path = "maquette"]
#[type_name = "ClipStarted"]
pub(crate) struct Started(Clip);

/// The graph that a [`Clip`] has given its entity, as long as the game has not put its own in that place.
#[derive(Component, Clone)]
pub(crate) struct ClipGraph(AssetId<AnimationGraph>);

pub(crate) fn note_replaced_graphs(world: &mut World, _: &mut BeforeSave) {
    let mut graphs = world.query_filtered::<(Entity, &ClipGraph, &AnimationGraphHandle), Allow<Disabled>>();
    let replaced: Vec<Entity> =
        graphs.iter(world).filter(|(_, own, present)| own.0 != present.id()).map(|it| it.0).collect();
    for entity in replaced {
        world.entity_mut(entity).remove::<ClipGraph>();
    }
}

/// The graph of each clip, which all who play it share.
type Graphs = HashMap<AssetId<AnimationClip>, (AssetId<AnimationGraph>, AnimationNodeIndex)>;
type Playing<'a> = (Entity, Ref<'a, Clip>, &'a mut AnimationPlayer, Option<&'a Started>, Has<AnimationGraphHandle>);
type Animated = (With<AnimationPlayer>, Or<(Added<AnimationPlayer>, Changed<PartsAttached>)>);

/// Marks a node that has been linked to its model's player.
#[derive(Component, Clone)]
pub(crate) struct Linked;

/// Links a model's nodes to its player. Other models stay unlinked, because a scene is saved without a linked node's pose.
pub(crate) fn link_nodes(models: Query<(Entity, &PartsAttached), Animated>, mut commands: Commands) {
    for (root, attached) in &models {
        for &(node, id) in &attached.nodes {
            commands.entity(node).try_insert((id, AnimatedBy(root), Linked));
        }
    }
}

pub(crate) fn play(
    mut clips: Query<Playing, Changed<Clip>>,
    mut graphs: ResMut<Assets<AnimationGraph>>,
    mut shared: Local<Graphs>,
    mut commands: Commands,
) {
    for (entity, clip, mut player, started, has_graph) in &mut clips {
        let known =
            shared.get(&clip.play.id()).and_then(|&(graph, node)| Some((graphs.get_strong_handle(graph)?, node)));
        let (graph, node) = known.unwrap_or_else(|| {
            let (graph, node) = AnimationGraph::from_clip(clip.play.clone());
            shared.retain(|_, (graph, _)| graphs.contains(*graph));
            (graphs.add(graph), node)
        });
        shared.insert(clip.play.id(), (graph.id(), node));
        let applied = started.map(|started| &started.0);
        if applied.is_none_or(|applied| (&applied.play, applied.start) != (&clip.play, clip.start)) {
            player.stop_all().start(node).set_seek_time(clip.start);
        }
        let is_restored = clip.is_added() && applied == Some(&*clip);
        if !is_restored {
            let repeat = if clip.repeat { RepeatAnimation::Forever } else { RepeatAnimation::Never };
            player.play(node).set_speed(clip.speed).set_repeat(repeat);
        }
        commands.entity(entity).try_insert(Started((*clip).clone()));
        if !(is_restored && has_graph) {
            commands.entity(entity).try_insert((ClipGraph(graph.id()), AnimationGraphHandle(graph)));
        }
    }
}

/// The animations that stand still because their entity is not processing, and not because the game has paused them.
#[derive(Component, Reflect, Clone, Default)]
#[reflect(Component, Default, Clone)]
#[type_path = "maquette"]
pub(crate) struct PausedByTree(Vec<AnimationNodeIndex>);

/// Pauses the animations of entities that are not processing, and resumes them afterwards.
pub(crate) fn follow_pause(world: &mut World, players: &mut QueryState<(Entity, &AnimationPlayer, Has<PausedByTree>)>) {
    let mut due = Vec::new();
    for (entity, player, is_paused) in players.iter(world) {
        let is_processing = world.is_processing(entity);
        if (is_processing && is_paused) || (!is_processing && !player.all_paused()) {
            due.push((entity, is_processing));
        }
    }
    for (entity, is_processing) in due {
        let mut entity = world.entity_mut(entity);
        let mut paused = entity.take::<PausedByTree>().unwrap_or_default();
        let Some(mut player) = entity.get_mut::<AnimationPlayer>() else { continue };
        for (node, animation) in player.playing_animations_mut() {
            if is_processing && paused.0.contains(node) {
                animation.resume();
            } else if !is_processing && !animation.is_paused() {
                animation.pause();
                paused.0.push(*node);
            }
        }
        if !is_processing {
            entity.insert(paused);
        }
    }
}
