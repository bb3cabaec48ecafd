//! How large a scene will be once it is expanded, worked out from counts alone.

use crate::{
    Diagnostic,
    diagnostics::{too_deeply_nested, too_many_bytes, too_many_entities},
    limits,
};

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Extent {
    pub entities: u64,
    pub value_bytes: u64,
    /// The longest chain of instances inside.
    pub depth: u32,
}

impl Extent {
    /// Counts `count` instances of a scene.
    pub fn add_instances(&mut self, inner: Extent, count: u64) {
        self.entities = self.entities.saturating_add(inner.entities.saturating_mul(count));
        self.value_bytes = self.value_bytes.saturating_add(inner.value_bytes.saturating_mul(count));
        self.depth = self.depth.max(inner.depth + 1);
    }

    pub fn over_limit(self) -> Option<Diagnostic> {
        if self.depth > limits::INSTANCE_DEPTH {
            Some(too_deeply_nested())
        } else if self.entities > limits::ENTITIES {
            Some(too_many_entities(self.entities))
        } else if self.value_bytes >= limits::VALUE_BYTES {
            Some(too_many_bytes(self.value_bytes))
        } else {
            None
        }
    }
}
