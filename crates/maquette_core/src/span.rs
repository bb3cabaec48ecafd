//! Places in the flat buffers that documents and scenes are made of.

use std::ops::Range;

/// A run of items in a buffer, in half the size of a `Range<usize>`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub(crate) struct Span {
    pub start: u32,
    pub len: u32,
}

impl Span {
    /// Owners refuse a buffer that outgrows `u32` before they read through its spans.
    pub fn between(start: usize, end: usize) -> Self {
        Self { start: start as u32, len: (end - start) as u32 }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }

    pub fn shifted(self, by: u32) -> Self {
        Self { start: self.start + by, len: self.len }
    }

    pub fn push_text(buffer: &mut String, text: &str) -> Self {
        buffer.push_str(text);
        Self::between(buffer.len() - text.len(), buffer.len())
    }

    pub fn push_slice<T: Copy>(buffer: &mut Vec<T>, items: &[T]) -> Self {
        buffer.extend_from_slice(items);
        Self::between(buffer.len() - items.len(), buffer.len())
    }
}
