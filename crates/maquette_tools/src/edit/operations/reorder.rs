//! `reorder`: puts an entity in front of a sibling, or last.

use maquette_core::{Report, address};

use crate::{
    edit::{SceneEdit, composed, order::siblings},
    entry::{
        self,
        references::{self, ReferenceKind},
    },
};

impl SceneEdit<'_> {
    pub(crate) fn reorder(&mut self, address: &str, before: Option<&str>) -> Result<(), Report> {
        let before = before.map(|before| self.resolve(before)).transpose()?;
        let scene = composed(self.compose_partial([address].into_iter().chain(before.as_deref())))?;
        let parent = scene.parent(scene.row(address)?);
        let next = before.as_deref().map(|before| scene.row(before)).transpose()?;
        let Some(parent) = parent.filter(|_| next.is_none_or(|next| scene.parent(next) == parent)) else {
            return Err(Report::invalid_call(
                format!("`{address}` has no such sibling"),
                "name an entity with the same parent, or reparent it",
            ));
        };
        if before.as_deref() == Some(address) {
            return Ok(());
        }
        if self.can_move_entry(address, before.as_deref()) {
            let item = self.document.remove(address).unwrap_or_default();
            self.document.insert(address, item, before.as_deref());
            return Ok(());
        }
        let parent = scene.address(parent);
        let family = match self.place(&parent).key {
            Some(key) => {
                let users = self.document.mentioning([key]);
                composed(self.compose_partial_in_order(users.iter().map(String::as_str).chain([key])))?
            }
            None => composed(self.compose_lenient())?,
        };
        let mut list = siblings(&family, family.row(&parent)?);
        list.retain(|sibling| sibling != address);
        let place = list.iter().position(|sibling| Some(sibling) == before.as_ref()).unwrap_or(list.len());
        list.insert(place, address.into());
        self.arrange_in_place(list)
    }

    /// Whether moving an entry in front of another, or to the end, moves its entity so and no other.
    fn can_move_entry(&mut self, key: &str, before: Option<&str>) -> bool {
        let both: Vec<String> = [key].into_iter().chain(before).map(String::from).collect();
        let is_free = |key: &String| self.place(key).is_own() && self.entry(Some(key)).get("before").is_none();
        if !both.iter().all(is_free) || self.is_named_by_a_before(&both) {
            return false;
        }
        let entry = self.entry(Some(key));
        if entry::members(&entry["overrides"]).any(|(_, it)| it.get("parent").is_some() || it.get("before").is_some()) {
            return false;
        }
        // What other entries put below its members stands before or behind those by the order of the entries.
        let has_field_instances =
            || self.schema.definitions().any(|(_, definition)| self.schema[definition.ty].contains.instances);
        if entry.get("instance").is_none() && !has_field_instances() {
            return true;
        }
        let from = self.document.place_of(key);
        let to = before.and_then(|before| self.document.place_of(before)).or(Some(usize::MAX));
        let users = self.document.mentioning([key]);
        let is_inside =
            |(kind, at): &(ReferenceKind, String)| *kind == ReferenceKind::Parent && address::split(at).0 == key;
        let home = self.home();
        let is_below = |user: &String| references::addresses(home, self.entry(Some(user))).iter().any(is_inside);
        !users.iter().any(|user| {
            user != key && is_below(user) && (from.min(to)..from.max(to)).contains(&self.document.place_of(user))
        })
    }
}
