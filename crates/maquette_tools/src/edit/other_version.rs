//! Takes entries over from a file of another version, so that they mean here what they meant there.

use hashbrown::HashSet;
use maquette_core::{
    Reference, Report,
    document::{Document, Matching},
};

use super::SceneEdit;
use crate::{
    entry::is_version_1,
    raise::{raise, raise_with_slots},
};

impl SceneEdit<'_> {
    /// Raises this file or `other`, a copy of the text of `file`, so that the entries of that can stand here. `slots`
    /// are the keys of its entities that this file swaps.
    pub(crate) fn match_version(
        &mut self,
        file: &Reference,
        other: &mut Document,
        slots: &HashSet<String>,
    ) -> Result<(), Report> {
        match (is_version_1(self.document), is_version_1(other)) {
            (false, true) => raise_with_slots(self.library, file, other, slots),
            (true, false) if !self.reads_alike_in_version_1(file, other, slots) => {
                raise(self.library, self.scene, self.document)
            }
            _ => Ok(()),
        }
    }

    /// It does if raising would change nothing in it. What cannot be raised is not known to.
    fn reads_alike_in_version_1(&self, file: &Reference, document: &Document, slots: &HashSet<String>) -> bool {
        let mut trial = document.clone();
        set_version(&mut trial, 1);
        let mut keys = [None].into_iter().chain(document.keys().map(Some));
        raise_with_slots(self.library, file, &mut trial, slots).is_ok()
            && keys.all(|key| trial.entry(key) == document.entry(key))
    }
}

/// Changes the number alone.
pub(crate) fn set_version(document: &mut Document, version: u64) {
    let mut root = document.entry(None).unwrap_or_default();
    root["maquette"] = version.into();
    document.set_entry(None, &root, Matching::Keys);
}
