//! `delete`: deletes entities, and what points at them.

use hashbrown::HashSet;
use maquette_core::{Code, Diagnostic, Report, Row, address};

use crate::{
    edit::{Refuses, SceneEdit},
    entry::{
        self,
        references::{ReferenceKind, Replacement},
    },
};

impl SceneEdit<'_> {
    /// Deletes one entity, keeps its siblings in order, and refuses if that breaks what pointed at it.
    pub(crate) fn delete_entity(&mut self, address: &str) -> Result<(), Report> {
        let (scene, rows) = self.subtrees(&[address], true)?;
        let gone: Vec<String> = rows.into_iter().map(|row| scene.address(row)).collect();
        let users = self.document.mentioning(gone.iter().map(|address| address::split(address).0));
        let concerned: Vec<&str> = users.iter().map(String::as_str).chain([address]).collect();
        self.keeping_order(&gone, |this| this.validated(&concerned, Refuses::Errors, |this| this.delete(&[address])))
    }

    /// Deletes entities with all below them. Own ones leave the file, and inherited ones are marked as removed.
    pub(crate) fn delete(&mut self, tops: &[&str]) -> Result<(), Report> {
        if tops.is_empty() {
            return Ok(());
        }
        if tops.contains(&".") {
            return Err(Report::invalid_call("the root cannot be deleted", "delete the file"));
        }
        let (scene, rows) = self.subtrees(tops, true)?;
        let addresses: Vec<String> = rows.iter().map(|&row| scene.address(row)).collect();
        let own: Vec<&str> = addresses.iter().map(String::as_str).filter(|at| self.place(at).is_own()).collect();
        let own_keys: HashSet<&str> = own.iter().copied().collect();
        let leaves_file = |address: &str| own_keys.contains(address::split(address).0);
        let inherited = rows.iter().zip(&addresses).filter(|(_, address)| !leaves_file(address));
        let inherited_rows: HashSet<Row> = inherited.clone().map(|(row, _)| *row).collect();
        let marked = inherited.filter(|(row, _)| !scene.parent(**row).is_some_and(|up| inherited_rows.contains(&up)));
        self.change_each(marked.map(|(_, address)| (address, ())), |_, written, _, ()| {
            *entry::member(written, "removed") = true.into();
        });
        self.document.remove_all(&own);

        let gone: HashSet<&str> = addresses.iter().map(String::as_str).collect();
        let users = self.mentioning(addresses.iter().map(|address| address::split(address).0));
        // What points at a removed inherited entity may stay, and works again if the removal is reverted.
        let lost = self.rewrite(&users, &mut |kind, address| match kind {
            ReferenceKind::Before if gone.contains(address) => Replacement::Drop,
            ReferenceKind::Parent | ReferenceKind::Before | ReferenceKind::Target if leaves_file(address) => {
                Replacement::Drop
            }
            _ => Replacement::Keep,
        });
        let mut report = Report::default();
        for (user, name) in lost {
            let message = format!("the `{name}` of `{user}` must name an entity, and names one that would be deleted");
            let needed = Diagnostic::error(Code::UnknownEntity, message).at_entity(user).at_component(name);
            report.push(needed.hint("point it at another entity, or remove that component first"));
        }
        report.into_result(())
    }
}
