//! The editor, driven by the labels of its widgets. The test in a real window is ignored by default.
#![allow(clippy::unwrap_used, reason = "a test's helpers may panic like the test")]

#[path = "../../../maquette/tests/runtime/art.rs"]
mod art;
mod assets;
mod harness;
mod hierarchy;
mod inspector;
mod parameters;
mod playing;
mod safety;
mod session;
mod viewport;
mod window;
