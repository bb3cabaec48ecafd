//! How large a scene will be once it is expanded, worked out from counts alone.

use crate::{
    Code, Diagnostic,
    limits::{self, SPLIT, too_many_bytes},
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
        let limit = |message: String, hint| Some(Diagnostic::error(Code::Limit, message).hint(hint));
        if self.depth > limits::INSTANCE_DEPTH {
            limit(
                format!("instances are nested more than {} deep here", limits::INSTANCE_DEPTH),
                "merge some of these scenes",
            )
        } else if self.entities > limits::ENTITIES {
            let message =
                format!("this scene expands to {} entities, and the limit is {}", self.entities, limits::ENTITIES);
            limit(message, SPLIT)
        } else {
            (self.value_bytes >= limits::VALUE_BYTES).then(|| too_many_bytes(self.value_bytes))
        }
    }
}
