//! Work on another thread.

use std::sync::{Mutex, mpsc};

pub(crate) struct Background<T>(Mutex<mpsc::Receiver<T>>);

impl<T: Send + 'static> Background<T> {
    pub fn start(work: impl FnOnce() -> T + Send + 'static) -> Self {
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || sender.send(work()).ok());
        Self(receiver.into())
    }

    /// Waits for the result. `None` if the work has panicked.
    pub fn finish(self) -> Option<T> {
        self.0.into_inner().ok()?.recv().ok()
    }

    /// Empties the slot once its work has ended.
    pub fn take(slot: &mut Option<Self>) -> Option<T> {
        let outcome = slot.as_mut()?.0.get_mut().ok()?.try_recv();
        slot.take_if(|_| !matches!(outcome, Err(mpsc::TryRecvError::Empty)));
        outcome.ok()
    }
}
