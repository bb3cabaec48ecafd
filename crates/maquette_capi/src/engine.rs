//! The open worlds, and who may use one when.
//!
//! A call takes its world out of the table, so a second thread finds it busy. While a callback runs, the call that
//! caused it lends the world to that thread.

use std::{
    cell::Cell,
    ffi::c_void,
    ptr::NonNull,
    sync::{Mutex, MutexGuard, PoisonError},
};

use bevy_ecs::{prelude::*, world::DeferredWorld};
use maquette::{Prototype, Report, Ticket};

use crate::{
    changes::Mirror,
    declare::Declared,
    ids::Slots,
    mq_status::{self, *},
    mq_world,
    status::{Failure, Outcome, Warnings, call, caught},
};

/// What the API keeps for one world.
#[derive(Resource)]
pub(crate) struct Host {
    pub id: mq_world,
    pub settings: crate::world::Listeners,
    pub types: Slots<Declared>,
    pub prototypes: Slots<Prototype>,
    pub requests: Slots<Ticket>,
    pub inputs: crate::callbacks::Inputs,
    pub mirror: Mirror,
    /// What has gone wrong with no call to return it.
    pub untold: Vec<Report>,
    /// The components that go when the running callback returns.
    pub removing: hashbrown::HashSet<(Entity, bevy_ecs::component::ComponentId)>,
    pub is_broken: bool,
}

/// The host's own pointer, which is only ever handed back.
#[derive(Clone, Copy)]
pub(crate) struct User(usize);

impl User {
    pub fn new(pointer: *mut c_void) -> Self {
        Self(pointer.expose_provenance())
    }

    pub fn get(self) -> *mut c_void {
        std::ptr::with_exposed_provenance_mut(self.0)
    }
}

pub(crate) enum Access<'w> {
    /// No callback is running.
    Outside(&'w mut World),
    /// In a callback that may do all but tick and close.
    Whole(&'w mut World),
    /// In a lifecycle callback, where nothing may move. With whether commands have been queued.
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

    /// For changing values in place.
    #[inline]
    pub fn values(&mut self) -> DeferredWorld<'_> {
        match self {
            Self::Outside(world) | Self::Whole(world) => (&mut **world).into(),
            Self::Hook(world, _) => world.reborrow(),
        }
    }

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

    pub fn outside(&mut self) -> Outcome<&mut World> {
        match self {
            Self::Outside(world) => Ok(world),
            _ => Err(MQ_WRONG_TIME.because("this call cannot be made in a callback", "make it after the tick")),
        }
    }

    /// Commands are applied at once, or when the lifecycle callback has returned.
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
    pub fn lend<T>(&mut self, id: mq_world, callback: impl FnOnce() -> T) -> T {
        let outer = LENT.replace(Some((id, NonNull::from(self).cast())));
        let result = callback();
        LENT.set(outer);
        result
    }
}

/// A world is missing from its slot while a call has it.
static WORLDS: Mutex<Slots<Option<Box<World>>>> = Mutex::new(Slots::new("world"));

thread_local! {
    static LENT: Cell<Option<(mq_world, NonNull<Access<'static>>)>> = const { Cell::new(None) };
}

pub(crate) fn worlds() -> MutexGuard<'static, Slots<Option<Box<World>>>> {
    WORLDS.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn take(id: mq_world) -> Outcome<Box<World>> {
    let busy = || MQ_WRONG_TIME.because("another call is using this world", "wait until that has returned");
    worlds().get_mut(id.id)?.take().ok_or_else(busy)
}

pub(crate) fn put_back(id: mq_world, world: Box<World>) {
    _ = worlds().get_mut(id.id).map(|slot| *slot = Some(world));
}

/// The way to one world, for a call that has checked its results' pointers first.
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
        LENT.set(None);
        // SAFETY: `lend` is further up this thread's stack, and holds the access without using it. The cell is empty
        // meanwhile, so no other call gets it.
        let outcome = guarded(unsafe { lent.1.as_mut() });
        LENT.set(Some(lent));
        return outcome;
    }
    let mut world = take(id)?;
    let outcome = guarded(&mut Access::Outside(&mut world));
    put_back(id, world);
    outcome
}

/// A whole call on one world.
pub(crate) fn call_on<W: Warnings>(id: mq_world, work: impl FnOnce(&mut Access) -> Outcome<W>) -> mq_status {
    call(|| using(id, work))
}
