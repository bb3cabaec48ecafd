//! Goes through the tree with one hook.

use bevy_ecs::{message::MessageCursor, prelude::*};
use bevy_time::{Fixed, Time};

use super::{
    Frame, Input, ProcessMode, SceneTree,
    here::Call,
    roster::{Roster, settle},
};

pub(super) fn input(world: &mut World, mut read: Local<MessageCursor<Input>>) {
    catch_up(world);
    for input in read.read(world.resource::<Messages<Input>>()).cloned().collect::<Vec<_>>() {
        pass(world, Call::Input(&input));
        catch_up(world);
    }
}

pub(super) fn physics_process(world: &mut World) {
    catch_up(world);
    pass(world, Call::Physics(world.get_resource::<Time<Fixed>>().map_or(0.0, Time::delta_secs)));
}

pub(super) fn process(world: &mut World) {
    catch_up(world);
    let delta = world.get_resource::<Time>().map_or(0.0, Time::delta_secs);
    let alpha = world.get_resource::<Time<Fixed>>().map_or(0.0, Time::overstep_fraction);
    pass(world, Call::Process(Frame { delta, alpha }));
}

/// Tells the behaviours what has happened since the last round.
fn catch_up(world: &mut World) {
    settle(world);
    let (is_paused, size) = (world.resource::<SceneTree>().is_paused(), world.resource::<SceneTree>().size);
    if world.resource::<Roster>().is_paused != is_paused {
        world.resource_mut::<Roster>().is_paused = is_paused;
        pass(world, if is_paused { Call::Pause } else { Call::Resume });
    }
    if world.resource::<Roster>().size != size {
        world.resource_mut::<Roster>().size = size;
        pass(world, Call::Resize(size));
    }
}

/// The order and the modes are those of its start. What is despawned meanwhile is skipped, and what is spawned waits for
/// the next.
fn pass(world: &mut World, call: Call) {
    let repeated = match call {
        Call::Physics(_) => Some(0),
        Call::Process(_) => Some(1),
        Call::Input(_) => Some(2),
        _ => None,
    };
    let roster = world.resource::<Roster>();
    let is_paused = roster.is_paused;
    let mut runs: Vec<_> = roster
        .kinds
        .iter()
        .map(|kind| repeated.is_none_or(|hook| !kind.lacks[hook]).then(|| kind.run.clone()))
        .collect();
    if runs.iter().all(Option::is_none) || world.resource::<SceneTree>().is_frozen {
        return;
    }
    let order = Roster::order(world);
    let (others, own) = order.steps.split_at(order.steps.len() - order.own);
    for step in if matches!(call, Call::Input(_)) { [own, others] } else { [others, own] }.into_iter().flatten() {
        let is_due = if repeated.is_some() { step.mode.runs(is_paused) } else { step.mode != ProcessMode::Disabled };
        let Some(run) = runs[step.kind as usize].as_ref().filter(|_| is_due) else { continue };
        let effects = run(world.into(), step.entity, &call);
        if let Some(hook) = repeated.filter(|_| effects.lacks_hook) {
            world.resource_mut::<Roster>().kinds[step.kind as usize].lacks[hook] = true;
            runs[step.kind as usize] = None;
        }
        if effects.has_commands {
            world.flush();
            settle(world);
        }
        if effects.has_consumed && matches!(call, Call::Input(_)) {
            return;
        }
    }
}
