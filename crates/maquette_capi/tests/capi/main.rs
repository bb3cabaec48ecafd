//! The C API, called from Rust. The C and C++ programs are built and run by the tests of `xtask`, which lays out the
//! libraries.
#![allow(clippy::unwrap_used, reason = "a test's helpers may panic like the test")]
#![expect(unsafe_code, reason = "the tests pass pointers as C would")]

mod header;
mod layout;
