//! Save games and the states of levels: making them, and keeping them in slots.

mod game;
mod slots;
mod storage;
mod writing;

pub use game::Save;
pub(crate) use game::{Start, remember_start, start};
pub use slots::{Picture, Slot, Slots};
pub(crate) use writing::Writing;
