//! Puts siblings in a given order: by moving own entries where that will do, and otherwise with `before`.

use hashbrown::HashMap;
use maquette_core::{Report, Scene, internal::order};

use super::{SceneEdit, view::composed};
use crate::entry::{self, members};

impl SceneEdit<'_> {
    /// Makes each list of addresses stand in that order. Each holds all the children of one entity.
    pub fn arrange(&mut self, lists: &[Vec<String>]) -> Result<(), Report> {
        self.arrange_from(0, lists)
    }

    /// Likewise, but with `before` alone, which upsets no other list.
    pub(crate) fn arrange_in_place(&mut self, list: Vec<String>) -> Result<(), Report> {
        self.arrange_from(1, &[list])
    }

    fn arrange_from(&mut self, first_step: u8, lists: &[Vec<String>]) -> Result<(), Report> {
        const FEW: usize = 256;
        let all = lists.iter().flatten().map(String::as_str);
        // Moving an entry also moves what it inherits, which may upset another list. So look again after each step.
        for step in first_step..3 {
            let scene = composed(if all.clone().nth(FEW).is_none() {
                self.ordered_view(all.clone())
            } else {
                self.compose_lenient()
            })?;
            let wrong: Vec<_> = lists.iter().filter(|list| !ranks(&scene, list).is_sorted()).collect();
            if wrong.is_empty() {
                break;
            }
            if step < 2 {
                let all = wrong.iter().copied().flatten().map(|address| (address, ()));
                self.change_each(all, |_, written, _, ()| _ = entry::take(written, "before"));
            }
            match step {
                0 => self.move_entries(&wrong),
                1 => {}
                _ => self.write_befores(&scene, &wrong),
            }
        }
        Ok(())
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
                anchor = if stays[index] { index } else { anchor };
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
