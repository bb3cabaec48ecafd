//! Chooses the keys of new entities, and keeps former addresses working when keys change.

use hashbrown::HashMap;
use maquette_core::{
    Code, Diagnostic, Report,
    address::{self, KeyMaker},
};

use super::SceneEdit;
use crate::entry;

impl SceneEdit<'_> {
    /// A test for whether a new entity may have a key.
    pub(crate) fn free_keys(&mut self) -> impl Fn(&SceneEdit, &str) -> bool + use<> {
        let root = self.entry(None);
        let base = self.source(&root);
        move |this, key| {
            let is_taken = this.document.item(key).is_some() || root["moved"].get(key).is_some();
            !is_taken && !base.as_ref().is_some_and(|base| base.has_key(key))
        }
    }

    /// The key asked for if it is fit, and with none a new one.
    pub(crate) fn choose_key(&mut self, asked: Option<&str>, name: &str) -> Result<String, Report> {
        let is_free = self.free_keys();
        let mut maker = KeyMaker::default();
        match asked {
            Some(key) if !address::is_key(key) => Err(Report::invalid_call(
                format!("`{key}` cannot be an entity's key"),
                "a key is any text without `/` or `@`, other than `.`",
            )),
            Some(key) if !is_free(self, key) => {
                let taken = Diagnostic::error(Code::DuplicateEntity, format!("the key `{key}` is taken"));
                Err(taken.hint("choose another, or give none").into())
            }
            Some(key) => Ok(key.into()),
            None => loop {
                let key = maker.make("", name);
                if is_free(self, key) {
                    return Ok(key.into());
                }
            },
        }
    }

    /// Makes `moved` lead on from former addresses.
    pub(crate) fn note_moves(&mut self, moves: impl IntoIterator<Item = (String, String)>) {
        self.change_entry(None, |_, root| {
            let moved = entry::object(entry::member(root, "moved"));
            for (former, present) in moves {
                if former != present {
                    moved.insert(former, present.into());
                }
            }
        });
    }
}

/// An address whose first key is replaced, if `keys` has it.
pub(crate) fn rebased(keys: &HashMap<String, String>, address: &str) -> Option<String> {
    let (first, rest) = address::split(address);
    keys.get(first).map(|key| address::join(key, rest))
}
