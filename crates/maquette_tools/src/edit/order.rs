//! Puts siblings in a given order: by moving own entries where that will do, and otherwise with `before`.

use hashbrown::{HashMap, HashSet};
use maquette_core::{Report, Row, Scene, address, internal::order};

use super::{SceneEdit, composed};
use crate::entry::{
    self, members,
    references::{self, ReferenceKind, Replacement},
};

/// The ways to put siblings in order, from the one that writes least.
#[derive(Clone, Copy)]
enum Step {
    MoveEntries,
    ClearBefores,
    WriteBefores,
}

impl SceneEdit<'_> {
    /// Makes each list of addresses stand in that order. Each holds all the children of one entity.
    pub fn arrange(&mut self, lists: &[Vec<String>]) -> Result<(), Report> {
        self.arrange_by(&[Step::MoveEntries, Step::ClearBefores, Step::WriteBefores], lists)
    }

    /// Like [`arrange`](Self::arrange) for one list, but with `before` alone, which upsets no other list.
    pub(crate) fn arrange_in_place(&mut self, list: Vec<String>) -> Result<(), Report> {
        self.arrange_by(&[Step::ClearBefores, Step::WriteBefores], &[list])
    }

    fn arrange_by(&mut self, steps: &[Step], lists: &[Vec<String>]) -> Result<(), Report> {
        const FEW: usize = 256;
        let all = lists.iter().flatten().map(String::as_str);
        // Moving an entry also moves what it inherits, which may upset another list. So look again after each step.
        for step in steps {
            let scene = composed(if all.clone().nth(FEW).is_none() {
                self.compose_partial_in_order(all.clone())
            } else {
                self.compose_lenient()
            })?;
            let wrong: Vec<_> = lists.iter().filter(|list| !ranks(&scene, list).is_sorted()).collect();
            if wrong.is_empty() {
                break;
            }
            match step {
                Step::MoveEntries => {
                    self.clear_befores(wrong.iter().copied().flatten());
                    self.move_entries(&wrong);
                }
                Step::ClearBefores => self.clear_befores(wrong.iter().copied().flatten()),
                Step::WriteBefores => self.write_befores(&scene, &wrong),
            }
        }
        Ok(())
    }

    fn clear_befores(&mut self, addresses: impl IntoIterator<Item = impl AsRef<str>>) {
        self.change_each(addresses.into_iter().map(|address| (address, ())), |_, written, _, ()| {
            entry::take(written, "before");
        });
    }

    /// Drops each `before` of or to entities that have got other siblings.
    pub(crate) fn drop_befores(&mut self, moved: &HashSet<&str>) {
        if moved.is_empty() {
            return;
        }
        self.clear_befores(moved);
        let users = self.mentioning(moved.iter().map(|address| address::split(address).0));
        self.rewrite(&users, &mut |kind, address| {
            if kind == ReferenceKind::Before && moved.contains(address) { Replacement::Drop } else { Replacement::Keep }
        });
    }

    /// Does something that takes entities away from their siblings, and keeps the rest in order.
    pub(crate) fn keeping_order(
        &mut self,
        leaving: &[String],
        edit: impl FnOnce(&mut Self) -> Result<(), Report>,
    ) -> Result<(), Report> {
        if !self.is_named_by_a_before(leaving) {
            return edit(self);
        }
        let mut lists = all_siblings(&composed(self.compose_lenient())?);
        let leaving: HashSet<&String> = leaving.iter().collect();
        for list in &mut lists {
            list.retain(|address| !leaving.contains(address));
        }
        edit(self)?;
        self.arrange(&lists)
    }

    /// Whether any `before` of the file names one of these.
    pub(super) fn is_named_by_a_before(&mut self, addresses: &[String]) -> bool {
        let named: HashSet<&str> = addresses.iter().map(String::as_str).collect();
        let users = self.mentioning(named.iter().map(|address| address::split(address).0));
        let home = self.home();
        let mut all = users.iter().flat_map(|key| references::addresses(home, self.entry(key.as_deref())));
        all.any(|(kind, at)| kind == ReferenceKind::Before && named.contains(&*at))
    }

    fn move_entries(&mut self, lists: &[&Vec<String>]) {
        let places: HashMap<&str, usize> = self.document.keys().zip(0..).collect();
        // Each entry is sorted by the place of one that stays, and then by how far it stands from that one.
        let mut spots: Vec<(usize, isize)> = (0..places.len()).map(|place| (place, 0)).collect();
        for list in lists {
            let own: Vec<usize> = list.iter().filter_map(|address| places.get(&**address).copied()).collect();
            let stays = order::unmoved(&own);
            let mut anchor = stays.iter().position(|stays| *stays).unwrap_or_default();
            for (index, &place) in own.iter().enumerate() {
                if stays[index] {
                    anchor = index;
                }
                spots[place] = (own[anchor], index as isize - anchor as isize);
            }
        }
        drop(places);
        self.document.sort_by_key(|place| spots[place]);
    }

    fn write_befores(&mut self, scene: &Scene, lists: &[&Vec<String>]) {
        let places: HashMap<String, usize> = self.document.keys().map(String::from).zip(1..).collect();
        let mut override_places: HashMap<Option<&str>, HashMap<String, usize>> = HashMap::new();
        let mut befores = Vec::new();
        for list in lists {
            // A `before` applies in the turn of its entry. Overrides follow theirs, and new ones go last.
            let mut turns = Vec::new();
            for (index, address) in list.iter().enumerate() {
                let place = self.place(address);
                let overrides = override_places.entry(place.key).or_insert_with(|| {
                    let entry = self.entry(place.key);
                    let source = self.source(&entry);
                    let keys =
                        members(&entry["overrides"]).map(|(key, _)| super::present_address(source.as_ref(), key));
                    keys.zip(1..).chain([(".".into(), 0)]).collect()
                });
                let within = overrides.get(place.inside).copied().unwrap_or(usize::MAX);
                turns.push((place.key.map_or(0, |key| places[key]), within, index));
            }
            let found = order::befores(&ranks(scene, list), |index| turns[index]);
            befores.extend(found.into_iter().map(|(mover, next)| (&list[mover], &list[next])));
        }
        self.change_each(befores, |_, written, _, next| *entry::member(written, "before") = next.as_str().into());
    }
}

fn ranks(scene: &Scene, list: &[String]) -> Vec<u32> {
    list.iter().map(|address| scene.find(Scene::ROOT, address).map_or(0, |row| scene.rank(row))).collect()
}

pub(super) fn siblings(scene: &Scene, parent: Row) -> Vec<String> {
    scene.children(parent).map(|child| scene.address(child)).collect()
}

/// Each set of two or more siblings.
pub(crate) fn all_siblings(scene: &Scene) -> Vec<Vec<String>> {
    scene.walk().filter(|(row, _)| scene.children(*row).nth(1).is_some()).map(|(row, _)| siblings(scene, row)).collect()
}
