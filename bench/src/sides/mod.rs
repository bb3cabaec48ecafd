//! Each system, set up its best way.

pub mod bevy;
pub mod c;
pub mod flecs;
pub mod ours;
