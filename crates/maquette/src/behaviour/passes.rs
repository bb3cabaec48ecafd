//! Goes through the tree with one hook.

use bevy_ecs::{message::MessageCursor, prelude::*};
use bevy_time::{Fixed, Time};

use super::{Frame, Input, here::Call, lifecycle::enter_pending, registry::BehaviourRegistry};
use crate::components::{ProcessMode, SceneTree};

pub(super) fn input(world: &mut World, mut cursor: Local<MessageCursor<Input>>) {
    catch_up(world);
    let inputs: Vec<Input> = cursor.read(world.resource::<Messages<Input>>()).cloned().collect();
    for input in inputs {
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

/// Tells the behaviours what has happened since the last pass.
fn catch_up(world: &mut World) {
    enter_pending(world);
    let is_paused = world.resource::<SceneTree>().is_paused();
    let size = world.resource::<SceneTree>().size;
    if world.resource::<BehaviourRegistry>().is_paused != is_paused {
        world.resource_mut::<BehaviourRegistry>().is_paused = is_paused;
        pass(world, if is_paused { Call::Pause } else { Call::Resume });
    }
    if world.resource::<BehaviourRegistry>().size != size {
        world.resource_mut::<BehaviourRegistry>().size = size;
        pass(world, Call::Resize(size));
    }
}

/// A pass keeps the order and the process modes that it started with. What is despawned meanwhile is skipped, and what is
/// spawned waits for the next pass.
fn pass(world: &mut World, call: Call) {
    let repeated = call.repeated();
    let registry = world.resource::<BehaviourRegistry>();
    let is_paused = registry.is_paused;
    let mut hooks_by_kind = registry.hooks_for(repeated);
    if hooks_by_kind.iter().all(Option::is_none) || world.resource::<SceneTree>().is_frozen {
        return;
    }
    let order = BehaviourRegistry::order(world);
    let (others, tree_hooks) = order.steps.split_at(order.steps.len() - order.tree_hook_count);
    let is_input = matches!(call, Call::Input(_));
    let groups = if is_input { [tree_hooks, others] } else { [others, tree_hooks] };
    for step in groups.into_iter().flatten() {
        let is_due = if repeated.is_some() { step.mode.runs(is_paused) } else { step.mode != ProcessMode::Disabled };
        let Some(hooks) = hooks_by_kind[step.kind as usize].as_ref().filter(|_| is_due) else { continue };
        let effects = hooks(world.into(), step.entity, &call);
        if effects.lacks_hook
            && let Some(hook) = repeated
        {
            world.resource_mut::<BehaviourRegistry>().note_missing(step.kind, hook);
            hooks_by_kind[step.kind as usize] = None;
        }
        if effects.has_commands {
            world.flush();
            enter_pending(world);
        }
        if effects.has_consumed && is_input {
            return;
        }
    }
}
