//! The open worlds, and who may use one when.
//!
//! A call takes its world out of the table, so a second thread finds it busy. While a callback runs, the call that
//! caused it lends the world to that thread.

use std::{
    cell::Cell,
    ptr::NonNull,
    sync::{Mutex, MutexGuard, PoisonError},
};

use bevy_ecs::{prelude::*, world::DeferredWorld};
use maquette::{Prototype, Ticket};

use crate::{
    declared::Declared,
    ids::{Slots, mq_world},
    input::InputQueue,
    listeners::Listeners,
    mirror::Mirror,
    status::{
        Failure, Outcome, Warnings, call, caught,
        mq_status::{self, *},
    },
};

/// What the API keeps for one world.
#[derive(Resource)]
pub(crate) struct Host {
    pub id: mq_world,
    pub listeners: Listeners,
    pub types: Slots<Declared>,
    pub prototypes: Slots<Prototype>,
    pub requests: Slots<Ticket>,
    pub inputs: InputQueue,
    pub mirror: Mirror,

    /// The components that go when the running callback returns.
    pub removing: hashbrown::HashSet<(Entity, bevy_ecs::component::ComponentId)>,
    /// Whether a call has panicked. The world can then only be closed.
    pub is_broken: bool,
}

/// A world, with what the running call may do to it.
pub(crate) enum Access<'w> {
    /// No callback is running.
    Outside(&'w mut World),
    /// A callback is running that may do all but tick and close.
    Whole(&'w mut World),
    /// A lifecycle callback is running, so no component may move in memory. The flag says whether it has queued
    /// commands.
    Hook(DeferredWorld<'w>, bool),
}

impl Access<'_> {
    #[inline]
    pub fn world(&self) -> &World {
        match self {
            Self::Outside(world) | Self::Whole(world) => world,
            Self::Hook(world, _) => world,
        }
    }

    /// The world, for changing values in place.
    #[inline]
    pub fn values(&mut self) -> DeferredWorld<'_> {
        match self {
            Self::Outside(world) | Self::Whole(world) => (&mut **world).into(),
            Self::Hook(world, _) => world.reborrow(),
        }
    }

    /// The world, for any change. Fails in a lifecycle callback.
    #[inline]
    pub fn whole(&mut self) -> Outcome<&mut World> {
        match self {
            Self::Outside(world) | Self::Whole(world) => Ok(world),
            Self::Hook(..) => {
                Err(MQ_WRONG_TIME
                    .because("this call cannot be made in a lifecycle callback", "make it from `mq_defer`"))
            }
        }
    }

    /// The world, for ticking. Fails in any callback.
    pub fn outside(&mut self) -> Outcome<&mut World> {
        match self {
            Self::Outside(world) => Ok(world),
            _ => Err(MQ_WRONG_TIME.because("this call cannot be made in a callback", "make it after the tick")),
        }
    }

    /// Queues commands. They are applied at once, or when the running lifecycle callback has returned.
    pub fn command<T>(&mut self, queue: impl FnOnce(&mut Commands) -> T) -> T {
        let result = queue(&mut self.values().commands());
        match self {
            Self::Outside(world) | Self::Whole(world) => world.flush(),
            Self::Hook(_, has_commands) => *has_commands = true,
        }
        result
    }

    /// Fixes the types, if they are not yet, for a call that then only reads.
    pub fn with_types(&mut self) -> Outcome<&World> {
        if !maquette::host::are_types_fixed(self.world()) {
            maquette::host::schema(self.whole()?)?;
        }
        Ok(self.world())
    }

    #[inline]
    pub fn host(&self) -> &Host {
        self.world().resource()
    }

    pub fn change_host<T>(&mut self, change: impl FnOnce(&mut Host) -> T) -> T {
        change(&mut self.values().resource_mut())
    }

    /// Lets the calls that `callback` makes use the world.
    pub fn lend<T>(&mut self, callback: impl FnOnce() -> T) -> T {
        let id = self.host().id;
        let _restore = RestoreLoan(LENT.replace(Some((id, NonNull::from(self).cast()))));
        callback()
    }

    /// Brings the stored world transforms up to date, unless a lifecycle callback is running.
    pub fn propagate(&mut self) {
        if let Self::Outside(world) | Self::Whole(world) = self {
            // This fails only in a callback of that very schedule, which is then about to do the work.
            _ = world.try_run_schedule(bevy_app::PostUpdate);
        }
    }
}

/// The world that a running callback may use.
type Loan = (mq_world, NonNull<Access<'static>>);

/// Puts a former loan back, even after a panic, so that `LENT` never outlives the access that it points to.
struct RestoreLoan(Option<Loan>);

impl Drop for RestoreLoan {
    fn drop(&mut self) {
        LENT.set(self.0);
    }
}

/// A world is missing from its slot while a call has it.
static WORLDS: Mutex<Slots<Option<Box<World>>>> = Mutex::new(Slots::new("world"));

thread_local! {
    static LENT: Cell<Option<Loan>> = const { Cell::new(None) };
}

pub(crate) fn worlds() -> MutexGuard<'static, Slots<Option<Box<World>>>> {
    WORLDS.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn take(id: mq_world) -> Outcome<Box<World>> {
    let busy = || MQ_WRONG_TIME.because("another call is using this world", "wait until that has returned");
    worlds().get_mut(id.id)?.take().ok_or_else(busy)
}

/// Returns a world that a call has taken. Only `mq_close` frees a slot, and it takes the world first.
pub(crate) fn put_back(id: mq_world, world: Box<World>) {
    if let Ok(slot) = worlds().get_mut(id.id) {
        *slot = Some(world);
    }
}

/// Runs `work` on one world. A panic in it marks the world as broken.
pub(crate) fn using<T>(id: mq_world, work: impl FnOnce(&mut Access) -> Outcome<T>) -> Outcome<T> {
    let guarded = |access: &mut Access| {
        if access.host().is_broken {
            return Err(MQ_PANIC.because("an earlier call has met a bug in Maquette", "close the world"));
        }
        let outcome = caught(|| work(access));
        if let Err(Failure(MQ_PANIC, _)) = outcome {
            access.change_host(|host| host.is_broken = true);
        }
        outcome
    };
    if let Some(mut lent) = LENT.get().filter(|lent| lent.0 == id) {
        let _restore = RestoreLoan(LENT.take());
        // SAFETY: `lend` is further up this thread's stack, and holds the access without using it. The cell is empty
        // meanwhile, so no other call gets it.
        return guarded(unsafe { lent.1.as_mut() });
    }
    let mut world = take(id)?;
    let outcome = guarded(&mut Access::Outside(&mut world));
    put_back(id, world);
    outcome
}

/// Runs `work` on one world, and keeps its report for `mq_last_report`.
pub(crate) fn call_on<W: Warnings>(id: mq_world, work: impl FnOnce(&mut Access) -> Outcome<W>) -> mq_status {
    call(|| using(id, work))
}
