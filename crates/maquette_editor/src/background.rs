//! Work on another thread.

use std::sync::{Mutex, mpsc};

pub(crate) struct Background<T>(Mutex<mpsc::Receiver<T>>);

impl<T: Send + 'static> Background<T> {
    pub fn start(work: impl FnOnce() -> T + Send + 'static) -> Self {
        let (sender, receiver) = mpsc::channel();
        // Sending fails only if the result is no longer wanted.
        std::thread::spawn(move || _ = sender.send(work()));
        Self(receiver.into())
    }

    /// Waits for the result. `None` if the work has panicked.
    pub fn finish(self) -> Option<T> {
        self.0.into_inner().ok()?.recv().ok()
    }

    /// Takes the result if the work has ended, and then empties the slot. Work that has panicked gives no result.
    pub fn take(slot: &mut Option<Self>) -> Option<T> {
        let outcome = slot.as_mut()?.0.get_mut().ok()?.try_recv();
        if !matches!(outcome, Err(mpsc::TryRecvError::Empty)) {
            *slot = None;
        }
        outcome.ok()
    }
}
