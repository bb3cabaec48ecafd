//! Which entities of a file may mention a key, without parsing them all again.

use std::sync::Arc;

use hashbrown::HashMap;
use rayon::prelude::*;

use super::{container::texts_and_comments, value_of};

/// For each first key of a text in quotes, the entities that have or once had that text. The index is in several
/// parts, which threads fill side by side.
#[derive(Clone, Debug, Default)]
pub(super) struct Words(Vec<HashMap<Box<str>, Vec<Arc<str>>>>);

/// Whether nearly every entity has a word. Listing those would cost more than it saves.
fn is_common(word: &str) -> bool {
    matches!(word, "components" | "patch" | "parent" | "instance" | "Transform" | "translation" | "rotation" | "scale")
}

impl Words {
    pub fn of<'a>(entities: impl IndexedParallelIterator<Item = (&'a Arc<str>, &'a str)>) -> Self {
        let note = |mut part: Self, (key, text)| {
            part.note(key, text);
            part
        };
        let len = entities.len().div_ceil(rayon::current_num_threads()).max(1024);
        Self(entities.fold_chunks(len, Self::default, note).flat_map_iter(|part| part.0).collect())
    }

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
        self.0.resize_with(self.0.len().max(1), HashMap::new);
        let first = crate::address::split(text).0;
        // In `remove`, an address follows the relation's name.
        for word in [first].into_iter().chain(first.split_once('@').map(|(_, target)| target)) {
            if !is_common(word) {
                match self.0[0].get_mut(word) {
                    Some(keys) => keys.push(key.clone()),
                    None => {
                        self.0[0].insert(word.into(), vec![key.clone()]);
                    }
                }
            }
        }
    }

    /// The entities among `all` that may have the word.
    pub fn entities<'a>(&'a self, word: &'a str, all: &'a [Arc<str>]) -> impl Iterator<Item = &'a Arc<str>> {
        self.0.iter().filter_map(move |part| part.get(word)).flatten().chain(if is_common(word) { all } else { &[] })
    }
}
