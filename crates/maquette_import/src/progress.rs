//! Counts the steps of an import across threads, for a progress bar.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

pub(crate) struct Progress<'a> {
    listener: Option<&'a (dyn Fn(usize, usize) + Sync)>,
    done: AtomicUsize,
    known: AtomicUsize,
}

impl<'a> Progress<'a> {
    pub fn new(listener: Option<&'a (dyn Fn(usize, usize) + Sync)>) -> Self {
        Self { listener, done: AtomicUsize::new(0), known: AtomicUsize::new(0) }
    }

    /// Announces more steps to come.
    pub fn expect(&self, steps: usize) {
        self.known.fetch_add(steps, Relaxed);
    }

    /// Counts one step as done, and passes its outcome on.
    pub fn step<T>(&self, outcome: T) -> T {
        let done = self.done.fetch_add(1, Relaxed) + 1;
        if let Some(listener) = self.listener {
            listener(done, self.known.load(Relaxed));
        }
        outcome
    }
}
