//! `copy`: keeps a subtree for pasting, in this scene or another.

use hashbrown::{HashMap, HashSet};
use maquette_core::{Reference, Report, document::Item};

use crate::{
    edit::{SceneEdit, keys::rebased},
    entry::is_version_1,
};

/// A subtree as entries of the file that it was copied from.
#[derive(Clone, Debug)]
pub(crate) struct Clipboard {
    pub(super) scene: Reference,
    pub(super) is_version_1: bool,
    /// The key of the subtree's top.
    pub(super) top: String,
    /// The address that its top's parent has in the file.
    pub(super) parent: String,
    /// Each entity's key, its display name and its text.
    pub(super) entries: Vec<(String, String, Item)>,
    /// The entities of copied instances that have been moved out of the subtree.
    pub(super) moved_out: HashSet<String>,
    /// The addresses in the file of what had to be unpacked, by its keys here.
    pub(super) formers: HashMap<String, String>,
}

impl SceneEdit<'_> {
    pub(crate) fn copy(&mut self, address: &str) -> Result<Clipboard, Report> {
        if address == "." {
            return Err(Report::invalid_call("the root cannot be copied", "place an instance of the scene"));
        }
        let (scene, rows) = self.subtrees(&[address], false)?;
        let inside: HashSet<String> = rows.iter().map(|&row| scene.address(row)).collect();
        let parent = scene.address(scene.parent(rows[0]).unwrap_or_default());
        // What comes from an instance outside the subtree has no entry, until a scratch copy has that unpacked.
        let mut holders = rows.iter().map(|&row| self.place(&scene.address(row)).key.map(String::from));
        if let Some(key) = holders.find(|key| !key.as_ref().is_some_and(|key| inside.contains(key))) {
            let mut scratch = self.document.clone();
            let mut edit = SceneEdit::new(self.library, self.scene, &mut scratch);
            let moves = edit.unpack_entry(key.as_deref(), false)?;
            let mut clipboard = edit.copy(&edit.resolve(address)?)?;
            let back: HashMap<String, String> = moves.into_iter().map(|(former, present)| (present, former)).collect();
            for former in clipboard.formers.values_mut() {
                if let Some(earlier) = rebased(&back, former) {
                    *former = earlier;
                }
            }
            clipboard.formers.extend(back);
            return Ok(Clipboard { parent, ..clipboard });
        }
        let mut own: Vec<_> = scene.own_rows().filter(|(key, _)| inside.contains(*key)).collect();
        self.document.sort_like(&mut own, |(key, _)| key);
        let members = own.iter().flat_map(|&(_, row)| scene.rows_of(row));
        let moved_out = members
            .filter(|&row| !scene.is_removed(row))
            .map(|row| scene.address(row))
            .filter(|at| !inside.contains(at));
        let item =
            |&(key, row): &(&str, _)| Some((key.into(), scene.name(row).into(), self.document.item(key)?.clone()));
        Ok(Clipboard {
            scene: self.scene.clone(),
            is_version_1: is_version_1(self.document),
            top: address.into(),
            parent,
            entries: own.iter().filter_map(item).collect(),
            moved_out: moved_out.collect(),
            formers: HashMap::new(),
        })
    }
}
