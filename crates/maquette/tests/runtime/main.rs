//! The runtime, through its public interface. One program, since each links Bevy anew.
#![allow(clippy::unwrap_used, reason = "a test's helpers may panic like the test")]

mod arguments;
mod art;
mod assets;
mod carrying;
mod composition;
mod conformance;
mod fields;
mod formats;
mod game;
mod instantiate_fields;
mod levels;
mod lifecycle;
mod live_properties;
mod native_types;
mod observers;
mod packs;
mod parts;
mod properties;
mod random;
mod readiness;
mod reflection;
mod relations;
mod reload;
mod requests;
mod save_games;
mod save_scenes;
mod scene_instances;
mod soundness;
mod spawning;
mod support;
mod swaps;
mod tree;
