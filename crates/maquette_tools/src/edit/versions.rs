//! Lets the operations think in the present version of the format. A file of version 1 stays one while it can say what
//! they write, and is raised when it cannot.

use hashbrown::HashSet;
use maquette_core::{
    Reference, Report,
    document::{Document, Matching},
};
use serde_json::Value;

use super::{SceneEdit, scene_edit::Inherited};
use crate::{
    entry::versions::{has_object_arguments, lower_entry, lower_values, raise_values},
    raise::{is_version_1, raise, raise_with_slots},
};

impl SceneEdit<'_> {
    /// What [`written`](Self::written) gives, with its values in the present version.
    pub(crate) fn written_raised(&mut self, address: &str) -> Value {
        let mut written = self.written(address);
        self.raise_written(&mut written);
        written
    }

    /// Makes what this file says of an entity fit to be merged over anything.
    pub(crate) fn raise_written(&self, written: &mut Value) {
        if is_version_1(self.document) {
            raise_values(self.schema, written, true);
        }
    }

    /// Raises the file if any of these entries has an argument that the two versions may read differently. Only that
    /// finds out their types.
    pub(crate) fn raise_for_arguments_in<'v>(
        &mut self,
        entries: impl IntoIterator<Item = &'v Value>,
    ) -> Result<(), Report> {
        if entries.into_iter().any(has_object_arguments) {
            raise(self.library, self.scene, self.document)
        } else {
            Ok(())
        }
    }

    /// Like [`change_each`](Self::change_each), for a change that reads and writes values in the present version.
    pub(crate) fn change_values<T: Copy>(
        &mut self,
        changes: impl IntoIterator<Item = (impl AsRef<str>, T)>,
        change: impl Fn(&Self, &mut Value, Inherited, T) -> Result<(), Report>,
    ) -> Result<(), Report> {
        let mut open: Vec<(String, T)> = changes.into_iter().map(|(at, what)| (at.as_ref().into(), what)).collect();
        let mut report = Report::default();
        if is_version_1(self.document) {
            let all = std::mem::take(&mut open).into_iter().map(|(at, what)| (at.clone(), (at, what)));
            self.change_each(all, |this, written, below, (at, what)| {
                let inherits = below.inside != "." || written.get("instance").is_some();
                let mut new = written.clone();
                raise_values(this.schema, &mut new, inherits);
                if let Err(failed) = change(this, &mut new, below, what) {
                    return report.merge(failed);
                }
                // Two changes to one entity keep their order.
                match lower_values(this.schema, new, inherits).filter(|_| open.iter().all(|(other, _)| *other != at)) {
                    Some(lowered) => *written = lowered,
                    None => open.push((at, what)),
                }
            });
            if !open.is_empty() {
                raise(self.library, self.scene, self.document)?;
            }
        }
        self.change_each(open, |this, written, below, what| {
            if let Err(failed) = change(this, written, below, what) {
                report.merge(failed);
            }
        });
        report.into_result(())
    }

    /// A new entry in the present version, as this file must write it.
    pub(crate) fn adopt_entry(&mut self, entry: Value) -> Result<Value, Report> {
        if is_version_1(self.document)
            && let Some(lowered) = lower_entry(self.schema, entry.clone(), false)
        {
            return Ok(lowered);
        }
        raise(self.library, self.scene, self.document).map(|()| entry)
    }

    /// Gives `other`, a copy of the text of `file`, the version that this file then has, so that its entries can stand
    /// here. `slots` are the keys of its entities that this file swaps.
    pub(crate) fn match_version(
        &mut self,
        file: &Reference,
        other: &mut Document,
        slots: &HashSet<String>,
    ) -> Result<(), Report> {
        if !is_version_1(self.document) {
            return raise_with_slots(self.library, file, other, slots);
        }
        if is_version_1(other) {
            return Ok(());
        }
        let mut lowered = Vec::new();
        for key in [None].into_iter().chain(other.keys().map(Some)) {
            // A root may be laid over this file's, as that of a capture is.
            let inherits = key.map_or(file == self.scene, |key| slots.contains(key));
            match lower_entry(self.schema, other.entry(key).unwrap_or_default(), inherits) {
                Some(entry) => lowered.push((key.map(String::from), entry)),
                None => return raise(self.library, self.scene, self.document),
            }
        }
        for (key, entry) in lowered {
            other.set_entry(key.as_deref(), &entry, Matching::Keys);
        }
        set_version(other, 1);
        Ok(())
    }
}

/// Changes the number alone.
pub(crate) fn set_version(document: &mut Document, version: u64) {
    let mut root = document.entry(None).unwrap_or_default();
    root["maquette"] = version.into();
    document.set_entry(None, &root, Matching::Keys);
}
