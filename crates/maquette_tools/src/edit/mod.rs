//! Changes scenes by the addresses of their entities.
//!
//! Each operation has a file in [`operations`]. One that changes a single file is a method of [`SceneEdit`], and one
//! that needs several is a function of a [`Workspace`]. The other modules here are what the operations share.

pub(crate) mod arguments;
mod captured;
mod compose;
mod copied_assets;
mod hidden_arguments;
mod keys;
mod layers;
pub(crate) mod operations;
mod order;
mod overrides;
mod parts;
mod positions;
mod repeats;
mod scene_edit;
mod shifts;
mod space;
mod validate;
mod versions;
mod workspace;

pub(crate) use compose::{composed, whole_json};
pub use layers::Layer;
pub(crate) use layers::layers;
use parts::Subject;
pub(crate) use repeats::ListGuard;
pub use scene_edit::SceneEdit;
use scene_edit::present_address;
pub use space::scene_space;
use validate::Refuses;
pub(crate) use workspace::{Workspace, vacant};
