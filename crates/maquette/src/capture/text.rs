//! JSON objects and arrays that are written straight to text.

use maquette_core::internal::json::quote;

/// The inside of an object or an array on one line. Closing it empties it for the next.
#[derive(Default)]
pub(super) struct Members(Vec<u8>);

impl Members {
    /// In bytes.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Where to write the next item.
    #[inline]
    pub fn item(&mut self) -> &mut Vec<u8> {
        if !self.0.is_empty() {
            self.0.extend_from_slice(b", ");
        }
        &mut self.0
    }

    /// Where to write the next member's value.
    #[inline]
    pub fn member(&mut self, key: &str) -> &mut Vec<u8> {
        quote(self.item(), key);
        self.0.extend_from_slice(b": ");
        &mut self.0
    }

    pub fn close_array(&mut self, out: &mut Vec<u8>) {
        out.push(b'[');
        out.append(&mut self.0);
        out.push(b']');
    }

    pub fn close_object(&mut self, out: &mut Vec<u8>) {
        if self.0.is_empty() {
            return out.extend_from_slice(b"{}");
        }
        out.extend_from_slice(b"{ ");
        out.append(&mut self.0);
        out.extend_from_slice(b" }");
    }

    /// Appends the members with no braces.
    pub fn drain_into(&mut self, out: &mut Vec<u8>) {
        out.append(&mut self.0);
    }
}
