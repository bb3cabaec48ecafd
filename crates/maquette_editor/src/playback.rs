//! Whether the game's time runs, stands still or takes one step.

use bevy::{prelude::*, time::TimeUpdateStrategy};
use maquette::SceneTree;

#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Playback {
    #[default]
    Editing,
    Playing,
    Paused,
    /// The game plays after the next frame, in which the scene is spawned anew and gets its colliders.
    Starting,
    /// The game runs for the next frame, and then pauses.
    Stepping,
}

/// A run condition for a game's systems. While a scene is edited or paused, time stands still and no behaviour is called,
/// but Bevy still runs every system. With no editor it is always true.
pub fn is_playing(tree: Res<SceneTree>) -> bool {
    !tree.is_frozen
}

/// Freezes or thaws the tree and the clock as [`Playback`] says. A step lasts exactly one fixed timestep.
pub(crate) fn keep_time(
    (mut playback, mut tree): (ResMut<Playback>, ResMut<SceneTree>),
    (mut time, fixed): (ResMut<Time<Virtual>>, Res<Time<Fixed>>),
    (mut strategy, mut usual): (ResMut<TimeUpdateStrategy>, Local<Option<TimeUpdateStrategy>>),
) {
    if let Some(usual) = usual.take() {
        *strategy = usual;
    }
    let is_frozen = matches!(*playback, Playback::Editing | Playback::Paused | Playback::Starting);
    // A game may pause its own time, so it is only touched at a change.
    match (std::mem::replace(&mut tree.is_frozen, is_frozen), is_frozen) {
        (false, true) => time.pause(),
        (true, false) => time.unpause(),
        _ => {}
    }
    if *playback == Playback::Starting {
        *playback = Playback::Playing;
    }
    if *playback == Playback::Stepping {
        *usual = Some(std::mem::replace(&mut *strategy, TimeUpdateStrategy::ManualDuration(fixed.timestep())));
        *playback = Playback::Paused;
    }
}
