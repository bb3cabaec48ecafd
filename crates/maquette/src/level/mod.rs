//! Levels: replacing one, adding one, and restoring a save.

mod clear;
mod enter;
mod messages;
mod persistent;
mod regrouped;
mod restore;
mod roots;
mod settle;
mod state;

pub use enter::Entered;
pub(crate) use enter::{LoadMode, PreparedLevel, enter, enter_now};
pub(crate) use messages::MessageRules;
pub use messages::OnLoad;
pub(crate) use persistent::{ReturningEntities, take_over};
pub(crate) use restore::{ADDITIVE_KEY, GAME_NAME, SHARED_KEY, is_lasting_key};
pub(crate) use roots::{Roots, all_levels, current, is_level};
pub(crate) use state::{BeforeEntering, BeforeLoadHooks, LevelState, PendingSwitch, Replaying};
