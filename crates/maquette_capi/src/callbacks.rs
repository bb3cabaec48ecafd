//! Lifecycle callbacks, input, and work for later.

use std::{ffi::c_void, mem::MaybeUninit, ptr, sync::Arc};

use bevy_ecs::{prelude::*, world::DeferredWorld};
use maquette::{
    Input,
    host::{self, Call, Effects},
};

use crate::{
    engine::{Access, Host, call_on},
    ids::{mq_entity, mq_type, mq_world},
    layout::AlignedBytes,
    listeners::UserData,
    pointers::{null, slice},
    status::mq_status::{self, *},
};

/// What a lifecycle callback is called for. It and its pointers last until the callback returns.
#[repr(C)]
pub struct mq_call {
    /// The world.
    pub world: mq_world,
    /// The entity.
    pub entity: mq_entity,
    /// The entity's component, to read and change. It is null for a type with no struct.
    pub component: *mut c_void,
    /// As in `mq_callbacks`.
    pub user: *mut c_void,
    /// For `physics` and `process`, the seconds that pass.
    pub delta: f32,
    /// For `process`, how far the frame lies between two fixed steps, from 0 to 1.
    pub alpha: f32,
    /// For `resize`, the width and the height.
    pub size: [f32; 2],
    /// For `input`, the event that `mq_send_input` was given.
    pub input: *const c_void,
    /// The size of that event.
    pub input_size: usize,
    /// Set this in `input` to keep the event from all later callbacks.
    pub is_consumed: bool,
}

/// A lifecycle callback. It may read everything and change components in place. What it spawns, despawns, reparents,
/// adds, removes or requests is done when it returns. Other changes give `MQ_WRONG_TIME`: make them from `mq_defer`.
pub type mq_callback = Option<extern "C" fn(call: *mut mq_call)>;

/// The callbacks of one component. Any may be null. Each goes through the tree with children before their parent, and
/// siblings in order.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct mq_callbacks {
    /// The first, in the tick after the entity is spawned.
    pub enter: mq_callback,
    /// Once, when the instance's assets have loaded too.
    pub ready: mq_callback,
    /// The last, as the component is removed or its entity despawned.
    pub exit: mq_callback,
    /// At each fixed step.
    pub physics: mq_callback,
    /// At each tick.
    pub process: mq_callback,
    /// For each input event.
    pub input: mq_callback,
    /// When the size has changed.
    pub resize: mq_callback,
    /// When the tree pauses.
    pub pause: mq_callback,
    /// When the tree goes on.
    pub resume: mq_callback,
    /// Passed to each.
    pub user: *mut c_void,
}

/// Gives a component its callbacks, once.
#[unsafe(no_mangle)]
pub extern "C" fn mq_set_callbacks(world: mq_world, r#type: mq_type, callbacks: Option<&mq_callbacks>) -> mq_status {
    call_on(world, |access| {
        let &mq_callbacks { enter, ready, exit, physics, process, input, resize, pause, resume, user } =
            callbacks.ok_or_else(|| null("callbacks"))?;
        let user = UserData::new(user);
        let declared = access.host().types.get(r#type)?;
        let id = declared.component_id()?;
        let structs = declared.structs.clone();
        let hooks = move |mut deferred: DeferredWorld, entity: Entity, hook: &Call| {
            let mut call = mq_call {
                world,
                entity: entity.into(),
                component: ptr::null_mut(),
                user: user.get(),
                delta: 0.0,
                alpha: 0.0,
                size: [0.0; 2],
                input: ptr::null(),
                input_size: 0,
                is_consumed: false,
            };
            call.take_arguments(&deferred, hook);
            let callback = match hook {
                Call::Enter => enter,
                Call::Ready => ready,
                Call::Exit => exit,
                Call::Physics(_) => physics,
                Call::Process(_) => process,
                Call::Input(_) => input,
                Call::Resize(_) => resize,
                Call::Pause => pause,
                Call::Resume => resume,
            };
            let Some(callback) = callback else { return Effects { lacks_hook: true, ..Effects::default() } };
            let Some(mut value) = deferred.get_mut_by_id(entity, id) else { return Effects::default() };
            value.set_changed();
            if let Some(structs) = &structs {
                call.component = structs.address(&deferred, entity).unwrap_or_default().cast();
            }
            let mut access = Access::Hook(deferred, false);
            access.lend(|| callback(&raw mut call));
            Effects {
                has_commands: matches!(access, Access::Hook(_, true)),
                has_consumed: call.is_consumed,
                lacks_hook: false,
            }
        };
        if !host::add_hooks(access.whole()?, id, Arc::new(hooks)) {
            return Err(MQ_INVALID.because("this type has its callbacks already", "set them all at once"));
        }
        Ok(())
    })
}

impl mq_call {
    fn take_arguments(&mut self, world: &World, hook: &Call) {
        match *hook {
            Call::Physics(delta) => self.delta = delta,
            Call::Process(frame) => {
                self.delta = frame.delta;
                self.alpha = frame.alpha;
            }
            Call::Resize(size) => self.size = size.into(),
            Call::Input(Input::Custom(number)) => {
                if let Some(event) = world.resource::<Host>().inputs.get(*number) {
                    self.input = event.as_ptr().cast();
                    self.input_size = event.len();
                }
            }
            _ => {}
        }
    }
}

/// Copies an event of the host's own, such as an `SDL_Event`, for the `input` callbacks of the next tick.
///
/// # Safety
/// `event` has `size` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mq_send_input(world: mq_world, event: *const c_void, size: usize) -> mq_status {
    call_on(world, |access| {
        // SAFETY: the caller's promise.
        let event = unsafe { slice(event.cast::<MaybeUninit<u8>>(), size, "event")? };
        let number = access.change_host(|host| host.inputs.push(AlignedBytes::copy_of(event)));
        access.values().write_message(Input::Custom(number));
        Ok(())
    })
}

/// Calls `work` as soon as the running lifecycle callback has returned, or else at once. It may make any call but
/// `mq_tick` and `mq_close`.
#[unsafe(no_mangle)]
pub extern "C" fn mq_defer(
    world: mq_world,
    work: Option<extern "C" fn(world: mq_world, user: *mut c_void)>,
    user: *mut c_void,
) -> mq_status {
    call_on(world, |access| {
        let work = work.ok_or_else(|| null("work"))?;
        let user = UserData::new(user);
        let later = move |whole: &mut World| Access::Whole(whole).lend(|| work(world, user.get()));
        access.command(|commands| commands.queue(later));
        Ok(())
    })
}
