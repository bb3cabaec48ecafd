//! `revert`: takes back what this file says of an entity, or of a part of it.

use maquette_core::{Report, Row, Scene, address, internal::format};

use crate::{
    Part,
    edit::{Refuses, SceneEdit, composed},
    entry::{self, selector::Selector},
};

impl SceneEdit<'_> {
    /// `address` may be that of an entity which this file has removed.
    pub(crate) fn revert(&mut self, address: &str, part: &Part) -> Result<(), Report> {
        let before = self.written(address);
        self.take_back(address, part)?;
        match self.refusal_for_argument(address, part) {
            Some(refusal) if self.written(address) == before => Err(refusal),
            _ => Ok(()),
        }
    }

    fn take_back(&mut self, address: &str, part: &Part) -> Result<(), Report> {
        let selector = Selector::of(address, part)?;
        let place = self.place(address);
        let written = self.written(address);
        if written.is_null() {
            self.resolve(address)?;
        }
        if matches!(selector, Selector::All) && place.is_own() && written.get("instance").is_none() {
            return Err(Report::invalid_call(
                format!("`{address}` is no instance, so it has nothing to go back to"),
                "name a part of it",
            ));
        }
        if let Some(selector) = selector.with_field() {
            let subject = self.subject(address, selector)?;
            let steps = self.layering().steps(subject.ty, &subject.whole, &subject.names);
            return self.validated(&[address], Refuses::Errors, |this| this.take_parts(address, selector, &[steps]));
        }
        if !matches!(selector, Selector::All) {
            return self.validated(&[address], Refuses::Errors, |this| {
                this.change(address, |schema, written| selector.take_from(schema, written));
                Ok(())
            });
        }
        self.validated(&[address], Refuses::Errors, |this| {
            let overridden = this.overrides_within(address).into_iter().map(|(at, _)| (at, ()));
            this.change_each(overridden, |this, written, below, ()| {
                // An instance's name, place and scene are its own, and no override.
                let is_own = |key: &str| below.inside == "." && (format::is_placement(key) || key == "instance");
                let picked = Selector::All.pick(this.schema, written);
                entry::object(written).retain(|key, _| is_own(key) || picked.get(key).is_none());
            });
            let added = this.added_children(address)?;
            this.delete(&added.iter().map(String::as_str).collect::<Vec<_>>())
        })
    }

    /// The own entities that stand directly below an instance's entities.
    pub(super) fn added_children(&mut self, instance: &str) -> Result<Vec<String>, Report> {
        let scene = composed(self.compose_partial([instance]))?;
        if scene.find(Scene::ROOT, instance).is_none_or(|row| scene.source(row).is_none()) {
            return Ok(Vec::new());
        }
        let (scene, rows) = self.subtrees(&[instance], false)?;
        let is_inside =
            |at: &str| address::within(instance, at).is_some() && self.place(at).key == self.place(instance).key;
        let is_added = |row: &Row| {
            let at = scene.address(*row);
            let parent = scene.parent(*row).map(|parent| scene.address(parent));
            !is_inside(&at) && self.place(&at).is_own() && parent.is_some_and(|parent| is_inside(&parent))
        };
        Ok(rows.into_iter().filter(is_added).map(|row| scene.address(row)).collect())
    }
}
