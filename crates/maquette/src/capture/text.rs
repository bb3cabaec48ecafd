//! JSON objects and arrays that are written straight to text.

pub(super) fn quote(out: &mut Vec<u8>, text: &str) {
    serde_json::to_writer(out, text).expect("text always serializes to memory");
}

/// The inside of an object or an array on one line. Closing it empties it for the next.
#[derive(Default)]
pub(super) struct Members(Vec<u8>);

impl Members {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Where to write the next item.
    pub fn item(&mut self) -> &mut Vec<u8> {
        if !self.0.is_empty() {
            self.0.extend_from_slice(b", ");
        }
        &mut self.0
    }

    /// Where to write the next member's value.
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
        let space: &[u8] = if self.0.is_empty() { b"" } else { b" " };
        out.push(b'{');
        out.extend_from_slice(space);
        out.append(&mut self.0);
        out.extend_from_slice(space);
        out.push(b'}');
    }

    /// Appends the members with no braces.
    pub fn drain_into(&mut self, out: &mut Vec<u8>) {
        out.append(&mut self.0);
    }
}
