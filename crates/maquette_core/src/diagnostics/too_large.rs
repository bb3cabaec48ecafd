//! The diagnostics for a scene that expands past a [limit](crate::limits).

use super::{Code, Diagnostic};
use crate::limits::{ENTITIES, VALUE_BYTES};

const HINT: &str = "place fewer instances, or split it into scenes that are loaded one at a time";

pub(crate) fn too_many_entities(entities: u64) -> Diagnostic {
    let message = format!("this scene expands to {entities} entities, and the limit is {ENTITIES}");
    Diagnostic::error(Code::Limit, message).hint(HINT)
}

pub(crate) fn too_many_bytes(bytes: u64) -> Diagnostic {
    let message =
        format!("this scene expands to {} MiB of values, and the limit is {} GiB", bytes >> 20, VALUE_BYTES >> 30);
    Diagnostic::error(Code::Limit, message).hint(HINT)
}

pub(crate) fn too_deeply_nested() -> Diagnostic {
    let message = format!("instances are nested more than {} deep here", crate::limits::INSTANCE_DEPTH);
    Diagnostic::error(Code::Limit, message).hint("merge some of these scenes")
}
