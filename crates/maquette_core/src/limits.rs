//! The limits of the format. Past one, a file is refused before the memory is spent.

use crate::{Code, Diagnostic};

/// The newest version of the scene format and of the types format that this release reads.
pub const FORMAT_VERSION: u64 = 1;
/// Instances inside instances.
pub const INSTANCE_DEPTH: u32 = 64;
/// Ancestors of one entity.
pub const PARENT_DEPTH: u32 = 1024;
/// Arrays and objects inside each other.
pub const JSON_DEPTH: u32 = 128;
/// Entities of a scene, with every instance expanded.
pub const ENTITIES: u64 = 10_000_000;
/// Bytes of a scene's values, with every instance expanded.
pub const VALUE_BYTES: u64 = 4 << 30;
/// Bytes in one file.
pub const FILE_BYTES: u64 = 1 << 30;
/// Bytes in the default of one type.
pub const DEFAULT_BYTES: usize = 16 << 20;
/// Diagnostics in one report.
pub const DIAGNOSTICS: usize = 1000;

pub(crate) const SPLIT: &str = "place fewer instances, or split it into scenes that are loaded one at a time";

pub(crate) fn too_many_bytes(bytes: u64) -> Diagnostic {
    let message =
        format!("this scene expands to {} MiB of values, and the limit is {} GiB", bytes >> 20, VALUE_BYTES >> 30);
    Diagnostic::error(Code::Limit, message).hint(SPLIT)
}
