//! Keeps copies of the host's input events until the callbacks have seen them. The runtime carries only their numbers.

use std::collections::VecDeque;

use crate::layout::AlignedBytes;

#[derive(Default)]
pub(crate) struct InputQueue {
    /// The number of the first event in the queue.
    first: u64,
    events: VecDeque<AlignedBytes>,
    /// How many of the events the last tick has seen.
    seen: usize,
}

impl InputQueue {
    /// Adds an event, and gives its number.
    pub fn push(&mut self, event: AlignedBytes) -> u64 {
        self.events.push_back(event);
        self.first + self.events.len() as u64 - 1
    }

    pub fn get(&self, number: u64) -> Option<&AlignedBytes> {
        self.events.get(usize::try_from(number.checked_sub(self.first)?).ok()?)
    }

    /// Drops the events that the last tick has seen.
    pub fn start_tick(&mut self) {
        self.events.drain(..self.seen);
        self.first += self.seen as u64;
        self.seen = self.events.len();
    }
}
