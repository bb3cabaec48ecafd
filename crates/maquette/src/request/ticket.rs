//! The caller's end of a request.

use std::{
    pin::Pin,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, AtomicU64, Ordering},
    },
    task::{Context, Poll, Waker},
};

use bevy_ecs::prelude::*;
use maquette_core::{Report, Scene};

use crate::{
    level::{LevelState, PendingSwitch},
    prototype::Prototype,
};

/// Follows a [`Request`](crate::Request): its progress, and its outcome by `await`. Dropping it cancels nothing.
#[derive(Clone, Debug)]
pub struct Ticket {
    id: u64,
    is_cancelled: Arc<AtomicBool>,
    state: Arc<Mutex<State>>,
}

#[derive(Debug, Default)]
struct State {
    progress: Progress,
    finished: Option<Finished>,
    wakers: Vec<Waker>,
}

/// The outcome of a request. It is triggered as an event, passed to the request's callback, and given by its ticket.
#[derive(Event, Clone, Debug, Default)]
pub struct Finished {
    /// The [`Ticket::id`] of the request.
    pub id: u64,
    /// Whether it succeeded, failed or was cancelled, with all warnings and errors.
    pub report: Report,
    /// The root of what it spawned.
    pub root: Option<Entity>,
    /// What it loaded, if it was only to load.
    pub scene: Option<Scene>,
    /// What it prepared, if it was only to prepare.
    pub prototype: Option<Prototype>,
}

/// How far a request has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    /// What it is doing.
    pub phase: Phase,
    /// How many of this phase's assets or entities are done.
    pub done: usize,
    /// How many there are, or 0 if that is not known.
    pub total: usize,
}

/// What a request is doing. It goes through these in order, and skips those that it has no use for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    /// Reading, composing and preparing scenes, off the main thread.
    #[default]
    Preparing,
    /// Waiting for assets.
    Assets,
    /// Writing entities.
    Spawning,
    /// Removing entities.
    Despawning,
    /// Nothing more.
    Finished,
}

impl Progress {
    /// For a progress bar: from 0 to 1, and it never falls.
    pub fn fraction(self) -> f32 {
        let within = self.done as f32 / self.total.max(1) as f32;
        match self.phase {
            Phase::Preparing => 0.0,
            Phase::Assets => 0.2 + 0.4 * within,
            Phase::Spawning => 0.6 + 0.39 * within,
            Phase::Despawning => 0.99,
            Phase::Finished => 1.0,
        }
    }
}

impl Ticket {
    pub(super) fn new() -> Self {
        static ISSUED: AtomicU64 = AtomicU64::new(1);
        Self { id: ISSUED.fetch_add(1, Ordering::Relaxed), is_cancelled: Arc::default(), state: Arc::default() }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Tells this request's [`Finished`] from those of others.
    pub fn id(&self) -> u64 {
        self.id
    }

    /// How far it has come.
    pub fn progress(&self) -> Progress {
        self.state().progress
    }

    /// Its outcome, once there is one.
    pub fn finished(&self) -> Option<Finished> {
        self.state().finished.clone()
    }

    /// Calls it off, unless it has finished. What it has spawned goes again, and then it finishes as cancelled.
    /// A despawn or a save cannot be called off once it has begun.
    pub fn cancel(&self) {
        self.is_cancelled.store(true, Ordering::Relaxed);
    }

    pub(super) fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Ordering::Relaxed)
    }

    /// Makes this request the one replacement of the level that may be pending.
    pub(super) fn begin_pending_switch(&self, world: &mut World) -> Result<(), Report> {
        let mut state = world.resource_mut::<LevelState>();
        state.check_no_switch_is_pending()?;
        state.pending = Some(PendingSwitch { request: self.id, is_cancelled: self.is_cancelled.clone() });
        Ok(())
    }

    /// Lets another replacement of the level begin, if this request is the pending one.
    pub(super) fn end_pending_switch(&self, world: &mut World) {
        if let Some(mut state) = world.get_resource_mut::<LevelState>() {
            state.pending.take_if(|pending| pending.request == self.id);
        }
    }

    pub(super) fn set_progress(&self, phase: Phase, (done, total): (usize, usize)) {
        self.state().progress = Progress { phase, done, total };
    }

    /// Only the first outcome counts.
    pub(super) fn finish(&self, finished: Finished) {
        let mut state = self.state();
        state.finished.get_or_insert(finished);
        state.progress = Progress { phase: Phase::Finished, ..state.progress };
        let wakers = std::mem::take(&mut state.wakers);
        drop(state);
        for waker in wakers {
            waker.wake();
        }
    }
}

impl Future for Ticket {
    type Output = Finished;

    fn poll(self: Pin<&mut Self>, context: &mut Context) -> Poll<Finished> {
        let mut state = self.state();
        state.wakers.retain(|known| !known.will_wake(context.waker()));
        state.wakers.push(context.waker().clone());
        state.finished.clone().map_or(Poll::Pending, Poll::Ready)
    }
}
