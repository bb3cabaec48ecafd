//! Copying a subtree, and pasting it.

use hashbrown::{HashMap, HashSet};
use maquette_core::{
    Code, Diagnostic, Reference, Report, address,
    document::{Item, Matching, value_of},
};
use serde_json::{Value, json};

use super::{SceneEdit, guard::Refuses};
use crate::{
    entry,
    mentions::{self, Mention, Verdict},
    operation::refuse,
};
use maquette_core::address::KeyMaker;

/// A subtree as entries of the file that it was copied from.
#[derive(Clone, Debug)]
pub(crate) struct Clipboard {
    scene: Reference,
    top: String,
    /// The address that its top's parent has in the file.
    pub parent: String,
    /// With each entity's display name.
    entries: Vec<(String, String, Item)>,
    /// The entities of copied instances that have been moved out of the subtree.
    strays: HashSet<String>,
    /// The addresses in the file of what had to be unpacked, by its keys here.
    formers: HashMap<String, String>,
}

impl SceneEdit<'_> {
    pub(crate) fn copy(&mut self, address: &str) -> Result<Clipboard, Report> {
        if address == "." {
            return refuse("the root cannot be copied", "place an instance of the scene");
        }
        let (scene, rows) = self.subtrees(&[address], false)?;
        let inside: HashSet<String> = rows.iter().map(|&row| scene.address(row)).collect();
        let parent = scene.address(scene.parent(rows[0]).unwrap_or_default());
        // What comes from an instance outside the subtree has no entry, until a scratch copy has that unpacked.
        let holder = |at: &String| self.place(at).key.map(String::from);
        if let Some(key) = rows
            .iter()
            .map(|&row| holder(&scene.address(row)))
            .find(|key| !key.as_ref().is_some_and(|key| inside.contains(key)))
        {
            let mut scratch = self.document.clone();
            let mut sheet = SceneEdit::new(self.library, self.scene, &mut scratch);
            let moves = sheet.unpack(key.as_deref(), false)?;
            let mut clipboard = sheet.copy(&sheet.resolve(address)?)?;
            let back: HashMap<String, String> = moves.into_iter().map(|(former, present)| (present, former)).collect();
            clipboard
                .formers
                .values_mut()
                .for_each(|former| *former = rebased(&back, former).unwrap_or(former.clone()));
            clipboard.formers.extend(back);
            return Ok(Clipboard { parent, ..clipboard });
        }
        let mut own: Vec<_> = scene.own_rows().filter(|(key, _)| inside.contains(*key)).collect();
        self.document.sort_like(&mut own, |(key, _)| key);
        let members =
            own.iter().flat_map(|&(_, row)| row..row + scene.source_scene(row).map_or(0, |it| it.row_count() as u32));
        let strays = members
            .filter(|&row| !scene.is_removed(row))
            .map(|row| scene.address(row))
            .filter(|at| !inside.contains(at));
        let item =
            |&(key, row): &(&str, _)| Some((key.into(), scene.name(row).into(), self.document.item(key)?.clone()));
        Ok(Clipboard {
            scene: self.scene.clone(),
            top: address.into(),
            parent,
            entries: own.iter().filter_map(item).collect(),
            strays: strays.collect(),
            formers: HashMap::new(),
        })
    }

    /// Gives the key of the copy's top, and warnings for what was left out.
    pub(crate) fn paste(
        &mut self,
        clipboard: &Clipboard,
        (parent, after): (&str, Option<&str>),
        key: Option<&str>,
    ) -> Result<(String, Report), Report> {
        let (is_free, mut maker, mut taken) = (self.free_keys(), KeyMaker::default(), HashSet::new());
        let mut keys = HashMap::new();
        taken.extend(key.map(|key| self.choose_key(Some(key), "")).transpose()?);
        for (old, name, _) in &clipboard.entries {
            let fresh = std::iter::repeat_with(|| maker.make("", name).to_owned());
            let mut fresh = fresh.filter(|new| is_free(self, new) && taken.insert(new.clone()));
            keys.insert(
                old.clone(),
                key.filter(|_| *old == clipboard.top).map(String::from).or_else(|| fresh.next()).unwrap_or_default(),
            );
        }
        let (top, mut report, mut items) = (keys[&clipboard.top].clone(), Report::default(), Vec::new());
        for (old, name, item) in &clipboard.entries {
            let mut entry = value_of(&item.value);
            if *old == clipboard.top {
                ["parent", "before"].into_iter().for_each(|key| _ = entry::take(&mut entry, key));
            }
            let mut strays = Vec::new();
            for (inside, written) in entry.get_mut("overrides").map(entry::object).into_iter().flatten() {
                if clipboard.strays.contains(&address::join(old, inside)) && written.get("parent").is_some() {
                    strays.push(inside.clone());
                    *written = json!({});
                }
            }
            mentions::anchor(self.schema, &mut entry, &clipboard.scene, self.scene);
            mentions::rewrite(self.schema, &mut entry, &mut |mention, at| match rebased(&keys, at) {
                _ if mention == Mention::Asset => Verdict::Keep,
                Some(inner) if !clipboard.strays.contains(at) => Verdict::Become(inner),
                _ if mention == Mention::Before => Verdict::Drop,
                _ if clipboard.scene == *self.scene => {
                    rebased(&clipboard.formers, at).map_or(Verdict::Keep, Verdict::Become)
                }
                _ => {
                    let message =
                        format!("`{name}` pointed at `{at}`, which was not copied, so what held that is left out");
                    report.push(
                        Diagnostic::warning(Code::OutsideReference, message).at_entity(&keys[old]).hint("set it again"),
                    );
                    Verdict::Drop
                }
            });
            strays
                .into_iter()
                .for_each(|inside| entry["overrides"][inside] = json!({ "parent": top, "removed": true }));
            if keys[old] != *name && !(*old == clipboard.top && key.is_some() && name == old) {
                *entry::member(&mut entry, "name") = name.as_str().into();
            }
            if *old == clipboard.top && parent != "." {
                *entry::member(&mut entry, "parent") = parent.into();
            }
            items.push((keys[old].clone(), item.clone(), entry));
        }
        let concerned: Vec<&str> = keys.values().map(String::as_str).collect();
        self.guarded(&concerned, Refuses::Errors, |this| {
            this.insert_all(items, after.and_then(|after| this.document.place_of(after)).map(|place| place + 1));
            Ok(())
        })?;
        Ok((top, report))
    }

    /// Adds entries at a place, or last. Each is the text of an item, changed to say a value.
    pub(crate) fn insert_all(&mut self, items: Vec<(String, Item, Value)>, place: Option<usize>) {
        const FEW: usize = 16;
        let len = self.document.keys().len();
        let next =
            place.filter(|_| items.len() <= FEW).and_then(|place| self.document.keys().nth(place)).map(String::from);
        for (key, item, entry) in items {
            self.document.insert(&key, item, next.as_deref());
            self.document.set_entry(Some(&key), &entry, Matching::Keys);
        }
        if let Some(place) = place.filter(|place| *place < len && next.is_none()) {
            self.document.sort_by_key(|at| if at >= len { (place, 0, at) } else { (at, 1, 0) });
        }
    }
}

/// An address whose first key is replaced, if `keys` has it.
pub(crate) fn rebased(keys: &HashMap<String, String>, address: &str) -> Option<String> {
    let (first, rest) = address::split(address);
    keys.get(first).map(|key| address::join(key, rest))
}
