//! Which entities of a file may mention a key, without parsing them all again.

use std::sync::Arc;

use hashbrown::HashMap;

use super::{container::texts_and_comments, value_of};

/// For each first key of a text in quotes, the entities that have or once had that text.
#[derive(Clone, Debug, Default)]
pub(super) struct Words(HashMap<Box<str>, Vec<Arc<str>>>);

/// The format's own words, which nearly every entity has. Listing those would cost more than it saves.
fn is_common(word: &str) -> bool {
    matches!(word, "components" | "patch" | "parent" | "instance" | "Transform" | "translation" | "rotation" | "scale")
}

impl Words {
    pub fn note(&mut self, key: &Arc<str>, text: &str) {
        for found in texts_and_comments(text) {
            match found {
                comment if comment.starts_with('/') => {}
                escaped if escaped.contains('\\') => self.add(key, value_of(escaped).as_str().unwrap_or_default()),
                plain => self.add(key, &plain[1..plain.len() - 1]),
            }
        }
    }

    fn add(&mut self, key: &Arc<str>, text: &str) {
        let first = crate::address::split(text).0;
        // In `remove`, an address follows the relation's name.
        for word in [first].into_iter().chain(first.split_once('@').map(|(_, target)| target)) {
            if !is_common(word) {
                match self.0.get_mut(word) {
                    Some(keys) => keys.push(key.clone()),
                    None => _ = self.0.insert(word.into(), vec![key.clone()]),
                }
            }
        }
    }

    /// `None` if any entity may have the word.
    pub fn entities(&self, word: &str) -> Option<&[Arc<str>]> {
        (!is_common(word)).then(|| self.0.get(word).map_or(&[][..], Vec::as_slice))
    }
}
