//! The runtime, through its public interface. One program, since each links Bevy anew.
#![allow(clippy::unwrap_used, reason = "a test's helpers may panic like the test")]

mod assets;
mod composition;
mod conformance;
mod game;
mod instantiate_fields;
mod native_types;
mod observers;
mod properties;
mod relations;
mod spawning;
mod support;
